/* Checking a tensor's fields, and what the layers above learn from that. */
#ifndef TK_CORE_TENSOR_H
#define TK_CORE_TENSOR_H

#include "core/context.h"
#include "simd/dtype.h"

/* What a location counts from. A plan holds no address but those of constants: the others are given
 * when it runs. */
enum { TK_FIXED, TK_SCALARS, TK_SCRATCH, TK_DEVICE_SCRATCH, TK_FIRST_OPERAND };

typedef struct tk_location {
    int32_t base;
    int64_t offset; /* bytes */
} tk_location;

static inline tk_location tk_operand(int32_t index) {
    return (tk_location){TK_FIRST_OPERAND + index, 0};
}

static inline tk_location tk_fixed(const void *address) {
    return (tk_location){TK_FIXED, (int64_t)(uintptr_t)address};
}

static inline char *tk_fixed_address(tk_location location) {
    assert(location.base == TK_FIXED);
    return (char *)(uintptr_t)location.offset;
}

static inline tk_location tk_past(tk_location location, int64_t bytes) {
    return (tk_location){location.base, location.offset + bytes};
}

/* A checked tensor, cheap to copy: dims and strides are borrowed. An axis of length 1, and every
 * axis of an empty array, may have any stride at all, so read them through tk_step. */
typedef struct tk_array {
    tk_location first; /* element (0, ..., 0) */
    const int64_t *dims, *strides;
    int32_t rank;
    tensork_dtype dtype;
} tk_array;

/* An array that owns its dims and strides, and so must stay where it is. */
typedef struct tk_shaped {
    tk_array array;
    int64_t dims[TENSORK_MAX_RANK], strides[TENSORK_MAX_RANK];
} tk_shaped;

static inline tk_array *tk_shape_like(tk_shaped *shaped, const tk_array *model) {
    for (int32_t axis = 0; axis < model->rank; axis++) {
        shaped->dims[axis] = model->dims[axis];
        shaped->strides[axis] = model->strides[axis];
    }
    shaped->array =
        (tk_array){model->first, shaped->dims, shaped->strides, model->rank, model->dtype};
    return &shaped->array;
}

/* A temporary has this private flag, and NULL data. Its reserved fields say which it is. */
enum { TK_TEMPORARY = 1 << 30 };
enum {
    TK_TEMPORARY_NUMBER, /* within its recording, from 1 */
    TK_TEMPORARY_SERIAL  /* of that recording, in this field and the next */
};

typedef struct tk_range {
    uintptr_t low, high;
} tk_range;

typedef struct tk_extent {
    int64_t count;       /* of elements */
    uintptr_t low, high; /* the addresses reached are [low, high); both are 0 if none is */
    bool is_dense;       /* row-major */
    int32_t temporary;   /* its number, or 0. Each temporary has addresses of its own, from 0 on */
} tk_extent;

/* Bytes between neighbours along an axis of a non-empty array. */
static inline int64_t tk_step(const tk_array *array, int32_t axis) {
    return array->dims[axis] > 1 ? array->strides[axis] * tk_width(array->dtype) : 0;
}

static inline int64_t tk_count(int32_t rank, const int64_t *dims) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < rank; axis++)
        count *= dims[axis];
    return count;
}

/* Its elements' bytes, counting a broadcast one once. */
static inline int64_t tk_stored_bytes(const tk_array *array) {
    int64_t bytes = tk_width(array->dtype);
    for (int32_t axis = 0; axis < array->rank; axis++)
        bytes *= array->strides[axis] != 0 ? array->dims[axis] : 1;
    return bytes;
}

static inline bool tk_same_shape(int32_t rank, const int64_t *dims, int32_t other_rank,
                                 const int64_t *other_dims) {
    bool same = rank == other_rank;
    for (int32_t axis = 0; same && axis < rank; axis++)
        same = dims[axis] == other_dims[axis];
    return same;
}

static inline bool tk_extents_meet(const tk_extent *a, const tk_extent *b) {
    return a->low < b->high && b->low < a->high && a->temporary == b->temporary;
}

/* Of element (0, ..., 0). */
static inline uintptr_t tk_address_of(const tensork_tensor *x, const tk_extent *extent) {
    assert(x);
    return (uintptr_t)x->data +
           (extent->count > 0 ? (uintptr_t)(x->offset * tk_width(x->dtype)) : 0);
}

static inline char *tk_first_of(const tensork_tensor *x, const tk_extent *extent) {
    return (char *)tk_address_of(x, extent);
}

static inline tk_array tk_array_of(const tensork_tensor *x, tk_location first) {
    return (tk_array){first, x->dims, x->strides, x->rank, x->dtype};
}

static inline tensork_tensor tk_failed_tensor(tensork_status status) {
    return (tensork_tensor){.status = status};
}

/* Fills row-major strides and returns the element count. */
int64_t tk_dense_strides(int32_t rank, const int64_t *dims, int64_t *strides);

/* The checks report as `function`, or say nothing if that is NULL. */

/* A shape passed as arguments: the rank and lengths are valid, and the bytes fit in int64. */
tensork_status tk_check_shape(const char *function, tensork_dtype dtype, int32_t rank,
                              const int64_t *dims);

/* Every field of x, and that each element lies within its storage. */
tensork_status tk_check_tensor(const char *function, const char *name, const tensork_tensor *x,
                               tk_extent *extent);

/* The same for a caller that needs no element now, so that x may be a temporary. */
tensork_status tk_check_layout(const char *function, const char *name, const tensork_tensor *x,
                               tk_extent *extent);

TK_COLD tensork_status tk_fail_temporary(const char *function, const char *name);
TK_COLD tensork_status tk_fail_device(const char *function, const char *name,
                                      const tensork_tensor *x, int32_t expected);

/* For a tensor that has been checked. */
static inline tensork_status tk_expect_device(const char *function, const char *name,
                                              const tensork_tensor *x, int32_t device) {
    return x->device == device ? TENSORK_OK : tk_fail_device(function, name, x, device);
}

/* The elements before and after (0, ..., 0) that a non-empty layout reaches; false on overflow. */
bool tk_reach(int32_t rank, const int64_t *dims, const int64_t *strides, int64_t *before,
              int64_t *after);

TK_COLD tensork_status tk_fail_axis(const char *function, const char *name, int32_t rank,
                                    int32_t axis);

/* Wraps a negative axis, and refuses one that is out of range or already in the bit set `seen`. */
static inline tensork_status tk_check_axis(const char *function, const char *name, int32_t rank,
                                           int32_t *axis, uint32_t *seen) {
    const int32_t wrapped = *axis < 0 ? *axis + rank : *axis;
    if (wrapped < 0 || wrapped >= rank || (*seen >> wrapped & 1))
        return tk_fail_axis(function, name, rank, *axis);
    *axis = wrapped;
    *seen |= 1U << wrapped;
    return TENSORK_OK;
}

/* Gives a bit for each axis in the list. */
tensork_status tk_check_axis_list(const char *function, int32_t rank, int32_t naxes,
                                  const int32_t *axes, uint32_t *listed);

/* Widens a shape to broadcast with another; false if they disagree. */
bool tk_broadcast_with(int32_t *rank, int64_t *dims, int32_t other_rank, const int64_t *other_dims);

#endif

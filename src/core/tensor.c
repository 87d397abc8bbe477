#include "core/tensor.h"

#include <inttypes.h>

int64_t tk_dense_strides(int32_t rank, const int64_t *dims, int64_t *strides) {
    int64_t stride = 1, count = 1;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= tk_max(dims[axis], 1);
        count *= dims[axis];
    }
    return count;
}

/* ---- Shapes ---- */

static tensork_status check_rank(const char *function, const char *name, int32_t rank) {
    if (rank < 0 || rank > TENSORK_MAX_RANK)
        return TK_FAIL(rank < 0 ? TENSORK_ERR_ARGUMENT : TENSORK_ERR_LIMIT, function,
                       "%s has rank %d, expected 0 to %d", name, rank, TENSORK_MAX_RANK);
    return TENSORK_OK;
}

/* Zero lengths are left out of the product, so that no order of multiplying can overflow later. */
static tensork_status check_shape(const char *function, const char *name, tensork_dtype dtype,
                                  int32_t rank, const int64_t *dims) {
    if (!tk_dtype_is_known(dtype))
        return TK_FAIL(TENSORK_ERR_DTYPE, function,
                       "%s has dtype %d, expected TENSORK_BOOL to TENSORK_COMPLEX128", name, dtype);
    TK_TRY(check_rank(function, name, rank));
    if (rank > 0 && !dims)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "dims is NULL, expected %d lengths", rank);
    int64_t bytes = tk_width(dtype);
    bool overflows = false;
    for (int32_t axis = 0; axis < rank; axis++) {
        if (dims[axis] < 0)
            return TK_FAIL(TENSORK_ERR_SHAPE, function,
                           "%s has shape %s, expected no negative length", name,
                           tk_show_shape(rank, dims).text);
        overflows |= __builtin_mul_overflow(bytes, tk_max(dims[axis], 1), &bytes);
    }
    if (overflows)
        return TK_FAIL(TENSORK_ERR_LIMIT, function,
                       "%s has shape %s, whose size in bytes exceeds int64", name,
                       tk_show_shape(rank, dims).text);
    return TENSORK_OK;
}

tensork_status tk_check_shape(const char *function, tensork_dtype dtype, int32_t rank,
                              const int64_t *dims) {
    return check_shape(function, "the tensor", dtype, rank, dims);
}

tensork_status tk_fail_axis(const char *function, const char *name, int32_t rank, int32_t axis) {
    if (axis < -rank || axis >= rank)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "%s names axis %d, expected one in [%d, %d)",
                       name, axis, -rank, rank);
    return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "%s repeats axis %d, expected distinct axes",
                   name, axis < 0 ? axis + rank : axis);
}

tensork_status tk_check_axis_list(const char *function, int32_t rank, int32_t naxes,
                                  const int32_t *axes, uint32_t *listed) {
    if (naxes < 0 || naxes > rank)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "naxes is %d, expected 0 to the rank, %d",
                       naxes, rank);
    if (naxes > 0 && !axes)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "axes is NULL, expected %d axes", naxes);
    *listed = 0;
    for (int32_t i = 0; i < naxes; i++)
        TK_TRY(tk_check_axis(function, "axes", rank, &(int32_t){axes[i]}, listed));
    return TENSORK_OK;
}

bool tk_broadcast_with(int32_t *rank, int64_t *dims, int32_t other_rank,
                       const int64_t *other_dims) {
    const int32_t wider = (int32_t)tk_max(*rank, other_rank);
    int64_t result[TENSORK_MAX_RANK];
    for (int32_t back = 1; back <= wider; back++) {
        const int64_t a = back <= *rank ? dims[*rank - back] : 1;
        const int64_t b = back <= other_rank ? other_dims[other_rank - back] : 1;
        if (a != b && a != 1 && b != 1)
            return false;
        result[wider - back] = a == 1 ? b : a;
    }
    memcpy(dims, result, (size_t)wider * sizeof *dims);
    *rank = wider;
    return true;
}

/* ---- Tensors ---- */

static bool is_temporary(const tensork_tensor *x) {
    return (x->flags & ~(uint32_t)TENSORK_READONLY) == TK_TEMPORARY &&
           x->reserved[TK_TEMPORARY_NUMBER] > 0 && !x->data && !x->holder &&
           x->device == TENSORK_DEVICE_HOST;
}

static tensork_status check_fields(const char *function, const char *name,
                                   const tensork_tensor *x) {
    if (!x)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "%s is NULL, expected a tensor", name);
    TK_TRY(x->status);
    if (x->dtype == 0)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "%s has no dtype: it is zeroed or released",
                       name);
    if (is_temporary(x))
        return TENSORK_OK;
    if (x->flags & ~(uint32_t)(TENSORK_OWNER | TENSORK_READONLY))
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "%s has flags 0x%x, expected only TENSORK_OWNER and TENSORK_READONLY", name,
                       x->flags);
    if (x->reserved[0] | x->reserved[1] | x->reserved[2])
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "%s has a nonzero reserved field, expected zeros", name);
    if (x->device != TENSORK_DEVICE_HOST && !tk_is_cuda(x->device))
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                       "%s is on device %d, expected TENSORK_DEVICE_HOST or _CUDA(ordinal)", name,
                       x->device);
    return TENSORK_OK;
}

bool tk_reach(int32_t rank, const int64_t *dims, const int64_t *strides, int64_t *before,
              int64_t *after) {
    *before = *after = 0;
    for (int32_t axis = 0; axis < rank; axis++) {
        int64_t reach;
        if (__builtin_mul_overflow(dims[axis] - 1, strides[axis], &reach) ||
            (reach < 0 ? __builtin_sub_overflow(*before, reach, before)
                       : __builtin_add_overflow(*after, reach, after)))
            return false;
    }
    return true;
}

static bool is_dense(const tensork_tensor *x) {
    int64_t expected = 1;
    for (int32_t axis = x->rank - 1; axis >= 0; axis--) {
        if (x->dims[axis] > 1 && x->strides[axis] != expected)
            return false;
        expected *= x->dims[axis];
    }
    return true;
}

/* Accepts, in one pass, the sound, dense, non-empty tensors that most calls bring. */
static bool is_plainly_sound(const tensork_tensor *x, tk_extent *extent) {
    if (!x || (x->status | x->device | x->reserved[0] | x->reserved[1] | x->reserved[2]) ||
        x->flags > (TENSORK_OWNER | TENSORK_READONLY) || !tk_dtype_is_known(x->dtype) ||
        (uint32_t)x->rank > TENSORK_MAX_RANK)
        return false;
    int64_t count = 1, end;
    for (int64_t axis = x->rank - 1; axis >= 0; axis--)
        if (x->strides[axis] != count || x->dims[axis] < 1 ||
            __builtin_mul_overflow(count, x->dims[axis], &count))
            return false;
    const int64_t width = tk_width(x->dtype);
    if (x->offset < 0 || __builtin_add_overflow(x->offset, count, &end) ||
        __builtin_mul_overflow(end, width, &end) || end > x->nbytes || (intptr_t)x->data <= 0 ||
        ((uintptr_t)x->data & (uintptr_t)(width - 1)))
        return false;
    const uintptr_t high = (uintptr_t)x->data + (uintptr_t)end;
    *extent = (tk_extent){count, high - (uintptr_t)(count * width), high, .is_dense = true};
    return true;
}

static __attribute__((noinline)) tensork_status
check_in_full(const char *function, const char *name, const tensork_tensor *x, tk_extent *extent) {
    TK_TRY(check_fields(function, name, x));
    TK_TRY(check_shape(function, name, x->dtype, x->rank, x->dims));
    if (x->nbytes < 0 || (uint64_t)x->nbytes > UINTPTR_MAX - (uintptr_t)x->data)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "%s has nbytes %" PRId64 ", which no storage can have", name, x->nbytes);
    *extent = (tk_extent){.count = tk_count(x->rank, x->dims),
                          .is_dense = true,
                          .temporary = x->reserved[TK_TEMPORARY_NUMBER]};
    if (extent->count == 0)
        return TENSORK_OK;
    if (!x->data && !extent->temporary)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "%s has NULL data, expected storage for shape %s", name,
                       tk_show_shape(x->rank, x->dims).text);
    if (tk_gap_to_alignment(x->data, tk_alignment(x->dtype)) != 0)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "%s has data at %p, expected %s aligned to %" PRId64 " bytes", name, x->data,
                       tensork_dtype_name(x->dtype), tk_alignment(x->dtype));
    const int64_t width = tk_width(x->dtype);
    int64_t before, after;
    if (!tk_reach(x->rank, x->dims, x->strides, &before, &after) || x->offset < before)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "%s (shape %s, strides %s, offset %" PRId64 ") reaches outside any storage",
                       name, tk_show_shape(x->rank, x->dims).text,
                       tk_show_shape(x->rank, x->strides).text, x->offset);
    const int64_t needed = tk_size_mul(tk_size_add(tk_size_add(x->offset, after), 1), width);
    if (needed > x->nbytes || needed == INT64_MAX)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "%s (%s, shape %s, strides %s, offset %" PRId64
                       ") reaches outside its %" PRId64 " bytes: it needs %" PRId64,
                       name, tensork_dtype_name(x->dtype), tk_show_shape(x->rank, x->dims).text,
                       tk_show_shape(x->rank, x->strides).text, x->offset, x->nbytes, needed);
    extent->low = (uintptr_t)x->data + (uintptr_t)((x->offset - before) * width);
    extent->high = (uintptr_t)x->data + (uintptr_t)needed;
    extent->is_dense = is_dense(x);
    return TENSORK_OK;
}

tensork_status tk_check_layout(const char *function, const char *name, const tensork_tensor *x,
                               tk_extent *extent) {
    return is_plainly_sound(x, extent) ? TENSORK_OK : check_in_full(function, name, x, extent);
}

tensork_status tk_check_tensor(const char *function, const char *name, const tensork_tensor *x,
                               tk_extent *extent) {
    TK_TRY(tk_check_layout(function, name, x, extent));
    return extent->temporary ? tk_fail_temporary(function, name) : TENSORK_OK;
}

tensork_status tk_fail_temporary(const char *function, const char *name) {
    return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                   "%s is a temporary, which only the kernels of its own recording may use", name);
}

tensork_status tk_fail_device(const char *function, const char *name, const tensork_tensor *x,
                              int32_t expected) {
    const int32_t ordinal = x->device % TK_DEVICE_ORDINALS;
    if (expected == TENSORK_DEVICE_HOST)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                       "%s is on CUDA device %d, expected host memory; a CUDA context's "
                       "tensork_copy can fetch it",
                       name, ordinal);
    if (x->device == TENSORK_DEVICE_HOST)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "%s is in host memory, expected it on the context's CUDA device, %d", name,
                       expected % TK_DEVICE_ORDINALS);
    return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                   "%s is on CUDA device %d, expected the context's, %d", name, ordinal,
                   expected % TK_DEVICE_ORDINALS);
}

/* ---- Wrapping ---- */

static tensork_status describe_memory(const char *function, tensork_tensor *x, size_t nbytes,
                                      int32_t rank, const int64_t *dims, const int64_t *strides) {
    TK_TRY(tk_check_shape(function, x->dtype, rank, dims));
    x->nbytes = (int64_t)nbytes;
    if (x->nbytes < 0)
        return TK_FAIL(TENSORK_ERR_LIMIT, function, "nbytes is %zu, which exceeds int64", nbytes);
    x->rank = rank;
    const int64_t count = tk_dense_strides(rank, dims, x->strides);
    for (int32_t axis = 0; axis < rank; axis++) {
        x->dims[axis] = dims[axis];
        x->strides[axis] = strides ? strides[axis] : x->strides[axis];
    }
    int64_t after;
    if (count > 0)
        (void)tk_reach(rank, dims, x->strides, &x->offset, &after); /* the check repeats this */
    tk_extent extent;
    return tk_check_tensor(function, "the tensor", x, &extent);
}

tensork_tensor tensork_wrap(void *data, size_t nbytes, tensork_dtype dtype, int32_t rank,
                            const int64_t *dims, const int64_t *strides) {
    tensork_tensor x = {.data = data, .dtype = dtype};
    const tensork_status status = describe_memory(__func__, &x, nbytes, rank, dims, strides);
    return status == TENSORK_OK ? x : tk_failed_tensor(status);
}

tensork_tensor tensork_wrap_const(const void *data, size_t nbytes, tensork_dtype dtype,
                                  int32_t rank, const int64_t *dims, const int64_t *strides) {
    tensork_tensor x = {.data = (void *)data, .dtype = dtype, .flags = TENSORK_READONLY};
    const tensork_status status = describe_memory(__func__, &x, nbytes, rank, dims, strides);
    return status == TENSORK_OK ? x : tk_failed_tensor(status);
}

/* ---- Queries ---- */

void *tensork_data(const tensork_tensor *x) {
    tk_extent extent;
    return tk_check_tensor(NULL, "x", x, &extent) == TENSORK_OK ? tk_first_of(x, &extent) : NULL;
}

int64_t tensork_numel(const tensork_tensor *x) {
    tk_extent extent;
    return tk_check_layout(NULL, "x", x, &extent) == TENSORK_OK ? extent.count : 0;
}

int32_t tensork_is_contiguous(const tensork_tensor *x) {
    tk_extent extent;
    return tk_check_layout(NULL, "x", x, &extent) == TENSORK_OK && extent.is_dense;
}

tensork_status tensork_broadcast_dims(int32_t n, const tensork_tensor *const *tensors,
                                      int32_t *rank, int64_t *dims) {
    if (tensors) {
        for (int32_t i = 0; i < n; i++)
            TK_TRY(tensors[i] ? tensors[i]->status : TENSORK_OK);
    }
    if (n < 0)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "n is %d, expected at least 0", n);
    if ((n > 0 && !tensors) || !rank || !dims)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "%s is NULL",
                       !rank   ? "rank"
                       : !dims ? "dims"
                               : "tensors");
    int32_t common_rank = 0;
    int64_t common[TENSORK_MAX_RANK] = {0};
    for (int32_t i = 0; i < n; i++) {
        const tensork_tensor *x = tensors[i];
        tk_extent extent;
        TK_TRY(tk_check_layout(__func__, "an entry of tensors", x, &extent));
        if (!tk_broadcast_with(&common_rank, common, x->rank, x->dims))
            return TK_FAIL(TENSORK_ERR_SHAPE, __func__,
                           "tensors[%d] has shape %s, which does not broadcast with %s", i,
                           tk_show_shape(x->rank, x->dims).text,
                           tk_show_shape(common_rank, common).text);
    }
    TK_TRY(check_shape(__func__, "the result", TENSORK_UINT8, common_rank, common));
    *rank = common_rank;
    memcpy(dims, common, (size_t)common_rank * sizeof *dims);
    return TENSORK_OK;
}

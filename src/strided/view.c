/* Views. Each starts as a checked copy of its base, and edits offset, dims and strides. */
#include "strided/view.h"

#include <tensork/view.h>

#include <inttypes.h>

/* A stride matters only on an axis longer than 1 in a tensor with elements, and then the checks
 * bound it. Any other may be huge, so arithmetic on strides wraps instead of overflowing. */
static int64_t wrapping_multiply(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static void advance(tensork_tensor *x, int32_t axis, int64_t index) {
    x->offset = wrapping_add(x->offset, wrapping_multiply(index, x->strides[axis]));
}

/* Removes the axes that have a bit in `dropped`. */
TK_INLINE void drop_axes(tensork_tensor *x, uint32_t dropped) {
    int32_t kept = 0;
    for (int32_t axis = 0; axis < x->rank; axis++) {
        const int64_t length = x->dims[axis], stride = x->strides[axis];
        x->dims[axis] = x->strides[axis] = 0;
        if (!(dropped >> axis & 1)) {
            x->dims[kept] = length;
            x->strides[kept++] = stride;
        }
    }
    x->rank = kept;
}

static void append_axis(tensork_tensor *x, int64_t length, int64_t stride) {
    x->dims[x->rank] = length;
    x->strides[x->rank] = stride;
    x->rank++;
}

static tensork_status check_one_axis(const char *function, const tensork_tensor *x, int32_t *axis) {
    uint32_t seen = 0;
    return tk_check_axis(function, "axis", x->rank, axis, &seen);
}

TK_INLINE tensork_status start_view(const char *function, const tensork_tensor *x,
                                    tensork_tensor *view) {
    tk_extent extent;
    TK_TRY(tk_check_layout(function, "x", x, &extent));
    *view = *x;
    view->flags &= ~(uint32_t)TENSORK_OWNER;
    return TENSORK_OK;
}

static tensork_tensor finish_view(const tensork_tensor *view, tensork_status status) {
    return status == TENSORK_OK ? *view : tk_failed_tensor(status);
}

/* ---- Diagonal ---- */

static TK_COLD tensork_status fail_diagonal(const char *function, const tensork_tensor *x) {
    return TK_FAIL(TENSORK_ERR_SHAPE, function, "a diagonal needs rank 2 or more, found shape %s",
                   tk_show_shape(x->rank, x->dims).text);
}

TK_INLINE tensork_status check_diagonal(const char *function, const tensork_tensor *x,
                                        int32_t *axis1, int32_t *axis2) {
    tk_extent extent;
    uint32_t seen = 0;
    TK_TRY(tk_check_layout(function, "x", x, &extent));
    if (x->rank < 2)
        return fail_diagonal(function, x);
    TK_TRY(tk_check_axis(function, "axis1", x->rank, axis1, &seen));
    return tk_check_axis(function, "axis2", x->rank, axis2, &seen);
}

TK_INLINE tensork_tensor diagonal_of(const char *function, const tensork_tensor *x, int64_t k,
                                     int32_t axis1, int32_t axis2) {
    const tensork_status status = check_diagonal(function, x, &axis1, &axis2);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    tensork_tensor view;
    memcpy(&view, x, offsetof(tensork_tensor, dims));
    view.flags &= ~(uint32_t)TENSORK_OWNER;
    view.rank = 0;
    TK_UNROLL
    for (int32_t axis = 0; axis < TENSORK_MAX_RANK; axis++)
        view.dims[axis] = view.strides[axis] = 0;
    for (uint32_t kept = (1U << x->rank) - 1 - (1U << axis1) - (1U << axis2); kept;
         kept &= kept - 1)
        append_axis(&view, x->dims[__builtin_ctz(kept)], x->strides[__builtin_ctz(kept)]);
    const int64_t rows = x->dims[axis1], columns = x->dims[axis2];
    const int64_t length =
        tk_max(k >= 0 ? tk_min(rows, columns - k) : tk_min(rows + k, columns), 0);
    if (length > 0)
        view.offset = wrapping_add(
            view.offset, wrapping_multiply(tk_abs(k), x->strides[k >= 0 ? axis2 : axis1]));
    append_axis(&view, length, wrapping_add(x->strides[axis1], x->strides[axis2]));
    return view;
}

tensork_tensor tk_diagonal_of(const char *function, const tensork_tensor *x, int64_t k,
                              int32_t axis1, int32_t axis2) {
    return diagonal_of(function, x, k, axis1, axis2);
}

tensork_tensor tensork_view_diagonal(const tensork_tensor *x, int64_t k, int32_t axis1,
                                     int32_t axis2) {
    return diagonal_of(__func__, x, k, axis1, axis2);
}

/* ---- Transpose ---- */

tensork_status tk_permute(const char *function, tensork_tensor *x, int32_t naxes,
                          const int32_t *axes) {
    if (naxes != 0 && !axes)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "axes is NULL, expected %d axes", naxes);
    if (axes && naxes != x->rank)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "naxes is %d, expected the rank, %d", naxes,
                       x->rank);
    const tensork_tensor base = *x;
    uint32_t seen = 0;
    for (int32_t i = 0; i < base.rank; i++) {
        int32_t axis = axes ? axes[i] : base.rank - 1 - i;
        TK_TRY(tk_check_axis(function, "axes", base.rank, &axis, &seen));
        x->dims[i] = base.dims[axis];
        x->strides[i] = base.strides[axis];
    }
    return TENSORK_OK;
}

tensork_tensor tensork_view_transpose(const tensork_tensor *x, int32_t naxes, const int32_t *axes) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : tk_permute(__func__, &view, naxes, axes));
}

/* ---- Slice and select ---- */

static int64_t slice_bound(int64_t index, int64_t length, bool backward) {
    return tk_clamp(index < 0 ? index + length : index, -(int64_t)backward, length - backward);
}

static tensork_status slice(const char *function, tensork_tensor *x, int32_t axis, int64_t start,
                            int64_t stop, int64_t step) {
    TK_TRY(check_one_axis(function, x, &axis));
    if (step == 0)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "step is 0, expected any other value");
    start = slice_bound(start, x->dims[axis], step < 0);
    stop = slice_bound(stop, x->dims[axis], step < 0);
    const int64_t distance = step < 0 ? start - stop : stop - start;
    x->dims[axis] = distance > 0 ? tk_abs((distance - 1) / step) + 1 : 0;
    if (distance > 0)
        advance(x, axis, start);
    if (x->dims[axis] > 1)
        x->strides[axis] = wrapping_multiply(x->strides[axis], step);
    return TENSORK_OK;
}

tensork_tensor tensork_view_slice(const tensork_tensor *x, int32_t axis, int64_t start,
                                  int64_t stop, int64_t step) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : slice(__func__, &view, axis, start, stop, step));
}

static tensork_status select_index(const char *function, tensork_tensor *x, int32_t axis,
                                   int64_t index) {
    TK_TRY(check_one_axis(function, x, &axis));
    const int64_t length = x->dims[axis];
    if (index < -length || index >= length)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "index is %" PRId64 ", expected one in [%" PRId64 ", %" PRId64 ")", index,
                       -length, length);
    advance(x, axis, index < 0 ? index + length : index);
    drop_axes(x, 1U << axis);
    return TENSORK_OK;
}

tensork_tensor tensork_view_select(const tensork_tensor *x, int32_t axis, int64_t index) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : select_index(__func__, &view, axis, index));
}

/* ---- Broadcast and unfold ---- */

static void set_axes(tensork_tensor *x, int32_t rank, const int64_t *dims, const int64_t *strides) {
    x->rank = rank;
    for (int32_t axis = 0; axis < TENSORK_MAX_RANK; axis++) {
        x->dims[axis] = axis < rank ? dims[axis] : 0;
        x->strides[axis] = axis < rank ? strides[axis] : 0;
    }
}

static tensork_status broadcast(const char *function, tensork_tensor *x, int32_t rank,
                                const int64_t *dims) {
    TK_TRY(tk_check_shape(function, x->dtype, rank, dims));
    if (!tk_broadcasts_to(x->rank, x->dims, rank, dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "x has shape %s, which does not broadcast to %s",
                       tk_show_shape(x->rank, x->dims).text, tk_show_shape(rank, dims).text);
    int64_t strides[TENSORK_MAX_RANK] = {0};
    for (int32_t axis = 0, added = rank - x->rank; axis < x->rank; axis++)
        strides[added + axis] = x->dims[axis] == dims[added + axis] ? x->strides[axis] : 0;
    set_axes(x, rank, dims, strides);
    return TENSORK_OK;
}

tensork_tensor tensork_view_broadcast(const tensork_tensor *x, int32_t rank, const int64_t *dims) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : broadcast(__func__, &view, rank, dims));
}

static tensork_status unfold(const char *function, tensork_tensor *x, int32_t axis, int64_t size,
                             int64_t step) {
    TK_TRY(check_one_axis(function, x, &axis));
    if (size < 0 || step < 1)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "size is %" PRId64 " and step %" PRId64 ", expected at least 0 and 1", size,
                       step);
    if (size > x->dims[axis])
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "size is %" PRId64 ", expected at most the axis's length, %" PRId64, size,
                       x->dims[axis]);
    if (x->rank == TENSORK_MAX_RANK || x->dims[axis] - size == INT64_MAX)
        return TK_FAIL(TENSORK_ERR_LIMIT, function,
                       "x has shape %s, which leaves no room for the windows",
                       tk_show_shape(x->rank, x->dims).text);
    append_axis(x, size, x->strides[axis]);
    x->dims[axis] = (x->dims[axis] - size) / step + 1;
    x->strides[axis] = wrapping_multiply(x->strides[axis], step);
    return tk_check_shape(function, x->dtype, x->rank, x->dims);
}

tensork_tensor tensork_view_unfold(const tensork_tensor *x, int32_t axis, int64_t size,
                                   int64_t step) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : unfold(__func__, &view, axis, size, step));
}

/* ---- Reshape ---- */

/* Copies dims to `shape`, with a length of -1 worked out from the element count. */
static tensork_status resolve_shape(const char *function, const tensork_tensor *x, int32_t rank,
                                    const int64_t *dims, int64_t *shape) {
    if (rank < 0 || rank > TENSORK_MAX_RANK || (rank > 0 && !dims))
        return tk_check_shape(function, x->dtype, rank, dims);
    int32_t inferred = -1;
    for (int32_t axis = 0; axis < rank; axis++) {
        inferred = dims[axis] == -1 && inferred < 0 ? axis : inferred;
        shape[axis] = axis == inferred ? 1 : dims[axis];
    }
    TK_TRY(tk_check_shape(function, x->dtype, rank, shape));
    const int64_t count = tk_count(x->rank, x->dims), given = tk_count(rank, shape);
    if (inferred >= 0 ? given == 0 || count % given != 0 : given != count)
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "x has shape %s, whose %" PRId64 " elements do not make shape %s",
                       tk_show_shape(x->rank, x->dims).text, count, tk_show_shape(rank, dims).text);
    if (inferred >= 0)
        shape[inferred] = count / given;
    return TENSORK_OK;
}

/* Works outward. A run is what remains of some axes of x that step evenly through memory; each new
 * axis must divide a run, after as many further axes of x as it needs have joined it. */
static bool restride(const tensork_tensor *x, int32_t rank, const int64_t *dims, int64_t *strides) {
    int32_t unused = x->rank;
    int64_t run_length = 1, run_stride = 1;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        assert(dims[axis] > 0);
        while (run_length % dims[axis] != 0) {
            unused--;
            if (x->dims[unused] == 1)
                continue;
            if (run_length == 1)
                run_stride = x->strides[unused];
            else if (x->strides[unused] != wrapping_multiply(run_stride, run_length))
                return false;
            run_length *= x->dims[unused];
        }
        strides[axis] = run_stride;
        run_stride = wrapping_multiply(run_stride, dims[axis]);
        run_length /= dims[axis];
    }
    return true;
}

static tensork_status reshape(const char *function, tensork_tensor *x, int32_t rank,
                              const int64_t *dims) {
    int64_t shape[TENSORK_MAX_RANK] = {0}, strides[TENSORK_MAX_RANK];
    TK_TRY(resolve_shape(function, x, rank, dims, shape));
    if (tk_dense_strides(rank, shape, strides) > 0 && !restride(x, rank, shape, strides))
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "x has shape %s and strides %s, so no view has shape %s; clone it first",
                       tk_show_shape(x->rank, x->dims).text,
                       tk_show_shape(x->rank, x->strides).text, tk_show_shape(rank, shape).text);
    set_axes(x, rank, shape, strides);
    return TENSORK_OK;
}

tensork_tensor tensork_view_reshape(const tensork_tensor *x, int32_t rank, const int64_t *dims) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : reshape(__func__, &view, rank, dims));
}

/* ---- Parts of complex numbers ---- */

static tensork_status take_part(const char *function, tensork_tensor *x, int64_t part) {
    if (!tk_is_complex(x->dtype))
        return TK_FAIL(TENSORK_ERR_DTYPE, function, "x is %s, expected complex64 or complex128",
                       tensork_dtype_name(x->dtype));
    x->dtype = tk_part_dtype(x->dtype);
    x->offset = wrapping_add(wrapping_multiply(x->offset, 2), part);
    for (int32_t axis = 0; axis < x->rank; axis++)
        x->strides[axis] = wrapping_multiply(x->strides[axis], 2);
    return TENSORK_OK;
}

tensork_tensor tensork_view_real(const tensork_tensor *x) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : take_part(__func__, &view, 0));
}

tensork_tensor tensork_view_imag(const tensork_tensor *x) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : take_part(__func__, &view, 1));
}

static tensork_status split_pairs(const char *function, tensork_tensor *x) {
    TK_TRY(take_part(function, x, 0));
    if (x->rank == TENSORK_MAX_RANK)
        return TK_FAIL(TENSORK_ERR_LIMIT, function,
                       "x has rank %d, which leaves no room for an axis", x->rank);
    append_axis(x, 2, 1);
    return TENSORK_OK;
}

tensork_tensor tensork_view_as_real(const tensork_tensor *x) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : split_pairs(__func__, &view));
}

static tensork_status join_pairs(const char *function, tensork_tensor *x) {
    const int32_t last = x->rank - 1;
    if (x->dtype != TENSORK_FLOAT32 && x->dtype != TENSORK_FLOAT64)
        return TK_FAIL(TENSORK_ERR_DTYPE, function, "x is %s, expected float32 or float64",
                       tensork_dtype_name(x->dtype));
    if (last < 0 || x->dims[last] != 2)
        return TK_FAIL(TENSORK_ERR_SHAPE, function, "x has shape %s, expected a last axis of 2",
                       tk_show_shape(x->rank, x->dims).text);
    bool is_paired = x->strides[last] == 1 && x->offset % 2 == 0;
    for (int32_t axis = 0; axis < last; axis++)
        is_paired &= x->strides[axis] % 2 == 0 || x->dims[axis] == 1;
    if (!is_paired && tensork_numel(x) > 0)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "x has strides %s and offset %" PRId64
                       ", expected a last stride of 1, and the rest even",
                       tk_show_shape(x->rank, x->strides).text, x->offset);
    drop_axes(x, 1U << last);
    x->dtype = tk_floating_dtype(tk_is_double(x->dtype), true);
    x->offset /= 2;
    for (int32_t axis = 0; axis < last; axis++)
        x->strides[axis] /= 2;
    return TENSORK_OK;
}

tensork_tensor tensork_view_as_complex(const tensork_tensor *x) {
    tensork_tensor view;
    const tensork_status status = start_view(__func__, x, &view);
    return finish_view(&view, status ? status : join_pairs(__func__, &view));
}

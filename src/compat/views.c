#include "compat/views.h"

tk_compat_view tk_compat_view_of(const tk_compat_problem *problem, int32_t array) {
    const tk_compat_transform t = problem->transform;
    const bool is_output = array >= TK_COMPAT_OUT, is_complex = tk_compat_is_complex(t, is_output);
    tk_compat_view view = {array, problem->rank,
                           .dtype = tk_floating_dtype(t.is_double, is_complex && !t.is_split)};
    for (int32_t axis = 0; axis < view.rank; axis++) {
        const bool has_bins = is_complex && tk_compat_halves(t) && axis == view.rank - 1;
        const int64_t length = problem->axes[axis].length;
        view.dims[axis] = has_bins ? length / 2 + 1 : length;
        view.strides[axis] = problem->axes[axis].strides[is_output];
    }
    return view;
}

static int64_t size_of_stride(const tk_compat_view *view, int32_t axis) {
    return tk_abs(tk_max(view->strides[axis], -INT64_MAX));
}

static bool lies_inside(const tk_compat_view *view, int32_t axis, int32_t other) {
    const int64_t size = size_of_stride(view, axis), other_size = size_of_stride(view, other);
    return size < other_size || (size == other_size && axis > other);
}

tk_compat_view tk_compat_dense_like(const tk_compat_view *like, tensork_dtype dtype) {
    tk_compat_view view = {TK_COMPAT_WORK, like->rank, .dtype = dtype};
    for (int32_t axis = 0; axis < view.rank; axis++) {
        view.dims[axis] = like->dims[axis];
        view.strides[axis] = 1;
        for (int32_t inner = 0; inner < view.rank; inner++)
            if (lies_inside(like, inner, axis))
                view.strides[axis] *= like->dims[inner];
    }
    return view;
}

tk_compat_view tk_compat_part_of(const tk_compat_view *numbers, bool is_imaginary) {
    tk_compat_view part = *numbers;
    part.dtype = tk_part_dtype(numbers->dtype);
    part.offset += is_imaginary ? tk_width(part.dtype) : 0;
    for (int32_t axis = 0; axis < part.rank; axis++)
        part.strides[axis] *= 2;
    return part;
}

void tk_compat_slice(tk_compat_view *view, int32_t axis, int64_t first, int64_t count,
                     int64_t step) {
    view->offset += first * tk_compat_step_of(view, axis);
    view->dims[axis] = count;
    view->strides[axis] *= step;
}

int64_t tk_compat_dense_bytes(const tk_compat_view *view) {
    int64_t bytes = tk_width(view->dtype);
    for (int32_t axis = 0; axis < view->rank; axis++)
        bytes = tk_size_mul(bytes, view->dims[axis]);
    return bytes;
}

static int64_t span_of(const tk_compat_view *view, int32_t axis) {
    return tk_size_mul(size_of_stride(view, axis), view->dims[axis] - 1);
}

int64_t tk_compat_reach(const tk_compat_view *view, tk_compat_axis_set axes, bool is_forward) {
    int64_t elements = is_forward;
    for (int32_t axis = 0; axis < view->rank; axis++)
        if ((axes >> axis & 1) && (view->strides[axis] > 0) == is_forward)
            elements = tk_size_add(elements, span_of(view, axis));
    return tk_size_mul(elements, tk_width(view->dtype));
}

bool tk_compat_interleaves(const tk_compat_view *view, tk_compat_axis_set axes) {
    for (int32_t axis = 0; axis < view->rank; axis++) {
        int64_t reach = 0;
        for (int32_t inner = 0; inner < view->rank; inner++)
            if ((axes >> inner & 1) && lies_inside(view, inner, axis))
                reach += span_of(view, inner);
        if ((axes >> axis & 1) && view->dims[axis] > 1 && size_of_stride(view, axis) <= reach)
            return true;
    }
    return false;
}

bool tk_compat_lines_coincide(const tk_compat_problem *problem) {
    const tk_compat_view in = tk_compat_view_of(problem, TK_COMPAT_IN),
                         out = tk_compat_view_of(problem, TK_COMPAT_OUT);
    for (int32_t axis = 0; axis < problem->rank; axis++) {
        if (tk_compat_halves(problem->transform) && axis == problem->rank - 1) {
            if (in.strides[axis] != 1 || out.strides[axis] != 1)
                return false;
        } else if (in.dims[axis] > 1 &&
                   tk_compat_step_of(&in, axis) != tk_compat_step_of(&out, axis)) {
            return false;
        }
    }
    const tk_compat_axis_set all = tk_compat_axes_below(problem->rank);
    return !tk_compat_interleaves(&in, all) && !tk_compat_interleaves(&out, all);
}

/* An input whose strides interleave may hold one element at several indices. */
bool tk_compat_may_spoil_input(const tk_compat_problem *problem, tk_compat_placement placement) {
    const tk_compat_view in = tk_compat_view_of(problem, TK_COMPAT_IN);
    return (placement == TK_COMPAT_IN_PLACE || !problem->keeps_input) &&
           !tk_compat_interleaves(&in, tk_compat_axes_below(problem->rank));
}

/* A problem's arrays, without their addresses. Unlike a tensor, a view may have any number of axes,
 * and strides that interleave. */
#ifndef TK_COMPAT_VIEWS_H
#define TK_COMPAT_VIEWS_H

#include "compat/problem.h"
#include "simd/dtype.h"

enum { TK_COMPAT_WORK = TK_COMPAT_ARRAYS }; /* one more array: scratch */

/* A bit for each axis. */
typedef uint64_t tk_compat_axis_set;

typedef struct tk_compat_view {
    int32_t array, rank;
    int64_t offset; /* in bytes */
    tensork_dtype dtype;
    int64_t dims[TK_COMPAT_MOST_AXES], strides[TK_COMPAT_MOST_AXES];
} tk_compat_view;

/* One of the caller's arrays. */
tk_compat_view tk_compat_view_of(const tk_compat_problem *problem, int32_t array);

/* Dense and in scratch, with its axes in the order that `like` has in memory. */
tk_compat_view tk_compat_dense_like(const tk_compat_view *like, tensork_dtype dtype);

tk_compat_view tk_compat_part_of(const tk_compat_view *numbers, bool is_imaginary);
void tk_compat_slice(tk_compat_view *view, int32_t axis, int64_t first, int64_t count,
                     int64_t step);

/* These saturate. The second is the bytes that lie before element (0, ..., 0), or from it on. */
int64_t tk_compat_dense_bytes(const tk_compat_view *view);
int64_t tk_compat_reach(const tk_compat_view *view, tk_compat_axis_set axes, bool is_forward);

/* Whether some stride is within the reach of the smaller ones, which no tensor's output may be. */
bool tk_compat_interleaves(const tk_compat_view *view, tk_compat_axis_set axes);

/* Whether, in place, each line of the output lies over that line of the input and over no other. */
bool tk_compat_lines_coincide(const tk_compat_problem *problem);

/* Whether a run may use the input as working memory. */
bool tk_compat_may_spoil_input(const tk_compat_problem *problem, tk_compat_placement placement);

static inline tk_compat_axis_set tk_compat_axes_below(int32_t end) {
    return (UINT64_C(1) << end) - 1;
}

static inline int64_t tk_compat_step_of(const tk_compat_view *view, int32_t axis) {
    return view->strides[axis] * tk_width(view->dtype);
}

#endif

/* An axis can be transformed wherever it is whole. Those that are cut both at the start and at the
 * end need a stop between. One such stop serves them all, if their cuts can move to other axes
 * without making a block much larger. */
#include "mpi/route.h"

enum { SMALL_BLOCK = 8 * TK_KIB }; /* elements: not worth an exchange to keep smaller */

static uint32_t halved_bit(const tk_fft_problem *problem, int32_t kind) {
    return problem && problem->kind == kind ? 1U << problem->axes[problem->naxes - 1].axis : 0;
}

/* The halved axis comes first in r2c and last in c2r, so that the others are plain c2c. */
static uint32_t ready_axes(const tk_fft_problem *problem, uint32_t pending,
                           const tk_layout *layout) {
    const uint32_t waiting = pending & tk_cut_axes(layout);
    if (waiting & halved_bit(problem, TENSORK_FFT_R2C))
        return 0;
    return pending & ~waiting & ~(waiting ? halved_bit(problem, TENSORK_FFT_C2R) : 0);
}

static int64_t largest_block(const tk_layout *layout, const tk_shape *shape) {
    return tk_count(shape->rank, tk_block_of(layout, shape, 0).lengths);
}

/* ---- Moving cuts ---- */

/* Where the cut is at the end, if it has one: then it need not move again. Otherwise the outermost
 * axis that is nearly the best, since that keeps the runs long. */
static int32_t new_axis_for(tk_layout layout, int32_t index, uint32_t whole, const tk_shape *shape,
                            const tk_layout *end) {
    tk_cut *cut = &layout.cuts[index];
    int32_t best = -1;
    int64_t best_size = INT64_MAX;
    for (cut->axis = 0; cut->axis < shape->rank; cut->axis++) {
        const int64_t size = largest_block(&layout, shape);
        const bool is_final = memcmp(cut, &end->cuts[index], sizeof *cut) == 0;
        if (!(whole >> cut->axis & 1) &&
            (is_final ? size - size / 4 <= best_size : size < best_size - best_size / 16)) {
            best = cut->axis;
            best_size = is_final ? size - size / 4 : size;
        }
    }
    return best;
}

/* With no other axis to cut, process 0 takes everything. */
static tk_layout made_whole(tk_layout layout, uint32_t whole, const tk_shape *shape,
                            const tk_layout *end) {
    for (int32_t i = 0; i < layout.count; i++) {
        if (whole >> layout.cuts[i].axis & 1)
            layout.cuts[i].axis = new_axis_for(layout, i, whole, shape, end);
        if (layout.cuts[i].axis < 0)
            return (tk_layout){.blocks = 1};
    }
    return layout;
}

/* Of several axes, one that can wait for a later stop. */
static uint32_t one_to_postpone(const tk_fft_problem *problem, uint32_t axes) {
    if (axes & halved_bit(problem, TENSORK_FFT_C2R))
        return halved_bit(problem, TENSORK_FFT_C2R);
    axes &= ~halved_bit(problem, TENSORK_FFT_R2C);
    return axes & -axes;
}

static tk_layout layout_between(const tk_fft_problem *problem, uint32_t pending,
                                const tk_stop *from, const tk_stop *end) {
    uint32_t whole = pending & (tk_cut_axes(&end->layout) | halved_bit(problem, TENSORK_FFT_R2C));
    if (whole & halved_bit(problem, TENSORK_FFT_C2R))
        whole = pending;
    const tk_shape *shape = &from->shape;
    const int64_t usual =
        tk_max(largest_block(&from->layout, shape), largest_block(&end->layout, shape));
    for (;; whole &= ~one_to_postpone(problem, whole)) {
        const tk_layout layout = made_whole(from->layout, whole, shape, &end->layout);
        const int64_t size = largest_block(&layout, shape);
        const bool is_shared = size <= usual || size < tk_count(shape->rank, shape->dims);
        if ((whole & (whole - 1)) == 0 ||
            (is_shared && size - size / 4 <= tk_max(usual, SMALL_BLOCK)))
            return layout;
    }
}

/* ---- The route ---- */

void tk_find_stops(const tk_fft_problem *problem, const tk_stop *in, const tk_stop *out,
                   tk_stops *result) {
    uint32_t pending = 0;
    if (problem) {
        for (int32_t i = 0; i < problem->naxes; i++)
            pending |= 1U << problem->axes[i].axis;
    }
    tk_stop *stop = result->stops;
    for (*stop = *in;; stop++) {
        stop->axes = ready_axes(problem, pending, &stop->layout);
        pending &= ~stop->axes;
        for (int32_t axis = 0; axis < in->shape.rank; axis++)
            if (stop->axes >> axis & 1)
                stop->shape.dims[axis] = out->shape.dims[axis];
        if (pending == 0 && tk_same_cuts(&stop->layout, &out->layout))
            break;
        stop[1].shape = stop->shape;
        stop[1].layout = ready_axes(problem, pending, &out->layout) == pending
                             ? out->layout
                             : layout_between(problem, pending, stop, out);
    }
    result->count = (int32_t)(stop - result->stops) + 1;
}

/* The kernels that only move elements. Each is a copy between views of its operands. */
#include "call/call.h"
#include "strided/view.h"

#include <tensork/copy.h>
#include <tensork/plan.h>

enum { IN, OUT };

static tensork_status check_and_isolate(tk_call *call) {
    if (tk_is_complex(call->arrays[IN].dtype) && !tk_is_complex(call->arrays[OUT].dtype))
        return tk_fail_dtype(call, OUT, "a complex dtype for a complex input");
    return tk_isolate(call, TK_ANY_ORDER);
}

static tensork_status move_input(tk_call *call) {
    const tk_array *in = &call->arrays[IN], *out = &call->arrays[OUT];
    if (tk_start_together(call, IN, OUT) && in->dtype == out->dtype && tk_same_layout(in, out))
        return TENSORK_OK;
    TK_TRY(check_and_isolate(call));
    return tk_add_move(call, out, in);
}

static tensork_status plan_copy(tk_call *call) {
    TK_TRY(tk_expect_broadcast(call, IN, OUT));
    tk_note_copy(call);
    return move_input(call);
}

tensork_status tensork_copy(tensork_context *ctx, const tensork_tensor *x,
                            const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_copy, .domain = TK_ACROSS};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), NULL, NULL);
}

tensork_status tensork_copy_plan(tensork_context *ctx, const tensork_tensor *x,
                                 const tensork_tensor *out, tensork_plan **result) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_copy, .domain = TK_HOST_ONLY};
    return tk_prepare(ctx, &kernel, x, out, NULL, result);
}

static tensork_status plan_fill(tk_call *call) {
    tk_note_copy(call);
    return tk_add_move(call, call->arrays, &(tk_array){call->scalars, .dtype = TENSORK_FLOAT64});
}

tensork_status tensork_fill(tensork_context *ctx, double value, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_only_out, plan_fill, .scalar_count = 1};
    return tk_perform(ctx, &kernel, &out, NULL, &value);
}

/* ---- Transpose ---- */

/* Permutes one operand, which must then have the other's shape: x forward, and dx backward. */
static tensork_status plan_transpose(tk_call *call) {
    const tk_axis_list *list = call->arguments;
    const int32_t permuted = call->kernel->is_gradient ? OUT : IN;
    tensork_tensor view = *call->tensors[permuted];
    TK_TRY(tk_permute(call->function, &view, list->count, tk_axes_in(list)));
    TK_TRY(tk_expect_shape(call, permuted == IN ? OUT : IN, view.rank, view.dims));
    call->arrays[permuted] = tk_array_of(&view, call->arrays[permuted].first);
    return move_input(call);
}

tensork_status tensork_transpose(tensork_context *ctx, const tensork_tensor *x, int32_t naxes,
                                 const int32_t *axes, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_transpose,
                                     .argument_bytes = sizeof(tk_axis_list)};
    const tk_axis_list list = tk_list_of(naxes, axes);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), &list, NULL);
}

tensork_status tensork_transpose_grad(tensork_context *ctx, const tensork_tensor *dout,
                                      int32_t naxes, const int32_t *axes,
                                      const tensork_tensor *dx) {
    static const tk_kernel kernel = {__func__, &tk_dout_to_dx, plan_transpose, sizeof(tk_axis_list),
                                     .is_gradient = true};
    const tk_axis_list list = tk_list_of(naxes, axes);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, dx), &list, NULL);
}

/* ---- Diagonal ---- */

typedef struct diagonal {
    int64_t k;
    int32_t axis1, axis2;
} diagonal;

static tensork_status plan_diagonal_grad(tk_call *call) {
    const diagonal *d = call->arguments;
    const tk_array *dx = &call->arrays[OUT];
    const tensork_tensor view =
        tk_diagonal_of(call->function, call->tensors[OUT], d->k, d->axis1, d->axis2);
    TK_TRY(view.status);
    TK_TRY(tk_expect_shape(call, IN, view.rank, view.dims));
    TK_TRY(check_and_isolate(call));
    TK_TRY(tk_add_zeros(call, dx));
    if (call->extents[IN].count == 0)
        return TENSORK_OK;
    const tk_array part =
        tk_array_of(&view, tk_past(dx->first, (view.offset - call->tensors[OUT]->offset) *
                                                  tk_width(dx->dtype)));
    return tk_add_move(call, &part, &call->arrays[IN]);
}

tensork_status tensork_diagonal_grad(tensork_context *ctx, const tensork_tensor *dout, int64_t k,
                                     int32_t axis1, int32_t axis2, const tensork_tensor *dx) {
    static const tk_kernel kernel = {__func__, &tk_dout_to_dx, plan_diagonal_grad,
                                     .argument_bytes = sizeof(diagonal)};
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, dx), &(diagonal){k, axis1, axis2}, NULL);
}

/* ---- Roll ---- */

enum { MOST_ROLLED_AT_ONCE = 4 }; /* axes: each doubles the number of moves */

typedef struct roll {
    int32_t count, is_null;
    int64_t shifts[TENSORK_MAX_RANK];
} roll;

/* Each shifted axis is two pieces that change sides. A bit of `wrapped` picks the piece that passes
 * the end of that axis. */
static tensork_status move_rolled_piece(tk_call *call, tk_array out, tk_array in,
                                        const int64_t *shifts, uint32_t rolled, uint32_t wrapped) {
    int64_t dims[TENSORK_MAX_RANK] = {0};
    for (int32_t axis = 0; axis < in.rank; axis++) {
        const int64_t shift = rolled >> axis & 1 ? shifts[axis] : 0,
                      staying = in.dims[axis] - shift;
        dims[axis] = wrapped >> axis & 1 ? shift : staying;
        if (wrapped >> axis & 1)
            in.first.offset += staying * tk_step(&in, axis);
        else
            out.first.offset += shift * tk_step(&out, axis);
    }
    in.dims = out.dims = dims;
    return tk_add_move(call, &out, &in);
}

/* Any axes beyond the first few are rolled beforehand, into scratch. */
static tensork_status add_roll(tk_call *call, const tk_array *out, const int64_t *shifts,
                               uint32_t axes) {
    uint32_t others = axes, subset = 0;
    for (int i = 0; i < MOST_ROLLED_AT_ONCE; i++)
        others &= others - 1;
    const tk_array *in = &call->arrays[IN];
    tk_shaped between;
    if (others) {
        in = tk_reserve_like(call, &between, in, in->dtype);
        TK_TRY(add_roll(call, in, shifts, others));
    }
    const uint32_t rolled = axes & ~others;
    do {
        TK_TRY(move_rolled_piece(call, *out, *in, shifts, rolled, subset));
        subset = (subset - rolled) & rolled; /* the next subset of those axes */
    } while (subset != 0);
    return TENSORK_OK;
}

static tensork_status plan_roll(tk_call *call) {
    roll r = *(const roll *)call->arguments;
    const tk_array *x = &call->arrays[IN];
    if (r.count != x->rank)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "nshifts is %d, expected the rank of x, %d", r.count, x->rank);
    if (r.count > 0 && r.is_null)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function, "shifts is NULL, expected %d shifts",
                       r.count);
    TK_TRY(tk_expect_shape(call, OUT, x->rank, x->dims));
    TK_TRY(check_and_isolate(call));
    if (call->extents[IN].count == 0)
        return TENSORK_OK;
    uint32_t shifted = 0;
    for (int32_t axis = 0; axis < r.count; axis++) {
        r.shifts[axis] %= x->dims[axis];
        r.shifts[axis] += r.shifts[axis] < 0 ? x->dims[axis] : 0;
        shifted |= (uint32_t)(r.shifts[axis] != 0) << axis;
    }
    return add_roll(call, &call->arrays[OUT], r.shifts, shifted);
}

tensork_status tensork_roll(tensork_context *ctx, const tensork_tensor *x, int32_t nshifts,
                            const int64_t *shifts, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_roll,
                                     .argument_bytes = sizeof(roll)};
    roll r = {nshifts, !shifts, {0}};
    if (shifts && x && nshifts == x->rank) {
        for (int32_t i = 0; i < tk_min(nshifts, TENSORK_MAX_RANK); i++)
            r.shifts[i] = shifts[i];
    }
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), &r, NULL);
}

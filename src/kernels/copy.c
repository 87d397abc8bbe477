/* The kernels that only move elements. Each is a copy between views of its operands. */
#include "call/request.h"
#include "call/submit.h"
#include "strided/view.h"

#include <tensork/copy.h>

enum { IN, OUT };

static tensork_status prepare(tk_call *call) {
    if (tk_is_complex(call->arrays[IN].dtype) && !tk_is_complex(call->arrays[OUT].dtype))
        return tk_fail_dtype(call, OUT, "a complex dtype for a complex input");
    return tk_call_isolate(call, TK_ANY_ORDER);
}

static tensork_status plan_and_run(tk_call *call, const tk_array *dst, const tk_array *src,
                                   tk_run_fn run) {
    if (tk_count(dst->rank, dst->dims) == 0)
        return TENSORK_OK;
    tk_move_plan *plan = tk_new_plan(call, sizeof *plan);
    if (!plan)
        return TENSORK_ERR_MEMORY;
    tk_plan_move(call->ctx, plan, dst, src);
    return tk_run_new_plan(call, run, plan, tk_move_plan_end(plan));
}

static tensork_status run_move(tk_frame *frame, const void *plan) {
    tk_run_move(frame->ctx, plan, frame->firsts[OUT], frame->firsts[IN]);
    return TENSORK_OK;
}

static bool is_on_host(const tk_call *call, int32_t operand) {
    return call->operands[operand].tensor->device == TENSORK_DEVICE_HOST;
}

static tensork_status move_input(tk_call *call) {
    const tk_array *in = &call->arrays[IN], *out = &call->arrays[OUT];
    if (call->extents[OUT].count > 0 && in->first == out->first && in->dtype == out->dtype &&
        tk_same_layout(in, out))
        return TENSORK_OK;
    TK_TRY(prepare(call));
    if (!call->ctx->device)
        return plan_and_run(call, out, in, run_move);
    return tk_submit_move(call->ctx, out, in,
                          is_on_host(call, IN)    ? TK_FROM_HOST
                          : is_on_host(call, OUT) ? TK_TO_HOST
                                                  : TK_WITHIN);
}

static tensork_status copy(tk_call *call) {
    TK_TRY(tk_expect_broadcast(call, IN, OUT));
    return move_input(call);
}

tensork_status tensork_copy(tensork_context *ctx, const tensork_tensor *x,
                            const tensork_tensor *out) {
    const tk_operand operands[] = {{"x", x, TK_INPUT}, {"out", out, TK_OUTPUT}};
    /* With a device, either may be on the host, but not both. */
    const int32_t other = x && x->device == TENSORK_DEVICE_HOST ? IN : OUT;
    return tk_perform(ctx, &(tk_request){__func__, operands, 2, .may_be_on_host = 1U << other},
                      copy);
}

static tensork_status run_fill(tk_frame *frame, const void *plan) {
    tk_run_fill(frame->ctx, plan, frame->firsts[0], frame->request->scalars[0]);
    return TENSORK_OK;
}

static tensork_status fill(tk_call *call) {
    if (call->ctx->device)
        return tk_submit_fill(call->ctx, call->arrays, call->request->scalars[0]);
    return plan_and_run(call, call->arrays, &(tk_array){.dtype = call->arrays->dtype}, run_fill);
}

tensork_status tensork_fill(tensork_context *ctx, double value, const tensork_tensor *out) {
    const tk_operand operands[] = {{"out", out, TK_OUTPUT}};
    return tk_perform(ctx, &(tk_request){__func__, operands, 1, .scalars = {value}}, fill);
}

/* ---- Transpose ---- */

/* Permutes one operand, which must then have the other's shape: x forward, and dx backward. */
static tensork_status move_permuted(tk_call *call, int32_t permuted) {
    tensork_tensor view = *call->operands[permuted].tensor;
    TK_TRY(tk_permute(call->function, &view, (int32_t)(call->request->variant >> 1),
                      call->request->options));
    TK_TRY(tk_expect_shape(call, permuted == IN ? OUT : IN, view.rank, view.dims));
    call->arrays[permuted] = tk_array_of(&view, &call->extents[permuted]);
    return move_input(call);
}

static tensork_status transpose(tk_call *call) {
    return move_permuted(call, IN);
}

static tensork_status transpose_grad(tk_call *call) {
    return move_permuted(call, OUT);
}

/* No axes at all reverse the order, where an empty list suits only rank 0. */
static tk_request request_with_axes(const char *function, const tk_operand *operands, int32_t naxes,
                                    const int32_t *axes) {
    return (tk_request){function,
                        operands,
                        2,
                        .variant = INT64_C(2) * naxes + !axes,
                        .options = axes,
                        .option_bytes = tk_axes_bytes(naxes, axes)};
}

tensork_status tensork_transpose(tensork_context *ctx, const tensork_tensor *x, int32_t naxes,
                                 const int32_t *axes, const tensork_tensor *out) {
    const tk_operand operands[] = {{"x", x, TK_INPUT}, {"out", out, TK_OUTPUT}};
    const tk_request request = request_with_axes(__func__, operands, naxes, axes);
    return tk_perform(ctx, &request, transpose);
}

tensork_status tensork_transpose_grad(tensork_context *ctx, const tensork_tensor *dout,
                                      int32_t naxes, const int32_t *axes,
                                      const tensork_tensor *dx) {
    const tk_operand operands[] = {{"dout", dout, TK_INPUT}, {"dx", dx, TK_OUTPUT}};
    const tk_request request = request_with_axes(__func__, operands, naxes, axes);
    return tk_perform(ctx, &request, transpose_grad);
}

/* ---- Diagonal ---- */

static tensork_status diagonal_grad(tk_call *call, int64_t k, int32_t axis1, int32_t axis2) {
    tensork_tensor view = *call->operands[OUT].tensor;
    TK_TRY(tk_take_diagonal(call->function, &view, k, axis1, axis2));
    TK_TRY(tk_expect_shape(call, IN, view.rank, view.dims));
    TK_TRY(prepare(call));
    const tk_array diagonal = tk_array_of(&view, &call->extents[IN]);
    TK_TRY(tk_submit_fill(call->ctx, &call->arrays[OUT], 0));
    return tk_submit_move(call->ctx, &diagonal, &call->arrays[IN], TK_WITHIN);
}

tensork_status tensork_diagonal_grad(tensork_context *ctx, const tensork_tensor *dout, int64_t k,
                                     int32_t axis1, int32_t axis2, const tensork_tensor *dx) {
    const tk_operand operands[] = {{"dout", dout, TK_INPUT}, {"dx", dx, TK_OUTPUT}};
    tk_call call;
    TK_TRY(tk_call_begin_anywhere(&call, ctx, __func__, operands, 2, 0));
    return tk_call_end(&call, diagonal_grad(&call, k, axis1, axis2));
}

/* ---- Roll ---- */

/* Each shifted axis is two pieces that swap places. A bit of `wrapped` picks the piece that passes
 * the end of that axis. */
static tensork_status move_rolled_piece(const tk_call *call, const int64_t *shifts,
                                        uint32_t wrapped) {
    int64_t dims[TENSORK_MAX_RANK] = {0};
    tk_array in = call->arrays[IN], out = call->arrays[OUT];
    for (int32_t axis = 0; axis < in.rank; axis++) {
        const int64_t staying = in.dims[axis] - shifts[axis];
        if (wrapped >> axis & 1) {
            dims[axis] = shifts[axis];
            in.first += staying * tk_step(&in, axis);
        } else {
            dims[axis] = staying;
            out.first += shifts[axis] * tk_step(&out, axis);
        }
    }
    in.dims = out.dims = dims;
    return tk_submit_move(call->ctx, &out, &in, TK_WITHIN);
}

static tensork_status roll(tk_call *call, int32_t nshifts, const int64_t *shifts) {
    const tk_array *x = &call->arrays[IN];
    if (nshifts != x->rank)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "nshifts is %d, expected the rank of x, %d", nshifts, x->rank);
    if (nshifts > 0 && !shifts)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function, "shifts is NULL, expected %d shifts",
                       nshifts);
    TK_TRY(tk_expect_shape(call, OUT, x->rank, x->dims));
    TK_TRY(prepare(call));
    if (call->extents[IN].count == 0)
        return TENSORK_OK;

    int64_t reduced[TENSORK_MAX_RANK] = {0};
    uint32_t shifted = 0;
    for (int32_t axis = 0; axis < nshifts; axis++) {
        reduced[axis] = shifts[axis] % x->dims[axis];
        reduced[axis] += reduced[axis] < 0 ? x->dims[axis] : 0;
        shifted |= (uint32_t)(reduced[axis] != 0) << axis;
    }
    uint32_t subset = 0;
    do {
        TK_TRY(move_rolled_piece(call, reduced, subset));
        subset = (subset - shifted) & shifted; /* the next subset of the shifted axes */
    } while (subset != 0);
    return TENSORK_OK;
}

tensork_status tensork_roll(tensork_context *ctx, const tensork_tensor *x, int32_t nshifts,
                            const int64_t *shifts, const tensork_tensor *out) {
    const tk_operand operands[] = {{"x", x, TK_INPUT}, {"out", out, TK_OUTPUT}};
    tk_call call;
    TK_TRY(tk_call_begin_anywhere(&call, ctx, __func__, operands, 2, 0));
    return tk_call_end(&call, roll(&call, nshifts, shifts));
}

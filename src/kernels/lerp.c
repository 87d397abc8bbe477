#include "kernels/elementwise.h"

#include <tensork/arithmetic.h>

enum { X, Y, W, DOUT, DX, DY, DW };

static tensork_status plan_lerp(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_expect_complex(call, W, false));
    TK_TRY(tk_check_forward(call, &loop, TK_LERP, TK_LIKE_INPUTS));
    loop.both_parts = 1U << W;
    return tk_add_elementwise(call, &loop);
}

tensork_status tensork_lerp(tensork_context *ctx, const tensork_tensor *x, const tensork_tensor *y,
                            const tensork_tensor *w, const tensork_tensor *out) {
    static const tk_operands operands = {
        3, 4, {{"x", TK_INPUT}, {"y", TK_INPUT}, {"w", TK_INPUT}, {"out", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, .plan = plan_lerp};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, w, out), NULL, NULL);
}

tensork_status tensork_lerp_scalar(tensork_context *ctx, const tensork_tensor *x,
                                   const tensork_tensor *y, double w, const tensork_tensor *out) {
    static const tk_operands operands = {
        3, 4, {{"x", TK_INPUT}, {"y", TK_INPUT}, {"w", TK_NUMBER}, {"out", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, .plan = plan_lerp};
    tk_number weight;
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, tk_number_beside(&weight, w, x, y, out), out),
                      NULL, NULL);
}

static tensork_status plan_lerp_grad(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_expect_complex(call, W, false));
    TK_TRY(tk_check_gradient(call, &loop, TK_LERP_GRAD, TK_LIKE_INPUTS));
    loop.both_parts = 1U << W | 1U << DW;
    /* Leave unread what no wanted gradient depends on. */
    if (!loop.arrays[DW])
        loop.arrays[X] = loop.arrays[Y] = NULL;
    if (!loop.arrays[DX] && !loop.arrays[DY])
        loop.arrays[W] = NULL;
    return tk_add_elementwise(call, &loop);
}

tensork_status tensork_lerp_grad(tensork_context *ctx, const tensork_tensor *x,
                                 const tensork_tensor *y, const tensork_tensor *w,
                                 const tensork_tensor *dout, const tensork_tensor *dx,
                                 const tensork_tensor *dy, const tensork_tensor *dw) {
    static const tk_operands operands = {4,
                                         7,
                                         {{"x", TK_INPUT},
                                          {"y", TK_INPUT},
                                          {"w", TK_INPUT},
                                          {"dout", TK_INPUT},
                                          {"dx", TK_GRADIENT},
                                          {"dy", TK_GRADIENT},
                                          {"dw", TK_GRADIENT}}};
    static const tk_kernel kernel = {__func__, &operands, .plan = plan_lerp_grad};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, w, dout, dx, dy, dw), NULL, NULL);
}

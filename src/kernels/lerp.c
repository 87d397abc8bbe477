#include "kernels/elementwise.h"

#include <tensork/arithmetic.h>

enum { X, Y, W, DOUT, DX, DY, DW };

static tensork_status lerp(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_expect_complex(call, W, false));
    TK_TRY(tk_check_forward(call, &loop, TK_LERP, TK_LIKE_INPUTS));
    loop.both_parts = 1U << W;
    return tk_run_elementwise(call, &loop);
}

static tensork_status lerp_as(const char *function, tensork_context *ctx, const tensork_tensor *x,
                              const tensork_tensor *y, const tensork_tensor *w,
                              const tensork_tensor *out, uint32_t numbers) {
    const tk_operand operands[] = {
        {"x", x, TK_INPUT}, {"y", y, TK_INPUT}, {"w", w, TK_INPUT}, {"out", out, TK_OUTPUT}};
    return tk_perform(ctx, &(tk_request){function, operands, 4, .may_be_on_host = numbers}, lerp);
}

tensork_status tensork_lerp(tensork_context *ctx, const tensork_tensor *x, const tensork_tensor *y,
                            const tensork_tensor *w, const tensork_tensor *out) {
    return lerp_as(__func__, ctx, x, y, w, out, 0);
}

tensork_status tensork_lerp_scalar(tensork_context *ctx, const tensork_tensor *x,
                                   const tensork_tensor *y, double w, const tensork_tensor *out) {
    tk_number weight;
    return lerp_as(__func__, ctx, x, y, tk_number_beside(&weight, w, x, y, out), out, 1U << W);
}

static tensork_status lerp_grad(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_expect_complex(call, W, false));
    TK_TRY(tk_check_gradient(call, &loop, TK_LERP_GRAD, TK_LIKE_INPUTS));
    loop.both_parts = 1U << W | 1U << DW;
    /* Leave unread what no wanted gradient depends on. */
    if (!loop.arrays[DW])
        loop.arrays[X] = loop.arrays[Y] = NULL;
    if (!loop.arrays[DX] && !loop.arrays[DY])
        loop.arrays[W] = NULL;
    return tk_run_elementwise(call, &loop);
}

tensork_status tensork_lerp_grad(tensork_context *ctx, const tensork_tensor *x,
                                 const tensork_tensor *y, const tensork_tensor *w,
                                 const tensork_tensor *dout, const tensork_tensor *dx,
                                 const tensork_tensor *dy, const tensork_tensor *dw) {
    const tk_operand operands[] = {{"x", x, TK_INPUT},      {"y", y, TK_INPUT},
                                   {"w", w, TK_INPUT},      {"dout", dout, TK_INPUT},
                                   {"dx", dx, TK_GRADIENT}, {"dy", dy, TK_GRADIENT},
                                   {"dw", dw, TK_GRADIENT}};
    return tk_perform(ctx, &(tk_request){.function = __func__, operands, 7}, lerp_grad);
}

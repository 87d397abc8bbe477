/* tensork_dct and its gradient: FFT problems whose lines have a recipe of their own. */
#include "dsp/dct/cosine.h"
#include "fft/run.h"

#include <tensork/dsp.h>

enum { IN, OUT };

/* Unnormalised, the edges of the input count half. Orthogonal, both sides share that. */
static tk_cosine cosine_of(int32_t type, bool is_inverse, bool is_orthogonal) {
    const tk_cosine c = {.type = (type - TENSORK_DCT1) % 4 + 1, .is_sine = type >= TENSORK_DST1};
    return (tk_cosine){is_inverse ? tk_transposed_cosine(c).type : c.type, c.is_sine,
                       is_orthogonal ? 1 : 2, is_orthogonal};
}

static tensork_status transform(tk_call *call, bool is_gradient) {
    const int32_t type = (int32_t)call->request->variant;
    const tensork_fft_opts *opts = call->request->options;
    TK_TRY(tk_expect_host(call->ctx, call->function));
    if (type < TENSORK_DCT1 || type > TENSORK_DST4)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "type is %d, expected TENSORK_DCT1 to _DCT4, or _DST1 to _DST4", type);
    for (int32_t i = IN; i <= OUT; i++)
        if (tk_kind_of(call->arrays[i].dtype) != TK_REAL)
            return tk_fail_dtype(call, i, "float16, bfloat16, float32 or float64");
    const tk_array *like_x = &call->arrays[is_gradient ? OUT : IN];
    tk_fft_problem problem;
    int64_t dims[TENSORK_MAX_RANK];
    TK_TRY(tk_fft_describe(call->function, TENSORK_FFT_C2C, like_x->rank, like_x->dims, NULL, opts,
                           &problem, dims));
    TK_TRY(tk_expect_shape(call, is_gradient ? IN : OUT, like_x->rank, dims));

    const int32_t norm = opts ? opts->norm : TENSORK_NORM_BACKWARD;
    const tk_cosine c = cosine_of(type, problem.sign > 0, norm == TENSORK_NORM_ORTHO);
    double points = 1;
    for (const tk_fft_axis *axis = problem.axes; axis < problem.axes + problem.naxes; axis++) {
        if (type == TENSORK_DCT1 && axis->length == 1)
            return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                           "the DCT1 along axis %d has length 1, expected at least 2", axis->axis);
        points *= (double)tk_period_of(c, tk_min(axis->length, TK_LONGEST_LINE));
    }
    problem.scale = tk_fft_scale(norm, problem.sign, points);
    problem.is_double =
        tk_is_double(call->arrays[IN].dtype) || tk_is_double(call->arrays[OUT].dtype);
    problem.recipe = tk_recipe_for(is_gradient ? tk_transposed_cosine(c) : c);
    if (is_gradient)
        tk_fft_take_adjoint(&problem);
    TK_TRY(tk_call_isolate(call, TK_IN_STEP));
    return tk_fft_plan_and_run(call, &problem);
}

static tensork_status dct(tk_call *call) {
    return transform(call, false);
}

static tensork_status dct_grad(tk_call *call) {
    return transform(call, true);
}

/* A device's context is refused as such, wherever the operands are. */
static tensork_status perform(tensork_context *ctx, const char *function,
                              const tk_operand *operands, int32_t type,
                              const tensork_fft_opts *opts, tk_plan_fn plan) {
    return tk_perform(ctx,
                      &(tk_request){function, operands, 2, type, opts, opts ? sizeof *opts : 0,
                                    .may_be_on_host = 1U << IN | 1U << OUT},
                      plan);
}

tensork_status tensork_dct(tensork_context *ctx, int32_t type, const tensork_tensor *x,
                           const tensork_fft_opts *opts, const tensork_tensor *out) {
    const tk_operand operands[] = {{"x", x, TK_INPUT}, {"out", out, TK_OUTPUT}};
    return perform(ctx, __func__, operands, type, opts, dct);
}

tensork_status tensork_dct_grad(tensork_context *ctx, int32_t type, const tensork_tensor *dout,
                                const tensork_fft_opts *opts, const tensork_tensor *dx) {
    const tk_operand operands[] = {{"dout", dout, TK_INPUT}, {"dx", dx, TK_OUTPUT}};
    return perform(ctx, __func__, operands, type, opts, dct_grad);
}

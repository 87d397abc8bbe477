/* tensork_dct and its gradient. */
#include "dsp/dct/dct.h"

#include "dsp/dct/cosine.h"
#include "fft/transform.h"

#include <tensork/dsp.h>
#include <tensork/plan.h>

enum { IN, OUT };

typedef struct arguments {
    int64_t type;
    tensork_fft_opts opts;
} arguments;

/* Unnormalised, the ends of the input count half. Orthogonal, both sides share that. */
static tk_cosine cosine_of(int32_t type, bool is_inverse, bool is_orthogonal) {
    const tk_cosine c = {.type = (uint8_t)((type - TENSORK_DCT1) % 4 + 1),
                         .is_sine = type >= TENSORK_DST1};
    return (tk_cosine){is_inverse ? tk_transposed_cosine(c).type : c.type, c.is_sine,
                       is_orthogonal ? 1 : 2, is_orthogonal};
}

tensork_status tk_make_cosine_problem(const char *function, int32_t type, int32_t norm,
                                      bool is_gradient, tk_fft_problem *problem) {
    const tk_cosine c = cosine_of(type, problem->sign > 0, norm == TENSORK_NORM_ORTHO);
    double points = 1;
    for (const tk_fft_axis *axis = problem->axes; axis < problem->axes + problem->naxes; axis++) {
        if (type == TENSORK_DCT1 && axis->length == 1)
            return TK_FAIL(TENSORK_ERR_SHAPE, function,
                           "the DCT1 along axis %d has length 1, expected at least 2", axis->axis);
        points *= (double)tk_period_of(c, tk_min(axis->length, TK_LONGEST_LINE));
    }
    problem->scale = tk_fft_scale(norm, problem->sign, points);
    problem->recipe = tk_recipe_for(is_gradient ? tk_transposed_cosine(c) : c);
    if (is_gradient)
        tk_fft_take_adjoint(problem);
    return TENSORK_OK;
}

static tensork_status plan_transform(tk_call *call) {
    const bool is_gradient = call->kernel->is_gradient;
    const int32_t type = (int32_t)((const arguments *)call->arguments)->type;
    const tensork_fft_opts *opts = &((const arguments *)call->arguments)->opts;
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
    TK_TRY(tk_make_cosine_problem(call->function, type, opts->norm, is_gradient, &problem));
    problem.is_double =
        tk_is_double(call->arrays[IN].dtype) || tk_is_double(call->arrays[OUT].dtype);
    TK_TRY(tk_isolate(call, TK_IN_STEP));
    return tk_add_fft(call, &problem, &call->arrays[IN], &call->arrays[OUT]);
}

static arguments arguments_of(int32_t type, const tensork_fft_opts *opts) {
    return (arguments){type, opts ? *opts : (tensork_fft_opts){0}};
}

tensork_status tensork_dct(tensork_context *ctx, int32_t type, const tensork_tensor *x,
                           const tensork_fft_opts *opts, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_transform, sizeof(arguments),
                                     .domain = TK_HOST_ONLY};
    const arguments given = arguments_of(type, opts);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), &given, NULL);
}

tensork_status tensork_dct_grad(tensork_context *ctx, int32_t type, const tensork_tensor *dout,
                                const tensork_fft_opts *opts, const tensork_tensor *dx) {
    static const tk_kernel kernel = {__func__,          &tk_dout_to_dx, plan_transform,
                                     sizeof(arguments), TK_HOST_ONLY,   .is_gradient = true};
    const arguments given = arguments_of(type, opts);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, dx), &given, NULL);
}

tensork_status tensork_dct_plan(tensork_context *ctx, int32_t type, const tensork_tensor *x,
                                const tensork_fft_opts *opts, const tensork_tensor *out,
                                tensork_plan **result) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_transform, sizeof(arguments),
                                     .domain = TK_HOST_ONLY};
    const arguments given = arguments_of(type, opts);
    return tk_prepare(ctx, &kernel, x, out, &given, result);
}

/* The six FFT kernels: check the operands, describe the problem, plan it. */
#include "fft/transform.h"

#include <tensork/plan.h>

enum { IN, OUT };

tensork_status tk_fft_check_dtypes(const tk_call *call, int32_t kind, int32_t signal,
                                   int32_t spectrum) {
    const tensork_dtype spectrum_dtype = call->arrays[spectrum].dtype,
                        signal_dtype = call->arrays[signal].dtype;
    if (kind == TENSORK_FFT_C2C && !tk_is_complex(signal_dtype))
        return tk_fail_dtype(call, signal,
                             "a complex dtype; a real signal takes r2c with TENSORK_FFT_TWOSIDED");
    if (!tk_is_complex(spectrum_dtype))
        return tk_fail_dtype(call, spectrum, "complex64 or complex128");
    if (kind == TENSORK_FFT_C2C && signal_dtype != spectrum_dtype)
        return tk_fail_dtype(call, signal, tensork_dtype_name(spectrum_dtype));
    if (kind == TENSORK_FFT_C2C)
        return TENSORK_OK;
    const bool is_single = !tk_is_double(signal_dtype);
    if (tk_kind_of(signal_dtype) != TK_REAL)
        return tk_fail_dtype(call, signal, "float16, bfloat16, float32 or float64");
    if (is_single == tk_is_double(spectrum_dtype))
        return tk_fail_dtype(call, spectrum,
                             is_single ? "complex64, or else a float64 signal"
                                       : "complex128 for a float64 signal");
    return TENSORK_OK;
}

/* The options describe a forward transform from x to y. A gradient reads an array like y, and
 * writes one like x. */
tensork_status tk_fft_check(const tk_call *call, int32_t kind, bool is_gradient,
                            const tensork_fft_opts *opts, tk_fft_problem *problem) {
    const int32_t x = is_gradient ? OUT : IN, y = is_gradient ? IN : OUT;
    const tk_array *like_x = &call->arrays[x], *like_y = &call->arrays[y];
    TK_TRY(tk_fft_check_kind(call->function, kind));
    TK_TRY(tk_fft_check_dtypes(call, kind, kind == TENSORK_FFT_C2R ? y : x,
                               kind == TENSORK_FFT_C2R ? x : y));
    int64_t dims[TENSORK_MAX_RANK];
    TK_TRY(tk_fft_describe(call->function, kind, like_x->rank, like_x->dims,
                           like_y->rank == like_x->rank ? like_y->dims : NULL, opts, problem,
                           dims));
    TK_TRY(tk_expect_shape(call, y, like_x->rank, dims));
    problem->is_double = tk_is_double(like_x->dtype);
    if (is_gradient)
        tk_fft_take_adjoint(problem);
    return TENSORK_OK;
}

/* Whether the call is a real transform in FFTW's layout for working in place: each real line lies
 * at the start of its own bins. */
static bool is_padded_in_place(const tk_call *call, const tk_fft_problem *problem) {
    const tk_array *in = &call->arrays[IN], *out = &call->arrays[OUT];
    const tk_fft_axis *halved = &problem->axes[problem->naxes - 1];
    const tk_array *signal = problem->kind == TENSORK_FFT_R2C ? in : out,
                   *spectrum = signal == in ? out : in;
    if (problem->kind == TENSORK_FFT_C2C || problem->is_two_sided || call->ctx->device ||
        !tk_start_together(call, IN, OUT) || (call->tensors[IN]->flags & TENSORK_READONLY) ||
        signal->dtype != tk_part_dtype(spectrum->dtype) ||
        signal->dims[halved->axis] != halved->length ||
        spectrum->dims[halved->axis] != halved->length / 2 + 1 || tk_may_overlap_itself(spectrum))
        return false;
    for (int32_t axis = 0; axis < in->rank; axis++)
        if (axis == halved->axis
                ? halved->length > 1 && (in->strides[axis] != 1 || out->strides[axis] != 1)
                : in->dims[axis] != out->dims[axis] || tk_step(in, axis) != tk_step(out, axis))
            return false;
    return true;
}

static tensork_status plan_transform(tk_call *call) {
    tk_fft_problem problem;
    TK_TRY(tk_fft_check(call, call->kernel->kind, call->kernel->is_gradient, call->arguments,
                        &problem));
    problem.may_spoil_input = is_padded_in_place(call, &problem);
    if (!problem.may_spoil_input)
        TK_TRY(tk_isolate(call, TK_IN_STEP));
    return tk_add_fft(call, &problem, &call->arrays[IN], &call->arrays[OUT]);
}

#define FFT_KERNEL(its_kind, backward, domain)                                                     \
    {                                                                                              \
        __func__, (backward) ? &tk_dout_to_dx : &tk_x_to_out, plan_transform,                      \
            sizeof(tensork_fft_opts), domain, its_kind, .is_gradient = (backward)                  \
    }

tensork_status tensork_fft_c2c(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_fft_opts *opts, const tensork_tensor *out) {
    static const tk_kernel kernel = FFT_KERNEL(TENSORK_FFT_C2C, false, TK_HOST_OR_DEVICE);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), opts, NULL);
}

tensork_status tensork_fft_r2c(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_fft_opts *opts, const tensork_tensor *out) {
    static const tk_kernel kernel = FFT_KERNEL(TENSORK_FFT_R2C, false, TK_HOST_OR_DEVICE);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), opts, NULL);
}

tensork_status tensork_fft_c2r(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_fft_opts *opts, const tensork_tensor *out) {
    static const tk_kernel kernel = FFT_KERNEL(TENSORK_FFT_C2R, false, TK_HOST_OR_DEVICE);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), opts, NULL);
}

tensork_status tensork_fft_c2c_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_fft_opts *opts, const tensork_tensor *dx) {
    static const tk_kernel kernel = FFT_KERNEL(TENSORK_FFT_C2C, true, TK_HOST_OR_DEVICE);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, dx), opts, NULL);
}

tensork_status tensork_fft_r2c_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_fft_opts *opts, const tensork_tensor *dx) {
    static const tk_kernel kernel = FFT_KERNEL(TENSORK_FFT_R2C, true, TK_HOST_OR_DEVICE);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, dx), opts, NULL);
}

tensork_status tensork_fft_c2r_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_fft_opts *opts, const tensork_tensor *dx) {
    static const tk_kernel kernel = FFT_KERNEL(TENSORK_FFT_C2R, true, TK_HOST_OR_DEVICE);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, dx), opts, NULL);
}

/* ---- Plans ---- */

tensork_status tensork_fft_plan(tensork_context *ctx, int32_t kind, const tensork_tensor *x,
                                const tensork_fft_opts *opts, const tensork_tensor *out,
                                tensork_plan **result) {
    return tk_prepare(ctx, &(tk_kernel)FFT_KERNEL(kind, false, TK_HOST_ONLY), x, out, opts, result);
}

tensork_status tensork_fft_grad_plan(tensork_context *ctx, int32_t kind, const tensork_tensor *dout,
                                     const tensork_fft_opts *opts, const tensork_tensor *dx,
                                     tensork_plan **result) {
    return tk_prepare(ctx, &(tk_kernel)FFT_KERNEL(kind, true, TK_HOST_ONLY), dout, dx, opts,
                      result);
}

/* The six FFT kernels: check the operands, describe the problem, run it. */
#include "fft/run.h"

enum { IN, OUT };
enum { KIND_BITS = 3, GRADIENT = 4 }; /* of a request's variant */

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

static tensork_status transform(tk_call *call) {
    const tk_request *request = call->request;
    tk_fft_problem problem;
    TK_TRY(tk_fft_check(call, (int32_t)(request->variant & KIND_BITS), request->variant & GRADIENT,
                        request->options, &problem));
    TK_TRY(tk_call_isolate(call, TK_IN_STEP));
    return tk_fft_plan_and_run(call, &problem);
}

static tensork_status kernel(const char *function, int32_t kind, bool is_gradient,
                             tensork_context *ctx, const tensork_tensor *in,
                             const tensork_fft_opts *opts, const tensork_tensor *out) {
    const tk_operand operands[] = {{is_gradient ? "dout" : "x", in, TK_INPUT},
                                   {is_gradient ? "dx" : "out", out, TK_OUTPUT}};
    return tk_perform(ctx,
                      &(tk_request){function, operands, 2, .variant = kind + is_gradient * GRADIENT,
                                    .options = opts, .option_bytes = opts ? sizeof *opts : 0},
                      transform);
}

tensork_status tensork_fft_c2c(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_fft_opts *opts, const tensork_tensor *out) {
    return kernel(__func__, TENSORK_FFT_C2C, false, ctx, x, opts, out);
}

tensork_status tensork_fft_r2c(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_fft_opts *opts, const tensork_tensor *out) {
    return kernel(__func__, TENSORK_FFT_R2C, false, ctx, x, opts, out);
}

tensork_status tensork_fft_c2r(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_fft_opts *opts, const tensork_tensor *out) {
    return kernel(__func__, TENSORK_FFT_C2R, false, ctx, x, opts, out);
}

tensork_status tensork_fft_c2c_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_fft_opts *opts, const tensork_tensor *dx) {
    return kernel(__func__, TENSORK_FFT_C2C, true, ctx, dout, opts, dx);
}

tensork_status tensork_fft_r2c_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_fft_opts *opts, const tensork_tensor *dx) {
    return kernel(__func__, TENSORK_FFT_R2C, true, ctx, dout, opts, dx);
}

tensork_status tensork_fft_c2r_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_fft_opts *opts, const tensork_tensor *dx) {
    return kernel(__func__, TENSORK_FFT_C2R, true, ctx, dout, opts, dx);
}

/* The four STFT kernels: check the operands, describe the problem, plan it. */
#include "dsp/stft/frames.h"
#include "fft/transform.h"

#include <tensork/dsp.h>

#include <inttypes.h>

enum { IN, WINDOW, OUT };

static const tensork_stft_opts defaults;

static tensork_status check_options(const char *function, int64_t window_length,
                                    const tensork_stft_opts *opts, tk_stft_problem *p) {
    if (opts->size < 0 || opts->hop < 0)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->size is %" PRId64 " and opts->hop %" PRId64
                       ", expected neither to be negative",
                       opts->size, opts->hop);
    if (opts->padding != TENSORK_PAD_REFLECT && opts->padding != TENSORK_PAD_ZERO &&
        opts->padding != TENSORK_PAD_NONE)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "opts->padding is %d, expected TENSORK_PAD_REFLECT, _ZERO or _NONE",
                       opts->padding);
    TK_TRY(tk_check_norm_and_reserved(function, opts->norm, opts->reserved));
    p->size = opts->size > 0 ? opts->size : window_length;
    p->hop = opts->hop > 0 ? opts->hop : tk_max(p->size / 4, 1);
    p->margin = opts->padding == TENSORK_PAD_NONE ? 0 : p->size / 2;
    if (window_length < 1 || window_length > p->size)
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "the window has %" PRId64
                       " elements, expected at least 1, and at most opts->size if that is set",
                       window_length);
    return TENSORK_OK;
}

static tensork_status count_frames(const char *function, int32_t padding, tk_stft_problem *p) {
    const int64_t fewest = padding == TENSORK_PAD_REFLECT ? p->margin + 1
                           : padding == TENSORK_PAD_ZERO  ? 1
                                                          : p->size;
    if (p->samples < fewest)
        return TK_FAIL(TENSORK_ERR_SHAPE, function,
                       "the signal has %" PRId64 " samples, expected at least %" PRId64
                       " for frames of %" PRId64 "%s",
                       p->samples, fewest, p->size,
                       p->samples > 0 ? ", or else TENSORK_PAD_ZERO" : "");
    if (__builtin_add_overflow((p->samples - (p->size - 2 * p->margin)) / p->hop, 1, &p->frames))
        return TK_FAIL(TENSORK_ERR_LIMIT, function,
                       "%" PRId64 " samples make more frames than int64 holds", p->samples);
    return TENSORK_OK;
}

tensork_status tensork_stft_frames(int64_t samples, int64_t window_length,
                                   const tensork_stft_opts *opts, int64_t *result) {
    if (!result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "result is NULL");
    opts = opts ? opts : &defaults;
    tk_stft_problem p = {.samples = samples};
    TK_TRY(check_options(__func__, window_length, opts, &p));
    TK_TRY(count_frames(__func__, opts->padding, &p));
    *result = p.frames;
    return TENSORK_OK;
}

/* An inverse takes the frames that it is given. */
static tensork_status check_shapes(const tk_call *call, int32_t spectrum,
                                   const tensork_stft_opts *opts, tk_stft_problem *p) {
    const tk_array *signal = &call->arrays[IN + OUT - spectrum], *window = &call->arrays[WINDOW],
                   *bins = &call->arrays[spectrum];
    if (window->rank != 1)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function, "window has shape %s, expected a vector",
                       tk_show_shape(window->rank, window->dims).text);
    TK_TRY(check_options(call->function, window->dims[0], opts, p));
    const int32_t rank = signal->rank;
    if (rank == 0 || bins->rank != rank + 1)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "the signal has shape %s and the spectrum %s, expected [..., samples] and "
                       "[..., frames, bins]",
                       tk_show_shape(rank, signal->dims).text,
                       tk_show_shape(bins->rank, bins->dims).text);
    p->samples = signal->dims[rank - 1];
    p->frames = tk_max(bins->dims[rank - 1], 1);
    if (!p->has_dual_windows)
        TK_TRY(count_frames(call->function, opts->padding, p));
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, signal->dims, (size_t)rank * sizeof *dims);
    dims[rank - 1] = p->frames;
    dims[rank] = p->size / 2 + 1;
    return tk_expect_shape(call, spectrum, rank + 1, dims);
}

static tensork_status plan_stft(tk_call *call) {
    const tensork_stft_opts *opts = call->arguments ? call->arguments : &defaults;
    const bool is_inverse = call->kernel->kind == TENSORK_FFT_C2R,
               is_gradient = call->kernel->is_gradient;
    const int32_t signal = is_inverse == is_gradient ? IN : OUT, spectrum = IN + OUT - signal;
    tk_stft_problem p = {.reflects = !is_inverse && opts->padding == TENSORK_PAD_REFLECT,
                         .has_dual_windows = is_inverse};
    TK_TRY(tk_fft_check_dtypes(call, TENSORK_FFT_R2C, signal, spectrum));
    if (tk_kind_of(call->arrays[WINDOW].dtype) != TK_REAL)
        return tk_fail_dtype(call, WINDOW, "a real floating dtype");
    TK_TRY(check_shapes(call, spectrum, opts, &p));
    if (call->extents[signal].count == 0)
        return tk_add_zeros(call, &call->arrays[OUT]);
    const int32_t sign = is_inverse ? 1 : -1;
    tk_fft_problem frame = {.kind = call->kernel->kind,
                            .sign = sign,
                            .scale = tk_fft_scale(opts->norm, sign, (double)p.size),
                            .dc_nyquist_weight = 1};
    if (is_gradient)
        tk_fft_take_adjoint(&frame);
    p.is_analysis = frame.kind == TENSORK_FFT_R2C;
    p.is_double = tk_is_double(call->arrays[spectrum].dtype);
    p.sign = frame.sign;
    p.scale = frame.scale;
    p.dc_nyquist_weight = frame.dc_nyquist_weight;
    TK_TRY(tk_isolate(call, TK_ANY_ORDER));
    return tk_add_stft(call, &p, &call->arrays[signal], &call->arrays[WINDOW],
                       &call->arrays[spectrum]);
}

static const tk_operands forward = {2,
                                    3,
                                    {{"x", TK_INPUT}, {"window", TK_INPUT}, {"out", TK_OUTPUT}}},
                         backward = {
                             2, 3, {{"dout", TK_INPUT}, {"window", TK_INPUT}, {"dx", TK_OUTPUT}}};

#define STFT_KERNEL(its_kind, is_backward)                                                         \
    {                                                                                              \
        __func__, (is_backward) ? &backward : &forward, plan_stft, sizeof defaults, TK_HOST_ONLY,  \
            its_kind, .is_gradient = (is_backward)                                                 \
    }

tensork_status tensork_stft(tensork_context *ctx, const tensork_tensor *x,
                            const tensork_tensor *window, const tensork_stft_opts *opts,
                            const tensork_tensor *out) {
    static const tk_kernel kernel = STFT_KERNEL(TENSORK_FFT_R2C, false);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, window, out), opts, NULL);
}

tensork_status tensork_stft_grad(tensork_context *ctx, const tensork_tensor *dout,
                                 const tensork_tensor *window, const tensork_stft_opts *opts,
                                 const tensork_tensor *dx) {
    static const tk_kernel kernel = STFT_KERNEL(TENSORK_FFT_R2C, true);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, window, dx), opts, NULL);
}

tensork_status tensork_istft(tensork_context *ctx, const tensork_tensor *x,
                             const tensork_tensor *window, const tensork_stft_opts *opts,
                             const tensork_tensor *out) {
    static const tk_kernel kernel = STFT_KERNEL(TENSORK_FFT_C2R, false);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, window, out), opts, NULL);
}

tensork_status tensork_istft_grad(tensork_context *ctx, const tensork_tensor *dout,
                                  const tensork_tensor *window, const tensork_stft_opts *opts,
                                  const tensork_tensor *dx) {
    static const tk_kernel kernel = STFT_KERNEL(TENSORK_FFT_C2R, true);
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, window, dx), opts, NULL);
}

/* The four STFT kernels: check the operands, describe the problem, run it. */
#include "dsp/stft/frames.h"
#include "fft/run.h"
#include "strided/copy/move.h"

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
    if (p->window->rank != 1)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function, "window has shape %s, expected a vector",
                       tk_show_shape(p->window->rank, p->window->dims).text);
    TK_TRY(check_options(call->function, p->window->dims[0], opts, p));
    const int32_t rank = p->signal->rank;
    if (rank == 0 || p->spectrum->rank != rank + 1)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "the signal has shape %s and the spectrum %s, expected [..., samples] and "
                       "[..., frames, bins]",
                       tk_show_shape(rank, p->signal->dims).text,
                       tk_show_shape(p->spectrum->rank, p->spectrum->dims).text);
    p->samples = p->signal->dims[rank - 1];
    p->frames = tk_max(p->spectrum->dims[rank - 1], 1);
    if (!p->has_dual_windows)
        TK_TRY(count_frames(call->function, opts->padding, p));
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, p->signal->dims, (size_t)rank * sizeof *dims);
    dims[rank - 1] = p->frames;
    dims[rank] = p->size / 2 + 1;
    return tk_expect_shape(call, spectrum, rank + 1, dims);
}

static tensork_status run(tk_call *call, const tensork_stft_opts *opts, bool is_inverse,
                          bool is_gradient) {
    const int32_t signal = is_inverse == is_gradient ? IN : OUT, spectrum = IN + OUT - signal;
    tk_stft_problem p = {.reflects = !is_inverse && opts->padding == TENSORK_PAD_REFLECT,
                         .has_dual_windows = is_inverse,
                         .signal = &call->arrays[signal],
                         .spectrum = &call->arrays[spectrum],
                         .window = &call->arrays[WINDOW]};
    TK_TRY(tk_fft_check_dtypes(call, TENSORK_FFT_R2C, signal, spectrum));
    if (tk_kind_of(p.window->dtype) != TK_REAL)
        return tk_fail_dtype(call, WINDOW, "a real floating dtype");
    TK_TRY(check_shapes(call, spectrum, opts, &p));
    if (call->extents[signal].count == 0) {
        tk_fill(call->ctx, &call->arrays[OUT], 0);
        return TENSORK_OK;
    }
    const int32_t sign = is_inverse ? 1 : -1;
    p.transform = (tk_fft_problem){.kind = is_inverse ? TENSORK_FFT_C2R : TENSORK_FFT_R2C,
                                   .sign = sign,
                                   .is_double = tk_is_double(p.spectrum->dtype),
                                   .scale = tk_fft_scale(opts->norm, sign, (double)p.size),
                                   .edge_weight = 1};
    if (is_gradient)
        tk_fft_take_adjoint(&p.transform);
    TK_TRY(tk_call_isolate(call, TK_ANY_ORDER));
    return tk_run_stft(call->ctx, &p);
}

static tensork_status kernel(const char *function, bool is_inverse, bool is_gradient,
                             tensork_context *ctx, const tensork_tensor *in,
                             const tensork_tensor *window, const tensork_stft_opts *opts,
                             const tensork_tensor *out) {
    const tk_operand operands[] = {{is_gradient ? "dout" : "x", in, TK_INPUT},
                                   {"window", window, TK_INPUT},
                                   {is_gradient ? "dx" : "out", out, TK_OUTPUT}};
    tk_call call;
    TK_TRY(tk_call_begin(&call, ctx, function, operands, 3));
    return tk_call_end(&call, run(&call, opts ? opts : &defaults, is_inverse, is_gradient));
}

tensork_status tensork_stft(tensork_context *ctx, const tensork_tensor *x,
                            const tensork_tensor *window, const tensork_stft_opts *opts,
                            const tensork_tensor *out) {
    return kernel(__func__, false, false, ctx, x, window, opts, out);
}

tensork_status tensork_stft_grad(tensork_context *ctx, const tensork_tensor *dout,
                                 const tensork_tensor *window, const tensork_stft_opts *opts,
                                 const tensork_tensor *dx) {
    return kernel(__func__, false, true, ctx, dout, window, opts, dx);
}

tensork_status tensork_istft(tensork_context *ctx, const tensork_tensor *x,
                             const tensork_tensor *window, const tensork_stft_opts *opts,
                             const tensork_tensor *out) {
    return kernel(__func__, true, false, ctx, x, window, opts, out);
}

tensork_status tensork_istft_grad(tensork_context *ctx, const tensork_tensor *dout,
                                  const tensork_tensor *window, const tensork_stft_opts *opts,
                                  const tensork_tensor *dx) {
    return kernel(__func__, true, true, ctx, dout, window, opts, dx);
}

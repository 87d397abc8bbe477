#include "dsp/stft/windows.h"

#include "strided/copy/plane.h"

#include <float.h>
#include <math.h>

static void convert(const tensork_context *ctx, void *dst, tensork_dtype to, void *src,
                    tensork_dtype from, int64_t count) {
    tk_move_plane(ctx->simd, tk_dense_plane(dst, to, count), tk_dense_plane(src, from, count), 1,
                  count, false);
}

static const char *dual_of(const tk_windows *w, int64_t slot, char *dual) {
    w->kernels->window(&(tk_windowing){.dst = {dual, 0},
                                       .src = {w->inverse_envelope + slot * w->slot_step, 0},
                                       .window = w->given,
                                       .rows = 1,
                                       .count = w->size});
    return dual;
}

/* The window is scaled to a peak of 1, so that its squares stay in range. */
static tensork_status make_duals(tensork_context *ctx, const tk_stft_problem *p,
                                 tensork_dtype dtype, tk_windows *w) {
    const int64_t n = p->size, step = tk_min(p->hop, n);
    w->reach = (n - 1) / p->hop;
    w->slots = tk_min(p->frames, 2 * w->reach + 1);
    w->slot_step = step * tk_width(dtype);
    const int64_t length = (w->slots - 1) * step + n;
    double *restrict taps = tk_scratch(ctx, n * (int64_t)sizeof *taps);
    double *restrict envelope = taps ? tk_scratch(ctx, length * (int64_t)sizeof *envelope) : NULL;
    w->usual = envelope ? tk_scratch(ctx, (n + length) * tk_width(dtype)) : NULL;
    if (!w->usual)
        return TENSORK_ERR_MEMORY;
    w->inverse_envelope = w->usual + n * tk_width(dtype);

    convert(ctx, taps, TENSORK_FLOAT64, w->given, dtype, n);
    double peak = 0;
    for (int64_t i = 0; i < n; i++)
        peak = fabs(taps[i]) > peak ? fabs(taps[i]) : peak;
    w->scale = peak > 0 ? 1 / peak : 1;
    for (int64_t i = 0; i < n; i++)
        taps[i] *= w->scale;
    memset(envelope, 0, (size_t)length * sizeof *envelope);
    for (int64_t slot = 0; slot < w->slots; slot++)
        for (int64_t i = 0; i < n; i++)
            envelope[slot * step + i] += taps[i] * taps[i];
    /* Where the window is smaller than this, a frame holds nothing but its rounding errors. */
    const double epsilon = dtype == TENSORK_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
    for (int64_t i = 0; i < length; i++)
        envelope[i] = 1 / (envelope[i] <= epsilon * epsilon ? INFINITY : envelope[i]);
    convert(ctx, w->given, dtype, taps, TENSORK_FLOAT64, n);
    convert(ctx, w->inverse_envelope, dtype, envelope, TENSORK_FLOAT64, length);
    dual_of(w, w->slots / 2, w->usual);
    return TENSORK_OK;
}

tensork_status tk_make_windows(tensork_context *ctx, const tk_stft_problem *problem,
                               tk_windows *windows) {
    const tensork_dtype dtype = tk_floating_dtype(problem->transform.is_double, false);
    const int64_t n = problem->size, length = problem->window->dims[0];
    char *given = tk_scratch(ctx, n * tk_width(dtype));
    if (!given)
        return TENSORK_ERR_MEMORY;
    memset(given, 0, (size_t)(n * tk_width(dtype)));
    tk_move_plane(
        ctx->simd, tk_plane_at(tk_dense_plane(given, dtype, n), 0, (n - length) / 2),
        (tk_plane){problem->window->first, 0, tk_step(problem->window, 0), problem->window->dtype},
        1, length, false);
    *windows = (tk_windows){.kernels = tk_dsp_kernels_for(ctx->simd, problem->transform.is_double),
                            .size = n,
                            .frames = problem->frames,
                            .given = given,
                            .usual = given,
                            .scale = 1};
    return problem->has_dual_windows ? make_duals(ctx, problem, dtype, windows) : TENSORK_OK;
}

const char *tk_window_of(const tk_windows *w, int64_t frame, int64_t *count, char *spare) {
    if (frame >= w->reach && frame < w->frames - w->reach) {
        *count = tk_min(*count, w->frames - w->reach - frame);
        return w->usual;
    }
    *count = 1;
    return dual_of(w, frame < w->reach ? frame : w->slots - (w->frames - frame), spare);
}

#include "dsp/stft/windows.h"

#include <float.h>
#include <math.h>

static void convert(const tk_simd *simd, void *dst, tensork_dtype to, void *src, tensork_dtype from,
                    int64_t count) {
    tk_move_plane(simd, tk_dense_plane(dst, to, count), tk_dense_plane(src, from, count), 1, count,
                  false);
}

static const char *dual_of(const tk_windows *w, int64_t slot, char *dual) {
    w->kernels->window(&(tk_windowing){.dst = {dual, 0},
                                       .src = {w->inverse_envelope + slot * w->slot_step, 0},
                                       .window = w->given,
                                       .rows = 1,
                                       .count = w->size});
    return dual;
}

static int64_t slots_of(const tk_stft_problem *p) {
    return tk_min(p->frames, 2 * ((p->size - 1) / p->hop) + 1);
}

static int64_t envelope_length(const tk_stft_problem *p) {
    return (slots_of(p) - 1) * tk_min(p->hop, p->size) + p->size;
}

/* The window as given; and for duals, it and the envelope in double, and both as they are used. */
int64_t tk_window_bytes(const tk_stft_problem *p) {
    const int64_t window = tk_aligned_size(p->size * (int64_t)sizeof(double));
    return window +
           (p->has_dual_windows
                ? 2 * (window + tk_aligned_size(envelope_length(p) * (int64_t)sizeof(double)))
                : 0);
}

/* The window is scaled to a peak of 1, so that its squares stay in range. */
static void make_duals(const tk_simd *simd, const tk_stft_problem *p, tensork_dtype dtype,
                       tk_windows *w) {
    const int64_t n = p->size, step = tk_min(p->hop, n), length = envelope_length(p),
                  window_bytes = tk_aligned_size(n * (int64_t)sizeof(double));
    w->reach = (n - 1) / p->hop;
    w->slots = slots_of(p);
    w->slot_step = step * tk_width(dtype);
    w->usual = w->given + window_bytes;
    w->inverse_envelope = w->usual + window_bytes;
    double *restrict taps = (double *)w->inverse_envelope + length, *restrict envelope = taps + n;

    convert(simd, taps, TENSORK_FLOAT64, w->given, dtype, n);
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
    convert(simd, w->given, dtype, taps, TENSORK_FLOAT64, n);
    convert(simd, w->inverse_envelope, dtype, envelope, TENSORK_FLOAT64, length);
    dual_of(w, w->slots / 2, w->usual);
}

tk_windows tk_make_windows(const tk_simd *simd, const tk_stft_problem *problem, tk_plane window,
                           int64_t length, char *memory) {
    const tensork_dtype dtype = tk_floating_dtype(problem->is_double, false);
    const int64_t n = problem->size;
    memset(memory, 0, (size_t)(n * tk_width(dtype)));
    tk_move_plane(simd, tk_plane_at(tk_dense_plane(memory, dtype, n), 0, (n - length) / 2), window,
                  1, length, false);
    tk_windows windows = {.kernels = tk_dsp_kernels_for(simd, problem->is_double),
                          .size = n,
                          .frames = problem->frames,
                          .given = memory,
                          .usual = memory,
                          .scale = 1};
    if (problem->has_dual_windows)
        make_duals(simd, problem, dtype, &windows);
    return windows;
}

const char *tk_window_of(const tk_windows *w, int64_t frame, int64_t *count, char *spare) {
    if (frame >= w->reach && frame < w->frames - w->reach) {
        *count = tk_min(*count, w->frames - w->reach - frame);
        return w->usual;
    }
    *count = 1;
    return dual_of(w, frame < w->reach ? frame : w->slots - (w->frames - frame), spare);
}

#include "hand_loops.h"

#include <math.h>

/* ---- Broadcast lerp ---- */

/* `moving` has a bit for each input that changes along a row. Each caller passes a constant, so the
 * compiler makes a vector loop for each pattern. */
static inline __attribute__((always_inline)) void
lerp_plane(const lerp_nest *nest, float *restrict out, const float *const in[3], int moving) {
    const lerp_axis *down = &nest->axes[1];
    const int64_t columns = nest->axes[0].length;
    for (int64_t row = 0; row < down->length; row++, out += columns) {
        const float *x = in[0] + row * down->strides[0], *y = in[1] + row * down->strides[1],
                    *w = in[2] + row * down->strides[2];
        for (int64_t i = 0; i < columns; i++) {
            const float start = x[moving & 1 ? i : 0];
            out[i] = start + w[moving & 4 ? i : 0] * (y[moving & 2 ? i : 0] - start);
        }
    }
}

static void lerp_from_axis(const lerp_nest *nest, int32_t axis, float *out,
                           const float *const in[3]) {
    const lerp_axis *a = &nest->axes[axis], *row = nest->axes;
    if (axis > 1) {
        for (int64_t i = 0; i < a->length; i++)
            lerp_from_axis(nest, axis - 1, out + i * a->out_stride,
                           (const float *[]){in[0] + i * a->strides[0], in[1] + i * a->strides[1],
                                             in[2] + i * a->strides[2]});
        return;
    }
    switch (row->strides[0] + 2 * row->strides[1] + 4 * row->strides[2]) {
    case 1: lerp_plane(nest, out, in, 1); break;
    case 2: lerp_plane(nest, out, in, 2); break;
    case 3: lerp_plane(nest, out, in, 3); break;
    case 4: lerp_plane(nest, out, in, 4); break;
    case 5: lerp_plane(nest, out, in, 5); break;
    case 6: lerp_plane(nest, out, in, 6); break;
    default: lerp_plane(nest, out, in, 7);
    }
}

static void broadcast_lerp(void *arg) {
    const lerp_nest *nest = arg;
    lerp_from_axis(nest, nest->rank - 1, nest->out, nest->in);
}

/* ---- Chains, each as one loop ---- */

static inline void wiener_loop(const float *restrict power, float *restrict smoothed,
                               float *restrict noise, const float *restrict clean,
                               float *restrict gain, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        smoothed[i] += 0.1F * (power[i] - smoothed[i]);
        noise[i] = fmaxf(fminf(1.01F * noise[i], smoothed[i]), 1e-3F);
        const float signal = 0.98F * clean[i] + 0.02F * fmaxf(power[i] - noise[i], 0);
        gain[i] = fmaxf(signal / (signal + noise[i]), 0.1F);
    }
}

static inline void adam_loop(const float *restrict gradient, float *restrict mean,
                             float *restrict squares, float *restrict weights,
                             float *restrict average, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        mean[i] += 0.1F * (gradient[i] - mean[i]);
        squares[i] += 0.001F * (gradient[i] * gradient[i] - squares[i]);
        weights[i] = 0.999F * weights[i] - 0.001F * mean[i] / (sqrtf(squares[i]) + 1e-8F);
        average[i] += 0.001F * (weights[i] - average[i]);
    }
}

static void wiener(void *arg) {
    const chain_arrays *x = arg;
    wiener_loop(x->of[A], x->of[B], x->of[C], x->of[D], x->of[E], x->count);
}

static void adam(void *arg) {
    const chain_arrays *x = arg;
    adam_loop(x->of[A], x->of[B], x->of[C], x->of[D], x->of[E], x->count);
}

static void cross(void *arg) {
    const chain_arrays x = *(const chain_arrays *)arg;
    float *restrict out = x.of[E];
    for (int64_t i = 0; i < x.count; i++)
        out[i] = x.of[A][i] * x.of[B][i] - x.of[C][i] * x.of[D][i];
}

static void affine(void *arg) {
    const chain_arrays x = *(const chain_arrays *)arg;
    float *restrict out = x.of[E];
    for (int64_t i = 0; i < x.count; i++)
        out[i] = x.of[A][i] * x.of[B][i] + x.of[C][i];
}

const hand_loops HAND_LOOPS = {{wiener, adam, cross, affine}, broadcast_lerp};

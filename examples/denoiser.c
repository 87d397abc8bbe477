#include "denoiser.h"

#include "check.h"

enum { SIZE = DENOISER_DELAY, HOP = SIZE / 4, BINS = SIZE / 2 + 1 };
enum { NEIGHBOUR = 6 }; /* bins: further than a tone spreads */

/* What the plan remembers from frame to frame, for each channel and bin. */
typedef struct estimates {
    tensork_tensor smoothed; /* power */
    tensork_tensor lowest;   /* of that, lately; with NEIGHBOUR more bins at both ends */
    tensork_tensor clean;    /* the power of the last frame's result */
} estimates;

static tensork_tensor columns(const tensork_tensor *x, int64_t first, int64_t count) {
    return tensork_view_slice(x, 1, first, first + count, 1);
}

/* The lowest level follows the smoothed power down at once, and up only slowly. A steady tone would
 * pass for noise, so a bin's noise is also no more than that of the bins some way to each side. */
static void record_noise(tensork_context *ctx, const estimates *e, const tensork_tensor *power,
                         const tensork_tensor *noise) {
    const tensork_tensor lowest = columns(&e->lowest, NEIGHBOUR, BINS),
                         below = columns(&e->lowest, 0, BINS),
                         above = columns(&e->lowest, 2 * NEIGHBOUR, BINS);
    (void)tensork_lerp_scalar(ctx, &e->smoothed, power, 0.1, &e->smoothed);
    /* In silence, this keeps all that follows from 0 / 0 and from slow subnormal numbers. */
    (void)tensork_binary_scalar(ctx, TENSORK_OP_MAX, &e->smoothed, 1e-12, &e->smoothed);
    (void)tensork_lerp_scalar(ctx, &lowest, &e->smoothed, 0.01, &lowest);
    (void)tensork_binary(ctx, TENSORK_OP_MIN, &lowest, &e->smoothed, &lowest);
    (void)tensork_binary(ctx, TENSORK_OP_MIN, &below, &above, noise);
    (void)tensork_binary(ctx, TENSORK_OP_MIN, noise, &lowest, noise);
    (void)tensork_binary_scalar(ctx, TENSORK_OP_MUL, noise, 2, noise); /* a minimum is too low */
}

/* The signal's power is mostly the last frame's, which is Ephraim and Malah's decision-directed
 * estimate. The gain is signal / (signal + noise). */
static void record_filter(tensork_context *ctx, const estimates *e, const tensork_tensor *bins) {
    const tensork_tensor signal = tensork_temporary(ctx, TENSORK_FLOAT32, 2, bins->dims),
                         noise = tensork_temporary(ctx, TENSORK_FLOAT32, 2, bins->dims),
                         gain = tensork_temporary(ctx, TENSORK_FLOAT32, 2, bins->dims);
    (void)tensork_unary(ctx, TENSORK_OP_ABS2, bins, &signal);
    record_noise(ctx, e, &signal, &noise);
    (void)tensork_binary(ctx, TENSORK_OP_SUB, &signal, &noise, &signal);
    (void)tensork_binary_scalar(ctx, TENSORK_OP_MAX, &signal, 0, &signal);
    (void)tensork_lerp_scalar(ctx, &e->clean, &signal, 0.02, &signal);
    (void)tensork_binary(ctx, TENSORK_OP_ADD, &signal, &noise, &gain);
    (void)tensork_binary(ctx, TENSORK_OP_DIV, &signal, &gain, &gain);
    (void)tensork_binary_scalar(ctx, TENSORK_OP_MAX, &gain, 0.1, &gain);
    (void)tensork_mul(ctx, bins, &gain, bins);
    (void)tensork_unary(ctx, TENSORK_OP_ABS2, bins, &e->clean);
}

static void record_sliding(tensork_context *ctx, const tensork_tensor *x) {
    (void)tensork_copy(ctx, TENSORK_REF(columns(x, HOP, SIZE - HOP)),
                       TENSORK_REF(columns(x, 0, SIZE - HOP)));
}

/* The window is applied twice, and its squares at four hops add up to 2. Any failure within a
 * recording comes back from its end. */
static void record_frame(tensork_context *ctx, denoiser *d, const estimates *e,
                         const tensork_tensor *window) {
    check(tensork_record_begin(ctx));
    const tensork_tensor frame = tensork_temporary(ctx, TENSORK_FLOAT32, 2, d->heard.dims),
                         bins = tensork_temporary(ctx, TENSORK_COMPLEX64, 2, e->clean.dims);
    (void)tensork_mul(ctx, &d->heard, window, &frame);
    record_sliding(ctx, &d->heard);
    (void)tensork_fft_r2c(ctx, &frame, NULL, &bins);
    record_filter(ctx, e, &bins);
    (void)tensork_fft_c2r(ctx, &bins, NULL, &frame);
    record_sliding(ctx, &d->sums);
    (void)tensork_fill(ctx, 0, TENSORK_REF(columns(&d->sums, SIZE - HOP, HOP)));
    (void)tensork_mul(ctx, &frame, window, &frame);
    (void)tensork_axpby(ctx, 1, &d->sums, 0.5, &frame, &d->sums);
    check(tensork_record_end(ctx, 0, NULL, &d->frame));
}

static tensork_tensor zeros(tensork_context *ctx, int64_t channels, int64_t length) {
    return tensork_zeros(ctx, TENSORK_FLOAT32, TENSORK_DIMS(channels, length));
}

denoiser create_denoiser(tensork_context *ctx, int64_t channels) {
    denoiser d = {channels, .heard = zeros(ctx, channels, SIZE),
                  .sums = zeros(ctx, channels, SIZE)};
    estimates e = {zeros(ctx, channels, BINS), zeros(ctx, channels, BINS + 2 * NEIGHBOUR),
                   zeros(ctx, channels, BINS)};
    tensork_tensor window = zeros(ctx, 1, SIZE);
    check(tensork_fill(ctx, INFINITY, &e.lowest));
    check(tensork_fill(ctx, 0, TENSORK_REF(columns(&e.lowest, NEIGHBOUR, BINS))));
    check(tensork_arange(ctx, 0, acos(-1) / SIZE, &window));
    check(tensork_unary(ctx, TENSORK_OP_SIN, &window, &window));
    record_frame(ctx, &d, &e, &window);
    RELEASE_ALL(&e.smoothed, &e.lowest, &e.clean, &window); /* the plan keeps them alive */
    d.scratch = tensork_zeros(ctx, TENSORK_UINT8,
                              TENSORK_DIMS((int64_t)tensork_plan_scratch_size(d.frame)));
    check(d.scratch.status);
    return d;
}

void denoise(denoiser *d, float *samples, int64_t count) {
    float(*heard)[SIZE] = d->heard.data, (*sums)[SIZE] = d->sums.data;
    for (; count > 0; count--, samples += d->channels) {
        for (int64_t channel = 0; channel < d->channels; channel++) {
            heard[channel][SIZE - HOP + d->waiting] = samples[channel];
            samples[channel] = sums[channel][d->waiting];
        }
        d->waiting = (d->waiting + 1) % HOP;
        if (d->waiting == 0)
            check(tensork_plan_run_arrays(d->frame, 0, NULL, d->scratch.data));
    }
}

void destroy_denoiser(denoiser *d) {
    tensork_plan_destroy(d->frame);
    RELEASE_ALL(&d->heard, &d->sums, &d->scratch);
}

/* Recovers a signal from the magnitudes of its STFTs at three resolutions, by gradient descent on
 * the loss that vocoders are trained with. */
#include "check.h"

#include <math.h>

enum { SAMPLES = 4000, RESOLUTIONS = 3, MOST_STEPS = 20000 };

typedef struct resolution {
    tensork_tensor window, target, spectrum, error;
} resolution;

/* This norm gives each resolution the same weight. */
static const tensork_stft_opts opts = {.padding = TENSORK_PAD_ZERO, .norm = TENSORK_NORM_ORTHO};

static resolution resolution_of(const tensork_tensor *signal, int64_t size) {
    int64_t frames = 0;
    check(tensork_stft_frames(SAMPLES, size, &opts, &frames));
    resolution r = {.window = hann_window(size),
                    .target =
                        tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(frames, size / 2 + 1))};
    r.spectrum = tensork_empty(NULL, TENSORK_COMPLEX64, r.target.rank, r.target.dims);
    r.error = tensork_empty_like(NULL, &r.target);
    check(tensork_stft(NULL, signal, &r.window, &opts, &r.spectrum));
    check(tensork_unary(NULL, TENSORK_OP_ABS, &r.spectrum, &r.target));
    return r;
}

/* Half the squared distance between the magnitudes, and its gradient. */
static double loss_at(const resolution *r, const tensork_tensor *x, const tensork_tensor *dx) {
    check(tensork_stft(NULL, x, &r->window, &opts, &r->spectrum));
    check(tensork_unary(NULL, TENSORK_OP_ABS, &r->spectrum, &r->error));
    const double loss = squared_distance(&r->error, &r->target, &r->error) / 2;
    check(tensork_unary_grad(NULL, TENSORK_OP_ABS, &r->spectrum, &r->error, &r->spectrum));
    check(tensork_stft_grad(NULL, &r->spectrum, &r->window, &opts, dx));
    return loss;
}

/* A rising tone, sin(t^2), that fades in and out. */
static void fill_with_chirp(const tensork_tensor *x) {
    tensork_tensor fade = hann_window(SAMPLES);
    check(tensork_arange(NULL, 10, 0.02, x));
    check(tensork_unary(NULL, TENSORK_OP_ABS2, x, x));
    check(tensork_unary(NULL, TENSORK_OP_SIN, x, x));
    check(tensork_mul(NULL, x, &fade, x));
    tensork_release(&fade);
}

int main(void) {
    tensork_tensor signal = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(SAMPLES)),
                   x = tensork_empty_like(NULL, &signal), dx = tensork_empty_like(NULL, &signal),
                   velocity = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(SAMPLES));
    fill_with_chirp(&signal);
    fill_with_noise(&x, 100);
    resolution resolutions[RESOLUTIONS] = {resolution_of(&signal, 128), resolution_of(&signal, 512),
                                           resolution_of(&signal, 2048)};

    double loss = INFINITY;
    for (int step = 0; step < MOST_STEPS && loss > 1e-3; step++) {
        loss = 0;
        check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &velocity, 0.99, &velocity));
        for (const resolution *r = resolutions; r < resolutions + RESOLUTIONS; r++) {
            loss += loss_at(r, &x, &dx);
            check(tensork_axpby(NULL, 1, &velocity, -0.9, &dx, &velocity));
        }
        check(tensork_accumulate(NULL, &velocity, &x));
        if (step % 500 == 0)
            printf("step %4d  loss %.2e\n", step, loss);
    }

    /* Magnitudes cannot tell a signal from its negative. */
    double agreement = 0;
    check(tensork_dot(NULL, &x, &signal, &agreement));
    check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &x, copysign(1, agreement), &x));
    const double error = sqrt(squared_distance(&x, &signal, &dx) / (double)SAMPLES);
    printf("root mean square error: %.1e\n", error);

    for (resolution *r = resolutions; r < resolutions + RESOLUTIONS; r++)
        RELEASE_ALL(&r->window, &r->target, &r->spectrum, &r->error);
    RELEASE_ALL(&signal, &x, &dx, &velocity);
    return error < 1e-2 ? EXIT_SUCCESS : EXIT_FAILURE; /* the signal's own is 0.43 */
}

/* Cross-fades two tones in the short-time Fourier domain, and turns the result back into sound. */
#include "check.h"

#include <math.h>

enum { FRAME = 512, HOP = FRAME / 4, FRAMES = 120, SAMPLES = FRAME + (FRAMES - 1) * HOP };

static float tones[2][SAMPLES], taper[FRAME], ramp[FRAMES];

/* The window is scaled so that its squares, a hop apart, add up to 1. */
static void synthesise(void) {
    for (int i = 0; i < SAMPLES; i++) {
        tones[0][i] = (float)sin(0.05 * i);
        tones[1][i] = (float)sin(0.31 * i);
    }
    for (int i = 0; i < FRAME; i++)
        taper[i] = (float)(sin(acos(-1) * i / FRAME) * sqrt(2.0 * HOP / FRAME));
    for (int i = 0; i < FRAMES; i++)
        ramp[i] = (float)i / (FRAMES - 1);
}

static tensork_tensor floats(const float *values, size_t nbytes, int32_t rank,
                             const int64_t *dims) {
    return tensork_wrap_const(values, nbytes, TENSORK_FLOAT32, rank, dims, NULL);
}

/* Windows the frames in place, and adds them into a new signal. */
static tensork_tensor overlap_add(const tensork_tensor *frames, const tensork_tensor *window) {
    const tensork_tensor signal = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(SAMPLES));
    const tensork_tensor places = tensork_view_unfold(&signal, 0, FRAME, HOP);
    check(tensork_mul(NULL, frames, window, frames));
    check(tensork_accumulate(NULL, frames, &places));
    return signal;
}

int main(void) {
    synthesise();
    const tensork_tensor both = floats(&tones[0][0], sizeof tones, TENSORK_DIMS(2, SAMPLES));
    const tensork_tensor window = floats(taper, sizeof taper, TENSORK_DIMS(FRAME));
    const tensork_tensor fade = floats(ramp, sizeof ramp, TENSORK_DIMS(FRAMES, 1));

    const tensork_tensor frames = tensork_view_unfold(&both, 1, FRAME, HOP);
    tensork_tensor windowed = tensork_empty_like(NULL, &frames);
    tensork_tensor spectra =
        tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(2, FRAMES, FRAME / 2 + 1));
    check(tensork_mul(NULL, &frames, &window, &windowed));
    check(tensork_fft_r2c(NULL, &windowed, NULL, &spectra));

    const tensork_tensor from = tensork_view_select(&spectra, 0, 0),
                         to = tensork_view_select(&spectra, 0, 1);
    const tensork_tensor pieces = tensork_view_select(&windowed, 0, 0);
    check(tensork_lerp(NULL, &from, &to, &fade, &from));
    check(tensork_fft_c2r(NULL, &from, NULL, &pieces));
    tensork_tensor result = overlap_add(&pieces, &window);

    /* Where four frames overlap, that equals a fade in time by the windowed weights. */
    const tensork_tensor first = tensork_view_select(&both, 0, 0),
                         second = tensork_view_select(&both, 0, 1);
    check(tensork_mul(NULL, &fade, &window, &pieces));
    tensork_tensor expected = overlap_add(&pieces, &window);
    check(tensork_lerp(NULL, &first, &second, &expected, &expected));
    const tensork_tensor got = tensork_view_slice(&result, 0, FRAME, -FRAME, 1),
                         wanted = tensork_view_slice(&expected, 0, FRAME, -FRAME, 1);
    const double error = sqrt(squared_distance(&got, &wanted, &wanted) / SAMPLES);
    printf("root mean square error of the round trip: %.1e\n", error);

    tensork_release(&windowed);
    tensork_release(&spectra);
    tensork_release(&result);
    tensork_release(&expected);
    return error < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}

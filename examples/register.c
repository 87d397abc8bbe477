/* Finds how far one picture is shifted from another, by phase correlation. */
#include "check.h"

enum { HEIGHT = 96, WIDTH = 128, DOWN = 17, RIGHT = 40 };

/* The row-major index of the shift that takes a to b. Dropping the magnitudes of the cross spectrum
 * leaves a pure delay, whose inverse transform is one sharp peak. */
static int64_t find_shift(const tensork_tensor *pictures) {
    const tensork_fft_opts plane = {TENSORK_FFT_AXES(-2, -1)};
    tensork_tensor spectra = tensork_empty(NULL, TENSORK_COMPLEX64,
                                           TENSORK_DIMS(2, HEIGHT, WIDTH / 2 + 1)),
                   match = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(HEIGHT, WIDTH));
    const tensork_tensor a = tensork_view_select(&spectra, 0, 0),
                         b = tensork_view_select(&spectra, 0, 1);
    int64_t peak = 0;
    check(tensork_fft_r2c(NULL, pictures, &plane, &spectra));
    check(tensork_unary(NULL, TENSORK_OP_CONJ, &a, &a));
    check(tensork_mul(NULL, &a, &b, &a));
    check(tensork_unary(NULL, TENSORK_OP_SIGN, &a, &a));
    check(tensork_fft_c2r(NULL, &a, &plane, &match));
    check(tensork_reduce(
        NULL, TENSORK_OP_ARGMAX, &match, 0, NULL,
        TENSORK_REF(tensork_wrap(&peak, sizeof peak, TENSORK_INT64, 0, NULL, NULL))));
    RELEASE_ALL(&spectra, &match);
    return peak;
}

int main(void) {
    /* Two crops of one scene, which overlap only in part. Each has noise of its own. */
    tensork_tensor scene = tensork_empty(NULL, TENSORK_FLOAT32,
                                         TENSORK_DIMS(HEIGHT + DOWN, WIDTH + RIGHT)),
                   pictures = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(2, HEIGHT, WIDTH));
    fill_with_noise(&scene, 100);
    fill_with_noise(&pictures, 50000);
    for (int which = 0; which < 2; which++) {
        const int64_t top = which ? 0 : DOWN, left = which ? 0 : RIGHT;
        const tensork_tensor rows = tensork_view_slice(&scene, 0, top, top + HEIGHT, 1);
        check(tensork_accumulate(NULL,
                                 TENSORK_REF(tensork_view_slice(&rows, 1, left, left + WIDTH, 1)),
                                 TENSORK_REF(tensork_view_select(&pictures, 0, which))));
    }

    const int64_t shift = find_shift(&pictures);
    printf("the second picture is %d down and %d right\n", (int)(shift / WIDTH),
           (int)(shift % WIDTH));
    RELEASE_ALL(&scene, &pictures);
    return shift == DOWN * WIDTH + RIGHT ? EXIT_SUCCESS : EXIT_FAILURE;
}

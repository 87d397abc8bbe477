/* More than 2^31 elements. Needs about 13 GiB. */
#include "support/model.h"

enum { SIDE = 46400, SAMPLES = 200000 }; /* SIDE^2 is just over 2^31 */

static uint8_t pattern(int64_t row, int64_t column) {
    return (uint8_t)(row * 7 + column * 3 + row / 251);
}

static int64_t sample(int i) {
    return i < 100 ? SIDE - 1 - i % 10 : random_between(0, SIDE - 1);
}

static tensork_tensor patterned(void) {
    const tensork_tensor x = tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS(SIDE, SIDE));
    expect_ok(x.status);
    for (int64_t row = 0; row < SIDE; row++)
        for (int64_t column = 0; column < SIDE; column++)
            ((uint8_t *)x.data)[row * SIDE + column] = pattern(row, column);
    return x;
}

static void transpose_diagonal_and_lerp(void **state) {
    tensork_tensor x = patterned(),
                   y = tensork_empty(NULL, TENSORK_FLOAT16, TENSORK_DIMS(SIDE, SIDE));
    tensork_tensor four = TENSOR(TENSORK_FLOAT32, SHAPE(1), 4);
    const tensork_tensor diagonal = tensork_view_diagonal(&x, -1, 0, 1);
    for (int64_t i = 0; i < SIDE - 1; i++)
        expect_close(get(&diagonal, i), pattern(i + 1, i), 0);
    expect_ok(tensork_transpose(NULL, &x, 0, NULL, &y));
    expect_ok(tensork_lerp_scalar(NULL, &y, &four, 0.5, &y));
    for (int i = 0; i < SAMPLES; i++) {
        const int64_t row = sample(i), column = sample(i / 10);
        expect_close(get(&y, row * SIDE + column), (pattern(column, row) + 4) / 2.0, 0);
    }
    release_all(&x, &y, &four);
}

static void a_batched_fft(void **state) {
    tensork_tensor bytes = patterned(),
                   x = tensork_empty(NULL, TENSORK_FLOAT16, TENSORK_DIMS(SIDE, SIDE));
    expect_ok(tensork_copy(NULL, &bytes, &x));
    tensork_release(&bytes);
    const tensork_tensor lines = tensork_view_reshape(&x, TENSORK_DIMS(-1, 64));
    tensork_tensor spectra =
        tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(lines.dims[0], 33));
    expect_ok(tensork_fft_r2c(NULL, &lines, NULL, &spectra));
    for (int i = 0; i < SAMPLES / 10; i++) {
        const int64_t line = i < 100 ? lines.dims[0] - 1 - i : random_between(0, lines.dims[0] - 1),
                      k = i % 33;
        value expected = 0;
        for (int64_t j = 0; j < 64; j++)
            expected += pattern((line * 64 + j) / SIDE, (line * 64 + j) % SIDE) *
                        cexp(-2 * M_PI * I * (double)(j * k) / 64);
        expect_close(get(&spectra, line * 33 + k), expected, 4e-3);
    }
    release_all(&x, &spectra);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transpose_diagonal_and_lerp),
        cmocka_unit_test(a_batched_fft),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

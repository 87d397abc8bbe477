/* The FFT functions that work in every build, with or without FFTW. */
#include "support/model.h"

static tensork_status dims_status(int32_t kind, shape s, tensork_fft_opts opts) {
    return tensork_fft_dims(kind, s.rank, s.dims, &opts, (int64_t[TENSORK_MAX_RANK]){0});
}

static void expect_dims(int32_t kind, shape s, tensork_fft_opts opts, shape expected) {
    expect_ok(tensork_fft_dims(kind, s.rank, s.dims, &opts, s.dims));
    assert_memory_equal(s.dims, expected.dims, sizeof s.dims);
}

static void output_shapes(void **state) {
    expect_dims(TENSORK_FFT_C2C, SHAPE(0, 5), (tensork_fft_opts){.sizes = {8}}, SHAPE(0, 8));
    expect_dims(TENSORK_FFT_R2C, SHAPE(7, 5), (tensork_fft_opts){.naxes = 2, .axes = {1, 0}},
                SHAPE(4, 5));
    expect_dims(TENSORK_FFT_R2C, SHAPE(7), (tensork_fft_opts){.flags = TENSORK_FFT_TWOSIDED},
                SHAPE(7));
    expect_dims(TENSORK_FFT_C2R, SHAPE(3, 5), (tensork_fft_opts){0}, SHAPE(3, 8));
    expect_dims(TENSORK_FFT_C2R, SHAPE(3, 5), (tensork_fft_opts){.sizes = {3}}, SHAPE(3, 3));
}

static void bad_options(void **state) {
    const tensork_fft_opts bad[] = {{.naxes = 3},
                                    {.naxes = -1},
                                    {.naxes = 2, .axes = {1, -1}},
                                    {.naxes = 1, .axes = {2}},
                                    {.direction = TENSORK_NORM_ORTHO},
                                    {.norm = TENSORK_FFT_FORWARD},
                                    {.flags = TENSORK_FFT_TWOSIDED},
                                    {.flags = 1},
                                    {.sizes = {-1}},
                                    {.reserved = {0, 0, 0, 1}}};
    for (int i = 0; i < COUNT(bad); i++)
        expect_status(dims_status(TENSORK_FFT_C2C, SHAPE(4, 4), bad[i]), TENSORK_ERR_ARGUMENT);
    const tensork_fft_opts none = {0};
    expect_status(dims_status(TENSORK_FFT_FORWARD, SHAPE(4), none), TENSORK_ERR_ARGUMENT);
    expect_status(dims_status(TENSORK_FFT_C2C, (shape){0}, none), TENSORK_ERR_SHAPE);
    expect_status(dims_status(TENSORK_FFT_C2C, SHAPE(4, 0), none), TENSORK_ERR_SHAPE);
    expect_status(dims_status(TENSORK_FFT_C2R, SHAPE(1), none), TENSORK_ERR_SHAPE);
    expect_status(dims_status(TENSORK_FFT_C2R, SHAPE(INT64_MAX), none), TENSORK_ERR_LIMIT);
    expect_status(tensork_fft_dims(TENSORK_FFT_C2C, TENSORK_DIMS(4), NULL, NULL),
                  TENSORK_ERR_ARGUMENT);
}

static bool is_fast(int64_t n) {
    const bool is_even = n % 2 == 0;
    for (int64_t factor = 2; factor <= 7; factor++)
        while (n % factor == 0)
            n /= factor;
    return is_even && n == 1;
}

static void fast_sizes(void **state) {
    for (int64_t n = 1, expected = 1; n < 5000; n++) {
        while (expected < n || !is_fast(expected))
            expected++;
        assert_int_equal(tensork_fft_fast_size(n), expected);
    }
    assert_int_equal(tensork_fft_fast_size(INT64_C(1) << 62), INT64_C(1) << 62);
    assert_true(is_fast(tensork_fft_fast_size((INT64_C(1) << 62) + 1)));
    assert_int_equal(tensork_fft_fast_size(0) | tensork_fft_fast_size(INT64_MIN) |
                         tensork_fft_fast_size(INT64_MAX),
                     0);
}

static void a_build_without_fftw_says_so(void **state) {
    expect_status(tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_FFTW),
                  TESTS_HAVE_FFTW ? TENSORK_OK : TENSORK_ERR_UNSUPPORTED);
    expect_status(tensork_fft_tuning_save(NULL),
                  TESTS_HAVE_FFTW ? TENSORK_ERR_ARGUMENT : TENSORK_ERR_UNSUPPORTED);
    expect_status(tensork_fft_tuning_load(NULL),
                  TESTS_HAVE_FFTW ? TENSORK_ERR_ARGUMENT : TENSORK_ERR_UNSUPPORTED);
    expect_message(TESTS_HAVE_FFTW ? "path is NULL" : "built without FFTW");
    assert_int_equal(context_value(NULL, TENSORK_OPT_FFT_ENGINE),
                     TESTS_HAVE_FFTW ? TENSORK_ENGINE_FFTW : TENSORK_ENGINE_AUTO);
}

static void axes_without_their_count_are_refused(void **state) {
    tensork_tensor z = tensork_zeros(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(4, 4));
    const tensork_tensor x = tensork_view_real(&z);
    const tensork_fft_opts refused[] = {{.axes = {0, 1}},
                                        {.axes = {1, 0}},
                                        {.axes = {-2}},
                                        {.sizes = {4, 4}}},
                           taken[] = {{.axes = {-1}, .sizes = {4}},
                                      {1, .axes = {0, 1}, .sizes = {0, 9}}};
    for (int i = 0; i < COUNT(refused); i++) {
        expect_status(tensork_fft_c2c(NULL, &z, &refused[i], &z), TENSORK_ERR_ARGUMENT);
        expect_message("TENSORK_FFT_AXES");
        expect_status(tensork_fft_c2c_grad(NULL, &z, &refused[i], &z), TENSORK_ERR_ARGUMENT);
        expect_status(tensork_dct(NULL, TENSORK_DCT2, &x, &refused[i], &x), TENSORK_ERR_ARGUMENT);
        expect_status(tensork_fft_dims(TENSORK_FFT_R2C, 2, x.dims, &refused[i], (int64_t[2]){0}),
                      TENSORK_ERR_ARGUMENT);
    }
    for (int i = 0; i < COUNT(taken); i++)
        expect_ok(tensork_fft_c2c(NULL, &z, &taken[i], &z));
    tensork_release(&z);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_shapes),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(fast_sizes),
        cmocka_unit_test(a_build_without_fftw_says_so),
        cmocka_unit_test(axes_without_their_count_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* FFTs whose results are known, on inputs that break other libraries, and operands to refuse. */
#include "support/fft_problems.h"

static tensork_tensor run(fft_fn kernel, tensork_tensor in, tensork_fft_opts opts,
                          tensork_dtype dtype, shape s) {
    static tensork_tensor out;
    tensork_release(&out);
    out = dense_tensor(dtype, s);
    expect_ok(kernel(NULL, &in, &opts, &out));
    tensork_release(&in);
    return out;
}

#define F64 TENSORK_FLOAT64
#define C128 TENSORK_COMPLEX128
static const tensork_fft_opts plain = {0}, size_4 = {.sizes = {4}};

static void known_transforms(void **state) {
    tensork_tensor y =
        run(tensork_fft_r2c, TENSOR(F64, SHAPE(5), 1, 2, 3, 4, 5), plain, C128, SHAPE(3));
    y = run(tensork_fft_c2r, tensork_clone(NULL, &y), plain, F64, SHAPE(5));
    expect_values(&y, 1e-15, 1, 2, 3, 4, 5);
    y = run(tensork_fft_c2r, TENSOR(C128, SHAPE(3), 3, 5, 7), (tensork_fft_opts){.sizes = {1}}, F64,
            SHAPE(1));
    expect_values(&y, 0, 3);
    y = run(tensork_fft_r2c, TENSOR(F64, SHAPE(6), 1, 2, 3, 4, 5, 6), size_4, C128, SHAPE(3));
    expect_values(&y, 0, 10, -2 + 2 * I, -2);
    y = run(tensork_fft_r2c, TENSOR(F64, SHAPE(2), 3, 1),
            (tensork_fft_opts){.norm = TENSORK_NORM_ORTHO, .sizes = {4}}, C128, SHAPE(3));
    expect_values(&y, 0, 2, 1.5 - 0.5 * I, 1);
    y = run(tensork_fft_c2r, TENSOR(C128, SHAPE(3), 4 + 9 * I, 0, 4 + 7 * I), plain, F64, SHAPE(4));
    expect_values(&y, 0, 2, 0, 2, 0);
    y = run(tensork_fft_c2r, TENSOR(C128, SHAPE(2), make_value(3, NAN), 0), plain, F64, SHAPE(3));
    expect_values(&y, 1e-15, 1, 1, 1);
    y = run(tensork_fft_r2c, TENSOR(TENSORK_FLOAT16, SHAPE(4), 60000, 60000, 60000, 60000), plain,
            TENSORK_COMPLEX64, SHAPE(3));
    expect_values(&y, 0, 240000, 0, 0);
    y = run(tensork_fft_r2c, dense_tensor(F64, SHAPE(0)), size_4, C128, SHAPE(3));
    expect_values(&y, 0, 0, 0, 0);
    run(tensork_fft_r2c, dense_tensor(F64, SHAPE(0, 4)), plain, C128, SHAPE(0, 3));
}

static void known_gradients(void **state) {
    tensork_tensor dx = run(tensork_fft_r2c_grad, TENSOR(C128, SHAPE(3, 2), 0, 0, I, 0, 0, 0),
                            (tensork_fft_opts){.naxes = 2, .axes = {0, 1}}, F64, SHAPE(3, 2));
    expect_values(&dx, 1e-15, 0, 0, -sqrt(0.75), -sqrt(0.75), sqrt(0.75), sqrt(0.75));
    dx = run(tensork_fft_c2c_grad, TENSOR(C128, SHAPE(4), 0, 1, 0, 0), plain, C128, SHAPE(4));
    expect_values(&dx, 0, 1, I, -1, -I);
    dx = run(tensork_fft_c2r_grad, TENSOR(F64, SHAPE(4), 0, 4, 0, 0), plain, C128, SHAPE(3));
    expect_values(&dx, 0, 1, -2 * I, -1);
    dx = run(tensork_fft_r2c_grad, TENSOR(C128, SHAPE(3), 1, I, 1), size_4, F64, SHAPE(6));
    expect_values(&dx, 0, 2, -1, 2, 1, 0, 0);
    dx = run(tensork_fft_c2r_grad, TENSOR(F64, SHAPE(4), 1, 0, 0, 0),
             (tensork_fft_opts){.norm = TENSORK_NORM_FORWARD, .sizes = {4}}, C128, SHAPE(4));
    expect_values(&dx, 0, 1, 2, 1, 0);
}

static void inputs_that_overlap_themselves(void **state) {
    tensork_tensor one = TENSOR(C128, SHAPE(1), 1),
                   ramp = TENSOR(F64, SHAPE(8), 0, 1, 2, 3, 4, 5, 6, 7);
    const tensork_fft_opts inverse = {.naxes = 2, .axes = {0, 1}, .direction = TENSORK_FFT_INVERSE};
    tensork_tensor y = run(tensork_fft_c2c_grad, tensork_view_broadcast(&one, TENSORK_DIMS(2, 3)),
                           inverse, C128, SHAPE(2, 3));
    expect_values(&y, 1e-16, 1, 0, 0, 0, 0, 0);
    y = run(tensork_fft_r2c, tensork_view_unfold(&ramp, 0, 4, 2), plain, C128, SHAPE(3, 3));
    expect_values(&y, 0, 6, -2 + 2 * I, -2, 14, -2 + 2 * I, -2, 22, -2 + 2 * I, -2);
    release_all(&one, &ramp);
}

static void wrong_operands_are_refused(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(4, 256)),
                   y = dense_tensor(TENSORK_COMPLEX64, SHAPE(4, 128)),
                   wide = dense_tensor(C128, SHAPE(4, 129));
    expect_status(tensork_fft_r2c(NULL, &x, NULL, &y), TENSORK_ERR_SHAPE);
    assert_string_equal(tensork_last_error(),
                        "tensork_fft_r2c: out has shape [4, 128], expected [4, 129]");
    expect_status(tensork_fft_c2r(NULL, &y, NULL, &x), TENSORK_ERR_SHAPE);
    expect_status(tensork_fft_r2c(NULL, &x, NULL, &wide), TENSORK_ERR_DTYPE);
    expect_status(tensork_fft_r2c(NULL, &y, NULL, &y), TENSORK_ERR_DTYPE);
    expect_status(tensork_fft_c2c(NULL, &y, NULL, &wide), TENSORK_ERR_DTYPE);
    expect_status(tensork_fft_c2c(NULL, &x, NULL, &x), TENSORK_ERR_DTYPE);
    release_all(&x, &y, &wide);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_transforms),
        cmocka_unit_test(known_gradients),
        cmocka_unit_test(inputs_that_overlap_themselves),
        cmocka_unit_test(wrong_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

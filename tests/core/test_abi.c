/* The layouts and constants that released programs were compiled with. Lines may be added here,
 * but never changed or removed. exports.txt does the same for functions. */
#include "support/check.h"

#define expect_field(type, field, offset, size)                                                    \
    assert_true(offsetof(type, field) == (offset) && sizeof((type){0}.field) == (size))

static void struct_layouts(void **state) {
    if (sizeof(void *) != 8)
        skip();
    assert_int_equal(sizeof(tensork_tensor), 320);
    expect_field(tensork_tensor, data, 0, 8);
    assert_int_equal(offsetof(tensork_tensor, holder), 8);
    expect_field(tensork_tensor, nbytes, 16, 8);
    expect_field(tensork_tensor, offset, 24, 8);
    expect_field(tensork_tensor, dtype, 32, 4);
    expect_field(tensork_tensor, rank, 36, 4);
    expect_field(tensork_tensor, flags, 40, 4);
    expect_field(tensork_tensor, status, 44, 4);
    expect_field(tensork_tensor, device, 48, 4);
    expect_field(tensork_tensor, reserved, 52, 12);
    expect_field(tensork_tensor, dims, 64, 128);
    expect_field(tensork_tensor, strides, 192, 128);

    assert_int_equal(sizeof(tensork_fft_opts), 240);
    expect_field(tensork_fft_opts, naxes, 0, 4);
    expect_field(tensork_fft_opts, direction, 4, 4);
    expect_field(tensork_fft_opts, norm, 8, 4);
    expect_field(tensork_fft_opts, flags, 12, 4);
    expect_field(tensork_fft_opts, axes, 16, 64);
    expect_field(tensork_fft_opts, sizes, 80, 128);
    expect_field(tensork_fft_opts, reserved, 208, 32);

    assert_int_equal(sizeof(tensork_stft_opts), 56);
    expect_field(tensork_stft_opts, size, 0, 8);
    expect_field(tensork_stft_opts, hop, 8, 8);
    expect_field(tensork_stft_opts, padding, 16, 4);
    expect_field(tensork_stft_opts, norm, 20, 4);
    expect_field(tensork_stft_opts, reserved, 24, 32);
}

static void constants(void **state) {
    assert_int_equal(TENSORK_MAX_RANK, 16);
    assert_int_equal(TENSORK_OK, 0);
    assert_int_equal(TENSORK_ERR_ARGUMENT, 1);
    assert_int_equal(TENSORK_ERR_SHAPE, 2);
    assert_int_equal(TENSORK_ERR_DTYPE, 3);
    assert_int_equal(TENSORK_ERR_LAYOUT, 4);
    assert_int_equal(TENSORK_ERR_OVERLAP, 5);
    assert_int_equal(TENSORK_ERR_READONLY, 6);
    assert_int_equal(TENSORK_ERR_LIMIT, 7);
    assert_int_equal(TENSORK_ERR_MEMORY, 8);
    assert_int_equal(TENSORK_ERR_IO, 9);
    assert_int_equal(TENSORK_ERR_FORMAT, 10);
    assert_int_equal(TENSORK_ERR_UNSUPPORTED, 11);
    assert_int_equal(TENSORK_ERR_BUSY, 12);
    assert_int_equal(TENSORK_ERR_DEVICE, 13);
    assert_int_equal(TENSORK_BOOL, 1);
    assert_int_equal(TENSORK_INT8, 2);
    assert_int_equal(TENSORK_UINT8, 3);
    assert_int_equal(TENSORK_INT16, 4);
    assert_int_equal(TENSORK_UINT16, 5);
    assert_int_equal(TENSORK_INT32, 6);
    assert_int_equal(TENSORK_UINT32, 7);
    assert_int_equal(TENSORK_INT64, 8);
    assert_int_equal(TENSORK_UINT64, 9);
    assert_int_equal(TENSORK_FLOAT16, 10);
    assert_int_equal(TENSORK_BFLOAT16, 11);
    assert_int_equal(TENSORK_FLOAT32, 12);
    assert_int_equal(TENSORK_FLOAT64, 13);
    assert_int_equal(TENSORK_COMPLEX64, 14);
    assert_int_equal(TENSORK_COMPLEX128, 15);
    assert_int_equal(TENSORK_OPT_THREADS, 1);
    assert_int_equal(TENSORK_OPT_ISA, 2);
    assert_int_equal(TENSORK_OPT_FFT_EFFORT, 3);
    assert_int_equal(TENSORK_OPT_PLAN_CAPACITY, 4);
    assert_int_equal(TENSORK_OPT_PLAN_BYTES, 5);
    assert_int_equal(TENSORK_OPT_FFT_ENGINE, 6);
    assert_int_equal(TENSORK_STAT_PLAN_HITS, 256);
    assert_int_equal(TENSORK_STAT_PLAN_MISSES, 257);
    assert_int_equal(TENSORK_STAT_PLAN_EVICTIONS, 258);
    assert_int_equal(TENSORK_STAT_PLAN_COUNT, 259);
    assert_int_equal(TENSORK_STAT_DEVICE, 260);
    assert_int_equal(TENSORK_DEVICE_HOST, 0);
    assert_int_equal(TENSORK_DEVICE_CUDA(3), 0x20003);
    assert_int_equal(TENSORK_ISA_PORTABLE, 1);
    assert_int_equal(TENSORK_ISA_AVX2, 2);
    assert_int_equal(TENSORK_ISA_NEON, 3);
    assert_int_equal(TENSORK_ISA_AVX512, 4);
    assert_int_equal(TENSORK_ENGINE_AUTO, 0);
    assert_int_equal(TENSORK_ENGINE_BUILTIN, 1);
    assert_int_equal(TENSORK_ENGINE_FFTW, 2);
    assert_int_equal(TENSORK_EFFORT_ESTIMATE, 0);
    assert_int_equal(TENSORK_EFFORT_MEASURE, 1);
    assert_int_equal(TENSORK_EFFORT_PATIENT, 2);
    assert_int_equal(TENSORK_OWNER, 1);
    assert_int_equal(TENSORK_READONLY, 2);
    assert_int_equal(TENSORK_FFT_C2C, 1);
    assert_int_equal(TENSORK_FFT_R2C, 2);
    assert_int_equal(TENSORK_FFT_C2R, 3);
    assert_int_equal(TENSORK_FFT_DEFAULT, 0);
    assert_int_equal(TENSORK_FFT_FORWARD, 16);
    assert_int_equal(TENSORK_FFT_INVERSE, 17);
    assert_int_equal(TENSORK_NORM_BACKWARD, 0);
    assert_int_equal(TENSORK_NORM_ORTHO, 32);
    assert_int_equal(TENSORK_NORM_FORWARD, 33);
    assert_int_equal(TENSORK_FFT_TWOSIDED, 256);
    assert_int_equal(TENSORK_OP_CONJ, 64);
    assert_int_equal(TENSORK_OP_SIGN, 65);
    assert_int_equal(TENSORK_OP_EXP, 66);
    assert_int_equal(TENSORK_OP_ABS, 67);
    assert_int_equal(TENSORK_OP_ABS2, 68);
    assert_int_equal(TENSORK_OP_ANGLE, 69);
    assert_int_equal(TENSORK_OP_SQRT, 70);
    assert_int_equal(TENSORK_OP_LOG, 71);
    assert_int_equal(TENSORK_OP_SIN, 72);
    assert_int_equal(TENSORK_OP_COS, 73);
    assert_int_equal(TENSORK_OP_ROUND, 74);
    assert_int_equal(TENSORK_OP_TANH, 75);
    assert_int_equal(TENSORK_OP_ADD, 128);
    assert_int_equal(TENSORK_OP_SUB, 129);
    assert_int_equal(TENSORK_OP_MUL, 130);
    assert_int_equal(TENSORK_OP_DIV, 131);
    assert_int_equal(TENSORK_OP_MAX, 132);
    assert_int_equal(TENSORK_OP_MIN, 133);
    assert_int_equal(TENSORK_OP_POW, 134);
    assert_int_equal(TENSORK_OP_POLAR, 135);
    assert_int_equal(TENSORK_OP_GREATER, 136);
    assert_int_equal(TENSORK_OP_SUM, 192);
    assert_int_equal(TENSORK_OP_MEAN, 193);
    assert_int_equal(TENSORK_OP_NORM, 194);
    assert_int_equal(TENSORK_OP_ARGMAX, 195);
    assert_int_equal(TENSORK_OP_ARGMIN, 196);
    assert_int_equal(TENSORK_PAD_REFLECT, 0);
    assert_int_equal(TENSORK_PAD_ZERO, 48);
    assert_int_equal(TENSORK_PAD_NONE, 49);
    assert_int_equal(TENSORK_CONV_FULL, 80);
    assert_int_equal(TENSORK_CONV_SAME, 81);
    assert_int_equal(TENSORK_CONV_VALID, 82);
    assert_int_equal(TENSORK_CONV_CAUSAL, 83);
    assert_int_equal(TENSORK_DCT1, 96);
    assert_int_equal(TENSORK_DCT2, 97);
    assert_int_equal(TENSORK_DCT3, 98);
    assert_int_equal(TENSORK_DCT4, 99);
    assert_int_equal(TENSORK_DST1, 100);
    assert_int_equal(TENSORK_DST2, 101);
    assert_int_equal(TENSORK_DST3, 102);
    assert_int_equal(TENSORK_DST4, 103);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(struct_layouts),
        cmocka_unit_test(constants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

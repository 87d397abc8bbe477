/* What only the FFTW engine has: planning efforts, and tuning files. */
#include "core/fnv.h"
#include "support/files.h"
#include "support/model.h"

#define FFTW_NO_Complex
#include <fftw3.h>

static tensork_context *fftw_context(void) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_FFTW));
    return ctx;
}

static void measuring_leaves_the_data_alone(void **state) {
    tensork_context *ctx = fftw_context();
    for (int effort = TENSORK_EFFORT_ESTIMATE; effort <= TENSORK_EFFORT_PATIENT; effort++) {
        tensork_tensor x = dense_tensor(TENSORK_FLOAT64, SHAPE(18)),
                       y = dense_tensor(TENSORK_COMPLEX128, SHAPE(10));
        expect_ok(tensork_fill(NULL, 1, &x));
        char *before = snapshot(&x);
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_EFFORT, effort));
        expect_ok(tensork_fft_r2c(ctx, &x, NULL, &y));
        expect_values(&y, 1e-14, 18, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        expect_unchanged(&x, before);
        assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), 1 + effort);
        release_all(&x, &y);
    }
    tensork_context_destroy(ctx);
}

/* ---- Tuning files ---- */

static bool fftw_knows(int n) {
    _Alignas(16) float floats[2][256];
    _Alignas(16) double doubles[2][256];
    const unsigned flags = FFTW_MEASURE | FFTW_WISDOM_ONLY;
    fftwf_plan in_float =
        fftwf_plan_dft_1d(n, (void *)floats[0], (void *)floats[1], FFTW_FORWARD, flags);
    fftw_plan in_double =
        fftw_plan_dft_1d(n, (void *)doubles[0], (void *)doubles[1], FFTW_FORWARD, flags);
    fftwf_destroy_plan(in_float);
    fftw_destroy_plan(in_double);
    assert_int_equal(!in_float, !in_double);
    return in_float;
}

static void save_and_forget(const char *path) {
    tensork_context *ctx = fftw_context();
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_EFFORT, TENSORK_EFFORT_MEASURE));
    for (tensork_dtype dtype = TENSORK_COMPLEX64; dtype <= TENSORK_COMPLEX128; dtype++) {
        tensork_tensor x = dense_tensor(dtype, SHAPE(24));
        expect_ok(tensork_fft_c2c(ctx, &x, NULL, &x));
        tensork_release(&x);
    }
    tensork_context_destroy(ctx);
    expect_ok(tensork_fft_tuning_save(path));
    fftwf_forget_wisdom();
    fftw_forget_wisdom();
    assert_false(fftw_knows(24));
}

static void tuning_survives_a_round_trip(void **state) {
    save_and_forget("tuning");
    expect_ok(tensork_fft_tuning_load("tuning"));
    assert_true(fftw_knows(24));
    expect_status(tensork_fft_tuning_load("absent"), TENSORK_ERR_IO);
    expect_status(tensork_fft_tuning_save("absent/tuning"), TENSORK_ERR_IO);
}

static void damage_anywhere_is_noticed(void **state) {
    save_and_forget("tuning");
    size_t size = 0;
    char *bytes = read_bytes("tuning", &size);
    for (size_t at = 0; at < size; at += 1 + at / 32) {
        write_bytes("damaged", bytes, at);
        expect_status(tensork_fft_tuning_load("damaged"), TENSORK_ERR_FORMAT);
        bytes[at] ^= 1;
        write_bytes("damaged", bytes, size);
        expect_status(tensork_fft_tuning_load("damaged"), TENSORK_ERR_FORMAT);
        bytes[at] ^= 1;
    }
    assert_false(fftw_knows(24));
    free(bytes);
}

/* Overwrites what follows the last `marker`, and mends the checksum. */
static tensork_status load_edited(const char *marker, const char *replacement) {
    size_t size = 0;
    char *bytes = read_bytes("tuning", &size), *at = bytes + size - strlen(marker);
    while (memcmp(at, marker, strlen(marker)) != 0)
        at--;
    for (at += strlen(marker); *replacement;)
        *at++ = *replacement++;
    const uint32_t checksum = tk_fnv1a(bytes, size - 4);
    memcpy(bytes + size - 4, &checksum, 4);
    write_bytes("edited", bytes, size);
    free(bytes);
    return tensork_fft_tuning_load("edited");
}

static void a_bad_second_half_changes_nothing(void **state) {
    save_and_forget("tuning");
    expect_status(load_edited("(fftw-", "9"), TENSORK_ERR_UNSUPPORTED);
    expect_status(load_edited("TKTUNING", "\2"), TENSORK_ERR_UNSUPPORTED);
    expect_status(load_edited("TKTUNING\1", "\1"), TENSORK_ERR_UNSUPPORTED);
    expect_status(load_edited(" 0 #x", "ffffff"), TENSORK_ERR_FORMAT);
    expect_status(load_edited(")\n)", "x"), TENSORK_ERR_FORMAT);
    assert_false(fftw_knows(24));
}

/* The file holds wisdom from one build of FFTW. Any other must still get as far as saying so. */
static void a_version_1_file_still_opens(void **state) {
    size_t size = 0;
    char *stored = read_bytes(TESTS_DATA "/version1.tuning", &size),
         *own = fftw_export_wisdom_to_string();
    const bool is_same_build = memmem(stored, size, own, strcspn(own, "\n")) != NULL;
    fftwf_forget_wisdom();
    fftw_forget_wisdom();
    expect_status(tensork_fft_tuning_load(TESTS_DATA "/version1.tuning"),
                  is_same_build ? TENSORK_OK : TENSORK_ERR_UNSUPPORTED);
    assert_int_equal(fftw_knows(24), is_same_build);
    free(stored);
    free(own);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measuring_leaves_the_data_alone),
        cmocka_unit_test(tuning_survives_a_round_trip),
        cmocka_unit_test(damage_anywhere_is_noticed),
        cmocka_unit_test(a_bad_second_half_changes_nothing),
        cmocka_unit_test(a_version_1_file_still_opens),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

/* The plan cache, planning efforts, and tuning files. */
#include "../src/fft/fnv.h"
#include "support/files.h"
#include "support/heap.h"
#include "support/model.h"

#define FFTW_NO_Complex
#include <fftw3.h>

static void transform_impulse(tensork_context *ctx, tensork_dtype dtype, int64_t n) {
    tensork_tensor x = tensork_zeros(NULL, dtype, TENSORK_DIMS(n));
    set(&x, 0, 1);
    expect_ok(tensork_fft_c2c(ctx, &x, NULL, &x));
    for (int64_t k = 0; k < n; k += 1 + n / 64)
        expect_close(get(&x, k), 1, 16 * epsilon_of(dtype));
    tensork_release(&x);
}

static void expect_statistics(tensork_context *ctx, int hits, int misses, int evictions,
                              int count) {
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_HITS), hits);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), misses);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_EVICTIONS), evictions);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_COUNT), count);
}

static void the_hash_is_fnv1a(void **state) {
    assert_int_equal(tk_fnv1a("", 0), 0x811c9dc5);
    assert_int_equal(tk_fnv1a("a", 1), 0xe40c292c);
    assert_int_equal(tk_fnv1a("foobar", 6), 0xbf9cf968);
}

static void the_least_recently_used_goes(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_PLAN_CAPACITY, 2));
    const int64_t lengths[] = {16, 32, 16, 64, 16};
    for (int i = 0; i < COUNT(lengths); i++)
        transform_impulse(ctx, TENSORK_COMPLEX64, lengths[i]);
    expect_statistics(ctx, 2, 3, 1, 2);
    transform_impulse(ctx, TENSORK_COMPLEX128, 16);
    expect_statistics(ctx, 2, 4, 2, 2);
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_PLAN_CAPACITY, 0));
    expect_statistics(ctx, 2, 4, 4, 0);
    transform_impulse(ctx, TENSORK_COMPLEX64, 101); /* a chirp and a plan, both needed at once */
    expect_statistics(ctx, 2, 6, 6, 0);
    tensork_context_destroy(ctx);
}

static void the_byte_bound_holds(void **state) {
    enum { BOUND = 2000000, SCRATCH = 1500000 };
    heap h = {0};
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    const int64_t empty_bytes = h.live_bytes;
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 1));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_PLAN_BYTES, BOUND));
    for (int64_t n = 20001; n <= 20000 + rounds(200); n++) {
        transform_impulse(ctx, TENSORK_COMPLEX64, n);
        assert_true(h.live_bytes < BOUND + SCRATCH);
    }
    /* A plan beyond the bound by itself does not cost the others their place. */
    transform_impulse(ctx, TENSORK_COMPLEX64, 8);
    transform_impulse(ctx, TENSORK_COMPLEX64, 100003);
    const int64_t misses = context_value(ctx, TENSORK_STAT_PLAN_MISSES);
    transform_impulse(ctx, TENSORK_COMPLEX64, 8);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), misses);
    expect_ok(tensork_context_trim(ctx));
    assert_true(h.live_bytes == empty_bytes && context_value(ctx, TENSORK_STAT_PLAN_COUNT) == 0);
    tensork_context_destroy(ctx);
}

static void measuring_leaves_the_data_alone(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    for (int effort = TENSORK_EFFORT_ESTIMATE; effort <= TENSORK_EFFORT_PATIENT; effort++) {
        tensork_tensor x = dense_tensor(TENSORK_FLOAT64, SHAPE(18)),
                       y = dense_tensor(TENSORK_COMPLEX128, SHAPE(10));
        expect_ok(tensork_fill(NULL, 1, &x));
        char *before = snapshot(&x);
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_EFFORT, effort));
        expect_ok(tensork_fft_r2c(ctx, &x, NULL, &y));
        expect_values(&y, 1e-14, 18, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        expect_unchanged(&x, before);
        assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), 2 + effort);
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
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_EFFORT, TENSORK_EFFORT_MEASURE));
    transform_impulse(ctx, TENSORK_COMPLEX64, 24);
    transform_impulse(ctx, TENSORK_COMPLEX128, 24);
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
        cmocka_unit_test(the_hash_is_fnv1a),
        cmocka_unit_test(the_least_recently_used_goes),
        cmocka_unit_test(the_byte_bound_holds),
        cmocka_unit_test(measuring_leaves_the_data_alone),
        cmocka_unit_test(tuning_survives_a_round_trip),
        cmocka_unit_test(damage_anywhere_is_noticed),
        cmocka_unit_test(a_bad_second_half_changes_nothing),
        cmocka_unit_test(a_version_1_file_still_opens),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

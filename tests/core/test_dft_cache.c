/* The plan cache. */
#include "core/fnv.h"
#include "support/heap.h"
#include "support/model.h"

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
    transform_impulse(ctx, TENSORK_COMPLEX64, 101);
    expect_statistics(ctx, 2, 5, 5, 0);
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

static void a_long_prime_is_planned_once(void **state) {
    const int64_t n = rounds(100) < 100 ? 100003 : 1500007;
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT64, TENSORK_DIMS(n)),
                   y = tensork_empty(NULL, TENSORK_COMPLEX128, TENSORK_DIMS(n / 2 + 1));
    set(&x, 7, 1);
    for (int round = 0; round < 2; round++) {
        expect_ok(tensork_fft_r2c(ctx, &x, NULL, &y));
        expect_ok(tensork_fft_c2r(ctx, &y, NULL, &x));
    }
    expect_close(get(&x, 7), 1, 1e-14);
    expect_statistics(ctx, 3, 1, 0, 1);
    tensork_context_destroy(ctx);
    release_all(&x, &y);
}

static void each_engine_has_its_own_plans(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    for (int round = 0; round < 4; round++) {
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE,
                                      TENSORK_ENGINE_BUILTIN + round % 2 * TESTS_HAVE_FFTW));
        transform_impulse(ctx, TENSORK_COMPLEX64, 60);
    }
    expect_statistics(ctx, 3 - TESTS_HAVE_FFTW, 1 + TESTS_HAVE_FFTW, 0, 1 + TESTS_HAVE_FFTW);
    tensork_context_destroy(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_is_fnv1a),
        cmocka_unit_test(the_least_recently_used_goes),
        cmocka_unit_test(the_byte_bound_holds),
        cmocka_unit_test(a_long_prime_is_planned_once),
        cmocka_unit_test(each_engine_has_its_own_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

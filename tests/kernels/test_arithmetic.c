/* The numerical promises. Layouts and dtype mixes are the model test's job. */
#include "support/heap.h"
#include "support/model.h"

#include <float.h>

static const shape scalar = {0};

/* Puts one case at each position of a row, so that it meets every vector lane and the tail. */
static void expect_lerp(tensork_dtype dtype, double x, double y, double w, double expected) {
    enum { LENGTH = 19 };
    tensork_tensor ends[2] = {dense_tensor(dtype, SHAPE(LENGTH)),
                              dense_tensor(dtype, SHAPE(LENGTH))};
    tensork_tensor weights = dense_tensor(dtype, SHAPE(LENGTH)),
                   out = dense_tensor(dtype, SHAPE(LENGTH));
    for (int c = 0; c < context_count(); c += 3) {
        for (int lane = 0; lane < LENGTH; lane++) {
            for (int i = 0; i < LENGTH; i++) {
                set(&ends[0], i, i == lane ? x : 2);
                set(&ends[1], i, i == lane ? y : 6);
                set(&weights, i, i == lane ? w : 0.25);
            }
            expect_ok(tensork_lerp(context_at(c), &ends[0], &ends[1], &weights, &out));
            for (int i = 0; i < LENGTH; i++)
                expect_close(get(&out, i), i == lane ? rounded(expected, dtype) : 3, 0);
        }
    }
    release_all(&ends[0], &ends[1], &weights, &out);
}

static void lerp_hits_its_ends(void **state) {
    expect_lerp(TENSORK_FLOAT32, 1e8, 1, 1, 1);
    expect_lerp(TENSORK_FLOAT32, 1, 1e8, 0, 1);
    expect_lerp(TENSORK_BFLOAT16, 1e30, 1, 1, 1);
    expect_lerp(TENSORK_FLOAT64, 1e17, 1, 1, 1);
}

static void lerp_does_not_overflow_needlessly(void **state) {
    expect_lerp(TENSORK_FLOAT32, -3e38, 3e38, 0.5, 0);
    expect_lerp(TENSORK_FLOAT32, -3e38, 3e38, 0, -3e38);
    expect_lerp(TENSORK_FLOAT16, -60000, 60000, 0.75, 30000);
    expect_lerp(TENSORK_FLOAT64, -DBL_MAX, DBL_MAX, 1, DBL_MAX);
}

static void lerp_with_infinities_and_nan(void **state) {
    for (tensork_dtype dtype = TENSORK_FLOAT16; dtype <= TENSORK_FLOAT64; dtype++) {
        expect_lerp(dtype, 1, INFINITY, 0, 1);
        expect_lerp(dtype, NAN, 1, 1, 1);
        expect_lerp(dtype, -INFINITY, 1, 0.25, -INFINITY);
        expect_lerp(dtype, INFINITY, INFINITY, 0.5, INFINITY);
        expect_lerp(dtype, -INFINITY, INFINITY, 0.5, NAN);
        expect_lerp(dtype, 1, 2, NAN, NAN);
    }
}

static void lerp_is_monotonic_across_one_half(void **state) {
    float weights[64], results[64];
    weights[0] = 0.5F - 32 * 0x1p-25F;
    for (int i = 1; i < 64; i++)
        weights[i] = nextafterf(weights[i - 1], 1);
    const tensork_tensor w =
        tensork_wrap(weights, sizeof weights, TENSORK_FLOAT32, TENSORK_DIMS(64), NULL);
    const tensork_tensor out =
        tensork_wrap(results, sizeof results, TENSORK_FLOAT32, TENSORK_DIMS(64), NULL);
    for (int round = 0; round < rounds(20000); round++) {
        start_case(round);
        float ends[2] = {(float)ldexp(random_real(), (int)random_between(-3, 3)),
                         (float)random_real()};
        const tensork_tensor x = tensork_wrap(&ends[0], 4, TENSORK_FLOAT32, 0, NULL, NULL),
                             y = tensork_wrap(&ends[1], 4, TENSORK_FLOAT32, 0, NULL, NULL);
        expect_ok(tensork_lerp(random_context(), &x, &y, &w, &out));
        for (int i = 1; i < 64; i++)
            assert_true(ends[0] < ends[1] ? results[i] >= results[i - 1]
                                          : results[i] <= results[i - 1]);
    }
}

static void a_moving_average_does_not_stall(void **state) {
    tensork_tensor average = TENSOR(TENSORK_FLOAT32, scalar, 1),
                   target = TENSOR(TENSORK_BFLOAT16, scalar, 2);
    for (int i = 0; i < 1000; i++)
        expect_ok(tensork_lerp_scalar(NULL, &average, &target, 0.001, &average));
    expect_values(&average, 1e-4, 1.6323);
    release_all(&average, &target);
}

static void an_empty_gradient_is_zero(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT64, SHAPE(1, 3)),
                   y = dense_tensor(TENSORK_FLOAT64, SHAPE(0, 3));
    tensork_tensor dx = dense_tensor(TENSORK_FLOAT64, SHAPE(1, 3)),
                   dw = dense_tensor(TENSORK_FLOAT64, SHAPE(1, 3));
    expect_ok(tensork_lerp_grad(NULL, &x, &y, &x, &y, &dx, NULL, NULL));
    expect_ok(tensork_mul_grad(NULL, &y, &x, &y, NULL, &dw));
    expect_ok(tensork_accumulate(NULL, &x, &y));
    expect_values(&dx, 0, 0, 0, 0);
    expect_values(&dw, 0, 0, 0, 0);
    double result = NAN;
    expect_ok(tensork_dot(NULL, &y, &y, &result));
    expect_close(result, 0, 0);
    release_all(&x, &y, &dx, &dw);
}

static void half_precision_sums_do_not_stall(void **state) {
    tensork_tensor zero = TENSOR(TENSORK_FLOAT16, scalar, 0),
                   one = TENSOR(TENSORK_FLOAT16, scalar, 1),
                   dw = dense_tensor(TENSORK_FLOAT16, scalar);
    const tensork_tensor ones = tensork_view_broadcast(&one, TENSORK_DIMS(4096));
    expect_ok(tensork_lerp_grad(NULL, &zero, &ones, &zero, &ones, NULL, NULL, &dw));
    expect_values(&dw, 0, 4096);
    release_all(&zero, &one, &dw);
}

/* Adding 0.1 ten million times in order is wrong in the tenth digit in double. */
static void ten_million_terms(void **state) {
    for (tensork_dtype dtype = TENSORK_FLOAT32; dtype <= TENSORK_FLOAT64; dtype++) {
        tensork_tensor terms = tensork_empty(NULL, dtype, TENSORK_DIMS(250000, 40)),
                       one = TENSOR(dtype, scalar, 1);
        tensork_tensor total = TENSOR(dtype, scalar, 0),
                       columns = tensork_zeros(NULL, dtype, TENSORK_DIMS(40));
        expect_ok(tensork_fill(NULL, 0.1, &terms));
        const double expected = 1e7 * creal(get(&terms, 0)),
                     tolerance = 2 * epsilon_of(dtype) * expected;
        const tensork_tensor into_total = tensork_view_broadcast(&total, 2, terms.dims),
                             into_columns = tensork_view_broadcast(&columns, 2, terms.dims);
        const tensork_tensor ones = tensork_view_broadcast(&one, 2, terms.dims);
        double dot = 0;
        expect_ok(tensork_accumulate(NULL, &terms, &into_total));
        expect_ok(tensork_accumulate(NULL, &terms, &into_columns));
        expect_ok(tensork_dot(NULL, &terms, &ones, &dot));
        expect_close(get(&total, 0), expected, tolerance);
        expect_close(40 * get(&columns, 39), expected, tolerance);
        expect_close(dot, expected, 2 * DBL_EPSILON * expected);
        release_all(&terms, &one, &total, &columns);
    }
}

static void sums_keep_infinities(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT64, SHAPE(2, 2), INFINITY, INFINITY, 1, -INFINITY),
                   sums = TENSOR(TENSORK_FLOAT64, SHAPE(2), 0, 0);
    const tensork_tensor into = tensork_view_broadcast(&sums, 2, x.dims);
    expect_ok(tensork_accumulate(NULL, &x, &into));
    expect_values(&sums, 0, INFINITY, NAN);
    double dot = 0;
    expect_ok(tensork_dot(NULL, &x, &x, &dot));
    expect_close(dot, INFINITY, 0);
    release_all(&x, &sums);
}

static void neither_threads_nor_isa_change_bits(void **state) {
    for (int round = 0; round < rounds(24); round++) {
        start_case(round);
        const tensork_dtype dtype = round % 2 ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
        const shape whole = random_shape(4, 400000);
        tensork_tensor x = scattered_tensor(dtype, random_broadcast_source(whole)),
                       y = scattered_tensor(dtype, whole);
        tensork_tensor w = scattered_tensor(dtype, random_broadcast_source(whole));
        tensork_tensor results[] = {
            scattered_tensor(dtype, whole), dense_tensor(dtype, shape_of(&x)),
            dense_tensor(dtype, shape_of(&w)), dense_tensor(TENSORK_FLOAT64, scalar)};
        char *before[COUNT(results)];
        for (int c = 0; c < context_count(); c++) {
            for (int i = 0; i < COUNT(results); i++)
                before[i] = c > 0 ? snapshot(&results[i]) : NULL;
            expect_ok(tensork_lerp(context_at(c), &x, &y, &w, &results[0]));
            expect_ok(tensork_lerp_grad(context_at(c), &x, &y, &w, &results[0], &results[1], NULL,
                                        &results[2]));
            expect_ok(tensork_dot(context_at(c), &y, &results[0], tensork_data(&results[3])));
            for (int i = 0; i < COUNT(results) && c > 0; i++)
                expect_unchanged(&results[i], before[i]);
        }
        release_all(&x, &y, &w, &results[0], &results[1], &results[2], &results[3]);
    }
}

static double loss(bool of_lerp, const tensork_tensor *in, const tensork_tensor *dout,
                   const tensork_tensor *out) {
    expect_ok(of_lerp ? tensork_lerp(NULL, &in[0], &in[1], &in[2], out)
                      : tensork_mul(NULL, &in[0], &in[1], out));
    return inner_product(dout, out);
}

static void gradients_match_finite_differences(void **state) {
    for (int round = 0; round < 200; round++) {
        start_case(round);
        const bool of_lerp = round % 2;
        const shape whole = random_shape(3, 20);
        tensork_tensor in[3], d[3];
        for (int i = 0; i < 3; i++) {
            in[i] = scattered_tensor(i == 0 || (i == 1 && one_in(2)) ? TENSORK_COMPLEX128
                                                                     : TENSORK_FLOAT64,
                                     random_broadcast_source(whole));
            d[i] = scattered_tensor(in[i].dtype, shape_of(&in[i]));
        }
        tensork_tensor dout = scattered_tensor(TENSORK_COMPLEX128, whole),
                       out = dense_tensor(TENSORK_COMPLEX128, whole);
        expect_ok(of_lerp
                      ? tensork_lerp_grad(NULL, &in[0], &in[1], &in[2], &dout, &d[0], &d[1], &d[2])
                      : tensork_mul_grad(NULL, &in[0], &in[1], &dout, &d[0], &d[1]));
        for (int i = 0; i < 2 + of_lerp; i++) {
            const int64_t at = random_between(0, count_of(shape_of(&in[i])) - 1);
            const value centre = get(&in[i], at),
                        nudge = is_complex(in[i].dtype) ? 1e-3 * cexp(I * round) : 1e-3;
            set(&in[i], at, centre + nudge);
            const double above = loss(of_lerp, in, &dout, &out);
            set(&in[i], at, centre - nudge);
            expect_close((above - loss(of_lerp, in, &dout, &out)) / 2,
                         creal(conj(get(&d[i], at)) * nudge), 1e-12);
            set(&in[i], at, centre);
        }
        release_all(&in[0], &in[1], &in[2], &d[0], &d[1], &d[2], &dout, &out);
    }
}

static void a_gradient_needs_no_full_size_temporary(void **state) {
    const shape whole = SHAPE(500, 1000, 3),
                weights[] = {SHAPE(500, 1000, 1), SHAPE(3), SHAPE(1000, 1), scalar};
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT32, whole.rank, whole.dims),
                   dx = tensork_empty_like(NULL, &x);
    for (int i = 0; i < COUNT(weights); i++) {
        heap h = {0};
        tensork_context *ctx = context_with_threads_on(&h, 2);
        tensork_tensor w = tensork_zeros(NULL, TENSORK_FLOAT32, weights[i].rank, weights[i].dims),
                       dw = tensork_empty_like(NULL, &w);
        expect_ok(tensork_lerp_grad(ctx, &x, &x, &w, &x, &dx, NULL, &dw));
        assert_true(h.peak_bytes < x.nbytes / 16);
        tensork_context_destroy(ctx);
        release_all(&w, &dw);
    }
    release_all(&x, &dx);
}

static void small_dense_operands_may_overlap(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(40), [0] = 2, [1] = 3, [20] = 5, [39] = 0);
    const tensork_tensor early = tensork_view_slice(&x, 0, 0, -1, 1),
                         late = tensork_view_slice(&x, 0, 1, 40, 1),
                         first = tensork_view_select(&x, 0, 0);
    expect_ok(tensork_axpby(NULL, 1, &early, 1, &late, &late));
    expect_ok(tensork_mul(NULL, &x, &first, &x));
    expect_values(&x, 0, [0] = 4, [1] = 10, [2] = 6, [20] = 10, [21] = 10, [39] = 0);
    tensork_release(&x);
}

static void wrong_operands_are_refused(void **state) {
    tensork_tensor r = dense_tensor(TENSORK_FLOAT32, SHAPE(4)),
                   c = dense_tensor(TENSORK_COMPLEX64, SHAPE(4));
    tensork_tensor whole = dense_tensor(TENSORK_INT32, SHAPE(4)),
                   single = dense_tensor(TENSORK_FLOAT32, SHAPE(1));
    const tensork_tensor repeated = tensork_view_broadcast(&single, TENSORK_DIMS(4));
    expect_status(tensork_mul(NULL, &r, &whole, &r), TENSORK_ERR_DTYPE);
    expect_message("tensork_mul: y is int32, expected a real or complex floating dtype");
    expect_status(tensork_mul(NULL, &r, &c, &r), TENSORK_ERR_DTYPE);
    expect_status(tensork_axpby(NULL, 1, &r, 1, &r, &c), TENSORK_ERR_DTYPE);
    expect_status(tensork_lerp(NULL, &c, &c, &c, &c), TENSORK_ERR_DTYPE);
    expect_status(tensork_accumulate(NULL, &r, &c), TENSORK_ERR_DTYPE);
    expect_status(tensork_mul_grad(NULL, &r, &c, &c, &c, NULL), TENSORK_ERR_DTYPE);
    expect_status(tensork_mul(NULL, &r, &r, &single), TENSORK_ERR_SHAPE);
    expect_status(tensork_mul_grad(NULL, &r, &r, &r, &single, NULL), TENSORK_ERR_SHAPE);
    expect_status(tensork_dot(NULL, &r, &single, &(double){0}), TENSORK_ERR_SHAPE);
    expect_status(tensork_dot(NULL, &r, &r, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_mul(NULL, &r, &r, &repeated), TENSORK_ERR_OVERLAP);
    expect_status(tensork_lerp_grad(NULL, &r, &r, &r, &r, &r, NULL, &r), TENSORK_ERR_OVERLAP);
    expect_message("dw overlaps dx");
    release_all(&r, &c, &whole, &single);
}

/* A signalling NaN would not survive being read as a double and written back. */
static void gaps_between_windows_are_not_touched(void **state) {
    const uint32_t signalling = 0x7fa00000;
    uint32_t bits[11] = {[3] = signalling, [7] = signalling};
    const tensork_tensor out = tensork_wrap(bits, sizeof bits, TENSORK_FLOAT32,
                                            TENSORK_DIMS(2, 2, 3), (int64_t[]){4, 4, 1});
    tensork_tensor one = TENSOR(TENSORK_FLOAT32, scalar, 1);
    expect_ok(tensork_accumulate(NULL, &one, &out));
    expect_values(&out, 0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 1, 1, 1);
    assert_true(bits[3] == signalling && bits[7] == signalling);
    tensork_release(&one);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lerp_hits_its_ends),
        cmocka_unit_test(lerp_does_not_overflow_needlessly),
        cmocka_unit_test(lerp_with_infinities_and_nan),
        cmocka_unit_test(lerp_is_monotonic_across_one_half),
        cmocka_unit_test(a_moving_average_does_not_stall),
        cmocka_unit_test(an_empty_gradient_is_zero),
        cmocka_unit_test(half_precision_sums_do_not_stall),
        cmocka_unit_test(ten_million_terms),
        cmocka_unit_test(sums_keep_infinities),
        cmocka_unit_test(neither_threads_nor_isa_change_bits),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(a_gradient_needs_no_full_size_temporary),
        cmocka_unit_test(small_dense_operands_may_overlap),
        cmocka_unit_test(wrong_operands_are_refused),
        cmocka_unit_test(gaps_between_windows_are_not_touched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the model test does not reach: long sums, edges, and results on several threads. */
#include "support/model.h"

/* Equal terms all round the same way, so that adding a million in turn would lose four digits. */
static void long_sums_are_as_accurate_as_pairwise_ones(void **state) {
    const int64_t terms = rounds(1000000) + 20000;
    for (int round = 0; round < 6; round++) {
        const tensork_dtype dtype = TENSORK_FLOAT32 + round % 2;
        const int64_t rows = round < 2 ? 1 : 6, columns = round < 4 ? 20 : 1;
        tensork_tensor a = dense_tensor(dtype, SHAPE(1, rows, 1)),
                       b = dense_tensor(dtype, SHAPE(terms, 1, columns)),
                       out = dense_tensor(dtype, SHAPE(rows, columns));
        expect_ok(tensork_fill(NULL, 1, &a) || tensork_fill(NULL, 0.1, &b));
        expect_ok(tensork_mul_sum(random_context(), &a, &b, TENSORK_AXES(0), &out));
        const value exact = get(&b, 0) * (double)terms;
        expect_close(get(&out, 0), exact, 64 * epsilon_of(dtype) * cabs(exact));

        tensork_tensor db = dense_tensor(dtype, SHAPE(columns)), one = TENSOR(dtype, SHAPE(1), 1);
        const tensork_tensor ones = tensork_view_broadcast(&one, b.rank, b.dims);
        expect_ok(tensork_mul_grad(random_context(), &b, &db, &ones, NULL, &db));
        expect_close(get(&db, 0), exact, 4 * epsilon_of(dtype) * cabs(exact));
        release_all(&a, &b, &out, &db, &one);
    }
}

static void threads_never_change_a_result(void **state) {
    for (int round = 0; round < rounds(12); round++) {
        start_case(round);
        const int64_t m = random_between(1, 300), k = random_between(200, 900),
                      n = round % 3 ? random_between(30, 200) : 1;
        const tensork_dtype dtype = round % 2 ? TENSORK_FLOAT32 : TENSORK_COMPLEX64;
        tensork_tensor a = scattered_tensor(dtype, SHAPE(m, k, 1)),
                       b = scattered_tensor(dtype, SHAPE(k, n)),
                       out = dense_tensor(dtype, SHAPE(m, n));
        expect_ok(tensork_mul_sum(context_at(0), &a, &b, TENSORK_AXES(1), &out));
        for (int64_t i = 0; i < m * n; i += 97) {
            value sum = 0;
            for (int64_t term = 0; term < k; term++)
                sum += get(&a, i / n * k + term) * get(&b, term * n + i % n);
            expect_close(get(&out, i), sum, 1e-4);
        }
        char *first = snapshot(&out);
        randomise(&out);
        expect_ok(tensork_mul_sum(context_at(1 + one_in(2)), &a, &b, TENSORK_AXES(1), &out));
        expect_unchanged(&out, first);
        release_all(&a, &b, &out);
    }
}

/* out[b][o][k] is the sum over i of x[b][i][k] w[i][o][k]. The gradient is its adjoint. */
static void spectra_times_filters(void **state) {
    for (int round = 0; round < rounds(40); round++) {
        start_case(round);
        const tensork_dtype dtype =
            (tensork_dtype)random_between(TENSORK_FLOAT32, TENSORK_COMPLEX128);
        const int64_t b = one_in(2) ? 1 : random_between(2, 18), o = random_between(1, 3),
                      k = random_between(16, 300),
                      terms = b == 1 ? random_between(2, 600) : random_between(2, 9);
        tensork_tensor x = dense_tensor(dtype, SHAPE(b, terms, 1, k)),
                       w = dense_tensor(dtype, SHAPE(terms, o, k)),
                       out = scattered_tensor(dtype, SHAPE(b, o, k)),
                       dout = dense_tensor(dtype, shape_of(&out)),
                       dx = dense_tensor(dtype, shape_of(&x)),
                       dw = dense_tensor(dtype, shape_of(&w));
        expect_ok(tensork_mul_sum(random_context(), &x, &w, TENSORK_AXES(1), &out));
        for (int64_t at = 0; at < b * o * k; at += 7) {
            value sum = 0;
            for (int64_t i = 0; i < terms; i++)
                sum += get(&x, (at / k / o * terms + i) * k + at % k) *
                       get(&w, i * o * k + at % (o * k));
            expect_close(get(&out, at), sum, (double)(terms + 8) * 2 * epsilon_of(dtype));
        }
        expect_ok(tensork_mul_sum_grad(random_context(), &x, &w, TENSORK_AXES(1), &dout, &dx, &dw));
        expect_close(inner_product(&x, &dx), inner_product(&out, &dout), 4000 * epsilon_of(dtype));
        expect_close(inner_product(&w, &dw), inner_product(&out, &dout), 4000 * epsilon_of(dtype));
        release_all(&x, &w, &out, &dout, &dx, &dw);
    }
}

static void empty_sums_and_wrong_shapes(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(2, 1), 1, 2),
                   y = TENSOR(TENSORK_FLOAT32, SHAPE(3), 1, 2, 4),
                   out = TENSOR(TENSORK_FLOAT32, SHAPE(2), NAN, NAN);
    const tensork_tensor none = tensork_view_slice(&y, 0, 0, 0, 1);
    expect_status(tensork_mul_sum(NULL, &x, &y, TENSORK_AXES(0), &out), TENSORK_ERR_SHAPE);
    expect_message("tensork_mul_sum: out has shape [2], expected [3]");
    expect_status(tensork_mul_sum(NULL, &out, &y, 0, NULL, &out), TENSORK_ERR_SHAPE);
    expect_status(tensork_mul_sum(NULL, &x, &y, TENSORK_AXES(2), &out), TENSORK_ERR_ARGUMENT);
    const tensork_tensor tall = tensork_view_broadcast(&x, TENSORK_DIMS(INT64_C(1) << 40, 2, 1)),
                         wide = tensork_view_broadcast(&x, TENSORK_DIMS(2, INT64_C(1) << 40));
    assert_true(tensork_mul_sum(NULL, &tall, &wide, TENSORK_AXES(0, 2), &out) != TENSORK_OK);
    expect_ok(tensork_mul_sum(NULL, &x, &y, TENSORK_AXES(-1), &out));
    expect_values(&out, 0, 7, 14);
    expect_ok(tensork_mul_sum_grad(NULL, &x, &none, TENSORK_AXES(1), &out, &x, NULL));
    expect_values(&x, 0, 0, 0);
    expect_ok(tensork_mul_sum(NULL, &x, &none, TENSORK_AXES(1), &out));
    expect_values(&out, 0, 0, 0);
    release_all(&x, &y, &out);
}

/* The halves are staged, do not move along the summed axis, and meet a short last tile of terms. */
static void a_staged_factor_is_broadcast_along_the_sum(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_COMPLEX64, SHAPE(1831, 3, 1)),
                   y = TENSOR(TENSORK_FLOAT16, SHAPE(2), 2, 3),
                   out = dense_tensor(TENSORK_COMPLEX64, SHAPE(1, 3, 2));
    expect_ok(tensork_fill(NULL, 1, &x));
    for (int i = 0; i < context_count(); i++) {
        expect_ok(tensork_mul_sum(context_at(i), &x, &y, TENSORK_AXES(0), &out));
        expect_values(&out, 0, 3662, 5493, 3662, 5493, 3662, 5493);
    }
    release_all(&x, &y, &out);
}

/* out[n][m][pixel] is the sum over a few channels of x[n][pixel] y[m][pixel]. */
static void every_pair_of_pictures(void **state) {
    for (int round = 0; round < rounds(40); round++) {
        start_case(round);
        const tensork_dtype dtype =
            (tensork_dtype)random_between(TENSORK_FLOAT32, TENSORK_COMPLEX128);
        const int64_t n = random_between(6, 12), m = random_between(6, 12),
                      rows = random_between(1, 3), columns = random_between(30, 50),
                      channels = random_between(2, 9), pixels = rows * columns;
        tensork_tensor x = dense_tensor(dtype, SHAPE(n, 1, rows, columns, channels)),
                       y = scattered_tensor(dtype, SHAPE(m, rows, columns, channels)),
                       out = dense_tensor(dtype, SHAPE(n, m, rows, columns));
        expect_ok(tensork_mul_sum(random_context(), &x, &y, TENSORK_AXES(4), &out));
        for (int64_t at = 0; at < n * m * pixels; at += 13) {
            value sum = 0;
            for (int64_t c = 0; c < channels; c++)
                sum += get(&x, (at / pixels / m * pixels + at % pixels) * channels + c) *
                       get(&y, at % (m * pixels) * channels + c);
            expect_close(get(&out, at), sum, 32 * epsilon_of(dtype));
        }
        release_all(&x, &y, &out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_sums_are_as_accurate_as_pairwise_ones),
        cmocka_unit_test(threads_never_change_a_result),
        cmocka_unit_test(spectra_times_filters),
        cmocka_unit_test(every_pair_of_pictures),
        cmocka_unit_test(empty_sums_and_wrong_shapes),
        cmocka_unit_test(a_staged_factor_is_broadcast_along_the_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

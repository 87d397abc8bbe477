/* The edges and the numerical promises of the reductions. Layouts are the model test's job. */
#include "support/model.h"

static const shape scalar = {0};

static value reduced(tensork_context *ctx, int32_t op, const tensork_tensor *x) {
    tensork_tensor out = dense_tensor(op >= TENSORK_OP_ARGMAX ? TENSORK_INT64 : x->dtype, scalar);
    expect_ok(tensork_reduce(ctx, op, x, 0, NULL, &out));
    const value result = get(&out, 0);
    tensork_release(&out);
    return result;
}

static void the_first_nan_wins(void **state) {
    for (int round = 0; round < rounds(200); round++) {
        start_case(round);
        tensork_tensor x = scattered_tensor(TENSORK_FLOAT32 + round % 2,
                                            random_shape(3, round % 20 ? 3000 : 150000));
        const int64_t count = count_of(shape_of(&x)), first = random_between(0, count - 1);
        set(&x, random_between(0, count - 1), INFINITY);
        set(&x, random_between(0, count - 1), -INFINITY);
        set(&x, first, NAN);
        set(&x, random_between(first, count - 1), NAN);
        tensork_context *ctx = random_context();
        expect_close(reduced(ctx, TENSORK_OP_ARGMAX + one_in(2), &x), (double)first, 0);
        expect_close(reduced(ctx, TENSORK_OP_MAX + one_in(2), &x), NAN, 0);
        expect_close(reduced(ctx, TENSORK_OP_NORM, &x), NAN, 0);
        expect_ok(tensork_fill(NULL, -INFINITY, &x));
        expect_close(reduced(ctx, TENSORK_OP_ARGMAX + one_in(2), &x), 0, 0);
        expect_close(reduced(ctx, TENSORK_OP_MAX + one_in(2), &x), -INFINITY, 0);
        expect_close(reduced(ctx, TENSORK_OP_SUM, &x), -INFINITY, 0);
        expect_close(reduced(ctx, TENSORK_OP_NORM, &x), INFINITY, 0);
        tensork_release(&x);
    }
}

/* A long row is scanned in batches of 2^20. */
static void the_first_of_equal_peaks_wins_in_a_long_row(void **state) {
    const int64_t count = (1 << 20) + 3;
    tensork_tensor stored = dense_tensor(TENSORK_FLOAT32, SHAPE(count));
    tensork_tensor reversed = tensork_view_slice(&stored, 0, INT64_MAX, INT64_MIN, -1);
    for (int round = 0; round < rounds(40); round++) {
        start_case(round);
        const int64_t last = count - 1 - random_between(0, 1 << round % 8),
                      first = last - random_between(0, 1 << round % 19);
        expect_ok(tensork_fill(NULL, -1, &stored));
        set(&stored, first, 0);
        set(&stored, last, 0);
        expect_close(reduced(random_context(), TENSORK_OP_ARGMAX, &stored), (double)first, 0);
        expect_close(reduced(random_context(), TENSORK_OP_ARGMAX, &reversed),
                     (double)(count - 1 - last), 0);
    }
    tensork_release(&stored);
}

static void the_first_nan_of_each_column_wins(void **state) {
    for (int round = 0; round < rounds(100); round++) {
        start_case(round);
        tensork_tensor x = scattered_tensor(TENSORK_FLOAT32 + round % 2, SHAPE(50, 40)),
                       places = dense_tensor(TENSORK_INT64, SHAPE(40)),
                       values = dense_tensor(x.dtype, SHAPE(40));
        for (int64_t column = 0; column < 40; column += 2) {
            set(&x, column * 40 + column, NAN);
            set(&x, random_between(column, 49) * 40 + column, NAN);
        }
        expect_ok(tensork_reduce(random_context(), TENSORK_OP_ARGMAX + one_in(2), &x,
                                 TENSORK_AXES(0), &places));
        expect_ok(tensork_reduce(random_context(), TENSORK_OP_MAX + one_in(2), &x, TENSORK_AXES(0),
                                 &values));
        for (int64_t column = 0; column < 40; column += 2)
            assert_true(get(&places, column) == (double)column &&
                        isnan(creal(get(&values, column))) &&
                        !isnan(creal(get(&values, column + 1))));
        release_all(&x, &places, &values);
    }
}

static void norms_keep_their_range(void **state) {
    for (int round = 0; round < rounds(400); round++) {
        start_case(round);
        const int32_t in_double = round % 2, axis = one_in(2);
        const int most = in_double ? 1015 : 120, exponent = (int)random_between(-most, most);
        tensork_tensor x = scattered_tensor((one_in(2) ? TENSORK_FLOAT32 : TENSORK_COMPLEX64) +
                                                in_double,
                                            SHAPE(random_between(1, 300), random_between(1, 40))),
                       out = dense_tensor(TENSORK_FLOAT32 + in_double, SHAPE(x.dims[!axis]));
        long double squares[300] = {0};
        for (int64_t i = 0; i < count_of(shape_of(&x)); i++) {
            set(&x, i,
                get(&x, i) * ldexp(1, exponent - (one_in(3) ? (int)random_between(0, most) : 0)));
            const long double size = cabsl(get(&x, i));
            squares[axis ? i / x.dims[1] : i % x.dims[1]] += size * size;
        }
        expect_ok(tensork_reduce(random_context(), TENSORK_OP_NORM, &x, 1, &axis, &out));
        for (int64_t i = 0; i < out.dims[0]; i++) {
            const double norm = (double)sqrtl(squares[i]);
            expect_close(get(&out, i), norm,
                         4 * epsilon_of(out.dtype) * fmax(norm, ldexp(1, -most - 6)));
        }
        release_all(&x, &out);
    }
}

static void long_sums_are_accurate(void **state) {
    enum { TERMS = 1000000 };
    for (tensork_dtype dtype = TENSORK_FLOAT32; dtype <= TENSORK_FLOAT64; dtype++) {
        tensork_tensor x = tensork_empty(NULL, dtype, TENSORK_DIMS(TERMS, 3)),
                       out = dense_tensor(dtype, SHAPE(3));
        expect_ok(tensork_fill(NULL, 0.1, &x));
        const double term = creal(rounded(0.1, dtype)), bound = 4 * epsilon_of(dtype) * term;
        expect_close(reduced(NULL, TENSORK_OP_MEAN, &x), term, bound);
        expect_close(reduced(NULL, TENSORK_OP_NORM, &x) / sqrt(3 * TERMS), term, bound);
        expect_ok(tensork_reduce(NULL, TENSORK_OP_SUM, &x, 1, (int32_t[]){0}, &out));
        expect_close(get(&out, 2) / TERMS, term, bound);
        release_all(&x, &out);
    }
}

static void threads_change_no_bit(void **state) {
    const int32_t ops[] = {TENSORK_OP_SUM, TENSORK_OP_MEAN, TENSORK_OP_NORM};
    for (int round = 0; round < rounds(24); round++) {
        start_case(round);
        const int32_t axis = one_in(2);
        const int64_t rows = INT64_C(3) << random_between(0, 15);
        tensork_tensor x = scattered_tensor(TENSORK_FLOAT64, SHAPE(rows, 200000 / rows)),
                       alone = dense_tensor(x.dtype, SHAPE(x.dims[!axis])),
                       shared = dense_tensor(x.dtype, shape_of(&alone));
        const int first = 3 * (int)random_between(0, context_count() / 3 - 1);
        for (int c = first; c < first + 3; c++) {
            expect_ok(tensork_reduce(context_at(c), ops[round % 3], &x, 1, &axis,
                                     c == first ? &alone : &shared));
            for (int64_t i = 0; c > first && i < alone.dims[0]; i++)
                expect_close(get(&shared, i), get(&alone, i), 0);
        }
        release_all(&x, &alone, &shared);
    }
}

static void gradients_match_finite_differences(void **state) {
    const int32_t ops[] = {TENSORK_OP_SUM, TENSORK_OP_MEAN, TENSORK_OP_NORM, TENSORK_OP_MAX,
                           TENSORK_OP_MIN};
    for (int round = 0; round < 16; round++) {
        start_case(round);
        const int32_t op = ops[round / 2 % COUNT(ops)], axis = round % 2,
                      parts = round < 10 ? 1 : 2;
        tensork_tensor x = dense_tensor(parts == 1 ? TENSORK_FLOAT64 : TENSORK_COMPLEX128,
                                        SHAPE(3, 3)),
                       dx = dense_tensor(x.dtype, SHAPE(3, 3)),
                       out = dense_tensor(op == TENSORK_OP_NORM ? TENSORK_FLOAT64 : x.dtype,
                                          SHAPE(3)),
                       dout = dense_tensor(out.dtype, SHAPE(3));
        expect_ok(tensork_reduce_grad(NULL, op, &x, 1, &axis, &dout, &dx));
        for (int i = 0; i < 9 * parts; i++) {
            const value along = i < 9 ? 1 : I, original = get(&x, i % 9);
            double change = 0;
            for (int side = -1; side <= 1; side += 2) {
                set(&x, i % 9, original + side * 1e-6 * along);
                expect_ok(tensork_reduce(NULL, op, &x, 1, &axis, &out));
                change += side * inner_product(&dout, &out);
            }
            set(&x, i % 9, original);
            expect_close(creal(conj(along) * get(&dx, i % 9)), change / 2e-6, 1e-8);
        }
        release_all(&x, &dx, &out, &dout);
    }
}

static void nans_share_the_gradient_of_an_extreme(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(2, 4), 1, NAN, 3, NAN, 2, 2, 2, 2),
                   dout = TENSOR(TENSORK_FLOAT32, SHAPE(2), 6, 4),
                   dx = dense_tensor(TENSORK_FLOAT32, shape_of(&x));
    for (int32_t op = TENSORK_OP_MAX; op <= TENSORK_OP_MIN; op++) {
        expect_ok(tensork_reduce_grad(NULL, op, &x, TENSORK_AXES(1), &dout, &dx));
        expect_values(&dx, 0, 0, 3, 0, 3, 1, 1, 1, 1);
    }
    release_all(&x, &dout, &dx);
}

/* Such rows are transposed or widened, which must keep the order of their terms. */
static void many_narrow_rows_along_either_axis(void **state) {
    static const int32_t ops[] = {TENSORK_OP_SUM, TENSORK_OP_NORM, TENSORK_OP_MAX,
                                  TENSORK_OP_ARGMIN};
    for (int round = 0; round < rounds(160); round++) {
        start_case(round);
        const int32_t op = ops[round % COUNT(ops)], axis = one_in(2);
        const shape s = SHAPE(random_between(8, one_in(2) ? 200 : 3000), random_between(2, 33));
        const tensork_dtype dtype = TENSORK_FLOAT32 + one_in(3);
        tensork_tensor x = (one_in(2) ? dense_tensor : scattered_tensor)(dtype, s),
                       out = dense_tensor(op == TENSORK_OP_ARGMIN ? TENSORK_INT64 : dtype,
                                          SHAPE(s.dims[!axis]));
        for (int64_t i = 0; i < count_of(s); i++)
            set(&x, i, one_in(5000) ? NAN : (double)random_between(-200, 200));
        expect_ok(tensork_reduce(random_context(), op, &x, 1, &axis, &out));
        for (int64_t kept = 0; kept < s.dims[!axis]; kept++) {
            double sum = 0, squares = 0, most = -INFINITY, least = INFINITY, index = 0;
            for (int64_t i = 0; i < s.dims[axis] && !isnan(sum); i++) {
                const double v = creal(get(&x, axis ? kept * s.dims[1] + i : i * s.dims[1] + kept));
                sum += v;
                squares += v * v;
                most = v <= most ? most : v;
                index = v >= least ? index : (double)i;
                least = fmin(least, v);
            }
            const double expected[] = {sum, sqrt(squares), most, index};
            expect_close(get(&out, kept), expected[round % COUNT(ops)],
                         op == TENSORK_OP_NORM ? epsilon_of(dtype) * expected[1] : 0);
        }
        release_all(&x, &out);
    }
}

static void no_terms_and_zero_terms(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(0, 2)),
                   out = dense_tensor(x.dtype, SHAPE(2)), none = dense_tensor(x.dtype, SHAPE(0)),
                   zeros = TENSOR(x.dtype, SHAPE(2), 0, 0), one = TENSOR(x.dtype, scalar, 1);
    expect_close(reduced(NULL, TENSORK_OP_SUM, &x), 0, 0);
    expect_close(reduced(NULL, TENSORK_OP_NORM, &x), 0, 0);
    expect_close(reduced(NULL, TENSORK_OP_MEAN, &x), NAN, 0);
    expect_status(tensork_reduce(NULL, TENSORK_OP_MAX, &x, 1, (int32_t[]){0}, &out),
                  TENSORK_ERR_SHAPE);
    expect_ok(tensork_reduce(NULL, TENSORK_OP_MAX, &x, 1, (int32_t[]){1}, &none));
    expect_ok(tensork_reduce_grad(NULL, TENSORK_OP_MEAN, &x, 1, (int32_t[]){0}, &out, &x));
    expect_ok(tensork_reduce_grad(NULL, TENSORK_OP_NORM, &zeros, 0, NULL, &one, &out));
    expect_values(&out, 0, 0, 0);
    release_all(&x, &out, &none, &zeros, &one);
}

static void wrong_arguments_are_refused(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(2, 3, 4)),
                   z = dense_tensor(TENSORK_COMPLEX64, SHAPE(2, 3, 4)),
                   out = dense_tensor(TENSORK_FLOAT32, SHAPE(3)),
                   mixed = dense_tensor(TENSORK_FLOAT32, SHAPE(1, 3)),
                   places = dense_tensor(TENSORK_INT64, SHAPE(3));
    const int32_t axes[] = {-1, 0, 2, 3};
    expect_ok(tensork_reduce(NULL, TENSORK_OP_SUM, &x, 2, axes, &out));
    expect_status(tensork_reduce(NULL, TENSORK_OP_SUM, &x, 2, axes, &mixed), TENSORK_ERR_SHAPE);
    expect_status(tensork_reduce(NULL, TENSORK_OP_SUM, &x, 3, axes, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_reduce(NULL, TENSORK_OP_SUM, &x, 2, axes + 2, &out),
                  TENSORK_ERR_ARGUMENT);
    expect_status(tensork_reduce(NULL, TENSORK_OP_SUM, &x, 2, NULL, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_reduce(NULL, TENSORK_OP_SUM, &x, -1, axes, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_reduce(NULL, TENSORK_OP_ADD, &x, 2, axes, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_reduce(NULL, TENSORK_OP_SUM, &z, 2, axes, &out), TENSORK_ERR_DTYPE);
    expect_status(tensork_reduce(NULL, TENSORK_OP_MAX, &z, 2, axes, &out), TENSORK_ERR_DTYPE);
    expect_status(tensork_reduce(NULL, TENSORK_OP_MAX, &x, 2, axes, &places), TENSORK_ERR_DTYPE);
    expect_status(tensork_reduce(NULL, TENSORK_OP_ARGMAX, &x, 2, axes, &out), TENSORK_ERR_DTYPE);
    expect_status(tensork_reduce_grad(NULL, TENSORK_OP_ARGMAX, &x, 2, axes, &out, &x),
                  TENSORK_ERR_ARGUMENT);
    expect_status(tensork_reduce_grad(NULL, TENSORK_OP_SUM, &x, 2, axes, &out, &z),
                  TENSORK_ERR_DTYPE);
    expect_status(tensork_reduce_grad(NULL, TENSORK_OP_SUM, &x, 2, axes, &out, &mixed),
                  TENSORK_ERR_SHAPE);
    expect_ok(tensork_reduce_grad(NULL, TENSORK_OP_SUM, &x, 2, axes, &out, NULL));
    release_all(&x, &z, &out, &mixed, &places);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_nan_wins),
        cmocka_unit_test(the_first_of_equal_peaks_wins_in_a_long_row),
        cmocka_unit_test(the_first_nan_of_each_column_wins),
        cmocka_unit_test(norms_keep_their_range),
        cmocka_unit_test(long_sums_are_accurate),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(nans_share_the_gradient_of_an_extreme),
        cmocka_unit_test(many_narrow_rows_along_either_axis),
        cmocka_unit_test(no_terms_and_zero_terms),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

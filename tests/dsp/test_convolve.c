/* Convolution and its gradients against the defining sum. */
#include "support/heap.h"
#include "support/model.h"

enum { X, Y, OUT };

/* The operands' shapes all have out's rank here. */
typedef struct problem {
    int32_t mode, naxes, axes[TENSORK_MAX_RANK];
    bool is_convolved[TENSORK_MAX_RANK];
    shape shapes[3];
    value *values[3];
    bool has_parts[3];
} problem;

static int64_t start_of(const problem *p, int32_t axis) {
    const int64_t m = p->shapes[Y].dims[axis];
    return p->mode == TENSORK_CONV_SAME ? (m - 1) / 2 : p->mode == TENSORK_CONV_VALID ? m - 1 : 0;
}

/* A real factor has no imaginary part, so its 0 makes no NaN of an infinity. */
static value product_of(value a, bool a_has_parts, value b, bool b_has_parts) {
    return make_value(creal(a) * creal(b) - (a_has_parts && b_has_parts ? cimag(a) * cimag(b) : 0),
                      (a_has_parts ? cimag(a) * creal(b) : 0) +
                          (b_has_parts ? creal(a) * cimag(b) : 0));
}

/* Sums the terms of one element of out, or of the gradient of x or y, over the axes from `axis` on.
 * `at` holds each operand's position along the earlier axes. */
static long double complex sum_terms(const problem *p, int result, const int64_t *index,
                                     int32_t axis, const int64_t *at) {
    const int first = result == OUT ? X : OUT, second = result == Y ? X : Y;
    if (axis == p->shapes[OUT].rank) {
        const value factor = p->values[second][at[second]];
        return product_of(p->values[first][at[first]], p->has_parts[first],
                          result == OUT ? factor : conj(factor), p->has_parts[second]);
    }
    const int64_t lengths[] = {p->shapes[X].dims[axis], p->shapes[Y].dims[axis],
                               p->shapes[OUT].dims[axis]};
    const int looped = !p->is_convolved[axis] ? OUT : result == Y ? X : Y;
    long double complex sum = 0;
    for (int64_t i = 0; i < lengths[looped]; i++) {
        int64_t own[] = {lengths[X] > 1 ? i : 0, lengths[Y] > 1 ? i : 0, i};
        if (p->is_convolved[axis] && result == OUT) {
            own[OUT] = index[axis];
            own[X] = index[axis] + start_of(p, axis) - i;
        } else if (p->is_convolved[axis]) {
            own[result] = index[axis];
            own[OUT] = index[axis] + i - start_of(p, axis);
        }
        bool is_term = own[result] == index[axis];
        int64_t next[3];
        for (int k = 0; k < 3; k++) {
            is_term &= own[k] >= 0 && own[k] < lengths[k];
            next[k] = at[k] * lengths[k] + own[k];
        }
        sum += is_term ? sum_terms(p, result, index, axis + 1, next) : 0;
    }
    return sum;
}

/* Checks the first and last elements, and as many others as time allows. */
static void expect_definition(const problem *p, int result, const tensork_tensor *found,
                              double epsilon) {
    const shape s = p->shapes[result];
    const int64_t count = count_of(s);
    double volumes[3] = {1, 1, 1}, repeats = 1;
    for (int32_t axis = 0; axis < s.rank; axis++) {
        for (int k = 0; k < 3 && p->is_convolved[axis]; k++)
            volumes[k] *= (double)p->shapes[k].dims[axis];
        if (!p->is_convolved[axis] && s.dims[axis] == 1)
            repeats *= (double)p->shapes[OUT].dims[axis];
    }
    /* Elements are at most 2 in each part, which bounds the norms. */
    const double norms = 4 * sqrt(volumes[(result + 1) % 3] * volumes[(result + 2) % 3] * repeats);
    const int64_t checks = 3 + (int64_t)(200000 / (volumes[result == Y ? X : Y] * repeats + 100));
    for (int64_t i = 0; i < count && i < checks; i++) {
        const int64_t position = count <= checks ? i
                                 : i < 2         ? i * (count - 1)
                                                 : random_between(0, count - 1);
        int64_t index[TENSORK_MAX_RANK] = {0};
        for (int64_t axis = s.rank - 1, rest = position; axis >= 0; rest /= s.dims[axis--])
            index[axis] = rest % s.dims[axis];
        const value sum = sum_terms(p, result, index, 0, (int64_t[3]){0}),
                    wanted = is_complex(found->dtype) ? sum : creal(sum);
        const value got = get(found, position);
        for (int part = 0; part < 2; part++) {
            const double exact = (part ? cimag : creal)(wanted);
            expect_close((part ? cimag : creal)(got), exact,
                         isfinite(exact)
                             ? 6 * epsilon * norms + epsilon_of(found->dtype) * (fabs(exact) + 1e-4)
                             : 0);
        }
    }
}

/* Log-uniform. */
static int64_t random_length(double longest) {
    return llround(pow(longest, (random_real() + 1) / 2));
}

static problem random_problem(void) {
    const int32_t rank = (int32_t)random_between(1, one_in(10) ? 7 : 3);
    problem p = {.mode = (int32_t)random_between(TENSORK_CONV_FULL, TENSORK_CONV_CAUSAL),
                 .naxes = (int32_t)random_between(0, rank),
                 .shapes = {{rank}, {rank}, {rank}}};
    random_permutation(rank, p.axes);
    p.is_convolved[rank - 1] = p.naxes == 0;
    for (int32_t i = 0; i < p.naxes; i++) {
        p.is_convolved[p.axes[i]] = true;
        p.axes[i] -= one_in(2) ? rank : 0;
    }
    const bool is_large = one_in(5);
    const double longest = pow(is_large ? 60000 : 2000, 1.0 / rank) / (rank > 3 ? 1.5 : 1);
    for (int32_t axis = 0; axis < rank; axis++) {
        int64_t n = is_large ? random_between(1, (int64_t)longest) : random_length(longest),
                m = random_length(longest), out = n;
        if (!p.is_convolved[axis]) {
            n = one_in(3) ? 1 : out;
            m = one_in(2) ? 1 : out;
        } else if (p.mode == TENSORK_CONV_VALID) {
            n += m - 1;
        } else if (p.mode == TENSORK_CONV_FULL) {
            out += m - 1;
        }
        p.shapes[X].dims[axis] = n;
        p.shapes[Y].dims[axis] = m;
        p.shapes[OUT].dims[axis] = out;
    }
    return p;
}

/* An input may leave out leading axes along which it is broadcast. */
static shape given_shape(const problem *p, int input) {
    shape s = p->shapes[input];
    for (int32_t axis = 0; !p->is_convolved[axis] && s.dims[0] == 1 && one_in(2); axis++)
        memmove(s.dims, s.dims + 1, (size_t)--s.rank * sizeof *s.dims);
    return s;
}

static tensork_dtype random_dtype(bool has_parts, bool may_be_double) {
    const int wider = may_be_double && !one_in(4);
    return has_parts    ? TENSORK_COMPLEX64 + wider
           : one_in(10) ? (tensork_dtype)random_between(TENSORK_FLOAT16, TENSORK_BFLOAT16)
                        : TENSORK_FLOAT32 + wider;
}

static double working_epsilon(const tensork_tensor *tensors, int count) {
    double epsilon = epsilon_of(TENSORK_FLOAT32);
    for (int i = 0; i < count; i++)
        epsilon = fmin(epsilon, epsilon_of(tensors[i].dtype));
    return epsilon;
}

static void results_and_gradients_follow_the_definition(void **state) {
    for (int round = 0; round < rounds(1200); round++) {
        start_case(round);
        problem p = random_problem();
        const bool may_be_double = one_in(2), has_parts[] = {one_in(5), one_in(5)};
        const uint64_t spoilt = one_in(2) ? random_bits() : 0;
        p.has_parts[X] = has_parts[X];
        p.has_parts[Y] = has_parts[Y];
        p.has_parts[OUT] = has_parts[X] || has_parts[Y];
        tensork_tensor t[3], gradients[2];
        for (int i = X; i <= Y; i++) {
            t[i] = scattered_tensor(random_dtype(has_parts[i], may_be_double), given_shape(&p, i));
            gradients[i] = scattered_tensor(t[i].dtype, shape_of(&t[i]));
            if (spoilt)
                vary_signs(&t[i]);
            if (spoilt >> i & 1)
                put_non_finite(&t[i]);
            p.values[i] = values_of(&t[i]);
        }
        t[OUT] = scattered_tensor(random_dtype(has_parts[X] || has_parts[Y], may_be_double),
                                  p.shapes[OUT]);
        if (spoilt)
            vary_signs(&t[OUT]);
        if (spoilt >> OUT & 1)
            put_non_finite(&t[OUT]);
        p.values[OUT] = values_of(&t[OUT]);
        tensork_context *ctx = random_context();

        const int skipped = (int)random_between(0, 7);
        char *before[] = {snapshot(&gradients[X]), snapshot(&gradients[Y]), snapshot(&t[OUT])};
        expect_ok(tensork_convolve_grad(ctx, &t[X], &t[Y], p.mode, p.naxes, p.axes, &t[OUT],
                                        skipped == X ? NULL : &gradients[X],
                                        skipped == Y ? NULL : &gradients[Y]));
        expect_ok(tensork_convolve(ctx, &t[X], &t[Y], p.mode, p.naxes, p.axes, &t[OUT]));
        for (int i = X; i <= OUT; i++) {
            const tensork_tensor *result = i == OUT ? &t[OUT] : &gradients[i];
            expect_only_elements_changed(result, before[i]);
            if (i == OUT || i != skipped)
                expect_definition(&p, i, result, working_epsilon(t, 3));
        }
        for (int i = X; i <= OUT; i++)
            free(p.values[i]);
        release_all(&t[X], &t[Y], &t[OUT], &gradients[X], &gradients[Y]);
    }
}

/* The identity takes in every element, where the sums above are sampled. */
static void gradients_are_adjoints(void **state) {
    for (int round = 0; round < rounds(300); round++) {
        start_case(round);
        const problem p = random_problem();
        const tensork_dtype dtype = one_in(3) ? TENSORK_COMPLEX128 : TENSORK_FLOAT64;
        tensork_tensor x = dense_tensor(dtype, p.shapes[X]), dx = tensork_empty_like(NULL, &x),
                       y = dense_tensor(dtype, p.shapes[Y]), dy = tensork_empty_like(NULL, &y),
                       dout = dense_tensor(dtype, p.shapes[OUT]),
                       out = tensork_empty_like(NULL, &dout);
        expect_ok(tensork_convolve(random_context(), &x, &y, p.mode, p.naxes, p.axes, &out));
        expect_ok(tensork_convolve_grad(random_context(), &x, &y, p.mode, p.naxes, p.axes, &dout,
                                        &dx, &dy));
        const double wanted = inner_product(&out, &dout),
                     size = sqrt(inner_product(&out, &out) * inner_product(&dout, &dout));
        expect_close(inner_product(&x, &dx), wanted, 1e-13 * (size + 100));
        expect_close(inner_product(&y, &dy), wanted, 1e-13 * (size + 100));
        release_all(&x, &dx, &y, &dy, &dout, &out);
    }
}

static void modes_are_scipys(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(5), 1, 2, 3, 4, 5),
                   y = TENSOR(TENSORK_FLOAT32, SHAPE(4), 1, 10, 100, 1000),
                   out = dense_tensor(TENSORK_FLOAT32, SHAPE(8));
    const tensork_tensor five = tensork_view_slice(&out, 0, 0, 5, 1),
                         two = tensork_view_slice(&out, 0, 0, 2, 1);
    expect_ok(tensork_convolve(NULL, &x, &y, TENSORK_CONV_FULL, 0, NULL, &out));
    expect_values(&out, 1e-2, 1, 12, 123, 1234, 2345, 3450, 4500, 5000);
    expect_ok(tensork_convolve(NULL, &x, &y, TENSORK_CONV_SAME, 0, NULL, &five));
    expect_values(&five, 1e-2, 12, 123, 1234, 2345, 3450);
    expect_ok(tensork_convolve(NULL, &x, &y, TENSORK_CONV_VALID, 0, NULL, &two));
    expect_values(&two, 1e-2, 1234, 2345);

    expect_status(tensork_convolve(NULL, &y, &x, TENSORK_CONV_VALID, 0, NULL, &two),
                  TENSORK_ERR_SHAPE);
    expect_message("pass the longer as x");
    expect_status(tensork_convolve(NULL, &x, &y, TENSORK_CONV_FULL, 0, NULL, &five),
                  TENSORK_ERR_SHAPE);
    expect_status(tensork_convolve(NULL, &x, &y, 0, 0, NULL, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_convolve(NULL, &x, &y, TENSORK_CONV_FULL, TENSORK_AXES(1), &out),
                  TENSORK_ERR_ARGUMENT);
    const tensork_tensor scalar = tensork_view_select(&y, 0, 0),
                         empty = tensork_view_slice(&y, 0, 0, 0, 1),
                         endless = tensork_view_broadcast(&scalar, TENSORK_DIMS(INT64_C(1) << 50));
    expect_status(tensork_convolve(NULL, &x, &scalar, TENSORK_CONV_SAME, 0, NULL, &five),
                  TENSORK_ERR_SHAPE);
    expect_status(tensork_convolve(NULL, &x, &empty, TENSORK_CONV_SAME, 0, NULL, &five),
                  TENSORK_ERR_SHAPE);
    expect_status(tensork_convolve(NULL, &x, &endless, TENSORK_CONV_SAME, 0, NULL, &five),
                  TENSORK_ERR_LIMIT);

    const tensork_tensor no_rows = tensork_view_broadcast(&x, TENSORK_DIMS(0, 5));
    tensork_tensor dy = dense_tensor(TENSORK_FLOAT32, SHAPE(4));
    expect_ok(
        tensork_convolve_grad(NULL, &no_rows, &y, TENSORK_CONV_SAME, 0, NULL, &no_rows, NULL, &dy));
    expect_values(&dy, 0, 0, 0, 0, 0);

    expect_ok(tensork_convolve(NULL, &x, &y, TENSORK_CONV_CAUSAL, 0, NULL, &x));
    expect_values(&x, 1e-2, 1, 12, 123, 1234, 2345);
    release_all(&x, &y, &out, &dy);
}

static void a_bad_value_stays_in_its_row(void **state) {
    for (int round = 0; round < rounds(60); round++) {
        start_case(round);
        const int64_t n = random_length(1000), bad = random_between(0, 36);
        tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(37, n)),
                       y = dense_tensor(TENSORK_FLOAT32, SHAPE(random_length(500)));
        set(&x, bad * n, INFINITY);
        expect_ok(tensork_convolve(random_context(), &x, &y, TENSORK_CONV_CAUSAL, 0, NULL, &x));
        assert_false(isfinite(creal(get(&x, bad * n))));
        for (int64_t i = 0; i < 37 * n; i++)
            assert_true(i / n == bad || isfinite(creal(get(&x, i))));
        release_all(&x, &y);
    }
}

/* Returns the peak of scratch. The taps' gradient is a long sum of equal terms, which must not
 * drift. */
static int64_t filter_a_constant(int64_t samples, int64_t taps) {
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 1);
    tensork_tensor x = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(samples + taps - 1)),
                   out = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(samples)),
                   y = dense_tensor(TENSORK_FLOAT32, SHAPE(taps));
    expect_ok(tensork_fill(NULL, 0.1, &x));
    expect_ok(tensork_convolve(ctx, &x, &y, TENSORK_CONV_VALID, 0, NULL, &out));
    expect_ok(tensork_fill(NULL, 1, &out));
    expect_ok(tensork_convolve_grad(ctx, &x, &y, TENSORK_CONV_VALID, 0, NULL, &out, NULL, &y));
    for (int64_t i = 0; i < taps; i++)
        expect_close(get(&y, i) / (double)samples, 0.1, 1e-7);
    tensork_context_destroy(ctx);
    release_all(&x, &out, &y);
    return h.peak_bytes;
}

static void short_filters_need_little_scratch(void **state) {
    for (int64_t taps = 3; taps < 400; taps *= 10)
        assert_true(filter_a_constant(rounds(4000000) + 200000, taps) < 400000);
}

static void a_nan_reaches_only_its_own_results(void **state) {
    tensork_tensor x = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(20000)),
                   taps = dense_tensor(TENSORK_FLOAT32, SHAPE(200));
    expect_ok(tensork_fill(NULL, 1, &x));
    set(&x, 10000, NAN);
    expect_ok(tensork_convolve(NULL, &x, &taps, TENSORK_CONV_CAUSAL, 0, NULL, &x));
    for (int64_t i = 0; i < 20000; i++)
        assert_int_equal(!isfinite(creal(get(&x, i))), i >= 10000 && i < 10200);
    /* Term by term, this would take minutes. */
    tensork_tensor all = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(200000));
    expect_ok(tensork_fill(NULL, INFINITY, &all));
    expect_ok(tensork_convolve(NULL, &all, &all, TENSORK_CONV_SAME, 0, NULL, &all));
    for (int64_t i = 0; i < 200000; i += 999)
        expect_close(get(&all, i), INFINITY, 0);
    release_all(&x, &taps, &all);
}

static void any_number_of_infinite_terms_keep_their_sign(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(5000)),
                   taps = dense_tensor(TENSORK_FLOAT32, SHAPE(1000)),
                   out = dense_tensor(TENSORK_FLOAT32, SHAPE(5999));
    const tensork_tensor some = tensork_view_slice(&x, 0, 2000, 2600, 1);
    expect_ok(tensork_fill(NULL, -INFINITY, &some));
    expect_ok(tensork_fill(NULL, 0.001, &taps));
    expect_ok(tensork_convolve(NULL, &x, &taps, TENSORK_CONV_FULL, 0, NULL, &out));
    for (int64_t i = 0; i < 5999; i++)
        if (i >= 2000 && i < 3599)
            expect_close(get(&out, i), -INFINITY, 0);
        else
            assert_true(isfinite(creal(get(&out, i))));
    release_all(&x, &taps, &out);
}

/* Signs alternate in both inputs, so all terms of a result agree, but for that of one zero tap. */
static void one_zero_factor_shows_among_a_million(void **state) {
    const int64_t n = 1000 + rounds(1500000), zero = n - 100;
    tensork_tensor x = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(n)),
                   y = tensork_empty_like(NULL, &x);
    for (int64_t i = 0; i < n; i++) {
        ((float *)x.data)[i] = i % 2 ? -INFINITY : INFINITY;
        ((float *)y.data)[i] = (float)(i == zero ? 0 : i % 2 ? -3 : 2);
    }
    expect_ok(tensork_convolve(NULL, &x, &y, TENSORK_CONV_CAUSAL, 0, NULL, &x));
    for (int64_t i = 0; i < n; i++)
        expect_close(((float *)x.data)[i], i >= zero ? NAN : i % 2 ? -INFINITY : INFINITY, 0);
    release_all(&x, &y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_and_gradients_follow_the_definition),
        cmocka_unit_test(gradients_are_adjoints),
        cmocka_unit_test(modes_are_scipys),
        cmocka_unit_test(a_bad_value_stays_in_its_row),
        cmocka_unit_test(short_filters_need_little_scratch),
        cmocka_unit_test(a_nan_reaches_only_its_own_results),
        cmocka_unit_test(any_number_of_infinite_terms_keep_their_sign),
        cmocka_unit_test(one_zero_factor_shows_among_a_million),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

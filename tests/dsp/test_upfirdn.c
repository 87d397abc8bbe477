/* Resampling and its gradient against the defining sum. */
#include "support/model.h"

typedef struct problem {
    int64_t up, down, start;
    int32_t axis;
    tensork_tensor x, taps, out;
} problem;

/* Log-uniform. */
static int64_t random_up_to(double most) {
    return llround(pow(most, (random_real() + 1) / 2));
}

static tensork_dtype random_dtype(bool has_parts) {
    return has_parts ? TENSORK_COMPLEX64 + one_in(3) : random_signal_dtype();
}

/* Long dense signals with many taps for each result, which go by dot products where they lie. */
static problem random_decimation(void) {
    problem p = {random_between(1, 3), .down = random_between(4, 40)};
    const tensork_dtype dtype = (tensork_dtype)random_between(TENSORK_FLOAT32, TENSORK_COMPLEX128);
    const int64_t n = random_between(3000, 15000), m = p.up * random_between(64, 150) + one_in(2),
                  channels = is_complex(dtype) ? 1 : random_between(1, 2);
    p.start = random_between(0, m);
    p.x = dense_tensor(dtype, SHAPE(n, channels));
    p.out = dense_tensor(dtype, SHAPE((n * p.up + m) / p.down, channels));
    p.taps = scattered_tensor(is_double(dtype) ? TENSORK_FLOAT64 : TENSORK_FLOAT32, SHAPE(m));
    return p;
}

static problem random_problem(void) {
    if (one_in(25))
        return random_decimation();
    const double rates = one_in(20) ? 1 << 24 : one_in(4) ? 500 : 6;
    problem p = {random_up_to(rates), random_up_to(rates)};
    shape s = random_shape(4, one_in(3) ? 300 : 12);
    if (s.rank == 0)
        s = SHAPE(1);
    p.axis = (int32_t)random_between(0, s.rank - 1);
    s.dims[p.axis] = 1;
    const double longest = 3 + 20000 / (double)(count_of(s) + 1);
    const bool has_long_filter = one_in(5);
    const int64_t n = random_up_to(has_long_filter ? fmin(longest, 200) : longest) - one_in(30),
                  m = random_up_to(has_long_filter ? 20000 : fmin(10.0 * (double)p.up + 40, 3000));
    p.start = one_in(2) ? (m - 1) / 2 : random_between(-2 * p.down - 3, m + n * p.up / 2);
    const bool has_parts = one_in(5);
    s.dims[p.axis] = n;
    p.x = (one_in(2) ? scattered_tensor : dense_tensor)(random_dtype(has_parts), s);
    const int64_t results = (n * p.up + m) / p.down + random_between(0, 3);
    s.dims[p.axis] = (int64_t)fmin((double)results, longest);
    p.out = (one_in(2) ? scattered_tensor : dense_tensor)(random_dtype(has_parts), s);
    p.taps = scattered_tensor(random_signal_dtype(), SHAPE(m));
    return p;
}

/* Element `position` of out, or of dx. */
static void expect_sum(const problem *p, bool is_gradient, const value *inputs, const value *taps,
                       int64_t position) {
    const tensork_tensor *result = is_gradient ? &p->x : &p->out,
                         *input = is_gradient ? &p->out : &p->x;
    int64_t inner = 1;
    for (int32_t axis = p->axis + 1; axis < result->rank; axis++)
        inner *= result->dims[axis];
    const int64_t own = position / inner % result->dims[p->axis], length = input->dims[p->axis],
                  first =
                      position / inner / result->dims[p->axis] * length * inner + position % inner;
    double parts[2] = {0, 0}, size = 0, terms = 0;
    for (int64_t i = 0; i < length; i++) {
        const int64_t j =
            p->start + (is_gradient ? i * p->down - own * p->up : own * p->down - i * p->up);
        if (j < 0 || j >= p->taps.dims[0])
            continue;
        parts[0] += creal(taps[j]) * creal(inputs[first + i * inner]);
        parts[1] +=
            is_complex(input->dtype) ? creal(taps[j]) * cimag(inputs[first + i * inner]) : 0;
        for (int part = 0; part < 2; part++) {
            const double term = creal(taps[j]) * (part ? cimag : creal)(inputs[first + i * inner]);
            size += isfinite(term) ? fabs(term) : 0;
        }
        terms++;
    }
    const bool in_double =
        is_double(p->x.dtype) || is_double(p->out.dtype) || is_double(p->taps.dtype);
    const double tolerance =
        (2 + sqrt(terms)) * epsilon_of(in_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32) * size +
        epsilon_of(result->dtype) * (size + (terms > 0) * 1e-4);
    const value found = get(result, position);
    for (int i = 0; i < 2; i++)
        expect_close((i ? cimag : creal)(found), parts[i], isfinite(parts[i]) ? tolerance : 0);
}

static void results_and_gradients_follow_the_definition(void **state) {
    for (int round = 0; round < rounds(3000); round++) {
        start_case(round);
        problem p = random_problem();
        const bool is_gradient = round % 2;
        const tensork_tensor *result = is_gradient ? &p.x : &p.out,
                             *input = is_gradient ? &p.out : &p.x;
        const uint64_t spoilt = one_in(3) ? random_bits() : 0;
        for (int i = 0; spoilt && i < 2; i++) {
            vary_signs(i ? input : &p.taps);
            if (spoilt >> i & 1)
                put_non_finite(i ? input : &p.taps);
        }
        value *inputs = values_of(input), *taps = values_of(&p.taps);
        char *before = snapshot(result);
        expect_ok((is_gradient ? tensork_upfirdn_grad
                               : tensork_upfirdn)(random_context(), input, &p.taps, p.up, p.down,
                                                  p.start, p.axis - one_in(2) * p.x.rank, result));
        expect_only_elements_changed(result, before);
        const int64_t count = tensork_numel(result),
                      checks = 50 + 300000 / (input->dims[p.axis] + 30);
        for (int64_t i = 0; i < count && i < checks; i++)
            expect_sum(&p, is_gradient, inputs, taps,
                       count <= checks ? i
                       : i < 2         ? i * (count - 1)
                                       : random_between(0, count - 1));
        free(inputs);
        free(taps);
        release_all(&p.x, &p.taps, &p.out);
    }
}

static void known_results_and_refusals(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(4), 1, 2, 3, 4),
                   taps = TENSOR(TENSORK_FLOAT32, SHAPE(3), 0.5, 1, 0.5),
                   out = dense_tensor(TENSORK_FLOAT32, SHAPE(9)),
                   pairs = dense_tensor(TENSORK_COMPLEX64, SHAPE(3));
    expect_ok(tensork_upfirdn(NULL, &x, &taps, 2, 1, 0, 0, &out));
    expect_values(&out, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 2);
    expect_ok(tensork_upfirdn(NULL, &x, &taps, 2, 3, 1, -1, &x));
    expect_values(&x, 0, 1, 2.5, 4, 0);
    expect_ok(tensork_upfirdn(NULL, &x, &taps, 1 << 24, 1 << 24, -(INT64_C(1) << 48), 0, &x));
    expect_values(&x, 0, 0, 0, 0, 0);

    expect_status(tensork_upfirdn(NULL, &x, &taps, 0, 1, 0, 0, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_upfirdn(NULL, &x, &taps, 1, (1 << 24) + 1, 0, 0, &out),
                  TENSORK_ERR_ARGUMENT);
    expect_status(tensork_upfirdn(NULL, &x, &taps, 1, 1, INT64_MIN, 0, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_upfirdn(NULL, &x, &taps, 1, 1, 0, 1, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_upfirdn(NULL, &x, &pairs, 1, 1, 0, 0, &out), TENSORK_ERR_DTYPE);
    expect_status(tensork_upfirdn(NULL, &pairs, &taps, 1, 1, 0, 0, &out), TENSORK_ERR_DTYPE);
    const tensork_tensor none = tensork_view_slice(&taps, 0, 0, 0, 1),
                         square = tensork_view_reshape(&out, TENSORK_DIMS(3, 3));
    expect_status(tensork_upfirdn(NULL, &x, &none, 1, 1, 0, 0, &out), TENSORK_ERR_SHAPE);
    expect_status(tensork_upfirdn(NULL, &x, &square, 1, 1, 0, 0, &x), TENSORK_ERR_SHAPE);
    expect_status(tensork_upfirdn_grad(NULL, &x, &taps, 1, 1, 0, 0, &square), TENSORK_ERR_SHAPE);
    release_all(&x, &taps, &out, &pairs);
}

static void infinite_taps_meet_only_the_samples_that_exist(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(3), 1, INFINITY, 1),
                   out = dense_tensor(TENSORK_FLOAT32, SHAPE(6));
    expect_ok(tensork_upfirdn(NULL, &x, &x, 1, 1, 0, 0, &out));
    expect_values(&out, 0, 1, INFINITY, INFINITY, INFINITY, 1, 0);
    release_all(&x, &out);

    x = dense_tensor(TENSORK_FLOAT32, SHAPE(100000));
    tensork_tensor taps = dense_tensor(TENSORK_FLOAT32, SHAPE(20));
    expect_ok(tensork_fill(NULL, 1, &x));
    expect_ok(tensork_fill(NULL, INFINITY, &taps));
    expect_ok(tensork_upfirdn(NULL, &x, &taps, 1, 1, 0, 0, &x));
    for (int64_t i = 0; i < 100000; i++)
        expect_close(get(&x, i), INFINITY, 0);
    release_all(&x, &taps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_and_gradients_follow_the_definition),
        cmocka_unit_test(known_results_and_refusals),
        cmocka_unit_test(infinite_taps_meet_only_the_samples_that_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

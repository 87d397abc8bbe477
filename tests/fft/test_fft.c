/* The six FFT kernels against the DFT's definition, and the gradients against the transforms. */
#include "support/fft_problems.h"

static void small_problems_of_every_kind(void **state) {
    for (int round = 0; round < rounds(4000); round++) {
        start_case(round);
        shape signal = {(int32_t)random_between(1, round % 50 ? 4 : 10), {0}};
        for (int32_t axis = 0; axis < signal.rank; axis++)
            signal.dims[axis] =
                random_between(1, (int64_t)pow(1500, 1.0 / (signal.rank + 0.5)) + 1);
        const problem p = random_problem(signal, true);
        check_problem(&p);
    }
}

/* On one shape, problems that differ in a single option or stride soon follow each other. */
static void similar_problems_get_their_own_schedules(void **state) {
    for (int round = 0; round < rounds(6000); round++) {
        start_case(round);
        const problem p = random_problem(SHAPE(2, 2), one_in(4));
        check_problem(&p);
    }
}

/* One axis is long enough for any method but the longest lines', and lies any way. */
static void problems_of_every_method(void **state) {
    for (int round = 0; round < rounds(500); round++) {
        start_case(round);
        const int64_t n = random_between(16, one_in(8) ? 700 : 200), lines = random_between(1, 20);
        const problem p = random_problem(one_in(2) ? SHAPE(lines, n) : SHAPE(n, lines), one_in(3));
        check_problem(&p);
    }
}

static void problems_with_tiles_phases_and_threads(void **state) {
    const shape signals[] = {SHAPE(40, 32, 32), SHAPE(3, 70, 94),  SHAPE(30, 5, 16, 20),
                             SHAPE(130, 128),   SHAPE(64, 17, 64), SHAPE(500, 3, 4, 6)};
    for (int round = 0; round < rounds(90); round++) {
        start_case(round);
        const problem p = random_problem(signals[round % COUNT(signals)], one_in(3));
        check_problem(&p);
    }
}

/* Too large for the definition, but an impulse's spectrum is known, and the rest is linearity. */
static void volumes_beyond_the_cache(void **state) {
    const shape signals[] = {SHAPE(48, 96, 160), SHAPE(2, 700, 600), SHAPE(40000, 18),
                             SHAPE(700, 900)};
    for (int round = 0; round < rounds(2 * COUNT(signals)); round++) {
        start_case(round);
        const shape s = signals[round % COUNT(signals)];
        const tensork_fft_opts opts = {.naxes = s.rank, .axes = {0, 1, 2}};
        shape half = s;
        half.dims[s.rank - 1] = s.dims[s.rank - 1] / 2 + 1;
        tensork_tensor x = dense_tensor(TENSORK_FLOAT64, s),
                       back = scattered_tensor(TENSORK_FLOAT64, s),
                       spectrum = scattered_tensor(TENSORK_COMPLEX128, half);
        expect_ok(tensork_fft_r2c(random_context(), &x, &opts, &spectrum));
        expect_ok(tensork_fft_c2r(random_context(), &spectrum, &opts, &back));
        for (int64_t i = 0; i < count_of(s); i++)
            expect_close(get(&back, i), get(&x, i), 1e-14);

        const int64_t impulse = random_between(0, count_of(s) - 1);
        expect_ok(tensork_fill(NULL, 0, &x));
        set(&x, impulse, 1);
        expect_ok(tensork_fft_r2c(random_context(), &x, &opts, &spectrum));
        for (int64_t i = 0; i < count_of(half); i++) {
            double turns = 0;
            for (int64_t axis = s.rank - 1, j = impulse, k = i; axis >= 0;
                 j /= s.dims[axis], k /= half.dims[axis--])
                turns += (double)(j % s.dims[axis] * (k % half.dims[axis]) % s.dims[axis]) /
                         (double)s.dims[axis];
            expect_close(get(&spectrum, i), cexp(-2 * M_PI * I * turns), 1e-14);
        }
        release_all(&x, &back, &spectrum);
    }
}

/* The loss is Re<dout, F x>, so nudging one element moves it by that element's gradient. */
static void gradients_match_finite_differences(void **state) {
    for (int round = 0; round < rounds(150); round++) {
        start_case(round);
        problem p = random_problem(SHAPE(random_between(1, 4), random_between(1, 6)), true);
        p.in_dtype = is_complex(p.in_dtype) ? TENSORK_COMPLEX128 : TENSORK_FLOAT64;
        p.out_dtype = is_complex(p.out_dtype) ? TENSORK_COMPLEX128 : TENSORK_FLOAT64;
        tensork_tensor x = dense_tensor(p.in_dtype, p.in), dx = dense_tensor(p.in_dtype, p.in);
        tensork_tensor out = dense_tensor(p.out_dtype, p.out),
                       dout = dense_tensor(p.out_dtype, p.out);
        expect_ok(gradients[p.kind](NULL, &dout, &p.opts, &dx));
        for (int64_t i = 0; i < count_of(p.in); i++) {
            const value nudge = is_complex(p.in_dtype) ? cexp(I * (double)i) : 1;
            expect_ok(transforms[p.kind](NULL, &x, &p.opts, &out));
            const double loss = inner_product(&dout, &out);
            set(&x, i, get(&x, i) + nudge);
            expect_ok(transforms[p.kind](NULL, &x, &p.opts, &out));
            expect_close(inner_product(&dout, &out) - loss, creal(conj(get(&dx, i)) * nudge),
                         1e-12);
        }
        release_all(&x, &dx, &out, &dout);
    }
}

static void a_two_sided_spectrum_is_exactly_hermitian(void **state) {
    for (int round = 0; round < rounds(400); round++) {
        start_case(round);
        const shape s =
            round < 20 ? SHAPE(1, 1, 34)
                       : SHAPE(random_between(1, 6), random_between(1, 12), random_between(1, 40));
        tensork_fft_opts opts = {.naxes = round < 20 ? 3 : (int32_t)random_between(1, 3),
                                 .flags = TENSORK_FFT_TWOSIDED};
        random_permutation(3, opts.axes);
        tensork_tensor x = scattered_tensor(TENSORK_FLOAT32, s),
                       y = scattered_tensor(TENSORK_COMPLEX64, s);
        for (int64_t i = 0; round < 20 && i < count_of(s); i++)
            set(&x, i, (double)(i % 5));
        expect_ok(tensork_fft_r2c(random_context(), &x, &opts, &y));
        for (int64_t i = 0; i < count_of(s); i++) {
            int64_t k[] = {i / s.dims[2] / s.dims[1], i / s.dims[2] % s.dims[1], i % s.dims[2]};
            for (const int32_t *axis = opts.axes; axis < opts.axes + opts.naxes; axis++)
                k[*axis] = (s.dims[*axis] - k[*axis]) % s.dims[*axis];
            expect_close(get(&y, (k[0] * s.dims[1] + k[1]) * s.dims[2] + k[2]), conj(get(&y, i)),
                         0);
        }
        release_all(&x, &y);
    }
}

/* A change of costs could otherwise leave a method unused, and so untested. */
static void every_method_runs(void **state) {
    static const char *const methods[] = {
        "matrix",       "one butterfly", "in registers", "folded",    ": levels",
        "split levels", "short rows",    "transposed",   ": Rader ",  "halved",
        "as complex",   "four-step",     "Bluestein",    ": columns", ": Rader columns",
        "even columns", "odd columns",   "real Rader"};
    static const int64_t lengths[] = {2,   3,   6,   8,   9,    15,   16,   17,
                                      34,  51,  64,  97,  120,  121,  143,  225,
                                      257, 272, 514, 899, 1009, 1028, 1201, 1366};
    bool has_run[COUNT(methods)] = {false};
    int64_t isa = 0;
    expect_ok(tensork_context_get(NULL, TENSORK_OPT_ISA, &isa));
    /* On 16-byte vectors, another method beats taking a real line as a complex one. */
    const bool has_wide_vectors = isa == TENSORK_ISA_AVX2 || isa == TENSORK_ISA_AVX512;
    for (int i = 0; i < context_count() * COUNT(lengths) * 3; i++) {
        start_case(i);
        tensork_context *ctx = context_at(i / 3 / COUNT(lengths));
        const int64_t n = lengths[i / 3 % COUNT(lengths)];
        const int32_t axis = i % 3 != 2;
        for (int32_t kind = TENSORK_FFT_C2C; kind <= TENSORK_FFT_R2C; kind++) {
            problem p = {kind, {.naxes = 1, .axes = {axis}}, {n}, .out_dtype = TENSORK_COMPLEX64};
            p.in = p.out = axis ? SHAPE(i % 3 ? 16 : 1, n) : SHAPE(n, 16);
            p.out.dims[axis] = kind == TENSORK_FFT_C2C ? n : n / 2 + 1;
            tensork_tensor x = dense_tensor(kind == TENSORK_FFT_C2C ? p.out_dtype : TENSORK_FLOAT32,
                                            p.in),
                           out = dense_tensor(p.out_dtype, p.out);
            tensork_plan *plan = NULL;
            char text[500];
            expect_ok(tensork_fft_plan(ctx, kind, &x, &p.opts, &out, &plan));
            assert_true(tensork_plan_format(plan, text, sizeof text) < sizeof text);
            bool is_new = false;
            for (int m = 0; m < COUNT(methods); m++) {
                is_new |= !has_run[m] && strstr(text, methods[m]);
                has_run[m] |= strstr(text, methods[m]) != NULL;
            }
            if (is_new) {
                expect_ok(tensork_plan_run(plan, tensork_data(&x), tensork_data(&out), NULL));
                expect_result(&p, &out, by_definition(&p, &x));
            }
            tensork_plan_destroy(plan);
            release_all(&x, &out);
        }
    }
    for (int m = 0; m < COUNT(methods); m++)
        if (!has_run[m] && (has_wide_vectors || strcmp(methods[m], "as complex") != 0))
            fail_msg("no plan used \"%s\"", methods[m]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_problems_of_every_kind),
        cmocka_unit_test(similar_problems_get_their_own_schedules),
        cmocka_unit_test(problems_of_every_method),
        cmocka_unit_test(problems_with_tiles_phases_and_threads),
        cmocka_unit_test(volumes_beyond_the_cache),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(a_two_sided_spectrum_is_exactly_hermitian),
        cmocka_unit_test(every_method_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

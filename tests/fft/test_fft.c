/* The six FFT kernels against the DFT's definition, and the gradients against the transforms. */
#include "support/model.h"

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#endif

typedef long double complex precise;
typedef tensork_status (*fft_fn)(tensork_context *, const tensork_tensor *,
                                 const tensork_fft_opts *, const tensork_tensor *);

static const fft_fn transforms[] = {NULL, tensork_fft_c2c, tensork_fft_r2c, tensork_fft_c2r};
static const fft_fn gradients[] = {NULL, tensork_fft_c2c_grad, tensork_fft_r2c_grad,
                                   tensork_fft_c2r_grad};

typedef struct problem {
    int32_t kind;
    tensork_fft_opts opts;
    int64_t lengths[TENSORK_MAX_RANK]; /* per listed axis */
    shape in, out;
    tensork_dtype in_dtype, out_dtype;
} problem;

/* ---- The definition ---- */

/* Replaces *data, of shape *s, by the first `kept` bins of its length-n DFT along an axis. A
 * Hermitian input is mirrored to full length first. */
static void dft_along(precise **data, shape *s, int32_t axis, int64_t n, int64_t kept, int sign,
                      bool is_hermitian) {
    const int64_t given = s->dims[axis], total = count_of(*s);
    int64_t inner = 1;
    for (int32_t other = axis + 1; other < s->rank; other++)
        inner *= s->dims[other];
    s->dims[axis] = kept;
    precise *roots = allocate((size_t)n * sizeof *roots),
            *result = allocate((size_t)count_of(*s) * sizeof *result);
    for (int64_t k = 0; k < n; k++)
        roots[k] = cexpl(sign * 2 * acosl(-1) * I * k / n);
    for (int64_t line = 0; line < total / given; line++) {
        const precise *in = *data + line / inner * given * inner + line % inner;
        precise *out = result + line / inner * kept * inner + line % inner;
        for (int64_t j = 0; j < n; j++) {
            const int64_t source = is_hermitian && 2 * j > n ? n - j : j;
            const precise term = source >= given ? 0
                                 : source == j   ? in[j * inner]
                                                 : conjl(in[source * inner]);
            for (int64_t k = 0; k < kept; k++)
                out[k * inner] += term * roots[j * k % n];
        }
    }
    free(roots);
    free(*data);
    *data = result;
}

static precise *by_definition(const problem *p, const tensork_tensor *x) {
    const bool is_inverse =
        p->opts.direction ? p->opts.direction == TENSORK_FFT_INVERSE : p->kind == TENSORK_FFT_C2R;
    shape s = p->in;
    precise *data = allocate((size_t)count_of(s) * sizeof *data);
    for (int64_t i = 0; i < count_of(s); i++)
        data[i] = get(x, i);
    long double points = 1;
    for (int32_t i = 0; i < p->opts.naxes; i++) {
        const int32_t axis = (p->opts.axes[i] + s.rank) % s.rank;
        dft_along(&data, &s, axis, p->lengths[i], p->out.dims[axis], is_inverse ? 1 : -1,
                  p->kind == TENSORK_FFT_C2R && i == p->opts.naxes - 1);
        points *= p->lengths[i];
    }
    const long double divisor = p->opts.norm == TENSORK_NORM_ORTHO ? sqrtl(points)
                                : is_inverse == (p->opts.norm == TENSORK_NORM_BACKWARD) ? points
                                                                                        : 1;
    for (int64_t i = 0; i < count_of(s); i++)
        data[i] = (p->kind == TENSORK_FFT_C2R ? creall(data[i]) : data[i]) / divisor;
    return data;
}

/* ---- Random problems ---- */

static problem random_problem(shape signal, bool resizes) {
    static const int32_t directions[] = {TENSORK_FFT_DEFAULT, TENSORK_FFT_FORWARD,
                                         TENSORK_FFT_INVERSE};
    static const int32_t norms[] = {TENSORK_NORM_BACKWARD, TENSORK_NORM_ORTHO,
                                    TENSORK_NORM_FORWARD};
    problem p = {.kind = (int32_t)random_between(TENSORK_FFT_C2C, TENSORK_FFT_C2R),
                 .in = signal,
                 .out = signal};
    p.opts = (tensork_fft_opts){.naxes = (int32_t)random_between(1, signal.rank),
                                .direction = directions[random_between(0, 2)],
                                .norm = norms[random_between(0, 2)]};
    p.opts.flags = p.kind == TENSORK_FFT_R2C && one_in(4) ? TENSORK_FFT_TWOSIDED : 0;
    random_permutation(signal.rank, p.opts.axes);
    for (int32_t i = 0; i < p.opts.naxes; i++) {
        const int32_t axis = p.opts.axes[i];
        const int64_t n = p.lengths[i] = signal.dims[axis];
        if (i == p.opts.naxes - 1 && p.kind != TENSORK_FFT_C2C && !p.opts.flags)
            (p.kind == TENSORK_FFT_R2C ? &p.out : &p.in)->dims[axis] = n / 2 + 1;
        if (resizes && one_in(3)) {
            p.opts.sizes[i] = n;
            p.in.dims[axis] = random_between(1, n + 3);
        }
        p.opts.axes[i] -= one_in(2) ? signal.rank : 0;
    }
    const bool in_double = one_in(2);
    const tensork_dtype spectrum = in_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    const tensork_dtype real =
        in_double   ? TENSORK_FLOAT64
        : one_in(4) ? (tensork_dtype)random_between(TENSORK_FLOAT16, TENSORK_BFLOAT16)
                    : TENSORK_FLOAT32;
    p.in_dtype = p.kind == TENSORK_FFT_R2C ? real : spectrum;
    p.out_dtype = p.kind == TENSORK_FFT_C2R ? real : spectrum;
    return p;
}

/* A small multiple of rounding in the working precision, and one rounding to the output's. */
static double tolerance_for(tensork_dtype dtype, double largest) {
    return (8 * epsilon_of(is_double(dtype) ? TENSORK_FLOAT64 : TENSORK_FLOAT32) +
            epsilon_of(dtype)) *
               largest +
           (dtype == TENSORK_FLOAT16 ? 0x1p-24 : 0);
}

/* Frees `expected`. */
static void expect_result(const problem *p, const tensork_tensor *out, precise *expected) {
    double largest = 0;
    for (int64_t i = 0; i < count_of(p->out); i++)
        largest = fmax(largest, (double)cabsl(expected[i]));
    for (int64_t i = 0; i < count_of(p->out); i++)
        expect_close(get(out, i), (value)expected[i],
                     tolerance_for(out->dtype, count_of(p->out) < 8 ? largest + 4 : largest));
    free(expected);
}

static void check_transform(const problem *p, const tensork_tensor *x, const tensork_tensor *out) {
    precise *expected = by_definition(p, x);
    char *out_before = snapshot(out), *in_before = x == out ? NULL : snapshot(x);
    expect_ok(transforms[p->kind](random_context(), x, &p->opts, out));
    expect_result(p, out, expected);
    expect_only_elements_changed(out, out_before);
    if (in_before)
        expect_unchanged(x, in_before);
}

/* The transform is linear, so Re<g, F x> = Re<F* g, x> for all g and x. */
static void check_adjoint(const problem *p, const tensork_tensor *x, const tensork_tensor *out) {
    tensork_tensor dout = scattered_tensor(p->out_dtype, p->out),
                   dx = scattered_tensor(p->in_dtype, p->in);
    char *before = snapshot(&dx);
    expect_ok(gradients[p->kind](random_context(), &dout, &p->opts, &dx));
    expect_only_elements_changed(&dx, before);
    const double sizes = 2 * (sqrt(inner_product(out, out)) + sqrt(inner_product(&dx, &dx))) + 4;
    expect_close(inner_product(&dx, x), inner_product(&dout, out),
                 4 * (tolerance_for(p->in_dtype, sizes) + tolerance_for(p->out_dtype, sizes)));
    release_all(&dout, &dx);
}

static void check_problem(const problem *p) {
    tensork_tensor x = scattered_tensor(p->in_dtype, p->in),
                   out = scattered_tensor(p->out_dtype, p->out);
    check_transform(p, &x, &out);
    check_adjoint(p, &x, &out);
    if (p->kind == TENSORK_FFT_C2C && memcmp(p->in.dims, p->out.dims, sizeof p->in.dims) == 0)
        check_transform(p, &x, &x);
    release_all(&x, &out);
}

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

/* ---- Inputs that break other libraries ---- */

static tensork_tensor run(fft_fn kernel, tensork_tensor in, tensork_fft_opts opts,
                          tensork_dtype dtype, shape s) {
    static tensork_tensor out;
    tensork_release(&out);
    out = dense_tensor(dtype, s);
    expect_ok(kernel(NULL, &in, &opts, &out));
    tensork_release(&in);
    return out;
}

#define F64 TENSORK_FLOAT64
#define C128 TENSORK_COMPLEX128
static const tensork_fft_opts plain = {0}, size_4 = {.sizes = {4}};

static void known_transforms(void **state) {
    tensork_tensor y =
        run(tensork_fft_r2c, TENSOR(F64, SHAPE(5), 1, 2, 3, 4, 5), plain, C128, SHAPE(3));
    y = run(tensork_fft_c2r, tensork_clone(NULL, &y), plain, F64, SHAPE(5));
    expect_values(&y, 1e-15, 1, 2, 3, 4, 5);
    y = run(tensork_fft_c2r, TENSOR(C128, SHAPE(3), 3, 5, 7), (tensork_fft_opts){.sizes = {1}}, F64,
            SHAPE(1));
    expect_values(&y, 0, 3);
    y = run(tensork_fft_r2c, TENSOR(F64, SHAPE(6), 1, 2, 3, 4, 5, 6), size_4, C128, SHAPE(3));
    expect_values(&y, 0, 10, -2 + 2 * I, -2);
    y = run(tensork_fft_r2c, TENSOR(F64, SHAPE(2), 3, 1),
            (tensork_fft_opts){.norm = TENSORK_NORM_ORTHO, .sizes = {4}}, C128, SHAPE(3));
    expect_values(&y, 0, 2, 1.5 - 0.5 * I, 1);
    y = run(tensork_fft_c2r, TENSOR(C128, SHAPE(3), 4 + 9 * I, 0, 4 + 7 * I), plain, F64, SHAPE(4));
    expect_values(&y, 0, 2, 0, 2, 0);
    y = run(tensork_fft_c2r, TENSOR(C128, SHAPE(2), make_value(3, NAN), 0), plain, F64, SHAPE(3));
    expect_values(&y, 1e-15, 1, 1, 1);
    y = run(tensork_fft_r2c, TENSOR(TENSORK_FLOAT16, SHAPE(4), 60000, 60000, 60000, 60000), plain,
            TENSORK_COMPLEX64, SHAPE(3));
    expect_values(&y, 0, 240000, 0, 0);
    y = run(tensork_fft_r2c, dense_tensor(F64, SHAPE(0)), size_4, C128, SHAPE(3));
    expect_values(&y, 0, 0, 0, 0);
    run(tensork_fft_r2c, dense_tensor(F64, SHAPE(0, 4)), plain, C128, SHAPE(0, 3));
}

static void known_gradients(void **state) {
    tensork_tensor dx = run(tensork_fft_r2c_grad, TENSOR(C128, SHAPE(3, 2), 0, 0, I, 0, 0, 0),
                            (tensork_fft_opts){.naxes = 2, .axes = {0, 1}}, F64, SHAPE(3, 2));
    expect_values(&dx, 1e-15, 0, 0, -sqrt(0.75), -sqrt(0.75), sqrt(0.75), sqrt(0.75));
    dx = run(tensork_fft_c2c_grad, TENSOR(C128, SHAPE(4), 0, 1, 0, 0), plain, C128, SHAPE(4));
    expect_values(&dx, 0, 1, I, -1, -I);
    dx = run(tensork_fft_c2r_grad, TENSOR(F64, SHAPE(4), 0, 4, 0, 0), plain, C128, SHAPE(3));
    expect_values(&dx, 0, 1, -2 * I, -1);
    dx = run(tensork_fft_r2c_grad, TENSOR(C128, SHAPE(3), 1, I, 1), size_4, F64, SHAPE(6));
    expect_values(&dx, 0, 2, -1, 2, 1, 0, 0);
    dx = run(tensork_fft_c2r_grad, TENSOR(F64, SHAPE(4), 1, 0, 0, 0),
             (tensork_fft_opts){.norm = TENSORK_NORM_FORWARD, .sizes = {4}}, C128, SHAPE(4));
    expect_values(&dx, 0, 1, 2, 1, 0);
}

static void inputs_that_overlap_themselves(void **state) {
    tensork_tensor one = TENSOR(C128, SHAPE(1), 1),
                   ramp = TENSOR(F64, SHAPE(8), 0, 1, 2, 3, 4, 5, 6, 7);
    const tensork_fft_opts inverse = {.naxes = 2, .axes = {0, 1}, .direction = TENSORK_FFT_INVERSE};
    tensork_tensor y = run(tensork_fft_c2c_grad, tensork_view_broadcast(&one, TENSORK_DIMS(2, 3)),
                           inverse, C128, SHAPE(2, 3));
    expect_values(&y, 1e-16, 1, 0, 0, 0, 0, 0);
    y = run(tensork_fft_r2c, tensork_view_unfold(&ramp, 0, 4, 2), plain, C128, SHAPE(3, 3));
    expect_values(&y, 0, 6, -2 + 2 * I, -2, 14, -2 + 2 * I, -2, 22, -2 + 2 * I, -2);
    release_all(&one, &ramp);
}

static void a_real_transform_in_a_padded_array(void **state) {
    double memory[2][6] = {{1, 2, 3, 4}, {1, 0, 0, 0}};
    const tensork_tensor signal =
        tensork_wrap(memory, sizeof memory, F64, TENSORK_DIMS(2, 4), (int64_t[]){6, 1});
    const tensork_tensor spectrum =
        tensork_wrap(memory, sizeof memory, C128, TENSORK_DIMS(2, 3), NULL);
    expect_ok(tensork_fft_r2c(NULL, &signal, NULL, &spectrum));
    expect_values(&spectrum, 0, 10, -2 + 2 * I, -2, 1, 1, 1);
    expect_ok(tensork_fft_c2r(NULL, &spectrum, NULL, &signal));
    expect_values(&signal, 0, 1, 2, 3, 4, 1, 0, 0, 0);
}

static void a_kept_plan_serves_any_alignment(void **state) {
    for (int64_t n = 64; n <= 1024; n *= 16) {
        tensork_tensor x = tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(n + 1)),
                       y = tensork_empty_like(NULL, &x);
        for (int64_t i = 0; i <= n; i++)
            set(&x, i, (double)i);
        for (int64_t shift = 0; shift < 2; shift++) {
            const tensork_tensor in = tensork_view_slice(&x, 0, shift, n + shift, 1),
                                 out = tensork_view_slice(&y, 0, shift, n + shift, 1);
            expect_ok(tensork_fft_c2c(NULL, &in, NULL, &out));
            expect_close(get(&out, 0), (double)(n * (n - 1 + 2 * shift)) / 2, 0);
            for (int64_t k = 1; k < n; k++)
                expect_close(get(&out, k),
                             (double)n / (cexp(-2 * M_PI * I * (double)k / (double)n) - 1),
                             (double)(n * n) * epsilon_of(TENSORK_FLOAT32));
        }
        release_all(&x, &y);
    }
}

static void c2r_only_reads_its_input(void **state) {
#ifndef MAP_FAILED
    skip();
#else
    const size_t bytes = sizeof(value) * 8 * 8 * 5;
    value *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    pages[0] = 512;
    assert_int_equal(mprotect(pages, bytes, PROT_READ), 0);
    const tensork_tensor y =
        run(tensork_fft_c2r, tensork_wrap_const(pages, bytes, C128, TENSORK_DIMS(8, 8, 5), NULL),
            (tensork_fft_opts){TENSORK_FFT_AXES(0, 1, 2)}, F64, SHAPE(8, 8, 8));
    for (int i = 0; i < 512; i++)
        expect_close(get(&y, i), 1, 0);
    munmap(pages, bytes);
#endif
}

/* The other rows keep their very bits, whether the lines lie along memory or across it. */
static void rows_never_affect_each_other(void **state) {
    for (int round = 0; round < rounds(600); round++) {
        start_case(round);
        const int64_t n = round < 30 ? 15 : random_between(1, one_in(9) ? 3000 : 100),
                      rows = round < 30 ? 9 : random_between(3, 40);
        const int32_t kind = TENSORK_FFT_C2C + round % 3;
        const tensork_dtype spectrum = one_in(2) ? C128 : TENSORK_COMPLEX64,
                            signal = kind == TENSORK_FFT_C2C ? spectrum
                                     : spectrum == C128      ? F64
                                                             : TENSORK_FLOAT32;
        tensork_tensor a = scattered_tensor(signal, SHAPE(rows, n)),
                       b = scattered_tensor(spectrum,
                                            SHAPE(rows, kind == TENSORK_FFT_C2C ? n : n / 2 + 1));
        const tensork_tensor *x = kind == TENSORK_FFT_C2R ? &b : &a, *y = x == &a ? &b : &a;
        tensork_context *ctx = random_context();
        expect_ok(transforms[kind](ctx, x, NULL, y));
        value *clean = values_of(y);
        const int64_t nan_row = random_between(0, rows - 1), huge_row = (nan_row + 1) % rows;
        set(x, nan_row * x->dims[1], NAN);
        set(x, huge_row * x->dims[1], 1e30);
        expect_ok(transforms[kind](ctx, x, NULL, y));
        for (int64_t i = 0; i < rows * y->dims[1]; i++) {
            if (i / y->dims[1] == nan_row)
                assert_true(isnan(cabs(get(y, i))));
            else if (i / y->dims[1] != huge_row)
                expect_close(get(y, i), clean[i], 0);
        }
        free(clean);
        release_all(&a, &b);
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

static void wrong_operands_are_refused(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(4, 256)),
                   y = dense_tensor(TENSORK_COMPLEX64, SHAPE(4, 128)),
                   wide = dense_tensor(C128, SHAPE(4, 129));
    expect_status(tensork_fft_r2c(NULL, &x, NULL, &y), TENSORK_ERR_SHAPE);
    assert_string_equal(tensork_last_error(),
                        "tensork_fft_r2c: out has shape [4, 128], expected [4, 129]");
    expect_status(tensork_fft_c2r(NULL, &y, NULL, &x), TENSORK_ERR_SHAPE);
    expect_status(tensork_fft_r2c(NULL, &x, NULL, &wide), TENSORK_ERR_DTYPE);
    expect_status(tensork_fft_r2c(NULL, &y, NULL, &y), TENSORK_ERR_DTYPE);
    expect_status(tensork_fft_c2c(NULL, &y, NULL, &wide), TENSORK_ERR_DTYPE);
    expect_status(tensork_fft_c2c(NULL, &x, NULL, &x), TENSORK_ERR_DTYPE);
    release_all(&x, &y, &wide);
}

/* The signal's rows are padded to the spectrum's, as FFTW lays them out. */
static void real_transforms_in_place(void **state) {
    for (int round = 0; round < rounds(1500); round++) {
        start_case(round);
        shape s = {(int32_t)random_between(1, 4), {0}};
        for (int32_t axis = 0; axis < s.rank; axis++)
            s.dims[axis] = random_between(1, (int64_t)pow(round % 20 ? 600 : 1500, 1.0 / s.rank) *
                                                 (round % 20 ? 1 : s.rank));
        problem p;
        do
            p = random_problem(s, false);
        while (p.kind == TENSORK_FFT_C2C || p.opts.flags || width_of(p.in_dtype) == 2 ||
               width_of(p.out_dtype) == 2 || (p.opts.axes[p.opts.naxes - 1] + 1) % s.rank != 0);
        const bool is_r2c = p.kind == TENSORK_FFT_R2C;
        tensork_tensor spectrum =
            dense_tensor(is_r2c ? p.out_dtype : p.in_dtype, is_r2c ? p.out : p.in);
        tensork_tensor signal = tensork_view_real(&spectrum);
        signal.dims[s.rank - 1] = s.dims[s.rank - 1];
        signal.strides[s.rank - 1] = 1;
        const tensork_tensor *x = is_r2c ? &signal : &spectrum, *out = is_r2c ? &spectrum : &signal;
        precise *expected = by_definition(&p, x);
        char *before = snapshot(&spectrum);
        expect_ok(transforms[p.kind](random_context(), x, &p.opts, out));
        expect_result(&p, out, expected);
        expect_only_elements_changed(&spectrum, before);
        tensork_release(&spectrum);
    }
}

/* A change of costs could otherwise leave a method unused, and so untested. */
static void every_method_runs(void **state) {
    static const char *const methods[] = {
        "matrix",       "one butterfly", "in registers", "folded",    ": levels",
        "split levels", "short rows",    "transposed",   ": Rader ",  "halved",
        "as complex",   "four-step",     "Bluestein",    ": columns", ": Rader columns",
        "even columns", "odd columns",   "real Rader"};
    static const int64_t lengths[] = {2,   3,   6,   8,   9,   15,  16,  17,   34,   51,   64,  97,
                                      120, 143, 225, 257, 272, 514, 899, 1009, 1028, 1201, 1366};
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

/* The rows have no padding, so each spectrum lands on later rows' samples. */
static void unpadded_rows_may_start_where_their_spectra_do(void **state) {
    static double reals[160 * 10];
    const tensork_tensor x = tensork_wrap(reals, sizeof reals, TENSORK_FLOAT64,
                                          TENSORK_DIMS(160, 8), NULL),
                         out = tensork_wrap(reals, sizeof reals, TENSORK_COMPLEX128,
                                            TENSORK_DIMS(160, 5), NULL);
    for (int i = 0; i < context_count(); i++) {
        for (int row = 0; row < 160; row++)
            for (int column = 0; column < 8; column++)
                reals[8 * row + column] = row;
        expect_ok(tensork_fft_r2c(context_at(i), &x, NULL, &out));
        for (int64_t row = 0; row < 160; row++)
            expect_close(get(&out, 5 * row), 8 * row, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_problems_of_every_kind),
        cmocka_unit_test(similar_problems_get_their_own_schedules),
        cmocka_unit_test(problems_of_every_method),
        cmocka_unit_test(problems_with_tiles_phases_and_threads),
        cmocka_unit_test(volumes_beyond_the_cache),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(known_transforms),
        cmocka_unit_test(known_gradients),
        cmocka_unit_test(inputs_that_overlap_themselves),
        cmocka_unit_test(a_real_transform_in_a_padded_array),
        cmocka_unit_test(a_kept_plan_serves_any_alignment),
        cmocka_unit_test(c2r_only_reads_its_input),
        cmocka_unit_test(rows_never_affect_each_other),
        cmocka_unit_test(a_two_sided_spectrum_is_exactly_hermitian),
        cmocka_unit_test(wrong_operands_are_refused),
        cmocka_unit_test(real_transforms_in_place),
        cmocka_unit_test(every_method_runs),
        cmocka_unit_test(unpadded_rows_may_start_where_their_spectra_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/fft_problems.h"

const fft_fn transforms[] = {NULL, tensork_fft_c2c, tensork_fft_r2c, tensork_fft_c2r};
const fft_fn gradients[] = {NULL, tensork_fft_c2c_grad, tensork_fft_r2c_grad, tensork_fft_c2r_grad};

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

precise *by_definition(const problem *p, const tensork_tensor *x) {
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

problem random_problem(shape signal, bool resizes) {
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

double tolerance_for(tensork_dtype dtype, double largest) {
    return (8 * epsilon_of(is_double(dtype) ? TENSORK_FLOAT64 : TENSORK_FLOAT32) +
            epsilon_of(dtype)) *
               largest +
           (dtype == TENSORK_FLOAT16 ? 0x1p-24 : 0);
}

void expect_result(const problem *p, const tensork_tensor *out, precise *expected) {
    double largest = 0;
    for (int64_t i = 0; i < count_of(p->out); i++)
        largest = fmax(largest, (double)cabsl(expected[i]));
    for (int64_t i = 0; i < count_of(p->out); i++)
        expect_close(get(out, i), (value)expected[i],
                     tolerance_for(out->dtype, count_of(p->out) < 8 ? largest + 4 : largest));
    free(expected);
}

void check_transform(const problem *p, const tensork_tensor *x, const tensork_tensor *out) {
    precise *expected = by_definition(p, x);
    char *out_before = snapshot(out), *in_before = x == out ? NULL : snapshot(x);
    expect_ok(transforms[p->kind](random_context(), x, &p->opts, out));
    expect_result(p, out, expected);
    expect_only_elements_changed(out, out_before);
    if (in_before)
        expect_unchanged(x, in_before);
}

void check_adjoint(const problem *p, const tensork_tensor *x, const tensork_tensor *out) {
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

void check_problem(const problem *p) {
    tensork_tensor x = scattered_tensor(p->in_dtype, p->in),
                   out = scattered_tensor(p->out_dtype, p->out);
    check_transform(p, &x, &out);
    check_adjoint(p, &x, &out);
    if (p->kind == TENSORK_FFT_C2C && memcmp(p->in.dims, p->out.dims, sizeof p->in.dims) == 0)
        check_transform(p, &x, &x);
    release_all(&x, &out);
}

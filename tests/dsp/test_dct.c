/* The cosine and sine transforms against the sums in SciPy's manual. */
#include "support/model.h"

#include <assert.h>

/* The factor of x[j] in y[k], not normalised. */
static double plain_entry(int32_t type, int64_t n, int64_t k, int64_t j) {
    const int64_t odd_j = 2 * j + 1, odd_k = 2 * k + 1;
    const struct {
        int64_t numerator, denominator; /* of the angle, in half turns */
        bool counts_once;
    } terms[] = {{k * j, n - 1, j == 0 || j == n - 1}, {k * odd_j, 2 * n},
                 {odd_k * j, 2 * n, j == 0},           {odd_k * odd_j, 4 * n},
                 {(k + 1) * (j + 1), n + 1},           {(k + 1) * odd_j, 2 * n},
                 {odd_k * (j + 1), 2 * n, j == n - 1}, {odd_k * odd_j, 4 * n}},
      term = terms[type - TENSORK_DCT1];
    assert(term.denominator > 0);
    const double angle =
        M_PI * (double)(term.numerator % (2 * term.denominator)) / (double)term.denominator;
    return (term.counts_once ? 1 : 2) * (type < TENSORK_DST1 ? cos(angle) : sin(angle));
}

static double entry_of(int32_t type, const tensork_fft_opts *opts, int64_t n, int64_t k,
                       int64_t j) {
    const bool is_inverse = opts->direction == TENSORK_FFT_INVERSE;
    if (is_inverse)
        type += (type == TENSORK_DCT2 || type == TENSORK_DST2) -
                (type == TENSORK_DCT3 || type == TENSORK_DST3);
    const double period = 2.0 * (double)(n + (type == TENSORK_DST1) - (type == TENSORK_DCT1)),
                 plain = plain_entry(type, n, k, j);
    if (opts->norm != TENSORK_NORM_ORTHO)
        return is_inverse == (opts->norm == TENSORK_NORM_FORWARD) ? plain : plain / period;
    const bool raises = (j == 0 && (type == TENSORK_DCT1 || type == TENSORK_DCT3)) ||
                        (j == n - 1 && (type == TENSORK_DCT1 || type == TENSORK_DST3)),
               lowers = (k == 0 && (type == TENSORK_DCT1 || type == TENSORK_DCT2)) ||
                        (k == n - 1 && (type == TENSORK_DCT1 || type == TENSORK_DST2));
    return plain * (raises ? M_SQRT2 : 1) / (lowers ? M_SQRT2 : 1) / sqrt(period);
}

/* Replaces the values and their shape by those after a transform of size n along one axis, which
 * then has `length` elements. */
static long double *along_axis(int32_t type, const tensork_fft_opts *opts, bool is_gradient,
                               long double *in, shape *s, int32_t axis, int64_t n, int64_t length) {
    const int64_t given = s->dims[axis];
    int64_t inner = 1;
    for (int32_t later = axis + 1; later < s->rank; later++)
        inner *= s->dims[later];
    s->dims[axis] = length;
    const int64_t lines = count_of(*s) / length;
    long double *out = allocate((size_t)count_of(*s) * sizeof *out);
    for (int64_t k = 0; k < length && k < n; k++) {
        for (int64_t j = 0; j < given && j < n; j++) {
            const double factor = entry_of(type, opts, n, is_gradient ? j : k, is_gradient ? k : j);
            for (int64_t outer = 0; outer < lines / inner; outer++)
                for (int64_t i = 0; i < inner; i++)
                    out[(outer * length + k) * inner + i] +=
                        factor * in[(outer * given + j) * inner + i];
        }
    }
    free(in);
    return out;
}

static void expect_definition(int32_t type, const tensork_fft_opts *opts, bool is_gradient,
                              const tensork_tensor *in, const tensork_tensor *out) {
    shape s = shape_of(in);
    long double *wanted = allocate((size_t)count_of(s) * sizeof *wanted);
    for (int64_t i = 0; i < count_of(s); i++)
        wanted[i] = creal(get(in, i));
    char *before = snapshot(out);
    expect_ok(
        (is_gradient ? tensork_dct_grad : tensork_dct)(random_context(), type, in, opts, out));
    expect_only_elements_changed(out, before);
    /* Elements are at most 2, and errors are relative to the norm of a whole result. */
    double size = 2;
    for (int32_t i = 0; i < opts->naxes; i++) {
        const int32_t axis = opts->axes[i];
        const int64_t n = (is_gradient ? in : out)->dims[axis];
        wanted = along_axis(type, opts, is_gradient, wanted, &s, axis, n, out->dims[axis]);
        const bool is_scaled =
            (opts->direction == TENSORK_FFT_INVERSE) != (opts->norm == TENSORK_NORM_FORWARD);
        size *= opts->norm == TENSORK_NORM_ORTHO ? 1 : pow(2.0 * (double)n, is_scaled ? -0.5 : 0.5);
    }
    const double epsilon = epsilon_of(
        is_double(in->dtype) || is_double(out->dtype) ? TENSORK_FLOAT64 : TENSORK_FLOAT32);
    for (int64_t i = 0; i < count_of(s); i++)
        expect_close(get(out, i), (double)wanted[i],
                     30 * epsilon * size +
                         epsilon_of(out->dtype) * (fabs((double)wanted[i]) + 1e-4));
    free(wanted);
}

static tensork_fft_opts random_options(int32_t rank) {
    static const int32_t norms[] = {TENSORK_NORM_BACKWARD, TENSORK_NORM_ORTHO,
                                    TENSORK_NORM_FORWARD};
    tensork_fft_opts opts = {.naxes = (int32_t)random_between(1, rank),
                             .direction = one_in(2) ? TENSORK_FFT_INVERSE : 0,
                             .norm = norms[random_between(0, 2)]};
    random_permutation(rank, opts.axes);
    memset(opts.axes + opts.naxes, 0, (size_t)(rank - opts.naxes) * sizeof *opts.axes);
    return opts;
}

static void every_short_length(void **state) {
    for (int round = 0; round < 8 * rounds(150); round++) {
        start_case(round);
        const int32_t type = TENSORK_DCT1 + round % 8;
        const int64_t n = 1 + round / 8 + (type == TENSORK_DCT1),
                      lines = one_in(3) ? 1 : random_between(2, 40);
        tensork_fft_opts opts = random_options(1);
        opts.axes[0] = one_in(2);
        const shape s = opts.axes[0] ? SHAPE(lines, n) : SHAPE(n, lines);
        const tensork_dtype dtype = one_in(2) ? TENSORK_FLOAT32 : TENSORK_FLOAT64;
        tensork_tensor x = dense_tensor(dtype, s), out = dense_tensor(dtype, s);
        expect_definition(type, &opts, one_in(3), &x, one_in(3) ? &x : &out);
        release_all(&x, &out);
    }
}

static void any_layout_and_options(void **state) {
    for (int round = 0; round < rounds(1000); round++) {
        start_case(round);
        const int32_t type = (int32_t)random_between(TENSORK_DCT1, TENSORK_DST4);
        shape given = {(int32_t)random_between(1, 4)};
        const double longest = fmin(pow(one_in(12) ? 300000 : 5000, 1.0 / given.rank), 500);
        for (int32_t axis = 0; axis < given.rank; axis++)
            given.dims[axis] = random_between(1, (int64_t)longest);
        tensork_fft_opts opts = random_options(given.rank);
        shape sized = given;
        for (int32_t i = 0; i < opts.naxes; i++) {
            int64_t *length = &sized.dims[opts.axes[i]];
            if (one_in(4) || (type == TENSORK_DCT1 && *length == 1))
                *length = opts.sizes[i] = random_between(1 + (type == TENSORK_DCT1), *length + 9);
        }
        tensork_tensor x = scattered_tensor(random_signal_dtype(), given),
                       out = scattered_tensor(random_signal_dtype(), sized);
        const bool is_gradient = one_in(2);
        expect_definition(type, &opts, is_gradient, is_gradient ? &out : &x,
                          is_gradient ? &x : &out);
        release_all(&x, &out);
    }
}

/* A few sums, the way back, and the adjoint identity. */
static void long_lines(void **state) {
    for (int round = 0; round < rounds(48); round++) {
        start_case(round);
        const int32_t type = TENSORK_DCT1 + round % 8;
        const int64_t n = random_between(500, one_in(3) ? 100000 : 6000), lines = 1 + 40000 / n;
        tensork_tensor x = dense_tensor(TENSORK_FLOAT64, SHAPE(n, lines)),
                       d = dense_tensor(TENSORK_FLOAT64, SHAPE(n, lines)),
                       y = scattered_tensor(TENSORK_FLOAT64, SHAPE(n, lines));
        tensork_fft_opts opts = {TENSORK_FFT_AXES(0)};
        expect_ok(tensork_dct(random_context(), type, &x, &opts, &y));
        for (int check = 0; check < 3; check++) {
            const int64_t k = check < 2 ? check * (n - 1) : random_between(0, n - 1);
            long double sum = 0;
            for (int64_t j = 0; j < n; j++)
                sum += plain_entry(type, n, k, j) * creal(get(&x, j * lines));
            expect_close(get(&y, k * lines), (double)sum, 1e-14 * sqrt((double)n));
        }
        const double product = inner_product(&y, &d);
        expect_ok(tensork_dct_grad(random_context(), type, &d, &opts, &d));
        expect_close(inner_product(&x, &d), product, 1e-8);
        opts.direction = TENSORK_FFT_INVERSE;
        expect_ok(tensork_dct(random_context(), type, &y, &opts, &y));
        for (int64_t i = 0; i < n * lines; i++)
            expect_close(get(&y, i), get(&x, i), 2e-14);
        release_all(&x, &d, &y);
    }
}

static void one_line_never_affects_another(void **state) {
    for (int round = 0; round < rounds(400); round++) {
        start_case(round);
        const int64_t n = random_between(2, 70), bad = random_between(0, 36);
        const int32_t axis = one_in(2);
        tensork_tensor x = dense_tensor(TENSORK_FLOAT32, axis ? SHAPE(37, n) : SHAPE(n, 37));
        set(&x, axis ? bad * n + n / 2 : n / 2 * 37 + bad, NAN);
        expect_ok(tensork_dct(random_context(), TENSORK_DCT1 + round % 8, &x,
                              &(tensork_fft_opts){TENSORK_FFT_AXES(axis)}, &x));
        for (int64_t i = 0; i < 37 * n; i++)
            assert_true((axis ? i / n : i % 37) == bad || isfinite(creal(get(&x, i))));
        tensork_release(&x);
    }
}

static void defaults_and_refusals(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT64, SHAPE(1, 2), 3, 1),
                   pairs = dense_tensor(TENSORK_COMPLEX128, SHAPE(1, 2));
    expect_ok(tensork_dct(NULL, TENSORK_DCT2, &x, NULL, &x));
    expect_values(&x, 1e-14, 8, 2 * M_SQRT2);
    expect_status(tensork_dct(NULL, 2, &x, NULL, &x), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_dct(NULL, TENSORK_DCT2, &x, NULL, &pairs), TENSORK_ERR_DTYPE);
    expect_status(tensork_dct(NULL, TENSORK_DCT1, &x, &(tensork_fft_opts){TENSORK_FFT_AXES(0)}, &x),
                  TENSORK_ERR_SHAPE);
    expect_status(
        tensork_dct(NULL, TENSORK_DCT2, &x, &(tensork_fft_opts){.flags = TENSORK_FFT_TWOSIDED}, &x),
        TENSORK_ERR_ARGUMENT);
    const tensork_fft_opts absurd = {.sizes = {INT64_C(1) << 59}};
    const tensork_tensor one = tensork_view_slice(&x, 1, 0, 1, 1),
                         dout = tensork_view_broadcast(&one, TENSORK_DIMS(1, absurd.sizes[0]));
    expect_status(tensork_dct_grad(NULL, TENSORK_DST1, &dout, &absurd, &x), TENSORK_ERR_MEMORY);
    release_all(&x, &pairs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_length),
        cmocka_unit_test(any_layout_and_options),
        cmocka_unit_test(long_lines),
        cmocka_unit_test(one_line_never_affects_another),
        cmocka_unit_test(defaults_and_refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The relative L2 error of each method, against the definition in long double, stays within
 * 1.5 times that of raw FFTW on the same input, or two machine epsilons. Where there is no FFTW,
 * the bound is four epsilons. */
#include "support/model.h"

#if TESTS_HAVE_FFTW
#define FFTW_NO_Complex
#include <fftw3.h>
#endif

enum { MOST_CHECKED = 1024, FEWEST_CHECKED = 256, LINES = 17, TERM_BUDGET = 8000000 };

typedef struct precise {
    long double re, im;
} precise;

#if TESTS_HAVE_FFTW
static void run_raw_fftw(int32_t kind, bool in_double, int n, void *in, void *out) {
    if (in_double) {
        fftw_plan plan =
            kind == TENSORK_FFT_C2C   ? fftw_plan_dft_1d(n, in, out, FFTW_FORWARD, FFTW_ESTIMATE)
            : kind == TENSORK_FFT_R2C ? fftw_plan_dft_r2c_1d(n, in, out, FFTW_ESTIMATE)
                                      : fftw_plan_dft_c2r_1d(n, in, out, FFTW_ESTIMATE);
        fftw_execute(plan);
        fftw_destroy_plan(plan);
    } else {
        fftwf_plan plan =
            kind == TENSORK_FFT_C2C   ? fftwf_plan_dft_1d(n, in, out, FFTW_FORWARD, FFTW_ESTIMATE)
            : kind == TENSORK_FFT_R2C ? fftwf_plan_dft_r2c_1d(n, in, out, FFTW_ESTIMATE)
                                      : fftwf_plan_dft_c2r_1d(n, in, out, FFTW_ESTIMATE);
        fftwf_execute(plan);
        fftwf_destroy_plan(plan);
    }
}
#endif

/* Summed by halves, so that the reference's own error stays far below double's. */
static precise sum_terms(const value *line, const precise *roots, int64_t n, int64_t k,
                         int64_t begin, int64_t end) {
    precise sum = {0, 0};
    if (end - begin > 256) {
        const precise a = sum_terms(line, roots, n, k, begin, (begin + end) / 2),
                      b = sum_terms(line, roots, n, k, (begin + end) / 2, end);
        return (precise){a.re + b.re, a.im + b.im};
    }
    for (int64_t j = begin, turn = begin * k % n; j < end; j++, turn += turn + k < n ? k : k - n) {
        sum.re += creal(line[j]) * roots[turn].re - cimag(line[j]) * roots[turn].im;
        sum.im += creal(line[j]) * roots[turn].im + cimag(line[j]) * roots[turn].re;
    }
    return sum;
}

/* The input as n complex numbers. For c2r that is the conjugate of the mirrored spectrum, whose
 * forward transform is the signal. */
static value *full_line(int32_t kind, const tensork_tensor *x, int64_t n) {
    value *line = allocate((size_t)n * sizeof *line);
    for (int64_t j = 0; j < n; j++)
        line[j] = kind != TENSORK_FFT_C2R ? get(x, j) : 2 * j > n ? get(x, n - j) : conj(get(x, j));
    return line;
}

/* Some bins of a line's transform. */
typedef struct reference {
    int64_t count, bins[MOST_CHECKED];
    precise values[MOST_CHECKED];
} reference;

static double error_of(const reference *exact, const tensork_tensor *found) {
    long double error = 0, size = 0;
    for (int64_t i = 0; i < exact->count; i++) {
        const precise z = exact->values[i];
        const value v = get(found, exact->bins[i]);
        error += (creal(v) - z.re) * (creal(v) - z.re) + (cimag(v) - z.im) * (cimag(v) - z.im);
        size += z.re * z.re + z.im * z.im;
    }
    return (double)sqrtl(error / size);
}

/* The planner takes different methods for one row, for many, and for columns. */
static double our_error(int32_t kind, const tensork_tensor *x, const tensork_tensor *like_out,
                        int layout, const reference *exact) {
    const int32_t axis = layout != 2;
    const tensork_fft_opts opts = {
        .naxes = 1, .axes = {axis}, .norm = kind == TENSORK_FFT_C2R ? TENSORK_NORM_FORWARD : 0};
    int64_t dims[2];
    dims[!axis] = layout == 0 ? 1 : LINES;
    dims[axis] = x->dims[0];
    tensork_tensor in = tensork_empty(NULL, x->dtype, 2, dims);
    dims[axis] = like_out->dims[0];
    tensork_tensor out = tensork_empty(NULL, like_out->dtype, 2, dims);
    const tensork_tensor rows = axis ? in : tensork_view_transpose(&in, 0, NULL),
                         line = tensork_view_select(&out, !axis, -1);
    expect_ok(tensork_copy(NULL, x, &rows));
    expect_ok((kind == TENSORK_FFT_C2C   ? tensork_fft_c2c
               : kind == TENSORK_FFT_R2C ? tensork_fft_r2c
                                         : tensork_fft_c2r)(random_context(), &in, &opts, &out));
    const double error = error_of(exact, &line);
    release_all(&in, &out);
    return error;
}

static void check_kind(int32_t kind, bool in_double, int64_t n, const precise *roots) {
    const tensork_dtype real = TENSORK_FLOAT32 + in_double,
                        spectrum = TENSORK_COMPLEX64 + in_double;
    tensork_tensor x = dense_tensor(kind == TENSORK_FFT_R2C ? real : spectrum,
                                    SHAPE(kind == TENSORK_FFT_C2R ? n / 2 + 1 : n));
    tensork_tensor raw = tensork_empty(NULL, kind == TENSORK_FFT_C2R ? real : spectrum,
                                       TENSORK_DIMS(kind == TENSORK_FFT_R2C ? n / 2 + 1 : n));
    static reference exact;
    const double affordable = fmax(rounds(TERM_BUDGET) / (double)n, FEWEST_CHECKED);
    exact.count = (int64_t)fmin(fmin(affordable, MOST_CHECKED), (double)raw.dims[0]);
    value *line = full_line(kind, &x, n);
    for (int64_t i = 0; i < exact.count; i++) {
        exact.bins[i] = exact.count == raw.dims[0] ? i : random_between(0, raw.dims[0] - 1);
        exact.values[i] = sum_terms(line, roots, n, exact.bins[i], 0, n);
        exact.values[i].im *= kind != TENSORK_FFT_C2R;
    }
    free(line);
    double allowed = 4 * epsilon_of(real);
#if TESTS_HAVE_FFTW
    tensork_tensor spoilt = tensork_clone(NULL, &x);
    run_raw_fftw(kind, in_double, (int)n, spoilt.data, raw.data);
    allowed = fmin(allowed, fmax(1.5 * error_of(&exact, &raw), 2 * epsilon_of(real)));
    tensork_release(&spoilt);
#endif
    for (int round = 0; round < rounds(3) || round < 3; round++) {
        const double error = our_error(kind, &x, &raw, n < 20000 ? round % 3 : 0, &exact);
        if (!(error <= allowed))
            fail_msg("kind %d, %s, n = %ld, round %d: error %g exceeds %g", kind,
                     tensork_dtype_name(real), (long)n, round, error, allowed);
    }
    release_all(&x, &raw);
}

static void check_length(int64_t n) {
    start_case((int)n);
    precise *roots = allocate((size_t)n * sizeof *roots);
    for (int64_t k = 0; k < n; k++)
        roots[k] = (precise){cosl(2 * acosl(-1) * k / n), -sinl(2 * acosl(-1) * k / n)};
    for (int32_t kind = TENSORK_FFT_C2C; kind <= TENSORK_FFT_C2R; kind++) {
        check_kind(kind, false, n, roots);
        check_kind(kind, true, n, roots);
    }
    free(roots);
}

/* Below full effort, cases are drawn from the whole range. */
static bool is_sampled(int64_t index, int count) {
    start_case((int)index);
    return random_between(0, count - 1) < rounds(count);
}

static void every_length_to_1024(void **state) {
    for (int64_t n = 1; n <= MOST_CHECKED; n++)
        if (is_sampled(n, MOST_CHECKED))
            check_length(n);
}

/* Large radices, Rader's algorithm, Bluestein's in one row and in many, tiled levels, and the
 * four-step algorithm on odd and ragged matrices. */
static void long_lines(void **state) {
    static const int lengths[] = {1153,  16807, 16 * 1031, 16384,     127 * 127, 2 * 8209,
                                  12289, 32805, 15 * 2203, 181 * 191, 100003,    1 << 18};
    for (int i = 0; i < COUNT(lengths); i++)
        if (is_sampled(i, COUNT(lengths)))
            check_length(lengths[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_to_1024),
        cmocka_unit_test(long_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

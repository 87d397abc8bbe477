/* The relative L2 error of each algorithm, against the definition in long double, stays within
 * three times that of raw FFTW on the same input, or two machine epsilons. */
#include "support/model.h"

#define FFTW_NO_Complex
#include <fftw3.h>

enum { MOST_CHECKED = 512, FEWEST_CHECKED = 48, FEWEST_SAMPLES = 256, TERM_BUDGET = 8000000 };

typedef struct precise {
    long double re, im;
} precise;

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

static void check_kind(int32_t kind, bool in_double, int64_t n, const precise *roots) {
    static const tensork_fft_opts unscaled_c2r = {.norm = TENSORK_NORM_FORWARD};
    const tensork_dtype real = TENSORK_FLOAT32 + in_double,
                        spectrum = TENSORK_COMPLEX64 + in_double;
    tensork_tensor x = dense_tensor(kind == TENSORK_FFT_R2C ? real : spectrum,
                                    SHAPE(kind == TENSORK_FFT_C2R ? n / 2 + 1 : n));
    tensork_tensor ours = dense_tensor(kind == TENSORK_FFT_C2R ? real : spectrum,
                                       SHAPE(kind == TENSORK_FFT_R2C ? n / 2 + 1 : n)),
                   raw = tensork_empty_like(NULL, &ours);
    const int64_t affordable =
        rounds(TERM_BUDGET) / n < FEWEST_CHECKED ? FEWEST_CHECKED : rounds(TERM_BUDGET) / n;
    const int64_t checked = n <= MOST_CHECKED           ? ours.dims[0]
                            : affordable < MOST_CHECKED ? affordable
                                                        : MOST_CHECKED;
    long double errors[2] = {0, 0}, size = 0;
    for (int64_t samples = 0; samples == 0 || (samples < FEWEST_SAMPLES && n <= MOST_CHECKED);
         samples += checked) {
        randomise(&x);
        value *line = full_line(kind, &x, n);
        tensork_context *ctx = random_context();
        expect_ok(kind == TENSORK_FFT_C2C   ? tensork_fft_c2c(ctx, &x, NULL, &ours)
                  : kind == TENSORK_FFT_R2C ? tensork_fft_r2c(ctx, &x, NULL, &ours)
                                            : tensork_fft_c2r(ctx, &x, &unscaled_c2r, &ours));
        run_raw_fftw(kind, in_double, (int)n, tensork_data(&x), raw.data);
        for (int64_t i = 0; i < checked; i++) {
            const int64_t k = n <= MOST_CHECKED ? i : random_between(0, ours.dims[0] - 1);
            precise exact = sum_terms(line, roots, n, k, 0, n);
            exact.im = kind == TENSORK_FFT_C2R ? 0 : exact.im;
            size += exact.re * exact.re + exact.im * exact.im;
            for (int which = 0; which < 2; which++) {
                const value found = get(which ? &raw : &ours, k);
                errors[which] +=
                    powl(creal(found) - exact.re, 2) + powl(cimag(found) - exact.im, 2);
            }
        }
        free(line);
    }
    const double error = (double)sqrtl(errors[0] / size),
                 allowed = fmax(3 * (double)sqrtl(errors[1] / size), 2 * epsilon_of(real));
    if (!(error <= allowed))
        fail_msg("kind %d, %s, n = %ld: error %g exceeds %g", kind, tensork_dtype_name(real),
                 (long)n, error, allowed);
    release_all(&x, &ours, &raw);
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

static void every_length_to_512(void **state) {
    for (int64_t n = 1; n <= rounds(512) && n <= MOST_CHECKED; n++)
        check_length(n);
}

/* Each side of the switch to splitting, for both precisions and for halved real lines; splits into
 * ragged, short and Bluestein columns; and Bluestein on a split transform. */
static void long_lines(void **state) {
    static const int lengths[] = {16807,     1009,      16 * 1031, 16384,  16875,
                                  32768,     32805,     65536,     65610,  2 * 8209,
                                  15 * 2203, 17 * 2048, 181 * 191, 100003, 1 << 20};
    for (int i = 0; i < rounds(COUNT(lengths)) && i < COUNT(lengths); i++)
        check_length(lengths[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_to_512),
        cmocka_unit_test(long_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

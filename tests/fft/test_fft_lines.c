/* Single rows of every length, and long ones, on every ISA: each kind, sign and scale, in place and
 * not. The definition would be too slow here, so the model is a textbook FFT. */
#include "support/model.h"

/* Decimation in time by the smallest prime factor. roots[k step] is the kth power of this length's
 * root, and the points are `step` apart too. */
static void textbook_fft(const value *points, value *bins, int64_t n, int64_t step,
                         const value *roots) {
    if (n == 1) {
        *bins = *points;
        return;
    }
    int64_t radix = 2;
    while (n % radix != 0)
        radix++;
    const int64_t part = n / radix;
    for (int64_t q = 0; q < radix; q++)
        textbook_fft(points + q * step, bins + q * part, part, step * radix, roots);
    value few[16], *legs = radix > COUNT(few) ? allocate((size_t)radix * sizeof *legs) : few;
    for (int64_t k = 0; k < part; k++) {
        for (int64_t q = 0; q < radix; q++)
            legs[q] = bins[q * part + k];
        for (int64_t bin = k; bin < n; bin += part) {
            bins[bin] = legs[0];
            for (int64_t q = 1, power = bin; q < radix;
                 q++, power += power + bin < n ? bin : bin - n)
                bins[bin] += legs[q] * roots[power * step];
        }
    }
    if (legs != few)
        free(legs);
}

/* A signal and its forward transform. */
typedef struct line {
    int64_t n;
    value *points, *bins;
} line;

/* The points are exact in float32, so that one line serves both precisions. */
static line random_line(int64_t n, bool is_real) {
    const line l = {n, allocate((size_t)n * sizeof(value)), allocate((size_t)n * sizeof(value))};
    value *roots = allocate((size_t)n * sizeof *roots);
    for (int64_t k = 0; k < n; k++) {
        roots[k] = cexp(-2 * acos(-1) * I * (double)k / (double)n);
        l.points[k] = make_value((double)random_between(-999, 999),
                                 is_real ? 0 : (double)random_between(-999, 999));
    }
    textbook_fft(l.points, l.bins, n, 1, roots);
    free(roots);
    return l;
}

/* With the other sign, a conjugate signal has the conjugate spectrum. */
static void check_call(tensork_context *ctx, const line *l, int32_t kind, bool in_double,
                       bool in_place) {
    const int64_t n = l->n, bins = kind == TENSORK_FFT_C2C ? n : n / 2 + 1;
    const tensork_fft_opts opts = {
        .direction = random_between(0, 1) ? TENSORK_FFT_FORWARD : TENSORK_FFT_INVERSE,
        .norm = random_between(0, 2) ? TENSORK_NORM_BACKWARD : TENSORK_NORM_ORTHO};
    const bool is_inverse = opts.direction == TENSORK_FFT_INVERSE,
               to_real = kind == TENSORK_FFT_C2R;
    const double scale =
        (to_real ? (double)n : 1) / (opts.norm == TENSORK_NORM_ORTHO ? sqrt((double)n)
                                     : is_inverse                    ? (double)n
                                                                     : 1);
    tensork_tensor spectrum = dense_tensor(TENSORK_COMPLEX64 + in_double, SHAPE(bins)),
                   apart = dense_tensor(kind == TENSORK_FFT_C2C ? spectrum.dtype
                                                                : TENSORK_FLOAT32 + in_double,
                                        SHAPE(n));
    tensork_tensor signal = apart;
    if (in_place) {
        signal = kind == TENSORK_FFT_C2C ? spectrum : tensork_view_real(&spectrum);
        signal.dims[0] = n;
        signal.strides[0] = 1;
    }
    const tensork_tensor *x = to_real ? &spectrum : &signal, *out = to_real ? &signal : &spectrum;
    const value *given = to_real ? l->bins : l->points, *wanted = to_real ? l->points : l->bins;
    const bool conjugates = is_inverse != to_real;
    for (int64_t i = 0; i < x->dims[0]; i++)
        set(x, i, conjugates ? conj(given[i]) : given[i]);
    const tensork_tensor *owner = to_real && !in_place ? &apart : &spectrum;
    char *before = snapshot(owner);
    expect_ok((kind == TENSORK_FFT_C2C ? tensork_fft_c2c
               : to_real               ? tensork_fft_c2r
                                       : tensork_fft_r2c)(ctx, x, &opts, out));
    expect_only_elements_changed(owner, before);
    /* The model's own error grows with its largest prime. */
    const double size = 1000 * scale * (to_real ? 1 : sqrt((double)n)),
                 tolerance = size * (in_double ? 1e-13 : 3e-6);
    for (int64_t i = 0; i < out->dims[0]; i++)
        if (!(cabs(get(out, i) - scale * (conjugates ? conj(wanted[i]) : wanted[i])) <= tolerance))
            fail_msg("kind %d, n = %ld, double %d, in place %d: element %ld is wrong", kind,
                     (long)n, in_double, in_place, (long)i);
    release_all(&spectrum, &apart);
}

static void check_length(int64_t n, int calls) {
    start_case((int)n);
    for (int is_real = 0; is_real < 2; is_real++) {
        const line l = random_line(n, is_real);
        for (int i = 0; i < calls << is_real; i++)
            check_call(random_context(), &l, is_real ? TENSORK_FFT_R2C + i % 2 : TENSORK_FFT_C2C,
                       random_between(0, 1), random_between(0, 1));
        free(l.points);
        free(l.bins);
    }
}

static void every_short_length(void **state) {
    for (int64_t n = 1; n <= 400; n++)
        check_length(n, 1 + rounds(12));
}

/* Large primes in heads, in levels and by Rader's algorithm, and smooth lengths with gaps between
 * the legs of a level. */
static void middle_lengths(void **state) {
    static const int lengths[] = {641,     1009,      1201,    17 * 19,      17 * 19 * 23,
                                  3 * 173, 127 * 131, 4 * 167, 11 * 13 * 16, 45 * 53,
                                  4096,    8192,      16384};
    for (int i = 0; i < COUNT(lengths); i++)
        check_length(lengths[i], 1 + rounds(8));
    for (int i = 0; i < rounds(60); i++) {
        start_case(i);
        check_length(random_between(2, 48) * random_between(2, 180), 3);
    }
}

/* One tile and several; a last tile that is narrow, or slides back; and in place, chunks of each
 * size and a spare array. */
static void long_lines(void **state) {
    static const int lengths[] = {1 << 15, 44100,  48000,   16 * 6561,
                                  5 << 15, 250000, 1 << 18, 75 << 12};
    for (int i = 0; i < COUNT(lengths); i++)
        if (i < 1 + rounds(COUNT(lengths)))
            check_length(lengths[i], 1 + rounds(5));
}

static void a_long_line_in_place_needs_no_second_copy(void **state) {
    enum { LENGTH = 1 << 21 };
    tensork_tensor x = tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(LENGTH));
    tensork_context *ctx = NULL;
    tensork_plan *plan = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 1));
    expect_ok(tensork_fft_plan(ctx, TENSORK_FFT_C2C, &x, NULL, &x, &plan));
    assert_true(tensork_plan_scratch_size(plan) < LENGTH * width_of(x.dtype) / 8);
    tensork_plan_destroy(plan);
    tensork_context_destroy(ctx);
    tensork_release(&x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_short_length),
        cmocka_unit_test(middle_lengths),
        cmocka_unit_test(long_lines),
        cmocka_unit_test(a_long_line_in_place_needs_no_second_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

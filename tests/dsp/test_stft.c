/* The four STFT kernels against their definitions. */
#include "support/heap.h"
#include "support/model.h"

typedef struct problem {
    tensork_stft_opts opts;
    bool is_inverse;
    int64_t size, hop, margin, samples, frames, bins;
    double *window, *envelope; /* over a frame, and over the samples */
    double faintest;
    value *roots;
} problem;

/* The sample under a point of a frame, or -1. */
static int64_t sample_under(const problem *p, int64_t frame, int64_t point) {
    int64_t i = frame * p->hop + point - p->margin;
    if (!p->is_inverse && p->opts.padding == TENSORK_PAD_REFLECT)
        i = i < 0 ? -i : i < p->samples ? i : 2 * (p->samples - 1) - i;
    return i >= 0 && i < p->samples ? i : -1;
}

static void tabulate(problem *p, const tensork_tensor *window, tensork_dtype working) {
    p->window = allocate((size_t)p->size * sizeof *p->window);
    p->envelope = allocate((size_t)p->samples * sizeof *p->envelope);
    p->roots = allocate((size_t)p->size * sizeof *p->roots);
    for (int64_t i = 0; i < window->dims[0]; i++) {
        const double tap = creal(rounded(get(window, i), working));
        p->window[(p->size - window->dims[0]) / 2 + i] = tap;
        p->faintest = fmax(p->faintest, pow(epsilon_of(working) * tap, 2));
    }
    for (int64_t j = 0; j < p->size; j++) {
        p->roots[j] = cexp(-2 * M_PI * I * (double)j / (double)p->size);
        for (int64_t frame = 0; frame < p->frames; frame++)
            if (sample_under(p, frame, j) >= 0)
                p->envelope[sample_under(p, frame, j)] += p->window[j] * p->window[j];
    }
}

static double weight_of(const problem *p, int64_t point, int64_t sample) {
    const double n = (double)p->size;
    const double scale = p->opts.norm == TENSORK_NORM_ORTHO                        ? 1 / sqrt(n)
                         : p->is_inverse == (p->opts.norm == TENSORK_NORM_FORWARD) ? 1
                                                                                   : 1 / n;
    return !p->is_inverse                      ? scale * p->window[point]
           : p->envelope[sample] > p->faintest ? scale * p->window[point] / p->envelope[sample]
                                               : 0;
}

/* Adds up one signal's terms, in either direction. `sizes` gets their magnitudes. */
static void add_terms(const problem *p, bool to_signal, const value *in, value *out,
                      double *sizes) {
    for (int64_t i = 0; i < p->frames * p->size; i++) {
        const int64_t frame = i / p->size, j = i % p->size, sample = sample_under(p, frame, j);
        const double weight = sample < 0 ? 0 : weight_of(p, j, sample);
        for (int64_t k = 0, turn = 0; sample >= 0 && k < p->bins;
             k++, turn = (turn + j) % p->size) {
            const bool has_twin = p->is_inverse && k > 0 && 2 * k < p->size;
            const value factor = (1 + has_twin) * weight * p->roots[turn];
            const int64_t bin = frame * p->bins + k, to = to_signal ? sample : bin;
            const value given = in[to_signal ? bin : sample];
            out[to] += to_signal ? creal(conj(factor) * given) : factor * given;
            sizes[to] += (1 + has_twin) * fabs(weight) * (fabs(creal(given)) + fabs(cimag(given)));
        }
    }
}

static void expect_definition(const problem *p, const tensork_tensor *in,
                              const tensork_tensor *out) {
    const bool to_signal = is_complex(in->dtype);
    const int64_t count = count_of(shape_of(out)), bins = p->frames * p->bins,
                  each = to_signal ? p->samples : bins;
    value *given = values_of(in), *wanted = allocate((size_t)count * sizeof *wanted);
    double *sizes = allocate((size_t)count * sizeof *sizes);
    for (int64_t i = 0; i < count / each; i++)
        add_terms(p, to_signal, given + i * (to_signal ? bins : p->samples), wanted + i * each,
                  sizes + i * each);
    const double epsilon = epsilon_of(to_signal ? in->dtype : out->dtype);
    for (int64_t i = 0; i < count; i++) {
        const double rounding = epsilon_of(out->dtype) * (cabs(wanted[i]) + 1e-4);
        const value found = get(out, i);
        if (!is_close(found, rounded(wanted[i], out->dtype), 0))
            expect_close(found, wanted[i], 20 * epsilon * sizes[i] + rounding);
    }
    free(given);
    free(wanted);
    free(sizes);
}

static problem random_problem(int64_t *window_length) {
    static const int32_t paddings[] = {TENSORK_PAD_REFLECT, TENSORK_PAD_ZERO, TENSORK_PAD_NONE},
                         norms[] = {TENSORK_NORM_BACKWARD, TENSORK_NORM_ORTHO,
                                    TENSORK_NORM_FORWARD};
    const int64_t n = random_between(1, one_in(12) ? 1300 : one_in(3) ? 130 : 24);
    problem p = {.opts = {.size = one_in(2) ? n : 0,
                          .hop = one_in(4) ? 0 : random_between(1, one_in(5) ? 3 * n : n),
                          .padding = paddings[random_between(0, 2)],
                          .norm = norms[random_between(0, 2)]},
                 .is_inverse = one_in(2),
                 .size = n,
                 .bins = n / 2 + 1};
    *window_length = p.opts.size ? random_between(one_in(2) ? n : 1, n) : n;
    p.hop = p.opts.hop ? p.opts.hop : n / 4 + (n < 4);
    p.margin = p.opts.padding == TENSORK_PAD_NONE ? 0 : n / 2;
    const int64_t fewest = p.opts.padding == TENSORK_PAD_ZERO ? 1
                           : p.margin                         ? p.margin + 1
                                                              : n,
                  most_frames = one_in(8) ? 3000000 / (n + 8) / (n + 8)
                                : n > 130 ? 4
                                          : 30;
    p.samples = fewest + (one_in(8) ? 0 : random_between(0, most_frames * p.hop));
    p.frames = 1 + (p.samples + 2 * p.margin - n) / p.hop;
    if (p.is_inverse && one_in(2))
        p.samples = random_between(1, 2 * p.samples + n);
    return p;
}

static void all_four_follow_the_definition(void **state) {
    for (int round = 0; round < rounds(700); round++) {
        start_case(round);
        int64_t taps = 0;
        problem p = random_problem(&taps);
        shape of_signal = random_shape(2, p.frames * p.size > 3000 ? 2 : 6),
              of_spectrum = of_signal;
        of_signal.dims[of_signal.rank++] = p.samples;
        of_spectrum.dims[of_spectrum.rank++] = p.frames;
        of_spectrum.dims[of_spectrum.rank++] = p.bins;
        const tensork_dtype real = random_signal_dtype(),
                            pair = is_double(real) ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
        tensork_tensor signal = scattered_tensor(real, of_signal),
                       spectrum = scattered_tensor(pair, of_spectrum),
                       window = scattered_tensor(random_signal_dtype(), SHAPE(taps));
        if (one_in(3))
            set(&window, 0, 0);
        tabulate(&p, &window, pair);
        tensork_context *ctx = random_context();

        char *before = snapshot(&spectrum);
        expect_ok((p.is_inverse ? tensork_istft_grad : tensork_stft)(ctx, &signal, &window, &p.opts,
                                                                     &spectrum));
        expect_only_elements_changed(&spectrum, before);
        expect_definition(&p, &signal, &spectrum);

        randomise(&spectrum);
        before = snapshot(&signal);
        char *input = snapshot(&spectrum);
        expect_ok((p.is_inverse ? tensork_istft : tensork_stft_grad)(ctx, &spectrum, &window,
                                                                     &p.opts, &signal));
        expect_only_elements_changed(&signal, before);
        expect_unchanged(&spectrum, input);
        expect_definition(&p, &spectrum, &signal);

        release_all(&signal, &spectrum, &window);
        free(p.window);
        free(p.envelope);
        free(p.roots);
    }
}

static tensork_tensor hann(tensork_dtype dtype, int64_t length, double peak) {
    const tensork_tensor window = dense_tensor(dtype, SHAPE(length));
    for (int64_t i = 0; i < length; i++)
        set(&window, i, peak * pow(sin(M_PI * (double)i / (double)length), 2));
    return window;
}

/* Sizes that the naive sums cannot reach, and windows whose squares leave the range of doubles. */
static void long_signals_come_back_and_have_adjoints(void **state) {
    for (int round = 0; round < rounds(24); round++) {
        start_case(round);
        const int64_t n = random_between(16, one_in(4) ? 40000 : 3000),
                      samples = random_between(n, 200000);
        const tensork_stft_opts opts = {.hop = random_between(n / 8, n / 3),
                                        .padding = one_in(2) ? TENSORK_PAD_ZERO : 0};
        int64_t frames = 0;
        expect_ok(tensork_stft_frames(samples, n, &opts, &frames));
        const double peak = pow(1e200, (double)random_between(-1, 1));
        tensork_tensor window = hann(TENSORK_FLOAT64, n, peak),
                       x = dense_tensor(TENSORK_FLOAT64, SHAPE(samples)),
                       y = tensork_empty_like(NULL, &x),
                       d = dense_tensor(TENSORK_COMPLEX128, SHAPE(frames, n / 2 + 1)),
                       spectrum = tensork_empty_like(NULL, &d);
        tensork_context *ctx = random_context();
        expect_ok(tensork_stft(ctx, &x, &window, &opts, &spectrum));
        expect_ok(tensork_istft(ctx, &spectrum, &window, &opts, &y));
        for (int64_t i = 0; i < samples; i++)
            expect_close(get(&y, i), get(&x, i), 1e-13);
        expect_ok(tensork_stft_grad(ctx, &d, &window, &opts, &y));
        expect_close(inner_product(&spectrum, &d) / peak, inner_product(&x, &y) / peak, 1e-8);
        expect_ok(tensork_istft(ctx, &d, &window, &opts, &y));
        expect_ok(tensork_istft_grad(ctx, &x, &window, &opts, &spectrum));
        expect_close(inner_product(&spectrum, &d) * peak, inner_product(&x, &y) * peak, 1e-11);
        release_all(&window, &x, &y, &d, &spectrum);
    }
}

static void a_bad_sample_spoils_only_its_frames(void **state) {
    for (int round = 0; round < rounds(60); round++) {
        start_case(round);
        const int64_t n = random_between(2, 140), bins = n / 2 + 1, bad = random_between(0, 39);
        const tensork_stft_opts opts = {.hop = n, .padding = TENSORK_PAD_NONE};
        tensork_tensor window = hann(TENSORK_FLOAT32, n, 1),
                       x = dense_tensor(TENSORK_FLOAT32, SHAPE(40 * n)),
                       out = dense_tensor(TENSORK_COMPLEX64, SHAPE(40, bins));
        set(&x, bad * n + 1, NAN);
        expect_ok(tensork_stft(random_context(), &x, &window, &opts, &out));
        expect_ok(tensork_stft_grad(random_context(), &out, &window, &opts, &x));
        for (int64_t i = 0; i < 40 * n; i++)
            assert_int_equal(isnan(creal(get(&x, i))) != 0, i / n == bad);
        release_all(&window, &x, &out);
    }
}

static int64_t peak_for(int64_t samples) {
    heap h = {0};
    tensork_context *ctx = context_with_threads_on(&h, 1);
    tensork_tensor window = hann(TENSORK_FLOAT32, 400, 1),
                   x = tensork_zeros(NULL, TENSORK_FLOAT16, TENSORK_DIMS(samples)),
                   out =
                       tensork_empty(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(samples / 100 + 1, 201));
    expect_ok(tensork_stft(ctx, &x, &window, NULL, &out));
    expect_ok(tensork_istft(ctx, &out, &window, NULL, &x));
    tensork_context_destroy(ctx);
    release_all(&window, &x, &out);
    return h.peak_bytes;
}

static void scratch_does_not_grow_with_the_signal(void **state) {
    assert_int_equal(peak_for(100000), peak_for(1000000));
}

static void frames_are_counted_or_refused(void **state) {
    static const struct {
        int64_t samples, taps;
        tensork_stft_opts opts;
        tensork_status status;
        int64_t frames;
    } cases[] = {
        {480000, 400, {.hop = 160}, TENSORK_OK, 3001},
        {201, 400, {0}, TENSORK_OK, 3},
        {200, 400, {0}, TENSORK_ERR_SHAPE},
        {1, 400, {.padding = TENSORK_PAD_ZERO}, TENSORK_OK, 1},
        {0, 400, {.padding = TENSORK_PAD_ZERO}, TENSORK_ERR_SHAPE},
        {400, 400, {.padding = TENSORK_PAD_NONE}, TENSORK_OK, 1},
        {399, 400, {.padding = TENSORK_PAD_NONE}, TENSORK_ERR_SHAPE},
        {10, 5, {.hop = 5}, TENSORK_OK, 2},
        {10, 3, {.hop = INT64_MAX}, TENSORK_OK, 1},
        {INT64_MAX, 2, {0}, TENSORK_ERR_LIMIT},
        {99, 0, {0}, TENSORK_ERR_SHAPE},
        {99, 9, {.size = 8}, TENSORK_ERR_SHAPE},
        {99, 8, {.size = -8}, TENSORK_ERR_ARGUMENT},
        {99, 8, {.hop = -1}, TENSORK_ERR_ARGUMENT},
        {99, 8, {.padding = TENSORK_NORM_ORTHO}, TENSORK_ERR_ARGUMENT},
        {99, 8, {.norm = TENSORK_PAD_ZERO}, TENSORK_ERR_ARGUMENT},
        {99, 8, {.reserved = {0, 0, 0, 1}}, TENSORK_ERR_ARGUMENT},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        start_case(i);
        int64_t frames = 0;
        expect_status(tensork_stft_frames(cases[i].samples, cases[i].taps, &cases[i].opts, &frames),
                      cases[i].status);
        assert_int_equal(frames, cases[i].frames);
    }
    expect_status(tensork_stft_frames(99, 8, NULL, NULL), TENSORK_ERR_ARGUMENT);
}

static void odd_operands(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(5), 1, 2, 3, 4, 5),
                   window = TENSOR(TENSORK_FLOAT32, SHAPE(4), 1, 1, 1, 1),
                   out = dense_tensor(TENSORK_COMPLEX64, SHAPE(1, 3));
    const tensork_stft_opts far_apart = {.hop = INT64_MAX};
    expect_ok(tensork_stft(NULL, &x, &window, &far_apart, &out));
    expect_values(&out, 1e-6, 8, 2, 0);
    expect_ok(tensork_istft(NULL, &out, &window, &far_apart, &x));
    expect_values(&x, 1e-6, 1, 2, 0, 0, 0);

    expect_status(tensork_stft(NULL, &x, &window, NULL, &out), TENSORK_ERR_SHAPE);
    expect_message("[6, 3]");
    expect_status(tensork_stft(NULL, &x, TENSORK_REF(tensork_view_real(&out)), &far_apart, &out),
                  TENSORK_ERR_SHAPE);
    expect_status(tensork_stft(NULL, &x, TENSORK_REF(tensork_view_select(&out, 0, 0)), NULL, &out),
                  TENSORK_ERR_DTYPE);
    expect_status(
        tensork_istft(NULL, TENSORK_REF(tensork_view_slice(&out, 0, 0, 0, 1)), &window, NULL, &x),
        TENSORK_ERR_SHAPE);
    const tensork_tensor no_samples = tensork_view_slice(&x, 0, 0, 0, 1);
    expect_ok(tensork_istft(NULL, &out, &window, NULL, &no_samples));
    expect_ok(tensork_istft_grad(NULL, &no_samples, &window, NULL, &out));
    expect_values(&out, 0, 0, 0, 0);

    const tensork_stft_opts absurd = {.size = INT64_C(1) << 59, .padding = TENSORK_PAD_ZERO};
    const tensork_tensor one = tensork_view_slice(&out, 1, 0, 1, 1),
                         many = tensork_view_broadcast(&one, TENSORK_DIMS(1, absurd.size / 2 + 1));
    expect_status(tensork_istft(NULL, &many, &window, &absurd, &x), TENSORK_ERR_MEMORY);
    release_all(&x, &window, &out);
}

static void the_faint_edge_of_a_window_is_undone(void **state) {
    enum { SAMPLES = 8192, SIZE = 2048, HOP = 512 };
    const tensork_stft_opts opts = {.hop = HOP, .padding = TENSORK_PAD_NONE};
    tensork_tensor x = dense_tensor(TENSORK_FLOAT64, SHAPE(SAMPLES)),
                   hann = dense_tensor(TENSORK_FLOAT64, SHAPE(SIZE)),
                   spectrum = dense_tensor(TENSORK_COMPLEX128,
                                           SHAPE((SAMPLES - SIZE) / HOP + 1, SIZE / 2 + 1));
    for (int i = 0; i < SIZE; i++)
        set(&hann, i, pow(sin(M_PI * i / SIZE), 2));
    expect_ok(tensork_fill(NULL, 1, &x));
    expect_ok(tensork_stft(NULL, &x, &hann, &opts, &spectrum));
    expect_ok(tensork_istft(NULL, &spectrum, &hann, &opts, &x));
    for (int i = 0; i < SAMPLES; i++)
        expect_close(get(&x, i), i > 0, 1e-9);
    release_all(&x, &hann, &spectrum);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_four_follow_the_definition),
        cmocka_unit_test(long_signals_come_back_and_have_adjoints),
        cmocka_unit_test(a_bad_sample_spoils_only_its_frames),
        cmocka_unit_test(scratch_does_not_grow_with_the_signal),
        cmocka_unit_test(frames_are_counted_or_refused),
        cmocka_unit_test(odd_operands),
        cmocka_unit_test(the_faint_edge_of_a_window_is_undone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

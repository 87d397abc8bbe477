/* What an FFT reads and writes: in place, at any alignment, and never beyond its own lines. */
#include "support/fft_problems.h"

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#endif

static void a_real_transform_in_a_padded_array(void **state) {
    double memory[2][6] = {{1, 2, 3, 4}, {1, 0, 0, 0}};
    const tensork_tensor signal =
        tensork_wrap(memory, sizeof memory, TENSORK_FLOAT64, TENSORK_DIMS(2, 4), (int64_t[]){6, 1});
    const tensork_tensor spectrum =
        tensork_wrap(memory, sizeof memory, TENSORK_COMPLEX128, TENSORK_DIMS(2, 3), NULL);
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
    const tensork_tensor bins =
        tensork_wrap_const(pages, bytes, TENSORK_COMPLEX128, TENSORK_DIMS(8, 8, 5), NULL);
    tensork_tensor y = dense_tensor(TENSORK_FLOAT64, SHAPE(8, 8, 8));
    expect_ok(tensork_fft_c2r(NULL, &bins, &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1, 2)}, &y));
    for (int i = 0; i < 512; i++)
        expect_close(get(&y, i), 1, 0);
    tensork_release(&y);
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
        const tensork_dtype spectrum = one_in(2) ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64,
                            signal = kind == TENSORK_FFT_C2C          ? spectrum
                                     : spectrum == TENSORK_COMPLEX128 ? TENSORK_FLOAT64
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
        cmocka_unit_test(a_real_transform_in_a_padded_array),
        cmocka_unit_test(a_kept_plan_serves_any_alignment),
        cmocka_unit_test(c2r_only_reads_its_input),
        cmocka_unit_test(rows_never_affect_each_other),
        cmocka_unit_test(real_transforms_in_place),
        cmocka_unit_test(unpadded_rows_may_start_where_their_spectra_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

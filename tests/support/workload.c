#include "workload.h"

static bool squares_sum_to(tensork_context *ctx, const tensork_tensor *x, double expected) {
    double sum = 0;
    return tensork_dot(ctx, x, x, &sum) == TENSORK_OK && fabs(sum - expected) <= 1e-5 * expected;
}

/* An impulse at the last position turns once, the positive way, along each axis. */
static bool transforms_an_impulse(tensork_context *ctx, const tensork_tensor *x) {
    const int64_t rows = x->dims[0], columns = x->dims[1];
    float complex *bins = x->data;
    bins[rows * columns - 1] = 1;
    bool is_right = !tensork_fft_c2c(ctx, x, &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1)}, x);
    for (int64_t i = 0; i < rows * columns; i += 1 + i / 50) {
        const int64_t row = i / columns, column = i % columns;
        const double turns = (double)row / (double)rows + (double)column / (double)columns;
        is_right &= cabs(bins[i] - cexp(2 * M_PI * I * turns)) < 1e-4;
    }
    return is_right;
}

/* Each step after the first has a sum of squares that is easy to state. */
bool run_workload(tensork_context *ctx, int64_t rows, int64_t columns) {
    const double count = (double)(rows * columns);
    tensork_tensor x = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(rows, columns));
    tensork_tensor y = tensork_zeros(ctx, TENSORK_COMPLEX128, TENSORK_DIMS(columns, rows));
    tensork_tensor sums = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(rows));
    const tensork_tensor into = tensork_view_broadcast(&sums, 2, y.dims),
                         flipped = tensork_view_transpose(&x, 0, NULL);
    const bool is_right =
        !x.status && transforms_an_impulse(ctx, &x) && squares_sum_to(ctx, &x, count) &&
        !tensork_fill(ctx, 1, &x) && !tensork_lerp_scalar(ctx, &y, &flipped, 0.5, &y) &&
        squares_sum_to(ctx, &y, count / 4) && !tensork_transpose(ctx, &x, 0, NULL, &y) &&
        !tensork_accumulate(ctx, &y, &into) && squares_sum_to(ctx, &sums, count * (double)columns);
    tensork_release(&x);
    tensork_release(&y);
    tensork_release(&sums);
    return is_right;
}

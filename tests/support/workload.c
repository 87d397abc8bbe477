#include "workload.h"

static bool squares_sum_to(tensork_context *ctx, const tensork_tensor *x, double expected) {
    double sum = 0;
    return tensork_dot(ctx, x, x, &sum) == TENSORK_OK && fabs(sum - expected) <= 1e-5 * expected;
}

/* An impulse has a flat spectrum; each later step has a sum of squares that is as easy to state. */
bool run_workload(tensork_context *ctx, int64_t rows, int64_t columns) {
    const double count = (double)(rows * columns);
    tensork_tensor x = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(rows, columns));
    tensork_tensor y = tensork_zeros(ctx, TENSORK_COMPLEX128, TENSORK_DIMS(columns, rows));
    tensork_tensor sums = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(rows));
    const tensork_tensor flat = tensork_view_reshape(&x, TENSORK_DIMS(-1)),
                         first = tensork_view_select(&flat, 0, 0);
    const tensork_tensor into = tensork_view_broadcast(&sums, 2, y.dims),
                         flipped = tensork_view_transpose(&x, 0, NULL);
    const tensork_fft_opts both = {.naxes = 2, .axes = {0, 1}};
    const bool is_right =
        !tensork_fill(ctx, 1, &first) && !tensork_fft_c2c(ctx, &x, &both, &x) &&
        squares_sum_to(ctx, &x, count) && !tensork_lerp_scalar(ctx, &y, &flipped, 0.5, &y) &&
        squares_sum_to(ctx, &y, count / 4) && !tensork_transpose(ctx, &x, 0, NULL, &y) &&
        !tensork_accumulate(ctx, &y, &into) && squares_sum_to(ctx, &sums, count * (double)columns);
    tensork_release(&x);
    tensork_release(&y);
    tensork_release(&sums);
    return is_right;
}

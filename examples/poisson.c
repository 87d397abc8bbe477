/* Solves -laplacian(u) = f on a periodic cube of side 2 pi, inside the caller's own array, which
 * has one layer of ghost cells. */
#include "check.h"

#include <math.h>

enum { N = 32, BINS = N / 2 + 1, PADDED = N + 2 };

static double grid[PADDED][PADDED][PADDED];

/* A table as a tensor that varies along one axis of three. */
static tensork_tensor along(int32_t axis, const double *table, int64_t length) {
    int64_t dims[] = {1, 1, 1};
    dims[axis] = length;
    return tensork_wrap_const(table, (size_t)length * sizeof *table, TENSORK_FLOAT64, 3, dims,
                              NULL);
}

/* |k|^2 for each wave vector. It is infinite for the mean, which a division then removes. */
static tensork_tensor squared_wave_numbers(void) {
    double squares[N];
    for (int i = 0; i < N; i++)
        squares[i] = pow(i <= N / 2 ? i : i - N, 2);
    const tensork_tensor kx = along(0, squares, N), ky = along(1, squares, N),
                         kz = along(2, squares, BINS);
    const tensork_tensor k2 = tensork_empty(NULL, TENSORK_FLOAT64, TENSORK_DIMS(N, N, BINS));
    const tensork_tensor flat = tensork_view_reshape(&k2, TENSORK_DIMS(-1));
    check(tensork_binary(NULL, TENSORK_OP_ADD, &kx, &ky, &k2));
    check(tensork_binary(NULL, TENSORK_OP_ADD, &k2, &kz, &k2));
    check(tensork_fill(NULL, INFINITY, TENSORK_REF(tensork_view_select(&flat, 0, 0))));
    return k2;
}

static tensork_tensor interior(tensork_tensor x) {
    for (int32_t axis = 0; axis < 3; axis++)
        x = tensork_view_slice(&x, axis, 1, -1, 1);
    return x;
}

/* Replaces f by u, and fills the ghost cells from the opposite faces. */
static void solve(const tensork_tensor *whole) {
    const tensork_fft_opts all_axes = {TENSORK_FFT_AXES(0, 1, 2)};
    const tensork_tensor cells = interior(*whole);
    tensork_tensor k2 = squared_wave_numbers();
    tensork_tensor spectrum = tensork_empty(NULL, TENSORK_COMPLEX128, TENSORK_DIMS(N, N, BINS));
    check(tensork_fft_r2c(NULL, &cells, &all_axes, &spectrum));
    check(tensork_binary(NULL, TENSORK_OP_DIV, &spectrum, &k2, &spectrum));
    check(tensork_fft_c2r(NULL, &spectrum, &all_axes, &cells));
    for (int32_t axis = 0; axis < 3; axis++) {
        const tensork_tensor ghosts = tensork_view_slice(whole, axis, 0, PADDED, N + 1);
        const tensork_tensor faces = tensork_view_slice(whole, axis, N, 0, 1 - N);
        check(tensork_copy(NULL, &faces, &ghosts));
    }
    tensork_release(&k2);
    tensork_release(&spectrum);
}

int main(void) {
    /* u = sin(x) sin(2 y) sin(3 z), for which f = 14 u. */
    double waves[3][PADDED];
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < PADDED; i++)
            waves[axis][i] = sin((axis + 1) * (i - 1) * 2 * acos(-1) / (double)N);
    const tensork_tensor x = along(0, waves[0], PADDED), y = along(1, waves[1], PADDED),
                         z = along(2, waves[2], PADDED);
    const tensork_tensor whole = tensork_wrap(grid, sizeof grid, TENSORK_FLOAT64,
                                              TENSORK_DIMS(PADDED, PADDED, PADDED), NULL);
    tensork_tensor exact = tensork_empty_like(NULL, &whole);
    check(tensork_mul(NULL, &x, &y, &exact));
    check(tensork_mul(NULL, &exact, &z, &exact));
    const tensork_tensor u = interior(exact), f = interior(whole);
    check(tensork_binary_scalar(NULL, TENSORK_OP_MUL, &u, 14, &f));

    solve(&whole);
    const double error = sqrt(squared_distance(&whole, &exact, &exact) / pow(PADDED, 3));
    printf("root mean square error, ghost cells included: %.1e\n", error);
    tensork_release(&exact);
    return error < 1e-14 ? EXIT_SUCCESS : EXIT_FAILURE;
}

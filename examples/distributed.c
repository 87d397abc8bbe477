/* Gradient steps through a 3-D spectral layer, y = irfftn(w rfftn(x)), on any number of processes.
 * It learns a blur from one example, and prints the same losses however it is launched:
 *
 *     mpirun -n 4 distributed */
#include "check.h"

#include <tensork/distributed.h>

enum { N0 = 24, N1 = 20, N2 = 30, STEPS = 60 };

static const tensork_fft_opts all_axes = {TENSORK_FFT_AXES(0, 1, 2), .norm = TENSORK_NORM_ORTHO};

/* Fills a block with a function of each element's place in the whole. */
static void fill(const tensork_mpi_tensor *x, double (*f)(const int64_t *index)) {
    int64_t start[3], n[3];
    check(tensork_mpi_block(MPI_COMM_WORLD, 3, x->dims, x->parts, start, n));
    double *values = x->block.data;
    for (int64_t i = 0; i < n[0] * n[1] * n[2]; i++)
        values[i] = f((int64_t[]){start[0] + i / n[2] / n[1], start[1] + i / n[2] % n[1],
                                  start[2] + i % n[2]});
}

static double noise(const int64_t *index) {
    const int64_t i = ((index[0] + N0) % N0 * N1 + index[1]) * N2 + index[2];
    return (double)(i * i * i % 10007) / 10007 - 0.5;
}

static double blurred_noise(const int64_t *index) {
    return (noise(index) + noise((int64_t[]){index[0] - 1, index[1], index[2]})) / 2;
}

static tensork_mpi_tensor new_tensor(tensork_dtype dtype, int64_t last, const int32_t *parts) {
    const tensork_mpi_tensor x =
        tensork_mpi_empty(NULL, MPI_COMM_WORLD, dtype, TENSORK_DIMS(N0, N1, last), parts);
    check(x.block.status);
    return x;
}

int main(int argc, char **argv) {
    int process = 0, size = 0, grid[2] = {0, 0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 2, grid);

    /* Pencils. The spectrum stays cut as the transform leaves it, which saves exchanges. */
    const int32_t in_space[] = {grid[0], grid[1], 1}, in_frequency[] = {1, grid[0], grid[1]};
    tensork_mpi_tensor x = new_tensor(TENSORK_FLOAT64, N2, in_space),
                       target = new_tensor(TENSORK_FLOAT64, N2, in_space),
                       y = new_tensor(TENSORK_FLOAT64, N2, in_space),
                       bins = new_tensor(TENSORK_COMPLEX128, N2 / 2 + 1, in_frequency),
                       product = new_tensor(TENSORK_COMPLEX128, N2 / 2 + 1, in_frequency);
    tensork_tensor w = tensork_empty_like(NULL, &bins.block), dw = tensork_empty_like(NULL, &w);
    fill(&x, noise);
    fill(&target, blurred_noise);
    check(tensork_fill(NULL, 1, &w));
    check(tensork_mpi_fft_r2c(NULL, MPI_COMM_WORLD, &x, &all_axes, &bins));

    double first_loss = 0, loss = 0;
    for (int step = 0; step <= STEPS; step++) {
        check(tensork_mul(NULL, &w, &bins.block, &product.block));
        check(tensork_mpi_fft_c2r(NULL, MPI_COMM_WORLD, &product, &all_axes, &y));
        loss = squared_distance(&y.block, &target.block, &y.block) / 2;
        MPI_Allreduce(MPI_IN_PLACE, &loss, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        first_loss = step == 0 ? loss : first_loss;
        if (process == 0 && step % 20 == 0)
            printf("step %2d  loss %.6e\n", step, loss);

        /* Each weight lives with its bin, so its gradient needs no further communication. */
        check(tensork_mpi_fft_c2r_grad(NULL, MPI_COMM_WORLD, &y, &all_axes, &product));
        check(tensork_mul_grad(NULL, &w, &bins.block, &product.block, &dw, NULL));
        check(tensork_axpby(NULL, 1, &w, -0.9, &dw, &w));
    }
    RELEASE_ALL(&x.block, &target.block, &y.block, &bins.block, &product.block, &w, &dw);
    MPI_Finalize();
    return loss < first_loss / 100 ? EXIT_SUCCESS : EXIT_FAILURE;
}

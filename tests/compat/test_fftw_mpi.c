/* A program of FFTW's MPI library, which is run with our library preloaded. It is built as a
 * program, and as a plug-in for plug_in_host.c. */
#include <fftw3-mpi.h>
#include <stdio.h>

#include "which_library.h"

enum { N = 8 };

static int failures;

static void expect(bool holds, const char *what) {
    failures += !holds;
    if (!holds)
        printf("failed: %s\n", what);
}

static void fill_with_ones(double *x, ptrdiff_t count, ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < count * step; i++)
        x[i] = i % step == 0;
}

static void check_complex_plan(void) {
    ptrdiff_t rows = 0, first = 0;
    const ptrdiff_t count = fftw_mpi_local_size_2d(N, N, MPI_COMM_WORLD, &rows, &first);
    fftw_complex *z = fftw_alloc_complex((size_t)count), *other = fftw_alloc_complex((size_t)count);
    fftw_plan plan = fftw_mpi_plan_dft_2d(N, N, z, z, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
    const double dc = first == 0 ? N * N : 0;
    fill_with_ones(*z, count, 2);
    fftw_execute(plan);
    expect(z[0][0] == dc && z[1][0] == 0, "execute");
    fill_with_ones(*other, count, 2);
    fftw_mpi_execute_dft(plan, other, other);
    expect(other[0][0] == dc && other[1][0] == 0, "mpi_execute_dft");

    char *text = fftw_sprint_plan(plan);
    expect(strstr(text, "mpi-") != NULL, "sprint_plan");
    free(text);
    double adds = 0, multiplies = 0, fused = 0;
    fftw_flops(plan, &adds, &multiplies, &fused);
    expect(adds > 0 && adds < 1e4 && fftw_estimate_cost(plan) >= adds, "flops");
    expect(fftw_cost(plan) >= 0, "cost");
    fftw_destroy_plan(plan);
    fftw_free(z);
    fftw_free(other);
}

static void check_real_plan_in_floats(void) {
    ptrdiff_t rows = 0, first = 0;
    const ptrdiff_t count = fftwf_mpi_local_size_2d(N, N / 2 + 1, MPI_COMM_WORLD, &rows, &first);
    float *x = fftwf_alloc_real(2 * (size_t)count);
    fftwf_plan plan =
        fftwf_mpi_plan_dft_r2c_2d(N, N, x, (fftwf_complex *)x, MPI_COMM_WORLD, FFTW_ESTIMATE);
    for (ptrdiff_t i = 0; i < 2 * count; i++)
        x[i] = 1;
    fftwf_execute(plan);
    expect(x[0] == (float)(first == 0 ? N * N : 0) && x[2] == 0, "r2c in floats");
    fftwf_destroy_plan(plan);
    fftwf_free(x);
}

static bool can_plan(unsigned flags) {
    static fftw_complex z[N * N];
    fftw_plan plan = fftw_mpi_plan_dft_2d(N, N, z, z, MPI_COMM_WORLD, FFTW_BACKWARD, flags);
    fftw_destroy_plan(plan);
    return plan;
}

static void check_wisdom(void) {
    expect(can_plan(FFTW_MEASURE), "measuring");
    fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
    char *text = fftw_export_wisdom_to_string();
    fftw_forget_wisdom();
    expect(!can_plan(FFTW_WISDOM_ONLY), "forget_wisdom");
    expect(fftw_import_wisdom_from_string(text), "import_wisdom");
    fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);
    expect(can_plan(FFTW_WISDOM_ONLY), "planning from wisdom");
    expect(!fftw_import_wisdom_from_string("(fftw-3.3.1 fftw_wisdom #x1 #x2 #x3 #x4)"),
           "wisdom that FFTW declines");
    free(text);
}

/* A plug-in's FFTW is reached only through its plans, so it gets no wisdom. */
int run_checks(bool is_plug_in) {
    MPI_Init(NULL, NULL);
    expect(runs_on_libtensork(), "the preload");
    for (int life = 0; life < 2; life++) {
        fftw_mpi_init();
        fftwf_mpi_init();
        check_complex_plan();
        check_real_plan_in_floats();
        if (!is_plug_in)
            check_wisdom();
        fftw_mpi_cleanup();
        fftwf_mpi_cleanup();
    }
    MPI_Finalize();
    return failures > 0;
}

int main(void) {
    return run_checks(false);
}

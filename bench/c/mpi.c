/* Distributed 3-D transforms in slabs, against FFTW-MPI's measured plans and our own one process.
 * "Natural" results are cut like the input. "Transposed" ones are cut along axis 1, and stored with
 * that axis outermost, as FFTW's are. Run it under mpirun. */
#include "harness.h"

#include <fftw3-mpi.h>
#include <math.h>
#include <string.h>
#include <tensork/distributed.h>

enum { ROUNDS = 9 };
enum { OURS, FFTW, SERIAL, CONTESTANTS };

static const tensork_fft_opts all_axes = {TENSORK_FFT_AXES(0, 1, 2)};
static int process, size;

typedef struct contest {
    bool is_real;
    tensork_mpi_tensor x, out, whole_x, whole_out;
    fftwf_plan plan;
} contest;

static void run(const contest *c, int who) {
    if (who == FFTW)
        fftwf_execute(c->plan);
    else if (who == OURS)
        require_ok((c->is_real ? tensork_mpi_fft_r2c : tensork_mpi_fft_c2c)(
            NULL, MPI_COMM_WORLD, &c->x, &all_axes, &c->out));
    else if (process == 0)
        require_ok((c->is_real ? tensork_fft_r2c : tensork_fft_c2c)(
            NULL, &c->whole_x.block, &all_axes, &c->whole_out.block));
}

static void redistribute(const tensork_mpi_tensor *from, const tensork_mpi_tensor *to) {
    require_ok(tensork_mpi_transpose(NULL, MPI_COMM_WORLD, from, TENSORK_AXES(0, 1, 2), to));
}

/* It spoils `found`. */
static void expect_same(const tensork_tensor *found, const tensork_tensor *expected) {
    double error = 0, energy = 0;
    require_ok(tensork_axpby(NULL, 1, found, -1, expected, found));
    require_ok(tensork_dot(NULL, found, found, &error));
    require_ok(tensork_dot(NULL, expected, expected, &energy));
    require(error <= 1e-10 * energy, "two contestants disagree");
}

/* FFTW's arrays are views of owners, since it may want more room than a block and pads real rows.
 */
typedef struct fftw_arrays {
    tensork_tensor owners[2], x, out;
} fftw_arrays;

static fftw_arrays plan_fftw(contest *c, bool is_transposed, bool is_toy) {
    const int64_t *n = c->x.dims, bins = c->out.dims[2];
    ptrdiff_t rows = 0, first_row = 0, columns = 0, first_column = 0;
    const int64_t room = fftwf_mpi_local_size_3d_transposed(n[0], n[1], bins, MPI_COMM_WORLD, &rows,
                                                            &first_row, &columns, &first_column);
    require(rows == c->x.block.dims[0] && (!is_transposed || columns == c->out.block.dims[1]),
            "FFTW cuts this shape otherwise on this many processes");
    fftw_arrays a = {.owners = {tensork_zeros(NULL, TENSORK_COMPLEX64, 1, &room),
                                tensork_zeros(NULL, TENSORK_COMPLEX64, 1, &room)}};
    const unsigned flags =
        (is_toy ? FFTW_ESTIMATE : FFTW_MEASURE) | (is_transposed ? FFTW_MPI_TRANSPOSED_OUT : 0);
    void *in = a.owners[0].data, *out = a.owners[1].data;
    c->plan =
        c->is_real
            ? fftwf_mpi_plan_dft_r2c_3d(n[0], n[1], n[2], in, out, MPI_COMM_WORLD, flags)
            : fftwf_mpi_plan_dft_3d(n[0], n[1], n[2], in, out, MPI_COMM_WORLD, FFTW_FORWARD, flags);
    require(c->plan, "FFTW cannot plan");
    const int64_t pitch = c->is_real ? 2 * bins : bins;
    a.x = tensork_wrap(in, (size_t)a.owners[0].nbytes, c->x.block.dtype, 3, c->x.block.dims,
                       (int64_t[]){n[1] * pitch, pitch, 1});
    a.out = tensork_wrap(out, (size_t)a.owners[1].nbytes, TENSORK_COMPLEX64, 3, c->out.block.dims,
                         c->out.block.strides);
    return a;
}

static void race_layout(const settings *s, const bench_case *shape, bool is_real,
                        bool is_transposed) {
    const int64_t *n = shape->dims, bins[] = {n[0], n[1], is_real ? n[2] / 2 + 1 : n[2]};
    const int32_t whole[3] = {0}, rows[3] = {size}, columns[3] = {1, size};
    const tensork_dtype dtype = is_real ? TENSORK_FLOAT32 : TENSORK_COMPLEX64;
    contest c = {is_real, tensork_mpi_empty(NULL, MPI_COMM_WORLD, dtype, 3, n, rows),
                 tensork_mpi_empty(NULL, MPI_COMM_WORLD, TENSORK_COMPLEX64, 3, bins,
                                   is_transposed ? columns : rows),
                 .whole_out =
                     tensork_mpi_empty(NULL, MPI_COMM_WORLD, TENSORK_COMPLEX64, 3, bins, whole)};
    c.whole_x.block = random_tensor(dtype, 3, process == 0 ? n : (int64_t[3]){0});
    memcpy(c.whole_x.dims, n, 3 * sizeof *n);
    if (is_transposed)
        memcpy(c.out.block.strides, (int64_t[]){bins[2], n[0] * bins[2]}, 2 * sizeof *n);
    redistribute(&c.whole_x, &c.x);
    fftw_arrays theirs = plan_fftw(&c, is_transposed, s->is_toy);

    double best[CONTESTANTS] = {INFINITY, INFINITY, INFINITY};
    for (int round = 0; round <= (s->is_toy ? 0 : ROUNDS); round++) {
        require_ok(tensork_copy(NULL, &c.x.block, &theirs.x));
        for (int who = 0; who < CONTESTANTS; who++) {
            MPI_Barrier(MPI_COMM_WORLD);
            const double start = now();
            run(&c, who);
            MPI_Barrier(MPI_COMM_WORLD);
            best[who] = fmin(best[who], now() - start);
        }
        if (round > 0)
            continue;
        tensork_mpi_tensor serial = c.out;
        serial.block = theirs.out;
        expect_same(&theirs.out, &c.out.block);
        redistribute(&c.whole_out, &serial);
        expect_same(&serial.block, &c.out.block);
    }
    char name[160];
    (void)snprintf(name, sizeof name, "%s %s", is_real ? "r2c" : "c2c", shape->name);
    if (process == 0) {
        report(is_transposed ? "transposed" : "natural", name, best[OURS], 0, "FFTW-MPI",
               best[FFTW]);
        report(is_transposed ? "transposed scaling" : "natural scaling", name, best[OURS], 0,
               "one process", best[SERIAL]);
    }
    fftwf_destroy_plan(c.plan);
    tensork_tensor *owners[] = {&c.x.block,         &c.out.block,      &c.whole_x.block,
                                &c.whole_out.block, &theirs.owners[0], &theirs.owners[1]};
    for (size_t i = 0; i < sizeof owners / sizeof(tensork_tensor *); i++)
        tensork_release(owners[i]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    fftwf_mpi_init();
    use_threads(1);
    const settings s =
        read_settings(argc - 1, argv + 1, "usage: bench_mpi [--toy] [--table FILE] [--json FILE]");
    static bench_case cases[MOST_CASES];
    for (int i = 0, count = read_cases(&s, BENCH_SHAPES "/mpi.tsv", cases); i < 4 * count; i++) {
        require(cases[i / 4].rank == 3 && cases[i / 4].dtype == TENSORK_FLOAT32,
                "a row is not 3-D float32");
        race_layout(&s, &cases[i / 4], i & 2, i & 1);
    }
    if (process == 0)
        finish_report(s.json);
    MPI_Finalize();
    return 0;
}

/* The benchmark that needs no Python. */
#include "harness.h"

#include <string.h>

static const struct {
    const char *name;
    void (*run)(const settings *s);
} suites[] = {
    {"ttc", bench_ttc},
    {"permutations", bench_permutations},
    {"bandwidth", bench_bandwidth},
    {"c_peers", bench_c_peers},
#if BENCH_HAVE_FFTW
    {"fftw", bench_fftw},
    {"lines", bench_lines},
    {"audio", bench_audio},
    {"reverb", bench_reverb},
#endif
#ifdef BENCH_FFTW3_LIBRARY
    {"fftw_api", bench_fftw_api},
#endif
#if BENCH_HAVE_OPENMP
    {"threads", bench_threads},
#endif
#if BENCH_HAVE_CUDA
    {"gpu", bench_gpu},
#endif
#if BENCH_HAVE_BLAS
    {"gemm", bench_gemm},
#endif
    {"chain", bench_chain},
    {"calls", bench_small_calls},
    {"awkward", bench_awkward},
    {"extremes", bench_extremes},
};

int main(int argc, char **argv) {
    static const char usage[] =
        "usage: bench "
        "{all|ttc|permutations|bandwidth|c_peers|fftw|fftw_api|lines|audio|reverb|threads|gemm|gpu|"
        "calls|chain|awkward|extremes} [--toy] [--table FILE] [--seed N] [--isa avx2] [--json "
        "FILE]";
    require(argc > 1, usage);
    const settings s = read_settings(argc - 2, argv + 2, usage);
    bool has_run = false;
    for (size_t i = 0; i < sizeof suites / sizeof suites[0]; i++) {
        if (strcmp(argv[1], "all") == 0 || strcmp(argv[1], suites[i].name) == 0) {
            suites[i].run(&s);
            has_run = true;
        }
    }
    require(has_run, usage);
    finish_report(s.json);
    return 0;
}

/* The benchmark that needs no Python. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    void (*run)(const settings *s);
} suites[] = {
    {"ttc", bench_ttc},
    {"permutations", bench_permutations},
    {"usual", bench_usual_transposes},
    {"broadcasts", bench_broadcasts},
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
    {"fftw_programs", bench_fftw_programs},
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

enum { SUITES = sizeof suites / sizeof suites[0] };

static const char *write_usage(void) {
    static char usage[512] =
        "usage: bench SUITE [--toy] [--table FILE] [--seed N] [--isa avx2] [--json FILE]\n"
        "suites: all";
    for (int i = 0; i < SUITES; i++) {
        const size_t length = strlen(usage);
        (void)snprintf(usage + length, sizeof usage - length, " %s", suites[i].name);
    }
    return usage;
}

int main(int argc, char **argv) {
    const char *usage = write_usage();
    require(argc > 1, usage);
    const settings s = read_settings(argc - 2, argv + 2, usage);
    bool has_run = false;
    for (int i = 0; i < SUITES; i++) {
        if (strcmp(argv[1], "all") == 0 || strcmp(argv[1], suites[i].name) == 0) {
            suites[i].run(&s);
            has_run = true;
        }
    }
    require(has_run, usage);
    finish_report(s.json);
    return 0;
}

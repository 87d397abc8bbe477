/* Stands in for everything that needs FFTW, in a build without it. */
#include "fft/problem.h"

static tensork_status refuse(const char *function) {
    return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                   "this libtensork was built without FFTW (TENSORK_WITH_FFTW=OFF)");
}

tensork_status tk_fft_run(tensork_context *ctx, const tk_fft_problem *problem, const tk_array *in,
                          const tk_array *out) {
    (void)problem;
    (void)in;
    (void)out;
    return refuse(ctx->function);
}

tensork_status tensork_fft_tuning_save(const char *path) {
    (void)path;
    return refuse(__func__);
}

tensork_status tensork_fft_tuning_load(const char *path) {
    (void)path;
    return refuse(__func__);
}

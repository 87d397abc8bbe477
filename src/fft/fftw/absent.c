/* The tuning calls, in a build without FFTW. */
#include "core/context.h"

#include <tensork/fft.h>

tensork_status tensork_fft_tuning_save(const char *path) {
    (void)path;
    return tk_fail_without_fftw(__func__);
}

tensork_status tensork_fft_tuning_load(const char *path) {
    (void)path;
    return tk_fail_without_fftw(__func__);
}

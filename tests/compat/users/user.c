/* A program written for FFTW, which must find itself on libtensork. */
#include <fftw3.h>

#include "../which_library.h"

int main(void) {
    double x[4] = {1, 2, 3, 4};
    fftw_complex bins[3];
    fftw_plan plan = fftw_plan_dft_r2c_1d(4, x, bins, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    return !runs_on_libtensork() || bins[0][0] != 10 || bins[1][1] != 2;
}

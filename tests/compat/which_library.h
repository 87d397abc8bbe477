/* Tells our library from FFTW, in the way that the manual gives. Include fftw3.h first. */
#ifndef TESTS_WHICH_LIBRARY_H
#define TESTS_WHICH_LIBRARY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool runs_on_libtensork(void) {
    fftw_complex z[2];
    fftw_plan plan = fftw_plan_dft_1d(2, z, z, FFTW_FORWARD, FFTW_ESTIMATE);
    char *text = fftw_sprint_plan(plan);
    const bool is_ours = strstr(text, "libtensork") != NULL;
    free(text);
    fftw_destroy_plan(plan);
    return is_ours;
}

#endif

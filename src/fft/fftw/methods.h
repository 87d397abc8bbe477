/* The methods of the FFTW engine. FFTW itself gets only short complex rows, out of place: those it
 * plans well without measuring, and runs without allocating. */
#ifndef TK_FFT_FFTW_METHODS_H
#define TK_FFT_FFTW_METHODS_H

#include "fft/planner.h"

enum { TK_LARGEST_FFTW_FACTOR = 13 }; /* for which it has fast code */

extern const tk_method tk_fftw_rows;

#endif

/* Completing the spectrum of a real signal. */
#ifndef TK_FFT_MIRROR_H
#define TK_FFT_MIRROR_H

#include "fft/problem.h"

/* Given bins 0 to n / 2 along the halved axis, makes bin -k the exact conjugate of bin k, with k
 * running over all the problem's axes. */
tensork_status tk_add_mirror(tk_call *call, const tk_fft_problem *problem,
                             const tk_array *spectrum);

#endif

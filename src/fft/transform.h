/* What other kernels use of the FFT's. */
#ifndef TK_FFT_TRANSFORM_H
#define TK_FFT_TRANSFORM_H

#include "fft/problem.h"

/* Checks the dtypes of the call's operands with the indices `signal` and `spectrum`. */
tensork_status tk_fft_check_dtypes(const tk_call *call, int32_t kind, int32_t signal,
                                   int32_t spectrum);

/* Checks the dtypes and shapes of a call's two operands, and describes the problem. */
tensork_status tk_fft_check(const tk_call *call, int32_t kind, bool is_gradient,
                            const tensork_fft_opts *opts, tk_fft_problem *problem);

/* The arrays are apart, or each line of one starts where the same line of the other does. */
tensork_status tk_add_fft(tk_call *call, const tk_fft_problem *problem, const tk_array *in,
                          const tk_array *out);

#endif

#ifndef TK_FFT_RUN_H
#define TK_FFT_RUN_H

#include "fft/problem.h"
#include "strided/request.h"

/* Of the operands with those indices. */
tensork_status tk_fft_check_dtypes(const tk_call *call, int32_t kind, int32_t signal,
                                   int32_t spectrum);

/* Transforms a call's first operand into its second. They are apart, or have the same layout. */
tensork_status tk_fft_plan_and_run(tk_call *call, const tk_fft_problem *problem);

#endif

#ifndef TK_FFT_RUN_H
#define TK_FFT_RUN_H

#include "call/request.h"
#include "fft/problem.h"

/* Of the operands with those indices. */
tensork_status tk_fft_check_dtypes(const tk_call *call, int32_t kind, int32_t signal,
                                   int32_t spectrum);

/* Checks the dtypes and shapes of a call's two operands, and describes the problem. */
tensork_status tk_fft_check(const tk_call *call, int32_t kind, bool is_gradient,
                            const tensork_fft_opts *opts, tk_fft_problem *problem);

/* Transforms a call's first operand into its second. They are apart, or have the same layout. */
tensork_status tk_fft_plan_and_run(tk_call *call, const tk_fft_problem *problem);

/* The same in two steps, of which the second cannot fail, for arrays that are not empty. The plan
 * lasts until the end of the call. */
typedef struct tk_fft_plan tk_fft_plan;
tensork_status tk_fft_prepare(tensork_context *ctx, const tk_fft_problem *problem,
                              const tk_array *in, const tk_array *out, const tk_fft_plan **result,
                              int64_t *scratch_bytes);
void tk_fft_run(const tensork_context *ctx, const tk_fft_plan *plan, char *in, const tk_array *out,
                char *scratch);

#endif

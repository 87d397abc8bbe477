/* The rules that all arithmetic kernels share, between the checking path and the loop engine. */
#ifndef TK_KERNELS_ELEMENTWISE_H
#define TK_KERNELS_ELEMENTWISE_H

#include "strided/call.h"
#include "strided/loop.h"

/* Starts a loop over the call's operands, which must be floating, and finds its working type. */
tensork_status tk_start_loop(const tk_call *call, tk_loop *loop, tk_formula formula,
                             int32_t inputs);

/* For operands (inputs..., out). */
tensork_status tk_check_forward(const tk_call *call, tk_loop *loop, tk_formula formula);

/* For operands (inputs..., dout, one gradient per input). */
tensork_status tk_check_gradient(const tk_call *call, tk_loop *loop, tk_formula formula);

tensork_status tk_run_elementwise(tk_call *call, const tk_loop *loop);

#endif

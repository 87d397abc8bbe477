/* The rules that all arithmetic kernels share, between the checking path and the loop engine. */
#ifndef TK_KERNELS_ELEMENTWISE_H
#define TK_KERNELS_ELEMENTWISE_H

#include "strided/loop.h"
#include "strided/request.h"

/* Starts a loop over the call's operands, which must be floating, and finds its working type. The
 * loop points to the call's arrays, so that it sees any that are staged later. */
tensork_status tk_start_loop(const tk_call *call, tk_loop *loop, tk_formula formula);

/* For operands (inputs..., out). */
tensork_status tk_check_forward(const tk_call *call, tk_loop *loop, tk_formula formula);

/* For operands (inputs..., dout, one gradient per input). */
tensork_status tk_check_gradient(const tk_call *call, tk_loop *loop, tk_formula formula);

/* Isolates the inputs, plans the loop and runs it with the request's scalars. */
tensork_status tk_run_elementwise(tk_call *call, const tk_loop *loop);

/* The last step of that, for a kernel that has its own way to run the plan. */
tensork_status tk_plan_and_run_loop(tk_call *call, const tk_loop *loop, tk_run_fn run);

#endif

/* The rules that all arithmetic kernels share, between the checking path and the loop engine. */
#ifndef TK_KERNELS_ELEMENTWISE_H
#define TK_KERNELS_ELEMENTWISE_H

#include "call/call.h"

/* Starts a loop over the call's operands, which must be floating, and finds its working type. The
 * loop points to the call's arrays, so that it sees any that are staged later. */
tensork_status tk_start_loop(const tk_call *call, tk_loop *loop, tk_formula formula);

/* Whether a result is complex. */
typedef enum tk_result { TK_LIKE_INPUTS, TK_ALWAYS_REAL, TK_ALWAYS_COMPLEX } tk_result;

/* For operands (inputs..., out). */
tensork_status tk_check_forward(const tk_call *call, tk_loop *loop, tk_formula formula,
                                tk_result result);

/* For operands (inputs..., dout, one gradient per input). */
tensork_status tk_check_gradient(const tk_call *call, tk_loop *loop, tk_formula formula,
                                 tk_result result);

/* Those of the operands from `first` on that are present, each like its input. */
tensork_status tk_check_gradients_like_inputs(const tk_call *call, int32_t first);

tensork_status tk_expect_complex(const tk_call *call, int32_t operand, bool is_complex);

/* A number as a tensor of rank 0, in the precision of the other operands so that it does not raise
 * it. It points into itself. */
typedef struct tk_number {
    tensork_tensor tensor;
    union {
        float in_float;
        _Alignas(sizeof(double)) double in_double; /* i386 would not see to that */
    };
} tk_number;

const tensork_tensor *tk_number_beside(tk_number *number, double value, const tensork_tensor *a,
                                       const tensork_tensor *b, const tensork_tensor *c);

/* The plans of tensork_mul and its gradient, which tensork_binary shares. */
tensork_status tk_plan_mul(tk_call *call);
tensork_status tk_plan_mul_grad(tk_call *call);

/* Completes a loop of TK_MUL or TK_MUL_GRAD for the dtypes and the outputs that it has, and adds
 * it. */
tensork_status tk_add_product(tk_call *call, tk_loop *loop);

/* Isolates the inputs, and adds the loop. Its shape may be empty. */
tensork_status tk_add_elementwise(tk_call *call, const tk_loop *loop);

/* For a result that either lacks the reduced axes of `whole`, or keeps them all at length 1. `axes`
 * has a bit for each, and an empty list means all. */
tensork_status tk_check_reduced_axes(const tk_call *call, const tk_axis_list *list,
                                     const tk_array *whole, uint32_t *axes);
tensork_status tk_expect_reduced_shape(const tk_call *call, int32_t operand, const tk_array *whole,
                                       uint32_t axes);
const tk_array *tk_with_every_axis(tk_shaped *shaped, const tk_array *result, const tk_array *whole,
                                   uint32_t axes);

#endif

/* The elementwise functions and the reducers, in one precision. Functions are many, so unlike the
 * formulas of simd.h each is compiled once, for plain runs, and takes no halves and does not
 * stream. */
#ifndef TK_SIMD_MATH_FUNCTIONS_H
#define TK_SIMD_MATH_FUNCTIONS_H

#include "simd/simd.h"

#define TK_FUNCTION_OPERANDS(name, inputs, outputs, formula) inputs outputs,
static const char tk_function_operands[][TK_MAX_OPERANDS] = {"",
                                                             TK_FUNCTIONS(TK_FUNCTION_OPERANDS)};

/* Its block names the function, and its columns count elements. */
typedef struct tk_function_kernels {
    tk_block_fn run;
} tk_function_kernels;

/* Only squares may be of complex terms. See reducers_tmpl.c for what the accumulators hold. */
typedef struct tk_reducer_kernels {
    void (*squares)(const tk_fold *job);
    void (*take_roots)(double *sums, int64_t count);
    void (*extreme)(const tk_fold *job);
    void (*position_of_extreme)(const tk_fold *job);
} tk_reducer_kernels;

const tk_function_kernels *tk_function_kernels_for(const tk_simd *simd, bool is_double);
const tk_reducer_kernels *tk_reducer_kernels_for(const tk_simd *simd, bool is_double);

#endif

/* The elementwise functions and the reducers, in one precision. Functions are many, so unlike the
 * formulas of simd.h each is compiled once, for plain runs, and takes no halves and does not
 * stream. */
#ifndef TK_SIMD_MATH_FUNCTIONS_H
#define TK_SIMD_MATH_FUNCTIONS_H

#include "simd/math/programs.h"

#define TK_FORMULA_OPERANDS(name, inputs, outputs, formula) [name] = {inputs outputs},
static const char tk_formula_operands[][TK_MAX_OPERANDS + 1] = {TK_FORMULAS(TK_FORMULA_OPERANDS)};

/* Whole vectors of each operand of a formula. One whose step is 0 stays on the same ones. */
typedef struct tk_vectors {
    char *at[TK_MAX_OPERANDS];
    int64_t steps[TK_MAX_OPERANDS];
    int64_t count;
    const double *scalars;
    bool wants_second; /* output, which a formula may otherwise skip */
} tk_vectors;

typedef struct tk_function_kernels {
    tk_block_fn run; /* its block names the function, and its columns count elements */
    /* Takes any formula of the table in operations.h. */
    void (*apply)(tk_formula formula, const tk_vectors *vectors);
} tk_function_kernels;

/* Only squares may be of complex terms. See reducers_tmpl.c for what the accumulators hold. */
typedef struct tk_reducer_kernels {
    void (*squares)(const tk_fold *job);
    void (*take_roots)(double *sums, int64_t count);
    void (*extreme)(const tk_fold *job);
    void (*position_of_extreme)(const tk_fold *job);
} tk_reducer_kernels;

const tk_function_kernels *tk_function_kernels_for(const tk_simd *simd, bool is_double);
const tk_program_kernels *tk_program_kernels_for(const tk_simd *simd, bool is_double);
const tk_reducer_kernels *tk_reducer_kernels_for(const tk_simd *simd, bool is_double);

#endif

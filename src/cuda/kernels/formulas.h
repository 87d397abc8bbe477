/* The host's formulas, applied to a thread's items. Each formula is chosen once for them all. */
#ifndef TK_CUDA_KERNELS_FORMULAS_H
#define TK_CUDA_KERNELS_FORMULAS_H

#include "cuda/kernels/scalar.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/function_formulas.h"

enum { INPUTS = TK_INPUT_PORTS, OUTPUTS = TK_OUTPUT_PORTS, PORTS = INPUTS + OUTPUTS };

/* One real of each operand. */
typedef real parts[PORTS];

#define FORMULA_CASE(name, call)                                                                   \
    case name:                                                                                     \
        TK_UNROLL                                                                                  \
        for (int32_t k = 0; k < count; k++)                                                        \
            (call);                                                                                \
        break;
#define ARITHMETIC_CASE(name, inputs, outputs, formula)                                            \
    FORMULA_CASE(name, formula(items[k], scalars, items[k] + INPUTS))

TK_INLINE void apply_arithmetic(const tk_loop_job *job, parts *items, int32_t count) {
    const real scalars[2] = {(real)job->scalars[0], (real)job->scalars[1]};
    switch (job->formula) {
        TK_REAL_ARITHMETIC(ARITHMETIC_CASE)
        FORMULA_CASE(TK_IDENTITY, items[k][INPUTS] = items[k][0])
    default: break;
    }
}

#define FUNCTION_CASE(name, inputs, outputs, formula)                                              \
    FORMULA_CASE(name,                                                                             \
                 has_pairs || (*(inputs) == 'r' && *(outputs) == 'r') ? formula(&v[k]) : (void)0)

/* Without pairs, the complex functions are left out of the code. */
TK_INLINE void apply_function(const tk_loop_job *job, values *v, int32_t count, bool has_pairs) {
    switch (job->formula) {
        TK_FUNCTIONS(FUNCTION_CASE)
    default: break;
    }
}

TK_INLINE real folded_part(const tk_loop_job *job, const parts item) {
    return job->folded_output == 0   ? item[INPUTS]
           : job->folded_output == 1 ? item[INPUTS + 1]
                                     : item[INPUTS + 2];
}

#endif

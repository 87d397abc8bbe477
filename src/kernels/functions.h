#ifndef TK_KERNELS_FUNCTIONS_H
#define TK_KERNELS_FUNCTIONS_H

#include "kernels/elementwise.h"
#include "simd/math/functions.h"

/* Makes a started loop apply a function. A real function takes complex operands part by part. */
void tk_use_function(const tk_simd *simd, tk_loop *loop, tk_formula function);

/* For one of the TENSORK_OP_ reductions, over `terms` terms each. */
tk_reducer tk_reducer_for(const tk_simd *simd, int32_t op, bool is_double, int64_t terms);

#endif

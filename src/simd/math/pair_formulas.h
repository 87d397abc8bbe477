/* The arithmetic formulas on complex numbers that lie in a vector as pairs. */
#ifndef TK_SIMD_MATH_PAIR_FORMULAS_H
#define TK_SIMD_MATH_PAIR_FORMULAS_H

#include "simd/vec/real.h"

TK_INLINE void complex_mul(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = vec_complex_multiply(in[0], in[1]);
}

TK_INLINE void complex_mul_grad(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = vec_complex_multiply(in[2], vec_conjugate(in[1]));
    out[1] = vec_complex_multiply(in[2], vec_conjugate(in[0]));
}

#endif

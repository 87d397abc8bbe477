/* The vocabulary of simd/vec/real.h and vec_math.h, on one number. With it a thread runs the host's
 * own formulas. Only a mask's lowest bit counts. */
#ifndef TK_CUDA_KERNELS_SCALAR_H
#define TK_CUDA_KERNELS_SCALAR_H

#include "cuda/kernels/elements.h"

#include <float.h>

typedef real vec;
typedef uint32_t vec_bits;

static const real smallest_normal = TK_REAL_BYTES == 4 ? FLT_MIN : (real)DBL_MIN;

TK_INLINE vec vec_splat(real value) {
    return value;
}

TK_INLINE bool vec_any(vec_bits mask) {
    return mask & 1;
}

TK_INLINE vec vec_select(vec_bits mask, vec yes, vec no) {
    return mask & 1 ? yes : no;
}

TK_INLINE vec vec_where(vec_bits mask, vec v) {
    return mask & 1 ? v : 0;
}

TK_INLINE vec vec_without(vec_bits mask, vec v) {
    return mask & 1 ? 0 : v;
}

TK_INLINE vec vec_one_for(vec_bits mask, vec v) {
    return mask & 1 ? 1 : v;
}

TK_INLINE vec vec_opaque(vec v) {
    return v;
}

TK_INLINE vec_bits is_larger(vec v, real limit) {
    return (vec_bits) !(fabs(v) <= limit);
}

TK_INLINE bool vec_any_nan(vec a, vec b, vec c, vec d) {
    return isnan(a) || isnan(b) || isnan(c) || isnan(d);
}

TK_INLINE vec_bits vec_is_nan(vec v) {
    return (vec_bits)(isnan(v) != 0);
}

TK_INLINE vec_bits vec_is_not_finite(vec v) {
    return (vec_bits)!isfinite(v);
}

TK_INLINE vec vec_select_below(vec a, vec b, vec yes, vec no) {
    return a < b ? yes : no;
}

TK_INLINE bool vec_any_not_finite(vec v) {
    return !isfinite(v);
}

TK_INLINE vec_bits vec_sign_bits(vec v) {
    return (vec_bits)(signbit(v) != 0);
}

TK_INLINE vec vec_flip_signs(vec v, vec_bits sign_bits) {
    return sign_bits & 1 ? -v : v;
}

TK_INLINE vec vec_abs(vec v) {
    return fabs(v);
}

TK_INLINE vec vec_max(vec a, vec b) {
    return a > b ? a : b;
}

TK_INLINE vec vec_min(vec a, vec b) {
    return a < b ? a : b;
}

TK_INLINE vec vec_multiply_add(vec a, vec b, vec c) {
    return fma(a, b, c);
}

TK_INLINE vec power_of_two_below(vec v) {
    return !isfinite(v) ? (real)INFINITY : fabs(v) < smallest_normal ? 0 : ldexp((real)1, ilogb(v));
}

TK_INLINE vec inverse_of_power(vec power) {
    return 1 / power;
}

TK_INLINE vec times_ratio(vec v, vec above, vec below) {
    return ldexp(v, ilogb(above) - ilogb(below));
}

TK_INLINE vec vec_sqrt(vec v) {
    return sqrt(v);
}

TK_INLINE vec vec_exp(vec v) {
    return exp(v);
}

TK_INLINE vec exp_of_finite(vec v) {
    return exp(v);
}

TK_INLINE vec vec_round(vec v) {
    return rint(v);
}

TK_INLINE vec vec_tanh(vec v) {
    return tanh(v);
}

TK_INLINE vec vec_log(vec v) {
    return log(v);
}

TK_INLINE void vec_sincos(vec x, vec *sine, vec *cosine) {
    if (sine)
        *sine = sin(x);
    if (cosine)
        *cosine = cos(x);
}

/* In float, CUDA does not promise these two within 2 ulp. */
TK_INLINE vec vec_atan2(vec y, vec x) {
    return (real)atan2((double)y, (double)x);
}

TK_INLINE vec vec_pow(vec x, vec y) {
    return y == 2 ? x * x : (real)pow((double)x, (double)y);
}

#endif

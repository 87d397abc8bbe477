/* The formula of each function in operations.h. Gradients follow PyTorch's.
 * Include vec_math.h first, or a device's scalar.h. So use a comparison's result only as a mask. */
#ifndef TK_SIMD_FUNCTION_FORMULAS_H
#define TK_SIMD_FUNCTION_FORMULAS_H

/* A vector of numbers with their parts apart. Real ones use only the first. */
typedef struct number {
    vec re, im;
} number;

typedef struct values {
    number x, y, z, w; /* the inputs */
    number out, second;
    vec scalar;
    bool wants_second;
} values;

/* ---- Complex arithmetic ---- */

TK_INLINE number conjugated(number a) {
    return (number){a.re, -a.im};
}

TK_INLINE number scaled(number a, vec factor) {
    return (number){a.re * factor, a.im * factor};
}

TK_INLINE number product(number a, number b) {
    return (number){vec_multiply_add(a.re, b.re, -(a.im * b.im)),
                    vec_multiply_add(a.re, b.im, a.im * b.re)};
}

TK_INLINE vec squared_size(number a) {
    return vec_multiply_add(a.re, a.re, a.im * a.im);
}

/* Divides by a power of two near the larger part, so that squares stay in range. Returns that. */
TK_INLINE vec normalise(number *a) {
    const vec larger = vec_max(vec_max(vec_abs(a->re), vec_abs(a->im)), vec_splat(smallest_normal));
    const vec unit = power_of_two_below(vec_min(larger, vec_splat(1 / smallest_normal)));
    *a = scaled(*a, inverse_of_power(unit));
    return unit;
}

TK_INLINE vec inverse_or_zero(vec size) {
    const vec_bits is_zero = (vec_bits)(size == 0);
    return vec_where(~is_zero, 1 / vec_select(is_zero, vec_splat(1), size));
}

/* a / |a|, and 1 / |a|. Both are 0 at 0. */
TK_INLINE number direction_of(number a, vec *inverse_size) {
    const vec unit = normalise(&a), inverse = inverse_or_zero(vec_sqrt(squared_size(a)));
    *inverse_size = inverse * inverse_of_power(unit);
    return scaled(a, inverse);
}

TK_INLINE number quotient(number a, number b) {
    const vec above = normalise(&a), below = normalise(&b);
    const number q = scaled(product(a, conjugated(b)), 1 / squared_size(b));
    return (number){times_ratio(q.re, above, below), times_ratio(q.im, above, below)};
}

TK_INLINE number turn(vec angle) {
    number result;
    vec_sincos(angle, &result.im, &result.re);
    return result;
}

TK_INLINE vec sign_of(vec x) {
    return vec_select((vec_bits)(vec_abs(x) > 0), vec_flip_signs(vec_splat(1), vec_sign_bits(x)),
                      x);
}

/* ---- Of one input ---- */

TK_INLINE void copy(values *v) {
    v->out = v->x;
}

TK_INLINE void conjugate(values *v) {
    v->out = conjugated(v->x);
}

TK_INLINE void sign(values *v) {
    v->out.re = sign_of(v->x.re);
}

TK_INLINE void complex_sign(values *v) {
    vec inverse;
    v->out = direction_of(v->x, &inverse);
}

TK_INLINE void real_exp(values *v) {
    v->out.re = vec_exp(v->x.re);
}

TK_INLINE void complex_exp(values *v) {
    v->out = scaled(turn(v->x.im), vec_exp(v->x.re));
}

TK_INLINE void real_abs(values *v) {
    v->out.re = vec_abs(v->x.re);
}

TK_INLINE void complex_abs(values *v) {
    const vec unit = normalise(&v->x);
    v->out.re = vec_sqrt(squared_size(v->x)) * unit;
}

TK_INLINE void square(values *v) {
    v->out.re = v->x.re * v->x.re;
}

TK_INLINE void complex_abs2(values *v) {
    v->out.re = squared_size(v->x);
}

TK_INLINE void angle(values *v) {
    v->out.re = vec_atan2(v->x.im, v->x.re);
}

TK_INLINE void square_root(values *v) {
    v->out.re = vec_sqrt(v->x.re);
}

TK_INLINE void logarithm(values *v) {
    v->out.re = vec_log(v->x.re);
}

TK_INLINE void sine(values *v) {
    vec_sincos(v->x.re, &v->out.re, NULL);
}

TK_INLINE void cosine(values *v) {
    vec_sincos(v->x.re, NULL, &v->out.re);
}

/* ---- Of two ---- */

TK_INLINE void divide(values *v) {
    v->out.re = v->x.re / v->y.re;
}

TK_INLINE void complex_divide(values *v) {
    v->out = quotient(v->x, v->y);
}

TK_INLINE void maximum(values *v) {
    v->out.re = vec_select(vec_is_nan(v->x.re), v->x.re, vec_max(v->x.re, v->y.re));
}

TK_INLINE void minimum(values *v) {
    v->out.re = vec_select(vec_is_nan(v->x.re), v->x.re, vec_min(v->x.re, v->y.re));
}

TK_INLINE void power(values *v) {
    v->out.re = vec_pow(v->x.re, v->y.re);
}

TK_INLINE void polar(values *v) {
    v->out = scaled(turn(v->y.re), v->x.re);
}

TK_INLINE void equal(values *v) {
    v->out.re = vec_where((vec_bits)(v->x.re == v->y.re), vec_splat(1));
}

/* ---- Gradients of one input, where y is dout ---- */

TK_INLINE void copy_grad(values *v) {
    v->out = v->y;
}

TK_INLINE void conjugate_grad(values *v) {
    v->out = conjugated(v->y);
}

TK_INLINE void sign_grad(values *v) {
    v->out.re = vec_splat(0);
}

TK_INLINE void complex_sign_grad(values *v) {
    vec inverse;
    const number s = direction_of(v->x, &inverse);
    v->out = scaled((number){-s.im, s.re}, product(v->y, conjugated(s)).im * inverse);
}

TK_INLINE void exp_grad(values *v) {
    v->out.re = v->y.re * vec_exp(v->x.re);
}

TK_INLINE void complex_exp_grad(values *v) {
    complex_exp(v);
    v->out = product(v->y, conjugated(v->out));
}

TK_INLINE void abs_grad(values *v) {
    v->out.re = v->y.re * sign_of(v->x.re);
}

TK_INLINE void complex_abs_grad(values *v) {
    vec inverse;
    v->out = scaled(direction_of(v->x, &inverse), v->y.re);
}

TK_INLINE void square_grad(values *v) {
    v->out.re = 2 * v->y.re * v->x.re;
}

TK_INLINE void complex_abs2_grad(values *v) {
    v->out = scaled(v->x, 2 * v->y.re);
}

TK_INLINE void angle_grad(values *v) {
    vec inverse;
    const number s = direction_of(v->x, &inverse);
    v->out = scaled((number){-s.im, s.re}, v->y.re * inverse);
}

TK_INLINE void sqrt_grad(values *v) {
    v->out.re = v->y.re / (2 * vec_sqrt(v->x.re));
}

TK_INLINE void log_grad(values *v) {
    v->out.re = v->y.re / v->x.re;
}

TK_INLINE void sin_grad(values *v) {
    cosine(v);
    v->out.re *= v->y.re;
}

TK_INLINE void cos_grad(values *v) {
    sine(v);
    v->out.re *= -v->y.re;
}

/* ---- Gradients of two, where z is dout ---- */

/* Of x + scalar y. */
TK_INLINE void add_grad(values *v) {
    v->out = v->z;
    v->second.re = v->scalar * v->z.re;
}

TK_INLINE void divide_grad(values *v) {
    v->out.re = v->z.re / v->y.re;
    v->second.re = -v->out.re * (v->x.re / v->y.re);
}

TK_INLINE void complex_divide_grad(values *v) {
    const number inverse = quotient((number){vec_splat(1), vec_splat(0)}, v->y);
    v->out = product(v->z, conjugated(inverse));
    v->second = scaled(product(v->out, conjugated(product(v->x, inverse))), vec_splat(-1));
}

/* The scalar is x's share at a tie. */
TK_INLINE void maximum_grad(values *v) {
    const vec x = v->x.re, y = v->y.re;
    const vec_bits is_tie = (vec_bits)(x == y), x_loses = (vec_bits)(x < y),
                   y_loses = (vec_bits)(x > y);
    v->out.re = vec_select(is_tie, v->scalar * v->z.re, vec_where(~x_loses, v->z.re));
    v->second.re = vec_select(is_tie, v->out.re, vec_where(~y_loses, v->z.re));
}

TK_INLINE void minimum_grad(values *v) {
    v->x.re = -v->x.re;
    v->y.re = -v->y.re;
    maximum_grad(v);
}

TK_INLINE void power_grad(values *v) {
    const vec x = v->x.re, y = v->y.re;
    v->out.re = vec_where((vec_bits)(y != 0), v->z.re * (y * vec_pow(x, y - 1)));
    if (v->wants_second)
        v->second.re = vec_where((vec_bits)(x != 0) | (vec_bits)(y < 0),
                                 v->z.re * (vec_pow(x, y) * vec_log(x)));
}

TK_INLINE void polar_grad(values *v) {
    const number along = product(v->z, conjugated(turn(v->y.re)));
    v->out.re = along.re;
    v->second.re = along.im * v->x.re;
}

/* ---- Gradients of reductions, where y is the reduction's result and z is dout ---- */

TK_INLINE void norm_grad(values *v) {
    const vec_bits is_zero = (vec_bits)(v->y.re == 0);
    v->out.re = v->x.re / vec_select(is_zero, vec_splat(1), v->y.re) * v->z.re;
}

/* w counts the ties. */
TK_INLINE void extreme_grad(values *v) {
    v->out.re = vec_where((vec_bits)(v->x.re == v->y.re), v->z.re / v->w.re);
}

#endif

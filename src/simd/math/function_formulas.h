/* The formula of each function in operations.h. Gradients follow PyTorch's.
 * Include vec_math.h first, or a device's scalar.h. So use a comparison's result only as a mask. */
#ifndef TK_SIMD_MATH_FUNCTION_FORMULAS_H
#define TK_SIMD_MATH_FUNCTION_FORMULAS_H

/* A vector of numbers, with their real and imaginary parts apart. Real numbers use only `re`. */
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

TK_INLINE number chosen(vec_bits mask, number yes, number no) {
    return (number){vec_select(mask, yes.re, no.re), vec_select(mask, yes.im, no.im)};
}

TK_INLINE vec_bits is_infinite(vec x) {
    return (vec_bits)(vec_abs(x) == (real)INFINITY);
}

TK_INLINE vec with_sign_of(vec size, vec x) {
    return vec_flip_signs(size, vec_sign_bits(x));
}

TK_INLINE vec sign_of(vec x) {
    return vec_select((vec_bits)(x == 0) | vec_is_nan(x), x, with_sign_of(vec_splat(1), x));
}

/* Returns the power of two just below the larger part of a. */
TK_INLINE vec exponent_of(number a) {
    return vec_max(power_of_two_below(a.re), power_of_two_below(a.im));
}

/* Divides by a power of two near the larger part, so that squares stay in range. Returns that. */
TK_INLINE vec normalise(number *a) {
    const vec unit = vec_min(vec_max(exponent_of(*a), vec_splat(smallest_normal)),
                             vec_splat(1 / smallest_normal));
    *a = scaled(*a, inverse_of_power(unit));
    return unit;
}

/* a / |a|, which is 0 at 0. Dividing makes it exact on both axes. */
TK_INLINE number direction_of(number a) {
    (void)normalise(&a);
    const vec size =
        vec_sqrt(squared_size(a)) + smallest_normal; /* too little to change any but 0 */
    return (number){a.re / size, a.im / size};
}

/* Returns the direction of a as direction_of does, but less exactly, and sets *inverse_size to 1 /
 * |a|. Both are 0 where a is 0. */
TK_INLINE number direction_and_inverse(number a, vec *inverse_size) {
    const vec unit = normalise(&a), size = vec_sqrt(squared_size(a));
    const vec_bits is_zero = (vec_bits)(size == 0);
    const vec inverse = vec_where(~is_zero, 1 / vec_one_for(is_zero, size));
    *inverse_size = inverse * inverse_of_power(unit);
    return scaled(a, inverse);
}

/* Replaces an infinite number by its direction, as C's Annex G does. Returns its size, or else 1.
 */
TK_INLINE vec take_out_infinity(number *a) {
    const vec_bits re = is_infinite(a->re), im = is_infinite(a->im);
    *a = chosen(re | im,
                (number){with_sign_of(vec_where(re, vec_splat(1)), a->re),
                         with_sign_of(vec_where(im, vec_splat(1)), a->im)},
                *a);
    return vec_one_for(~(re | im), vec_splat(INFINITY));
}

TK_INLINE number quotient(number a, number b) {
    const vec_bits is_by_zero = (vec_bits)(b.re == 0) & (vec_bits)(b.im == 0);
    const bool is_special =
        vec_any(is_by_zero | is_infinite(vec_max(exponent_of(a), exponent_of(b))));
    vec factor = vec_splat(1);
    if (__builtin_expect(is_special, 0)) {
        factor = take_out_infinity(&a) / vec_without(is_by_zero, take_out_infinity(&b));
        b.re = vec_select(is_by_zero, with_sign_of(vec_splat(1), b.re), b.re);
    }
    const vec above = normalise(&a), below = normalise(&b);
    const number q = scaled(product(a, conjugated(b)), factor / squared_size(b));
    return (number){times_ratio(q.re, above, below), times_ratio(q.im, above, below)};
}

TK_INLINE number turn(vec angle) {
    number result;
    vec_sincos(angle, &result.im, &result.re);
    return result;
}

/* ---- Of one input ---- */

/* gcc 12 can lose a copy of a whole struct from one member of `values` to another. */
TK_INLINE void copy(values *v) {
    v->out.re = v->x.re;
}

TK_INLINE void conjugate(values *v) {
    v->out = conjugated(v->x);
}

TK_INLINE void sign(values *v) {
    v->out.re = sign_of(v->x.re);
}

TK_INLINE void complex_sign(values *v) {
    v->out = direction_of(v->x);
}

TK_INLINE void nearest_whole(values *v) {
    v->out.re = vec_round(v->x.re);
}

TK_INLINE void hyperbolic_tangent(values *v) {
    v->out.re = vec_tanh(v->x.re);
}

TK_INLINE void real_exp(values *v) {
    v->out.re = vec_exp(v->x.re);
}

static const real largest_exponent = sizeof(real) == 4 ? 88 : 709;

/* e^x may overflow where its product with a sine does not, so x is taken in three parts. An
 * infinite x outweighs an angle that is not finite, and a real number stays real. */
TK_INLINE number exp_of_any(vec x, vec y) {
    const vec_bits is_special = vec_is_not_finite(x),
                   lacks_angle = is_infinite(x) & vec_is_not_finite(y);
    number z = turn(vec_without(lacks_angle, y));
    vec rest = vec_without(is_special, x);
    for (int i = 0; i < 3; i++) {
        const vec part = vec_min(rest, vec_splat(largest_exponent));
        z = scaled(z, exp_of_finite(part));
        rest -= part;
    }
    const vec size = vec_one_for(~is_special, vec_without((vec_bits)(x == -(real)INFINITY), x));
    const vec_bits is_nan = lacks_angle & (vec_bits)(size != 0);
    return (number){z.re * size, vec_select(is_nan, vec_without(~is_nan, y) * 0,
                                            z.im * vec_one_for((vec_bits)(y == 0) | is_nan, size))};
}

TK_OUT_OF_LINE void replace_by_complex_exp(number *z) {
    *z = exp_of_any(z->re, z->im);
}

TK_INLINE void complex_exp(values *v) {
    if (__builtin_expect(!vec_any(is_larger(v->x.re, largest_exponent)), 1)) {
        v->out = scaled(turn(v->x.im), exp_of_finite(vec_opaque(v->x.re)));
        return;
    }
    number z = v->x;
    replace_by_complex_exp(&z);
    v->out = (number){z.re, z.im};
}

TK_INLINE void real_abs(values *v) {
    v->out.re = vec_abs(v->x.re);
}

TK_INLINE void complex_abs(values *v) {
    number a = v->x;
    const vec unit = normalise(&a);
    v->out.re = vec_sqrt(squared_size(a)) * unit;
    if (__builtin_expect(vec_any_not_finite(v->out.re), 0))
        v->out.re =
            vec_select(is_infinite(v->x.re) | is_infinite(v->x.im), vec_splat(INFINITY), v->out.re);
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

/* Takes NaN out of the inputs, since comparing it would raise the invalid flag. Returns the lanes
 * that had one. */
TK_INLINE vec_bits take_out_nan(values *v) {
    const vec_bits has_nan = vec_is_nan(v->x.re) | vec_is_nan(v->y.re);
    v->x.re = vec_without(has_nan, v->x.re);
    v->y.re = vec_without(has_nan, v->y.re);
    return has_nan;
}

TK_INLINE void extremum(values *v, bool is_maximum) {
    const bool any_nan = __builtin_expect(vec_any_nan(v->x.re, v->y.re, v->x.re, v->y.re), 0);
    const vec_bits has_nan = any_nan ? take_out_nan(v) : vec_sign_bits(vec_splat(0));
    const vec x = vec_opaque(v->x.re);
    v->out.re = is_maximum ? vec_max(x, v->y.re) : vec_min(x, v->y.re);
    if (any_nan)
        v->out.re = vec_select(has_nan, vec_splat(NAN), v->out.re);
}

TK_INLINE void maximum(values *v) {
    extremum(v, true);
}

TK_INLINE void minimum(values *v) {
    extremum(v, false);
}

TK_INLINE void power(values *v) {
    v->out.re = vec_pow(v->x.re, v->y.re);
}

TK_INLINE void polar(values *v) {
    v->out = scaled(turn(v->y.re), v->x.re);
}

/* Tells where x ties with y, the extreme of some terms. That extreme is NaN if any of the terms
 * is. */
TK_INLINE vec_bits is_tie(const values *v) {
    return (vec_bits)(v->x.re == v->y.re) | vec_is_nan(v->x.re);
}

/* NaN is kept out of the comparison, which would raise a flag. */
TK_INLINE void greater(values *v) {
    const vec_bits has_nan = vec_is_nan(v->x.re) | vec_is_nan(v->y.re);
    v->out.re = vec_where((vec_bits)(vec_without(has_nan, v->x.re) > vec_without(has_nan, v->y.re)),
                          vec_splat(1));
}

TK_INLINE void ties(values *v) {
    v->out.re = vec_where(is_tie(v), vec_splat(1));
}

/* ---- For chains ---- */

TK_INLINE void add(values *v) {
    v->out.re = v->x.re + v->y.re;
}

TK_INLINE void subtract(values *v) {
    v->out.re = v->x.re - v->y.re;
}

TK_INLINE void scale(values *v) {
    v->out = scaled(v->x, v->y.re);
}

TK_INLINE void to_complex(values *v) {
    v->out.re = v->x.re;
    v->out.im = vec_splat(0);
}

TK_INLINE void to_both_parts(values *v) {
    v->out.re = v->out.im = v->x.re;
}

/* ---- Gradients of one input, where y is dout ---- */

TK_INLINE void copy_grad(values *v) {
    v->out.re = v->y.re;
}

TK_INLINE void conjugate_grad(values *v) {
    v->out = conjugated(v->y);
}

TK_INLINE void sign_grad(values *v) {
    v->out.re = vec_splat(0);
}

TK_INLINE void complex_sign_grad(values *v) {
    vec inverse;
    const number s = direction_and_inverse(v->x, &inverse);
    v->out = scaled((number){-s.im, s.re}, product(v->y, conjugated(s)).im * inverse);
}

TK_INLINE void tanh_grad(values *v) {
    const vec t = vec_tanh(v->x.re);
    v->out.re = v->y.re * vec_multiply_add(-t, t, vec_splat(1));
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
    v->out = scaled(direction_of(v->x), v->y.re);
}

TK_INLINE void square_grad(values *v) {
    v->out.re = 2 * v->y.re * v->x.re;
}

TK_INLINE void complex_abs2_grad(values *v) {
    v->out = scaled(v->x, 2 * v->y.re);
}

TK_INLINE void angle_grad(values *v) {
    vec inverse;
    const number s = direction_and_inverse(v->x, &inverse);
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

/* The gradient of x + scalar y. */
TK_INLINE void add_grad(values *v) {
    v->out.re = v->z.re;
    v->second.re = v->scalar * v->z.re;
}

TK_INLINE void greater_grad(values *v) {
    v->out.re = v->second.re = vec_splat(0);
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

/* The gradient of a maximum. The scalar is x's share at a tie. */
TK_INLINE void maximum_grad(values *v) {
    const vec_bits has_nan = take_out_nan(v);
    const vec x = v->x.re, y = v->y.re;
    const vec_bits is_shared = (vec_bits)(x == y) & ~has_nan, x_loses = (vec_bits)(x < y),
                   y_loses = (vec_bits)(x > y);
    v->out.re = vec_select(is_shared, v->scalar * v->z.re, vec_where(~x_loses, v->z.re));
    v->second.re = vec_select(is_shared, v->out.re, vec_where(~y_loses, v->z.re));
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
    v->out.re = v->x.re / vec_one_for(is_zero, v->y.re) * v->z.re;
}

/* The gradient of a reduction to an extreme. w counts the ties. */
TK_INLINE void extreme_grad(values *v) {
    v->out.re = vec_where(is_tie(v), v->z.re / v->w.re);
}

#endif

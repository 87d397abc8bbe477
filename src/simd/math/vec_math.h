/* exp, tanh, log, pow, sine, cosine and atan2 on vectors, within 2 ulp, with or without FMA. The
 * rare lanes that would need much more code go to the C library.
 *
 * A lane's result never depends on the other lanes, so it is the same however an array is cut up.
 *
 * They raise the exception flags that C's functions do, apart from inexact and underflow. So a
 * special value is kept out of the arithmetic, and out of <, > and vec_max, which object to NaN. */
#ifndef TK_SIMD_MATH_VEC_MATH_H
#define TK_SIMD_MATH_VEC_MATH_H

#include "os/angles.h"
#include "simd/math/coefficients.h"
#include "simd/vec/real.h"

#include <errno.h>
#include <float.h>
#include <math.h>

#define BY_PRECISION(in_float, in_double) (REAL_BYTES == 4 ? (real)(in_float) : (real)(in_double))
#define POLYNOMIAL(x, terms) polynomial(x, terms, sizeof(terms) / sizeof *(terms))

enum {
    FRACTION_BITS = REAL_BYTES == 4 ? 23 : 52,
    BIAS = REAL_BYTES == 4 ? 127 : 1023,
    SIGN_BIT = 8 * REAL_BYTES - 1
};

static const real smallest_normal = BY_PRECISION(FLT_MIN, DBL_MIN);
static const real largest_real = BY_PRECISION(FLT_MAX, DBL_MAX);
static const real whole_from = BY_PRECISION(0x1p23, 0x1p52); /* no larger number has a fraction */
static const real largest_power = (real)0x1p70; /* it gives 0, 1 or infinity, as any larger does */
/* Adding this rounds to a whole number, and leaves that in the low bits. */
static const real rounder = BY_PRECISION(0x1.8p23, 0x1.8p52);

/* A number to twice the precision, as the sum of two. */
typedef struct fine {
    vec high, low;
} fine;

/* ---- Tools ---- */

TK_INLINE vec polynomial(vec x, const real *terms, int count) {
    vec sum = vec_splat(terms[0]);
    TK_UNROLL
    for (int i = 1; i < count; i++)
        sum = vec_multiply_add(sum, x, vec_splat(terms[i]));
    return sum;
}

/* This function and the next compare bits, which raises no flag. NaN counts as the largest
 * number. */
TK_INLINE vec_bits is_larger(vec v, real limit) {
    return -(((vec_bits)vec_splat(limit) - (vec_bits)vec_abs(v)) >> SIGN_BIT);
}

TK_INLINE bool any_outside(vec v, real low, real high) {
    const vec_bits bits = (vec_bits)v;
    return vec_any(
        -((bits | (bits - (vec_bits)vec_splat(low)) | ((vec_bits)vec_splat(high) - bits)) >>
          SIGN_BIT));
}

/* Returns a + b, exactly if |a| >= |b|. */
TK_INLINE fine ordered_sum(vec a, vec b) {
    const vec sum = a + b;
    return (fine){sum, (a - sum) + b};
}

/* Exact. Without FMA it is Dekker's, from the products of each factor's upper and lower bits. */
TK_INLINE fine exact_product(vec a, vec b) {
    const vec product = a * b;
#ifdef VEC_LACKS_FMA
    const real splitter = BY_PRECISION(0x1p12 + 1, 0x1p27 + 1);
    const vec a1 = a * splitter - (a * splitter - a), b1 = b * splitter - (b * splitter - b);
    const vec a2 = a - a1, b2 = b - b1;
    return (fine){product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2};
#else
    return (fine){product, vec_multiply_add(a, b, -product)};
#endif
}

/* Times 2^n, for n in the low bits. Two factors reach twice as far as one exponent can. */
TK_INLINE vec times_power_of_two(vec v, vec_bits n) {
    const vec_bits half = n >> 1;
    return v * (vec)((half + BIAS) << FRACTION_BITS) * (vec)((n - half + BIAS) << FRACTION_BITS);
}

/* Returns the largest power of two that is at most |v|. It is 0 if v is subnormal, and infinite for
 * NaN. */
TK_INLINE vec power_of_two_below(vec v) {
    return (vec)((vec_bits)v & (vec_bits)vec_splat(INFINITY));
}

/* This function and the next take positive, normal powers of two. */
TK_INLINE vec inverse_of_power(vec power) {
    return (vec)(2 * (vec_bits)vec_splat(1) - (vec_bits)power);
}

TK_INLINE vec times_ratio(vec v, vec above, vec below) {
    const vec_bits n = ((vec_bits)above >> FRACTION_BITS) - ((vec_bits)below >> FRACTION_BITS);
    return times_power_of_two(v, n + (1 << 20)); /* kept positive */
}

static double sin_of_first(double x, double unused) {
    (void)unused;
    return tk_system_sin(x);
}

static double cos_of_first(double x, double unused) {
    (void)unused;
    return tk_system_cos(x);
}

static TK_COLD void mend_lanes(vec *result, const vec *arguments, const vec_bits *lanes,
                               double (*function)(double, double)) {
    const int saved = errno;
    for (int i = 0; i < VEC_REALS; i++)
        if ((*lanes)[i])
            (*result)[i] = (real)function(arguments[0][i], arguments[1][i]);
    errno = saved;
}

/* `result`, with the given lanes taken from the C library. */
TK_INLINE vec mended(vec result, vec_bits lanes, double (*function)(double, double), vec a, vec b) {
    vec copy = result;
    mend_lanes(&copy, (const vec[]){a, b}, (const vec_bits[]){lanes}, function);
    return copy;
}

/* ---- Powers and logarithms ---- */

/* 2^n e^r, with r within half of ln 2. `low` is a small correction to x. */
TK_INLINE vec exp_of_sum(vec x, vec low) {
    const real limit = BY_PRECISION(110, 750); /* beyond it, every result is 0 or infinite */
    x = vec_min(vec_splat(limit), vec_max(vec_splat(-limit), x));
    const vec rounded = vec_multiply_add(x, vec_splat((real)M_LOG2E), vec_splat(rounder)),
              n = rounded - rounder;
    const vec r = vec_multiply_add(n, vec_splat(-ln2_parts[0]), x) +
                  vec_multiply_add(n, vec_splat(-ln2_parts[1]), low);
    return times_power_of_two(1 + vec_multiply_add(r * r, POLYNOMIAL(r, exp_terms), r),
                              (vec_bits)rounded);
}

TK_INLINE vec exp_of_finite(vec x) {
    return exp_of_sum(x, (vec){0});
}

TK_OUT_OF_LINE void replace_by_exp_of_any(vec *x) {
    const vec_bits is_special = vec_is_not_finite(*x);
    *x = vec_select(is_special, vec_where((vec_bits)(*x != -INFINITY), *x),
                    exp_of_finite(vec_without(is_special, *x)));
}

TK_INLINE vec vec_exp(vec x) {
    if (__builtin_expect(!vec_any_not_finite(x), 1))
        return exp_of_finite(vec_opaque(x));
    vec result = x;
    replace_by_exp_of_any(&result);
    return result;
}

/* Near 0 the difference from 1 would cancel, so there it is a polynomial. */
TK_INLINE vec vec_tanh(vec x) {
    const real saturated = 20; /* the result has rounded to 1 by then */
    const vec size =
                  vec_opaque(vec_select(is_larger(x, saturated), vec_splat(saturated), vec_abs(x))),
              z = size * size;
    const vec near = vec_multiply_add(size * z, POLYNOMIAL(z, tanh_terms), size),
              far = 1 - 2 / (exp_of_finite(size + size) + 1);
    return vec_select(vec_is_nan(x), x,
                      vec_flip_signs(vec_select_below(size, vec_splat((real)0.625), near, far),
                                     vec_sign_bits(x)));
}

/* A positive, finite x is m 2^e, with m between the square roots of 1/2 and 2. Returns m. */
TK_INLINE vec mantissa_of(vec x, bool may_be_subnormal, vec *e) {
    const vec_bits is_tiny = may_be_subnormal ? (vec_bits)(x < smallest_normal) : (vec_bits){0};
    const vec_bits lowest = (vec_bits)vec_splat((real)M_SQRT1_2), one = (vec_bits)vec_splat(1);
    const vec normal =
        may_be_subnormal ? x * vec_select(is_tiny, vec_splat(whole_from), (vec)one) : x;
    const vec_bits shifted = (vec_bits)normal + (one - lowest);
    *e = (vec)(shifted >> FRACTION_BITS | (vec_bits)vec_splat(whole_from)) -
         (whole_from + (real)BIAS);
    *e -= vec_where(is_tiny, vec_splat(FRACTION_BITS));
    return (vec)((shifted & (((real_bits)1 << FRACTION_BITS) - 1)) + lowest);
}

/* With m = 1 + f and s = f / (2 + f), log m is 2 s + s^3 P(s^2). Writing 2 s as f - s f keeps the
 * rounding of s out of the leading term. */
TK_INLINE vec log_of_positive(vec x, bool may_be_subnormal) {
    vec e;
    const vec f = mantissa_of(x, may_be_subnormal, &e) - 1, s = f / (2 + f), z = s * s;
    const vec rest =
        vec_multiply_add(s, vec_multiply_add(z, POLYNOMIAL(z, log_terms), -f), e * ln2_parts[1]);
    return vec_multiply_add(e, vec_splat(ln2_parts[0]), f + rest);
}

/* A square root does to infinities, NaN and negative numbers what a logarithm does. */
TK_INLINE vec vec_log(vec x) {
    if (__builtin_expect(!any_outside(x, smallest_normal, largest_real), 1))
        return log_of_positive(vec_opaque(x), false);
    const vec_bits is_zero = (vec_bits)(x == 0),
                   is_special = is_zero | vec_is_not_finite(x) | -((vec_bits)x >> SIGN_BIT);
    const vec special = vec_select(is_zero, -1 / vec_without(is_zero, vec_splat(1)), vec_sqrt(x));
    return vec_select(is_special, special, log_of_positive(vec_one_for(is_special, x), true));
}

/* pow multiplies a logarithm's error by up to 750, so its two leading terms are kept fine. */
TK_INLINE fine fine_log(vec x, bool may_be_subnormal) {
    vec e;
    const vec f = mantissa_of(x, may_be_subnormal, &e) - 1, inverse = 1 / (2 + f), s = f * inverse;
    const fine back = exact_product(s, f);
    const vec s_low = (((f - 2 * s) - back.high) - back.low) * inverse;

    const fine square = exact_product(s, s), cube = exact_product(square.high, s);
    const vec cube_low =
        vec_multiply_add(3 * square.high, s_low, vec_multiply_add(square.low, s, cube.low));
    const vec z = vec_multiply_add(2 * s, s_low, square.high);
    const fine factor = ordered_sum(
        vec_splat(two_thirds_parts[0]),
        vec_multiply_add(z, POLYNOMIAL(z, fine_log_terms), vec_splat(two_thirds_parts[1])));
    const fine term = exact_product(cube.high, factor.high);
    const vec term_low =
        vec_multiply_add(cube_low, factor.high, vec_multiply_add(cube.high, factor.low, term.low));

    const fine first = ordered_sum(e * ln2_parts[0], 2 * s),
               sum = ordered_sum(first.high, term.high);
    return (fine){sum.high, (first.low + sum.low) +
                                vec_multiply_add(e, vec_splat(ln2_parts[1]), 2 * s_low + term_low)};
}

TK_INLINE vec_bits is_whole(vec size) {
    size = vec_min(size, vec_splat(whole_from));
    return (vec_bits)(size + whole_from - whole_from == size);
}

TK_INLINE vec vec_round(vec x) {
    const vec_bits stays = is_larger(x, whole_from - (real)0.5);
    const vec size = vec_without(stays, vec_abs(x));
    return vec_select(stays, x, vec_flip_signs(size + whole_from - whole_from, vec_sign_bits(x)));
}

/* e to the product of the two, where |y| is at most `largest_power`. */
TK_INLINE vec exp_of_product(vec y, fine logarithm) {
    const fine product = exact_product(y, logarithm.high);
    return exp_of_sum(product.high, vec_where((vec_bits)(vec_abs(product.high) < 1000),
                                              vec_multiply_add(y, logarithm.low, product.low)));
}

/* Tells which exponents have a shortcut: a way to the power that takes at most two roundings. */
TK_INLINE vec_bits lanes_with_shortcuts(vec y) {
    const vec size = vec_abs(y);
    return (vec_bits)((size == (real)0.5) | (size == 1) | (size == 2) | (y == 3));
}

/* Whether all of y is one and the same exponent with a shortcut. */
TK_INLINE bool has_shortcut(vec y) {
    return !vec_any(~lanes_with_shortcuts(y) | (vec_bits)(y != y[0]));
}

TK_INLINE vec power_by_shortcut(vec x, real n) {
    if (n == 2 || n == 3)
        return n == 2 ? x * x : x * x * x;
    if (n == (real)0.5 || n == (real)-0.5) /* unlike sqrt, pow takes -0 and -inf as positive */
        x = vec_sqrt(vec_select((vec_bits)(x == 0) | (vec_bits)(x == -INFINITY), vec_abs(x), x));
    if (n > 0)
        return x;
    const vec inverse = 1 / vec_opaque(x);
    return n == -2 ? inverse / vec_opaque(x) : inverse;
}

TK_INLINE bool is_plain_power(vec x, vec y) {
    return !any_outside(x, smallest_normal, largest_real) &&
           !vec_any(is_larger(y, largest_power) | lanes_with_shortcuts(y));
}

/* Out of line, since it is long and has three callers. */
static __attribute__((noinline)) void raise_to(vec *base, const vec *exponent) {
    const vec_bits is_special = vec_is_not_finite(*base) | vec_is_not_finite(*exponent);
    const vec x = vec_one_for(is_special, *base), y = vec_one_for(is_special, *exponent),
              reach = vec_splat(largest_power);
    const vec_bits is_zero = (vec_bits)(x == 0), is_integer = is_whole(vec_abs(y)),
                   has_no_root = (vec_bits)(x < 0) & ~is_integer;
    vec result = exp_of_product(vec_min(reach, vec_max(-reach, y)),
                                fine_log(vec_one_for(is_zero | has_no_root, vec_abs(x)), true));
    if (vec_any((vec_bits)(x <= 0))) {
        const vec_bits is_odd =
            is_integer & (vec_bits)(vec_abs(y) >= 1) & ~is_whole(vec_abs(y) / 2);
        result = vec_without(is_zero & (vec_bits)(y > 0), result) /
                 vec_without(is_zero & (vec_bits)(y < 0), vec_splat(1));
        result = vec_flip_signs(result, vec_sign_bits(x) & is_odd) +
                 vec_sqrt(vec_select(has_no_root, x, vec_splat(-(real)0)));
    }
    if (vec_any(is_special))
        result = mended(result, is_special, pow, *base, *exponent);
    vec_bits left = lanes_with_shortcuts(*exponent);
    for (int lane = 0; vec_any(left); lane++) {
        if (!left[lane])
            continue;
        const real n = (*exponent)[lane];
        const vec_bits same = (vec_bits)(*exponent == n);
        result = vec_select(same, power_by_shortcut(vec_one_for(~same, *base), n), result);
        left &= ~same;
    }
    *base = result;
}

TK_INLINE vec vec_pow(vec x, vec y) {
    if (has_shortcut(y))
        return power_by_shortcut(x, y[0]);
    raise_to(&x, &y);
    return x;
}

/* ---- Angles ---- */

/* x - k pi / 2. Three parts of pi leave enough bits, however many of them cancel. */
TK_INLINE fine reduced_angle(vec x, vec k) {
    const fine first = exact_product(k, vec_splat(-half_pi_parts[0])),
               second = exact_product(k, vec_splat(-half_pi_parts[1]));
    const fine r = ordered_sum((x + first.high) + first.low, second.high);
    return (fine){r.high, vec_multiply_add(k, vec_splat(-half_pi_parts[2]), r.low + second.low)};
}

typedef double vec_in_double __attribute__((vector_size(VEC_REALS * sizeof(double))));

/* Reduces a float angle of any size, by Payne and Hanek's method. The angle's product with each
 * part of 2 / pi is exact in double, and whole turns are dropped from each product. k is left as
 * `rounder` leaves it. */
TK_INLINE fine reduced_large_angle(vec size, bool is_huge, vec *k) {
    enum { PARTS = sizeof two_over_pi_parts / sizeof *two_over_pi_parts };
    const double to_whole = 0x1.8p52, to_fours = 4 * to_whole;
    const vec_in_double x = __builtin_convertvector(size, vec_in_double);
    vec_in_double quarters = {0}, rest = {0};
    for (int i = 0; i < (is_huge ? PARTS : 4); i++) {
        vec_in_double term = x * two_over_pi_parts[i];
        for (int pass = 0; pass < 2 * is_huge; pass++) /* the first may leave a multiple of 4 */
            term -= term + to_fours - to_fours;
        rest += term;
        const vec_in_double whole = rest + to_whole - to_whole;
        quarters += whole;
        rest -= whole;
    }
    quarters -= quarters + to_fours - to_fours;
    *k = __builtin_convertvector(quarters, vec) + rounder;
    rest *= M_PI_2;
    const vec high = __builtin_convertvector(rest, vec);
    return (fine){
        high, __builtin_convertvector(rest - __builtin_convertvector(high, vec_in_double), vec)};
}

/* Replaces k and r in the lanes where `size` is not 0. Huge angles take more work than large ones.
 */
TK_OUT_OF_LINE void reduce_large_angles(const vec *size, vec *k, fine *r) {
    const vec_bits huge = is_larger(*size, (real)0x1p26);
    for (int is_huge = 0; is_huge < 2; is_huge++) {
        const vec_bits lanes = is_huge ? huge : ~huge & (vec_bits)(*size != 0);
        if (!vec_any(lanes))
            continue;
        vec quarters;
        const fine rest = reduced_large_angle(vec_where(lanes, *size), is_huge, &quarters);
        *k = vec_select(lanes, quarters, *k);
        *r = (fine){vec_select(lanes, rest.high, r->high), vec_select(lanes, rest.low, r->low)};
    }
}

/* Beyond this, the number of quarter turns would be rounded too coarsely. */
TK_INLINE vec_bits is_large_angle(vec x) {
    return is_larger(x, BY_PRECISION(2e5, 1e12));
}

TK_INLINE void sincos_of(vec x, bool any_is_large, vec *sine, vec *cosine) {
    const vec_bits is_large = is_large_angle(x),
                   doubtful = REAL_BYTES == 4 ? vec_is_not_finite(x) : is_large;
    vec size = vec_abs(x);
    if (any_is_large)
        size = vec_without(is_large, size);
    vec rounded = vec_multiply_add(size, vec_splat((real)M_2_PI), vec_splat(rounder));
    fine r = reduced_angle(size, rounded - rounder);
    if (any_is_large && REAL_BYTES == 4) {
        vec k = rounded;
        fine rest = r;
        reduce_large_angles((const vec[]){vec_without(doubtful | ~is_large, vec_abs(x))}, &k,
                            &rest);
        rounded = k;
        r = rest;
    }
    const vec z = r.high * r.high;
    const vec s = r.high + vec_multiply_add(r.high * z, POLYNOMIAL(z, sin_terms), r.low);
    const vec c = 1 + vec_multiply_add(
                          z, vec_multiply_add(z, POLYNOMIAL(z, cos_terms), vec_splat((real)-0.5)),
                          -(r.high * r.low));

    const vec_bits quadrant = (vec_bits)rounded, is_odd = -(quadrant & 1);
    enum { TO_SIGN = 8 * REAL_BYTES - 2 };
    if (sine)
        *sine =
            vec_flip_signs(vec_select(is_odd, c, s), (quadrant & 2) << TO_SIGN ^ vec_sign_bits(x));
    if (cosine)
        *cosine = vec_flip_signs(vec_select(is_odd, s, c), ((quadrant + 1) & 2) << TO_SIGN);
    if (any_is_large && vec_any(doubtful)) {
        if (sine)
            *sine = mended(*sine, doubtful, sin_of_first, x, x);
        if (cosine)
            *cosine = mended(*cosine, doubtful, cos_of_first, x, x);
    }
}

/* This rare case is out of line, or each formula with an angle would have a copy of it. */
TK_OUT_OF_LINE void sincos_of_large(const vec *x, vec results[2]) {
    sincos_of(*x, true, &results[0], &results[1]);
}

/* Finds the sine and the cosine of x. Either pointer may be NULL. */
TK_INLINE void vec_sincos(vec x, vec *sine, vec *cosine) {
    if (__builtin_expect(!vec_any(is_large_angle(x)), 1)) {
        sincos_of(vec_opaque(x), false, sine, cosine);
        return;
    }
    vec results[2];
    sincos_of_large((const vec[]){x}, results);
    if (sine)
        *sine = results[0];
    if (cosine)
        *cosine = results[1];
}

/* A whole number of eighth turns, plus the arctangent of a t within 1/2. */
TK_INLINE vec atan2_of_moderate(vec y, vec x) {
    const vec a = vec_abs(x), b = vec_abs(y), small = vec_min(a, b), large = vec_max(a, b);
    const vec_bits is_middle = (vec_bits)(small + small > large), is_steep = (vec_bits)(b > a),
                   is_left = -((vec_bits)x >> SIGN_BIT);
    const vec divisor = large + vec_where(is_middle, small);
    const vec t = vec_flip_signs((small - vec_where(is_middle, large)) /
                                     vec_one_for((vec_bits)(large == 0), divisor),
                                 vec_sign_bits((vec)(is_steep ^ is_left)));
    vec eighths = vec_select(is_middle, vec_splat(1), vec_where(is_steep, vec_splat(2)));
    eighths = vec_select(is_left, 4 - eighths, eighths);

    const vec z = t * t;
    const vec rest =
        t + vec_multiply_add(t * z, POLYNOMIAL(z, atan_terms), eighths * quarter_pi_parts[1]);
    return vec_flip_signs(vec_multiply_add(eighths, vec_splat(quarter_pi_parts[0]), rest),
                          vec_sign_bits(y));
}

TK_INLINE vec vec_atan2(vec y, vec x) {
    const vec_bits doubtful = is_larger(x, largest_real / 2) | is_larger(y, largest_real / 2);
    if (__builtin_expect(!vec_any(doubtful), 1))
        return atan2_of_moderate(vec_opaque(y), x);
    return mended(atan2_of_moderate(vec_without(doubtful, y), vec_without(doubtful, x)), doubtful,
                  atan2, y, x);
}

#endif

/* The arithmetic formulas on reals. Include vec/real.h first, or a device's scalar.h. */
#ifndef TK_SIMD_MATH_ARITHMETIC_FORMULAS_H
#define TK_SIMD_MATH_ARITHMETIC_FORMULAS_H

/* A formula takes one vector of each input, and gives one of each output. */
typedef void (*formula_fn)(const vec *in, const vec *scalars, vec *out);

/* Interpolates from the nearer end: x + w d below a half, and y - (1 - w) d from there on. Written
 * as one formula, it leaves only three operations for a weight that stays the same. */
TK_INLINE vec from_nearer_end(vec x, vec y, vec w, vec d) {
    const vec half = vec_splat((real)0.5);
    return vec_select_below(w, half, x, y) -
           (vec_select_below(w, half, vec_splat(-(real)0), vec_splat(1)) - w) * d;
}

/* A lerp with no care for infinities. Its result, out[0], is right wherever the difference in
 * out[1] is finite. */
TK_INLINE void finite_lerp(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    const vec d = in[1] - in[0];
    out[0] = from_nearer_end(in[0], in[1], in[2], d);
    out[1] = d;
}

TK_INLINE void lerp(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    const vec x = in[0], y = in[1], w = in[2], d = y - x;
    out[0] = from_nearer_end(x, y, w, d);
    if (__builtin_expect(vec_any_not_finite(d), 0)) {
        const vec inside = vec_select((vec_bits)(w == 1), y, (1 - w) * x + w * y);
        out[0] =
            vec_select(vec_is_not_finite(d), vec_select((vec_bits)(w == 0), x, inside), out[0]);
    }
}

TK_INLINE void lerp_grad(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    const vec x = in[0], y = in[1], w = in[2], dout = in[3];
    out[0] = dout * (1 - w);
    out[1] = dout * w;
    out[2] = dout * (y - x);
}

TK_INLINE void axpby(const vec *in, const vec *scalars, vec *out) {
    out[0] = scalars[0] * in[0] + scalars[1] * in[1];
}

TK_INLINE void mul(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[0] * in[1];
}

TK_INLINE void mul_grad(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[2] * in[1];
    out[1] = in[2] * in[0];
}

#endif

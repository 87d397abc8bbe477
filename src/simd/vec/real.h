/* Vectors of float or double, by TK_REAL_BYTES. C's operators work on them element by element.
 * Complex numbers lie in them as in memory: a pair of a real and an imaginary part. */
#ifndef TK_SIMD_VEC_REAL_H
#define TK_SIMD_VEC_REAL_H

#include "simd/vec/vec.h"

#if TK_REAL_BYTES == 4
typedef float real;
typedef uint32_t real_bits;
#define reals_sqrt floats_sqrt
#define reals_max floats_max
#define reals_min floats_min
#define reals_select_below floats_select_below
#define reals_any_not_finite floats_any_not_finite
#define reals_mark_not_finite floats_mark_not_finite
#define reals_either_nan floats_either_nan
#define reals_store_zipped floats_store_zipped
#define reals_multiply_add floats_multiply_add
#define reals_multiply_subtract_add floats_multiply_subtract_add
#else
typedef double real;
typedef uint64_t real_bits;
#define reals_sqrt doubles_sqrt
#define reals_max doubles_max
#define reals_min doubles_min
#define reals_select_below doubles_select_below
#define reals_any_not_finite doubles_any_not_finite
#define reals_mark_not_finite doubles_mark_not_finite
#define reals_either_nan doubles_either_nan
#define reals_store_zipped doubles_store_zipped
#define reals_multiply_add doubles_multiply_add
#define reals_multiply_subtract_add doubles_multiply_subtract_add
#endif

typedef real vec __attribute__((vector_size(VEC_BYTES)));
typedef real_bits vec_bits __attribute__((vector_size(VEC_BYTES)));

enum {
    REAL_BYTES = TK_REAL_BYTES,
    PAIR_BYTES = 2 * REAL_BYTES,
    VEC_REALS = VEC_BYTES / REAL_BYTES,
    VEC_PAIRS = VEC_REALS / 2
};

/* F(0, n), F(1, n) and so on: one for each element of a vector. */
#define EACH_OF_2(F, n) F(0, n), F(1, n)
#define EACH_OF_4(F, n) EACH_OF_2(F, n), F(2, n), F(3, n)
#define EACH_OF_8(F, n) EACH_OF_4(F, n), F(4, n), F(5, n), F(6, n), F(7, n)
#define EACH_OF_16(F, n)                                                                           \
    EACH_OF_8(F, n), F(8, n), F(9, n), F(10, n), F(11, n), F(12, n), F(13, n), F(14, n), F(15, n)
#if VEC_BYTES / TK_REAL_BYTES == 16
#define EACH_ELEMENT EACH_OF_16
#elif VEC_BYTES / TK_REAL_BYTES == 8
#define EACH_ELEMENT EACH_OF_8
#elif VEC_BYTES / TK_REAL_BYTES == 4
#define EACH_ELEMENT EACH_OF_4
#else
#define EACH_ELEMENT EACH_OF_2
#endif

/* Element i of the result is element SOURCE(i, n) of a followed by b. */
#define VEC_PICK(a, b, SOURCE, n) VEC_SHUFFLE(vec_bits, a, b, EACH_ELEMENT(SOURCE, n))

/* ---- Making, loading and storing ---- */

#define ELEMENT_AT(i, array) (array)[i]
#define ELEMENT_OF_PAIR(i, pair) (pair)[(i) % 2]

TK_INLINE vec vec_pair(real even, real odd) {
    const real pair[] = {even, odd};
    return (vec){EACH_ELEMENT(ELEMENT_OF_PAIR, pair)};
}

TK_INLINE vec vec_splat(real value) {
    return vec_pair(value, value);
}

/* gcc would take a memcpy of 16 bytes for an integer, and may keep that in general registers. */
typedef vec vec_in_memory __attribute__((aligned(1), may_alias));

TK_INLINE vec vec_load(const void *src) {
    return *(const vec_in_memory *)src;
}

TK_INLINE void vec_store(void *dst, vec v) {
    *(vec_in_memory *)dst = v;
}

/* Loads one complex number into every pair of a vector. */
TK_INLINE vec vec_load_pair(const real *src) {
#if TK_REAL_BYTES == 4
    typedef uint64_t pairs __attribute__((vector_size(VEC_BYTES)));
    uint64_t pair;
    memcpy(&pair, src, sizeof pair);
    TK_KEEP_LOAD_IN_PLACE(pair);
    return (vec)((pairs){0} + pair);
#else
    return (vec)bytes_load_repeated((const char *)src);
#endif
}

/* This function and the next load and store `count` reals, at most VEC_REALS. */
TK_INLINE vec vec_load_some(const void *src, int64_t count) {
    return count == VEC_REALS ? vec_load(src) : (vec)bytes_load_part(src, count * REAL_BYTES);
}

TK_INLINE void vec_store_some(void *dst, vec v, int64_t count) {
    if (count == VEC_REALS)
        vec_store(dst, v);
    else
        bytes_store_part(dst, (bytes)v, count * REAL_BYTES);
}

/* ---- Reals ---- */

TK_INLINE vec vec_select(vec_bits mask, vec yes, vec no) {
    return (vec)bytes_select((bytes)mask, (bytes)yes, (bytes)no);
}

TK_INLINE vec vec_where(vec_bits mask, vec v) {
    return (vec)(mask & (vec_bits)v);
}

#define LANE_INDEX(i, unused) (i)

TK_INLINE vec_bits vec_first_lanes(int64_t count) {
    return (vec_bits)((vec){EACH_ELEMENT(LANE_INDEX, 0)} < (real)count);
}

/* A compiler that ignores exception flags may move arithmetic ahead of the choice or the branch
 * that guards it. It cannot move any across this, which costs no instruction. */
TK_INLINE vec vec_opaque(vec v) {
    TK_HIDE_VECTOR(v);
    return v;
}

/* This function and the next put 0 or 1 in the masked lanes, for values that must stay out of what
 * follows. */
TK_INLINE vec vec_without(vec_bits mask, vec v) {
    return vec_opaque(vec_where(~mask, v));
}

TK_INLINE vec vec_one_for(vec_bits mask, vec v) {
    return vec_opaque(vec_select(mask, vec_splat(1), v));
}

TK_INLINE bool vec_any(vec_bits mask) {
    return bytes_any((bytes)mask);
}

TK_INLINE vec_bits vec_sign_bits(vec v) {
    return (vec_bits)v & (vec_bits)vec_splat(-(real)0);
}

TK_INLINE vec vec_flip_signs(vec v, vec_bits sign_bits) {
    return (vec)((vec_bits)v ^ sign_bits);
}

TK_INLINE vec vec_abs(vec v) {
    return (vec)((vec_bits)v & ~(vec_bits)vec_splat(-(real)0));
}

TK_INLINE vec vec_sqrt(vec v) {
    return (vec)reals_sqrt((bytes)v);
}

/* vec_max and vec_min give b if either operand is NaN. */
TK_INLINE vec vec_max(vec a, vec b) {
    return (vec)reals_max((bytes)a, (bytes)b);
}

TK_INLINE vec vec_min(vec a, vec b) {
    return (vec)reals_min((bytes)a, (bytes)b);
}

TK_INLINE vec_bits vec_is_nan(vec v) {
    return (vec_bits)(v != v); // NOLINT(misc-redundant-expression)
}

TK_INLINE vec_bits vec_is_not_finite(vec v) {
    const vec infinity = vec_splat((real)__builtin_inf());
    return (vec_bits)((vec)((vec_bits)v & (vec_bits)infinity) == infinity);
}

/* This function and the next two keep a comparison's result in a mask register, where the ISA has
 * any. */
TK_INLINE vec vec_select_below(vec a, vec b, vec yes, vec no) {
#ifdef VEC_HAS_MASKS
    return (vec)reals_select_below((bytes)a, (bytes)b, (bytes)yes, (bytes)no);
#else
    return vec_select((vec_bits)(a < b), yes, no);
#endif
}

TK_INLINE bool vec_any_not_finite(vec v) {
#ifdef VEC_HAS_MASKS
    return reals_any_not_finite((bytes)v);
#else
    return vec_any(vec_is_not_finite(v));
#endif
}

/* Returns `marks`, which start as 0, with a NaN in each lane where v is not finite. So a loop can
 * test many vectors with one branch at its end. A plain sum of them could overflow. */
TK_INLINE vec vec_mark_not_finite(vec marks, vec v) {
#ifdef VEC_HAS_MASKS
    return (vec)reals_mark_not_finite((bytes)marks, (bytes)v);
#else
    return (vec)reals_multiply_add((bytes)v, (bytes){0}, (bytes)marks);
#endif
}

/* A search for NaN in many vectors, with one branch at its end. */
#ifdef VEC_HAS_MASKS
typedef uint16_t vec_nan_test;
#else
typedef vec_bits vec_nan_test;
#endif

TK_INLINE vec_nan_test vec_no_nan(void) {
    return (vec_nan_test){0};
}

TK_INLINE vec_nan_test vec_note_nan(vec_nan_test test, vec a, vec b) {
#ifdef VEC_HAS_MASKS
    return test | (vec_nan_test)reals_either_nan((bytes)a, (bytes)b);
#else
    return test | (vec_is_nan(a) | vec_is_nan(b));
#endif
}

TK_INLINE bool vec_found_nan(vec_nan_test test) {
#ifdef VEC_HAS_MASKS
    return test != 0;
#else
    return vec_any(test);
#endif
}

TK_INLINE bool vec_any_nan(vec a, vec b, vec c, vec d) {
    return vec_found_nan(vec_note_nan(vec_note_nan(vec_no_nan(), a, b), c, d));
}

/* Returns a b + c, rounded only once where the ISA can. */
TK_INLINE vec vec_multiply_add(vec a, vec b, vec c) {
    return (vec)reals_multiply_add((bytes)a, (bytes)b, (bytes)c);
}

/* ---- Complex numbers ---- */

#define SAME_PART(i, part) ((i) / 2 * 2 + (part))
#define FLIPPED_BITS(i, bits) ((i) ^ (bits))

/* This function and the next put each complex number's real or imaginary part in both of its
 * lanes. */
TK_INLINE vec vec_real_parts(vec v) {
    return VEC_PICK(v, v, SAME_PART, 0);
}

TK_INLINE vec vec_imaginary_parts(vec v) {
    return VEC_PICK(v, v, SAME_PART, 1);
}

TK_INLINE vec vec_swap_parts(vec v) {
    return VEC_PICK(v, v, FLIPPED_BITS, 1);
}

TK_INLINE vec vec_reverse(vec v) {
#if defined(TK_FOR_NEON) && TK_REAL_BYTES == 4 /* where gcc would look up in two copies of v */
    return (vec)bytes_lookup((bytes)v,
                             (granule){12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3});
#else
    return VEC_PICK(v, v, FLIPPED_BITS, VEC_REALS - 1);
#endif
}

TK_INLINE vec vec_reverse_pairs(vec v) {
    return VEC_PICK(v, v, FLIPPED_BITS, VEC_REALS - 2);
}

TK_INLINE vec vec_conjugate(vec v) {
    return (vec)((vec_bits)v ^ (vec_bits)vec_pair(0, -(real)0));
}

/* v (re + i im), where re and im each fill both lanes of a pair. */
TK_INLINE vec vec_multiply_by_parts(vec v, vec re, vec im) {
    return (vec)reals_multiply_subtract_add((bytes)v, (bytes)re, (bytes)(vec_swap_parts(v) * im));
}

/* Times one complex number. */
TK_INLINE vec vec_multiply_by(vec v, const real *factor) {
    return vec_multiply_by_parts(v, vec_splat(factor[0]), vec_splat(factor[1]));
}

TK_INLINE vec vec_complex_multiply(vec a, vec b) {
    return vec_multiply_by_parts(a, vec_real_parts(b), vec_imaginary_parts(b));
}

#endif

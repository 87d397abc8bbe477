/* Vectors of float or double, by TK_REAL_BYTES. C's operators work on them element by element. */
#ifndef TK_SIMD_VEC_REAL_H
#define TK_SIMD_VEC_REAL_H

#include "simd/vec.h"

#if TK_REAL_BYTES == 4
typedef float real;
typedef int32_t real_bits;
#else
typedef double real;
typedef int64_t real_bits;
#endif

typedef real vec __attribute__((vector_size(VEC_BYTES)));
typedef real_bits vec_mask __attribute__((vector_size(VEC_BYTES)));

enum {
    REAL_BYTES = TK_REAL_BYTES,
    VEC_REALS = VEC_BYTES / TK_REAL_BYTES,
    VEC_PAIRS = VEC_REALS / 2
};

#if VEC_BYTES / TK_REAL_BYTES == 8
#define EACH_PAIR(a, b) a, b, 2 + (a), 2 + (b), 4 + (a), 4 + (b), 6 + (a), 6 + (b)
#define REPEAT_PAIR(a, b) a, b, a, b, a, b, a, b
#define PAIRS_REVERSED 6, 7, 4, 5, 2, 3, 0, 1
#elif VEC_BYTES / TK_REAL_BYTES == 4
#define EACH_PAIR(a, b) a, b, 2 + (a), 2 + (b)
#define REPEAT_PAIR(a, b) a, b, a, b
#define PAIRS_REVERSED 2, 3, 0, 1
#else
#define EACH_PAIR(a, b) a, b
#define REPEAT_PAIR(a, b) a, b
#define PAIRS_REVERSED 0, 1
#endif

TK_INLINE vec vec_pair(real even, real odd) {
    return (vec){REPEAT_PAIR(even, odd)};
}

TK_INLINE vec vec_splat(real value) {
    return vec_pair(value, value);
}

/* These two move `count` reals, at most VEC_REALS. */
TK_INLINE vec vec_load(const real *src, int64_t count) {
    const char *address = (const char *)src;
    return (vec)(count == VEC_REALS ? bytes_load(address)
                                    : bytes_load_part(address, count * REAL_BYTES));
}

TK_INLINE void vec_store(real *dst, vec v, int64_t count) {
    if (count == VEC_REALS)
        bytes_store((char *)dst, (bytes)v);
    else
        bytes_store_part((char *)dst, (bytes)v, count * REAL_BYTES);
}

TK_INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
    return (vec)bytes_select((bytes)mask, (bytes)yes, (bytes)no);
}

TK_INLINE vec vec_reverse_pairs(vec v) {
    return VEC_SHUFFLE(vec_mask, v, v, PAIRS_REVERSED);
}

TK_INLINE vec vec_conjugate(vec v) {
    return (vec)((vec_mask)v ^ (vec_mask)vec_pair(0, -(real)0));
}

TK_INLINE vec vec_complex_multiply(vec a, vec b) {
    const vec b_real = VEC_SHUFFLE(vec_mask, b, b, EACH_PAIR(0, 0));
    const vec cross =
        VEC_SHUFFLE(vec_mask, a, a, EACH_PAIR(1, 0)) * VEC_SHUFFLE(vec_mask, b, b, EACH_PAIR(1, 1));
#if TK_REAL_BYTES == 4
    return (vec)floats_multiply_subtract_add((bytes)a, (bytes)b_real, (bytes)cross);
#else
    return (vec)doubles_multiply_subtract_add((bytes)a, (bytes)b_real, (bytes)cross);
#endif
}

#endif

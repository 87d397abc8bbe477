/* What the loops around butterflies share: reaching their legs, twiddling and transposing them. */
#ifndef TK_SIMD_FFT_LEGS_H
#define TK_SIMD_FFT_LEGS_H

#include "simd/vec/shuffle.h"

/* Reaches four legs from one pointer by addressing modes, and then moves the pointer on. Left to
 * itself, a compiler keeps a pointer for each leg, and runs out of registers. */
typedef struct leg_walk {
    char *at;
    int64_t leg, two_legs, three_legs;
} leg_walk;

TK_INLINE leg_walk walk_of(int64_t leg) {
    leg_walk walk = {NULL, leg, 2 * leg, 3 * leg};
    TK_HIDE_VALUES(walk.leg, walk.three_legs);
    return walk;
}

/* Returns the address of leg q. It must be called for q = 0, 1, 2 and so on, in turn. */
TK_INLINE char *next_leg(leg_walk *walk, int q) {
    if (q % 4 == 0)
        walk->at += q > 0 ? 4 * walk->leg : 0;
#ifdef __aarch64__ /* whose addresses cannot double an index */
    if (q % 4 == 0)
        TK_HIDE_VALUE(walk->at);
    const int64_t two_legs = walk->two_legs;
#else
    if (q % 4 == 0)
        TK_HIDE_VALUES(walk->at, walk->leg);
    const int64_t two_legs = 2 * walk->leg;
#endif
    return walk->at + (q % 4 == 3 ? walk->three_legs : q % 4 == 2 ? two_legs : q % 4 * walk->leg);
}

TK_INLINE void load_legs(vec *x, int radix, leg_walk *walk, const char *first) {
    walk->at = (char *)first;
    TK_UNROLL
    for (int q = 0; q < radix; q++)
        x[q] = vec_load(next_leg(walk, q));
}

/* Outputs `next` and on of a vector of butterflies, as one vector for each butterfly. The last
 * outputs slide back, and where there are too few, the last is repeated. */
TK_INLINE void transpose_outputs(vec square[VEC_PAIRS], const vec *x, int radix, int next) {
    TK_UNROLL
    for (int i = 0; i < VEC_PAIRS; i++)
        square[i] = x[tk_min(tk_max(tk_min(next, radix - VEC_PAIRS), 0) + i, radix - 1)];
    vec_transpose(square, PAIR_BYTES);
}

enum { TWIDDLE_BYTES = 2 * VEC_BYTES }; /* a vector of factors; see lines.h */

/* A table's vectors are aligned. SSE needs to know that, to take one as an operand. */
TK_INLINE vec load_from_table(const char *at) {
    return VEC_BYTES == 16 ? *(const vec *)at : vec_load(at);
}

TK_INLINE vec twiddled(vec x, const char *factors) {
    return vec_multiply_by_parts(x, load_from_table(factors), load_from_table(factors + VEC_BYTES));
}

#endif

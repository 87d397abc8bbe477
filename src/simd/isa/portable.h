/* The vector primitives with no intrinsics, for any CPU. See vec.h. */
#ifndef TK_SIMD_ISA_PORTABLE_H
#define TK_SIMD_ISA_PORTABLE_H

#define VEC_HAS_LOOKUP 0
#define VEC_LACKS_FMA

#include "simd/copy/half.h"
#include "simd/isa/one_lane.h"

typedef float lane_floats __attribute__((vector_size(16)));
typedef double lane_doubles __attribute__((vector_size(16)));

/* Fast only if the indices are constants that the target has a shuffle for. */
TK_INLINE bytes bytes_lookup(bytes table, lane indices) {
    bytes v = {0};
    TK_UNROLL
    for (int i = 0; i < 16; i++)
        v[i] = indices[i] < 16 ? table[indices[i]] : 0;
    return v;
}

TK_INLINE bool bytes_any(bytes mask) {
    return (((lane64)mask)[0] | ((lane64)mask)[1]) != 0;
}

TK_INLINE bytes floats_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)((lane_floats)a * (lane_floats)b + (lane_floats)c);
}

TK_INLINE bytes doubles_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)((lane_doubles)a * (lane_doubles)b + (lane_doubles)c);
}

TK_INLINE bytes floats_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)((lane_floats)a * (lane_floats)b + (lane_floats)c * (lane_floats){-1, 1, -1, 1});
}

TK_INLINE bytes doubles_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)((lane_doubles)a * (lane_doubles)b + (lane_doubles)c * (lane_doubles){-1, 1});
}

TK_INLINE bytes floats_sqrt(bytes v) {
    lane_floats x = (lane_floats)v;
    for (int i = 0; i < 4; i++)
        x[i] = __builtin_sqrtf(x[i]);
    return (bytes)x;
}

TK_INLINE bytes floats_max(bytes a, bytes b) {
    return bytes_select((bytes)((lane_floats)a > (lane_floats)b), a, b);
}

/* With a plain comparison in either minimum, clang 14 never finishes compiling for WebAssembly. */
TK_INLINE bytes floats_min(bytes a, bytes b) {
    const bytes negated = floats_max((bytes)(-(lane_floats)a), (bytes)(-(lane_floats)b));
    return (bytes)(-(lane_floats)negated);
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    lane_doubles x = (lane_doubles)v;
    for (int i = 0; i < 2; i++)
        x[i] = __builtin_sqrt(x[i]);
    return (bytes)x;
}

TK_INLINE bytes doubles_max(bytes a, bytes b) {
    return bytes_select((bytes)((lane_doubles)a > (lane_doubles)b), a, b);
}

TK_INLINE bytes doubles_min(bytes a, bytes b) {
    const bytes negated = doubles_max((bytes)(-(lane_doubles)a), (bytes)(-(lane_doubles)b));
    return (bytes)(-(lane_doubles)negated);
}

/* These two are long, so they are left out of line. */
static __attribute__((noinline, unused)) bytes float16s_load(const uint16_t *src) {
    lane_floats v = {0};
    for (int i = 0; i < 4; i++)
        v[i] = tk_float16_to_float(src[i]);
    return (bytes)v;
}

static __attribute__((noinline, unused)) bytes float16s_pack(bytes a, bytes b) {
    lane16 v = {0};
    for (int i = 0; i < 8; i++)
        v[i] = tk_float_to_float16(((lane_floats)(i < 4 ? a : b))[i % 4]);
    return (bytes)v;
}

TK_INLINE bytes words_load(const uint16_t *src) {
    return (bytes)(lane32){src[0], src[1], src[2], src[3]};
}

TK_INLINE bytes words_pack(bytes a, bytes b) {
    lane16 v = {0};
    TK_UNROLL
    for (int i = 0; i < 8; i++)
        v[i] = (uint16_t)((lane32)(i < 4 ? a : b))[i % 4];
    return (bytes)v;
}

#endif

/* The vector primitives for any CPU. See vec.h. */
#ifndef TK_SIMD_ISA_PORTABLE_H
#define TK_SIMD_ISA_PORTABLE_H

#define VEC_HAS_LOOKUP 0
#define VEC_LACKS_FMA

#include "simd/copy/half.h"
#define VEC_REGISTERS 16

#include "simd/isa/one_granule.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef float granule_floats __attribute__((vector_size(16)));
typedef double granule_doubles __attribute__((vector_size(16)));

/* Fast only if the indices are constants that the target has a shuffle for. */
TK_INLINE bytes bytes_lookup(bytes table, granule indices) {
    uint8_t found[16]; /* gcc 16 warns falsely if this is a vector */
    TK_UNROLL
    for (int i = 0; i < 16; i++)
        found[i] = indices[i] < 16 ? table[indices[i]] : 0;
    bytes v;
    memcpy(&v, found, sizeof v);
    return v;
}

TK_INLINE bool bytes_any(bytes mask) {
    return (((granule64)mask)[0] | ((granule64)mask)[1]) != 0;
}

TK_INLINE bytes floats_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)((granule_floats)a * (granule_floats)b + (granule_floats)c);
}

TK_INLINE bytes doubles_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)((granule_doubles)a * (granule_doubles)b + (granule_doubles)c);
}

TK_INLINE bytes floats_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)((granule_floats)a * (granule_floats)b +
                   (granule_floats)c * (granule_floats){-1, 1, -1, 1});
}

TK_INLINE bytes doubles_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)((granule_doubles)a * (granule_doubles)b +
                   (granule_doubles)c * (granule_doubles){-1, 1});
}

#ifdef __SSE2__
TK_INLINE bytes floats_sqrt(bytes v) {
    return (bytes)_mm_sqrt_ps((__m128)v);
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    return (bytes)_mm_sqrt_pd((__m128d)v);
}
#else
/* C's sqrt would set errno for a negative number, so these take the root of the magnitude. For a
 * negative number, 0 times infinity then gives the NaN and its exception. Such numbers are found by
 * their bits, since a comparison could raise that exception for a NaN too. */
TK_INLINE bytes floats_sqrt(bytes v) {
    const uint32_t sign = 0x80000000, infinity = 0x7f800000, one = 0x3f800000;
    const granule32 bits = (granule32)v, is_negative = (granule32)(bits - sign - 1 < infinity);
    granule_floats roots = (granule_floats)v;
    for (int i = 0; i < 4; i++)
        roots[i] = __builtin_sqrtf(__builtin_fabsf(roots[i]));
    return (bytes)((granule_floats)(((granule32)roots | (bits & sign)) & ~is_negative) *
                   (granule_floats)((is_negative & infinity) | (~is_negative & one)));
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    const uint64_t sign = 0x8000000000000000, infinity = 0x7ff0000000000000,
                   one = 0x3ff0000000000000;
    const granule64 bits = (granule64)v, is_negative = (granule64)(bits - sign - 1 < infinity);
    granule_doubles roots = (granule_doubles)v;
    for (int i = 0; i < 2; i++)
        roots[i] = __builtin_sqrt(__builtin_fabs(roots[i]));
    return (bytes)((granule_doubles)(((granule64)roots | (bits & sign)) & ~is_negative) *
                   (granule_doubles)((is_negative & infinity) | (~is_negative & one)));
}
#endif

TK_INLINE bytes floats_max(bytes a, bytes b) {
    return bytes_select((bytes)((granule_floats)a > (granule_floats)b), a, b);
}

/* With a plain comparison in either minimum, clang 14 never finishes compiling for WebAssembly. */
TK_INLINE bytes floats_min(bytes a, bytes b) {
    const bytes negated = floats_max((bytes)(-(granule_floats)a), (bytes)(-(granule_floats)b));
    return (bytes)(-(granule_floats)negated);
}

TK_INLINE bytes doubles_max(bytes a, bytes b) {
    return bytes_select((bytes)((granule_doubles)a > (granule_doubles)b), a, b);
}

TK_INLINE bytes doubles_min(bytes a, bytes b) {
    const bytes negated = doubles_max((bytes)(-(granule_doubles)a), (bytes)(-(granule_doubles)b));
    return (bytes)(-(granule_doubles)negated);
}

/* The conversions of float16 are long here, so they are left out of line. */
TK_OUT_OF_LINE bytes float16s_load(const uint16_t *src) {
    granule_floats v = {0};
    for (int i = 0; i < 4; i++)
        v[i] = tk_float16_to_float(src[i]);
    return (bytes)v;
}

TK_OUT_OF_LINE bytes float16s_pack(bytes a, bytes b) {
    granule16 v = {0};
    for (int i = 0; i < 8; i++)
        v[i] = tk_float_to_float16(((granule_floats)(i < 4 ? a : b))[i % 4]);
    return (bytes)v;
}

TK_INLINE bytes words_load(const uint16_t *src) {
    return (bytes)(granule32){src[0], src[1], src[2], src[3]};
}

TK_INLINE bytes words_pack(bytes a, bytes b) {
    granule16 v = {0};
    TK_UNROLL
    for (int i = 0; i < 8; i++)
        v[i] = (uint16_t)((granule32)(i < 4 ? a : b))[i % 4];
    return (bytes)v;
}

#endif

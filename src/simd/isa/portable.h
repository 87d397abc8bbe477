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
/* C's sqrt would set errno for a negative number. The division gives its NaN and its exception. */
TK_INLINE bytes floats_sqrt(bytes v) {
    granule_floats x = (granule_floats)v;
    for (int i = 0; i < 4; i++)
        x[i] = __builtin_isless(x[i], 0.0F) ? (x[i] * 0) / (x[i] * 0) : __builtin_sqrtf(x[i]);
    return (bytes)x;
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    granule_doubles x = (granule_doubles)v;
    for (int i = 0; i < 2; i++)
        x[i] = __builtin_isless(x[i], 0.0) ? (x[i] * 0) / (x[i] * 0) : __builtin_sqrt(x[i]);
    return (bytes)x;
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

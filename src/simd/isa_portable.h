/* The vector primitives with no intrinsics, for any CPU. See vec.h. */
#ifndef TK_SIMD_ISA_PORTABLE_H
#define TK_SIMD_ISA_PORTABLE_H

#define VEC_HAS_LOOKUP 0
#define VEC_HALVES 1

#include "simd/half.h"
#include "simd/isa_one_lane.h"

typedef float lane_floats __attribute__((vector_size(16)));
typedef double lane_doubles __attribute__((vector_size(16)));

TK_INLINE bool bytes_any(bytes mask) {
    return (((lane64)mask)[0] | ((lane64)mask)[1]) != 0;
}

TK_INLINE bytes floats_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)((lane_floats)a * (lane_floats)b + (lane_floats)c * (lane_floats){-1, 1, -1, 1});
}

TK_INLINE bytes doubles_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)((lane_doubles)a * (lane_doubles)b + (lane_doubles)c * (lane_doubles){-1, 1});
}

TK_INLINE void halves_widen(float *dst, const uint16_t *src) {
    *dst = tk_float16_to_float(*src);
}

TK_INLINE void halves_narrow(uint16_t *dst, const float *src) {
    *dst = tk_float_to_float16(*src);
}

#endif

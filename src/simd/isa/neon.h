/* The vector primitives on AArch64. See vec.h. */
#ifndef TK_SIMD_ISA_NEON_H
#define TK_SIMD_ISA_NEON_H

#include <arm_neon.h>

#define VEC_HAS_LOOKUP 1
#define VEC_HAS_ZIPPED_STORES 1

#define VEC_REGISTERS 32

#include "simd/isa/one_granule.h"

TK_INLINE bytes bytes_lookup(bytes table, granule indices) {
    return (bytes)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)indices);
}

TK_INLINE bool bytes_any(bytes mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

TK_INLINE void floats_store_zipped(void *dst, bytes a, bytes b) {
    vst2q_f32(dst, ((float32x4x2_t){{(float32x4_t)a, (float32x4_t)b}}));
}

TK_INLINE void doubles_store_zipped(void *dst, bytes a, bytes b) {
    vst2q_f64(dst, ((float64x2x2_t){{(float64x2_t)a, (float64x2_t)b}}));
}

TK_INLINE bytes floats_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

TK_INLINE bytes doubles_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)vfmaq_f64((float64x2_t)c, (float64x2_t)a, (float64x2_t)b);
}

TK_INLINE bytes floats_multiply_subtract_add(bytes a, bytes b, bytes c) {
    const float32x4_t signs = {-1, 1, -1, 1};
    return (bytes)vfmaq_f32((float32x4_t)c * signs, (float32x4_t)a, (float32x4_t)b);
}

TK_INLINE bytes doubles_multiply_subtract_add(bytes a, bytes b, bytes c) {
    const float64x2_t signs = {-1, 1};
    return (bytes)vfmaq_f64((float64x2_t)c * signs, (float64x2_t)a, (float64x2_t)b);
}

TK_INLINE bytes floats_sqrt(bytes v) {
    return (bytes)vsqrtq_f32((float32x4_t)v);
}

TK_INLINE bytes floats_max(bytes a, bytes b) {
    return bytes_select((bytes)((float32x4_t)a > (float32x4_t)b), a, b);
}

TK_INLINE bytes floats_min(bytes a, bytes b) {
    return bytes_select((bytes)((float32x4_t)a < (float32x4_t)b), a, b);
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    return (bytes)vsqrtq_f64((float64x2_t)v);
}

TK_INLINE bytes doubles_max(bytes a, bytes b) {
    return bytes_select((bytes)((float64x2_t)a > (float64x2_t)b), a, b);
}

TK_INLINE bytes doubles_min(bytes a, bytes b) {
    return bytes_select((bytes)((float64x2_t)a < (float64x2_t)b), a, b);
}

TK_INLINE bytes float16s_load(const uint16_t *src) {
    return (bytes)vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(src)));
}

TK_INLINE bytes float16s_pack(bytes a, bytes b) {
    return (bytes)vcvt_high_f16_f32(vcvt_f16_f32((float32x4_t)a), (float32x4_t)b);
}

TK_INLINE bytes words_load(const uint16_t *src) {
    return (bytes)vmovl_u16(vld1_u16(src));
}

TK_INLINE bytes words_pack(bytes a, bytes b) {
    return (bytes)vmovn_high_u32(vmovn_u32((uint32x4_t)a), (uint32x4_t)b);
}

#endif

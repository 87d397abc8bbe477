/* float16 and bfloat16 as bit patterns, one value at a time. */
#ifndef TK_SIMD_COPY_HALF_H
#define TK_SIMD_COPY_HALF_H

#include "os/common.h"

TK_INLINE uint32_t tk_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TK_INLINE float tk_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Shifts right, rounding to nearest and ties to even. */
TK_INLINE uint32_t tk_round_shift(uint32_t bits, uint32_t shift) {
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

TK_INLINE float tk_bfloat16_to_float(uint16_t half) {
    return tk_float_from_bits((uint32_t)half << 16);
}

TK_INLINE uint16_t tk_float_to_bfloat16(float value) {
    const uint32_t bits = tk_float_bits(value);
    const bool is_nan = (int32_t)(bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)(is_nan ? bits >> 16 | 0x40 : tk_round_shift(bits, 16));
}

enum { TK_FLOAT16_REBIAS = (127 - 15) << 23 };

TK_INLINE float tk_float16_to_float(uint16_t half) {
    const uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    const uint32_t magnitude = half & 0x7fffU;
    if (magnitude < 0x400)
        return tk_float_from_bits(sign | tk_float_bits((float)magnitude * 0x1p-24F));
    if (magnitude >= 0x7c00)
        return tk_float_from_bits(sign | 0x7f800000 | magnitude << 13);
    return tk_float_from_bits(sign | ((magnitude << 13) + TK_FLOAT16_REBIAS));
}

TK_INLINE uint16_t tk_float_to_float16(float value) {
    const uint32_t sign = tk_float_bits(value) >> 16 & 0x8000;
    const uint32_t magnitude = tk_float_bits(value) & 0x7fffffff;
    const uint32_t exponent = magnitude >> 23;
    uint32_t half = 0;
    if (magnitude > 0x7f800000)
        half = 0x7e00 | (magnitude >> 13 & 0x3ff);
    else if (exponent > 127 + 15)
        half = 0x7c00;
    else if (exponent >= 127 - 14)
        half = tk_round_shift(magnitude - TK_FLOAT16_REBIAS, 13);
    else if (exponent >= 127 - 25)
        half = tk_round_shift((magnitude & 0x7fffff) | 0x800000, 126 - exponent);
    return (uint16_t)(sign | half);
}

#endif

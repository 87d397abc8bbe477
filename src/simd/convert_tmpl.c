/* The common conversions. Apart from float16 they are plain loops, written so that the compiler
 * vectorises them for each ISA. */
#include "simd/half.h"
#include "simd/vec.h"

#include <math.h>

static void uint8_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = ((const uint8_t *)src)[i];
}

static void int16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = ((const int16_t *)src)[i];
}

static void float16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    int64_t i = 0;
    for (; i + VEC_HALVES <= count; i += VEC_HALVES)
        halves_widen((float *)dst + i, (const uint16_t *)src + i);
    for (; i < count; i++)
        ((float *)dst)[i] = tk_float16_to_float(((const uint16_t *)src)[i]);
}

static void bfloat16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = tk_bfloat16_to_float(((const uint16_t *)src)[i]);
}

static void float64_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = (float)((const double *)src)[i];
}

TK_INLINE int32_t saturate(float value, float low, float high) {
    value = isnan(value) ? 0 : value;
    value = value > low ? value : low;
    return (int32_t)(value < high ? value : high);
}

static void float_to_uint8(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((uint8_t *)dst)[i] = (uint8_t)saturate(((const float *)src)[i], 0, UINT8_MAX);
}

static void float_to_int16(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((int16_t *)dst)[i] = (int16_t)saturate(((const float *)src)[i], INT16_MIN, INT16_MAX);
}

static void float_to_float16(void *restrict dst, const void *restrict src, int64_t count) {
    int64_t i = 0;
    for (; i + VEC_HALVES <= count; i += VEC_HALVES)
        halves_narrow((uint16_t *)dst + i, (const float *)src + i);
    for (; i < count; i++)
        ((uint16_t *)dst)[i] = tk_float_to_float16(((const float *)src)[i]);
}

static void float_to_bfloat16(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((uint16_t *)dst)[i] = tk_float_to_bfloat16(((const float *)src)[i]);
}

static void float_to_float64(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((double *)dst)[i] = ((const float *)src)[i];
}

const tk_convert_kernels TK_TABLE = {
    .to_float = {uint8_to_float, int16_to_float, float16_to_float, bfloat16_to_float,
                 float64_to_float},
    .from_float = {float_to_uint8, float_to_int16, float_to_float16, float_to_bfloat16,
                   float_to_float64},
};

/* The common conversions. Apart from the halves they are plain loops, written so that the compiler
 * vectorises them for each ISA. */
#include "simd/half.h"
#include "simd/vec.h"

#include <math.h>

enum { VEC_FLOATS = VEC_BYTES / 4, VEC_HALVES = VEC_BYTES / 2 };

static void uint8_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = ((const uint8_t *)src)[i];
}

static void int16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = ((const int16_t *)src)[i];
}

TK_INLINE void widen_halves(float *dst, const uint16_t *src, int64_t count, tk_format format) {
    int64_t i = 0;
    for (; i + VEC_FLOATS <= count; i += VEC_FLOATS)
        bytes_store((char *)(dst + i), halves_load(src + i, format));
    for (; i < count; i++)
        dst[i] =
            format == TK_AS_FLOAT16 ? tk_float16_to_float(src[i]) : tk_bfloat16_to_float(src[i]);
}

static void float16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    widen_halves(dst, src, count, TK_AS_FLOAT16);
}

static void bfloat16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    widen_halves(dst, src, count, TK_AS_BFLOAT16);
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

TK_INLINE void narrow_to_halves(uint16_t *dst, const float *src, int64_t count, tk_format format) {
    int64_t i = 0;
    for (; i + VEC_HALVES <= count; i += VEC_HALVES)
        bytes_store((char *)(dst + i),
                    halves_pack(bytes_load((const char *)(src + i)),
                                bytes_load((const char *)(src + i + VEC_FLOATS)), format));
    for (; i < count; i++)
        dst[i] =
            format == TK_AS_FLOAT16 ? tk_float_to_float16(src[i]) : tk_float_to_bfloat16(src[i]);
}

static void float_to_float16(void *restrict dst, const void *restrict src, int64_t count) {
    narrow_to_halves(dst, src, count, TK_AS_FLOAT16);
}

static void float_to_bfloat16(void *restrict dst, const void *restrict src, int64_t count) {
    narrow_to_halves(dst, src, count, TK_AS_BFLOAT16);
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

/* The common conversions, to and from float. Each has a step that fills whole vectors; the last,
 * partial step goes through a local copy. */
#include "simd/vec.h"

typedef int32_t integers __attribute__((vector_size(VEC_BYTES)));

enum { VEC_FLOATS = VEC_BYTES / 4 };

static inline int64_t width_of(tk_format format) {
    return format == TK_AS_UINT8 ? 1 : 2;
}

/* ---- To float: a step is one vector of floats ---- */

TK_INLINE bytes widened(const void *src, tk_format format) {
    if (format == TK_AS_FLOAT16 || format == TK_AS_BFLOAT16)
        return halves_load(src, format);
    const integers whole = format == TK_AS_UINT8 ? (integers)octets_load(src)
                                                 : (integers)((words)words_load(src) << 16) >> 16;
    return (bytes) __builtin_convertvector(whole, floats);
}

TK_INLINE void widen(char *dst, const char *src, int64_t count, tk_format format) {
    int64_t i = 0;
    TK_UNROLL_BY_4
    for (; i + VEC_FLOATS <= count; i += VEC_FLOATS)
        bytes_store(dst + 4 * i, widened(src + i * width_of(format), format));
    if (i < count) {
        uint16_t rest[VEC_FLOATS] = {0};
        memcpy(rest, src + i * width_of(format), (size_t)((count - i) * width_of(format)));
        bytes_store_part(dst + 4 * i, widened(rest, format), 4 * (count - i));
    }
}

/* ---- From float: a step is one vector of results ---- */

/* Truncates into [low, high], with NaN as 0, and keeps the low 16 bits. */
TK_INLINE bytes saturated(const char *src, float low, float high) {
    const floats value = (floats)bytes_load(src), lows = low - (floats){0},
                 highs = high - (floats){0};
    const bytes is_above = (bytes)(value > lows), is_below = (bytes)(value <= lows);
    const floats raised = (floats)((is_above & (bytes)value) | (is_below & (bytes)lows));
    const floats clamped =
        (floats)bytes_select((bytes)(raised < highs), (bytes)raised, (bytes)highs);
    const integers whole = __builtin_convertvector(clamped, integers);
    return (bytes)(low < 0 ? whole & 0xffff : whole);
}

TK_INLINE bytes saturated_words(const char *src, float low, float high) {
    return words_pack(saturated(src, low, high), saturated(src + VEC_BYTES, low, high));
}

TK_INLINE bytes narrowed(const char *src, tk_format format) {
    if (format == TK_AS_UINT8)
        return octets_pack(saturated_words(src, 0, UINT8_MAX),
                           saturated_words(src + 2 * VEC_BYTES, 0, UINT8_MAX));
    if (format == TK_AS_INT16)
        return saturated_words(src, INT16_MIN, INT16_MAX);
    return halves_pack(bytes_load(src), bytes_load(src + VEC_BYTES), format);
}

TK_INLINE void narrow(char *dst, const char *src, int64_t count, tk_format format) {
    const int64_t width = width_of(format), step = VEC_BYTES / width;
    int64_t i = 0;
    for (; i + step <= count; i += step)
        bytes_store(dst + i * width, narrowed(src + 4 * i, format));
    if (i < count) {
        char rest[4 * VEC_BYTES] = {0};
        const bytes result = narrowed(memcpy(rest, src + 4 * i, (size_t)(4 * (count - i))), format);
        memcpy(dst + i * width, &result, (size_t)((count - i) * width));
    }
}

/* ---- Kernels ---- */

static void uint8_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    widen(dst, src, count, TK_AS_UINT8);
}

static void float_to_uint8(void *restrict dst, const void *restrict src, int64_t count) {
    narrow(dst, src, count, TK_AS_UINT8);
}

static void int16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    widen(dst, src, count, TK_AS_INT16);
}

static void float_to_int16(void *restrict dst, const void *restrict src, int64_t count) {
    narrow(dst, src, count, TK_AS_INT16);
}

static void float16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    widen(dst, src, count, TK_AS_FLOAT16);
}

static void float_to_float16(void *restrict dst, const void *restrict src, int64_t count) {
    narrow(dst, src, count, TK_AS_FLOAT16);
}

static void bfloat16_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    widen(dst, src, count, TK_AS_BFLOAT16);
}

static void float_to_bfloat16(void *restrict dst, const void *restrict src, int64_t count) {
    narrow(dst, src, count, TK_AS_BFLOAT16);
}

/* The compiler vectorises these two by itself. */
static void float64_to_float(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((float *)dst)[i] = (float)((const double *)src)[i];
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

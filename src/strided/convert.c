/* Pairs with no vector kernel go through double, which holds every value but the largest 64-bit
 * integers. Where a value must pass through a type on its way to a narrower one, it is rounded to
 * odd, which keeps the final rounding the only one that shows. */
#include "strided/convert.h"

#include "simd/half.h"

#include <math.h>

enum { CHUNK = 256 };

/* ---- To double ---- */

static double magnitude_rounded_to_odd(uint64_t value) {
    const int excess = value >> 53 ? 11 - __builtin_clzll(value) : 0;
    const uint64_t dropped = value & ((UINT64_C(1) << excess) - 1);
    return (double)((value - dropped) | (uint64_t)(dropped != 0) << excess);
}

static double rounded_to_odd(int64_t value) {
    return value < 0 ? -magnitude_rounded_to_odd(-(uint64_t)value)
                     : magnitude_rounded_to_odd((uint64_t)value);
}

TK_INLINE double load(const void *src, int64_t i, tensork_dtype from, bool is_final) {
    switch (from) {
    case TENSORK_BOOL: return ((const uint8_t *)src)[i] != 0;
    case TENSORK_INT8: return ((const int8_t *)src)[i];
    case TENSORK_UINT8: return ((const uint8_t *)src)[i];
    case TENSORK_INT16: return ((const int16_t *)src)[i];
    case TENSORK_UINT16: return ((const uint16_t *)src)[i];
    case TENSORK_INT32: return ((const int32_t *)src)[i];
    case TENSORK_UINT32: return ((const uint32_t *)src)[i];
    case TENSORK_INT64:
        return is_final ? (double)((const int64_t *)src)[i]
                        : rounded_to_odd(((const int64_t *)src)[i]);
    case TENSORK_UINT64:
        return is_final ? (double)((const uint64_t *)src)[i]
                        : magnitude_rounded_to_odd(((const uint64_t *)src)[i]);
    case TENSORK_FLOAT16: return tk_float16_to_float(((const uint16_t *)src)[i]);
    case TENSORK_BFLOAT16: return tk_bfloat16_to_float(((const uint16_t *)src)[i]);
    case TENSORK_FLOAT32: return ((const float *)src)[i];
    default: return ((const double *)src)[i];
    }
}

/* ---- From double ---- */

static float float_rounded_to_odd(double value) {
    const float nearest = (float)value;
    if (isnan(value) || nearest == value)
        return nearest;
    const uint32_t toward_zero = tk_float_bits(nearest) - (fabs((double)nearest) > fabs(value));
    return tk_float_from_bits(toward_zero | 1);
}

static double saturate(double value, double low, double high) {
    return isnan(value) ? 0 : value < low ? low : value > high ? high : value;
}

TK_INLINE void store(void *dst, int64_t i, tensork_dtype to, double value) {
    switch (to) {
    case TENSORK_BOOL: ((uint8_t *)dst)[i] = value != 0; break;
    case TENSORK_INT8: ((int8_t *)dst)[i] = (int8_t)saturate(value, INT8_MIN, INT8_MAX); break;
    case TENSORK_UINT8: ((uint8_t *)dst)[i] = (uint8_t)saturate(value, 0, UINT8_MAX); break;
    case TENSORK_INT16: ((int16_t *)dst)[i] = (int16_t)saturate(value, INT16_MIN, INT16_MAX); break;
    case TENSORK_UINT16: ((uint16_t *)dst)[i] = (uint16_t)saturate(value, 0, UINT16_MAX); break;
    case TENSORK_INT32: ((int32_t *)dst)[i] = (int32_t)saturate(value, INT32_MIN, INT32_MAX); break;
    case TENSORK_UINT32: ((uint32_t *)dst)[i] = (uint32_t)saturate(value, 0, UINT32_MAX); break;
    case TENSORK_INT64:
        ((int64_t *)dst)[i] =
            value >= 0x1p63 ? INT64_MAX : (int64_t)saturate(value, -0x1p63, 0x1p63);
        break;
    case TENSORK_UINT64:
        ((uint64_t *)dst)[i] = value >= 0x1p64 ? UINT64_MAX : (uint64_t)saturate(value, 0, 0x1p64);
        break;
    case TENSORK_FLOAT16:
        ((uint16_t *)dst)[i] = tk_float_to_float16(float_rounded_to_odd(value));
        break;
    case TENSORK_BFLOAT16:
        ((uint16_t *)dst)[i] = tk_float_to_bfloat16(float_rounded_to_odd(value));
        break;
    case TENSORK_FLOAT32: ((float *)dst)[i] = (float)value; break;
    default: ((double *)dst)[i] = value;
    }
}

/* ---- Choosing a route ---- */

static void convert_through_float(const tk_simd *simd, char *dst, tensork_dtype to, const char *src,
                                  tensork_dtype from, int64_t count) {
    for (int64_t done = 0; done < count; done += CHUNK) {
        float values[CHUNK];
        const int64_t n = tk_min(CHUNK, count - done);
        simd->convert->to_float[tk_format_of(from)](values, src + done * tk_width(from), n);
        simd->convert->from_float[tk_format_of(to)](dst + done * tk_width(to), values, n);
    }
}

static void convert_real(const tk_simd *simd, void *dst, tensork_dtype to, const void *src,
                         tensork_dtype from, int64_t count) {
    const bool writes_vectors = tk_format_of(to) != TK_FORMAT_COUNT,
               reads_vectors = tk_format_of(from) != TK_FORMAT_COUNT;
    if (to == from) {
        memcpy(dst, src, (size_t)(count * tk_width(to)));
    } else if (to == TENSORK_FLOAT32 && reads_vectors) {
        simd->convert->to_float[tk_format_of(from)](dst, src, count);
    } else if (from == TENSORK_FLOAT32 && writes_vectors) {
        simd->convert->from_float[tk_format_of(to)](dst, src, count);
    } else if (reads_vectors && writes_vectors && from != TENSORK_FLOAT64) {
        convert_through_float(simd, dst, to, src, from, count);
    } else if (from == TENSORK_INT64 && to == TENSORK_UINT64) {
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)dst)[i] = (uint64_t)tk_max(((const int64_t *)src)[i], 0);
    } else if (from == TENSORK_UINT64 && to == TENSORK_INT64) {
        for (int64_t i = 0; i < count; i++)
            ((int64_t *)dst)[i] =
                ((const uint64_t *)src)[i] >> 63 ? INT64_MAX : ((const int64_t *)src)[i];
    } else {
        for (int64_t i = 0; i < count; i++)
            store(dst, i, to, load(src, i, from, to == TENSORK_FLOAT64));
    }
}

static void convert_to_complex(const tk_simd *simd, char *dst, tensork_dtype to, const char *src,
                               tensork_dtype from, int64_t count) {
    for (int64_t done = 0; done < count; done += CHUNK) {
        char *values = dst + done * tk_width(to);
        const int64_t n = tk_min(CHUNK, count - done);
        convert_real(simd, values, tk_part_dtype(to), src + done * tk_width(from), from, n);
        simd->real[tk_is_double(to)].sums->expand(values, n, false);
    }
}

void tk_convert(const tk_simd *simd, void *dst, tensork_dtype to, const void *src,
                tensork_dtype from, int64_t count) {
    if (tk_is_complex(from))
        convert_real(simd, dst, tk_part_dtype(to), src, tk_part_dtype(from), 2 * count);
    else if (tk_is_complex(to))
        convert_to_complex(simd, dst, to, src, from, count);
    else
        convert_real(simd, dst, to, src, from, count);
}

/* Conversions. Those of halves use the ISA's primitives. The rest are plain loops over one rule for
 * an element, which the compiler vectorises once both dtypes are constants. */
#include "simd/copy/half.h"
#include "simd/vec/vec.h"

#include <math.h>

/* ---- One element ---- */

/* A value in the narrowest of C's types that holds its dtype, so that vectors stay full. */
typedef struct number {
    int32_t small;
    int64_t large; /* uint64 is clamped here, and exact in `natural` */
    uint64_t natural;
    float single;
    double real;
} number;

TK_INLINE bool is_small(tensork_dtype dtype) {
    return dtype == TENSORK_INT32 || tk_width(dtype) < 4;
}

TK_INLINE number load(const void *src, int64_t i, tensork_dtype from) {
    number n = {0};
    switch (from) {
    case TENSORK_BOOL: n.small = ((const uint8_t *)src)[i] != 0; break;
    case TENSORK_INT8: n.small = (int32_t)((const int8_t *)src)[i]; break;
    case TENSORK_UINT8: n.small = ((const uint8_t *)src)[i]; break;
    case TENSORK_INT16: n.small = ((const int16_t *)src)[i]; break;
    case TENSORK_UINT16: n.small = ((const uint16_t *)src)[i]; break;
    case TENSORK_INT32: n.small = ((const int32_t *)src)[i]; break;
    case TENSORK_UINT32: n.large = ((const uint32_t *)src)[i]; break;
    case TENSORK_INT64: n.large = ((const int64_t *)src)[i]; break;
    case TENSORK_UINT64:
        n.natural = ((const uint64_t *)src)[i];
        n.large = n.natural >> 63 ? INT64_MAX : (int64_t)n.natural;
        break;
    case TENSORK_FLOAT32: n.real = n.single = ((const float *)src)[i]; break;
    default: n.real = ((const double *)src)[i];
    }
    n.large = is_small(from) ? n.small : n.large;
    return n;
}

TK_INLINE float as_float(number n, tensork_dtype from) {
    if (is_small(from))
        return (float)n.small;
    if (from == TENSORK_UINT32)
        return (float)(uint32_t)n.large;
    if (from == TENSORK_UINT64)
        return (float)n.natural;
    if (tk_kind_of(from) == TK_REAL)
        return (float)n.real;
    return (float)n.large;
}

TK_INLINE double as_double(number n, tensork_dtype from) {
    if (is_small(from))
        return n.small;
    if (from == TENSORK_UINT32)
        return (uint32_t)n.large;
    if (from == TENSORK_UINT64)
        return (double)n.natural;
    if (tk_kind_of(from) == TK_REAL)
        return n.real;
    return (double)n.large;
}

/* Each function from here on clamps its value before it converts it, and turns NaN into 0. */

TK_INLINE double double_to_range(double value, double low, double high) {
    const double raised = value > low ? value : low, clamped = raised < high ? raised : high;
    return low == 0 || value == value ? clamped : 0;
}

TK_INLINE int32_t as_small(number n, tensork_dtype from, int32_t low, int32_t high) {
    const int32_t raised = n.small > low ? n.small : low;
    return is_small(from) ? (raised < high ? raised : high) : (int32_t)tk_clamp(n.large, low, high);
}

TK_INLINE uint32_t as_uint32(number n, tensork_dtype from) {
    const float raised = n.single > 0 ? n.single : 0, top = 0x1.fffffep31F;
    const uint32_t whole = (uint32_t)(raised < top ? raised : top);
    if (is_small(from))
        return (uint32_t)as_small(n, from, 0, INT32_MAX);
    if (from == TENSORK_FLOAT32)
        return raised > top ? UINT32_MAX : whole;
    if (tk_kind_of(from) == TK_REAL)
        return (uint32_t)double_to_range(n.real, 0, UINT32_MAX);
    return (uint32_t)tk_clamp(n.large, 0, UINT32_MAX);
}

TK_INLINE int64_t as_int64(number n, tensork_dtype from) {
    const int64_t whole = (int64_t)double_to_range(n.real, -0x1p63, 0x1.fffffffffffffp62);
    if (tk_kind_of(from) != TK_REAL)
        return n.large;
    if (n.real >= 0x1p63)
        return INT64_MAX;
    return whole;
}

TK_INLINE uint64_t as_uint64(number n, tensork_dtype from) {
    const uint64_t whole = (uint64_t)double_to_range(n.real, 0, 0x1.fffffffffffffp63);
    if (tk_kind_of(from) != TK_REAL)
        return (uint64_t)tk_max(n.large, 0);
    if (n.real >= 0x1p64)
        return UINT64_MAX;
    return whole;
}

TK_INLINE bool as_bool(number n, tensork_dtype from) {
    if (is_small(from))
        return n.small != 0;
    if (from == TENSORK_FLOAT32)
        return n.single != 0;
    if (from == TENSORK_FLOAT64)
        return n.real != 0;
    return n.large != 0;
}

TK_INLINE void store(void *dst, int64_t i, tensork_dtype to, number n, tensork_dtype from) {
    switch (to) {
    case TENSORK_BOOL: ((uint8_t *)dst)[i] = as_bool(n, from); break;
    case TENSORK_INT8: ((int8_t *)dst)[i] = (int8_t)as_small(n, from, INT8_MIN, INT8_MAX); break;
    case TENSORK_UINT8: ((uint8_t *)dst)[i] = (uint8_t)as_small(n, from, 0, UINT8_MAX); break;
    case TENSORK_INT16:
        ((int16_t *)dst)[i] = (int16_t)as_small(n, from, INT16_MIN, INT16_MAX);
        break;
    case TENSORK_UINT16: ((uint16_t *)dst)[i] = (uint16_t)as_small(n, from, 0, UINT16_MAX); break;
    case TENSORK_INT32: ((int32_t *)dst)[i] = as_small(n, from, INT32_MIN, INT32_MAX); break;
    case TENSORK_UINT32: ((uint32_t *)dst)[i] = as_uint32(n, from); break;
    case TENSORK_INT64: ((int64_t *)dst)[i] = as_int64(n, from); break;
    case TENSORK_UINT64: ((uint64_t *)dst)[i] = as_uint64(n, from); break;
    case TENSORK_FLOAT32: ((float *)dst)[i] = as_float(n, from); break;
    default: ((double *)dst)[i] = as_double(n, from);
    }
}

/* ---- Reals to small integers, of whose clamps the compiler makes poor code ---- */

typedef double doubles __attribute__((vector_size(VEC_BYTES)));
typedef int32_t ints __attribute__((vector_size(VEC_BYTES)));
typedef int32_t half_ints __attribute__((vector_size(VEC_BYTES / 2)));

/* Converts one step of reals to int32 values, clamped to the range of `to`. */
TK_INLINE void truncate_step(int32_t *dst, tensork_dtype to, const char *src, tensork_dtype from) {
    const int64_t values = INT64_C(1) << 8 * tk_width(to), width = tk_width(from);
    const double low = to == TENSORK_UINT8 || to == TENSORK_UINT16 ? 0 : (double)values / -2,
                 high = low + (double)values - 1;
    const floats top = (floats){0} + (to == TENSORK_INT32 ? 0x1.fffffep30F : (float)high);
    TK_UNROLL_BY_4
    for (int64_t i = 0; i < TK_CONVERSION_STEP; i += VEC_BYTES / width) {
        const bytes v = bytes_load(src + i * width);
        if (from == TENSORK_FLOAT32) {
            bytes inside = floats_min(floats_max(v, (bytes)((floats){0} + (float)low)), (bytes)top);
            inside &= low == 0 ? inside : (bytes)((floats)v >= -INFINITY);
            ints wholes = __builtin_convertvector((floats)inside, ints);
            wholes |= to == TENSORK_INT32 ? (ints)((floats)v > top) & INT32_MAX : wholes;
            memcpy(dst + i, &wholes, sizeof wholes);
        } else {
            bytes inside = doubles_min(doubles_max(v, (bytes)((doubles){0} + low)),
                                       (bytes)((doubles){0} + high));
            inside &= low == 0 ? inside : (bytes)((doubles)v >= -INFINITY);
            const half_ints wholes = __builtin_convertvector((doubles)inside, half_ints);
            memcpy(dst + i, &wholes, sizeof wholes);
        }
    }
}

TK_INLINE void truncate_as(void *restrict dst, tensork_dtype to, const char *restrict src,
                           tensork_dtype from, int64_t steps) {
    for (int64_t done = 0; done < steps * TK_CONVERSION_STEP; done += TK_CONVERSION_STEP) {
        int32_t wholes[TK_CONVERSION_STEP];
        truncate_step(to == TENSORK_INT32 ? (int32_t *)dst + done : wholes, to,
                      src + done * tk_width(from), from);
        if (tk_width(to) == 1) {
            for (int64_t i = 0; i < TK_CONVERSION_STEP; i++)
                ((uint8_t *)dst)[done + i] = (uint8_t)wholes[i];
        } else if (tk_width(to) == 2) {
            for (int64_t i = 0; i < TK_CONVERSION_STEP; i++)
                ((uint16_t *)dst)[done + i] = (uint16_t)wholes[i];
        }
    }
}

/* ---- Making both dtypes constants ---- */

typedef struct conversion {
    void *dst;
    const void *src;
    int64_t steps;
} conversion;

/* Whole steps leave the compiler no remainder to write code for. */
TK_INLINE void convert_as(void *restrict dst, tensork_dtype to, const void *restrict src,
                          tensork_dtype from, int64_t steps) {
    if (tk_kind_of(from) == TK_REAL && is_small(to) && to != TENSORK_BOOL) {
        truncate_as(dst, to, src, from, steps);
        return;
    }
    if (to == from || !tk_converts_directly(to, from))
        return;
    for (int64_t i = 0; i < steps * TK_CONVERSION_STEP; i++)
        store(dst, i, to, load(src, i, from), from);
}

TK_INLINE void convert_from(conversion r, tensork_dtype to, tensork_dtype from) {
    switch (to) {
    case TENSORK_BOOL: convert_as(r.dst, TENSORK_BOOL, r.src, from, r.steps); break;
    case TENSORK_INT8: convert_as(r.dst, TENSORK_INT8, r.src, from, r.steps); break;
    case TENSORK_UINT8: convert_as(r.dst, TENSORK_UINT8, r.src, from, r.steps); break;
    case TENSORK_INT16: convert_as(r.dst, TENSORK_INT16, r.src, from, r.steps); break;
    case TENSORK_UINT16: convert_as(r.dst, TENSORK_UINT16, r.src, from, r.steps); break;
    case TENSORK_INT32: convert_as(r.dst, TENSORK_INT32, r.src, from, r.steps); break;
    case TENSORK_UINT32: convert_as(r.dst, TENSORK_UINT32, r.src, from, r.steps); break;
    case TENSORK_INT64: convert_as(r.dst, TENSORK_INT64, r.src, from, r.steps); break;
    case TENSORK_UINT64: convert_as(r.dst, TENSORK_UINT64, r.src, from, r.steps); break;
    case TENSORK_FLOAT32: convert_as(r.dst, TENSORK_FLOAT32, r.src, from, r.steps); break;
    default: convert_as(r.dst, TENSORK_FLOAT64, r.src, from, r.steps);
    }
}

/* ---- Halves ---- */

TK_INLINE void widen(conversion r, tensork_dtype from) {
    for (int64_t at = 0; at < r.steps * TK_CONVERSION_STEP * 2; at += VEC_BYTES / 2)
        bytes_store((char *)r.dst + 2 * at, halves_load((const char *)r.src + at, from));
}

TK_INLINE void narrow(conversion r, tensork_dtype to) {
    for (int64_t at = 0; at < r.steps * TK_CONVERSION_STEP * 2; at += VEC_BYTES) {
        const char *src = (const char *)r.src + 2 * at;
        bytes_store((char *)r.dst + at,
                    halves_pack(bytes_load(src), bytes_load(src + VEC_BYTES), to));
    }
}

/* A double holds all but the last eleven bits of a large integer. If any of those is set, this sets
 * the bit above them instead, so that later rounding still sees it. */
TK_INLINE uint64_t with_sticky_bit(uint64_t bits, bool is_large) {
    return is_large ? (bits | ((bits & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff) : bits;
}

TK_INLINE void to_odd_floats_as(float *restrict dst, const void *restrict src, tensork_dtype from,
                                int64_t steps) {
    for (int64_t i = 0; i < steps * TK_CONVERSION_STEP; i++) {
        number n = load(src, i, from);
        if (from == TENSORK_INT64)
            n.large = (int64_t)with_sticky_bit((uint64_t)n.large,
                                               ((uint64_t)n.large + (UINT64_C(1) << 53)) >> 54);
        n.natural = with_sticky_bit(n.natural, n.natural >> 53);
        const double value = as_double(n, from), nearest = (float)value;
        const uint32_t toward_zero =
            tk_float_bits((float)value) - (__builtin_fabs(nearest) > __builtin_fabs(value));
        dst[i] = tk_float_from_bits(toward_zero | (nearest != value));
    }
}

/* ---- Kernels ---- */

static void convert(void *restrict dst, tensork_dtype to, const void *restrict src,
                    tensork_dtype from, int64_t steps) {
    const conversion r = {dst, src, steps};
    switch (tk_is_half(to) ? to : from) {
    case TENSORK_BOOL: convert_from(r, to, TENSORK_BOOL); break;
    case TENSORK_INT8: convert_from(r, to, TENSORK_INT8); break;
    case TENSORK_UINT8: convert_from(r, to, TENSORK_UINT8); break;
    case TENSORK_INT16: convert_from(r, to, TENSORK_INT16); break;
    case TENSORK_UINT16: convert_from(r, to, TENSORK_UINT16); break;
    case TENSORK_INT32: convert_from(r, to, TENSORK_INT32); break;
    case TENSORK_UINT32: convert_from(r, to, TENSORK_UINT32); break;
    case TENSORK_INT64: convert_from(r, to, TENSORK_INT64); break;
    case TENSORK_UINT64: convert_from(r, to, TENSORK_UINT64); break;
    case TENSORK_FLOAT32: convert_from(r, to, TENSORK_FLOAT32); break;
    case TENSORK_FLOAT64: convert_from(r, to, TENSORK_FLOAT64); break;
    case TENSORK_FLOAT16:
        to == TENSORK_FLOAT32 ? widen(r, TENSORK_FLOAT16) : narrow(r, TENSORK_FLOAT16);
        break;
    default: to == TENSORK_FLOAT32 ? widen(r, TENSORK_BFLOAT16) : narrow(r, TENSORK_BFLOAT16);
    }
}

static void to_odd_floats(void *restrict dst, const void *restrict src, tensork_dtype from,
                          int64_t steps) {
    switch (from) {
    case TENSORK_INT32: to_odd_floats_as(dst, src, TENSORK_INT32, steps); break;
    case TENSORK_UINT32: to_odd_floats_as(dst, src, TENSORK_UINT32, steps); break;
    case TENSORK_INT64: to_odd_floats_as(dst, src, TENSORK_INT64, steps); break;
    case TENSORK_UINT64: to_odd_floats_as(dst, src, TENSORK_UINT64, steps); break;
    default: to_odd_floats_as(dst, src, TENSORK_FLOAT64, steps);
    }
}

/* The compiler vectorises both loops. */
static tk_bounds bounds_of(const void *src, bool is_wide, int64_t steps) {
    const int64_t count = steps * TK_CONVERSION_STEP;
    if (is_wide) {
        int64_t least = 0, most = 0;
        for (const int64_t *at = src, *end = at + count; at < end; at++) {
            least = *at < least ? *at : least;
            most = *at > most ? *at : most;
        }
        return (tk_bounds){least, most};
    }
    int32_t least = 0, most = 0;
    for (const int32_t *at = src, *end = at + count; at < end; at++) {
        least = *at < least ? *at : least;
        most = *at > most ? *at : most;
    }
    return (tk_bounds){least, most};
}

const tk_convert_kernels TK_BYTE_TABLE(convert) = {
    .convert = convert, .to_odd_floats = to_odd_floats, .bounds_of = bounds_of};

/* The vocabulary of the templates. It stands on one file of isa/; see instance_begin.h.
 *
 * That file supplies `bytes`, a vector of VEC_BYTES made of 16-byte granules, of which the CPU has
 * VEC_REGISTERS, and:
 *     bytes_load_part                  the first `size` bytes (a multiple of 4), and zeros
 *     bytes_load_repeated              16 bytes, in every granule
 *     bytes_store_part                 its counterpart, if VEC_HAS_MASKS
 *     words_permute                    by indices in a vector, if that is wider than a granule
 *     words_permute_ends               the same from a part of a vector in memory, on AVX2 alone
 *     words_store_where                by a bit for each, likewise; slow unless VEC_HAS_MASKS
 *     bytes_any, bytes_select          on the result of a comparison
 *     *_select_below, *_any_not_finite those with their comparisons, if VEC_HAS_MASKS
 *     *_mark_not_finite                vec_mark_not_finite in one instruction, if VEC_HAS_MASKS
 *     *_either_nan                     a comparison with a bit for each element, likewise
 *     bytes_stream                     an aligned store that bypasses the cache
 *     *_store_zipped                   two vectors' elements in turn, if VEC_HAS_ZIPPED_STORES
 *     *_multiply_add                   a b + c, fused unless VEC_LACKS_FMA
 *     *_sqrt, *_max, *_min             the last two give b for a NaN, as a > b ? a : b does
 *     *_multiply_subtract_add          a b - c in even elements, a b + c in odd ones
 *     float16s_load, float16s_pack     float16 values to a vector of floats, and two back into one
 *     words_load, words_pack           the same between 16-bit and 32-bit unsigned integers
 *
 * For the templates that move bytes, it also supplies:
 *     bytes_load_granules              each from its own address, plus one offset
 *     bytes_load_granule_pairs         the same for two vectors, the second from the next granules
 *     bytes_pick_granules              from several vectors, by constant numbers
 *     bytes_blend                      as bytes_select, by a mask that may differ in every byte
 *     bytes_zip_low, _zip_high         interleave the elements of two half granules, in each one
 *     bytes_lookup                     permute within granules; 0x80 gives 0; see VEC_HAS_LOOKUP
 *     bytes_fence                      orders streaming stores
 */
#ifndef TK_SIMD_VEC_VEC_H
#define TK_SIMD_VEC_VEC_H

#include "os/caches.h"
#include "simd/simd.h"

typedef uint8_t granule __attribute__((vector_size(16)));

#ifdef __clang__
#define VEC_SHUFFLE(index_type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define VEC_SHUFFLE(index_type, a, b, ...) __builtin_shuffle(a, b, (index_type){__VA_ARGS__})
#endif

#if defined(TK_FOR_AVX512)
#include "simd/isa/avx512.h"
#elif defined(TK_FOR_AVX2)
#include "simd/isa/avx2.h"
#elif defined(TK_FOR_NEON)
#include "simd/isa/neon.h"
#else
#include "simd/isa/portable.h"
#endif

enum { GRANULE_BYTES = TK_GRANULE_BYTES, VEC_GRANULES = VEC_BYTES / GRANULE_BYTES };

TK_INLINE bytes bytes_load(const char *src) {
    bytes v;
    memcpy(&v, src, sizeof v);
    return v;
}

TK_INLINE void bytes_store(char *dst, bytes v) {
    memcpy(dst, &v, sizeof v);
}

/* The hardware's own prefetching stops at each page, and does not fill the memory's pipeline. */
TK_INLINE void fetch_ahead(const void *address) {
    __builtin_prefetch((const void *)((uintptr_t)address + TK_NEAR_FETCH_BYTES));
}

/* ---- float16 and bfloat16 ---- */

typedef uint32_t words __attribute__((vector_size(VEC_BYTES)));
typedef float floats __attribute__((vector_size(VEC_BYTES)));

TK_INLINE bytes halves_load(const void *src, tensork_dtype dtype) {
    return dtype == TENSORK_FLOAT16 ? float16s_load(src) : (bytes)((words)words_load(src) << 16);
}

/* Rounds each float as tk_float_to_bfloat16 does. */
TK_INLINE bytes rounded_to_bfloat16(bytes v) {
    const words bits = (words)v, rounded = bits + 0x7fff + (bits >> 16 & 1);
    const bytes is_nan = (bytes)((floats)v != (floats)bits);
    return (bytes)((words)bytes_select(is_nan, (bytes)(bits | 0x400000), (bytes)rounded) >> 16);
}

TK_INLINE bytes halves_pack(bytes a, bytes b, tensork_dtype dtype) {
    return dtype == TENSORK_FLOAT16 ? float16s_pack(a, b)
                                    : words_pack(rounded_to_bfloat16(a), rounded_to_bfloat16(b));
}

/* The even and the odd elements of a vector of bfloat16 become floats without a shuffle. */
TK_INLINE void bfloat16s_split(bytes v, bytes *even, bytes *odd) {
    *even = (bytes)((words)v << 16);
    *odd = (bytes)((words)v & 0xffff0000);
}

TK_INLINE bytes bfloat16s_join(bytes even, bytes odd) {
    const words e = (words)even, o = (words)odd;
    if (__builtin_expect(
            bytes_any((bytes)(((floats)even != (floats)e) | ((floats)odd != (floats)o))), 0))
        return (bytes)((words)rounded_to_bfloat16(even) | (words)rounded_to_bfloat16(odd) << 16);
    return (bytes)((e + 0x7fff + (e >> 16 & 1)) >> 16 |
                   ((o + 0x7fff + (o >> 16 & 1)) & 0xffff0000));
}

/* ---- Partial stores ---- */

#ifndef VEC_HAS_MASKS
/* Writes the first `size` bytes, a multiple of 4. AVX2's masked store is slow on AMD. */
TK_INLINE void bytes_store_part(char *dst, bytes v, int64_t size) {
    char spare[VEC_BYTES];
    bytes_store(spare, v);
    int64_t done = 0;
    TK_UNROLL
    for (int64_t piece = VEC_BYTES / 2; piece >= 4; piece /= 2) {
        if (size & piece) {
            memcpy(dst + done, spare + done, (size_t)piece);
            done += piece;
        }
    }
}
#endif

#if VEC_BYTES == 16
TK_INLINE void words_store_where(char *dst, bytes v, uint32_t mask) {
    TK_UNROLL
    for (size_t i = 0; i < 4; i++)
        if (mask >> i & 1)
            memcpy(dst + i * sizeof(uint32_t), &(uint32_t){((words)v)[i]}, sizeof(uint32_t));
}
#endif

#endif

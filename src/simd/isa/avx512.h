/* The vector primitives on AVX-512 F, BW, DQ and VL. See vec.h. */
#ifndef TK_SIMD_ISA_AVX512_H
#define TK_SIMD_ISA_AVX512_H

#include <immintrin.h>

#define VEC_BYTES 64
#define VEC_REGISTERS 32
#define VEC_HAS_MASKS 1
#define VEC_HAS_LOOKUP 1

typedef __m512i bytes;

TK_INLINE __mmask16 mask_of_first(int64_t size) {
    return (__mmask16)((1U << (uint32_t)size / 4) - 1);
}

TK_INLINE bytes bytes_load_part(const char *src, int64_t size) {
    return _mm512_maskz_loadu_epi32(mask_of_first(size), src);
}

TK_INLINE bytes bytes_load_repeated(const char *src) {
    return _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i_u *)src));
}

TK_INLINE void bytes_store_part(char *dst, bytes v, int64_t size) {
    _mm512_mask_storeu_epi32(dst, mask_of_first(size), v);
}

TK_INLINE bytes words_permute(bytes v, bytes indices) {
    return _mm512_permutexvar_epi32(indices, v);
}

TK_INLINE void words_store_where(char *dst, bytes v, uint32_t mask) {
    _mm512_mask_storeu_epi32(dst, (__mmask16)mask, v);
}

TK_INLINE bool bytes_any(bytes mask) {
    return _mm512_movepi32_mask(mask) != 0;
}

TK_INLINE bytes bytes_select(bytes mask, bytes yes, bytes no) {
    return (mask & yes) | (~mask & no);
}

TK_INLINE bytes floats_select_below(bytes a, bytes b, bytes yes, bytes no) {
    return (bytes)_mm512_mask_blend_ps(_mm512_cmplt_ps_mask((__m512)a, (__m512)b), (__m512)no,
                                       (__m512)yes);
}

TK_INLINE bytes doubles_select_below(bytes a, bytes b, bytes yes, bytes no) {
    return (bytes)_mm512_mask_blend_pd(_mm512_cmplt_pd_mask((__m512d)a, (__m512d)b), (__m512d)no,
                                       (__m512d)yes);
}

/* The table of vfixupimm has a hex digit for each class of value. Here 3 answers both NaNs and both
 * infinities with a NaN, and 0 leaves the mark as it is. */
enum { NAN_FOR_NOT_FINITE = 0x00330033 };

TK_INLINE bytes floats_mark_not_finite(bytes marks, bytes v) {
    return (bytes)_mm512_fixupimm_ps((__m512)marks, (__m512)v,
                                     _mm512_set1_epi32(NAN_FOR_NOT_FINITE), 0);
}

TK_INLINE bytes doubles_mark_not_finite(bytes marks, bytes v) {
    return (bytes)_mm512_fixupimm_pd((__m512d)marks, (__m512d)v,
                                     _mm512_set1_epi64(NAN_FOR_NOT_FINITE), 0);
}

enum { NAN_AND_INFINITE_CLASSES = 0x99 };

TK_INLINE bool floats_any_not_finite(bytes v) {
    return _mm512_fpclass_ps_mask((__m512)v, NAN_AND_INFINITE_CLASSES) != 0;
}

TK_INLINE bool doubles_any_not_finite(bytes v) {
    return _mm512_fpclass_pd_mask((__m512d)v, NAN_AND_INFINITE_CLASSES) != 0;
}

TK_INLINE __mmask16 floats_either_nan(bytes a, bytes b) {
    return _mm512_cmpunord_ps_mask((__m512)a, (__m512)b);
}

TK_INLINE __mmask8 doubles_either_nan(bytes a, bytes b) {
    return _mm512_cmpunord_pd_mask((__m512d)a, (__m512d)b);
}

TK_INLINE void bytes_stream(char *dst, bytes v) {
    _mm512_stream_si512((void *)dst, v);
}

TK_INLINE bytes floats_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)c);
}

TK_INLINE bytes doubles_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm512_fmadd_pd((__m512d)a, (__m512d)b, (__m512d)c);
}

TK_INLINE bytes floats_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm512_fmaddsub_ps((__m512)a, (__m512)b, (__m512)c);
}

TK_INLINE bytes doubles_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm512_fmaddsub_pd((__m512d)a, (__m512d)b, (__m512d)c);
}

TK_INLINE bytes joined_halves(__m256i low, __m256i high) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

TK_INLINE bytes floats_sqrt(bytes v) {
    return (bytes)_mm512_sqrt_ps((__m512)v);
}

TK_INLINE bytes floats_max(bytes a, bytes b) {
    return (bytes)_mm512_max_ps((__m512)a, (__m512)b);
}

TK_INLINE bytes floats_min(bytes a, bytes b) {
    return (bytes)_mm512_min_ps((__m512)a, (__m512)b);
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    return (bytes)_mm512_sqrt_pd((__m512d)v);
}

TK_INLINE bytes doubles_max(bytes a, bytes b) {
    return (bytes)_mm512_max_pd((__m512d)a, (__m512d)b);
}

TK_INLINE bytes doubles_min(bytes a, bytes b) {
    return (bytes)_mm512_min_pd((__m512d)a, (__m512d)b);
}

TK_INLINE bytes float16s_load(const uint16_t *src) {
    return (bytes)_mm512_cvtph_ps(_mm256_loadu_si256((const __m256i_u *)src));
}

TK_INLINE bytes float16s_pack(bytes a, bytes b) {
    return joined_halves(_mm512_maskz_cvtps_ph(0xffff, (__m512)a, _MM_FROUND_TO_NEAREST_INT),
                         _mm512_maskz_cvtps_ph(0xffff, (__m512)b, _MM_FROUND_TO_NEAREST_INT));
}

TK_INLINE bytes words_load(const uint16_t *src) {
    return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i_u *)src));
}

/* Packing works granule by granule, so it leaves the halves of a's granules and b's in turn. */
TK_INLINE bytes packed_in_order(bytes packed) {
    return _mm512_permutexvar_epi64((bytes){0, 2, 4, 6, 1, 3, 5, 7}, packed);
}

TK_INLINE bytes words_pack(bytes a, bytes b) {
    return packed_in_order(_mm512_packus_epi32(a, b));
}

/* ---- Moving bytes ---- */

TK_INLINE bytes bytes_load_granules(const char *const *from, int64_t at) {
    const __m256i low =
        _mm256_loadu2_m128i((const __m128i_u *)(from[1] + at), (const __m128i_u *)(from[0] + at));
    const bytes three = _mm512_inserti32x4(_mm512_castsi256_si512(low),
                                           _mm_loadu_si128((const __m128i_u *)(from[2] + at)), 2);
    return _mm512_inserti32x4(three, _mm_loadu_si128((const __m128i_u *)(from[3] + at)), 3);
}

TK_INLINE bytes load_halves(const char *low, const char *high) {
    return joined_halves(_mm256_loadu_si256((const __m256i_u *)low),
                         _mm256_loadu_si256((const __m256i_u *)high));
}

TK_INLINE void bytes_load_granule_pairs(const char *const *from, int64_t at, bytes *first,
                                        bytes *second) {
    const bytes low = load_halves(from[0] + at, from[1] + at),
                high = load_halves(from[2] + at, from[3] + at);
    *first = _mm512_shuffle_i32x4(low, high, _MM_SHUFFLE(2, 0, 2, 0));
    *second = _mm512_shuffle_i32x4(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}

/* A permute takes two vectors, and ignores the higher bits of its indices. */
TK_INLINE bytes bytes_pick_granules(const bytes *v, int64_t count, const int64_t *sources) {
    const bytes indices = {2 * sources[0], 2 * sources[0] + 1, 2 * sources[1], 2 * sources[1] + 1,
                           2 * sources[2], 2 * sources[2] + 1, 2 * sources[3], 2 * sources[3] + 1};
    const bytes of_first_two = _mm512_permutex2var_epi64(v[0], indices, v[1]);
    if (count == 2)
        return of_first_two;
    return bytes_select(indices < 16, of_first_two,
                        _mm512_permutex2var_epi64(v[2], indices, v[count - 1]));
}

TK_INLINE bytes bytes_blend(bytes mask, bytes yes, bytes no) {
    return bytes_select(mask, yes, no);
}

TK_INLINE bytes bytes_zip_low(bytes a, bytes b, int64_t width) {
    switch (width) {
    case 1: return _mm512_unpacklo_epi8(a, b);
    case 2: return _mm512_unpacklo_epi16(a, b);
    case 4: return _mm512_unpacklo_epi32(a, b);
    default: return _mm512_unpacklo_epi64(a, b);
    }
}

TK_INLINE bytes bytes_zip_high(bytes a, bytes b, int64_t width) {
    switch (width) {
    case 1: return _mm512_unpackhi_epi8(a, b);
    case 2: return _mm512_unpackhi_epi16(a, b);
    case 4: return _mm512_unpackhi_epi32(a, b);
    default: return _mm512_unpackhi_epi64(a, b);
    }
}

TK_INLINE bytes bytes_lookup(bytes table, granule indices) {
    return _mm512_shuffle_epi8(table, _mm512_broadcast_i32x4((__m128i)indices));
}

#endif

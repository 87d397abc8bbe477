/* The vector primitives on AVX2, with FMA and F16C. See vec.h. */
#ifndef TK_SIMD_ISA_AVX2_H
#define TK_SIMD_ISA_AVX2_H

#include <immintrin.h>

#define VEC_BYTES 32
#define VEC_REGISTERS 16
#define VEC_HAS_LOOKUP 1

typedef __m256i bytes;

TK_INLINE bytes bytes_load_granules(const char *const *from, int64_t at) {
    return _mm256_loadu2_m128i((const __m128i_u *)(from[1] + at),
                               (const __m128i_u *)(from[0] + at));
}

TK_INLINE bytes bytes_low_granules(bytes a, bytes b) {
    return _mm256_inserti128_si256(a, _mm256_castsi256_si128(b), 1);
}

/* One vperm2i128 would do the same, but it is microcoded on AMD's first Zen. */
TK_INLINE bytes bytes_high_granules(bytes a, bytes b) {
    return _mm256_blend_epi32(_mm256_castsi128_si256(_mm256_extracti128_si256(a, 1)), b, 0xf0);
}

/* Loads are what limits a transposition, so two loads and two shuffles beat four loads of granules.
 * The compiler would turn a shuffle of a loaded vector back into a load. */
TK_INLINE void bytes_load_granule_pairs(const char *const *from, int64_t at, bytes *first,
                                        bytes *second) {
    bytes a = _mm256_loadu_si256((const __m256i_u *)(from[0] + at)),
          b = _mm256_loadu_si256((const __m256i_u *)(from[1] + at));
    TK_HIDE_VECTOR(a);
    TK_HIDE_VECTOR(b);
    *first = bytes_low_granules(a, b);
    *second = bytes_high_granules(a, b);
}

TK_INLINE bytes bytes_pick_granules(const bytes *v, int64_t count, const int64_t *sources) {
    (void)count;
    const bytes a = v[sources[0] / 2], b = v[sources[1] / 2];
    switch (sources[0] % 2 + sources[1] % 2 * 2) {
    case 0: return bytes_low_granules(a, b);
    case 1: return _mm256_permute2x128_si256(a, b, 0x21);
    case 2: return _mm256_blend_epi32(a, b, 0xf0);
    default: return bytes_high_granules(a, b);
    }
}

TK_INLINE bytes bytes_blend(bytes mask, bytes yes, bytes no) {
    return _mm256_blendv_epi8(no, yes, mask);
}

/* A masked load is very slow on AMD's first Zen, so the usual constant sizes do without it. */
TK_INLINE bytes bytes_load_part(const char *src, int64_t size) {
    if (__builtin_constant_p(size) && (size == 16 || size == 24))
        return _mm256_setr_m128i(_mm_loadu_si128((const __m128i_u *)src),
                                 size == 24 ? _mm_loadu_si64(src + 16) : _mm_setzero_si128());
    const bytes mask = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)size),
                                          _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return _mm256_maskload_epi32((const int *)src, mask);
}

TK_INLINE bytes bytes_load_repeated(const char *src) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i_u *)src));
}

TK_INLINE bytes bytes_zip_low(bytes a, bytes b, int64_t width) {
    switch (width) {
    case 1: return _mm256_unpacklo_epi8(a, b);
    case 2: return _mm256_unpacklo_epi16(a, b);
    case 4: return _mm256_unpacklo_epi32(a, b);
    default: return _mm256_unpacklo_epi64(a, b);
    }
}

TK_INLINE bytes bytes_zip_high(bytes a, bytes b, int64_t width) {
    switch (width) {
    case 1: return _mm256_unpackhi_epi8(a, b);
    case 2: return _mm256_unpackhi_epi16(a, b);
    case 4: return _mm256_unpackhi_epi32(a, b);
    default: return _mm256_unpackhi_epi64(a, b);
    }
}

TK_INLINE bytes bytes_lookup(bytes table, granule indices) {
    return _mm256_shuffle_epi8(table, _mm256_broadcastsi128_si256((__m128i)indices));
}

TK_INLINE bytes words_permute(bytes v, bytes indices) {
    return _mm256_permutevar8x32_epi32(v, indices);
}

/* A part of a vector that is to be permuted needs no masked load either. Its two ends are loaded
 * side by side instead. They have 4 words each, or 2 if the part is shorter than that, and they may
 * overlap. So a part of 6 words is loaded as 0 1 2 3 2 3 4 5, and its word 4 is in lane 6.
 *
 * This function turns indices of the part's words into indices of those lanes. */
TK_INLINE bytes words_indices_in_ends(bytes indices, int64_t size) {
    static const int32_t lanes[8][8] = {{0},
                                        {0, 1},
                                        {0, 1, 3},
                                        {0, 1, 2, 3},
                                        {0, 1, 2, 3, 7},
                                        {0, 1, 2, 3, 6, 7},
                                        {0, 1, 2, 3, 5, 6, 7},
                                        {0, 1, 2, 3, 4, 5, 6, 7}};
    return words_permute(_mm256_loadu_si256((const __m256i_u *)lanes[size / 4 - 1]), indices);
}

/* Loads the two ends of `size` bytes, and permutes them. An element has `width` bytes, 4 or 8. */
TK_INLINE bytes words_permute_ends(const char *src, int64_t size, int64_t width, bytes indices) {
    if (size == width)
        return width == 4 ? _mm256_broadcastd_epi32(_mm_loadu_si32(src))
                          : _mm256_broadcastq_epi64(_mm_loadu_si64(src));
    const char *end = src + size;
    const bytes ends =
        size >= 16 || width == 8
            ? _mm256_loadu2_m128i((const __m128i_u *)(end - 16), (const __m128i_u *)src)
            : _mm256_castsi128_si256(
                  _mm_unpacklo_epi64(_mm_loadu_si64(src), _mm_loadu_si64(end - 8)));
    return words_permute(ends, indices);
}

TK_INLINE void words_store_where(char *dst, bytes v, uint32_t mask) {
    const bytes to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    _mm256_maskstore_epi32((int *)dst, _mm256_sllv_epi32(_mm256_set1_epi32((int)mask), to_sign), v);
}

TK_INLINE bool bytes_any(bytes mask) {
    return _mm256_movemask_epi8(mask) != 0;
}

TK_INLINE bytes bytes_select(bytes mask, bytes yes, bytes no) {
    return (bytes)_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)mask);
}

TK_INLINE void bytes_stream(char *dst, bytes v) {
    _mm256_stream_si256((__m256i *)dst, v);
}

TK_INLINE void bytes_fence(void) {
    _mm_sfence();
}

TK_INLINE bytes floats_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm256_fmadd_ps((__m256)a, (__m256)b, (__m256)c);
}

TK_INLINE bytes doubles_multiply_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm256_fmadd_pd((__m256d)a, (__m256d)b, (__m256d)c);
}

TK_INLINE bytes floats_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm256_fmaddsub_ps((__m256)a, (__m256)b, (__m256)c);
}

TK_INLINE bytes doubles_multiply_subtract_add(bytes a, bytes b, bytes c) {
    return (bytes)_mm256_fmaddsub_pd((__m256d)a, (__m256d)b, (__m256d)c);
}

TK_INLINE bytes floats_sqrt(bytes v) {
    return (bytes)_mm256_sqrt_ps((__m256)v);
}

TK_INLINE bytes floats_max(bytes a, bytes b) {
    return (bytes)_mm256_max_ps((__m256)a, (__m256)b);
}

TK_INLINE bytes floats_min(bytes a, bytes b) {
    return (bytes)_mm256_min_ps((__m256)a, (__m256)b);
}

TK_INLINE bytes doubles_sqrt(bytes v) {
    return (bytes)_mm256_sqrt_pd((__m256d)v);
}

TK_INLINE bytes doubles_max(bytes a, bytes b) {
    return (bytes)_mm256_max_pd((__m256d)a, (__m256d)b);
}

TK_INLINE bytes doubles_min(bytes a, bytes b) {
    return (bytes)_mm256_min_pd((__m256d)a, (__m256d)b);
}

TK_INLINE bytes float16s_load(const uint16_t *src) {
    return (bytes)_mm256_cvtph_ps(_mm_loadu_si128((const __m128i_u *)src));
}

TK_INLINE bytes float16s_pack(bytes a, bytes b) {
    return _mm256_setr_m128i(_mm256_cvtps_ph((__m256)a, _MM_FROUND_TO_NEAREST_INT),
                             _mm256_cvtps_ph((__m256)b, _MM_FROUND_TO_NEAREST_INT));
}

TK_INLINE bytes words_load(const uint16_t *src) {
    return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i_u *)src));
}

TK_INLINE bytes words_pack(bytes a, bytes b) {
    return _mm256_permute4x64_epi64(_mm256_packus_epi32(a, b), _MM_SHUFFLE(3, 1, 2, 0));
}

#endif

/* Stands in for the compiler's header when the AVX-512 templates are built for a CPU that has only
 * AVX2. Vectors are the compiler's generic ones, and each intrinsic loops over their elements. */
#ifndef TESTS_EMULATION_IMMINTRIN_H
#define TESTS_EMULATION_IMMINTRIN_H

#pragma GCC system_header
#include_next <immintrin.h>

typedef union wide_register {
    __m512i whole;
    __m256i halves[2];
    __m128i granules[4];
    int32_t words[16];
} wide_register;

#define EMULATED static __attribute__((noinline, unused))
#define VIEW(v) ((wide_register){(__m512i)(v)})

#define _mm512_maskz_loadu_epi32 emulated_masked_load
EMULATED __m512i emulated_masked_load(unsigned mask, const void *src) {
    wide_register result = {0};
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            memcpy(&result.words[i], (const char *)src + 4 * i, 4);
    return result.whole;
}

#define _mm512_mask_storeu_epi32 emulated_masked_store
EMULATED void emulated_masked_store(void *dst, unsigned mask, __m512i v) {
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            memcpy((char *)dst + 4 * i, &VIEW(v).words[i], 4);
}

#define _mm512_movepi32_mask emulated_signs
EMULATED unsigned emulated_signs(__m512i v) {
    unsigned mask = 0;
    for (int i = 0; i < 16; i++)
        mask |= (unsigned)(VIEW(v).words[i] < 0) << i;
    return mask;
}

/* Here the masks of comparisons stay vectors, and the only classes are those that are not finite.
 */
#undef _mm512_cmplt_ps_mask
#undef _mm512_cmplt_pd_mask
#undef _mm512_fpclass_ps_mask
#undef _mm512_fpclass_pd_mask
#undef _mm512_mask_blend_ps
#undef _mm512_mask_blend_pd
#define _mm512_cmplt_ps_mask(a, b) ((__m512i)((a) < (b)))
#define _mm512_cmplt_pd_mask _mm512_cmplt_ps_mask
#define _mm512_mask_blend_ps(mask, no, yes) (((mask) & (__m512i)(yes)) | (~(mask) & (__m512i)(no)))
#define _mm512_mask_blend_pd _mm512_mask_blend_ps
#define _mm512_fpclass_ps_mask(v, classes)                                                         \
    emulated_signs((__m512i)((v) != (v)) | (__m512i)((v) == __builtin_inff()) |                    \
                   (__m512i)((v) == -__builtin_inff()))
#undef _mm512_cmpunord_ps_mask
#undef _mm512_cmpunord_pd_mask
#define _mm512_cmpunord_ps_mask(a, b) (emulated_signs((__m512i)(((a) != (a)) | ((b) != (b)))) != 0)
#define _mm512_cmpunord_pd_mask _mm512_cmpunord_ps_mask
#define _mm512_fpclass_pd_mask _mm512_fpclass_ps_mask

#undef _mm512_fixupimm_ps
#undef _mm512_fixupimm_pd
#define _mm512_fixupimm_ps(marks, v, table, flags) ((__m512i)(marks) | (__m512i)((v)*0))
#define _mm512_fixupimm_pd _mm512_fixupimm_ps

#define _mm512_stream_si512 emulated_stream
EMULATED void emulated_stream(void *dst, __m512i v) {
    if ((uintptr_t)dst % sizeof v != 0)
        __builtin_trap();
    memcpy(dst, &v, sizeof v);
}

#define _mm512_fmadd_ps(a, b, c) emulated_fused_floats(a, b, c, 1)
#define _mm512_fmaddsub_ps(a, b, c) emulated_fused_floats(a, b, c, -1)
EMULATED __m512 emulated_fused_floats(__m512 a, __m512 b, __m512 c, float even_sign) {
    for (int i = 0; i < 16; i++)
        c[i] = __builtin_fmaf(a[i], b[i], i % 2 ? c[i] : even_sign * c[i]);
    return c;
}

#define _mm512_fmadd_pd(a, b, c) emulated_fused_doubles(a, b, c, 1)
#define _mm512_fmaddsub_pd(a, b, c) emulated_fused_doubles(a, b, c, -1)
EMULATED __m512d emulated_fused_doubles(__m512d a, __m512d b, __m512d c, double even_sign) {
    for (int i = 0; i < 8; i++)
        c[i] = __builtin_fma(a[i], b[i], i % 2 ? c[i] : even_sign * c[i]);
    return c;
}

#define _mm512_broadcast_i32x4(v)                                                                  \
    ((wide_register){.halves = {_mm256_broadcastsi128_si256(v), _mm256_broadcastsi128_si256(v)}}   \
         .whole)
#define _mm512_castsi256_si512(low) ((wide_register){.halves = {low}}.whole)
#undef _mm512_inserti64x4
#define _mm512_inserti64x4 emulated_insert
EMULATED __m512i emulated_insert(__m512i v, __m256i half, int place) {
    wide_register result = {v};
    result.halves[place] = half;
    return result.whole;
}

#define _mm512_permutexvar_epi64 emulated_permute
EMULATED __m512i emulated_permute(__m512i indices, __m512i v) {
    for (int i = 0; i < 8; i++)
        indices[i] = v[indices[i] & 7];
    return indices;
}

#define _mm512_permutexvar_epi32 emulated_word_permute
EMULATED __m512i emulated_word_permute(__m512i indices, __m512i v) {
    wide_register result;
    for (int i = 0; i < 16; i++)
        result.words[i] = VIEW(v).words[VIEW(indices).words[i] & 15];
    return result.whole;
}

#define _mm512_cvtph_ps emulated_from_float16
EMULATED __m512 emulated_from_float16(__m256i v) {
    return (__m512)(wide_register){
        .halves = {(__m256i)_mm256_cvtph_ps(_mm256_castsi256_si128(v)),
                   (__m256i)_mm256_cvtph_ps(_mm256_extracti128_si256(v, 1))}}
        .whole;
}

#undef _mm512_maskz_cvtps_ph
#define _mm512_maskz_cvtps_ph(all, v, rounding)                                                    \
    _mm256_setr_m128i(_mm256_cvtps_ph((__m256)VIEW(v).halves[0], rounding),                        \
                      _mm256_cvtps_ph((__m256)VIEW(v).halves[1], rounding))

#define _mm512_cvtepu16_epi32(v) ((__m512i) __builtin_convertvector((__v16hu)(v), __v16si))

/* Packing works within 16-byte lanes, so it is that of AVX2 on each half. */
#define BY_HALVES(operation, a, b)                                                                 \
    ((wide_register){.halves = {operation(VIEW(a).halves[0], VIEW(b).halves[0]),                   \
                                operation(VIEW(a).halves[1], VIEW(b).halves[1])}}                  \
         .whole)
#define PART(type, v, half) ((type)VIEW(v).halves[half])
#define JOINED(type, low, high)                                                                    \
    ((type)(wide_register){.halves = {(__m256i)(low), (__m256i)(high)}}.whole)
#define _mm512_sqrt_ps(v)                                                                          \
    JOINED(__m512, _mm256_sqrt_ps(PART(__m256, v, 0)), _mm256_sqrt_ps(PART(__m256, v, 1)))
#define _mm512_max_ps(a, b)                                                                        \
    JOINED(__m512, _mm256_max_ps(PART(__m256, a, 0), PART(__m256, b, 0)),                          \
           _mm256_max_ps(PART(__m256, a, 1), PART(__m256, b, 1)))
#define _mm512_min_ps(a, b)                                                                        \
    JOINED(__m512, _mm256_min_ps(PART(__m256, a, 0), PART(__m256, b, 0)),                          \
           _mm256_min_ps(PART(__m256, a, 1), PART(__m256, b, 1)))
#define _mm512_sqrt_pd(v)                                                                          \
    JOINED(__m512d, _mm256_sqrt_pd(PART(__m256d, v, 0)), _mm256_sqrt_pd(PART(__m256d, v, 1)))
#define _mm512_max_pd(a, b)                                                                        \
    JOINED(__m512d, _mm256_max_pd(PART(__m256d, a, 0), PART(__m256d, b, 0)),                       \
           _mm256_max_pd(PART(__m256d, a, 1), PART(__m256d, b, 1)))
#define _mm512_min_pd(a, b)                                                                        \
    JOINED(__m512d, _mm256_min_pd(PART(__m256d, a, 0), PART(__m256d, b, 0)),                       \
           _mm256_min_pd(PART(__m256d, a, 1), PART(__m256d, b, 1)))
#define _mm512_packus_epi32(a, b) BY_HALVES(_mm256_packus_epi32, a, b)
#define _mm512_unpacklo_epi8(a, b) BY_HALVES(_mm256_unpacklo_epi8, a, b)
#define _mm512_unpacklo_epi16(a, b) BY_HALVES(_mm256_unpacklo_epi16, a, b)
#define _mm512_unpacklo_epi32(a, b) BY_HALVES(_mm256_unpacklo_epi32, a, b)
#define _mm512_unpacklo_epi64(a, b) BY_HALVES(_mm256_unpacklo_epi64, a, b)
#define _mm512_unpackhi_epi8(a, b) BY_HALVES(_mm256_unpackhi_epi8, a, b)
#define _mm512_unpackhi_epi16(a, b) BY_HALVES(_mm256_unpackhi_epi16, a, b)
#define _mm512_unpackhi_epi32(a, b) BY_HALVES(_mm256_unpackhi_epi32, a, b)
#define _mm512_unpackhi_epi64(a, b) BY_HALVES(_mm256_unpackhi_epi64, a, b)
#define _mm512_shuffle_epi8(a, b) BY_HALVES(_mm256_shuffle_epi8, a, b)

#undef _mm512_inserti32x4
#define _mm512_inserti32x4 emulated_granule_insert
EMULATED __m512i emulated_granule_insert(__m512i v, __m128i granule, int place) {
    wide_register result = {v};
    result.granules[place] = granule;
    return result.whole;
}

#undef _mm512_shuffle_i32x4
#define _mm512_shuffle_i32x4 emulated_granule_shuffle
EMULATED __m512i emulated_granule_shuffle(__m512i a, __m512i b, int choices) {
    wide_register result;
    for (int i = 0; i < 4; i++)
        result.granules[i] = VIEW(i < 2 ? a : b).granules[choices >> 2 * i & 3];
    return result.whole;
}

#define _mm512_permutex2var_epi64 emulated_permute_of_two
EMULATED __m512i emulated_permute_of_two(__m512i a, __m512i indices, __m512i b) {
    for (int i = 0; i < 8; i++)
        indices[i] = (indices[i] & 8 ? b : a)[indices[i] & 7];
    return indices;
}

#endif

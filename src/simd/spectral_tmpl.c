/* What surrounds FFTW's butterflies: scaling, twiddle factors, chirps and the real split. */
#include "simd/vec_real.h"

static void scale(void *dst, const void *src, int64_t count, double factor) {
    const real by = (real)factor;
    int64_t i = 0;
    for (; i + VEC_REALS <= count; i += VEC_REALS)
        vec_store_some((real *)dst + i, vec_load_some((const real *)src + i, VEC_REALS) * by,
                       VEC_REALS);
    for (; i < count; i++)
        ((real *)dst)[i] = ((const real *)src)[i] * by;
}

static void widen(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((real *)dst)[2 * i] = ((const real *)src)[i];
        ((real *)dst)[2 * i + 1] = 0;
    }
}

static void real_parts(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((real *)dst)[i] = ((const real *)src)[2 * i];
}

TK_INLINE void multiply_at(real *dst, const real *src, const real *a, const real *b, int64_t i,
                           int64_t reals) {
    vec product = vec_complex_multiply(vec_load_some(src + i, reals), vec_load_some(a + i, reals));
    if (b)
        product = vec_complex_multiply(product, vec_load_some(b + i, reals));
    vec_store_some(dst + i, product, reals);
}

static void multiply(void *dst, const void *src, const void *a, const void *b, int64_t count) {
    int64_t i = 0;
    for (; i + VEC_REALS <= 2 * count; i += VEC_REALS)
        multiply_at(dst, src, a, b, i, VEC_REALS);
    if (i < 2 * count)
        multiply_at(dst, src, a, b, i, 2 * count - i);
}

TK_INLINE void multiply_conjugate_at(real *dst, const real *src, const real *a, vec factors,
                                     tk_conjugation conjugation, int64_t i, int64_t reals) {
    const vec x = vec_load_some(src + i, reals), y = vec_load_some(a + i, reals);
    vec_store_some(dst + i,
                   conjugation == TK_CONJUGATE_INPUT ? vec_complex_multiply(x * factors, y)
                                                     : vec_complex_multiply(x, y) * factors,
                   reals);
}

static void multiply_conjugate(void *dst, const void *src, const void *a, int64_t count,
                               double factor, tk_conjugation conjugation) {
    const vec factors = vec_pair((real)factor, (real)-factor);
    int64_t i = 0;
    for (; i + VEC_REALS <= 2 * count; i += VEC_REALS)
        multiply_conjugate_at(dst, src, a, factors, conjugation, i, VEC_REALS);
    if (i < 2 * count)
        multiply_conjugate_at(dst, src, a, factors, conjugation, i, 2 * count - i);
}

/* Bins k and up, with their mirror images; `pairs` is 1 or VEC_PAIRS. */
TK_INLINE void untangle_at(real *dst, const real *src, const real *twiddles, int64_t half,
                           real factor, int64_t k, int64_t pairs) {
    const int64_t low = 2 * k, high = 2 * (half - k - pairs + 1), reals = 2 * pairs;
    const vec a = vec_load_some(src + low, reals), mirror = vec_load_some(src + high, reals);
    const vec b = vec_conjugate(pairs == 1 ? mirror : vec_reverse_pairs(mirror));
    const vec p = a + b, q = vec_complex_multiply(a - b, vec_load_some(twiddles + low, reals));
    const vec mirrored = (p - q) * vec_pair(factor, -factor);
    vec_store_some(dst + high, pairs == 1 ? mirrored : vec_reverse_pairs(mirrored), reals);
    vec_store_some(dst + low, (p + q) * factor, reals);
}

static void untangle(void *restrict dst, const void *restrict src, const void *twiddles,
                     int64_t half, int64_t first, int64_t last, double factor) {
    if (last - first < VEC_PAIRS) {
        for (int64_t k = first; k < last; k++)
            untangle_at(dst, src, twiddles, half, (real)factor, k, 1);
        return;
    }
    for (int64_t k = first; k < last - VEC_PAIRS; k += VEC_PAIRS)
        untangle_at(dst, src, twiddles, half, (real)factor, k, VEC_PAIRS);
    untangle_at(dst, src, twiddles, half, (real)factor, last - VEC_PAIRS, VEC_PAIRS);
}

const tk_spectral_kernels TK_TABLE = {
    .scale = scale,
    .widen = widen,
    .real_parts = real_parts,
    .multiply = multiply,
    .multiply_conjugate = multiply_conjugate,
    .untangle = untangle,
};

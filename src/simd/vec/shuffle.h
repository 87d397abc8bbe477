/* Moving reals and complex numbers between vectors. */
#ifndef TK_SIMD_VEC_SHUFFLE_H
#define TK_SIMD_VEC_SHUFFLE_H

#include "simd/vec/real.h"

enum { GRANULE_REALS = GRANULE_BYTES / REAL_BYTES };

/* Zipping takes `unit` reals from a and b in turn, from the low or high half of each `span`. */
#define ZIPPED(i, unit, span, high)                                                                \
    ((i) / (span) * (span) + (high) * (span) / 2 + (i) % (span) / (unit) / 2 * (unit) +            \
     (i) % (unit) + (i) % (span) / (unit) % 2 * VEC_REALS)
#define REALS_IN_VECTOR(i, high) ZIPPED(i, 1, VEC_REALS, high)
#define REALS_IN_GRANULE(i, high) ZIPPED(i, 1, GRANULE_REALS, high)
#define HALF_GRANULES(i, high) ZIPPED(i, GRANULE_REALS / 2, GRANULE_REALS, high)
#define EVERY_OTHER(i, first) (2 * (i) + (first))
#define EVERY_OTHER_GRANULE(i, first)                                                              \
    ((2 * ((i) / GRANULE_REALS) + (first)) * GRANULE_REALS + (i) % GRANULE_REALS)
#define ALTERNATE(i, unused) ((i) + (i) % 2 * VEC_REALS)
#define PART_OF_EACH(i, part) ((i) / 2 * 2 + (part) + (i) % 2 * VEC_REALS)

/* vec_zip makes complex numbers from their parts, and vec_unzip takes them apart. */
TK_INLINE void vec_zip(vec re, vec im, vec *low, vec *high) {
    *low = VEC_PICK(re, im, REALS_IN_VECTOR, 0);
    *high = VEC_PICK(re, im, REALS_IN_VECTOR, 1);
}

TK_INLINE void vec_unzip(vec low, vec high, vec *re, vec *im) {
    *re = VEC_PICK(low, high, EVERY_OTHER, 0);
    *im = VEC_PICK(low, high, EVERY_OTHER, 1);
}

/* Stores both vectors of vec_zip. NEON has one instruction for that. */
TK_INLINE void vec_store_zipped(void *dst, vec re, vec im) {
#ifdef VEC_HAS_ZIPPED_STORES
    reals_store_zipped(dst, (bytes)re, (bytes)im);
#else
    vec low, high;
    vec_zip(re, im, &low, &high);
    vec_store(dst, low);
    vec_store((char *)dst + VEC_BYTES, high);
#endif
}

/* The real parts of one vector with the imaginary parts of another. */
TK_INLINE vec vec_blend_parts(vec re, vec im) {
    return VEC_PICK(re, im, ALTERNATE, 0);
}

/* Swaps the imaginary parts of *a with the real parts of *b. NEON has an instruction for each
 * result, and x86 is quickest with blends. */
TK_INLINE void vec_exchange_parts(vec *a, vec *b) {
#ifdef TK_FOR_NEON
    const vec reals = VEC_PICK(*a, *b, PART_OF_EACH, 0);
    *b = VEC_PICK(*a, *b, PART_OF_EACH, 1);
#else
    const vec reals = vec_blend_parts(*a, vec_real_parts(*b));
    *b = vec_blend_parts(vec_imaginary_parts(*a), *b);
#endif
    *a = reals;
}

/* Interleaves units of a and b within each granule. A unit is half a granule, or a real. */
TK_INLINE void zip_units(vec a, vec b, int64_t unit_bytes, vec *low, vec *high) {
    *low = unit_bytes == GRANULE_BYTES / 2 ? VEC_PICK(a, b, HALF_GRANULES, 0)
                                           : VEC_PICK(a, b, REALS_IN_GRANULE, 0);
    *high = unit_bytes == GRANULE_BYTES / 2 ? VEC_PICK(a, b, HALF_GRANULES, 1)
                                            : VEC_PICK(a, b, REALS_IN_GRANULE, 1);
}

/* log2(side) rounds of zipping a square's top half with its bottom half transpose it. So do as many
 * of the opposite step, which for whole granules x86 has as one instruction. Rows are `stride`
 * apart in v. */
TK_INLINE void transpose_units(vec *v, int64_t side, int64_t stride, int64_t unit_bytes) {
    vec next[4];
    TK_UNROLL
    for (int round = __builtin_ctz((unsigned)side); round > 0; round--) {
        TK_UNROLL
        for (int64_t i = 0; i < side / 2; i++) {
            if (unit_bytes < GRANULE_BYTES) {
                zip_units(v[i * stride], v[(i + side / 2) * stride], unit_bytes, &next[2 * i],
                          &next[2 * i + 1]);
                continue;
            }
            const vec a = v[2 * i * stride], b = v[(2 * i + 1) * stride];
            next[i] = VEC_PICK(a, b, EVERY_OTHER_GRANULE, 0);
            next[i + side / 2] = VEC_PICK(a, b, EVERY_OTHER_GRANULE, 1);
        }
        TK_UNROLL
        for (int64_t i = 0; i < side; i++)
            v[i * stride] = next[i];
    }
}

/* Transposes a square of elements, each `width` bytes, that is one vector wide. Shuffles within
 * granules are the cheap ones, so whole granules move apart from those. */
TK_INLINE void vec_transpose(vec *v, int64_t width) {
    const int64_t in_granule = GRANULE_BYTES / width;
    TK_UNROLL
    for (int64_t i = 0; i < VEC_GRANULES; i++)
        transpose_units(&v[i * in_granule], in_granule, 1, width);
    TK_UNROLL
    for (int64_t i = 0; i < in_granule; i++)
        transpose_units(&v[i], VEC_GRANULES, in_granule, GRANULE_BYTES);
}

#endif

/* The step between a real transform and the complex one of its points taken in pairs. Bins k and
 * m - k of either depend on the same two of the other. */
#ifndef TK_SIMD_FFT_UNTANGLE_H
#define TK_SIMD_FFT_UNTANGLE_H

#include "simd/vec/shuffle.h"

typedef enum untangling_direction { UNTANGLE = -1, TANGLE = 1 } untangling_direction;

typedef struct untangling_scales {
    vec sign, sum, difference, edge;
} untangling_scales;

TK_INLINE untangling_scales untangling_scales_of(untangling_direction direction, int32_t sign,
                                                 double scale, double edge_scale) {
    const real factor = (real)(direction == UNTANGLE ? scale / 2 : scale);
    return (untangling_scales){vec_splat((real)sign), vec_splat(factor),
                               vec_splat((real)direction * factor), vec_splat((real)edge_scale)};
}

/* Takes bins k and m - k, and the parts of exp(-pi i k / m). */
TK_INLINE void untangle_bins(vec *low, vec *high, vec root_re, vec root_im,
                             const untangling_scales *by) {
    const vec mirrored = vec_conjugate(*high), sum = (*low + mirrored) * by->sum;
    const vec turned = vec_multiply_by_parts(*low - mirrored, root_im * by->sign, root_re);
    *low = vec_multiply_add(by->difference, turned, sum);
    *high = vec_conjugate(vec_multiply_add(-by->difference, turned, sum));
}

/* Bins 0 and m of the real points are real, and are the sum and difference of the parts of bin 0 of
 * the pairs. */
TK_INLINE void untangle_edges(vec pairs, vec *first, vec *last, const untangling_scales *by) {
    const vec odd = vec_imaginary_parts(pairs);
    *first = vec_blend_parts((pairs + odd) * by->edge, (vec){0});
    *last = vec_blend_parts((pairs - odd) * by->edge, (vec){0});
}

TK_INLINE vec tangle_edges(vec first, vec last, const untangling_scales *by) {
    return (vec_real_parts(first) + vec_conjugate(vec_real_parts(last))) * by->edge;
}

#endif

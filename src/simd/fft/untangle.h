/* A real line x of length 2 m is transformed as m complex numbers, z[j] = x[2 j] + i x[2 j + 1].
 * *Untangling* leads from their spectrum Z to the line's own spectrum X, and *tangling* back.
 * Textbooks call this the post-processing, or split step, of a real FFT.
 *
 * Z is E + i O, where E and O are the spectra of the even and the odd points. Those points are
 * real, so bin m - k of E or O is the conjugate of bin k. That is enough to part the two:
 *
 *     2 E[k] = Z[k] + conj Z[m - k]          2 O[k] = -i (Z[k] - conj Z[m - k])
 *
 * One butterfly of radix 2 then joins them, with w = exp(-pi i / m):
 *
 *     X[k] = E[k] + w^k O[k]                 X[m - k] = conj(E[k] - w^k O[k])
 *
 * So bins k and m - k of either spectrum depend only on the same two bins of the other, and the
 * work can be done in place. The table has the factors -i w^k, and the halving is left to the
 * scales of tk_line_job. Tangling solves the same equations for Z. It leaves its bins in reverse
 * order, so that a forward transform takes them back to points. */
#ifndef TK_SIMD_FFT_UNTANGLE_H
#define TK_SIMD_FFT_UNTANGLE_H

#include "simd/fft/fft.h"
#include "simd/vec/shuffle.h"

typedef struct scales {
    vec own, opposite;
} scales;

typedef struct bin_pair {
    vec low, high; /* `low` has bins k, and `high` their mirror images m - k */
} bin_pair;

TK_INLINE vec vec_of(const tk_pair *pair) {
    return vec_load_pair((const real *)pair);
}

TK_INLINE scales scales_of(const tk_line_job *job) {
    return (scales){vec_of(&job->scale), vec_of(&job->opposite_scale)};
}

TK_INLINE bin_pair untangled(bin_pair bins, vec re, vec im, scales by) {
    const vec signs = vec_pair(1, -1), even = vec_multiply_add(bins.high, signs, bins.low),
              odd = vec_multiply_by_parts(vec_multiply_add(-bins.high, signs, bins.low), re, im);
    return (bin_pair){(even + odd) * by.own, (even - odd) * by.opposite};
}

TK_INLINE bin_pair tangled(bin_pair bins, vec re, vec im, scales by) {
    const vec low = bins.low * by.own, even = vec_multiply_add(bins.high, by.opposite, low),
              odd = vec_multiply_by_parts(vec_multiply_add(-bins.high, by.opposite, low), re, im);
    return (bin_pair){even - odd, vec_conjugate(even + odd)};
}

/* ---- Along a row ---- */

/* Bins k and up, with their mirror images; `count` is 1 or VEC_PAIRS. */
TK_INLINE bin_pair bins_at(const char *src, const char *factors, int64_t m, int64_t k,
                           int64_t count, scales by, bool tangles) {
    const vec factor = vec_load_some(factors + (k - 1) * PAIR_BYTES, 2 * count);
    bin_pair bins = {vec_load_some(src + k * PAIR_BYTES, 2 * count),
                     vec_load_some(src + (m - k - count + 1) * PAIR_BYTES, 2 * count)};
    bins.low = vec_opaque(bins.low);
    bins.high = count == 1 ? bins.high : vec_reverse_pairs(bins.high);
    bins = (tangles ? tangled : untangled)(bins, vec_real_parts(factor),
                                           vec_imaginary_parts(factor), by);
    bins.high = count == 1 ? bins.high : vec_reverse_pairs(bins.high);
    return bins;
}

TK_INLINE void store_bins(char *dst, bin_pair bins, int64_t m, int64_t k, int64_t count) {
    vec_store_some(dst + (m - k - count + 1) * PAIR_BYTES, bins.high, 2 * count);
    vec_store_some(dst + k * PAIR_BYTES, bins.low, 2 * count);
}

/* Bins k from `first`, which is at least 1, to below `end`. It may work in place. */
TK_INLINE void untangle_range(const tk_line_job *job, const char *src, char *dst, int64_t first,
                              int64_t end, bool tangles) {
    const int64_t m = job->tables.length / 2, tail = end - VEC_PAIRS;
    const char *factors = job->tables.untangling;
    const scales by = scales_of(job);
    if (tail < first) {
        for (int64_t k = first; k < end; k++)
            store_bins(dst, bins_at(src, factors, m, k, 1, by, tangles), m, k, 1);
        return;
    }
    /* The last vector overlaps its neighbour, so it is read first and written last. */
    const bin_pair last = bins_at(src, factors, m, tail, VEC_PAIRS, by, tangles);
    for (int64_t k = first; k < tail; k += VEC_PAIRS)
        store_bins(dst, bins_at(src, factors, m, k, VEC_PAIRS, by, tangles), m, k, VEC_PAIRS);
    store_bins(dst, last, m, tail, VEC_PAIRS);
}

/* DC and Nyquist are real. They are the sum and the difference of the parts of the pairs' bin 0. */
TK_INLINE void untangle_dc_and_nyquist(const tk_line_job *job, const char *src, char *dst,
                                       bool tangles) {
    const int64_t n = job->tables.length;
    const real factor = *(const real *)&job->scale * *(const real *)&job->dc_nyquist_weight,
               a = ((const real *)src)[0], b = ((const real *)src)[tangles ? n : 1];
    real *bins = (real *)dst;
    bins[0] = (a + b) * (tangles ? factor : 2 * factor);
    bins[tangles ? 1 : n] = (a - b) * (tangles ? factor : 2 * factor);
    if (!tangles)
        bins[1] = bins[n + 1] = 0;
}

/* ---- The same step for a line of odd length ---- */

/* Turns `count` bins into the 2 count - 1 values of the Hartley transform: re - sign im at k, and
 * re + sign im at -k. The two arrays must not overlap. */
static __attribute__((unused)) void hartley_row(real *values, const real *bins, int64_t count,
                                                real sign, real dc_weight) {
    real *end = values + 2 * count - 1;
    values[0] = bins[0] * dc_weight;
    if (count <= VEC_REALS) {
        for (int64_t k = 1; k < count; k++) {
            values[k] = bins[2 * k] - sign * bins[2 * k + 1];
            end[-k] = bins[2 * k] + sign * bins[2 * k + 1];
        }
    } else {
        for (int64_t next = 1; next < count; next += VEC_REALS) {
            const int64_t k = tk_min(next, count - VEC_REALS);
            vec re, im;
            vec_unzip(vec_load(bins + 2 * k), vec_load(bins + 2 * k + VEC_REALS), &re, &im);
            vec_store(values + k, re - sign * im);
            vec_store(end - k - (VEC_REALS - 1), vec_reverse(re + sign * im));
        }
    }
}

#endif

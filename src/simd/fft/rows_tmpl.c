/* What a transform along one row needs beside its butterflies. */
#include "simd/fft/fft.h"
#include "simd/fft/untangle.h"

/* ---- Real lines of even length ---- */

typedef struct bin_vectors {
    vec low, high;
} bin_vectors;

/* Bins k and up, with their mirror images; `count` is 1 or VEC_PAIRS. */
TK_INLINE bin_vectors untangled(const tk_untangling *job, const untangling_scales *by, int64_t k,
                                int64_t count) {
    const vec roots = vec_load_some((const char *)job->factors + k * PAIR_BYTES, 2 * count);
    bin_vectors bins = {
        vec_load_some(job->src.first + k * PAIR_BYTES, 2 * count),
        vec_load_some(job->src.first + (job->pairs - k - count + 1) * PAIR_BYTES, 2 * count)};
    bins.high = count == 1 ? bins.high : vec_reverse_pairs(bins.high);
    untangle_bins(&bins.low, &bins.high, vec_real_parts(roots), vec_imaginary_parts(roots), by);
    bins.high = count == 1 ? bins.high : vec_reverse_pairs(bins.high);
    return bins;
}

TK_INLINE void store_bins(const tk_untangling *job, bin_vectors bins, int64_t k, int64_t count) {
    vec_store_some(job->dst.first + (job->pairs - k - count + 1) * PAIR_BYTES, bins.high,
                   2 * count);
    vec_store_some(job->dst.first + k * PAIR_BYTES, bins.low, 2 * count);
}

TK_INLINE vec load_one(const char *src) {
    return vec_load_pair((const real *)src);
}

TK_INLINE void store_one(char *dst, vec v) {
    memcpy(dst, &v, PAIR_BYTES);
}

TK_INLINE void untangle_row(tk_untangling job, const untangling_scales *by,
                            untangling_direction direction) {
    if (job.first == 0) {
        vec first = load_one(job.src.first), last;
        if (direction == UNTANGLE) {
            untangle_edges(first, &first, &last, by);
            store_one(job.dst.first + job.pairs * PAIR_BYTES, last);
        } else {
            first = tangle_edges(first, load_one(job.src.first + job.pairs * PAIR_BYTES), by);
        }
        store_one(job.dst.first, first);
        job.first = 1;
    }
    if (job.last - job.first < VEC_PAIRS) {
        for (int64_t k = job.first; k < job.last; k++)
            store_bins(&job, untangled(&job, by, k, 1), k, 1);
        return;
    }
    /* The last vector overlaps its neighbour, so it is read first and written last. */
    const int64_t tail = job.last - VEC_PAIRS;
    const bin_vectors held = untangled(&job, by, tail, VEC_PAIRS);
    for (int64_t k = job.first; k < tail; k += VEC_PAIRS) {
        tk_look_ahead(job.ahead, 2 * VEC_BYTES);
        store_bins(&job, untangled(&job, by, k, VEC_PAIRS), k, VEC_PAIRS);
    }
    store_bins(&job, held, tail, VEC_PAIRS);
}

TK_INLINE void untangle_as(tk_untangling job, untangling_direction direction) {
    const untangling_scales by =
        untangling_scales_of(direction, job.sign, job.scale, job.edge_scale);
    for (; job.lines > 0; job.lines--) {
        untangle_row(job, &by, direction);
        job.dst.first += job.dst.pitch;
        job.src.first += job.src.pitch;
    }
}

static void untangle(const tk_untangling *job) {
    untangle_as(*job, UNTANGLE);
}

static void tangle(const tk_untangling *job) {
    untangle_as(*job, TANGLE);
}

/* ---- Products ---- */

/* `signs` conjugates the input or not, and `factors` scales the result and conjugates it back. */
TK_INLINE void multiply_at(const tk_multiplication *job, vec signs, vec factors, int64_t at,
                           int64_t reals) {
    vec product = vec_complex_multiply(vec_load_some(job->src + at, reals) * signs,
                                       vec_load_some(job->a + at, reals));
    if (job->b)
        product = vec_complex_multiply(product, vec_load_some(job->b + at, reals));
    vec_store_some(job->dst + at, product * factors, reals);
}

static void multiply(const tk_multiplication *given) {
    const tk_multiplication job = *given;
    const vec signs = vec_pair(1, (real)-job.sign), factors = signs * (real)job.scale;
    const int64_t size = job.count * PAIR_BYTES;
    int64_t at = 0;
    for (; at + VEC_BYTES <= size; at += VEC_BYTES)
        multiply_at(&job, signs, factors, at, VEC_REALS);
    if (at < size)
        multiply_at(&job, signs, factors, at, (size - at) / REAL_BYTES);
}

static void scale(void *dst, const void *src, int64_t count, double factor) {
    const real *from = src, by = (real)factor;
    int64_t i = 0;
    for (; i + VEC_REALS <= 2 * count; i += VEC_REALS)
        vec_store((real *)dst + i, vec_load(from + i) * by);
    for (; i < 2 * count; i++)
        ((real *)dst)[i] = from[i] * by;
}

/* ---- Rearranging ---- */

static void mirror(tk_rows dst, tk_rows src, int64_t rows, int64_t count) {
    for (int64_t row = 0; row < rows; row++) {
        real *to = (real *)tk_rows_from(dst, row).first;
        const real *from = (const real *)tk_rows_from(src, row).first;
        for (int64_t i = 0; count < VEC_PAIRS && i < count; i++) {
            to[-2 * i] = from[2 * i];
            to[-2 * i + 1] = -from[2 * i + 1];
        }
        for (int64_t next = 0; count >= VEC_PAIRS && next < count; next += VEC_PAIRS) {
            const int64_t i = tk_min(next, count - VEC_PAIRS);
            vec_store(to - 2 * (i + VEC_PAIRS - 1),
                      vec_conjugate(vec_reverse_pairs(vec_load(from + 2 * i))));
        }
    }
}

/* The compiler vectorises the rest by itself. */

static void hartley(void *restrict dst, const void *restrict src, int64_t count, int32_t sign,
                    double edge_scale) {
    real *values = dst;
    const real *bins = src, by = (real)sign;
    values[0] = bins[0] * (real)edge_scale;
    for (int64_t k = 1; k < count; k++) {
        values[k] = bins[2 * k] - by * bins[2 * k + 1];
        values[2 * count - 1 - k] = bins[2 * k] + by * bins[2 * k + 1];
    }
}

static void from_reals(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((real *)dst)[2 * i] = ((const real *)src)[i];
        ((real *)dst)[2 * i + 1] = 0;
    }
}

static void real_parts(void *restrict dst, const void *restrict src, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((real *)dst)[i] = ((const real *)src)[2 * i];
}

const tk_row_kernels TK_TABLE = {
    .untangle = untangle,
    .tangle = tangle,
    .multiply = multiply,
    .scale = scale,
    .mirror = mirror,
    .hartley = hartley,
    .from_reals = from_reals,
    .real_parts = real_parts,
};

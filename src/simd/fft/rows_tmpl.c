/* What a transform along one row needs beside its butterflies. */
#include "simd/fft/fft.h"
#include "simd/fft/untangle.h"

/* ---- Real lines of even length ---- */

TK_INLINE void untangle_as(const tk_line_job *job, const char *src, char *dst, int64_t first,
                           int64_t end, bool tangles) {
    if (first == 0)
        untangle_dc_and_nyquist(job, src, dst, tangles);
    untangle_range(job, src, dst, tk_max(first, 1), end, tangles);
}

static void untangle(const tk_line_job *job, const char *src, char *dst, int64_t first,
                     int64_t end) {
    untangle_as(job, src, dst, first, end, false);
}

static void tangle(const tk_line_job *job, const char *src, char *dst, int64_t first, int64_t end) {
    untangle_as(job, src, dst, first, end, true);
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
    const vec signs = vec_pair(1, (real)(job.conjugates_src ? job.sign : -job.sign)),
              factors = vec_pair(1, (real)-job.sign) * (real)job.scale;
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
        if (count < VEC_PAIRS) {
            for (int64_t i = 0; i < count; i++) {
                to[-2 * i] = from[2 * i];
                to[-2 * i + 1] = -from[2 * i + 1];
            }
        } else {
            for (int64_t next = 0; next < count; next += VEC_PAIRS) {
                const int64_t i = tk_min(next, count - VEC_PAIRS);
                vec_store(to - 2 * (i + VEC_PAIRS - 1),
                          vec_conjugate(vec_reverse_pairs(vec_load(from + 2 * i))));
            }
        }
    }
}

static void hartley(void *restrict dst, const void *restrict src, int64_t count, int32_t sign,
                    double dc_weight) {
    hartley_row(dst, src, count, (real)sign, (real)dc_weight);
}

/* The compiler vectorises the rest by itself. */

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

const tk_row_kernels TK_TABLE(rows) = {
    .untangle = untangle,
    .tangle = tangle,
    .multiply = multiply,
    .scale = scale,
    .mirror = mirror,
    .hartley = hartley,
    .from_reals = from_reals,
    .real_parts = real_parts,
};

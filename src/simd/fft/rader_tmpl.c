/* Rows of a prime length by Rader's algorithm, which fft/methods/rader.h explains. */
#include "simd/fft/fft.h"
#include "simd/vec/shuffle.h"

/* A pair as one value, so that it is moved by one instruction. */
typedef real pair __attribute__((vector_size(PAIR_BYTES), aligned(REAL_BYTES), may_alias));

TK_INLINE pair point_at(const real *src, int64_t j, bool is_real) {
    return is_real ? (pair){src[j], 0} : ((const pair *)src)[j];
}

/* One store for two points halves what bounds a gather. */
TK_INLINE void store_two_points(pair *dst, pair first, pair second) {
#if TK_REAL_BYTES == 4
    typedef uint64_t two_points __attribute__((vector_size(2 * PAIR_BYTES)));
    memcpy(dst, &(two_points){(uint64_t)first, (uint64_t)second}, sizeof(two_points));
#else
    dst[0] = first;
    dst[1] = second;
#endif
}

/* Takes the points that a list names, going through it by a step of 1 or -1. The last few slide
 * back. */
TK_INLINE void gather(pair *dst, const void *src, const int32_t *list, int64_t count, int64_t step,
                      bool is_real) {
    enum { AT_ONCE = 8 };
    for (int64_t done = 0;; done = tk_min(done + AT_ONCE, count - AT_ONCE)) {
        const int32_t *next = list + done * step;
        TK_UNROLL
        for (int i = 0; i < AT_ONCE; i += 2)
            store_two_points(dst + done + i, point_at(src, next[i * step], is_real),
                             point_at(src, next[(i + 1) * step], is_real));
        if (done + AT_ONCE == count)
            return;
    }
}

/* Leaves point j of the reordered line in row[j], and returns point 0. */
TK_INLINE pair take_points(const tk_line_job *job, pair *row, const real *src, tk_line_kind kind) {
    const int64_t n = job->tables.length;
    const int32_t *points = job->tables.rader->points;
    if (kind == TK_C2R) { /* the second half of the powers are the first half's negatives */
        const pair *pairs = (const pair *)src, signs = {1, job->conjugates ? -1 : 1};
        for (int64_t j = 0; j < n / 2; j++) {
            const bool is_image = points[j] > n / 2;
            const pair bin = pairs[is_image ? n - points[j] : points[j]] * signs;
            row[is_image ? j + n / 2 : j] = bin;
            row[is_image ? j : j + n / 2] = bin * (pair){1, -1};
        }
        return (pair){src[0] * *(const real *)&job->dc_nyquist_weight, 0};
    }
    gather(row, src, points, n - 1, 1, kind == TK_R2C);
    return point_at(src, 0, kind == TK_R2C);
}

/* Bin k of an inverse transform is bin -k of the forward one. */
TK_INLINE void put_bins(const tk_line_job *job, real *dst, const pair *row, pair total,
                        tk_line_kind kind) {
    const int64_t n = job->tables.length, count = kind == TK_R2C ? n / 2 : n - 1;
    const int32_t *bins = job->tables.rader->bins;
    if (kind == TK_C2R) {
        TK_UNROLL_BY_4
        for (int64_t k = 0; k < count; k++)
            dst[k + 1] = *(const real *)&row[bins[k]];
    } else if (job->conjugates) {
        gather((pair *)dst + 1, row, bins + n - 2, count, -1, false);
    } else {
        gather((pair *)dst + 1, row, bins, count, 1, false);
    }
    dst[0] = total[0] * (kind == TK_R2C ? *(const real *)&job->dc_nyquist_weight : 1);
    if (kind != TK_C2R)
        dst[1] = kind == TK_R2C ? 0 : total[1];
}

/* The second transform is a forward one too, which only reverses the order of its results. The
 * scale goes in with the filter, where it takes whole vectors. */
TK_INLINE void rader_line(const tk_line_job *job, const char *src, char *dst, char *scratch,
                          tk_line_kind kind) {
    const tk_rader_tables *t = job->tables.rader;
    char *row = scratch, *spectrum = row + t->row_bytes, *rest = spectrum + t->row_bytes;
    const int64_t size = (job->tables.length - 1) * PAIR_BYTES;
    const real scale = *(const real *)&job->scale;
    const pair first = take_points(job, (pair *)row, (const real *)src, kind);
    /* The last vector is multiplied whole. */
    vec_store(spectrum + size - size % VEC_BYTES, (vec){0});
    (void)t->transform(&t->job, row, spectrum, rest);
    const pair total = (first + *(const pair *)spectrum) * scale;
    const char *filter = t->filter;
    for (int64_t at = 0; at < size; at += VEC_BYTES)
        vec_store(spectrum + at,
                  vec_complex_multiply(vec_load(spectrum + at), vec_opaque(vec_load(filter + at))) *
                      scale);
    vec_store(spectrum, vec_load(spectrum) +
                            vec_where(vec_first_lanes(2), vec_pair(first[0], first[1]) * scale));
    (void)t->transform(&t->job, spectrum, row, rest);
    put_bins(job, (real *)dst, (const pair *)row, total, kind);
}

TK_INLINE tensork_status rader_lines(const tk_line_job *job, const char *src, char *dst,
                                     char *scratch, tk_line_kind kind) {
    for (int64_t left = job->lines;; src += job->src_pitch, dst += job->dst_pitch) {
        rader_line(job, src, dst, scratch, kind);
        if (--left == 0)
            return TENSORK_OK;
    }
}

static tensork_status rader_c2c(const void *job, const char *src, char *dst, char *scratch) {
    return rader_lines(job, src, dst, scratch, TK_C2C);
}

static tensork_status rader_r2c(const void *job, const char *src, char *dst, char *scratch) {
    return rader_lines(job, src, dst, scratch, TK_R2C);
}

static tensork_status rader_c2r(const void *job, const char *src, char *dst, char *scratch) {
    return rader_lines(job, src, dst, scratch, TK_C2R);
}

const tk_rader_kernels TK_TABLE(rader) = {{rader_c2c, rader_r2c, rader_c2r}};

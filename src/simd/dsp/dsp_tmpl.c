#include "simd/dsp/dsp.h"
#include "simd/vec/shuffle.h"

TK_INLINE real *row_at(tk_rows rows, int64_t row) {
    return (real *)(rows.first + row * rows.pitch);
}

/* ---- Windows ---- */

TK_INLINE void window_some(real *dst, const real *src, const real *weights, int64_t count,
                           bool adds) {
    const vec x = vec_load_some(src, count), w = vec_load_some(weights, count);
    vec_store_some(dst, adds ? vec_multiply_add(x, w, vec_load_some(dst, count)) : x * w, count);
}

TK_INLINE void window_as(tk_windowing job, bool adds) {
    const real *weights = (const real *)job.window;
    for (int64_t row = 0; row < job.rows; row++) {
        real *dst = row_at(job.dst, row);
        const real *src = row_at(job.src, row);
        int64_t i = 0;
        for (; i + VEC_REALS <= job.count; i += VEC_REALS)
            window_some(dst + i, src + i, weights + i, VEC_REALS, adds);
        if (i < job.count)
            window_some(dst + i, src + i, weights + i, job.count - i, adds);
    }
}

static void window(const tk_windowing *job) {
    window_as(*job, false);
}

static void overlap_add(const tk_windowing *job) {
    window_as(*job, true);
}

/* ---- Weighted sums ---- */

enum { CHAINS = 8 }; /* of sums at once, to hide the latency of each */

TK_INLINE void sum_vectors(const tk_weighted_sum *job, int64_t i, int vectors, bool has_period) {
    vec sums[CHAINS] = {{0}};
    const char *src = job->src + i * REAL_BYTES,
               *weights = job->weights + (has_period ? i % job->period * REAL_BYTES : 0);
    for (int64_t j = 0; j < job->terms; j++, weights += job->weight_step) {
        const char *run = src + job->offsets[j];
        TK_HIDE_VALUES(run, weights);
        TK_UNROLL
        for (int k = 0; k < vectors; k++)
            sums[k] = vec_multiply_add(vec_load(run + k * VEC_BYTES),
                                       has_period ? vec_load(weights + k * VEC_BYTES)
                                                  : vec_splat(*(const real *)weights),
                                       sums[k]);
    }
    TK_UNROLL
    for (int k = 0; k < vectors; k++)
        vec_store(job->dst + i * REAL_BYTES + k * VEC_BYTES, sums[k]);
}

TK_INLINE void sum_as(tk_weighted_sum job, bool has_period) {
    int64_t i = 0;
    TK_UNROLL
    for (int halvings = 0; halvings <= __builtin_ctz(CHAINS); halvings++)
        for (const int vectors = CHAINS >> halvings; i + vectors * VEC_REALS <= job.count;
             i += vectors * VEC_REALS)
            sum_vectors(&job, i, vectors, has_period);
}

static void weighted_sum(const tk_weighted_sum *job) {
    job->period > 0 ? sum_as(*job, true) : sum_as(*job, false);
}

/* ---- Dot products ---- */

#define EVERY_OTHER_PAIR(i, first) ((i) / 2 * 4 + (i) % 2 + 2 * (first))

/* Adds neighbouring elements: first those of a, and then those of b. */
TK_INLINE vec add_neighbours(vec a, vec b, int channels) {
    return channels == 1
               ? VEC_PICK(a, b, EVERY_OTHER, 0) + VEC_PICK(a, b, EVERY_OTHER, 1)
               : VEC_PICK(a, b, EVERY_OTHER_PAIR, 0) + VEC_PICK(a, b, EVERY_OTHER_PAIR, 1);
}

/* Adds up the lanes of each vector, and leaves the totals side by side at the start of the list. */
TK_INLINE void add_lanes(vec *sums, int count, int channels) {
    TK_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)(VEC_REALS / channels)); round++) {
        const int left = count >> round;
        if (left <= 1)
            sums[0] = add_neighbours(sums[0], sums[0], channels);
        TK_UNROLL
        for (int i = 0; i < left / 2; i++)
            sums[i] = add_neighbours(sums[2 * i], sums[2 * i + 1], channels);
    }
}

TK_INLINE void take_dots(const tk_dots *job, int64_t first, int count, int channels) {
    vec sums[CHAINS] = {{0}};
    const char *src = job->src + first * job->src_step;
    int64_t at = 0;
    for (; at + VEC_REALS <= job->reals; at += VEC_REALS) {
        const vec weights = vec_load(job->weights + at * REAL_BYTES);
        TK_UNROLL
        for (int k = 0; k < count; k++)
            sums[k] = vec_multiply_add(vec_load(src + k * job->src_step + at * REAL_BYTES), weights,
                                       sums[k]);
    }
    const int64_t rest = (job->reals - at) * REAL_BYTES;
    if (rest > 0) {
        const vec weights = (vec)bytes_load_part(job->weights + at * REAL_BYTES, rest);
        const vec_bits wanted = vec_first_lanes(job->reals - at);
        TK_UNROLL
        for (int k = 0; k < count; k++)
            sums[k] = vec_multiply_add(
                vec_where(wanted, vec_load(src + k * job->src_step + at * REAL_BYTES)), weights,
                sums[k]);
    }
    add_lanes(sums, count, channels);
    const int64_t width = channels * REAL_BYTES;
    char totals[CHAINS * VEC_BYTES];
    TK_UNROLL
    for (int i = 0; i < (count * width + VEC_BYTES - 1) / VEC_BYTES; i++)
        vec_store(totals + i * VEC_BYTES, sums[i]);
    if (job->dst_step == width)
        memcpy(job->dst + first * width, totals, (size_t)(count * width));
    else
        for (int k = 0; k < count; k++)
            memcpy(job->dst + (first + k) * job->dst_step, totals + k * width, (size_t)width);
}

TK_INLINE void dots_as(tk_dots job, int channels) {
    int64_t first = 0;
    for (; first + CHAINS <= job.count; first += CHAINS)
        take_dots(&job, first, CHAINS, channels);
    for (; first < job.count; first++)
        take_dots(&job, first, 1, channels);
}

static void dots(const tk_dots *job) {
    job->channels == 1 ? dots_as(*job, 1) : dots_as(*job, 2);
}

const tk_dsp_kernels TK_TABLE(dsp) = {
    .window = window, .overlap_add = overlap_add, .weighted_sum = weighted_sum, .dots = dots};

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

const tk_dsp_kernels TK_TABLE = {
    .window = window, .overlap_add = overlap_add, .weighted_sum = weighted_sum};

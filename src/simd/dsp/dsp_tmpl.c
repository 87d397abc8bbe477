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

/* Some rows of some vectors, from column i on. Each vector holds `count` reals. */
TK_INLINE void sum_block(const tk_weighted_sum *job, int64_t row, int rows, int64_t i, int vectors,
                         int64_t count) {
    vec sums[CHAINS] = {{0}};
    for (int64_t j = 0; j < job->terms; j++) {
        const tk_rows runs = {job->src.first + j * job->run_step, job->src.pitch};
        TK_UNROLL
        for (int k = 0; k < rows * vectors; k++)
            sums[k] = vec_multiply_add(
                vec_load_some(row_at(runs, row + k / vectors) + i + k % vectors * VEC_REALS, count),
                vec_splat(row_at(job->weights, row + k / vectors)[j]), sums[k]);
    }
    TK_UNROLL
    for (int k = 0; k < rows * vectors; k++) {
        real *dst = row_at(job->dst, row + k / vectors) + i + k % vectors * VEC_REALS;
        const vec scaled = sums[k] * (real)job->scale;
        vec_store_some(dst, job->adds ? scaled + vec_load_some(dst, count) : scaled, count);
    }
}

TK_INLINE void sum_down(const tk_weighted_sum *job, int64_t i, int64_t count) {
    int64_t row = 0;
    for (; row + CHAINS / 2 <= job->rows; row += CHAINS / 2)
        sum_block(job, row, CHAINS / 2, i, 1, count);
    for (; row < job->rows; row++)
        sum_block(job, row, 1, i, 1, count);
}

static void weighted_sum(const tk_weighted_sum *given) {
    const tk_weighted_sum job = *given;
    const int64_t in_blocks = job.count - job.count % (CHAINS * VEC_REALS);
    for (int64_t row = 0; in_blocks > 0 && row < job.rows; row++)
        for (int64_t i = 0; i < in_blocks; i += CHAINS * VEC_REALS)
            sum_block(&job, row, 1, i, CHAINS, VEC_REALS);
    int64_t i = in_blocks;
    for (; i + VEC_REALS <= job.count; i += VEC_REALS)
        sum_down(&job, i, VEC_REALS);
    if (i < job.count)
        sum_down(&job, i, job.count - i);
}

const tk_dsp_kernels TK_TABLE = {
    .window = window, .overlap_add = overlap_add, .weighted_sum = weighted_sum};

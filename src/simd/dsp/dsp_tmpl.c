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

/* ---- Mixing ---- */

TK_INLINE void mix_rows_as(tk_mixing job, bool to_points) {
    for (int64_t line = 0; line < job.lines; line++) {
        real *restrict points = row_at(job.points, line), *restrict pair = row_at(job.pairs, line);
        const real *m = (const real *)job.table.matrices;
        for (const int64_t *at = job.table.points; at < job.table.points + 2 * job.table.steps;
             at += 2, m += 4, pair += 2) {
            const real a = to_points ? pair[0] : points[at[0]],
                       b = to_points ? pair[1] : points[at[1]];
            *(to_points ? &points[at[1]] : &pair[1]) = m[2] * a + m[3] * b;
            *(to_points ? &points[at[0]] : &pair[0]) = m[0] * a + m[1] * b;
        }
    }
}

static void mix_rows(const tk_mixing *job) {
    if (job->to_points)
        mix_rows_as(*job, true);
    else
        mix_rows_as(*job, false);
}

TK_INLINE void mix_columns_as(tk_mixing job, bool to_points) {
    for (int64_t step = 0; step < job.table.steps; step++) {
        const real *m = (const real *)job.table.matrices + 4 * step;
        const vec m0 = vec_splat(m[0]), m1 = vec_splat(m[1]), m2 = vec_splat(m[2]),
                  m3 = vec_splat(m[3]);
        real *first = row_at(job.points, job.table.points[2 * step]),
             *second = row_at(job.points, job.table.points[2 * step + 1]);
        real *low = row_at(job.pairs, step << job.is_split),
             *high = job.is_split ? row_at(job.pairs, 2 * step + 1) : low + VEC_REALS;
        tk_look_ahead(job.ahead, 2 * job.lines * REAL_BYTES);
        for (int64_t i = 0; i < job.lines; i += VEC_REALS) {
            const int64_t in_pairs = job.is_split ? i : 2 * i;
            vec a = vec_load(to_points ? low + in_pairs : first + i),
                b = vec_load(to_points ? high + in_pairs : second + i);
            if (to_points && !job.is_split)
                vec_unzip(a, b, &a, &b);
            vec c = vec_multiply_add(m0, a, m1 * b), d = vec_multiply_add(m2, a, m3 * b);
            if (!to_points && !job.is_split)
                vec_zip(c, d, &c, &d);
            vec_store(to_points ? second + i : high + in_pairs, d);
            vec_store(to_points ? first + i : low + in_pairs, c);
        }
    }
}

static void mix_columns(const tk_mixing *job) {
    if (job->to_points)
        mix_columns_as(*job, true);
    else
        mix_columns_as(*job, false);
}

const tk_dsp_kernels TK_TABLE = {.window = window,
                                 .overlap_add = overlap_add,
                                 .weighted_sum = weighted_sum,
                                 .mix_rows = mix_rows,
                                 .mix_columns = mix_columns};

/* What a transform of columns needs beside its butterflies. */
#include "simd/fft/fft.h"
#include "simd/fft/untangle.h"

TK_INLINE char *row_at(tk_rows rows, int64_t row) {
    return rows.first + row * rows.pitch;
}

/* ---- Transposing ---- */

TK_INLINE void copy_one_way(char *in_rows, char *in_columns, int64_t size, bool to_rows) {
    memcpy(to_rows ? in_rows : in_columns, to_rows ? in_columns : in_rows, (size_t)size);
}

/* A square of lines, which lie at the given offsets. */
TK_INLINE void transpose_square(char *rows, const int64_t *offsets, tk_rows columns, int64_t width,
                                bool to_rows) {
    const int64_t side = VEC_BYTES / width;
    vec v[VEC_REALS];
    TK_UNROLL
    for (int64_t i = 0; i < side; i++)
        v[i] = vec_load(to_rows ? row_at(columns, i) : rows + offsets[i]);
    vec_transpose(v, width);
    TK_UNROLL
    for (int64_t i = 0; i < side; i++)
        vec_store(to_rows ? rows + offsets[i] : row_at(columns, i), v[i]);
}

TK_INLINE void transpose_as(tk_transposition job, int64_t width, bool to_rows) {
    const int64_t side = VEC_BYTES / width;
    int64_t offsets[VEC_REALS] = {0};
    for (int64_t line = 0; line < job.lines + job.spare_lines; line += side) {
        if (line == 0 || line + side > job.lines) {
            TK_UNROLL
            for (int64_t i = 0; i < side; i++)
                offsets[i] = tk_min(i, job.lines - 1 - line) * job.rows.pitch;
        }
        char *rows = row_at(job.rows, line);
        const tk_rows columns = {job.columns.first + line * width, job.columns.pitch};
        if (job.length < side) {
            for (int64_t j = 0; j < job.length; j++) {
                TK_UNROLL
                for (int64_t i = 0; i < side; i++)
                    copy_one_way(rows + offsets[i] + j * width, row_at(columns, j) + i * width,
                                 width, to_rows);
            }
        } else {
            for (int64_t next = 0; next < job.length; next += side) {
                const int64_t j = tk_min(next, job.length - side);
                tk_look_ahead(job.ahead, side * VEC_BYTES);
                transpose_square(rows + j * width, offsets, tk_rows_from(columns, j), width,
                                 to_rows);
            }
        }
    }
}

static void from_rows(const tk_transposition *job) {
    if (job->is_real)
        transpose_as(*job, REAL_BYTES, false);
    else
        transpose_as(*job, PAIR_BYTES, false);
}

static void to_rows(const tk_transposition *job) {
    if (job->is_real)
        transpose_as(*job, REAL_BYTES, true);
    else
        transpose_as(*job, PAIR_BYTES, true);
}

TK_INLINE void twist_as(tk_twist job, bool conjugates) {
    for (int64_t next = 0; next < job.of.length; next += VEC_PAIRS) {
        const int64_t k = tk_min(next, job.of.length - VEC_PAIRS), at = k * PAIR_BYTES;
        const vec common = vec_load(job.common + at);
        for (int64_t next_line = 0; next_line < job.of.lines; next_line += VEC_PAIRS) {
            const int64_t line = tk_min(next_line, job.of.lines - VEC_PAIRS);
            vec v[VEC_PAIRS];
            tk_look_ahead(job.of.ahead, 2 * VEC_PAIRS * VEC_BYTES);
            TK_UNROLL
            for (int64_t i = 0; i < VEC_PAIRS; i++)
                v[i] = vec_load(row_at(job.of.columns, k + i) + line * PAIR_BYTES);
            vec_transpose(v, PAIR_BYTES);
            TK_UNROLL
            for (int64_t i = 0; i < VEC_PAIRS; i++) {
                const vec own = vec_load(row_at(job.own, line + i) + at);
                const vec once = vec_complex_multiply(conjugates ? vec_conjugate(v[i]) : v[i], own);
                const vec twice = vec_complex_multiply(once, common);
                vec_store(row_at(job.of.rows, line + i) + at,
                          conjugates ? vec_conjugate(twice) : twice);
            }
        }
    }
}

static void twist(const tk_twist *job) {
    if (job->sign > 0)
        twist_as(*job, true);
    else
        twist_as(*job, false);
}

/* ---- Rearranging ---- */

TK_INLINE int64_t source_of(const tk_sweep *job, int64_t step) {
    return job->order ? job->order[step] : step;
}

static void pair(const tk_sweep *given) {
    const tk_sweep job = *given;
    for (int64_t i = 0; i < job.count; i++) {
        const char *re = row_at(job.src, source_of(&job, 2 * i)),
                   *im = row_at(job.src, source_of(&job, 2 * i + 1));
        for (int64_t at = 0; at < job.row_bytes; at += 2 * VEC_BYTES) {
            vec low, high;
            vec_zip(vec_load(re + at / 2), vec_load(im + at / 2), &low, &high);
            vec_store(row_at(job.dst, i) + at, low);
            vec_store(row_at(job.dst, i) + at + VEC_BYTES, high);
        }
    }
}

TK_INLINE void load_parts(const char *src, vec *re, vec *im) {
    vec_unzip(vec_load(src), vec_load(src + VEC_BYTES), re, im);
}

static void unpair(const tk_sweep *given) {
    const tk_sweep job = *given;
    for (int64_t i = 0; i < job.count; i++) {
        for (int64_t at = 0; 2 * at < job.row_bytes; at += VEC_BYTES) {
            vec re, im;
            load_parts(row_at(job.src, i) + 2 * at, &re, &im);
            vec_store(row_at(job.dst, 2 * i) + at, re);
            vec_store(row_at(job.dst, 2 * i + 1) + at, im);
        }
    }
}

static void pick(const tk_sweep *given) {
    const tk_sweep job = *given;
    const vec factor = vec_pair((real)job.scale, (real)(-job.sign * job.scale));
    const vec factors[] = {factor, vec_conjugate(factor)};
    for (int64_t i = 0; i < job.count; i++) {
        const char *src = row_at(job.src, tk_abs(job.order[i]));
        const vec by = factors[job.order[i] < 0];
        int64_t at = 0;
        do
            vec_store(row_at(job.dst, i) + at, vec_load(src + at) * by);
        while ((at += VEC_BYTES) < job.row_bytes);
    }
}

/* ---- Real lines ---- */

TK_INLINE void untangle_dc_and_nyquist_rows(const tk_sweep *job, bool tangles) {
    const real by = (real)job->dc_nyquist_scale;
    for (int64_t at = 0; at < job->row_bytes; at += VEC_BYTES) {
        /* Before tangling, the imaginary parts may hold anything. So they must be dropped before
         * the arithmetic, and not after it, as a compiler might prefer. */
        const vec first = vec_load(job->src.first + at), a = vec_opaque(vec_real_parts(first)),
                  b = vec_opaque(tangles
                                     ? vec_real_parts(vec_load(row_at(job->src, job->count) + at))
                                     : vec_imaginary_parts(first));
        vec_store(job->dst.first + at,
                  vec_blend_parts((a + b) * by, tangles ? (a - b) * by : (vec){0}));
        if (!tangles)
            vec_store(row_at(job->dst, job->count) + at, vec_blend_parts((a - b) * by, (vec){0}));
    }
}

TK_INLINE void untangle_as(tk_sweep job, bool tangles) {
    const real scale = (real)(tangles ? job.scale : job.scale / 2);
    const vec own = vec_pair(scale, (real)-job.sign * scale);
    const scales by = {own, vec_conjugate(own)};
    untangle_dc_and_nyquist_rows(&job, tangles);
    for (int64_t k = 1, mirror = job.count - 1; k <= mirror; k++, mirror--) {
        const real *factor = (const real *)job.factors + 2 * (k - 1);
        const vec re = vec_splat(factor[0]), im = vec_splat(factor[1]);
        int64_t at = 0;
        do {
            const bin_pair bins =
                (tangles ? tangled : untangled)((bin_pair){vec_load(row_at(job.src, k) + at),
                                                           vec_load(row_at(job.src, mirror) + at)},
                                                re, im, by);
            vec_store(row_at(job.dst, mirror) + at, bins.high);
            vec_store(row_at(job.dst, k) + at, bins.low);
        } while ((at += VEC_BYTES) < job.row_bytes);
    }
}

static void untangle(const tk_sweep *job) {
    untangle_as(*job, false);
}

static void tangle(const tk_sweep *job) {
    untangle_as(*job, true);
}

static void hartley(const tk_sweep *given) {
    const tk_sweep job = *given;
    const vec scale = vec_splat((real)job.scale);
    for (int64_t k = 0; k < job.count; k++) {
        const int64_t source = source_of(&job, k), mirror = 2 * job.count - 1 - k;
        const bool swaps = (source < 0) != (job.sign < 0);
        for (int64_t at = 0; 2 * at < job.row_bytes; at += VEC_BYTES) {
            vec re, im;
            load_parts(row_at(job.src, tk_abs(source)) + 2 * at, &re, &im);
            if (k == 0) {
                vec_store(job.dst.first + at, re * (real)job.dc_nyquist_scale);
                continue;
            }
            vec_store(row_at(job.dst, swaps ? mirror : k) + at, (re - im) * scale);
            vec_store(row_at(job.dst, swaps ? k : mirror) + at, (re + im) * scale);
        }
    }
}

/* ---- Rader's algorithm ---- */

/* A constant is added to every result of the inverse transform by adding it to bin 0. */
static void filter(const tk_sweep *given) {
    const tk_sweep job = *given;
    const real *factors = job.factors;
    for (int64_t at = 0; at < job.row_bytes; at += VEC_BYTES) {
        const vec point = vec_load(job.src.first + at), others = vec_load(job.dst.first + at);
        vec_store(job.src.first + at, point + others);
        vec_store(job.dst.first + at, point + vec_multiply_by(others, factors));
    }
    for (int64_t k = 1; k < job.count; k++) {
        char *row = row_at(job.dst, k);
        int64_t at = 0;
        do
            vec_store(row + at, vec_multiply_by(vec_load(row + at), factors + 2 * k));
        while ((at += VEC_BYTES) < job.row_bytes);
    }
}

/* The factors for each bin itself are followed by those for the conjugate of its mirror image. */
TK_INLINE vec filtered_pairs(const tk_sweep *job, int64_t k, vec bin, vec mirror) {
    const real *factors = (const real *)job->factors + 2 * k;
    return vec_multiply_by(bin, factors) +
           vec_multiply_by(vec_conjugate(mirror), factors + 2 * job->count);
}

static void filter_pairs(const tk_sweep *given) {
    const tk_sweep job = *given;
    for (int64_t at = 0; at < job.row_bytes; at += VEC_BYTES) {
        const vec point = vec_load(job.src.first + at), others = vec_load(job.dst.first + at);
        vec_store(job.src.first + at,
                  vec_blend_parts(point + (others + vec_swap_parts(others)), (vec){0}));
        vec_store(job.dst.first + at, point / 2 + filtered_pairs(&job, 0, others, others));
    }
    for (int64_t k = 1, mirror = job.count - 1; k <= mirror; k++, mirror--) {
        for (int64_t at = 0; at < job.row_bytes; at += VEC_BYTES) {
            const vec low = vec_load(row_at(job.dst, k) + at),
                      high = vec_load(row_at(job.dst, mirror) + at);
            vec_store(row_at(job.dst, k) + at, filtered_pairs(&job, k, low, high));
            vec_store(row_at(job.dst, mirror) + at, filtered_pairs(&job, mirror, high, low));
        }
    }
}

TK_INLINE const char *value_at(tk_rows pairs, uint64_t index) {
    return row_at(pairs, (int64_t)(index / 2)) + index % 2 * REAL_BYTES;
}

static void join_halves(const tk_sweep *given) {
    const tk_sweep job = *given;
    for (int64_t k = 0; k < job.count; k++) {
        const char *own = value_at(job.src, (uint64_t)k),
                   *mirror = value_at(job.src, (uint64_t)(job.count + k));
        for (int64_t at = 0; at < job.row_bytes; at += VEC_BYTES)
            vec_store(row_at(job.dst, k) + at, vec_conjugate(vec_real_parts(vec_load(own + at))) +
                                                   vec_real_parts(vec_load(mirror + at)));
    }
}

const tk_column_kernels TK_TABLE(columns) = {
    .from_rows = from_rows,
    .to_rows = to_rows,
    .twist = twist,
    .pair = pair,
    .unpair = unpair,
    .pick = pick,
    .untangle = untangle,
    .tangle = tangle,
    .hartley = hartley,
    .filter = filter,
    .filter_pairs = filter_pairs,
    .join_halves = join_halves,
};

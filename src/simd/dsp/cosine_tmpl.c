#include "simd/dsp/cosine.h"
#include "simd/vec/shuffle.h"

TK_INLINE real *row_at(tk_rows rows, int64_t row) {
    return (real *)(rows.first + row * rows.pitch);
}

/* ---- Short columns ---- */

TK_INLINE void multiply_columns(tk_column_matrix job, int most) {
    for (int64_t i = 0; i < job.lines; i += VEC_REALS) {
        vec sums[TK_LARGEST_COLUMN_MATRIX] = {{0}};
        const real *entries = (const real *)job.entries;
        tk_look_ahead(job.ahead, most * VEC_BYTES);
        for (int64_t j = 0; j < job.length; j++, entries += TK_LARGEST_COLUMN_MATRIX) {
            const vec x = vec_opaque(vec_load(row_at(job.src, j) + i));
            TK_UNROLL
            for (int k = 0; k < most; k++)
                sums[k] = vec_multiply_add(x, vec_splat(entries[k]), sums[k]);
        }
        TK_UNROLL
        for (int k = 0; k < most; k++)
            if (k <= most - 4 || k < job.length)
                vec_store(row_at(job.dst, k) + i, sums[k] * (real)job.scale);
    }
}

static void column_matrix(const tk_column_matrix *job) {
    switch ((job->length + 3) / 4) {
    case 1: multiply_columns(*job, 4); break;
    case 2: multiply_columns(*job, 8); break;
    case 3: multiply_columns(*job, 12); break;
    default: multiply_columns(*job, 16);
    }
}

/* ---- Mixing ---- */

TK_INLINE void mix_columns_as(tk_mixing job, bool to_points) {
    for (int64_t link = 0; link < job.table.links; link++) {
        const real *m = (const real *)job.table.matrices + 4 * link;
        const vec m0 = vec_splat(m[0]), m1 = vec_splat(m[1]), m2 = vec_splat(m[2]),
                  m3 = vec_splat(m[3]);
        real *first = row_at(job.points, job.table.points[2 * link]),
             *second = row_at(job.points, job.table.points[2 * link + 1]);
        real *low = row_at(job.pairs, job.is_split ? 2 * link : link),
             *high = job.is_split ? row_at(job.pairs, 2 * link + 1) : low + VEC_REALS;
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

/* ---- Along rows. Each last vector slides back over its neighbour. ---- */

TK_INLINE vec factors_at(tk_factors factors, uint64_t k) {
    const vec fine = vec_load(factors.fine + k % TK_FINE_FACTORS * PAIR_BYTES);
    return factors.coarse
               ? vec_multiply_by(fine, (const real *)factors.coarse + k / TK_FINE_FACTORS * 2)
               : fine;
}

TK_INLINE void reorder_as(tk_row_step job, bool to_points) {
    const int64_t n = job.length, half = n / 2;
    const real sign = (real)job.sign;
    for (int64_t line = 0; line < job.lines; line++) {
        real *points = row_at(job.points, line), *work = row_at(job.work, line);
        for (int64_t next = 0; next < half; next += VEC_REALS) {
            const int64_t i = tk_min(next, half - VEC_REALS);
            vec a, b;
            if (to_points) {
                vec_zip(vec_load(work + i), vec_reverse(vec_load(work + n - VEC_REALS - i)) * sign,
                        &a, &b);
                vec_store(points + 2 * i, a);
                vec_store(points + 2 * i + VEC_REALS, b);
            } else {
                vec_unzip(vec_load(points + 2 * i), vec_load(points + 2 * i + VEC_REALS), &a, &b);
                vec_store(work + i, a);
                vec_store(work + n - VEC_REALS - i, vec_reverse(b) * sign);
            }
        }
        if (n % 2)
            *(to_points ? &points[n - 1] : &work[half]) = to_points ? work[half] : points[n - 1];
    }
}

TK_INLINE void rotate_as(tk_row_step job, bool to_points) {
    const int64_t n = job.length, half = n / 2;
    const real sign = (real)job.sign;
    for (int64_t line = 0; line < job.lines; line++) {
        real *points = row_at(job.points, line), *bins = row_at(job.work, line);
        for (int64_t next = 1; next <= half; next += VEC_REALS) {
            const int64_t k = tk_min(next, half + 1 - VEC_REALS);
            const vec first = factors_at(job.factors, (uint64_t)k),
                      second = factors_at(job.factors, (uint64_t)k + VEC_PAIRS);
            real *down = points + n - k - (VEC_REALS - 1);
            vec a, b;
            if (to_points) {
                vec_unzip(vec_complex_multiply(vec_load(bins + 2 * k), first),
                          vec_complex_multiply(vec_load(bins + 2 * k + VEC_REALS), second), &a, &b);
                vec_store(down, vec_reverse(b) * sign);
                vec_store(points + k, a);
            } else {
                vec_zip(vec_load(points + k), vec_reverse(vec_load(down)) * sign, &a, &b);
                vec_store(bins + 2 * k, vec_complex_multiply(a, vec_conjugate(first)));
                vec_store(bins + 2 * k + VEC_REALS, vec_complex_multiply(b, vec_conjugate(second)));
            }
        }
    }
}

/* Each pair takes its second part from the pair that is as far from the other end. */
TK_INLINE void cross_as(tk_row_step job, bool to_points) {
    const int64_t last = job.length / 2 - VEC_PAIRS;
    const vec signs = vec_pair(1, (real)job.sign);
    for (int64_t line = 0; line < job.lines; line++) {
        const real *src = row_at(to_points ? job.work : job.points, line);
        real *dst = row_at(to_points ? job.points : job.work, line);
        for (int64_t j = 0; j < last - j + VEC_PAIRS; j += VEC_PAIRS) {
            const int64_t at[] = {j, last - j};
            vec x[2], factors[2];
            TK_UNROLL
            for (int end = 0; end < 2; end++) {
                factors[end] = factors_at(job.factors, (uint64_t)at[end]);
                x[end] = vec_load(src + 2 * at[end]);
                x[end] = to_points ? vec_complex_multiply(x[end], factors[end]) : x[end];
            }
            TK_UNROLL
            for (int end = 0; end < 2; end++) {
                const vec crossed = vec_blend_parts(x[end], vec_reverse_pairs(x[!end])) * signs;
                vec_store(dst + 2 * at[end],
                          to_points ? crossed : vec_complex_multiply(crossed, factors[end]));
            }
        }
    }
}

static void reorder(const tk_row_step *job) {
    job->to_points ? reorder_as(*job, true) : reorder_as(*job, false);
}

static void rotate(const tk_row_step *job) {
    job->to_points ? rotate_as(*job, true) : rotate_as(*job, false);
}

static void cross(const tk_row_step *job) {
    job->to_points ? cross_as(*job, true) : cross_as(*job, false);
}

/* Returns the sign of cos(pi m / 4), for an odd m. */
TK_INLINE real sign_by_eighths(int64_t m) {
    return (real)(1 - (((m + 1) & 4) >> 1));
}

static void permute(const tk_row_step *job) {
    const int64_t n = job->length;
    const real odd_sign = (real)job->sign;
    for (int64_t line = 0; line < job->lines; line++) {
        real *restrict points = row_at(job->points, line), *restrict work = row_at(job->work, line);
        if (!job->to_points) {
            for (int64_t j = 0; j < n; j++) {
                const int64_t m = j % 2 ? 2 * (n - j) - 1 : 2 * j + 1;
                work[m < n ? m : m - n] =
                    sign_by_eighths(2 * j + 1) * (j % 2 ? odd_sign : 1) * points[j];
            }
        } else {
            for (int64_t k = 0, m = 0; 2 * k < n; k++, m += m + 8 < n ? 8 : 8 - n) {
                const int64_t odd = m % 2 ? m : m + n, eighths = (n & 7) * (odd & 7),
                              point = odd_sign < 0 ? n - 1 - odd / 2 : odd / 2;
                const real re = work[2 * k], im = work[2 * k + 1] * (real)(1 - (eighths & 2));
                points[n - 1 - point] = sign_by_eighths(2 - eighths) * (re - im);
                points[point] = sign_by_eighths(eighths) * (re + im);
            }
        }
    }
}

static void reflect(char *dst, const char *src, const char *addend, int64_t count, double factor) {
    for (int64_t next = 0; next < count; next += VEC_REALS) {
        const int64_t at = tk_min(next, count - VEC_REALS) * REAL_BYTES;
        const vec image = vec_reverse(vec_load(src - at + REAL_BYTES - VEC_BYTES)) * (real)factor;
        vec_store(dst + at, addend ? vec_load(addend + at) + image : image);
    }
}

const tk_cosine_kernels TK_TABLE(cosine) = {column_matrix, mix_columns, reorder, rotate,
                                            cross,         permute,     reflect};

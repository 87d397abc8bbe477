#include "checks.h"

#include "simd/dsp/cosine.h"
#include "simd/dsp/dsp.h"

static const tk_dsp_kernels *kernels_of(const variant *v) {
    return tk_dsp_kernels_for(v->simd, v->is_double);
}

static const tk_cosine_kernels *cosines_of(const variant *v) {
    return tk_cosine_kernels_for(v->simd, v->is_double);
}

/* Rows of `count` reals that start `apart` reals after each other. */
static tk_rows fenced_rows(const variant *v, int64_t rows, int64_t count, int64_t apart) {
    return (tk_rows){fenced(((rows - 1) * apart + count) * v->real_bytes, v->real),
                     apart * v->real_bytes};
}

static char *at(const variant *v, tk_rows rows, int64_t row, int64_t i) {
    return rows.first + row * rows.pitch + i * v->real_bytes;
}

static double old_real(const variant *v, tk_rows rows, int64_t row, int64_t i) {
    return creal(old_value(at(v, rows, row, i), v->real));
}

static void windows(const variant *v) {
    const bool adds = one_in(2);
    const int64_t rows = random_between(1, 5), count = random_between(1, 70),
                  apart = random_between(adds ? 1 : count, count + 3);
    const tk_rows window = fenced_rows(v, 1, count, 0);
    const tk_windowing job = {fenced_rows(v, rows, count, apart),
                              fenced_rows(v, rows, count, random_between(1, count + 3)),
                              window.first, rows, count};
    remember_fenced();
    (adds ? kernels_of(v)->overlap_add : kernels_of(v)->window)(&job);
    for (int64_t i = 0; i < rows * count; i++) {
        const int64_t index = i / count * apart + i % count;
        double sum = adds ? old_real(v, job.dst, 0, index) : 0;
        for (int64_t row = 0, j = index; row < rows && j >= 0; row++, j -= apart)
            sum += j < count ? old_real(v, job.src, row, j) * old_real(v, window, 0, j) : 0;
        want_value(at(v, job.dst, 0, index), v->real, sum, 40 * v->epsilon);
    }
}

static void weighted_sums(const variant *v) {
    const int64_t count = random_between(1, 20) * v->simd->vector_bytes / v->real_bytes,
                  terms = random_between(0, 9), period = one_in(2) ? random_between(1, 40) : 0,
                  row = period ? period + TK_WEIGHED_BYTES / v->real_bytes : 1;
    const tk_rows dst = fenced_rows(v, 1, count, 0), src = fenced_rows(v, 1, count + 30, 0),
                  weights = fenced_rows(v, terms + 1, row, row + 1);
    int64_t offsets[9];
    for (int64_t j = 0; j < terms; j++) {
        offsets[j] = random_between(0, 30) * v->real_bytes;
        for (int64_t i = period; period && i < row; i++)
            memcpy(at(v, weights, j, i), at(v, weights, j, i - period), (size_t)v->real_bytes);
    }
    remember_fenced();
    kernels_of(v)->weighted_sum(&(tk_weighted_sum){dst.first, src.first, weights.first, offsets,
                                                   weights.pitch, period, terms, count});
    for (int64_t i = 0; i < count; i++) {
        double sum = 0;
        for (int64_t j = 0; j < terms; j++)
            sum += old_real(v, weights, j, period ? i % period : 0) *
                   old_real(v, src, 0, i + offsets[j] / v->real_bytes);
        want_value(at(v, dst, 0, i), v->real, sum, 60 * v->epsilon);
    }
}

static void dots(const variant *v) {
    const int64_t channels = random_between(1, 2), reals = channels * random_between(0, 40),
                  count = random_between(1, 20), lanes = v->simd->vector_bytes / v->real_bytes;
    const tk_rows dst = fenced_rows(v, count, channels, channels * random_between(1, 2)),
                  src = fenced_rows(v, count, reals + lanes, channels * random_between(0, 9)),
                  weights = fenced_rows(v, 1, reals, 0);
    remember_fenced();
    kernels_of(v)->dots(&(tk_dots){dst.first, src.first, weights.first, dst.pitch, src.pitch, reals,
                                   channels, count});
    for (int64_t i = 0; i < count * channels; i++) {
        double sum = 0;
        for (int64_t j = i % channels; j < reals; j += channels)
            sum += old_real(v, weights, 0, j) * old_real(v, src, i / channels, j);
        want_value(at(v, dst, i / channels, i % channels), v->real, sum, 100 * v->epsilon);
    }
}

/* The two points of a step on a line, and then the two parts of its pair. */
static void addresses_of(const variant *v, const tk_mixing *job, int64_t step, int64_t line,
                         char *addresses[2][2]) {
    for (int64_t k = 0; k < 2; k++) {
        const int64_t point = job->table.points[2 * step + k];
        addresses[0][k] = at(v, job->points, point, line);
        addresses[1][k] = job->is_split ? at(v, job->pairs, 2 * step + k, line)
                                        : at(v, job->pairs, step, 2 * line + k);
    }
}

static void mixings(const variant *v) {
    const bool is_split = one_in(2);
    const int64_t steps = random_between(1, 8), n = 2 * steps,
                  lines = random_between(1, 3) * v->simd->vector_bytes / v->real_bytes;
    int32_t order[16];
    int64_t points[16];
    random_permutation((int32_t)n, order);
    for (int64_t i = 0; i < n; i++)
        points[i] = order[i];
    const tk_rows matrices = fenced_rows(v, steps, 4, 4);
    const int64_t rows = n, count = lines, joined = is_split ? 1 : 2;
    tk_lookahead ahead = tk_idle_lookahead();
    const tk_mixing job = {.points = fenced_rows(v, rows, count, count + 3),
                           .pairs = fenced_rows(v, rows / joined, count * joined, 2 * count + 1),
                           .table = {steps, points, matrices.first},
                           .lines = lines,
                           .is_split = is_split,
                           .to_points = one_in(2),
                           .ahead = &ahead};
    remember_fenced();
    cosines_of(v)->mix_columns(&job);
    for (int64_t i = 0; i < steps * lines; i++) {
        char *addresses[2][2];
        addresses_of(v, &job, i / lines, i % lines, addresses);
        char **from = addresses[job.to_points], **to = addresses[!job.to_points];
        for (int64_t k = 0; k < 2; k++)
            want_value(to[k], v->real,
                       old_real(v, matrices, i / lines, 2 * k) * old_value(from[0], v->real) +
                           old_real(v, matrices, i / lines, 2 * k + 1) *
                               old_value(from[1], v->real),
                       10 * v->epsilon);
    }
}

static void column_matrices(const variant *v) {
    const int64_t n = random_between(1, TK_LARGEST_COLUMN_MATRIX),
                  lines = random_between(1, 3) * v->simd->vector_bytes / v->real_bytes;
    const tk_rows src = fenced_rows(v, n, lines, lines + 1),
                  entries = fenced_rows(v, n, TK_LARGEST_COLUMN_MATRIX, TK_LARGEST_COLUMN_MATRIX);
    tk_lookahead ahead = tk_idle_lookahead();
    const tk_column_matrix job = {one_in(2) ? src : fenced_rows(v, n, lines, lines),
                                  src,
                                  entries.first,
                                  n,
                                  lines,
                                  random_real(),
                                  &ahead};
    remember_fenced();
    cosines_of(v)->column_matrix(&job);
    for (int64_t i = 0; i < n * lines; i++) {
        double sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += job.scale * old_real(v, entries, j, i / lines) * old_real(v, src, j, i % lines);
        want_value(at(v, job.dst, i / lines, i % lines), v->real, sum, 100 * v->epsilon);
    }
}

/* Checks complex number k of work against its two points, in whichever direction the job went. */
static void want_linked(const variant *v, const tk_row_step *job, int64_t line, int64_t k,
                        int64_t first, int64_t second, bool undoes_factor) {
    value factor = old_value(job->factors.fine + k % TK_FINE_FACTORS * v->pair_bytes, v->pair);
    factor *= job->factors.coarse ? old_value(job->factors.coarse, v->pair) : 1;
    const value z = factor * old_value(at(v, job->work, line, 2 * k), v->pair);
    if (!job->to_points) {
        want_value(at(v, job->work, line, 2 * k), v->pair,
                   (undoes_factor ? conj(factor) : factor) *
                       (old_real(v, job->points, line, first) +
                        I * job->sign * old_real(v, job->points, line, second)),
                   20 * v->epsilon);
        return;
    }
    want_value(at(v, job->points, line, first), v->real, creal(z), 20 * v->epsilon);
    if (second != first)
        want_value(at(v, job->points, line, second), v->real, job->sign * cimag(z),
                   20 * v->epsilon);
}

static void row_steps(const variant *v) {
    enum { REORDER, ROTATE, CROSS } kind = (int)random_between(REORDER, CROSS);
    int64_t n = 2 * v->simd->vector_bytes / v->real_bytes + random_between(0, 50);
    n += kind == CROSS && n % 2;
    const int64_t lines = random_between(1, 2), reals = kind == ROTATE ? n / 2 * 2 + 2 : n;
    const tk_row_step job = {fenced_rows(v, lines, n, n + 1),
                             fenced_rows(v, lines, reals, reals + 2),
                             lines,
                             n,
                             one_in(2) ? 1 : -1,
                             one_in(2),
                             {fenced(reals * v->real_bytes, v->real),
                              one_in(2) ? fenced(v->pair_bytes, v->real) : NULL}};
    const tk_cosine_kernels *kernels = cosines_of(v);
    remember_fenced();
    (kind == REORDER ? kernels->reorder : kind == ROTATE ? kernels->rotate : kernels->cross)(&job);
    for (int64_t i = 0; i < lines * n; i++) {
        const int64_t line = i / n, j = i % n, moved = j % 2 ? n - 1 - j / 2 : j / 2;
        if (kind == REORDER)
            want_value(job.to_points ? at(v, job.points, line, j) : at(v, job.work, line, moved),
                       v->real,
                       (j % 2 ? job.sign : 1) * (job.to_points ? old_real(v, job.work, line, moved)
                                                               : old_real(v, job.points, line, j)),
                       0);
        else if (kind == ROTATE && j > 0 && 2 * j <= n)
            want_linked(v, &job, line, j, j, n - j, true);
        else if (kind == CROSS && 2 * j < n)
            want_linked(v, &job, line, j, 2 * j, n - 1 - 2 * j, false);
    }
}

/* With a DFT by the definition between them, the two steps are a transform of type 4. */
static void permutations(const variant *v) {
    const int64_t n = 2 * random_between(4, 20) + 1;
    const bool is_sine = one_in(2);
    const tk_rows x = fenced_rows(v, 1, n, 0), samples = fenced_rows(v, 1, n, 0),
                  bins = fenced_rows(v, 1, n + 1, 0), y = fenced_rows(v, 1, n, 0);
    cosines_of(v)->permute(&(tk_row_step){x, samples, 1, n, is_sine ? -1 : 1, false});
    for (int64_t k = 0; 2 * k < n; k++) {
        value sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += (double)decode(at(v, samples, 0, j), v->real) *
                   cexp(-2 * M_PI * I * (double)(j * k % n) / (double)n);
        put_value(at(v, bins, 0, 2 * k), v->pair, sum);
    }
    remember_fenced();
    cosines_of(v)->permute(&(tk_row_step){y, bins, 1, n, is_sine ? -1 : 1, true});
    for (int64_t k = 0; k < n; k++) {
        double sum = 0;
        for (int64_t j = 0; j < n; j++)
            sum += old_real(v, x, 0, j) *
                   (is_sine ? sin : cos)(M_PI * (double)((2 * j + 1) * (2 * k + 1) % (8 * n)) /
                                         (double)(4 * n));
        want_value(at(v, y, 0, k), v->real, M_SQRT2 * sum, 200 * v->epsilon);
    }
}

static void reflections(const variant *v) {
    const int64_t count = v->simd->vector_bytes / v->real_bytes + random_between(0, 40);
    const tk_rows dst = fenced_rows(v, 1, count, 0), src = fenced_rows(v, 1, count, 0),
                  addend = fenced_rows(v, 1, count, 0);
    const bool adds = one_in(2);
    remember_fenced();
    cosines_of(v)->reflect(dst.first, at(v, src, 0, count - 1), adds ? addend.first : NULL, count,
                           -1);
    for (int64_t i = 0; i < count; i++)
        want_value(at(v, dst, 0, i), v->real,
                   (adds ? old_real(v, addend, 0, i) : 0) - old_real(v, src, 0, count - 1 - i),
                   2 * v->epsilon);
}

_Static_assert(KERNELS_IN(tk_dsp_kernels) == 4 && KERNELS_IN(tk_cosine_kernels) == 7,
               "a kernel lacks a check");

const kernel_check dsp_checks[] = {{"windows", windows},
                                   {"weighted sums", weighted_sums},
                                   {"dots", dots},
                                   {"column matrices", column_matrices},
                                   {"mixings", mixings},
                                   {"reorder, rotate and cross", row_steps},
                                   {"permute", permutations},
                                   {"reflect", reflections},
                                   {0}};

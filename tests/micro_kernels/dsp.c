#include "checks.h"

#include "simd/dsp/dsp.h"

static const tk_dsp_kernels *kernels_of(const variant *v) {
    return tk_dsp_kernels_for(v->simd, v->is_double);
}

/* Rows of `count` reals that start `apart` reals after each other. */
static tk_rows fenced_rows(const variant *v, int64_t rows, int64_t count, int64_t apart) {
    return (tk_rows){fenced(((rows - 1) * apart + count) * v->real_bytes, v->real),
                     apart * v->real_bytes};
}

static char *place(const variant *v, tk_rows rows, int64_t row, int64_t i) {
    return rows.first + row * rows.pitch + i * v->real_bytes;
}

static double old_real(const variant *v, tk_rows rows, int64_t row, int64_t i) {
    return creal(old_value(place(v, rows, row, i), v->real));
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
        const int64_t at = i / count * apart + i % count;
        double sum = adds ? old_real(v, job.dst, 0, at) : 0;
        for (int64_t row = 0, j = at; row < rows && j >= 0; row++, j -= apart)
            sum += j < count ? old_real(v, job.src, row, j) * old_real(v, window, 0, j) : 0;
        want_value(place(v, job.dst, 0, at), v->real, sum, 40 * v->epsilon);
    }
}

static void weighted_sums(const variant *v) {
    const int64_t rows = random_between(1, 10), count = random_between(1, one_in(2) ? 20 : 300),
                  terms = random_between(1, 9), step = random_between(1, 20);
    const tk_weighted_sum job = {
        .dst = fenced_rows(v, rows, count, count + random_between(0, 3)),
        .src = fenced_rows(v, rows, count + (terms - 1) * step, random_between(0, 30)),
        .weights = fenced_rows(v, rows, terms, one_in(2) ? terms : 0),
        .run_step = step * v->real_bytes,
        .terms = terms,
        .rows = rows,
        .count = count,
        .scale = random_real(),
        .adds = one_in(2)};
    remember_fenced();
    kernels_of(v)->weighted_sum(&job);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < count; i++) {
            double sum = job.adds ? old_real(v, job.dst, row, i) : 0;
            for (int64_t j = 0; j < terms; j++)
                sum += job.scale * old_real(v, job.weights, row, j) *
                       old_real(v, job.src, row, i + j * step);
            want_value(place(v, job.dst, row, i), v->real, sum, 60 * v->epsilon);
        }
    }
}

/* The two points of a step on a line, and then the two parts of its pair. */
static void places_of(const variant *v, const tk_mixing *job, bool on_rows, int64_t step,
                      int64_t line, char *places[2][2]) {
    for (int64_t k = 0; k < 2; k++) {
        const int64_t point = job->table.points[2 * step + k];
        places[0][k] = place(v, job->points, on_rows ? line : point, on_rows ? point : line);
        places[1][k] = on_rows         ? place(v, job->pairs, line, 2 * step + k)
                       : job->is_split ? place(v, job->pairs, 2 * step + k, line)
                                       : place(v, job->pairs, step, 2 * line + k);
    }
}

static void mixings(const variant *v) {
    const bool on_rows = one_in(2), is_split = !on_rows && one_in(2);
    const int64_t steps = random_between(1, 8), n = 2 * steps,
                  lines =
                      random_between(1, 3) * (on_rows ? 1 : v->simd->vector_bytes / v->real_bytes);
    int32_t order[16];
    int64_t points[16];
    random_permutation((int32_t)n, order);
    for (int64_t i = 0; i < n; i++)
        points[i] = order[i];
    const tk_rows matrices = fenced_rows(v, steps, 4, 4);
    const int64_t rows = on_rows ? lines : n, count = on_rows ? n : lines,
                  joined = on_rows || is_split ? 1 : 2;
    tk_lookahead ahead = tk_idle_lookahead();
    const tk_mixing job = {.points = fenced_rows(v, rows, count, count + 3),
                           .pairs = fenced_rows(v, rows / joined, count * joined, 2 * count + 1),
                           .table = {steps, points, matrices.first},
                           .lines = lines,
                           .is_split = is_split,
                           .to_points = one_in(2),
                           .ahead = &ahead};
    remember_fenced();
    (on_rows ? kernels_of(v)->mix_rows : kernels_of(v)->mix_columns)(&job);
    for (int64_t i = 0; i < steps * lines; i++) {
        char *places[2][2];
        places_of(v, &job, on_rows, i / lines, i % lines, places);
        char **from = places[job.to_points], **to = places[!job.to_points];
        for (int64_t k = 0; k < 2; k++)
            want_value(to[k], v->real,
                       old_real(v, matrices, i / lines, 2 * k) * old_value(from[0], v->real) +
                           old_real(v, matrices, i / lines, 2 * k + 1) *
                               old_value(from[1], v->real),
                       10 * v->epsilon);
    }
}

_Static_assert(KERNELS_IN(tk_dsp_kernels) == 5, "a kernel lacks a check");

const kernel_check dsp_checks[] = {
    {"windows", windows}, {"weighted sums", weighted_sums}, {"mixings", mixings}, {0}};

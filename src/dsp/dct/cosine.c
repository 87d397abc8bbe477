/* Cosine and sine transforms as plans that a pass can run, on rows or on columns. */
#include "dsp/dct/cosine.h"

#include "fft/engine.h"
#include "fft/tiles.h"

#include <math.h>

enum { LONGEST_BY_MATRIX = 16 };

typedef struct cosine {
    tk_dft dft;
    const tk_dsp_kernels *kernels;
    const tk_dft *inner;
    tk_cosine_core core;
    tk_mixing_table before, after;
    int64_t pair_rows; /* or on rows, the pairs in each */
    char *matrix;
} cosine;

static cosine *new_cosine(tk_planner *planner, tk_dft_spec spec,
                          void (*run)(const tk_dft *dft, const tk_dft_job *job)) {
    cosine *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (self)
        self->kernels = tk_dsp_kernels_for(spec.simd, planner->is_double);
    return self;
}

/* ---- Short lines, by their matrix ---- */

static void run_matrix(const tk_dft *dft, const tk_dft_job *job) {
    const cosine *self = (const cosine *)dft;
    const bool is_rows = tk_is_rows(dft->form);
    const int64_t n = dft->length, rows = is_rows ? job->lines : n,
                  count = is_rows ? n : job->lines;
    tk_rows src = job->src;
    if (src.first == job->dst.first) {
        src = (tk_rows){job->memory, count * dft->width};
        job->machine->simd->move->copy_strided(src.first, src.pitch, job->src.first, job->src.pitch,
                                               rows, src.pitch);
    }
    const tk_rows matrix = {self->matrix, n * dft->width}, runs = is_rows ? matrix : src;
    self->kernels->weighted_sum(&(tk_weighted_sum){.dst = job->dst,
                                                   .src = {runs.first, 0},
                                                   .weights = is_rows ? src : matrix,
                                                   .run_step = runs.pitch,
                                                   .terms = n,
                                                   .rows = rows,
                                                   .count = count,
                                                   .scale = job->scale});
    tk_look_ahead(job->ahead, rows * count * dft->width);
}

static const tk_dft *build_matrix(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    const int64_t n = spec.length;
    const bool is_rows = tk_is_rows(spec.form);
    while (is_rows && spec.simd->below && spec.simd->below->vector_bytes >= n * planner->width / 2)
        spec.simd = spec.simd->below;
    char *matrix = tk_new_table(planner, (n * n + 1) / 2);
    cosine *self = new_cosine(planner, spec, run_matrix);
    if (!self)
        return NULL;
    double entries[LONGEST_BY_MATRIX * LONGEST_BY_MATRIX] = {0};
    for (int64_t i = 0; i < n * n; i++)
        entries[i] = tk_cosine_entry(c, n, is_rows ? i % n : i / n, is_rows ? i / n : i % n);
    for (int64_t i = 0; i < n * n; i += 2)
        tk_put(planner, matrix, i / 2, (tk_complex){entries[i], entries[i + 1]});
    self->matrix = matrix;
    self->dft.bytes_per_line = n * self->dft.width;
    return &self->dft;
}

/* ---- Between two mixings ---- */

/* Scratch holds pairs, and for real columns also their samples, two rows for each pair. */
static void run_mixed(const tk_dft *dft, const tk_dft_job *job) {
    const cosine *self = (const cosine *)dft;
    const tk_dft *inner = self->inner;
    const bool is_rows = tk_is_rows(dft->form), is_split = inner->form == TK_REAL_COLUMNS,
               to_real = self->core.to_real;
    const int64_t group = is_rows ? dft->group : job->lines;
    const tk_rows pairs = {job->memory, is_rows ? tk_padded_pitch(self->pair_rows * inner->width)
                                                : group * inner->width};
    char *rest = tk_rows_from(pairs, is_rows ? group : self->pair_rows).first;
    const tk_rows samples = is_split ? (tk_rows){rest, pairs.pitch / 2} : pairs;
    tk_dft_job step = tk_step_of(job, to_real ? samples : pairs, to_real ? pairs : samples,
                                 rest + (is_split ? self->pair_rows * pairs.pitch : 0));
    step.to_real = to_real;
    step.sign = to_real ? 1 : -1;
    step.dc_nyquist_scale = job->scale;
    step.scale = to_real ? job->scale / 2 : job->scale; /* as in tk_fft_take_adjoint */
    void (*mix)(const tk_mixing *) = is_rows ? self->kernels->mix_rows : self->kernels->mix_columns;
    for (int64_t line = 0; line < job->lines; line += group) {
        step.lines = tk_min(group, job->lines - line);
        mix(&(tk_mixing){tk_rows_from(job->src, line), step.src, self->before, step.lines,
                         is_split && !to_real, false, job->ahead});
        /* The last pair of an odd length lacks a sample, and 0 must not meet NaN there. */
        if (to_real && is_split && dft->length % 2)
            memset(tk_rows_from(samples, dft->length).first, 0, (size_t)samples.pitch);
        inner->run(inner, &step);
        for (int64_t i = 0; to_real && is_rows && dft->length % 2 && i < step.lines; i++)
            memset(tk_rows_from(samples, i).first + dft->length * dft->width, 0,
                   (size_t)dft->width);
        mix(&(tk_mixing){tk_rows_from(job->dst, line), step.dst, self->after, step.lines,
                         is_split && to_real, true, job->ahead});
    }
}

static tk_dft_spec inner_of(tk_planner *planner, tk_dft_spec spec, tk_cosine_core core) {
    if (tk_is_rows(spec.form))
        return (tk_dft_spec){core.length, spec.simd,
                             core.is_complex ? TK_COMPLEX_ROWS : TK_REAL_ROWS, spec.lines};
    const tk_dft_spec in_pairs =
        tk_part_of(spec, core.is_complex ? TK_COMPLEX_COLUMNS : TK_PAIRED_COLUMNS, core.length);
    return core.is_complex || tk_choose(planner, in_pairs).method
               ? in_pairs
               : tk_part_of(spec, TK_REAL_COLUMNS, core.length);
}

static const tk_dft *build_mixed(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    const tk_cosine_core core = tk_core_of(c, spec.length);
    const tk_dft *inner = tk_build(planner, inner_of(planner, spec, core));
    const tk_mixing_table before = tk_new_mixing_table(planner, c, spec.length, false),
                          after = tk_new_mixing_table(planner, c, spec.length, true);
    cosine *self = new_cosine(planner, spec, run_mixed);
    if (!self)
        return NULL;
    self->inner = inner;
    self->core = core;
    self->before = before;
    self->after = after;
    self->pair_rows = core.is_complex ? core.length : core.length / 2 + 1;
    const int64_t pair_bytes = self->pair_rows * planner->width;
    if (tk_is_rows(spec.form)) {
        self->dft.group = inner->group;
        self->dft.fixed_bytes =
            inner->group * tk_padded_pitch(pair_bytes) + tk_dft_bytes(inner, inner->group, 1);
        self->dft.bytes_per_helper = inner->bytes_per_helper;
    } else {
        self->dft.fixed_bytes = inner->fixed_bytes;
        self->dft.bytes_per_line =
            (pair_bytes << (inner->form == TK_REAL_COLUMNS)) + inner->bytes_per_line;
    }
    return &self->dft;
}

/* ---- Rows as columns, on which mixing is vector code ---- */

static void run_transposed(const tk_dft *dft, const tk_dft_job *job) {
    const tk_dft *columns = ((const cosine *)dft)->inner;
    tk_dft_job step = *job;
    step.dst = step.src = (tk_rows){job->memory, dft->group * dft->width};
    step.lines = dft->group;
    step.memory += tk_aligned_size(dft->length * step.src.pitch);
    for (int64_t line = 0; line < job->lines; line += dft->group) {
        const int64_t lines = tk_min(dft->group, job->lines - line);
        dft->kernels.columns->from_rows(&(tk_transposition){tk_rows_from(job->src, line), step.src,
                                                            lines, dft->group - lines, dft->length,
                                                            true, job->ahead});
        columns->run(columns, &step);
        dft->kernels.columns->to_rows(&(tk_transposition){tk_rows_from(job->dst, line), step.src,
                                                          lines, 0, dft->length, true, job->ahead});
    }
}

static tk_dft_spec columns_of(tk_dft_spec spec) {
    return tk_part_of(spec, TK_REAL_TO_REAL_COLUMNS, spec.length);
}

static const tk_dft *build_transposed(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    const tk_dft *columns = build_mixed(planner, columns_of(spec), c);
    cosine *self = new_cosine(planner, spec, run_transposed);
    if (!self)
        return NULL;
    self->inner = columns;
    self->dft.group = columns->group;
    self->dft.fixed_bytes = tk_aligned_size(spec.length * columns->group * columns->width) +
                            tk_dft_bytes(columns, columns->group, 1);
    return &self->dft;
}

/* ---- Choosing ---- */

static double cost_as_columns(tk_planner *planner, tk_dft_spec spec, tk_cosine_core core) {
    if (core.length >= TK_LONGEST_COLUMNS)
        return INFINITY;
    const int64_t pairs = spec.length / 2, group = 2 * tk_lanes(planner, spec);
    return (tk_cost(planner, inner_of(planner, columns_of(spec), core)) +
            tk_sweep_cost(planner, spec, pairs, 10) +
            4 * tk_cache_cost(planner, pairs, 3 * pairs * group * planner->width)) *
           tk_waste(spec.lines, group);
}

static const tk_dft *build_any(tk_planner *planner, tk_dft_spec spec, int64_t choices) {
    const tk_cosine c = *(const tk_cosine *)(intptr_t)choices;
    if (spec.length <= LONGEST_BY_MATRIX)
        return build_matrix(planner, spec, c);
    const tk_cosine_core core = tk_core_of(c, spec.length);
    planner->methods = tk_methods_for(planner, core.length);
    const double cycles_to_mix_a_point = 3.5;
    return tk_is_rows(spec.form) && cost_as_columns(planner, spec, core) <
                                        tk_cost(planner, inner_of(planner, spec, core)) +
                                            cycles_to_mix_a_point * (double)spec.length
               ? build_transposed(planner, spec, c)
               : build_mixed(planner, spec, c);
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, const uint8_t *choices) {
    static const tk_method method = {"cosine", NULL, build_any};
    return tk_build_by(planner, &method, spec, (intptr_t)choices);
}

tk_recipe tk_recipe_for(tk_cosine c) {
    tk_recipe recipe = {.build = build};
    memcpy(recipe.choices, &c, sizeof c);
    return recipe;
}

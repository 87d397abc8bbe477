/* Rows that are short, or awkward in length, are transposed and taken as columns. */
#include "fft/methods/methods.h"

enum { TILE_BYTES = 4 * TK_KIB }; /* very short rows come many at a time */

typedef struct transposed_rows {
    tk_dft dft;
    const tk_dft *columns;
    int64_t signal_length, bins; /* in elements of the transposition */
    int64_t tile_bytes;
} transposed_rows;

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const transposed_rows *self = (const transposed_rows *)dft;
    const tk_dft *columns = self->columns;
    const bool is_real = columns->form == TK_REAL_COLUMNS;
    tk_dft_job step = *job;
    step.memory += self->tile_bytes;
    for (int64_t line = 0; line < job->lines; line += dft->group) {
        const int64_t lines = tk_min(dft->group, job->lines - line);
        step.lines = (lines + columns->group - 1) & -columns->group;
        const int64_t pitch = step.lines * dft->width;
        tk_transposition signal = {.columns = {job->memory, pitch >> is_real},
                                   .lines = lines,
                                   .length = self->signal_length,
                                   .is_real = is_real,
                                   .ahead = job->ahead};
        tk_transposition bins = {.columns = {job->memory, pitch},
                                 .lines = lines,
                                 .length = self->bins,
                                 .ahead = job->ahead};
        tk_transposition *in = job->to_real ? &bins : &signal,
                         *out = job->to_real ? &signal : &bins;
        in->rows = tk_rows_from(job->src, line);
        in->spare_lines = step.lines - lines;
        out->rows = tk_rows_from(job->dst, line);
        step.src = in->columns;
        step.dst = out->columns;
        dft->kernels.columns->from_rows(in);
        columns->run(columns, &step);
        dft->kernels.columns->to_rows(out);
    }
}

static tk_dft_spec columns_of(tk_dft_spec spec) {
    return tk_part_of(spec,
                      spec.form == TK_COMPLEX_ROWS ? TK_COMPLEX_COLUMNS
                      : spec.length % 2 == 0       ? TK_PAIRED_COLUMNS
                                                   : TK_REAL_COLUMNS,
                      spec.length);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (!tk_is_rows(spec.form))
        return;
    const tk_dft_spec columns = columns_of(spec);
    const int64_t lanes = tk_lanes(planner, spec),
                  group = lanes << (columns.form == TK_REAL_COLUMNS);
    const int64_t points = spec.form == TK_REAL_ROWS ? spec.length / 2 + 1 : spec.length;
    /* Rows shorter than a vector are moved an element at a time. */
    const double moving = points < lanes ? 2.5 * (double)(spec.length + points)
                                         : tk_sweep_cost(planner, spec, points, lanes > 4 ? 5 : 4) *
                                               tk_waste(points, lanes);
    tk_offer(best, 0,
             (tk_cost(planner, columns) + moving +
              2 * tk_cache_cost(planner, points, 3 * points * group * planner->width)) *
                     tk_waste(spec.lines, group) +
                 100.0 / spec.lines);
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_dft *columns = tk_build(planner, columns_of(spec));
    transposed_rows *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->columns = columns;
    self->signal_length = spec.length >> (columns->form == TK_PAIRED_COLUMNS);
    self->bins = spec.form == TK_REAL_ROWS ? spec.length / 2 + 1 : spec.length;
    const int64_t group_bytes = self->bins * columns->group * planner->width;
    const int64_t groups = tk_max(TILE_BYTES / group_bytes, 1);
    self->dft.group = groups * columns->group;
    self->tile_bytes = tk_aligned_size(groups * group_bytes);
    self->dft.fixed_bytes = self->tile_bytes + tk_dft_bytes(columns, self->dft.group, 1);
    return &self->dft;
}

const tk_method tk_transposed_rows = {"transposed", propose, build};

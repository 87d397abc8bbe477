/* A complex row that fits the cache. Its head, the first level of butterflies, runs along the row
 * and leaves one column for each of its outputs. Bin k of column q is bin radix k + q of the row,
 * so transforming the columns into dst puts every bin in its place. */
#include "fft/methods/methods.h"

enum {
    LONGEST_BYTES = 512 * TK_KIB,
    GROUP_BYTES = 8 * TK_KIB /* short rows go through each step together, to share its overhead */
};

typedef struct headed_rows {
    tk_dft dft;
    const tk_dft *columns;
    int32_t radix;
    tk_twiddles twiddles;
    int64_t vector_step, line_step; /* in scratch */
} headed_rows;

/* Each vector of columns is finished by itself, in a piece of scratch that is all its own. */
static void run(const tk_dft *dft, const tk_dft_job *job) {
    const headed_rows *self = (const headed_rows *)dft;
    const tk_dft *columns = self->columns;
    const int64_t lanes = columns->group;
    tk_head head = {.dst = {job->memory, self->line_step},
                    .point_step = lanes * dft->width,
                    .vector_step = self->vector_step,
                    .count = columns->length,
                    .twiddles = self->twiddles.by_sign[job->sign > 0],
                    .radix = self->radix,
                    .sign = job->sign,
                    .ahead = job->ahead};
    tk_dft_job step =
        tk_step_of(job, (tk_rows){NULL, self->radix * dft->width}, (tk_rows){NULL, head.point_step},
                   tk_rows_from(head.dst, dft->group).first);
    step.lines = lanes;
    step.scale = job->scale;
    for (int64_t line = 0; line < job->lines; line += head.lines) {
        head.lines = tk_min(dft->group, job->lines - line);
        head.src = tk_rows_from(job->src, line);
        dft->kernels.butterflies->head(&head);
        step.src.first = head.dst.first;
        for (int64_t q = 0; q < self->radix; q += lanes, step.src.first += self->vector_step) {
            step.dst.first =
                tk_rows_from(job->dst, line).first + tk_min(q, self->radix - lanes) * dft->width;
            tk_run_blocks(columns, &step, head.lines, self->line_step, job->dst.pitch);
        }
    }
}

static int64_t group_of(const tk_planner *planner, tk_dft_spec spec) {
    return tk_clamp(GROUP_BYTES / (spec.length * planner->width), 1, spec.lines);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length, lanes = tk_lanes(planner, spec), bytes = n * planner->width;
    if (spec.form != TK_COMPLEX_ROWS || bytes > LONGEST_BYTES)
        return;
    for (int64_t radix = tk_max(lanes, 2); radix <= TK_LARGEST_UNROLLED_RADIX; radix++) {
        const int64_t count = n / radix;
        if (count * radix != n || count < lanes)
            continue;
        const double vectors = (double)tk_ceil_div(radix, lanes);
        const double cycles =
            tk_butterfly_cycles(radix) + 1 + (lanes > 4 ? 2 : 1) * tk_waste(radix, lanes);
        tk_offer(best, radix,
                 tk_sweep_cost(planner, spec, n, cycles) * tk_waste(count, lanes) +
                     2 * tk_cache_cost(planner, n, 4 * bytes) +
                     (20 + 50 * vectors) / (double)group_of(planner, spec) +
                     vectors * (double)lanes *
                         tk_cost(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, count)));
    }
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t radix) {
    const int64_t count = spec.length / radix, lanes = tk_lanes(planner, spec);
    const tk_dft *columns = tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, count));
    const tk_twiddles twiddles = tk_new_twiddles(planner, (count + lanes) * (radix - 1));
    headed_rows *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    int64_t index = 0;
    for (int64_t next = 0; next < count; next += lanes)
        for (int64_t q = 1; q < radix; q++)
            for (int64_t lane = 0; lane < lanes; lane++)
                tk_put_twiddle(planner, twiddles, index++,
                               tk_root((tk_min(next, count - lanes) + lane) * q, spec.length));
    self->columns = columns;
    self->radix = (int32_t)radix;
    self->twiddles = twiddles;
    self->vector_step = tk_padded_pitch(count * lanes * planner->width);
    self->line_step = tk_ceil_div(radix, lanes) * self->vector_step;
    self->dft.group = group_of(planner, spec);
    self->dft.fixed_bytes = self->dft.group * self->line_step + tk_dft_bytes(columns, lanes, 1);
    return &self->dft;
}

const tk_method tk_headed_rows = {"headed row", propose, build};

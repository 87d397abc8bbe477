/* What the methods share whose rows are all one kernel. */
#include "fft/methods/methods.h"

enum {
    BYTES_AHEAD = 4000,
    BYTES_BETWEEN_LOOKS = 2 * TK_KIB,
    /* Of the rows that a method on top of this one should take through its steps at once. */
    GROUP_BYTES = 8 * TK_KIB
};

static tk_pair pair_of(const tk_dft *dft, double first, double second) {
    return dft->is_double ? (tk_pair){.in_double = {first, second}}
                          : (tk_pair){.in_float = {(float)first, (float)second}};
}

tk_line_fn tk_line_job_of(const tk_dft *dft, const tk_dft_job *job, tk_line_job *line_job) {
    const tk_line_kind kind = dft->form != TK_REAL_ROWS ? TK_C2C : job->to_real ? TK_C2R : TK_R2C;
    const int32_t sign = dft->form == TK_REAL_TO_REAL_ROWS ? -1 : job->sign;
    const double scale = dft->untangles && !job->to_real ? job->scale / 2 : job->scale,
                 weight =
                     job->dc_nyquist_scale == job->scale ? 1 : job->dc_nyquist_scale / job->scale;
    const int64_t lines_ahead = job->is_cold ? BYTES_AHEAD / (dft->length * dft->width) + 1 : 0;
    *line_job = (tk_line_job){.tables = dft->tables,
                              .lines = job->lines,
                              .src_pitch = job->src.pitch,
                              .dst_pitch = job->dst.pitch,
                              .src_step = dft->width,
                              .dst_step = dft->width,
                              .src_ahead = (uintptr_t)(lines_ahead * job->src.pitch),
                              .dst_ahead = (uintptr_t)(lines_ahead * job->dst.pitch),
                              .scale = pair_of(dft, scale, -sign * scale),
                              .opposite_scale = pair_of(dft, scale, sign * scale),
                              .dc_nyquist_weight = pair_of(dft, weight, 0),
                              .conjugates = sign > 0 && !dft->untangles,
                              .scales = (sign > 0 || scale != 1) && !dft->untangles};
    return dft->line_kernels ? dft->line_kernels[kind] : NULL;
}

/* Line kernels take no lookahead. So where the job has one, they get a few lines at a time, and it
 * fetches in between. */
static void run(const tk_dft *dft, const tk_dft_job *job) {
    tk_line_job some;
    const tk_line_fn kernel = tk_line_job_of(dft, job, &some);
    const int64_t line_bytes = dft->length * dft->width,
                  most = job->ahead->steps > 0 ? BYTES_BETWEEN_LOOKS / line_bytes + 1 : job->lines;
    for (int64_t line = 0; line < job->lines; line += some.lines) {
        some.lines = tk_min(most, job->lines - line);
        tk_look_ahead(job->ahead, some.lines * line_bytes);
        (void)kernel(&some, tk_rows_from(job->src, line).first, tk_rows_from(job->dst, line).first,
                     job->memory);
    }
}

tk_dft *tk_new_line_dft(tk_planner *planner, tk_dft_spec spec, const tk_line_fn *kernels,
                        tk_line_tables tables, bool untangles) {
    tk_dft *dft = tk_new_dft(planner, spec, sizeof *dft, run);
    if (dft) {
        dft->line_kernels = kernels;
        dft->tables = tables;
        dft->tables.length = tables.length ? tables.length : spec.length;
        dft->untangles = untangles;
        dft->group = tk_clamp(GROUP_BYTES / (spec.length * planner->width), 1, spec.lines);
    }
    return dft;
}

char *tk_new_factors(tk_planner *planner, int64_t lanes, int64_t vectors) {
    return tk_new_table(planner, 2 * lanes * vectors);
}

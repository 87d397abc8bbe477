/* Real rows of odd length, as complex ones. */
#include "fft/planner.h"

typedef struct odd_rows {
    tk_dft dft;
    const tk_dft *rows;
    int64_t pitch; /* in scratch */
} odd_rows;

/* A bin and its mirror image add up to twice the real part of either, so bins are doubled and not
 * mirrored. The imaginary part of bin 0 is not read, since a caller need not have written it. */
static void to_complex(const odd_rows *self, const tk_dft_job *job, char *dst, const char *src) {
    const tk_row_kernels *kernels = self->dft.kernels.rows;
    const int64_t n = self->dft.length, bins = n / 2 + 1;
    if (!job->to_real) {
        kernels->from_reals(dst, src, n);
        return;
    }
    kernels->scale(dst + self->dft.width, src + self->dft.width, bins - 1, 2 * job->scale);
    tk_set_first_bin(&self->dft, dst, src, job->dc_nyquist_scale);
    memset(dst + bins * self->dft.width, 0, (size_t)((n - bins) * self->dft.width));
}

static void from_complex(const odd_rows *self, const tk_dft_job *job, char *dst, const char *src) {
    const tk_row_kernels *kernels = self->dft.kernels.rows;
    if (job->to_real) {
        kernels->real_parts(dst, src, self->dft.length);
        return;
    }
    kernels->scale(dst, src, self->dft.length / 2 + 1, job->scale);
    tk_set_first_bin(&self->dft, dst, src, job->dc_nyquist_scale);
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const odd_rows *self = (const odd_rows *)dft;
    const tk_rows rows = {job->memory, self->pitch};
    tk_dft_job step = tk_step_of(job, rows, rows, tk_rows_from(rows, dft->group).first);
    for (int64_t line = 0; line < job->lines; line += step.lines) {
        step.lines = tk_min(dft->group, job->lines - line);
        for (int64_t i = 0; i < step.lines; i++)
            to_complex(self, job, tk_rows_from(rows, i).first,
                       tk_rows_from(job->src, line + i).first);
        self->rows->run(self->rows, &step);
        for (int64_t i = 0; i < step.lines; i++)
            from_complex(self, job, tk_rows_from(job->dst, line + i).first,
                         tk_rows_from(rows, i).first);
    }
}

static tk_dft_spec as_complex(tk_dft_spec spec) {
    spec.form = TK_COMPLEX_ROWS;
    return spec;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form != TK_REAL_ROWS || spec.length % 2 == 0)
        return;
    const double own =
        2 * tk_sweep_cost(planner, spec, spec.length, TK_SWEEP) + tk_job_cost(planner, spec, 1);
    tk_offer(best, 0, tk_cost_with(planner, best, own, 1, as_complex(spec)));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_dft *rows = tk_build(planner, as_complex(spec));
    odd_rows *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->rows = rows;
    self->pitch = tk_padded_pitch(spec.length * planner->width);
    self->dft.group = rows->group;
    self->dft.fixed_bytes = rows->group * self->pitch + tk_dft_bytes(rows, rows->group, 1);
    self->dft.bytes_per_helper = rows->bytes_per_helper;
    return &self->dft;
}

const tk_method tk_odd_rows = {.name = "as complex", .propose = propose, .build = build};

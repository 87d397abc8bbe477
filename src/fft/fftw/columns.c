/* FFTW gets columns by way of rows in scratch. */
#include "fft/fftw/methods.h"

typedef struct adaptor {
    tk_dft dft;
    const tk_dft *rows;
    int64_t pitch, lines; /* of the rows in scratch */
} adaptor;

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const adaptor *self = (const adaptor *)dft;
    const bool is_real = dft->form == TK_REAL_COLUMNS;
    tk_dft_job step = *job;
    step.dst = step.src = (tk_rows){job->memory, self->pitch};
    step.memory += self->lines * self->pitch;
    for (int64_t line = 0; line < job->lines; line += step.lines) {
        step.lines = tk_min(self->lines, job->lines - line);
        tk_transposition signal = {.rows = step.src,
                                   .columns = job->to_real ? job->dst : job->src,
                                   .lines = step.lines,
                                   .length = dft->length,
                                   .is_real = is_real,
                                   .ahead = job->ahead};
        tk_transposition bins = {.rows = step.src,
                                 .columns = job->to_real ? job->src : job->dst,
                                 .lines = step.lines,
                                 .length = is_real ? dft->length / 2 + 1 : dft->length,
                                 .ahead = job->ahead};
        signal.columns.first += line * (dft->width >> is_real);
        bins.columns.first += line * dft->width;
        dft->kernels.columns->to_rows(job->to_real ? &bins : &signal);
        self->rows->run(self->rows, &step);
        dft->kernels.columns->from_rows(job->to_real ? &signal : &bins);
    }
}

static tk_dft_spec as_rows(tk_dft_spec spec) {
    spec.form = spec.form == TK_REAL_COLUMNS ? TK_REAL_ROWS : TK_COMPLEX_ROWS;
    spec.lines = TK_MANY_LINES;
    return spec;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form == TK_COMPLEX_COLUMNS || spec.form == TK_REAL_COLUMNS)
        tk_offer(best, 0,
                 tk_cost(planner, as_rows(spec)) + tk_sweep_cost(planner, spec, spec.length, 8));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_dft *rows = tk_build(planner, as_rows(spec));
    adaptor *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->rows = rows;
    self->pitch = tk_padded_pitch(spec.length * planner->width);
    self->lines = tk_max(rows->group, self->dft.group);
    self->dft.fixed_bytes = self->lines * self->pitch + tk_dft_bytes(rows, self->lines, 1);
    return &self->dft;
}

const tk_method tk_columns_as_rows = {"as rows", propose, build};

/* The forms of line that FFTW does not get as they are, by way of rows in scratch. */
#include "fft/fftw/methods.h"

typedef struct adaptor {
    tk_dft dft;
    const tk_dft *rows;
    int64_t pitch, lines; /* of the rows in scratch */
} adaptor;

static adaptor *new_adaptor(tk_planner *planner, tk_dft_spec spec, tk_dft_spec rows_spec,
                            void (*run)(const tk_dft *dft, const tk_dft_job *job)) {
    const tk_dft *rows = tk_build(planner, rows_spec);
    adaptor *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (self) {
        self->rows = rows;
        self->pitch = tk_padded_pitch(spec.length * planner->width);
        self->lines = tk_max(rows->group, self->dft.group);
        self->dft.fixed_bytes = self->lines * self->pitch + tk_dft_bytes(rows, self->lines, 1);
    }
    return self;
}

/* ---- Real rows of odd length, as complex ones ---- */

/* A bin and its mirror image add up to twice the real part of either, so bins are doubled and not
 * mirrored. */
static void to_complex(const adaptor *self, const tk_dft_job *job, char *dst, const char *src) {
    const tk_row_kernels *kernels = self->dft.kernels.rows;
    const int64_t n = self->dft.length, bins = n / 2 + 1;
    if (!job->to_real) {
        kernels->from_reals(dst, src, n);
        return;
    }
    kernels->scale(dst, src, bins, 2 * job->scale);
    tk_set_first_bin(&self->dft, dst, src, job->edge_scale);
    memset(dst + bins * self->dft.width, 0, (size_t)((n - bins) * self->dft.width));
}

static void from_complex(const adaptor *self, const tk_dft_job *job, char *dst, const char *src) {
    const tk_row_kernels *kernels = self->dft.kernels.rows;
    if (job->to_real) {
        kernels->real_parts(dst, src, self->dft.length);
        return;
    }
    kernels->scale(dst, src, self->dft.length / 2 + 1, job->scale);
    tk_set_first_bin(&self->dft, dst, src, job->edge_scale);
}

static void run_odd(const tk_dft *dft, const tk_dft_job *job) {
    const adaptor *self = (const adaptor *)dft;
    const tk_rows rows = {job->memory, self->pitch};
    tk_dft_job step = tk_step_of(job, rows, rows, tk_rows_from(rows, self->lines).first);
    for (int64_t line = 0; line < job->lines; line += step.lines) {
        step.lines = tk_min(self->lines, job->lines - line);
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

static void propose_odd(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form == TK_REAL_ROWS && spec.length % 2 == 1)
        tk_offer(best, 0,
                 tk_cost(planner, as_complex(spec)) + tk_sweep_cost(planner, spec, spec.length, 3));
}

static const tk_dft *build_odd(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    adaptor *self = new_adaptor(planner, spec, as_complex(spec), run_odd);
    if (!self)
        return NULL;
    self->dft.group = self->lines;
    self->dft.bytes_per_helper = self->rows->bytes_per_helper;
    return &self->dft;
}

const tk_method tk_odd_rows = {"as complex", propose_odd, build_odd};

/* ---- Columns, as rows ---- */

static void run_columns(const tk_dft *dft, const tk_dft_job *job) {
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

static void propose_columns(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form == TK_COMPLEX_COLUMNS || spec.form == TK_REAL_COLUMNS)
        tk_offer(best, 0,
                 tk_cost(planner, as_rows(spec)) + tk_sweep_cost(planner, spec, spec.length, 8));
}

static const tk_dft *build_columns(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const adaptor *self = new_adaptor(planner, spec, as_rows(spec), run_columns);
    return self ? &self->dft : NULL;
}

const tk_method tk_columns_as_rows = {"as rows", propose_columns, build_columns};

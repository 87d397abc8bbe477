/* A cosine transform of columns, as a DFT between two mixings. */
#include "dsp/dct/cosine.h"

typedef struct mixed {
    tk_dft dft;
    const tk_cosine_kernels *kernels;
    const tk_dft *inner;
    tk_cosine_core core;
    tk_mixing_table before, after;
    int64_t pair_rows;
} mixed;

/* Scratch holds pairs, and for real columns also their samples, two rows for each pair. */
static void run(const tk_dft *dft, const tk_dft_job *job) {
    const mixed *self = (const mixed *)dft;
    const tk_dft *inner = self->inner;
    const bool is_split = inner->form == TK_REAL_COLUMNS, to_real = self->core.to_real;
    const tk_rows pairs = {job->memory, job->lines * inner->width};
    char *rest = tk_rows_from(pairs, self->pair_rows).first;
    const tk_rows samples = is_split ? (tk_rows){rest, pairs.pitch / 2} : pairs;
    if (is_split)
        rest += self->pair_rows * pairs.pitch;
    tk_dft_job step =
        to_real ? tk_step_of(job, samples, pairs, rest) : tk_step_of(job, pairs, samples, rest);
    step.to_real = to_real;
    step.sign = to_real ? 1 : -1;
    step.dc_nyquist_scale = job->scale;
    step.scale = to_real ? job->scale / 2 : job->scale; /* as in tk_fft_take_adjoint */
    self->kernels->mix_columns(&(tk_mixing){.points = job->src,
                                            .pairs = step.src,
                                            .table = self->before,
                                            .lines = job->lines,
                                            .is_split = is_split && !to_real,
                                            .to_points = false,
                                            .ahead = job->ahead});
    /* The last pair of an odd length lacks a sample, and 0 must not meet NaN there. */
    if (to_real && is_split && dft->length % 2)
        memset(tk_rows_from(samples, dft->length).first, 0, (size_t)samples.pitch);
    inner->run(inner, &step);
    self->kernels->mix_columns(&(tk_mixing){.points = job->dst,
                                            .pairs = step.dst,
                                            .table = self->after,
                                            .lines = job->lines,
                                            .is_split = is_split && to_real,
                                            .to_points = true,
                                            .ahead = job->ahead});
}

static tk_dft_spec inner_spec(tk_planner *planner, tk_dft_spec spec) {
    const tk_cosine_core core = tk_core_of(tk_cosine_of(spec), spec.length);
    const tk_dft_spec in_pairs =
        tk_part_of(spec, core.is_complex ? TK_COMPLEX_COLUMNS : TK_PAIRED_COLUMNS, core.length);
    return core.is_complex || tk_choose(planner, in_pairs).method
               ? in_pairs
               : tk_part_of(spec, TK_REAL_COLUMNS, core.length);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (tk_is_rows(spec.form) || spec.length <= TK_LARGEST_COLUMN_MATRIX)
        return;
    const double mixings = 2 * tk_sweep_cost(planner, spec, (spec.length + 1) / 2, TK_UNTANGLING);
    tk_offer(best, 0, tk_cost_with(planner, best, mixings, 1, inner_spec(planner, spec)));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_cosine c = tk_cosine_of(spec);
    const tk_cosine_core core = tk_core_of(c, spec.length);
    const tk_dft *inner = tk_build(planner, inner_spec(planner, spec));
    const tk_mixing_table before = tk_new_mixing_table(planner, c, spec.length, false),
                          after = tk_new_mixing_table(planner, c, spec.length, true);
    mixed *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->kernels = tk_cosine_kernels_for(spec.simd, planner->is_double);
    self->inner = inner;
    self->core = core;
    self->before = before;
    self->after = after;
    self->pair_rows = core.is_complex ? core.length : core.length / 2 + 1;
    self->dft.fixed_bytes = inner->fixed_bytes;
    const int64_t arrays = inner->form == TK_REAL_COLUMNS ? 2 : 1; /* pairs, and perhaps samples */
    self->dft.bytes_per_line = arrays * self->pair_rows * planner->width + inner->bytes_per_line;
    return &self->dft;
}

const tk_method tk_mixed_cosine = {.name = "mixed cosine", .propose = propose, .build = build};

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
    tk_dft_job step = tk_step_of(job, to_real ? samples : pairs, to_real ? pairs : samples,
                                 rest + (is_split ? self->pair_rows * pairs.pitch : 0));
    step.to_real = to_real;
    step.sign = to_real ? 1 : -1;
    step.dc_nyquist_scale = job->scale;
    step.scale = to_real ? job->scale / 2 : job->scale; /* as in tk_fft_take_adjoint */
    self->kernels->mix_columns(&(tk_mixing){job->src, step.src, self->before, job->lines,
                                            is_split && !to_real, false, job->ahead});
    /* The last pair of an odd length lacks a sample, and 0 must not meet NaN there. */
    if (to_real && is_split && dft->length % 2)
        memset(tk_rows_from(samples, dft->length).first, 0, (size_t)samples.pitch);
    inner->run(inner, &step);
    self->kernels->mix_columns(&(tk_mixing){job->dst, step.dst, self->after, job->lines,
                                            is_split && to_real, true, job->ahead});
}

tk_dft_spec tk_mixed_core(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    const tk_cosine_core core = tk_core_of(c, spec.length);
    const tk_dft_spec in_pairs =
        tk_part_of(spec, core.is_complex ? TK_COMPLEX_COLUMNS : TK_PAIRED_COLUMNS, core.length);
    return core.is_complex || tk_choose(planner, in_pairs).method
               ? in_pairs
               : tk_part_of(spec, TK_REAL_COLUMNS, core.length);
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    const tk_cosine c = tk_cosine_in(parameter);
    const tk_cosine_core core = tk_core_of(c, spec.length);
    const tk_dft *inner = tk_build(planner, tk_mixed_core(planner, spec, c));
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
    self->dft.bytes_per_line =
        (self->pair_rows * planner->width << (inner->form == TK_REAL_COLUMNS)) +
        inner->bytes_per_line;
    return &self->dft;
}

const tk_method tk_mixed_cosine = {.name = "mixed cosine", .build = build};

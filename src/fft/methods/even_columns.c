/* Real columns of even length are complex ones of half the length, untangled. */
#include "fft/methods/methods.h"

typedef struct even_columns {
    tk_dft dft;
    const tk_dft *pairs;
    const char *factors;
} even_columns;

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const even_columns *self = (const even_columns *)dft;
    const tk_column_kernels *kernels = dft->kernels.columns;
    const bool is_paired = dft->form == TK_PAIRED_COLUMNS;
    const int64_t count = self->pairs->length, row_bytes = job->lines * dft->width;
    const tk_rows signal = job->to_real ? job->dst : job->src;
    /* Paired columns are in scratch already, so they need no other. */
    const tk_rows pairs = is_paired ? job->dst : (tk_rows){job->memory, row_bytes};
    tk_dft_job step = tk_step_of(job, pairs, is_paired && !job->to_real ? signal : pairs,
                                 job->memory + (is_paired ? 0 : count * row_bytes));
    step.sign = -1;
    tk_sweep sweep = {.dst = pairs,
                      .src = job->src,
                      .count = count,
                      .row_bytes = row_bytes,
                      .factors = self->factors,
                      .scale = job->scale,
                      .dc_nyquist_scale = job->dc_nyquist_scale,
                      .sign = job->sign};
    if (job->to_real || !is_paired)
        (job->to_real ? kernels->tangle : kernels->pair)(&sweep);
    self->pairs->run(self->pairs, &step);
    sweep.dst = job->dst;
    sweep.src = pairs;
    if (!job->to_real || !is_paired)
        (job->to_real ? kernels->unpair : kernels->untangle)(&sweep);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t count = spec.length / 2, sweeps = spec.form == TK_REAL_COLUMNS ? 2 : 1;
    if ((spec.form != TK_REAL_COLUMNS && spec.form != TK_PAIRED_COLUMNS) || spec.length % 2 != 0)
        return;
    const double own =
        tk_sweep_cost(planner, spec, count, TK_UNTANGLING) +
        (double)(sweeps - 1) * tk_sweep_cost(planner, spec, count, TK_SWEEP) +
        (double)sweeps * tk_cache_cost(planner, spec, count, 2 * count * spec.simd->vector_bytes);
    tk_offer(best, 0,
             tk_cost_with(planner, best, own, 1, tk_part_of(spec, TK_COMPLEX_COLUMNS, count)));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_dft *pairs = tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, spec.length / 2));
    const char *factors = tk_new_untangling_factors(planner, spec.length);
    even_columns *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->pairs = pairs;
    self->factors = factors;
    self->dft.fixed_bytes = pairs->fixed_bytes;
    self->dft.bytes_per_line =
        pairs->bytes_per_line + (spec.form == TK_REAL_COLUMNS ? pairs->length * planner->width : 0);
    return &self->dft;
}

const tk_method tk_even_columns = {.name = "even columns", .propose = propose, .build = build};

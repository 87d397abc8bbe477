/* A real row of even length is a complex one of half the length, untangled. */
#include "core/parallel.h"
#include "fft/planner.h"

enum { BINS_PER_TASK = 4096 }; /* when threads share a line */

typedef struct halved {
    tk_dft dft;
    const tk_dft *pairs;
    const char *factors;
} halved;

typedef struct untangling {
    void (*kernel)(const tk_untangling *job);
    tk_untangling whole;
} untangling;

static void untangle_part(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const untangling *shared = arg;
    tk_lookahead idle = tk_idle_lookahead();
    tk_untangling part = shared->whole;
    part.ahead = &idle;
    part.first = begin * BINS_PER_TASK;
    part.last = tk_min(end * BINS_PER_TASK, part.last);
    shared->kernel(&part);
}

static void untangle_rows(const halved *self, const tk_dft_job *job, tk_rows dst, tk_rows src,
                          int64_t lines) {
    const tk_row_kernels *kernels = self->dft.kernels.rows;
    untangling u = {job->to_real ? kernels->tangle : kernels->untangle,
                    {.dst = dst,
                     .src = src,
                     .factors = self->factors,
                     .lines = lines,
                     .pairs = self->pairs->length,
                     .last = self->pairs->length / 2 + 1,
                     .scale = job->scale,
                     .edge_scale = job->edge_scale,
                     .sign = job->sign,
                     .ahead = job->ahead}};
    if (job->workers == 1)
        u.kernel(&u.whole);
    else
        tk_parallel_for(job->machine, job->workers, tk_ceil_div(u.whole.last, BINS_PER_TASK),
                        untangle_part, &u);
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const halved *self = (const halved *)dft;
    for (int64_t line = 0; line < job->lines; line += dft->group) {
        const tk_rows dst = tk_rows_from(job->dst, line), src = tk_rows_from(job->src, line);
        tk_dft_job step = tk_step_of(job, dst, job->to_real ? dst : src, job->memory);
        step.lines = tk_min(dft->group, job->lines - line);
        if (job->to_real)
            untangle_rows(self, job, dst, src, step.lines);
        self->pairs->run(self->pairs, &step);
        if (!job->to_real)
            untangle_rows(self, job, dst, dst, step.lines);
    }
}

static tk_dft_spec pairs_of(tk_dft_spec spec) {
    return (tk_dft_spec){spec.length / 2, spec.simd, TK_COMPLEX_ROWS, spec.lines};
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form != TK_REAL_ROWS || spec.length % 2 != 0)
        return;
    const int64_t lanes = tk_lanes(planner, spec), bins = spec.length / 4;
    const int64_t points = 2 * (bins < lanes ? 2 * bins * lanes : bins + lanes / 2);
    tk_offer(best, 0,
             tk_cost(planner, pairs_of(spec)) + tk_sweep_cost(planner, spec, points, 3.5) + 10 +
                 30.0 / spec.lines);
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_dft *pairs = tk_build(planner, pairs_of(spec));
    const char *factors = tk_new_untangling_factors(planner, spec.length);
    halved *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->pairs = pairs;
    self->factors = factors;
    self->dft.group = pairs->group;
    self->dft.fixed_bytes = pairs->fixed_bytes;
    self->dft.bytes_per_helper = pairs->bytes_per_helper;
    return &self->dft;
}

const tk_method tk_halved_rows = {"halved", propose, build};

/* A real row of even length is a complex one of half the length, untangled. */
#include "core/parallel.h"
#include "fft/planner.h"

enum { BINS_PER_TASK = 4096 }; /* when threads share a line */

typedef struct halved {
    tk_dft dft;
    const tk_dft *pairs;
} halved;

typedef struct untangling {
    __typeof__(((tk_row_kernels *)NULL)->untangle) kernel;
    tk_line_job job;
    char *src, *dst;
} untangling;

static void untangle_part(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const untangling *u = arg;
    u->kernel(&u->job, u->src, u->dst, begin * BINS_PER_TASK,
              tk_min(end * BINS_PER_TASK, u->job.tables.length / 4 + 1));
}

static void untangle_rows(untangling *u, const tk_dft_job *step, tk_rows src) {
    const int64_t tasks = u->job.tables.length / 4 / BINS_PER_TASK + 1;
    for (int64_t line = 0; line < step->lines; line++) {
        u->src = tk_rows_from(src, line).first;
        u->dst = tk_rows_from(step->dst, line).first;
        tk_parallel_for(step->machine, step->workers, tasks, untangle_part, u);
    }
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const halved *self = (const halved *)dft;
    untangling u = {.kernel =
                        job->to_real ? dft->kernels.rows->tangle : dft->kernels.rows->untangle};
    (void)tk_line_job_of(dft, job, &u.job);
    for (int64_t line = 0; line < job->lines; line += dft->group) {
        const tk_rows dst = tk_rows_from(job->dst, line), src = tk_rows_from(job->src, line);
        tk_dft_job step = tk_step_of(job, dst, job->to_real ? dst : src, job->memory);
        step.lines = tk_min(dft->group, job->lines - line);
        step.sign = -1;
        if (job->to_real)
            untangle_rows(&u, &step, src);
        self->pairs->run(self->pairs, &step);
        if (!job->to_real)
            untangle_rows(&u, &step, dst);
    }
}

static tk_dft_spec pairs_of(tk_dft_spec spec) {
    return (tk_dft_spec){
        .length = spec.length / 2, .simd = spec.simd, .form = TK_COMPLEX_ROWS, .lines = spec.lines};
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form != TK_REAL_ROWS || spec.length % 2 != 0)
        return;
    const int64_t points = spec.length / 2;
    const double own = tk_untangling_cost(planner, spec) +
                       tk_cache_cost(planner, spec, points, 2 * points * planner->width) +
                       tk_job_cost(planner, spec, 1);
    tk_offer(best, 0, tk_cost_with(planner, best, own, 1, pairs_of(spec)));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_dft *pairs = tk_build(planner, pairs_of(spec));
    const char *factors = tk_new_untangling_factors(planner, spec.length);
    halved *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->pairs = pairs;
    self->dft.tables = (tk_line_tables){spec.length, .untangling = factors};
    self->dft.untangles = true;
    self->dft.group = pairs->group;
    self->dft.fixed_bytes = pairs->fixed_bytes;
    self->dft.bytes_per_helper = pairs->bytes_per_helper;
    return &self->dft;
}

const tk_method tk_halved_rows = {.name = "halved", .propose = propose, .build = build};

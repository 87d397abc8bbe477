/* A complex row that is one butterfly long never leaves the registers. */
#include "fft/methods/methods.h"

/* Of the rows that a method on top of this one should take through its steps at once. */
enum { GROUP_BYTES = 4 * TK_KIB };

static void run(const tk_dft *dft, const tk_dft_job *job) {
    tk_butterflies butterflies;
    butterflies.src = (tk_legs){.first = job->src.first, .step = job->src.pitch};
    butterflies.dst = (tk_legs){.first = job->dst.first, .step = job->dst.pitch};
    butterflies.count = job->lines;
    butterflies.scale = job->scale;
    butterflies.radix = (int32_t)dft->length;
    butterflies.sign = job->sign;
    butterflies.ahead = job->ahead;
    dft->kernels.butterflies->short_rows(&butterflies);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length, lanes = tk_lanes(planner, spec);
    if (spec.form != TK_COMPLEX_ROWS || n < lanes || n > TK_LONGEST_SHORT_ROW ||
        !tk_fft_kernels_for(spec.simd, planner->is_double).butterflies->short_rows)
        return;
    const double group =
        tk_butterfly_cost(planner, spec, n, TK_COLUMN_OPERATION) +
        (double)(tk_ceil_div(n, lanes) * lanes) * (tk_price(planner, spec, TK_REGISTER_VECTOR) +
                                                   2 * tk_shuffling_cost(planner, spec, lanes));
    tk_offer(best, 0,
             group / (double)lanes * tk_waste(spec.lines, lanes) + tk_job_cost(planner, spec, 0));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    tk_dft *self = tk_new_dft(planner, spec, sizeof *self, run);
    const int64_t lanes = tk_lanes(planner, spec);
    if (self)
        self->group = GROUP_BYTES / (spec.length * spec.simd->vector_bytes) * lanes;
    return self;
}

const tk_method tk_short_rows = {.name = "short rows", .propose = propose, .build = build};

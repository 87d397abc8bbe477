/* A complex row with a large prime factor, and a small one too. A head, as in simd/fft/lines.h,
 * takes the small one, and leaves one column for each of its outputs. Bin k of column q is bin
 * radix k + q of the row, so transforming the columns into dst leaves the bins in order. */
#include "fft/methods/methods.h"

enum { LONGEST_BYTES = 512 * TK_KIB };

typedef struct headed_rows {
    tk_dft dft;
    const tk_dft *columns;
    tk_level head;
    int64_t radix, padded_radix;
    const char *twiddles;
} headed_rows;

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const headed_rows *self = (const headed_rows *)dft;
    const tk_dft *columns = self->columns;
    const int64_t lanes = columns->group, width = dft->width;
    const tk_rows work = {job->memory, self->padded_radix * width};
    tk_dft_job step = tk_step_of(job, (tk_rows){NULL, self->radix * width}, work,
                                 tk_rows_from(work, columns->length).first);
    step.lines = lanes;
    step.scale = job->scale;
    for (int64_t line = 0; line < job->lines; line++) {
        self->head.run_head(&self->head, tk_rows_from(job->src, line).first, work.first,
                            job->sign > 0, 0);
        dft->kernels.rows->multiply(&(tk_multiplication){work.first, work.first, self->twiddles,
                                                         NULL, columns->length * self->padded_radix,
                                                         1, job->sign, job->sign > 0});
        for (int64_t q = 0; q < self->radix; q += lanes) {
            step.src.first = work.first + q * width;
            step.dst.first =
                tk_rows_from(job->dst, line).first + tk_min(q, self->radix - lanes) * width;
            columns->run(columns, &step);
        }
    }
}

static tk_head_fn head_of(const tk_planner *planner, tk_dft_spec spec, int64_t radix) {
    return tk_fft_kernels_for(spec.simd, planner->is_double).levels->heads[radix];
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length, lanes = tk_lanes(planner, spec), bytes = n * planner->width;
    if (spec.form != TK_COMPLEX_ROWS || bytes > LONGEST_BYTES ||
        tk_without_factors_to(n, TK_LARGEST_UNROLLED_RADIX) == 1)
        return;
    for (int64_t radix = tk_max(lanes, 2); radix <= TK_LARGEST_UNROLLED_RADIX; radix++) {
        if (n % radix != 0 || !head_of(planner, spec, radix))
            continue;
        const int64_t count = n / radix;
        const double vectors = (double)tk_ceil_div(radix, lanes);
        const double cycles =
            tk_butterfly_cycles(radix) + 1 + (lanes > 4 ? 2 : 1) * tk_waste(radix, lanes);
        tk_offer(best, radix,
                 tk_sweep_cost(planner, spec, n, cycles) * tk_waste(count, lanes) +
                     2 * tk_cache_cost(planner, n, 4 * bytes) + 20 + 50 * vectors +
                     vectors * (double)lanes *
                         tk_cost(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, count)));
    }
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t radix) {
    const int64_t count = spec.length / radix, lanes = tk_lanes(planner, spec),
                  padded = (radix + lanes - 1) & -lanes, all = (count + lanes - 1) & -lanes;
    const tk_dft *columns = tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, count));
    char *twiddles = tk_new_table(planner, count * padded);
    int32_t *offsets = tk_keep(planner, all * (int64_t)sizeof *offsets);
    headed_rows *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    for (int64_t j = 0; j < all; j++)
        offsets[j] = (int32_t)((j < all - lanes ? j : j - (all - count)) * padded * planner->width);
    for (int64_t j = 0; j < count; j++)
        for (int64_t q = 0; q < padded; q++)
            tk_put(planner, twiddles, j * padded + q,
                   tk_root(j * (q < padded - lanes ? q : q - (padded - radix)), spec.length));
    *self = (headed_rows){self->dft,
                          columns,
                          {.run_head = head_of(planner, spec, radix),
                           .leg = count * planner->width,
                           .offsets = offsets},
                          radix,
                          padded,
                          twiddles};
    self->dft.radices[0] = (uint8_t)radix;
    self->dft.fixed_bytes = count * padded * planner->width + tk_dft_bytes(columns, lanes, 1);
    return &self->dft;
}

const tk_method tk_headed_rows = {"head", propose, build};

/* Real columns of odd length, at half the cost of complex ones and without mixing two of them.
 *
 * A level of butterflies leaves one real band and radix / 2 complex ones. The other bands would
 * only repeat their bins, as conjugates. */
#include "fft/methods/methods.h"

enum { LONGEST = INT32_MAX, LARGEST_SMALL_RADIX = 7 };

/* ---- For any way of finding the bins ---- */

/* Bins become a signal by way of the Hartley transform, which is its own inverse. */
static void run(const tk_dft *dft, const tk_dft_job *job) {
    const tk_odd_dft *self = (const tk_odd_dft *)dft;
    const tk_column_kernels *kernels = dft->kernels.columns;
    const int64_t row_bytes = job->lines * dft->width, count = dft->length / 2 + 1;
    const tk_rows values = {job->memory, row_bytes / 2};
    const tk_rows bins = {job->memory + (job->to_real ? count * row_bytes : 0), row_bytes};
    tk_sweep sweep = {.dst = values,
                      .src = job->src,
                      .count = count,
                      .row_bytes = row_bytes,
                      .scale = job->scale,
                      .dc_nyquist_scale = job->dc_nyquist_scale,
                      .sign = job->sign};
    if (job->to_real)
        kernels->hartley(&sweep);
    tk_dft_job step = tk_step_of(job, bins, job->to_real ? values : job->src, bins.first);
    step.sign = -1;
    self->find_bins(self, &step);

    sweep.dst = job->dst;
    sweep.src = bins;
    sweep.order = self->order;
    if (job->to_real) {
        sweep.scale = sweep.dc_nyquist_scale = sweep.sign = 1;
        kernels->hartley(&sweep);
        return;
    }
    kernels->pick(&sweep);
    sweep.count = 1;
    sweep.scale = job->dc_nyquist_scale;
    if (job->dc_nyquist_scale != job->scale)
        kernels->pick(&sweep);
}

void *tk_new_odd_dft(tk_planner *planner, tk_dft_spec spec, int64_t bytes, int64_t bytes_per_line) {
    const int64_t count = spec.length / 2 + 1;
    int32_t *order = tk_keep(planner, count * (int64_t)sizeof *order);
    tk_odd_dft *self = tk_new_dft(planner, spec, bytes, run);
    if (self) {
        self->order = order;
        self->dft.bytes_per_line = count * planner->width + bytes_per_line;
    }
    return self;
}

/* ---- By butterflies ---- */

typedef struct odd_columns {
    tk_odd_dft odd;
    int32_t radix;
    const tk_dft *real_band, *complex_band; /* both are NULL if each band is one row */
    const char *twiddles, *roots;
} odd_columns;

static void find_bins(const tk_odd_dft *odd, const tk_dft_job *job) {
    const odd_columns *self = (const odd_columns *)odd;
    const tk_fft_kernels *kernels = &odd->dft.kernels;
    const int64_t count = self->real_band ? self->real_band->length : 1,
                  row_bytes = job->lines * odd->dft.width;
    const tk_rows bins = {job->memory, row_bytes}, bands = tk_rows_from(bins, count / 2 + 1);
    const tk_rows sums = {tk_rows_from(bins, odd->dft.length / 2 + 1).first, row_bytes / 2};
    kernels->butterflies->real_columns(
        &(tk_real_butterflies){{.src = {job->src.first, count * job->src.pitch, job->src.pitch, 0},
                                .dst = {bands.first, count * row_bytes, row_bytes, 0},
                                .count = count,
                                .row_bytes = sums.pitch,
                                .twiddles = self->twiddles,
                                .roots = self->roots,
                                .radix = self->radix,
                                .ahead = job->ahead},
                               sums});
    if (!self->real_band) {
        kernels->rows->from_reals(bins.first, sums.first, job->lines);
        return;
    }
    tk_dft_job step = tk_step_of(job, bins, sums, tk_rows_from(sums, count + 1).first);
    self->real_band->run(self->real_band, &step);
    for (int64_t band = 0; band < self->radix / 2; band++) {
        step.dst = step.src = tk_rows_from(bands, band * count);
        self->complex_band->run(self->complex_band, &step);
    }
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length, points = n / 2 + 1;
    if (spec.form != TK_REAL_COLUMNS || n % 2 == 0 || n > LONGEST)
        return;
    if (n == 1)
        tk_offer(best, 1, tk_sweep_cost(planner, spec, 1, TK_SWEEP));
    const int64_t unrolled = tk_largest_unrolled(spec);
    for (int64_t radix = 1; (radix = tk_next_radix(n, radix, unrolled));) {
        const int64_t rest = n / radix, bands = radix / 2;
        /* A vector of reals has twice the lines, and each call is shared by those. */
        const double butterfly = radix <= LARGEST_SMALL_RADIX
                                     ? tk_butterfly_cost(planner, spec, radix, TK_COLUMN_OPERATION)
                                     : tk_large_butterfly_cost(planner, spec, radix),
                     per_line = tk_vectors_in(planner, spec, 1) / 2;
        const double calls = rest > 1 ? (double)(bands + 3) : 1;
        double cost = per_line * ((double)rest * butterfly +
                                  calls * tk_price(planner, spec, TK_COLUMN_CALL)) +
                      tk_sweep_cost(planner, spec, points, TK_REAL_COLUMN_VECTOR) +
                      2 * tk_cache_cost(planner, spec, points, 2 * n * spec.simd->vector_bytes);
        if (rest > 1) {
            cost = tk_cost_with(planner, best, cost, 1, tk_part_of(spec, TK_REAL_COLUMNS, rest));
            cost = tk_cost_with(planner, best, cost, (double)bands,
                                tk_part_of(spec, TK_COMPLEX_COLUMNS, rest));
        }
        tk_offer(best, radix, cost);
    }
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t radix) {
    const int64_t n = spec.length, count = n / radix, bands = radix / 2;
    const tk_dft *real_band = NULL, *complex_band = NULL;
    char *twiddles = NULL;
    if (count > 1) {
        real_band = tk_build(planner, tk_part_of(spec, TK_REAL_COLUMNS, count));
        complex_band = tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, count));
        twiddles = tk_new_table(planner, count * bands);
    }
    const char *roots = tk_new_butterfly_roots(planner, radix);
    const int64_t inner_bytes =
        twiddles ? tk_max(real_band->bytes_per_line, complex_band->bytes_per_line) : 0;
    odd_columns *self = tk_new_odd_dft(planner, spec, sizeof *self,
                                       (n / 2 + count / 2 + 2) * planner->width + inner_bytes);
    if (!self)
        return NULL;
    *self = (odd_columns){.odd = self->odd,
                          .radix = (int32_t)radix,
                          .real_band = real_band,
                          .complex_band = complex_band,
                          .twiddles = twiddles,
                          .roots = roots};
    self->odd.find_bins = find_bins;
    int64_t row = 0;
    for (int64_t k = 0; k <= count / 2; k++)
        tk_assign_bin(&self->odd, radix * k, row++);
    for (int64_t q = 1; q <= bands; q++) {
        for (int64_t k = 0; k < count; k++) {
            tk_assign_bin(&self->odd, q + radix * k, row++);
            if (twiddles)
                tk_put(planner, twiddles, k * bands + q - 1, tk_root(k * q, n));
        }
    }
    return &self->odd.dft;
}

const tk_method tk_odd_columns = {.name = "odd columns", .propose = propose, .build = build};

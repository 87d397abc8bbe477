/* Rader's algorithm for columns; see rader.h. The convolution may be padded to a length with
 * smaller factors.
 *
 * Real columns take the Hartley transform in the same way. That convolution is real, so it is done
 * on points in pairs, at half the length. */
#include "fft/methods/rader.h"

/* Rader's convolution on columns. It works in rows of scratch: one for point 0, and then those that
 * it transforms. */
typedef struct convolution {
    const tk_dft *dft;
    char *filter;
    int32_t *points; /* the order in which to take them */
} convolution;

typedef struct complex_rader {
    tk_dft dft;
    convolution of;
    int32_t *bins;
} complex_rader;

typedef struct real_rader {
    tk_odd_dft odd;
    convolution of;
} real_rader;

/* ---- Running ---- */

/* Runs the convolution, once the first `count` rows after point 0 have been filled. */
static void convolve(const convolution *c, void (*filter)(const tk_sweep *job),
                     const tk_dft_job *job, tk_rows work, int64_t count) {
    const int64_t length = c->dft->length;
    const tk_rows rest = tk_rows_from(work, 1);
    memset(tk_rows_from(rest, count).first, 0, (size_t)((length - count) * work.pitch));
    tk_dft_job step = tk_step_of(job, rest, rest, tk_rows_from(rest, length).first);
    step.sign = -1;
    c->dft->run(c->dft, &step);
    filter(&(tk_sweep){
        .dst = rest, .src = work, .count = length, .row_bytes = work.pitch, .factors = c->filter});
    step.sign = 1;
    c->dft->run(c->dft, &step);
}

/* A positive sign conjugates the points, and then the bins. */
static void run_complex(const tk_dft *dft, const tk_dft_job *job) {
    const complex_rader *self = (const complex_rader *)dft;
    const tk_column_kernels *kernels = dft->kernels.columns;
    const tk_rows work = {job->memory, job->lines * dft->width};
    tk_sweep sweep = {.dst = work,
                      .src = job->src,
                      .count = dft->length,
                      .row_bytes = work.pitch,
                      .order = self->of.points,
                      .scale = 1,
                      .sign = job->sign};
    kernels->pick(&sweep);
    convolve(&self->of, kernels->filter, job, work, dft->length - 1);
    sweep.dst = job->dst;
    sweep.src = work;
    sweep.order = self->bins;
    sweep.scale = job->scale;
    kernels->pick(&sweep);
}

static void find_real_bins(const tk_odd_dft *odd, const tk_dft_job *job) {
    const real_rader *self = (const real_rader *)odd;
    const tk_column_kernels *kernels = odd->dft.kernels.columns;
    const int64_t pairs = odd->dft.length / 2;
    const tk_rows bins = {job->memory, job->lines * odd->dft.width},
                  work = tk_rows_from(bins, pairs + 1);
    kernels->pair(&(tk_sweep){.dst = work,
                              .src = job->src,
                              .count = pairs + 1,
                              .row_bytes = work.pitch,
                              .order = self->of.points});
    convolve(&self->of, kernels->filter_pairs, job, work, pairs);
    memcpy(bins.first, work.first, (size_t)work.pitch);
    kernels->join_halves(&(tk_sweep){.dst = tk_rows_from(bins, 1),
                                     .src = tk_rows_from(work, 1),
                                     .count = pairs,
                                     .row_bytes = work.pitch});
}

/* ---- Planning ---- */

static void propose_lengths(tk_planner *planner, tk_dft_spec spec, int64_t count, tk_choice *best) {
    if (!tk_suits_rader(spec))
        return;
    for (int i = -1; i < TK_PADDED_LENGTHS; i++) {
        const int64_t length = i < 0 ? count : tk_padded_length(2 * count, i);
        if (length > 3 * count || tk_without_factors_to(length, TK_LARGEST_RADER_FACTOR) > 1)
            continue;
        const int64_t swept = (spec.form == TK_REAL_COLUMNS ? 4 : 2) * count + length;
        const double own =
            tk_sweep_cost(planner, spec, swept, TK_SWEEP) +
            tk_sweep_cost(planner, spec, 5, TK_COLUMN_CALL) +
            4 * tk_cache_cost(planner, spec, length, 4 * length * spec.simd->vector_bytes);
        tk_offer(best, length,
                 tk_cost_with(planner, best, own, 2, tk_part_of(spec, TK_COMPLEX_COLUMNS, length)));
    }
}

static void propose_complex(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form == TK_COMPLEX_COLUMNS)
        propose_lengths(planner, spec, spec.length - 1, best);
}

static void propose_real(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    if (spec.form == TK_REAL_COLUMNS)
        propose_lengths(planner, spec, spec.length / 2, best);
}

/* The root for bin g^-t, at distance t in a convolution that wraps round at `period`. */
static tk_complex root_at(const int32_t *powers, int64_t p, int64_t t, int64_t period) {
    t += t < 0 ? period : 0;
    if (t >= p - 1)
        t -= period - (p - 1);
    else
        return tk_root(tk_inverse_power(powers, p, t), p);
    return t > 0 ? tk_root(tk_inverse_power(powers, p, t), p) : (tk_complex){0, 0};
}

/* Replaces the numbers of a table by their scaled transform, which is taken as one column. */
static bool transform_table(tk_planner *planner, const tk_dft *dft, char *table, double scale) {
    const int64_t width = dft->width, pitch = dft->group * width;
    const int64_t bytes = dft->length * pitch + tk_dft_bytes(dft, dft->group, 1);
    const tk_rows columns = {tk_borrow(planner, bytes), pitch};
    if (!columns.first)
        return false;
    const tk_move_kernels *move = planner->ctx->machine.simd->move;
    memset(columns.first, 0, (size_t)(dft->length * pitch));
    move->copy_strided(columns.first, pitch, table, width, dft->length, width);
    tk_lookahead idle = tk_idle_lookahead();
    dft->run(dft, &(tk_dft_job){.dst = columns,
                                .src = columns,
                                .lines = dft->group,
                                .scale = scale,
                                .sign = -1,
                                .memory = tk_rows_from(columns, dft->length).first,
                                .ahead = &idle});
    move->copy_strided(table, width, columns.first, pitch, dft->length, width);
    tk_deallocate(&planner->ctx->allocator, columns.first, bytes);
    return true;
}

/* Point 0 is listed once for each part that it fills, before the powers. */
static convolution new_convolution(tk_planner *planner, tk_dft_spec spec, int64_t length,
                                   int64_t parts) {
    convolution c = {.dft = tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, length))};
    c.filter = tk_new_table(planner, parts * length);
    c.points = tk_keep(planner, (spec.length + 1) * (int64_t)sizeof *c.points);
    if (c.points) {
        c.points[0] = c.points[1] = 0;
        tk_list_powers(c.points + parts, spec.length);
    }
    return c;
}

static int64_t bytes_per_line(const convolution *c) {
    return c->points ? (c->dft->length + 1) * c->dft->width + c->dft->bytes_per_line : 0;
}

static const tk_dft *build_complex(tk_planner *planner, tk_dft_spec spec, int64_t length) {
    const int64_t p = spec.length;
    const convolution c = new_convolution(planner, spec, length, 1);
    int32_t *bins = tk_keep(planner, p * (int64_t)sizeof *bins);
    complex_rader *self = tk_new_dft(planner, spec, sizeof *self, run_complex);
    if (!self)
        return NULL;
    self->of = c;
    self->bins = bins;
    self->dft.bytes_per_line = bytes_per_line(&c);
    const int32_t *powers = c.points + 1;
    bins[0] = 0;
    for (int32_t t = 0; t < p - 1; t++)
        bins[tk_inverse_power(powers, p, t)] = 1 + t;
    for (int64_t t = 0; t < length; t++)
        tk_put(planner, c.filter, t, root_at(powers, p, t, length));
    const bool is_padded = length > p - 1;
    if (!transform_table(planner, c.dft, c.filter, is_padded ? 1 / (double)length : 1))
        return NULL;
    if (!is_padded)
        tk_polish_filter(planner, c.filter, p);
    return &self->dft;
}

static double hartley_root_at(const int32_t *powers, int64_t p, int64_t t, int64_t period) {
    const tk_complex root = root_at(powers, p, t, period);
    return root.re - root.im;
}

/* With the points in pairs z, a real filter b becomes two complex ones. That for z has b[2 t] +
 * i (b[2 t + 1] - b[2 t - 1]) / 2, and that for its conjugate i (b[2 t + 1] + b[2 t - 1]) / 2. */
static const tk_dft *build_real(tk_planner *planner, tk_dft_spec spec, int64_t length) {
    const int64_t p = spec.length;
    const convolution c = new_convolution(planner, spec, length, 2);
    real_rader *self = tk_new_odd_dft(planner, spec, sizeof *self,
                                      (p / 2 + 1) * planner->width + bytes_per_line(&c));
    if (!self)
        return NULL;
    self->odd.find_bins = find_real_bins;
    self->of = c;
    const int32_t *powers = c.points + 2;
    tk_assign_bin(&self->odd, 0, 0);
    for (int64_t t = 0; t < p / 2; t++)
        tk_assign_bin(&self->odd, tk_inverse_power(powers, p, t), 1 + t);
    double before = hartley_root_at(powers, p, -1, 2 * length);
    for (int64_t t = 0; t < length; t++) {
        const double even = hartley_root_at(powers, p, 2 * t, 2 * length),
                     after = hartley_root_at(powers, p, 2 * t + 1, 2 * length);
        tk_put(planner, c.filter, t, (tk_complex){even, (after - before) / 2});
        tk_put(planner, c.filter, length + t, (tk_complex){0, (after + before) / 2});
        before = after;
    }
    const double scale = 0.5 / (double)length; /* join_halves wants half of each value */
    return transform_table(planner, c.dft, c.filter, scale) &&
                   transform_table(planner, c.dft, c.filter + length * planner->width, scale)
               ? &self->odd.dft
               : NULL;
}

const tk_method tk_rader_columns = {
    .name = "Rader columns", .propose = propose_complex, .build = build_complex};
const tk_method tk_real_rader_columns = {
    .name = "real Rader columns", .propose = propose_real, .build = build_real};

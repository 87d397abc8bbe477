/* Cosine transforms along rows, in vector code. Their tables stay small at any length.
 *
 * Type 2 is Makhoul's algorithm ("A fast cosine transform in one and two dimensions", 1980). Put
 * the even points first and then the odd ones backward, and take the real DFT V. Turning each bin
 * by a quarter of a sample gives two results at once:
 *
 *     y[k] - i y[n - k] = 2 exp(-pi i k / (2 n)) V[k]
 *
 * Type 3 is the transpose: the same steps, backward. At an even length, type 4 pairs point 2 j with
 * point n - 1 - 2 j as one complex number. A complex DFT of those, with a turn by (j + 1/8) / (2 n)
 * before and after it, gives y[2 k] - i y[n - 1 - 2 k]. Type 1 is the real DFT of the whole
 * symmetric signal.
 *
 * The sines of types 2 and 4 are the cosines with the odd points of x negated, and with y reversed.
 * Reversing y swaps the two parts of each result, which a further quarter turn does. */
#include "dsp/dct/cosine.h"

#include <math.h>

typedef struct cosine_rows {
    tk_dft dft;
    const tk_cosine_kernels *kernels;
    tk_cosine c;
    const tk_dft *inner;  /* the DFT; or for halves, the transform of the sums */
    const tk_dft *second; /* for halves, the transform of the differences */
    tk_factors factors;
    int64_t pitch;
    double in_weight, out_weight; /* u and v at an end; see cosine.h */
} cosine_rows;

/* Sets point `to` of each row of dst to `factor` times point `from` of the same row of src. */
static void set_points(const tk_dft *dft, int64_t lines, tk_rows dst, int64_t to, tk_rows src,
                       int64_t from, double factor) {
    for (; lines > 0; lines--, dst.first += dst.pitch, src.first += src.pitch) {
        if (dft->is_double)
            ((double *)dst.first)[to] = factor * ((double *)src.first)[from];
        else
            ((float *)dst.first)[to] = (float)factor * ((float *)src.first)[from];
    }
}

/* ---- The steps before and after the DFT ---- */

static void extend(const cosine_rows *self, tk_rows points, tk_rows work, int64_t lines) {
    const int64_t n = self->dft.length, width = self->dft.width, half = self->inner->length / 2;
    const bool is_sine = self->c.is_sine;
    for (int64_t line = 0; line < lines; line++) {
        char *signal = tk_rows_from(work, line).first;
        memset(signal, 0, (size_t)width);
        memset(signal + half * width, 0, (size_t)width);
        memcpy(signal + is_sine * width, tk_rows_from(points, line).first, (size_t)(n * width));
        self->kernels->reflect(signal + (half + 1) * width, signal + (half - 1) * width, NULL,
                               half - 1, is_sine ? -1 : 1);
    }
    if (!is_sine) {
        for (int64_t end = 0; end <= half; end += half)
            set_points(&self->dft, lines, work, end, work, end, 2 * self->in_weight);
    }
}

/* The sines are the imaginary parts, from bin 1 on. */
static void take_parts(const cosine_rows *self, tk_rows points, tk_rows work, int64_t lines) {
    const tk_dft *dft = &self->dft;
    for (int64_t line = 0; line < lines; line++)
        dft->kernels.rows->real_parts(
            tk_rows_from(points, line).first,
            tk_rows_from(work, line).first + 3 * self->c.is_sine * dft->width, dft->length);
    if (!self->c.is_sine) {
        for (int64_t end = 0; end < dft->length; end += dft->length - 1)
            set_points(dft, lines, points, end, points, end, self->out_weight);
    }
}

static void rotate(const cosine_rows *self, tk_row_step step) {
    const int64_t end = self->c.is_sine ? step.length - 1 : 0;
    if (step.to_points)
        set_points(&self->dft, step.lines, step.points, end, step.work, 0, self->out_weight);
    else
        set_points(&self->dft, step.lines, step.work, 0, step.points, end, 2 * self->in_weight);
    step.points.first -= self->c.is_sine * self->dft.width;
    step.sign = self->c.is_sine ? 1 : -1;
    self->kernels->rotate(&step);
}

static void take_step(const cosine_rows *self, tk_rows points, tk_rows work, int64_t lines,
                      bool to_points) {
    const double odd_sign = self->c.is_sine ? -1 : 1;
    tk_row_step step = {.points = points,
                        .work = work,
                        .lines = lines,
                        .length = self->dft.length,
                        .sign = odd_sign,
                        .to_points = to_points,
                        .factors = self->factors};
    if (self->c.type == 1) {
        (to_points ? take_parts : extend)(self, points, work, lines);
    } else if (self->c.type == 4 && step.length % 2) {
        self->kernels->permute(&step);
    } else if (self->c.type == 4) {
        step.sign = to_points ? -odd_sign : odd_sign;
        self->kernels->cross(&step);
    } else if (to_points == (self->c.type == 2)) {
        rotate(self, step);
    } else {
        self->kernels->reorder(&step);
    }
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const cosine_rows *self = (const cosine_rows *)dft;
    const tk_rows work = {job->memory, self->pitch};
    tk_dft_job step = tk_step_of(job, work, work, tk_rows_from(work, dft->group).first);
    step.to_real = self->c.type == 3;
    step.sign = step.to_real || (self->c.type == 1 && self->c.is_sine) ? 1 : -1;
    step.scale = step.dc_nyquist_scale =
        job->scale * (self->c.type % 2                       ? 1
                      : self->c.type == 4 && dft->length % 2 ? M_SQRT2
                                                             : 2);
    for (int64_t line = 0; line < job->lines; line += dft->group) {
        step.lines = tk_min(dft->group, job->lines - line);
        take_step(self, tk_rows_from(job->src, line), work, step.lines, false);
        self->inner->run(self->inner, &step);
        take_step(self, tk_rows_from(job->dst, line), work, step.lines, true);
    }
}

/* ---- Planning ---- */

/* Factor k is the root of that order to the power first + k step. */
static tk_factors new_factors(tk_planner *planner, int64_t count, int64_t first, int64_t step,
                              int64_t order) {
    const int64_t fine_count = tk_min(count, TK_FINE_FACTORS + TK_MANY_LINES),
                  coarse_count = count > TK_FINE_FACTORS ? count / TK_FINE_FACTORS + 1 : 0;
    char *fine = tk_new_table(planner, fine_count + coarse_count);
    if (!fine)
        return (tk_factors){0};
    for (int64_t k = 0; k < fine_count + coarse_count; k++)
        tk_put(planner, fine, k,
               tk_root(k < fine_count ? (first + k * step) % order
                                      : (k - fine_count) * TK_FINE_FACTORS * step,
                       order));
    return (tk_factors){fine, coarse_count ? fine + fine_count * planner->width : NULL};
}

/* Type 1 and an odd type 4 only move points, so they need no factors. */
static tk_factors new_factors_for(tk_planner *planner, tk_cosine c, int64_t n) {
    if (c.type == 2 || c.type == 3)
        return new_factors(planner, n / 2 + 1, c.is_sine ? 3 * n : 0, 1, 4 * n);
    if (c.type == 4 && n % 2 == 0)
        return new_factors(planner, n / 2, c.is_sine ? 14 * n + 1 : 1, 8, 16 * n);
    return (tk_factors){0};
}

static cosine_rows *new_rows(tk_planner *planner, tk_dft_spec spec, tk_cosine c,
                             void (*run_rows)(const tk_dft *dft, const tk_dft_job *job)) {
    cosine_rows *self = tk_new_dft(planner, spec, sizeof *self, run_rows);
    if (self) {
        const int64_t end = c.is_sine ? spec.length - 1 : 0;
        self->kernels = tk_cosine_kernels_for(spec.simd, planner->is_double);
        self->c = c;
        self->in_weight = tk_cosine_weight(c, spec.length, end, false);
        self->out_weight = tk_cosine_weight(c, spec.length, end, true);
    }
    return self;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const tk_cosine c = tk_cosine_of(spec);
    const int64_t n = spec.length, lanes = tk_lanes(planner, spec);
    if (!tk_is_rows(spec.form) || n <= TK_LARGEST_COLUMN_MATRIX || n < 4 * lanes)
        return;
    /* Each line has a step before its DFT and one after. For an odd type 4 they go point by point.
     */
    const double steps = c.type == 4 && n % 2
                             ? 4 * (double)n * tk_price(planner, spec, TK_POINT)
                             : 2 * tk_sweep_cost(planner, spec, n / 2 + 2 * lanes, TK_UNTANGLING);
    const double own =
        steps + tk_job_cost(planner, spec, 1) + tk_price(planner, spec, TK_REAL_ENDS);
    tk_offer(best, 0, tk_cost_with(planner, best, own, 1, tk_core_rows(c, spec)));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_cosine c = tk_cosine_of(spec);
    const int64_t n = spec.length;
    const tk_dft *inner = tk_build(planner, tk_core_rows(c, spec));
    const tk_factors factors = new_factors_for(planner, c, n);
    cosine_rows *self = new_rows(planner, spec, c, run);
    if (!self)
        return NULL;
    self->inner = inner;
    self->factors = factors;
    self->pitch = tk_padded_pitch(((c.type == 1 ? inner->length : n) + 2) * self->dft.width);
    self->dft.group = inner->group;
    self->dft.fixed_bytes = inner->group * self->pitch + tk_dft_bytes(inner, inner->group, 1);
    self->dft.bytes_per_helper = inner->bytes_per_helper;
    return &self->dft;
}

const tk_method tk_cosine_rows = {.name = "cosine", .propose = propose, .build = build};

/* ---- Type 1 of odd length, without doubling it ----
 *
 * The sums of mirrored points give the even results, and their differences give the odd ones. One
 * of those transforms is of type 1 again, and the other is of type 3. */

static void run_halves(const tk_dft *dft, const tk_dft_job *job) {
    const cosine_rows *self = (const cosine_rows *)dft;
    const int64_t n = dft->length, width = dft->width, half = n / 2;
    const tk_rows sums = {job->memory, 0}, differences = {job->memory + self->pitch, 0};
    for (int64_t line = 0; line < job->lines; line++) {
        const char *src = tk_rows_from(job->src, line).first, *last = src + (n - 1) * width;
        self->kernels->reflect(sums.first, last, src, half + 1, 1);
        self->kernels->reflect(differences.first, last, src, half, -1);
        if (!self->c.is_sine) /* the middle point is an end of the shorter transform */
            set_points(dft, 1, sums, half, sums, half, 0.5 / self->in_weight);
        for (int i = 0; i < 2; i++) {
            const tk_dft *part = i == 0 ? self->inner : self->second;
            const tk_rows rows = i == 0 ? sums : differences;
            tk_dft_job step = tk_step_of(job, rows, rows, job->memory + 2 * self->pitch);
            step.lines = 1;
            step.scale = step.dc_nyquist_scale = job->scale;
            part->run(part, &step);
        }
        char *dst = tk_rows_from(job->dst, line).first;
        tk_interleave(job->machine->simd, &(tk_channels){.packed = dst,
                                                         .planes = sums.first,
                                                         .plane_step = self->pitch,
                                                         .count = half,
                                                         .width = width,
                                                         .channels = 2,
                                                         .wanted = 0});
        memcpy(dst + (n - 1) * width, sums.first + half * width, (size_t)width);
    }
}

const tk_dft *tk_new_cosine_halves(tk_planner *planner, tk_dft_spec spec, tk_cosine c,
                                   const tk_dft *sums, const tk_dft *differences) {
    const int64_t half = spec.length / 2;
    cosine_rows *self = new_rows(planner, spec, c, run_halves);
    if (!self)
        return NULL;
    self->inner = sums;
    self->second = differences;
    self->pitch = tk_padded_pitch((half + 1) * self->dft.width);
    self->dft.fixed_bytes =
        2 * self->pitch + tk_max(tk_dft_bytes(sums, 1, 1), tk_dft_bytes(differences, 1, 1));
    self->dft.bytes_per_helper = tk_max(sums->bytes_per_helper, differences->bytes_per_helper);
    return &self->dft;
}

/* Rader's algorithm along a row; see rader.h. A real row is taken as a complex one. */
#include "fft/methods/rader.h"

enum {
    SMALLEST_PRIME = 53, /* below it, the definition is as fast and more accurate */
    LARGEST_PRIME = 1 << 16
};

bool tk_suits_rader(tk_dft_spec spec) {
    /* Without fused multiply-adds this method is less accurate than the others, so it then serves
     * only primes that they cannot. */
    const int64_t smallest =
        spec.simd->isa == TENSORK_ISA_PORTABLE ? TK_LARGEST_RADIX + 1 : SMALLEST_PRIME;
    return spec.length >= smallest && spec.length <= LARGEST_PRIME && spec.length % 2 == 1 &&
           tk_largest_prime_of(spec.length, spec.length) == spec.length;
}

/* A number is a generator if none of its powers but the first is 1. */
void tk_list_powers(int32_t *powers, int64_t p) {
    powers[0] = 1;
    for (uint32_t g = 2, t = 0; t < p - 1; g++) {
        for (t = 1; t < p - 1; t++) {
            powers[t] = (int32_t)((uint32_t)powers[t - 1] * g % (uint32_t)p);
            if (powers[t] == 1)
                break;
        }
    }
}

static tk_dft_spec inner_of(tk_dft_spec spec) {
    return tk_part_of(spec, TK_COMPLEX_ROWS, spec.length - 1);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t p = spec.length;
    if (!tk_is_rows(spec.form) || !tk_suits_rader(spec) ||
        tk_without_factors_to(p - 1, TK_LARGEST_RADER_FACTOR) > 1)
        return;
    const int64_t moved = p + (spec.form == TK_REAL_ROWS ? p / 2 : p);
    const double own = (double)moved * tk_price(planner, spec, TK_POINT) +
                       tk_sweep_cost(planner, spec, p, TK_SWEEP) +
                       3 * tk_cache_cost(planner, spec, p, 6 * p * planner->width) +
                       2 * tk_price(planner, spec, TK_LEVEL_CALL);
    const double cost = tk_cost_with(planner, best, own, 2, inner_of(spec));
    if (cost < best->cost && tk_choose(planner, inner_of(spec)).method->is_one_kernel)
        tk_offer(best, 0, cost);
}

/* The transform of the roots is made of Gauss sums. The first is -1. Each other has the magnitude
 * sqrt(p), and is (-1)^k times the conjugate of its mirror image. */
void tk_polish_filter(const tk_planner *planner, char *filter, int64_t p) {
    const int64_t n = p - 1;
    tk_put(planner, filter, 0, (tk_complex){-1 / (double)n, 0});
    for (int64_t k = 1; k <= n / 2; k++) {
        const double sign = k % 2 ? -1 : 1;
        const tk_complex own = tk_get(planner, filter, k), image = tk_get(planner, filter, n - k),
                         mean = {(own.re + sign * image.re) / 2, (own.im - sign * image.im) / 2};
        const double excess = (mean.re * mean.re + mean.im * mean.im - (double)p) / (double)(2 * p);
        const tk_complex z = {(mean.re - mean.re * excess) / (double)n,
                              (mean.im - mean.im * excess) / (double)n};
        tk_put(planner, filter, n - k, (tk_complex){sign * z.re, -sign * z.im});
        tk_put(planner, filter, k, z);
    }
}

/* The filter is the transform of the roots, and is padded with zeros to whole vectors. */
static const char *new_filter(tk_planner *planner, const tk_rader_tables *t, const tk_dft *inner) {
    const int64_t p = inner->length + 1, scratch_bytes = tk_dft_bytes(inner, 1, 1) + TK_CACHE_LINE;
    char *filter = tk_keep(planner, t->row_bytes), *scratch = tk_borrow(planner, scratch_bytes);
    if (!scratch)
        return NULL;
    memset(filter, 0, (size_t)t->row_bytes);
    for (int64_t j = 0; j < p / 2;
         j++) { /* the second half of the powers are the first half's negatives */
        const tk_complex root = tk_root(tk_inverse_power(t->points, p, j), p);
        tk_put(planner, filter, j, root);
        tk_put(planner, filter, j + p / 2, tk_conjugate(root));
    }
    (void)t->transform(&t->job, filter, filter, scratch);
    tk_polish_filter(planner, filter, p);
    tk_deallocate(&planner->ctx->allocator, scratch, scratch_bytes);
    return filter;
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const int64_t p = spec.length;
    const tk_dft *inner = tk_build(planner, inner_of(spec));
    int32_t *points = tk_keep(planner, p * (int64_t)sizeof *points),
            *bins = tk_keep(planner, p * (int64_t)sizeof *bins);
    tk_rader_tables *t = tk_keep(planner, sizeof *t);
    tk_dft *self = tk_new_line_dft(planner, spec,
                                   tk_fft_kernels_for(spec.simd, planner->is_double).rader->lines,
                                   (tk_line_tables){.rader = t}, false);
    if (!self)
        return NULL;
    tk_list_powers(points, p);
    for (int32_t j = 0; j < p - 1; j++)
        bins[points[j] - 1] = j;
    *t = (tk_rader_tables){.points = points,
                           .bins = bins,
                           .row_bytes = tk_padded_pitch((p - 1) * planner->width + TK_CACHE_LINE)};
    t->transform = tk_line_job_of(
        inner, &(tk_dft_job){.lines = 1, .scale = 1, .dc_nyquist_scale = 1, .sign = -1}, &t->job);
    t->filter = new_filter(planner, t, inner);
    self->fixed_bytes = 2 * t->row_bytes + tk_dft_bytes(inner, 1, 1);
    return t->filter ? self : NULL;
}

const tk_method tk_rader_rows = {
    .name = "Rader", .propose = propose, .build = build, .is_one_kernel = true};

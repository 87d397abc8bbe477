/* A row with small factors, by Cooley and Tukey's algorithm with decimation in time.
 * simd/fft/lines.h describes its levels. */
#include "fft/methods/methods.h"

enum {
    LONGEST_BYTES = TK_MIB, /* beyond that, the four-step algorithm wins */
    CACHED_BYTES = 32 * TK_KIB,
    LARGEST_PRIME = 13,
    MOST_LEVELS = 18,
    CACHE_WAYS = 8
};

typedef struct layout {
    int64_t lanes, width;
    int64_t rows, head_radix; /* the head's butterflies, and their size */
    int64_t kept, padded;     /* the outputs that each leaves, and the room for those */
    int64_t gap; /* bytes after each leg of the last level, to keep them in different cache sets */
    int32_t count;
    uint8_t radices[MOST_LEVELS];
} layout;

static const tk_level_kernels *kernels_of(const tk_planner *planner, tk_dft_spec spec) {
    return tk_fft_kernels_for(spec.simd, planner->is_double).levels;
}

/* ---- Choosing radices ---- */

/* For each vector. The larger radices gain from having more registers than AVX2 does. And where
 * legs fall into one cache set, those evict each other. */
static double cycles_of(int64_t radix, int64_t leg_bytes, int64_t vector_bytes) {
    if (radix > TK_LARGEST_UNROLLED_RADIX)
        return radix < 25 ? 0.4 * (double)radix - 4 : 0.55 * (double)radix - 8.7;
    const double cycles = tk_butterfly_cycles(radix) - 1.1;
    if (radix <= CACHE_WAYS)
        return cycles;
    return cycles * (vector_bytes == 32 ? 1.08
                     : radix > 12       ? 0.85
                                        : 1) +
           (leg_bytes % (vector_bytes < TK_CACHE_LINE ? 512 : 2048) == 0);
}

typedef struct search {
    const tk_level_kernels *kernels;
    layout trial, best;
    double least_cycles;
} search;

/* Radices never rise from one level to the next. */
static void try_radices(search *s, int32_t level, int32_t rest, int64_t leg, double cycles) {
    const layout *l = &s->trial;
    if (rest == 1) {
        s->best = *l;
        s->best.count = level;
        s->least_cycles = cycles;
        return;
    }
    /* No radix takes fewer cycles for each halving. */
    const double at_least = (double)(31 - __builtin_clz((unsigned)rest)) * 0.75;
    for (int32_t radix = level > 1 ? l->radices[level - 1] : TK_LARGEST_UNROLLED_RADIX;
         radix > 1 && cycles + at_least < s->least_cycles; radix--) {
        const double with_it = cycles + cycles_of(radix, leg * l->width, l->lanes * l->width);
        if (rest % radix != 0 || !s->kernels->levels[radix] || with_it >= s->least_cycles)
            continue;
        s->trial.radices[level] = (uint8_t)radix;
        try_radices(s, level + 1, rest / radix, leg * radix, with_it);
    }
}

static bool is_odd_real(tk_dft_spec spec) {
    return spec.form == TK_REAL_ROWS && spec.length % 2;
}

static int64_t points_of(tk_dft_spec spec) {
    return spec.form == TK_REAL_ROWS && spec.length % 2 == 0 ? spec.length / 2 : spec.length;
}

static tk_head_fn head_of(const tk_level_kernels *kernels, tk_dft_spec spec, int64_t radix) {
    return is_odd_real(spec) ? kernels->real_heads[radix] : kernels->heads[radix];
}

/* Returns the cycles for each vector in the levels after the head. */
static double lay_out(const tk_planner *planner, tk_dft_spec spec, int64_t head_radix, layout *l) {
    const int64_t lanes = tk_lanes(planner, spec), rows = points_of(spec) / head_radix,
                  kept = is_odd_real(spec) ? head_radix / 2 + 1 : head_radix;
    search s = {kernels_of(planner, spec),
                {lanes, planner->width, rows, head_radix, kept, (kept + lanes - 1) & -lanes,
                 .radices = {(uint8_t)head_radix}},
                .least_cycles = 1e9};
    try_radices(&s, 1, (int32_t)rows, s.trial.padded, 0);
    *l = s.best;
    const int64_t bytes = rows * l->padded * l->width;
    const bool legs_collide =
        bytes > 2 * CACHED_BYTES && bytes / l->radices[l->count - 1] % TK_KIB == 0;
    l->gap = legs_collide && !is_odd_real(spec) ? TK_CACHE_LINE : 0;
    return s.least_cycles;
}

/* Of a whole line, in vectors that have been through a cycle. */
static double work_of(const tk_planner *planner, tk_dft_spec spec, int64_t radix, layout *l) {
    const double levels = lay_out(planner, spec, radix, l), lanes = (double)l->lanes,
                 vectors = (double)(l->rows * l->padded) / lanes;
    const bool is_odd = is_odd_real(spec);
    const double butterflies = (cycles_of(radix, 1, spec.simd->vector_bytes) * 0.9 - 1 + is_odd) *
                               (double)(radix * tk_ceil_div(l->rows, l->lanes << is_odd));
    const double to_bins = is_odd ? 2.5 : spec.form == TK_REAL_ROWS ? 2 : 0;
    return butterflies + vectors * (0.13 * lanes + levels + 0.5 * (l->padded > radix) + to_bins);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = points_of(spec);
    if (!tk_is_rows(spec.form) || n * planner->width > LONGEST_BYTES ||
        tk_without_factors_to(n, LARGEST_PRIME) > 1)
        return;
    const tk_level_kernels *kernels = kernels_of(planner, spec);
    for (int32_t radix = 2; radix <= TK_LARGEST_HEAD && radix < n; radix++) {
        if (!head_of(kernels, spec, radix) || (int32_t)n % radix != 0)
            continue;
        layout l;
        const double work = work_of(planner, spec, radix, &l);
        tk_offer(best, radix,
                 tk_sweep_cost(planner, spec, l.lanes, 1.1 * work) +
                     16 * (l.count + 2 * (spec.form == TK_REAL_ROWS) + 2 * is_odd_real(spec)));
    }
}

/* ---- Tables ---- */

/* The bin of a transform that is in lane 0 of a vector of the work array. */
static int64_t first_bin_of(const layout *l, int64_t vector) {
    const int32_t index = (int32_t)(vector * l->lanes), row = (int32_t)l->padded;
    return index / row * l->head_radix + tk_max(tk_min(index % row, l->kept - l->lanes), 0);
}

static tk_level new_head(tk_planner *planner, const layout *l, tk_head_fn run) {
    const bool is_real = l->kept < l->head_radix;
    const int64_t count = l->rows, lanes = l->lanes << is_real, all = (count + lanes - 1) & -lanes;
    const tk_rows roots = tk_new_twiddle_rows(planner, 2, l->head_radix, 1, l->head_radix);
    int32_t *offsets = tk_keep(planner, all * (int64_t)sizeof *offsets);
    if (!offsets)
        return (tk_level){0};
    /* The lowest digit of a butterfly's number is its leg in the last level, and so on. */
    offsets[0] = 0;
    for (int64_t level = l->count - 1, done = 1; level > 0; done *= l->radices[level--]) {
        const int64_t leg =
            count / (done * l->radices[level]) * l->padded * l->width + (done == 1 ? l->gap : 0);
        for (int64_t j = done; j < done * l->radices[level]; j++)
            offsets[j] = offsets[j - done] + (int32_t)leg;
    }
    for (int64_t j = all - 1; j >= all - lanes; j--)
        offsets[j] = offsets[count > lanes ? j - (all - count) : tk_min(j, count - 1)];
    return (tk_level){.run_head = run,
                      .radix = l->head_radix,
                      .leg = count * l->width >> is_real,
                      .twiddles = tk_rows_from(roots, 1).first,
                      .offsets = offsets};
}

static const char *new_twiddles(tk_planner *planner, const layout *l, int64_t leg, int64_t radix) {
    const int64_t length = leg / l->padded * l->head_radix * radix, vectors = leg / l->lanes;
    char *twiddles = tk_new_factors(planner, l->lanes, vectors * (radix - 1));
    for (int64_t vector = 0; twiddles && vector < vectors; vector++)
        for (int64_t q = 1, bin = first_bin_of(l, vector); q < radix; q++)
            tk_put_roots(planner, twiddles, l->lanes, vector * (radix - 1) + q - 1, bin * q, q,
                         length);
    return twiddles;
}

static void describe_last_level(tk_planner *planner, const layout *l, tk_level *last) {
    assert(l->width > 0 && l->lanes > 0);
    const int64_t vectors = last->span / l->width / l->lanes;
    int32_t *offsets = tk_keep(planner, vectors * (int64_t)sizeof *offsets);
    for (int64_t vector = 0; offsets && vector < vectors; vector++)
        offsets[vector] = (int32_t)(first_bin_of(l, vector) * l->width);
    last->offsets = offsets;
    last->leg += l->gap;
    last->bytes += l->gap * l->radices[l->count - 1];
    last->dst_leg = last->span / l->padded * l->head_radix;
    last->stored_bytes = tk_min(l->head_radix, l->lanes) * l->width;
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t head_radix) {
    const tk_level_kernels *kernels = kernels_of(planner, spec);
    layout l;
    (void)lay_out(planner, spec, head_radix, &l);
    tk_level *levels = tk_keep(planner, l.count * (int64_t)sizeof *levels);
    if (!levels)
        return NULL;
    levels[0] = new_head(planner, &l, head_of(kernels, spec, head_radix));
    for (int64_t i = 1, leg = l.padded; i < l.count; leg *= l.radices[i++]) {
        levels[i] = (tk_level){.run = kernels->levels[l.radices[i]],
                               .leg = leg * l.width,
                               .span = leg * l.width,
                               .bytes = leg * l.radices[i] * l.width,
                               .twiddles = new_twiddles(planner, &l, leg, l.radices[i])};
        for (int32_t below = 1; below < i && levels[i].bytes <= CACHED_BYTES; below++)
            levels[below].bytes = levels[i].bytes;
    }
    tk_level *last = &levels[l.count - 1];
    describe_last_level(planner, &l, last);
    const bool is_odd = is_odd_real(spec), untangles = spec.form == TK_REAL_ROWS && !is_odd;
    const char *untangling = untangles ? tk_new_untangling_factors(planner, spec.length) : NULL;
    tk_dft *self = tk_new_line_dft(
        planner, spec, is_odd ? kernels->by_odd_levels : kernels->by_levels,
        (tk_line_tables){.untangling = untangling, .levels = levels, .last_level = last},
        untangles);
    if (self) {
        self->fixed_bytes = last->bytes + (is_odd ? (spec.length / 2 + 1) * l.width : 0);
        memcpy(self->radices, l.radices, (size_t)l.count);
    }
    return self;
}

const tk_method tk_leveled_rows = {"levels", propose, build};

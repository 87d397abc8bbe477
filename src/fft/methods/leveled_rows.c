/* A row by Cooley and Tukey's algorithm with decimation in time, on interleaved parts.
 * simd/fft/lines.h describes its levels. Its largest prime may be a folded head. */
#include "fft/methods/levels.h"

#include <math.h>

enum {
    LONGEST_BYTES = TK_MIB, /* beyond that, its tables are too large */
    ROWS_IN_CACHE = 4       /* the input, the output, and tables that are as large as both */
};

/* Returns the head that has code of its own for this radix, or NULL if there is none. */
static tk_head_fn unrolled_head(const tk_fft_kernels *kernels, tk_dft_spec spec, int64_t radix) {
    if (radix > TK_LARGEST_HEAD)
        return NULL;
    return tk_is_odd_real(spec) ? kernels->levels->real_heads[radix]
                                : kernels->levels->heads[radix];
}

/* A real head takes two butterflies in each lane, one as real parts and one as imaginary parts. */
static int64_t butterflies_per_lane(const tk_layout *l) {
    return tk_is_odd_real(l->spec) ? 2 : 1;
}

/* Returns the bytes from one input of a head's butterfly to the next. */
static int64_t head_leg(const tk_layout *l) {
    return l->rows * l->width / butterflies_per_lane(l);
}

/* ---- Proposing ---- */

static double head_cost(const tk_planner *planner, const tk_layout *l, bool is_folded) {
    const tk_dft_spec spec = l->spec;
    const bool is_odd = tk_is_odd_real(spec);
    const int64_t radix = l->radices[0];
    const double groups = (double)tk_ceil_div(l->rows, l->lanes * butterflies_per_lane(l));
    if (is_folded)
        return (double)l->rows * (tk_folded_cost(planner, spec, radix) +
                                  tk_price(planner, spec, TK_FOLDED_ENDS)) +
               groups * (double)radix * tk_price(planner, spec, TK_SWEEP);
    const double stored = (double)(is_odd ? 2 * l->padded + l->kept : l->padded);
    return groups * ((double)radix * tk_collision_cost(planner, spec, radix, head_leg(l)) +
                     tk_butterfly_cost(planner, spec, radix, TK_LEVEL_OPERATION) +
                     stored * (tk_price(planner, spec, TK_HEAD_VECTOR) +
                               tk_shuffling_cost(planner, spec, l->lanes)));
}

static void offer(tk_planner *planner, tk_dft_spec spec, int64_t head_radix, bool is_folded,
                  tk_choice *best) {
    tk_layout l = tk_begin_layout(planner, spec, head_radix, false);
    const int64_t points = l.rows * l.padded;
    const double vectors = tk_vectors_in(planner, spec, points);
    double cost = head_cost(planner, &l, is_folded) + tk_price(planner, spec, TK_LEVEL_CALL) +
                  2 * tk_cache_cost(planner, spec, points, ROWS_IN_CACHE * points * l.width);
    if (l.padded > l.kept)
        cost += vectors * tk_price(planner, spec, TK_PADDED_VECTOR);
    if (spec.form == TK_REAL_ROWS)
        cost += tk_is_odd_real(spec) ? vectors * tk_price(planner, spec, TK_MIRRORING) +
                                           tk_price(planner, spec, TK_REAL_ENDS)
                                     : tk_untangling_cost(planner, spec);
    if (cost < best->cost)
        tk_offer(best, head_radix,
                 cost +
                     vectors * tk_add_levels(planner, &l, l.rows, (best->cost - cost) / vectors));
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = tk_points_of(spec);
    if (!tk_is_rows(spec.form) || n * planner->width > LONGEST_BYTES)
        return;
    const int64_t prime = tk_largest_prime_of(n, TK_LONGEST_FOLDED);
    if (prime > TK_LONGEST_FOLDED)
        return;
    const tk_fft_kernels kernels = tk_fft_kernels_for(spec.simd, planner->is_double);
    if (prime < n && !unrolled_head(&kernels, spec, prime) && tk_can_fold(planner, spec, prime))
        offer(planner, spec, prime, true, best);
    for (int64_t radix = tk_min(TK_LARGEST_HEAD, n / 2); radix > 1; radix--)
        if (unrolled_head(&kernels, spec, radix) && n % radix == 0)
            offer(planner, spec, radix, false, best);
}

/* ---- Building ---- */

static tk_level new_head(tk_planner *planner, const tk_layout *l, const tk_fft_kernels *kernels) {
    const bool is_odd = tk_is_odd_real(l->spec);
    const int64_t radix = l->radices[0];
    tk_level head = {
        .run_head = unrolled_head(kernels, l->spec, radix), .radix = radix, .leg = head_leg(l)};
    head.offsets =
        tk_new_head_offsets(planner, l, head.run_head ? l->lanes * butterflies_per_lane(l) : 1);
    if (!head.run_head) {
        head.run_head = is_odd ? kernels->folded->real_head : kernels->folded->head;
        head.twiddles = tk_new_folded_table(planner, l->spec, radix);
    } else if (radix > TK_LARGEST_UNROLLED_RADIX) {
        const tk_rows powers = tk_new_twiddle_rows(planner, 2, radix, 1, radix);
        head.twiddles = powers.first ? tk_rows_from(powers, 1).first : NULL;
    }
    return head;
}

/* Legs that are whole KiB apart compete for cache sets. Vectors as wide as a cache line suffer
 * less, since they never return to a line. */
static int64_t gap_of(const tk_layout *l) {
    const int64_t bytes = l->rows * l->padded * l->width, limit = INT64_C(2) * TK_FIRST_LEVEL_BYTES;
    const bool is_long = l->lanes * l->width < TK_CACHE_LINE ? bytes >= limit : bytes > limit;
    return is_long && bytes / l->radices[l->count - 1] % TK_KIB == 0 && !tk_is_odd_real(l->spec)
               ? TK_CACHE_LINE
               : 0;
}

static void describe_last_level(tk_planner *planner, const tk_layout *l, tk_level *last) {
    assert(l->width > 0 && l->lanes > 0);
    const int64_t vectors = last->span / l->width / l->lanes;
    int32_t *offsets = tk_keep(planner, vectors * (int64_t)sizeof *offsets);
    if (!offsets)
        return;
    for (int64_t vector = 0; vector < vectors; vector++)
        offsets[vector] = (int32_t)(tk_first_bin_of(l, vector) * l->width);
    last->offsets = offsets;
    last->leg += l->gap;
    last->bytes += l->gap * last->radix;
    last->dst_leg = last->span / l->padded * l->radices[0];
    last->stored_bytes = tk_min(l->radices[0], l->lanes) * l->width;
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t head_radix) {
    const tk_fft_kernels kernels = tk_fft_kernels_for(spec.simd, planner->is_double);
    tk_layout l = tk_begin_layout(planner, spec, head_radix, false);
    (void)tk_add_levels(planner, &l, l.rows, INFINITY);
    l.gap = gap_of(&l);
    tk_level *levels = tk_new_levels(planner, &l, TK_FIRST_LEVEL_BYTES);
    if (!levels)
        return NULL;
    levels[0] = new_head(planner, &l, &kernels);
    tk_level *last = &levels[l.count - 1];
    describe_last_level(planner, &l, last);
    const bool is_odd = tk_is_odd_real(spec), untangles = spec.form == TK_REAL_ROWS && !is_odd;
    const char *untangling = untangles ? tk_new_untangling_factors(planner, spec.length) : NULL;
    tk_dft *self = tk_new_line_dft(
        planner, spec, is_odd ? kernels.levels->by_odd_levels : kernels.levels->by_levels,
        (tk_line_tables){.untangling = untangling, .levels = levels, .last_level = last},
        untangles);
    if (self) {
        self->fixed_bytes = last->bytes + (is_odd ? (spec.length / 2 + 1) * l.width : 0);
        memcpy(self->radices, l.radices, (size_t)l.count);
    }
    return self;
}

const tk_method tk_leveled_rows = {
    .name = "levels", .propose = propose, .build = build, .is_one_kernel = true};

#include "fft/methods/levels.h"

#include <math.h>

/* A large split level has factored twiddles, since whole tables would crowd out the data. The
 * widest vectors have time to spare for the further product, and so begin sooner. */
static bool has_factored_twiddles(const tk_layout *l, int64_t level_bytes) {
    const int64_t most_unfactored =
        l->spec.simd->vector_bytes == TK_CACHE_LINE ? TK_FIRST_LEVEL_BYTES : 128 * TK_KIB;
    return l->is_split && level_bytes > most_unfactored;
}

/* ---- Choosing radices ---- */

tk_layout tk_begin_layout(const tk_planner *planner, tk_dft_spec spec, int64_t head_radix,
                          bool is_split) {
    const int64_t lanes = (is_split ? 2 : 1) * tk_lanes(planner, spec),
                  kept = tk_is_odd_real(spec) ? head_radix / 2 + 1 : head_radix;
    return (tk_layout){.spec = spec,
                       .is_split = is_split,
                       .width = planner->width,
                       .lanes = lanes,
                       .rows = tk_points_of(spec) / head_radix,
                       .kept = kept,
                       .padded = (kept + lanes - 1) & -lanes,
                       .count = 1,
                       .radices = {(uint8_t)head_radix}};
}

/* Returns the kernel for a level of this radix, or NULL if there is none. */
static tk_level_fn kernel_of(const tk_fft_kernels *kernels, bool is_split, int64_t radix) {
    if (is_split)
        return radix <= TK_LARGEST_SPLIT_RADIX ? kernels->split->levels[radix] : NULL;
    return radix <= TK_LARGEST_UNROLLED_RADIX ? kernels->levels->levels[radix] : NULL;
}

typedef struct search {
    const tk_planner *planner;
    tk_layout trial, *best;
    double least_cost;
    /* The radices that divide the product, largest first, with their costs for each vector. */
    int32_t choices;
    uint32_t radices[TK_LARGEST_UNROLLED_RADIX];
    double costs[TK_LARGEST_UNROLLED_RADIX];
    double least_per_halving;
} search;

static void list_choices(search *s, const tk_fft_kernels *kernels, int64_t product) {
    const tk_dft_spec spec = s->trial.spec;
    const bool is_split = s->trial.is_split;
    const double vectors = tk_vectors_in(s->planner, spec, s->trial.rows * s->trial.padded),
                 fixed = tk_price(s->planner, spec, is_split ? TK_SPLIT_VECTOR : TK_LEVEL_VECTOR) +
                         tk_price(s->planner, spec, TK_LEVEL_CALL) / vectors;
    for (int64_t radix = tk_min(TK_LARGEST_UNROLLED_RADIX, product); radix > 1; radix--) {
        if (!kernel_of(kernels, is_split, radix) || product % radix != 0)
            continue;
        const double cost =
            fixed + tk_butterfly_cost(s->planner, spec, radix,
                                      is_split ? TK_SPLIT_OPERATION : TK_LEVEL_OPERATION) /
                        (double)radix;
        const double per_halving = cost / (64 - __builtin_clzll((unsigned long long)radix - 1));
        s->least_per_halving =
            per_halving < s->least_per_halving ? per_halving : s->least_per_halving;
        s->radices[s->choices] = (uint32_t)radix;
        s->costs[s->choices++] = cost;
    }
}

/* Returns what a level costs more for each vector, because of how much memory it covers. */
static double memory_cost(const search *s, uint32_t radix, int64_t leg) {
    const tk_layout *l = &s->trial;
    const int64_t leg_bytes = leg * l->width, bytes = leg_bytes * radix;
    const bool is_factored = has_factored_twiddles(l, bytes);
    /* An interleaved level's table is twice its size, and a split level's the same size. */
    const int64_t arrays = is_factored ? 1 : l->is_split ? 2 : 3;
    double cost =
        tk_cache_cost(s->planner, l->spec, arrays * tk_lanes(s->planner, l->spec), arrays * bytes);
    if (is_factored)
        cost += tk_price(s->planner, l->spec, TK_FACTORED_VECTOR);
    return cost + tk_collision_cost(s->planner, l->spec, radix, leg_bytes);
}

/* Radices never rise from one level to the next, so the choices begin at `first`. */
static void try_radices(search *s, int32_t level, int32_t first, uint64_t rest, int64_t leg,
                        double cost) {
    if (rest == 1) {
        *s->best = s->trial;
        s->best->count = level;
        s->least_cost = cost;
        return;
    }
    const double at_least = cost + (63 - __builtin_clzll(rest)) * s->least_per_halving;
    for (int32_t i = first; i < s->choices && at_least < s->least_cost; i++) {
        const uint32_t radix = s->radices[i];
        if (rest % radix != 0)
            continue;
        const double with_it = cost + s->costs[i] + memory_cost(s, radix, leg);
        s->trial.radices[level] = (uint8_t)radix;
        if (with_it < s->least_cost)
            try_radices(s, level + 1, i, rest / radix, leg * radix, with_it);
    }
}

double tk_add_levels(const tk_planner *planner, tk_layout *layout, int64_t product, double bound) {
    const tk_dft_spec spec = layout->spec;
    /* No level halves the length more than four times, or with less than one operation each time.
     */
    const double least_per_halving =
        tk_price(planner, spec, layout->is_split ? TK_SPLIT_OPERATION : TK_LEVEL_OPERATION) +
        tk_price(planner, spec, layout->is_split ? TK_SPLIT_VECTOR : TK_LEVEL_VECTOR) / 4;
    if ((63 - __builtin_clzll((unsigned long long)product)) * least_per_halving >= bound)
        return INFINITY;
    const tk_fft_kernels kernels = tk_fft_kernels_for(spec.simd, planner->is_double);
    double cost = 0;
    /* Each prime that is not unrolled gets a level by the definition. */
    const int64_t unrolled =
        layout->is_split ? TK_LARGEST_SPLIT_PRIME : kernels.butterflies->largest_unrolled;
    int64_t large_part = tk_without_factors_to(product, unrolled);
    if (large_part > 1 &&
        (layout->is_split || tk_without_factors_to(large_part, TK_LARGEST_RADIX) > 1))
        return INFINITY;
    product /= large_part;
    for (int64_t prime = unrolled + 1; large_part > 1; prime++) {
        for (; large_part % prime == 0; large_part /= prime) {
            layout->radices[layout->count++] = (uint8_t)prime;
            cost += tk_price(planner, spec, TK_LEVEL_VECTOR) +
                    tk_large_butterfly_cost(planner, spec, prime) / (double)prime;
        }
    }
    int64_t leg = layout->padded;
    for (int32_t level = 1; level < layout->count; level++)
        leg *= layout->radices[level];
    search s = {planner, *layout, layout, .least_cost = bound, .least_per_halving = INFINITY};
    list_choices(&s, &kernels, product);
    if (cost < bound)
        try_radices(&s, layout->count, 0, (uint64_t)product, leg, cost);
    return s.least_cost < bound ? s.least_cost : INFINITY;
}

double tk_split_head_cost(const tk_planner *planner, const tk_layout *layout) {
    const int64_t radix = layout->radices[0];
    return tk_butterfly_cost(planner, layout->spec, radix, TK_LEVEL_OPERATION) / (double)radix +
           tk_price(planner, layout->spec, TK_SPLIT_HEAD_VECTOR) +
           tk_shuffling_cost(planner, layout->spec, layout->lanes) +
           tk_collision_cost(planner, layout->spec, radix, layout->rows * layout->width);
}

/* ---- Offsets ---- */

void tk_reverse_digits(const tk_layout *l, int32_t first, int32_t end, int32_t *places) {
    int32_t weight = 1, done = 1;
    for (int32_t level = first; level < end; level++)
        weight *= l->radices[level];
    places[0] = 0;
    for (int32_t level = end - 1; level >= first; level--) {
        const int32_t radix = l->radices[level];
        weight /= radix;
        for (int32_t j = done; j < done * radix; j++)
            places[j] = places[j - done] + weight;
        done *= radix;
    }
}

const int32_t *tk_new_head_offsets(tk_planner *planner, const tk_layout *l, int64_t lanes) {
    const int64_t count = l->rows, all = (count + lanes - 1) & -lanes,
                  last_radix = l->radices[l->count - 1];
    int32_t *offsets = tk_keep(planner, all * (int64_t)sizeof *offsets);
    if (!offsets)
        return NULL;
    tk_reverse_digits(l, 1, l->count, offsets);
    for (int64_t j = 0; j < count; j += last_radix)
        for (int64_t leg = 0; leg < last_radix; leg++)
            offsets[j + leg] = (int32_t)(offsets[j + leg] * l->padded * l->width + leg * l->gap);
    /* The last vector slides back, or if it is the only one, its spare lanes repeat the last. */
    for (int64_t j = all - 1; j >= all - lanes; j--)
        offsets[j] = offsets[count > lanes ? j - (all - count) : tk_min(j, count - 1)];
    return offsets;
}

int64_t tk_first_bin_of(const tk_layout *l, int64_t vector) {
    const int64_t index = vector * l->lanes;
    if (l->padded == l->radices[0])
        return index;
    return index / l->padded * l->radices[0] +
           tk_max(tk_min(index % l->padded, l->kept - l->lanes), 0);
}

/* ---- Levels ---- */

/* The factors of a level that makes transforms of `length` points. */
static const char *new_twiddles(tk_planner *planner, const tk_layout *l, int64_t radix,
                                int64_t length, int64_t vectors) {
    const int64_t lanes = l->lanes;
    char *twiddles = tk_new_factors(planner, tk_lanes(planner, l->spec), vectors * (radix - 1));
    tk_complex *roots = tk_borrow_roots(planner, length);
    if (!roots)
        return NULL;
    for (int64_t vector = 0, index = 0; vector < vectors; vector++) {
        const int64_t bin = tk_first_bin_of(l, vector);
        for (int64_t q = 1; q < radix; q++) {
            for (int64_t lane = 0, power = bin * q; lane < lanes; lane++, index++) {
                const tk_complex root = tk_root_from(roots, power, length);
                if (l->is_split)
                    tk_put_split(planner, twiddles, lanes, index, root);
                else
                    tk_put_factor(planner, twiddles, lanes, index, root);
                power = tk_add_modulo(power, q, length);
            }
        }
    }
    tk_return_roots(planner, roots, length);
    return twiddles;
}

/* The factors of a level's first stretch of points. */
static const char *new_fine_twiddles(tk_planner *planner, const tk_layout *l, int64_t radix,
                                     int64_t length) {
    char *fine = tk_new_table(planner, TK_FINE_POINTS * (radix - 1));
    int64_t index = 0;
    if (!fine)
        return NULL;
    for (int64_t first = 0; first < TK_FINE_POINTS; first += l->lanes)
        for (int64_t q = 1; q < radix; q++)
            for (int64_t point = first; point < first + l->lanes; point++)
                tk_put_split(planner, fine, l->lanes, index++, tk_root(point * q, length));
    return fine;
}

/* Makes the table of the factors for the first point of each stretch. */
static const char *new_coarse_twiddles(tk_planner *planner, int64_t radix, int64_t length) {
    const int64_t points = length / radix;
    char *coarse = tk_new_table(planner, tk_ceil_div(points, TK_FINE_POINTS) * (radix - 1));
    int64_t index = 0;
    if (!coarse)
        return NULL;
    for (int64_t first = 0; first < points; first += TK_FINE_POINTS)
        for (int64_t q = 1; q < radix; q++)
            tk_put(planner, coarse, index++, tk_root(first * q, length));
    return coarse;
}

/* `leg` counts points, with their padding. */
static tk_level new_level(tk_planner *planner, const tk_layout *l, int64_t leg, int64_t radix) {
    const tk_fft_kernels kernels = tk_fft_kernels_for(l->spec.simd, planner->is_double);
    const int64_t length = leg / l->padded * l->radices[0] * radix, vectors = leg / l->lanes;
    tk_level level = {.run = kernel_of(&kernels, l->is_split, radix),
                      .radix = radix,
                      .leg = leg * l->width,
                      .span = leg * l->width,
                      .bytes = leg * radix * l->width};
    if (!level.run) {
        level.run = kernels.levels->large_level;
        level.roots = tk_new_butterfly_roots(planner, radix);
    }
    const bool is_factored = has_factored_twiddles(l, level.bytes);
    level.twiddles = is_factored ? new_fine_twiddles(planner, l, radix, length)
                                 : new_twiddles(planner, l, radix, length, vectors);
    level.coarse = is_factored ? new_coarse_twiddles(planner, radix, length) : NULL;
    return level;
}

tk_level *tk_new_levels(tk_planner *planner, const tk_layout *l, int64_t merged_bytes) {
    tk_level *levels = tk_keep(planner, (l->count + 1) * (int64_t)sizeof *levels);
    if (!levels)
        return NULL;
    for (int64_t i = 1, leg = l->padded; i < l->count; leg *= l->radices[i++]) {
        levels[i] = new_level(planner, l, leg, l->radices[i]);
        /* A level that ran across the legs of the last would not skip their gaps. */
        const bool has_gaps = l->gap > 0 && i == l->count - 1;
        if (levels[i].bytes > merged_bytes || has_gaps)
            continue;
        for (int32_t below = 1; below < i; below++)
            levels[below].bytes = levels[i].bytes;
    }
    return planner->status == TENSORK_OK ? levels : NULL;
}

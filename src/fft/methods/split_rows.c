/* A row by levels that hold its real and imaginary parts in separate vectors. They need no
 * shuffles, and half the tables, which pays on 16-byte vectors. See simd/fft/lines.h. */
#include "fft/methods/levels.h"

#include <math.h>

enum {
    LONGEST_BYTES = 128 * TK_KIB, /* beyond that, tiles are as quick */
    ROWS_IN_CACHE = 3             /* the input, the output and the tables */
};

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = tk_points_of(spec), lanes = tk_lanes(planner, spec);
    const bool is_real = spec.form == TK_REAL_ROWS;
    const tk_split_kernels *kernels = tk_fft_kernels_for(spec.simd, planner->is_double).split;
    /* Untangling takes whole vectors from both ends of the planes, until they meet. */
    if (!tk_is_rows(spec.form) || !kernels->by_levels[TK_C2C] ||
        n * planner->width > LONGEST_BYTES || (is_real && spec.length % (8 * lanes) != 0))
        return;
    const double vectors = tk_vectors_in(planner, spec, n);
    for (int64_t radix = TK_LARGEST_UNROLLED_RADIX; radix > 1; radix--) {
        if (!kernels->heads[radix] || n % radix != 0 || n / radix < tk_max(lanes, 2))
            continue;
        tk_layout l = tk_begin_layout(planner, spec, radix, true);
        const double cost = vectors * tk_waste(l.rows, lanes) * tk_split_head_cost(planner, &l) +
                            tk_price(planner, spec, TK_LEVEL_CALL) +
                            2 * tk_cache_cost(planner, spec, n, ROWS_IN_CACHE * n * l.width) +
                            (is_real ? vectors * tk_price(planner, spec, TK_SPLIT_UNTANGLING) +
                                           tk_price(planner, spec, TK_REAL_ENDS)
                                     : 0);
        if (cost < best->cost)
            tk_offer(best, radix,
                     cost + vectors *
                                tk_add_levels(planner, &l, l.rows, (best->cost - cost) / vectors));
    }
}

/* The last level of r2c leaves planes, each with room for a copy of its first value at the end. */
static tk_level new_level_to_planes(tk_planner *planner, const tk_layout *l, tk_level last) {
    const int64_t n = l->spec.length, lanes = l->lanes;
    char *factors = tk_new_table(planner, n / 4);
    tk_complex *roots = tk_borrow_roots(planner, n);
    if (roots) {
        for (int64_t k = 0; k < n / 4; k++) {
            const tk_complex turned = tk_times_minus_i(tk_root_from(roots, k, n));
            tk_put_split(planner, factors, lanes, k,
                         (tk_complex){(1 + turned.re) / 2, turned.im / 2});
        }
    }
    tk_return_roots(planner, roots, n);
    last.output = TK_IN_PLANES;
    last.dst_leg = tk_padded_pitch((n / 2 + 1) * l->width / 2);
    last.roots = factors;
    return last;
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t head_radix) {
    const tk_split_kernels *kernels = tk_fft_kernels_for(spec.simd, planner->is_double).split;
    const bool is_real = spec.form == TK_REAL_ROWS;
    tk_layout l = tk_begin_layout(planner, spec, head_radix, true);
    (void)tk_add_levels(planner, &l, l.rows, INFINITY);
    tk_level *levels = tk_new_levels(planner, &l, TK_FIRST_LEVEL_BYTES);
    if (!levels)
        return NULL;
    levels[0] = (tk_level){.run_head = kernels->heads[head_radix],
                           .leg = l.rows * l.width,
                           .span = l.rows * l.width,
                           .offsets = tk_new_head_offsets(planner, &l, tk_lanes(planner, spec))};
    tk_level *last = &levels[l.count - 1];
    last->output = TK_IN_PAIRS;
    if (is_real)
        last[1] = new_level_to_planes(planner, &l, *last);
    const char *untangling = is_real ? tk_new_untangling_factors(planner, spec.length) : NULL;
    tk_dft *self = tk_new_line_dft(
        planner, spec, kernels->by_levels,
        (tk_line_tables){.untangling = untangling, .levels = levels, .last_level = last}, is_real);
    if (self) {
        self->fixed_bytes = last->bytes + (is_real ? 2 * last[1].dst_leg : 0);
        memcpy(self->radices, l.radices, (size_t)l.count);
    }
    return self;
}

const tk_method tk_split_rows = {
    .name = "split levels", .propose = propose, .build = build, .is_one_kernel = true};

/* A short row of odd length by the folded definition, which simd/fft/folded_tmpl.c derives. A real
 * row may have twice such a length. */
#include "fft/methods/levels.h"

enum {
    /* Long sums are less accurate than levels, so only a large prime justifies them. */
    LONGEST_WITH_SMALL_PRIMES = 65,
    SMALLEST_LARGE_PRIME = 17
};

bool tk_can_fold(const tk_planner *planner, tk_dft_spec spec, int64_t length) {
    return length % 2 == 1 && length / 2 >= tk_max(tk_lanes(planner, spec), 2) &&
           length <= TK_LONGEST_FOLDED;
}

static int64_t most_in_block(const tk_planner *planner, tk_dft_spec spec, int64_t pairs) {
    const int64_t table_bytes =
        pairs * tk_ceil_div(pairs, tk_lanes(planner, spec)) * spec.simd->vector_bytes;
    return tk_fft_kernels_for(spec.simd, planner->is_double)
        .folded->most_in_block[tk_has_large_blocks(tk_is_odd_real(spec), table_bytes)];
}

double tk_folded_cost(const tk_planner *planner, tk_dft_spec spec, int64_t length) {
    const int64_t pairs = length / 2, vectors = tk_ceil_div(pairs, tk_lanes(planner, spec)),
                  blocks = tk_ceil_div(vectors, most_in_block(planner, spec, pairs)),
                  table_points = pairs * vectors * tk_lanes(planner, spec);
    return (double)(tk_is_odd_real(spec) ? 1 : 2) *
               ((double)(pairs * vectors) * tk_price(planner, spec, TK_FOLDED_TERM) +
                (double)vectors * tk_price(planner, spec, TK_FOLDED_VECTOR)) +
           (double)(pairs * blocks) * tk_price(planner, spec, TK_FOLDED_ROW) +
           tk_cache_cost(planner, spec, table_points, table_points * planner->width);
}

const char *tk_new_folded_table(tk_planner *planner, tk_dft_spec spec, int64_t length) {
    const int64_t pairs = length / 2, lanes = tk_lanes(planner, spec),
                  vectors = tk_ceil_div(pairs, lanes), most = most_in_block(planner, spec, pairs);
    char *table = tk_new_table(planner, pairs * vectors * lanes);
    if (!table)
        return NULL;
    tk_complex roots[TK_LONGEST_FOLDED];
    for (int64_t k = 0; k <= pairs; k++) {
        const tk_complex root = tk_root(k, length);
        roots[k > 0 ? length - k : 0] = root;
        roots[k] = tk_conjugate(root);
    }
    int64_t index = 0;
    for (int64_t first = 0, block = 0; first < vectors; first += block) {
        block = tk_folded_block(vectors - first, most);
        for (int64_t j = 1; j <= pairs; j++) {
            for (int64_t vector = first; vector < first + block; vector++) {
                int64_t power = j * (1 + tk_min(vector * lanes, pairs - lanes)) % length;
                for (int64_t lane = 0; lane < lanes; lane++) {
                    tk_put(planner, table, index++, roots[power]);
                    power = tk_add_modulo(power, j, length);
                }
            }
        }
    }
    return table;
}

/* Returns the index of a line's kernels, which is 0 unless it is short enough to have its own. */
static int64_t kernel_index(const tk_planner *planner, tk_dft_spec spec) {
    const int64_t vectors = tk_ceil_div(spec.length / 2, tk_lanes(planner, spec));
    const bool has_own =
        spec.length % 2 == 1 && vectors <= TK_MOST_SHORT_FOLDED &&
        tk_fft_kernels_for(spec.simd, planner->is_double).folded->lines[vectors][TK_C2C];
    return has_own ? vectors : 0;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = tk_points_of(spec);
    if (!tk_is_rows(spec.form) || !tk_can_fold(planner, spec, n) ||
        (n > LONGEST_WITH_SMALL_PRIMES && tk_without_factors_to(n, SMALLEST_LARGE_PRIME - 1) == 1))
        return;
    tk_offer(best, 0,
             tk_folded_cost(planner, spec, n) +
                 tk_price(planner, spec,
                          kernel_index(planner, spec) > 0 ? TK_SHORT_ENDS : TK_FOLDED_ENDS) +
                 (n < spec.length ? tk_untangling_cost(planner, spec) : 0));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const bool untangles = tk_points_of(spec) < spec.length;
    tk_line_tables tables = {.twiddles = tk_new_folded_table(planner, spec, tk_points_of(spec))};
    tables.untangling = untangles ? tk_new_untangling_factors(planner, spec.length) : NULL;
    const tk_folded_kernels *kernels = tk_fft_kernels_for(spec.simd, planner->is_double).folded;
    return tk_new_line_dft(planner, spec, kernels->lines[kernel_index(planner, spec)], tables,
                           untangles);
}

const tk_method tk_folded_rows = {
    .name = "folded", .propose = propose, .build = build, .is_one_kernel = true};

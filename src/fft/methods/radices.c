/* What the planner knows about butterflies. */
#include "fft/methods/methods.h"

int64_t tk_next_radix(int64_t n, int64_t radix, int64_t largest_unrolled) {
    while (++radix <= tk_min(n, largest_unrolled))
        if (n % radix == 0)
            return radix;
    /* Only a prime is worth the loop that larger radices share. Offering the smallest is enough. */
    if (radix > largest_unrolled + 1 || n <= largest_unrolled)
        return 0;
    const int64_t rest = tk_without_factors_to(n, largest_unrolled);
    for (; radix <= tk_min(rest, TK_LARGEST_RADIX); radix += 2)
        if (rest % radix == 0)
            return radix;
    return 0;
}

double tk_butterfly_cost(const tk_planner *planner, tk_dft_spec spec, int64_t radix,
                         tk_work operation) {
    /* The instructions in simd/fft/butterfly.h, on interleaved parts. */
    static const int16_t operations[TK_LARGEST_HEAD + 1] = {
        [2] = 2,   [3] = 7,    [4] = 9,    [5] = 20,   [6] = 20,   [7] = 36,  [8] = 29,
        [9] = 55,  [10] = 50,  [11] = 80,  [12] = 55,  [13] = 108, [14] = 86, [15] = 95,
        [16] = 79, [20] = 125, [21] = 157, [25] = 248, [27] = 276};
    enum { TEMPORARIES = 4, SPLIT_TEMPORARIES = 2 };
    const int64_t vectors =
        operation == TK_SPLIT_OPERATION ? 2 * radix + SPLIT_TEMPORARIES : radix + TEMPORARIES;
    const double spills = (double)tk_max(vectors - planner->prices[spec.simd->isa].registers, 0);
    const bool is_in_loop = operation != TK_LONE_OPERATION && operation != TK_REGISTER_OPERATION;
    const double overhead = spills * tk_price(planner, spec, TK_SPILL) +
                            (is_in_loop ? tk_price(planner, spec, TK_BUTTERFLY_TURN) : 0);
    /* One split butterfly does the work of two vectors. */
    return operations[radix] * tk_price(planner, spec, operation) +
           (operation == TK_SPLIT_OPERATION ? overhead / 2 : overhead);
}

/* Addresses a page apart share a cache set. Vectors narrower than a cache line suffer at shorter
 * distances too, since they come back to each line. */
double tk_collision_cost(const tk_planner *planner, tk_dft_spec spec, int64_t radix,
                         int64_t leg_bytes) {
    enum { CACHE_WAYS = 8 };
    const int64_t period = spec.simd->vector_bytes < TK_CACHE_LINE ? TK_PAGE / 8 : TK_PAGE / 2;
    if (radix <= CACHE_WAYS || (leg_bytes & (period - 1)) != 0)
        return 0;
    return tk_price(planner, spec, TK_COLLISION) +
           (leg_bytes % TK_PAGE == 0 ? tk_price(planner, spec, TK_FULL_COLLISION) : 0);
}

double tk_large_butterfly_cost(const tk_planner *planner, tk_dft_spec spec, int64_t radix) {
    const int64_t pairs = radix / 2, bins = tk_ceil_div(pairs, TK_BINS_AT_ONCE) * TK_BINS_AT_ONCE;
    return (double)(2 * pairs * bins) * tk_price(planner, spec, TK_LARGE_TERM) +
           (double)radix * tk_price(planner, spec, TK_LARGE_LEG);
}

const char *tk_new_butterfly_roots(tk_planner *planner, int64_t radix) {
    const int64_t pairs = radix / 2;
    char *table = tk_new_table(planner, pairs * (pairs + TK_BINS_AT_ONCE));
    if (!table)
        return NULL;
    tk_complex roots[TK_LARGEST_RADIX];
    for (int32_t k = 0; k < radix; k++)
        roots[k] = tk_conjugate(tk_root(k, radix));
    int64_t index = 0;
    for (int32_t done = 0; done < pairs; done += TK_BINS_AT_ONCE)
        for (int32_t j = 1; j <= pairs; j++)
            for (int32_t k = done + 1; k <= done + TK_BINS_AT_ONCE; k++)
                tk_put(planner, table, index++, roots[j * k % (int32_t)radix]);
    return table;
}

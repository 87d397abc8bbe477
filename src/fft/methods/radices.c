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

double tk_butterfly_cycles(int64_t radix) {
    static const double measured[TK_LARGEST_UNROLLED_RADIX + 1] = {
        0, 2, 2.8, 3, 2.9, 3.6, 3.4, 4.2, 3.4, 4.8, 4.3, 5.7, 4, 6.7, 5.3, 5.3, 4.7};
    return radix <= TK_LARGEST_UNROLLED_RADIX ? measured[radix] : 3 + 0.3 * (double)radix;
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

/* Roots of unity to about half a unit in the last place, in plain double arithmetic. */
#ifndef TK_FFT_ROOTS_H
#define TK_FFT_ROOTS_H

#include "os/common.h"

typedef struct tk_complex {
    double re, im;
} tk_complex;

/* exp(-2 pi i k / n), for k from 0 to n. Quarter turns are exact. */
tk_complex tk_root(int64_t k, int64_t n);

static inline tk_complex tk_conjugate(tk_complex z) {
    return (tk_complex){z.re, -z.im};
}

static inline tk_complex tk_times_minus_i(tk_complex z) {
    return (tk_complex){z.im, -z.re};
}

/* Lists what tk_root gives for `count` powers from `first` on, none above n / 4. It takes far less
 * time for each than tk_root does. */
void tk_list_roots(tk_complex *roots, int64_t first, int32_t count, int64_t n);

/* The roots of order n are mirror images of the first few: those within an eighth of a turn, or a
 * quarter or a half where n has fewer twos. */
static inline int64_t tk_count_distinct_roots(int64_t n) {
    return (n % 4 == 0 ? n / 8 : n % 2 == 0 ? n / 4 : n / 2) + 1;
}

/* Lists the distinct roots of order n, which is below 2^31. */
void tk_list_distinct_roots(tk_complex *roots, int64_t n);

/* The root for any k below n, from such a list. */
static inline tk_complex tk_root_from(const tk_complex *distinct, int64_t k, int64_t n) {
    const bool is_past_half = 2 * k > n;
    k = is_past_half ? n - k : k;
    const bool is_past_quarter = n % 2 == 0 && 4 * k > n;
    k = is_past_quarter ? n / 2 - k : k;
    const tk_complex z = k < tk_count_distinct_roots(n)
                             ? distinct[k]
                             : (tk_complex){-distinct[n / 4 - k].im, -distinct[n / 4 - k].re};
    return (tk_complex){is_past_quarter ? -z.re : z.re, is_past_half ? -z.im : z.im};
}

#endif

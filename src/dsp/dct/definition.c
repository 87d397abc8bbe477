/* The terms of the formula in cosine.h. */
#include "dsp/dct/cosine.h"

#include <math.h>

/* Returns s for the input, or t for the output. */
static int64_t shift_of(tk_cosine c, bool is_output) {
    if (c.type == 4 || c.type == (is_output ? 3 : 2))
        return 1;
    return c.is_sine ? 2 : 0;
}

double tk_cosine_weight(tk_cosine c, int64_t n, int64_t point, bool is_output) {
    static const double powers[] = {1, M_SQRT1_2, 0.5};
    const int64_t twice = 2 * point + shift_of(c, is_output);
    return twice == 0 || twice == tk_period_of(c, n) ? powers[is_output ? c.out_end : c.in_end] : 1;
}

double tk_cosine_entry(tk_cosine c, int64_t n, int64_t j, int64_t k) {
    const int64_t order = 4 * tk_period_of(c, n);
    const tk_complex root =
        tk_root((2 * j + shift_of(c, false)) * (2 * k + shift_of(c, true)) % order, order);
    return 2 * tk_cosine_weight(c, n, k, true) * tk_cosine_weight(c, n, j, false) *
           (c.is_sine ? -root.im : root.re);
}

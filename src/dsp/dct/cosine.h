/* The eight cosine and sine transforms of a line of n points. With N the period of the symmetric
 * signal that the line is part of, and shifts s and t that depend on the type, each is
 *
 *     y[k] = v[k] sum over j of 2 u[j] x[j] cos(2 pi (2 j + s) (2 k + t) / (4 N))
 *
 * or the same with a sine. The weights u and v are 1, except at an edge: a point that is its own
 * mirror image. */
#ifndef TK_DSP_DCT_COSINE_H
#define TK_DSP_DCT_COSINE_H

#include "fft/planner.h"
#include "simd/dsp/dsp.h"

typedef struct tk_cosine {
    uint8_t type; /* 1 to 4 */
    bool is_sine;
    uint8_t in_edge, out_edge; /* u and v at an edge are the square root of 1/2 to this power */
} tk_cosine;

static inline int64_t tk_period_of(tk_cosine c, int64_t n) {
    return 2 * (c.type > 1 ? n : c.is_sine ? n + 1 : n - 1);
}

/* Its type is also the inverse's. */
static inline tk_cosine tk_transposed_cosine(tk_cosine c) {
    return (tk_cosine){c.type == 2   ? 3
                       : c.type == 3 ? 2
                                     : c.type,
                       c.is_sine, c.out_edge, c.in_edge};
}

/* ---- cosine_tables.c ---- */

/* The factor of x[j] in y[k]. */
double tk_cosine_entry(tk_cosine c, int64_t n, int64_t k, int64_t j);

/* A transform is a mixing, one DFT, and another mixing. */
typedef struct tk_cosine_core {
    int64_t length;
    bool is_complex, to_real;
} tk_cosine_core;

tk_cosine_core tk_core_of(tk_cosine c, int64_t n);

/* The mixing before the DFT, or after it. */
tk_mixing_table tk_new_mixing_table(tk_planner *planner, tk_cosine c, int64_t n, bool to_points);

/* ---- cosine.c ---- */

tk_recipe tk_recipe_for(tk_cosine c);

#endif

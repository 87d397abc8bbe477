/* The eight cosine and sine transforms of a line of n points. With N the period of the symmetric
 * signal that the line is part of, and shifts s and t that depend on the type, each is
 *
 *     y[k] = v[k] sum over j of 2 u[j] x[j] cos(2 pi (2 j + s) (2 k + t) / (4 N))
 *
 * or the same with a sine. The weights u and v are 1, except at an *end*: a first or last point
 * that is its own mirror image. */
#ifndef TK_DSP_DCT_COSINE_H
#define TK_DSP_DCT_COSINE_H

#include "fft/planner.h"
#include "simd/dsp/cosine.h"

typedef struct tk_cosine {
    uint8_t type; /* 1 to 4 */
    bool is_sine;
    uint8_t in_end;  /* u at an end is the square root of 1/2 to this power */
    uint8_t out_end; /* and v is that root to this power */
} tk_cosine;

static inline int64_t tk_period_of(tk_cosine c, int64_t n) {
    return 2 * (c.type > 1 ? n : c.is_sine ? n + 1 : n - 1);
}

/* Returns the transform whose matrix is the transpose of c's. The inverse of c has that type
 * too. */
static inline tk_cosine tk_transposed_cosine(tk_cosine c) {
    return (tk_cosine){c.type == 2 ? 3 : c.type == 3 ? 2 : c.type, c.is_sine, c.out_end, c.in_end};
}

/* A transform is some step, one DFT, and another step. This is that DFT. */
typedef struct tk_cosine_core {
    int64_t length;
    bool is_complex, to_real;
} tk_cosine_core;

static inline tk_cosine_core tk_core_of(tk_cosine c, int64_t n) {
    if (c.type == 1)
        return (tk_cosine_core){.length = tk_period_of(c, n)};
    if (c.type == 4 && n % 2 == 0)
        return (tk_cosine_core){.length = n / 2, .is_complex = true};
    return (tk_cosine_core){.length = n, .to_real = c.type == 3};
}

static inline tk_dft_spec tk_core_rows(tk_cosine c, tk_dft_spec spec) {
    const tk_cosine_core core = tk_core_of(c, spec.length);
    return (tk_dft_spec){.length = core.length,
                         .simd = spec.simd,
                         .form = core.is_complex ? TK_COMPLEX_ROWS : TK_REAL_ROWS,
                         .lines = spec.lines};
}

/* A spec's `variant` has one hexadecimal digit for each field of a tk_cosine. */
static inline uint16_t tk_variant_of(tk_cosine c) {
    return (uint16_t)(c.type + 0x10 * c.is_sine + 0x100 * c.in_end + 0x1000 * c.out_end);
}

static inline tk_cosine tk_cosine_of(tk_dft_spec spec) {
    const unsigned digits = spec.variant;
    return (tk_cosine){.type = digits % 0x10,
                       .is_sine = digits / 0x10 % 0x10,
                       .in_end = digits / 0x100 % 0x10,
                       .out_end = (uint8_t)(digits / 0x1000)};
}

/* ---- definition.c ---- */

/* Returns the weight of a point: u for the input, or v for the output. */
double tk_cosine_weight(tk_cosine c, int64_t n, int64_t point, bool is_output);
/* Returns the factor of x[j] in y[k]. */
double tk_cosine_entry(tk_cosine c, int64_t n, int64_t j, int64_t k);

/* ---- cosine.c ---- */

tk_recipe tk_recipe_for(tk_cosine c);

/* ---- mixed.c: columns, by tables that say where each point goes ---- */

extern const tk_method tk_mixed_cosine;

/* Builds the table for the mixing before the DFT, or with `to_points` for the one after it. In
 * mixing_tables.c. */
tk_mixing_table tk_new_mixing_table(tk_planner *planner, tk_cosine c, int64_t n, bool to_points);

/* ---- rows.c: along each row ---- */

extern const tk_method tk_cosine_rows;

/* Type 1 of an odd length, from the transforms of its mirrored points' sums and differences. */
const tk_dft *tk_new_cosine_halves(tk_planner *planner, tk_dft_spec spec, tk_cosine c,
                                   const tk_dft *sums, const tk_dft *differences);

#endif

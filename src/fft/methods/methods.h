/* The methods of the built-in engine. */
#ifndef TK_FFT_METHODS_METHODS_H
#define TK_FFT_METHODS_METHODS_H

#include "fft/planner.h"

extern const tk_method tk_mixed_radix, tk_rader, tk_even_columns, tk_odd_columns, tk_real_rader;
extern const tk_method tk_matrix_rows, tk_butterfly_rows, tk_held_rows, tk_leveled_rows,
    tk_short_rows, tk_transposed_rows, tk_headed_rows;

/* ---- Shared by those whose rows are all one kernel ---- */

/* Room for vectors of factors, as in simd/fft/lines.h. */
char *tk_new_factors(tk_planner *planner, int64_t lanes, int64_t vectors);
/* Fills one with the roots of order n to the powers `first`, first + step and so on. */
void tk_put_roots(const tk_planner *planner, char *factors, int64_t lanes, int64_t vector,
                  int64_t first, int64_t step, int64_t n);

/* ---- Shared by those that use butterflies ---- */

/* The next radix after `radix` that divides n, or 0. Begin with 1. */
int64_t tk_next_radix(int64_t n, int64_t radix, int64_t largest_unrolled);

static inline int64_t tk_largest_unrolled(tk_dft_spec spec) {
    return tk_fft_kernels_for(spec.simd, false).butterflies->largest_unrolled;
}

/* Cycles for each vector that butterflies take, with twiddle factors. */
double tk_butterfly_cycles(int64_t radix);

/* The `roots` of tk_butterflies. */
const char *tk_new_butterfly_roots(tk_planner *planner, int64_t radix);

/* Twiddle factors for a negative sign, and then for a positive one. */
typedef struct tk_twiddles {
    char *by_sign[2];
} tk_twiddles;

static inline tk_twiddles tk_new_twiddles(tk_planner *planner, int64_t count) {
    char *negative = tk_new_table(planner, count);
    return (tk_twiddles){{negative, tk_new_table(planner, count)}};
}

static inline void tk_put_twiddle(const tk_planner *planner, tk_twiddles twiddles, int64_t index,
                                  tk_complex root) {
    tk_put(planner, twiddles.by_sign[0], index, root);
    tk_put(planner, twiddles.by_sign[1], index, tk_conjugate(root));
}

/* ---- Shared by those for real columns of odd length ---- */

/* Each finds a forward transform's bins in its own order, and some as their conjugates. */
typedef struct tk_odd_dft {
    tk_dft dft;
    /* Takes a job's src to length / 2 + 1 rows at the start of its memory. */
    void (*find_bins)(const struct tk_odd_dft *self, const tk_dft_job *job);
    int32_t *order; /* the row of each bin, as for tk_column_kernels.pick */
} tk_odd_dft;

/* Like tk_new_dft. `bytes_per_line` is what find_bins needs. */
void *tk_new_odd_dft(tk_planner *planner, tk_dft_spec spec, int64_t bytes, int64_t bytes_per_line);

/* Notes that a row will hold the given bin, which may be any below the length. */
static inline void tk_assign_bin(const tk_odd_dft *self, int64_t bin, int64_t row) {
    const bool is_mirrored = 2 * bin > self->dft.length;
    self->order[is_mirrored ? self->dft.length - bin : bin] = (int32_t)(is_mirrored ? -row : row);
}

#endif

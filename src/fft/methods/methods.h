/* The methods of the built-in engine. */
#ifndef TK_FFT_METHODS_METHODS_H
#define TK_FFT_METHODS_METHODS_H

#include "fft/planner.h"

extern const tk_method tk_mixed_radix, tk_rader_columns, tk_even_columns, tk_odd_columns,
    tk_real_rader_columns;
extern const tk_method tk_matrix_rows, tk_butterfly_rows, tk_register_rows, tk_folded_rows,
    tk_leveled_rows, tk_split_rows, tk_tiled_rows, tk_rader_rows, tk_short_rows, tk_transposed_rows;

/* ---- Shared by those whose rows are all one kernel ---- */

/* Room for vectors of factors, as in simd/fft/lines.h. */
char *tk_new_factors(tk_planner *planner, int64_t lanes, int64_t vectors);

/* Sets factor `index` of such a table, which is lane index % lanes of vector index / lanes. */
static inline void tk_put_factor(const tk_planner *planner, char *factors, int64_t lanes,
                                 int64_t index, tk_complex z) {
    const int64_t at = index + (index & -lanes);
    tk_put(planner, factors, at, (tk_complex){z.re, z.re});
    tk_put(planner, factors, at + lanes, (tk_complex){z.im, z.im});
}

/* Whether there is a folded transform of that length, on the spec's vectors; what it costs; and its
 * table. */
bool tk_can_fold(const tk_planner *planner, tk_dft_spec spec, int64_t length);
double tk_folded_cost(const tk_planner *planner, tk_dft_spec spec, int64_t length);
const char *tk_new_folded_table(tk_planner *planner, tk_dft_spec spec, int64_t length);

/* ---- Shared by those that use butterflies ---- */

/* The next radix after `radix` that divides n, or 0. Begin with 1. */
int64_t tk_next_radix(int64_t n, int64_t radix, int64_t largest_unrolled);

static inline int64_t tk_largest_unrolled(tk_dft_spec spec) {
    return tk_fft_kernels_for(spec.simd, false).butterflies->largest_unrolled;
}

/* Returns the cost of one vector of unrolled butterflies, in the loop that has that kind of
 * `operation`. It leaves out their loads, stores and twiddle factors. */
double tk_butterfly_cost(const tk_planner *planner, tk_dft_spec spec, int64_t radix,
                         tk_work operation);
/* Returns that cost for an odd radix that is not unrolled. */
double tk_large_butterfly_cost(const tk_planner *planner, tk_dft_spec spec, int64_t radix);

/* Returns what each vector of a row costs more, if the legs of its butterflies evict each other
 * from the cache. */
double tk_collision_cost(const tk_planner *planner, tk_dft_spec spec, int64_t radix,
                         int64_t leg_bytes);

/* Makes the table `roots` of tk_butterflies, for a radix that is not unrolled. */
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

/* A transform of real columns of odd length. Each kind finds the bins of a forward transform in its
 * own order, and some of them as their conjugates. */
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

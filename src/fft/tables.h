/* Tables of roots of unity, computed in a wider type than they are stored in. Each function is a
 * tk_plan_builder whose `arg` is the tk_dft that will use the table. */
#ifndef TK_FFT_TABLES_H
#define TK_FFT_TABLES_H

#include "fft/plan_cache.h"

typedef struct tk_table_builders {
    /* length / 4 + 1 entries, for the untangle kernel. */
    tk_plan_builder real_twiddles;
    /* The chirp's `length` entries, padded to a cache line, then the spectrum of its filter. */
    tk_plan_builder chirp;
    /* For column j = TK_SPLIT_COLUMNS t + c, the factors w^(j k) as two rows to multiply together:
     * row c holds w^(c k), and row TK_SPLIT_COLUMNS + t the rest. */
    tk_plan_builder split_twiddles;
} tk_table_builders;

extern const tk_table_builders tk_tables_float, tk_tables_double;

static inline const tk_table_builders *tk_tables(bool is_double) {
    return is_double ? &tk_tables_double : &tk_tables_float;
}

#endif

/* An array of sums that each take very many terms, which would stall in the terms' own precision.
 * Floats are added in double. Doubles are added with their rounding errors, which follow the sums.
 */
#ifndef TK_SIMD_REDUCE_LONG_SUMS_H
#define TK_SIMD_REDUCE_LONG_SUMS_H

#include "simd/simd.h"

typedef struct tk_long_sums {
    const tk_simd *simd;
    double *sums; /* dense */
    int64_t rows;
    int64_t columns; /* in reals */
    bool has_double_terms;
} tk_long_sums;

/* Returns the memory that `count` sums need. */
static inline int64_t tk_long_sum_bytes(int64_t count, bool has_double_terms) {
    return tk_size_mul(count, has_double_terms ? 2 * sizeof(double) : sizeof(double));
}

static inline void tk_start_long_sums(const tk_long_sums *s) {
    memset(s->sums, 0, (size_t)tk_long_sum_bytes(s->rows * s->columns, s->has_double_terms));
}

/* Adds one term to each sum. The rows of terms are `pitch` bytes apart. */
static inline void tk_add_to_long_sums(const tk_long_sums *s, const char *terms, int64_t pitch) {
    const int64_t row_bytes = s->columns * (int64_t)sizeof(double);
    s->simd->sums[s->has_double_terms]->fold(&(tk_fold){.sums = (char *)s->sums,
                                                        .row_step = row_bytes,
                                                        .step = sizeof(double),
                                                        .error_offset = s->rows * row_bytes,
                                                        .terms = terms,
                                                        .term_row_step = pitch,
                                                        .rows = s->rows,
                                                        .columns = s->columns,
                                                        .parts = 1});
}

/* Leaves the totals in `sums`. */
static inline void tk_finish_long_sums(const tk_long_sums *s) {
    s->simd->sums[s->has_double_terms]->finish(s->sums, s->rows * s->columns, 1);
}

#endif

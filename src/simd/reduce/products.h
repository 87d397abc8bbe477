/* The micro-kernel of matrix products, in one precision. Steps are in bytes. */
#ifndef TK_SIMD_REDUCE_PRODUCTS_H
#define TK_SIMD_REDUCE_PRODUCTS_H

#include "simd/simd.h"

/* Rows of a product that are found at once; half as many if they are complex. */
enum { TK_PRODUCT_ROWS = 6 };

/* out[row][column] = the sum over terms of a[row][term] b[term][column], added in turn. The columns
 * of b and out are adjacent reals. */
typedef struct tk_matrix_job {
    char *out;
    const char *a, *b;
    int64_t out_row_step, a_row_step, a_term_step, b_term_step;
    int64_t rows, columns, terms;
    bool has_complex_a; /* then the columns are pairs too */
    bool conjugates_a, conjugates_b;
    bool adds; /* to what out holds */
} tk_matrix_job;

typedef struct tk_product_kernels {
    void (*multiply)(const tk_matrix_job *job);
} tk_product_kernels;

const tk_product_kernels *tk_product_kernels_for(const tk_simd *simd, bool is_double);

#endif

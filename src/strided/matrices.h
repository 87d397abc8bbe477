/* Sums of products that are matrix products: along one axis of the result only the first factor
 * varies, and along another only the second. Each value that is loaded then serves many results.
 *
 * The results are cut into tiles, which are the unit of parallel work. Up to TK_TERMS_IN_TURN terms
 * are added in the working type, and such sums are the terms of long sums. */
#ifndef TK_STRIDED_MATRICES_H
#define TK_STRIDED_MATRICES_H

#include "core/parallel.h"
#include "simd/reduce/products.h"
#include "strided/nest.h"

enum { TK_TERMS_IN_TURN = 256 };
enum { TK_PRODUCT, TK_FACTOR_A, TK_FACTOR_B, TK_PRODUCT_OPERANDS };

typedef struct tk_matrix_plan {
    const tk_product_kernels *kernels;
    bool swaps_factors; /* the vectors lie along the given first one */
    bool conjugates_a, conjugates_b;
    int32_t workers;
    /* An operand passes through a buffer if `buffers` gives it an offset in a worker's scratch. */
    tensork_dtype dtypes[TK_PRODUCT_OPERANDS], kernel_dtypes[TK_PRODUCT_OPERANDS];
    int64_t buffers[TK_PRODUCT_OPERANDS], accumulators, worker_bytes; /* or -1 */
    tk_axis rows, columns;
    int64_t tile_rows, tile_columns, tile_terms;
    tk_nest terms, batch;
} tk_matrix_plan;

/* The arrays, in the order above, broadcast to `shape`, which is not empty. Returns false if it is
 * no matrix product. */
bool tk_plan_matrices(const tk_machine *machine, tk_matrix_plan *plan, const tk_array *shape,
                      const tk_array *const *arrays, bool is_double, bool conjugates_second);

/* Runs the products. It needs `worker_bytes` of scratch for each worker. */
void tk_run_matrices(const tk_machine *machine, const tk_matrix_plan *plan, char *const *firsts,
                     char *scratch);

#endif

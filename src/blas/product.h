/* A batch of matrix products, summed over any batch axis that the result lacks. */
#ifndef TK_BLAS_PRODUCT_H
#define TK_BLAS_PRODUCT_H

#include "blas/gemm.h"
#include "call/services.h"

enum { TK_A, TK_B, TK_C, TK_MATRICES };
enum { TK_M, TK_N, TK_K, TK_BATCH };

typedef struct tk_product {
    /* Set by the caller: c = a b, over the axes m, n and k and then those of the batch. */
    tk_nest nest;
    char *first[TK_MATRICES];
    tensork_dtype dtype;
    bool is_conjugated[TK_MATRICES];

    tk_gemm gemm;
    char *given_c; /* not NULL if BLAS cannot write c, so that scratch has taken its place */
    tk_nest given, staged; /* the nest just before and after that */
    int64_t terms;         /* products in each result; their axes come first in the batch */
    int32_t chunk;         /* of k, if sums are too long to leave to BLAS; or 0 */
    int32_t workers;
    char *sums; /* for each of them */
} tk_product;

/* Takes the product's scratch, so that running it cannot fail. */
tensork_status tk_product_prepare(tensork_context *ctx, tk_product *product);
void tk_product_run(const tensork_context *ctx, const tk_product *product);

/* ---- In product_layout.c ---- */

/* Folds batch axes into m, n and k where strides allow, stages what BLAS cannot take as it lies,
 * and describes the gemm. */
tensork_status tk_product_lay_out(tensork_context *ctx, tk_product *product);
void tk_product_unstage(const tensork_context *ctx, const tk_product *product);

#endif

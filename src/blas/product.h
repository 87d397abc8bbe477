/* A batch of matrix products, summed over any batch axis that the result lacks. */
#ifndef TK_BLAS_PRODUCT_H
#define TK_BLAS_PRODUCT_H

#include "blas/gemm.h"
#include "kernels/services.h"

/* A stack of matrices: an array with at least two axes, and its own dims and strides. */
typedef struct tk_stack {
    tk_array array;
    int64_t dims[TENSORK_MAX_RANK], strides[TENSORK_MAX_RANK];
} tk_stack;

typedef struct tk_factor {
    const tk_array *array;
    bool is_adjoint; /* conjugated and transposed */
} tk_factor;

typedef struct tk_product {
    tk_factor a, b;
    const tk_array *c;
    int32_t batch_rank;
    const int64_t *batch_dims;
    tk_array target; /* c, or scratch if BLAS cannot write c */
} tk_product;

/* Copies a non-empty stack to scratch, unless BLAS can read it as it is. */
tensork_status tk_pack_for_blas(tensork_context *ctx, tk_array *stack);

/* Takes the product's scratch, so that running it cannot fail. */
tensork_status tk_product_prepare(tensork_context *ctx, tk_product *product);
void tk_product_run(const tensork_context *ctx, const tk_product *product);

#endif

/* A batch of matrix products, summed over any batch axis that the result lacks. */
#ifndef TK_BLAS_PRODUCT_H
#define TK_BLAS_PRODUCT_H

#include "blas/gemm.h"
#include "call/services.h"

enum { TK_A, TK_B, TK_C, TK_MATRICES };
enum { TK_M, TK_N, TK_K, TK_BATCH };

/* c = a b, over the axes m, n and k of the nest, and then those of the batch. */
typedef struct tk_product {
    tk_location first[TK_MATRICES];
    tensork_dtype dtype;
    bool is_conjugated[TK_MATRICES];
    tk_nest nest;
} tk_product;

/* In product_layout.c. It merges batch axes into m, n and k where strides allow, and stages what
 * BLAS cannot take as it lies. */
tensork_status tk_add_blas_product(tk_call *call, const tk_product *product);

/* In product.c. Each of the batch's products is `gemm`. `unfolded_k` is the caller's own k: only
 * sums longer than that are split up. */
tensork_status tk_add_gemms(tk_call *call, const tk_product *product, const tk_gemm *gemm,
                            int64_t unfolded_k);

#endif

/* One matrix product on OpenBLAS. */
#ifndef TK_BLAS_GEMM_H
#define TK_BLAS_GEMM_H

#include "core/dtype.h"

/* A matrix as BLAS takes it: rows of adjacent elements, or the transpose of that. */
typedef struct tk_matrix {
    int32_t leading; /* elements between those rows */
    bool is_transposed, is_conjugated;
} tk_matrix;

/* c [m, n] = a [m, k] b [k, n], with no length 0. */
typedef struct tk_gemm {
    tensork_dtype dtype;
    int32_t m, n, k;
    tk_matrix a, b, c;
} tk_gemm;

void tk_gemm_run(const tk_gemm *gemm, const void *a, const void *b, void *c, bool adds);

/* Whether several may run at once: OpenBLAS would give none of them threads of its own. */
bool tk_gemm_suits_our_threads(const tk_gemm *gemm);

#endif

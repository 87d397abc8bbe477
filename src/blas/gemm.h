/* One matrix product, on any standard CBLAS. */
#ifndef TK_BLAS_GEMM_H
#define TK_BLAS_GEMM_H

#include "simd/dtype.h"

/* A matrix as BLAS takes it: rows of adjacent elements, or the transpose of that. */
typedef struct tk_matrix {
    int32_t leading; /* elements between those rows */
    bool is_transposed;
    bool is_conjugated; /* BLAS can do that only to a factor that lies the other way from c */
} tk_matrix;

/* c [m, n] = a [m, k] b [k, n], with no length 0. */
typedef struct tk_gemm {
    tensork_dtype dtype;
    int32_t m, n, k;
    tk_matrix a, b, c;
} tk_gemm;

/* Products run only between these two, which bound the threads that are inside BLAS. */
void tk_enter_blas(void);
void tk_leave_blas(void);

void tk_gemm_run(const tk_gemm *gemm, const void *a, const void *b, void *c, bool adds);

/* How many may usefully run at once: 1, if BLAS would give each threads of its own. */
int32_t tk_gemm_most_workers(const tk_gemm *gemm);

#endif

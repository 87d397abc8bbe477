/* cblas_* binds to whichever BLAS the process loaded first, so this keeps to the standard. */
#include "blas/gemm.h"

#include "call/services.h"

#include <cblas.h>

enum {
    /* OpenBLAS crashes when it runs out of buffers. Its own threads leave at least 25. */
    MOST_CALLERS = 24,
    /* The m n k up to which it stays on the calling thread. */
    LARGEST_SERIAL_REAL = 262144,
    LARGEST_SERIAL_COMPLEX = 32768,
    LARGEST_SERIAL_WITH_VECTOR = 4095
};

/* ---- Callers ---- */

static tk_semaphore turns;
static int32_t most_callers;

/* NULL under another BLAS. OpenBLAS built without threads shares its buffers between callers. */
__attribute__((weak)) int openblas_get_parallel(void); // NOLINT(readability-redundant-declaration)

static void free_all_turns(void) {
    tk_core()->semaphore_init(&turns, most_callers);
}

/* The priority puts this ahead of a statically linked host's own constructors. */
__attribute__((constructor(101))) static void count_turns(void) {
    if (tk_core()->version != TK_SERVICES_VERSION)
        return; /* every call will be refused */
    most_callers = openblas_get_parallel && openblas_get_parallel() == 0 ? 1 : MOST_CALLERS;
    free_all_turns();
    tk_core()->on_fork(NULL, NULL, free_all_turns);
}

void tk_enter_blas(void) {
    tk_core()->semaphore_wait(&turns);
}

void tk_leave_blas(void) {
    tk_core()->semaphore_post(&turns);
}

int32_t tk_gemm_most_workers(const tk_gemm *gemm) {
    const int64_t largest = gemm->m == 1 || gemm->n == 1 ? LARGEST_SERIAL_WITH_VECTOR
                            : tk_is_complex(gemm->dtype) ? LARGEST_SERIAL_COMPLEX
                                                         : LARGEST_SERIAL_REAL;
    return tk_size_mul((int64_t)gemm->m * gemm->n, gemm->k) <= largest ? most_callers : 1;
}

/* ---- Products ---- */

typedef struct vector {
    const void *first;
    int32_t stride;
} vector;

static vector row_of(tk_matrix matrix, const void *first) {
    return (vector){first, matrix.is_transposed ? matrix.leading : 1};
}

static vector column_of(tk_matrix matrix, const void *first) {
    return (vector){first, matrix.is_transposed ? 1 : matrix.leading};
}

static void dot(tensork_dtype dtype, int32_t k, vector x, bool conjugates_x, vector y, void *c) {
    if (dtype == TENSORK_FLOAT32)
        *(float *)c = cblas_sdot(k, x.first, x.stride, y.first, y.stride);
    else if (dtype == TENSORK_FLOAT64)
        *(double *)c = cblas_ddot(k, x.first, x.stride, y.first, y.stride);
    else if (dtype == TENSORK_COMPLEX64)
        (conjugates_x ? cblas_cdotc_sub : cblas_cdotu_sub)(k, x.first, x.stride, y.first, y.stride,
                                                           c);
    else
        (conjugates_x ? cblas_zdotc_sub : cblas_zdotu_sub)(k, x.first, x.stride, y.first, y.stride,
                                                           c);
}

/* y = a x, where a is [rows, k]. A conjugate is the conjugate transpose in the other order. */
static void gemv(const tk_gemm *gemm, int32_t rows, tk_matrix matrix, const void *a, vector x,
                 vector y, bool adds) {
    const bool flips = matrix.is_conjugated;
    const enum CBLAS_ORDER order = matrix.is_transposed != flips ? CblasColMajor : CblasRowMajor;
    const enum CBLAS_TRANSPOSE op = flips ? CblasConjTrans : CblasNoTrans;
    const int32_t m = flips ? gemm->k : rows, n = flips ? rows : gemm->k, lda = matrix.leading;
    void *out = (void *)y.first;
    if (gemm->dtype == TENSORK_FLOAT32)
        cblas_sgemv(order, op, m, n, 1, a, lda, x.first, x.stride, adds, out, y.stride);
    else if (gemm->dtype == TENSORK_FLOAT64)
        cblas_dgemv(order, op, m, n, 1, a, lda, x.first, x.stride, adds, out, y.stride);
    else if (gemm->dtype == TENSORK_COMPLEX64)
        cblas_cgemv(order, op, m, n, (float[]){1, 0}, a, lda, x.first, x.stride, (float[]){adds, 0},
                    out, y.stride);
    else
        cblas_zgemv(order, op, m, n, (double[]){1, 0}, a, lda, x.first, x.stride,
                    (double[]){adds, 0}, out, y.stride);
}

/* A transposed result is column-major, and the factors are then described relative to that. */
static enum CBLAS_TRANSPOSE operation(const tk_gemm *gemm, tk_matrix factor) {
    assert(!factor.is_conjugated || factor.is_transposed != gemm->c.is_transposed);
    return factor.is_conjugated                            ? CblasConjTrans
           : factor.is_transposed != gemm->c.is_transposed ? CblasTrans
                                                           : CblasNoTrans;
}

static void general(const tk_gemm *gemm, const void *a, const void *b, void *c, bool adds) {
    const enum CBLAS_ORDER order = gemm->c.is_transposed ? CblasColMajor : CblasRowMajor;
    const enum CBLAS_TRANSPOSE op_a = operation(gemm, gemm->a), op_b = operation(gemm, gemm->b);
    const int32_t m = gemm->m, n = gemm->n, k = gemm->k;
    const int32_t lda = gemm->a.leading, ldb = gemm->b.leading, ldc = gemm->c.leading;
    if (gemm->dtype == TENSORK_FLOAT32)
        cblas_sgemm(order, op_a, op_b, m, n, k, 1, a, lda, b, ldb, adds, c, ldc);
    else if (gemm->dtype == TENSORK_FLOAT64)
        cblas_dgemm(order, op_a, op_b, m, n, k, 1, a, lda, b, ldb, adds, c, ldc);
    else if (gemm->dtype == TENSORK_COMPLEX64)
        cblas_cgemm(order, op_a, op_b, m, n, k, (float[]){1, 0}, a, lda, b, ldb, (float[]){adds, 0},
                    c, ldc);
    else
        cblas_zgemm(order, op_a, op_b, m, n, k, (double[]){1, 0}, a, lda, b, ldb,
                    (double[]){adds, 0}, c, ldc);
}

void tk_gemm_run(const tk_gemm *gemm, const void *a, const void *b, void *c, bool adds) {
    const vector row = row_of(gemm->a, a), column = column_of(gemm->b, b);
    const tk_matrix b_transposed = {gemm->b.leading, !gemm->b.is_transposed, gemm->b.is_conjugated};
    if (gemm->m == 1 && gemm->n == 1 && !adds && gemm->b.is_conjugated)
        dot(gemm->dtype, gemm->k, column, true, row, c);
    else if (gemm->m == 1 && gemm->n == 1 && !adds)
        dot(gemm->dtype, gemm->k, row, gemm->a.is_conjugated, column, c);
    else if (gemm->n == 1 && !gemm->b.is_conjugated)
        gemv(gemm, gemm->m, gemm->a, a, column, column_of(gemm->c, c), adds);
    else if (gemm->m == 1 && !gemm->a.is_conjugated)
        gemv(gemm, gemm->n, b_transposed, b, row, row_of(gemm->c, c), adds);
    else
        general(gemm, a, b, c, adds);
}

#include "blas/gemm.h"

#include <cblas.h>
#include <pthread.h>

/* The m n k up to which OpenBLAS stays on the calling thread. */
enum { LARGEST_SERIAL_REAL = 262144, LARGEST_SERIAL_COMPLEX = 32768 };

/* OpenBLAS built without threads shares its buffers between callers, and gives wrong products. */
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    (void)pthread_mutex_lock(&serial_lock);
}

static void unlock(void) {
    (void)pthread_mutex_unlock(&serial_lock);
}

__attribute__((constructor)) static void hold_lock_across_fork(void) {
    (void)pthread_atfork(lock, unlock, unlock);
}

static bool needs_lock(void) {
    return openblas_get_parallel() == 0;
}

bool tk_gemm_suits_our_threads(const tk_gemm *gemm) {
    const int64_t volume = tk_size_mul((int64_t)gemm->m * gemm->n, gemm->k);
    return !needs_lock() &&
           volume <= (tk_is_complex(gemm->dtype) ? LARGEST_SERIAL_COMPLEX : LARGEST_SERIAL_REAL);
}

/* A transposed result is column-major, and the operands are then described relative to that. */
static enum CBLAS_TRANSPOSE operation(const tk_gemm *gemm, const tk_matrix *matrix) {
    const bool conjugates = matrix->is_conjugated && tk_is_complex(gemm->dtype);
    if (matrix->is_transposed != gemm->c.is_transposed)
        return conjugates ? CblasConjTrans : CblasTrans;
    return conjugates ? CblasConjNoTrans : CblasNoTrans;
}

void tk_gemm_run(const tk_gemm *gemm, const void *a, const void *b, void *c, bool adds) {
    const enum CBLAS_ORDER order = gemm->c.is_transposed ? CblasColMajor : CblasRowMajor;
    const enum CBLAS_TRANSPOSE op_a = operation(gemm, &gemm->a), op_b = operation(gemm, &gemm->b);
    const int32_t m = gemm->m, n = gemm->n, k = gemm->k;
    const int32_t lda = gemm->a.leading, ldb = gemm->b.leading, ldc = gemm->c.leading;
    const bool locks = needs_lock();
    if (locks)
        lock();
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
    if (locks)
        unlock();
}

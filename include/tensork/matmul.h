/* Matrix products. These two functions live in libtensork_blas, which loads OpenBLAS.
 *
 * Shapes follow numpy.matmul: batch axes broadcast, and an operand of rank 1 is a vector. Outputs
 * must have the exact shape. All operands share one of float32, float64, complex64 and complex128,
 * and may have any strides. Large products use OpenBLAS's threads, not the context's. */
#ifndef TENSORK_MATMUL_H
#define TENSORK_MATMUL_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

TENSORK_API tensork_status tensork_matmul(tensork_context *ctx, const tensork_tensor *x,
                                          const tensork_tensor *y, const tensork_tensor *out);

/* dx or dy may be NULL. */
TENSORK_API tensork_status tensork_matmul_grad(tensork_context *ctx, const tensork_tensor *x,
                                               const tensork_tensor *y, const tensork_tensor *dout,
                                               const tensork_tensor *dx, const tensork_tensor *dy);

TENSORK_END_DECLS

#endif

/* Kernels that move elements, for every dtype.
 *
 * Equal dtypes keep every bit. Otherwise each value is converted:
 *     to a floating type   rounded once, to nearest even
 *     to an integer        truncated toward zero and saturated; NaN becomes 0
 *     to bool              value != 0
 * Complex converts only to complex; anything else is ERR_DTYPE. */
#ifndef TENSORK_COPY_H
#define TENSORK_COPY_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

/* out = x, broadcast. The other kernels here take exact shapes. */
TENSORK_API tensork_status tensork_copy(tensork_context *ctx, const tensork_tensor *x,
                                        const tensork_tensor *out);

TENSORK_API tensork_status tensork_fill(tensork_context *ctx, double value,
                                        const tensork_tensor *out);

/* Element i of out, in row-major order, is start + i step. That is computed in double, unfused. */
TENSORK_API tensork_status tensork_arange(tensork_context *ctx, double start, double step,
                                          const tensork_tensor *out);

/* Copies tensork_view_transpose(x, naxes, axes) to out. The gradient takes the same axes. */
TENSORK_API tensork_status tensork_transpose(tensork_context *ctx, const tensork_tensor *x,
                                             int32_t naxes, const int32_t *axes,
                                             const tensork_tensor *out);
TENSORK_API tensork_status tensork_transpose_grad(tensork_context *ctx, const tensork_tensor *dout,
                                                  int32_t naxes, const int32_t *axes,
                                                  const tensork_tensor *dx);

/* The gradient of tensork_view_diagonal: dout on that diagonal of dx, and zero elsewhere. */
TENSORK_API tensork_status tensork_diagonal_grad(tensork_context *ctx, const tensork_tensor *dout,
                                                 int64_t k, int32_t axis1, int32_t axis2,
                                                 const tensork_tensor *dx);

/* Rotates each axis of x by its own shift, like numpy.roll; nshifts equals the rank. Shift an axis
 * of length n by n / 2 for fftshift, and by -(n / 2) for ifftshift. */
TENSORK_API tensork_status tensork_roll(tensork_context *ctx, const tensork_tensor *x,
                                        int32_t nshifts, const int64_t *shifts,
                                        const tensork_tensor *out);

/* numpy.take: out[.., i, ..] = x[.., indices[i], ..] along one axis, of length n in x. indices is a
 * vector of int32 or int64. A negative one counts from the end, and one outside [-n, n) is
 * ERR_ARGUMENT. x and out have the same dtype, which may be any.
 *
 * In the gradient that dtype is floating or complex. Repeated indices add up, as accurately as in
 * tensork_accumulate, and the rest of dx is zero. */
TENSORK_API tensork_status tensork_take(tensork_context *ctx, const tensork_tensor *x, int32_t axis,
                                        const tensork_tensor *indices, const tensork_tensor *out);
TENSORK_API tensork_status tensork_take_grad(tensork_context *ctx, const tensork_tensor *dout,
                                             int32_t axis, const tensork_tensor *indices,
                                             const tensork_tensor *dx);

TENSORK_END_DECLS

#endif

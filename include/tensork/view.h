/* Views share x's storage, holder and READONLY flag, and are not owners. Making one copies no
 * element, allocates nothing and takes no lock. */
#ifndef TENSORK_VIEW_H
#define TENSORK_VIEW_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

/* Replaces the two axes by a last one that runs along diagonal k, where k > 0 moves along axis2.
 * A k beyond the matrix gives an empty view. Rank 0 or 1 is ERR_SHAPE. It can be written to. */
TENSORK_API tensork_tensor tensork_view_diagonal(const tensork_tensor *x, int64_t k, int32_t axis1,
                                                 int32_t axis2);

/* Axis i of the view is axis axes[i] of x. List every axis, or pass (0, NULL) to reverse them. */
TENSORK_API tensork_tensor tensork_view_transpose(const tensork_tensor *x, int32_t naxes,
                                                  const int32_t *axes);

/* x[start:stop:step] along one axis, with Python's clamping. (0, INT64_MAX, 1) takes everything and
 * (INT64_MAX, INT64_MIN, -1) reverses. */
TENSORK_API tensork_tensor tensork_view_slice(const tensork_tensor *x, int32_t axis, int64_t start,
                                              int64_t stop, int64_t step);

/* x[index] along one axis, which disappears. An index outside [-n, n) is ERR_ARGUMENT. */
TENSORK_API tensork_tensor tensork_view_select(const tensork_tensor *x, int32_t axis,
                                               int64_t index);

TENSORK_API tensork_tensor tensork_view_broadcast(const tensork_tensor *x, int32_t rank,
                                                  const int64_t *dims);

/* A length of -1, at most one, is inferred. ERR_LAYOUT if no strides can express the new shape. */
TENSORK_API tensork_tensor tensork_view_reshape(const tensork_tensor *x, int32_t rank,
                                                const int64_t *dims);

/* Windows of `size` elements, `step` apart, like torch.Tensor.unfold: `axis` indexes the windows
 * and a new last axis runs within one. */
TENSORK_API tensork_tensor tensork_view_unfold(const tensork_tensor *x, int32_t axis, int64_t size,
                                               int64_t step);

/* One part of a complex tensor. Any other dtype is ERR_DTYPE. */
TENSORK_API tensork_tensor tensork_view_real(const tensork_tensor *x);
TENSORK_API tensork_tensor tensork_view_imag(const tensork_tensor *x);

/* Complex numbers as pairs along a new last axis of 2, like torch.view_as_real. */
TENSORK_API tensork_tensor tensork_view_as_real(const tensork_tensor *x);

/* The reverse, for float32 or float64 (else ERR_DTYPE) with a last axis of 2 (else ERR_SHAPE). That
 * axis must have stride 1, and the offset and the other strides must be even, or it is ERR_LAYOUT.
 * The stride of a length-1 axis does not count. */
TENSORK_API tensork_tensor tensork_view_as_complex(const tensork_tensor *x);

TENSORK_END_DECLS

#endif

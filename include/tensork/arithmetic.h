/* Elementwise arithmetic, sums and their gradients.
 *
 * Shapes    Inputs broadcast to out, or in a gradient to dout.
 * Dtypes    Any mix of float16, bfloat16, float32, float64, complex64 and complex128. out and dout
 *           are complex if and only if some input is; a gradient, if and only if its own input is.
 * Rounding  Work is in double when any operand has double precision, else in float. Scalars are
 *           first rounded to that type, and each result is rounded once from it.
 * Sums      At least as accurate as pairwise summation.
 * Bits      The thread count never changes a result. For lerp, neither does the ISA.
 *
 * Pass NULL for a gradient that you do not need. */
#ifndef TENSORK_ARITHMETIC_H
#define TENSORK_ARITHMETIC_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

/* Interpolates from x to y by a real weight, which may lie outside [0, 1]. The ends are exact, and
 * between finite ends the result is finite and monotonic in w. With d = y - x, and no fused
 * operations, each real or imaginary part is
 *     if d is finite    w < 0.5 ? x + w d : y - (1 - w) d
 *     if not            w == 0 ? x : w == 1 ? y : (1 - w) x + w y */
TENSORK_API tensork_status tensork_lerp(tensork_context *ctx, const tensork_tensor *x,
                                        const tensork_tensor *y, const tensork_tensor *w,
                                        const tensork_tensor *out);
TENSORK_API tensork_status tensork_lerp_scalar(tensork_context *ctx, const tensork_tensor *x,
                                               const tensork_tensor *y, double w,
                                               const tensork_tensor *out);
TENSORK_API tensork_status tensork_lerp_grad(tensork_context *ctx, const tensork_tensor *x,
                                             const tensork_tensor *y, const tensork_tensor *w,
                                             const tensork_tensor *dout, const tensork_tensor *dx,
                                             const tensork_tensor *dy, const tensork_tensor *dw);

/* out = a x + b y */
TENSORK_API tensork_status tensork_axpby(tensork_context *ctx, double a, const tensork_tensor *x,
                                         double b, const tensork_tensor *y,
                                         const tensork_tensor *out);

/* out = x y */
TENSORK_API tensork_status tensork_mul(tensork_context *ctx, const tensork_tensor *x,
                                       const tensork_tensor *y, const tensork_tensor *out);
TENSORK_API tensork_status tensork_mul_grad(tensork_context *ctx, const tensork_tensor *x,
                                            const tensork_tensor *y, const tensork_tensor *dout,
                                            const tensork_tensor *dx, const tensork_tensor *dy);

/* out += x, where both are real or both complex. Here alone out may overlap itself, and an element
 * then receives every term that lands on it. So a broadcast view of out gives a sum, an unfold view
 * gives overlap-add, and any view of a zeroed tensor gives that view's gradient. */
TENSORK_API tensork_status tensork_accumulate(tensork_context *ctx, const tensork_tensor *x,
                                              const tensork_tensor *out);

/* Sums x y over axes of their common shape, without storing the products. With views, that is a
 * filter bank, a matrix product, a direct convolution, or any einsum of two operands. Dtypes are as
 * in tensork_mul. The axes, and the shapes of out and dout, are as in tensork_reduce. dx or dy may
 * be NULL.
 *
 * Up to 256 terms may be added in turn, with fused operations, so the last bits depend on the ISA.
 * Such sums are then added as accurately as others. */
TENSORK_API tensork_status tensork_mul_sum(tensork_context *ctx, const tensork_tensor *x,
                                           const tensork_tensor *y, int32_t naxes,
                                           const int32_t *axes, const tensork_tensor *out);
TENSORK_API tensork_status tensork_mul_sum_grad(tensork_context *ctx, const tensork_tensor *x,
                                                const tensork_tensor *y, int32_t naxes,
                                                const int32_t *axes, const tensork_tensor *dout,
                                                const tensork_tensor *dx, const tensork_tensor *dy);

/* The real part of sum(conj(x) y) for equal shapes. Products and the sum are in double. */
TENSORK_API tensork_status tensork_dot(tensork_context *ctx, const tensork_tensor *x,
                                       const tensork_tensor *y, double *result);

TENSORK_END_DECLS

#endif

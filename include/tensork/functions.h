/* Elementwise functions and reductions, with their gradients.
 *
 * Shapes, dtypes, rounding and threads are as in arithmetic.h, and a gradient may be NULL. Each op
 * gives the value and gradient of the PyTorch function named beside it. An op that does not take a
 * complex or a real operand gives ERR_DTYPE, and one from the wrong group ERR_ARGUMENT.
 *
 * Real functions, and ANGLE as atan2, treat zeros, infinities and NaN as C does. They raise the
 * same exception flags, apart from inexact and underflow, and leave errno alone. SIGN keeps NaN,
 * and is exact on both axes. Complex EXP, ABS and DIV give the values of cexp, cabs and Annex G's
 * division. Do not rely on the sign of a zero from SIGN, MAX, MIN or a reduction; on other complex
 * results of what is not finite; or on a gradient where an operand, the result or the derivative is
 * not finite.
 *
 * In the working type, real results are within 2 ulp for any argument, and SQRT, ADD, SUB, MUL and
 * DIV are correctly rounded. Each part of a complex result is within 8 ulp of its modulus. SUM,
 * MEAN and NORM are as accurate as pairwise summation.
 *
 * ABS, SIGN, EXP, NORM and DIV overflow or underflow only if their result does. Other complex
 * results, sums and gradients may do so on the way. */
#ifndef TENSORK_FUNCTIONS_H
#define TENSORK_FUNCTIONS_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

/* Ops of one input. Each comment has PyTorch's name, and then the kinds of input and result. */
enum {
    TENSORK_OP_CONJ = 64,  /* conj: real to real, or complex to complex */
    TENSORK_OP_SIGN = 65,  /* sgn, which is 0 at 0: real to real, or complex to complex */
    TENSORK_OP_EXP = 66,   /* exp: real to real, or complex to complex */
    TENSORK_OP_ABS = 67,   /* abs: real or complex to real */
    TENSORK_OP_ABS2 = 68,  /* re^2 + im^2: real or complex to real */
    TENSORK_OP_ANGLE = 69, /* angle: complex to real */
    TENSORK_OP_SQRT = 70,  /* sqrt: real to real */
    TENSORK_OP_LOG = 71,   /* log: real to real */
    TENSORK_OP_SIN = 72,   /* sin: real to real */
    TENSORK_OP_COS = 73,   /* cos: real to real */
    TENSORK_OP_ROUND = 74, /* round, with ties to even: real to real. Its gradient is 0 */
    TENSORK_OP_TANH = 75   /* tanh: real to real */
};
/* Ops of two inputs. */
enum {
    TENSORK_OP_ADD = 128,    /* add: each input real or complex */
    TENSORK_OP_SUB = 129,    /* sub: each input real or complex */
    TENSORK_OP_MUL = 130,    /* mul: each input real or complex */
    TENSORK_OP_DIV = 131,    /* div: each input real or complex */
    TENSORK_OP_MAX = 132,    /* maximum, or as a reduction amax: real to real. NaN wins */
    TENSORK_OP_MIN = 133,    /* minimum, or as a reduction amin: real to real. NaN wins */
    TENSORK_OP_POW = 134,    /* pow: real to real */
    TENSORK_OP_POLAR = 135,  /* polar, which is x e^(i y): real to complex */
    TENSORK_OP_GREATER = 136 /* gt: real to a floating 1 or 0. Its gradients are 0 */
};
/* Reductions. MAX and MIN are reductions too. */
enum {
    TENSORK_OP_SUM = 192,    /* sum: real to real, or complex to complex */
    TENSORK_OP_MEAN = 193,   /* mean: real to real, or complex to complex */
    TENSORK_OP_NORM = 194,   /* vector_norm: real or complex to real */
    TENSORK_OP_ARGMAX = 195, /* argmax: real to int64. It has no gradient */
    TENSORK_OP_ARGMIN = 196  /* argmin: real to int64. It has no gradient */
};

/* The gradients of ABS, SIGN and ANGLE are 0 at 0. */
TENSORK_API tensork_status tensork_unary(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                         const tensork_tensor *out);
TENSORK_API tensork_status tensork_unary_grad(tensork_context *ctx, int32_t op,
                                              const tensork_tensor *x, const tensork_tensor *dout,
                                              const tensork_tensor *dx);

/* MAX and MIN split the gradient evenly at a tie. POW's dx is 0 where y is 0, and its dy where x is
 * 0 and y >= 0. POLAR's gradient is the true one for x <= 0 too, unlike PyTorch's. */
TENSORK_API tensork_status tensork_binary(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                          const tensork_tensor *y, const tensork_tensor *out);
TENSORK_API tensork_status tensork_binary_grad(tensork_context *ctx, int32_t op,
                                               const tensork_tensor *x, const tensork_tensor *y,
                                               const tensork_tensor *dout, const tensork_tensor *dx,
                                               const tensork_tensor *dy);

/* With a number for y, to scale, shift or clamp. It is rounded to the working type, and for GREATER
 * to x's dtype, as in PyTorch. At a tie x gets the whole gradient, as in torch.clamp. For a number
 * on the left, use a tensor of rank 0. */
TENSORK_API tensork_status tensork_binary_scalar(tensork_context *ctx, int32_t op,
                                                 const tensork_tensor *x, double y,
                                                 const tensork_tensor *out);
TENSORK_API tensork_status tensork_binary_scalar_grad(tensork_context *ctx, int32_t op,
                                                      const tensork_tensor *x, double y,
                                                      const tensork_tensor *dout,
                                                      const tensork_tensor *dx);

/* Over the listed axes, or all of them if naxes is 0. out and dout either lack those axes, or keep
 * them all at length 1. Over no elements, SUM and NORM are 0, MEAN is NaN, and the rest ERR_SHAPE.
 *
 * ARGMAX finds the first NaN, or else the first largest value, counting in row-major order over the
 * reduced axes. Ties share the gradient of MAX and MIN equally, as do NaNs. That of NORM is 0 at 0.
 */
TENSORK_API tensork_status tensork_reduce(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                          int32_t naxes, const int32_t *axes,
                                          const tensork_tensor *out);
TENSORK_API tensork_status tensork_reduce_grad(tensork_context *ctx, int32_t op,
                                               const tensork_tensor *x, int32_t naxes,
                                               const int32_t *axes, const tensork_tensor *dout,
                                               const tensork_tensor *dx);

TENSORK_END_DECLS

#endif

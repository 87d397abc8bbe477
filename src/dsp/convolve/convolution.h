/* One description for a convolution and both its gradients:
 *
 *     out[o] = sum over j of filter[j] signal[start + o - j]
 *
 * along each convolved axis, with zeros beyond the signal. Where out is broadcast along another
 * axis, it gets the sum. A gradient has dout for its signal, and the other input, reversed and
 * conjugated, for its filter.
 *
 * Either out or the filter may be cut into blocks along an axis. A *product* convolves one block of
 * the filter with the *segment* of the signal that one block of out needs. That is overlap-save:
 *
 *     signal    . . . a b c d e f g h . . .      segment of 8, for a filter block of 3
 *     product         ? ? C D E F G H            the first 2, the lead, wrap round and are dropped
 *     out             . . C D E F G H . . .      block of 6
 *
 * A whole transform is one block. A direct sum uses the same blocks, untransformed. */
#ifndef TK_DSP_CONVOLVE_CONVOLUTION_H
#define TK_DSP_CONVOLVE_CONVOLUTION_H

#include "call/call.h"

enum { TK_SIGNAL, TK_FILTER, TK_RESULT, TK_CONVOLVED_OPERANDS };

typedef struct tk_convolved_axis {
    int64_t length[TK_CONVOLVED_OPERANDS], step[TK_CONVOLVED_OPERANDS], start;
} tk_convolved_axis;

typedef struct tk_batch_axis {
    int64_t length, step[TK_CONVOLVED_OPERANDS];
} tk_batch_axis;

/* No operand is empty. */
typedef struct tk_convolution {
    tk_location first[TK_CONVOLVED_OPERANDS];
    tensork_dtype dtype[TK_CONVOLVED_OPERANDS];
    bool is_conjugated[2];
    bool is_double, is_complex; /* the working type */
    int32_t naxes, batch_rank;
    tk_convolved_axis axes[TENSORK_MAX_RANK];
    tk_batch_axis batch[TENSORK_MAX_RANK];
} tk_convolution;

/* ---- blocks.c ---- */

/* Along one axis. */
typedef struct tk_blocks {
    int64_t size; /* of the transform, or for a direct sum of the segment */
    int64_t out, filter, lead;
} tk_blocks;

/* Makes the smaller input the filter, puts the axes innermost first, and chooses their blocks by a
 * cost estimate. Returns whether to sum directly. */
bool tk_choose_blocks(const tk_simd *simd, tk_convolution *c, tk_blocks *blocks);

/* ---- products_plan.c and products.c ---- */

tensork_status tk_add_convolution(tk_call *call, const tk_convolution *c);

#endif

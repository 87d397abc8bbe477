/* A shortcut past the checking path and the loop engine, which cost more than a small formula does.
 * It takes only calls that are plainly valid: dense operands of one shape, all float32 or all
 * float64, that are apart or identical. With one output, inputs may also have rank 0. */
#ifndef TK_KERNELS_SMALL_CALL_H
#define TK_KERNELS_SMALL_CALL_H

#include "core/holder.h"
#include "strided/call.h"

/* Below the size at which threads or streaming stores could help. */
enum { TK_SMALL_CALL_ELEMENTS = 8 * TK_KIB };

TK_INLINE bool tk_is_clear_of_earlier_operands(const tk_operand *operands, const tk_extent *extents,
                                               int32_t output) {
    const tk_extent *written = &extents[output];
    TK_UNROLL
    for (int32_t i = 0; i < output; i++)
        if (tk_extents_meet(&extents[i], written) &&
            (operands[i].role != TK_INPUT || extents[i].low != written->low ||
             extents[i].high != written->high))
            return false;
    return true;
}

/* Returns false, having done nothing, for any other call. `scalars` may be NULL. */
TK_INLINE bool tk_try_small_call(tensork_context *ctx, const tk_operand *operands, int32_t count,
                                 tk_formula formula, const double *scalars) {
    const tensork_tensor *last = operands[count - 1].tensor;
    tk_extent extents[TK_MAX_OPERANDS];
    if (!tk_is_plainly_sound(last, &extents[count - 1]) ||
        extents[count - 1].count > TK_SMALL_CALL_ELEMENTS ||
        (last->dtype != TENSORK_FLOAT32 && last->dtype != TENSORK_FLOAT64))
        return false;
    tk_block block;
    TK_UNROLL
    for (int32_t i = 0; i < count; i++) {
        const tensork_tensor *x = operands[i].tensor;
        if (i < count - 1 && (!tk_is_plainly_sound(x, &extents[i]) || x->dtype != last->dtype))
            return false;
        const bool repeats = x != last && !tk_same_shape(x->rank, x->dims, last->rank, last->dims);
        if (repeats && (x->rank != 0 || operands[count - 1].role != TK_OUTPUT))
            return false;
        if (operands[i].role != TK_INPUT &&
            ((x->flags & TENSORK_READONLY) ||
             !tk_is_clear_of_earlier_operands(operands, extents, i)))
            return false;
        block.operands[i] = (tk_block_operand){(char *)extents[i].low, 0, repeats, false, false};
    }
    if (tk_enter(&ctx, "an arithmetic kernel") != TENSORK_OK)
        return false;

    block.rows = 1;
    block.columns = extents[count - 1].count;
    block.half_format = TK_FORMAT_COUNT;
    block.scalars[0] = scalars ? scalars[0] : 0;
    block.scalars[1] = scalars ? scalars[1] : 0;
    ctx->simd->real[last->dtype == TENSORK_FLOAT64].formulas->run[formula](&block);
    for (int32_t i = count - 1; operands[i].role != TK_INPUT; i--)
        tk_count_write(operands[i].tensor);
    tk_leave(ctx);
    return true;
}

#endif

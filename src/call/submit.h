/* Steps of a call, on the host or on the context's device. */
#ifndef TK_CALL_SUBMIT_H
#define TK_CALL_SUBMIT_H

#include "strided/copy/move.h"

static inline tensork_status tk_submit_move(tensork_context *ctx, const tk_array *dst,
                                            const tk_array *src, tk_crossing crossing) {
    if (ctx->device && tk_count(dst->rank, dst->dims) > 0)
        return ctx->device->backend->move(ctx, dst, src, crossing);
    tk_move(ctx, dst, src);
    return TENSORK_OK;
}

static inline tensork_status tk_submit_fill(tensork_context *ctx, const tk_array *dst,
                                            double value) {
    if (ctx->device)
        return tk_submit_move(
            ctx, dst, &(tk_array){.first = (char *)&value, .dtype = TENSORK_FLOAT64}, TK_FROM_HOST);
    tk_fill(ctx, dst, value);
    return TENSORK_OK;
}

/* As tk_scratch, but in the memory where the operands are. */
static inline void *tk_operand_scratch(tensork_context *ctx, int64_t bytes) {
    return ctx->device ? ctx->device->backend->scratch(ctx, bytes) : tk_scratch(ctx, bytes);
}

#endif

/* The plans that a context keeps for repeated calls.
 *
 * All of them are in the context's cache, under a hash of the whole key. Computing that would add a
 * third to a short call. So a call first tries a short list of recent plans, which it picks by a
 * few of its lengths. Only plans for the host are listed, and none while the context records. */
#ifndef TK_CALL_CACHE_H
#define TK_CALL_CACHE_H

#include "call/key.h"

/* The last input is the likeliest to be broadcast. */
TK_INLINE tk_kept_plan **tk_recent_plans_for(tensork_context *ctx, const tk_kernel *kernel,
                                             const tensork_tensor *const *tensors, int64_t inputs) {
    const tensork_tensor *x = tensors[0], *y = tensors[inputs > 0 ? inputs - 1 : 0];
    uint64_t mixed = (uintptr_t)kernel;
    if (x && y && x->rank > 0)
        mixed += (uint64_t)x->dims[0] + ((uint64_t)y->rank << 48) +
                 ((uint64_t)x->dims[(uint32_t)(x->rank - 1) % TENSORK_MAX_RANK] << 24);
    return ctx->recent_plans[mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TK_RECENT_LIST_BITS)];
}

/* Only a new plan can push another out, so it is enough to mark a plan once between two of those.
 */
TK_INLINE const tk_plan *tk_use_kept_plan(tensork_context *ctx, tk_kept_plan *kept) {
    if (__builtin_expect(kept->misses_when_marked != ctx->plans.misses, 0)) {
        kept->misses_when_marked = ctx->plans.misses;
        tk_mark_used(&ctx->plans, &kept->entry);
    }
    for (const tk_dft_use *use = kept->plan.dfts; use; use = use->next)
        tk_count_hit(&ctx->dfts, use->dft);
    return &kept->plan;
}

/* These two return the kept plan for a call on an entered context, or NULL. They check the
 * operands' addresses, and list them in `firsts`. Any doubt is left to the full checks, which have
 * the messages. The first looks only among the recent plans. */
TK_INLINE const tk_plan *tk_find_recent_plan(tensork_context *ctx, const tk_kernel *kernel,
                                             const tensork_tensor *const *tensors, int64_t inputs,
                                             int64_t count, const void *arguments,
                                             uintptr_t *firsts) {
    for (tk_kept_plan **kept = tk_recent_plans_for(ctx, kernel, tensors, inputs); *kept; kept++)
        if (tk_key_matches(*kept, ctx, kernel, tensors, inputs, count, arguments, firsts))
            return tk_use_kept_plan(ctx, *kept);
    return NULL;
}

const tk_plan *tk_find_plan(tensork_context *ctx, const tk_kernel *kernel,
                            const tensork_tensor *const *tensors, const void *arguments,
                            uintptr_t *firsts);

/* Makes and keeps the plan for a checked call. */
tensork_status tk_make_plan(tk_call *call);

#endif

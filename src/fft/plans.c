#include "fft/plans.h"

#include "fft/engine.h"

#include <inttypes.h>

enum { PROBED_BYTES = TK_MIB };

typedef struct dft_key {
    int64_t length;
    uint16_t lines;
    uint8_t form, variant, is_double, isa, engine, effort;
} dft_key;
_Static_assert(sizeof(dft_key) == 16, "padding would be hashed");

typedef struct dft_order {
    tk_plan_order order;
    tk_dft_spec spec;
    tk_recipe recipe;
} dft_order;

/* Padding can ask for a line that no memory could hold. That fails here, before any work. */
static tensork_status check_that_a_line_fits(const tensork_context *ctx, const dft_key *key) {
    if (key->length > TK_LONGEST_LINE)
        return TK_FAIL(TENSORK_ERR_MEMORY, ctx->function,
                       "cannot allocate a line of %" PRId64 " elements", key->length);
    const int64_t bytes = key->length * (int64_t)(key->is_double ? sizeof(double) : sizeof(float));
    if (bytes < PROBED_BYTES)
        return TENSORK_OK;
    void *line = tk_allocate(&ctx->allocator, ctx->function, bytes);
    tk_deallocate(&ctx->allocator, line, bytes);
    return line ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

static tensork_status make_dft(tensork_context *ctx, const tk_plan_order *order,
                               tk_holdings *holdings, const void **content) {
    const dft_order *wanted = (const dft_order *)order;
    const dft_key *key = order->key;
    const tk_dft *dft = NULL;
    TK_TRY(check_that_a_line_fits(ctx, key));
    TK_TRY(tk_plan_dft(ctx, tk_engine_of(ctx, key->length), key->is_double, wanted->spec,
                       wanted->recipe, holdings, &dft));
    *content = dft;
    return TENSORK_OK;
}

tensork_status tk_plan_get(tensork_context *ctx, tk_dft_spec spec, bool is_double, tk_recipe recipe,
                           tk_plan *plan) {
    const dft_key key = {.length = spec.length,
                         .lines = (uint16_t)spec.lines,
                         .form = (uint8_t)spec.form,
                         .variant = recipe.variant,
                         .is_double = is_double,
                         .isa = (uint8_t)spec.simd->isa,
                         .engine = (uint8_t)ctx->engine,
                         .effort = (uint8_t)ctx->effort};
    const dft_order wanted = {{&key, sizeof key, make_dft}, spec, recipe};
    TK_TRY(tk_plans_find(ctx, &wanted.order, &plan->entry));
    plan->dft = plan->entry->content;
    return TENSORK_OK;
}

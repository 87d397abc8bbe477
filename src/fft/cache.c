/* The DFTs in a context's cache. */
#include "fft/engine.h"

#include <inttypes.h>

enum { PROBED_BYTES = TK_MIB };

typedef struct dft_key {
    int64_t length, recipe;
    uint16_t lines, form;
    uint8_t is_double, isa, engine, effort;
} dft_key;
_Static_assert(sizeof(dft_key) == 24, "padding would be hashed");

typedef struct dft_order {
    tk_dft_order order;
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

static tensork_status make_dft(tensork_context *ctx, const tk_dft_order *order,
                               tk_holdings *holdings, const void **content) {
    const dft_order *wanted = (const dft_order *)order;
    const dft_key *key = order->key;
    TK_TRY(check_that_a_line_fits(ctx, key));
    const tk_dft *whole = NULL;
    tk_planner planner = {.ctx = ctx,
                          .engine = key->engine,
                          .prices = tk_prices_by_isa,
                          .next_part = &whole,
                          .is_double = key->is_double,
                          .width = key->is_double ? 2 * sizeof(double) : 2 * sizeof(float),
                          .holdings = holdings};
    planner.methods = tk_methods_for(&planner, key->length);
    *content = wanted->recipe.build ? wanted->recipe.build(&planner, wanted->spec, key->recipe)
                                    : tk_build(&planner, wanted->spec);
    return planner.status;
}

tensork_status tk_get_dft(tk_call *call, tk_dft_spec spec, bool is_double, tk_recipe recipe,
                          const tk_dft **dft) {
    dft_key key = {.length = spec.length,
                   .recipe = recipe.parameter,
                   .lines = (uint16_t)spec.lines,
                   .form = (uint16_t)spec.form,
                   .is_double = is_double,
                   .isa = (uint8_t)spec.simd->isa,
                   .engine =
                       (uint8_t)(call->is_public ? TENSORK_ENGINE_BUILTIN : call->ctx->engine),
                   .effort = (uint8_t)call->ctx->effort};
    const dft_order wanted = {{&key, sizeof key, make_dft}, spec, recipe};
    return tk_use_dft(call, &wanted.order, (const void **)dft);
}

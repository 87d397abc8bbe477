#include "core/context.h"
#include "core/fnv.h"

static void free_holdings(tk_holdings holdings) {
    for (tk_resource *resource = holdings.resources; resource; resource = resource->next)
        resource->release(resource);
    tk_arena_free(holdings.arena);
}

void tk_release_dft(tk_cached_dft *dft) {
    if (--dft->references == 0)
        free_holdings(dft->holdings);
}

/* ---- The kept plans that depend on a DFT ---- */

void tk_add_dependent(tk_dft_use *use, tk_cache_entry *kept_plan) {
    use->kept_plan = kept_plan;
    use->dependent_link = &use->dft->dependents;
    use->next_dependent = use->dft->dependents;
    if (use->next_dependent)
        use->next_dependent->dependent_link = &use->next_dependent;
    use->dft->dependents = use;
}

void tk_remove_dependent(const tk_dft_use *use) {
    *use->dependent_link = use->next_dependent;
    if (use->next_dependent)
        use->next_dependent->dependent_link = use->dependent_link;
}

static void drop_dft(tensork_context *ctx, tk_cache_entry *entry) {
    tk_cached_dft *dft = (tk_cached_dft *)entry;
    while (dft->dependents)
        tk_evict(ctx, &ctx->plans, dft->dependents->kept_plan);
    tk_release_dft(dft);
}

/* ---- Finding ---- */

static tensork_status add_dft(tensork_context *ctx, const tk_dft_order *order, uint32_t hash,
                              tk_cached_dft **result) {
    tk_holdings holdings = {.arena.allocator = ctx->allocator};
    const void *content = NULL;
    tk_cached_dft *dft =
        tk_arena_take(&holdings.arena, ctx->function, (int64_t)(sizeof *dft + order->key_bytes));
    const tensork_status status =
        dft ? order->make(ctx, order, &holdings, &content) : TENSORK_ERR_MEMORY;
    if (status != TENSORK_OK) {
        free_holdings(holdings);
        return status;
    }
    *dft = (tk_cached_dft){.entry = {.hash = hash, .bytes = holdings.arena.bytes, .drop = drop_dft},
                           .content = content,
                           .references = 1,
                           .holdings = holdings,
                           .key_bytes = order->key_bytes};
    memcpy(dft->key, order->key, order->key_bytes);
    for (const tk_resource *resource = holdings.resources; resource; resource = resource->next)
        dft->entry.bytes += resource->bytes;
    tk_add_to_cache(&ctx->dfts, &dft->entry);
    *result = dft;
    return TENSORK_OK;
}

static bool has_key(const tk_cached_dft *dft, const tk_dft_order *order) {
    return dft->key_bytes == order->key_bytes && memcmp(dft->key, order->key, dft->key_bytes) == 0;
}

tensork_status tk_find_dft(tensork_context *ctx, const tk_dft_order *order,
                           tk_cached_dft **result) {
    const uint32_t hash = tk_fnv1a(order->key, order->key_bytes);
    tk_cache_entry *entry = *tk_bucket_of(&ctx->dfts, hash);
    while (entry && !has_key((tk_cached_dft *)entry, order))
        entry = entry->next_in_bucket;
    tk_cached_dft *dft = (tk_cached_dft *)entry;
    if (dft)
        tk_count_hit(&ctx->dfts, dft);
    else
        TK_TRY(add_dft(ctx, order, hash, &dft));
    dft->references++;
    *result = dft;
    return TENSORK_OK;
}

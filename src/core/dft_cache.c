#include "core/context.h"
#include "core/fnv.h"

/* FNV-1a's low bits depend only on the input's low bits, so they collide for powers of two. */
static tk_cached_dft **bucket_of(tk_dft_cache *cache, const void *key, size_t key_bytes) {
    const uint32_t hash = tk_fnv1a(key, key_bytes);
    return &cache->buckets[(hash ^ hash >> 16) % TK_DFT_BUCKETS];
}

/* ---- The order of use ---- */

static void unlink_dft(tk_dft_cache *cache, const tk_cached_dft *dft) {
    *(dft->newer ? &dft->newer->older : &cache->newest) = dft->older;
    *(dft->older ? &dft->older->newer : &cache->oldest) = dft->newer;
}

static void link_as_newest(tk_dft_cache *cache, tk_cached_dft *dft) {
    dft->newer = NULL;
    dft->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = dft;
    cache->newest = dft;
}

void tk_make_newest(tk_dft_cache *cache, tk_cached_dft *dft) {
    unlink_dft(cache, dft);
    link_as_newest(cache, dft);
}

/* ---- Removing ---- */

static void free_holdings(tk_holdings holdings) {
    for (tk_resource *resource = holdings.resources; resource; resource = resource->next)
        resource->release(resource);
    tk_arena_free(holdings.arena);
}

void tk_release_dft(tk_cached_dft *dft) {
    if (--dft->references == 0)
        free_holdings(dft->holdings);
}

static void remove_dft(tensork_context *ctx, tk_cached_dft *dft) {
    tk_dft_cache *cache = &ctx->dfts;
    tk_cached_dft **link = bucket_of(cache, dft->key, dft->key_bytes);
    while (*link != dft)
        link = &(*link)->next_in_bucket;
    *link = dft->next_in_bucket;
    unlink_dft(cache, dft);
    cache->bytes -= dft->bytes;
    cache->count--;
    tk_drop_plans(&ctx->plans, dft);
    tk_release_dft(dft);
}

/* The default bound grows to hold a few DFTs of the largest size. Making one that large takes
 * longer than running it, and the caller's own arrays are about as large. */
static int64_t byte_bound_of(const tk_dft_cache *cache) {
    enum { LARGEST_KEPT = 4 };
    int64_t bound = cache->byte_bound;
    for (const tk_cached_dft *dft = cache->oldest; dft && cache->has_default_byte_bound;
         dft = dft->newer)
        bound = tk_max(bound, LARGEST_KEPT * dft->bytes);
    return bound;
}

void tk_enforce_dft_bounds(tensork_context *ctx) {
    tk_dft_cache *cache = &ctx->dfts;
    if (cache->count <= cache->capacity && cache->bytes <= cache->byte_bound)
        return;
    const int64_t count = cache->count, byte_bound = byte_bound_of(cache);
    /* One that can never fit goes first, so that it does not push out all the others. */
    for (tk_cached_dft *dft = cache->oldest, *newer = NULL; dft; dft = newer) {
        newer = dft->newer;
        if (dft->bytes > byte_bound)
            remove_dft(ctx, dft);
    }
    while (cache->count > cache->capacity || cache->bytes > byte_bound)
        remove_dft(ctx, cache->oldest);
    cache->evictions += count - cache->count;
}

void tk_empty_dft_cache(tensork_context *ctx) {
    while (ctx->dfts.count > 0)
        remove_dft(ctx, ctx->dfts.oldest);
}

/* ---- Finding ---- */

static tensork_status add_dft(tensork_context *ctx, const tk_dft_order *order,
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
    tk_dft_cache *cache = &ctx->dfts;
    tk_cached_dft **bucket = bucket_of(cache, order->key, order->key_bytes);
    *dft = (tk_cached_dft){.content = content,
                           .references = 1,
                           .holdings = holdings,
                           .bytes = holdings.arena.bytes,
                           .next_in_bucket = *bucket,
                           .key_bytes = order->key_bytes};
    memcpy(dft->key, order->key, order->key_bytes);
    for (const tk_resource *resource = holdings.resources; resource; resource = resource->next)
        dft->bytes += resource->bytes;
    *bucket = *result = dft;
    link_as_newest(cache, dft);
    cache->bytes += dft->bytes;
    cache->count++;
    cache->misses++;
    return TENSORK_OK;
}

tensork_status tk_find_dft(tensork_context *ctx, const tk_dft_order *order,
                           tk_cached_dft **result) {
    tk_cached_dft *dft = *bucket_of(&ctx->dfts, order->key, order->key_bytes);
    while (dft && (dft->key_bytes != order->key_bytes ||
                   memcmp(dft->key, order->key, dft->key_bytes) != 0))
        dft = dft->next_in_bucket;
    if (dft)
        tk_count_hit(&ctx->dfts, dft);
    else
        TK_TRY(add_dft(ctx, order, &dft));
    dft->references++;
    *result = dft;
    return TENSORK_OK;
}

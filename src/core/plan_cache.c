#include "core/plan_cache.h"

#include "core/fnv.h"

enum {
    BUCKETS = 256,
    LARGEST_PLANS_KEPT = 3 /* the default bound on bytes leaves room for this many */
};

typedef tk_plan_entry entry;

typedef struct tk_plan_cache {
    entry *buckets[BUCKETS];
    entry *newest, *oldest;
    int64_t bytes;
} cache;

/* FNV-1a's low bits depend only on the input's low bits, so they collide for powers of two. */
static entry **bucket_of(cache *plans, const void *key, size_t key_bytes) {
    const uint32_t hash = tk_fnv1a(key, key_bytes);
    return &plans->buckets[(hash ^ hash >> 16) % BUCKETS];
}

/* ---- The order of use ---- */

static void unlink_entry(cache *plans, const entry *e) {
    *(e->newer ? &e->newer->older : &plans->newest) = e->older;
    *(e->older ? &e->older->newer : &plans->oldest) = e->newer;
}

static void link_as_newest(cache *plans, entry *e) {
    e->newer = NULL;
    e->older = plans->newest;
    *(plans->newest ? &plans->newest->newer : &plans->oldest) = e;
    plans->newest = e;
}

/* ---- Removing ---- */

static void free_holdings(const tensork_context *ctx, tk_holdings holdings) {
    for (tk_resource *resource = holdings.resources; resource; resource = resource->next)
        resource->release(resource);
    tk_arena_free(&holdings.arena, &ctx->allocator);
}

static void remove_entry(tensork_context *ctx, entry *e) {
    cache *plans = ctx->plans.cache;
    entry **link = bucket_of(plans, e->key, e->key_bytes);
    while (*link != e)
        link = &(*link)->next_in_bucket;
    *link = e->next_in_bucket;
    unlink_entry(plans, e);
    plans->bytes -= e->bytes;
    ctx->plans.count--;
    tk_memos_forget(&ctx->memos); /* they point to plans */
    free_holdings(ctx, e->holdings);
}

/* A plan that large takes longer to make than to run, and its lines are about as large. */
static int64_t byte_bound_of(const tk_plan_slot *slot) {
    int64_t bound = slot->byte_bound;
    for (const entry *e = slot->cache->oldest; e && slot->has_default_byte_bound; e = e->newer)
        bound = tk_max(bound, LARGEST_PLANS_KEPT * e->bytes);
    return bound;
}

void tk_plans_enforce_bounds(tensork_context *ctx) {
    tk_plan_slot *slot = &ctx->plans;
    if (!slot->cache || (slot->count <= slot->capacity && slot->cache->bytes <= slot->byte_bound))
        return;
    const int64_t count = slot->count, byte_bound = byte_bound_of(slot);
    /* A plan that can never fit goes first, so that it does not push out all the others. */
    for (entry *e = slot->cache->oldest, *newer = NULL; e; e = newer) {
        newer = e->newer;
        if (e->bytes > byte_bound)
            remove_entry(ctx, e);
    }
    while (slot->count > slot->capacity || slot->cache->bytes > byte_bound)
        remove_entry(ctx, slot->cache->oldest);
    slot->evictions += count - slot->count;
}

void tk_plans_free(tensork_context *ctx) {
    while (ctx->plans.count > 0)
        remove_entry(ctx, ctx->plans.cache->oldest);
    tk_deallocate(&ctx->allocator, ctx->plans.cache, sizeof(cache));
    ctx->plans.cache = NULL;
}

/* ---- Adding ---- */

static tensork_status create_cache(tensork_context *ctx) {
    ctx->plans.cache = tk_allocate(&ctx->allocator, ctx->function, sizeof(cache));
    if (!ctx->plans.cache)
        return TENSORK_ERR_MEMORY;
    memset(ctx->plans.cache, 0, sizeof(cache));
    return TENSORK_OK;
}

static TK_COLD tensork_status add_entry(tensork_context *ctx, const tk_plan_order *order,
                                        entry **result) {
    tk_holdings holdings = {0};
    const void *content = NULL;
    entry *e = tk_arena_take(&holdings.arena, &ctx->allocator, ctx->function,
                             (int64_t)(sizeof *e + order->key_bytes));
    const tensork_status status =
        e ? order->make(ctx, order, &holdings, &content) : TENSORK_ERR_MEMORY;
    if (status != TENSORK_OK) {
        free_holdings(ctx, holdings);
        return status;
    }
    cache *plans = ctx->plans.cache;
    entry **bucket = bucket_of(plans, order->key, order->key_bytes);
    *e = (entry){.content = content,
                 .holdings = holdings,
                 .bytes = tk_arena_bytes(&holdings.arena),
                 .next_in_bucket = *bucket,
                 .key_bytes = order->key_bytes};
    memcpy(e->key, order->key, order->key_bytes);
    for (const tk_resource *resource = holdings.resources; resource; resource = resource->next)
        e->bytes += resource->bytes;
    *bucket = *result = e;
    link_as_newest(plans, e);
    plans->bytes += e->bytes;
    ctx->plans.count++;
    ctx->plans.misses++;
    return TENSORK_OK;
}

/* ---- Finding ---- */

void tk_plans_reuse(tensork_context *ctx, entry *e) {
    cache *plans = ctx->plans.cache;
    if (plans->newest != e) {
        unlink_entry(plans, e);
        link_as_newest(plans, e);
    }
    ctx->plans.hits++;
}

tensork_status tk_plans_find(tensork_context *ctx, const tk_plan_order *order, entry **result) {
    if (!ctx->plans.cache)
        TK_TRY(create_cache(ctx));
    entry *e = *bucket_of(ctx->plans.cache, order->key, order->key_bytes);
    while (e && (e->key_bytes != order->key_bytes || memcmp(e->key, order->key, e->key_bytes) != 0))
        e = e->next_in_bucket;
    if (!e)
        return add_entry(ctx, order, result);
    tk_plans_reuse(ctx, e);
    *result = e;
    return TENSORK_OK;
}

#include "fft/plan_cache.h"

#include "fft/fftw.h"
#include "fft/fnv.h"

_Static_assert(sizeof(tk_plan_key) == 16, "padding would be hashed");

enum { BUCKETS = 256, ENTRY_BYTES = 2 * TK_CACHE_LINE };

/* A table follows its entry in the same block. */
typedef struct entry {
    tk_plan plan;
    struct entry *next_in_bucket, *newer, *older;
    int64_t block_bytes, estimated_bytes;
} entry;
_Static_assert(sizeof(entry) <= ENTRY_BYTES, "the table must stay aligned");

typedef struct tk_plan_cache {
    entry *buckets[BUCKETS];
    entry *newest, *oldest;
    int64_t bytes;
} cache;

/* FNV-1a's low bits depend only on the input's low bits, so they collide for powers of two. */
static entry **bucket_of(cache *plans, const tk_plan_key *key) {
    const uint32_t hash = tk_fnv1a(key, sizeof *key);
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

static void remove_entry(tensork_context *ctx, entry *e) {
    cache *plans = ctx->plans.cache;
    entry **link = bucket_of(plans, &e->plan.key);
    while (*link != e)
        link = &(*link)->next_in_bucket;
    *link = e->next_in_bucket;
    unlink_entry(plans, e);
    plans->bytes -= e->estimated_bytes;
    ctx->plans.count--;
    if (e->plan.fftw)
        tk_fftw_destroy(e->plan.key.flags & TK_PLAN_DOUBLE, e->plan.fftw);
    tk_deallocate(&ctx->allocator, e, e->block_bytes);
}

static bool exceeds_bounds(const tk_plan_slot *slot) {
    return slot->count > slot->capacity || slot->cache->bytes > slot->byte_bound;
}

void tk_plans_enforce_bounds(tensork_context *ctx) {
    tk_plan_slot *slot = &ctx->plans;
    if (!slot->cache || !exceeds_bounds(slot))
        return;
    const int64_t count = slot->count;
    /* A plan that can never fit goes first, so that it does not push out all the others. */
    for (entry *e = slot->cache->oldest, *newer = NULL; e; e = newer) {
        newer = e->newer;
        if (e->estimated_bytes > slot->byte_bound)
            remove_entry(ctx, e);
    }
    while (exceeds_bounds(slot))
        remove_entry(ctx, slot->cache->oldest);
    slot->evictions += count - slot->count;
}

static void destroy_cache(tensork_context *ctx) {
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
    ctx->plans.enforce_bounds = tk_plans_enforce_bounds;
    ctx->plans.destroy = destroy_cache;
    return TENSORK_OK;
}

static TK_COLD tensork_status add_plan(tensork_context *ctx, const tk_plan_key *key,
                                       int64_t table_bytes, tk_plan_builder build, const void *arg,
                                       const tk_plan **plan) {
    const int64_t block_bytes = tk_size_add(ENTRY_BYTES, table_bytes);
    entry *e = tk_allocate(&ctx->allocator, ctx->function, block_bytes);
    if (!e)
        return TENSORK_ERR_MEMORY;
    *e = (entry){.plan = {*key, NULL, (char *)e + ENTRY_BYTES},
                 .block_bytes = block_bytes,
                 .estimated_bytes = block_bytes};
    const tensork_status status = build(ctx, &e->plan, arg);
    if (status != TENSORK_OK) {
        tk_deallocate(&ctx->allocator, e, block_bytes);
        return status;
    }
    if (e->plan.fftw)
        e->estimated_bytes += tk_fftw_plan_bytes(key);

    cache *plans = ctx->plans.cache;
    entry **bucket = bucket_of(plans, key);
    e->next_in_bucket = *bucket;
    *bucket = e;
    link_as_newest(plans, e);
    plans->bytes += e->estimated_bytes;
    ctx->plans.count++;
    ctx->plans.misses++;
    *plan = &e->plan;
    return TENSORK_OK;
}

tensork_status tk_plan_get(tensork_context *ctx, const tk_plan_key *key, int64_t table_bytes,
                           tk_plan_builder build, const void *arg, const tk_plan **plan) {
    if (!ctx->plans.cache)
        TK_TRY(create_cache(ctx));
    cache *plans = ctx->plans.cache;
    for (entry *e = *bucket_of(plans, key); e; e = e->next_in_bucket) {
        if (memcmp(&e->plan.key, key, sizeof *key) == 0) {
            unlink_entry(plans, e);
            link_as_newest(plans, e);
            ctx->plans.hits++;
            *plan = &e->plan;
            return TENSORK_OK;
        }
    }
    return add_plan(ctx, key, table_bytes, build, arg, plan);
}

#include "fft/plan_cache.h"

#include "fft/engine.h"
#include "fft/fnv.h"

#include <inttypes.h>

enum {
    BUCKETS = 256,
    LARGEST_PLANS_KEPT = 3, /* the default bound on bytes leaves room for this many */
    PROBED_BYTES = TK_MIB
};

/* Everything that decides a plan's content, and no padding: it is hashed and compared as bytes. */
typedef struct plan_key {
    int64_t length;
    uint16_t lines;
    uint8_t form, variant, is_double, isa, engine, effort;
} plan_key;
_Static_assert(sizeof(plan_key) == 16, "padding would be hashed");

typedef struct tk_plan_entry {
    plan_key key;
    const tk_dft *dft;
    tk_holdings holdings; /* the entry itself is among them */
    int64_t bytes;
    struct tk_plan_entry *next_in_bucket, *newer, *older;
} entry;

typedef struct tk_plan_cache {
    entry *buckets[BUCKETS];
    entry *newest, *oldest;
    int64_t bytes;
} cache;

/* FNV-1a's low bits depend only on the input's low bits, so they collide for powers of two. */
static entry **bucket_of(cache *plans, const plan_key *key) {
    unsigned char bytes[sizeof *key];
    memcpy(bytes, key, sizeof bytes);
    const uint32_t hash = tk_fnv1a(bytes, sizeof bytes);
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
    entry **link = bucket_of(plans, &e->key);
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

/* Padding can ask for a line that no memory could hold. That fails here, before any work. */
static tensork_status check_that_a_line_fits(const tensork_context *ctx, const plan_key *key) {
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

static TK_COLD tensork_status add_entry(tensork_context *ctx, const plan_key *key, tk_dft_spec spec,
                                        tk_recipe recipe, entry **result) {
    TK_TRY(check_that_a_line_fits(ctx, key));
    tk_holdings holdings = {0};
    const tk_dft *dft = NULL;
    entry *e = tk_arena_take(&holdings.arena, &ctx->allocator, ctx->function, sizeof *e);
    const tensork_status status = e ? tk_plan_dft(ctx, tk_engine_of(ctx, spec.length),
                                                  key->is_double, spec, recipe, &holdings, &dft)
                                    : TENSORK_ERR_MEMORY;
    if (status != TENSORK_OK) {
        free_holdings(ctx, holdings);
        return status;
    }
    cache *plans = ctx->plans.cache;
    entry **bucket = bucket_of(plans, key);
    *e = (entry){.key = *key,
                 .dft = dft,
                 .holdings = holdings,
                 .bytes = tk_arena_bytes(&holdings.arena),
                 .next_in_bucket = *bucket};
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

void tk_plan_reuse(tensork_context *ctx, tk_plan plan) {
    cache *plans = ctx->plans.cache;
    if (plans->newest != plan.entry) {
        unlink_entry(plans, plan.entry);
        link_as_newest(plans, plan.entry);
    }
    ctx->plans.hits++;
}

tensork_status tk_plan_get(tensork_context *ctx, tk_dft_spec spec, bool is_double, tk_recipe recipe,
                           tk_plan *plan) {
    if (!ctx->plans.cache)
        TK_TRY(create_cache(ctx));
    const plan_key key = (plan_key){.length = spec.length,
                                    .lines = (uint16_t)spec.lines,
                                    .form = (uint8_t)spec.form,
                                    .variant = recipe.variant,
                                    .is_double = is_double,
                                    .isa = (uint8_t)spec.simd->isa,
                                    .engine = (uint8_t)ctx->engine,
                                    .effort = (uint8_t)ctx->effort};
    entry *e = *bucket_of(ctx->plans.cache, &key);
    while (e && memcmp(&e->key, &key, sizeof key) != 0)
        e = e->next_in_bucket;
    if (e)
        tk_plan_reuse(ctx, (tk_plan){e->dft, e});
    else
        TK_TRY(add_entry(ctx, &key, spec, recipe, &e));
    *plan = (tk_plan){e->dft, e};
    return TENSORK_OK;
}

/* A context's cache of FFT plans, of any engine or device. A hit takes no lock.
 *
 * Nothing is evicted until tk_plans_enforce_bounds, at the end of the call, so the running call
 * keeps what it has been given even at capacity 0. */
#ifndef TK_CORE_PLAN_CACHE_H
#define TK_CORE_PLAN_CACHE_H

#include "core/context.h"

/* Something that a plan holds outside its arena. */
typedef struct tk_resource {
    struct tk_resource *next;
    void (*release)(struct tk_resource *resource);
    int64_t bytes;
} tk_resource;

/* All that a plan holds. */
typedef struct tk_holdings {
    tk_arena arena;
    tk_resource *resources;
} tk_holdings;

typedef struct tk_plan_order {
    /* Everything that decides the plan's content, with no padding: it is hashed as bytes. */
    const void *key;
    size_t key_bytes;
    /* Called on a miss. Whether or not it succeeds, it adds to `holdings`. */
    tensork_status (*make)(tensork_context *ctx, const struct tk_plan_order *order,
                           tk_holdings *holdings, const void **content);
} tk_plan_order;

typedef struct tk_plan_entry {
    const void *content;
    tk_holdings holdings; /* the entry itself is among them */
    int64_t bytes;
    struct tk_plan_entry *next_in_bucket, *newer, *older;
    size_t key_bytes;
    unsigned char key[];
} tk_plan_entry;

tensork_status tk_plans_find(tensork_context *ctx, const tk_plan_order *order,
                             tk_plan_entry **result);

/* Counts a hit on a plan that a memo has held on to. */
void tk_plans_reuse(tensork_context *ctx, tk_plan_entry *e);

void tk_plans_enforce_bounds(tensork_context *ctx);
void tk_plans_free(tensork_context *ctx);

#endif

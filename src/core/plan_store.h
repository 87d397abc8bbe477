/* The memory in which a context keeps the plans of its recent calls; call/cache.c manages it. It
 * comes with the context, so that a new plan allocates nothing. */
#ifndef TK_CORE_PLAN_STORE_H
#define TK_CORE_PLAN_STORE_H

#include "os/common.h"

enum { TK_PLAN_STORE_BYTES = 64 * TK_KIB, TK_PLAN_BUCKET_BITS = 8 };

struct tk_cached_dft;

/* The memory is a ring, in which new plans overwrite the oldest. */
typedef struct tk_plan_store {
    struct tk_kept_plan *buckets[1 << TK_PLAN_BUCKET_BITS], *oldest, *newest;
    char *memory;
    int64_t taken; /* bytes, ever */
    int64_t plans_made;
    /* Drops the plans that use a DFT, or for NULL all of them. It is set with the first plan. */
    void (*drop)(struct tk_plan_store *store, const struct tk_cached_dft *dft);
} tk_plan_store;

static inline void tk_drop_plans(tk_plan_store *store, const struct tk_cached_dft *dft) {
    if (store->oldest)
        store->drop(store, dft);
}

#endif

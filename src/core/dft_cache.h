/* The DFTs in a context's cache, of any engine or device. The public options and statistics call
 * them plans. */
#ifndef TK_CORE_DFT_CACHE_H
#define TK_CORE_DFT_CACHE_H

#include "core/cache.h"
#include "core/memory.h"

#include <stdatomic.h>

/* Something that a DFT holds outside its arena. */
typedef struct tk_resource {
    struct tk_resource *next;
    void (*release)(struct tk_resource *resource);
    int64_t bytes;
} tk_resource;

/* All that a DFT holds. */
typedef struct tk_holdings {
    tk_arena arena;
    tk_resource *resources;
} tk_holdings;

typedef struct tk_dft_order {
    /* Everything that decides the DFT, with no padding: it is hashed as bytes. */
    const void *key;
    size_t key_bytes;
    /* Called on a miss. Whether or not it succeeds, it adds to `holdings`. */
    tensork_status (*make)(tensork_context *ctx, const struct tk_dft_order *order,
                           tk_holdings *holdings, const void **content);
} tk_dft_order;

/* The cache holds one reference, and so does each plan that uses it. */
typedef struct tk_cached_dft {
    tk_cache_entry entry;
    const void *content;
    atomic_int references;
    tk_holdings holdings; /* this struct is among them */
    /* Its uses by the plans that the context keeps, which are evicted with it. */
    struct tk_dft_use *dependents;
    size_t key_bytes;
    unsigned char key[];
} tk_cached_dft;

/* One plan's reference to one DFT. */
typedef struct tk_dft_use {
    struct tk_dft_use *next; /* of the same plan */
    tk_cached_dft *dft;
    tk_cache_entry *kept_plan;
    struct tk_dft_use *next_dependent, **dependent_link; /* of the same DFT */
} tk_dft_use;

/* Gives the caller a reference, which any thread may release. */
tensork_status tk_find_dft(tensork_context *ctx, const tk_dft_order *order, tk_cached_dft **result);
void tk_release_dft(tk_cached_dft *dft);

void tk_add_dependent(tk_dft_use *use, tk_cache_entry *kept_plan);
void tk_remove_dependent(const tk_dft_use *use);

static inline void tk_count_hit(tk_cache *dfts, tk_cached_dft *dft) {
    dfts->hits++;
    tk_mark_used(dfts, &dft->entry);
}

#endif

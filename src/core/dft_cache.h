/* A context's cache of DFTs, of any engine or device. The public options and statistics call them
 * plans. A hit takes no lock. */
#ifndef TK_CORE_DFT_CACHE_H
#define TK_CORE_DFT_CACHE_H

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
    const void *content;
    atomic_int references;
    tk_holdings holdings; /* this struct is among them */
    int64_t bytes;
    struct tk_cached_dft *next_in_bucket, *newer, *older;
    size_t key_bytes;
    unsigned char key[];
} tk_cached_dft;

enum { TK_DFT_BUCKETS = 256 };

typedef struct tk_dft_cache {
    tk_cached_dft *newest, *oldest;
    int64_t capacity, byte_bound;
    bool has_default_byte_bound; /* which gives way to very large DFTs */
    int64_t hits, misses, evictions, count, bytes;
    tk_cached_dft *buckets[TK_DFT_BUCKETS];
} tk_dft_cache;

/* Gives the caller a reference, which any thread may release. */
tensork_status tk_find_dft(tensork_context *ctx, const tk_dft_order *order, tk_cached_dft **result);
void tk_release_dft(tk_cached_dft *dft);

void tk_make_newest(tk_dft_cache *cache, tk_cached_dft *dft);

static inline void tk_count_hit(tk_dft_cache *cache, tk_cached_dft *dft) {
    cache->hits++;
    if (cache->newest != dft)
        tk_make_newest(cache, dft);
}

/* Evicts what is beyond the bounds, with the kept plans that use it. It comes after a call. */
void tk_enforce_dft_bounds(tensork_context *ctx);
void tk_empty_dft_cache(tensork_context *ctx);

#endif

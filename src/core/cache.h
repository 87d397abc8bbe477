/* A hash table that drops the least recently used entries once it passes its bounds. A context has
 * one for the plans of its calls, and one for the DFTs that those share. It takes no lock. */
#ifndef TK_CORE_CACHE_H
#define TK_CORE_CACHE_H

#include "os/common.h"

#include <tensork/context.h>

/* The first member of whatever is cached. */
typedef struct tk_cache_entry {
    struct tk_cache_entry *next_in_bucket, *newer, *older;
    uint32_t hash;
    int64_t bytes;
    /* Called once the entry has left its cache. */
    void (*drop)(tensork_context *ctx, struct tk_cache_entry *entry);
} tk_cache_entry;

enum { TK_CACHE_BUCKETS = 1024 };

typedef struct tk_cache {
    tk_cache_entry *newest, *oldest;
    int64_t count, bytes;
    int64_t capacity, byte_bound;
    /* Whether the bound in bytes gives way to a few very large entries. Making one of those takes
     * longer than using it, and the caller's own arrays are about as large. */
    bool stretches;
    int64_t stretched_bound; /* at least what the largest entry has stretched it to */
    int64_t hits, misses, evictions;
    tk_cache_entry *buckets[TK_CACHE_BUCKETS];
} tk_cache;

/* The start of a list that has every entry with this hash, among others. The low bits of a hash
 * alone would collide for lengths that are powers of two. */
static inline tk_cache_entry **tk_bucket_of(tk_cache *cache, uint32_t hash) {
    return &cache->buckets[(hash ^ hash >> 16) % TK_CACHE_BUCKETS];
}

static inline void tk_link_as_newest(tk_cache *cache, tk_cache_entry *entry) {
    entry->newer = NULL;
    entry->older = cache->newest;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = entry;
    cache->newest = entry;
}

static inline void tk_mark_used(tk_cache *cache, tk_cache_entry *entry) {
    tk_cache_entry *newer = entry->newer, *older = entry->older;
    if (!newer)
        return;
    newer->older = older;
    *(older ? &older->newer : &cache->oldest) = newer;
    assert(cache->newest);
    tk_link_as_newest(cache, entry);
}

/* The entry has its hash, bytes and `drop`. Adding never evicts, so a call keeps what it uses. */
void tk_add_to_cache(tk_cache *cache, tk_cache_entry *entry);

void tk_evict(tensork_context *ctx, tk_cache *cache, tk_cache_entry *entry);
void tk_enforce_bounds(tensork_context *ctx, tk_cache *cache);
void tk_empty_cache(tensork_context *ctx, tk_cache *cache);

#endif

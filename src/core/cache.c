#include "core/cache.h"

enum { LARGEST_KEPT = 4 }; /* entries, where the bound stretches */

void tk_add_to_cache(tk_cache *cache, tk_cache_entry *entry) {
    tk_cache_entry **bucket = tk_bucket_of(cache, entry->hash);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
    tk_link_as_newest(cache, entry);
    cache->stretched_bound = tk_max(cache->stretched_bound, LARGEST_KEPT * entry->bytes);
    cache->bytes += entry->bytes;
    cache->count++;
    cache->misses++;
}

void tk_evict(tensork_context *ctx, tk_cache *cache, tk_cache_entry *entry) {
    tk_cache_entry **link = tk_bucket_of(cache, entry->hash);
    while (*link != entry)
        link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
    cache->bytes -= entry->bytes;
    cache->count--;
    entry->drop(ctx, entry);
}

/* It walks the entries only if one of them may be very large. */
static int64_t byte_bound_of(tk_cache *cache) {
    if (!cache->stretches || cache->stretched_bound <= cache->byte_bound)
        return cache->byte_bound;
    cache->stretched_bound = 0;
    for (const tk_cache_entry *entry = cache->oldest; entry; entry = entry->newer)
        cache->stretched_bound = tk_max(cache->stretched_bound, LARGEST_KEPT * entry->bytes);
    return tk_max(cache->byte_bound, cache->stretched_bound);
}

void tk_enforce_bounds(tensork_context *ctx, tk_cache *cache) {
    if (cache->count <= cache->capacity && cache->bytes <= cache->byte_bound)
        return;
    const int64_t count = cache->count, byte_bound = byte_bound_of(cache);
    /* An entry that can never fit goes first, so that it does not push out all the others. */
    if (!cache->stretches) {
        for (tk_cache_entry *entry = cache->oldest, *newer = NULL; entry; entry = newer) {
            newer = entry->newer;
            if (entry->bytes > byte_bound)
                tk_evict(ctx, cache, entry);
        }
    }
    while (cache->count > cache->capacity || cache->bytes > byte_bound)
        tk_evict(ctx, cache, cache->oldest);
    cache->evictions += count - cache->count;
}

void tk_empty_cache(tensork_context *ctx, tk_cache *cache) {
    while (cache->oldest)
        tk_evict(ctx, cache, cache->oldest);
}

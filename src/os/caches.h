/* The sizes of the CPU's caches, and the two decisions that follow from them. */
#ifndef TK_OS_CACHES_H
#define TK_OS_CACHES_H

#include "os/common.h"

typedef struct tk_caches {
    int64_t private_bytes; /* one core's second level */
    int64_t shared_bytes;  /* as much of the last level as a call can count on */
} tk_caches;

tk_caches tk_read_caches(void);

/* Whether to write an output with streaming stores, which bypass the cache. One that fits there
 * with room to spare, or beside its inputs, is left for the next call to find. */
static inline bool tk_should_stream(const tk_caches *caches, int64_t output_bytes,
                                    int64_t input_bytes) {
    return output_bytes >= caches->shared_bytes / 2 &&
           tk_size_add(output_bytes, input_bytes) >= caches->shared_bytes;
}

/* Whether a kernel that works in tiles should fetch each next one ahead. */
static inline bool tk_should_prefetch(const tk_caches *caches, int64_t array_bytes) {
    return array_bytes > caches->private_bytes / 2;
}

/* How far ahead to fetch a stream that is in the cache, and one that comes from memory. */
enum { TK_NEAR_FETCH_BYTES = 512, TK_FAR_FETCH_BYTES = 4 * TK_KIB };

/* Into the second-level cache. The address is an integer because it may lie outside any object. */
TK_INLINE void tk_prefetch_far(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2);
}

/* For a loop that reads from memory in order, and will soon use the line: into the first level. */
TK_INLINE void tk_prefetch_stream(uintptr_t current) {
    __builtin_prefetch((const void *)(current + TK_FAR_FETCH_BYTES));
}

/* Asks for each cache line of some bytes, which need not exist. */
TK_INLINE void tk_prefetch(const void *first, int64_t bytes) {
    const uintptr_t end = (uintptr_t)first + (uintptr_t)bytes;
    for (uintptr_t at = (uintptr_t)first & -(uintptr_t)TK_CACHE_LINE; at < end; at += TK_CACHE_LINE)
        __builtin_prefetch((const void *)at);
}

#endif

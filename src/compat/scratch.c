#include "compat/scratch.h"

#include "os/system.h"

#include <stdatomic.h>

enum {
    SIZES_PER_DOUBLING = 4,
    SIZES = 64 * SIZES_PER_DOUBLING,
    SLOT_BITS = 6,
    SLOTS = 1 << SLOT_BITS,
    /* Different plans often run at once, as in an audio thread beside a display. So each of the
     * first few users adds a buffer, as long as that is cheap. */
    MOST_ADDED_BUFFERS = 8,
    MOST_ADDED_BYTES = 4 * TK_MIB,
    /* Past this, a plan that is never run would commit much memory for nothing. */
    MOST_TOUCHED_BYTES = 32 * TK_MIB
};

/* A slot has a cache line to itself, so that threads which keep to their own do not contend. */
typedef struct slot {
    _Alignas(TK_CACHE_LINE) _Atomic(char *) idle_buffer; /* or NULL */
} slot;

struct tk_compat_pool {
    slot slots[SLOTS];
    int64_t buffer_bytes;
    int64_t users;
    int64_t added_buffers;   /* by users as they joined, rather than by runs */
    tk_compat_pool **listed; /* its entry in `pools` */
};

static tk_compat_pool *pools[SIZES];

/* ---- Running ---- */

/* Threads are told apart by where their stacks lie. Thread-local storage would do too, but in a
 * library that was loaded by dlopen, its first use on a thread may allocate. */
static size_t own_slot(void) {
    const uint64_t stack = (uintptr_t)__builtin_frame_address(0) / TK_MIB;
    return (size_t)(stack * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS));
}

char *tk_compat_take_buffer(tk_compat_pool *pool) {
    const size_t first = own_slot();
    for (;;) {
        for (size_t i = 0; i < SLOTS; i++) {
            _Atomic(char *) *idle = &pool->slots[(first + i) % SLOTS].idle_buffer;
            char *buffer = atomic_load_explicit(idle, memory_order_relaxed)
                               ? atomic_exchange(idle, NULL)
                               : NULL;
            if (buffer)
                return buffer;
        }
        char *added = tk_system_allocate((size_t)pool->buffer_bytes, TK_CACHE_LINE);
        if (added)
            return added;
        tk_yield();
    }
}

void tk_compat_return_buffer(tk_compat_pool *pool, char *buffer) {
    const size_t first = own_slot();
    for (size_t i = 0; i < SLOTS; i++) {
        char *empty = NULL;
        if (atomic_compare_exchange_strong(&pool->slots[(first + i) % SLOTS].idle_buffer, &empty,
                                           buffer))
            return;
    }
    tk_system_free(buffer);
}

/* ---- Planning ---- */

/* Its pages are touched now, so that the first run does not wait for the system to supply them. */
static void add_buffer(tk_compat_pool *pool) {
    char *buffer = tk_system_allocate((size_t)pool->buffer_bytes, TK_CACHE_LINE);
    if (!buffer)
        return;
    const int64_t touched_bytes = tk_min(pool->buffer_bytes, MOST_TOUCHED_BYTES);
    for (int64_t at = 0; at < touched_bytes; at += TK_PAGE)
        buffer[at] = 0;
    buffer[touched_bytes - 1] = 0;
    pool->added_buffers++;
    tk_compat_return_buffer(pool, buffer);
}

/* The sizes of buffers are 4, 5, 6 or 7 times a power of two. */
static tk_compat_pool *pool_for(int64_t bytes) {
    int shift = 0;
    while (bytes > (int64_t)(2 * SIZES_PER_DOUBLING - 1) << shift)
        shift++;
    const int64_t units = tk_ceil_div(bytes, INT64_C(1) << shift);
    tk_compat_pool **listed = &pools[shift * SIZES_PER_DOUBLING + units % SIZES_PER_DOUBLING];
    if (*listed)
        return *listed;
    tk_compat_pool *pool = tk_system_allocate(sizeof *pool, TK_CACHE_LINE);
    if (pool)
        *pool = (tk_compat_pool){.buffer_bytes = units << shift, .listed = listed};
    return *listed = pool;
}

tk_compat_pool *tk_compat_join_pool(int64_t bytes) {
    tk_compat_pool *pool = bytes <= PTRDIFF_MAX - PTRDIFF_MAX / 4 ? pool_for(bytes) : NULL;
    if (!pool)
        return NULL;
    assert(pool->buffer_bytes > 0);
    pool->users++;
    const int64_t wanted = tk_clamp(MOST_ADDED_BYTES / pool->buffer_bytes, 1, MOST_ADDED_BUFFERS);
    if (pool->added_buffers < tk_min(pool->users, wanted))
        add_buffer(pool);
    if (pool->added_buffers > 0)
        return pool;
    tk_compat_leave_pool(pool);
    return NULL;
}

void tk_compat_leave_pool(tk_compat_pool *pool) {
    if (!pool || --pool->users > 0)
        return;
    *pool->listed = NULL;
    for (size_t i = 0; i < SLOTS; i++)
        tk_system_free(pool->slots[i].idle_buffer);
    tk_system_free(pool);
}

#include "core/memory.h"

#include "os/system.h"

#include <inttypes.h>

/* ---- The C library's allocator ---- */

static void *system_alloc(void *user, size_t nbytes, size_t align) {
    (void)user;
    return tk_system_allocate(nbytes, align);
}

static void system_dealloc(void *user, void *memory, size_t nbytes) {
    (void)user;
    (void)nbytes;
    tk_system_free(memory);
}

tk_allocator tk_default_allocator(void) {
    return (tk_allocator){system_alloc, system_dealloc, NULL};
}

void *tk_allocate(const tk_allocator *allocator, const char *function, int64_t bytes) {
    /* Sizes near the top come from saturated arithmetic, and could overflow inside an allocator. */
    const bool is_plausible = bytes <= (int64_t)(PTRDIFF_MAX / 2);
    void *memory =
        is_plausible ? allocator->alloc(allocator->user, (size_t)bytes, TK_CACHE_LINE) : NULL;
    if (!memory)
        tk_set_error(function, "cannot allocate %" PRId64 " bytes", bytes);
    return memory;
}

void tk_deallocate(const tk_allocator *allocator, void *memory, int64_t bytes) {
    if (memory)
        allocator->dealloc(allocator->user, memory, (size_t)bytes);
}

/* ---- Arenas ---- */

/* An arena grows by a share of its size, so a large one makes few requests and wastes little. */
enum {
    SMALLEST_ALLOCATION = TK_KIB,
    GROWTH_SHARE = 8,
    LARGEST_GROWTH = 64 * TK_KIB,
    HEADER_BYTES = TK_CACHE_LINE
};

typedef struct tk_allocation {
    struct tk_allocation *older;
    int64_t bytes; /* header included */
} allocation;

void *tk_arena_take(tk_arena *arena, const char *function, int64_t bytes) {
    bytes = tk_aligned_size(bytes);
    if (!arena->room || bytes > arena->room_bytes) {
        const int64_t size =
            tk_max(tk_size_add(bytes, HEADER_BYTES),
                   tk_clamp(arena->bytes / GROWTH_SHARE, SMALLEST_ALLOCATION, LARGEST_GROWTH));
        allocation *fresh = tk_allocate(&arena->allocator, function, size);
        if (!fresh)
            return NULL;
        *fresh = (allocation){arena->newest, size};
        *arena = (tk_arena){arena->allocator, fresh, (char *)fresh + HEADER_BYTES,
                            size - HEADER_BYTES, arena->bytes + size};
    }
    arena->room += bytes;
    arena->room_bytes -= bytes;
    return arena->room - bytes;
}

void tk_arena_free(tk_arena arena) {
    while (arena.newest) {
        allocation *old = arena.newest;
        arena.newest = old->older;
        tk_deallocate(&arena.allocator, old, old->bytes);
    }
}

/* ---- Scratch ---- */

char tk_empty_scratch[1];

void tk_free_scratch(tk_scratch *scratch, const tk_allocator *allocator) {
    if (scratch->bytes > 0)
        tk_deallocate(allocator, scratch->memory, scratch->bytes);
    *scratch = (tk_scratch){tk_empty_scratch, 0};
}

tensork_status tk_grow_scratch(tk_scratch *scratch, const tk_allocator *allocator,
                               const char *function, int64_t bytes) {
    if (bytes <= scratch->bytes)
        return TENSORK_OK;
    tk_free_scratch(scratch, allocator);
    char *memory = tk_allocate(allocator, function, bytes);
    if (memory)
        *scratch = (tk_scratch){memory, bytes};
    return memory ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

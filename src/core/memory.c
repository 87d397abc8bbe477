#include "core/memory.h"

#include "os/system.h"

#include <inttypes.h>

enum { SMALLEST_BLOCK = 4 * TK_KIB, BLOCK_HEADER = TK_CACHE_LINE };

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

/* ---- The arena ---- */

typedef struct tk_arena_block {
    struct tk_arena_block *next;
    int64_t size; /* header included */
} block;

/* Makes *link a block with room for `bytes`, replacing one that is too small. */
static block *block_with_room(block **link, const tk_allocator *allocator, const char *function,
                              int64_t bytes) {
    const int64_t size = tk_max(tk_size_add(bytes, BLOCK_HEADER), SMALLEST_BLOCK);
    block *old = *link;
    if (old && old->size >= size)
        return old;
    if (old) {
        *link = old->next;
        tk_deallocate(allocator, old, old->size);
    }
    block *fresh = tk_allocate(allocator, function, size);
    if (fresh) {
        *fresh = (block){*link, size};
        *link = fresh;
    }
    return fresh;
}

void *tk_arena_take(tk_arena *arena, const tk_allocator *allocator, const char *function,
                    int64_t bytes) {
    bytes = tk_aligned_size(bytes);
    if (!arena->current || bytes > arena->current->size - arena->used) {
        block **link = arena->current ? &arena->current->next : &arena->first;
        block *next = block_with_room(link, allocator, function, bytes);
        if (!next)
            return NULL;
        arena->current = next;
        arena->used = BLOCK_HEADER;
    }
    char *piece = (char *)arena->current + arena->used;
    arena->used += bytes;
    return piece;
}

int64_t tk_arena_bytes(const tk_arena *arena) {
    int64_t bytes = 0;
    for (const block *b = arena->first; b; b = b->next)
        bytes += b->size;
    return bytes;
}

void tk_arena_free(tk_arena *arena, const tk_allocator *allocator) {
    while (arena->first) {
        block *old = arena->first;
        arena->first = old->next;
        tk_deallocate(allocator, old, old->size);
    }
    tk_arena_reset(arena);
}

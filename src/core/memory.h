/* The allocator, and the scratch arena that a context keeps between calls. */
#ifndef TK_CORE_MEMORY_H
#define TK_CORE_MEMORY_H

#include "core/error.h"

typedef struct tk_allocator {
    tensork_alloc_fn alloc;
    tensork_dealloc_fn dealloc;
    void *user;
} tk_allocator;

tk_allocator tk_default_allocator(void);

/* Cache-line aligned memory, or NULL after recording the failure for `function`. */
void *tk_allocate(const tk_allocator *allocator, const char *function, int64_t bytes);
void tk_deallocate(const tk_allocator *allocator, void *memory, int64_t bytes);

/* Hands out pieces of a list of blocks, and never moves one. Repeating a sequence of requests after
 * a reset reuses the same blocks, so a warm call allocates nothing. */
typedef struct tk_arena {
    struct tk_arena_block *first, *current;
    int64_t used; /* of the current block */
} tk_arena;

void *tk_arena_take(tk_arena *arena, const tk_allocator *allocator, const char *function,
                    int64_t bytes);
int64_t tk_arena_bytes(const tk_arena *arena);
void tk_arena_free(tk_arena *arena, const tk_allocator *allocator);

static inline void tk_arena_reset(tk_arena *arena) {
    arena->current = NULL;
}

#endif

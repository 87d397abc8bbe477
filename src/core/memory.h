/* Allocators, arenas and scratch. */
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

/* Hands out cache-line aligned pieces, which are all freed together. Start with only its allocator.
 */
typedef struct tk_arena {
    tk_allocator allocator;
    struct tk_allocation *newest;
    char *room;
    int64_t room_bytes, bytes; /* the second in all */
} tk_arena;

/* For an arena that ends with the function that has this on its stack: it is used up first. */
typedef struct tk_first_room {
    _Alignas(TK_CACHE_LINE) char bytes[TK_KIB];
} tk_first_room;

static inline tk_arena tk_arena_in(tk_first_room *room, tk_allocator allocator) {
    return (tk_arena){allocator, .room = room->bytes, .room_bytes = sizeof room->bytes};
}

void *tk_arena_take(tk_arena *arena, const char *function, int64_t bytes);
/* It takes a copy, since an arena often lies in its own memory. */
void tk_arena_free(tk_arena arena);

/* One piece, which only grows. So once a sequence of calls has run, none of them allocates. */
typedef struct tk_scratch {
    char *memory;
    int64_t bytes;
} tk_scratch;

/* Stands for scratch of no bytes, since C forbids adding even 0 to NULL. */
extern char tk_empty_scratch[];

/* It keeps no content. */
tensork_status tk_grow_scratch(tk_scratch *scratch, const tk_allocator *allocator,
                               const char *function, int64_t bytes);
void tk_free_scratch(tk_scratch *scratch, const tk_allocator *allocator);

#endif

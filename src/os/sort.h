/* A stable sort for a few small items, such as axes. qsort is not stable, and may allocate. */
#ifndef TK_OS_SORT_H
#define TK_OS_SORT_H

#include "os/common.h"

typedef bool (*tk_precedes_fn)(const void *a, const void *b, const void *arg);

static inline void tk_sort(void *items, int32_t count, size_t size, tk_precedes_fn precedes,
                           const void *arg) {
    char spare[128], *first = items;
    assert(size <= sizeof spare);
    for (char *item = first + size; item < first + (size_t)count * size; item += size) {
        char *slot = item;
        while (slot > first && precedes(item, slot - size, arg))
            slot -= size;
        memcpy(spare, item, size);
        memmove(slot + size, slot, (size_t)(item - slot));
        memcpy(slot, spare, size);
    }
}

#endif

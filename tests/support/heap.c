#include "heap.h"

/* Each block begins with its size, one alignment before the address handed out. */
enum { PREFIX = 64 };

static void *heap_alloc(void *user, size_t nbytes, size_t align) {
    heap *h = user;
    void *block = NULL;
    if (++h->requests == h->failing_request ||
        (h->cap && (int64_t)nbytes > h->cap - h->live_bytes) || align > PREFIX ||
        posix_memalign(&block, PREFIX, nbytes + PREFIX) != 0)
        return NULL;
    *(size_t *)block = nbytes;
    h->live_bytes += (int64_t)nbytes;
    h->peak_bytes = h->live_bytes > h->peak_bytes ? h->live_bytes : h->peak_bytes;
    return (char *)block + PREFIX;
}

static void heap_dealloc(void *user, void *memory, size_t nbytes) {
    size_t *block = (size_t *)((char *)memory - PREFIX);
    assert_int_equal(*block, nbytes);
    ((heap *)user)->live_bytes -= (int64_t)nbytes;
    free(block);
}

tensork_status create_context_on(heap *h, tensork_context **ctx) {
    return tensork_context_create(heap_alloc, heap_dealloc, h, ctx);
}

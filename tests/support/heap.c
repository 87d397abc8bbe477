#include "heap.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* It lies just before the address handed out. */
typedef struct record {
    void *block;
    size_t nbytes;
} record;

enum { ALIGNMENT = 64 };

static void *heap_alloc(void *user, size_t nbytes, size_t align) {
    heap *h = user;
    if (++h->requests == h->failing_request ||
        (h->cap && (int64_t)nbytes > h->cap - h->live_bytes) || align > ALIGNMENT)
        return NULL;
    char *block = malloc(nbytes + 2 * ALIGNMENT);
    if (!block)
        return NULL;
    char *memory = block + 2 * ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    ((record *)memory)[-1] = (record){block, nbytes};
    h->live_bytes += (int64_t)nbytes;
    h->peak_bytes = h->live_bytes > h->peak_bytes ? h->live_bytes : h->peak_bytes;
    return memory;
}

static void heap_dealloc(void *user, void *memory, size_t nbytes) {
    const record *r = (record *)memory - 1;
    assert_int_equal(r->nbytes, nbytes);
    ((heap *)user)->live_bytes -= (int64_t)nbytes;
    free(r->block);
}

tensork_status create_context_on(heap *h, tensork_context **ctx) {
    return tensork_context_create(heap_alloc, heap_dealloc, h, ctx);
}

tensork_context *context_with_threads_on(heap *h, int64_t threads) {
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(h, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, threads));
    return ctx;
}

size_t system_heap_in_use(void) {
#ifdef __GLIBC__
    return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
    return 0;
#endif
}

/* An allocator that counts, checks the sizes it gets back, and can be told to fail. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include "check.h"

typedef struct heap {
    int64_t requests, live_bytes, peak_bytes;
    int64_t failing_request; /* counted from 1; 0 for none */
    int64_t cap;             /* on live bytes; 0 for none */
} heap;

tensork_status create_context_on(heap *h, tensork_context **ctx);

/* Scratch grows with the thread count, so a test of its size fixes that. */
tensork_context *context_with_threads_on(heap *h, int64_t threads);

/* 0 where the C library does not tell, and under a sanitizer. */
size_t system_heap_in_use(void);

#endif

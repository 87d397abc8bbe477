/* Buffers between guard pages, for code that works on raw memory. Each touches a guard page at one
 * end, chosen at random, so that over many cases any stray access faults. */
#ifndef TESTS_FENCE_H
#define TESTS_FENCE_H

#include "model.h"

/* Holds random elements of `dtype`. It lasts until close_fences. */
char *fenced(int64_t bytes, tensork_dtype dtype);

/* Call it once the inputs are set, just before the code under test. */
void remember_fenced(void);

/* What was there then. */
const char *old_bytes(const void *at);
value old_value(const void *at, tensork_dtype dtype);
void put_value(void *at, tensork_dtype dtype, value v);

/* These check a result, and allow its bytes to have changed. */
void want_bytes(const void *at, const void *expected, int64_t count);
void want_value(const void *at, tensork_dtype dtype, value expected, double tolerance);

/* Checks that nothing else changed, and frees the buffers. */
void close_fences(void);

#endif

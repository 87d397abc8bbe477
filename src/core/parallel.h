/* Parallel loops, on the host's scheduler or on our threads. */
#ifndef TK_CORE_PARALLEL_H
#define TK_CORE_PARALLEL_H

#include "core/context.h"

/* Handles items [begin, end). Calls that run at the same time have different `worker` numbers, so
 * that each can own a piece of scratch. */
typedef void (*tk_range_fn)(void *arg, int64_t begin, int64_t end, int32_t worker);

/* TENSORK_OPT_THREADS. Until it is set, it follows the host's OpenMP. */
int64_t tk_threads_of(const tensork_context *ctx);

/* How many workers a call could have just now. */
int32_t tk_most_workers(const tensork_context *ctx);

enum {
    TK_BYTES_PER_WORKER = 128 * TK_KIB
}; /* less takes about as long as handing it to a thread */

/* How many are worth waking for work that touches `bytes` of memory. */
static inline int32_t tk_workers_for(const tensork_context *ctx, int64_t bytes) {
    return bytes < 2 * TK_BYTES_PER_WORKER
               ? 1
               : (int32_t)tk_min(bytes / TK_BYTES_PER_WORKER, tk_most_workers(ctx));
}

/* Covers [0, count) with ranges. One worker runs on the calling thread and needs no ctx. */
void tk_parallel_for(const tensork_context *ctx, int32_t workers, int64_t count, tk_range_fn run,
                     void *arg);

#endif

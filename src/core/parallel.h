/* Parallel loops, on the host's scheduler or on our threads. */
#ifndef TK_CORE_PARALLEL_H
#define TK_CORE_PARALLEL_H

#include "os/caches.h"
#include "simd/simd.h"

#include <tensork/context.h>

/* What a plan is made for, and runs on. */
typedef struct tk_machine {
    const tk_simd *simd;
    tk_caches caches;
    int32_t workers; /* at most */
    tensork_run_fn scheduler;
    void *scheduler_user;
} tk_machine;

/* Less takes about as long as handing it to a thread. */
enum { TK_BYTES_PER_WORKER = 128 * TK_KIB };

/* How many are worth waking for work that touches `bytes` of memory. */
static inline int32_t tk_workers_for(const tk_machine *machine, int64_t bytes) {
    return (int32_t)tk_clamp(bytes / TK_BYTES_PER_WORKER, 1, machine->workers);
}

/* Handles items [begin, end). Calls that run at the same time have different `worker` numbers, so
 * that each can own a piece of scratch. */
typedef void (*tk_range_fn)(void *arg, int64_t begin, int64_t end, int32_t worker);

/* Covers [0, count) with ranges, on at most that many workers. */
void tk_parallel_for(const tk_machine *machine, int32_t workers, int64_t count, tk_range_fn run,
                     void *arg);

#endif

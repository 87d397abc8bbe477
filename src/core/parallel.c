#include "core/parallel.h"

#include <stdatomic.h>

enum {
    MAX_WORKERS = 256,
    BYTES_PER_WORKER = 128 * TK_KIB, /* less takes about as long as waking a thread */
    RANGES_PER_WORKER = 8            /* lets the others make up for a worker that is held up */
};

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

/* A forked child inherits OpenMP's record of its threads but not the threads, and would wait for
 * them for ever. The host may have started them, so this does not depend on our own use. */
static bool in_forked_child;

static void note_fork(void) {
    in_forked_child = true;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    (void)pthread_atfork(NULL, NULL, note_fork);
}

static bool can_start_threads(void) {
    return !in_forked_child;
}

int64_t tk_default_threads(void) {
    return omp_get_max_threads();
}
#else
static bool can_start_threads(void) {
    return false;
}

int64_t tk_default_threads(void) {
    return 1;
}
#endif

int32_t tk_workers_for(const tensork_context *ctx, int64_t bytes) {
    if (!ctx->scheduler && !can_start_threads())
        return 1;
    return (int32_t)tk_clamp(bytes / BYTES_PER_WORKER, 1, tk_min(ctx->threads, MAX_WORKERS));
}

typedef struct loop {
    tk_range_fn run;
    void *arg;
    int64_t count, range;
    atomic_int_fast64_t next;
} loop;

/* A worker's first range is its own, so all of them get work under any scheduler. */
static void work(void *arg, int32_t worker) {
    loop *shared = arg;
    int64_t begin = worker * shared->range;
    while (begin < shared->count) {
        shared->run(shared->arg, begin, tk_min(begin + shared->range, shared->count), worker);
        begin = atomic_fetch_add_explicit(&shared->next, shared->range, memory_order_relaxed);
    }
}

void tk_parallel_for(const tensork_context *ctx, int32_t workers, int64_t count, tk_range_fn run,
                     void *arg) {
    workers = (int32_t)tk_min(workers, count);
    if (workers <= 1) {
        run(arg, 0, count, 0);
        return;
    }
    const int64_t range = tk_ceil_div(count, (int64_t)workers * RANGES_PER_WORKER);
    loop shared = {.run = run, .arg = arg, .count = count, .range = range, .next = workers * range};
    if (ctx->scheduler) {
        ctx->scheduler(ctx->scheduler_user, workers, work, &shared);
        return;
    }
#ifdef _OPENMP
#pragma omp parallel for num_threads(workers) schedule(static, 1)
#endif
    for (int32_t worker = 0; worker < workers; worker++)
        work(&shared, worker);
}

#include "core/parallel.h"

#include "os/float_mode.h"
#include "os/system.h"
#include "os/threads.h"

#include <stdatomic.h>

enum { RANGES_PER_WORKER = 8 }; /* lets the others make up for a worker that is held up */

/* Each worker has a share of neighbouring ranges, which a repeated call finds in its cache. */
typedef struct loop {
    tk_range_fn run;
    void *arg;
    int64_t count;
    int32_t workers, ranges; /* the second in each share */
    const char *caller;
    tk_float_mode mode;
    atomic_int exceptions;
    atomic_int taken[TK_MOST_TASKS]; /* of each share's ranges */
} loop;

static _Thread_local char this_thread;

static int64_t start_of(const loop *shared, int64_t range) {
    const int64_t ranges = (int64_t)shared->workers * shared->ranges;
    return shared->count / ranges * range + shared->count % ranges * range / ranges;
}

static void run_range(const loop *shared, int32_t share, int32_t index, int32_t worker) {
    const int64_t range = (int64_t)share * shared->ranges + index;
    shared->run(shared->arg, start_of(shared, range), start_of(shared, range + 1), worker);
}

/* A worker's first range is its own, so all of them get work under any scheduler. */
static void run_ranges(loop *shared, int32_t worker) {
    run_range(shared, worker, 0, worker);
    for (int32_t i = 0; i < shared->workers; i++) {
        const int32_t share = (worker + i) % shared->workers;
        for (atomic_int *taken = &shared->taken[share]; *taken < shared->ranges;) {
            const int32_t index = atomic_fetch_add_explicit(taken, 1, memory_order_relaxed);
            if (index < shared->ranges)
                run_range(shared, share, index, worker);
        }
    }
}

/* Another thread works in the caller's floating-point mode, and hands back the exceptions. */
static void work(void *arg, int32_t worker) {
    loop *shared = arg;
    if (shared->caller == &this_thread) {
        run_ranges(shared, worker);
        return;
    }
    tk_float_mode own;
    tk_get_float_mode(&own);
    tk_set_float_mode(&shared->mode);
    run_ranges(shared, worker);
    atomic_fetch_or_explicit(&shared->exceptions, fetestexcept(FE_ALL_EXCEPT),
                             memory_order_relaxed);
    tk_set_float_mode(&own);
}

static void share_out(const tk_machine *machine, int32_t workers, int64_t count, tk_range_fn run,
                      void *arg) {
    loop shared;
    shared.run = run;
    shared.arg = arg;
    shared.count = count;
    shared.workers = workers;
    shared.ranges = (int32_t)tk_min(count / workers, RANGES_PER_WORKER);
    shared.caller = &this_thread;
    tk_get_float_mode(&shared.mode);
    atomic_init(&shared.exceptions, 0);
    for (int32_t share = 0; share < workers; share++)
        atomic_init(&shared.taken[share], 1);
    const int cancellation = tk_defer_cancellation(); /* other threads use this one's stack */
    if (machine->scheduler)
        machine->scheduler(machine->scheduler_user, workers, work, &shared);
    else
        tk_run_tasks(workers, work, &shared);
    tk_restore_cancellation(cancellation);
    const int missing = shared.exceptions & ~fetestexcept(FE_ALL_EXCEPT);
    if (missing)
        (void)feraiseexcept(missing);
}

void tk_parallel_for(const tk_machine *machine, int32_t workers, int64_t count, tk_range_fn run,
                     void *arg) {
    if (workers <= 1 || count <= 1 ||
        (!machine->scheduler && (!tk_can_use_threads() || tk_is_in_openmp_team())))
        run(arg, 0, count, 0);
    else
        share_out(machine, (int32_t)tk_min(workers, count), count, run, arg);
}

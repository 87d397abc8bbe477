/* One pool of threads for the whole process, which grows on demand and takes no lock.
 *
 * A caller claims free helpers and offers each one task. It never waits for a helper to wake or to
 * come free: it takes back any task that has not been started, and does it itself.
 *
 *     FREE -> CLAIMED -> OFFERED -> RUNNING -> DONE -> FREE
 *                           \-> FREE, if taken back
 *
 * The helper makes the steps to RUNNING and DONE, and the caller all others. */
#include "os/system.h"
#include "os/threads.h"

#include <stdatomic.h>

enum {
    /* Waking a thread takes longer than much of our work, so it sleeps only after a while. */
    SPINNING_NANOSECONDS = 200000,
    SPINS_PER_YIELD = 64,
    RETRY_NANOSECONDS = 1000000000 /* after a thread has failed to start */
};

typedef enum state { FREE, CLAIMED, OFFERED, RUNNING, DONE, DISMISSED } state;

/* Lets one thread sleep until another has changed a helper's state. */
typedef struct bell {
    atomic_bool has_sleeper;
    tk_semaphore rung;
} bell;

typedef struct helper {
    _Alignas(2 * TK_CACHE_LINE) atomic_int state;
    int32_t index;
    tk_task_fn task;
    void *arg;
    bell for_helper, for_caller;
    tk_thread thread;
} helper;

static helper helpers[TK_MOST_TASKS - 1];
static atomic_int helper_count;
static atomic_bool is_growing;
static int64_t next_attempt; /* belongs to the thread that is growing the pool */

/* ---- Waiting ---- */

static bool has_reached(const helper *h, state wanted) {
    const int found = h->state;
    return found == (int)wanted || found == DISMISSED;
}

static bool spin_until(const helper *h, state wanted) {
    for (int64_t deadline = 0;;) {
        for (int spin = 0; spin < SPINS_PER_YIELD; spin++) {
            if (has_reached(h, wanted))
                return true;
            tk_pause();
        }
        const int64_t now = tk_nanoseconds();
        deadline = deadline ? deadline : now + SPINNING_NANOSECONDS;
        if (now > deadline)
            return false;
        tk_yield();
    }
}

/* Whoever clears has_sleeper decides whether the semaphore is posted. Each side writes and then
 * reads what the other wrote. The writes are exchanges, since QEMU on x86 lets Arm's plain
 * sequentially consistent store pass a later load, and a wake-up is then lost. */
static void wait_until(const helper *h, state wanted, bell *b) {
    while (!spin_until(h, wanted)) {
        (void)atomic_exchange(&b->has_sleeper, true);
        if (!has_reached(h, wanted) || !atomic_exchange(&b->has_sleeper, false))
            tk_semaphore_wait(&b->rung);
    }
}

static void announce(helper *h, state next, bell *b) {
    (void)atomic_exchange(&h->state, (int)next);
    if (b->has_sleeper && atomic_exchange(&b->has_sleeper, false))
        tk_semaphore_post(&b->rung);
}

static bool change(helper *h, state from, state to) {
    int expected = (int)from;
    return atomic_compare_exchange_strong(&h->state, &expected, (int)to);
}

/* ---- A helper's life ---- */

static void serve(void *self) {
    helper *h = self;
    while (h->state != DISMISSED) {
        wait_until(h, OFFERED, &h->for_helper);
        if (change(h, OFFERED, RUNNING)) {
            h->task(h->arg, h->index);
            announce(h, DONE, &h->for_caller);
        }
    }
}

static bool start(helper *h) {
    h->state = FREE;
    h->for_helper.has_sleeper = h->for_caller.has_sleeper = false;
    tk_semaphore_init(&h->for_helper.rung, 0);
    tk_semaphore_init(&h->for_caller.rung, 0);
    h->thread = (tk_thread){.body = serve, .arg = h};
    return tk_thread_start(&h->thread);
}

static void grow_to(int wanted) {
    if (helper_count >= wanted || atomic_exchange(&is_growing, true))
        return;
    while (helper_count < wanted && tk_nanoseconds() >= next_attempt) {
        if (start(&helpers[helper_count]))
            helper_count++;
        else
            next_attempt = tk_nanoseconds() + RETRY_NANOSECONDS;
    }
    is_growing = false;
}

/* A forked child has none of the threads, and starts its own. */
static void forget_helpers(void) {
    helper_count = 0;
    is_growing = false;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    tk_on_fork(NULL, NULL, forget_helpers);
}

/* No thread may outlive its code. A helper is still busy only if the process is exiting. */
__attribute__((destructor)) static void dismiss_helpers(void) {
    for (helper *h = helpers; h < helpers + helper_count; h++) {
        if (change(h, FREE, CLAIMED)) {
            announce(h, DISMISSED, &h->for_helper);
            tk_thread_join(&h->thread);
        }
    }
}

/* ---- Running tasks ---- */

bool tk_can_use_threads(void) {
    return true;
}

void tk_run_tasks(int32_t count, tk_task_fn task, void *arg) {
    grow_to(count - 1);
    helper *claimed[TK_MOST_TASKS];
    int32_t offers = 0;
    for (helper *h = helpers; h < helpers + helper_count && offers < count - 1; h++) {
        if (change(h, FREE, CLAIMED)) {
            claimed[offers++] = h;
            h->task = task;
            h->arg = arg;
            h->index = offers;
            announce(h, OFFERED, &h->for_helper);
        }
    }
    task(arg, 0);
    for (int32_t index = offers + 1; index < count; index++)
        task(arg, index);
    for (int32_t i = 0; i < offers; i++) {
        if (claimed[i]->state == OFFERED && change(claimed[i], OFFERED, FREE)) {
            task(arg, i + 1);
            claimed[i] = NULL;
        }
    }
    for (int32_t i = 0; i < offers; i++) {
        if (claimed[i]) {
            wait_until(claimed[i], DONE, &claimed[i]->for_caller);
            atomic_store_explicit(&claimed[i]->state, FREE, memory_order_release);
        }
    }
}

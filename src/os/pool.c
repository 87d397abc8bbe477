/* One pool of threads for the whole process, which grows on demand and takes no lock.
 *
 * A caller claims free helpers and offers each one task. It never waits for a helper to wake or to
 * come free: it takes back any task that has not been started, and does it itself.
 *
 *     ABSENT -> CLAIMED -> OFFERED -> RUNNING -> DONE
 *       ^          ^          | if taken back     |
 *       '------- FREE <-------+-------------------'
 *
 * The helper makes the steps to RUNNING, DONE and ABSENT, and the caller all others. */
#include "os/system.h"
#include "os/threads.h"

#include <stdatomic.h>

enum {
    /* Waking a thread takes longer than much of our work, so it sleeps only after a while. */
    SPINNING_NANOSECONDS = 200000,
    SPINS_PER_YIELD = 64,
    NANOSECONDS_BETWEEN_MOVES = 2000000,
    RETRY_NANOSECONDS = 1000000000 /* after a thread has failed to start */
};

typedef enum state { ABSENT, FREE, CLAIMED, OFFERED, RUNNING, DONE, DISMISSED } state;

/* Lets one thread sleep until another has changed a helper's state. */
typedef struct bell {
    atomic_bool has_sleeper;
    tk_semaphore rung;
} bell;

typedef struct helper {
    _Alignas(2 * TK_CACHE_LINE) atomic_int state;
    atomic_int callers_cpu, team_size; /* as of the last offer */
    int64_t next_move;                 /* the earliest time at which it may change its CPU */
    int32_t index;
    tk_task_fn task;
    void *arg;
    bell for_helper, for_caller;
    bool has_bells, has_thread; /* the second until it has been joined */
    tk_thread thread;
} helper;

static helper helpers[TK_MOST_TASKS - 1];
static atomic_int helper_count; /* those after it have never been used */
static _Atomic int64_t next_attempt;

/* The host's threads that have used the pool, and have not ended. A process lives as long as any of
 * its threads, so without these, idle helpers end too. */
static atomic_int users;

/* ---- Waiting ---- */

static bool has_reached(const helper *h, state wanted) {
    const int found = h->state;
    return found == (int)wanted || found == DISMISSED;
}

/* Linux often wakes a thread on its waker's CPU, above all in a virtual machine, where an idle CPU
 * looks unavailable. Two threads that then yield to each other can stay there for seconds, and take
 * turns. So a helper moves away from its caller, if there are enough CPUs for their team. */
static void avoid_the_caller(helper *h) {
    const int32_t cpu = tk_current_cpu();
    if (cpu < 0 || cpu != atomic_load_explicit(&h->callers_cpu, memory_order_relaxed) ||
        tk_nanoseconds() < h->next_move)
        return;
    tk_leave_current_cpu(atomic_load_explicit(&h->team_size, memory_order_relaxed));
    h->next_move = tk_nanoseconds() + NANOSECONDS_BETWEEN_MOVES;
}

static bool spin_until(helper *h, state wanted) {
    for (int64_t deadline = 0;;) {
        if (wanted == OFFERED)
            avoid_the_caller(h);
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

/* Returns false if it has waited for a second, with the pool unused. A caller is a user itself.
 *
 * Whoever clears has_sleeper decides whether the semaphore is posted. Each side writes and then
 * reads what the other wrote. The writes are exchanges, since QEMU on x86 lets Arm's plain
 * sequentially consistent store pass a later load, and a wake-up is then lost. */
static bool wait_until(helper *h, state wanted, bell *b) {
    while (!spin_until(h, wanted)) {
        (void)atomic_exchange(&b->has_sleeper, true);
        const bool is_ready = has_reached(h, wanted), may_give_up = !is_ready && users == 0;
        if (may_give_up && tk_semaphore_wait_a_second(&b->rung))
            continue;
        if ((is_ready || may_give_up) && atomic_exchange(&b->has_sleeper, false))
            return is_ready;
        tk_semaphore_wait(&b->rung);
    }
    return true;
}

static void ring(bell *b) {
    if (b->has_sleeper && atomic_exchange(&b->has_sleeper, false))
        tk_semaphore_post(&b->rung);
}

static void announce(helper *h, state next, bell *b) {
    (void)atomic_exchange(&h->state, (int)next);
    ring(b);
}

static bool change(helper *h, state from, state to) {
    int expected = (int)from;
    return atomic_compare_exchange_strong(&h->state, &expected, (int)to);
}

/* ---- A helper's life ---- */

static void serve(void *self) {
    helper *h = self;
    for (int32_t known_cpus = 0; h->state != DISMISSED;) {
        tk_use_every_cpu(&known_cpus);
        if (!wait_until(h, OFFERED, &h->for_helper) && change(h, FREE, ABSENT))
            return;
        if (change(h, OFFERED, RUNNING)) {
            h->task(h->arg, h->index);
            announce(h, DONE, &h->for_caller);
        }
    }
}

static void join(helper *h) {
    if (h->has_thread)
        tk_thread_join(&h->thread);
    h->has_thread = false;
}

/* Claims an absent helper, if it can give it a thread. */
static bool start(helper *h) {
    if (h->state != ABSENT || tk_nanoseconds() < next_attempt || !change(h, ABSENT, CLAIMED))
        return false;
    join(h);
    if (!h->has_bells) {
        h->for_helper.has_sleeper = h->for_caller.has_sleeper = false;
        tk_semaphore_init(&h->for_helper.rung, 0);
        tk_semaphore_init(&h->for_caller.rung, 0);
        h->has_bells = true;
    }
    h->thread = (tk_thread){.body = serve, .arg = h};
    h->has_thread = tk_thread_start(&h->thread);
    if (h->has_thread)
        return true;
    next_attempt = tk_nanoseconds() + RETRY_NANOSECONDS;
    h->state = ABSENT;
    return false;
}

/* A forked child has none of the threads, and starts its own. */
static void forget_helpers(void) {
    for (helper *h = helpers; h < helpers + helper_count; h++) {
        h->state = ABSENT;
        h->has_bells = h->has_thread = false;
        h->for_helper.has_sleeper = false;
    }
    helper_count = 0;
    users = tk_belonging_of_thread(TK_USE_OF_POOL) != NULL;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    tk_on_fork(NULL, NULL, forget_helpers);
}

/* No thread may outlive its code. A helper is still busy only if the process is exiting. */
__attribute__((destructor)) static void dismiss_helpers(void) {
    for (helper *h = helpers; h < helpers + helper_count; h++) {
        if (change(h, FREE, CLAIMED) || change(h, ABSENT, CLAIMED)) {
            announce(h, DISMISSED, &h->for_helper);
            join(h);
        }
    }
}

/* ---- Running tasks ---- */

static void stop_using(tk_belonging *unused) {
    (void)unused;
    if (--users == 0)
        for (helper *h = helpers; h < helpers + helper_count; h++)
            ring(&h->for_helper);
}

static void start_using(int wanted_helpers) {
    static tk_belonging use = {stop_using};
    if (!tk_belonging_of_thread(TK_USE_OF_POOL)) {
        users++;
        tk_give_to_thread(TK_USE_OF_POOL, &use);
    }
    for (int count = helper_count; count < wanted_helpers;)
        (void)atomic_compare_exchange_weak(&helper_count, &count, wanted_helpers);
}

bool tk_can_use_threads(void) {
    return true;
}

void tk_run_tasks(int32_t count, tk_task_fn task, void *arg) {
    start_using(count - 1);
    helper *claimed[TK_MOST_TASKS];
    const int32_t cpu = tk_current_cpu();
    int32_t offers = 0;
    for (helper *h = helpers; h < helpers + helper_count && offers < count - 1; h++) {
        if (change(h, FREE, CLAIMED) || (h < helpers + count - 1 && start(h))) {
            claimed[offers++] = h;
            h->task = task;
            h->arg = arg;
            h->index = offers;
            atomic_store_explicit(&h->callers_cpu, cpu, memory_order_relaxed);
            atomic_store_explicit(&h->team_size, count, memory_order_relaxed);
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
            (void)wait_until(claimed[i], DONE, &claimed[i]->for_caller);
            atomic_store_explicit(&claimed[i]->state, FREE, memory_order_release);
        }
    }
}

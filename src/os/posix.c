/* Threads, on POSIX systems. */
#include "os/system.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static void *run_thread(void *self) {
    const tk_thread *thread = self;
    thread->body(thread->arg);
    return NULL;
}

/* The host's signals are for its own threads. Those that a fault raises cannot be put off. */
bool tk_thread_start(tk_thread *thread) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, own;
    (void)sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        (void)sigdelset(&blocked, faults[i]);
    (void)pthread_sigmask(SIG_SETMASK, &blocked, &own);
    const bool has_started = pthread_create(&thread->handle, NULL, run_thread, thread) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &own, NULL);
    return has_started;
}

void tk_thread_join(tk_thread *thread) {
    const int cancellation = tk_defer_cancellation();
    (void)pthread_join(thread->handle, NULL);
    tk_restore_cancellation(cancellation);
}

#ifdef __ANDROID__ /* it has no cancellation */
int tk_defer_cancellation(void) {
    return 0;
}

void tk_restore_cancellation(int state) {
    (void)state;
}
#else
int tk_defer_cancellation(void) {
    int state = PTHREAD_CANCEL_DISABLE;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void tk_restore_cancellation(int state) {
    (void)pthread_setcancelstate(state, &state);
}
#endif

void tk_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)pthread_atfork(before, in_parent, in_child);
}

void tk_yield(void) {
    (void)sched_yield();
}

int64_t tk_nanoseconds(void) {
    struct timespec time = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* ---- The planning lock ---- */

static pthread_mutex_t planning_lock = PTHREAD_MUTEX_INITIALIZER;

void tk_lock_planning(void) {
    (void)pthread_mutex_lock(&planning_lock);
}

void tk_unlock_planning(void) {
    (void)pthread_mutex_unlock(&planning_lock);
}

bool tk_recover_planning_lock(void) {
    const bool was_held = pthread_mutex_trylock(&planning_lock) != 0;
    if (was_held)
        (void)pthread_mutex_init(&planning_lock, NULL);
    else
        tk_unlock_planning();
    return was_held;
}

/* ---- Belongings ---- */

static pthread_key_t keys[TK_BELONGINGS];
static atomic_int key_count;
/* For when the keys have run out, or the process is exiting. These are never given up. */
static _Thread_local tk_belonging *without_key[TK_BELONGINGS];

static void give_up(void *arg) {
    tk_belonging *belonging = arg;
    belonging->give_up(belonging);
}

static void create_keys(void) {
    while (key_count < TK_BELONGINGS && pthread_key_create(&keys[key_count], give_up) == 0)
        key_count++;
}

/* Or a thread that ends after dlclose would call code that has gone. */
__attribute__((destructor(101))) static void delete_keys(void) {
    while (key_count > 0)
        (void)pthread_key_delete(keys[--key_count]);
}

tk_belonging *tk_belonging_of_thread(tk_belonging_kind kind) {
    tk_belonging *found = (int)kind < key_count ? pthread_getspecific(keys[kind]) : NULL;
    return found ? found : without_key[kind];
}

void tk_give_to_thread(tk_belonging_kind kind, tk_belonging *belonging) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, create_keys);
    if ((int)kind >= key_count || pthread_setspecific(keys[kind], belonging) != 0)
        without_key[kind] = belonging;
}

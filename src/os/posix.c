/* Threads, on Linux and macOS. */
#include "os/posix.h"

#include "os/system.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

_Static_assert(sizeof(pthread_t) == sizeof(void *), "it is kept as a handle");

static void *run_thread(void *self) {
    const tk_thread *thread = self;
    tk_settle_thread();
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
    pthread_t started;
    const bool has_started = pthread_create(&started, NULL, run_thread, thread) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &own, NULL);
    thread->handle = has_started ? (void *)started : NULL;
    return has_started;
}

void tk_thread_join(tk_thread *thread) {
    (void)pthread_join((pthread_t)thread->handle, NULL);
}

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

/* ---- The end of a thread ---- */

static pthread_key_t exit_key;
static atomic_bool has_exit_key;
static void (*_Atomic exit_cleanup)(void *arg);

static void create_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, exit_cleanup) == 0;
}

/* Or a thread that exits after dlclose would call code that has gone. */
__attribute__((destructor)) static void delete_exit_key(void) {
    if (has_exit_key)
        (void)pthread_key_delete(exit_key);
    has_exit_key = false;
}

void tk_at_thread_exit(void (*cleanup)(void *arg), void *arg) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    exit_cleanup = cleanup;
    (void)pthread_once(&once, create_exit_key);
    if (has_exit_key)
        (void)pthread_setspecific(exit_key, arg);
}

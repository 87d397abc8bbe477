/* What the library asks of the system, apart from files.h. Each platform has a file that supplies
 * it: linux.c, macos.c and unix.c, which share posix.c; windows.c; and wasi.c. */
#ifndef TK_OS_SYSTEM_H
#define TK_OS_SYSTEM_H

#include "os/caches.h"

/* POSIX leaves the sizes of these two types open, so they must be the system's own. */
#if defined(_WIN32) || defined(__wasi__)
typedef void *tk_thread_handle, *tk_semaphore;
#elif defined(__APPLE__)
#include <pthread.h>
typedef pthread_t tk_thread_handle;
typedef unsigned tk_semaphore; /* a Mach port */
#else
#include <pthread.h>
#include <semaphore.h>
typedef pthread_t tk_thread_handle;
typedef sem_t tk_semaphore;
#endif

/* ---- Memory ---- */

/* `align` is a power of two, and at least a pointer's size. */
void *tk_system_allocate(size_t bytes, size_t align);
void tk_system_free(void *memory);

/* ---- CPUs ---- */

/* Those that the calling thread may use. From then on, the threads that we start may use them too.
 */
int64_t tk_system_cpus(void);

/* The CPUs' worth of time that the process may use, or INT64_MAX. */
int64_t tk_cpu_quota(void);

/* Lets the calling thread, which must be one that we started, run on all of the process's CPUs. It
 * costs nothing unless more have been found since its last call. *known starts at 0. */
void tk_use_every_cpu(int32_t *known);

/* The CPU that the calling thread is on, or -1 where we cannot move threads. */
int32_t tk_current_cpu(void);
/* Moves the calling thread, which must be one that we started, to another CPU. It stays if it may
 * use fewer than `least_cpus`. The system is free to move it again. */
void tk_leave_current_cpu(int32_t least_cpus);

/* One core's second level, and the third. Either is 0 if it is not known. */
tk_caches tk_system_caches(void);

/* The present thread count of the host's OpenMP, or 0 if there is none that we can see. */
int64_t tk_openmp_threads(void);

/* Whether the caller is in a parallel region, where OpenMP would not start a nested one. */
bool tk_is_in_openmp_team(void);

/* ---- Threads ---- */

typedef struct tk_thread {
    void (*body)(void *arg);
    void *arg;
    tk_thread_handle handle;
} tk_thread;

/* The struct must stay where it is until the thread is joined. */
bool tk_thread_start(tk_thread *thread);
void tk_thread_join(tk_thread *thread);

/* Something that a thread has, and gives up when it ends. It must not be _Thread_local, nor may
 * `give_up` use anything that is: emulated thread storage may have been freed by then. */
typedef struct tk_belonging {
    void (*give_up)(struct tk_belonging *self);
} tk_belonging;

typedef enum tk_belonging_kind {
    TK_DEFAULT_CONTEXT,
    TK_USE_OF_POOL,
    TK_BELONGINGS
} tk_belonging_kind;

/* The calling thread's, or NULL. */
tk_belonging *tk_belonging_of_thread(tk_belonging_kind kind);
void tk_give_to_thread(tk_belonging_kind kind, tk_belonging *belonging);

/* Between these two, the calling thread cannot be cancelled. The second takes the first's result.
 */
int tk_defer_cancellation(void);
void tk_restore_cancellation(int state);

/* As pthread_atfork, where there is a fork. Any may be NULL. */
void tk_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

void tk_yield(void);
int64_t tk_nanoseconds(void);

/* A counting semaphore. Posting never blocks, and neither does waiting on a positive count. Waiting
 * is no cancellation point. A forked child must initialise it again. */
void tk_semaphore_init(tk_semaphore *semaphore, int32_t count);
void tk_semaphore_post(tk_semaphore *semaphore);
void tk_semaphore_wait(tk_semaphore *semaphore);
/* Returns false if it gave up, after about a second. It is for the threads that we start. */
bool tk_semaphore_wait_a_second(tk_semaphore *semaphore);

/* The lock on what FFTW's API shares between threads. A thread that waits for it sleeps. It needs
 * no setting up, since another library's constructor may plan before ours have run. */
void tk_lock_planning(void);
void tk_unlock_planning(void);
/* Frees the lock in a forked child. Returns true if a thread of the parent held it. */
bool tk_recover_planning_lock(void);

/* For a loop that waits on another thread. */
static inline void tk_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

#endif

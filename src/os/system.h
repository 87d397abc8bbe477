/* What the library asks of the system, apart from files.h. Each platform has a file that supplies
 * it: linux.c and macos.c, which share posix.c; windows.c; and wasi.c. */
#ifndef TK_OS_SYSTEM_H
#define TK_OS_SYSTEM_H

#include "os/caches.h"

/* ---- Memory ---- */

/* `align` is a power of two, and at least a pointer's size. */
void *tk_system_allocate(size_t bytes, size_t align);
void tk_system_free(void *memory);

/* ---- CPUs ---- */

/* Those that the calling thread may use, within any quota. */
int64_t tk_system_cpus(void);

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
    void *handle;
} tk_thread;

/* The struct must stay where it is until the thread is joined. */
bool tk_thread_start(tk_thread *thread);
void tk_thread_join(tk_thread *thread);

/* Has `cleanup`, which must always be the same one, called when the calling thread ends. */
void tk_at_thread_exit(void (*cleanup)(void *arg), void *arg);

/* As pthread_atfork, where there is a fork. Any may be NULL. */
void tk_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

void tk_yield(void);
int64_t tk_nanoseconds(void);

/* A counting semaphore. Posting never blocks, and neither does waiting on a positive count. A
 * forked child must initialise it again. */
typedef union tk_semaphore {
    void *handle;
    int64_t room[4];
} tk_semaphore;

void tk_semaphore_init(tk_semaphore *semaphore, int32_t count);
void tk_semaphore_post(tk_semaphore *semaphore);
void tk_semaphore_wait(tk_semaphore *semaphore);

/* For a loop that waits on another thread. */
static inline void tk_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

#endif

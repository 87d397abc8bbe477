/* The CPUs on Linux: masks, quotas, caches, and the host's OpenMP. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT: it has the affinity calls
#endif
#include "os/cgroups.h"
#include "os/system.h"

#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* ---- The host's OpenMP. Without one, these functions are NULL. ---- */

#define OF_HOST __attribute__((weak, visibility("default")))

OF_HOST int omp_get_max_threads(void);
OF_HOST int omp_in_parallel(void);
OF_HOST int omp_get_active_level(void);
OF_HOST int omp_get_max_active_levels(void);
OF_HOST int omp_get_num_places(void);
OF_HOST int omp_get_place_num_procs(int place);
OF_HOST void omp_get_place_proc_ids(int place, int *ids);

int64_t tk_openmp_threads(void) {
    return omp_get_max_threads ? omp_get_max_threads() : 0;
}

bool tk_is_in_openmp_team(void) {
    return omp_in_parallel && omp_in_parallel() &&
           omp_get_active_level() >= omp_get_max_active_levels();
}

/* ---- Masks ---- */

/* Linux refuses a mask that is shorter than its own, and cpu_set_t holds only 1024 CPUs. */
enum { MOST_CPUS = 8192, WORD_BITS = CHAR_BIT * sizeof(long), WORDS = MOST_CPUS / WORD_BITS };

typedef union mask {
    cpu_set_t set;
    unsigned long words[WORDS];
} mask;

/* Linux has a mask for each thread and none for the process. This stands for one: it has the CPUs
 * of every thread that has asked how many it may use. */
static atomic_ulong process_cpus[WORDS];
static atomic_int additions = 1;

/* Thread 0 is the calling one. */
static mask mask_of(pid_t thread) {
    mask cpus = {0};
    (void)sched_getaffinity(thread, sizeof cpus, &cpus.set);
    return cpus;
}

int64_t tk_system_cpus(void) {
    const mask own = mask_of(0);
    int64_t count = 0;
    for (int i = 0; i < WORDS; i++) {
        count += __builtin_popcountl(own.words[i]);
        if (own.words[i] & ~process_cpus[i]) {
            process_cpus[i] |= own.words[i];
            additions++;
        }
    }
    return count > 0 ? count : sysconf(_SC_NPROCESSORS_ONLN);
}

/* A child is a process of its own, and often narrows its mask at once. */
static void forget_cpus(void) {
    for (int i = 0; i < WORDS; i++)
        process_cpus[i] = 0;
}

__attribute__((constructor)) static void watch_for_fork(void) {
    tk_on_fork(NULL, NULL, forget_cpus);
}

/* Under OMP_PROC_BIND, no thread of the host's has more than one of these places. */
static void add_openmp_places(mask *cpus) {
    if (!omp_get_num_places)
        return;
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[MOST_CPUS];
        const int count = omp_get_place_num_procs(place);
        if (count > MOST_CPUS)
            return;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET_S((size_t)ids[i], sizeof *cpus, &cpus->set);
    }
}

/* A new thread inherits the mask of the one that started it, which may be pinned. */
void tk_use_every_cpu(int32_t *known) {
    if (*known == additions)
        return;
    *known = additions;
    const mask own = mask_of(0);
    mask cpus = mask_of(getpid());
    for (int i = 0; i < WORDS; i++)
        cpus.words[i] |= own.words[i] | process_cpus[i];
    add_openmp_places(&cpus);
    (void)sched_setaffinity(0, sizeof cpus, &cpus.set);
}

int32_t tk_current_cpu(void) {
    return sched_getcpu();
}

/* Linux moves a thread at once when its mask no longer has its CPU. */
void tk_leave_current_cpu(int32_t least_cpus) {
    const mask own = mask_of(0);
    if (CPU_COUNT_S(sizeof own, &own.set) < least_cpus)
        return;
    mask others = own;
    CPU_CLR_S((size_t)sched_getcpu(), sizeof others, &others.set);
    if (sched_setaffinity(0, sizeof others, &others.set) == 0)
        (void)sched_setaffinity(0, sizeof own, &own.set);
}

/* ---- Quotas and caches ---- */

int64_t tk_cpu_quota(void) {
    static _Atomic int64_t quota;
    if (quota == 0) {
        const int cancellation = tk_defer_cancellation();
        quota = tk_cgroup_quota("/proc/self/cgroup", "/proc/self/mountinfo");
        tk_restore_cancellation(cancellation);
    }
    return quota;
}

tk_caches tk_system_caches(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
    return (tk_caches){sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE)};
#else
    return (tk_caches){0}; /* musl does not tell */
#endif
}

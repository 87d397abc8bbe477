#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT: it has the affinity calls
#endif
#include "os/cgroups.h"
#include "os/posix.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 * TK_MIB,
    HUGE_PAGE_THRESHOLD = 2 * HUGE_PAGE,
    LONGEST_ACCESS_LIST = 4 * TK_KIB
};

/* ---- Memory ---- */

void *tk_system_allocate(size_t bytes, size_t align) {
    const bool is_large = bytes >= HUGE_PAGE_THRESHOLD;
    void *memory = NULL;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : align, bytes) != 0)
        return NULL;
    /* Strided access touches a new small page with every row. Only advice: failure is harmless. */
    if (is_large)
        (void)madvise(memory, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void tk_system_free(void *memory) {
    free(memory);
}

/* ---- CPUs ---- */

int64_t tk_system_cpus(void) {
    static _Atomic int64_t quota;
    if (quota == 0)
        quota = tk_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    cpu_set_t cpus;
    return tk_min(quota, sched_getaffinity(0, sizeof cpus, &cpus) == 0
                             ? CPU_COUNT(&cpus)
                             : sysconf(_SC_NPROCESSORS_ONLN));
}

tk_caches tk_system_caches(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
    return (tk_caches){sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE)};
#else
    return (tk_caches){0}; /* musl does not tell */
#endif
}

/* ---- The host's OpenMP. Without one, these functions are NULL. ---- */

__attribute__((weak)) int omp_get_max_threads(void);
__attribute__((weak)) int omp_in_parallel(void);
__attribute__((weak)) int omp_get_active_level(void);
__attribute__((weak)) int omp_get_max_active_levels(void);
__attribute__((weak)) int omp_get_num_places(void);
__attribute__((weak)) int omp_get_place_num_procs(int place);
__attribute__((weak)) void omp_get_place_proc_ids(int place, int *ids);

int64_t tk_openmp_threads(void) {
    return omp_get_max_threads ? omp_get_max_threads() : 0;
}

bool tk_is_in_openmp_team(void) {
    return omp_in_parallel && omp_in_parallel() &&
           omp_get_active_level() >= omp_get_max_active_levels();
}

/* A new thread inherits the one place that OpenMP bound its creator to. This gives it all. */
void tk_settle_thread(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (int place = 0; omp_get_num_places && place < omp_get_num_places(); place++) {
        int ids[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET((size_t)ids[i], &cpus);
    }
    if (CPU_COUNT(&cpus) > 0)
        (void)sched_setaffinity(0, sizeof cpus, &cpus);
}

/* ---- Semaphores ---- */

_Static_assert(sizeof(sem_t) <= sizeof(tk_semaphore), "it needs more room");

void tk_semaphore_init(tk_semaphore *semaphore, int32_t count) {
    (void)sem_init((sem_t *)semaphore, 0, (unsigned)count);
}

void tk_semaphore_post(tk_semaphore *semaphore) {
    (void)sem_post((sem_t *)semaphore);
}

void tk_semaphore_wait(tk_semaphore *semaphore) {
    while (sem_wait((sem_t *)semaphore) != 0)
        continue; /* a signal came first */
}

/* ---- Files ---- */

bool tk_copy_access_list(int descriptor, const char *path) {
    static const char attribute[] = "system.posix_acl_access";
    char list[LONGEST_ACCESS_LIST];
    const ssize_t size = getxattr(path, attribute, list, sizeof list);
    if (size > 0 ? fsetxattr(descriptor, attribute, list, (size_t)size, 0) != 0 : errno == ERANGE)
        return false;
    if (size <= 0)
        (void)fremovexattr(descriptor, attribute); /* one that its folder handed down */
    return true;
}

bool tk_reserve_space(int descriptor, int64_t bytes) {
    errno = posix_fallocate(descriptor, 0, bytes);
    return errno != ENOSPC && errno != EDQUOT;
}

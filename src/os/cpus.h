/* How many threads suit this process, and what its own OpenMP, if it has one, expects of us. */
#ifndef TK_OS_CPUS_H
#define TK_OS_CPUS_H

#include "os/base.h"

/* OMP_NUM_THREADS if that is set. Otherwise the CPUs that the calling thread may use, within any
 * cgroup quota. */
int64_t tk_usable_cpus(void);

/* The CPUs' worth of time that the cgroups named in `list` may use, or INT64_MAX. */
int64_t tk_cgroup_quota(const char *list, const char *mount);

/* The host's present thread count, or 0 if it has no OpenMP. */
int64_t tk_openmp_threads(void);

/* Whether the caller is in a parallel region, where OpenMP would not start a nested one. */
bool tk_is_in_openmp_team(void);

/* A new thread inherits the one place that OpenMP bound its creator to. This gives it all. */
void tk_leave_openmp_place(void);

/* For a loop that waits on another thread. */
static inline void tk_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

#endif

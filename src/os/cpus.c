#ifndef _GNU_SOURCE
#define _GNU_SOURCE // NOLINT: it has the affinity calls
#endif
#include "os/cpus.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- Cgroups ---- */

/* The first two numbers in a file. Those that it lacks, as for "max", are 0. */
static void read_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    char path[PATH_MAX + NAME_MAX], text[64] = "", *rest = NULL;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        (void)fclose(file);
    }
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static int64_t quota_in(const char *folder, bool is_version_2) {
    int64_t numbers[3];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", numbers);
    if (!is_version_2)
        read_numbers(folder, "cpu.cfs_period_us", numbers + 1);
    return numbers[0] > 0 && numbers[1] > 0 ? tk_ceil_div(numbers[0], numbers[1]) : INT64_MAX;
}

/* An entry is "number:controllers:path", with no controllers in version 2. Every ancestor's quota
 * binds too, and a container may see its own only at the root. */
static int64_t quota_of_entry(char *entry, const char *mount) {
    (void)strsep(&entry, ":");
    const char *controllers = strsep(&entry, ":"), *path = strsep(&entry, "\n");
    if (!path)
        return INT64_MAX;
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, path);
    int64_t quota = INT64_MAX;
    for (char *end = strchr(folder, '\0'); end && end > folder + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        quota = tk_min(quota, quota_in(folder, !*controllers));
    }
    return quota;
}

int64_t tk_cgroup_quota(const char *list, const char *mount) {
    int64_t quota = INT64_MAX;
    FILE *file = fopen(list, "re");
    for (char entry[PATH_MAX]; file && fgets(entry, sizeof entry, file);)
        quota = tk_min(quota, quota_of_entry(entry, mount));
    if (file)
        (void)fclose(file);
    return quota;
}

/* ---- The default count ---- */

static int64_t own_quota;

static void read_own_quota(void) {
    own_quota = tk_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

int64_t tk_usable_cpus(void) {
    const char *setting = getenv("OMP_NUM_THREADS");
    const int64_t asked = setting ? strtoll(setting, NULL, 10) : 0;
    if (asked > 0)
        return asked;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_own_quota);
    cpu_set_t cpus;
    const int64_t count = sched_getaffinity(0, sizeof cpus, &cpus) == 0
                              ? CPU_COUNT(&cpus)
                              : sysconf(_SC_NPROCESSORS_ONLN);
    return tk_clamp(count, 1, own_quota);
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

void tk_leave_openmp_place(void) {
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

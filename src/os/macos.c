#include "os/posix.h"
#include "os/system.h"

#include <copyfile.h>
#include <errno.h>
#include <fcntl.h>
#include <mach/mach.h>
#include <stdlib.h>
#include <sys/sysctl.h>
#include <unistd.h>

void *tk_system_allocate(size_t bytes, size_t align) {
    void *memory = NULL;
    return posix_memalign(&memory, align, bytes) == 0 ? memory : NULL;
}

void tk_system_free(void *memory) {
    free(memory);
}

/* ---- CPUs ---- */

/* A value of 32 bits fills the low half, on either kind of Mac. */
static int64_t setting(const char *name) {
    int64_t value = 0;
    return sysctlbyname(name, &value, &(size_t){sizeof value}, NULL, 0) == 0 ? value : 0;
}

int64_t tk_system_cpus(void) {
    return setting("hw.activecpu");
}

int64_t tk_cpu_quota(void) {
    return INT64_MAX;
}

void tk_use_every_cpu(int32_t *known) {
    (void)known; /* a new thread has them already */
}

int32_t tk_current_cpu(void) {
    return -1;
}

void tk_leave_current_cpu(int32_t least_cpus) {
    (void)least_cpus;
}

/* On Apple's own chips, several cores share a large second level, and there is no third. */
tk_caches tk_system_caches(void) {
    const int64_t cluster = setting("hw.perflevel0.l2cachesize"),
                  sharers = setting("hw.perflevel0.cpusperl2"), third = setting("hw.l3cachesize");
    return third == 0 && sharers > 0 ? (tk_caches){cluster / sharers, cluster}
                                     : (tk_caches){setting("hw.l2cachesize"), third};
}

int64_t tk_openmp_threads(void) {
    return 0;
}

bool tk_is_in_openmp_team(void) {
    return false;
}

/* ---- Semaphores. POSIX's unnamed ones are only stubs here. ---- */

void tk_semaphore_init(tk_semaphore *semaphore, int32_t count) {
    semaphore_t port = SEMAPHORE_NULL;
    (void)semaphore_create(mach_task_self(), &port, SYNC_POLICY_FIFO, count);
    *semaphore = port;
}

void tk_semaphore_post(tk_semaphore *semaphore) {
    (void)semaphore_signal(*semaphore);
}

void tk_semaphore_wait(tk_semaphore *semaphore) {
    while (semaphore_wait(*semaphore) == KERN_ABORTED)
        continue; /* a signal came first */
}

bool tk_semaphore_wait_a_second(tk_semaphore *semaphore) {
    return semaphore_timedwait(*semaphore, (mach_timespec_t){1, 0}) == KERN_SUCCESS;
}

/* ---- Files ---- */

bool tk_copy_access_list(int descriptor, const char *path) {
    const int old = open(path, O_WRONLY | O_CLOEXEC);
    const bool is_copied =
        old >= 0 && (fcopyfile(old, descriptor, NULL, COPYFILE_ACL) == 0 || errno == ENOTSUP);
    if (old >= 0)
        (void)close(old);
    return is_copied;
}

bool tk_reserve_space(int descriptor, int64_t bytes) {
    fstore_t store = {F_ALLOCATEALL, F_PEOFPOSMODE, 0, bytes, 0};
    return fcntl(descriptor, F_PREALLOCATE, &store) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

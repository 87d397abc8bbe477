/* FreeBSD, and any other POSIX system that has no file of its own. */
#include "os/posix.h"
#include "os/system.h"

#include <stdlib.h>
#include <unistd.h>

void *tk_system_allocate(size_t bytes, size_t align) {
    void *memory = NULL;
    return posix_memalign(&memory, align, bytes) == 0 ? memory : NULL;
}

void tk_system_free(void *memory) {
    free(memory);
}

/* ---- CPUs. POSIX tells only how many there are. ---- */

int64_t tk_system_cpus(void) {
    return tk_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int64_t tk_cpu_quota(void) {
    return INT64_MAX;
}

void tk_use_every_cpu(int32_t *known) {
    (void)known;
}

int32_t tk_current_cpu(void) {
    return -1;
}

void tk_leave_current_cpu(int32_t least_cpus) {
    (void)least_cpus;
}

tk_caches tk_system_caches(void) {
    return (tk_caches){0};
}

int64_t tk_openmp_threads(void) {
    return 0;
}

bool tk_is_in_openmp_team(void) {
    return false;
}

/* ---- Files ---- */

#ifdef __FreeBSD__
#include <sys/acl.h>

bool tk_copy_access_list(int descriptor, const char *path) {
    const bool is_nfs4 = pathconf(path, _PC_ACL_NFS4) > 0;
    if (!is_nfs4 && pathconf(path, _PC_ACL_EXTENDED) <= 0)
        return true; /* the file system has none */
    const acl_type_t type = is_nfs4 ? ACL_TYPE_NFS4 : ACL_TYPE_ACCESS;
    acl_t list = acl_get_file(path, type);
    if (!list)
        return false;
    const bool is_copied = acl_set_fd_np(descriptor, list, type) == 0;
    (void)acl_free(list);
    return is_copied;
}
#else
/* POSIX has no call for it. A save then copies into the old file, which keeps its list. */
bool tk_copy_access_list(int descriptor, const char *path) {
    (void)descriptor;
    (void)path;
    return false;
}
#endif

/* Several systems lack posix_fallocate. If the copy then fails, its whole source stays. */
bool tk_reserve_space(int descriptor, int64_t bytes) {
    (void)descriptor;
    (void)bytes;
    return true;
}

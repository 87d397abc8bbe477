/* Linux's CPU quotas. */
#ifndef TK_OS_CGROUPS_H
#define TK_OS_CGROUPS_H

#include "os/common.h"

/* The CPUs' worth of time that a process may use, or INT64_MAX. The arguments name its files
 * `cgroup` and `mountinfo`. */
int64_t tk_cgroup_quota(const char *cgroups, const char *mounts);

#endif

/* Linux's CPU quotas. */
#ifndef TK_OS_CGROUPS_H
#define TK_OS_CGROUPS_H

#include "os/common.h"

/* The CPUs' worth of time that the cgroups named in `list` may use, or INT64_MAX. */
int64_t tk_cgroup_quota(const char *list, const char *mount);

#endif

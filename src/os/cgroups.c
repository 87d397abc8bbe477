#include "os/cgroups.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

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

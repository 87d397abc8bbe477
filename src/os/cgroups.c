#include "os/cgroups.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE_BYTES = PATH_MAX };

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

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* The next path in a line of mountinfo, where a space is written as \040. */
static const char *next_path(char **line) {
    char *path = strsep(line, " "), *to = path;
    for (const char *from = path; from && *from; from++, to++) {
        *to = *from;
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)strtol((char[]){from[1], from[2], from[3], 0}, NULL, 8);
            from += 3;
        }
    }
    if (to)
        *to = '\0';
    return path;
}

/* A mount is "id parent device root point options... - type source controllers". It shows the
 * cgroups from `root` down, at `point`. Every ancestor's quota binds too. */
static int64_t quota_in_mount(char *mount, const char *cgroup, bool is_version_2) {
    char *kind = strstr(mount, is_version_2 ? " - cgroup2 " : " - cgroup ");
    if (!kind || (!is_version_2 && !lists_cpu(strrchr(kind, ' ') + 1)))
        return INT64_MAX;
    for (int field = 0; field < 3; field++)
        (void)strsep(&mount, " ");
    const char *root = next_path(&mount), *point = next_path(&mount);
    if (!point)
        return INT64_MAX;
    const size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(cgroup, root, hidden) != 0 || (cgroup[hidden] && cgroup[hidden] != '/'))
        return INT64_MAX;
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%s", point, cgroup + hidden);
    int64_t quota = INT64_MAX;
    for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(point);
         end = strrchr(folder, '/')) {
        *end = '\0';
        quota = tk_min(quota, quota_in(folder, is_version_2));
    }
    return quota;
}

/* It closes the file after the last line. */
static bool read_line(FILE *file, char line[LINE_BYTES]) {
    if (file && fgets(line, LINE_BYTES, file)) {
        line[strcspn(line, "\n")] = '\0';
        return true;
    }
    if (file)
        (void)fclose(file);
    return false;
}

/* An entry is "number:controllers:cgroup", with no controllers in version 2. */
static int64_t quota_of_entry(char *entry, const char *mounts) {
    (void)strsep(&entry, ":");
    char *controllers = strsep(&entry, ":"), mount[LINE_BYTES];
    const bool is_version_2 = entry && !*controllers;
    int64_t quota = INT64_MAX;
    if (is_version_2 || (entry && lists_cpu(controllers)))
        for (FILE *file = fopen(mounts, "re"); read_line(file, mount);)
            quota = tk_min(quota, quota_in_mount(mount, entry, is_version_2));
    return quota;
}

int64_t tk_cgroup_quota(const char *cgroups, const char *mounts) {
    int64_t quota = INT64_MAX;
    char entry[LINE_BYTES];
    for (FILE *file = fopen(cgroups, "re"); read_line(file, entry);)
        quota = tk_min(quota, quota_of_entry(entry, mounts));
    return quota;
}

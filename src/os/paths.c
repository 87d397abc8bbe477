#include "os/paths.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_LINKS = 40, LONGEST_ACCESS_LIST = 4 * TK_KIB };

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool tk_path_beside(char result[PATH_MAX], const char *path, const char *name) {
    const size_t folder = (size_t)(last_name(path) - path), size = strlen(name) + 1;
    if (folder + size > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(result, path, folder);
    memcpy(result + folder, name, size);
    return true;
}

/* Their folder is /dev/fd, which on Linux leads to /proc/PID/fd, or is /proc/PID/task/TID/fd. */
static void look_for_descriptor(tk_path *target) {
    char folder[PATH_MAX], real[PATH_MAX], self[PATH_MAX], *end = NULL;
    const char *name = last_name(target->text);
    const long number = strtol(name, &end, 10);
    if (*name < '0' || *name > '9' || *end || number > INT_MAX ||
        !tk_path_beside(folder, target->text, ".") || !realpath(folder, real))
        return;
    const bool is_in_dev = strcmp(real, "/dev/fd") == 0;
    target->names_descriptor =
        is_in_dev || (strncmp(real, "/proc/", 6) == 0 && strcmp(last_name(real), "fd") == 0);
    const size_t length = realpath("/proc/self", self) ? strlen(self) : 0;
    if (target->names_descriptor &&
        (is_in_dev || (strncmp(real, self, length) == 0 && real[length] == '/')))
        target->own_descriptor = (int)number;
}

bool tk_follow_links(tk_path *target, const char *path) {
    target->names_descriptor = false;
    target->own_descriptor = -1;
    if (!tk_path_beside(target->text, "", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        look_for_descriptor(target);
        char link[PATH_MAX];
        const ssize_t length = readlink(target->text, link, sizeof link - 1);
        if (length < 0 || target->names_descriptor)
            return true;
        link[length] = '\0';
        if (!tk_path_beside(target->text, link[0] == '/' ? "" : target->text, link))
            return false;
    }
    errno = ELOOP;
    return false;
}

/* A descriptor of the host's may be in non-blocking mode. */
bool tk_may_retry(int descriptor, bool writes) {
    struct pollfd wanted = {.fd = descriptor, .events = writes ? POLLOUT : POLLIN};
    return (errno == EAGAIN && poll(&wanted, 1, -1) > 0) || errno == EINTR;
}

/* Without its access list, a file's group would get the widest rights in that list. */
bool tk_copy_access(int descriptor, const char *path) {
    static const char attribute[] = "system.posix_acl_access";
    struct stat old, fresh;
    if (stat(path, &old) != 0 || fstat(descriptor, &fresh) != 0)
        return false;
    if ((old.st_uid != fresh.st_uid || old.st_gid != fresh.st_gid) &&
        fchown(descriptor, old.st_uid, old.st_gid) != 0)
        return false;
    char list[LONGEST_ACCESS_LIST];
    const ssize_t size = getxattr(path, attribute, list, sizeof list);
    if (size > 0 ? fsetxattr(descriptor, attribute, list, (size_t)size, 0) != 0 : errno == ERANGE)
        return false;
    if (size <= 0)
        (void)fremovexattr(descriptor, attribute); /* one that its folder handed down */
    return old.st_mode == fresh.st_mode || fchmod(descriptor, old.st_mode & 07777) == 0;
}

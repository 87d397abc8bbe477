/* Links, descriptors' names, signals and owners, on POSIX systems. */
#include "os/files.h"
#include "os/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* ---- Names ---- */

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Their folder is /dev/fd, which on Linux leads to /proc/PID/fd, or is /proc/PID/task/TID/fd. */
static void look_for_descriptor(tk_target *target) {
    char folder[TK_PATH_BYTES], real[TK_PATH_BYTES], self[TK_PATH_BYTES], *end = NULL;
    const char *name = last_name(target->path);
    const long number = strtol(name, &end, 10);
    if (*name < '0' || *name > '9' || *end || number > INT_MAX ||
        !tk_path_beside(folder, target->path, ".") || !realpath(folder, real))
        return;
    const bool is_in_dev = strcmp(real, "/dev/fd") == 0;
    target->names_descriptor =
        is_in_dev || (strncmp(real, "/proc/", 6) == 0 && strcmp(last_name(real), "fd") == 0);
    const size_t length = realpath("/proc/self", self) ? strlen(self) : 0;
    if (target->names_descriptor &&
        (is_in_dev || (strncmp(real, self, length) == 0 && real[length] == '/')))
        target->own_descriptor = (int)number;
}

static bool follow_links(tk_target *target, const char *path) {
    target->names_descriptor = false;
    target->own_descriptor = -1;
    if (!tk_path_beside(target->path, "", path))
        return false;
    for (int links = 0; links < MOST_LINKS; links++) {
        look_for_descriptor(target);
        char link[TK_PATH_BYTES];
        const ssize_t length = readlink(target->path, link, sizeof link - 1);
        if (length < 0 || target->names_descriptor)
            return true;
        link[length] = '\0';
        if (!tk_path_beside(target->path, link[0] == '/' ? "" : target->path, link))
            return false;
    }
    errno = ELOOP;
    return false;
}

bool tk_find_target(tk_target *target, const char *path) {
    if (!follow_links(target, path))
        return false;
    struct stat old;
    target->exists = stat(target->path, &old) == 0;
    target->is_stream = target->names_descriptor || (target->exists && !S_ISREG(old.st_mode));
    return true;
}

/* ---- Streams ---- */

/* A socket cannot be opened by its descriptor's name, nor can another user's pipe. */
int tk_open_to_read(const char *path) {
    tk_target target;
    struct stat info;
    if (follow_links(&target, path) && target.own_descriptor >= 0 &&
        fstat(target.own_descriptor, &info) == 0 && !S_ISREG(info.st_mode))
        return fcntl(target.own_descriptor, F_DUPFD_CLOEXEC, 0);
    return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

/* Opening a descriptor's name would start at 0. We can share the position of only our own. */
int tk_open_stream(const tk_target *target) {
    if (target->own_descriptor >= 0)
        return fcntl(target->own_descriptor, F_DUPFD_CLOEXEC, 0);
    return open(target->path,
                O_WRONLY | O_CLOEXEC | O_NOCTTY | (target->names_descriptor ? O_APPEND : 0));
}

static bool sigpipe_is_pending(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}

int tk_without_sigpipe(int (*work)(void *arg), void *arg) {
    sigset_t sigpipe, own;
    (void)sigemptyset(&sigpipe);
    (void)sigaddset(&sigpipe, SIGPIPE);
    (void)pthread_sigmask(SIG_BLOCK, &sigpipe, &own);
    const bool was_pending = sigpipe_is_pending();
    const int result = work(arg);
    if (result != 0 && !was_pending && sigpipe_is_pending())
        (void)sigwait(&sigpipe, &(int){0});
    (void)pthread_sigmask(SIG_SETMASK, &own, NULL);
    return result;
}

/* A descriptor of the host's may be in non-blocking mode. */
bool tk_may_retry(int descriptor, bool writes) {
    struct pollfd wanted = {.fd = descriptor, .events = writes ? POLLOUT : POLLIN};
    return (errno == EAGAIN && poll(&wanted, 1, -1) > 0) || errno == EINTR;
}

/* ---- Ordinary files ---- */

bool tk_may_write(const char *path) {
#ifdef __ANDROID__ /* it refuses AT_EACCESS, and has no set-user-ID programs */
    return access(path, W_OK) == 0;
#else
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
#endif
}

int64_t tk_process_number(void) {
    return getpid();
}

int tk_create(const char *path, bool is_private) {
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
}

int tk_open_to_overwrite(const char *path, int64_t bytes) {
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0 || tk_reserve_space(descriptor, bytes))
        return descriptor;
    (void)close(descriptor);
    return -1;
}

/* Without its access list, a file's group would get the widest rights in that list. */
bool tk_copy_access(int descriptor, const char *path) {
    struct stat old, fresh;
    if (stat(path, &old) != 0 || fstat(descriptor, &fresh) != 0)
        return false;
    if ((old.st_uid != fresh.st_uid || old.st_gid != fresh.st_gid) &&
        fchown(descriptor, old.st_uid, old.st_gid) != 0)
        return false;
    return tk_copy_access_list(descriptor, path) &&
           (old.st_mode == fresh.st_mode || fchmod(descriptor, old.st_mode & 07777) == 0);
}

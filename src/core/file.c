#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_TRANSFER = 1 << 30, MAX_LINKS = 40, NAME_ATTEMPTS = 100 };

/* ---- Reading ---- */

tensork_status tk_file_open(tk_file *file, const char *function, const char *path) {
    if (!path)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "path is NULL");
    /* O_NONBLOCK keeps a named pipe from holding us up before it is refused. */
    *file = (tk_file){function, path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0};
    if (file->descriptor < 0)
        return tk_fail_io(function, "open", path);
    struct stat info;
    if (fstat(file->descriptor, &info) != 0 || !S_ISREG(info.st_mode)) {
        tk_file_close(file);
        return TK_FAIL(TENSORK_ERR_IO, function, "cannot read '%s': not a regular file", path);
    }
    file->remaining = info.st_size;
    return TENSORK_OK;
}

void tk_file_close(tk_file *file) {
    (void)close(file->descriptor);
    file->descriptor = -1;
}

tensork_status tk_file_expect(const tk_file *file, int64_t bytes, const char *what) {
    if (bytes > file->remaining)
        return TK_FAIL(TENSORK_ERR_FORMAT, file->function,
                       "'%s' is truncated: %" PRId64 " bytes remain for %s, expected %" PRId64,
                       file->path, file->remaining, what, bytes);
    return TENSORK_OK;
}

tensork_status tk_file_read(tk_file *file, void *buffer, int64_t bytes, const char *what) {
    for (int64_t done = 0; done < bytes;) {
        TK_TRY(tk_file_expect(file, bytes - done, what));
        const ssize_t got = read(file->descriptor, (char *)buffer + done,
                                 (size_t)tk_min(bytes - done, LARGEST_TRANSFER));
        if (got < 0 && errno != EINTR)
            return tk_fail_io(file->function, "read", file->path);
        done += tk_max(got, 0);
        file->remaining = got == 0 ? 0 : file->remaining - tk_max(got, 0); /* 0: it has shrunk */
    }
    return TENSORK_OK;
}

/* ---- Writing ---- */

tensork_status tk_file_write(const tk_file *file, const void *buffer, int64_t bytes) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t put = write(file->descriptor, (const char *)buffer + done,
                                  (size_t)tk_min(bytes - done, LARGEST_TRANSFER));
        if (put < 0 && errno != EINTR)
            return tk_fail_io(file->function, "write", file->path);
        done += tk_max(put, 0);
    }
    return TENSORK_OK;
}

static size_t directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Writes `name` over path from position `at`. */
static bool place_name(char path[PATH_MAX], size_t at, const char *name) {
    errno = ENAMETOOLONG;
    return (size_t)snprintf(path + at, PATH_MAX - at, "%s", name) < PATH_MAX - at;
}

/* A save through a symbolic link replaces the link's target, which need not exist yet. */
static bool follow_links(char target[PATH_MAX], const char *path) {
    if (!place_name(target, 0, path))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        if (!place_name(target, link[0] == '/' ? 0 : directory_length(target), link))
            return false;
    }
    errno = ELOOP;
    return false;
}

/* Not mkstemp, whose files ignore the umask. */
static int create_beside(char temporary[PATH_MAX], const char *target) {
    static atomic_uint serial;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".tensork-%ld-%u.tmp", (long)getpid(),
                       atomic_fetch_add(&serial, 1));
        if (!place_name(temporary, 0, target) ||
            !place_name(temporary, directory_length(target), name))
            return -1;
        const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

static tensork_status write_and_close(const tk_file *file, bool syncs, tk_content_fn write_content,
                                      void *arg) {
    tensork_status status = write_content(file, arg);
    if (status == TENSORK_OK && syncs && fsync(file->descriptor) != 0)
        status = tk_fail_io(file->function, "write", file->path);
    if (close(file->descriptor) != 0 && status == TENSORK_OK)
        status = tk_fail_io(file->function, "write", file->path);
    return status;
}

tensork_status tk_file_replace(const char *function, const char *path, tk_content_fn write_content,
                               void *arg) {
    if (!path)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "path is NULL");
    tk_file file = {function, path, -1, 0};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        /* A device or pipe has no content to protect, and must not be renamed over. */
        file.descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return file.descriptor < 0 ? tk_fail_io(function, "open", path)
                                   : write_and_close(&file, false, write_content, arg);
    }

    /* A rename would get round a file's write protection. */
    char target[PATH_MAX], temporary[PATH_MAX];
    if ((!exists || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) && follow_links(target, path))
        file.descriptor = create_beside(temporary, target);
    if (file.descriptor < 0)
        return tk_fail_io(function, "create", path);
    if (exists)
        (void)fchmod(file.descriptor, old.st_mode & 0777);
    tensork_status status = write_and_close(&file, true, write_content, arg);
    if (status == TENSORK_OK && rename(temporary, target) != 0)
        status = tk_fail_io(function, "replace", path);
    if (status != TENSORK_OK)
        (void)unlink(temporary);
    return status;
}

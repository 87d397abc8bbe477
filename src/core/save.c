#include "core/file.h"
#include "os/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100, COPY_BYTES = 16 * TK_KIB };

tensork_status tk_file_write(const tk_file *file, const void *buffer, int64_t bytes) {
    for (int64_t done = 0; done < bytes;) {
        const ssize_t put = write(file->descriptor, (const char *)buffer + done,
                                  (size_t)tk_min(bytes - done, TK_LARGEST_TRANSFER));
        if (put < 0 && !tk_may_retry(file->descriptor, true))
            return tk_fail_io(file->function, "write", file->path);
        done += tk_max(put, 0);
    }
    return TENSORK_OK;
}

static tensork_status close_written(const tk_file *file, tensork_status status) {
    return close(file->descriptor) != 0 && status == TENSORK_OK
               ? tk_fail_io(file->function, "write", file->path)
               : status;
}

static tensork_status sync_written(const tk_file *file) {
    return fsync(file->descriptor) == 0 ? TENSORK_OK
                                        : tk_fail_io(file->function, "write", file->path);
}

/* ---- Streams ---- */

static bool sigpipe_is_pending(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
}

/* A reader that has gone must give a status, and not end the process by SIGPIPE. */
static tensork_status write_stream(const tk_file *file, tk_content_fn write_content, void *arg) {
    sigset_t sigpipe, own;
    (void)sigemptyset(&sigpipe);
    (void)sigaddset(&sigpipe, SIGPIPE);
    (void)pthread_sigmask(SIG_BLOCK, &sigpipe, &own);
    const bool was_pending = sigpipe_is_pending();
    const tensork_status status = write_content(file, arg);
    if (status != TENSORK_OK && !was_pending && sigpipe_is_pending())
        (void)sigwait(&sigpipe, &(int){0});
    (void)pthread_sigmask(SIG_SETMASK, &own, NULL);
    return close_written(file, status);
}

/* Opening a descriptor's name would start at 0. We can share the position of only our own. */
static int open_stream(const tk_path *target) {
    if (target->own_descriptor >= 0)
        return fcntl(target->own_descriptor, F_DUPFD_CLOEXEC, 0);
    return open(target->text,
                O_WRONLY | O_CLOEXEC | O_NOCTTY | (target->names_descriptor ? O_APPEND : 0));
}

/* ---- Ordinary files ---- */

/* Not mkstemp, whose files ignore the umask. */
static int create_beside(char temporary[PATH_MAX], const char *target, mode_t mode) {
    static atomic_uint serial;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".tensork-%ld-%u.tmp", (long)getpid(),
                       atomic_fetch_add(&serial, 1));
        if (!tk_path_beside(temporary, target, name))
            return -1;
        const int descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

static tensork_status copy_content(const tk_file *to, int from, off_t size) {
    for (off_t at = 0; at < size;) {
        char buffer[COPY_BYTES];
        const ssize_t got = pread(from, buffer, sizeof buffer, at);
        if (got <= 0)
            return tk_fail_io(to->function, "write", to->path);
        TK_TRY(tk_file_write(to, buffer, got));
        at += got;
    }
    return ftruncate(to->descriptor, size) == 0 ? sync_written(to)
                                                : tk_fail_io(to->function, "write", to->path);
}

/* For a file that a new one cannot stand in for: another user's, or a mount point. Its space is
 * reserved first. From then until the copy ends, the temporary file is the only whole one. */
static tensork_status copy_over(const tk_file *complete, bool *keeps_temporary) {
    tk_file old = *complete;
    old.descriptor = open(old.path, O_WRONLY | O_CLOEXEC);
    if (old.descriptor < 0)
        return tk_fail_io(old.function, "replace", old.path);
    const off_t size = lseek(complete->descriptor, 0, SEEK_CUR);
    errno = posix_fallocate(old.descriptor, 0, size);
    if (errno == ENOSPC || errno == EDQUOT)
        return close_written(&old, tk_fail_io(old.function, "replace", old.path));
    const tensork_status status =
        close_written(&old, copy_content(&old, complete->descriptor, size));
    *keeps_temporary = status != TENSORK_OK;
    return status;
}

/* The new file stays private until it is whole, and then gets the old one's owner and mode. */
static tensork_status replace(tk_file *file, const char *target, bool exists,
                              tk_content_fn write_content, void *arg) {
    /* A rename would get round a file's write protection. */
    if (exists && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0)
        return tk_fail_io(file->function, "write", file->path);
    char temporary[PATH_MAX];
    file->descriptor = create_beside(temporary, target, exists ? 0600 : 0666);
    if (file->descriptor < 0)
        return tk_fail_io(file->function, "create a file in the folder",
                          tk_path_beside(temporary, target, "") && *temporary ? temporary : ".");

    bool is_renamed = false, keeps_temporary = false;
    tensork_status status = write_content(file, arg);
    if (status == TENSORK_OK)
        status = sync_written(file);
    if (status == TENSORK_OK) {
        is_renamed =
            (!exists || tk_copy_access(file->descriptor, target)) && rename(temporary, target) == 0;
        if (!is_renamed)
            status = exists ? copy_over(file, &keeps_temporary)
                            : tk_fail_io(file->function, "create", file->path);
    }
    (void)close(file->descriptor); /* fsync has reported any failed write */
    if (!is_renamed && !keeps_temporary)
        (void)unlink(temporary);
    return status;
}

tensork_status tk_file_save(const char *function, const char *path, tk_content_fn write_content,
                            void *arg) {
    if (!path)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "path is NULL");
    tk_path target;
    if (!tk_follow_links(&target, path))
        return tk_fail_io(function, "create", path);
    tk_file file = {.function = function, .path = path};
    struct stat old;
    const bool exists = stat(target.text, &old) == 0;
    if (!target.names_descriptor && (!exists || S_ISREG(old.st_mode)))
        return replace(&file, target.text, exists, write_content, arg);
    file.descriptor = open_stream(&target);
    return file.descriptor < 0 ? tk_fail_io(function, "open", path)
                               : write_stream(&file, write_content, arg);
}

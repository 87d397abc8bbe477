#include "core/file.h"
#include "os/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { NAME_ATTEMPTS = 100, COPY_BYTES = 16 * TK_KIB };

typedef struct saving {
    tk_file file;
    tk_content_fn write_content;
    void *arg;
} saving;

static tensork_status check_write(const tk_file *file, bool has_worked) {
    return has_worked ? TENSORK_OK : tk_fail_io(file->function, "write", file->path);
}

tensork_status tk_file_write(const tk_file *file, const void *buffer, int64_t bytes) {
    for (int64_t done = 0, put = 0; done < bytes; done += put) {
        put = tk_write(file->descriptor, (const char *)buffer + done, bytes - done);
        TK_TRY(check_write(file, put >= 0));
    }
    return TENSORK_OK;
}

static int write_all(void *arg) {
    const saving *s = arg;
    return s->write_content(&s->file, s->arg);
}

static tensork_status close_written(const tk_file *file, tensork_status status) {
    const bool is_closed = tk_close(file->descriptor);
    return status == TENSORK_OK ? check_write(file, is_closed) : status;
}

/* ---- Ordinary files ---- */

/* Not mkstemp, whose files ignore the umask. */
static int create_beside(char temporary[TK_PATH_BYTES], const tk_target *target) {
    static atomic_uint serial;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".tensork-%" PRId64 "-%u.tmp", tk_process_number(),
                       atomic_fetch_add(&serial, 1));
        if (!tk_path_beside(temporary, target->path, name))
            return -1;
        const int descriptor = tk_create(temporary, target->exists);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

static tensork_status copy_content(const tk_file *to, int from, int64_t size) {
    TK_TRY(check_write(to, size >= 0 && tk_rewind(from)));
    for (int64_t at = 0, got = 0; at < size; at += got) {
        char buffer[COPY_BYTES];
        got = tk_read(from, buffer, sizeof buffer);
        TK_TRY(check_write(to, got > 0));
        TK_TRY(tk_file_write(to, buffer, got));
    }
    return check_write(to, tk_truncate(to->descriptor, size) && tk_sync(to->descriptor));
}

/* For a file that a new one cannot stand in for: another user's, or a mount point. Its space is
 * reserved first. From then until the copy ends, the temporary file is the only whole one. */
static tensork_status copy_over(const tk_file *complete, bool *keeps_temporary) {
    const int64_t size = tk_size_of(complete->descriptor);
    tk_file old = *complete;
    old.descriptor = tk_open_to_overwrite(old.path, size);
    if (old.descriptor < 0)
        return tk_fail_io(old.function, "replace", old.path);
    const tensork_status status =
        close_written(&old, copy_content(&old, complete->descriptor, size));
    *keeps_temporary = status != TENSORK_OK;
    return status;
}

/* The new file stays private until it is whole, and then gets the old one's owner and mode. */
static tensork_status replace(saving *s, const tk_target *target) {
    tk_file *file = &s->file;
    /* A rename would get round a file's write protection. */
    TK_TRY(check_write(file, !target->exists || tk_may_write(target->path)));
    char temporary[TK_PATH_BYTES];
    file->descriptor = create_beside(temporary, target);
    if (file->descriptor < 0)
        return tk_fail_io(file->function, "create a file in the folder",
                          tk_path_beside(temporary, target->path, "") && *temporary ? temporary
                                                                                    : ".");

    bool is_renamed = false, keeps_temporary = false;
    tensork_status status = write_all(s);
    if (status == TENSORK_OK)
        status = check_write(file, tk_sync(file->descriptor));
    if (status == TENSORK_OK) {
        const bool can_stand_in = !target->exists || tk_copy_access(file->descriptor, target->path);
        is_renamed = can_stand_in && tk_rename(temporary, target->path);
        if (can_stand_in && !is_renamed &&
            errno == ETXTBSY) /* its reader would see a mix of the two */
            status = TK_FAIL(TENSORK_ERR_IO, file->function,
                             "cannot replace '%.800s' while a program has it open", file->path);
        else if (!is_renamed)
            status = target->exists ? copy_over(file, &keeps_temporary)
                                    : tk_fail_io(file->function, "create", file->path);
    }
    (void)tk_close(file->descriptor); /* syncing has reported any failed write */
    if (!is_renamed && !keeps_temporary)
        tk_remove(temporary);
    return status;
}

tensork_status tk_file_save(const char *function, const char *path, tk_content_fn write_content,
                            void *arg) {
    if (!path)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "path is NULL");
    tk_target target;
    if (!tk_find_target(&target, path))
        return tk_fail_io(function, "create", path);
    saving s = {{.function = function, .path = path}, write_content, arg};
    if (!target.is_stream)
        return replace(&s, &target);
    s.file.descriptor = tk_open_stream(&target);
    return s.file.descriptor < 0 ? tk_fail_io(function, "open", path)
                                 : close_written(&s.file, tk_without_sigpipe(write_all, &s));
}

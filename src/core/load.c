#include "core/file.h"
#include "os/files.h"

#include <inttypes.h>

enum { FIRST_CAPACITY = 16 * TK_KIB };

tensork_status tk_file_open(tk_file *file, const char *function, const char *path,
                            tk_allocator allocator) {
    if (!path)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "path is NULL");
    *file = (tk_file){function, path, tk_open_to_read(path), .allocator = allocator};
    if (file->descriptor < 0)
        return tk_fail_io(function, "open", path);
    const int64_t size = tk_size_of(file->descriptor);
    file->is_stream = size < 0;
    file->remaining = tk_max(size, 0);
    return TENSORK_OK;
}

void tk_file_close(tk_file *file) {
    (void)tk_close(file->descriptor);
    tk_deallocate(&file->allocator, file->buffer, file->capacity);
}

/* Reads until *done is `bytes`, or there are no more. */
static tensork_status read_up_to(const tk_file *file, char *buffer, int64_t bytes, int64_t *done) {
    for (int64_t got = 1; *done < bytes && got > 0; *done += got) {
        got = tk_read(file->descriptor, buffer + *done, bytes - *done);
        if (got < 0)
            return tk_fail_io(file->function, "read", file->path);
    }
    return TENSORK_OK;
}

/* Memory grows only as the bytes arrive, and none is taken that belongs to the next reader. */
tensork_status tk_file_peek(tk_file *file, int64_t bytes) {
    for (bool has_more = file->is_stream; has_more && file->remaining < bytes;) {
        const int64_t capacity = tk_min(tk_max(2 * file->remaining, FIRST_CAPACITY), bytes);
        char *larger = tk_allocate(&file->allocator, file->function, capacity);
        if (!larger)
            return TENSORK_ERR_MEMORY;
        if (file->buffer)
            memcpy(larger, file->buffer + file->buffer_at, (size_t)file->remaining);
        tk_deallocate(&file->allocator, file->buffer, file->capacity);
        file->buffer = larger;
        file->buffer_at = 0;
        file->capacity = capacity;
        TK_TRY(read_up_to(file, file->buffer, capacity, &file->remaining));
        has_more = file->remaining == capacity;
    }
    return TENSORK_OK;
}

static tensork_status fail_truncated(const tk_file *file, int64_t found, int64_t bytes,
                                     const char *what) {
    return TK_FAIL(TENSORK_ERR_FORMAT, file->function,
                   "'%s' is truncated: %" PRId64 " bytes remain for %s, expected %" PRId64,
                   file->path, found, what, bytes);
}

tensork_status tk_file_expect(tk_file *file, int64_t bytes, const char *what) {
    const int64_t proof = file->is_stream ? bytes / 2 : bytes;
    TK_TRY(tk_file_peek(file, proof));
    return file->remaining < proof ? fail_truncated(file, file->remaining, bytes, what)
                                   : TENSORK_OK;
}

tensork_status tk_file_read(tk_file *file, void *buffer, int64_t bytes, const char *what) {
    int64_t done = file->buffer ? tk_min(file->remaining, bytes) : 0;
    if (done > 0)
        memcpy(buffer, file->buffer + file->buffer_at, (size_t)done);
    file->buffer_at += done;
    file->remaining = tk_max(file->remaining - bytes, 0);
    TK_TRY(read_up_to(file, buffer, bytes, &done));
    return done < bytes ? fail_truncated(file, done, bytes, what) : TENSORK_OK;
}

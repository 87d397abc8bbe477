/* Reading a file or a stream (load.c), and writing one without ever losing a file (save.c). */
#ifndef TK_CORE_FILE_H
#define TK_CORE_FILE_H

#include "core/memory.h"

typedef struct tk_file {
    const char *function, *path; /* for messages */
    int descriptor;
    bool is_stream;
    int64_t remaining; /* bytes not yet read that are known to exist */
    /* A stream's remaining bytes are buffered in memory. */
    tk_allocator allocator;
    char *buffer;
    int64_t buffer_at, capacity;
} tk_file;

tensork_status tk_file_open(tk_file *file, const char *function, const char *path,
                            tk_allocator allocator);
void tk_file_close(tk_file *file);

/* Afterwards `remaining` is at least `bytes`, or is all that there will be. */
tensork_status tk_file_peek(tk_file *file, int64_t bytes);

/* Call it before allocating for `bytes` of `what`. It refuses a file that is too short for them,
 * and a stream that ends before half. */
tensork_status tk_file_expect(tk_file *file, int64_t bytes, const char *what);
tensork_status tk_file_read(tk_file *file, void *buffer, int64_t bytes, const char *what);

tensork_status tk_file_write(const tk_file *file, const void *buffer, int64_t bytes);

/* Has `write_content` write to the stream that `path` names, or to a temporary file that then takes
 * the place of the one at `path`. */
typedef tensork_status (*tk_content_fn)(const tk_file *file, void *arg);
tensork_status tk_file_save(const char *function, const char *path, tk_content_fn write_content,
                            void *arg);

#endif

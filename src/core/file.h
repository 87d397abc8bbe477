/* Reading a file, and replacing one so that a failure or a kill leaves the old one whole. */
#ifndef TK_CORE_FILE_H
#define TK_CORE_FILE_H

#include "core/error.h"

typedef struct tk_file {
    const char *function, *path; /* for messages */
    int descriptor;
    int64_t remaining; /* bytes not yet read */
} tk_file;

/* Opens a regular file, whose size is known before anything is allocated for it. */
tensork_status tk_file_open(tk_file *file, const char *function, const char *path);
void tk_file_close(tk_file *file);

/* Refuses, as a truncated file, unless `bytes` of `what` remain. */
tensork_status tk_file_expect(const tk_file *file, int64_t bytes, const char *what);
tensork_status tk_file_read(tk_file *file, void *buffer, int64_t bytes, const char *what);

tensork_status tk_file_write(const tk_file *file, const void *buffer, int64_t bytes);

/* Has `write_content` fill a temporary file beside `path`, then renames that into place. */
typedef tensork_status (*tk_content_fn)(const tk_file *file, void *arg);
tensork_status tk_file_replace(const char *function, const char *path, tk_content_fn write_content,
                               void *arg);

#endif

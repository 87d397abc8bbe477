/* The calls on files that POSIX systems and WASI both have. */
#include "os/files.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

const char tk_path_separator = '/';

/* A parent project's _GNU_SOURCE selects a strerror_r that returns its text. */
const char *tk_describe_errno(char *text, size_t size) {
    return _Generic(strerror_r(errno, text, size),
                    char *: strerror_r(errno, text, size),
                    default: ((void)strerror_r(errno, text, size), text));
}

bool tk_sync(int descriptor) {
    return fsync(descriptor) == 0;
}

bool tk_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void tk_remove(const char *path) {
    (void)unlink(path);
}

#include "os/files.h"

#include <errno.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#include <stdio.h>
#else
#include <unistd.h>
#endif

enum { LARGEST_TRANSFER = 1 << 30 };

int64_t tk_read(int descriptor, void *buffer, int64_t bytes) {
    for (;;) {
        const int64_t got = read(descriptor, buffer, (unsigned)tk_min(bytes, LARGEST_TRANSFER));
        if (got >= 0 || !tk_may_retry(descriptor, false))
            return got;
    }
}

int64_t tk_write(int descriptor, const void *buffer, int64_t bytes) {
    for (;;) {
        const int64_t put = write(descriptor, buffer, (unsigned)tk_min(bytes, LARGEST_TRANSFER));
        if (put >= 0 || !tk_may_retry(descriptor, true))
            return put;
    }
}

#ifdef _WIN32 /* where the usual names have 32-bit sizes, or are missing */
int64_t tk_size_of(int descriptor) {
    struct _stat64 info;
    return _fstat64(descriptor, &info) == 0 && (info.st_mode & _S_IFMT) == _S_IFREG ? info.st_size
                                                                                    : -1;
}

bool tk_truncate(int descriptor, int64_t bytes) {
    return _chsize_s(descriptor, bytes) == 0;
}
#else
int64_t tk_size_of(int descriptor) {
    struct stat info;
    return fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) ? info.st_size : -1;
}

bool tk_truncate(int descriptor, int64_t bytes) {
    return ftruncate(descriptor, bytes) == 0;
}
#endif

bool tk_rewind(int descriptor) {
    return lseek(descriptor, 0, SEEK_SET) == 0;
}

bool tk_close(int descriptor) {
    return close(descriptor) == 0;
}

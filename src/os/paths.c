#include "os/files.h"

#include <errno.h>

bool tk_path_beside(char result[TK_PATH_BYTES], const char *path, const char *name) {
    const char *separator = strrchr(path, tk_path_separator);
    const size_t folder = separator ? (size_t)(separator + 1 - path) : 0, size = strlen(name) + 1;
    if (folder + size > TK_PATH_BYTES) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(result, path, folder);
    memcpy(result + folder, name, size);
    return true;
}

/* What posix.c and posix_files.c leave to linux.c, macos.c and unix.c. */
#ifndef TK_OS_POSIX_H
#define TK_OS_POSIX_H

#include "os/common.h"

/* Gives a new file the access list of the one at `path`. */
bool tk_copy_access_list(int descriptor, const char *path);

/* Returns false only if the disk or the quota is too small. */
bool tk_reserve_space(int descriptor, int64_t bytes);

#endif

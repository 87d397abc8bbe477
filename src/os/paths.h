/* What paths lead to. These set errno when they fail. */
#ifndef TK_OS_PATHS_H
#define TK_OS_PATHS_H

#include "os/base.h"

#include <limits.h>

/* The last name in a chain of symbolic links, which need not exist yet. */
typedef struct tk_path {
    char text[PATH_MAX];
    bool names_descriptor; /* as /dev/fd/3 does; such a link is not followed */
    int own_descriptor;    /* or -1, if it is not of this process */
} tk_path;

bool tk_follow_links(tk_path *target, const char *path);

/* Another name in a path's folder. `result` may be `path`. */
bool tk_path_beside(char result[PATH_MAX], const char *path, const char *name);

/* Whether a read or write that has just failed should be tried again. It waits if need be. */
bool tk_may_retry(int descriptor, bool writes);

/* Gives a new file the owner, mode and access list of the one at `path`, as far as is allowed. */
bool tk_copy_access(int descriptor, const char *path);

#endif

#include "os/posix.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/xattr.h>

enum {
    HUGE_PAGE = 2 * TK_MIB,
    HUGE_PAGE_THRESHOLD = 2 * HUGE_PAGE,
    LONGEST_ACCESS_LIST = 4 * TK_KIB
};

/* ---- Memory ---- */

void *tk_system_allocate(size_t bytes, size_t align) {
    const bool is_large = bytes >= HUGE_PAGE_THRESHOLD;
    void *memory = NULL;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : align, bytes) != 0)
        return NULL;
    /* Strided access touches a new small page with every row. Only advice: failure is harmless. */
    if (is_large)
        (void)madvise(memory, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void tk_system_free(void *memory) {
    free(memory);
}

/* ---- Files ---- */

bool tk_copy_access_list(int descriptor, const char *path) {
    static const char attribute[] = "system.posix_acl_access";
    char list[LONGEST_ACCESS_LIST];
    const ssize_t size = getxattr(path, attribute, list, sizeof list);
    if (size > 0 ? fsetxattr(descriptor, attribute, list, (size_t)size, 0) != 0 : errno == ERANGE)
        return false;
    if (size <= 0)
        (void)fremovexattr(descriptor, attribute); /* one that its folder handed down */
    return true;
}

bool tk_reserve_space(int descriptor, int64_t bytes) {
    errno = posix_fallocate(descriptor, 0, bytes);
    return errno != ENOSPC && errno != EDQUOT;
}

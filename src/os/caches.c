#include "os/caches.h"

#include <pthread.h>
#include <unistd.h>

/* A larger last level is shared by so many cores, and so slow, that memory does as well. */
enum { MOST_SHARED_BYTES = 32 * TK_MIB };

static tk_caches caches = {.private_bytes = TK_MIB, .shared_bytes = 8 * TK_MIB};

static void ask_the_system(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
    const int64_t second = sysconf(_SC_LEVEL2_CACHE_SIZE), third = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (second > 0)
        caches = (tk_caches){second, tk_min(tk_max(third, 2 * second), MOST_SHARED_BYTES)};
#endif
}

/* Asked once, since cpuid traps in a virtual machine. */
tk_caches tk_read_caches(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, ask_the_system);
    return caches;
}

#include "os/system.h"

#include <stdatomic.h>

/* A larger last level is shared by so many cores, and so slow, that memory does as well. */
enum { MOST_SHARED_BYTES = 32 * TK_MIB };

/* They are kept, since cpuid traps in a virtual machine. Threads that race here store the same. */
tk_caches tk_read_caches(void) {
    static atomic_int private_bytes, shared_bytes;
    if (shared_bytes == 0) {
        tk_caches found = tk_system_caches();
        if (found.private_bytes <= 0)
            found = (tk_caches){.private_bytes = TK_MIB, .shared_bytes = 8 * TK_MIB};
        private_bytes = (int)tk_min(found.private_bytes, MOST_SHARED_BYTES);
        shared_bytes =
            (int)tk_min(tk_max(found.shared_bytes, 2 * found.private_bytes), MOST_SHARED_BYTES);
    }
    const int64_t shared = shared_bytes;
    return (tk_caches){private_bytes, shared};
}

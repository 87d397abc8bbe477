/* A lock that needs no setting up. Only planning and wisdom take one. */
#ifndef TK_COMPAT_LOCK_H
#define TK_COMPAT_LOCK_H

#include "os/system.h"

#include <stdatomic.h>

static inline void tk_compat_lock(atomic_bool *is_held) {
    while (atomic_exchange(is_held, true))
        tk_yield();
}

static inline void tk_compat_unlock(atomic_bool *is_held) {
    *is_held = false;
}

#endif

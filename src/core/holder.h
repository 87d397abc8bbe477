/* Ownership: the holder that all views of a storage share. */
#ifndef TK_CORE_HOLDER_H
#define TK_CORE_HOLDER_H

#include "core/tensor.h"

#include <stdatomic.h>

struct tensork_holder {
    atomic_int_fast64_t references;
    atomic_uint_fast64_t writes;
    tensork_dealloc_fn dealloc; /* frees the allocation that begins with this holder */
    void *dealloc_user;
    int64_t allocated_bytes;
    tensork_done_fn done;
    void *done_user;
};

/* A row-major owner with unset elements, from a context that has been entered. */
tensork_tensor tk_new_tensor(tensork_context *ctx, bool is_on_device, tensork_dtype dtype,
                             int32_t rank, const int64_t *dims);

/* tensork_adopt, reporting as `function`. */
tensork_tensor tk_adopt(tensork_context *ctx, const char *function, const tensork_tensor *wrapped,
                        tensork_done_fn done, void *user);

/* tensork_retain, reporting as `function`. */
tensork_tensor tk_retain(const char *function, const tensork_tensor *x);

/* These two accept NULL. */
static inline void tk_retain_holder(tensork_holder *holder) {
    if (holder)
        atomic_fetch_add_explicit(&holder->references, 1, memory_order_relaxed);
}

void tk_release_holder(tensork_holder *holder);

static inline void tk_count_write(const tensork_tensor *x) {
    if (x->holder)
        atomic_fetch_add_explicit(&x->holder->writes, 1, memory_order_relaxed);
}

#endif

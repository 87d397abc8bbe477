/* What a context computes on, if not the host. A back end is a library of its own, which fills in
 * this table. call/services.h has the table's version. */
#ifndef TK_CORE_DEVICE_H
#define TK_CORE_DEVICE_H

#include "core/memory.h"

struct tk_array;
struct tk_call;
struct tk_loop;
struct tk_fft_problem;

/* Each add_* function appends actions to the call's plan. Its arrays have been checked, are not
 * empty, and do not overlap unless in step. An action only queues work, but is done with host
 * memory when it returns. */
typedef struct tk_backend {
    tensork_status (*add_move)(struct tk_call *call, const struct tk_array *dst,
                               const struct tk_array *src);
    tensork_status (*add_arange)(struct tk_call *call, const struct tk_array *out);
    tensork_status (*add_loop)(struct tk_call *call, const struct tk_loop *loop);
    tensork_status (*add_fft)(struct tk_call *call, const struct tk_fft_problem *problem,
                              const struct tk_array *in, const struct tk_array *out);

    /* These two enclose a call. */
    tensork_status (*begin)(tensork_context *ctx);
    void (*end)(tensork_context *ctx);
    tensork_status (*synchronize)(tensork_context *ctx);
    void (*trim)(tensork_context *ctx);
    void (*destroy)(tensork_context *ctx);
} tk_backend;

/* A back end's own state follows it. */
typedef struct tk_device {
    const tk_backend *backend;
    int32_t id; /* as in tensork_tensor.device */
    tk_allocator allocator;
    tk_scratch scratch;
} tk_device;

enum { TK_DEVICE_ORDINALS = 65536 }; /* of each type */

static inline bool tk_is_cuda(int32_t id) {
    return id >= TENSORK_DEVICE_CUDA(0) && id < TENSORK_DEVICE_CUDA(TK_DEVICE_ORDINALS);
}

#endif

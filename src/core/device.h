/* What a context computes on, if not the host. A back end is a library of its own, which fills in
 * this table. It gets work that has been checked, and whose operands do not overlap unless in step.
 * call/services.h has the table's version. */
#ifndef TK_CORE_DEVICE_H
#define TK_CORE_DEVICE_H

#include "core/memory.h"

struct tk_array;
struct tk_loop;
struct tk_fft_problem;

typedef enum tk_crossing { TK_WITHIN, TK_FROM_HOST, TK_TO_HOST } tk_crossing;

/* Work is only queued, but is done with host memory on return. Each function takes all its scratch
 * before it writes. No array is empty. */
typedef struct tk_backend {
    /* These two enclose a call. Scratch is device memory that lasts until the end. */
    tensork_status (*begin)(tensork_context *ctx);
    void (*end)(tensork_context *ctx);
    void *(*scratch)(tensork_context *ctx, int64_t bytes);

    tensork_status (*move)(tensork_context *ctx, const struct tk_array *dst,
                           const struct tk_array *src, tk_crossing crossing);
    tensork_status (*arange)(tensork_context *ctx, const struct tk_array *out, double start,
                             double step);
    tensork_status (*loop)(tensork_context *ctx, const struct tk_loop *loop,
                           const double scalars[2]);
    tensork_status (*fft)(tensork_context *ctx, const struct tk_fft_problem *problem,
                          const struct tk_array *in, const struct tk_array *out);

    tensork_status (*synchronize)(tensork_context *ctx);
    void (*free_scratch)(tensork_context *ctx);
    void (*destroy)(tensork_context *ctx);
} tk_backend;

/* A back end's own state follows it. */
typedef struct tk_device {
    const tk_backend *backend;
    int32_t id; /* as in tensork_tensor.device */
    tk_allocator allocator;
} tk_device;

enum { TK_DEVICE_ORDINALS = 65536 }; /* of each type */

static inline bool tk_is_cuda(int32_t id) {
    return id >= TENSORK_DEVICE_CUDA(0) && id < TENSORK_DEVICE_CUDA(TK_DEVICE_ORDINALS);
}

#endif

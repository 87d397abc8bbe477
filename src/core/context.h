/* The context, and entering it for the length of one public call. */
#ifndef TK_CORE_CONTEXT_H
#define TK_CORE_CONTEXT_H

#include "core/device.h"
#include "core/memo.h"
#include "os/caches.h"
#include "simd/simd.h"

#include <stdatomic.h>

typedef struct tk_plan_slot {
    struct tk_plan_cache *cache; /* NULL until the first plan */
    int64_t capacity, byte_bound;
    bool has_default_byte_bound; /* which gives way to very large plans */
    int64_t hits, misses, evictions, count;
} tk_plan_slot;

struct tensork_context {
    const tk_simd *simd;
    const char *_Atomic function; /* the public call in progress, or NULL */
    int64_t threads;              /* 0 until it is set */
    int64_t usable_cpus, cpu_quota, engine, effort;
    int cancellation;  /* the thread's state before tk_enter */
    tk_device *device; /* NULL for the host. The next two are host memory in any case */
    tk_allocator allocator;
    tk_arena scratch;
    tensork_run_fn scheduler;
    void *scheduler_user;
    tk_plan_slot plans;
    tk_caches caches;
    tk_memos memos;
};

TK_COLD tensork_status tk_fail_without_fftw(const char *function);

/* NULL if there is no memory for it. */
tensork_context *tk_default_context(void);

/* Replaces a NULL *ctx by the thread's own, and marks it as in use by `function`. The thread cannot
 * be cancelled until it leaves. */
tensork_status tk_enter(tensork_context **ctx, const char *function);
void tk_leave(tensork_context *ctx);

/* The same, for work that reaches no cancellation point. It has no message for a failure. */
static inline bool tk_step_in(tensork_context **ctx, const char *function) {
    return (*ctx || (*ctx = tk_default_context())) &&
           atomic_compare_exchange_strong(&(*ctx)->function, &(const char *){NULL}, function);
}

static inline void tk_step_out(tensork_context *ctx) {
    tk_arena_reset(&ctx->scratch);
    atomic_store_explicit(&ctx->function, NULL, memory_order_release);
}

static inline int32_t tk_device_of(const tensork_context *ctx) {
    return ctx && ctx->device ? ctx->device->id : TENSORK_DEVICE_HOST;
}

/* As tk_enter and tk_leave, for a call that may give the context's device work. */
tensork_status tk_begin_work(tensork_context **ctx, const char *function);
void tk_end_work(tensork_context *ctx);

/* Cache-line aligned memory that lasts until tk_leave, or NULL with the failure recorded. */
static inline void *tk_scratch(tensork_context *ctx, int64_t bytes) {
    return tk_arena_take(&ctx->scratch, &ctx->allocator, ctx->function, bytes);
}

#endif

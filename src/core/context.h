/* The context, and entering it for the length of one public call. */
#ifndef TK_CORE_CONTEXT_H
#define TK_CORE_CONTEXT_H

#include "core/device.h"
#include "core/dft_cache.h"
#include "core/parallel.h"
#include "core/plan_store.h"

struct tensork_context {
    const char *_Atomic function; /* the public call in progress, or NULL */
    tk_device *device;            /* NULL for the host. The next two are host memory in any case */
    tk_allocator allocator;
    tk_scratch scratch;
    tk_scratch scratch_to_lend; /* to plans that are run without any; empty while one has it */
    tk_machine machine;         /* but for its workers, which tk_machine_of finds */
    int64_t threads;            /* 0 until it is set */
    int64_t usable_cpus, cpu_quota, engine, effort;
    int cancellation; /* the thread's state before tk_enter */
    tk_dft_cache dfts;
    tk_plan_store plans;
};

/* How many workers a call may have. Until it is set, that follows the host's OpenMP. */
int32_t tk_workers_of(const tensork_context *ctx);

static inline tk_machine tk_machine_of(const tensork_context *ctx) {
    tk_machine machine = ctx->machine;
    machine.workers = tk_workers_of(ctx);
    return machine;
}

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
    atomic_store_explicit(&ctx->function, NULL, memory_order_release);
}

static inline int32_t tk_device_of(const tensork_context *ctx) {
    return ctx && ctx->device ? ctx->device->id : TENSORK_DEVICE_HOST;
}

/* As tk_enter and tk_leave, for a call that may give the context's device work. */
tensork_status tk_begin_work(tensork_context **ctx, const char *function);
void tk_end_work(tensork_context *ctx);

#endif

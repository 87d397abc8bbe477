/* The context, and entering it for the length of one public call. */
#ifndef TK_CORE_CONTEXT_H
#define TK_CORE_CONTEXT_H

#include "core/device.h"
#include "core/dft_cache.h"
#include "core/parallel.h"

/* What the core knows of a recording. call/record.c has the rest. */
typedef struct tk_recording {
    void (*drop)(struct tk_recording *recording);
    tensork_status status; /* of the first call that failed */
    char message[TK_MESSAGE_BYTES];
} tk_recording;

/* call/cache.h explains the lists of recent plans. With its NULL, each fills a cache line. */
enum { TK_RECENT_LIST_BITS = 7, TK_RECENT_LIST_LENGTH = 7 };

struct tensork_context {
    const char *_Atomic function; /* the public call in progress, or NULL */
    tk_device *device;            /* NULL for the host. The next two are host memory in any case */
    tk_allocator allocator;
    tk_scratch scratch;
    tk_scratch scratch_to_lend; /* to plans that are run without any; empty while one has it */
    tk_machine machine;         /* but for its workers, which tk_machine_of finds */
    int64_t threads;            /* 0 until it is set */
    int64_t usable_cpus, cpu_quota, engine, effort;
    int cancellation;        /* the thread's state before tk_enter */
    tk_recording *recording; /* NULL unless it records */
    tk_cache dfts, plans;
    _Alignas(TK_CACHE_LINE) struct tk_kept_plan
        *recent_plans[1 << TK_RECENT_LIST_BITS][TK_RECENT_LIST_LENGTH + 1];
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

/* For a call that has entered the context, and that no recording can hold. */
tensork_status tk_expect_no_recording(const tensork_context *ctx);

TK_COLD void tk_tell_recording(tensork_context *ctx, tensork_status failure);

/* Every public call that takes a context returns through this, after it has left the context. If
 * that is recording, it keeps the first failure for tensork_record_end. */
static inline tensork_status tk_outcome(tensork_context *ctx, tensork_status status) {
    if (status != TENSORK_OK)
        tk_tell_recording(ctx, status);
    return status;
}

/* As tk_enter and tk_leave, for a call that may give the context's device work. */
tensork_status tk_begin_work(tensork_context **ctx, const char *function);
void tk_end_work(tensork_context *ctx);

#endif

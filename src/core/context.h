/* The context, and entering it for the length of one public call. */
#ifndef TK_CORE_CONTEXT_H
#define TK_CORE_CONTEXT_H

#include "core/memory.h"
#include "simd/simd.h"

/* The FFT layer owns the cache and installs the hooks, so that a static link which calls no FFT
 * needs no FFTW. */
typedef struct tk_plan_slot {
    struct tk_plan_cache *cache;
    void (*enforce_bounds)(tensork_context *ctx);
    void (*destroy)(tensork_context *ctx);
    int64_t capacity, byte_bound;
    bool has_default_byte_bound; /* which gives way to very large plans */
    int64_t hits, misses, evictions, count;
} tk_plan_slot;

struct tensork_context {
    const tk_simd *simd;
    const char *function; /* the public call in progress, or NULL */
    int64_t threads, engine, effort;
    tk_allocator allocator;
    tk_arena scratch;
    tensork_run_fn scheduler;
    void *scheduler_user;
    tk_plan_slot plans;
    struct tk_memos *memos;
};

TK_COLD tensork_status tk_fail_busy(const tensork_context *ctx, const char *function);
TK_COLD tensork_status tk_fail_without_fftw(const char *function);
tensork_context *tk_default_context(void);

/* Replaces a NULL *ctx by the thread's own, and marks it as in use by `function`. */
static inline tensork_status tk_enter(tensork_context **ctx, const char *function) {
    if (!*ctx)
        *ctx = tk_default_context();
    if ((*ctx)->function)
        return tk_fail_busy(*ctx, function);
    (*ctx)->function = function;
    return TENSORK_OK;
}

static inline void tk_leave(tensork_context *ctx) {
    tk_arena_reset(&ctx->scratch);
    ctx->function = NULL;
}

/* Cache-line aligned memory that lasts until tk_leave, or NULL with the failure recorded. */
static inline void *tk_scratch(tensork_context *ctx, int64_t bytes) {
    return tk_arena_take(&ctx->scratch, &ctx->allocator, ctx->function, bytes);
}

#endif

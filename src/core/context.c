#include "core/context.h"

#include "core/parallel.h"
#include "core/plan_cache.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_PLAN_CAPACITY = 256, DEFAULT_PLAN_BYTES = 128 * TK_MIB };

static tensork_context new_context(tk_allocator allocator, char *memo_store) {
    const char *setting = getenv("OMP_NUM_THREADS");
    const int64_t asked = setting ? strtoll(setting, NULL, 10) : 0, cpus = tk_system_cpus();
    return (tensork_context){
        .simd = tk_simd_best(),
        .usable_cpus = asked > 0 ? asked : tk_max(cpus, 1),
        .cpu_quota = asked > 0 ? INT64_MAX : tk_cpu_quota(),
        .engine = TENSORK_ENGINE_AUTO,
        .effort = TENSORK_EFFORT_ESTIMATE,
        .allocator = allocator,
        .memos.store = memo_store,
        .caches = tk_read_caches(),
        .plans = {.capacity = DEFAULT_PLAN_CAPACITY,
                  .byte_bound = DEFAULT_PLAN_BYTES,
                  .has_default_byte_bound = true},
    };
}

static void free_plans_and_scratch(tensork_context *ctx) {
    tk_plans_free(ctx);
    if (ctx->device)
        ctx->device->backend->free_scratch(ctx);
    tk_memos_forget(&ctx->memos);
    tk_arena_free(&ctx->scratch, &ctx->allocator);
}

tensork_status tk_fail_without_fftw(const char *function) {
    return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                   "this libtensork was built without FFTW (TENSORK_WITH_FFTW=OFF)");
}

/* ---- Each thread's default context ---- */

typedef struct thread_context {
    tk_belonging belonging;
    tensork_context ctx;
    char memo_store[TK_MEMO_BYTES];
} thread_context;

static void free_thread_context(tk_belonging *belonging) {
    free_plans_and_scratch(&((thread_context *)belonging)->ctx);
    tk_system_free(belonging);
}

static TK_COLD tensork_context *new_thread_context(void) {
    thread_context *own = tk_system_allocate(sizeof *own, TK_CACHE_LINE);
    if (!own)
        return NULL;
    own->belonging.give_up = free_thread_context;
    own->ctx = new_context(tk_default_allocator(), own->memo_store);
    tk_give_to_thread(TK_DEFAULT_CONTEXT, &own->belonging);
    return &own->ctx;
}

tensork_context *tk_default_context(void) {
    thread_context *own = (thread_context *)tk_belonging_of_thread(TK_DEFAULT_CONTEXT);
    return own ? &own->ctx : new_thread_context();
}

/* ---- Entering ---- */

tensork_status tk_enter(tensork_context **ctx, const char *function) {
    if (!*ctx && !(*ctx = tk_default_context()))
        return TK_FAIL(TENSORK_ERR_MEMORY, function, "cannot allocate this thread's context");
    const char *running = NULL;
    if (!atomic_compare_exchange_strong(&(*ctx)->function, &running, function))
        return TK_FAIL(
            TENSORK_ERR_BUSY, function,
            "ctx is still running %s; each thread and callback needs a context of its own",
            running);
    (*ctx)->cancellation = tk_defer_cancellation();
    return TENSORK_OK;
}

void tk_leave(tensork_context *ctx) {
    const int cancellation = ctx->cancellation;
    tk_step_out(ctx);
    tk_restore_cancellation(cancellation);
}

/* ---- Lifetime ---- */

tensork_status tensork_context_create(tensork_alloc_fn alloc, tensork_dealloc_fn dealloc,
                                      void *user, tensork_context **result) {
    if (!result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "result is NULL");
    *result = NULL;
    if (!alloc != !dealloc)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__,
                       "only %s is given, expected both alloc and dealloc or neither",
                       alloc ? "alloc" : "dealloc");
    const tk_allocator allocator =
        alloc ? (tk_allocator){alloc, dealloc, user} : tk_default_allocator();
    *result = tk_allocate(&allocator, __func__, sizeof **result + TK_MEMO_BYTES);
    if (!*result)
        return TENSORK_ERR_MEMORY;
    **result = new_context(allocator, (char *)(*result + 1));
    return TENSORK_OK;
}

void tensork_context_destroy(tensork_context *ctx) {
    if (!ctx || tk_enter(&ctx, __func__) != TENSORK_OK)
        return;
    const tk_allocator allocator = ctx->allocator;
    const int cancellation = ctx->cancellation;
    free_plans_and_scratch(ctx);
    if (ctx->device)
        ctx->device->backend->destroy(ctx);
    tk_deallocate(&allocator, ctx, sizeof *ctx + TK_MEMO_BYTES);
    tk_restore_cancellation(cancellation);
}

tensork_status tensork_context_trim(tensork_context *ctx) {
    TK_TRY(tk_enter(&ctx, __func__));
    free_plans_and_scratch(ctx);
    tk_leave(ctx);
    return TENSORK_OK;
}

/* ---- Devices ---- */

tensork_status tk_begin_work(tensork_context **ctx, const char *function) {
    TK_TRY(tk_enter(ctx, function));
    const tensork_status status =
        (*ctx)->device ? (*ctx)->device->backend->begin(*ctx) : TENSORK_OK;
    if (status != TENSORK_OK)
        tk_leave(*ctx);
    return status;
}

void tk_end_work(tensork_context *ctx) {
    if (ctx->device)
        ctx->device->backend->end(ctx);
    tk_leave(ctx);
}

tensork_status tensork_context_synchronize(tensork_context *ctx) {
    TK_TRY(tk_begin_work(&ctx, __func__));
    const tensork_status status = ctx->device ? ctx->device->backend->synchronize(ctx) : TENSORK_OK;
    tk_end_work(ctx);
    return status;
}

/* ---- Options ---- */

static tensork_status set_in_range(const tensork_context *ctx, const char *name, int64_t *option,
                                   int64_t value, int64_t low, int64_t high) {
    if (value < low || value > high)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, ctx->function,
                       "value for TENSORK_OPT_%s is %" PRId64 ", expected at %s %" PRId64, name,
                       value, value < low ? "least" : "most", value < low ? low : high);
    *option = value;
    return TENSORK_OK;
}

static tensork_status set_isa(tensork_context *ctx, int64_t value) {
    static const char *const names[] = {
        [TENSORK_ISA_AVX2] = "AVX2", [TENSORK_ISA_NEON] = "NEON", [TENSORK_ISA_AVX512] = "AVX-512"};
    int64_t isa = 0;
    TK_TRY(set_in_range(ctx, "ISA", &isa, value, TENSORK_ISA_PORTABLE, TENSORK_ISA_AVX512));
    const tk_simd *simd = tk_simd_for(isa);
    if (!simd)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, ctx->function,
                       "value asks for %s, which this CPU lacks", names[isa]);
    ctx->simd = simd;
    return TENSORK_OK;
}

static tensork_status set_option(tensork_context *ctx, int32_t key, int64_t value) {
    switch (key) {
    case TENSORK_OPT_THREADS:
        return set_in_range(ctx, "THREADS", &ctx->threads, value, 1, INT64_MAX);
    case TENSORK_OPT_ISA: return set_isa(ctx, value);
    case TENSORK_OPT_FFT_ENGINE:
        if (value == TENSORK_ENGINE_FFTW && !TK_WITH_FFTW)
            return tk_fail_without_fftw(ctx->function);
        return set_in_range(ctx, "FFT_ENGINE", &ctx->engine, value, TENSORK_ENGINE_AUTO,
                            TENSORK_ENGINE_FFTW);
    case TENSORK_OPT_FFT_EFFORT:
        return set_in_range(ctx, "FFT_EFFORT", &ctx->effort, value, TENSORK_EFFORT_ESTIMATE,
                            TENSORK_EFFORT_PATIENT);
    case TENSORK_OPT_PLAN_CAPACITY:
        return set_in_range(ctx, "PLAN_CAPACITY", &ctx->plans.capacity, value, 0, INT64_MAX);
    case TENSORK_OPT_PLAN_BYTES:
        TK_TRY(set_in_range(ctx, "PLAN_BYTES", &ctx->plans.byte_bound, value, 0, INT64_MAX));
        ctx->plans.has_default_byte_bound = false;
        return TENSORK_OK;
    default:
        return TK_FAIL(TENSORK_ERR_ARGUMENT, ctx->function,
                       "key is %d, expected a TENSORK_OPT_ constant", key);
    }
}

static tensork_status get_option(const tensork_context *ctx, int32_t key, int64_t *value) {
    if (!value)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, ctx->function, "value is NULL");
    switch (key) {
    case TENSORK_OPT_THREADS: *value = tk_threads_of(ctx); break;
    case TENSORK_OPT_ISA: *value = ctx->simd->isa; break;
    case TENSORK_OPT_FFT_ENGINE: *value = ctx->engine; break;
    case TENSORK_OPT_FFT_EFFORT: *value = ctx->effort; break;
    case TENSORK_OPT_PLAN_CAPACITY: *value = ctx->plans.capacity; break;
    case TENSORK_OPT_PLAN_BYTES: *value = ctx->plans.byte_bound; break;
    case TENSORK_STAT_PLAN_HITS: *value = ctx->plans.hits; break;
    case TENSORK_STAT_PLAN_MISSES: *value = ctx->plans.misses; break;
    case TENSORK_STAT_PLAN_EVICTIONS: *value = ctx->plans.evictions; break;
    case TENSORK_STAT_PLAN_COUNT: *value = ctx->plans.count; break;
    case TENSORK_STAT_DEVICE: *value = tk_device_of(ctx); break;
    default:
        return TK_FAIL(TENSORK_ERR_ARGUMENT, ctx->function,
                       "key is %d, expected a TENSORK_OPT_ or TENSORK_STAT_ constant", key);
    }
    return TENSORK_OK;
}

tensork_status tensork_context_set(tensork_context *ctx, int32_t key, int64_t value) {
    TK_TRY(tk_enter(&ctx, __func__));
    const tensork_status status = set_option(ctx, key, value);
    tk_memos_forget(&ctx->memos);
    tk_plans_enforce_bounds(ctx);
    tk_leave(ctx);
    return status;
}

tensork_status tensork_context_get(tensork_context *ctx, int32_t key, int64_t *value) {
    TK_TRY(tk_enter(&ctx, __func__));
    const tensork_status status = get_option(ctx, key, value);
    tk_leave(ctx);
    return status;
}

tensork_status tensork_context_set_scheduler(tensork_context *ctx, tensork_run_fn run, void *user) {
    if (!ctx)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, __func__,
                       "ctx is NULL, expected one from tensork_context_create");
    TK_TRY(tk_enter(&ctx, __func__));
    ctx->scheduler = run;
    ctx->scheduler_user = user;
    tk_leave(ctx);
    return TENSORK_OK;
}

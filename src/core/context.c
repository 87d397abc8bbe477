#include "core/context.h"

#include "os/system.h"
#include "os/threads.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_DFT_CAPACITY = 256, DEFAULT_DFT_BYTES = 128 * TK_MIB, PLAN_BYTES = 32 * TK_MIB };

typedef struct whole_context {
    tensork_context ctx;
    tk_belonging belonging; /* of a default context */
} whole_context;

static whole_context *new_context(tk_allocator allocator, const char *function) {
    whole_context *whole = tk_allocate(&allocator, function, sizeof *whole);
    if (!whole)
        return NULL;
    const char *setting = getenv("OMP_NUM_THREADS");
    const int64_t asked = setting ? strtoll(setting, NULL, 10) : 0, cpus = tk_system_cpus();
    whole->ctx = (tensork_context){
        .allocator = allocator,
        .machine = {.simd = tk_simd_best(), .caches = tk_read_caches()},
        .usable_cpus = asked > 0 ? asked : tk_max(cpus, 1),
        .cpu_quota = asked > 0 ? INT64_MAX : tk_cpu_quota(),
        .scratch = {.memory = tk_empty_scratch},
        .scratch_to_lend = {.memory = tk_empty_scratch},
        .engine = TENSORK_ENGINE_AUTO,
        .effort = TENSORK_EFFORT_ESTIMATE,
        .dfts = {.capacity = DEFAULT_DFT_CAPACITY,
                 .byte_bound = DEFAULT_DFT_BYTES,
                 .stretches = true},
        .plans = {.capacity = INT64_MAX, .byte_bound = PLAN_BYTES, .stretches = true},
    };
    return whole;
}

static void free_plans_and_scratch(tensork_context *ctx) {
    tk_empty_cache(ctx, &ctx->plans);
    tk_empty_cache(ctx, &ctx->dfts);
    tk_free_scratch(&ctx->scratch, &ctx->allocator);
    tk_free_scratch(&ctx->scratch_to_lend, &ctx->allocator);
    if (ctx->device)
        tk_free_scratch(&ctx->device->scratch, &ctx->device->allocator);
}

static void free_context(tensork_context *ctx) {
    const tk_allocator allocator = ctx->allocator;
    const int cancellation = tk_defer_cancellation();
    if (ctx->recording)
        ctx->recording->drop(ctx->recording);
    free_plans_and_scratch(ctx);
    if (ctx->device)
        ctx->device->backend->destroy(ctx);
    tk_deallocate(&allocator, ctx, sizeof(whole_context));
    tk_restore_cancellation(cancellation);
}

tensork_status tk_fail_without_fftw(const char *function) {
    return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                   "this libtensork was built without FFTW (TENSORK_WITH_FFTW=OFF)");
}

/* ---- Each thread's default context ---- */

static tensork_context *context_with(tk_belonging *belonging) {
    return (tensork_context *)((char *)belonging - offsetof(whole_context, belonging));
}

static void give_up_context(tk_belonging *belonging) {
    free_context(context_with(belonging));
}

static TK_COLD tensork_context *new_default_context(void) {
    whole_context *own = new_context(tk_default_allocator(), NULL);
    if (!own)
        return NULL;
    own->belonging.give_up = give_up_context;
    tk_give_to_thread(TK_DEFAULT_CONTEXT, &own->belonging);
    return &own->ctx;
}

tensork_context *tk_default_context(void) {
    tk_belonging *own = tk_belonging_of_thread(TK_DEFAULT_CONTEXT);
    return own ? context_with(own) : new_default_context();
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

/* ---- While it records ---- */

tensork_status tk_expect_no_recording(const tensork_context *ctx) {
    if (ctx->recording)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, ctx->function,
                       "ctx is recording, and this call cannot be recorded; make it before "
                       "tensork_record_begin, after tensork_record_end, or on another context");
    return TENSORK_OK;
}

/* A context that is busy is some other call's to record on. */
void tk_tell_recording(tensork_context *ctx, tensork_status failure) {
    tk_belonging *own = ctx ? NULL : tk_belonging_of_thread(TK_DEFAULT_CONTEXT);
    ctx = own ? context_with(own) : ctx;
    if (!ctx || !tk_step_in(&ctx, "a call that has failed"))
        return;
    if (ctx->recording && ctx->recording->status == TENSORK_OK) {
        ctx->recording->status = failure;
        memcpy(ctx->recording->message, tensork_last_error(), TK_MESSAGE_BYTES);
    }
    tk_step_out(ctx);
}

/* Enters a context in order to change it. */
static tensork_status enter_to_change(tensork_context **ctx, const char *function) {
    TK_TRY(tk_enter(ctx, function));
    const tensork_status status = tk_expect_no_recording(*ctx);
    if (status != TENSORK_OK)
        tk_leave(*ctx);
    return tk_outcome(*ctx, status);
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
    *result = (tensork_context *)new_context(
        alloc ? (tk_allocator){alloc, dealloc, user} : tk_default_allocator(), __func__);
    return *result ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

void tensork_context_destroy(tensork_context *ctx) {
    if (ctx && tk_step_in(&ctx, __func__))
        free_context(ctx);
}

tensork_status tensork_context_trim(tensork_context *ctx) {
    TK_TRY(enter_to_change(&ctx, __func__));
    free_plans_and_scratch(ctx);
    if (ctx->device)
        ctx->device->backend->trim(ctx);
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

static int64_t threads_of(const tensork_context *ctx) {
    if (ctx->threads > 0)
        return ctx->threads;
    if (!TK_WITH_THREADS)
        return 1;
    const int64_t hosts = tk_openmp_threads(); /* which ignores quotas */
    return tk_min(hosts > 0 ? hosts : ctx->usable_cpus, ctx->cpu_quota);
}

int32_t tk_workers_of(const tensork_context *ctx) {
    return (int32_t)tk_min(threads_of(ctx), TK_MOST_TASKS);
}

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
    int64_t isa = 0;
    TK_TRY(set_in_range(ctx, "ISA", &isa, value, TENSORK_ISA_PORTABLE, TENSORK_ISA_AVX512));
    const tk_simd *simd = tk_simd_for(isa);
    if (!simd)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, ctx->function,
                       "value asks for %s, which this CPU lacks", tk_isa_name(isa));
    ctx->machine.simd = simd;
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
        return set_in_range(ctx, "PLAN_CAPACITY", &ctx->dfts.capacity, value, 0, INT64_MAX);
    case TENSORK_OPT_PLAN_BYTES:
        TK_TRY(set_in_range(ctx, "PLAN_BYTES", &ctx->dfts.byte_bound, value, 0, INT64_MAX));
        ctx->dfts.stretches = false;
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
    case TENSORK_OPT_THREADS: *value = threads_of(ctx); break;
    case TENSORK_OPT_ISA: *value = ctx->machine.simd->isa; break;
    case TENSORK_OPT_FFT_ENGINE: *value = ctx->engine; break;
    case TENSORK_OPT_FFT_EFFORT: *value = ctx->effort; break;
    case TENSORK_OPT_PLAN_CAPACITY: *value = ctx->dfts.capacity; break;
    case TENSORK_OPT_PLAN_BYTES: *value = ctx->dfts.byte_bound; break;
    case TENSORK_STAT_PLAN_HITS: *value = ctx->dfts.hits; break;
    case TENSORK_STAT_PLAN_MISSES: *value = ctx->dfts.misses; break;
    case TENSORK_STAT_PLAN_EVICTIONS: *value = ctx->dfts.evictions; break;
    case TENSORK_STAT_PLAN_COUNT: *value = ctx->dfts.count; break;
    case TENSORK_STAT_DEVICE: *value = tk_device_of(ctx); break;
    default:
        return TK_FAIL(TENSORK_ERR_ARGUMENT, ctx->function,
                       "key is %d, expected a TENSORK_OPT_ or TENSORK_STAT_ constant", key);
    }
    return TENSORK_OK;
}

tensork_status tensork_context_set(tensork_context *ctx, int32_t key, int64_t value) {
    TK_TRY(enter_to_change(&ctx, __func__));
    const tensork_status status = set_option(ctx, key, value);
    if (key != TENSORK_OPT_PLAN_CAPACITY && key != TENSORK_OPT_PLAN_BYTES)
        tk_empty_cache(ctx, &ctx->plans);
    tk_enforce_bounds(ctx, &ctx->dfts);
    tk_leave(ctx);
    return status;
}

tensork_status tensork_context_get(tensork_context *ctx, int32_t key, int64_t *value) {
    TK_TRY(tk_enter(&ctx, __func__));
    const tensork_status status = get_option(ctx, key, value);
    tk_leave(ctx);
    return tk_outcome(ctx, status);
}

tensork_status tensork_context_set_scheduler(tensork_context *ctx, tensork_run_fn run, void *user) {
    if (!ctx)
        return tk_outcome(NULL, TK_FAIL(TENSORK_ERR_ARGUMENT, __func__,
                                        "ctx is NULL, expected one from tensork_context_create"));
    TK_TRY(enter_to_change(&ctx, __func__));
    ctx->machine.scheduler = run;
    ctx->machine.scheduler_user = user;
    tk_empty_cache(ctx, &ctx->plans);
    tk_leave(ctx);
    return TENSORK_OK;
}

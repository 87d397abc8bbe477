#include "cuda/fft_plans.h"

#include "os/library.h"

#include <cufft.h>
#include <tensork/fft.h>

enum { PLAN_OVERHEAD_BYTES = 64 * TK_KIB }; /* cuFFT does not tell what a plan holds */

#define CALLS(ROW)                                                                                 \
    ROW(cufftCreate)                                                                               \
    ROW(cufftDestroy)                                                                              \
    ROW(cufftSetAutoAllocation)                                                                    \
    ROW(cufftMakePlanMany64)                                                                       \
    ROW(cufftSetWorkArea)                                                                          \
    ROW(cufftSetStream)                                                                            \
    ROW(cufftExecC2C)                                                                              \
    ROW(cufftExecR2C)                                                                              \
    ROW(cufftExecC2R)                                                                              \
    ROW(cufftExecZ2Z)                                                                              \
    ROW(cufftExecD2Z)                                                                              \
    ROW(cufftExecZ2D)

static struct { CALLS(TK_POINTER_TO) } cufft;
static tk_library library = {.file = TK_CUFFT_FILE(CUFFT_VER_MAJOR)};

/* ---- Planning ---- */

static tensork_status check_planning(const char *function, cufftResult result) {
    switch (result) {
    case CUFFT_SUCCESS: return TENSORK_OK;
    case CUFFT_ALLOC_FAILED:
        return TK_CORE_FAIL(TENSORK_ERR_MEMORY, function, "cuFFT cannot allocate a plan");
    case CUFFT_INVALID_SIZE:
    case CUFFT_NOT_SUPPORTED:
        return TK_CORE_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                            "cuFFT has no plan for these lengths; try tensork_fft_fast_size");
    default:
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function, "cuFFT cannot plan: error %d",
                            (int)result);
    }
}

/* Queued work may still use the plan's tables. */
static void destroy_plan(tk_resource *resource) {
    const tk_cufft_plan *plan = (const tk_cufft_plan *)resource;
    tk_gpu silent = *plan->gpu;
    if (tk_gpu_enter(&silent, NULL) != TENSORK_OK)
        return;
    (void)tk_gpu_wait(&silent);
    (void)cufft.cufftDestroy(plan->handle);
    tk_gpu_leave();
}

static tensork_status make_plan(tensork_context *ctx, const tk_plan_order *order,
                                tk_holdings *holdings, const void **content) {
    static const cufftType types[][2] = {[TENSORK_FFT_C2C] = {CUFFT_C2C, CUFFT_Z2Z},
                                         [TENSORK_FFT_R2C] = {CUFFT_R2C, CUFFT_D2Z},
                                         [TENSORK_FFT_C2R] = {CUFFT_C2R, CUFFT_Z2D}};
    if (!tk_open_library(&library, (const char *[]){CALLS(TK_NAME_OF) NULL}, &cufft))
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, ctx->function, "there is no usable cuFFT: %s",
                            library.failure);
    tk_cufft_spec spec = *(const tk_cufft_spec *)order->key;
    tk_cufft_plan *plan =
        tk_core()->arena_take(&holdings->arena, &ctx->allocator, ctx->function, sizeof *plan);
    if (!plan)
        return TENSORK_ERR_MEMORY;
    const int64_t roots = spec.lengths[0] + spec.lengths[1] + spec.lengths[2];
    *plan = (tk_cufft_plan){
        .resource = {.release = destroy_plan,
                     .bytes = PLAN_OVERHEAD_BYTES + roots * (spec.is_double ? 16 : 8)},
        .gpu = tk_gpu_of(ctx),
        .kind = spec.kind,
        .is_double = spec.is_double};
    TK_TRY(check_planning(ctx->function, cufft.cufftCreate(&plan->handle)));
    holdings->resources = &plan->resource;

    /* Plans share the context's scratch, where each would keep a work area of its own. */
    size_t work_bytes = 0;
    TK_TRY(check_planning(ctx->function, cufft.cufftSetAutoAllocation(plan->handle, 0)));
    TK_TRY(check_planning(
        ctx->function, cufft.cufftMakePlanMany64(
                           plan->handle, spec.rank, spec.lengths, spec.in.extents, spec.in.stride,
                           spec.in.distance, spec.out.extents, spec.out.stride, spec.out.distance,
                           types[spec.kind][spec.is_double], spec.batch, &work_bytes)));
    plan->work_bytes = (int64_t)work_bytes;
    *content = plan;
    return TENSORK_OK;
}

tensork_status tk_cufft_plan_for(tensork_context *ctx, const tk_cufft_spec *spec,
                                 const tk_cufft_plan **plan) {
    tk_plan_entry *entry = NULL;
    TK_TRY(tk_core()->plans_find(ctx, &(tk_plan_order){spec, sizeof *spec, make_plan}, &entry));
    *plan = entry->content;
    return TENSORK_OK;
}

/* ---- Running ---- */

static cufftResult execute(const tk_cufft_plan *plan, void *dst, void *src, int32_t sign) {
    const cufftHandle h = plan->handle;
    switch (plan->kind) {
    case TENSORK_FFT_R2C:
        return plan->is_double ? cufft.cufftExecD2Z(h, src, dst) : cufft.cufftExecR2C(h, src, dst);
    case TENSORK_FFT_C2R:
        return plan->is_double ? cufft.cufftExecZ2D(h, src, dst) : cufft.cufftExecC2R(h, src, dst);
    default:
        return plan->is_double ? cufft.cufftExecZ2Z(h, src, dst, sign)
                               : cufft.cufftExecC2C(h, src, dst, sign);
    }
}

tensork_status tk_cufft_run(const tk_cufft_plan *plan, char *dst, char *src, int32_t sign,
                            void *work) {
    cufftResult result = cufft.cufftSetStream(plan->handle, plan->gpu->stream);
    if (result == CUFFT_SUCCESS)
        result = cufft.cufftSetWorkArea(plan->handle, work);
    if (result == CUFFT_SUCCESS)
        result = execute(plan, dst, src, sign);
    return result == CUFFT_SUCCESS ? TENSORK_OK
                                   : TK_CORE_FAIL(TENSORK_ERR_DEVICE, plan->gpu->function,
                                                  "cuFFT cannot run: error %d", (int)result);
}

#include "cuda/dfts.h"

#include "os/library.h"

#include <cufft.h>
#include <tensork/fft.h>

enum {
    OVERHEAD_BYTES = 64 * TK_KIB, /* cuFFT does not tell what it holds */
    WORK_ALIGNMENT = 256          /* as from cudaMalloc, which cuFFT takes for granted */
};

struct tk_cufft_dft {
    tk_resource resource;
    tk_gpu *gpu;
    int handle;
    int32_t kind;
    bool is_double;
    int64_t work_bytes;
};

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

/* Queued work may still use its tables. */
static void destroy_dft(tk_resource *resource) {
    const tk_cufft_dft *dft = (const tk_cufft_dft *)resource;
    tk_gpu silent = *dft->gpu;
    if (tk_gpu_enter(&silent, NULL) != TENSORK_OK)
        return;
    (void)tk_gpu_wait(&silent);
    (void)cufft.cufftDestroy(dft->handle);
    tk_gpu_leave();
}

static tensork_status make_dft(tensork_context *ctx, const tk_dft_order *order,
                               tk_holdings *holdings, const void **content) {
    static const cufftType types[][2] = {[TENSORK_FFT_C2C] = {CUFFT_C2C, CUFFT_Z2Z},
                                         [TENSORK_FFT_R2C] = {CUFFT_R2C, CUFFT_D2Z},
                                         [TENSORK_FFT_C2R] = {CUFFT_C2R, CUFFT_Z2D}};
    if (!tk_open_library(&library, (const char *[]){CALLS(TK_NAME_OF) NULL}, &cufft))
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, ctx->function, "there is no usable cuFFT: %s",
                            library.failure);
    tk_cufft_spec spec = *(const tk_cufft_spec *)order->key;
    tk_cufft_dft *dft = tk_core()->arena_take(&holdings->arena, ctx->function, sizeof *dft);
    if (!dft)
        return TENSORK_ERR_MEMORY;
    const int64_t roots = spec.lengths[0] + spec.lengths[1] + spec.lengths[2];
    *dft = (tk_cufft_dft){.resource = {.release = destroy_dft,
                                       .bytes = OVERHEAD_BYTES + roots * (spec.is_double ? 16 : 8)},
                          .gpu = tk_gpu_of(ctx),
                          .kind = spec.kind,
                          .is_double = spec.is_double};
    TK_TRY(check_planning(ctx->function, cufft.cufftCreate(&dft->handle)));
    holdings->resources = &dft->resource;

    /* DFTs share the context's scratch, where each would keep a work area of its own. */
    size_t work_bytes = 0;
    TK_TRY(check_planning(ctx->function, cufft.cufftSetAutoAllocation(dft->handle, 0)));
    TK_TRY(check_planning(
        ctx->function, cufft.cufftMakePlanMany64(
                           dft->handle, spec.rank, spec.lengths, spec.in.extents, spec.in.stride,
                           spec.in.distance, spec.out.extents, spec.out.stride, spec.out.distance,
                           types[spec.kind][spec.is_double], spec.batch, &work_bytes)));
    dft->work_bytes = (int64_t)work_bytes;
    *content = dft;
    return TENSORK_OK;
}

tensork_status tk_find_cufft(tk_call *call, const tk_cufft_spec *spec, const tk_cufft_dft **dft) {
    const void *content = NULL;
    TK_TRY(tk_core()->use_dft(call, &(tk_dft_order){spec, sizeof *spec, make_dft}, &content));
    *dft = content;
    return TENSORK_OK;
}

/* ---- Running ---- */

static cufftResult execute(const tk_cufft_dft *dft, void *dst, void *src, int32_t sign) {
    const cufftHandle h = dft->handle;
    switch (dft->kind) {
    case TENSORK_FFT_R2C:
        return dft->is_double ? cufft.cufftExecD2Z(h, src, dst) : cufft.cufftExecR2C(h, src, dst);
    case TENSORK_FFT_C2R:
        return dft->is_double ? cufft.cufftExecZ2D(h, src, dst) : cufft.cufftExecC2R(h, src, dst);
    default:
        return dft->is_double ? cufft.cufftExecZ2Z(h, src, dst, sign)
                              : cufft.cufftExecC2C(h, src, dst, sign);
    }
}

typedef struct cufft_action {
    tk_action action;
    const tk_cufft_dft *dft;
    int32_t sign;
    tk_location dst, src, work;
    tk_nest runs; /* last, so that only its axes in use are kept */
} cufft_action;

static tensork_status run(const tk_action *action, const tk_bindings *bindings) {
    const cufft_action *self = (const cufft_action *)action;
    const tk_cufft_dft *dft = self->dft;
    char *dst = tk_address(bindings, self->dst), *src = tk_address(bindings, self->src),
         *work = tk_address(bindings, self->work);
    cufftResult result = cufft.cufftSetStream(dft->handle, dft->gpu->stream);
    if (result == CUFFT_SUCCESS)
        result = cufft.cufftSetWorkArea(dft->handle, work + -(uintptr_t)work % WORK_ALIGNMENT);
    tk_cursor at;
    tk_core()->cursor_start(&at, &self->runs, 0, 0);
    for (bool more = true; more && result == CUFFT_SUCCESS; more = tk_cursor_next(&at))
        result = execute(dft, dst + at.offset[TK_DST], src + at.offset[TK_SRC], self->sign);
    return result == CUFFT_SUCCESS ? TENSORK_OK
                                   : TK_CORE_FAIL(TENSORK_ERR_DEVICE, dft->gpu->function,
                                                  "cuFFT cannot run: error %d", (int)result);
}

tensork_status tk_add_cufft(tk_call *call, const tk_cufft_dft *dft, int32_t sign,
                            const tk_nest *runs, tk_location dst, tk_location src) {
    const cufft_action self = {.action = {.run = run},
                               .dft = dft,
                               .sign = sign,
                               .dst = tk_past(dst, runs->origin[TK_DST]),
                               .src = tk_past(src, runs->origin[TK_SRC]),
                               .work = tk_core()->borrow_scratch(call, TK_DEVICE_SCRATCH,
                                                                 dft->work_bytes + WORK_ALIGNMENT),
                               .runs = *runs};
    return tk_core()->add_action(call, &self.action, tk_nest_end(&self.runs) - (const char *)&self);
}

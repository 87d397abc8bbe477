/* The back end's table, and the public calls. */
#include "cuda/backend.h"

#include <tensork/gpu.h>

/* ---- The table ---- */

static tensork_status begin(tensork_context *ctx) {
    return tk_gpu_enter(tk_gpu_of(ctx), ctx->function);
}

static void end(tensork_context *ctx) {
    (void)ctx;
    tk_gpu_leave();
}

static tensork_status synchronize(tensork_context *ctx) {
    tk_free_released_memory(tk_gpu_of(ctx)->memory);
    return tk_gpu_wait(tk_gpu_of(ctx));
}

static void trim(tensork_context *ctx) {
    tk_trim_gpu_memory(tk_gpu_of(ctx)->memory);
}

static void destroy(tensork_context *ctx) {
    tk_gpu_close(tk_gpu_of(ctx));
    ctx->allocator.dealloc(ctx->allocator.user, ctx->device, sizeof(tk_cuda));
}

static const tk_backend backend = {.add_move = tk_cuda_add_move,
                                   .add_arange = tk_cuda_add_arange,
                                   .add_loop = tk_cuda_add_loop,
                                   .add_fft = tk_cuda_add_fft,
                                   .begin = begin,
                                   .end = end,
                                   .synchronize = synchronize,
                                   .trim = trim,
                                   .destroy = destroy};

/* ---- Public calls ---- */

static tensork_status check_version(const char *function) {
    return tk_check_version(function, "libtensork_cuda");
}

int32_t tensork_cuda_device_count(void) {
    int32_t count = 0;
    return check_version(__func__) || tk_gpu_count(__func__, &count) ? 0 : count;
}

static tensork_status attach(tensork_context *ctx, const char *function, int32_t ordinal,
                             tk_allocator allocator) {
    tk_cuda *cuda = tk_core()->allocate(&ctx->allocator, function, sizeof *cuda);
    if (!cuda)
        return TENSORK_ERR_MEMORY;
    *cuda = (tk_cuda){.device = {.backend = &backend, .allocator = allocator}};
    ctx->device = &cuda->device;
    TK_TRY(tk_gpu_open(&cuda->gpu, function, ordinal));
    if (!allocator.alloc)
        cuda->device.allocator = tk_gpu_allocator(cuda->gpu.memory);
    cuda->device.id = TENSORK_DEVICE_CUDA(ordinal);
    return TENSORK_OK;
}

tensork_status tensork_cuda_context_create(int32_t ordinal, tensork_alloc_fn alloc,
                                           tensork_dealloc_fn dealloc, void *user,
                                           tensork_context **result) {
    if (!result)
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, __func__, "result is NULL");
    *result = NULL;
    TK_TRY(check_version(__func__));
    if (!alloc != !dealloc)
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, __func__,
                            "only %s is given, expected both alloc and dealloc or neither",
                            alloc ? "alloc" : "dealloc");
    tensork_context *ctx = NULL;
    TK_TRY(tensork_context_create(NULL, NULL, NULL, &ctx));
    const tensork_status status =
        attach(ctx, __func__, ordinal, (tk_allocator){alloc, dealloc, user});
    if (status == TENSORK_OK)
        *result = ctx;
    else
        tensork_context_destroy(ctx);
    return status;
}

tensork_status tensork_cuda_set_stream(tensork_context *ctx, void *stream) {
    TK_TRY(check_version(__func__));
    if (!tk_is_cuda(tk_device_of(ctx)))
        return tk_core_outcome(
            ctx, TK_CORE_FAIL(
                     TENSORK_ERR_ARGUMENT, __func__,
                     "ctx computes on the host, expected one from tensork_cuda_context_create"));
    TK_TRY(tk_core()->begin_work(&ctx, __func__));
    const tensork_status status = tk_gpu_switch_stream(tk_gpu_of(ctx), stream);
    tk_core()->end_work(ctx);
    return status;
}

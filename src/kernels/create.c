/* The constructors that allocate. */
#include "call/call.h"
#include "core/holder.h"

#include <tensork/tensor.h>

static tensork_tensor create(tensork_context *ctx, const char *function, tensork_dtype dtype,
                             int32_t rank, const int64_t *dims) {
    const tensork_status status = tk_begin_work(&ctx, function);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    const tensork_tensor x = tk_new_tensor(ctx, ctx->device != NULL, dtype, rank, dims);
    tk_end_work(ctx);
    (void)tk_outcome(ctx, x.status);
    return x;
}

static tensork_tensor create_like(tensork_context *ctx, const char *function,
                                  const tensork_tensor *x) {
    tk_extent extent;
    tensork_status status = tk_check_layout(function, "x", x, &extent);
    if (status == TENSORK_OK && x->device != TENSORK_DEVICE_HOST)
        status = tk_expect_device(function, "x", x, tk_device_of(ctx));
    return status == TENSORK_OK ? create(ctx, function, x->dtype, x->rank, x->dims)
                                : tk_failed_tensor(tk_outcome(ctx, status));
}

/* Its first content does not count as a write. */
static tensork_tensor once_filled(tensork_tensor *x, tensork_status status) {
    if (status != TENSORK_OK) {
        tensork_release(x);
        return tk_failed_tensor(status);
    }
    x->holder->writes = 0;
    return *x;
}

tensork_tensor tensork_empty(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                             const int64_t *dims) {
    return create(ctx, __func__, dtype, rank, dims);
}

tensork_tensor tensork_empty_like(tensork_context *ctx, const tensork_tensor *x) {
    return create_like(ctx, __func__, x);
}

static tensork_status plan_zeros(tk_call *call) {
    return tk_add_zeros(call, &call->arrays[0]);
}

tensork_tensor tensork_zeros(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                             const int64_t *dims) {
    static const tk_kernel kernel = {__func__, &tk_only_out, plan_zeros, .timing = TK_RUNS_AT_ONCE};
    tensork_tensor x = create(ctx, __func__, dtype, rank, dims);
    return once_filled(&x, tk_perform(ctx, &kernel, TK_TENSORS(&x), NULL, NULL));
}

static tensork_status plan_clone(tk_call *call) {
    return tk_add_move(call, &call->arrays[1], &call->arrays[0]);
}

tensork_tensor tensork_clone(tensork_context *ctx, const tensork_tensor *x) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_clone, .domain = TK_ACROSS,
                                     .timing = TK_NEEDS_ELEMENTS};
    tensork_tensor copy = create_like(ctx, __func__, x);
    return once_filled(&copy, tk_perform(ctx, &kernel, TK_TENSORS(x, &copy), NULL, NULL));
}

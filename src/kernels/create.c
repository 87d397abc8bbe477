/* The constructors that allocate. */
#include "call/submit.h"
#include "core/holder.h"

#include <tensork/tensor.h>

typedef enum content { UNSET, ZEROS, COPY } content;

static tensork_tensor create(tensork_context *ctx, const char *function, tensork_dtype dtype,
                             int32_t rank, const int64_t *dims, content wanted,
                             const tensork_tensor *source) {
    tensork_status status = tk_begin_work(&ctx, function);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    tensork_tensor x = tk_new_tensor(ctx, ctx->device != NULL, dtype, rank, dims);
    const tk_array array = {x.data, x.dims, x.strides, x.rank, x.dtype};
    if (x.status == TENSORK_OK && wanted == ZEROS)
        status = tk_submit_fill(ctx, &array, 0);
    if (x.status == TENSORK_OK && wanted == COPY)
        status = tk_submit_move(
            ctx, &array, &(tk_array){tensork_data(source), dims, source->strides, rank, dtype},
            source->device == x.device ? TK_WITHIN : TK_FROM_HOST);
    tk_end_work(ctx);
    if (status == TENSORK_OK)
        return x;
    tensork_release(&x);
    return tk_failed_tensor(status);
}

static tensork_tensor create_like(tensork_context *ctx, const char *function,
                                  const tensork_tensor *x, content wanted) {
    tk_extent extent;
    tensork_status status = tk_check_tensor(function, "x", x, &extent);
    if (status == TENSORK_OK && x->device != TENSORK_DEVICE_HOST)
        status = tk_expect_device(function, "x", x, tk_device_of(ctx));
    return status == TENSORK_OK ? create(ctx, function, x->dtype, x->rank, x->dims, wanted, x)
                                : tk_failed_tensor(status);
}

tensork_tensor tensork_empty(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                             const int64_t *dims) {
    return create(ctx, __func__, dtype, rank, dims, UNSET, NULL);
}

tensork_tensor tensork_zeros(tensork_context *ctx, tensork_dtype dtype, int32_t rank,
                             const int64_t *dims) {
    return create(ctx, __func__, dtype, rank, dims, ZEROS, NULL);
}

tensork_tensor tensork_empty_like(tensork_context *ctx, const tensork_tensor *x) {
    return create_like(ctx, __func__, x, UNSET);
}

tensork_tensor tensork_clone(tensork_context *ctx, const tensork_tensor *x) {
    return create_like(ctx, __func__, x, COPY);
}

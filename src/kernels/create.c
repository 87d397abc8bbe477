/* The constructors that allocate. */
#include "core/holder.h"
#include "strided/move.h"

#include <tensork/tensor.h>

typedef enum content { UNSET, ZEROS, COPY } content;

static tensork_tensor create(tensork_context *ctx, const char *function, tensork_dtype dtype,
                             int32_t rank, const int64_t *dims, content wanted,
                             const tk_array *source) {
    const tensork_status status = tk_enter(&ctx, function);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    const tensork_tensor x = tk_new_tensor(ctx, dtype, rank, dims);
    const tk_array array = {x.data, x.dims, x.strides, x.rank, x.dtype};
    if (x.status == TENSORK_OK && wanted == ZEROS)
        tk_fill(ctx, &array, 0);
    if (x.status == TENSORK_OK && wanted == COPY)
        tk_move(ctx, &array, source);
    tk_leave(ctx);
    return x;
}

static tensork_tensor create_like(tensork_context *ctx, const char *function,
                                  const tensork_tensor *x, content wanted) {
    tk_extent extent;
    const tensork_status status = tk_check_tensor(function, "x", x, &extent);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    const tk_array source = tk_array_of(x, &extent);
    return create(ctx, function, x->dtype, x->rank, x->dims, wanted, &source);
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

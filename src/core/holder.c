#include "core/holder.h"

/* The elements of a new tensor follow its holder in one allocation. */
enum { HOLDER_BYTES = TK_CACHE_LINE };
_Static_assert(sizeof(tensork_holder) <= HOLDER_BYTES, "the elements must stay aligned");

static tensork_holder *new_holder(const tensork_context *ctx, int64_t data_bytes) {
    const int64_t bytes = tk_size_add(HOLDER_BYTES, data_bytes);
    tensork_holder *holder = tk_allocate(&ctx->allocator, ctx->function, bytes);
    if (holder)
        *holder = (tensork_holder){.references = 1,
                                   .dealloc = ctx->allocator.dealloc,
                                   .dealloc_user = ctx->allocator.user,
                                   .allocated_bytes = bytes};
    return holder;
}

/* On a device, what follows the holder only says how to free the elements. */
typedef struct device_memory {
    tk_allocator allocator;
    void *data;
    int64_t bytes;
} device_memory;

static void free_device_memory(void *arg) {
    const device_memory *memory = arg;
    tk_deallocate(&memory->allocator, memory->data, memory->bytes);
}

static tensork_status allocate_on_device(const tensork_context *ctx, tensork_tensor *x) {
    device_memory *memory = x->data;
    x->device = ctx->device->id;
    x->data = x->nbytes > 0 ? tk_allocate(&ctx->device->allocator, ctx->function, x->nbytes) : NULL;
    *memory = (device_memory){ctx->device->allocator, x->data, x->nbytes};
    x->holder->done = free_device_memory;
    x->holder->done_user = memory;
    return x->data || x->nbytes == 0 ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

tensork_tensor tk_new_tensor(tensork_context *ctx, bool is_on_device, tensork_dtype dtype,
                             int32_t rank, const int64_t *dims) {
    const tensork_status status = tk_check_shape(ctx->function, dtype, rank, dims);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    tensork_tensor x = {.dtype = dtype, .rank = rank, .flags = TENSORK_OWNER};
    for (int32_t axis = 0; axis < rank; axis++)
        x.dims[axis] = dims[axis];
    x.nbytes = tk_dense_strides(rank, x.dims, x.strides) * tk_width(dtype);
    x.holder = new_holder(ctx, is_on_device ? (int64_t)sizeof(device_memory) : x.nbytes);
    if (!x.holder)
        return tk_failed_tensor(TENSORK_ERR_MEMORY);
    x.data = (char *)x.holder + HOLDER_BYTES;
    if (!is_on_device || allocate_on_device(ctx, &x) == TENSORK_OK)
        return x;
    tensork_release(&x);
    return tk_failed_tensor(TENSORK_ERR_MEMORY);
}

static tensork_status holder_for(tensork_context *ctx, const char *function,
                                 const tensork_tensor *wrapped, tensork_holder **holder) {
    tk_extent extent;
    TK_TRY(tk_check_tensor(function, "wrapped", wrapped, &extent));
    if (wrapped->holder)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "wrapped already has a holder, expected a tensor from tensork_wrap");
    TK_TRY(tk_enter(&ctx, function));
    *holder = new_holder(ctx, 0);
    tk_leave(ctx);
    return *holder ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

tensork_tensor tk_adopt(tensork_context *ctx, const char *function, const tensork_tensor *wrapped,
                        tensork_done_fn done, void *user) {
    tensork_holder *holder = NULL;
    const tensork_status status = tk_outcome(ctx, holder_for(ctx, function, wrapped, &holder));
    if (!holder) {
        if (done)
            done(user);
        return tk_failed_tensor(status);
    }
    holder->done = done;
    holder->done_user = user;
    tensork_tensor owner = *wrapped;
    owner.holder = holder;
    owner.flags |= TENSORK_OWNER;
    return owner;
}

tensork_tensor tensork_adopt(tensork_context *ctx, const tensork_tensor *wrapped,
                             tensork_done_fn done, void *user) {
    return tk_adopt(ctx, __func__, wrapped, done, user);
}

tensork_tensor tk_retain(const char *function, const tensork_tensor *x) {
    tk_extent extent;
    const tensork_status status = tk_check_tensor(function, "x", x, &extent);
    if (status != TENSORK_OK)
        return tk_failed_tensor(status);
    if (!x->holder)
        return tk_failed_tensor(TK_FAIL(
            TENSORK_ERR_ARGUMENT, function,
            "x is wrapped memory with no holder; use tensork_adopt or tensork_clone first"));
    tk_retain_holder(x->holder);
    tensork_tensor owner = *x;
    owner.flags |= TENSORK_OWNER;
    return owner;
}

tensork_tensor tensork_retain(const tensork_tensor *x) {
    return tk_retain(__func__, x);
}

void tensork_release(tensork_tensor *x) {
    if (!x)
        return;
    tensork_holder *holder = x->flags & TENSORK_OWNER ? x->holder : NULL;
    /* Zeroed first, since *x may itself live in memory that `done` frees. */
    memset(x, 0, sizeof *x);
    tk_release_holder(holder);
}

void tk_release_holder(tensork_holder *holder) {
    if (!holder || atomic_fetch_sub_explicit(&holder->references, 1, memory_order_acq_rel) > 1)
        return;
    if (holder->done)
        holder->done(holder->done_user);
    holder->dealloc(holder->dealloc_user, holder, (size_t)holder->allocated_bytes);
}

uint64_t tensork_write_count(const tensork_tensor *x) {
    tk_extent extent;
    if (tk_check_tensor(NULL, "x", x, &extent) != TENSORK_OK || !x->holder)
        return 0;
    return atomic_load_explicit(&x->holder->writes, memory_order_relaxed);
}

void tensork_mark_written(const tensork_tensor *x) {
    tk_extent extent;
    if (tk_check_tensor(NULL, "x", x, &extent) == TENSORK_OK)
        tk_count_write(x);
}

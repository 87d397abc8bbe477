#include "core/holder.h"
#include "io/dlpack_abi.h"

#include <tensork/interchange.h>

static uint8_t type_code(tensork_dtype dtype) {
    switch (tk_kind_of(dtype)) {
    case TK_BOOLEAN: return TK_DL_BOOL;
    case TK_SIGNED: return TK_DL_INT;
    case TK_UNSIGNED: return TK_DL_UINT;
    case TK_COMPLEX: return TK_DL_COMPLEX;
    default: return dtype == TENSORK_BFLOAT16 ? TK_DL_BFLOAT : TK_DL_FLOAT;
    }
}

/* ---- Import ---- */

static tensork_status find_dtype(const char *function, const tk_dl_tensor *src,
                                 tensork_dtype *dtype) {
    for (*dtype = TENSORK_BOOL; tk_dtype_is_known(*dtype); ++*dtype)
        if (src->lanes == 1 && src->code == type_code(*dtype) && src->bits == 8 * tk_width(*dtype))
            return TENSORK_OK;
    return TK_FAIL(TENSORK_ERR_DTYPE, function,
                   "src has type code %d with %d bits and %d lanes, which is no tensork_dtype",
                   src->code, src->bits, src->lanes);
}

static bool is_host_memory(int32_t device_type) {
    return device_type == TK_DL_CPU || device_type == TK_DL_CUDA_HOST ||
           device_type == TK_DL_ROCM_HOST || device_type == TK_DL_CUDA_MANAGED;
}

/* DLPack gives no size, so the storage is taken to be exactly what the strides reach. */
static tensork_status describe_import(const char *function, const tk_dl_tensor *src,
                                      tensork_tensor *x) {
    if (src->device_type == TK_DL_CUDA && src->device_id >= 0 &&
        src->device_id < TK_DEVICE_ORDINALS)
        x->device = TENSORK_DEVICE_CUDA(src->device_id);
    else if (!is_host_memory(src->device_type))
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                       "src is on device %d of type %d, expected host memory (type 1, 3, 11 or 13) "
                       "or a CUDA device (2)",
                       src->device_id, src->device_type);
    TK_TRY(find_dtype(function, src, &x->dtype));
    TK_TRY(tk_check_shape(function, x->dtype, src->ndim, src->shape));
    x->rank = src->ndim;
    const int64_t count = tk_dense_strides(x->rank, src->shape, x->strides),
                  width = tk_width(x->dtype);
    for (int32_t axis = 0; axis < x->rank; axis++) {
        x->dims[axis] = src->shape[axis];
        x->strides[axis] = src->strides ? src->strides[axis] : x->strides[axis];
    }
    x->data = src->data;
    if (count == 0 || !src->data)
        return TENSORK_OK;

    int64_t after;
    uintptr_t first;
    const bool reaches = tk_reach(x->rank, x->dims, x->strides, &x->offset, &after);
    x->nbytes = tk_size_mul(tk_size_add(tk_size_add(x->offset, after), 1), width);
    if (!reaches || x->nbytes == INT64_MAX ||
        __builtin_add_overflow((uintptr_t)src->data, src->byte_offset, &first) ||
        first <= (uintptr_t)(x->offset * width))
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "src has shape %s and strides %s, which reach outside memory",
                       tk_show_shape(x->rank, x->dims).text,
                       tk_show_shape(x->rank, x->strides).text);
    x->data = (void *)(first - (uintptr_t)(x->offset * width));
    return TENSORK_OK;
}

/* Adopting a failed tensor calls `done`, so every path consumes the source once. */
static tensork_tensor import(tensork_context *ctx, const char *function, const tk_dl_tensor *src,
                             uint32_t flags, tensork_done_fn done, void *managed) {
    tensork_tensor x = {.flags = flags};
    tk_extent extent;
    x.status = describe_import(function, src, &x);
    x.status = tk_check_tensor(function, "src", &x, &extent);
    return tk_adopt(ctx, function, &x, done, managed);
}

static void delete_versioned(void *managed) {
    struct DLManagedTensorVersioned *src = managed;
    if (src->deleter)
        src->deleter(src);
}

static void delete_legacy(void *managed) {
    struct DLManagedTensor *src = managed;
    if (src->deleter)
        src->deleter(src);
}

tensork_tensor tensork_from_dlpack(tensork_context *ctx, struct DLManagedTensorVersioned *src) {
    if (!src)
        return tk_failed_tensor(
            tk_outcome(ctx, TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "src is NULL")));
    if (src->major != 1) {
        tk_set_error(__func__, "src has DLPack version %u.%u, expected 1.x", src->major,
                     src->minor);
        delete_versioned(src);
        return tk_failed_tensor(tk_outcome(ctx, TENSORK_ERR_UNSUPPORTED));
    }
    return import(ctx, __func__, &src->tensor, src->flags & TK_DL_READ_ONLY ? TENSORK_READONLY : 0,
                  delete_versioned, src);
}

tensork_tensor tensork_from_dlpack_legacy(tensork_context *ctx, struct DLManagedTensor *src) {
    if (!src)
        return tk_failed_tensor(
            tk_outcome(ctx, TK_FAIL(TENSORK_ERR_ARGUMENT, __func__, "src is NULL")));
    return import(ctx, __func__, &src->tensor, 0, delete_legacy, src);
}

/* ---- Export ---- */

/* Outlives the context, so it keeps the allocator. The DLPack struct points into `owner`. */
typedef struct shared {
    union {
        struct DLManagedTensorVersioned versioned;
        struct DLManagedTensor legacy;
    } managed;
    tensork_tensor owner;
    tk_allocator allocator;
} shared;

static void free_export(shared *exported) {
    const tk_allocator allocator = exported->allocator;
    tensork_release(&exported->owner);
    tk_deallocate(&allocator, exported, sizeof *exported);
}

static void free_versioned(struct DLManagedTensorVersioned *self) {
    if (self)
        free_export(self->manager);
}

static void free_legacy(struct DLManagedTensor *self) {
    if (self)
        free_export(self->manager);
}

static tensork_status start_export(tensork_context *ctx, const char *function,
                                   const tensork_tensor *x, bool has_result, bool can_mark_readonly,
                                   shared **exported) {
    tk_extent extent;
    TK_TRY(tk_check_tensor(function, "x", x, &extent));
    if (!has_result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "result is NULL");
    if (!x->holder)
        return tk_retain(function, x).status;
    if ((x->flags & TENSORK_READONLY) && !can_mark_readonly)
        return TK_FAIL(TENSORK_ERR_READONLY, function,
                       "x is read-only, which only tensork_to_dlpack can express");
    TK_TRY(tk_enter(&ctx, function));
    *exported = tk_allocate(&ctx->allocator, function, sizeof **exported);
    if (*exported)
        **exported = (shared){.owner = tk_retain(function, x), .allocator = ctx->allocator};
    tk_leave(ctx);
    return *exported ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

static tk_dl_tensor describe_export(tensork_tensor *x) {
    /* Strides that lead nowhere may hold anything, and consumers are less forgiving than we are. */
    int64_t dense[TENSORK_MAX_RANK];
    const bool is_empty = tk_dense_strides(x->rank, x->dims, dense) == 0;
    for (int32_t axis = 0; axis < x->rank; axis++)
        x->strides[axis] = is_empty || x->dims[axis] == 1 ? dense[axis] : x->strides[axis];
    return (tk_dl_tensor){
        .data = tensork_data(x),
        .device_type = tk_is_cuda(x->device) ? TK_DL_CUDA : TK_DL_CPU,
        .device_id = x->device % TK_DEVICE_ORDINALS,
        .ndim = x->rank,
        .code = type_code(x->dtype),
        .bits = (uint8_t)(8 * tk_width(x->dtype)),
        .lanes = 1,
        .shape = x->dims,
        .strides = x->strides,
    };
}

tensork_status tensork_to_dlpack(tensork_context *ctx, const tensork_tensor *x,
                                 struct DLManagedTensorVersioned **result) {
    shared *exported = NULL;
    const tensork_status status = start_export(ctx, __func__, x, result != NULL, true, &exported);
    if (exported)
        exported->managed.versioned =
            (struct DLManagedTensorVersioned){1,
                                              0,
                                              exported,
                                              free_versioned,
                                              x->flags & TENSORK_READONLY ? TK_DL_READ_ONLY : 0,
                                              describe_export(&exported->owner)};
    if (result)
        *result = exported ? &exported->managed.versioned : NULL;
    return tk_outcome(ctx, status);
}

tensork_status tensork_to_dlpack_legacy(tensork_context *ctx, const tensork_tensor *x,
                                        struct DLManagedTensor **result) {
    shared *exported = NULL;
    const tensork_status status = start_export(ctx, __func__, x, result != NULL, false, &exported);
    if (exported)
        exported->managed.legacy =
            (struct DLManagedTensor){describe_export(&exported->owner), exported, free_legacy};
    if (result)
        *result = exported ? &exported->managed.legacy : NULL;
    return tk_outcome(ctx, status);
}

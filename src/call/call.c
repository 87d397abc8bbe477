#include "call/call.h"

#include "call/submit.h"
#include "core/plan_cache.h"
#include "strided/view.h"

/* ---- Overlap ---- */

bool tk_may_overlap_itself(const tk_array *array) {
    tk_nest nest;
    tk_nest_init(&nest, array->rank, array->dims, 1, &array);
    return tk_nest_overlapping_step(&nest, 0) >= 0;
}

bool tk_same_layout(const tk_array *a, const tk_array *b) {
    if (tk_width(a->dtype) != tk_width(b->dtype) ||
        !tk_same_shape(a->rank, a->dims, b->rank, b->dims))
        return false;
    for (int32_t axis = 0; axis < a->rank; axis++)
        if (tk_step(a, axis) != tk_step(b, axis))
            return false;
    return true;
}

static bool ranges_meet(const tk_call *call, int32_t a, int32_t b) {
    return tk_extents_meet(&call->extents[a], &call->extents[b]);
}

/* ---- Beginning and ending ---- */

static tensork_status check_output(const tk_call *call, int32_t index) {
    const tk_operand *out = &call->operands[index];
    const tk_array *array = &call->arrays[index];
    if (out->tensor->flags & TENSORK_READONLY)
        return TK_FAIL(TENSORK_ERR_READONLY, call->function,
                       "%s is read-only, expected a writable tensor", out->name);
    if (!call->extents[index].is_dense && out->role != TK_ACCUMULATOR &&
        tk_may_overlap_itself(array))
        return TK_FAIL(TENSORK_ERR_OVERLAP, call->function,
                       "%s has shape %s and strides %s, so it may overlap itself", out->name,
                       tk_show_shape(array->rank, array->dims).text,
                       tk_show_shape(array->rank, array->strides).text);
    for (int32_t other = index - 1; other >= 0 && call->operands[other].role != TK_INPUT; other--)
        if (ranges_meet(call, index, other))
            return TK_FAIL(TENSORK_ERR_OVERLAP, call->function,
                           "%s overlaps %s, expected separate outputs", out->name,
                           call->operands[other].name);
    return TENSORK_OK;
}

static tensork_status first_status(const tk_operand *operands, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (operands[i].tensor)
            TK_TRY(operands[i].tensor->status);
    return TENSORK_OK;
}

tensork_status tk_call_begin_anywhere(tk_call *call, tensork_context *ctx, const char *function,
                                      const tk_operand *operands, int32_t count,
                                      uint32_t may_be_on_host) {
    TK_TRY(first_status(operands, count));
    call->function = function;
    call->operands = operands;
    call->count = count;
    call->may_be_on_host = may_be_on_host;
    call->access = TK_ANY_ORDER;
    for (int32_t i = 0; i < count; i++) {
        const tk_operand *operand = &operands[i];
        if (!operand->tensor && operand->role == TK_GRADIENT) {
            call->extents[i] = (tk_extent){0};
            continue;
        }
        TK_TRY(tk_check_tensor(function, operand->name, operand->tensor, &call->extents[i]));
        assert(operand->tensor);
        if (operand->tensor->device != TENSORK_DEVICE_HOST || !(may_be_on_host >> i & 1))
            TK_TRY(tk_expect_device(function, operand->name, operand->tensor, tk_device_of(ctx)));
        call->arrays[i] = tk_array_of(operand->tensor, &call->extents[i]);
        if (operand->role != TK_INPUT)
            TK_TRY(check_output(call, i));
    }
    call->ctx = ctx;
    return tk_begin_work(&call->ctx, function);
}

tensork_status tk_expect_host(const tensork_context *ctx, const char *function) {
    if (tk_device_of(ctx) != TENSORK_DEVICE_HOST)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                       "ctx computes on a device, and this kernel runs only on the host");
    return TENSORK_OK;
}

tensork_status tk_call_begin(tk_call *call, tensork_context *ctx, const char *function,
                             const tk_operand *operands, int32_t count) {
    TK_TRY(first_status(operands, count));
    TK_TRY(tk_expect_host(ctx, function));
    return tk_call_begin_anywhere(call, ctx, function, operands, count, 0);
}

tensork_status tk_call_end(tk_call *call, tensork_status status) {
    if (status == TENSORK_OK)
        tk_count_writes(call->operands, call->count);
    tk_plans_enforce_bounds(call->ctx);
    tk_end_work(call->ctx);
    return status;
}

/* ---- Shapes and dtypes ---- */

tensork_status tk_expect_shape(const tk_call *call, int32_t operand, int32_t rank,
                               const int64_t *dims) {
    const tk_array *array = &call->arrays[operand];
    if (!tk_same_shape(array->rank, array->dims, rank, dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function, "%s has shape %s, expected %s",
                       call->operands[operand].name, tk_show_shape(array->rank, array->dims).text,
                       tk_show_shape(rank, dims).text);
    return TENSORK_OK;
}

tensork_status tk_expect_broadcast(const tk_call *call, int32_t operand, int32_t target) {
    const tk_array *array = &call->arrays[operand], *whole = &call->arrays[target];
    if (!tk_broadcasts_to(array->rank, array->dims, whole->rank, whole->dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "%s has shape %s, expected one that broadcasts to %s's %s",
                       call->operands[operand].name, tk_show_shape(array->rank, array->dims).text,
                       call->operands[target].name, tk_show_shape(whole->rank, whole->dims).text);
    return TENSORK_OK;
}

tensork_status tk_fail_dtype(const tk_call *call, int32_t operand, const char *expected) {
    return TK_FAIL(TENSORK_ERR_DTYPE, call->function, "%s is %s, expected %s",
                   call->operands[operand].name, tensork_dtype_name(call->arrays[operand].dtype),
                   expected);
}

/* ---- Staging ---- */

static void stored_dims(const tk_array *array, int64_t *dims) {
    for (int32_t axis = 0; axis < array->rank; axis++)
        dims[axis] = array->strides[axis] == 0 ? tk_min(array->dims[axis], 1) : array->dims[axis];
}

/* A row-major array like `model` in scratch, with unset elements. Broadcast axes stay broadcast. */
static tensork_status scratch_like(tensork_context *ctx, const tk_array *model, tk_array *result) {
    int64_t dims[TENSORK_MAX_RANK];
    stored_dims(model, dims);
    int64_t *strides = tk_scratch(ctx, sizeof dims);
    if (!strides)
        return TENSORK_ERR_MEMORY;
    char *first = tk_operand_scratch(ctx, tk_dense_strides(model->rank, dims, strides) *
                                              tk_width(model->dtype));
    for (int32_t axis = 0; axis < model->rank; axis++)
        strides[axis] = dims[axis] < model->dims[axis] ? 0 : strides[axis];
    *result = (tk_array){first, model->dims, strides, model->rank, model->dtype};
    return first ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

static tensork_status copy_stored(tensork_context *ctx, const tk_array *dst, const tk_array *src) {
    int64_t dims[TENSORK_MAX_RANK];
    stored_dims(dst, dims);
    tk_array stored_dst = *dst, stored_src = *src;
    stored_dst.dims = stored_src.dims = dims;
    return tk_submit_move(ctx, &stored_dst, &stored_src, TK_WITHIN);
}

tensork_status tk_call_isolate(tk_call *call, tk_access access) {
    call->access = access;
    for (int32_t out = call->count - 1; call->operands[out].role != TK_INPUT; out--) {
        for (int32_t in = 0; call->operands[in].role == TK_INPUT; in++) {
            if (!ranges_meet(call, in, out) || (call->arrays[in].first == call->arrays[out].first &&
                                                tk_may_coincide(call, in, out)))
                continue;
            const tk_array original = call->arrays[in];
            TK_TRY(scratch_like(call->ctx, &original, &call->arrays[in]));
            TK_TRY(copy_stored(call->ctx, &call->arrays[in], &original));
            call->extents[in].low = call->extents[in].high = 0; /* it meets nothing now */
        }
    }
    return TENSORK_OK;
}

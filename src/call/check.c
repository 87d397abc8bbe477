/* The checks that every kernel shares. */
#include "call/call.h"
#include "strided/view.h"

bool tk_may_overlap_itself(const tk_array *array) {
    tk_nest nest;
    tk_nest_init(&nest, array->rank, array->dims, 1, &array);
    return tk_nest_overlapping_step(&nest, 0) >= 0;
}

static tensork_status check_output(const tk_call *call, int32_t index, tk_role role) {
    const tk_array *array = &call->arrays[index];
    const char *name = tk_name_of(call, index);
    if (call->tensors[index]->flags & TENSORK_READONLY)
        return TK_FAIL(TENSORK_ERR_READONLY, call->function,
                       "%s is read-only, expected a writable tensor", name);
    if (!call->extents[index].is_dense && role != TK_ACCUMULATOR && tk_may_overlap_itself(array))
        return TK_FAIL(TENSORK_ERR_OVERLAP, call->function,
                       "%s has shape %s and strides %s, so it may overlap itself", name,
                       tk_show_shape(array->rank, array->dims).text,
                       tk_show_shape(array->rank, array->strides).text);
    for (int32_t other = call->inputs; other < index; other++)
        if (tk_extents_meet(&call->extents[index], &call->extents[other]))
            return TK_FAIL(TENSORK_ERR_OVERLAP, call->function,
                           "%s overlaps %s, expected separate outputs", name,
                           tk_name_of(call, other));
    return TENSORK_OK;
}

static bool may_be_on_host(const tk_call *call, int32_t index, tk_role role) {
    return role == TK_NUMBER || (call->kernel->domain == TK_ACROSS &&
                                 (index == 0 || call->tensors[0]->device != TENSORK_DEVICE_HOST));
}

static tensork_status check_operand(tk_call *call, int32_t index) {
    const tensork_tensor *x = call->tensors[index];
    const tk_role role = call->kernel->operands->list[index].role;
    call->extents[index] = (tk_extent){0};
    if (!x && role == TK_GRADIENT)
        return TENSORK_OK;
    TK_TRY(tk_check_layout(call->function, tk_name_of(call, index), x, &call->extents[index]));
    assert(x);
    if (x->device != TENSORK_DEVICE_HOST || !may_be_on_host(call, index, role))
        TK_TRY(
            tk_expect_device(call->function, tk_name_of(call, index), x, tk_device_of(call->ctx)));
    call->arrays[index] = tk_array_of(x, tk_operand(index));
    call->bindings.bases[TK_FIRST_OPERAND + index] = tk_address_of(x, &call->extents[index]);
    return index < call->inputs ? TENSORK_OK : check_output(call, index, role);
}

tensork_status tk_expect_host(const tensork_context *ctx, const char *function) {
    if (tk_device_of(ctx) != TENSORK_DEVICE_HOST)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, function,
                       "ctx computes on a device, and this call works only on the host");
    return TENSORK_OK;
}

tensork_status tk_check_call(tk_call *call, tensork_context *ctx, const tk_kernel *kernel,
                             const tensork_tensor *const *tensors, const void *arguments) {
    *call = (tk_call){.ctx = ctx,
                      .function = kernel->name,
                      .kernel = kernel,
                      .tensors = tensors,
                      .arguments = arguments,
                      .inputs = kernel->operands->inputs,
                      .count = kernel->operands->count,
                      .scalars = {TK_SCALARS, 0}};
    for (int32_t i = 0; i < call->count; i++)
        TK_TRY(tensors[i] ? tensors[i]->status : TENSORK_OK);
    if (kernel->domain == TK_HOST_ONLY)
        TK_TRY(tk_expect_host(ctx, kernel->name));
    for (int32_t i = 0; i < call->count; i++)
        TK_TRY(check_operand(call, i));
    return TENSORK_OK;
}

/* ---- Shapes and dtypes ---- */

tensork_status tk_expect_shape(const tk_call *call, int32_t operand, int32_t rank,
                               const int64_t *dims) {
    const tk_array *array = &call->arrays[operand];
    if (!tk_same_shape(array->rank, array->dims, rank, dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function, "%s has shape %s, expected %s",
                       tk_name_of(call, operand), tk_show_shape(array->rank, array->dims).text,
                       tk_show_shape(rank, dims).text);
    return TENSORK_OK;
}

tensork_status tk_expect_broadcast(const tk_call *call, int32_t operand, int32_t target) {
    const tk_array *array = &call->arrays[operand], *whole = &call->arrays[target];
    if (!tk_broadcasts_to(array->rank, array->dims, whole->rank, whole->dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "%s has shape %s, expected one that broadcasts to %s's %s",
                       tk_name_of(call, operand), tk_show_shape(array->rank, array->dims).text,
                       tk_name_of(call, target), tk_show_shape(whole->rank, whole->dims).text);
    return TENSORK_OK;
}

tensork_status tk_fail_dtype(const tk_call *call, int32_t operand, const char *expected) {
    return TK_FAIL(TENSORK_ERR_DTYPE, call->function, "%s is %s, expected %s",
                   tk_name_of(call, operand), tensork_dtype_name(call->arrays[operand].dtype),
                   expected);
}

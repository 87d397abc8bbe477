/* Keeping inputs safe from the outputs that overlap them. */
#include "call/call.h"

bool tk_same_layout(const tk_array *a, const tk_array *b) {
    if (tk_width(a->dtype) != tk_width(b->dtype) ||
        !tk_same_shape(a->rank, a->dims, b->rank, b->dims))
        return false;
    for (int32_t axis = 0; axis < a->rank; axis++)
        if (tk_step(a, axis) != tk_step(b, axis))
            return false;
    return true;
}

bool tk_start_together(const tk_call *call, int32_t a, int32_t b) {
    const uintptr_t *firsts = call->bindings.bases + TK_FIRST_OPERAND;
    return tk_extents_meet(&call->extents[a], &call->extents[b]) && firsts[a] == firsts[b];
}

/* An array that overlaps itself, as windows do, can have far more elements than bytes. */
static tensork_status stage_whole_range(tk_call *call, int32_t index) {
    tk_array *array = &call->arrays[index];
    const tk_extent *extent = &call->extents[index];
    const int64_t bytes = (int64_t)(extent->high - extent->low), stride = 1,
                  before = (int64_t)(call->bindings.bases[TK_FIRST_OPERAND + index] - extent->low);
    const tk_array range = {tk_past(array->first, -before), &bytes, &stride, 1, TENSORK_UINT8},
                   copy = {tk_reserve(call, bytes), &bytes, &stride, 1, TENSORK_UINT8};
    array->first = tk_past(copy.first, before);
    return tk_add_move(call, &copy, &range);
}

/* The copy is row-major, but broadcast axes stay broadcast. */
static tensork_status stage_elements(tk_call *call, int32_t index) {
    tk_array *array = &call->arrays[index];
    int64_t dims[TENSORK_MAX_RANK],
        *strides = tk_plan_memory(call, array->rank * (int64_t)sizeof *dims);
    if (!strides)
        return TENSORK_ERR_MEMORY;
    for (int32_t axis = 0; axis < array->rank; axis++)
        dims[axis] = array->strides[axis] == 0 ? 1 : array->dims[axis];
    const int64_t bytes = tk_dense_strides(array->rank, dims, strides) * tk_width(array->dtype);
    const tk_array stored = {array->first, dims, array->strides, array->rank, array->dtype},
                   copy = {tk_reserve(call, bytes), dims, strides, array->rank, array->dtype};
    TK_TRY(tk_add_move(call, &copy, &stored));
    for (int32_t axis = 0; axis < array->rank; axis++)
        strides[axis] = dims[axis] < array->dims[axis] ? 0 : strides[axis];
    array->first = copy.first;
    array->strides = strides;
    return TENSORK_OK;
}

static bool is_endangered(const tk_call *call, int32_t in, tk_access access) {
    for (int32_t out = call->inputs; out < call->count; out++)
        if (tk_extents_meet(&call->extents[in], &call->extents[out]) &&
            !(access == TK_IN_STEP && tk_start_together(call, in, out) &&
              tk_same_layout(&call->arrays[in], &call->arrays[out])))
            return true;
    return false;
}

tensork_status tk_isolate(tk_call *call, tk_access access) {
    for (int32_t in = 0; in < call->inputs; in++) {
        tk_extent *extent = &call->extents[in];
        if (!is_endangered(call, in, access))
            continue;
        const bool is_compact =
            extent->high - extent->low < (uint64_t)tk_stored_bytes(&call->arrays[in]);
        TK_TRY(is_compact ? stage_whole_range(call, in) : stage_elements(call, in));
        extent->low = extent->high = 0; /* it meets nothing now */
    }
    return TENSORK_OK;
}

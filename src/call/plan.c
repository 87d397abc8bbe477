/* Making a plan: its memory, its actions, its scratch and its DFTs. */
#include "call/cache.h"

void tk_start_plan(tk_call *call, tk_plan *plan) {
    *plan = (tk_plan){.machine = tk_machine_of(call->ctx), .arena.allocator = call->ctx->allocator};
    call->plan = plan;
    call->machine = call->bindings.machine = &plan->machine;
    call->next_action = &plan->actions;
    call->ctx->plans.plans_made++;
}

void tk_free_plan(const tk_plan *plan) {
    for (const tk_dft_use *use = plan->dfts; use; use = use->next)
        tk_release_dft(use->dft);
    tk_arena_free(plan->arena);
}

void *tk_plan_memory(tk_call *call, int64_t bytes) {
    if (call->is_public || bytes >= call->store_room)
        return tk_arena_take(&call->plan->arena, call->function, bytes);
    return tk_take_from_store(call, bytes);
}

void *tk_plan_copy(tk_call *call, const void *original, int64_t bytes) {
    void *copy = tk_plan_memory(call, bytes);
    return copy ? memcpy(copy, original, (size_t)bytes) : NULL;
}

tensork_status tk_add_action(tk_call *call, const tk_action *action, int64_t bytes) {
    tk_action *added = tk_plan_copy(call, action, bytes);
    if (!added)
        return TENSORK_ERR_MEMORY;
    added->next = NULL;
    call->plan->shortcut.run = NULL;
    *call->next_action = added;
    call->next_action = &added->next;
    return TENSORK_OK;
}

tk_location tk_borrow_scratch(tk_call *call, int32_t base, int64_t bytes) {
    const int64_t start = call->reserved[base == TK_DEVICE_SCRATCH];
    int64_t *needed =
        base == TK_SCRATCH ? &call->plan->scratch_bytes : &call->plan->device_scratch_bytes;
    *needed = tk_max(*needed, tk_aligned_size(tk_size_add(start, bytes)));
    return (tk_location){base, start};
}

tk_location tk_reserve(tk_call *call, int64_t bytes) {
    const bool is_on_device = call->ctx->device;
    const tk_location start =
        tk_borrow_scratch(call, is_on_device ? TK_DEVICE_SCRATCH : TK_SCRATCH, bytes);
    /* More could never be allocated, and the bound keeps later offsets from overflowing. */
    call->reserved[is_on_device] =
        tk_min(tk_aligned_size(tk_size_add(start.offset, bytes)), INT64_C(1) << 60);
    return start;
}

const tk_array *tk_reserve_like(tk_call *call, tk_shaped *shaped, const tk_array *model,
                                tensork_dtype dtype) {
    tk_array *array = tk_shape_like(shaped, model);
    array->dtype = dtype;
    array->first =
        tk_reserve(call, tk_size_mul(tk_dense_strides(array->rank, shaped->dims, shaped->strides),
                                     tk_width(dtype)));
    return array;
}

tensork_status tk_use_dft(tk_call *call, const tk_dft_order *order, const void **content) {
    tk_dft_use *use = tk_plan_memory(call, sizeof *use);
    if (!use)
        return TENSORK_ERR_MEMORY;
    TK_TRY(tk_find_dft(call->ctx, order, &use->dft));
    use->next = call->plan->dfts;
    call->plan->dfts = use;
    *content = use->dft->content;
    return TENSORK_OK;
}

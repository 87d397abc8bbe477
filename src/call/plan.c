/* Making a plan: its memory, its actions, its scratch and its DFTs. */
#include "call/call.h"

#include <inttypes.h>

void tk_start_plan(tk_call *call, tk_plan *plan) {
    *plan = (tk_plan){.machine = tk_machine_of(call->ctx), .arena.allocator = call->ctx->allocator};
    tk_extend_plan(call, plan, &plan->actions);
}

void tk_extend_plan(tk_call *call, tk_plan *plan, const tk_action **next_action) {
    call->plan = plan;
    call->machine = call->bindings.machine = &plan->machine;
    call->next_action = next_action;
}

void tk_free_plan(const tk_plan *plan) {
    for (const tk_dft_use *use = plan->dfts; use; use = use->next)
        tk_release_dft(use->dft);
    tk_arena_free(plan->arena);
}

void *tk_plan_memory(tk_call *call, int64_t bytes) {
    return tk_arena_take(&call->plan->arena, call->function, bytes);
}

void *tk_plan_copy(tk_call *call, const void *original, int64_t bytes) {
    void *copy = tk_plan_memory(call, bytes);
    return copy ? memcpy(copy, original, (size_t)bytes) : NULL;
}

tensork_status tk_add_action(tk_call *call, const tk_action *action, int64_t bytes) {
    assert(action->describe || call->ctx->device);
    tk_action *added = tk_plan_copy(call, action, bytes);
    if (!added)
        return TENSORK_ERR_MEMORY;
    added->next = NULL;
    added->function = call->function;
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
    call->reserved[is_on_device] =
        tk_min(tk_aligned_size(tk_size_add(start.offset, bytes)), TK_IMPOSSIBLE_BYTES);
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

void tk_describe_actions(const tk_action *action, tk_text *text) {
    for (; action; action = action->next) {
        tk_print(text, "\n%s: ", action->function);
        action->describe(action, text);
    }
}

void tk_describe_plan(const tk_plan *plan, tk_text *text) {
    tk_print(text, "%s, %" PRId64 " bytes of scratch", tk_isa_name(plan->machine.simd->isa),
             plan->scratch_bytes);
    tk_describe_actions(plan->actions, text);
}

/* ---- Shortcuts ---- */

tensork_status tk_run_shortcut(const tk_action *action, const tk_bindings *bindings) {
    const tk_shortcut_action *self = (const tk_shortcut_action *)action;
    return self->shortcut.run(self->shortcut.job, tk_address(bindings, self->src),
                              tk_address(bindings, self->dst), tk_address(bindings, self->scratch));
}

static bool is_start_of(tk_location location, int32_t base) {
    return location.base == base && location.offset == 0;
}

bool tk_find_shortcut(tk_plan *plan) {
    if (!plan->actions || plan->actions->next || plan->actions->run != tk_run_shortcut)
        return false;
    const tk_shortcut_action *only = (const tk_shortcut_action *)plan->actions;
    if (!is_start_of(only->src, TK_FIRST_OPERAND) ||
        !is_start_of(only->dst, TK_FIRST_OPERAND + 1) || !is_start_of(only->scratch, TK_SCRATCH))
        return false;
    plan->shortcut = only->shortcut;
    return true;
}

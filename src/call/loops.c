/* The loop engine, as an action of a plan. */
#include "call/call.h"

typedef struct loop_locations {
    tk_location scalars, operands[TK_MAX_OPERANDS];
} loop_locations;

typedef struct loop_action {
    tk_action action;
    loop_locations at;
    tk_location scratch;
    tk_loop_plan plan; /* last, so that only its axes in use are kept */
} loop_action;

static tensork_status run_loop(const tk_action *action, const tk_bindings *bindings) {
    const loop_action *self = (const loop_action *)action;
    char *firsts[TK_MAX_OPERANDS];
    for (int32_t i = 0; i < self->plan.count; i++)
        firsts[i] = tk_address(bindings, self->at.operands[i]);
    tk_run_loop(bindings->machine, &self->plan, firsts,
                (const double *)tk_address(bindings, self->at.scalars),
                tk_address(bindings, self->scratch));
    return TENSORK_OK;
}

/* Most loops have at most four operands, and finding four addresses is quicker than counting. */
static tensork_status run_one_block(const tk_action *action, const tk_bindings *bindings) {
    const loop_action *self = (const loop_action *)action;
    char *firsts[TK_MAX_OPERANDS];
    TK_UNROLL
    for (int32_t i = 0; i < TK_MAX_OPERANDS; i++)
        if (i < 4 || self->plan.count > 4)
            firsts[i] = tk_address(bindings, self->at.operands[i]);
    self->plan.kernel(&self->plan.block, firsts,
                      (const double *)tk_address(bindings, self->at.scalars));
    return TENSORK_OK;
}

static tensork_status run_by_lanes(const tk_action *action, const tk_bindings *bindings) {
    const loop_action *self = (const loop_action *)action;
    char *firsts[TK_LANE_OPERANDS];
    TK_UNROLL
    for (int32_t i = 0; i < TK_LANE_OPERANDS; i++) {
        const int32_t operand = (int32_t)tk_min(i, self->plan.inputs);
        firsts[i] =
            tk_address(bindings, self->at.operands[operand]) + self->plan.nest.origin[operand];
    }
    tk_run_lanes(bindings->machine, self->plan.lanes, firsts,
                 (const double *)tk_address(bindings, self->at.scalars));
    return TENSORK_OK;
}

static void describe_loop(const tk_action *action, tk_text *text) {
    tk_describe_loop(&((const loop_action *)action)->plan, text);
}

static tensork_status locate_loop(tk_call *call, const tk_loop *loop, loop_locations *at) {
    *at = (loop_locations){.scalars = call->scalars};
    for (int32_t i = 0; i < loop->count; i++)
        at->operands[i] = loop->arrays[i] ? loop->arrays[i]->first : tk_fixed(NULL);
    if (loop->takes_scalars)
        return TENSORK_OK;
    at->scalars = tk_fixed(tk_plan_copy(call, loop->scalars, sizeof loop->scalars));
    return at->scalars.offset ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

tensork_status tk_add_loop(tk_call *call, const tk_loop *loop) {
    if (call->ctx->device)
        return call->ctx->device->backend->add_loop(call, loop);
    loop_action added = {.action.describe = describe_loop};
    TK_TRY(locate_loop(call, loop, &added.at));
    TK_TRY(tk_plan_loop(call->machine, &added.plan, loop, &call->plan->arena, call->function));
    added.action.run = added.plan.lanes         ? run_by_lanes
                       : added.plan.is_one_call ? run_one_block
                                                : run_loop;
    added.scratch = tk_borrow_scratch(call, TK_SCRATCH, added.plan.sum_bytes);
    return tk_add_action(call, &added.action, tk_nest_end(&added.plan.nest) - (char *)&added);
}

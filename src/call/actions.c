/* The copy engine and the loop engine, as actions of a plan. */
#include "call/call.h"
#include "strided/copy/convert.h"
#include "strided/copy/move.h"

/* ---- Moves ---- */

typedef struct move_action {
    tk_action action;
    tk_location dst, src;
    tensork_dtype from; /* of a src of one element, which is converted only once; or 0 */
    tk_move_plan plan;  /* last, so that only its part in use is kept */
} move_action;

static tensork_status run_move(const tk_action *action, const tk_bindings *bindings) {
    const move_action *self = (const move_action *)action;
    tk_run_move(bindings->machine, &self->plan, tk_address(bindings, self->dst),
                tk_address(bindings, self->src));
    return TENSORK_OK;
}

static tensork_status run_fill(const tk_action *action, const tk_bindings *bindings) {
    const move_action *self = (const move_action *)action;
    double element[2];
    tk_convert(bindings->machine->simd, element, self->plan.layout.to,
               tk_address(bindings, self->src), self->from, 1);
    tk_run_move(bindings->machine, &self->plan, tk_address(bindings, self->dst),
                (const char *)element);
    return TENSORK_OK;
}

static void describe_move(const tk_action *action, tk_text *text) {
    const move_action *self = (const move_action *)action;
    tk_print(text, self->dst.base == TK_SCRATCH ? "to scratch, " : "");
    tk_describe_move(&self->plan, text);
}

tensork_status tk_add_move(tk_call *call, const tk_array *dst, const tk_array *src) {
    if (tk_count(dst->rank, dst->dims) == 0)
        return TENSORK_OK;
    if (!tk_is_on_host(call, dst->first) || !tk_is_on_host(call, src->first))
        return call->ctx->device->backend->add_move(call, dst, src);
    const bool fills = src->dtype != dst->dtype && tk_count(src->rank, src->dims) == 1;
    move_action move;
    move.action = (tk_action){fills ? run_fill : run_move, .describe = describe_move};
    move.dst = dst->first;
    move.src = src->first;
    move.from = src->dtype;
    tk_plan_move(call->machine, &move.plan, dst, fills ? &(tk_array){.dtype = dst->dtype} : src);
    return tk_add_action(call, &move.action, tk_move_plan_end(&move.plan) - (char *)&move);
}

tensork_status tk_add_zeros(tk_call *call, const tk_array *dst) {
    static const double zero[2];
    return tk_add_move(call, dst, &(tk_array){tk_fixed(zero), .dtype = dst->dtype});
}

/* ---- Loops ---- */

typedef struct loop_action {
    tk_action action;
    tk_location operands[TK_MAX_OPERANDS], scratch;
    bool takes_scalars;
    double scalars[2];
    tk_loop_plan plan; /* last, so that only its axes in use are kept */
} loop_action;

static tensork_status run_loop(const tk_action *action, const tk_bindings *bindings) {
    const loop_action *self = (const loop_action *)action;
    char *firsts[TK_MAX_OPERANDS];
    for (int32_t i = 0; i < self->plan.count; i++)
        firsts[i] = tk_address(bindings, self->operands[i]);
    const double *scalars =
        self->takes_scalars ? (const double *)bindings->bases[TK_SCALARS] : self->scalars;
    if (self->plan.is_one_call)
        self->plan.kernel(&self->plan.block, firsts, scalars);
    else
        tk_run_loop(bindings->machine, &self->plan, firsts, scalars,
                    tk_address(bindings, self->scratch));
    return TENSORK_OK;
}

tensork_status tk_add_loop(tk_call *call, const tk_loop *loop) {
    if (call->ctx->device)
        return call->ctx->device->backend->add_loop(call, loop);
    loop_action added = {{run_loop, NULL, NULL},
                         .takes_scalars = loop->takes_scalars,
                         .scalars = {loop->scalars[0], loop->scalars[1]}};
    for (int32_t i = 0; i < loop->count; i++)
        added.operands[i] = loop->arrays[i] ? loop->arrays[i]->first : tk_fixed(NULL);
    tk_plan_loop(call->machine, &added.plan, loop);
    added.scratch = tk_borrow_scratch(call, TK_SCRATCH, added.plan.sum_bytes);
    return tk_add_action(call, &added.action, tk_nest_end(&added.plan.nest) - (char *)&added);
}

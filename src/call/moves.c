/* The copy engine, as an action of a plan. */
#include "call/call.h"
#include "strided/copy/convert.h"
#include "strided/copy/move.h"

typedef struct move_action {
    tk_action action;
    tk_location dst, src, scratch;
    tensork_dtype from; /* of a src of one element, which is converted only once; or 0 */
    tk_move_plan plan;  /* last, so that only its part in use is kept */
} move_action;

static tensork_status run_move(const tk_action *action, const tk_bindings *bindings) {
    const move_action *self = (const move_action *)action;
    tk_run_move(bindings->machine, &self->plan, tk_address(bindings, self->dst),
                tk_address(bindings, self->src), tk_address(bindings, self->scratch));
    return TENSORK_OK;
}

static tensork_status run_fill(const tk_action *action, const tk_bindings *bindings) {
    const move_action *self = (const move_action *)action;
    double element[2];
    tk_convert(bindings->machine->simd, element, self->plan.to, tk_address(bindings, self->src),
               self->from, 1);
    tk_run_move(bindings->machine, &self->plan, tk_address(bindings, self->dst),
                (const char *)element, NULL);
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
    if (src->dtype == dst->dtype && tk_count(dst->rank, dst->dims) <= TK_MOST_LISTED)
        return tk_add_listed_move(call, dst, src);
    const bool fills = src->dtype != dst->dtype && tk_count(src->rank, src->dims) == 1;
    move_action move;
    move.action = (tk_action){fills ? run_fill : run_move, .describe = describe_move};
    move.dst = dst->first;
    move.src = src->first;
    move.from = src->dtype;
    /* A device's moves borrow the host's scratch for their operands. */
    TK_TRY(tk_plan_move(call->machine, &move.plan, dst,
                        fills ? &(tk_array){.dtype = dst->dtype} : src,
                        call->ctx->device ? NULL : &call->plan->arena, call->function));
    move.scratch = tk_borrow_scratch(call, TK_SCRATCH, tk_move_scratch_bytes(&move.plan));
    return tk_add_action(call, &move.action, tk_nest_end(&move.plan.nest) - (char *)&move);
}

tensork_status tk_add_zeros(tk_call *call, const tk_array *dst) {
    static const double zero[2];
    return tk_add_move(call, dst, &(tk_array){tk_fixed(zero), .dtype = dst->dtype});
}

/* The copy engine and the loop engine, as actions of a plan. */
#include "call/call.h"
#include "strided/copy/convert.h"
#include "strided/copy/move.h"

/* ---- Moves ---- */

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

/* For so few elements, nothing beats a list of where each goes. */
enum { MOST_LISTED = 32 };

typedef struct listed_move {
    tk_action action;
    tk_location dst, src;
    int64_t count, width;
    int64_t offsets[MOST_LISTED][2]; /* last, so that only those in use are kept */
} listed_move;

TK_INLINE void copy_listed(const listed_move *self, char *dst, const char *src, size_t width) {
    for (const int64_t(*at)[2] = self->offsets, (*end)[2] = at + self->count; at < end; at++)
        memcpy(dst + (*at)[TK_DST], src + (*at)[TK_SRC], width);
}

static tensork_status run_listed(const tk_action *action, const tk_bindings *bindings) {
    const listed_move *self = (const listed_move *)action;
    char *dst = tk_address(bindings, self->dst), *src = tk_address(bindings, self->src);
    switch (self->width) {
    case 1: copy_listed(self, dst, src, 1); break;
    case 2: copy_listed(self, dst, src, 2); break;
    case 4: copy_listed(self, dst, src, 4); break;
    case 8: copy_listed(self, dst, src, 8); break;
    default: copy_listed(self, dst, src, 16);
    }
    return TENSORK_OK;
}

static void describe_listed(const tk_action *action, tk_text *text) {
    tk_print(text, "copy of %d pieces, from a list", (int)((const listed_move *)action)->count);
}

/* Adjacent elements go together, in pieces of up to 16 bytes. */
static tensork_status add_listed(tk_call *call, const tk_array *dst, const tk_array *src) {
    listed_move move = {{.run = run_listed, .describe = describe_listed},
                        dst->first,
                        src->first,
                        .width = tk_width(dst->dtype)};
    tk_nest nest;
    tk_nest_init(&nest, dst->rank, dst->dims, 2, (const tk_array *[]){dst, src});
    tk_nest_simplify(&nest, TK_DST);
    for (tk_axis *run = nest.axes; nest.rank > 0 && move.width < 16 && run->length % 2 == 0 &&
                                   run->step[TK_DST] == move.width &&
                                   run->step[TK_SRC] == move.width;) {
        move.width *= 2;
        *run = (tk_axis){run->length / 2, {move.width, move.width}};
    }
    tk_cursor at;
    tk_cursor_start(&at, &nest, 0, 0);
    do {
        for (int side = TK_DST; side <= TK_SRC; side++)
            move.offsets[move.count][side] = nest.origin[side] + at.offset[side];
        move.count++;
    } while (tk_cursor_next(&at));
    return tk_add_action(call, &move.action, (char *)(move.offsets + move.count) - (char *)&move);
}

tensork_status tk_add_move(tk_call *call, const tk_array *dst, const tk_array *src) {
    if (tk_count(dst->rank, dst->dims) == 0)
        return TENSORK_OK;
    if (!tk_is_on_host(call, dst->first) || !tk_is_on_host(call, src->first))
        return call->ctx->device->backend->add_move(call, dst, src);
    if (src->dtype == dst->dtype && tk_count(dst->rank, dst->dims) <= MOST_LISTED)
        return add_listed(call, dst, src);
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

/* ---- Loops ---- */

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

static tensork_status add_each_output(tk_call *call, const tk_loop *loop) {
    for (int32_t output = loop->inputs; output < loop->count; output++) {
        const tk_loop single = tk_loop_for_output(loop, output);
        if (single.arrays[output])
            TK_TRY(tk_add_loop(call, &single));
    }
    return TENSORK_OK;
}

tensork_status tk_add_loop(tk_call *call, const tk_loop *loop) {
    if (call->ctx->device)
        return call->ctx->device->backend->add_loop(call, loop);
    if (tk_wants_outputs_apart(loop))
        return add_each_output(call, loop);
    loop_action added = {.action.describe = describe_loop};
    TK_TRY(locate_loop(call, loop, &added.at));
    TK_TRY(tk_plan_loop(call->machine, &added.plan, loop, &call->plan->arena, call->function));
    added.action.run = added.plan.is_one_call ? run_one_block : run_loop;
    added.scratch = tk_borrow_scratch(call, TK_SCRATCH, added.plan.sum_bytes);
    return tk_add_action(call, &added.action, tk_nest_end(&added.plan.nest) - (char *)&added);
}

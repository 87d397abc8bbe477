/* The actions of an exchange: packing the old block or a chunk of it, and sending. */
#include "mpi/steps.h"

static tk_array array_in(const tk_bindings *bindings, const tk_local_block *block) {
    return tk_array_at(block, tk_fixed(tk_address(bindings, tk_start_of(block->store))));
}

typedef struct packing {
    tk_action action;
    const tk_exchange_step *step;
    tk_local_block part;
    int32_t axis;
} packing;

/* Each chunk has other shares of the pieces, so its moves are worked out as it comes. */
static tensork_status run_packing(const tk_action *action, const tk_bindings *bindings) {
    const packing *self = (const packing *)action;
    const tk_exchange *exchange = &self->step->exchange;
    const tk_array part = array_in(bindings, &self->part),
                   dst = array_in(bindings, &self->step->dst);
    const tk_location packed = tk_fixed(tk_address(bindings, tk_start_of(self->step->packed)));
    const int64_t start = (int64_t)bindings->bases[TK_FIRST_OPERAND + TK_CHUNK_START],
                  block_bytes =
                      tk_count(part.rank, exchange->blocks[TK_SRC].lengths) * tk_width(dst.dtype);
    tk_packing move;
    for (int64_t i = 0; i < exchange->piece_count; i++)
        if (tk_find_packing(exchange, &exchange->pieces[i], &part, self->axis, start, packed, &dst,
                            &move))
            tk_core()->move(bindings->machine, &move.to, &move.from, block_bytes);
    return TENSORK_OK;
}

static void describe_packing(const tk_action *action, tk_text *text) {
    tk_core()->print(text, "packing of %d messages",
                     (int)((const packing *)action)->step->exchange.piece_count);
}

tensork_status tk_add_packing(tk_call *call, const tk_exchange_step *step,
                              const tk_local_block *block) {
    const tk_exchange *exchange = &step->exchange;
    const tk_array whole = tk_array_at(block, tk_start_of(block->store)),
                   dst = tk_array_at(&step->dst, tk_start_of(step->dst.store));
    tk_packing move;
    for (int64_t i = 0; i < exchange->piece_count; i++)
        if (tk_find_packing(exchange, &exchange->pieces[i], &whole, 0, 0, tk_start_of(step->packed),
                            &dst, &move))
            TK_TRY(tk_core()->add_move(call, &move.to, &move.from));
    return TENSORK_OK;
}

tensork_status tk_add_chunk_packing(tk_call *call, const tk_exchange_step *step,
                                    const tk_local_block *part, int32_t axis) {
    const packing self = {{.run = run_packing, .describe = describe_packing}, step, *part, axis};
    return tk_core()->add_action(call, &self.action, sizeof self);
}

typedef struct sending {
    tk_action action;
    const tk_exchange_step *step;
} sending;

static tensork_status run_sending(const tk_action *action, const tk_bindings *bindings) {
    const tk_exchange_step *step = ((const sending *)action)->step;
    const tk_array dst = array_in(bindings, &step->dst);
    return tk_run_exchange(bindings->machine, action->function, &step->exchange,
                           tk_address(bindings, tk_start_of(step->packed)), &dst);
}

static void describe_sending(const tk_action *action, tk_text *text) {
    tk_core()->print(text, "exchange among %d processes",
                     ((const sending *)action)->step->exchange.group.size);
}

tensork_status tk_add_sending(tk_call *call, const tk_exchange_step *step) {
    const sending self = {{.run = run_sending, .describe = describe_sending}, step};
    return tk_core()->add_action(call, &self.action, sizeof self);
}

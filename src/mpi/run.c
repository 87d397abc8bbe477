/* Runs the prepared steps. */
#include "mpi/steps.h"

static char *address_of(const tk_mpi_steps *steps, const tk_call *call, tk_store store) {
    return tk_address(&call->bindings, steps->stores[store]);
}

static tk_array array_of(const tk_mpi_steps *steps, const tk_call *call,
                         const tk_held_block *block) {
    return tk_array_at(block, tk_fixed(address_of(steps, call, block->store)));
}

static tensork_status transform(const tk_call *call, const tk_action *actions, tk_location src,
                                tk_location dst) {
    tk_bindings bindings = call->bindings;
    bindings.bases[TK_FIRST_OPERAND + TK_IN] = (uintptr_t)tk_fixed_address(src);
    bindings.bases[TK_FIRST_OPERAND + TK_OUT] = (uintptr_t)tk_fixed_address(dst);
    return tk_run_actions(actions, &bindings);
}

static tensork_status transform_and_pack(const tk_mpi_steps *steps, const tk_call *call,
                                         const tk_mpi_step *step) {
    const tk_chunking *chunks = &step->chunks;
    const tk_array src = array_of(steps, call, &step->blocks[TK_SRC]),
                   dst = array_of(steps, call, &step->blocks[TK_DST]);
    const int32_t axis = chunks->axis;
    const int64_t whole = chunks->result.dims[axis];
    for (int64_t start = 0; start < src.dims[axis]; start += whole) {
        tk_held_block block = chunks->result;
        block.dims[axis] = tk_min(whole, src.dims[axis] - start);
        const tk_array chunk = array_of(steps, call, &block);
        TK_TRY(transform(call, chunks->actions[block.dims[axis] < whole],
                         tk_past(src.first, start * tk_step(&src, axis)), chunk.first));
        tk_pack(call, &step->exchange, &chunk, axis, start, address_of(steps, call, step->packed),
                &dst);
    }
    return TENSORK_OK;
}

static tensork_status run_step(const tk_mpi_steps *steps, const tk_call *call,
                               const tk_mpi_step *step) {
    const tk_array src = array_of(steps, call, &step->blocks[TK_SRC]),
                   dst = array_of(steps, call, &step->blocks[TK_DST]);
    if (step->kind == TK_STEP_TRANSFORM)
        return transform(call, step->actions, src.first, dst.first);
    if (step->kind == TK_STEP_COPY) {
        tk_core()->move(call->machine, &dst, &src, 0);
        return TENSORK_OK;
    }
    char *packed = address_of(steps, call, step->packed);
    if (step->chunks.actions[0])
        TK_TRY(transform_and_pack(steps, call, step));
    else
        tk_pack(call, &step->exchange, &src, 0, 0, packed, &dst);
    return tk_run_exchange(call, &step->exchange, packed, &dst);
}

tensork_status tk_run_steps(const tk_mpi_steps *steps, const tk_call *call) {
    TK_TRY(tk_run_actions(call->plan->actions, &call->bindings));
    for (int32_t i = 0; i < steps->count; i++)
        TK_TRY(run_step(steps, call, &steps->steps[i]));
    return TENSORK_OK;
}

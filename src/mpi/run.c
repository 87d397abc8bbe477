/* Runs the prepared steps. */
#include "mpi/steps.h"

static tk_array array_of(const tk_mpi_steps *steps, const tk_held_block *block) {
    return tk_array_at(block, steps->stores[block->store]);
}

static void transform_and_pack(const tk_mpi_steps *steps, const tensork_context *ctx,
                               const tk_mpi_step *step) {
    const tk_chunking *chunks = &step->chunks;
    const tk_array src = array_of(steps, &step->blocks[TK_SRC]),
                   dst = array_of(steps, &step->blocks[TK_DST]);
    const int32_t axis = chunks->axis;
    const int64_t whole = chunks->result.dims[axis];
    for (int64_t start = 0; start < src.dims[axis]; start += whole) {
        tk_held_block block = chunks->result;
        block.dims[axis] = tk_min(whole, src.dims[axis] - start);
        const tk_array chunk = array_of(steps, &block);
        tensork_private_fft_services()->run(ctx, chunks->plans[block.dims[axis] < whole],
                                            src.first + start * tk_step(&src, axis), &chunk,
                                            steps->fft_scratch);
        tk_pack(ctx, &step->exchange, &chunk, axis, start, steps->stores[step->packed], &dst);
    }
}

static tensork_status run_step(const tk_mpi_steps *steps, const tensork_context *ctx,
                               const tk_mpi_step *step) {
    const tk_array src = array_of(steps, &step->blocks[TK_SRC]),
                   dst = array_of(steps, &step->blocks[TK_DST]);
    if (step->kind == TK_STEP_EXCHANGE) {
        if (step->chunks.plans[0])
            transform_and_pack(steps, ctx, step);
        else
            tk_pack(ctx, &step->exchange, &src, 0, 0, steps->stores[step->packed], &dst);
        return tk_run_exchange(ctx, &step->exchange, steps->stores[step->packed], &dst);
    }
    if (step->kind == TK_STEP_COPY)
        tk_core()->move(ctx, &dst, &src);
    else if (step->plan)
        tensork_private_fft_services()->run(ctx, step->plan, src.first, &dst, steps->fft_scratch);
    else
        tk_core()->fill(ctx, &dst, 0);
    return TENSORK_OK;
}

tensork_status tk_run_steps(const tk_mpi_steps *steps, const tensork_context *ctx) {
    for (int32_t i = 0; i < steps->count; i++)
        TK_TRY(run_step(steps, ctx, &steps->steps[i]));
    return TENSORK_OK;
}

/* Where a loop goes by lanes: as a whole, or to fill and empty its buffers. */
#include "strided/loop/parts.h"

/* In a row of fewer elements, keeping an input in a register does not repay the set-up. */
enum { LONG_ROW = 512 };

/* Lanes take as long to set up as the plain kernels take for this many short rows. */
enum { MOST_PLAIN_ROWS = 8 };

static tk_lane_fn kernel_for(const tk_lane_kernels *kernels, tk_formula formula) {
    switch (formula) {
    case TK_LERP: return kernels->lerp;
    case TK_AXPBY: return kernels->axpby;
    case TK_MUL: return kernels->mul;
    case TK_COMPLEX_MUL: return kernels->complex_mul;
    default: return NULL;
    }
}

/* The plain kernels are the fastest on a few rows of adjacent elements. */
static bool suits_plain_kernels(const tk_nest *nest, int64_t width) {
    const bool is_short = tk_nest_count(nest, 0) < LONG_ROW;
    for (int32_t i = 0; i < nest->operands; i++)
        if (nest->axes->step[i] != width && !(nest->axes->step[i] == 0 && is_short))
            return false;
    return tk_nest_count(nest, 2) == 1 && tk_nest_count(nest, 1) <= MOST_PLAIN_ROWS;
}

tensork_status tk_try_lanes(tk_lane_planning with, tk_loop_plan *plan, const tk_loop *loop) {
    const tensork_dtype working = tk_floating_dtype(loop->is_double, loop->is_complex);
    tk_lane_request request = {
        &plan->nest,
        kernel_for(tk_lane_kernels_for(with.machine->simd, loop->is_double), loop->formula),
        .is_in_place = !loop->is_apart};
    if (!request.kernel || !tk_moves_along_every_axis(&plan->nest, loop->inputs))
        return TENSORK_OK;
    for (int32_t i = 0; i < loop->count; i++) {
        if (!loop->arrays[i] ||
            !tk_needs_no_conversion(loop->arrays[i]->dtype, working,
                                    i < loop->inputs && (loop->both_parts >> i & 1)))
            return TENSORK_OK;
        request.widths[i] = tk_width(loop->arrays[i]->dtype);
    }
    if (suits_plain_kernels(&plan->nest, tk_width(working)) ||
        (request.is_in_place && loop->formula == TK_LERP &&
         plan->nest.axes->length >= LONG_ROW / 4))
        return TENSORK_OK;
    return tk_plan_lanes(with.machine, &request, with.arena, with.function, &plan->lanes);
}

tensork_status tk_plan_lane_copies(tk_lane_planning with, tk_loop_plan *plan) {
    if (!plan->is_joined || plan->block_rows < 2 || plan->block_columns < plan->nest.axes->length)
        return TENSORK_OK;
    for (int32_t i = 0; i < plan->count; i++) {
        tk_loop_operand *operand = &plan->operands[i];
        const tk_block_copy copy = {.nest = &plan->nest,
                                    .operand = i,
                                    .last_axis = plan->row_axis,
                                    .length = plan->block_rows,
                                    .dtype = operand->dtype,
                                    .buffer_dtype = operand->kernel_dtype,
                                    .fills = i < plan->inputs};
        if (operand->route == TK_STAGED && !operand->repeats && !operand->may_stream &&
            tk_needs_no_conversion(operand->dtype, operand->kernel_dtype,
                                   i < plan->inputs && operand->both_parts))
            TK_TRY(tk_plan_block_copy(with, &copy, &operand->copy));
    }
    return TENSORK_OK;
}

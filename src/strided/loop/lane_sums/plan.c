/* Plans sums by lanes: whether they suit a loop, and the steps of their walk. The route decides the
 * order of additions, so it depends on shapes and strides alone. */
#include "strided/loop/lane_sums/lane_sums.h"

enum {
    FEWEST_ELEMENTS = 256, /* that repay the set-up */
    /* The rest say where blocks are better. */
    LONG_ROW_BYTES = 512,
    MANY_ROWS = 64,
    STREAMED_BYTES = 16 * TK_MIB /* of outputs; a route cannot depend on the size of the cache */
};

typedef struct planner {
    tk_loop_plan *plan;
    const tk_loop *loop;
    tk_lane_items items;
    tk_lane_pattern patterns[TK_MAX_OPERANDS];
    int32_t stored_outputs; /* which have no sums */
    tk_tiled_loop tiled;
} planner;

/* ---- Whether lanes suit a loop ---- */

static bool has_kernel(tk_formula formula) {
    return formula == TK_MUL || formula == TK_MUL_GRAD || formula == TK_COMPLEX_MUL ||
           formula == TK_COMPLEX_MUL_GRAD || formula == TK_LERP_GRAD;
}

static bool suits_operands(const tk_loop_plan *plan, const tk_loop *loop) {
    const tensork_dtype working = tk_floating_dtype(loop->is_double, loop->is_complex);
    bool has_sums = false;
    for (int32_t i = 0; i < loop->count; i++) {
        if (!loop->arrays[i])
            continue;
        if (!tk_needs_no_conversion(loop->arrays[i]->dtype, working, loop->both_parts >> i & 1))
            return false;
        has_sums |= i >= loop->inputs && !tk_moves_along_every_axis(&plan->nest, i);
    }
    return has_sums && has_kernel(loop->formula) && loop->is_apart &&
           tk_nest_count(&plan->nest, 0) >= FEWEST_ELEMENTS;
}

/* An output's pattern is that of its accumulators, which are dense in the order of the walk. An
 * input that is absent reads a tile of zeros. */
static void fill_tile(planner *p) {
    const tk_loop *loop = p->loop;
    const int64_t working_width = tk_width(tk_floating_dtype(loop->is_double, loop->is_complex));
    tk_nest nest = p->plan->nest;
    int64_t widths[TK_MAX_OPERANDS];
    for (int32_t i = 0; i < loop->count; i++) {
        widths[i] = loop->arrays[i] ? tk_width(loop->arrays[i]->dtype) : working_width;
        int64_t dense_step = widths[i];
        for (tk_axis *axis = nest.axes; axis < nest.axes + nest.rank; axis++) {
            if (!loop->arrays[i] || (i >= loop->inputs && axis->step[i] != 0)) {
                axis->step[i] = dense_step;
                dense_step *= axis->length;
            }
        }
    }
    p->items = tk_fill_lanes(p->patterns, &nest, widths, working_width, TK_TILE_BYTES);
}

/* Whether an output's elements lie as a halved tile has them, so that one store can write them. */
static bool is_dense_in_tile(const planner *p, int32_t operand) {
    assert(p->loop->arrays[operand]);
    int64_t dense_step = tk_width(p->loop->arrays[operand]->dtype);
    for (int32_t axis = 0; axis < p->items.axes + (p->items.count > 1); axis++) {
        const tk_axis *a = &p->plan->nest.axes[axis];
        if (a->step[operand] != 0 && a->step[operand] != dense_step)
            return false;
        dense_step *= a->step[operand] != 0 ? a->length : 1;
    }
    return true;
}

/* Finds which outputs have sums. Returns false if another could not be stored. */
static bool sort_outputs(planner *p) {
    const tk_loop *loop = p->loop;
    for (int32_t i = loop->inputs; i < loop->count; i++) {
        if (!loop->arrays[i])
            continue;
        const bool has_sums = !tk_moves_along_every_axis(&p->plan->nest, i) ||
                              p->patterns[i].span < p->items.count * p->items.words;
        if (!has_sums && !is_dense_in_tile(p, i))
            return false;
        p->tiled.outputs[i - loop->inputs].has_sums = has_sums;
        p->stored_outputs += !has_sums;
    }
    return true;
}

/* Whether an output's only sums are over the few channels of each pixel. */
static bool sums_channels(const tk_nest *nest, int32_t operand) {
    for (int32_t axis = 1; axis < nest->rank; axis++)
        if (nest->axes[axis].step[operand] == 0)
            return false;
    return nest->axes->length <= TK_MAX_CHANNELS;
}

/* Blocks are better at adding many long rows into one, if they have no other output to look after.
 * Where most outputs have no sums, blocks can stream them, can fill their vectors better, and have
 * loops of their own for channels, which narrow vectors are slow to halve. */
static bool suits_blocks(const planner *p) {
    const tk_nest *nest = &p->plan->nest;
    const int64_t width = tk_width(tk_floating_dtype(p->loop->is_double, p->loop->is_complex));
    if (p->loop->count == p->loop->inputs + 1)
        return nest->axes[0].length >= LONG_ROW_BYTES / width &&
               nest->axes[0].step[p->loop->inputs] != 0 &&
               nest->axes[1].step[p->loop->inputs] == 0 && nest->axes[1].length > MANY_ROWS;
    int32_t summed_outputs = 0;
    bool has_channels = false;
    for (int32_t output = 0; output < TK_MAX_OUTPUTS; output++) {
        if (p->tiled.outputs[output].has_sums) {
            summed_outputs++;
            has_channels |= sums_channels(nest, p->loop->inputs + output);
        }
    }
    return p->stored_outputs > summed_outputs &&
           (has_channels || tk_nest_count(nest, 0) >= STREAMED_BYTES / width / p->stored_outputs ||
            p->items.count * p->items.words < TK_MOST_WORDS * 3 / 4);
}

/* ---- The plan ---- */

/* Returns false if some ISA could not load the tiles. */
static bool plan_tiles(const planner *p, int64_t vector_bytes, tk_lane_sum_plan *s) {
    const tk_loop *loop = p->loop;
    const int32_t last_items = (int32_t)(p->plan->nest.axes[p->items.axes].length % p->items.count),
                  element_words = (int32_t)tk_reals_in(loop->is_double ? 2 : 1, loop->is_complex),
                  lanes = p->items.count * p->items.words;
    for (int32_t output = 0; output < TK_MAX_OUTPUTS; output++)
        if (p->tiled.outputs[output].has_sums)
            tk_plan_halvings(&s->slots[output], &p->patterns[loop->inputs + output], lanes);
    (void)tk_plan_tile(&s->last_tile, p->patterns, loop->inputs, last_items * p->items.words,
                       element_words, vector_bytes);
    return tk_plan_tile(&s->whole_tile, p->patterns, loop->inputs, lanes, element_words,
                        vector_bytes);
}

/* Every sum gets accumulators for now. Slabs keep the tiles whole. */
static void route_and_cut(const planner *p) {
    tk_loop_plan *plan = p->plan;
    for (int32_t i = 0; i < plan->count; i++) {
        const bool has_sums = i >= plan->inputs && p->tiled.outputs[i - plan->inputs].has_sums;
        if (p->loop->arrays[i])
            plan->operands[i] = (tk_loop_operand){has_sums ? TK_SUMMED : TK_DIRECT,
                                                  .dtype = p->loop->arrays[i]->dtype};
    }
    plan->is_joined = true;
    plan->row_axis = p->items.axes;
    plan->block_rows = p->items.count;
    tk_cut_slabs(plan);
}

static void describe_tiled_loop(planner *p, const tk_lane_sum_plan *s) {
    const tk_loop_plan *plan = p->plan;
    tk_tiled_loop *tiled = &p->tiled;
    tk_nest *tiles = &tiled->tiles;
    *tiles = (tk_nest){.rank = plan->nest.rank - p->items.axes, .operands = plan->count};
    memcpy(tiles->axes, plan->nest.axes + p->items.axes, (size_t)tiles->rank * sizeof(tk_axis));
    tiles->axes[plan->slab_axis - p->items.axes].length = plan->slab_length;
    tiles->axes->length = tk_ceil_div(tiles->axes->length, p->items.count);
    if (tiles->rank < 2)
        tk_nest_insert_axis(tiles, 1);
    tiled->inputs = plan->inputs;
    tiled->has_last_tile = s->last_tile.part_count > 0;
    for (int32_t i = 0; i < plan->count; i++) {
        tiles->axes->step[i] *= p->items.count;
        if (p->loop->arrays[i] && tk_moves_along_every_axis(&plan->nest, i)) {
            tiled->full_operands++;
            tiled->full_bytes = tk_size_add(tiled->full_bytes, tk_stored_bytes(p->loop->arrays[i]));
        }
        if (plan->operands[i].route != TK_SUMMED)
            continue;
        tk_tiled_output *output = &tiled->outputs[i - plan->inputs];
        output->halvings = s->slots[i - plan->inputs].halving_count;
        output->words = p->patterns[i].span;
        output->may_be_direct = is_dense_in_tile(p, i) &&
                                (plan->slabs == 1 || plan->nest.axes[plan->slab_axis].step[i] != 0);
    }
}

/* Sets the steps that lead through an operand, or through its slots. From `steady_axis` on, it
 * stays in place from one chunk to the next. */
static void set_steps(tk_lane_sum_plan *s, const tk_nest *tiles, int32_t operand,
                      int32_t steady_axis) {
    for (int32_t axis = 0; axis < steady_axis; axis++)
        if (s->axes[axis].chunk < tiles->axes[axis].length)
            s->axes[axis].steps[operand] =
                (ptrdiff_t)(s->axes[axis].chunk * tiles->axes[axis].step[operand]);
    s->layout.column_steps[operand] = (ptrdiff_t)tiles->axes[s->column_axis].step[operand];
    s->layout.row_steps[operand] = (ptrdiff_t)tiles->axes[s->row_axis].step[operand];
}

/* Slots are dense in the order of the axes. */
static void lay_out_slots(planner *p, const tk_slot_reach *reach, int32_t output,
                          tk_lane_sum_plan *s) {
    const int32_t operand = p->plan->inputs + output;
    tk_nest *tiles = &p->tiled.tiles;
    s->slots[output].reach = *reach;
    int64_t slot_step = TK_TILE_BYTES;
    for (int32_t axis = 0; axis < s->rank; axis++) {
        int64_t *step = &tiles->axes[axis].step[operand];
        if (*step != 0) {
            *step = slot_step;
            slot_step *= axis < reach->axis ? tiles->axes[axis].length : s->axes[axis].chunk;
        }
        s->axes[axis].slot_steps[output] = (ptrdiff_t)*step;
    }
    set_steps(s, tiles, operand, reach->axis);
    if (reach->queued_rows > 0)
        s->layout.row_steps[operand] = (ptrdiff_t)(TK_TILE_BYTES / reach->queued_rows);
    s->layout.added |= 1U << output;
}

static void lay_out_walk(planner *p, tk_lane_sum_plan *s) {
    const tk_plane_choice chosen = tk_choose_plane(&p->tiled);
    s->column_axis = chosen.column_axis;
    s->row_axis = chosen.row_axis;
    for (int32_t axis = 0; axis < s->rank; axis++)
        s->axes[axis] = (tk_tile_axis){.chunk = tk_chunk_along(&chosen, axis)};
    for (int32_t i = 0; i < p->plan->count; i++) {
        const int32_t output = i - p->plan->inputs;
        const bool has_sums = p->plan->operands[i].route == TK_SUMMED;
        if (has_sums && chosen.slots[output].reach.count > 0)
            lay_out_slots(p, &chosen.slots[output].reach, output, s);
        else
            set_steps(s, &p->tiled.tiles, i, s->rank);
        if (has_sums && s->layout.column_steps[i] == 0)
            s->layout.held |= 1U << output;
        if (has_sums && chosen.slots[output].is_direct)
            p->plan->operands[i].route = TK_DIRECT;
    }
}

tensork_status tk_try_lane_sums(tk_lane_planning with, tk_loop_plan *plan, const tk_loop *loop) {
    if (!suits_operands(plan, loop))
        return TENSORK_OK;
    planner p = {.plan = plan, .loop = loop};
    fill_tile(&p);
    tk_lane_sum_plan head = {.item_axes = p.items.axes,
                             .items = p.items.count,
                             .layout.formula = loop->formula,
                             .rank = (int32_t)tk_max(plan->nest.rank - p.items.axes, 2)};
    if (!tk_fills_enough_lanes(p.items, TK_TILE_BYTES) || !sort_outputs(&p) || suits_blocks(&p) ||
        !plan_tiles(&p, with.machine->simd->vector_bytes, &head))
        return TENSORK_OK;
    tk_lane_sum_plan *s = tk_arena_take(with.arena, with.function,
                                        (int64_t)(sizeof *s + (size_t)head.rank * sizeof *s->axes));
    if (!s)
        return TENSORK_ERR_MEMORY;
    *s = head;
    plan->lane_sums = s;
    route_and_cut(&p);
    describe_tiled_loop(&p, s);
    lay_out_walk(&p, s);
    return TENSORK_OK;
}

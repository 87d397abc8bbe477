/* Plans a walk by lanes: which way its rows go, and how they are grouped into blocks. */
#include "core/parallel.h"
#include "strided/lanes/lanes.h"

enum { OUT = TK_LANE_OUTPUT };

/* The limits of a block. One that ends an axis may be twice as large. */
enum {
    BLOCK_BYTES = 128 * TK_KIB,         /* of the output */
    DOWNWARD_BLOCK_BYTES = 12 * TK_KIB, /* of rows side by side, which share cache lines */
    MOST_ROWS = 128
};

typedef struct planner {
    const tk_lane_request *request;
    tk_nest nest; /* with the output as operand OUT */
    const tk_simd *simd;
    int32_t item_axes; /* the next is the one along which a vector's items lie */
    int32_t row_axis;
    tk_lane_plan plan;
} planner;

/* ---- Items and vectors ---- */

static void renumber_operands(planner *p) {
    const int32_t out = p->request->nest->operands - 1;
    p->nest = *p->request->nest;
    p->nest.operands = TK_LANE_OPERANDS;
    for (tk_axis *axis = p->nest.axes; axis < p->nest.axes + p->nest.rank; axis++) {
        const int64_t step = axis->step[out];
        for (int32_t i = out; i < TK_MAX_OPERANDS; i++)
            axis->step[i] = i == OUT ? step : 0;
    }
    for (int32_t axis = p->nest.rank - 1; axis >= 0; axis--)
        if (p->nest.axes[axis].length == 1)
            (void)tk_nest_remove_axis(&p->nest, axis);
    tk_nest_merge(&p->nest);
}

static int64_t width_of(const planner *p, int operand) {
    const int32_t out = p->request->nest->operands - 1;
    return p->request->widths[operand == OUT || operand >= out ? out : operand];
}

static int64_t spare_lanes(const planner *p) {
    return p->simd->vector_bytes / TK_WORD_BYTES - p->plan.lanes.items * p->plan.lanes.item_words;
}

static bool may_overrun(const planner *p) {
    const tk_lane_layout *lanes = &p->plan.lanes;
    const bool items_adjoin =
        p->nest.axes[p->item_axes].step[OUT] == (int64_t)lanes->item_words * TK_WORD_BYTES;
    return lanes->patterns[OUT].is_plain ||
           (!lanes->has_gaps && items_adjoin && !lanes->is_in_place &&
            spare_lanes(p) <= lanes->item_words);
}

/* A last vector stores the words up to the end of its last item, so the output's items must not
 * interleave. In place, the load of a vector that overlaps the last store would wait for it. */
static bool suits_lanes(const planner *p, tk_lane_items items) {
    const tk_lane_layout *lanes = &p->plan.lanes;
    if (items.count > 1 && lanes->patterns[OUT].item_step < lanes->patterns[OUT].item_span)
        return false;
    return lanes->is_in_place ? spare_lanes(p) == 0
                              : tk_fills_enough_lanes(items, p->simd->vector_bytes);
}

/* ---- Rows and blocks ---- */

static int64_t vectors_across(const planner *p) {
    return tk_ceil_div(p->nest.axes[p->item_axes].length, p->plan.lanes.items);
}

/* The list of rows has offsets of 32 bits, which the axes of a block share. */
static bool can_list(const tk_axis *axis, int64_t length) {
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        if (tk_abs(axis->step[i]) > INT32_MAX / TK_NEST_RANK / length)
            return false;
    return true;
}

/* Going down, the last vector across slides back, which an output that is an input cannot take.
 * Nor may a vector overrun, since its neighbour may be done already. */
static bool may_go_down(const planner *p) {
    const tk_lane_layout *lanes = &p->plan.lanes;
    const bool is_masked = p->simd->has_masks && !p->plan.lanes.is_far && !p->plan.streams;
    return (lanes->patterns[OUT].is_plain || is_masked) &&
           (!lanes->is_in_place || p->nest.axes[p->item_axes].length % lanes->items == 0);
}

/* Returns the cost of one vector of a row along an axis, in units of its arithmetic. It has its
 * share of starting the row, and a load for each input that moves. */
static double vector_cost(const tk_axis *axis, int64_t vectors_in_row) {
    const double row_cost = 2, load_cost = 0.3;
    double cost = row_cost / (double)vectors_in_row;
    for (int i = 0; i < TK_LANE_INPUTS; i++)
        cost += axis->step[i] != 0 ? load_cost : 0;
    return cost;
}

/* Short rows are slow, so rows may go down an outer axis instead, side by side. Each of them adds
 * to the stride, which the caches like less. */
static void choose_row_axis(planner *p) {
    const double stride_cost = p->plan.lanes.is_far ? 0.25 : 0.06;
    int64_t side_by_side = vectors_across(p);
    double least = vector_cost(&p->nest.axes[p->item_axes], side_by_side);
    p->row_axis = p->item_axes;
    p->plan.rows_per_index = 1;
    for (int32_t axis = p->item_axes + 1; axis < p->nest.rank && may_go_down(p); axis++) {
        const int64_t length = p->nest.axes[axis].length;
        const double cost =
            vector_cost(&p->nest.axes[axis], length) + stride_cost * (double)side_by_side;
        if (cost < least) {
            least = cost;
            p->row_axis = axis;
            p->plan.rows_per_index = side_by_side;
        }
        if (!can_list(&p->nest.axes[axis], length))
            break;
        side_by_side *= length;
    }
}

static void choose_rows(planner *p) {
    tk_lane_plan *plan = &p->plan;
    choose_row_axis(p);
    plan->indices_per_vector = p->row_axis > p->item_axes ? 1 : plan->lanes.items;
    plan->lanes.is_plain = plan->lanes.patterns[OUT].is_plain;
    plan->row_length = p->nest.axes[p->row_axis].length;
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        const int64_t step = plan->indices_per_vector * p->nest.axes[p->row_axis].step[i];
        plan->lanes.patterns[i].step = (ptrdiff_t)step;
        plan->lanes.moving |= i != OUT && step != 0 ? 1U << i : 0;
        plan->lanes.is_plain &= step == 0 || plan->lanes.patterns[i].is_plain;
    }
}

/* Returns how many indices of an axis a block takes, if it has room for `room` of them. An axis
 * that is at most twice too long is taken whole. */
static int64_t indices_to_take(int64_t length, int64_t room) {
    return length <= 2 * room ? length : room;
}

/* Returns the axis that blocks cut. */
static int32_t size_blocks(planner *p) {
    tk_lane_plan *plan = &p->plan;
    const int64_t unlimited = p->request->is_one_block ? INT32_MAX : 0,
                  most_bytes = plan->streams ? TK_STREAMED_BLOCK_BYTES : BLOCK_BYTES,
                  filled_bytes = p->simd->vector_bytes - spare_lanes(p) * TK_WORD_BYTES,
                  most_vectors = tk_max(most_bytes / filled_bytes, unlimited),
                  most_rows = tk_max(MOST_ROWS, unlimited),
                  most_downward = tk_max(DOWNWARD_BLOCK_BYTES / p->simd->vector_bytes, unlimited);
    int64_t rows = plan->rows_per_index;
    const int64_t vectors =
        indices_to_take(tk_ceil_div(plan->row_length, plan->indices_per_vector),
                        (rows > 1 ? tk_min(most_vectors, most_downward) : most_vectors) / rows);
    assert(vectors > 0);
    plan->cuts_rows = true;
    plan->block_length = tk_min(vectors * plan->indices_per_vector, plan->row_length);
    int32_t axis = p->row_axis;
    while (axis + 1 < p->nest.rank && plan->block_length == p->nest.axes[axis].length) {
        const tk_axis *next = &p->nest.axes[axis + 1];
        const int64_t room = tk_min(most_vectors / vectors, most_rows) / rows,
                      length = indices_to_take(next->length, room);
        if (length < 2 || !can_list(next, length))
            break;
        plan->cuts_rows = false;
        plan->rows_per_index = rows;
        plan->block_length = length;
        rows *= length;
        axis++;
    }
    return axis;
}

static void list_rows(const planner *p, int32_t cut_axis, int32_t (*starts)[TK_LANE_OPERANDS]) {
    const tk_axis *across = &p->nest.axes[p->item_axes];
    const int64_t items = p->plan.lanes.items;
    int64_t count = p->row_axis > p->item_axes ? vectors_across(p) : 1;
    for (int64_t row = 0; row < count; row++)
        for (int i = 0; i < TK_LANE_OPERANDS; i++)
            starts[row][i] =
                (int32_t)(tk_min(row * items, across->length - items) * across->step[i]);
    for (int32_t axis = p->item_axes + 1; axis <= cut_axis; axis++) {
        if (axis == p->row_axis)
            continue;
        const int64_t inner = count,
                      length = axis == cut_axis ? p->plan.block_length : p->nest.axes[axis].length;
        for (; count < inner * length; count++)
            for (int i = 0; i < TK_LANE_OPERANDS; i++)
                starts[count][i] = starts[count - inner][i] + (int32_t)p->nest.axes[axis].step[i];
    }
}

static int64_t stored_bytes(const planner *p, int operand) {
    int64_t bytes = width_of(p, operand);
    for (const tk_axis *axis = p->nest.axes; axis < p->nest.axes + p->nest.rank; axis++)
        bytes *= axis->step[operand] != 0 ? axis->length : 1;
    return bytes;
}

static bool has_dense_output(const planner *p) {
    int64_t step = width_of(p, OUT);
    for (const tk_axis *axis = p->nest.axes; axis < p->nest.axes + p->nest.rank; axis++) {
        if (axis->step[OUT] != step)
            return false;
        step *= axis->length;
    }
    return true;
}

static void plan_for_memory(planner *p, const tk_machine *machine) {
    int64_t input_bytes = 0;
    for (int i = 0; i < TK_LANE_INPUTS; i++)
        input_bytes = tk_size_add(input_bytes, stored_bytes(p, i));
    const int64_t output_bytes = stored_bytes(p, OUT);
    p->plan.workers = tk_workers_for(machine, output_bytes);
    p->plan.streams = !p->request->is_in_place && has_dense_output(p) &&
                      tk_size_add(input_bytes, output_bytes) > machine->caches.shared_bytes / 8 * 5;
    p->plan.leaves_backlogs = p->plan.streams && input_bytes > machine->caches.shared_bytes / 2;
    p->plan.lanes.is_far = input_bytes > 8 * machine->caches.private_bytes;
}

/* Counts the vectors whose whole loads end no later than each input's share of the row does. */
static int64_t count_whole_vectors(const tk_lane_plan *plan, const tk_lane_shape *shape) {
    int64_t count = shape->vectors - 1;
    for (int i = 0; i < TK_LANE_INPUTS; i++) {
        const tk_lane_pattern *input = &plan->lanes.patterns[i];
        if (input->step == 0)
            continue;
        const int64_t end = (shape->vectors - 1) * input->step + shape->slides[i] +
                            (int64_t)input->span * TK_WORD_BYTES;
        if (input->step < 0 || end < plan->vector_bytes)
            return 0;
        count = tk_min(count, (end - plan->vector_bytes) / input->step + 1);
    }
    return count;
}

tk_lane_shape tk_shape_of_block(const tk_lane_plan *plan, int64_t length) {
    const tk_lane_layout *lanes = &plan->lanes;
    const int64_t row_length = plan->cuts_rows ? length : plan->row_length,
                  rest = row_length % plan->indices_per_vector;
    tk_lane_shape shape = {.rows = plan->rows_per_index * (plan->cuts_rows ? 1 : length),
                           .vectors = tk_ceil_div(row_length, plan->indices_per_vector),
                           .last_items = rest > 0 ? (int32_t)rest : lanes->items,
                           .output_bytes = length * plan->output_step};
    shape.may_slide = plan->may_slide && (rest == 0 || (shape.vectors > 1 && !lanes->is_in_place));
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        shape.slides[i] = (ptrdiff_t)(shape.last_items - lanes->items) *
                          lanes->patterns[i].item_step * TK_WORD_BYTES;
    shape.whole_vectors = count_whole_vectors(plan, &shape);
    return shape;
}

/* A buffer costs each vector a store and a load, which a narrow core with AVX2 cannot hide behind
 * the wait for memory. It is not needed if the vectors follow each other with no overlap. */
static bool may_skip_buffers(const planner *p) {
    const tk_lane_plan *plan = &p->plan;
    return plan->streams && plan->vector_bytes == 32 && plan->lanes.patterns[OUT].is_plain &&
           p->row_axis == p->item_axes &&
           (plan->row_length % plan->lanes.items == 0 || p->row_axis + 1 == p->nest.rank);
}

static void arrange_blocks(planner *p, int32_t cut_axis) {
    tk_lane_plan *plan = &p->plan;
    plan->blocks = (tk_nest){.rank = p->nest.rank - cut_axis, .operands = TK_LANE_OPERANDS};
    memcpy(plan->blocks.axes, p->nest.axes + cut_axis, (size_t)plan->blocks.rank * sizeof(tk_axis));
    tk_axis *cut = plan->blocks.axes;
    plan->output_step = cut->step[OUT];
    plan->may_slide =
        plan->lanes.patterns[OUT].is_plain || (p->simd->has_masks && !plan->lanes.is_far) ||
        (plan->lanes.may_overrun && p->row_axis == p->item_axes && has_dense_output(p));
    plan->may_skip_buffers = may_skip_buffers(p);
    plan->whole_shape = tk_shape_of_block(plan, plan->block_length);
    plan->last_shape = tk_shape_of_block(plan, (cut->length - 1) % plan->block_length + 1);
    cut->length = tk_ceil_div(cut->length, plan->block_length);
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        cut->step[i] *= cut->length > 1 ? plan->block_length : 0;
    plan->block_count = tk_nest_count(&plan->blocks, 0);
}

tensork_status tk_plan_lanes(const tk_machine *machine, const tk_lane_request *request,
                             tk_arena *arena, const char *function, const tk_lane_plan **plan) {
    planner p = {request, .simd = machine->simd,
                 .plan = {.lanes.is_in_place = request->is_in_place,
                          .kernel = request->kernel,
                          .vector_bytes = machine->simd->vector_bytes}};
    renumber_operands(&p);
    if (p.nest.rank == 0)
        return TENSORK_OK;
    int64_t widths[TK_LANE_OPERANDS];
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        widths[i] = width_of(&p, i);
    const tk_lane_items items =
        tk_fill_lanes(p.plan.lanes.patterns, &p.nest, widths, widths[OUT], p.simd->vector_bytes);
    p.item_axes = items.axes;
    p.plan.lanes.items = items.count;
    p.plan.lanes.item_words = items.words;
    if (!suits_lanes(&p, items))
        return TENSORK_OK;
    tk_match_lanes_to_output(&p.plan.lanes, widths[OUT]);
    p.plan.lanes.may_overrun = may_overrun(&p);
    if (!request->is_one_block)
        plan_for_memory(&p, machine);
    choose_rows(&p);
    const int32_t cut_axis = size_blocks(&p);
    if (request->is_one_block && cut_axis + 1 < p.nest.rank)
        return TENSORK_OK;
    arrange_blocks(&p, cut_axis);
    int32_t(*starts)[TK_LANE_OPERANDS] =
        tk_arena_take(arena, function, p.plan.whole_shape.rows * (int64_t)sizeof *starts);
    if (!starts)
        return TENSORK_ERR_MEMORY;
    list_rows(&p, cut_axis, starts);
    p.plan.lanes.row_starts = (const int32_t(*)[TK_LANE_OPERANDS])starts;
    const int64_t bytes = tk_nest_end(&p.plan.blocks) - (const char *)&p.plan;
    void *kept = tk_arena_take(arena, function, bytes);
    *plan = kept ? memcpy(kept, &p.plan, (size_t)bytes) : NULL;
    return kept ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

tensork_status tk_plan_block_copy(tk_lane_planning with, const tk_block_copy *copy,
                                  const tk_lane_plan **plan) {
    const int own = copy->fills ? 0 : 1, buffer = 1 - own;
    tk_nest block = {.operands = 2};
    tk_lane_request request = {&block,
                               with.machine->simd->lane_copy[tk_is_double(copy->dtype)]->run,
                               .is_one_block = true};
    request.widths[own] = tk_width(copy->dtype);
    request.widths[buffer] = tk_width(copy->buffer_dtype);
    int64_t step = request.widths[buffer];
    for (; block.rank <= copy->last_axis; block.rank++) {
        const tk_axis *whole = &copy->nest->axes[block.rank];
        tk_axis *axis = &block.axes[block.rank];
        axis->length = block.rank == copy->last_axis ? copy->length : whole->length;
        axis->step[own] = whole->step[copy->operand];
        axis->step[buffer] = step;
        step *= axis->length;
        if (!copy->fills && axis->step[own] <= 0)
            return TENSORK_OK;
    }
    return tk_plan_lanes(with.machine, &request, with.arena, with.function, plan);
}

#include "strided/lanes.h"

#include "core/parallel.h"

enum { OUT = TK_LANE_OUTPUT, WORD_BYTES = 4 };

enum {
    BLOCK_BYTES = 8 * TK_KIB, /* of the output; a block that ends an axis may have twice as many */
    PADDED_END_BYTES = 8 * TK_KIB,
    STREAMED_BLOCK_BYTES = 4 * TK_KIB,
    /* Rows of no more vectors than this are better walked down the next axis. */
    MOST_VECTORS_ACROSS = 6,
    MOST_VECTORS_ACROSS_MEMORY = 2
};

typedef struct planner {
    const tk_lane_request *request;
    tk_nest nest; /* with the output as operand OUT */
    int64_t vector_words;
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

/* How many of the current items fit in a vector along an axis, in lanes and in each operand's span.
 */
static int64_t items_that_fit(const tk_lane_layout *lanes, const tk_axis *axis,
                              int64_t vector_words) {
    int64_t count = tk_min(axis->length, vector_words / lanes->item_words);
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        const int64_t room = (vector_words - lanes->patterns[i].item_span) * WORD_BYTES;
        if (axis->step[i] != 0)
            count = axis->step[i] < 0 ? 1 : tk_min(count, 1 + room / axis->step[i]);
    }
    return count;
}

/* Fills the lanes after the first item with further ones along the axis. */
static void add_items(tk_lane_layout *lanes, const tk_axis *axis, int64_t count) {
    lanes->items = (int32_t)count;
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        tk_lane_pattern *pattern = &lanes->patterns[i];
        pattern->item_step = count > 1 ? (int32_t)(axis->step[i] / WORD_BYTES) : 0;
        for (int32_t lane = lanes->item_words; lane < count * lanes->item_words; lane++)
            pattern->picks[lane] = pattern->picks[lane - lanes->item_words] + pattern->item_step;
    }
}

static void make_items_one(tk_lane_layout *lanes) {
    for (tk_lane_pattern *pattern = lanes->patterns; pattern <= lanes->patterns + OUT; pattern++)
        pattern->item_span += (lanes->items - 1) * pattern->item_step;
    lanes->item_words *= lanes->items;
}

int32_t tk_fill_lanes(tk_lane_layout *lanes, const tk_nest *nest, const int64_t *widths,
                      int64_t working_width, int64_t vector_bytes) {
    const int64_t vector_words = vector_bytes / WORD_BYTES;
    lanes->item_words = (int32_t)(working_width / WORD_BYTES);
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        tk_lane_pattern *pattern = &lanes->patterns[i];
        pattern->item_span = (int32_t)(widths[i] / WORD_BYTES);
        for (int32_t lane = 0; lane < lanes->item_words; lane++)
            pattern->picks[lane] = lane % pattern->item_span;
    }
    int32_t item_axes = 0;
    for (const tk_axis *axis = nest->axes;; axis++, item_axes++) {
        add_items(lanes, axis, items_that_fit(lanes, axis, vector_words));
        if (lanes->items < axis->length || item_axes + 1 == nest->rank)
            break;
        make_items_one(lanes);
    }
    const int32_t used = lanes->items * lanes->item_words;
    for (tk_lane_pattern *pattern = lanes->patterns; pattern <= lanes->patterns + OUT; pattern++) {
        pattern->is_plain = used == vector_words;
        for (int32_t lane = 0; lane < used; lane++)
            pattern->is_plain &= pattern->picks[lane] == lane;
    }
    return item_axes;
}

static void invert_output_picks(planner *p) {
    tk_lane_layout *lanes = &p->plan.lanes;
    const int32_t used = lanes->items * lanes->item_words;
    tk_lane_pattern *out = &lanes->patterns[OUT];
    const tk_lane_pattern by_lane = *out;
    for (int32_t lane = 0; lane < used; lane++) {
        out->picks[by_lane.picks[lane]] = lane;
        out->written |= 1U << by_lane.picks[lane];
        lanes->has_gaps |= by_lane.picks[lane] != lane;
    }
    const bool items_adjoin =
        p->nest.axes[p->item_axes].step[OUT] == lanes->item_words * WORD_BYTES;
    lanes->may_overrun =
        out->is_plain || (!lanes->has_gaps && items_adjoin && !lanes->is_in_place &&
                          p->vector_words - used <= lanes->item_words);
}

/* In place, the load of a vector that overlaps the last store would wait for it. */
static bool is_worthwhile(const planner *p) {
    const tk_lane_layout *lanes = &p->plan.lanes;
    return lanes->is_in_place
               ? lanes->items * lanes->item_words == p->vector_words
               : tk_fills_enough_lanes(lanes, p->item_axes, p->vector_words * WORD_BYTES);
}

/* ---- Rows and blocks ---- */

static int64_t vectors_across(const planner *p) {
    return tk_ceil_div(p->nest.axes[p->item_axes].length, p->plan.lanes.items);
}

/* Going down, the last vector across slides back, which an output that is an input cannot take. */
static bool goes_down(const planner *p) {
    const tk_lane_layout *lanes = &p->plan.lanes;
    const tk_axis *across = &p->nest.axes[p->item_axes];
    return p->item_axes + 1 < p->nest.rank && lanes->patterns[OUT].is_plain &&
           vectors_across(p) <=
               (lanes->prefetches ? MOST_VECTORS_ACROSS_MEMORY : MOST_VECTORS_ACROSS) &&
           across[1].length > 2 * vectors_across(p) &&
           (!lanes->is_in_place || across->length % lanes->items == 0);
}

static void choose_rows(planner *p) {
    tk_lane_plan *plan = &p->plan;
    const bool is_down = goes_down(p);
    p->row_axis = p->item_axes + is_down;
    plan->indices_per_vector = is_down ? 1 : plan->lanes.items;
    plan->rows_per_index = is_down ? vectors_across(p) : 1;
    plan->lanes.is_plain = plan->lanes.patterns[OUT].is_plain;
    plan->row_length = p->nest.axes[p->row_axis].length;
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        const int64_t step = plan->indices_per_vector * p->nest.axes[p->row_axis].step[i];
        plan->lanes.patterns[i].step = (ptrdiff_t)step;
        plan->lanes.moving |= i != OUT && step != 0 ? 1U << i : 0;
        plan->lanes.is_plain &= step == 0 || plan->lanes.patterns[i].is_plain;
    }
}

/* The list of rows has offsets of 32 bits, which the axes of a block share. */
static bool can_list(const tk_axis *axis, int64_t length) {
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        if (tk_abs(axis->step[i]) > INT32_MAX / TK_NEST_RANK / length)
            return false;
    return true;
}

/* Returns the axis that blocks cut. One that is at most twice too long is taken whole. */
static int32_t size_blocks(planner *p) {
    tk_lane_plan *plan = &p->plan;
    const int64_t bytes = plan->streams ? STREAMED_BLOCK_BYTES : BLOCK_BYTES,
                  room =
                      p->request->is_one_block ? INT32_MAX : bytes / (p->vector_words * WORD_BYTES);
    int64_t vectors =
        plan->rows_per_index * tk_ceil_div(plan->row_length, plan->indices_per_vector);
    plan->cuts_rows = true;
    plan->block_length = vectors <= 2 * room
                             ? plan->row_length
                             : room / plan->rows_per_index * plan->indices_per_vector;
    int32_t axis = p->row_axis;
    while (axis + 1 < p->nest.rank && plan->block_length == p->nest.axes[axis].length &&
           2 * vectors <= room) {
        const tk_axis *next = &p->nest.axes[axis + 1];
        assert(vectors > 0);
        const int64_t length = next->length <= 2 * room / vectors ? next->length : room / vectors;
        if (!can_list(next, length))
            break;
        plan->rows_per_index *= plan->cuts_rows ? 1 : plan->block_length;
        plan->cuts_rows = false;
        plan->block_length = length;
        axis++;
        vectors *= plan->block_length;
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
    for (int32_t axis = p->row_axis + 1; axis <= cut_axis; axis++) {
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
    p->plan.lanes.prefetches = input_bytes > 4 * machine->caches.private_bytes;
    p->plan.streams = !p->request->is_in_place && has_dense_output(p) &&
                      tk_size_add(input_bytes, output_bytes) > machine->caches.shared_bytes / 8 * 5;
}

/* A loose loop stores spare lanes on top of whatever comes next, which a later vector must cover.
 */
static void plan_loose_loops(planner *p, int32_t cut_axis) {
    tk_lane_plan *plan = &p->plan;
    plan->may_be_loose =
        plan->lanes.patterns[OUT].is_plain || (plan->lanes.may_overrun && has_dense_output(p));
    for (int i = 0; i < TK_LANE_INPUTS; i++) {
        plan->ends[i] = width_of(p, i);
        plan->least_row_steps[i] =
            p->row_axis > p->item_axes ? p->nest.axes[p->item_axes].step[i] : INT64_MAX;
        for (int32_t axis = 0; axis < p->nest.rank; axis++) {
            const tk_axis *a = &p->nest.axes[axis];
            plan->ends[i] += tk_max(a->step[i], 0) * (a->length - 1);
            plan->may_be_loose &= axis > cut_axis || a->step[i] >= 0;
            if (axis > p->row_axis && axis <= cut_axis)
                plan->least_row_steps[i] = tk_min(plan->least_row_steps[i], a->step[i]);
        }
    }
}

tensork_status tk_plan_lanes(const tk_machine *machine, const tk_lane_request *request,
                             tk_arena *arena, const char *function, const tk_lane_plan **plan) {
    planner p = {request, .vector_words = machine->simd->vector_bytes / WORD_BYTES,
                 .plan = {.lanes.is_in_place = request->is_in_place, .kernel = request->kernel}};
    renumber_operands(&p);
    if (p.nest.rank == 0)
        return TENSORK_OK;
    int64_t widths[TK_LANE_OPERANDS];
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        widths[i] = width_of(&p, i);
    p.item_axes =
        tk_fill_lanes(&p.plan.lanes, &p.nest, widths, widths[OUT], machine->simd->vector_bytes);
    if (!is_worthwhile(&p))
        return TENSORK_OK;
    invert_output_picks(&p);
    if (!request->is_one_block)
        plan_for_memory(&p, machine);
    choose_rows(&p);
    const int32_t cut_axis = size_blocks(&p);
    if (request->is_one_block && cut_axis + 1 < p.nest.rank)
        return TENSORK_OK;
    const int64_t rows = p.plan.rows_per_index * (p.plan.cuts_rows ? 1 : p.plan.block_length);
    int32_t(*starts)[TK_LANE_OPERANDS] =
        tk_arena_take(arena, function, rows * (int64_t)sizeof *starts);
    if (!starts)
        return TENSORK_ERR_MEMORY;
    list_rows(&p, cut_axis, starts);
    plan_loose_loops(&p, cut_axis);
    p.plan.lanes.row_starts = (const int32_t(*)[TK_LANE_OPERANDS])starts;
    p.plan.blocks = (tk_nest){.rank = p.nest.rank - cut_axis, .operands = TK_LANE_OPERANDS};
    memcpy(p.plan.blocks.axes, p.nest.axes + cut_axis,
           (size_t)p.plan.blocks.rank * sizeof(tk_axis));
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

/* ---- Running ---- */

/* Sets the shape of a block that has `length` indices along the axis that blocks cut. */
static void shape_block(const tk_lane_plan *plan, int64_t length, tk_lane_block *block) {
    const tk_lane_layout *lanes = &plan->lanes;
    const int64_t row_length = plan->cuts_rows ? length : plan->row_length;
    block->rows = plan->rows_per_index * (plan->cuts_rows ? 1 : length);
    block->vectors = tk_ceil_div(row_length, plan->indices_per_vector);
    const int64_t rest = row_length % plan->indices_per_vector;
    block->last_items = rest > 0 ? (int32_t)rest : lanes->items;
    block->may_be_loose =
        plan->may_be_loose && (rest == 0 || (block->vectors > 1 && !lanes->is_in_place));
}

void tk_copy_lanes(const tk_lane_plan *plan, char *dst, const char *src, int64_t done,
                   int64_t whole) {
    tk_lane_block block = {.data = {[0] = (char *)src, [OUT] = dst}};
    shape_block(plan, done == whole ? plan->block_length : plan->block_length / whole * done,
                &block);
    plan->kernel(&plan->lanes, &block);
}

typedef struct job {
    const tk_simd *simd;
    const tk_lane_plan *plan;
    char *firsts[TK_LANE_OPERANDS];
    const double *scalars;
} job;

/* The blocks of a dense output, on their way to memory. The buffer is aligned as the output is, and
 * the part of a cache line that a block leaves waits at its start. */
typedef struct outflow {
    char *dst;       /* of the first byte that is not yet written */
    int64_t waiting; /* bytes */
    _Alignas(TK_CACHE_LINE) char buffer[2 * STREAMED_BLOCK_BYTES + 2 * TK_CACHE_LINE];
} outflow;

static char *next_in_buffer(outflow *flow) {
    return flow->buffer + tk_misalignment(flow->dst) + flow->waiting;
}

static void stream_whole_lines(const tk_simd *simd, outflow *flow) {
    const int64_t lead = tk_misalignment(flow->dst), end = (lead + flow->waiting) & -TK_CACHE_LINE;
    if (end == 0)
        return;
    simd->move->stream(flow->dst, flow->buffer + lead, end - lead);
    memcpy(flow->buffer, flow->buffer + end, TK_CACHE_LINE);
    flow->dst += end - lead;
    flow->waiting -= end - lead;
}

/* A copy of the end of an input, with room for a loose loop to read past it. */
typedef struct padded_end {
    const char *original;
    char bytes[PADDED_END_BYTES + TK_CACHE_LINE];
} padded_end;

/* The bytes of an input that a loose loop may read, from the block's start. */
static int64_t loose_reach(const job *j, const tk_lane_block *block, int input) {
    const tk_lane_layout *lanes = &j->plan->lanes;
    const tk_lane_pattern *pattern = &lanes->patterns[input];
    if (!(lanes->moving >> input & 1) || pattern->is_plain)
        return 0;
    const int64_t last_row = lanes->row_starts[block->rows - 1][input],
                  slide =
                      (int64_t)(lanes->items - block->last_items) * pattern->item_step * WORD_BYTES,
                  last_vector = last_row + (block->vectors - 1) * pattern->step - slide;
    const int64_t distance = tk_min(block->vectors > 1 ? pattern->step - slide : INT64_MAX,
                                    block->rows > 1 ? j->plan->least_row_steps[input] : INT64_MAX);
    return last_vector - distance + j->simd->vector_bytes;
}

/* Returns false if an input's end is too long to copy. */
static bool pad_inputs(const job *j, tk_lane_block *block, const int64_t *reaches,
                       padded_end *copies) {
    for (int i = 0; i < TK_LANE_INPUTS; i++) {
        const int64_t left = j->firsts[i] + j->plan->ends[i] - block->data[i];
        if (reaches[i] <= left)
            continue;
        if (left > PADDED_END_BYTES)
            return false;
        if (copies[i].original != block->data[i])
            memcpy(copies[i].bytes, copies[i].original = block->data[i], (size_t)left);
        block->data[i] = copies[i].bytes;
    }
    return true;
}

static void run_blocks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const job *j = arg;
    const tk_lane_plan *plan = j->plan;
    const tk_axis *cut = plan->blocks.axes;
    const int64_t blocks_along = tk_ceil_div(cut->length, plan->block_length);
    assert(blocks_along > 0);
    tk_cursor outer;
    tk_cursor_start(&outer, &plan->blocks, 1, begin / blocks_along);
    int64_t index = begin % blocks_along * plan->block_length, shaped_length = 0;
    outflow flow;
    flow.dst = j->firsts[OUT] + outer.offset[OUT] + index * cut->step[OUT];
    flow.waiting = 0;
    tk_lane_block shaped = {.scalars = j->scalars};
    int64_t reaches[TK_LANE_INPUTS] = {0};
    padded_end copies[TK_LANE_INPUTS];
    for (int i = 0; i < TK_LANE_INPUTS; i++)
        copies[i].original = NULL;
    for (; begin < end; begin++) {
        const int64_t length = tk_min(plan->block_length, cut->length - index);
        if (length != shaped_length) {
            shape_block(plan, shaped_length = length, &shaped);
            for (int i = 0; i < TK_LANE_INPUTS; i++)
                reaches[i] = loose_reach(j, &shaped, i);
        }
        tk_lane_block block = shaped;
        for (int i = 0; i < TK_LANE_OPERANDS; i++)
            block.data[i] = j->firsts[i] + outer.offset[i] + index * cut->step[i];
        if (plan->streams)
            block.data[OUT] = next_in_buffer(&flow);
        block.may_be_loose = block.may_be_loose && pad_inputs(j, &block, reaches, copies);
        plan->kernel(&plan->lanes, &block);
        if (plan->streams) {
            flow.waiting += length * cut->step[OUT];
            stream_whole_lines(j->simd, &flow);
        }
        index = index + length < cut->length ? index + length : 0;
        if (index == 0)
            (void)tk_cursor_next(&outer);
    }
    if (plan->streams) {
        memcpy(flow.dst, flow.buffer + tk_misalignment(flow.dst), (size_t)flow.waiting);
        j->simd->move->fence();
    }
}

void tk_run_lanes(const tk_machine *machine, const tk_lane_plan *plan, char *const *firsts,
                  int32_t count, const double *scalars) {
    job j = {machine->simd, plan, .scalars = scalars};
    for (int32_t i = 0; i < TK_LANE_OPERANDS; i++)
        j.firsts[i] = firsts[tk_min(i, count - 1)];
    tk_parallel_for(machine, plan->workers,
                    tk_ceil_div(plan->blocks.axes->length, plan->block_length) *
                        tk_nest_count(&plan->blocks, 1),
                    run_blocks, &j);
}

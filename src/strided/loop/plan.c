/* Plans a loop. Where there are sums, the slabs and blocks depend on shapes and strides alone, so
 * neither the thread count nor the CPU changes the order of additions. */
#include "core/parallel.h"
#include "simd/reduce/lane_sums.h"
#include "strided/loop/parts.h"

#include <inttypes.h>

enum {
    /* To *join* rows is to give a micro-kernel several of them as one, through buffers. */
    SHORTEST_RUN = 16,    /* Rows of fewer reals are joined. */
    SMALLEST_BLOCK = 128, /* The rows of a plane with fewer elements are joined. */
    SHORT_RUN = 192,      /* Rows of fewer reals are joined if that costs nothing. */
    FEW_ROWS = 8,         /* A loop with at most this many rows is never joined. */

    TINY_BLOCK = 160, /* A lone row of up to this many reals skips the main loop's set-up. */
    BUFFER_BYTES = 4 * TK_KIB, /* The size of one operand's buffer. A transposed one gets more. */
    ALIGNED_ELEMENTS = 16,     /* Blocks of a multiple of this are all as aligned as the first. */

    TRANSPOSED_ROWS = 32,        /* The rows in a transposed block. */
    LONGEST_TRANSPOSED_SUM = 24, /* Rows of up to this many reals are summed in transposed form. */
    LONGEST_TRANSPOSED_SEARCH =
        120, /* The same limit where a position is sought, which is slower. */

    SLAB_ELEMENTS = 32 * TK_KIB, /* A *slab*, the work that a thread takes, has about this many. */
    ENOUGH_SLABS = 16,           /* An axis that gives this many slabs can be shared well. */
    NARROWEST_SLAB = 1024        /* The fewest elements of a slab along the innermost axis. */
};

static int64_t working_width(const tk_loop_plan *plan) {
    return tk_width(tk_floating_dtype(plan->is_double, plan->has_pairs));
}

/* ---- Axes ---- */

static bool is_summed(const tk_loop_plan *plan, int32_t operand) {
    return operand >= plan->inputs &&
           (tk_only_sums(plan->formula) || !tk_moves_along_every_axis(&plan->nest, operand));
}

/* The operand whose memory order the walk follows: a full-size output, or else such an input. */
static int32_t lead_operand(const tk_loop_plan *plan, const tk_loop *loop) {
    for (int32_t i = loop->count - 1; i > 0; i--)
        if (loop->arrays[i] && tk_moves_along_every_axis(&plan->nest, i) && !is_summed(plan, i))
            return i;
    return 0;
}

/* Whether joining rows costs nothing, because each operand either runs on from one to the next, or
 * is an input that has only one row and so is staged only once. */
static bool rows_join_freely(const tk_loop_plan *plan, const tk_loop *loop) {
    const tk_axis *axes = plan->nest.axes;
    for (int32_t i = 0; i < loop->count; i++)
        if (loop->arrays[i] &&
            (is_summed(plan, i) ||
             (axes[1].step[i] != 0 && axes[1].step[i] != axes[0].length * axes[0].step[i])))
            return false;
    return tk_reals_in(axes[0].length, plan->has_pairs) < SHORT_RUN &&
           axes[1].length * axes[0].length >= SLAB_ELEMENTS;
}

/* Such rows are best transposed, so that each has a lane of its own. */
static bool reduces_short_rows(const tk_loop_plan *plan) {
    const tk_axis *axes = plan->nest.axes;
    const bool sums_pixels = plan->reducer.op == 0 && !plan->has_pairs &&
                             axes[0].length <= TK_MAX_CHANNELS; /* the fold has loops for those */
    return plan->formula == TK_IDENTITY && !sums_pixels && axes[0].step[1] == 0 &&
           tk_reals_in(axes[0].length, plan->has_pairs) <=
               (plan->has_positions ? LONGEST_TRANSPOSED_SEARCH : LONGEST_TRANSPOSED_SUM) &&
           axes[1].length >= SMALLEST_BLOCK;
}

static void order_axes(tk_loop_plan *plan, const tk_loop *loop) {
    tk_nest *nest = &plan->nest;
    tk_nest_init(nest, loop->shape->rank, loop->shape->dims, loop->count + plan->has_positions,
                 plan->has_positions
                     ? (const tk_array *[]){loop->arrays[0], loop->arrays[1], loop->positions}
                     : loop->arrays);
    tk_nest_simplify(nest, lead_operand(plan, loop));
    while (nest->rank < 2)
        tk_nest_insert_axis(nest, nest->rank);
}

static void choose_block_axes(tk_loop_plan *plan, const tk_loop *loop) {
    tk_nest *nest = &plan->nest;
    if (reduces_short_rows(plan))
        tk_nest_move_axis(nest, 1, 0);
    const int64_t columns = nest->axes[0].length;
    /* An operand that runs across the rows gets its own fastest axis into the block. */
    int32_t across = 0;
    for (int32_t i = 0; i < loop->count && across <= 0; i++)
        if (nest->axes[0].step[i] != 0 && !is_summed(plan, i))
            across = tk_nest_fastest_axis(nest, i, 0);
    const int64_t plane = columns * nest->axes[tk_max(across, 1)].length;
    plan->is_joined = tk_nest_count(nest, 1) > FEW_ROWS &&
                      (tk_reals_in(columns, loop->is_complex) < SHORTEST_RUN ||
                       rows_join_freely(plan, loop) || (nest->rank > 2 && plane < SMALLEST_BLOCK));
    plan->is_transposed = across > 0 && !plan->is_joined;
    if (plan->is_transposed)
        tk_nest_move_axis(nest, across, 1);

    plan->row_axis = 1;
    const int64_t room = BUFFER_BYTES / working_width(plan);
    if (plan->is_joined) {
        for (int64_t inner = columns * nest->axes[1].length;
             inner <= room / 2 && plan->row_axis + 1 < nest->rank;)
            inner = tk_size_mul(inner, nest->axes[++plan->row_axis].length);
    }
}

/* ---- Operands ---- */

/* Whether an operand moves by `width` from each element of the kernel's row to the next. */
static bool is_one_run(const tk_loop_plan *plan, int32_t operand, int64_t width) {
    for (int32_t axis = 0; axis <= (plan->is_joined ? plan->row_axis : 0); axis++) {
        if (plan->nest.axes[axis].length > 1 && plan->nest.axes[axis].step[operand] != width)
            return false;
        width = tk_size_mul(width, plan->nest.axes[axis].length);
    }
    return true;
}

static tk_route route_of(const tk_loop_plan *plan, int32_t index) {
    const tk_loop_operand *operand = &plan->operands[index];
    if (is_summed(plan, index))
        return TK_SUMMED;
    if (operand->repeats) {
        const bool fills_both_parts = operand->both_parts && tk_is_complex(operand->kernel_dtype);
        return operand->dtype == (fills_both_parts ? tk_part_dtype(operand->kernel_dtype)
                                                   : operand->kernel_dtype)
                   ? TK_DIRECT
                   : TK_STAGED;
    }
    const bool is_native =
        operand->dtype == operand->kernel_dtype || operand->dtype == plan->block.half_dtype;
    return is_native && operand->is_one_run ? TK_DIRECT : TK_STAGED;
}

/* Returns the first half dtype among the operands. The kernel takes only one such dtype
 * directly. */
static tensork_dtype first_half_dtype(const tk_loop *loop) {
    for (int32_t i = 0; i < loop->count; i++)
        if (loop->arrays[i] && tk_is_half(loop->arrays[i]->dtype))
            return loop->is_double || loop->is_complex || tk_only_sums(loop->formula) ||
                           tk_is_function(loop->formula)
                       ? 0
                       : loop->arrays[i]->dtype;
    return 0;
}

static void route_operands(const tk_machine *machine, tk_loop_plan *plan, const tk_loop *loop) {
    plan->block.half_dtype = first_half_dtype(loop);
    int64_t input_bytes = 0, output_bytes = 0;
    for (int32_t i = 0; i < loop->count; i++) {
        tk_loop_operand *operand = &plan->operands[i];
        *operand = (tk_loop_operand){.route = TK_ABSENT, .buffer = -1};
        if (!loop->arrays[i])
            continue;
        operand->dtype = loop->arrays[i]->dtype;
        operand->kernel_dtype = tk_floating_dtype(
            loop->is_double, loop->is_complex || (loop->complex_operands >> i & 1));
        operand->both_parts = loop->both_parts >> i & 1;
        operand->repeats =
            i < loop->inputs && !tk_only_sums(loop->formula) && is_one_run(plan, i, 0);
        operand->is_one_run = is_one_run(plan, i, tk_width(operand->dtype));
        operand->route = route_of(plan, i);
        operand->adds_rows = operand->route == TK_SUMMED && plan->added_terms > 1 &&
                             !plan->is_joined && plan->nest.axes[1].step[i] == 0;
        int64_t *bytes = i < loop->inputs ? &input_bytes : &output_bytes;
        *bytes = tk_size_add(*bytes, tk_stored_bytes(loop->arrays[i]));
    }
    plan->block.fetches_far = input_bytes > machine->caches.shared_bytes / 2;
    for (tk_loop_operand *out = plan->operands + loop->inputs; out < plan->operands + loop->count;
         out++)
        out->may_stream = ((out->route == TK_DIRECT && !tk_is_function(loop->formula)) ||
                           out->route == TK_STAGED) &&
                          tk_should_stream(&machine->caches, output_bytes, input_bytes);
}

/* ---- Blocks ---- */

static bool needs_buffer(const tk_loop_plan *plan, const tk_loop_operand *operand) {
    return operand->route == TK_STAGED ||
           (operand->route == TK_SUMMED && !tk_only_sums(plan->formula));
}

static int64_t most_that_fit(int64_t length, int64_t room) {
    return length <= room            ? length
           : room > ALIGNED_ELEMENTS ? room - room % ALIGNED_ELEMENTS
                                     : room;
}

static void size_blocks(tk_loop_plan *plan) {
    const tk_axis *axes = plan->nest.axes, *rows = &axes[plan->row_axis];
    int64_t buffers = 0;
    bool buffers_runs = false, buffers_rows = false, adds_rows = false, stages = false;
    for (int32_t i = 0; i < plan->count; i++) {
        if (needs_buffer(plan, &plan->operands[i])) {
            buffers++;
            buffers_runs |= plan->is_joined || !plan->operands[i].repeats;
            buffers_rows |= plan->is_joined || rows->step[i] != 0 ||
                            (i >= plan->inputs && !plan->operands[i].adds_rows);
            adds_rows |= plan->operands[i].adds_rows;
            stages |= plan->operands[i].route == TK_STAGED;
        }
    }
    /* Operands are staged in turn, so small blocks keep more of them flowing from memory at once.
     * Together they leave one buffer's room at the end of the pool, where fill_buffer gathers a
     * real operand before it expands it to complex numbers. */
    const int64_t bytes = buffers > 3 || (stages && !plan->is_transposed) ? BUFFER_BYTES
                          : buffers == 1 && stages                        ? 4 * BUFFER_BYTES
                                                                          : 2 * BUFFER_BYTES;
    for (int32_t i = 0, used = 0; i < plan->count; i++)
        if (needs_buffer(plan, &plan->operands[i]))
            plan->operands[i].buffer = used++ * (int32_t)bytes;

    int64_t room = bytes / working_width(plan);
    const int64_t kept_rows = plan->is_transposed ? tk_min(rows->length, TRANSPOSED_ROWS) : 1;
    plan->block_columns =
        buffers_runs ? most_that_fit(axes->length, room / kept_rows) : axes->length;
    if (buffers_runs) {
        for (int32_t axis = 0; axis < plan->row_axis; axis++)
            room /= axis == 0 ? plan->block_columns : axes[axis].length;
    }
    plan->block_rows = buffers_rows ? most_that_fit(rows->length, room) : rows->length;
    if (adds_rows)
        plan->block_rows = tk_min(plan->block_rows, plan->added_terms);
    plan->strip_rows = plan->block_rows * (adds_rows ? plan->added_terms / plan->block_rows : 1);
}

/* Describes a block as it would be if all operands were used where they lie. */
static void describe_block(tk_loop_plan *plan) {
    tk_block *block = &plan->block;
    block->rows = plan->block_rows;
    block->columns = tk_reals_in(plan->block_columns, plan->is_complex);
    plan->is_one_call = !plan->is_joined && plan->nest.rank == 2 && plan->workers == 1;
    for (int32_t i = 0; i < plan->count; i++) {
        const tk_loop_operand *operand = &plan->operands[i];
        block->operands[i] = (tk_block_operand){
            .row_step = plan->nest.axes[1].step[i],
            .repeats = operand->route == TK_ABSENT ? i < plan->inputs
                       : operand->repeats          ? 1 + tk_is_complex(operand->dtype)
                                                   : 0,
            .is_half = operand->route == TK_DIRECT && tk_is_half(operand->dtype)};
        plan->is_one_call &=
            operand->route == TK_DIRECT && !operand->may_stream && plan->nest.origin[i] == 0;
    }
    block->is_tiny =
        plan->is_one_call && !block->half_dtype && block->rows == 1 && block->columns <= TINY_BLOCK;
    for (int32_t i = 0; i < plan->inputs; i++)
        block->is_tiny &= !block->operands[i].repeats;
}

/* ---- Slabs ---- */

/* A slab's length along an axis is a multiple of this. */
static int64_t slab_granule(const tk_loop_plan *plan, int32_t axis) {
    if (axis == 0)
        return plan->lane_sums ? NARROWEST_SLAB / plan->block_rows * plan->block_rows
                               : NARROWEST_SLAB;
    if (axis != plan->row_axis)
        return 1;
    if (plan->is_joined)
        return tk_min(plan->block_rows, NARROWEST_SLAB);
    return plan->is_transposed ? TRANSPOSED_ROWS : 1;
}

/* The slab length for cutting one axis. Sums that the cut does not separate need a copy for each
 * slab, and the copies must stay small beside the work. */
static int64_t slab_length_along(const tk_loop_plan *plan, int32_t axis) {
    const int64_t total = tk_nest_count(&plan->nest, 0), length = plan->nest.axes[axis].length;
    int64_t slabs = total / SLAB_ELEMENTS;
    for (int32_t i = plan->inputs; i < plan->count; i++) {
        if (plan->operands[i].route != TK_SUMMED)
            continue;
        const tk_sum sum = tk_sum_layout(plan, i, axis, length);
        const int64_t terms_per_sum = total / (sum.error_offset / 8);
        if (!sum.is_local)
            slabs = tk_min(slabs, plan->reducer.ignores_order
                                      ? plan->workers
                                      : tk_max(terms_per_sum / 256, tk_min(terms_per_sum / 16, 8)));
    }
    const int64_t granule = slab_granule(plan, axis);
    return tk_min(tk_ceil_div(tk_ceil_div(length, tk_max(slabs, 1)), granule) * granule, length);
}

/* Prefers outer axes, which leave the longest runs. */
void tk_cut_slabs(tk_loop_plan *plan) {
    const tk_nest *nest = &plan->nest;
    plan->slab_axis = nest->rank - 1;
    plan->slab_length = nest->axes[plan->slab_axis].length;
    plan->slabs = 1;
    bool needs_cutting = plan->workers > 1;
    for (int32_t i = plan->inputs; i < plan->count; i++)
        needs_cutting |= plan->operands[i].route == TK_SUMMED;
    if (!needs_cutting || tk_nest_count(nest, 0) / SLAB_ELEMENTS < 2)
        return;
    const int32_t innermost = plan->is_joined ? plan->row_axis : 0;
    for (int32_t axis = nest->rank - 1; axis >= innermost && plan->slabs < ENOUGH_SLABS; axis--) {
        const int64_t length = slab_length_along(plan, axis);
        const int64_t slabs = tk_ceil_div(nest->axes[axis].length, length);
        if (slabs > plan->slabs) {
            plan->slab_axis = axis;
            plan->slab_length = length;
            plan->slabs = slabs;
        }
    }
}

static void lay_out_sums(tk_loop_plan *plan) {
    plan->sum_bytes = 0;
    for (int32_t i = plan->inputs; i < plan->count; i++) {
        if (plan->operands[i].route != TK_SUMMED)
            continue;
        tk_sum *sum = &plan->sums[i - plan->inputs];
        *sum = tk_sum_layout(plan, i, plan->slab_axis, plan->slab_length);
        sum->copies_at = plan->sum_bytes;
        const int64_t copies = sum->is_local ? tk_min(plan->workers, plan->slabs) : plan->slabs;
        plan->sum_bytes = tk_size_add(plan->sum_bytes, tk_size_mul(sum->copy_bytes, copies));
    }
}

static tk_block_fn kernel_of(const tk_simd *simd, const tk_loop *loop) {
    if (loop->formula == TK_IDENTITY)
        return NULL;
    if (tk_is_function(loop->formula))
        return loop->function_kernel;
    if (loop->formula == TK_DOT)
        return simd->sums[loop->is_double]->dot;
    return tk_formula_kernels_for(simd, loop->is_double)->run[loop->formula];
}

tensork_status tk_plan_loop(const tk_machine *machine, tk_loop_plan *plan, const tk_loop *loop,
                            tk_arena *arena, const char *function) {
    const tk_lane_planning with = {machine, arena, function};
    memset(plan, 0, offsetof(tk_loop_plan, nest));
    plan->formula = loop->formula;
    plan->kernel = kernel_of(machine->simd, loop);
    plan->inputs = loop->inputs;
    plan->count = loop->count;
    plan->is_double = loop->is_double;
    plan->is_complex = loop->is_complex;
    plan->has_pairs = loop->is_complex || loop->complex_operands;
    plan->has_positions = loop->positions;
    plan->adds_to_output = loop->formula == TK_IDENTITY && !loop->reducer;
    /* Dot adds its batches with compensation in either precision. */
    plan->reducer = loop->reducer
                        ? *loop->reducer
                        : tk_sum_reducer(machine->simd, loop->is_double || loop->formula == TK_DOT);
    plan->reducer.may_round |= tk_is_arithmetic(loop->formula);
    plan->added_terms =
        tk_is_arithmetic(loop->formula) ? tk_max(loop->terms_in_turn, TK_LONGEST_RUN) : 1;
    plan->block.formula = (int32_t)loop->formula;
    plan->block.inputs = loop->inputs;
    order_axes(plan, loop);
    TK_TRY(tk_try_lanes(with, plan, loop));
    if (plan->lanes)
        return TENSORK_OK;
    plan->workers =
        tk_workers_for(machine, tk_size_mul(tk_nest_count(&plan->nest, 0), working_width(plan)));
    TK_TRY(tk_try_lane_sums(with, plan, loop));
    if (!plan->lane_sums) {
        choose_block_axes(plan, loop);
        route_operands(machine, plan, loop);
        size_blocks(plan);
        describe_block(plan);
        tk_cut_slabs(plan);
    }
    lay_out_sums(plan);
    return tk_plan_lane_copies(with, plan);
}

static const char *kind_of_blocks(const tk_loop_plan *plan) {
    if (plan->is_one_call)
        return "one block";
    if (plan->is_joined)
        return "joined blocks";
    return plan->is_transposed ? "transposed blocks" : "blocks";
}

void tk_describe_loop(const tk_loop_plan *plan, tk_text *text) {
    static const char *const routes[] = {"absent", "direct", "buffered", "summed"};
    const char *blocks = kind_of_blocks(plan);
    tk_print(text, "loop over %" PRId64 " elements, ", tk_nest_count(&plan->nest, 0));
    if (plan->lanes || plan->lane_sums) {
        tk_print(text, plan->lanes ? "by lanes" : "by sums of lanes");
        return;
    }
    tk_print(text, "in %s; operands", blocks);
    for (int32_t i = 0; i < plan->count; i++)
        tk_print(text, "%s %s", i > 0 ? "," : "",
                 plan->operands[i].copy ? "buffered by lanes" : routes[plan->operands[i].route]);
}

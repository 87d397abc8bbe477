#include "call/fusion.h"

#include "strided/copy/convert.h"

/* ---- Describing a call, while it is recorded ---- */

static uint8_t precision_bit(bool is_double) {
    return is_double ? TK_IN_DOUBLE : TK_IN_FLOAT;
}

/* A gradient joins if it sums nothing: neither a broadcast, nor the parts of a complex number. */
static bool is_summed(const tk_loop *loop, int32_t output) {
    const tk_array *array = loop->arrays[output];
    return tk_count(array->rank, array->dims) != tk_count(loop->shape->rank, loop->shape->dims) ||
           ((loop->is_complex || (loop->complex_operands >> output & 1)) &&
            !tk_is_complex(array->dtype));
}

static int8_t operand_with(const tk_call *call, const tk_array *array) {
    for (int32_t i = 0; i < call->count; i++)
        if (array == &call->arrays[i])
            return (int8_t)i;
    return TK_ABSENT_OPERAND;
}

void tk_note_loop(const tk_call *call, const tk_loop *loop) {
    if (!call->candidate || loop->formula == TK_IDENTITY ||
        operand_with(call, loop->shape) == TK_ABSENT_OPERAND)
        return;
    tk_candidate candidate = {.link = {loop->formula, (uint8_t)loop->inputs, (uint8_t)loop->count,
                                       .is_by_parts = loop->is_complex,
                                       .both_parts = (uint8_t)loop->both_parts}};
    for (int32_t i = 0; i < loop->count; i++) {
        candidate.link.arrays[i] = operand_with(call, loop->arrays[i]);
        if (i < loop->inputs || !loop->arrays[i])
            continue;
        if (is_summed(loop, i))
            return;
        candidate.precisions = precision_bit(loop->is_double);
    }
    memcpy(candidate.link.scalars, loop->scalars, sizeof loop->scalars);
    *call->candidate = candidate;
}

static bool is_exact_in(tensork_dtype dtype, bool is_double) {
    const tensork_dtype part = tk_part_dtype(dtype);
    return tk_width(part) < 4 || part == TENSORK_FLOAT32 ||
           (is_double && (tk_width(part) == 4 || part == TENSORK_FLOAT64));
}

/* A chain converts by way of its working type, so one of the two halves of that way must change
 * nothing. A copy that converts nothing keeps even the bits of a NaN, which a detour might not. */
void tk_note_copy(const tk_call *call) {
    if (!call->candidate || call->extents[call->inputs].count == 0)
        return;
    const bool is_fill = call->inputs == 0;
    const tensork_dtype from = tk_part_dtype(call->arrays[0].dtype),
                        to = tk_part_dtype(call->arrays[call->inputs].dtype);
    *call->candidate =
        (tk_candidate){.link = {TK_IDENTITY, 1, 2,
                                .arrays = {is_fill ? TK_LINK_NUMBER : 0, (int8_t)call->inputs}}};
    for (int is_double = 0; is_double < 2; is_double++)
        if (to == tk_floating_dtype(is_double, false) ||
            (is_exact_in(from, is_double) && (is_fill || from != to)))
            call->candidate->precisions |= precision_bit(is_double);
}

/* ---- Joining calls ---- */

/* More arrays than this are worth reading at once only if their calls have something in common. */
enum { FEW_ARRAYS = 3 };

tk_fusion *tk_take_room_for_fusion(tk_arena *arena, const char *function) {
    tk_fusion *fusion = tk_arena_take(arena, function, sizeof *fusion);
    return fusion && (fusion->room = tk_take_room_for_steps(arena, function)) ? fusion : NULL;
}

/* The chain's operand with the same steps as that of `own`, which it adds if need be; or -1. */
static int32_t layout_like(tk_fusion *fusion, const tk_nest *own, int32_t operand) {
    tk_nest *nest = &fusion->chain.nest;
    for (int32_t layout = 0; layout < nest->operands; layout++) {
        int32_t axis = 0;
        while (axis < nest->rank && nest->axes[axis].step[layout] == own->axes[axis].step[operand])
            axis++;
        if (axis == nest->rank)
            return layout;
    }
    const bool is_transposed =
        fusion->lead_axis >= 0 && own->axes[fusion->lead_axis].step[operand] != 0 &&
        tk_abs(own->axes[tk_nest_fastest_axis(own, operand, 0)].step[operand]) <
            tk_abs(own->axes[fusion->lead_axis].step[operand]);
    if (is_transposed || nest->operands == TK_MAX_OPERANDS)
        return -1;
    for (int32_t axis = 0; axis < nest->rank; axis++)
        nest->axes[axis].step[nest->operands] = own->axes[axis].step[operand];
    nest->origin[nest->operands] = 0;
    return nest->operands++;
}

/* The chain's array for a call's operand, which it adds if need be; or -1 if they cannot join. */
static int32_t array_for(tk_fusion *fusion, const tk_call *call, int32_t operand, int32_t layout,
                         bool is_written) {
    tk_chain *chain = &fusion->chain;
    const tk_recorded_view view = {call->bindings.bases[TK_FIRST_OPERAND + operand],
                                   call->extents[operand]};
    const tensork_dtype dtype = call->arrays[operand].dtype;
    int32_t found = chain->array_count;
    for (int32_t i = 0; i < chain->array_count; i++) {
        const tk_chain_array *array = &chain->arrays[i];
        if (!tk_extents_meet(&fusion->views[i].extent, &view.extent))
            continue;
        if (fusion->views[i].first == view.first && array->layout == layout &&
            array->dtype == dtype)
            found = i;
        else if (is_written || array->is_written)
            return -1;
    }
    if (found == TK_MOST_CHAINED_ARRAYS)
        return -1;
    if (found == chain->array_count) {
        fusion->views[found] = view;
        chain->arrays[chain->array_count++] =
            (tk_chain_array){dtype, layout, .is_read = !is_written};
    }
    return found;
}

static bool has_same_lengths(const tk_nest *a, const tk_nest *b) {
    bool same = a->rank == b->rank;
    for (int32_t axis = 0; same && axis < a->rank; axis++)
        same = a->axes[axis].length == b->axes[axis].length;
    return same;
}

/* The link's operands, broadcast to its outputs' shape. The first link sets the chain's axes. */
static bool find_steps(tk_fusion *fusion, const tk_call *call, const tk_link *link, tk_nest *own) {
    const tk_array *arrays[TK_MAX_OPERANDS];
    int32_t result = 0;
    for (int32_t i = 0; i < link->count; i++) {
        arrays[i] = link->arrays[i] >= 0 ? &call->arrays[link->arrays[i]] : NULL;
        result = arrays[i] ? i : result;
    }
    const tk_array *shape = &call->arrays[link->arrays[result]];
    tk_nest_init(own, shape->rank, shape->dims, link->count, arrays);
    if (fusion->chain.link_count == 0) {
        fusion->chain.nest = *own;
        fusion->chain.nest.operands = 0;
        fusion->lead_axis = tk_nest_fastest_axis(own, result, 0);
    }
    return has_same_lengths(own, &fusion->chain.nest);
}

/* Takes the values that were given with the call. A fill's is rounded as its tensor would hold it.
 */
static void take_numbers(tk_link *link, const tk_call *call, const tk_note *note) {
    const tk_simd *simd = tk_simd_best();
    if (call->inputs == 0) {
        const tensork_dtype dtype = tk_part_dtype(call->arrays->dtype);
        double element = 0;
        tk_convert(simd, &element, dtype, note->numbers, TENSORK_FLOAT64, 1);
        tk_convert(simd, &link->number, TENSORK_FLOAT64, &element, dtype, 1);
    } else if (call->kernel->scalar_count > 0) {
        memcpy(link->scalars, note->numbers, sizeof link->scalars);
    }
    for (int32_t i = 0; i < link->inputs; i++) {
        if (link->arrays[i] < 0 || call->kernel->operands->list[link->arrays[i]].role != TK_NUMBER)
            continue;
        tk_convert(simd, &link->number, TENSORK_FLOAT64, note->numbers,
                   call->arrays[link->arrays[i]].dtype, 1);
        link->arrays[i] = TK_LINK_NUMBER;
    }
}

static bool dies_by(const tk_fusion *fusion, const tk_notes *notes, int32_t array,
                    int64_t position) {
    const int32_t temporary = fusion->views[array].extent.temporary;
    return temporary && tk_temporary_with(notes, temporary)->last_user->position <= position;
}

/* Whether a link would only add to the number of arrays that are read at once. */
static bool is_unrelated(const tk_fusion *fusion, const tk_notes *notes, const tk_link *link,
                         int32_t earlier_arrays, int64_t position) {
    for (int32_t i = 0; i < link->count; i++)
        if (link->arrays[i] >= 0 && link->arrays[i] < earlier_arrays)
            return false;
    for (int32_t i = 0; i < earlier_arrays; i++)
        if (fusion->views[i].extent.temporary && !dies_by(fusion, notes, i, position - 1))
            return false;
    return earlier_arrays > FEW_ARRAYS;
}

/* On failure, it may have added arrays and layouts. */
static bool join(tk_fusion *fusion, tensork_context *ctx, const tk_notes *notes,
                 const tk_note *note) {
    tk_chain *chain = &fusion->chain;
    const int32_t earlier_arrays = chain->array_count;
    tk_recalled recalled;
    tk_call call;
    if (!(fusion->precisions & note->candidate.precisions) || chain->link_count == TK_MOST_LINKS ||
        tk_check_call(&call, ctx, note->kernel, tk_recall(note, &recalled), note->arguments) !=
            TENSORK_OK)
        return false;
    tk_link link = note->candidate.link;
    take_numbers(&link, &call, note);
    tk_nest own;
    if (!find_steps(fusion, &call, &link, &own))
        return false;
    for (int32_t i = 0; i < link.count; i++) {
        if (link.arrays[i] < 0)
            continue;
        const int32_t layout = layout_like(fusion, &own, i),
                      array = layout < 0 ? -1
                                         : array_for(fusion, &call, link.arrays[i], layout,
                                                     i >= link.inputs);
        if (array < 0)
            return false;
        link.arrays[i] = (int8_t)array;
    }
    if (is_unrelated(fusion, notes, &link, earlier_arrays, note->position))
        return false;
    for (int32_t i = link.inputs; i < link.count; i++)
        if (link.arrays[i] >= 0)
            chain->arrays[link.arrays[i]].is_written = true;
    chain->links[chain->link_count++] = link;
    fusion->precisions &= note->candidate.precisions;
    return true;
}

void tk_find_chain(tk_fusion *fusion, tensork_context *ctx, const tk_notes *notes,
                   const tk_note *first) {
    tk_chain *chain = &fusion->chain;
    chain->link_count = chain->array_count = 0;
    fusion->precisions = TK_IN_FLOAT | TK_IN_DOUBLE;
    int32_t arrays = 0;
    for (const tk_note *note = first; note && join(fusion, ctx, notes, note); note = note->next)
        arrays = chain->array_count;
    chain->array_count = arrays;
    chain->is_double = !(fusion->precisions & TK_IN_FLOAT);
    for (int32_t i = 0; i < arrays; i++)
        chain->arrays[i].dies = dies_by(fusion, notes, i, first->position + chain->link_count - 1);
}

/* ---- The action ---- */

typedef struct chain_action {
    tk_action action;
    const tk_location *slots;
    tk_chain_plan plan; /* last, so that only its axes in use are kept */
} chain_action;

static tensork_status run_chain(const tk_action *action, const tk_bindings *bindings) {
    const chain_action *self = (const chain_action *)action;
    const tk_chain_plan *plan = &self->plan;
    char *slots[TK_MOST_SLOTS];
    for (int32_t i = 0; i < plan->program.slot_count; i++)
        slots[i] = tk_address(bindings, self->slots[i]);
    if (plan->is_one_block)
        plan->run(&plan->program, slots, 0, plan->block_length);
    else
        tk_run_chain(bindings->machine, plan, slots);
    return TENSORK_OK;
}

static void describe_chain(const tk_action *action, tk_text *text) {
    tk_describe_chain(&((const chain_action *)action)->plan, text);
}

tensork_status tk_add_chain(tk_call *call, const tk_fusion *fusion, const tk_location *locations) {
    bool has_effect = false;
    for (int32_t i = 0; i < fusion->chain.array_count; i++)
        has_effect |= tk_is_stored(&fusion->chain.arrays[i]);
    if (!has_effect)
        return TENSORK_OK;
    chain_action added = {.action = {.run = run_chain, .describe = describe_chain}};
    const tk_chain_plan *plan = &added.plan;
    TK_TRY(tk_plan_chain((tk_lane_planning){call->machine, &call->plan->arena, call->function},
                         &added.plan, &fusion->chain, fusion->room));
    tk_location *slots = tk_plan_memory(call, plan->program.slot_count * (int64_t)sizeof *slots);
    if (!slots)
        return TENSORK_ERR_MEMORY;
    slots[TK_TILES_SLOT] = tk_borrow_scratch(call, TK_SCRATCH, plan->workers * plan->worker_bytes);
    slots[TK_CONSTANTS_SLOT] = tk_fixed(plan->constants);
    for (int32_t i = 0; i < plan->array_slots; i++)
        slots[TK_FIRST_ARRAY_SLOT + i] =
            tk_past(locations[plan->slots[i].array], plan->nest.origin[plan->slots[i].layout]);
    added.slots = slots;
    return tk_add_action(call, &added.action, tk_nest_end(&plan->nest) - (const char *)&added);
}

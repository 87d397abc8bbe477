/* Cuts a chain into blocks. A program takes one row of adjacent elements, so short rows are joined,
 * and an array whose share of a block is not adjacent goes through a buffer. */
#include "core/parallel.h"
#include "strided/chain/steps.h"

enum {
    SHORTEST_ROW = 48,       /* elements: shorter rows are always joined */
    SHORT_ROW = 512,         /* shorter rows are joined if that needs no copy for each block */
    BUFFERED_BLOCK = 1024,   /* elements, so that the buffers stay in the first-level cache */
    SHARED_BLOCK = 16 * 1024 /* elements, where blocks only serve to share the work out */
};

static tensork_status list_slots(tk_lane_planning with, tk_chain_plan *plan,
                                 const tk_chain *chain) {
    int64_t count = 0;
    for (int32_t i = 0; i < chain->array_count; i++)
        count += tk_needs_memory(&chain->arrays[i]);
    plan->slots = tk_arena_take(with.arena, with.function, count * (int64_t)sizeof *plan->slots);
    if (!plan->slots)
        return TENSORK_ERR_MEMORY;
    for (int32_t i = 0; i < chain->array_count; i++) {
        const tk_chain_array *array = &chain->arrays[i];
        if (!tk_needs_memory(array))
            continue;
        plan->program.slots[TK_FIRST_ARRAY_SLOT + plan->array_slots] =
            (tk_slot_use){(uint8_t)tk_width(array->dtype), array->is_read, tk_is_stored(array)};
        plan->slots[plan->array_slots++] =
            (tk_chain_slot){(int8_t)i, (int8_t)array->layout, .dtype = array->dtype, .buffer = -1};
    }
    plan->program.slot_count = TK_FIRST_ARRAY_SLOT + plan->array_slots;
    return TENSORK_OK;
}

static tk_slot_use *use_of(tk_chain_plan *plan, const tk_chain_slot *slot) {
    return &plan->program.slots[TK_FIRST_ARRAY_SLOT + (slot - plan->slots)];
}

/* The walk follows an array that is stored. Those that need no memory have no say. */
static void order_axes(tk_chain_plan *plan, const tk_chain *chain) {
    tk_nest *nest = &plan->nest;
    *nest = chain->nest;
    uint32_t in_use = 0;
    int32_t lead = 0;
    for (const tk_chain_slot *slot = plan->slots; slot < plan->slots + plan->array_slots; slot++) {
        in_use |= 1U << slot->layout;
        if (use_of(plan, slot)->is_written)
            lead = (uint8_t)slot->layout;
    }
    for (int32_t axis = 0; axis < nest->rank; axis++)
        for (int32_t layout = 0; layout < nest->operands; layout++)
            if (!(in_use >> layout & 1))
                nest->axes[axis].step[layout] = 0;
    tk_nest_simplify(nest, lead);
    if (nest->rank == 0)
        tk_nest_insert_axis(nest, 0);
}

/* Whether a layout moves by `width` from each element to the next, along the axes up to `last`. */
static bool is_one_run(const tk_nest *nest, int32_t layout, int32_t last, int64_t width) {
    for (const tk_axis *axis = nest->axes; axis <= nest->axes + last; axis++) {
        if (axis->length > 1 && axis->step[layout] != width)
            return false;
        width = tk_size_mul(width, axis->length);
    }
    return true;
}

/* An array that is the same in every row is copied to its buffer only once. */
static bool rows_join_freely(const tk_chain_plan *plan) {
    for (const tk_chain_slot *slot = plan->slots; slot < plan->slots + plan->array_slots; slot++)
        if (plan->nest.axes[1].step[slot->layout] != 0 &&
            !is_one_run(&plan->nest, slot->layout, 1, tk_width(slot->dtype)))
            return false;
    return plan->nest.axes[0].length * plan->nest.axes[1].length >= 4 * BUFFERED_BLOCK;
}

static void choose_cut_axis(tk_chain_plan *plan) {
    const tk_axis *axes = plan->nest.axes;
    plan->elements_per_index = 1;
    if (plan->nest.rank == 1 || axes->length >= (rows_join_freely(plan) ? SHORT_ROW : SHORTEST_ROW))
        return;
    do
        plan->elements_per_index *= axes[plan->cut_axis++].length;
    while (plan->cut_axis + 1 < plan->nest.rank &&
           axes[plan->cut_axis].length <= BUFFERED_BLOCK / 4 / plan->elements_per_index);
}

/* Returns whether any needs a buffer. */
static bool route_slots(const tk_machine *machine, tk_chain_plan *plan, const tk_chain *chain) {
    int64_t read_bytes = 0, written_bytes = 0;
    bool has_buffers = false;
    for (tk_chain_slot *slot = plan->slots; slot < plan->slots + plan->array_slots; slot++) {
        tk_slot_use *use = use_of(plan, slot);
        int64_t bytes = use->width, *total = use->is_read ? &read_bytes : &written_bytes;
        for (int32_t axis = 0; axis < plan->nest.rank; axis++)
            if (plan->nest.axes[axis].step[slot->layout] != 0)
                bytes = tk_size_mul(bytes, plan->nest.axes[axis].length);
        *total = tk_size_add(*total, bytes);
        if (is_one_run(&plan->nest, slot->layout, plan->cut_axis, use->width))
            continue;
        slot->is_number = is_one_run(&plan->nest, slot->layout, plan->cut_axis, 0) &&
                          tk_part_dtype(slot->dtype) == tk_floating_dtype(chain->is_double, false);
        if (slot->is_number)
            use->width = 0;
        else
            slot->buffer = 0;
        has_buffers |= !slot->is_number;
    }
    const int64_t all_bytes = tk_size_add(read_bytes, written_bytes);
    plan->workers = tk_workers_for(
        machine, tk_size_mul(tk_nest_count(&plan->nest, 0), INT64_C(2) * chain->link_count));
    plan->prefetches = all_bytes > 4 * machine->caches.private_bytes;
    const bool streams =
        tk_should_stream(&machine->caches, written_bytes, read_bytes) &&
        plan->elements_per_index * plan->nest.axes[plan->cut_axis].length >= BUFFERED_BLOCK;
    for (tk_chain_slot *slot = plan->slots; slot < plan->slots + plan->array_slots; slot++)
        slot->streams = streams && !use_of(plan, slot)->is_read && slot->buffer < 0;
    return has_buffers;
}

/* A block that ends in whole vectors keeps the next one aligned, and needs no padded copies. */
static void size_blocks(tk_chain_plan *plan, bool has_buffers) {
    const int64_t length = plan->nest.axes[plan->cut_axis].length;
    if (!has_buffers && plan->workers == 1) {
        plan->block_length = length;
        return;
    }
    const int64_t room = (has_buffers ? BUFFERED_BLOCK : SHARED_BLOCK) / plan->elements_per_index;
    int64_t granule = 256 / tk_gcd(256, plan->elements_per_index);
    while (granule > room)
        granule /= 2;
    plan->block_length = tk_min(length, room / granule * granule);
}

static tensork_status plan_buffer(tk_lane_planning with, tk_chain_plan *plan, tk_chain_slot *slot) {
    const int64_t width = tk_width(slot->dtype);
    slot->buffer = (int32_t)tk_append_bytes(&plan->buffer_bytes,
                                            plan->block_length * plan->elements_per_index * width);
    if (plan->cut_axis == 0 || plan->block_length < 2 || !tk_is_floating(slot->dtype) ||
        tk_is_half(slot->dtype))
        return TENSORK_OK;
    tk_block_copy copy = {.nest = &plan->nest,
                          .operand = slot->layout,
                          .last_axis = plan->cut_axis,
                          .length = plan->block_length,
                          .dtype = slot->dtype,
                          .buffer_dtype = slot->dtype,
                          .fills = true};
    if (use_of(plan, slot)->is_read)
        TK_TRY(tk_plan_block_copy(with, &copy, &slot->fill));
    copy.fills = false;
    return use_of(plan, slot)->is_written ? tk_plan_block_copy(with, &copy, &slot->empty)
                                          : TENSORK_OK;
}

tensork_status tk_lay_out_chain(tk_lane_planning with, tk_chain_plan *plan, const tk_chain *chain) {
    memset(plan, 0, offsetof(tk_chain_plan, nest));
    plan->link_count = chain->link_count;
    TK_TRY(list_slots(with, plan, chain));
    order_axes(plan, chain);
    choose_cut_axis(plan);
    const bool has_buffers = route_slots(with.machine, plan, chain);
    size_blocks(plan, has_buffers);
    plan->is_one_block = !has_buffers && plan->workers == 1 && plan->nest.rank == 1;
    for (tk_chain_slot *slot = plan->slots; slot < plan->slots + plan->array_slots; slot++) {
        plan->is_one_block &= !slot->streams;
        if (slot->buffer >= 0)
            TK_TRY(plan_buffer(with, plan, slot));
    }
    return TENSORK_OK;
}

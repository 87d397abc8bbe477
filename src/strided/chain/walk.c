/* Runs a planned chain, a block at a time. */
#include "core/parallel.h"
#include "strided/chain/chain.h"
#include "strided/copy/plane.h"

#include <inttypes.h>

typedef struct job {
    const tk_chain_plan *plan;
    char *const *slots;
    int64_t blocks_along; /* the cut axis */
} job;

/* An array's share of a block. */
typedef struct share {
    char *first;
    int64_t length; /* along the cut axis */
} share;

static void copy_block(const tk_chain_plan *plan, const tk_chain_slot *slot, share own,
                       char *buffer, bool fills) {
    const tk_lane_plan *lanes = fills ? slot->fill : slot->empty;
    char *dst = fills ? buffer : own.first, *src = fills ? own.first : buffer;
    if (lanes) {
        tk_copy_lanes(lanes, dst, src, own.length, plan->block_length);
        return;
    }
    tk_nest block;
    tk_nest_start(&block);
    int64_t buffer_step = tk_width(slot->dtype);
    for (int32_t axis = 0; axis <= plan->cut_axis; axis++) {
        const int64_t length = axis == plan->cut_axis ? own.length : plan->nest.axes[axis].length,
                      step = plan->nest.axes[axis].step[slot->layout];
        tk_nest_append(&block, length, fills ? buffer_step : step, fills ? step : buffer_step);
        buffer_step *= length;
    }
    tk_move_nest(plan->program.simd, (tk_nest_side){dst, slot->dtype},
                 (tk_nest_side){src, slot->dtype}, &block, false);
}

/* `buffered` has what each buffer was last filled from, where a broadcast array finds itself again.
 */
static void run_block(const job *j, const int64_t *offsets, int64_t length, char *scratch,
                      share *buffered) {
    const tk_chain_plan *plan = j->plan;
    const tk_slot_use *uses = plan->program.slots + TK_FIRST_ARRAY_SLOT;
    const int64_t count = length * plan->elements_per_index;
    char *slots[TK_MOST_SLOTS], **arrays = slots + TK_FIRST_ARRAY_SLOT;
    slots[TK_TILES_SLOT] = scratch + plan->buffer_bytes;
    slots[TK_CONSTANTS_SLOT] = j->slots[TK_CONSTANTS_SLOT];
    int64_t head = 0; /* the elements before a streamed array reaches a cache line */
    for (int32_t i = 0; i < plan->array_slots; i++) {
        const tk_chain_slot *slot = &plan->slots[i];
        const share own = {j->slots[TK_FIRST_ARRAY_SLOT + i] + offsets[slot->layout], length};
        arrays[i] = slot->buffer < 0 ? own.first : scratch + slot->buffer;
        if (slot->streams)
            head = tk_min(count, tk_gap_to_alignment(own.first, TK_CACHE_LINE) / uses[i].width);
        if (slot->buffer < 0 || (buffered[i].first == own.first && buffered[i].length >= length))
            continue;
        buffered[i] = own;
        if (uses[i].is_read)
            copy_block(plan, slot, own, arrays[i], true);
    }
    if (head > 0)
        plan->run(&plan->program, slots, 0, head);
    plan->run(&plan->program, slots, head, count);
    if (plan->buffer_bytes > 0) {
        for (int32_t i = 0; i < plan->array_slots; i++)
            if (plan->slots[i].buffer >= 0 && uses[i].is_written)
                copy_block(plan, &plan->slots[i], buffered[i], arrays[i], false);
    }
}

static void run_blocks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    const tk_chain_plan *plan = j->plan;
    const tk_axis *cut = &plan->nest.axes[plan->cut_axis];
    share buffered[TK_MOST_CHAINED_ARRAYS];
    memset(buffered, 0, (size_t)plan->array_slots * sizeof *buffered);
    bool streams = false;
    for (int32_t i = 0; i < plan->array_slots; i++)
        streams |= plan->slots[i].streams;
    assert(j->blocks_along > 0);
    tk_cursor outer;
    tk_cursor_start(&outer, &plan->nest, plan->cut_axis + 1,
                    begin > 0 ? begin / j->blocks_along : 0);
    int64_t index = begin > 0 ? begin % j->blocks_along * plan->block_length : 0;
    for (; begin < end; begin++) {
        int64_t offsets[TK_MAX_OPERANDS];
        for (int32_t layout = 0; layout < plan->nest.operands; layout++)
            offsets[layout] = outer.offset[layout] + index * cut->step[layout];
        const int64_t length = tk_min(plan->block_length, cut->length - index);
        run_block(j, offsets, length, j->slots[TK_TILES_SLOT] + worker * plan->worker_bytes,
                  buffered);
        index = index + length < cut->length ? index + length : 0;
        if (index == 0)
            (void)tk_cursor_next(&outer);
    }
    if (streams)
        plan->program.simd->move->fence();
}

void tk_run_chain(const tk_machine *machine, const tk_chain_plan *plan, char *const *slots) {
    job j = {plan, slots, tk_ceil_div(plan->nest.axes[plan->cut_axis].length, plan->block_length)};
    tk_parallel_for(machine, plan->workers,
                    j.blocks_along * tk_nest_count(&plan->nest, plan->cut_axis + 1), run_blocks,
                    &j);
}

void tk_describe_chain(const tk_chain_plan *plan, tk_text *text) {
    int buffered = 0;
    for (int32_t i = 0; i < plan->array_slots; i++)
        buffered += plan->slots[i].buffer >= 0;
    tk_print(text,
             "chain of %d calls over %" PRId64
             " elements, in %d instructions; %d arrays, %d buffered",
             plan->link_count, tk_nest_count(&plan->nest, 0), plan->instruction_count,
             plan->array_slots, buffered);
}

/* From a recording's notes to a public plan. */
#include "call/fusion.h"
#include "call/public_plan.h"
#include "core/holder.h"

#include <inttypes.h>

typedef struct compiler compiler;

/* Adds the call at *note, and any that join it. Leaves *note at the last of them. */
typedef tensork_status (*adder)(compiler *c, const tk_note **note);

struct compiler {
    tensork_context *ctx;
    const tk_notes *notes;
    tensork_plan *self;
    const tk_action **next_action;
    tk_arena *passing; /* what is not kept with the plan */
    tk_fusion *fusion; /* NULL until two calls might join */
    tk_places places;
};

/* ---- Where each operand lies ---- */

static tensork_status keep_storage(const compiler *c, tk_call *call, tensork_holder *holder) {
    if (!holder || (c->self->storages && c->self->storages->holder == holder))
        return TENSORK_OK;
    const tk_kept_storage original = {c->self->storages, holder};
    tk_kept_storage *kept = tk_plan_copy(call, &original, sizeof original);
    if (!kept)
        return TENSORK_ERR_MEMORY;
    tk_retain_holder(holder);
    c->self->storages = kept;
    return TENSORK_OK;
}

static tensork_status keep_numbers(tk_call *call, const tk_note *note, tk_location *location) {
    const void *copy = tk_plan_copy(call, note->numbers, sizeof note->numbers);
    *location = tk_fixed(copy);
    return copy ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

static tensork_status locate_operand(compiler *c, tk_call *call, const tk_note *note,
                                     int32_t index) {
    const tensork_tensor *x = call->tensors[index];
    const tk_extent *extent = &call->extents[index];
    tk_location *location = &call->arrays[index].first;
    if (extent->temporary) {
        tk_temporary *temporary = tk_temporary_with(c->notes, extent->temporary);
        if (!temporary->is_placed)
            tk_take_place(&c->places, &temporary->place, temporary->bytes);
        temporary->is_placed = true;
        *location = (tk_location){
            TK_SCRATCH, tk_size_add(temporary->place.offset, (int64_t)tk_address_of(x, extent))};
        return TENSORK_OK;
    }
    if (extent->count == 0) {
        *location = (tk_location){TK_SCRATCH, 0}; /* any address but NULL will do */
        return TENSORK_OK;
    }
    if (call->kernel->operands->list[index].role == TK_NUMBER)
        return keep_numbers(call, note, location);
    if (!tk_add_to_rules(&c->self->rules, x, extent, index >= call->inputs, location))
        return TK_FAIL(TENSORK_ERR_OVERLAP, c->ctx->function,
                       "%s of recorded call %" PRId64 ", %s, overlaps one of the arrays, expected "
                       "it within one or apart from all",
                       tk_name_of(call, index), note->position + 1, call->function);
    return location->base == TK_FIXED ? keep_storage(c, call, x->holder) : TENSORK_OK;
}

static void end_lives(compiler *c, const tk_call *call, const tk_note *note) {
    for (int32_t i = 0; i < call->count; i++) {
        if (!call->extents[i].temporary)
            continue;
        tk_temporary *temporary = tk_temporary_with(c->notes, call->extents[i].temporary);
        if (temporary->last_user == note && temporary->is_placed) {
            tk_give_up_place(&c->places, &temporary->place);
            temporary->is_placed = false;
        }
    }
}

/* ---- The calls ---- */

static tensork_status check_scratch(const tk_plan *plan, const char *function) {
    if (plan->scratch_bytes >= tk_min(TK_IMPOSSIBLE_BYTES, PTRDIFF_MAX / 2))
        return TK_FAIL(TENSORK_ERR_MEMORY, function,
                       "no memory could hold the %" PRId64 " bytes of scratch that it needs",
                       plan->scratch_bytes);
    return TENSORK_OK;
}

/* The call points into `recalled`. */
static tensork_status resume(const compiler *c, tk_call *call, tk_recalled *recalled,
                             const tk_note *note) {
    TK_TRY(tk_check_call(call, c->ctx, note->kernel, tk_recall(note, recalled), note->arguments));
    tk_extend_plan(call, &c->self->plan, c->next_action);
    call->is_public = true;
    return TENSORK_OK;
}

/* A call's own scratch lies beyond the temporaries that are alive. */
static tensork_status reserve_temporaries(const compiler *c, tk_call *call) {
    (void)tk_reserve(call, tk_end_of_places(&c->places));
    return check_scratch(call->plan, c->ctx->function);
}

static tensork_status add_call(compiler *c, const tk_note *note) {
    tk_recalled recalled;
    tk_call call;
    TK_TRY(resume(c, &call, &recalled, note));
    if (note->kernel->scalar_count > 0)
        TK_TRY(keep_numbers(&call, note, &call.scalars));
    for (int32_t i = 0; i < call.count; i++)
        if (tk_is_present(&call, i))
            TK_TRY(locate_operand(c, &call, note, i));
    TK_TRY(reserve_temporaries(c, &call));
    TK_TRY(note->kernel->plan(&call));
    end_lives(c, &call, note);
    c->next_action = call.next_action;
    return TENSORK_OK;
}

/* A temporary gets a place only if the chain needs it in memory. */
static tensork_status locate_link(compiler *c, const tk_note *note, const tk_link *link,
                                  tk_location *locations) {
    tk_recalled recalled;
    tk_call call;
    TK_TRY(resume(c, &call, &recalled, note));
    for (int32_t i = 0; i < call.count; i++)
        if (tk_is_present(&call, i) && !call.extents[i].temporary &&
            note->kernel->operands->list[i].role != TK_NUMBER)
            TK_TRY(locate_operand(c, &call, note, i));
    for (int32_t i = 0; i < link->count; i++) {
        const int8_t array = link->arrays[i], operand = note->candidate.link.arrays[i];
        if (array < 0 || !tk_needs_memory(&c->fusion->chain.arrays[array]))
            continue;
        if (call.extents[operand].temporary)
            TK_TRY(locate_operand(c, &call, note, operand));
        locations[array] = call.arrays[operand].first;
    }
    return TENSORK_OK;
}

/* For the chain that starts at *note. Leaves that at its last call. */
static tensork_status add_chain(compiler *c, const tk_note **note) {
    const tk_chain *chain = &c->fusion->chain;
    tk_location locations[TK_MOST_CHAINED_ARRAYS];
    const tk_note *member = *note;
    for (int32_t i = 0; i < chain->link_count; i++, member = member->next)
        TK_TRY(locate_link(c, member, &chain->links[i], locations));
    tk_recalled recalled;
    tk_call call;
    TK_TRY(resume(c, &call, &recalled, *note));
    TK_TRY(reserve_temporaries(c, &call));
    TK_TRY(tk_add_chain(&call, c->fusion, locations));
    c->next_action = call.next_action;
    for (int32_t i = 0; i < chain->link_count; i++) {
        *note = i > 0 ? (*note)->next : *note;
        TK_TRY(resume(c, &call, &recalled, *note));
        end_lives(c, &call, *note);
    }
    return TENSORK_OK;
}

static tensork_status add_alone(compiler *c, const tk_note **note) {
    return add_call(c, *note);
}

static tensork_status add_fused(compiler *c, const tk_note **note) {
    const tk_note *first = *note;
    if (!first->next || !(first->candidate.precisions & first->next->candidate.precisions))
        return add_call(c, first);
    if (!c->fusion && !(c->fusion = tk_take_room_for_fusion(c->passing, c->ctx->function)))
        return TENSORK_ERR_MEMORY;
    tk_find_chain(c->fusion, c->ctx, c->notes, first);
    return c->fusion->chain.link_count > 1 ? add_chain(c, note) : add_call(c, first);
}

static tensork_status add_all(compiler *c, adder add, int32_t narrays,
                              const tensork_tensor *const *arrays) {
    tensork_plan *self = c->self;
    const char *function = c->ctx->function;
    TK_TRY(tk_start_rules(&self->rules, function, narrays, arrays, c->notes->operand_count,
                          &self->plan.arena, c->passing));
    for (const tk_note *note = c->notes->first; note; note = note->next) {
        TK_TRY(add(c, &note));
        TK_TRY(check_scratch(&self->plan, function));
    }
    TK_TRY(tk_finish_rules(&self->rules, function, &self->plan.arena));
    tk_speed_up_runs(self);
    return TENSORK_OK;
}

static tensork_status compile(tensork_context *ctx, const tk_notes *notes, adder add,
                              int32_t narrays, const tensork_tensor *const *arrays,
                              tensork_plan **result) {
    tk_first_room room;
    tk_arena arena = {.allocator = ctx->allocator}, passing = tk_arena_in(&room, ctx->allocator);
    tensork_plan *self = tk_arena_take(&arena, ctx->function, sizeof *self);
    if (!self)
        return TENSORK_ERR_MEMORY;
    *self = (tensork_plan){.plan = {.machine = tk_machine_of(ctx), .arena = arena}};
    compiler c = {ctx, notes, self, .next_action = &self->plan.actions, .passing = &passing};
    const tensork_status status = add_all(&c, add, narrays, arrays);
    tk_arena_free(passing);
    tk_enforce_bounds(ctx, &ctx->dfts);
    if (status == TENSORK_OK)
        *result = self;
    else
        tensork_plan_destroy(self);
    return status;
}

tensork_status tk_compile(tensork_context *ctx, const tk_notes *notes, int32_t narrays,
                          const tensork_tensor *const *arrays, tensork_plan **result) {
    return compile(ctx, notes, add_fused, narrays, arrays, result);
}

tensork_status tk_compile_unfused(tensork_context *ctx, const tk_notes *notes, int32_t narrays,
                                  const tensork_tensor *const *arrays, tensork_plan **result) {
    return compile(ctx, notes, add_alone, narrays, arrays, result);
}

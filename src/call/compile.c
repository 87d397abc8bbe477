/* From a recording's notes to a public plan. */
#include "call/public_plan.h"
#include "core/holder.h"

#include <inttypes.h>

typedef struct compiler {
    tensork_context *ctx;
    const tk_notes *notes;
    tensork_plan *self;
    const tk_action **next_action;
    int64_t calls; /* that are done */
    tk_places places;
} compiler;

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
                       tk_name_of(call, index), c->calls + 1, call->function);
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

/* A call's own scratch lies beyond the temporaries that are alive. */
static tensork_status add_call(compiler *c, const tk_note *note) {
    tk_recalled recalled;
    tk_call call;
    TK_TRY(tk_check_call(&call, c->ctx, note->kernel, tk_recall(note, &recalled), note->arguments));
    tk_extend_plan(&call, &c->self->plan, c->next_action);
    call.is_public = true;
    if (note->kernel->scalar_count > 0)
        TK_TRY(keep_numbers(&call, note, &call.scalars));
    for (int32_t i = 0; i < call.count; i++)
        if (tk_is_present(&call, i))
            TK_TRY(locate_operand(c, &call, note, i));
    (void)tk_reserve(&call, tk_end_of_places(&c->places));
    TK_TRY(check_scratch(call.plan, c->ctx->function));
    TK_TRY(note->kernel->plan(&call));
    end_lives(c, &call, note);
    c->next_action = call.next_action;
    c->calls++;
    return check_scratch(call.plan, c->ctx->function);
}

static tensork_status add_all(compiler *c, int32_t narrays, const tensork_tensor *const *arrays,
                              tk_arena *passing) {
    tensork_plan *self = c->self;
    const char *function = c->ctx->function;
    TK_TRY(tk_start_rules(&self->rules, function, narrays, arrays, c->notes->operand_count,
                          &self->plan.arena, passing));
    for (const tk_note *note = c->notes->first; note; note = note->next)
        TK_TRY(add_call(c, note));
    TK_TRY(tk_finish_rules(&self->rules, function, &self->plan.arena));
    tk_speed_up_runs(self);
    return TENSORK_OK;
}

tensork_status tk_compile(tensork_context *ctx, const tk_notes *notes, int32_t narrays,
                          const tensork_tensor *const *arrays, tensork_plan **result) {
    tk_arena arena = {.allocator = ctx->allocator}, passing = arena;
    tensork_plan *self = tk_arena_take(&arena, ctx->function, sizeof *self);
    if (!self)
        return TENSORK_ERR_MEMORY;
    *self = (tensork_plan){.plan = {.machine = tk_machine_of(ctx), .arena = arena}};
    compiler c = {ctx, notes, self, .next_action = &self->plan.actions};
    const tensork_status status = add_all(&c, narrays, arrays, &passing);
    tk_arena_free(passing);
    tk_enforce_bounds(ctx, &ctx->dfts);
    if (status == TENSORK_OK)
        *result = self;
    else
        tensork_plan_destroy(self);
    return status;
}

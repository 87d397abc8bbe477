/* The plans that users hold. */
#include "call/call.h"

#include <tensork/plan.h>

#include <inttypes.h>

enum { X, OUT };
enum { STACK_BYTES = 4 * TK_KIB }; /* of scratch: so little is not worth finding a context for */

/* It lies in its own plan's arena. */
struct tensork_plan {
    uintptr_t alignment_masks[2], lowest_addresses[2]; /* all 0 for an array with no elements */
    /* The distance from x to out, less the first of these, must be at most the second. */
    uintptr_t first_distance, distance_range;
    tk_plan plan;
};

static tensork_status run_actions(const void *job, const char *x, char *out, char *scratch);

/* ---- Making ---- */

/* Distances wrap round, so those at which two ranges do not meet are one interval too. */
static void note_addresses(tensork_plan *self, const tk_call *call) {
    const uintptr_t *firsts = call->bindings.bases + TK_FIRST_OPERAND;
    const tk_extent *x = &call->extents[X], *out = &call->extents[OUT];
    for (int i = X; i <= OUT; i++) {
        self->lowest_addresses[i] = call->extents[i].count > 0;
        self->alignment_masks[i] =
            call->extents[i].count > 0 ? (uintptr_t)tk_alignment(call->arrays[i].dtype) - 1 : 0;
    }
    const bool meet = tk_extents_meet(x, out);
    self->first_distance =
        meet ? firsts[OUT] - firsts[X] : x->high - firsts[X] + (firsts[OUT] - out->low);
    self->distance_range = meet ? 0
                           : x->count == 0 || out->count == 0
                               ? UINTPTR_MAX
                               : -(x->high - x->low) - (out->high - out->low);
}

static tensork_status make(tk_call *call, tensork_plan **result) {
    tk_arena arena = {.allocator = call->ctx->allocator};
    tensork_plan *self = tk_arena_take(&arena, call->function, sizeof *self);
    if (!self)
        return TENSORK_ERR_MEMORY;
    note_addresses(self, call);
    call->is_public = true;
    tk_start_plan(call, &self->plan);
    self->plan.arena = arena;
    tensork_status status = call->kernel->plan(call);
    if (status == TENSORK_OK && self->plan.scratch_bytes > (int64_t)(PTRDIFF_MAX / 2))
        status = TK_FAIL(TENSORK_ERR_MEMORY, call->function,
                         "no memory could hold the %" PRId64 " bytes of scratch that it needs",
                         self->plan.scratch_bytes);
    if (!self->plan.shortcut.run)
        self->plan.shortcut = (tk_shortcut){run_actions, &self->plan};
    if (status == TENSORK_OK)
        *result = self;
    else
        tk_free_plan(&self->plan);
    return status;
}

tensork_status tk_prepare(tensork_context *ctx, const tk_kernel *kernel, const tensork_tensor *x,
                          const tensork_tensor *out, const void *arguments, tensork_plan **result) {
    if (result)
        *result = NULL;
    const tensork_tensor *const tensors[] = {x, out};
    tk_call call;
    TK_TRY(tk_check_call(&call, ctx, kernel, tensors, arguments));
    if (!result)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, kernel->name, "result is NULL");
    TK_TRY(tk_enter(&call.ctx, kernel->name));
    const tensork_status status = make(&call, result);
    tk_enforce_dft_bounds(call.ctx);
    tk_leave(call.ctx);
    return status;
}

void tensork_plan_destroy(tensork_plan *plan) {
    if (plan)
        tk_free_plan(&plan->plan);
}

/* ---- Running ---- */

static const char run_name[] = "tensork_plan_run";

static TK_COLD tensork_status refuse(const tensork_plan *self, const uintptr_t addresses[2],
                                     uintptr_t scratch) {
    static const char *const names[] = {"x", "out"};
    if (!self)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, run_name, "plan is NULL");
    for (int i = X; i <= OUT; i++)
        if (addresses[i] < self->lowest_addresses[i])
            return TK_FAIL(TENSORK_ERR_ARGUMENT, run_name, "%s is NULL, expected an array",
                           names[i]);
    for (int i = X; i <= OUT; i++)
        if (addresses[i] & self->alignment_masks[i])
            return TK_FAIL(TENSORK_ERR_LAYOUT, run_name,
                           "%s is at %p, expected it aligned to %d bytes", names[i],
                           (void *)addresses[i], (int)self->alignment_masks[i] + 1);
    if (scratch % TK_CACHE_LINE != 0)
        return TK_FAIL(TENSORK_ERR_LAYOUT, run_name,
                       "scratch is at %p, expected it aligned to %d bytes", (void *)scratch,
                       TK_CACHE_LINE);
    if (self->distance_range > 0)
        return TK_FAIL(TENSORK_ERR_OVERLAP, run_name,
                       "out overlaps x, expected them apart as the planned tensors were");
    return TK_FAIL(TENSORK_ERR_OVERLAP, run_name,
                   "out is %" PRIdPTR " bytes after x, expected %" PRIdPTR
                   " as in the planned tensors",
                   (intptr_t)(addresses[OUT] - addresses[X]), (intptr_t)self->first_distance);
}

static tensork_status run_actions(const void *job, const char *x, char *out, char *scratch) {
    const tk_plan *plan = job;
    tk_bindings bindings;
    bindings.machine = &plan->machine;
    bindings.bases[TK_FIXED] = 0;
    bindings.bases[TK_SCRATCH] = (uintptr_t)(scratch ? scratch : tk_empty_scratch);
    bindings.bases[TK_FIRST_OPERAND + X] = (uintptr_t)x;
    bindings.bases[TK_FIRST_OPERAND + OUT] = (uintptr_t)out;
    return tk_run_actions(plan->actions, &bindings);
}

static tensork_status run(const tk_plan *plan, const void *x, void *out, void *scratch) {
    return plan->shortcut.run(plan->shortcut.job, x, out, scratch);
}

static __attribute__((noinline)) tensork_status run_on_own_scratch(const tk_plan *plan,
                                                                   const void *x, void *out) {
    _Alignas(TK_CACHE_LINE) char on_stack[STACK_BYTES];
    if (plan->scratch_bytes <= STACK_BYTES)
        return run(plan, x, out, on_stack);
    /* The context itself stays free, since a scheduler may run other jobs on this thread. */
    tensork_context *ctx = NULL;
    TK_TRY(tk_enter(&ctx, run_name));
    tk_scratch scratch = ctx->scratch_to_lend;
    ctx->scratch_to_lend = (tk_scratch){tk_empty_scratch, 0};
    tk_leave(ctx);
    tensork_status status =
        tk_grow_scratch(&scratch, &ctx->allocator, run_name, plan->scratch_bytes);
    if (status == TENSORK_OK)
        status = run(plan, x, out, scratch.memory);
    tk_free_scratch(&ctx->scratch_to_lend, &ctx->allocator); /* what such a job left */
    ctx->scratch_to_lend = scratch;
    return status;
}

tensork_status tensork_plan_run(const tensork_plan *plan, const void *x, void *out, void *scratch) {
    const uintptr_t from = (uintptr_t)x, to = (uintptr_t)out;
    if (!plan || from < plan->lowest_addresses[X] || to < plan->lowest_addresses[OUT] ||
        ((from & plan->alignment_masks[X]) | (to & plan->alignment_masks[OUT]) |
         (uintptr_t)scratch % TK_CACHE_LINE) ||
        to - from - plan->first_distance > plan->distance_range)
        return refuse(plan, (uintptr_t[]){from, to}, (uintptr_t)scratch);
    return scratch || plan->plan.scratch_bytes == 0 ? run(&plan->plan, x, out, scratch)
                                                    : run_on_own_scratch(&plan->plan, x, out);
}

/* ---- Asking ---- */

size_t tensork_plan_scratch_size(const tensork_plan *plan) {
    return plan ? (size_t)plan->plan.scratch_bytes : 0;
}

size_t tensork_plan_format(const tensork_plan *plan, char *buffer, size_t size) {
    tk_text text = tk_start_text(buffer, size);
    if (!plan) {
        tk_print(&text, "<no plan>");
        return text.length;
    }
    tk_print(&text, "%s, %" PRId64 " bytes of scratch", tk_isa_name(plan->plan.machine.simd->isa),
             plan->plan.scratch_bytes);
    for (const tk_action *action = plan->plan.actions; action; action = action->next) {
        tk_print(&text, "\n");
        action->describe(action, &text);
    }
    return text.length;
}

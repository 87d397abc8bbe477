#include "call/public_plan.h"

#include "core/holder.h"

enum { X, OUT };
enum { STACK_BYTES = 4 * TK_KIB }; /* of scratch: so little is not worth finding a context for */

/* ---- Running any plan ---- */

static tensork_status run(const tensork_plan *self, int32_t count, void *const *arrays,
                          char *scratch) {
    tk_bindings bindings;
    bindings.machine = &self->plan.machine;
    bindings.bases[TK_FIXED] = 0;
    bindings.bases[TK_SCRATCH] = (uintptr_t)(scratch ? scratch : tk_empty_scratch);
    for (int32_t i = 0; i < count; i++)
        bindings.bases[TK_FIRST_OPERAND + i] = (uintptr_t)arrays[i];
    return tk_run_actions(self->plan.actions, &bindings);
}

static __attribute__((noinline)) tensork_status run_on_own_scratch(const tensork_plan *self,
                                                                   const char *function,
                                                                   int32_t count,
                                                                   void *const *arrays) {
    _Alignas(TK_CACHE_LINE) char on_stack[STACK_BYTES];
    if (self->plan.scratch_bytes <= STACK_BYTES)
        return run(self, count, arrays, on_stack);
    /* The context itself stays free, since a scheduler may run other jobs on this thread. */
    tensork_context *ctx = NULL;
    TK_TRY(tk_enter(&ctx, function));
    tk_scratch scratch = ctx->scratch_to_lend;
    ctx->scratch_to_lend = (tk_scratch){tk_empty_scratch, 0};
    tk_leave(ctx);
    tensork_status status =
        tk_grow_scratch(&scratch, &ctx->allocator, function, self->plan.scratch_bytes);
    if (status == TENSORK_OK)
        status = run(self, count, arrays, scratch.memory);
    tk_free_scratch(&ctx->scratch_to_lend, &ctx->allocator); /* what such a job left */
    ctx->scratch_to_lend = scratch;
    return status;
}

static tensork_status check_and_run(const tensork_plan *self, const char *function, int32_t narrays,
                                    void *const *arrays, const char *const *names, void *scratch) {
    if (!self)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "plan is NULL");
    if (narrays != self->rules.array_count)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function,
                       "%d arrays are given, expected the %d that the plan was made for", narrays,
                       self->rules.array_count);
    if (narrays > 0 && !arrays)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "arrays is NULL, expected %d addresses",
                       narrays);
    TK_TRY(tk_check_addresses(&self->rules, function, arrays, names));
    if ((uintptr_t)scratch % TK_CACHE_LINE != 0)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                       "scratch is at %p, expected it aligned to %d bytes", scratch, TK_CACHE_LINE);
    return scratch || self->plan.scratch_bytes == 0
               ? run(self, narrays, arrays, scratch)
               : run_on_own_scratch(self, function, narrays, arrays);
}

tensork_status tensork_plan_run_arrays(const tensork_plan *plan, int32_t narrays,
                                       void *const *arrays, void *scratch) {
    return check_and_run(plan, __func__, narrays, arrays, NULL, scratch);
}

/* ---- Running a plan of two arrays ---- */

static const char run_name[] = "tensork_plan_run";

static tensork_status run_on_two(const void *self, const char *x, char *out, char *scratch) {
    return run(self, 2, (void *[]){(void *)x, out}, scratch);
}

void tk_speed_up_runs(tensork_plan *self) {
    const tk_address_rules *rules = &self->rules;
    tk_quick_check *quick = &self->quick;
    if (!tk_find_shortcut(&self->plan))
        self->plan.shortcut = (tk_shortcut){run_on_two, self};
    bool suffices = rules->array_count == 2 && rules->staying.count == 0;
    for (int i = X; suffices && i <= OUT; i++) {
        const tk_moving_array *array = &rules->arrays[i];
        quick->lowest_addresses[i] = array->range.high != array->range.low;
        quick->alignment_masks[i] = array->alignment_mask;
        suffices = (array->first & array->alignment_mask) == 0;
    }
    quick->distance =
        rules->distance_count > 0 ? rules->distances[0] : (tk_distance_rule){.leeway = UINTPTR_MAX};
    if (!suffices) /* no address is both above 0 and without any bit */
        *quick = (tk_quick_check){.lowest_addresses = {1}, .alignment_masks = {UINTPTR_MAX}};
}

static __attribute__((noinline)) tensork_status
check_and_run_on_two(const tensork_plan *self, const void *x, void *out, void *scratch) {
    static const char *const names[] = {"x", "out"};
    return check_and_run(self, run_name, 2, (void *[]){(void *)x, out}, names, scratch);
}

static __attribute__((noinline)) tensork_status run_two_on_own_scratch(const tensork_plan *self,
                                                                       const void *x, void *out) {
    return run_on_own_scratch(self, run_name, 2, (void *[]){(void *)x, out});
}

tensork_status tensork_plan_run(const tensork_plan *plan, const void *x, void *out, void *scratch) {
    const uintptr_t from = (uintptr_t)x, to = (uintptr_t)out;
    if (!plan || from < plan->quick.lowest_addresses[X] || to < plan->quick.lowest_addresses[OUT] ||
        ((from & plan->quick.alignment_masks[X]) | (to & plan->quick.alignment_masks[OUT]) |
         (uintptr_t)scratch % TK_CACHE_LINE) ||
        !tk_allows_distance(&plan->quick.distance, from, to))
        return check_and_run_on_two(plan, x, out, scratch);
    if (!scratch && plan->plan.scratch_bytes > 0)
        return run_two_on_own_scratch(plan, x, out);
    return plan->plan.shortcut.run(plan->plan.shortcut.job, x, out, scratch);
}

/* ---- The rest ---- */

size_t tensork_plan_scratch_size(const tensork_plan *plan) {
    return plan ? (size_t)plan->plan.scratch_bytes : 0;
}

size_t tensork_plan_format(const tensork_plan *plan, char *buffer, size_t size) {
    tk_text text = tk_start_text(buffer, size);
    if (plan)
        tk_describe_plan(&plan->plan, &text);
    else
        tk_print(&text, "<no plan>");
    return text.length;
}

void tensork_plan_destroy(tensork_plan *plan) {
    if (!plan)
        return;
    for (const tk_kept_storage *kept = plan->storages; kept; kept = kept->next)
        tk_release_holder(kept->holder);
    tk_free_plan(&plan->plan);
}

/* The one path from a public call to its plan, and through it. */
#include "call/cache.h"
#include "core/holder.h"

TK_INLINE void count_writes(const tensork_tensor *const *tensors, int64_t inputs, int64_t count) {
    for (int64_t i = inputs; i < count; i++)
        if (tensors[i])
            tk_count_write(tensors[i]);
}

tensork_status tk_take_scratch(tk_call *call, const tk_plan *plan) {
    tensork_context *ctx = call->ctx;
    tk_device *device = ctx->device;
    TK_TRY(tk_grow_scratch(&ctx->scratch, &ctx->allocator, call->function, plan->scratch_bytes));
    if (device)
        TK_TRY(tk_grow_scratch(&device->scratch, &device->allocator, call->function,
                               plan->device_scratch_bytes));
    call->bindings.machine = &plan->machine;
    call->bindings.bases[TK_SCRATCH] = (uintptr_t)ctx->scratch.memory;
    call->bindings.bases[TK_DEVICE_SCRATCH] = device ? (uintptr_t)device->scratch.memory : 0;
    return TENSORK_OK;
}

static tensork_status enter(tk_call *call, tensork_context *ctx, const tk_kernel *kernel,
                            const tensork_tensor *const *tensors, const void *arguments) {
    TK_TRY(tk_check_call(call, ctx, kernel, tensors, arguments));
    TK_TRY(tk_begin_work(&call->ctx, kernel->name));
    const tensork_status status = tk_check_against_recording(call);
    if (status != TENSORK_OK)
        tk_end_work(call->ctx);
    return status;
}

static bool is_recorded(const tk_call *call) {
    return call->ctx->recording && call->kernel->timing == TK_WAITS_FOR_RUN;
}

static tensork_status leave(const tk_call *call, tensork_status status) {
    tensork_context *ctx = call->ctx;
    if (status == TENSORK_OK && !is_recorded(call))
        count_writes(call->tensors, call->inputs, call->count);
    tk_enforce_bounds(ctx, &ctx->dfts);
    tk_enforce_bounds(ctx, &ctx->plans);
    tk_end_work(ctx);
    return status;
}

/* ---- A call that may need more than a kept plan ---- */

static tensork_status plan_and_run(tk_call *call, const double *scalars) {
    const tk_plan *plan = tk_find_plan(call->ctx, call->kernel, call->tensors, call->arguments,
                                       (uintptr_t[TK_MAX_OPERANDS]){0});
    if (!plan)
        TK_TRY(tk_make_plan(call));
    plan = plan ? plan : call->plan;
    TK_TRY(tk_take_scratch(call, plan));
    call->bindings.bases[TK_SCALARS] = (uintptr_t)scalars;
    return tk_run_actions(plan->actions, &call->bindings);
}

static __attribute__((noinline)) tensork_status
perform_in_full(tensork_context *ctx, const tk_kernel *kernel, const tensork_tensor *const *tensors,
                const void *arguments, double *scalars) {
    tk_call call;
    tensork_status status = enter(&call, ctx, kernel, tensors, arguments);
    if (status == TENSORK_OK)
        status = leave(&call, is_recorded(&call) ? tk_record_call(&call, scalars)
                                                 : plan_and_run(&call, scalars));
    return tk_outcome(ctx, status);
}

/* ---- A repeated call on the host ---- */

TK_INLINE tensork_status perform(tensork_context *ctx, const tk_kernel *kernel,
                                 const tensork_tensor *const *tensors, const void *arguments,
                                 double *scalars, int64_t inputs, int64_t count) {
    if (!tk_step_in(&ctx, kernel->name))
        return perform_in_full(ctx, kernel, tensors, arguments, scalars);
    tk_bindings bindings;
    uintptr_t *firsts = bindings.bases + TK_FIRST_OPERAND;
    const tk_plan *plan =
        tk_find_recent_plan(ctx, kernel, tensors, inputs, count, arguments, firsts);
    if (__builtin_expect(!plan, 0) && !ctx->device && !ctx->recording)
        plan = tk_find_plan(ctx, kernel, tensors, arguments, firsts);
    if (__builtin_expect(!plan || plan->scratch_bytes > ctx->scratch.bytes, 0)) {
        tk_step_out(ctx);
        return perform_in_full(ctx, kernel, tensors, arguments, scalars);
    }
    tensork_status status;
    if (count == 2 && plan->shortcut.run) {
        status = plan->shortcut.run(plan->shortcut.job, (const char *)firsts[0], (char *)firsts[1],
                                    ctx->scratch.memory);
    } else {
        bindings.machine = &plan->machine;
        bindings.bases[TK_FIXED] = 0;
        bindings.bases[TK_SCALARS] = (uintptr_t)scalars;
        bindings.bases[TK_SCRATCH] = (uintptr_t)ctx->scratch.memory;
        status = tk_run_actions(plan->actions, &bindings);
    }
    if (status == TENSORK_OK)
        count_writes(tensors, inputs, count);
    tk_step_out(ctx);
    return status;
}

tensork_status tk_perform_on_two(tensork_context *ctx, const tk_kernel *kernel,
                                 const tensork_tensor *const *tensors, const void *arguments,
                                 double *scalars) {
    return perform(ctx, kernel, tensors, arguments, scalars, 1, 2);
}

tensork_status tk_perform_on_three(tensork_context *ctx, const tk_kernel *kernel,
                                   const tensork_tensor *const *tensors, const void *arguments,
                                   double *scalars) {
    return perform(ctx, kernel, tensors, arguments, scalars, 2, 3);
}

tensork_status tk_perform_on_four(tensork_context *ctx, const tk_kernel *kernel,
                                  const tensork_tensor *const *tensors, const void *arguments,
                                  double *scalars) {
    return perform(ctx, kernel, tensors, arguments, scalars, 3, 4);
}

tensork_status tk_perform_on_any(tensork_context *ctx, const tk_kernel *kernel,
                                 const tensork_tensor *const *tensors, const void *arguments,
                                 double *scalars) {
    return perform(ctx, kernel, tensors, arguments, scalars, kernel->operands->inputs,
                   kernel->operands->count);
}

/* ---- A kernel that drives itself ---- */

tensork_status tk_begin_call(tk_call *call, tk_plan *plan, tensork_context *ctx,
                             const tk_kernel *kernel, const tensork_tensor *const *tensors) {
    TK_TRY(enter(call, ctx, kernel, tensors, NULL));
    tk_start_plan(call, plan);
    return TENSORK_OK;
}

tensork_status tk_end_call(tk_call *call, tensork_status status) {
    tk_free_plan(call->plan);
    return leave(call, status);
}

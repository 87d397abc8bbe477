/* The one path from a public call to its plan, and through it. */
#include "call/cache.h"
#include "core/holder.h"

static void count_writes(const tk_kernel *kernel, const tensork_tensor *const *tensors) {
    for (int32_t i = kernel->operands->inputs; i < kernel->operands->count; i++)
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

static tensork_status leave(const tk_call *call, tensork_status status) {
    if (status == TENSORK_OK)
        count_writes(call->kernel, call->tensors);
    tk_enforce_dft_bounds(call->ctx);
    tk_end_work(call->ctx);
    return status;
}

/* ---- A call that may need more than a kept plan ---- */

static tensork_status plan_and_run(tk_call *call) {
    const tk_plan *plan =
        tk_find_plan(call->ctx, call->kernel, call->tensors, call->arguments, &(tk_bindings){0});
    if (!plan)
        TK_TRY(tk_make_plan(call));
    plan = plan ? plan : call->plan;
    TK_TRY(tk_take_scratch(call, plan));
    return tk_run_actions(plan->actions, &call->bindings);
}

static __attribute__((noinline)) tensork_status
perform_in_full(tensork_context *ctx, const tk_kernel *kernel, const tensork_tensor *const *tensors,
                const void *arguments, double *scalars) {
    tk_call call;
    TK_TRY(tk_check_call(&call, ctx, kernel, tensors, arguments));
    TK_TRY(tk_begin_work(&call.ctx, kernel->name));
    call.bindings.bases[TK_SCALARS] = (uintptr_t)scalars;
    return leave(&call, plan_and_run(&call));
}

/* ---- A repeated call on the host ---- */

tensork_status tk_perform(tensork_context *ctx, const tk_kernel *kernel,
                          const tensork_tensor *const *tensors, const void *arguments,
                          double *scalars) {
    if (!tk_step_in(&ctx, kernel->name))
        return perform_in_full(ctx, kernel, tensors, arguments, scalars);
    tk_bindings bindings;
    const tk_plan *plan =
        ctx->device ? NULL : tk_find_plan(ctx, kernel, tensors, arguments, &bindings);
    if (!plan || plan->scratch_bytes > ctx->scratch.bytes) {
        tk_step_out(ctx);
        return perform_in_full(ctx, kernel, tensors, arguments, scalars);
    }
    bindings.machine = &plan->machine;
    bindings.bases[TK_FIXED] = 0;
    bindings.bases[TK_SCALARS] = (uintptr_t)scalars;
    bindings.bases[TK_SCRATCH] = (uintptr_t)ctx->scratch.memory;
    const tensork_status status = tk_run_actions(plan->actions, &bindings);
    if (status == TENSORK_OK)
        count_writes(kernel, tensors);
    tk_step_out(ctx);
    return status;
}

/* ---- A kernel that drives itself ---- */

tensork_status tk_begin_call(tk_call *call, tk_plan *plan, tensork_context *ctx,
                             const tk_kernel *kernel, const tensork_tensor *const *tensors) {
    TK_TRY(tk_check_call(call, ctx, kernel, tensors, NULL));
    TK_TRY(tk_begin_work(&call->ctx, kernel->name));
    tk_open_store(call);
    tk_start_plan(call, plan);
    return TENSORK_OK;
}

tensork_status tk_end_call(tk_call *call, tensork_status status) {
    tk_free_plan(call->plan);
    return leave(call, status);
}

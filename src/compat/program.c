#include "compat/program.h"

#include "compat/steps.h"

#include <stdlib.h>

enum { STACK_BYTES = 4 * TK_KIB };

tk_compat_program *tk_compat_build(tensork_context *ctx, const tk_compat_problem *problem,
                                   tk_compat_placement placement) {
    tk_call call = {ctx, "fftw_execute", .is_public = true};
    tk_compat_program *program = calloc(1, sizeof *program);
    if (!program || tk_enter(&ctx, call.function) != TENSORK_OK) {
        free(program);
        return NULL;
    }
    tk_plan *plan = &program->plan;
    tk_start_plan(&call, plan);
    bool is_built =
        problem->is_empty || tk_compat_add_pieces(&call, problem, placement) == TENSORK_OK;
    (void)tk_find_shortcut(plan);
    tk_enforce_bounds(ctx, &ctx->dfts);
    tk_leave(ctx);
    if (is_built && plan->scratch_bytes > STACK_BYTES) {
        program->pool = tk_compat_join_pool(plan->scratch_bytes);
        is_built = program->pool != NULL;
    }
    if (is_built)
        return program;
    tk_compat_free_program(program);
    return NULL;
}

void tk_compat_run(const tk_compat_program *program, void *in, void *in_imaginary, void *out,
                   void *out_imaginary) {
    _Alignas(TK_CACHE_LINE) char on_stack[STACK_BYTES];
    const tk_plan *plan = &program->plan;
    char *scratch = program->pool ? tk_compat_take_buffer(program->pool) : on_stack;
    /* None of the actions can fail. */
    if (plan->shortcut.run) {
        (void)plan->shortcut.run(plan->shortcut.job, in, out, scratch);
    } else {
        tk_bindings bindings;
        uintptr_t *operands = bindings.bases + TK_FIRST_OPERAND;
        bindings.machine = &plan->machine;
        bindings.bases[TK_FIXED] = 0;
        bindings.bases[TK_SCRATCH] = (uintptr_t)scratch;
        operands[tk_compat_operand_for(TK_COMPAT_IN)] = (uintptr_t)in;
        operands[tk_compat_operand_for(TK_COMPAT_IN_IMAGINARY)] = (uintptr_t)in_imaginary;
        operands[tk_compat_operand_for(TK_COMPAT_OUT)] = (uintptr_t)out;
        operands[tk_compat_operand_for(TK_COMPAT_OUT_IMAGINARY)] = (uintptr_t)out_imaginary;
        (void)tk_run_actions(plan->actions, &bindings);
    }
    if (program->pool)
        tk_compat_return_buffer(program->pool, scratch);
}

void tk_compat_free_program(tk_compat_program *program) {
    if (!program)
        return;
    tk_free_plan(&program->plan);
    tk_compat_leave_pool(program->pool);
    free(program);
}

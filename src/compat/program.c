#include "compat/program.h"

#include "os/system.h"

#include <stdlib.h>

/* A run that finds it all in use allocates more. If that fails, it waits for another to end. */
static char *take_scratch(tk_compat_program *program) {
    for (;; tk_yield()) {
        char *scratch = NULL;
        for (int i = 0; !scratch && i < TK_COMPAT_KEPT_SCRATCHES; i++)
            if (atomic_load_explicit(&program->scratches[i], memory_order_relaxed))
                scratch = atomic_exchange(&program->scratches[i], NULL);
        if (scratch ||
            (scratch = tk_system_allocate((size_t)program->plan.scratch_bytes, TK_CACHE_LINE)))
            return scratch;
    }
}

static void return_scratch(tk_compat_program *program, char *scratch) {
    for (int i = 0; i < TK_COMPAT_KEPT_SCRATCHES; i++)
        if (atomic_compare_exchange_strong(&program->scratches[i], &(char *){NULL}, scratch))
            return;
    tk_system_free(scratch);
}

/* None of the actions can fail. */
static void run_with(const tk_plan *plan, void *const *arrays, char *scratch) {
    if (plan->shortcut.run) {
        (void)plan->shortcut.run(plan->shortcut.job, arrays[TK_COMPAT_IN], arrays[TK_COMPAT_OUT],
                                 scratch);
        return;
    }
    tk_bindings bindings;
    bindings.machine = &plan->machine;
    bindings.bases[TK_FIXED] = 0;
    bindings.bases[TK_SCRATCH] = (uintptr_t)scratch;
    TK_UNROLL
    for (int32_t array = 0; array < TK_COMPAT_ARRAYS; array++)
        bindings.bases[TK_FIRST_OPERAND + tk_compat_operand_for(array)] = (uintptr_t)arrays[array];
    (void)tk_run_actions(plan->actions, &bindings);
}

void tk_compat_run(tk_compat_program *program, void *const arrays[TK_COMPAT_ARRAYS]) {
    _Alignas(TK_CACHE_LINE) char on_stack[TK_COMPAT_STACK_BYTES];
    if (program->plan.scratch_bytes <= TK_COMPAT_STACK_BYTES) {
        run_with(&program->plan, arrays, on_stack);
        return;
    }
    char *scratch = take_scratch(program);
    run_with(&program->plan, arrays, scratch);
    return_scratch(program, scratch);
}

void tk_compat_free_program(tk_compat_program *program) {
    if (!program)
        return;
    tk_free_plan(&program->plan);
    for (int i = 0; i < TK_COMPAT_KEPT_SCRATCHES; i++)
        tk_system_free(program->scratches[i]);
    free(program);
}

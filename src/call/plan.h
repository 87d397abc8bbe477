/* A plan is one call, worked out for arrays of certain layouts: a list of actions, and the scratch
 * that they need. It holds no address of an operand, and never changes once it is made. So it
 * serves every call of that kind, on any number of threads at once. */
#ifndef TK_CALL_PLAN_H
#define TK_CALL_PLAN_H

#include "core/tensor.h"
#include "core/text.h"

/* What one run of a plan works on. */
typedef struct tk_bindings {
    const tk_machine *machine;
    uintptr_t bases[TK_FIRST_OPERAND + TK_MAX_OPERANDS];
} tk_bindings;

static inline char *tk_address(const tk_bindings *bindings, tk_location location) {
    return (char *)(bindings->bases[location.base] + (uintptr_t)location.offset);
}

/* The first member of a struct that holds what else it needs. An action can fail only on a device,
 * or by refusing the values of an input before anything has been written. */
typedef struct tk_action tk_action;
typedef tensork_status (*tk_action_fn)(const tk_action *action, const tk_bindings *bindings);

struct tk_action {
    tk_action_fn run;
    const tk_action *next;
    void (*describe)(const tk_action *action, tk_text *text); /* if a public plan can have it */
};

typedef struct tk_dft_use {
    struct tk_dft_use *next;
    tk_cached_dft *dft;
} tk_dft_use;

/* One function that does all of a plan's work, from its first operand to its second. */
typedef struct tk_shortcut {
    tensork_status (*run)(const void *job, const char *src, char *dst, char *scratch);
    const void *job;
} tk_shortcut;

typedef struct tk_plan {
    tk_shortcut shortcut; /* if it has one */
    const tk_action *actions;
    int64_t scratch_bytes, device_scratch_bytes;
    tk_dft_use *dfts;
    tk_machine machine;
    tk_arena arena; /* for whatever of it does not lie in a context's store */
} tk_plan;

static inline tensork_status tk_run_actions(const tk_action *action, const tk_bindings *bindings) {
    for (; action; action = action->next)
        TK_TRY(action->run(action, bindings));
    return TENSORK_OK;
}

/* The plan may lie in its own arena. */
void tk_free_plan(const tk_plan *plan);

#endif

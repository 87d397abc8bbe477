/* A plan is one call or several, worked out for arrays of certain layouts: a list of actions, and
 * the scratch that they need. Each run supplies the arrays' addresses, and a plan never changes
 * once it is made. So it serves every call of that kind, on any number of threads at once. */
#ifndef TK_CALL_PLAN_H
#define TK_CALL_PLAN_H

#include "core/tensor.h"
#include "core/text.h"

enum { TK_MOST_ARRAYS = 16 }; /* whose addresses a run supplies */

/* What one run of a plan works on. */
typedef struct tk_bindings {
    const tk_machine *machine;
    uintptr_t bases[TK_FIRST_OPERAND + TK_MOST_ARRAYS];
} tk_bindings;

static inline char *tk_address(const tk_bindings *bindings, tk_location location) {
    return (char *)(bindings->bases[location.base] + (uintptr_t)location.offset);
}

/* The first member of a struct that holds what else it needs. An action can fail only on a device,
 * or by refusing the values of an input before it has written anything. */
typedef struct tk_action tk_action;
typedef tensork_status (*tk_action_fn)(const tk_action *action, const tk_bindings *bindings);

struct tk_action {
    tk_action_fn run;
    /* Says which method it takes, for tensork_plan_format. No such plan has a device's actions. */
    void (*describe)(const tk_action *action, tk_text *text);
    /* tk_add_action sets these two. */
    const tk_action *next;
    const char *function;
};

/* One function that takes an array to another, with nothing to work out first. */
typedef struct tk_shortcut {
    tensork_status (*run)(const void *job, const char *src, char *dst, char *scratch);
    const void *job;
} tk_shortcut;

/* The start of an action that only calls a shortcut. Its `run` is tk_run_shortcut. */
typedef struct tk_shortcut_action {
    tk_action action;
    tk_location src, dst, scratch;
    tk_shortcut shortcut;
} tk_shortcut_action;

tensork_status tk_run_shortcut(const tk_action *action, const tk_bindings *bindings);

typedef struct tk_plan {
    tk_shortcut shortcut; /* that does all its work, from its first operand to its second; if any */
    const tk_action *actions;
    int64_t scratch_bytes, device_scratch_bytes;
    tk_dft_use *dfts;
    tk_machine machine;
    tk_arena arena;
} tk_plan;

static inline tensork_status tk_run_actions(const tk_action *action, const tk_bindings *bindings) {
    for (; action; action = action->next)
        TK_TRY(action->run(action, bindings));
    return TENSORK_OK;
}

/* A line for each action, which starts with a newline. */
void tk_describe_actions(const tk_action *action, tk_text *text);
void tk_describe_plan(const tk_plan *plan, tk_text *text);

/* For a plan that is complete. Returns whether it has one. */
bool tk_find_shortcut(tk_plan *plan);

/* The plan may lie in its own arena. */
void tk_free_plan(const tk_plan *plan);

#endif

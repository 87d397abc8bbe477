/* The action that holds other actions, and runs them several times on operands that move. */
#include "call/call.h"

#include <inttypes.h>

typedef struct repeat_action {
    tk_action action;
    const tk_action *body;
    tk_repeat repeat;
} repeat_action;

static tensork_status run_rounds(const repeat_action *self, const tk_bindings *outer,
                                 int64_t first_round, int64_t end_round) {
    const tk_rebinding *begin = self->repeat.rebindings, *end = begin + self->repeat.count;
    tk_bindings inner = *outer;
    uintptr_t *operands = inner.bases + TK_FIRST_OPERAND;
    for (int64_t round = first_round; round < end_round; round++) {
        for (const tk_rebinding *moved = begin; moved < end; moved++)
            operands[moved->operand] =
                (uintptr_t)tk_address(outer, moved->first) + (uintptr_t)(round * moved->step);
        TK_TRY(tk_run_actions(self->body, &inner));
    }
    return TENSORK_OK;
}

typedef struct parallel_run {
    const repeat_action *action;
    const tk_bindings *bindings;
} parallel_run;

static void run_on_worker(void *arg, int64_t first_round, int64_t end_round, int32_t worker) {
    const parallel_run *run = arg;
    tk_bindings own = *run->bindings;
    own.bases[TK_SCRATCH] += (uintptr_t)(worker * run->action->repeat.worker_bytes);
    (void)run_rounds(run->action, &own, first_round, end_round);
}

static tensork_status run_repeat(const tk_action *action, const tk_bindings *bindings) {
    const repeat_action *self = (const repeat_action *)action;
    if (self->repeat.workers <= 1)
        return run_rounds(self, bindings, 0, self->repeat.rounds);
    tk_parallel_for(bindings->machine, self->repeat.workers, self->repeat.rounds, run_on_worker,
                    &(parallel_run){self, bindings});
    return TENSORK_OK;
}

static void describe_repeat(const tk_action *action, tk_text *text) {
    const repeat_action *self = (const repeat_action *)action;
    tk_print(text, "%" PRId64 " times {", self->repeat.rounds);
    tk_describe_actions(self->body, text);
    tk_print(text, "\n}");
}

tk_repeat *tk_begin_repeat(tk_call *call, const tk_repeat *repeat) {
    const tk_action *const *added = call->next_action;
    const repeat_action original = {{.run = run_repeat, .describe = describe_repeat},
                                    .repeat = *repeat};
    if (tk_add_action(call, &original.action, sizeof original) != TENSORK_OK)
        return NULL;
    repeat_action *self = (repeat_action *)*added;
    call->next_action = &self->body;
    return &self->repeat;
}

void tk_end_repeat(tk_call *call, tk_repeat *repeat) {
    repeat_action *self = (repeat_action *)((char *)repeat - offsetof(repeat_action, repeat));
    call->next_action = &self->action.next;
}

/* The action that holds other actions, and runs them several times on operands that move. */
#include "call/call.h"

#include <inttypes.h>

typedef struct repeat_action {
    tk_action action;
    const tk_action *body;
    tk_repeat repeat;
} repeat_action;

static tensork_status run_repeat(const tk_action *action, const tk_bindings *outer) {
    const repeat_action *self = (const repeat_action *)action;
    const tk_rebinding *begin = self->repeat.rebindings, *end = begin + self->repeat.count;
    tk_bindings inner = *outer;
    uintptr_t *operands = inner.bases + TK_FIRST_OPERAND;
    for (const tk_rebinding *moved = begin; moved < end; moved++)
        operands[moved->operand] = (uintptr_t)tk_address(outer, moved->first);
    for (int64_t round = 0; round < self->repeat.rounds; round++) {
        TK_TRY(tk_run_actions(self->body, &inner));
        for (const tk_rebinding *moved = begin; moved < end; moved++)
            operands[moved->operand] += (uintptr_t)moved->step;
    }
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

/* The one path for kernels that do their work in one planned step:
 *
 *     const tk_operand operands[] = {{"x", x, TK_INPUT}, {"out", out, TK_OUTPUT}};
 *     return tk_perform(ctx, &(tk_request){__func__, operands, 2}, plan_it);
 *
 * The first time, that begins a call as in call.h. `plan_it` checks shapes and dtypes, isolates the
 * inputs, fills in a tk_new_plan and ends with tk_run_new_plan. The context keeps the plan in a
 * memo, with everything about the operands but their addresses. A request that matches the memo has
 * only its addresses checked, and goes straight to the plan. A device gets no plans or memos. */
#ifndef TK_CALL_REQUEST_H
#define TK_CALL_REQUEST_H

#include "call/call.h"

typedef struct tk_request {
    const char *function;
    const tk_operand *operands;
    int32_t count;
    /* Every other argument that a check or a plan looks at. */
    int64_t variant;
    const void *options;
    size_t option_bytes;
    /* These reach only the run. */
    double scalars[2];
    double *result;
    uint32_t may_be_on_host; /* as in tk_call_begin_anywhere */
} tk_request;

typedef tensork_status (*tk_plan_fn)(tk_call *call);
tensork_status tk_perform(tensork_context *ctx, const tk_request *request, tk_plan_fn plan);

/* For a request whose options are a list of axes, which has not been checked yet. */
static inline size_t tk_axes_bytes(int32_t naxes, const int32_t *axes) {
    return axes && naxes > 0 && naxes <= TENSORK_MAX_RANK ? (size_t)naxes * sizeof *axes : 0;
}

/* What a plan runs on. An input may be an output itself, if tk_call_isolate allowed that. */
typedef struct tk_frame {
    tensork_context *ctx;
    const tk_request *request;
    bool is_repeat;
    char *firsts[TK_MAX_OPERANDS]; /* each operand's element (0, ..., 0) */
} tk_frame;

/* It may fail only for lack of scratch, and then before writing. */
typedef tensork_status (*tk_run_fn)(tk_frame *frame, const void *plan);

/* Room for a plan, or NULL. A plan must hold no address of an operand or of scratch. */
void *tk_new_plan(tk_call *call, int64_t most_bytes);
/* Nothing of the plan is kept from `end` on. */
tensork_status tk_run_new_plan(tk_call *call, tk_run_fn run, const void *plan, const void *end);

#endif

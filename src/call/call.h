/* A call whose operands have been checked, while its plan is being made. */
#ifndef TK_CALL_CALL_H
#define TK_CALL_CALL_H

#include "call/kernel.h"
#include "strided/chain/chain.h"
#include "strided/loop/loop.h"

enum { TK_IN_FLOAT = 1, TK_IN_DOUBLE = 2 };

/* How a recorded call could join a chain. The link's arrays are the call's own operands. */
typedef struct tk_candidate {
    tk_link link;
    uint8_t precisions; /* a bit for each in which the chain would give the call's results */
} tk_candidate;

typedef struct tk_call {
    tensork_context *ctx; /* entered */
    const char *function;
    const tk_kernel *kernel;
    const tensork_tensor *const *tensors;
    const void *arguments;
    int32_t inputs, count;
    tk_array arrays[TK_MAX_OPERANDS]; /* what to work on: a staged input is its copy */
    tk_extent extents[TK_MAX_OPERANDS];
    tk_location scalars;
    tk_bindings bindings; /* of this first run */

    tk_plan *plan;
    const tk_machine *machine;
    const tk_action **next_action;
    int64_t reserved[2]; /* of scratch, on the host and on the device */
    bool is_public;      /* the plan is for a tensork_plan */
    tk_candidate
        *candidate; /* where to describe an elementwise call that is being recorded, or NULL */
} tk_call;

/* ---- check.c ---- */

/* Checks each tensor, and that the outputs are writable and share no element. It sets everything in
 * the call up to its bindings, but does not enter the context. */
tensork_status tk_check_call(tk_call *call, tensork_context *ctx, const tk_kernel *kernel,
                             const tensork_tensor *const *tensors, const void *arguments);

tensork_status tk_expect_shape(const tk_call *call, int32_t operand, int32_t rank,
                               const int64_t *dims);
tensork_status tk_expect_broadcast(const tk_call *call, int32_t operand, int32_t target);
tensork_status tk_expect_host(const tensork_context *ctx, const char *function);
TK_COLD tensork_status tk_fail_dtype(const tk_call *call, int32_t operand, const char *expected);

static inline const char *tk_name_of(const tk_call *call, int32_t operand) {
    return call->kernel->operands->list[operand].name;
}

static inline bool tk_is_present(const tk_call *call, int32_t operand) {
    return operand < call->count && call->tensors[operand] != NULL;
}

/* Whether two indices of a non-empty array may reach one element. */
bool tk_may_overlap_itself(const tk_array *array);

/* ---- stage.c ---- */

typedef enum tk_access {
    TK_ANY_ORDER,
    TK_IN_STEP /* an element is read before the same position is written, and not after */
} tk_access;

/* Has each input that an output could overwrite copied to scratch first. It changes call->arrays,
 * so take views of those only afterwards. */
tensork_status tk_isolate(tk_call *call, tk_access access);

/* Whether two operands have their element (0, ..., 0) at one address. */
bool tk_start_together(const tk_call *call, int32_t a, int32_t b);

/* Whether the two, if they started together, would visit the same addresses in the same order. */
bool tk_same_layout(const tk_array *a, const tk_array *b);

/* ---- plan.c ---- */

void tk_start_plan(tk_call *call, tk_plan *plan);
/* Lets the call add to a plan that other calls have begun. */
void tk_extend_plan(tk_call *call, tk_plan *plan, const tk_action **next_action);

/* Memory that lasts as long as the plan, or NULL with the failure recorded. */
void *tk_plan_memory(tk_call *call, int64_t bytes);
void *tk_plan_copy(tk_call *call, const void *original, int64_t bytes);

/* Appends a copy of a struct that begins with an action. */
tensork_status tk_add_action(tk_call *call, const tk_action *action, int64_t bytes);

/* Scratch where the context computes, from the next action to the end of the run. */
tk_location tk_reserve(tk_call *call, int64_t bytes);
/* The same for a dense array of the model's shape, which is not empty. */
const tk_array *tk_reserve_like(tk_call *call, tk_shaped *shaped, const tk_array *model,
                                tensork_dtype dtype);
/* Scratch that only the next few actions use, and later ones may use again. */
tk_location tk_borrow_scratch(tk_call *call, int32_t base, int64_t bytes);

/* From the context's cache. The plan holds a reference. */
tensork_status tk_use_dft(tk_call *call, const tk_dft_order *order, const void **content);

static inline bool tk_is_on_host(const tk_call *call, tk_location location) {
    if (!call->ctx->device)
        return true;
    return location.base >= TK_FIRST_OPERAND
               ? call->tensors[location.base - TK_FIRST_OPERAND]->device == TENSORK_DEVICE_HOST
               : location.base != TK_DEVICE_SCRATCH;
}

/* ---- moves.c and loops.c. Each works on the host or on the context's device. ---- */

/* dst = src, broadcast and converted. dst may be empty. */
tensork_status tk_add_move(tk_call *call, const tk_array *dst, const tk_array *src);
tensork_status tk_add_zeros(tk_call *call, const tk_array *dst);
tensork_status tk_add_loop(tk_call *call, const tk_loop *loop);

/* ---- listed_move.c ---- */

enum { TK_MOST_LISTED = 32 }; /* elements */

/* dst = src, broadcast, for small arrays of one dtype on the host. */
tensork_status tk_add_listed_move(tk_call *call, const tk_array *dst, const tk_array *src);

/* ---- fusion.c. A kernel that is one loop, one copy or one fill tells a recording so. ---- */

void tk_note_loop(const tk_call *call, const tk_loop *loop);
void tk_note_copy(const tk_call *call);

/* ---- repeat.c ---- */

/* Within a repeat, an operand's address is `first` in round 0, and moves by `step` bytes in each
 * later one. `first` counts from the bases outside the repeat. */
typedef struct tk_rebinding {
    int32_t operand;
    tk_location first;
    int64_t step;
} tk_rebinding;

typedef struct tk_repeat {
    int64_t rounds;
    int32_t count;
    tk_rebinding rebindings[TK_MAX_OPERANDS];
    /* With more than one worker, rounds run at the same time. Their actions must then be planned
     * for one thread and never fail. Each worker has `worker_bytes` of the scratch to itself. */
    int32_t workers;
    int64_t worker_bytes;
} tk_repeat;

/* The actions that are added between these two are repeated. The first returns the plan's own copy,
 * which the caller may still change, or NULL with the failure recorded. The second also ends any
 * repeat within this one, and is not needed at the end of a plan. */
tk_repeat *tk_begin_repeat(tk_call *call, const tk_repeat *repeat);
void tk_end_repeat(tk_call *call, tk_repeat *repeat);

/* ---- driver.c, for a kernel that drives itself and keeps no plan ---- */

/* Checks the call, enters its context and starts a plan. */
tensork_status tk_begin_call(tk_call *call, tk_plan *plan, tensork_context *ctx,
                             const tk_kernel *kernel, const tensork_tensor *const *tensors);
/* Completes call->bindings with enough scratch for the plan. */
tensork_status tk_take_scratch(tk_call *call, const tk_plan *plan);
/* Counts the writes if `status` is success, frees the plan, leaves, and returns `status`. */
tensork_status tk_end_call(tk_call *call, tensork_status status);

/* ---- record.c ---- */

/* For a checked call that has entered its context. It refuses the temporaries of other recordings,
 * and a kernel that cannot wait. */
tensork_status tk_check_against_recording(const tk_call *call);

/* Gives the status that planning gives, and notes the call if that is success. */
tensork_status tk_record_call(tk_call *call, const double *scalars);

struct tensork_plan;

/* A public plan, for a kernel of one input and one output. */
tensork_status tk_prepare(tensork_context *ctx, const tk_kernel *kernel, const tensork_tensor *x,
                          const tensork_tensor *out, const void *arguments,
                          struct tensork_plan **result);

#endif

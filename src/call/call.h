/* The checks that every kernel shares. A kernel lists its operands as data, inputs first, and runs
 * between begin and end:
 *
 *     TK_TRY(tk_call_begin(&call, ctx, __func__, operands, 2));
 *     return tk_call_end(&call, run(&call));
 *
 * `run` checks shapes and dtypes, isolates the inputs and takes its scratch. Only then may it
 * write, and after that only a device can fail. Most kernels come by way of request.h. */
#ifndef TK_CALL_CALL_H
#define TK_CALL_CALL_H

#include "core/holder.h"

typedef enum tk_role {
    TK_INPUT,
    TK_OUTPUT,
    TK_GRADIENT,   /* an output that may be NULL */
    TK_ACCUMULATOR /* an output that may overlap itself */
} tk_role;

typedef struct tk_operand {
    const char *name;
    const tensork_tensor *tensor;
    tk_role role;
} tk_operand;

typedef enum tk_access {
    TK_ANY_ORDER,
    TK_IN_STEP /* an element is read before the same position is written, and not after */
} tk_access;

typedef struct tk_call {
    tensork_context *ctx; /* entered */
    const char *function;
    const tk_operand *operands;
    int32_t count;
    uint32_t may_be_on_host;
    tk_array arrays[TK_MAX_OPERANDS]; /* what to work on: a staged input points at its copy */
    tk_extent extents[TK_MAX_OPERANDS];
    tk_access access;
    const struct tk_request *request;
    struct tk_memo *memo; /* that is being made */
} tk_call;

/* Checks each tensor, and that the outputs are writable and share no element; then enters ctx.
 * Operands must be where ctx computes, unless they have a bit in `may_be_on_host`. */
tensork_status tk_call_begin_anywhere(tk_call *call, tensork_context *ctx, const char *function,
                                      const tk_operand *operands, int32_t count,
                                      uint32_t may_be_on_host);

/* The same, for a kernel that has no code for devices. */
tensork_status tk_call_begin(tk_call *call, tensork_context *ctx, const char *function,
                             const tk_operand *operands, int32_t count);

/* Counts the writes if `status` is success, evicts plans beyond the cache's bounds, leaves the
 * context, and returns `status`. */
tensork_status tk_call_end(tk_call *call, tensork_status status);

/* Copies to scratch each input that an output could overwrite before it has been read. It changes
 * call->arrays, so take views of those only afterwards. */
tensork_status tk_call_isolate(tk_call *call, tk_access access);

tensork_status tk_expect_shape(const tk_call *call, int32_t operand, int32_t rank,
                               const int64_t *dims);
tensork_status tk_expect_broadcast(const tk_call *call, int32_t operand, int32_t target);
tensork_status tk_expect_host(const tensork_context *ctx, const char *function);
TK_COLD tensork_status tk_fail_dtype(const tk_call *call, int32_t operand, const char *expected);

static inline bool tk_is_present(const tk_call *call, int32_t operand) {
    return call->operands[operand].tensor != NULL;
}

static inline void tk_count_writes(const tk_operand *operands, int32_t count) {
    for (const tk_operand *out = operands + count - 1; out->role != TK_INPUT; out--) {
        if (out->tensor)
            tk_count_write(out->tensor);
        if (out == operands)
            break;
    }
}

/* Whether the two, if they began at one address, would visit the same ones in the same order. */
bool tk_same_layout(const tk_array *a, const tk_array *b);

/* Whether an input needs no copy if it begins where an output does. */
static inline bool tk_may_coincide(const tk_call *call, int32_t in, int32_t out) {
    return call->access == TK_IN_STEP && tk_same_layout(&call->arrays[in], &call->arrays[out]);
}

/* Whether two indices of a non-empty array may reach one element. */
bool tk_may_overlap_itself(const tk_array *array);

#endif

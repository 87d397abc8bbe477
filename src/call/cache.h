/* The plans that a context keeps. Each has a key: its kernel, its arguments, everything about its
 * operands but their addresses, and the pattern in which those overlap. */
#ifndef TK_CALL_CACHE_H
#define TK_CALL_CACHE_H

#include "call/call.h"

/* The kept plan for a call on an entered context, or NULL. It checks the operands' addresses, and
 * puts them in the bindings. Any doubt is left to the full checks, which have the messages. */
const tk_plan *tk_find_plan(tensork_context *ctx, const tk_kernel *kernel,
                            const tensork_tensor *const *tensors, const void *arguments,
                            tk_bindings *bindings);

/* Makes and keeps the plan for a checked call. */
tensork_status tk_make_plan(tk_call *call);

/* Lets the call's plan take memory from the store, which evicts the oldest plans as it must. */
void tk_open_store(tk_call *call);
/* Fewer bytes than call->store_room. */
void *tk_take_from_store(tk_call *call, int64_t bytes);

#endif

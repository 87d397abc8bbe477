/* The plans that a context keeps. */
#ifndef TK_CALL_CACHE_H
#define TK_CALL_CACHE_H

#include "call/key.h"

/* Makes and keeps the plan for a checked call. */
tensork_status tk_make_plan(tk_call *call);

/* Lets the call's plan take memory from the store, which evicts the oldest plans as it must. */
void tk_open_store(tk_call *call);
/* Fewer bytes than call->store_room. */
void *tk_take_from_store(tk_call *call, int64_t bytes);

#endif

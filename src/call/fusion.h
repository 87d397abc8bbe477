/* Which recorded calls join in a chain (strided/chain/chain.h).
 *
 * A call joins its predecessors if it is elementwise, has their shape and precision, and goes
 * through memory in their order. Above all, any two operands of which one is written must be the
 * same view or lie apart. Otherwise one element's result could depend on another's, and so on the
 * order. */
#ifndef TK_CALL_FUSION_H
#define TK_CALL_FUSION_H

#include "call/notes.h"

/* Where one of a chain's arrays was when it was recorded. */
typedef struct tk_recorded_view {
    uintptr_t first;
    tk_extent extent;
} tk_recorded_view;

typedef struct tk_fusion {
    tk_chain chain;
    tk_recorded_view views[TK_MOST_CHAINED_ARRAYS];
    uint8_t precisions; /* that every link allows */
    int32_t lead_axis;  /* along which the first result's elements are closest */
    tk_steps *room;
} tk_fusion;

/* Returns NULL with the failure recorded. */
tk_fusion *tk_take_room_for_fusion(tk_arena *arena, const char *function);

/* Makes a chain of as many calls as join, from `first` on. That may be none. */
void tk_find_chain(tk_fusion *fusion, tensork_context *ctx, const tk_notes *notes,
                   const tk_note *first);

/* `locations` has those of the chain's arrays that need memory. */
tensork_status tk_add_chain(tk_call *call, const tk_fusion *fusion, const tk_location *locations);

#endif

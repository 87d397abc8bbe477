/* Finds places in scratch for a recording's temporaries, as their lives begin and end.
 *
 * The places lie end to end from offset 0. One that is given up becomes a hole, and merges with the
 * holes beside it. Holes are listed by the logarithm of their size, so each step takes constant
 * time, however many temporaries there are. */
#ifndef TK_CALL_PLACES_H
#define TK_CALL_PLACES_H

#include "os/common.h"

typedef struct tk_place {
    int64_t offset, bytes;
    bool is_hole;
    struct tk_place *below, *above;          /* its neighbours in scratch */
    struct tk_place *next_hole, **hole_link; /* in the list of holes of about its size */
} tk_place;

/* Start from zeros. */
typedef struct tk_places {
    tk_place *highest; /* never a hole */
    tk_place *holes[64];
} tk_places;

/* `place` is the caller's memory, which must stay where it is even after it is given up. */
void tk_take_place(tk_places *places, tk_place *place, int64_t bytes);
void tk_give_up_place(tk_places *places, tk_place *place);

/* Nothing is in use from this offset on. It stops rising at a size that no memory has. */
static inline int64_t tk_end_of_places(const tk_places *places) {
    return places->highest
               ? tk_min(places->highest->offset + places->highest->bytes, TK_IMPOSSIBLE_BYTES)
               : 0;
}

#endif

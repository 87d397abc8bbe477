#include "call/places.h"

/* Holes in a size's own list may be too small. Those in any later list are not. */
enum { MOST_TRIED = 8 };

static int size_class_of(int64_t bytes) {
    return 63 - __builtin_clzll((uint64_t)bytes);
}

static void list_hole(tk_places *places, tk_place *hole) {
    hole->is_hole = true;
    hole->hole_link = &places->holes[size_class_of(hole->bytes)];
    hole->next_hole = *hole->hole_link;
    if (hole->next_hole)
        hole->next_hole->hole_link = &hole->next_hole;
    *hole->hole_link = hole;
}

static void unlist_hole(const tk_place *hole) {
    *hole->hole_link = hole->next_hole;
    if (hole->next_hole)
        hole->next_hole->hole_link = hole->hole_link;
}

static tk_place *find_hole(const tk_places *places, int64_t bytes) {
    for (int size_class = size_class_of(bytes); size_class < 64; size_class++) {
        tk_place *hole = places->holes[size_class];
        for (int tried = 0; hole && tried < MOST_TRIED; tried++, hole = hole->next_hole)
            if (hole->bytes >= bytes)
                return hole;
    }
    return NULL;
}

/* `above` is NULL for the highest place. */
static void join(tk_places *places, tk_place *below, tk_place *above) {
    if (below)
        below->above = above;
    *(above ? &above->below : &places->highest) = below;
}

void tk_take_place(tk_places *places, tk_place *place, int64_t bytes) {
    bytes = tk_clamp(tk_aligned_size(bytes), TK_CACHE_LINE, TK_IMPOSSIBLE_BYTES);
    tk_place *hole = find_hole(places, bytes);
    *place = (tk_place){.offset = hole ? hole->offset : tk_end_of_places(places), .bytes = bytes};
    join(places, hole ? hole->below : places->highest, place);
    join(places, place, hole);
    if (!hole)
        return;
    unlist_hole(hole);
    hole->offset += bytes;
    hole->bytes -= bytes;
    if (hole->bytes > 0)
        list_hole(places, hole);
    else
        join(places, place, hole->above);
}

static void swallow(tk_places *places, tk_place *place, const tk_place *neighbour) {
    if (!neighbour || !neighbour->is_hole)
        return;
    unlist_hole(neighbour);
    place->offset = tk_min(place->offset, neighbour->offset);
    place->bytes = tk_min(place->bytes + neighbour->bytes, TK_IMPOSSIBLE_BYTES);
    join(places, neighbour->below, neighbour->above);
}

void tk_give_up_place(tk_places *places, tk_place *place) {
    swallow(places, place, place->below);
    swallow(places, place, place->above);
    if (place->above)
        list_hole(places, place);
    else
        join(places, place->below, NULL);
}

/* Walks the tiles of a stack of planes. A task of the thread pool is a range of such tiles.
 *
 * The tiles are numbered along the plane's first side, then along its second, and then through the
 * planes. Only the start of a walk divides, and a walk from tile 0 never does. */
#ifndef TK_STRIDED_TILE_CURSOR_H
#define TK_STRIDED_TILE_CURSOR_H

#include "strided/nest.h"

/* One side of a plane, and how it is cut. The last tile along it may be shorter than the others. */
typedef struct tk_cut_side {
    int64_t length;
    int64_t tile_length;
} tk_cut_side;

static inline int64_t tk_tiles_along(tk_cut_side side) {
    return tk_ceil_div(side.length, side.tile_length);
}

typedef struct tk_tile_cursor {
    tk_cut_side sides[2];
    int64_t start[2]; /* of the current tile, along each side */
    tk_cursor plane;  /* gives each operand's offset to the current plane */
} tk_tile_cursor;

/* Starts at tile number `tile`. The planes lie along the nest's axes from `begin` on. */
static inline void tk_tile_cursor_start(tk_tile_cursor *cursor, tk_cut_side first,
                                        tk_cut_side second, const tk_nest *planes, int32_t begin,
                                        int64_t tile) {
    cursor->sides[0] = first;
    cursor->sides[1] = second;
    cursor->start[0] = cursor->start[1] = 0;
    for (int side = 0; side < 2 && tile > 0; side++) {
        const int64_t tiles = tk_tiles_along(cursor->sides[side]);
        assert(tiles > 0);
        cursor->start[side] = tile % tiles * cursor->sides[side].tile_length;
        tile /= tiles;
    }
    tk_cursor_start(&cursor->plane, planes, begin, tile);
}

/* Returns the current tile's length along one side. */
static inline int64_t tk_tile_length(const tk_tile_cursor *cursor, int side) {
    return tk_min(cursor->sides[side].tile_length,
                  cursor->sides[side].length - cursor->start[side]);
}

static inline void tk_tile_cursor_next(tk_tile_cursor *cursor) {
    for (int side = 0; side < 2; side++) {
        cursor->start[side] += tk_tile_length(cursor, side);
        if (cursor->start[side] < cursor->sides[side].length)
            return;
        cursor->start[side] = 0;
    }
    (void)tk_cursor_next(&cursor->plane);
}

#endif

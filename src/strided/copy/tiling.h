/* How a transposition is cut into tiles that are long runs on both sides.
 *
 * Rows and columns are those of src, seen as a matrix. A tile reads a few rows in step, and writes
 * each of its columns as one run of dst. A strip is the part of a tile that is gathered at once.
 *
 *     src          column ->             dst          row ->
 *     row   . . . . . . . . . .          column   . . . . . . . .
 *      |    . a b c|d e f . . .            |      . a A . . . . .
 *      v    . A B C|D E F . . .            v      . b B . . . . .
 *           . . . . . . . . . .                   . c C . . . . .
 *             strip strip                           ...
 *
 * So the row number counts along the axes that lie in sequence in dst, and the column number along
 * those that do in src. The other axes are walked outside. Since each group may span several axes,
 * short axes give runs as long as long ones do. An inner run that both sides share becomes one wide
 * element.
 *
 * For float32 NCHW [8, 64, 56, 56] to NHWC, the rows are the 64 channels, the columns are the 3136
 * pixels, and the batch is outside. A tile has all 64 rows and 352 columns, in strips of 32. */
#ifndef TK_STRIDED_COPY_TILING_H
#define TK_STRIDED_COPY_TILING_H

#include "strided/nest.h"

enum {
    TK_STRIP_BYTES = 8 * TK_KIB,                    /* stays in the first-level cache */
    TK_STRIP_BUFFER_BYTES = TK_STRIP_BYTES * 5 / 4, /* with room for lead rows */
    TK_MAX_TILE_ROWS = 256,
    TK_MAX_STRIP_COLUMNS = 128
};

/* A move, with its nest simplified to follow dst. */
typedef struct tk_move_layout {
    tensork_dtype to, from;
    int32_t workers;
    bool streams, streams_tiles, prefetches;
    tk_nest nest;
} tk_move_layout;

typedef struct tk_tiling {
    int64_t element;              /* values in one wide element */
    int64_t src_width, dst_width; /* its bytes */
    int64_t row_count, column_count;
    int64_t tile_rows;
    bool is_buffered;
    bool has_packed_matrices; /* each column is a small matrix that fills its step in src */
    tk_nest rows, columns, outer;
} tk_tiling;

/* Returns false if the move is no transposition that tiles suit. */
bool tk_plan_tiles(tk_tiling *t, const tk_move_layout *layout);

/* The rest of the cut, which depends on where dst lies within a cache line. */
typedef struct tk_tile_grid {
    int64_t row_shift; /* rows missing from the first tile, to align the others */
    int64_t lead_rows; /* gathered before each later tile, to complete its first cache lines */
    int64_t tile_columns, strip_columns;
    int64_t row_tiles, column_tiles;
} tk_tile_grid;

tk_tile_grid tk_tile_grid_for(const tk_tiling *t, bool streams, int64_t misalignment);

/* In transpose.c. dst and src are where the nest's walk starts. */
void tk_transpose(const tk_machine *machine, const tk_move_layout *layout, const tk_tiling *t,
                  char *dst, const char *src);

static inline bool tk_keeps_alignment(const tk_nest *nest, int operand) {
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[operand] % TK_CACHE_LINE != 0)
            return false;
    return true;
}

#endif

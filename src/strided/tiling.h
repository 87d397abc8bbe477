/* How a transposition is cut into tiles that are long runs on both sides.
 *
 * The axes are sorted into three groups. Rows are the axes that lie in sequence in dst, columns
 * those that do in src, and the rest are walked outside. A tile takes a range of rows and of
 * columns: it reads a few source rows in step, and writes one run per column. Since a group may
 * span several axes, short axes give runs as long as long ones do. An inner run that both sides
 * share simply becomes a wide element. */

#ifndef TK_STRIDED_TILING_H
#define TK_STRIDED_TILING_H

#include "strided/move.h"

enum {
    TK_STRIP_BYTES = 8 * TK_KIB, /* the part of a tile that is in the first-level cache at once */
    TK_STRIP_BUFFER_BYTES = TK_STRIP_BYTES * 5 / 4, /* with room for lead rows */
    TK_MAX_TILE_ROWS = 256,
    TK_MAX_STRIP_COLUMNS = 128
};

typedef struct tk_tiling {
    const tk_move_job *job;
    tk_nest rows, columns, outer;
    int64_t element;              /* values in one wide element */
    int64_t src_width, dst_width; /* its bytes */
    int64_t row_count, column_count;
    int64_t tile_rows, tile_columns, strip_columns;
    int64_t row_shift; /* rows missing from the first tile, to align the others */
    int64_t lead_rows; /* gathered before each later tile, to complete its first lines */
    int64_t row_tiles, column_tiles;
    bool is_buffered;
    bool has_packed_matrices; /* each column is a small matrix that fills its step in src */
} tk_tiling;

/* Returns false if the job's simplified nest is no transposition that tiles suit. */
bool tk_plan_tiles(tk_tiling *t, const tk_move_job *job);

static inline bool tk_steps_by_whole_lines(const tk_nest *nest, int operand) {
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[operand] % TK_CACHE_LINE != 0)
            return false;
    return true;
}

#endif

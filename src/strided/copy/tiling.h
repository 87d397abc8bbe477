/* How a transposition is cut up, so that src is read in long runs and dst written in whole lines.
 *
 * Rows and columns are those of src, seen as a matrix. A *panel* is gathered into a buffer, where
 * each of its columns is a run of dst. It is read one *band* of a few rows at a time, left to right
 * in *strips*. Meanwhile the panel before it is written out, run by run. A panel whose runs are
 * whole cache lines needs no buffer: its bands go from registers straight to memory.
 *
 *     src          column ->                dst          row ->
 *     row   . . . . . . . . . .             column   . . . . . . . .
 *      |    . a b c|d e f . . .  band         |      . a A p P . . .
 *      v    . A B C|D E F . . .               v      . b B q Q . . .
 *           . p q r|s t u . . .  band                . c C r R . . .
 *           . P Q R|S T U . . .                        ...
 *             strip strip
 *
 * So the row number counts along the axes that lie in sequence in dst, and the column number along
 * those that do in src. The other axes are walked outside. Since each group may span several axes,
 * short axes give runs as long as long ones do. An inner run that both sides share becomes one wide
 * element. */
#ifndef TK_STRIDED_COPY_TILING_H
#define TK_STRIDED_COPY_TILING_H

#include "strided/nest.h"

enum { TK_MOST_PANEL_ROWS = 256, TK_PANEL_STACK_BYTES = 30 * TK_KIB };

/* A move, with its nest simplified to follow dst. */
typedef struct tk_move_layout {
    tensork_dtype to, from;
    int32_t workers;
    bool streams, streams_panels, prefetches;
    int64_t most_buffer_bytes; /* for one panel in scratch; 0 if there is none */
    tk_nest nest;
} tk_move_layout;

typedef struct tk_tiling {
    int64_t element;              /* values in one wide element */
    int64_t src_width, dst_width; /* its bytes */
    int64_t row_count, column_count;
    int64_t panel_rows, panel_columns, band_rows, strip_columns;
    bool can_skip_buffer;  /* by streaming from registers, where a panel is whole lines of dst */
    bool keeps_alignment;  /* all runs start alike within a cache line */
    int64_t columns_ahead; /* how far to prefetch; 0 for not at all */
    bool is_direct;        /* strips are gathered straight into dst */
    int64_t pitch;         /* from one column to the next, in a buffer */
    int64_t run_columns;   /* that make one run: short columns go together if they adjoin in dst */
    int64_t seam;          /* as in tk_stream */
    int64_t src_end;       /* the offset of the first byte that may not be read */
    int64_t buffer_bytes, spare_bytes, list_bytes, worker_bytes;
    tk_nest rows, columns, outer;
} tk_tiling;

static inline bool tk_has_dense_runs(const tk_tiling *t) {
    return t->rows.axes->step[TK_DST] == t->dst_width;
}

/* Returns false if the move is no transposition that panels suit. */
bool tk_plan_tiles(tk_tiling *t, const tk_move_layout *layout);

/* In transpose.c. dst and src are where the nest's walk starts. Each worker needs `worker_bytes` of
 * scratch, if that is more than TK_PANEL_STACK_BYTES. */
void tk_transpose(const tk_machine *machine, const tk_move_layout *layout, const tk_tiling *t,
                  char *dst, const char *src, char *scratch);

#endif

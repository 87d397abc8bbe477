/* What plane.c and plane_copy.c share. */
#ifndef TK_STRIDED_COPY_PLANE_MOVE_H
#define TK_STRIDED_COPY_PLANE_MOVE_H

#include "strided/copy/plane.h"

enum { TK_SHORT_RUN = 16 }; /* elements: fewer do not pay for the call of a kernel */

typedef struct tk_plane_move {
    tk_plane dst, src;
    int64_t rows, columns;
} tk_plane_move;

/* Returns the same move, with its rows and columns exchanged. */
static inline tk_plane_move tk_swapped(tk_plane_move m) {
    return (tk_plane_move){{m.dst.first, m.dst.step, m.dst.row_step, m.dst.dtype},
                           {m.src.first, m.src.step, m.src.row_step, m.src.dtype},
                           m.columns,
                           m.rows};
}

/* Returns the move as one long row, if its rows adjoin on both sides. */
static inline tk_plane_move tk_joined(tk_plane_move m) {
    if (m.dst.row_step == m.columns * m.dst.step && m.src.row_step == m.columns * m.src.step) {
        m.columns *= m.rows;
        m.rows = 1;
    }
    return m;
}

/* Puts dst's faster axis along the rows. */
static inline tk_plane_move tk_normalised(tk_plane_move m) {
    const bool swaps =
        m.columns == 1 || (m.rows > 1 && tk_abs(m.dst.row_step) < tk_abs(m.dst.step));
    return tk_joined(swaps ? tk_swapped(m) : m);
}

/* How many channels a pixel of `step` bytes has, or 0 if the shuffles cannot take it. */
static inline int64_t tk_channels_in(int64_t step, int64_t width) {
    for (int64_t channels = 2; channels <= TK_MAX_CHANNELS && width <= 8; channels++)
        if (step == channels * width)
            return channels;
    return 0;
}

/* Copies a plane without converting it. The move must be normalised. In plane_copy.c. */
void tk_copy_plane(const tk_simd *simd, const tk_plane_move *given);

#endif

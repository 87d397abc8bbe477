/* Moving a plane, which is a 2-D view, on one thread: the step under every copy, staged operand and
 * FFT tile. */
#ifndef TK_STRIDED_COPY_PLANE_H
#define TK_STRIDED_COPY_PLANE_H

#include "strided/nest.h"

typedef struct tk_plane {
    char *first;
    int64_t row_step; /* bytes to the next row */
    int64_t step;     /* bytes to the next element of a row */
    tensork_dtype dtype;
} tk_plane;

static inline tk_plane tk_dense_plane(void *first, tensork_dtype dtype, int64_t columns) {
    return (tk_plane){first, columns * tk_width(dtype), tk_width(dtype), dtype};
}

/* Returns the plane that an operand has along a nest's first two axes. */
static inline tk_plane tk_plane_of(const tk_nest *nest, int operand, char *first,
                                   tensork_dtype dtype) {
    return (tk_plane){first, nest->axes[1].step[operand], nest->axes[0].step[operand], dtype};
}

static inline tk_plane tk_plane_at(tk_plane plane, int64_t row, int64_t column) {
    plane.first += row * plane.row_step + column * plane.step;
    return plane;
}

/* A rectangle of an operand. It says what a buffer contains, so that a copy is not made twice. */
typedef struct tk_rectangle {
    char *first;
    int64_t columns, rows;
} tk_rectangle;

static inline bool tk_is_same_rectangle(tk_rectangle a, tk_rectangle b) {
    return a.first == b.first && a.columns == b.columns && a.rows == b.rows;
}

/* Whether a dense copy of `whole` begins with a dense copy of `part`. */
static inline bool tk_begins_with(tk_rectangle whole, tk_rectangle part) {
    return whole.first == part.first && whole.columns == part.columns && whole.rows >= part.rows;
}

/* Copies and converts between planes that do not overlap. With `streams`, long runs bypass the
 * cache, and the caller owes a fence. */
void tk_move_plane(const tk_simd *simd, tk_plane dst, tk_plane src, int64_t rows, int64_t columns,
                   bool streams);

typedef struct tk_nest_side {
    char *first;
    tensork_dtype dtype;
} tk_nest_side;

/* Does what tk_move_plane does, for a nest of any rank that fits the cache. It rearranges that
 * nest. */
void tk_move_nest(const tk_simd *simd, tk_nest_side dst, tk_nest_side src, tk_nest *box,
                  bool streams);

#endif

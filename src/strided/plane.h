/* Moving a 2-D block on one thread: the step under every copy, staged operand and FFT tile. */
#ifndef TK_STRIDED_PLANE_H
#define TK_STRIDED_PLANE_H

#include "core/dtype.h"
#include "simd/simd.h"

enum {
    /* An output this large leaves the cache before anyone reads it, so it is written around it. */
    TK_STREAMING_BYTES = 4 * TK_MIB,
    /* Shorter runs of a gapped output have too few whole lines to gain from that. */
    TK_STREAMING_RUN_BYTES = 4 * TK_CACHE_LINE
};

typedef struct tk_plane {
    char *first;
    int64_t row_step, step; /* bytes */
    tensork_dtype dtype;
} tk_plane;

static inline tk_plane tk_dense_plane(void *first, tensork_dtype dtype, int64_t columns) {
    return (tk_plane){first, columns * tk_width(dtype), tk_width(dtype), dtype};
}

static inline tk_plane tk_plane_at(tk_plane plane, int64_t row, int64_t column) {
    plane.first += row * plane.row_step + column * plane.step;
    return plane;
}

/* Copies and converts between planes that do not overlap. With `streams`, long runs bypass the
 * cache, and the caller owes a fence. */
void tk_move_plane(const tk_simd *simd, tk_plane dst, tk_plane src, int64_t rows, int64_t columns,
                   bool streams);

#endif

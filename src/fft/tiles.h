/* Columns are transformed a tile at a time, so that later levels work in the cache. */
#ifndef TK_FFT_TILES_H
#define TK_FFT_TILES_H

#include "fft/dft.h"

/* Each tile has `lines` lines, but the last has what is left, which is at most `most_lines`. */
typedef struct tk_tiles {
    int64_t count, lines, most_lines, all_lines;
} tk_tiles;

/* There must be at least a group of columns, and then each tile has that many too. */
tk_tiles tk_tiles_of_columns(const tk_dft *dft, int64_t columns);

static inline int64_t tk_lines_in_tile(const tk_tiles *tiles, int64_t tile) {
    return tile + 1 < tiles->count ? tiles->lines : tiles->all_lines - tile * tiles->lines;
}

enum {
    TK_LARGEST_LOOKAHEAD = 256 * TK_KIB
}; /* more would push the present tile out of the cache */

/* The tile of columns after one whose rows are `row_bytes` long. */
static inline tk_region tk_next_columns(tk_rows tile, int64_t rows, int64_t row_bytes) {
    return (tk_region){(uintptr_t)tile.first + (uintptr_t)row_bytes, rows, tile.pitch, row_bytes};
}

/* Runs a job whose columns need not be whole groups. Only complex ones may be in place. */
void tk_run_tile(const tk_dft *dft, const tk_dft_job *job);
int64_t tk_tile_bytes(const tk_dft *dft, const tk_tiles *tiles);

#endif

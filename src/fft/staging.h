/* One side of a pass: the array that it reads, or the one that it writes. A DFT takes its lines as
 * rows or as columns, in the working precision. A side that lies otherwise, or is padded, cropped
 * or of half precision, is *staged*: each tile of its lines is copied through scratch. */
#ifndef TK_FFT_STAGING_H
#define TK_FFT_STAGING_H

#include "fft/dft.h"

typedef struct tk_pass_side {
    tensork_dtype dtype; /* of the array */
    int64_t length;      /* of a line in the array */
    int64_t step;        /* bytes to the next point of a line */
    int64_t line_step;   /* bytes to the next line */
    tensork_dtype dft_dtype;
    int64_t dft_length; /* of a line as the DFT takes or gives it */
    bool is_staged;
    int64_t tile_offset; /* in a worker's scratch */
    int64_t pitch;       /* of the rows that the DFT gets, whether in the tile or in the array */
    /* If this is not NULL, staging is one call of it. Otherwise it is a general move. */
    tk_grid_fn copy_grid;
    tk_grid grid;       /* for a tile of the usual number of lines */
    bool has_line_rows; /* each row of that grid is a line */
} tk_pass_side;

/* Fills in the side from `is_staged` on, but for `tile_offset`. A staged tile has `tile_pitch`. */
void tk_plan_staging(const tk_simd *simd, tk_pass_side *side, bool is_source, bool is_rows,
                     int64_t tile_pitch, int64_t lines);

static inline bool tk_is_strided(const tk_pass_side *side) {
    return side->step != tk_width(side->dtype);
}

/* Whether the array holds just what the DFT takes or gives, however that lies. */
static inline bool tk_is_as_dft_has_it(const tk_pass_side *side) {
    return side->dtype == side->dft_dtype && side->length == side->dft_length;
}

/* These two stage a tile by general moves, which can convert. On the way to the tile, lines are
 * also padded with zeros. */
void tk_move_to_tile(const tk_simd *simd, const tk_pass_side *side, bool is_rows, char *tile,
                     const char *array, int64_t lines);
void tk_move_from_tile(const tk_simd *simd, const tk_pass_side *side, bool is_rows, char *array,
                       const char *tile, int64_t lines);

#endif

/* The micro-kernels that sum a formula's results over picked tiles.
 * strided/loop/lane_sums/lane_sums.h explains them. */
#ifndef TK_SIMD_REDUCE_LANE_SUMS_H
#define TK_SIMD_REDUCE_LANE_SUMS_H

#include "simd/math/lanes.h"

/* A tile is TK_MOST_WORDS lanes on every ISA, so that all add in the same order. */
enum { TK_TILE_BYTES = TK_MOST_WORDS * TK_WORD_BYTES, TK_MOST_TILE_PARTS = TK_TILE_BYTES / 16 };
/* How many terms are added in turn, in a register, before their sum joins a wider one. NumPy's
 * pairwise sum has leaves of this length, so the two are equally accurate. */
enum { TK_LONGEST_RUN = 16 };
enum { TK_LONGEST_ROW = 128 }; /* of a plane, in tiles */
enum { TK_MOST_TILE_INPUTS = 4, TK_MOST_HALVINGS = 4 };

/* One vector of a tile. For each input, it picks from `spans` words that begin at `starts`. */
typedef struct tk_tile_part {
    int32_t picks[TK_MOST_TILE_INPUTS][TK_MOST_WORDS];
    int32_t starts[TK_MOST_TILE_INPUTS], spans[TK_MOST_TILE_INPUTS];
    int32_t lanes;   /* in use */
    uint32_t picked; /* a bit for each input that is not one plain vector */
} tk_tile_part;

typedef struct tk_tile {
    int32_t part_count;
    tk_tile_part parts[TK_MOST_TILE_PARTS];
} tk_tile;

/* What all planes of a loop have in common. Steps are in bytes. */
typedef struct tk_plane_layout {
    tk_formula formula;
    /* These have a bit for each output, counted from the first. One that is not added to slots is
     * stored where it belongs, since it has no sums, or is the only output and each run is a
     * whole sum. */
    uint32_t added;
    uint32_t held; /* it is summed along a row, a run at a time */
    /* A held output's step from row to row may be less than a tile. Rows then share each slot. */
    ptrdiff_t column_steps[TK_MAX_OPERANDS], row_steps[TK_MAX_OPERANDS];
} tk_plane_layout;

typedef struct tk_tile_plane {
    const tk_plane_layout *layout;
    const tk_tile *tile;
    char *data[TK_MAX_OPERANDS];
    int64_t rows, columns;
} tk_tile_plane;

/* One step of the adjoint of picking, which adds the lanes that belong to the same word of an
 * output. Lane i becomes lane lower[i], plus lane upper[i] if it is among the first `added_words`.
 */
typedef struct tk_halving {
    int32_t lower[TK_MOST_WORDS], upper[TK_MOST_WORDS];
    int32_t added_words, kept_words;
} tk_halving;

/* Some rows of slots, and where their sums go. A row's slots are adjacent. */
typedef struct tk_slot_rows {
    char *slots, *dst;
    int64_t rows, columns;
    ptrdiff_t slot_row_step, dst_row_step, dst_column_step;
    const tk_halving *halvings;
    int32_t halving_count;
    int32_t words, last_words; /* that the halvings leave in a slot, and in a row's last one */
} tk_slot_rows;

typedef struct tk_lane_sum_kernels {
    /* Takes TK_MUL, TK_COMPLEX_MUL, their gradients, and TK_LERP_GRAD. */
    void (*add_plane)(const tk_tile_plane *plane);
    /* Applies the halvings, stores what they leave, and sets the slots to 0. */
    void (*empty_slots)(const tk_slot_rows *job);
} tk_lane_sum_kernels;

const tk_lane_sum_kernels *tk_lane_sum_kernels_for(const tk_simd *simd, bool is_double);

#endif

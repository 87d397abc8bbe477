/* The micro-kernel that sums products of picked tiles. strided/loop/lane_sums.c explains it. */
#ifndef TK_SIMD_REDUCE_LANE_SUMS_H
#define TK_SIMD_REDUCE_LANE_SUMS_H

#include "simd/math/lanes.h"

/* What is summed, in terms of the inputs a, b and c. */
typedef enum tk_term {
    TK_A_TIMES_B,
    TK_A_TIMES_REST_OF_B, /* a (1 - b) */
    TK_A_TIMES_B_LESS_C,
    TK_COMPLEX_A_TIMES_B,
    TK_COMPLEX_A_TIMES_CONJUGATE_OF_B
} tk_term;

enum { TK_PARTIAL_SUMS = 4, TK_MOST_LANE_SUMS = 64, TK_MOST_HALVINGS = 4, TK_MOST_TILE_PARTS = 4 };

/* One vector of a tile. For each input, it picks from `spans` words that begin at `starts`. */
typedef struct tk_lane_tile_part {
    int32_t picks[TK_LANE_INPUTS][TK_MOST_WORDS];
    int32_t starts[TK_LANE_INPUTS], spans[TK_LANE_INPUTS];
    bool is_plain[TK_LANE_INPUTS];
} tk_lane_tile_part;

/* One step of the adjoint of picking, which adds the lanes that belong to the same word of the
 * output. Lane i becomes lane lower[i], plus lane upper[i] if it is among the first `added_words`.
 */
typedef struct tk_halving {
    int32_t lower[TK_MOST_WORDS], upper[TK_MOST_WORDS];
    int32_t added_words, kept_words;
} tk_halving;

/* A tile is TK_MOST_WORDS lanes on every ISA, so that all add in the same order. */
typedef struct tk_lane_tile {
    int32_t lanes;        /* in use before the halvings */
    int32_t result_words; /* in use after them */
    int32_t halving_count;
    tk_halving halvings[TK_MOST_HALVINGS];
    tk_lane_tile_part parts[TK_MOST_TILE_PARTS];
} tk_lane_tile;

/* `count` sums of `terms` tiles each. There are at most TK_MOST_LANE_SUMS. */
typedef struct tk_lane_sums {
    tk_term term;
    const tk_lane_tile *tile;
    char *data[TK_LANE_OPERANDS];
    int64_t terms, count;
    bool prefetches;
    ptrdiff_t term_steps[TK_LANE_INPUTS], steps[TK_LANE_OPERANDS];
} tk_lane_sums;

typedef struct tk_lane_sum_kernels {
    void (*run)(const tk_lane_sums *job);
} tk_lane_sum_kernels;

const tk_lane_sum_kernels *tk_lane_sum_kernels_for(const tk_simd *simd, bool is_double);

#endif

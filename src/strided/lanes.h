/* Broadcasts over short axes, by one load and one permute for each input.
 *
 * An *item* is as many whole inner axes as fit in a vector, and a vector holds a few items along
 * the next axis. However an input is broadcast, its share of that is one load and one permute,
 * whose indices never change. Take pixels of 3 channels with a weight for each, and 8 lanes:
 *
 *     pixels   r0 g0 b0 r1 g1 b1 r2 g2   picks  0 1 2 3 4 5 0 0
 *     weights  w0 w1 w2 w3 w4 w5 w6 w7   picks  0 0 0 1 1 1 0 0
 *
 * Gaps in an operand are words that no lane picks. A *row* is the vectors along one axis. A *block*
 * is a few thousand elements, and a list that is made when planning has the start of each of its
 * rows. */
#ifndef TK_STRIDED_LANES_H
#define TK_STRIDED_LANES_H

#include "simd/math/lanes.h"
#include "strided/nest.h"

/* Fills in the items and their patterns, with the output's picks as if it were an input. The nest
 * has TK_LANE_OPERANDS, whose elements have those widths. Returns how many axes an item has. */
int32_t tk_fill_lanes(tk_lane_layout *lanes, const tk_nest *nest, const int64_t *widths,
                      int64_t working_width, int64_t vector_bytes);

/* A vector that is mostly empty is worth it only for whole short rows. */
static inline bool tk_fills_enough_lanes(const tk_lane_layout *lanes, int32_t item_axes,
                                         int64_t vector_bytes) {
    return item_axes > 0 || INT64_C(8) * lanes->items * lanes->item_words >= vector_bytes;
}

typedef struct tk_lane_plan {
    tk_lane_layout lanes;
    tk_lane_fn kernel;
    int32_t workers;
    bool streams;
    /* A block has some of one axis, and all of those inside it. An index along that axis is either
     * `rows_per_index` rows, or else an item or a vector of each row. */
    bool cuts_rows;
    int64_t rows_per_index, row_length, indices_per_vector;
    int64_t block_length;
    /* For loose loops, which read past an input's words. */
    bool may_be_loose;
    int64_t ends[TK_LANE_INPUTS];            /* from its first byte */
    int64_t least_row_steps[TK_LANE_INPUTS]; /* no other row of a block starts closer to the last */
    tk_nest blocks;                          /* that axis and the outer ones */
} tk_lane_plan;

/* What planning needs besides the problem. */
typedef struct tk_lane_planning {
    const tk_machine *machine;
    tk_arena *arena;
    const char *function;
} tk_lane_planning;

typedef struct tk_lane_request {
    /* The nest's operands are the inputs and then the output. The output's steps are positive and
     * in order. */
    const tk_nest *nest;
    tk_lane_fn kernel;
    /* The bytes of the output's elements, which are complex or real. An input may have half as
     * many, and then stands for both parts. */
    int64_t widths[TK_LANE_OPERANDS];
    bool is_in_place;
    bool is_one_block; /* however large */
} tk_lane_request;

/* *plan comes from the arena, and stays NULL if the operands do not suit. */
tensork_status tk_plan_lanes(const tk_machine *machine, const tk_lane_request *request,
                             tk_arena *arena, const char *function, const tk_lane_plan **plan);

/* `firsts` has the inputs and then the output, where the nest's walk starts. */
void tk_run_lanes(const tk_machine *machine, const tk_lane_plan *plan, char *const *firsts,
                  int32_t count, const double *scalars);

/* A copy between a dense buffer and one operand's share of a block. The block has `length` indices
 * of `last_axis`, and all of the axes inside that one. */
typedef struct tk_block_copy {
    const tk_nest *nest;
    int32_t operand, last_axis;
    int64_t length;
    tensork_dtype dtype, buffer_dtype; /* a real operand fills both parts of a complex buffer */
    bool fills;                        /* the buffer, rather than empties it */
} tk_block_copy;

/* Plans a copy of one block by lanes. It leaves *plan NULL if lanes do not suit. */
tensork_status tk_plan_block_copy(tk_lane_planning with, const tk_block_copy *copy,
                                  const tk_lane_plan **plan);

/* Runs a copy that is one block. Of each `whole` indices of the outermost axis, it copies the first
 * `done`. */
void tk_copy_lanes(const tk_lane_plan *plan, char *dst, const char *src, int64_t done,
                   int64_t whole);

#endif

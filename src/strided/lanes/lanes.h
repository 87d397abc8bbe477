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
 * is what one call of the kernel takes, and a list that is made when planning has the start of each
 * of its rows. */
#ifndef TK_STRIDED_LANES_LANES_H
#define TK_STRIDED_LANES_LANES_H

#include "simd/math/lanes.h"
#include "strided/nest.h"

/* ---- items.c ---- */

typedef struct tk_lane_items {
    int32_t axes;  /* that an item has; the next is the one along which a vector's items lie */
    int32_t words; /* the lanes that an item takes */
    int32_t count; /* in a whole vector */
} tk_lane_items;

/* Packs items into the first lanes, and fills in a pattern for each operand of the nest, as if all
 * were inputs. Their elements have those widths. */
tk_lane_items tk_fill_lanes(tk_lane_pattern *patterns, const tk_nest *nest, const int64_t *widths,
                            int64_t working_width, int64_t vector_bytes);

/* Moves each packed lane to the place of its word in the output, so that a result can be stored
 * with no permute. */
void tk_match_lanes_to_output(tk_lane_layout *lanes, int64_t working_width);

/* A vector that is mostly empty is worth it only for whole short rows. */
static inline bool tk_fills_enough_lanes(tk_lane_items items, int64_t vector_bytes) {
    return items.axes > 0 || INT64_C(2) * items.count * items.words * TK_WORD_BYTES >= vector_bytes;
}

/* ---- plan.c ---- */

/* A block that ends an axis may have twice as many. */
enum { TK_STREAMED_BLOCK_BYTES = 4 * TK_KIB };

typedef struct tk_lane_plan {
    tk_lane_layout lanes;
    tk_lane_fn kernel;
    int64_t vector_bytes;
    int32_t workers;
    bool streams;
    /* If the output is aligned, the kernel streams its own vectors, with no buffer in between. */
    bool may_skip_buffers;
    bool leaves_backlogs; /* so that a block is streamed out while the next is computed */
    /* A block has `block_length` indices of one axis, and all of the axes inside it. An index is
     * either `rows_per_index` rows, or else an item or a vector of each row. */
    bool cuts_rows;
    int64_t rows_per_index, row_length, indices_per_vector;
    int64_t block_length;
    int64_t output_step;                   /* the bytes from one such index to the next */
    bool may_slide;                        /* as in tk_lane_shape, if the rows are long enough */
    tk_lane_shape whole_shape, last_shape; /* the last block along that axis may be shorter */
    int64_t block_count;
    tk_nest blocks; /* leads from block to block */
} tk_lane_plan;

/* Returns the shape of a block that has `length` indices of the axis that blocks cut. */
tk_lane_shape tk_shape_of_block(const tk_lane_plan *plan, int64_t length);

/* What planning needs besides the problem. */
typedef struct tk_lane_planning {
    const tk_machine *machine;
    tk_arena *arena;
    const char *function;
} tk_lane_planning;

typedef struct tk_lane_request {
    /* The nest's operands are the inputs and then the output. The output's steps are positive. */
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

/* ---- run.c ---- */

/* `firsts` has TK_LANE_OPERANDS addresses, where the nest's walk starts. An input that the formula
 * lacks may have any that is valid. */
void tk_run_lanes(const tk_machine *machine, const tk_lane_plan *plan, char *const *firsts,
                  const double *scalars);

/* Runs a copy that is one block. Of each `whole` indices of the outermost axis, it copies the first
 * `done`. */
void tk_copy_lanes(const tk_lane_plan *plan, char *dst, const char *src, int64_t done,
                   int64_t whole);

#endif

/* Sums by lanes: the gradients of a broadcast lerp or mul, or a mul_sum, in one pass.
 *
 * Each input is one load and one permute, as in lanes/lanes.h. Items fill a *tile* of 64 bytes,
 * whatever the vector's width, so neither the CPU nor the thread count changes the order of
 * additions. The kernel takes a *plane* of tiles, which is a *chunk* of each of two axes.
 *
 * An output's terms are first added as whole tiles, in *slots*. Only when those are emptied are the
 * lanes that belong to one element added, which is the adjoint of the permute. The results go
 * straight to the output if they are complete, and otherwise to its accumulators.
 *
 * Take x [90, 200, 3], y [3] and w [90, 1, 1] in float32. A tile is 5 pixels, so a row of 200 is 40
 * tiles, and a plane is 45 such rows. dx has no sums, and is stored at once. dw is summed along
 * each row, in *runs* of 16 tiles that stay in a register, and each row has one slot. Four halvings
 * then leave one complete sum in it. dy is summed along the rows too, but all belong to the same
 * three elements, so its halved slots are added up in accumulators. */
#ifndef TK_STRIDED_LOOP_LANE_SUMS_LANE_SUMS_H
#define TK_STRIDED_LOOP_LANE_SUMS_LANE_SUMS_H

#include "simd/reduce/lane_sums.h"
#include "strided/loop/parts.h"

enum {
    TK_MOST_TILE_SLOTS = 128, /* of one output */
    TK_ENOUGH_TILE_SLOTS = 32 /* beside which the set-up for emptying them costs little */
};

/* One axis of the walk. The first is the one along which a tile's items lie, and counts tiles. */
typedef struct tk_tile_axis {
    int64_t chunk; /* how much of it a plane has */
    /* The bytes from one chunk to the next. For an output with slots, they lead through those. */
    ptrdiff_t steps[TK_MAX_OPERANDS];
    ptrdiff_t slot_steps[TK_MAX_OUTPUTS]; /* the bytes from one index to the next, or 0 */
} tk_tile_axis;

/* What an output's slots cover: all of the axes before `axis`, and one chunk of the others. They
 * are emptied after each `period` chunks of `axis`. */
typedef struct tk_slot_reach {
    int32_t axis;
    int64_t period;
    int64_t count; /* of slots, which is 0 if each run is a whole sum and can be stored */
    /* If this is not 0, the slots form a *queue*, for an output that is summed along both axes of
     * a plane. So many rows share a slot, and the next rows take the next one, from plane to plane.
     * `axis` is then the first along which the output moves. */
    int64_t queued_rows;
} tk_slot_reach;

typedef struct tk_slots {
    tk_slot_reach reach;
    int32_t item_words, item_step; /* of the output, in a tile that has been halved */
    int32_t halving_count;
    tk_halving halvings[TK_MOST_HALVINGS];
} tk_slots;

struct tk_lane_sum_plan {
    int32_t item_axes;             /* of the loop's nest; the next is the first axis of the walk */
    int32_t items;                 /* in a whole tile */
    tk_tile whole_tile, last_tile; /* the last along the first axis may have fewer items */
    int32_t column_axis, row_axis; /* of a plane */
    tk_plane_layout layout;
    tk_slots slots[TK_MAX_OUTPUTS];
    int32_t rank;
    tk_tile_axis axes[]; /* `rank` of them */
};

/* ---- planes.c ---- */

typedef struct tk_tiled_output {
    bool has_sums;
    bool may_be_direct;      /* its sums need no accumulators, if the slots complete them */
    int32_t halvings, words; /* and the words that those leave */
} tk_tiled_output;

/* What the choice of a plane depends on. */
typedef struct tk_tiled_loop {
    tk_nest tiles; /* the axes of the walk, as long as they are in a whole slab */
    int32_t inputs;
    bool has_last_tile;    /* with fewer items */
    int32_t full_operands; /* that are as large as the loop */
    int64_t full_bytes;    /* of those together */
    tk_tiled_output outputs[TK_MAX_OUTPUTS];
} tk_tiled_loop;

typedef struct tk_slot_choice {
    tk_slot_reach reach;
    double tiles;   /* how many pass between one emptying and the next */
    bool is_direct; /* the sums go straight to the output */
} tk_slot_choice;

typedef struct tk_plane_choice {
    int32_t column_axis, row_axis;
    int64_t columns, rows;
    tk_slot_choice slots[TK_MAX_OUTPUTS];
} tk_plane_choice;

static inline int64_t tk_chunk_along(const tk_plane_choice *plane, int32_t axis) {
    return axis == plane->column_axis ? plane->columns : axis == plane->row_axis ? plane->rows : 1;
}

tk_plane_choice tk_choose_plane(const tk_tiled_loop *loop);

/* ---- tiles.c ---- */

/* Cuts the first `lanes` lanes of the inputs' patterns into vectors. Returns false if one of AVX2's
 * would need more than one load of an input, on whichever ISA it is called. */
bool tk_plan_tile(tk_tile *tile, const tk_lane_pattern *inputs, int32_t input_count, int32_t lanes,
                  int32_t element_words, int64_t vector_bytes);

/* Plans the halvings of an output that has this pattern in `lanes` lanes. */
void tk_plan_halvings(tk_slots *slots, const tk_lane_pattern *output, int32_t lanes);

#endif

/* What the files of the loop engine share. */
#ifndef TK_STRIDED_LOOP_PARTS_H
#define TK_STRIDED_LOOP_PARTS_H

#include "strided/loop/loop.h"

enum { TK_POSITIONS = 2 }; /* their operand in a nest */

/* Part of a loop. For a summed operand, it leads to the accumulators. */
typedef struct tk_slab {
    const tk_simd *simd;
    const tk_loop_plan *plan;
    const double *scalars;
    uint32_t streams; /* a bit for each operand */
    char *first[TK_MAX_OPERANDS];
    int64_t position; /* of its first term */
    tk_nest nest;
} tk_slab;

/* ---- by_lanes.c ---- */

/* Lanes convert nothing, but a real can stand for both parts of a complex number. */
static inline bool tk_needs_no_conversion(tensork_dtype dtype, tensork_dtype working,
                                          bool both_parts) {
    return dtype == working || (both_parts && dtype == tk_part_dtype(working));
}

/* Tries to plan the whole loop by lanes, once its axes are in order. It leaves plan->lanes NULL if
 * blocks suit the loop better. */
tensork_status tk_try_lanes(tk_lane_planning with, tk_loop_plan *plan, const tk_loop *loop);

/* Plans lanes that fill and empty the loop's buffers, once its blocks are sized. */
tensork_status tk_plan_lane_copies(tk_lane_planning with, tk_loop_plan *plan);

/* ---- plan.c ---- */

/* Chooses the slabs, once the routes are set. */
void tk_cut_slabs(tk_loop_plan *plan);

/* ---- lane_sums/ ---- */

/* Tries to plan the loop's sums by lanes, once its axes are in order. If lanes suit them, this sets
 * plan->lane_sums, the routes and the slabs. */
tensork_status tk_try_lane_sums(tk_lane_planning with, tk_loop_plan *plan, const tk_loop *loop);
void tk_walk_lane_sums(const tk_slab *slab);

/* ---- blocks.c ---- */

void tk_walk_blocks(const tk_slab *slab);

/* ---- sums.c ---- */

/* Lays out an output's accumulators for slabs of `slab_length` along `slab_axis`. */
tk_sum tk_sum_layout(const tk_loop_plan *plan, int32_t operand, int32_t slab_axis,
                     int64_t slab_length);

/* One copy of an output's accumulators, and the part of the output that it stands for. */
typedef struct tk_sum_copy {
    const tk_simd *simd;
    const tk_loop_plan *plan;
    int32_t operand;
    char *accumulators, *output;
    int64_t length; /* along the slab axis */
} tk_sum_copy;

void tk_sum_start(const tk_sum_copy *copy, bool is_first);
void tk_sum_finish(const tk_sum_copy *copy);

enum { TK_FEWEST_JOINED_TERMS = 64 };

void tk_fold_terms(const tk_reducer *reducer, tk_fold job, int64_t term_width);

#endif

/* Permutations, by equal boxes.
 *
 * A *box* has an extent along every axis, and a few KiB in all. The last box along an axis slides
 * back over its neighbour. So all boxes are alike, and every offset within one is listed when
 * planning. A run needs no division, no cursor and no partial tile.
 *
 * Within a box, a *run* is as many elements as adjoin on one side. It may span several axes, so
 * short axes give runs as long as long ones do. A box is moved in one of three ways:
 *
 *     in pieces   If both sides share their innermost run, that is copied as it is.
 *     once        If the runs of the two sides lie along different axes, the box is a matrix. Its
 *                 *rows* adjoin in dst and its *columns* in src, and one kernel transposes it.
 *     twice       Otherwise it is cut into small *tiles*. The same kernel transposes them so that
 *                 each has a lane of its own, and then back, with the elements in dst's order.
 *
 * Take tiles of 2 x 2, each of which is to be transposed:
 *
 *     src  a b c d|A B C D|p q r s     between  a A p     dst  a c b d|A C B D|p r q s
 *                                               b B q
 *                                               c C r
 *                                               d D s
 *
 * An array that fits the cache is written directly. A larger one goes through a buffer, from which
 * whole cache lines are streamed. Boxes are walked in *strips* along src, and strips along dst.
 * Each box prefetches the next. */
#ifndef TK_STRIDED_COPY_BOXES_H
#define TK_STRIDED_COPY_BOXES_H

#include "core/text.h"
#include "simd/copy/boxes.h"
#include "strided/nest.h"

/* A length for each axis. The axes are in dst's order, innermost first. */
typedef struct tk_box {
    int64_t along[TENSORK_MAX_RANK];
} tk_box;

/* How an array lies in memory: src, dst, or a box in its buffer. */
typedef struct tk_side {
    int32_t rank;
    int32_t adjoining;               /* the axes at the start of `order` that leave no gap */
    int64_t width;                   /* of an element */
    uint8_t order[TENSORK_MAX_RANK]; /* the axes, by the size of their steps */
    int64_t step[TENSORK_MAX_RANK];
    tk_box whole;
} tk_side;

typedef enum tk_way { TK_IN_PIECES, TK_ONCE, TK_TWICE } tk_way;

typedef enum tk_delivery {
    TK_WRITTEN_DIRECTLY,
    TK_COPIED_FROM_BUFFER,
    TK_STREAMED_FROM_BUFFER,
    TK_STREAMED_DIRECTLY /* which needs every run to be whole cache lines */
} tk_delivery;

static inline bool tk_has_buffer(tk_delivery delivery) {
    return delivery == TK_COPIED_FROM_BUFFER || delivery == TK_STREAMED_FROM_BUFFER;
}

typedef struct tk_permutation {
    tk_side sides[2]; /* by TK_DST and TK_SRC */
    tensork_dtype to, from;
    const tk_simd *simd; /* whose kernels it takes */
    int32_t workers;
    bool prefetches;
    tk_delivery delivery;
} tk_permutation;

/* ---- box_sizes.c ---- */

typedef struct tk_box_choice {
    tk_box box, strip;
    tk_way way;
    uint32_t column_axes; /* of TK_ONCE: a bit for each */
    tk_box tile;          /* of TK_TWICE */
} tk_box_choice;

/* Returns false if no box suits. */
bool tk_choose_boxes(const tk_permutation *p, tk_box_choice *choice);

int64_t tk_volume_of(const tk_side *side, const tk_box *box);
/* Returns how many parts cover the whole. */
int64_t tk_parts_in(int32_t rank, const tk_box *part, const tk_box *whole);

/* The elements in a run of the box, which stops short of the axes in `barred`. `axes` gets a bit
 * for each that it spans, unless it is NULL. */
int64_t tk_run_of(const tk_side *side, const tk_box *box, uint32_t barred, uint32_t *axes);

/* The box alone, with the elements of `side`, dst's order of axes and no gaps. */
tk_side tk_buffer_for(const tk_side *side, const tk_box *box);

/* ---- box_lists.c ---- */

typedef struct tk_box_plan {
    const tk_box_kernels *kernels;
    bool is_one_box; /* and needs no buffer */
    tk_way way;
    tk_delivery delivery;
    tensork_dtype to, from;
    tk_box_pass passes[2]; /* a box that is moved in one pass uses only passes[0] */
    tk_runs pieces;
    tk_runs dst_runs; /* from the buffer */
    int64_t values;   /* of dtype `from`, in a box */
    int64_t src_run_bytes;
    bool keeps_alignment; /* if dst starts on a cache line, every run is whole lines */
    /* The lines of src in a box, in the order that the kernels fetch them. The second list is for a
     * box that continues the runs of the one before, and so has the first line of each already. */
    const int32_t *fetched[2];
    int64_t boxes_in_strip;
    const ptrdiff_t *box_offsets[2]; /* within a strip, by TK_DST and TK_SRC */
    int32_t workers;
    /* Offsets in a worker's scratch, and its size. */
    int64_t buffer_at, between_at, converted_at, carries_at, worker_bytes;
    int32_t rank;
    tk_box whole, strip;
    int64_t step[2][TENSORK_MAX_RANK];
} tk_box_plan;

/* The plan and its lists come from the arena. Returns NULL if that has failed. */
const tk_box_plan *tk_list_boxes(const tk_permutation *p, const tk_box_choice *choice,
                                 tk_arena *arena, const char *function);

/* ---- box_walk.c ---- */

/* Runs the permutation. It needs `worker_bytes` of scratch for each worker. */
void tk_run_boxes(const tk_machine *machine, const tk_box_plan *plan, char *dst, const char *src,
                  char *scratch);

void tk_describe_boxes(const tk_box_plan *plan, tk_text *text);

#endif

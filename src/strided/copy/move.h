/* The copy engine: dst = src, broadcast and converted, on the machine's threads. The two must not
 * overlap. Nothing here allocates or fails. */
#ifndef TK_STRIDED_COPY_MOVE_H
#define TK_STRIDED_COPY_MOVE_H

#include "core/text.h"
#include "strided/copy/shuffling.h"
#include "strided/copy/tiling.h"

/* A move that suits neither tiles nor shuffles is cut into boxes: all of the axes inside the row
 * axis, and part of that one. If those are long, it is part of the innermost too. */
typedef struct tk_boxes {
    int32_t row_axis;
    int64_t rows, columns; /* of one box */
    int64_t row_boxes, column_boxes, count;
} tk_boxes;

typedef struct tk_move_plan {
    enum { TK_IN_BOXES, TK_IN_TILES, TK_BY_SHUFFLES } method;
    tk_boxes boxes;
    tk_move_layout layout;
    union {
        tk_tiling tiling;
        tk_shuffling shuffling;
    };
} tk_move_plan;

static inline const char *tk_move_plan_end(const tk_move_plan *plan) {
    return tk_nest_end(plan->method == TK_IN_TILES      ? &plan->tiling.outer
                       : plan->method == TK_BY_SHUFFLES ? &plan->shuffling.items
                                                        : &plan->layout.nest);
}

/* dst is not empty. Addresses are not used. Large transpositions are faster with scratch. */
void tk_plan_move(const tk_machine *machine, tk_move_plan *plan, const tk_array *dst,
                  const tk_array *src, bool has_scratch);
void tk_run_move(const tk_machine *machine, const tk_move_plan *plan, char *dst, const char *src,
                 char *scratch);

static inline int64_t tk_move_scratch_bytes(const tk_move_plan *plan) {
    return plan->method == TK_IN_TILES && plan->tiling.worker_bytes > TK_PANEL_STACK_BYTES
               ? plan->layout.workers * plan->tiling.worker_bytes
               : 0;
}

void tk_describe_move(const tk_move_plan *plan, tk_text *text);

/* Plans and runs, for arrays at fixed addresses. It may be one of many moves, which together write
 * `whole_bytes` before any of them is read. */
void tk_move(const tk_machine *machine, const tk_array *dst, const tk_array *src,
             int64_t whole_bytes);

#endif

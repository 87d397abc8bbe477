/* The copy engine: dst = src, broadcast and converted, on the machine's threads. The two must not
 * overlap. A permutation goes by boxes (boxes.h), and all else by planes (plane.h). */
#ifndef TK_STRIDED_COPY_MOVE_H
#define TK_STRIDED_COPY_MOVE_H

#include "strided/copy/boxes.h"

/* A move by planes is cut into parts that fit the cache: all of the axes inside the row axis, and
 * some of that one. If those are long, a part has only some of the innermost too. */
typedef struct tk_parts {
    int32_t row_axis;
    int64_t rows, columns; /* of one part */
    int64_t count;
} tk_parts;

typedef struct tk_move_plan {
    tensork_dtype to, from;
    const tk_box_plan *boxes; /* NULL if it goes by planes */
    const tk_box_plan
        *aligned_boxes; /* a faster plan for a dst that starts on a cache line, if any */
    int32_t workers;
    bool streams;
    tk_parts parts;
    tk_nest nest; /* last, so that only its axes in use are kept */
} tk_move_plan;

/* dst is not empty. Addresses are not used. Boxes need the arena, and scratch for each run. Without
 * an arena it takes neither, and cannot fail. */
tensork_status tk_plan_move(const tk_machine *machine, tk_move_plan *plan, const tk_array *dst,
                            const tk_array *src, tk_arena *arena, const char *function);
void tk_run_move(const tk_machine *machine, const tk_move_plan *plan, char *dst, const char *src,
                 char *scratch);

static inline int64_t tk_move_scratch_bytes(const tk_move_plan *plan) {
    return plan->boxes ? plan->workers * plan->boxes->worker_bytes : 0;
}

void tk_describe_move(const tk_move_plan *plan, tk_text *text);

/* Plans and runs by planes, for arrays at fixed addresses. It may be one of many moves, which
 * together write `whole_bytes` before any of them is read. */
void tk_move(const tk_machine *machine, const tk_array *dst, const tk_array *src,
             int64_t whole_bytes);

#endif

/* A loop nest: the axes that several arrays are walked along together, innermost first. */
#ifndef TK_STRIDED_NEST_H
#define TK_STRIDED_NEST_H

#include "core/tensor.h"

enum { TK_NEST_RANK = TENSORK_MAX_RANK + 2 }; /* room to pad with axes of length 1 */

typedef struct tk_axis {
    int64_t length;
    int64_t step[TK_MAX_OPERANDS]; /* bytes */
} tk_axis;

/* A nest describes only layouts. It holds no address. */
typedef struct tk_nest {
    int32_t rank, operands;
    int64_t
        origin[TK_MAX_OPERANDS]; /* bytes from an array's first element to where the walk starts */
    tk_axis axes[TK_NEST_RANK];
} tk_nest;

/* Returns the end of the nest's axes in use. What follows that need not be copied or kept. */
static inline const char *tk_nest_end(const tk_nest *nest) {
    return (const char *)(nest->axes + nest->rank);
}

/* Whether two axes could be one: for each operand, `outer` steps to where `inner` ends. */
static inline bool tk_continues(const tk_nest *nest, const tk_axis *inner, const tk_axis *outer) {
    for (int32_t i = 0; i < nest->operands; i++)
        if (outer->step[i] - inner->step[i] != (inner->length - 1) * inner->step[i])
            return false;
    return true;
}

static inline bool tk_moves_along_every_axis(const tk_nest *nest, int32_t operand) {
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[operand] == 0 && nest->axes[axis].length > 1)
            return false;
    return true;
}

/* Broadcasts the arrays to a non-empty shape, leaving out axes of length 1. A NULL array has
 * steps of 0. */
void tk_nest_init(tk_nest *nest, int32_t rank, const int64_t *dims, int32_t operands,
                  const tk_array *const *arrays);

/* Reorders the walk to follow operand `lead` forward through memory, and merges what it can. */
void tk_nest_simplify(tk_nest *nest, int32_t lead);

enum { TK_DST, TK_SRC }; /* the operands of a nest that has two */

/* This function and the next build a nest of two operands, from the innermost axis outward. */
static inline void tk_nest_start(tk_nest *nest) {
    nest->rank = 0;
    nest->operands = 2;
}

static inline void tk_nest_append(tk_nest *nest, int64_t length, int64_t dst_step,
                                  int64_t src_step) {
    tk_axis *axis = &nest->axes[nest->rank];
    axis->length = length;
    axis->step[TK_DST] = dst_step;
    axis->step[TK_SRC] = src_step;
    nest->rank += length > 1;
}

enum {
    TK_SMALL_PLANE = 256,      /* elements: fewer do not pay for a call */
    TK_NARROWEST_TRANSPOSE = 4 /* fewer lines than this are best copied one by one */
};

/* Arranges a nest that fits the cache so that its first two axes make a plane worth a call. */
void tk_nest_choose_plane(tk_nest *nest);

void tk_nest_sort(tk_nest *nest, int32_t lead);
/* Walks the axis from its other end. */
void tk_nest_flip_axis(tk_nest *nest, int32_t index);
void tk_nest_merge(tk_nest *nest);
void tk_nest_move_axis(tk_nest *nest, int32_t from, int32_t to);
tk_axis tk_nest_remove_axis(tk_nest *nest, int32_t axis);
/* Inserts an axis of length 1. */
void tk_nest_insert_axis(tk_nest *nest, int32_t axis);

/* The axis, from `begin` on, along which an operand takes its smallest nonzero step; or -1. */
int32_t tk_nest_fastest_axis(const tk_nest *nest, int32_t operand, int32_t begin);

/* Finds where an operand may overlap itself, as the windows of an unfolded signal do. An axis is
 * safe if its step is larger than the whole span of the axes with smaller steps. Returns the
 * largest step of an axis that is not, or -1 if all are. */
int64_t tk_nest_overlapping_step(const tk_nest *nest, int32_t operand);

/* The product of the lengths of the axes from `begin` on. */
int64_t tk_nest_count(const tk_nest *nest, int32_t begin);

/* An odometer over some axes, giving each operand's offset in bytes. */
typedef struct tk_cursor {
    const tk_axis *axes;
    int32_t rank, operands;
    int64_t offset[TK_MAX_OPERANDS];
    int64_t index[TK_NEST_RANK];
} tk_cursor;

/* Starts at a flat position, over the nest's axes from `begin` on. */
void tk_cursor_start(tk_cursor *cursor, const tk_nest *nest, int32_t begin, int64_t position);

/* Returns false on wrapping round to the start. */
static inline bool tk_cursor_next(tk_cursor *cursor) {
    for (int32_t i = 0; i < cursor->rank; i++) {
        const tk_axis *axis = &cursor->axes[i];
        const bool carries = cursor->index[i] + 1 == axis->length;
        const int64_t move = carries ? -cursor->index[i] : 1;
        cursor->index[i] += move;
        for (int32_t operand = 0; operand < cursor->operands; operand++)
            cursor->offset[operand] += move * axis->step[operand];
        if (!carries)
            return true;
    }
    return false;
}

#endif

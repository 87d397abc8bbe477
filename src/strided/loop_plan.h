/* How the loop engine runs one loop; shared by loop.c, loop_blocks.c and loop_sums.c.
 *
 * The nest is cut along one axis into slabs, the unit of parallel work, and a slab is walked in
 * blocks over its first three axes: columns, lines and rows. The kernel sees each row as one run.
 * Lines has length 1 unless the innermost axis is too short to be a run by itself. */
#ifndef TK_STRIDED_LOOP_PLAN_H
#define TK_STRIDED_LOOP_PLAN_H

#include "strided/loop.h"
#include "strided/nest.h"

enum { TK_COLUMNS, TK_LINES, TK_ROWS, TK_BLOCK_RANK };
enum { TK_BUFFER_POOL_BYTES = 32 * TK_KIB };

typedef enum tk_route {
    TK_ABSENT,
    TK_DIRECT, /* the kernel uses the operand's own memory */
    TK_STAGED, /* it passes through a buffer, to be converted, gathered or scattered */
    TK_SUMMED  /* an output whose terms are folded into accumulators */
} tk_route;

/* An output's accumulators: doubles, then in double precision their rounding errors. */
typedef struct tk_sum {
    bool is_local; /* slabs reach separate elements, so a worker finishes each slab's by itself */
    int64_t step[TK_NEST_RANK], origin; /* where the nest's indices lead, in bytes */
    bool has_errors;
    int64_t error_offset, copy_bytes;
    char *copies; /* one per worker if local, else one per slab */
} tk_sum;

typedef struct tk_loop_plan {
    const tk_loop *loop;
    const tk_simd *simd;
    tk_nest nest;
    tk_route routes[TK_MAX_OPERANDS];
    bool repeats[TK_MAX_OPERANDS]; /* an input that is constant along a row */
    bool streams[TK_MAX_OPERANDS];
    tensork_dtype half_dtype; /* the kind of half that the kernel takes directly, or 0 */
    int64_t block[TK_BLOCK_RANK], buffer_bytes;
    int32_t split_axis;
    int64_t slab_length, slabs;
    tk_sum sums[TK_MAX_OPERANDS];
} tk_loop_plan;

static inline tensork_dtype tk_working_dtype(const tk_loop *loop) {
    return tk_floating_dtype(loop->is_double, loop->is_complex);
}

/* Dot adds into its accumulator itself, and the identity's terms are its input. */
static inline bool tk_needs_buffer(const tk_loop_plan *plan, int32_t operand) {
    return plan->routes[operand] == TK_STAGED ||
           (plan->routes[operand] == TK_SUMMED && plan->loop->formula < TK_DOT);
}

/* Runs the formula over a slab, in which summed operands stand for their accumulators. */
void tk_walk_blocks(const tk_loop_plan *plan, const tk_nest *slab);

/* Lays out an output's accumulators for slabs of `slab_length` along `split_axis`. */
tk_sum tk_sum_layout(const tk_loop_plan *plan, int32_t operand, int32_t split_axis,
                     int64_t slab_length);
/* `part` is the piece of the plan's nest that a copy covers. */
void tk_sum_start(const tk_loop_plan *plan, int32_t operand, const tk_nest *part, char *copy,
                  bool is_first);
void tk_sum_merge(const tk_sum *sum, char *into, const char *copy);
void tk_sum_finish(const tk_loop_plan *plan, int32_t operand, const tk_nest *part, char *copy);

#endif

/* The loop engine: applies a formula to arrays of any floating dtype and layout. An output that is
 * smaller than the loop's shape receives sums.
 *
 * The nest is cut along one axis into slabs, which are the unit of parallel work. A slab is walked
 * in blocks, each of which is one call of the kernel. An operand that is not laid out as the kernel
 * needs goes through a buffer, a block at a time.
 *
 *     A plain block: part of the two inner axes.    A joined block: the kernel sees one long row.
 *
 *          axis 0 ->                                     axes 0 and 1 ->
 *     axis  . . . . . . . . . . . .                 axis  a b c|d e f|g h i
 *      1    . . a b c d e f . . . .                  2    j k l|m n o|p q r    a b c d ... q r
 *      |    . . g h i j k l . . . .                  |    . . .|. . .|. . .
 *      v    . . . . . . . . . . . .                  v    . . .|. . .|. . .
 *
 * The kernel adds the terms of a summed output into its buffer, for as long as they belong to the
 * same sums. Only every 16th row or block is then folded into accumulators of doubles.
 *
 * Take the float32 powers of x [N, 3, 3] by y [N, 1, 3]. Rows of 3 are too short for a kernel, so
 * blocks are joined: both inner axes, and 112 of N. x and the output are runs of 1008 values, and
 * are used where they lie. y is copied to its buffer three times over, by lanes (lanes.h). The
 * cheapest formulas would spend most of their time on such copies, so lanes compute those directly.
 */
#ifndef TK_STRIDED_LOOP_LOOP_H
#define TK_STRIDED_LOOP_LOOP_H

#include "core/text.h"
#include "strided/lanes/lanes.h"

typedef struct tk_accumulators {
    double *first;
    int64_t layer_step; /* in doubles */
} tk_accumulators;

/* How the terms that land on one element of an output are combined. Its accumulator is a double in
 * each of several layers of `count`. */
typedef struct tk_reducer {
    int32_t op; /* one of the TENSORK_OP_ reductions, for a device; 0 is a sum */
    int32_t layers;
    double start; /* of the first layer; the second starts at `second_start`, and others at 0 */
    double second_start;
    double sign; /* this field and the next are passed to the reducer's fold */
    bool may_round;
    bool ignores_order;
    void (*fold)(const tk_fold *job);
    /* Takes `count` of each layer. */
    void (*merge)(const struct tk_reducer *self, tk_accumulators into, tk_accumulators other,
                  int64_t count);
    /* Turns the accumulators into results, which it leaves in the first layer. */
    void (*finish)(const struct tk_reducer *self, const tk_simd *simd, double *layers,
                   int64_t count);
    double divisor; /* for a sum */
} tk_reducer;

tk_reducer tk_sum_reducer(const tk_simd *simd, bool is_double);

typedef struct tk_loop {
    tk_formula formula;
    int32_t inputs, count;
    const tk_array *shape;                   /* not empty; every operand broadcasts to it */
    const tk_array *arrays[TK_MAX_OPERANDS]; /* NULL: an input reads as 0, an output is skipped */
    bool is_double;                          /* the formula is worked in double */
    bool is_complex;                         /* and in complex numbers */
    /* A bit for each real operand of a complex loop that is a factor, such as lerp's weight. The
     * kernel sees an input v as (v, v), to scale both parts, and the two parts of its gradient are
     * added. Without the bit, v is the complex number (v, 0). */
    uint32_t both_parts;
    /* The kernel, if the formula is a function. It takes complex numbers whole for the operands in
     * `complex_operands`, or part by part if the loop is_complex. */
    tk_block_fn function_kernel;
    uint32_t complex_operands;
    /* The reducer, if the formula is TK_IDENTITY. Without one, terms are added to the output's own
     * values. */
    const tk_reducer *reducer;
    const tk_array
        *positions; /* of bytes; its offsets give each term a position, for the reducer */
    /* How many terms a sum may add in the working type; 0 stands for a pairwise sum's few. */
    int64_t terms_in_turn;
    bool is_apart; /* it is known that no output lies on an input */
    double scalars[2];
    bool takes_scalars; /* each call supplies the scalars, in place of those above */
} tk_loop;

/* Whether the formula's one output is a sum whatever its shape, with no buffer for its terms. */
static inline bool tk_only_sums(tk_formula formula) {
    return formula == TK_DOT || formula == TK_IDENTITY;
}

/* ---- The plan, which only this folder looks into ---- */

enum { TK_MAX_OUTPUTS = 3, TK_BUFFER_POOL_BYTES = 32 * TK_KIB };

typedef enum tk_route {
    TK_ABSENT,
    TK_DIRECT, /* the kernel uses the operand's own memory */
    TK_STAGED, /* it passes through a buffer, to be converted, gathered or scattered */
    TK_SUMMED  /* an output whose terms are folded into accumulators */
} tk_route;

typedef struct tk_loop_operand {
    tk_route route;
    tensork_dtype dtype;
    tensork_dtype kernel_dtype;
    bool repeats;    /* an input that is constant along the kernel's row */
    bool is_one_run; /* along that row */
    bool both_parts;
    bool may_stream;
    /* A summed output whose rows all go to the same accumulators, and so share one of the buffer.
     */
    bool adds_rows;
    int32_t buffer;           /* its offset in the pool, or -1 */
    const tk_lane_plan *copy; /* between its memory and its buffer, if lanes suit that */
} tk_loop_operand;

/* An output's accumulators. */
typedef struct tk_sum {
    bool is_local; /* slabs reach separate elements, so a worker finishes each slab's by itself */
    bool overlaps;
    int64_t error_offset, copy_bytes;
    int64_t copies_at; /* in scratch: one for each worker if local, else one for each slab */
    int64_t origin, step[TK_NEST_RANK]; /* where the nest's indices lead, in bytes */
} tk_sum;

typedef struct tk_lane_sum_plan tk_lane_sum_plan;

typedef struct tk_loop_plan {
    /* The lanes that walk each slab in place of blocks, or NULL. */
    const tk_lane_sum_plan *lane_sums;
    const tk_lane_plan *lanes; /* the lanes that do the whole loop, or NULL */
    tk_formula formula;
    tk_block_fn kernel; /* NULL for TK_IDENTITY */
    int32_t inputs, count, workers;
    bool is_double, is_complex;
    bool has_pairs, has_positions, adds_to_output;
    tk_reducer reducer;
    bool is_joined, is_transposed;
    bool is_one_call; /* of the kernel, with nothing before or after */
    int32_t row_axis; /* a block's outermost axis */
    int64_t block_columns, block_rows;
    int64_t added_terms; /* how many terms the kernel may add in a buffer before they are folded */
    int64_t strip_rows;  /* how many rows are done in one stretch of columns before the next */
    int32_t slab_axis;
    int64_t slab_length, slabs, sum_bytes;
    tk_block block; /* the description of the first block */
    tk_loop_operand operands[TK_MAX_OPERANDS];
    tk_sum sums[TK_MAX_OUTPUTS];
    tk_nest nest; /* last, so that only its axes in use are kept */
} tk_loop_plan;

/* Addresses are not used. The plan's lists come from the arena. */
tensork_status tk_plan_loop(const tk_machine *machine, tk_loop_plan *plan, const tk_loop *loop,
                            tk_arena *arena, const char *function);

void tk_describe_loop(const tk_loop_plan *plan, tk_text *text);

/* Runs a loop that does not go by lanes as a whole. It needs `sum_bytes` of scratch. */
void tk_run_loop(const tk_machine *machine, const tk_loop_plan *plan, char *const *firsts,
                 const double scalars[2], char *scratch);

#endif

/* Chains: neighbouring elementwise calls of one shape, done in one pass over memory.
 *
 * Each call is a *link*. Any two arrays of a chain are apart unless neither is written, so doing
 * all the links for a few elements at a time gives what doing each for all elements would. A chain
 * is planned in three stages:
 *
 *     layout.c    orders the axes, cuts them into blocks, and finds which arrays need a buffer
 *     steps.c     rewrites the links as steps between values, with every conversion spelt out
 *     program.c   gives each value a home, and makes the instructions of simd/math/programs.h
 *
 * An array is stored only by the last link that writes it, and only if something reads it later.
 * So a temporary that lives within one chain is at most a tile of scratch. */
#ifndef TK_STRIDED_CHAIN_CHAIN_H
#define TK_STRIDED_CHAIN_CHAIN_H

#include "core/text.h"
#include "simd/math/functions.h"
#include "strided/lanes/lanes.h"

enum { TK_MOST_LINKS = 32 };

/* The values that a link may have in place of an array's index. An absent input reads as 0. */
enum { TK_ABSENT_OPERAND = -1, TK_LINK_NUMBER = -2 };

typedef struct tk_link {
    tk_formula formula; /* TK_IDENTITY for a copy, which may convert */
    uint8_t inputs, count;
    int8_t arrays[TK_MAX_OPERANDS];
    bool is_by_parts;   /* a real formula takes complex operands, part by part */
    uint8_t both_parts; /* as in a tk_loop */
    double number;      /* exact in the chain's precision */
    double scalars[2];
} tk_link;

typedef struct tk_chain_array {
    tensork_dtype dtype;
    int32_t layout; /* its operand in the chain's nest, which arrays with the same steps share */
    bool is_read;   /* before any link has written it */
    bool is_written;
    bool dies; /* nothing reads it after the chain */
} tk_chain_array;

static inline bool tk_is_stored(const tk_chain_array *array) {
    return array->is_written && !array->dies;
}

static inline bool tk_needs_memory(const tk_chain_array *array) {
    return array->is_read || tk_is_stored(array);
}

typedef struct tk_chain {
    bool is_double;
    int32_t link_count, array_count;
    tk_link links[TK_MOST_LINKS];
    tk_chain_array arrays[TK_MOST_CHAINED_ARRAYS];
    tk_nest nest;
} tk_chain;

/* ---- The plan ---- */

/* An array that needs memory. */
typedef struct tk_chain_slot {
    int8_t array, layout;
    bool is_number; /* it has one element in each block */
    bool streams;   /* it is written past the cache */
    tensork_dtype dtype;
    int32_t buffer; /* its offset in a worker's scratch, or -1 if it is used where it lies */
    const tk_lane_plan *fill; /* of that buffer, if lanes suit that */
    const tk_lane_plan *empty;
} tk_chain_slot;

typedef struct tk_chain_plan {
    tk_program_fn run;
    bool is_one_block; /* with no buffer, so that one call of `run` does it all */
    bool prefetches;
    /* A block has some indices of `cut_axis`, and all of the axes inside that one. */
    int32_t cut_axis;
    int64_t block_length, elements_per_index;
    tk_program program;
    const void *constants;
    tk_chain_slot *slots; /* the first is for TK_FIRST_ARRAY_SLOT */
    int32_t array_slots, link_count, instruction_count, workers;
    int64_t buffer_bytes; /* at the start of a worker's scratch; its tiles follow */
    int64_t worker_bytes; /* all of that scratch */
    tk_nest nest;         /* last, so that only its axes in use are kept */
} tk_chain_plan;

/* Room for planning, which may serve one chain after another. */
typedef struct tk_steps tk_steps;
tk_steps *tk_take_room_for_steps(tk_arena *arena, const char *function);

/* Plans how to run a chain. The plan's lists come from the arena. */
tensork_status tk_plan_chain(tk_lane_planning with, tk_chain_plan *plan, const tk_chain *chain,
                             tk_steps *room);

/* `slots` has the scratch, the constants, and then where each array's walk starts. */
void tk_run_chain(const tk_machine *machine, const tk_chain_plan *plan, char *const *slots);

void tk_describe_chain(const tk_chain_plan *plan, tk_text *text);

#endif

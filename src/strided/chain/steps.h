/* A chain as steps between values. Each value is made once and never changes, so it can live in the
 * register, in a tile or in an array. Take out = x + y, for x in float16 and the others complex64:
 *
 *     v1 = convert x to float32;  v2 = v1 as a complex number;  v3 = v2 + y, stored to out */
#ifndef TK_STRIDED_CHAIN_STEPS_H
#define TK_STRIDED_CHAIN_STEPS_H

#include "strided/chain/chain.h"

/* A link takes two steps to prepare each input, one for itself, and two to deliver each output. */
enum {
    TK_MOST_STEPS = TK_MOST_LINKS * (2 * TK_MAX_OPERANDS + 1),
    TK_MOST_VALUES = TK_MOST_STEPS + TK_MOST_LINKS * TK_MAX_OPERANDS + TK_MOST_CHAINED_ARRAYS,
    TK_MOST_CONSTANTS = 2 + TK_MOST_LINKS * (2 + TK_MOST_INPUTS)
};

typedef struct tk_value {
    tensork_dtype dtype;
    bool is_number;
    bool has_home; /* in memory. A step's output has none until it is stored. */
    tk_tile_address home;
    uint8_t stored_to; /* the slot of the array that must end up with it, or 0 */
    int16_t last_use;  /* the step that reads it last, or -1 */
} tk_value;

typedef struct tk_chain_step {
    tk_formula formula; /* TK_IDENTITY for a conversion */
    uint8_t inputs, count;
    bool is_by_parts, wants_second;
    uint16_t scalars; /* their place among the constants */
    int16_t values[TK_MAX_OPERANDS];
} tk_chain_step;

/* One constant of a program. It takes the room of one TK_OFFSET_UNIT. */
typedef union tk_constant {
    float in_float;
    double in_double;
} tk_constant;

struct tk_steps {
    int32_t count, value_count, constant_count;
    tk_chain_step list[TK_MOST_STEPS];
    tk_value values[TK_MOST_VALUES];
    tk_constant constants[TK_MOST_CONSTANTS];
};

/* Sets all of the plan but its program and its tiles. */
tensork_status tk_lay_out_chain(tk_lane_planning with, tk_chain_plan *plan, const tk_chain *chain);

void tk_list_steps(tk_steps *steps, const tk_chain_plan *plan, const tk_chain *chain);

#endif

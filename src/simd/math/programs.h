/* Programs: several elementwise formulas in one pass over memory, with no generated code.
 *
 * An interpreter runs a whole program on one *tile* of elements, and then on the next. It has one
 * *register*, which is a tile long and stays in the CPU's vector registers. So each instruction is
 * decoded once for many vectors, and a cheap formula passes its result to the next without a store.
 * For e = a b - c d, the program is:
 *
 *     load a;  multiply by b;  store to a tile of scratch
 *     load c;  multiply by d;  subtract from that tile;  store to e
 *
 * The other formulas are applied from memory to memory, by the loops that single calls use. */
#ifndef TK_SIMD_MATH_PROGRAMS_H
#define TK_SIMD_MATH_PROGRAMS_H

#include "simd/simd.h"

/* A run is given an address for each *slot*. The first tile of scratch is the interpreter's own. */
enum { TK_TILES_SLOT, TK_CONSTANTS_SLOT, TK_FIRST_ARRAY_SLOT };
enum { TK_MOST_CHAINED_ARRAYS = 32, TK_MOST_SLOTS = TK_FIRST_ARRAY_SLOT + TK_MOST_CHAINED_ARRAYS };
enum { TK_OFFSET_UNIT = 8, TK_MOST_INPUTS = 4 };

/* Where an operand lies for the current tile. */
typedef struct tk_tile_address {
    uint8_t slot;
    uint8_t width;   /* the bytes that it advances with each element; 0 if it stays */
    uint16_t offset; /* from the slot's address, in TK_OFFSET_UNITs */
} tk_tile_address;

/* The formulas that work on the register. A row is as in operations.h, with a letter for the source
 * of each input: the register, memory, or a number that is the same for the whole tile. A real
 * result goes to the register, and a complex one to memory. */
#define TK_REGISTER_FORMS(FORM)                                                                    \
    FORM(TK_COPY, R, "r", "r", copy)                                                               \
    FORM(TK_ABS, R, "r", "r", real_abs)                                                            \
    FORM(TK_SQUARE, R, "r", "r", square)                                                           \
    FORM(TK_SQRT, R, "r", "r", square_root)                                                        \
    FORM(TK_COMPLEX_ABS2, M, "c", "r", complex_abs2)                                               \
    FORM(TK_SCALE, MR, "cr", "c", scale)                                                           \
    FORM(TK_ADD, RM, "rr", "r", add)                                                               \
    FORM(TK_ADD, MR, "rr", "r", add)                                                               \
    FORM(TK_ADD, RN, "rr", "r", add)                                                               \
    FORM(TK_SUB, RM, "rr", "r", subtract)                                                          \
    FORM(TK_SUB, MR, "rr", "r", subtract)                                                          \
    FORM(TK_SUB, RN, "rr", "r", subtract)                                                          \
    FORM(TK_SUB, NR, "rr", "r", subtract)                                                          \
    FORM(TK_MUL, RR, "rr", "r", mul)                                                               \
    FORM(TK_MUL, RM, "rr", "r", mul)                                                               \
    FORM(TK_MUL, MR, "rr", "r", mul)                                                               \
    FORM(TK_MUL, RN, "rr", "r", mul)                                                               \
    FORM(TK_DIV, RM, "rr", "r", divide)                                                            \
    FORM(TK_DIV, MR, "rr", "r", divide)                                                            \
    FORM(TK_DIV, RN, "rr", "r", divide)                                                            \
    FORM(TK_DIV, NR, "rr", "r", divide)                                                            \
    FORM(TK_MAX, RM, "rr", "r", maximum_without_nan)                                               \
    FORM(TK_MAX, MR, "rr", "r", maximum_without_nan)                                               \
    FORM(TK_MAX, RN, "rr", "r", maximum_without_nan)                                               \
    FORM(TK_MIN, RM, "rr", "r", minimum_without_nan)                                               \
    FORM(TK_MIN, MR, "rr", "r", minimum_without_nan)                                               \
    FORM(TK_MIN, RN, "rr", "r", minimum_without_nan)                                               \
    FORM(TK_AXPBY, RM, "rr", "r", axpby)                                                           \
    FORM(TK_AXPBY, MR, "rr", "r", axpby)                                                           \
    FORM(TK_LERP, RMN, "rrr", "r", finite_lerp)                                                    \
    FORM(TK_LERP, MRN, "rrr", "r", finite_lerp)                                                    \
    FORM(TK_LERP, RMM, "rrr", "r", finite_lerp)                                                    \
    FORM(TK_LERP, MRM, "rrr", "r", finite_lerp)                                                    \
    FORM(TK_LERP, MMR, "rrr", "r", finite_lerp)

#define TK_FORM_CODE(formula, sources, inputs, outputs, c_function) formula##_##sources,
typedef enum tk_code {
    TK_END,
    TK_LOAD,  /* the register from operand 0 */
    TK_SPLAT, /* the same from a number */
    TK_STORE, /* the register to operand 0 */
    TK_FETCH, /* prefetches a later tile of operand 0 */
    /* The next three instructions go from memory to memory, and spoil the register. */
    TK_APPLY,   /* the formula */
    TK_CONVERT, /* operand 0 to operand 1 */
    TK_STREAM,  /* copies operand 0 to operand 1, past the cache */
    TK_REGISTER_FORMS(TK_FORM_CODE)
} tk_code;

typedef struct tk_instruction {
    uint8_t code, formula;
    uint8_t from, to;  /* the dtypes of a conversion */
    bool is_by_parts;  /* a real formula takes complex operands, as twice as many reals */
    bool wants_second; /* output */
    uint16_t scalars;  /* the offset of two doubles among the constants */
    /* For each input: 0, or for a number the 1 or 2 reals that it has. */
    uint8_t repeats[TK_MOST_INPUTS];
    /* The inputs and then the outputs. For the register, it is the interpreter's own tile. */
    tk_tile_address operands[TK_MAX_OPERANDS];
} tk_instruction;

/* What the interpreter must know of an array, to copy the end of it that fills no vector. */
typedef struct tk_slot_use {
    uint8_t width; /* as in its tile addresses */
    bool is_read;  /* before it is written */
    bool is_written;
} tk_slot_use;

typedef struct tk_program {
    const tk_instruction *instructions;
    const tk_simd *simd;
    const struct tk_function_kernels *functions;
    void (*convert)(const tk_simd *simd, void *dst, tensork_dtype to, const void *src,
                    tensork_dtype from, int64_t count);
    int32_t slot_count;
    tk_slot_use slots[TK_MOST_SLOTS];
} tk_program;

/* Runs it on elements [begin, end). */
typedef void (*tk_program_fn)(const tk_program *program, char *const *slots, int64_t begin,
                              int64_t end);

typedef struct tk_program_kernels {
    tk_program_fn run;
    int64_t tile_length; /* in elements */
} tk_program_kernels;

#endif

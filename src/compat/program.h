/* A program is the plan that solves a problem, with the scratch for its runs. Most plans are one
 * transform. The others copy through scratch, for what transforms do not take: split arrays, FFTW's
 * halfcomplex order, strides that interleave, and a change of layout in place. */
#ifndef TK_COMPAT_PROGRAM_H
#define TK_COMPAT_PROGRAM_H

#include "call/plan.h"
#include "compat/views.h"

#include <stdatomic.h>

/* How the output lies to the input. A program for tangled arrays serves any. */
typedef enum tk_compat_placement {
    TK_COMPAT_APART,
    TK_COMPAT_IN_PLACE,
    TK_COMPAT_TANGLED,
    TK_COMPAT_PLACEMENTS
} tk_compat_placement;

/* The plan's operand for one of the caller's arrays. Its shortcut takes the first to the second. */
static inline int32_t tk_compat_operand_for(int32_t array) {
    static const int32_t operands[] = {[TK_COMPAT_IN] = 0,
                                       [TK_COMPAT_OUT] = 1,
                                       [TK_COMPAT_IN_IMAGINARY] = 2,
                                       [TK_COMPAT_OUT_IMAGINARY] = 3};
    return operands[array];
}

enum { TK_COMPAT_KEPT_SCRATCHES = 16, TK_COMPAT_STACK_BYTES = 4 * TK_KIB };

typedef struct tk_compat_program {
    tk_plan plan;
    _Atomic(char *) scratches[TK_COMPAT_KEPT_SCRATCHES]; /* those that no run is using */
} tk_compat_program;

/* In build.c. It reserves the scratch for one run, or returns NULL. */
tk_compat_program *tk_compat_build(tensork_context *ctx, const tk_compat_problem *problem,
                                   tk_compat_placement placement);

/* The arrays lie as the program was built for. */
void tk_compat_run(tk_compat_program *program, void *const arrays[TK_COMPAT_ARRAYS]);

/* Accepts NULL. */
void tk_compat_free_program(tk_compat_program *program);

#endif

/* A program solves a problem in steps, nearly all of which run a tensork_plan. Most have only one.
 * The others copy through scratch, for what plans do not take: split arrays, FFTW's halfcomplex
 * order, strides that interleave, and a change of layout in place. */
#ifndef TK_COMPAT_PROGRAM_H
#define TK_COMPAT_PROGRAM_H

#include "compat/views.h"
#include "core/text.h"

#include <stdatomic.h>
#include <tensork/plan.h>

/* How the output lies to the input. A program for tangled arrays serves any. */
typedef enum tk_compat_placement {
    TK_COMPAT_APART,
    TK_COMPAT_IN_PLACE,
    TK_COMPAT_TANGLED,
    TK_COMPAT_PLACEMENTS
} tk_compat_placement;

typedef struct tk_compat_loop {
    int64_t count, steps[2];
} tk_compat_loop;

typedef enum tk_compat_action {
    TK_COMPAT_RUN_PLAN,
    TK_COMPAT_MAKE_HARTLEY, /* turns bins into the values of a Hartley transform */
    TK_COMPAT_JOIN_PARTS,   /* of a dense split array, which is quicker than a copy of each */
    TK_COMPAT_SPLIT_PARTS
} tk_compat_action;

typedef struct tk_compat_step {
    struct tk_compat_step *next;
    tk_compat_action action;
    tensork_plan *plan;
    int64_t count;      /* of complex numbers, for the other actions */
    int32_t arrays[2];  /* source and target */
    int64_t offsets[2]; /* in bytes */
    int32_t loop_count;
    tk_compat_loop loops[]; /* over the axes that the plan does not take */
} tk_compat_step;

enum { TK_COMPAT_KEPT_SCRATCHES = 16, TK_COMPAT_STACK_BYTES = 4 * TK_KIB };

typedef struct tk_compat_program {
    tk_compat_step *steps;
    tk_compat_loop chunks; /* all the steps are done on one part of a batch at a time */
    const struct tk_simd *simd;
    bool is_double;
    int64_t work_bytes, scratch_bytes; /* the second in all: plans have what follows the first */
    _Atomic(char *) scratches[TK_COMPAT_KEPT_SCRATCHES]; /* those that no run is using */
} tk_compat_program;

/* In build.c. It reserves the scratch for one run, or returns NULL. */
tk_compat_program *tk_compat_build(tensork_context *ctx, const tk_compat_problem *problem,
                                   tk_compat_placement placement);

/* Returns false if a plan refused the arrays, with the input intact. */
bool tk_compat_run(tk_compat_program *program, void *const arrays[TK_COMPAT_ARRAYS]);

/* The program's plan, if running that without scratch is all that it does. */
const tensork_plan *tk_compat_only_plan(const tk_compat_program *program);

void tk_compat_describe_program(const tk_compat_program *program, tk_text *text);

/* Accepts NULL. */
void tk_compat_free_program(tk_compat_program *program);

#endif

/* A program is the plan that solves a problem, with the scratch for its runs. */
#ifndef TK_COMPAT_PROGRAM_H
#define TK_COMPAT_PROGRAM_H

#include "call/plan.h"
#include "compat/scratch.h"
#include "compat/views.h"

/* The plan's operand for one of the caller's arrays. Its shortcut takes the first to the second. */
static inline int32_t tk_compat_operand_for(int32_t array) {
    static const int32_t operands[] = {[TK_COMPAT_IN] = 0,
                                       [TK_COMPAT_OUT] = 1,
                                       [TK_COMPAT_IN_IMAGINARY] = 2,
                                       [TK_COMPAT_OUT_IMAGINARY] = 3};
    return operands[array];
}

typedef struct tk_compat_program {
    tk_plan plan;
    tk_compat_pool *pool; /* NULL if the stack has room for the plan's scratch */
} tk_compat_program;

/* Returns NULL if memory runs out. The caller holds the planning lock, here and when freeing. */
tk_compat_program *tk_compat_build(tensork_context *ctx, const tk_compat_problem *problem,
                                   tk_compat_placement placement);

/* The arrays lie as the program was built for. */
void tk_compat_run(const tk_compat_program *program, void *in, void *in_imaginary, void *out,
                   void *out_imaginary);

/* Accepts NULL. */
void tk_compat_free_program(tk_compat_program *program);

#endif

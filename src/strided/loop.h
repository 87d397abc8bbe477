/* The loop engine: applies a formula to arrays of any floating dtype and layout. An output that is
 * smaller than the loop's shape receives sums. */
#ifndef TK_STRIDED_LOOP_H
#define TK_STRIDED_LOOP_H

#include "core/tensor.h"

typedef struct tk_loop {
    tk_formula formula; /* with TK_IDENTITY, the sums start from the output's own values */
    int32_t inputs, count;
    const tk_array *shape;                   /* not empty; every operand broadcasts to it */
    const tk_array *arrays[TK_MAX_OPERANDS]; /* NULL: an input reads as 0, an output is skipped */
    bool is_double, is_complex;              /* the working type */
    /* A real operand of a complex loop is the real part, unless its bit is set here: then an input
     * stands for both parts, and an output is their sum. */
    uint32_t both_parts;
    double scalars[2];
} tk_loop;

/* Fails only for lack of scratch, and then before writing. */
tensork_status tk_loop_run(tensork_context *ctx, const tk_loop *loop);

#endif

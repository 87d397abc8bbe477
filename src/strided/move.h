/* Moving whole arrays. Nothing here allocates or fails. */
#ifndef TK_STRIDED_MOVE_H
#define TK_STRIDED_MOVE_H

#include "strided/nest.h"

/* dst = src, broadcast and converted, on the context's threads. The two must not overlap. */
void tk_move(const tensork_context *ctx, const tk_array *dst, const tk_array *src);

void tk_fill(const tensork_context *ctx, const tk_array *dst, double value);

enum { TK_DST, TK_SRC }; /* the operands of a move's nest */

typedef struct tk_move_job {
    const tensork_context *ctx; /* may be NULL with one worker */
    const tk_simd *simd;
    tensork_dtype to, from;
    int32_t workers;
    bool streams;
    tk_nest nest;
} tk_move_job;

/* Runs a move that the caller has laid out. It reorders the job's nest. */
void tk_move_nest(tk_move_job *job);

/* For tk_move_nest: runs a simplified nest as a transposition, if it is one that tiles suit. */
bool tk_try_transposing(const tk_move_job *job);

#endif

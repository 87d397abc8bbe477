/* A long axis of small items, each rearranged in the same way, moves by byte shuffles: a batch of
 * 3 x 3 matrices to transpose, six channels to part, a row of three to repeat. A group is as few
 * items as make whole granules on both sides. */
#ifndef TK_STRIDED_COPY_SHUFFLING_H
#define TK_STRIDED_COPY_SHUFFLING_H

#include "strided/nest.h"

typedef struct tk_shuffling {
    tk_shuffle shuffle;
    int64_t group; /* items */
    tk_nest items; /* the long axis, and then those outside */
} tk_shuffling;

/* Returns false if the nest is not of that kind. */
bool tk_plan_shuffles(tk_shuffling *plan, const tk_nest *nest, int64_t width);

/* dst and src are where the nest's walk starts. */
void tk_run_shuffles(const tk_machine *machine, const tk_shuffling *plan, int32_t workers,
                     char *dst, const char *src);

#endif

/* Every function that takes tensors, behind one signature and with operands that it accepts: for
 * the tests that hold a rule against all of them. */
#ifndef TESTS_CATALOGUE_H
#define TESTS_CATALOGUE_H

#include "model.h"

enum { MOST_OPERANDS = 7 };

typedef struct entry {
    const char *name;
    /* Inputs, '>', then outputs, in any layout. Real ones are 'r' [6, 34], 't' [34, 6], 's' [6, 6],
     * 'v' [34], 'd' [6], '2' [6, 2], '3' [6, 34, 1], and 'p', a dense 'r'. 'i' is six indices.
     * Complex ones are 'c' [6, 34] and 'h' [6, 18]. */
    const char *operands;
    tensork_status (*call)(tensork_context *ctx, const tensork_tensor *const *t);
} entry;

extern const entry catalogue[];
extern const int catalogue_size;

/* Whether it is a kernel that a recording can hold. */
bool is_recordable(const entry *e);

typedef struct operands {
    int count, inputs;
    tensork_tensor tensors[MOST_OPERANDS];
    const tensork_tensor *pointers[MOST_OPERANDS];
    char *snapshots[MOST_OPERANDS];
} operands;

void make_operands(const entry *e, operands *o);
/* With other lengths in place of 6 and 34, which not every entry accepts, and any real dtype. */
void make_operands_like(const entry *e, int64_t rows, int64_t columns, tensork_dtype real,
                        operands *o);
/* Has the first input lie in the last output's memory, so that it must be staged. */
void overlap_with_output(operands *o, tensork_tensor *input);
/* Checks that only the outputs' elements changed, or after a failure nothing; then frees them. */
void finish_operands(operands *o, tensork_status status);

#endif

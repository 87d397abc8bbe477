/* Every function that takes tensors, behind one signature and with operands that it accepts: for
 * the tests that hold a rule against all of them. */
#ifndef TESTS_CATALOGUE_H
#define TESTS_CATALOGUE_H

#include "model.h"

enum { MOST_OPERANDS = 7 };

typedef struct entry {
    const char *name;
    /* Inputs, '>', then outputs: 'r' is a real 6 x 34 matrix, 'c' a complex one, 't' a real 34 x 6
     * one, 's' a real 6 x 6 one, 'h' a complex 6 x 18 one, 'v' a real vector of 34 and 'd' one
     * of 6. */
    const char *operands;
    tensork_status (*call)(tensork_context *ctx, const tensork_tensor *const *t);
} entry;

extern const entry catalogue[];
extern const int catalogue_size;

typedef struct operands {
    int count, inputs;
    tensork_tensor tensors[MOST_OPERANDS];
    const tensork_tensor *pointers[MOST_OPERANDS];
    char *snapshots[MOST_OPERANDS];
} operands;

void make_operands(const entry *e, operands *o);
/* Checks that only the outputs' elements changed, or after a failure nothing; then frees them. */
void finish_operands(operands *o, tensork_status status);

#endif

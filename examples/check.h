/* The examples stop at the first failure. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <tensork.h>

#include <stdio.h>
#include <stdlib.h>

static inline void check(tensork_status status) {
    if (status != TENSORK_OK) {
        (void)fprintf(stderr, "%s\n", tensork_last_error());
        exit(EXIT_FAILURE);
    }
}

/* The sum of squares of a - b, which it leaves in `difference`. */
static inline double squared_distance(const tensork_tensor *a, const tensork_tensor *b,
                                      const tensork_tensor *difference) {
    double sum = 0;
    check(tensork_axpby(NULL, 1, a, -1, b, difference));
    check(tensork_dot(NULL, difference, difference, &sum));
    return sum;
}

#endif

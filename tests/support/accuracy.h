/* Holds an elementwise op against its definition in long double, on every ISA. */
#ifndef TESTS_ACCURACY_H
#define TESTS_ACCURACY_H

#include "definitions.h"

/* x and y are dense vectors; y is NULL for an op of one input. The bound is in units of the last
 * place of the exact result's modulus. Returns the largest error. */
double expect_accuracy(int32_t op, const tensork_tensor *x, const tensork_tensor *y, double ulps);

#endif

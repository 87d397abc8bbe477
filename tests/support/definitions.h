/* What the ops of functions.h mean, in the C library's terms. */
#ifndef TESTS_DEFINITIONS_H
#define TESTS_DEFINITIONS_H

#include "model.h"

/* An op of one input ignores y. */
long double real_definition(int32_t op, long double x, long double y);
long double complex complex_definition(int32_t op, long double complex x, long double complex y);

bool takes_reals(int32_t op);
bool takes_complex(int32_t op);
bool gives_complex(int32_t op, bool has_complex_input);

/* By whichever definition applies. */
value op_value(int32_t op, value x, value y);
/* The gradient for input 0 or 1 by central differences, which are good to about GRADIENT_ERROR. */
value op_gradient(int32_t op, int input, bool is_complex_input, value x, value y, value dout);
#define GRADIENT_ERROR 1e-7

/* A number near v at which every op is smooth or has an exact tie, and that any dtype holds. */
value tame(int32_t op, int input, value v, bool is_complex_input);

#endif

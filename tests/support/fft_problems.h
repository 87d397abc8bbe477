/* Random FFT problems, and their results by the DFT's definition. */
#ifndef TESTS_SUPPORT_FFT_PROBLEMS_H
#define TESTS_SUPPORT_FFT_PROBLEMS_H

#include "support/model.h"

typedef long double complex precise;
typedef tensork_status (*fft_fn)(tensork_context *, const tensork_tensor *,
                                 const tensork_fft_opts *, const tensork_tensor *);

extern const fft_fn transforms[], gradients[]; /* by kind */

typedef struct problem {
    int32_t kind;
    tensork_fft_opts opts;
    int64_t lengths[TENSORK_MAX_RANK]; /* per listed axis */
    shape in, out;
    tensork_dtype in_dtype, out_dtype;
} problem;

precise *by_definition(const problem *p, const tensork_tensor *x);
problem random_problem(shape signal, bool resizes);
/* A small multiple of rounding in the working precision, and one rounding to the output's. */
double tolerance_for(tensork_dtype dtype, double largest);
/* Frees `expected`. */
void expect_result(const problem *p, const tensork_tensor *out, precise *expected);
void check_transform(const problem *p, const tensork_tensor *x, const tensork_tensor *out);
/* The transform is linear, so Re<g, F x> = Re<F* g, x> for all g and x. */
void check_adjoint(const problem *p, const tensork_tensor *x, const tensork_tensor *out);
void check_problem(const problem *p);

#endif

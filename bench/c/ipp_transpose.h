/* Transposing a matrix with Intel IPP, which is looked for at run time. */
#ifndef BENCH_IPP_TRANSPOSE_H
#define BENCH_IPP_TRANSPOSE_H

#include "harness.h"

typedef struct ipp_transpose {
    foreign_fn function;
    char *src, *dst;
    int rows, columns, width;
} ipp_transpose;

bool load_ipp_transposes(bool only_avx2);

/* For dense matrices whose elements have 1, 2 or 4 bytes. */
ipp_transpose plan_ipp_transpose(const tensork_tensor *x, const tensork_tensor *out);
void run_ipp_transpose(void *plan);

#endif

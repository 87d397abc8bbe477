/* Each check runs one random case of a micro-kernel between guard pages, and states its result in
 * scalar C. */
#ifndef TESTS_MICRO_KERNELS_CHECKS_H
#define TESTS_MICRO_KERNELS_CHECKS_H

#include "../support/fence.h"

#include "simd/fft/fft.h"

typedef struct variant {
    const tk_simd *simd;
    bool is_double;
    tensork_dtype real, pair;
    int64_t real_bytes, pair_bytes;
    double epsilon;
} variant;

typedef struct kernel_check {
    const char *name;
    void (*run)(const variant *v);
} kernel_check;

/* Each list ends with an empty entry. */
extern const kernel_check move_checks[], arithmetic_checks[], function_checks[], fft_checks[],
    dsp_checks[];

/* So that a new kernel does not compile until it has a check. */
#define KERNELS_IN(table) (sizeof(table) / sizeof(void (*)(void)))

#endif

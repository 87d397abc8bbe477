/* Making one call on the host and on a GPU, on storage with the same bytes, and comparing them. */
#ifndef TESTS_CUDA_TWINS_H
#define TESTS_CUDA_TWINS_H

#include "../support/catalogue.h"

typedef struct trial trial;
typedef tensork_status (*trial_fn)(tensork_context *ctx, const trial *t,
                                   const tensork_tensor *const *operands);

/* Operands are owners, and may share storage. One with no dtype is absent. */
struct trial {
    trial_fn call;
    tensork_tensor operands[MOST_OPERANDS];
    int inputs, count;
    /* In epsilons of each value, plus `floor`. At 0, all but a NaN must have the same bits. */
    double tolerance, floor;

    int32_t op, naxes, axes[TENSORK_MAX_RANK];
    int64_t shifts[TENSORK_MAX_RANK];
    double numbers[2];
    tensork_fft_opts opts;
};

tensork_context *gpu(void);
void close_gpu(void);

/* It releases the operands, and returns the status that both gave. */
tensork_status compare(trial *t);

#endif

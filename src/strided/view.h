/* The views that kernels take of their own operands, reporting under the kernel's name. */
#ifndef TK_STRIDED_VIEW_H
#define TK_STRIDED_VIEW_H

#include "core/tensor.h"

tensork_tensor tk_diagonal_of(const char *function, const tensork_tensor *x, int64_t k,
                              int32_t axis1, int32_t axis2);

/* Edits a checked tensor in place. */
tensork_status tk_permute(const char *function, tensork_tensor *x, int32_t naxes,
                          const int32_t *axes);

static inline bool tk_broadcasts_to(int32_t rank, const int64_t *dims, int32_t target_rank,
                                    const int64_t *target_dims) {
    if (rank > target_rank)
        return false;
    for (int32_t axis = 0; axis < rank; axis++)
        if (dims[axis] != target_dims[target_rank - rank + axis] && dims[axis] != 1)
            return false;
    return true;
}

#endif

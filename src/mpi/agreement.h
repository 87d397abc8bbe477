/* Before any process writes or exchanges, all must know that all can go on. */
#ifndef TK_MPI_AGREEMENT_H
#define TK_MPI_AGREEMENT_H

#include "mpi/layout.h"

enum { TK_MPI_TRANSPOSE = 0 }; /* beside TENSORK_FFT_C2C, _R2C and _C2R */

/* A kernel's arguments, not yet checked. */
typedef struct tk_mpi_request {
    const char *function;
    int32_t kind;
    bool is_gradient;
    const tensork_mpi_tensor *tensors[2];
    const tensork_fft_opts *opts;
    int32_t naxes;
    const int32_t *axes;
} tk_mpi_request;

static inline const char *tk_operand_name(const tk_mpi_request *request, int index) {
    if (request->is_gradient)
        return index ? "dx" : "dout";
    return index ? "out" : "x";
}

/* Both are collective, take this process's status so far, and return what it is then. */

/* Fails in each process whose arguments are not process 0's. */
tensork_status tk_compare_requests(const tk_mpi_group *group, const tk_mpi_request *request,
                                   tensork_status status);

/* Gives every process the status and message of the first that has failed. */
tensork_status tk_agree(const tk_mpi_group *group, const char *function, tensork_status status);

#endif

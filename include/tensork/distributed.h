/* FFTs and transposes of tensors that are spread over MPI processes. Link libtensork_mpi. This
 * header needs MPI's, so tensork.h does not include it.
 *
 * You initialise MPI. Every process of comm, an intracommunicator, must call each kernel, which
 * uses only collective operations on it, from the calling thread. Blocks are in host memory. One
 * process must hold each line along a transformed axis, so a transform of rank 1 gains nothing.
 *
 * Dims, parts, dtypes, axes and options must be the same everywhere, or it is ERR_ARGUMENT. If any
 * process fails, none has written, and all get the status and message of the lowest-numbered one.
 * MPI's own failures go to comm's error handler, which by default aborts. If it returns, the status
 * is ERR_DEVICE, and other processes may not hear of it. */
#ifndef TENSORK_DISTRIBUTED_H
#define TENSORK_DISTRIBUTED_H

#include "fft.h"

#include <mpi.h>

TENSORK_BEGIN_DECLS

/* Axis i is cut into parts[i] pieces as numpy.array_split would, with 0 taken as 1. The blocks go
 * to the processes in row-major order. A process that gets none has a start and lengths of 0. Cut
 * one axis for slabs, two for pencils, or none to keep it all on process 0. */
typedef struct tensork_mpi_tensor {
    tensork_tensor block; /* this process's, with any strides; it has the rank and dtype */
    int64_t dims[TENSORK_MAX_RANK]; /* of the whole, which has at least one axis */
    int32_t parts[TENSORK_MAX_RANK];
    int64_t reserved[4]; /* must be 0 */
} tensork_mpi_tensor;

/* These two do not communicate. Negative parts, or more blocks than processes, are ERR_ARGUMENT. */

/* The first index and the shape of this process's block. */
TENSORK_API tensork_status tensork_mpi_block(MPI_Comm comm, int32_t ndims, const int64_t *dims,
                                             const int32_t *parts, int64_t *start,
                                             int64_t *lengths);
/* The block is a new owner, or else holds the status. */
TENSORK_API tensork_mpi_tensor tensork_mpi_empty(tensork_context *ctx, MPI_Comm comm,
                                                 tensork_dtype dtype, int32_t ndims,
                                                 const int64_t *dims, const int32_t *parts);

/* Each does to the whole tensors what the kernel without `mpi` in its name does. Input and output
 * may be cut in any two ways, so a transpose that keeps the axes in order scatters or gathers. */
TENSORK_API tensork_status tensork_mpi_transpose(tensork_context *ctx, MPI_Comm comm,
                                                 const tensork_mpi_tensor *x, int32_t naxes,
                                                 const int32_t *axes,
                                                 const tensork_mpi_tensor *out);
TENSORK_API tensork_status tensork_mpi_transpose_grad(tensork_context *ctx, MPI_Comm comm,
                                                      const tensork_mpi_tensor *dout, int32_t naxes,
                                                      const int32_t *axes,
                                                      const tensork_mpi_tensor *dx);
TENSORK_API tensork_status tensork_mpi_fft_c2c(tensork_context *ctx, MPI_Comm comm,
                                               const tensork_mpi_tensor *x,
                                               const tensork_fft_opts *opts,
                                               const tensork_mpi_tensor *out);
TENSORK_API tensork_status tensork_mpi_fft_r2c(tensork_context *ctx, MPI_Comm comm,
                                               const tensork_mpi_tensor *x,
                                               const tensork_fft_opts *opts,
                                               const tensork_mpi_tensor *out);
TENSORK_API tensork_status tensork_mpi_fft_c2r(tensork_context *ctx, MPI_Comm comm,
                                               const tensork_mpi_tensor *x,
                                               const tensork_fft_opts *opts,
                                               const tensork_mpi_tensor *out);
TENSORK_API tensork_status tensork_mpi_fft_c2c_grad(tensork_context *ctx, MPI_Comm comm,
                                                    const tensork_mpi_tensor *dout,
                                                    const tensork_fft_opts *opts,
                                                    const tensork_mpi_tensor *dx);
TENSORK_API tensork_status tensork_mpi_fft_r2c_grad(tensork_context *ctx, MPI_Comm comm,
                                                    const tensork_mpi_tensor *dout,
                                                    const tensork_fft_opts *opts,
                                                    const tensork_mpi_tensor *dx);
TENSORK_API tensork_status tensork_mpi_fft_c2r_grad(tensork_context *ctx, MPI_Comm comm,
                                                    const tensork_mpi_tensor *dout,
                                                    const tensork_fft_opts *opts,
                                                    const tensork_mpi_tensor *dx);

TENSORK_END_DECLS

#endif

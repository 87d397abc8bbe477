/* Redistributes a tensor in one MPI_Alltoallw. Each message is described to MPI where it lies, so
 * nothing is packed, and two processes whose blocks do not meet exchange nothing. */
#ifndef TK_MPI_EXCHANGE_H
#define TK_MPI_EXCHANGE_H

#include "mpi/layout.h"

/* All that is indexed by [2] is by TK_DST and TK_SRC. */
typedef struct tk_exchange {
    tk_group group;
    tk_block_place blocks[2]; /* this process's */
    int *counts[2], *zeros;
    MPI_Datatype *types[2];
} tk_exchange;

/* Whether MPI can walk an array quickly: its last axis is a run. */
bool tk_suits_messages(const tk_array *array);

/* The arrays have one dtype, and their addresses are not used. Free it even if this fails. */
tensork_status tk_prepare_exchange(tensork_context *ctx, tk_exchange *exchange,
                                   const tk_group *group, const tk_shape *shape,
                                   const tk_layout *const layouts[2], const tk_array arrays[2]);
tensork_status tk_run_exchange(const tensork_context *ctx, const tk_exchange *exchange,
                               const tk_array arrays[2]);
void tk_free_exchange(tk_exchange *exchange);

#endif

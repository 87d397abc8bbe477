/* MPI datatypes for strided arrays of any size. MPI_BYTE stands for none. */
#ifndef TK_MPI_DATATYPES_H
#define TK_MPI_DATATYPES_H

#include "mpi/layout.h"

/* An array's elements, `offset` bytes on, with its axes taken in `order`. Returns MPI's result.
 * *type must be MPI_BYTE at first, and is to be discarded even after a failure. */
int tk_describe_array(const tk_array *array, const int32_t *order, int64_t offset,
                      MPI_Datatype *type);

void tk_discard_type(MPI_Datatype *type);

#endif

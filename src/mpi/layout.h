/* Which process holds which block of a tensor.
 *
 * A layout is a list of cuts. Each divides one axis into a prime number of pieces, of which process
 * p takes number p / divisor % count. Moving a cut to another axis keeps its divisor, so data then
 * passes only among processes that differ in that digit: one row of the grid. */
#ifndef TK_MPI_LAYOUT_H
#define TK_MPI_LAYOUT_H

#include "call/services.h"

#include <tensork/distributed.h>

enum { TK_MOST_CUTS = 31 };

typedef struct tk_cut {
    int32_t axis, count, divisor;
} tk_cut;

typedef struct tk_layout {
    int32_t blocks, count;
    tk_cut cuts[TK_MOST_CUTS]; /* by falling divisor; unused ones are 0 */
} tk_layout;

typedef struct tk_shape {
    int32_t rank;
    int64_t dims[TENSORK_MAX_RANK];
} tk_shape;

typedef struct tk_mpi_box {
    int64_t start[TENSORK_MAX_RANK], lengths[TENSORK_MAX_RANK];
} tk_mpi_box;

typedef struct tk_mpi_group {
    MPI_Comm comm;
    int process, size;
} tk_mpi_group;

/* Checks the library's version too, so it comes first. */
tensork_status tk_join_group(const char *function, MPI_Comm comm, tk_mpi_group *group);
tensork_status tk_check_mpi(const char *function, int result);

/* Checks a shape and its parts. */
tensork_status tk_layout_from(const char *function, const tk_mpi_group *group, tensork_dtype dtype,
                              int32_t rank, const int64_t *dims, const int32_t *parts,
                              tk_layout *layout);

tk_mpi_box tk_block_of(const tk_layout *layout, const tk_shape *shape, int32_t process);

/* A bit for each. */
uint32_t tk_cut_axes(const tk_layout *layout);

static inline bool tk_same_cuts(const tk_layout *a, const tk_layout *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

#endif

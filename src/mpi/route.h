/* The layouts that a tensor passes through. There is one exchange from each to the next. */
#ifndef TK_MPI_ROUTE_H
#define TK_MPI_ROUTE_H

#include "fft/problem.h"
#include "mpi/layout.h"

typedef struct tk_stop {
    tk_layout layout;
    uint32_t axes;  /* that are transformed here */
    tk_shape shape; /* after that */
} tk_stop;

typedef struct tk_stops {
    int32_t count;
    tk_stop stops[TENSORK_MAX_RANK + 2];
} tk_stops;

/* `problem` is NULL if there is nothing to transform. Every process finds the same. */
void tk_find_stops(const tk_fft_problem *problem, const tk_stop *in, const tk_stop *out,
                   tk_stops *result);

#endif

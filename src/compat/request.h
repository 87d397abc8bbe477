/* From the arguments of FFTW's three interfaces to a problem, and so to a plan or NULL. */
#ifndef TK_COMPAT_REQUEST_H
#define TK_COMPAT_REQUEST_H

#include "compat/problem.h"

/* All but the shape. */
typedef struct tk_compat_request {
    tk_compat_transform transform;
    void *arrays[TK_COMPAT_ARRAYS];
    const int *r2r_kinds;
    unsigned flags;
    bool is_from_fortran; /* then the lists of lengths and kinds are in reverse */
} tk_compat_request;

typedef struct tk_compat_embedding {
    const int *lengths; /* of the array that holds it; NULL if it is dense */
    int stride, distance;
} tk_compat_embedding;

/* A list of axes, in one of three forms. */
typedef struct tk_compat_dims {
    int rank;
    const fftw_iodim *narrow;
    const fftw_iodim64 *wide;
    const int *columns[3];
} tk_compat_dims;

void *tk_compat_plan_basic(tk_compat_request request, int rank, const int *n);
void *tk_compat_plan_many(tk_compat_request request, int rank, const int *n, int count,
                          tk_compat_embedding in, tk_compat_embedding out);
void *tk_compat_plan_guru(tk_compat_request request, tk_compat_dims dims, tk_compat_dims batch);

#endif

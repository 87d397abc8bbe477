/* Races libtensork_fftw3 against FFTW's measured plan for one problem. */
#ifndef BENCH_FFTW_RACE_H
#define BENCH_FFTW_RACE_H

#include "harness.h"

#include <fftw3.h>

enum { C2C, R2C, C2R, SPLIT, HALFCOMPLEX, COSINE, TRANSPOSE, KINDS, MOST_DIMS = 4 };

typedef struct fftw_problem {
    int kind, rank, batch_rank;
    bool is_double, is_in_place, is_backward;
    bool has_padded_rows;       /* of reals, whose padding is not compared */
    fftw_iodim dims[MOST_DIMS]; /* the batch's after the others */
    fftw_r2r_kind r2r_kinds[MOST_DIMS];
    int64_t reals; /* that either array has room for */
} fftw_problem;

void race_against_fftw(const settings *s, const char *group, const fftw_problem *p);

#endif

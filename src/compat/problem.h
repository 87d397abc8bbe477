/* What a plan of FFTW's computes, whichever interface asked for it. */
#ifndef TK_COMPAT_PROBLEM_H
#define TK_COMPAT_PROBLEM_H

#include "os/common.h"

#include <tensork-fftw3/fftw3.h>

/* An array with more axes than this that are longer than 1 would not fit any memory. */
enum { TK_COMPAT_MOST_AXES = 63 };

typedef enum tk_compat_kind {
    TK_COMPAT_C2C,
    TK_COMPAT_R2C,
    TK_COMPAT_C2R,
    TK_COMPAT_R2R
} tk_compat_kind;

/* The arrays of a run. Only a split array has its imaginary parts apart. */
enum {
    TK_COMPAT_IN,
    TK_COMPAT_IN_IMAGINARY,
    TK_COMPAT_OUT,
    TK_COMPAT_OUT_IMAGINARY,
    TK_COMPAT_ARRAYS
};

/* How the output lies to the input. A program for overlapping arrays serves any. */
typedef enum tk_compat_placement {
    TK_COMPAT_APART,
    TK_COMPAT_IN_PLACE, /* they start at one address, but their layouts may differ */
    TK_COMPAT_OVERLAPPING,
    TK_COMPAT_PLACEMENTS
} tk_compat_placement;

typedef struct tk_compat_transform {
    tk_compat_kind kind;
    bool is_double, is_inverse, is_split;
} tk_compat_transform;

typedef struct tk_compat_axis {
    int64_t length;     /* of the signal */
    int64_t strides[2]; /* in elements, of the input and the output */
    int64_t r2r_kind;
} tk_compat_axis;

/* The batch's axes come first. The last of the others is halved, in r2c and c2r. */
typedef struct tk_compat_problem {
    tk_compat_transform transform;
    bool is_empty;
    bool keeps_input;         /* out of place */
    int32_t batch_rank, rank; /* the second counts all axes */
    tk_compat_axis axes[TK_COMPAT_MOST_AXES];
} tk_compat_problem;

static inline bool tk_compat_is_complex(tk_compat_transform t, bool is_output) {
    return t.kind == TK_COMPAT_C2C || t.kind == (is_output ? TK_COMPAT_R2C : TK_COMPAT_C2R);
}

static inline bool tk_compat_halves(tk_compat_transform t) {
    return t.kind == TK_COMPAT_R2C || t.kind == TK_COMPAT_C2R;
}

static inline bool tk_compat_is_split(const tk_compat_problem *p, int32_t array) {
    return p->transform.is_split && tk_compat_is_complex(p->transform, array >= TK_COMPAT_OUT);
}

#endif

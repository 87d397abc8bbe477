/* The actions that only FFTW's problems need. */
#ifndef TK_COMPAT_ACTIONS_H
#define TK_COMPAT_ACTIONS_H

#include "call/call.h"

/* Turns `count` adjacent bins into the values of a Hartley transform, in place. */
tensork_status tk_compat_add_hartley(tk_call *call, tk_location bins, int64_t count,
                                     bool is_double);

typedef struct tk_compat_split_array {
    tk_location real_parts, imaginary_parts;
    tk_location numbers;   /* its interleaved copy, which is dense */
    int64_t rows, columns; /* the reals of a row are adjacent */
    int64_t row_step;      /* in bytes, in either part */
    bool is_double;
} tk_compat_split_array;

/* Copies both parts to the numbers, or back, which is quicker than a copy of each. */
tensork_status tk_compat_add_parts(tk_call *call, const tk_compat_split_array *array, bool joins);

#endif

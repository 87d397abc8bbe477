/* Roots of unity to about half a unit in the last place, in plain double arithmetic. */
#ifndef TK_FFT_ROOTS_H
#define TK_FFT_ROOTS_H

#include "os/common.h"

typedef struct tk_complex {
    double re, im;
} tk_complex;

/* exp(-2 pi i k / n), for k from 0 to n. Quarter turns are exact. */
tk_complex tk_root(int64_t k, int64_t n);

static inline tk_complex tk_conjugate(tk_complex z) {
    return (tk_complex){z.re, -z.im};
}

#endif

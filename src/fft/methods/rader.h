/* Rader's algorithm, for a prime length p. The powers of a *generator* g run through all the
 * numbers from 1 to p - 1. Take the points after the first in that order, and the bins in the
 * opposite one:
 *
 *     X[g^-m]  =  x[0] + the sum over j of x[g^j] w^(g^(j - m))
 *
 * The sum is a cyclic convolution of length p - 1, with a filter made of roots. Two transforms of
 * that length compute it. For p = 5 and g = 2, the points go in the order 1, 2, 4, 3. */
#ifndef TK_FFT_METHODS_RADER_H
#define TK_FFT_METHODS_RADER_H

#include "fft/methods/methods.h"

/* The convolution's length has no larger prime factor, so that Rader's algorithm never nests.
 * Nesting would add up its errors. */
enum { TK_LARGEST_RADER_FACTOR = 31 };

/* Whether the length is a prime at which the algorithm is accurate enough. */
bool tk_suits_rader(tk_dft_spec spec);

/* Lists g^t for t below p - 1. */
void tk_list_powers(int32_t *powers, int64_t p);

/* Takes the transform of the p - 1 roots, removes most of its rounding error by what is known of
 * its exact values, and divides it by its length. */
void tk_polish_filter(const tk_planner *planner, char *filter, int64_t p);

static inline int64_t tk_inverse_power(const int32_t *powers, int64_t p, int64_t t) {
    return powers[t == 0 ? 0 : p - 1 - t];
}

#endif

/* Butterflies of any odd radix, by the definition, with a transform in each lane.
 *
 * Points j and -j of a real line make a pair of their sum and their difference. Multiplying that by
 * (cos, sin), part by part, gives their share of a complex bin. A vector of reals makes two vectors
 * of such pairs, which share each root that is loaded. */
#ifndef TK_SIMD_FFT_LARGE_RADIX_H
#define TK_SIMD_FFT_LARGE_RADIX_H

#include "simd/fft/butterfly.h"
#include "simd/vec/shuffle.h"

enum { MOST_TERMS = TK_LARGEST_RADIX / 2 + 1 };

typedef struct two_vectors {
    vec first, second;
} two_vectors;

TK_INLINE void sum_bins(const two_vectors *terms, int64_t pairs, const real *roots, int bins,
                        two_vectors *results) {
    TK_UNROLL
    for (int k = 0; k < bins; k++)
        results[k] = terms[0];
    for (int64_t j = 1; j <= pairs; j++, roots += 2 * TK_BINS_AT_ONCE) {
        TK_UNROLL
        for (int k = 0; k < bins; k++) {
            const vec root = vec_load_pair(roots + 2 * k);
            results[k].first = vec_multiply_add(root, terms[j].first, results[k].first);
            results[k].second = vec_multiply_add(root, terms[j].second, results[k].second);
        }
    }
}

/* A complex line is two real ones: its real parts and its imaginary parts. With s = a + b and
 * d = a - b, their terms for the opposite points a and b are (re s, im d) and (im s, re d). */
TK_INLINE two_vectors term_of(vec a, vec b) {
    two_vectors term;
    add_and_subtract(a, vec_pair(1, -1), b, &term.first, &term.second);
    term.second = vec_swap_parts(term.second);
    return term;
}

/* Point 0 has no opposite, so s is the point itself and d is 0. */
TK_INLINE two_vectors term_of_first(vec x) {
    two_vectors term = {x, {0}};
    vec_exchange_parts(&term.first, &term.second);
    return term;
}

/* Bins k and -k, from the sums of such terms. */
TK_INLINE two_vectors opposite_bins(two_vectors sums, vec turn) {
    two_vectors bins;
    vec_exchange_parts(&sums.first, &sums.second);
    add_and_subtract(sums.first, turn, sums.second, &bins.first, &bins.second);
    return bins;
}

#endif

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

/* A complex line is two real ones: its real parts and its imaginary parts. */
TK_INLINE two_vectors term_of(vec sum, vec difference) {
    two_vectors term = {sum, vec_swap_parts(difference)};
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

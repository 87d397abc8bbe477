/* Finds NaNs and infinities, replaces them, and adds their terms to results. */
#include "dsp/convolve/convolution.h"

#include <math.h>

/* Each public function calls its loop once for each precision, so that the loop is vectorised. The
 * loops compare bits, since a compiler keeps comparisons of reals in order for their flags' sake.
 */

/* A real's sign, exponent and leading digits. The last bit is set if any digit was left out. */
TK_INLINE uint32_t leading_bits(const char *reals, int64_t i, bool is_double) {
    if (!is_double) {
        uint32_t bits;
        memcpy(&bits, reals + i * (int64_t)sizeof bits, sizeof bits);
        return bits;
    }
    uint64_t bits;
    memcpy(&bits, reals + i * (int64_t)sizeof bits, sizeof bits);
    return (uint32_t)(bits >> 32) | ((uint32_t)bits != 0);
}

/* Returns an integer that orders as the real's magnitude does, with NaNs above infinity. */
TK_INLINE int32_t magnitude_of(uint32_t bits) {
    return (int32_t)(bits & INT32_MAX);
}

TK_INLINE int32_t magnitude_of_infinity(bool is_double) {
    return is_double ? 0x7ff00000 : 0x7f800000;
}

TK_INLINE tk_census take_census(const char *reals, int64_t length, bool is_double) {
    tk_census census = {0};
    for (int64_t first = 0; first < length; first += INT32_MAX) {
        int32_t non_finite = 0, infinite = 0; /* narrow, so that more fit a vector */
        for (int64_t i = first, end = tk_min(first + INT32_MAX, length); i < end; i++) {
            const int32_t magnitude = magnitude_of(leading_bits(reals, i, is_double));
            non_finite += magnitude >= magnitude_of_infinity(is_double);
            infinite += magnitude == magnitude_of_infinity(is_double);
        }
        census.non_finite += non_finite;
        census.infinite += infinite;
    }
    return census;
}

tk_census tk_take_census(const char *reals, int64_t length, bool is_double) {
    return is_double ? take_census(reals, length, true) : take_census(reals, length, false);
}

/* Sets a real to a whole number, unless `keeps` has all its bits set. */
TK_INLINE void set_unless(char *reals, int64_t i, bool is_double, int32_t whole, int32_t keeps) {
    if (is_double) {
        union {
            double real;
            int64_t bits;
        } old = {((double *)reals)[i]}, next = {whole};
        next.bits |= old.bits & keeps;
        ((double *)reals)[i] = next.real;
    } else {
        union {
            float real;
            int32_t bits;
        } old = {((float *)reals)[i]}, next = {(float)whole};
        next.bits |= old.bits & keeps;
        ((float *)reals)[i] = next.real;
    }
}

/* Whether a real has that stand-in, as a mask. `is_finite` is a mask too. */
TK_INLINE int32_t has_stand_in(tk_stand_in wanted, int32_t is_finite, tk_stand_in for_finite,
                               tk_stand_in for_non_finite) {
    return (is_finite & -(for_finite == wanted)) | (~is_finite & -(for_non_finite == wanted));
}

TK_INLINE void replace(char *reals, int64_t length, bool is_double, tk_stand_in for_finite,
                       tk_stand_in for_non_finite) {
    const int32_t infinity = magnitude_of_infinity(is_double);
    for (int64_t i = 0; i < length; i++) {
        const uint32_t bits = leading_bits(reals, i, is_double);
        const int32_t magnitude = magnitude_of(bits), is_finite = -(magnitude < infinity),
                      sign = (1 - 2 * (int32_t)(bits >> 31)) & -(magnitude > 0) &
                             -(magnitude <= infinity),
                      whole =
                          (sign & has_stand_in(TK_AS_SIGN, is_finite, for_finite, for_non_finite)) |
                          (1 & has_stand_in(TK_AS_ONE, is_finite, for_finite, for_non_finite));
        set_unless(reals, i, is_double, whole,
                   has_stand_in(TK_AS_ITSELF, is_finite, for_finite, for_non_finite));
    }
}

void tk_replace_reals(char *reals, int64_t length, bool is_double, tk_stand_in for_finite,
                      tk_stand_in for_non_finite) {
    if (is_double)
        replace(reals, length, true, for_finite, for_non_finite);
    else
        replace(reals, length, false, for_finite, for_non_finite);
}

/* The sum of a result's non-finite terms. With none it is -0, which changes no result. */
TK_INLINE float sum_of_terms(int32_t count, float balance) {
    const uint32_t sign_bit = 0x80000000, infinity = 0x7f800000, quiet_nan = 0x7fc00000;
    union {
        float real;
        uint32_t bits;
    } sum = {balance};
    const uint32_t signs_differ = -(uint32_t)((int32_t)(fabsf(balance) + 0.5F) < count),
                   has_terms = -(uint32_t)(count > 0);
    sum.bits = (sum.bits & sign_bit & ~signs_differ) | infinity | (quiet_nan & signs_differ);
    sum.bits = (sum.bits & has_terms) | (sign_bit & ~has_terms);
    return sum.real;
}

void tk_add_non_finite_terms(char *restrict results, const int32_t *counts, const char *balances,
                             int64_t length, bool is_double) {
    if (is_double)
        for (int64_t i = 0; i < length; i++)
            ((double *)results)[i] += sum_of_terms(counts[i], (float)((const double *)balances)[i]);
    else
        for (int64_t i = 0; i < length; i++)
            ((float *)results)[i] += sum_of_terms(counts[i], ((const float *)balances)[i]);
}

/* Compensated addition (Knuth's TwoSum), which doubles the precision of a running sum. */
#ifndef TK_SIMD_REDUCE_TWO_SUM_H
#define TK_SIMD_REDUCE_TWO_SUM_H

#include "os/common.h"

#include <math.h>

TK_INLINE void tk_two_sum(double *restrict sum, double *restrict error, double term) {
    const double total = *sum + term;
    const double term_kept = total - *sum;
    *error += (*sum - (total - term_kept)) + (term - term_kept);
    *sum = total;
}

/* After an infinite term the error is NaN, and the plain sum is the answer. */
TK_INLINE double tk_two_sum_result(double sum, double error) {
    return sum + (isnan(error) ? 0 : error);
}

#endif

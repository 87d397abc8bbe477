/* The reductions. Each makes a term into an accumulator, and merges two of those. */
#ifndef TK_CUDA_KERNELS_ACCUMULATORS_H
#define TK_CUDA_KERNELS_ACCUMULATORS_H

#include "cuda/kernels/elements.h"
#include "simd/reduce/two_sum.h"

TK_INLINE bool picks_a_term(int32_t op) {
    return op != TENSORK_OP_SUM && op != TENSORK_OP_NORM;
}

TK_INLINE double sign_for(int32_t op) {
    return op == TENSORK_OP_MIN || op == TENSORK_OP_ARGMIN ? -1 : 1;
}

TK_INLINE tk_accumulator accumulator_of(double first, double second) {
    const tk_accumulator a = {first, second, 0, 0};
    return a;
}

/* A norm's range is -1, 0 or 1: the power of TK_RANGE_SCALE by which its terms were divided. */
TK_INLINE double range_factor(double range) {
    return range > 0 ? TK_RANGE_SCALE : range < 0 ? 1 / TK_RANGE_SCALE : 1;
}

TK_INLINE tk_accumulator of_no_terms(int32_t op) {
    return picks_a_term(op) ? accumulator_of(-INFINITY, INFINITY)
                            : accumulator_of(0, op == TENSORK_OP_NORM ? -1 : 0);
}

TK_INLINE tk_accumulator of_term(int32_t op, double re, double im, int64_t position) {
    if (op == TENSORK_OP_SUM)
        return accumulator_of(re, im);
    if (op != TENSORK_OP_NORM)
        return accumulator_of(sign_for(op) * re, (double)position);
    const double size = fmax(fabs(re), fabs(im)), range = (size > 0x1p300) - (size < 0x1p-300);
    re *= range_factor(-range);
    im *= range_factor(-range);
    return accumulator_of(re * re + im * im, range);
}

TK_INLINE void raise_range(tk_accumulator *a, double range) {
    const double factor = range - a->second > 1 ? 0 : range_factor(a->second - range);
    a->first = a->first * factor * factor;
    a->first_error = a->first_error * factor * factor;
    a->second = range;
}

TK_INLINE void merge(int32_t op, tk_accumulator *into, tk_accumulator other) {
    if (picks_a_term(op)) {
        if (tk_takes_over(other.first, other.second, into->first, into->second))
            *into = other;
        return;
    }
    if (op == TENSORK_OP_SUM) {
        tk_two_sum(&into->second, &into->second_error, other.second);
        into->second_error += other.second_error;
    } else if (other.second > into->second) {
        raise_range(into, other.second);
    } else {
        raise_range(&other, into->second);
    }
    tk_two_sum(&into->first, &into->first_error, other.first);
    into->first_error += other.first_error;
}

/* ---- A thread's part in a fold ---- */

typedef struct stint {
    int64_t result, first_term, stride;
    bool has_terms;
} stint;

TK_INLINE stint stint_of(const tk_loop_job *job, int64_t position) {
    const int64_t results = job->walked_results, sharers = job->sums.partials * job->group;
    const stint t = {job->has_adjacent_terms ? position / sharers : position % results,
                     job->has_adjacent_terms ? position % sharers : position / results, sharers,
                     position < results * sharers};
    return t;
}

TK_INLINE void store_partial(const tk_loop_job *job, stint own, int64_t result,
                             tk_accumulator total) {
    const tk_partials *sums = &job->sums;
    STORE(tk_accumulator, sums->accumulators + own.first_term / job->group * sums->results + result,
          total);
}

/* Every thread of the block calls it. The upper half of a group hands its totals to the lower
 * half, again and again, so the order is fixed. */
TK_INLINE void store_for_group(const tk_loop_job *job, stint own, int32_t thread,
                               tk_accumulator total) {
    SHARED(shared, TK_BLOCK_THREADS * sizeof(tk_accumulator));
    tk_accumulator *slot = (tk_accumulator *)shared + thread;
    const int32_t member = thread & (job->group - 1);
    NEVER_UNROLL
    for (int32_t half = job->group / 2; half > 0; half /= 2) {
        if (member >= half && member < 2 * half)
            STORE(tk_accumulator, slot, total);
        BARRIER();
        if (member < half)
            merge(job->sums.op, &total, LOAD(tk_accumulator, slot + half));
    }
    if (own.has_terms && member == 0)
        store_partial(job, own, own.result, total);
}

#endif

/* The reducers other than the sum. Their folds are in simd/reducers_tmpl.c. */
#include "kernels/functions.h"
#include "simd/two_sum.h"

#include <tensork/functions.h>

static double sum_in_range(const double *planes, int64_t count, int range) {
    return tk_two_sum_result(planes[2 * range * count], planes[(2 * range + 1) * count]);
}

/* Beside the highest range that has anything, only the next can matter. */
static double norm_of_ranges(const double *planes, int64_t count) {
    const double high = sum_in_range(planes, count, TK_HIGH_RANGE),
                 middle = sum_in_range(planes, count, TK_MIDDLE_RANGE),
                 low = sum_in_range(planes, count, TK_LOW_RANGE), scale = TK_RANGE_SCALE;
    return high != 0     ? sqrt(high + middle / scale / scale) * scale
           : middle != 0 ? sqrt(middle + low / scale / scale)
                         : sqrt(low) / scale;
}

static void finish_norms(const tk_reducer *self, double *planes, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        planes[i] = self->planes == 1 ? sqrt(planes[i]) : norm_of_ranges(planes + i, count);
}

static void merge_extremes(const tk_reducer *self, double *into, const double *other,
                           int64_t count) {
    const int64_t places = self->planes > 1 ? count : 0;
    for (int64_t i = 0; i < count; i++) {
        if (tk_takes_over(other[i], other[places + i], into[i], into[places + i])) {
            into[i] = other[i];
            into[places + i] = other[places + i];
        }
    }
}

static void finish_extremes(const tk_reducer *self, double *planes, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        planes[i] = self->planes > 1 ? planes[count + i] : self->sign * planes[i];
}

tk_reducer tk_reducer_for(const tk_simd *simd, int32_t op, bool is_double, int64_t terms) {
    const tk_reducer_kernels *kernels = tk_reducer_kernels_for(simd, is_double);
    tk_reducer sum = tk_sum_reducer(simd, is_double);
    sum.may_round = true;
    const double sign = op == TENSORK_OP_MIN || op == TENSORK_OP_ARGMIN ? -1 : 1;
    switch (op) {
    case TENSORK_OP_SUM: return sum;
    case TENSORK_OP_MEAN: sum.divisor = (double)terms; return sum;
    case TENSORK_OP_NORM:
        return (tk_reducer){.op = op,
                            .planes = is_double ? 2 * TK_RANGES : 1,
                            .fold = kernels->squares,
                            .merge = sum.merge,
                            .finish = finish_norms};
    case TENSORK_OP_MAX:
    case TENSORK_OP_MIN:
        return (tk_reducer){.op = op,
                            .planes = 1,
                            .start = -INFINITY,
                            .sign = sign,
                            .ignores_order = true,
                            .fold = kernels->extreme,
                            .merge = merge_extremes,
                            .finish = finish_extremes};
    default:
        return (tk_reducer){.op = op,
                            .planes = 2,
                            .start = -INFINITY,
                            .second_start = INFINITY,
                            .sign = sign,
                            .ignores_order = true,
                            .fold = kernels->place_of_extreme,
                            .merge = merge_extremes,
                            .finish = finish_extremes};
    }
}

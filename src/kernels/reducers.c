/* The reducers other than the sum. Their folds are in simd/reduce/reducers_tmpl.c. */
#include "kernels/functions.h"
#include "simd/reduce/two_sum.h"

#include <tensork/functions.h>

static double sum_in_range(const double *layers, int64_t count, int range) {
    return tk_two_sum_result(layers[2 * range * count], layers[(2 * range + 1) * count]);
}

/* Beside the highest range that has anything, only the next can matter. */
static double norm_of_ranges(const double *layers, int64_t count) {
    const double high = sum_in_range(layers, count, TK_HIGH_RANGE),
                 middle = sum_in_range(layers, count, TK_MIDDLE_RANGE),
                 low = sum_in_range(layers, count, TK_LOW_RANGE), scale = TK_RANGE_SCALE;
    return high != 0     ? sqrt(high + middle / scale / scale) * scale
           : middle != 0 ? sqrt(middle + low / scale / scale)
                         : sqrt(low) / scale;
}

static void finish_norms(const tk_reducer *self, const tk_simd *simd, double *layers,
                         int64_t count) {
    if (self->layers == 1)
        tk_reducer_kernels_for(simd, false)->take_roots(layers, count);
    else
        for (int64_t i = 0; i < count; i++)
            layers[i] = norm_of_ranges(layers + i, count);
}

static void merge_extremes(const tk_reducer *self, tk_accumulators into, tk_accumulators other,
                           int64_t count) {
    double *bests = into.first, *best_positions = bests + into.layer_step;
    const double *terms = other.first, *positions = terms + other.layer_step;
    if (self->layers == 1) {
        for (int64_t i = 0; i < count; i++)
            bests[i] = isgreater(terms[i], bests[i]) || isnan(terms[i]) ? terms[i] : bests[i];
    } else {
        for (int64_t i = 0; i < count; i++) {
            const bool takes_over =
                tk_takes_over(terms[i], positions[i], bests[i], best_positions[i]);
            bests[i] = takes_over ? terms[i] : bests[i];
            best_positions[i] = takes_over ? positions[i] : best_positions[i];
        }
    }
}

static void finish_extremes(const tk_reducer *self, const tk_simd *simd, double *layers,
                            int64_t count) {
    (void)simd;
    if (self->layers > 1)
        memcpy(layers, layers + count, (size_t)count * sizeof *layers);
    else if (self->sign < 0)
        for (int64_t i = 0; i < count; i++)
            layers[i] = -layers[i];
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
                            .layers = is_double ? 2 * TK_RANGES : 1,
                            .fold = kernels->squares,
                            .merge = sum.merge,
                            .finish = finish_norms};
    case TENSORK_OP_MAX:
    case TENSORK_OP_MIN:
        return (tk_reducer){.op = op,
                            .layers = 1,
                            .start = -INFINITY,
                            .sign = sign,
                            .ignores_order = true,
                            .fold = kernels->extreme,
                            .merge = merge_extremes,
                            .finish = finish_extremes};
    default:
        return (tk_reducer){.op = op,
                            .layers = 2,
                            .start = -INFINITY,
                            .second_start = INFINITY,
                            .sign = sign,
                            .ignores_order = true,
                            .fold = kernels->position_of_extreme,
                            .merge = merge_extremes,
                            .finish = finish_extremes};
    }
}

/* The costs of steps that several methods take. */
#include "fft/planner.h"

#include <math.h>

void tk_offer(tk_choice *best, int64_t parameter, double cost) {
    if (cost < best->cost) {
        best->parameter = parameter;
        best->cost = cost;
    }
}

/* A cache that is too small for the work still holds a share of it. */
double tk_cache_cost(const tk_planner *planner, tk_dft_spec spec, int64_t points, int64_t bytes) {
    static const int64_t capacities[] = {TK_FIRST_LEVEL_BYTES, TK_SECOND_LEVEL_BYTES,
                                         TK_LAST_LEVEL_BYTES};
    static const tk_work misses[] = {TK_FIRST_LEVEL_MISS, TK_SECOND_LEVEL_MISS, TK_LAST_LEVEL_MISS};
    double cost = 0;
    for (int i = 0; i < 3 && bytes > capacities[i]; i++)
        cost += (1 - (double)capacities[i] / (double)bytes) * tk_price(planner, spec, misses[i]);
    return cost * (double)(points * planner->width) / (double)TK_CACHE_LINE;
}

double tk_shuffling_cost(const tk_planner *planner, tk_dft_spec spec, int64_t side) {
    return __builtin_ctzll((unsigned long long)side) * tk_price(planner, spec, TK_SHUFFLE);
}

double tk_transposing_cost(const tk_planner *planner, tk_dft_spec spec, int64_t points) {
    const int64_t lanes = tk_lanes(planner, spec);
    if (points < lanes)
        return (double)points * tk_price(planner, spec, TK_POINT);
    return (double)tk_ceil_div(points, lanes) *
           (tk_price(planner, spec, TK_TRANSPOSITION) + tk_shuffling_cost(planner, spec, lanes));
}

/* Bins go with their mirror images, a vector at a time if there are enough, or else one by one. */
double tk_untangling_cost(const tk_planner *planner, tk_dft_spec spec) {
    const int64_t lanes = tk_lanes(planner, spec), bins = spec.length / 4;
    return (double)(2 * (bins < lanes ? bins : tk_ceil_div(bins, lanes))) *
               tk_price(planner, spec, TK_UNTANGLING) +
           tk_price(planner, spec, TK_REAL_ENDS);
}

double tk_least_butterflies_cost(const tk_planner *planner, tk_dft_spec spec) {
    /* The fewest operations for each vector and halving, twiddle factors included. */
    const double fewest_operations = 1.75;
    const int64_t points = tk_pairs_in(spec);
    return fewest_operations * log2((double)tk_max(points, 1)) *
           tk_sweep_cost(planner, spec, points, TK_LEVEL_OPERATION);
}

double tk_job_cost(const tk_planner *planner, tk_dft_spec spec, int64_t inner_jobs) {
    return (tk_price(planner, spec, TK_JOB) +
            (double)inner_jobs * tk_price(planner, spec, TK_INNER_JOB)) /
           spec.lines;
}

double tk_waste(int64_t count, int64_t group) {
    return (double)((count + group - 1) & -group) / (double)count;
}

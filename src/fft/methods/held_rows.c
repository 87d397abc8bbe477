/* A row of a few whole vectors stays in registers, in straight code of its own. */
#include "fft/methods/methods.h"

static int64_t vectors_in(const tk_planner *planner, tk_dft_spec spec) {
    const int64_t points_in_one = tk_lanes(planner, spec) << (spec.form == TK_REAL_ROWS);
    return spec.length % points_in_one == 0 ? spec.length / points_in_one : 0;
}

static const tk_line_fn *kernels_for(const tk_planner *planner, tk_dft_spec spec, int64_t count) {
    return tk_fft_kernels_for(spec.simd, planner->is_double).short_lines->in_registers[count];
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t count = vectors_in(planner, spec), lanes = tk_lanes(planner, spec);
    if (!tk_is_rows(spec.form) || count > TK_MOST_HELD_VECTORS ||
        !kernels_for(planner, spec, count)[0])
        return;
    const double cycles =
        tk_butterfly_cycles(count) - 1.7 +
        (tk_butterfly_cycles(lanes) - 2 + 0.1 * (double)lanes) * tk_waste(count, lanes) +
        (spec.form == TK_REAL_ROWS ? 2.2 + 5.0 / (double)count : 0);
    tk_offer(best, count, tk_sweep_cost(planner, spec, count * lanes, cycles));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t count) {
    const int64_t lanes = tk_lanes(planner, spec), points = count * lanes;
    const bool is_real = spec.form == TK_REAL_ROWS;
    char *twiddles = tk_new_factors(planner, lanes, count - 1),
         *untangling = is_real ? tk_new_factors(planner, lanes, (count + 1) / 2) : NULL;
    tk_dft *self =
        tk_new_line_dft(planner, spec, kernels_for(planner, spec, count),
                        (tk_line_tables){.twiddles = twiddles, .untangling = untangling}, is_real);
    if (!self)
        return NULL;
    for (int64_t q = 1; q < count; q++)
        tk_put_roots(planner, twiddles, lanes, q - 1, 0, q, points);
    for (int64_t i = 0; is_real && 2 * i < count; i++) /* -i is a quarter of a turn */
        tk_put_roots(planner, untangling, lanes, i, 2 * i * lanes + points, 2, 4 * points);
    memcpy(self->radices, (uint8_t[]){(uint8_t)count, (uint8_t)lanes}, 2);
    return self;
}

const tk_method tk_held_rows = {"in registers", propose, build};

/* ---- Or it is a single butterfly, in one lane ---- */

static const tk_line_fn *butterfly_kernels_for(const tk_planner *planner, tk_dft_spec spec) {
    return tk_fft_kernels_for(spec.simd, planner->is_double)
        .short_lines->by_one_butterfly[spec.length >> (spec.form == TK_REAL_ROWS)];
}

static void propose_butterfly(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const bool is_real = spec.form == TK_REAL_ROWS;
    const int64_t radix = spec.length >> is_real;
    if (tk_is_rows(spec.form) && radix << is_real == spec.length &&
        radix <= TK_LARGEST_UNROLLED_RADIX &&
        butterfly_kernels_for(planner, spec)[is_real ? TK_R2C : TK_C2C])
        tk_offer(best, radix, (double)radix * (tk_butterfly_cycles(radix) - 2.3 + 1.3 * is_real));
}

static const tk_dft *build_butterfly(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const bool is_real = spec.form == TK_REAL_ROWS;
    const char *untangling = is_real ? tk_new_untangling_factors(planner, spec.length) : NULL;
    return tk_new_line_dft(planner, spec, butterfly_kernels_for(planner, spec),
                           (tk_line_tables){.untangling = untangling}, is_real);
}

const tk_method tk_butterfly_rows = {"one butterfly", propose_butterfly, build_butterfly};

/* A row of a few whole vectors stays in registers, in straight code of its own. */
#include "fft/methods/methods.h"

static int64_t vectors_in(const tk_planner *planner, tk_dft_spec spec) {
    const int64_t points_in_one = tk_points_per_vector(planner, spec);
    return spec.length % points_in_one == 0 ? spec.length / points_in_one : 0;
}

static const tk_line_fn *kernels_for(const tk_planner *planner, tk_dft_spec spec, int64_t count) {
    return tk_fft_kernels_for(spec.simd, planner->is_double).short_lines->in_registers[count];
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t count = vectors_in(planner, spec), lanes = tk_lanes(planner, spec);
    if (!tk_is_rows(spec.form) || count > TK_MOST_REGISTER_VECTORS ||
        !kernels_for(planner, spec, count)[0])
        return;
    const double squares = (double)tk_ceil_div(count, lanes);
    const double each =
        tk_price(planner, spec, TK_REGISTER_VECTOR) +
        (spec.form == TK_REAL_ROWS ? tk_price(planner, spec, TK_REGISTER_UNTANGLING) : 0);
    tk_offer(best, count,
             tk_butterfly_cost(planner, spec, count, TK_REGISTER_OPERATION) + (double)count * each +
                 squares * (tk_butterfly_cost(planner, spec, lanes, TK_REGISTER_OPERATION) +
                            (double)lanes * tk_shuffling_cost(planner, spec, lanes)));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t count) {
    const int64_t lanes = tk_lanes(planner, spec);
    const bool is_real = spec.form == TK_REAL_ROWS;
    char *twiddles = tk_new_factors(planner, lanes, count - 1),
         *untangling = is_real ? tk_new_factors(planner, lanes, (count + 1) / 2) : NULL;
    tk_dft *self =
        tk_new_line_dft(planner, spec, kernels_for(planner, spec, count),
                        (tk_line_tables){.twiddles = twiddles, .untangling = untangling}, is_real);
    if (!self)
        return NULL;
    tk_complex *roots = tk_borrow_roots(planner, spec.length);
    if (!roots)
        return NULL;
    const int64_t points_per_lane = is_real ? 2 : 1;
    for (int64_t q = 1; q < count; q++)
        for (int64_t lane = 0; lane < lanes; lane++)
            tk_put_factor(planner, twiddles, lanes, (q - 1) * lanes + lane,
                          tk_root_from(roots, q * lane * points_per_lane, spec.length));
    if (is_real) {
        for (int64_t k = 0; k < (count + 1) / 2 * lanes; k++)
            tk_put_factor(planner, untangling, lanes, k,
                          tk_times_minus_i(tk_root_from(roots, k, spec.length)));
    }
    tk_return_roots(planner, roots, spec.length);
    memcpy(self->radices, (uint8_t[]){(uint8_t)count, (uint8_t)lanes}, 2);
    return self;
}

const tk_method tk_register_rows = {
    .name = "in registers", .propose = propose, .build = build, .is_one_kernel = true};

/* ---- Or it is a single butterfly, in one lane ---- */

static const tk_line_fn *butterfly_kernels_for(const tk_planner *planner, tk_dft_spec spec) {
    return tk_fft_kernels_for(spec.simd, planner->is_double)
        .short_lines->by_one_butterfly[tk_pairs_in(spec)];
}

static void propose_butterfly(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const bool is_real = spec.form == TK_REAL_ROWS;
    const int64_t radix = tk_pairs_in(spec);
    if (!tk_is_rows(spec.form) || (is_real && spec.length % 2) ||
        radix > TK_LONGEST_LONE_BUTTERFLY ||
        !butterfly_kernels_for(planner, spec)[is_real ? TK_R2C : TK_C2C])
        return;
    const int64_t most =
        tk_fft_kernels_for(spec.simd, planner->is_double).short_lines->lines_in_one_butterfly;
    const double lines_at_once = is_real ? 1 : (double)tk_min(spec.lines, most),
                 each_point = tk_price(planner, spec, TK_LONE_POINT) +
                              (is_real ? tk_price(planner, spec, TK_REGISTER_UNTANGLING) : 0);
    tk_offer(best, radix,
             tk_butterfly_cost(planner, spec, radix, TK_LONE_OPERATION) / lines_at_once +
                 (double)radix * each_point);
}

static const tk_dft *build_butterfly(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const bool is_real = spec.form == TK_REAL_ROWS;
    const char *untangling = is_real ? tk_new_untangling_factors(planner, spec.length) : NULL;
    return tk_new_line_dft(planner, spec, butterfly_kernels_for(planner, spec),
                           (tk_line_tables){.untangling = untangling}, is_real);
}

const tk_method tk_butterfly_rows = {.name = "one butterfly",
                                     .propose = propose_butterfly,
                                     .build = build_butterfly,
                                     .is_one_kernel = true};

static const tk_dft *build_for_any_step(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    return tk_build_by(planner, &tk_butterfly_rows, spec, unused);
}

tk_recipe tk_recipe_for_any_step(tk_dft_spec *spec, bool is_double) {
    for (const tk_simd *simd = spec->simd; simd && spec->length <= TK_LONGEST_LONE_BUTTERFLY;
         simd = simd->below) {
        if (tk_fft_kernels_for(simd, is_double)
                .short_lines->by_one_butterfly[spec->length][TK_C2C]) {
            *spec = (tk_dft_spec){
                .length = spec->length, .simd = simd, .form = TK_COMPLEX_ROWS, .lines = 1};
            return (tk_recipe){build_for_any_step, 1};
        }
    }
    return (tk_recipe){0};
}

/* Chooses how to take a cosine transform of rows or of columns. Short ones go by the definition. */
#include "dsp/dct/cosine.h"

#include "fft/engine.h"

#include <math.h>

enum {
    LONGEST_MATRIX_ROW = 48, /* longer sums would be less accurate than other methods */
    SHORTEST_HALVED = 1000
};

/* ---- By the definition ---- */

typedef struct definition {
    tk_cosine c;
    int64_t length;
} definition;

static double entry_of(const void *arg, int64_t j, int64_t k) {
    const definition *d = arg;
    return tk_cosine_entry(d->c, d->length, j, k);
}

typedef struct matrix_columns {
    tk_dft dft;
    const tk_cosine_kernels *kernels;
    const char *entries;
} matrix_columns;

static void run_matrix_columns(const tk_dft *dft, const tk_dft_job *job) {
    const matrix_columns *self = (const matrix_columns *)dft;
    self->kernels->column_matrix(&(tk_column_matrix){job->dst, job->src, self->entries, dft->length,
                                                     job->lines, job->scale, job->ahead});
}

static int64_t vectors_in(const tk_planner *planner, tk_dft_spec spec) {
    return tk_ceil_div(spec.length, 2 * tk_lanes(planner, spec));
}

static const tk_dft *build_matrix(tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    const int64_t n = spec.length, room = TK_LARGEST_COLUMN_MATRIX;
    const definition d = {tk_cosine_in(parameter), n};
    if (tk_is_rows(spec.form))
        return tk_new_line_dft(
            planner, spec,
            tk_fft_kernels_for(spec.simd, planner->is_double)
                .short_lines->by_matrix[vectors_in(planner, spec)],
            (tk_line_tables){.twiddles = tk_new_matrix(planner, spec, n, n, entry_of, &d)}, false);
    char *entries = tk_new_table(planner, n * room / 2);
    matrix_columns *self = tk_new_dft(planner, spec, sizeof *self, run_matrix_columns);
    if (!self)
        return NULL;
    for (int64_t i = 0; i < n * room; i += 2)
        tk_put(planner, entries, i / 2,
               (tk_complex){entry_of(&d, i / room, tk_min(i % room, n - 1)),
                            entry_of(&d, i / room, tk_min(i % room + 1, n - 1))});
    self->kernels = tk_cosine_kernels_for(spec.simd, planner->is_double);
    self->entries = entries;
    return &self->dft;
}

static const tk_method by_matrix = {.name = "cosine matrix", .build = build_matrix};

/* ---- Rows as columns ---- */

static tk_dft_spec columns_of(tk_dft_spec spec) {
    return tk_part_of(spec, TK_REAL_TO_REAL_COLUMNS, spec.length);
}

static const tk_dft *build_transposed(tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    return tk_new_transposed(planner, spec,
                             tk_build_cosine(planner, columns_of(spec), tk_cosine_in(parameter)));
}

static const tk_method transposed = {.name = "transposed", .build = build_transposed};

static double cost_as_columns(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    const int64_t n = spec.length, pairs = (n + 1) / 2, group = 2 * tk_lanes(planner, spec);
    if (tk_core_of(c, n).length >= TK_LONGEST_COLUMNS)
        return INFINITY;
    /* The copy engine has shuffles for the shortest rows. */
    const double moving =
        n >= group ? 2 * tk_transposing_cost(planner, spec, pairs)
                   : (n <= TK_MAX_CHANNELS ? 1 : 4) * (double)n * tk_price(planner, spec, TK_POINT);
    const double transform = n <= TK_LARGEST_COLUMN_MATRIX
                                 ? tk_sweep_cost(planner, spec, pairs * n, TK_LARGE_TERM) +
                                       tk_sweep_cost(planner, spec, pairs, TK_COLUMN_VECTOR)
                                 : tk_cost(planner, tk_mixed_core(planner, columns_of(spec), c)) +
                                       2 * tk_sweep_cost(planner, spec, pairs, TK_UNTANGLING);
    return (transform + moving +
            4 * tk_cache_cost(planner, spec, pairs, 3 * pairs * group * planner->width)) *
               tk_waste(spec.lines, group) +
           tk_job_cost(planner, spec, 1);
}

/* ---- Type 1 of odd length, as two shorter transforms; see rows.c ---- */

static const tk_dft *build_halves(tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    const tk_cosine c = tk_cosine_in(parameter),
                    third = {.type = 3, .is_sine = c.is_sine, .in_end = c.is_sine ? 2 : c.in_end};
    const int64_t half = spec.length / 2;
    const tk_dft *sums = tk_build_cosine(planner, tk_part_of(spec, spec.form, half + 1),
                                         c.is_sine ? third : c),
                 *differences = tk_build_cosine(planner, tk_part_of(spec, spec.form, half),
                                                c.is_sine ? c : third);
    return tk_new_cosine_halves(planner, spec, c, sums, differences);
}

static const tk_method by_halves = {.name = "cosine halves", .build = build_halves};

/* ---- Choosing ---- */

static void offer(tk_choice *best, const tk_method *method, tk_dft_spec spec, double cost) {
    if (cost < best->cost)
        *best = (tk_choice){method, spec.simd, 0, cost};
}

static void offer_rows(tk_planner *planner, tk_dft_spec spec, tk_cosine c, tk_choice *best) {
    const int64_t n = spec.length, lanes = tk_lanes(planner, spec),
                  vectors = vectors_in(planner, spec);
    offer(best, &transposed, spec, cost_as_columns(planner, spec, c));
    if (n <= LONGEST_MATRIX_ROW && vectors <= TK_MOST_MATRIX_VECTORS)
        offer(best, &by_matrix, spec, tk_matrix_cost(planner, spec, n, vectors));
    /* Each line has a step before its DFT and one after. Those of an odd type 4 go point by point.
     */
    const double steps = c.type == 4 && n % 2
                             ? 4 * (double)n * tk_price(planner, spec, TK_POINT)
                             : 2 * tk_sweep_cost(planner, spec, n / 2 + 2 * lanes, TK_UNTANGLING);
    if (n > TK_LARGEST_COLUMN_MATRIX && n >= 4 * lanes)
        offer(best, &tk_cosine_rows, spec,
              tk_cost(planner, tk_core_rows(c, spec)) + tk_job_cost(planner, spec, 1) +
                  tk_price(planner, spec, TK_REAL_ENDS) + steps);
}

static tk_choice choose(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    const int64_t n = spec.length;
    tk_choice best = {.simd = spec.simd, .cost = INFINITY};
    if (!tk_is_rows(spec.form))
        best.method = n <= TK_LARGEST_COLUMN_MATRIX ? &by_matrix : &tk_mixed_cosine;
    else if (c.type == 1 && n % 2 == 1 && n >= SHORTEST_HALVED)
        best.method = &by_halves;
    else
        do
            offer_rows(planner, spec, c, &best);
        while (n <= 2 * LONGEST_MATRIX_ROW && (spec.simd = spec.simd->below));
    return best;
}

static int64_t parameter_of(tk_cosine c) {
    int64_t parameter = 0;
    memcpy(&parameter, &c, sizeof c);
    return parameter;
}

const tk_dft *tk_build_cosine(tk_planner *planner, tk_dft_spec spec, tk_cosine c) {
    if (planner->status != TENSORK_OK)
        return NULL;
    planner->methods = tk_methods_for(planner, tk_core_of(c, spec.length).length);
    const tk_choice choice = choose(planner, spec, c);
    spec.simd = choice.simd;
    return tk_build_by(planner, choice.method, spec, parameter_of(c));
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t parameter) {
    return tk_build_cosine(planner, spec, tk_cosine_in(parameter));
}

tk_recipe tk_recipe_for(tk_cosine c) {
    return (tk_recipe){build, parameter_of(c)};
}

/* The planner's list of methods for cosine transforms, and the simpler of those methods. */
#include "dsp/dct/cosine.h"

#include "fft/engine.h"

#include <math.h>

enum {
    LONGEST_MATRIX_ROW = 48, /* longer sums would be less accurate than other methods */
    SHORTEST_HALVED = 1000
};

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t variant);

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
    self->kernels->column_matrix(&(tk_column_matrix){.dst = job->dst,
                                                     .src = job->src,
                                                     .entries = self->entries,
                                                     .length = dft->length,
                                                     .lines = job->lines,
                                                     .scale = job->scale,
                                                     .ahead = job->ahead});
}

static int64_t vectors_in(const tk_planner *planner, tk_dft_spec spec) {
    return tk_ceil_div(spec.length, 2 * tk_lanes(planner, spec));
}

static void propose_matrix(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length, pairs = (n + 1) / 2, vectors = vectors_in(planner, spec);
    if (tk_is_rows(spec.form) && n <= LONGEST_MATRIX_ROW && vectors <= TK_MOST_MATRIX_VECTORS)
        tk_offer(best, 0, tk_matrix_cost(planner, spec, n, vectors));
    if (!tk_is_rows(spec.form) && n <= TK_LARGEST_COLUMN_MATRIX)
        tk_offer(best, 0,
                 tk_sweep_cost(planner, spec, pairs * n, TK_LARGE_TERM) +
                     tk_sweep_cost(planner, spec, pairs, TK_COLUMN_VECTOR));
}

static const tk_dft *build_matrix(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const int64_t n = spec.length, room = TK_LARGEST_COLUMN_MATRIX;
    const definition d = {tk_cosine_of(spec), n};
    if (tk_is_rows(spec.form))
        return tk_new_line_dft(
            planner, spec,
            tk_fft_kernels_for(spec.simd, planner->is_double)
                .short_lines->by_matrix[vectors_in(planner, spec)],
            (tk_line_tables){.matrix = tk_new_matrix(planner, spec, n, n, entry_of, &d)}, false);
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

static const tk_method by_matrix = {
    .name = "cosine matrix", .propose = propose_matrix, .build = build_matrix};

/* ---- Rows as columns ---- */

static tk_dft_spec columns_of(tk_dft_spec spec) {
    spec.form = TK_REAL_TO_REAL_COLUMNS;
    spec.lines = 1;
    return spec;
}

static void propose_transposed(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length, pairs = (n + 1) / 2, group = tk_points_per_vector(planner, spec);
    if (!tk_is_rows(spec.form) || tk_core_of(tk_cosine_of(spec), n).length >= TK_LONGEST_COLUMNS)
        return;
    /* The copy engine has shuffles for the shortest rows. */
    const double moving =
        n >= group ? 2 * tk_transposing_cost(planner, spec, pairs)
                   : (n <= TK_MAX_CHANNELS ? 1 : 4) * (double)n * tk_price(planner, spec, TK_POINT);
    const double misses =
                     4 * tk_cache_cost(planner, spec, pairs, 3 * pairs * group * planner->width),
                 waste = tk_waste(spec.lines, group);
    tk_offer(best, 0,
             tk_cost_with(planner, best, (moving + misses) * waste + tk_job_cost(planner, spec, 1),
                          waste, columns_of(spec)));
}

static const tk_dft *build_transposed(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    return tk_new_transposed(planner, spec, tk_build(planner, columns_of(spec)));
}

static const tk_method transposed = {
    .name = "transposed", .propose = propose_transposed, .build = build_transposed};

/* ---- Type 1 of odd length, as two shorter transforms; see rows.c ---- */

/* The other methods would transform twice as many points, so this one need not count its cost. */
static void propose_halves(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    (void)planner;
    if (tk_is_rows(spec.form) && tk_cosine_of(spec).type == 1 && spec.length % 2 == 1 &&
        spec.length >= SHORTEST_HALVED)
        tk_offer(best, 0, 0);
}

static const tk_dft *build_halves(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_cosine c = tk_cosine_of(spec),
                    third = {.type = 3, .is_sine = c.is_sine, .in_end = c.is_sine ? 2 : c.in_end};
    const int64_t half = spec.length / 2;
    const tk_dft *sums = build(planner, tk_part_of(spec, spec.form, half + 1),
                               tk_variant_of(c.is_sine ? third : c)),
                 *differences = build(planner, tk_part_of(spec, spec.form, half),
                                      tk_variant_of(c.is_sine ? c : third));
    return tk_new_cosine_halves(planner, spec, c, sums, differences);
}

static const tk_method by_halves = {
    .name = "cosine halves", .propose = propose_halves, .build = build_halves};

/* ---- The recipe ---- */

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t variant) {
    static const tk_method *const methods[] = {&by_halves,       &by_matrix,  &tk_cosine_rows,
                                               &tk_mixed_cosine, &transposed, NULL};
    spec.variant = (uint16_t)variant;
    planner->real_to_real_methods = methods;
    planner->methods = tk_methods_for(planner, tk_core_of(tk_cosine_of(spec), spec.length).length);
    return tk_build(planner, spec);
}

tk_recipe tk_recipe_for(tk_cosine c) {
    return (tk_recipe){build, tk_variant_of(c)};
}

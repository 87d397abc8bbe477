/* A very short row is quickest by the definition: as a product with a real matrix. */
#include "fft/methods/methods.h"

enum { LONGEST = 48 }; /* longer sums would be less accurate than other methods */

static int64_t results_of(tk_line_kind kind, int64_t n) {
    return kind == TK_C2C ? 2 * n : kind == TK_C2R ? n : n / 2 * 2 + 2;
}

static int64_t vectors_of(const tk_planner *planner, tk_dft_spec spec, tk_line_kind kind) {
    return tk_ceil_div(results_of(kind, spec.length), 2 * tk_lanes(planner, spec));
}

double tk_matrix_cost(const tk_planner *planner, tk_dft_spec spec, int64_t terms, int64_t vectors) {
    return (double)terms * ((double)vectors * tk_price(planner, spec, TK_MATRIX_TERM) +
                            tk_price(planner, spec, TK_MATRIX_ROW)) +
           tk_price(planner, spec, TK_SHORT_ENDS);
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const bool is_complex = spec.form == TK_COMPLEX_ROWS;
    const int64_t vectors = vectors_of(planner, spec, is_complex ? TK_C2C : TK_R2C),
                  terms = tk_reals_in(spec.length, is_complex);
    if (tk_is_rows(spec.form) && terms <= LONGEST && vectors <= TK_MOST_MATRIX_VECTORS)
        tk_offer(best, 0, tk_matrix_cost(planner, spec, terms, vectors));
}

typedef struct definition {
    tk_line_kind kind;
    int64_t length;
} definition;

/* The share of real `term` of the input in real `result`, for a negative sign. */
static double entry_of(const void *arg, int64_t term, int64_t result) {
    const tk_line_kind kind = ((const definition *)arg)->kind;
    const int64_t n = ((const definition *)arg)->length;
    assert(n > 0);
    if (kind == TK_C2R) { /* DC's imaginary part has no row; other bins count twice */
        const int64_t bin = (term + 1) / 2;
        const tk_complex root = tk_root(bin * result % n, n);
        return term == 0 || 2 * bin == n ? root.re : term % 2 ? 2 * root.re : -2 * root.im;
    }
    const int64_t point = kind == TK_C2C ? term / 2 : term;
    const tk_complex root = tk_root(point * (result / 2) % n, n);
    if (kind == TK_C2C && term % 2) /* an imaginary part contributes i times the root */
        return result % 2 ? root.re : -root.im;
    return result % 2 ? root.im : root.re;
}

const char *tk_new_matrix(tk_planner *planner, tk_dft_spec spec, int64_t terms, int64_t results,
                          tk_entry_fn entry, const void *arg) {
    const int64_t lanes = tk_lanes(planner, spec), pairs = tk_ceil_div(results, 2 * lanes) * lanes,
                  slide = pairs > lanes ? 2 * pairs - results : 0;
    char *matrix = tk_new_table(planner, terms * pairs);
    if (!matrix)
        return NULL;
    for (int64_t i = 0; i < terms * pairs; i++) {
        const int64_t term = i / pairs,
                      result = 2 * (i % pairs) - (i % pairs >= pairs - lanes ? slide : 0);
        tk_put(planner, matrix, i,
               (tk_complex){entry(arg, term, tk_min(result, results - 1)),
                            entry(arg, term, tk_min(result + 1, results - 1))});
    }
    return matrix;
}

static const char *new_matrix(tk_planner *planner, tk_dft_spec spec, tk_line_kind kind) {
    return tk_new_matrix(planner, spec, tk_reals_in(spec.length, kind == TK_C2C),
                         results_of(kind, spec.length), entry_of, &(definition){kind, spec.length});
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t unused) {
    (void)unused;
    const tk_short_line_kernels *all =
        tk_fft_kernels_for(spec.simd, planner->is_double).short_lines;
    const bool is_complex = spec.form == TK_COMPLEX_ROWS;
    tk_line_fn *kernels = tk_keep(planner, sizeof(tk_line_fn[TK_LINE_KINDS]));
    if (!kernels)
        return NULL;
    for (tk_line_kind kind = 0; kind < TK_LINE_KINDS; kind++)
        if ((kind == TK_C2C) == is_complex)
            kernels[kind] = all->by_matrix[vectors_of(planner, spec, kind)][kind];
    tk_line_tables tables = {tk_reals_in(spec.length, is_complex),
                             .matrix = new_matrix(planner, spec, is_complex ? TK_C2C : TK_R2C)};
    tables.inverse_matrix = is_complex ? NULL : new_matrix(planner, spec, TK_C2R);
    return tk_new_line_dft(planner, spec, kernels, tables, false);
}

const tk_method tk_matrix_rows = {
    .name = "matrix", .propose = propose, .build = build, .is_one_kernel = true};

#include "strided/matrices.h"

#include "core/parallel.h"
#include "simd/reduce/long_sums.h"
#include "strided/copy/plane.h"
#include "strided/tile_cursor.h"

enum {
    TILE_ROWS = 32 * TK_PRODUCT_ROWS,
    TILE_ROW_BYTES = 512,
    FEWEST_ROWS = 3,     /* fewer leave most of the kernel's registers idle */
    REUSING_LENGTH = 48, /* an operand that is used this often is worth laying out well */
    NARROW_MATRIX = 8,   /* these are better walked along a batch that is adjacent in all three */
    LONG_BATCH = 16,
    PRODUCTS_PER_BYTE = 16 /* this many products take as long as moving one byte */
};

/* ---- Planning ---- */

/* The longest axis of the result along which `other` stays, and `factor` does not; or -1. */
static int32_t own_axis_of(const tk_nest *nest, int factor, int other) {
    int32_t found = -1;
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        const tk_axis *a = &nest->axes[axis];
        if (a->step[TK_PRODUCT] != 0 && a->step[factor] != 0 && a->step[other] == 0 &&
            (found < 0 || a->length > nest->axes[found].length))
            found = axis;
    }
    return found;
}

/* How well vectors of `factor` would be filled along an axis, and be stored from there. */
static int64_t merit_of_columns(const tk_axis *axis, const tk_array *product,
                                const tk_array *factor) {
    const int64_t bytes = tk_min(axis->length * tk_width(factor->dtype), 4 * TK_CACHE_LINE);
    return tk_is_complex(product->dtype) != tk_is_complex(factor->dtype) ? 0
           : axis->step[TK_PRODUCT] == tk_width(product->dtype)          ? 3 * bytes
                                                                         : bytes;
}

static bool find_axes(tk_matrix_plan *plan, const tk_array *shape, const tk_array *const *arrays) {
    tk_nest *nest = &plan->batch;
    tk_nest_init(nest, shape->rank, shape->dims, TK_PRODUCT_OPERANDS, arrays);
    tk_nest_sort(nest, TK_FACTOR_A);
    tk_nest_merge(nest);
    const int32_t rows = own_axis_of(nest, TK_FACTOR_A, TK_FACTOR_B),
                  columns = own_axis_of(nest, TK_FACTOR_B, TK_FACTOR_A);
    if (rows < 0 || columns < 0)
        return false;
    plan->rows = tk_nest_remove_axis(nest, rows);
    plan->columns = tk_nest_remove_axis(nest, columns - (columns > rows));

    plan->terms.rank = 0;
    plan->terms.operands = TK_PRODUCT_OPERANDS;
    for (int32_t axis = nest->rank - 1; axis >= 0; axis--) {
        if (nest->axes[axis].step[TK_PRODUCT] != 0)
            continue;
        plan->terms.axes[plan->terms.rank++] = tk_nest_remove_axis(nest, axis);
        if (plan->terms.axes[plan->terms.rank - 1].length >= plan->terms.axes->length)
            tk_nest_move_axis(&plan->terms, plan->terms.rank - 1, 0);
    }
    bool is_stack = nest->rank > 0 && nest->axes->length >= LONG_BATCH &&
                    tk_min(tk_min(plan->rows.length, plan->columns.length),
                           tk_nest_count(&plan->terms, 0)) <= NARROW_MATRIX;
    for (int i = 0; is_stack && i < TK_PRODUCT_OPERANDS; i++)
        is_stack = nest->axes->step[i] == 0 || nest->axes->step[i] == tk_width(arrays[i]->dtype);
    return plan->terms.rank > 0 && !is_stack;
}

static void swap_steps(tk_axis *axes, int32_t count) {
    for (tk_axis *axis = axes; axis < axes + count; axis++) {
        const int64_t step = axis->step[TK_FACTOR_A];
        axis->step[TK_FACTOR_A] = axis->step[TK_FACTOR_B];
        axis->step[TK_FACTOR_B] = step;
    }
}

static void swap_factors(tk_matrix_plan *plan) {
    const tk_axis rows = plan->rows;
    plan->rows = plan->columns;
    plan->columns = rows;
    swap_steps(&plan->rows, 1);
    swap_steps(&plan->columns, 1);
    swap_steps(plan->terms.axes, plan->terms.rank);
    swap_steps(plan->batch.axes, plan->batch.rank);
}

static int64_t tiles_in(const tk_matrix_plan *plan) {
    return tk_ceil_div(plan->rows.length, plan->tile_rows) *
           tk_ceil_div(plan->columns.length, plan->tile_columns) * tk_nest_count(&plan->batch, 0);
}

/* Only the cut of the terms affects results, and that depends on nothing but their number. */
static void size_tiles(const tk_machine *machine, tk_matrix_plan *plan, int64_t products) {
    const int64_t terms = plan->terms.axes->length;
    plan->workers = tk_workers_for(machine, products / PRODUCTS_PER_BYTE);
    plan->tile_terms = tk_even_piece(terms, TK_TERMS_IN_TURN);
    plan->tile_columns =
        tk_min(plan->columns.length, TILE_ROW_BYTES / tk_width(plan->kernel_dtypes[TK_FACTOR_B]));
    plan->tile_rows = TILE_ROWS;
    while (plan->workers > 1 && plan->tile_rows > 4 * TK_PRODUCT_ROWS &&
           tiles_in(plan) < 2 * plan->workers)
        plan->tile_rows /= 2;
    plan->tile_rows = tk_min(plan->tile_rows, plan->rows.length);
}

static int64_t reserve(tk_matrix_plan *plan, bool is_needed, int64_t bytes) {
    return is_needed ? tk_append_bytes(&plan->worker_bytes, bytes) : -1;
}

static void lay_out_scratch(tk_matrix_plan *plan) {
    const tk_axis *terms = plan->terms.axes;
    const tensork_dtype *own = plan->dtypes, *wanted = plan->kernel_dtypes;
    const int64_t a_width = tk_width(wanted[TK_FACTOR_A]), width = tk_width(wanted[TK_FACTOR_B]),
                  results = plan->tile_rows * plan->tile_columns;
    const bool folds = tk_nest_count(&plan->terms, 0) > TK_TERMS_IN_TURN,
               a_is_spread = tk_abs(terms->step[TK_FACTOR_A]) > TK_CACHE_LINE &&
                             plan->columns.length >= REUSING_LENGTH,
               b_is_spread = tk_abs(terms->step[TK_FACTOR_B]) > TILE_ROW_BYTES &&
                             plan->rows.length >= REUSING_LENGTH;
    plan->worker_bytes = 0;
    plan->buffers[TK_FACTOR_A] =
        reserve(plan, own[TK_FACTOR_A] != wanted[TK_FACTOR_A] || a_is_spread,
                plan->tile_rows * plan->tile_terms * a_width);
    plan->buffers[TK_FACTOR_B] = reserve(plan,
                                         own[TK_FACTOR_B] != wanted[TK_FACTOR_B] || b_is_spread ||
                                             plan->columns.step[TK_FACTOR_B] != width,
                                         plan->tile_terms * plan->tile_columns * width);
    plan->buffers[TK_PRODUCT] = reserve(plan,
                                        own[TK_PRODUCT] != wanted[TK_PRODUCT] || folds ||
                                            plan->columns.step[TK_PRODUCT] != width,
                                        results * width);
    plan->accumulators =
        reserve(plan, folds,
                tk_long_sum_bytes(tk_reals_in(results, tk_is_complex(own[TK_PRODUCT])),
                                  tk_is_double(wanted[TK_PRODUCT])));
}

bool tk_plan_matrices(const tk_machine *machine, tk_matrix_plan *plan, const tk_array *shape,
                      const tk_array *const *arrays, bool is_double, bool conjugates_second) {
    const tk_array *product = arrays[TK_PRODUCT], *first = arrays[TK_FACTOR_A],
                   *second = arrays[TK_FACTOR_B];
    if (tk_is_complex(product->dtype) !=
            (tk_is_complex(first->dtype) || tk_is_complex(second->dtype)) ||
        !find_axes(plan, shape, arrays))
        return false;
    plan->swaps_factors = merit_of_columns(&plan->rows, product, first) >
                          merit_of_columns(&plan->columns, product, second);
    if (plan->swaps_factors)
        swap_factors(plan);
    if (tk_reals_in(plan->rows.length, tk_is_complex(product->dtype)) < FEWEST_ROWS)
        return false;
    const tk_array *const operands[] = {product, plan->swaps_factors ? second : first,
                                        plan->swaps_factors ? first : second};
    for (int i = 0; i < TK_PRODUCT_OPERANDS; i++) {
        plan->dtypes[i] = operands[i]->dtype;
        plan->kernel_dtypes[i] = tk_floating_dtype(is_double, tk_is_complex(operands[i]->dtype));
    }
    conjugates_second &= tk_is_complex(second->dtype);
    plan->conjugates_a = conjugates_second && plan->swaps_factors;
    plan->conjugates_b = conjugates_second && !plan->swaps_factors;
    plan->kernels = tk_product_kernels_for(machine->simd, is_double);
    size_tiles(machine, plan, tk_count(shape->rank, shape->dims));
    lay_out_scratch(plan);
    return true;
}

/* ---- Running ---- */

typedef struct product_job {
    const tk_simd *simd;
    const tk_matrix_plan *plan;
    char *firsts[TK_PRODUCT_OPERANDS], *scratch;
} product_job;

typedef struct tile {
    const tk_simd *simd;
    const tk_matrix_plan *plan;
    char *scratch, *firsts[TK_PRODUCT_OPERANDS];
    int64_t rows, columns;
    /* What the factors' buffers hold, which the next tile may want too. */
    tk_rectangle buffered[TK_PRODUCT_OPERANDS];
} tile;

/* Returns where the kernel finds part of a factor: where it lies, or in a buffer. */
static tk_plane stage_factor(tile *t, int factor, tk_plane own, int64_t rows, int64_t columns) {
    if (t->plan->buffers[factor] < 0)
        return own;
    const tk_plane dense = tk_dense_plane(t->scratch + t->plan->buffers[factor],
                                          t->plan->kernel_dtypes[factor], columns);
    const tk_rectangle wanted = {own.first, columns, rows};
    if (!tk_begins_with(t->buffered[factor], wanted)) {
        tk_move_plane(t->simd, dense, own, rows, columns, false);
        t->buffered[factor] = wanted;
    }
    return dense;
}

static void multiply(tile *t, tk_plane out, const int64_t *offsets, int64_t first_term,
                     int64_t terms, bool adds) {
    const tk_matrix_plan *plan = t->plan;
    const int64_t *steps = plan->terms.axes->step;
    const tk_plane own_a = {t->firsts[TK_FACTOR_A] + offsets[TK_FACTOR_A] +
                                first_term * steps[TK_FACTOR_A],
                            plan->rows.step[TK_FACTOR_A], steps[TK_FACTOR_A],
                            plan->dtypes[TK_FACTOR_A]},
                   own_b = {t->firsts[TK_FACTOR_B] + offsets[TK_FACTOR_B] +
                                first_term * steps[TK_FACTOR_B],
                            steps[TK_FACTOR_B], plan->columns.step[TK_FACTOR_B],
                            plan->dtypes[TK_FACTOR_B]};
    const tk_plane a = stage_factor(t, TK_FACTOR_A, own_a, t->rows, terms),
                   b = stage_factor(t, TK_FACTOR_B, own_b, terms, t->columns);
    plan->kernels->multiply(
        &(tk_matrix_job){.out = out.first,
                         .a = a.first,
                         .b = b.first,
                         .out_row_step = out.row_step,
                         .a_row_step = a.row_step,
                         .a_term_step = a.step,
                         .b_term_step = b.row_step,
                         .rows = t->rows,
                         .columns = tk_reals_in(t->columns, tk_is_complex(b.dtype)),
                         .terms = terms,
                         .has_complex_a = tk_is_complex(a.dtype),
                         .conjugates_a = plan->conjugates_a,
                         .conjugates_b = plan->conjugates_b,
                         .adds = adds});
}

/* The tile's partial sums are dense, so they make one row. */
static tk_long_sums long_sums_of(const tile *t) {
    const tensork_dtype dtype = t->plan->kernel_dtypes[TK_PRODUCT];
    return (tk_long_sums){
        .simd = t->simd,
        .sums = t->plan->accumulators < 0 ? NULL : (double *)(t->scratch + t->plan->accumulators),
        .rows = 1,
        .columns = tk_reals_in(t->rows * t->columns, tk_is_complex(dtype)),
        .has_double_terms = tk_is_double(dtype)};
}

static void run_tile(tile *t) {
    const tk_matrix_plan *plan = t->plan;
    const tk_plane own = {t->firsts[TK_PRODUCT], plan->rows.step[TK_PRODUCT],
                          plan->columns.step[TK_PRODUCT], plan->dtypes[TK_PRODUCT]};
    tk_plane sums = plan->buffers[TK_PRODUCT] < 0
                        ? own
                        : tk_dense_plane(t->scratch + plan->buffers[TK_PRODUCT],
                                         plan->kernel_dtypes[TK_PRODUCT], t->columns);
    const tk_long_sums totals = long_sums_of(t);
    if (totals.sums)
        tk_start_long_sums(&totals);
    tk_cursor outer;
    tk_cursor_start(&outer, &plan->terms, 1, 0);
    int64_t added = 0;
    do {
        for (int64_t first = 0; first < plan->terms.axes->length; first += plan->tile_terms) {
            const int64_t terms = tk_min(plan->tile_terms, plan->terms.axes->length - first);
            if (added + terms > TK_TERMS_IN_TURN) {
                tk_add_to_long_sums(&totals, sums.first, 0);
                added = 0;
            }
            multiply(t, sums, outer.offset, first, terms, added > 0);
            added += terms;
        }
    } while (tk_cursor_next(&outer));
    if (totals.sums) {
        tk_add_to_long_sums(&totals, sums.first, 0);
        tk_finish_long_sums(&totals);
        sums = tk_dense_plane(totals.sums, tk_floating_dtype(true, tk_is_complex(own.dtype)),
                              t->columns);
    }
    if (plan->buffers[TK_PRODUCT] >= 0)
        tk_move_plane(t->simd, own, sums, t->rows, t->columns, false);
}

/* Tiles go down the rows first, so that they share their part of b. */
static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const product_job *job = arg;
    const tk_matrix_plan *plan = job->plan;
    tile t = {job->simd, plan, .scratch = job->scratch + worker * plan->worker_bytes};
    tk_tile_cursor at;
    tk_tile_cursor_start(&at, (tk_cut_side){plan->rows.length, plan->tile_rows},
                         (tk_cut_side){plan->columns.length, plan->tile_columns}, &plan->batch, 0,
                         begin);
    for (; begin < end; begin++, tk_tile_cursor_next(&at)) {
        t.rows = tk_tile_length(&at, 0);
        t.columns = tk_tile_length(&at, 1);
        for (int i = 0; i < TK_PRODUCT_OPERANDS; i++)
            t.firsts[i] = job->firsts[i] + at.plane.offset[i] + at.start[0] * plan->rows.step[i] +
                          at.start[1] * plan->columns.step[i];
        run_tile(&t);
    }
}

void tk_run_matrices(const tk_machine *machine, const tk_matrix_plan *plan, char *const *firsts,
                     char *scratch) {
    product_job job = {machine->simd,
                       plan,
                       {firsts[TK_PRODUCT], firsts[TK_FACTOR_A + plan->swaps_factors],
                        firsts[TK_FACTOR_B - plan->swaps_factors]},
                       scratch};
    tk_parallel_for(machine, plan->workers, tiles_in(plan), run_tiles, &job);
}

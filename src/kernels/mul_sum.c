/* tensork_mul_sum is the loop of tensork_mul with an output that is smaller than its shape, and so
 * is the gradient of both. What of that is a matrix product goes to an engine of its own. */
#include "kernels/elementwise.h"
#include "strided/matrices.h"

#include <tensork/arithmetic.h>

#include <inttypes.h>

/* RESULT is dout in the gradient. */
enum { X, Y, RESULT, DX, DY };

/* ---- Matrix products ---- */

typedef struct matrix_action {
    tk_action action;
    tk_location operands[TK_PRODUCT_OPERANDS], scratch;
    tk_matrix_plan plan; /* last, so that only its axes in use are kept */
} matrix_action;

static tensork_status run_matrices(const tk_action *action, const tk_bindings *bindings) {
    const matrix_action *self = (const matrix_action *)action;
    char *firsts[TK_PRODUCT_OPERANDS];
    for (int i = 0; i < TK_PRODUCT_OPERANDS; i++)
        firsts[i] = tk_address(bindings, self->operands[i]);
    tk_run_matrices(bindings->machine, &self->plan, firsts, tk_address(bindings, self->scratch));
    return TENSORK_OK;
}

static void describe_matrices(const tk_action *action, tk_text *text) {
    const tk_matrix_plan *plan = &((const matrix_action *)action)->plan;
    tk_print(text, "matrix products of %" PRId64 " x %" PRId64 ", with %" PRId64 " terms",
             plan->rows.length, plan->columns.length, tk_nest_count(&plan->terms, 0));
}

/* If the loop's output is a matrix product of two of its inputs, this takes it out of the loop. */
static tensork_status try_as_matrices(tk_call *call, tk_loop *loop, int32_t output, int32_t first,
                                      int32_t second) {
    const tk_array *const arrays[] = {loop->arrays[output], loop->arrays[first],
                                      loop->arrays[second]};
    matrix_action self = {.action = {.run = run_matrices, .describe = describe_matrices}};
    if (!arrays[TK_PRODUCT] || !tk_plan_matrices(call->machine, &self.plan, loop->shape, arrays,
                                                 loop->is_double, call->kernel->is_gradient))
        return TENSORK_OK;
    loop->arrays[output] = NULL;
    for (int i = 0; i < TK_PRODUCT_OPERANDS; i++)
        self.operands[i] = arrays[i]->first;
    self.scratch = tk_borrow_scratch(call, TK_SCRATCH, self.plan.workers * self.plan.worker_bytes);
    return tk_add_action(call, &self.action, tk_nest_end(&self.plan.batch) - (char *)&self);
}

/* ---- Few terms for each result ---- */

enum { FEW_TERMS = 8, MANY_USES = 8, LONG_ROW = 32 };

/* With few terms, storing the results takes most of the time, so vectors must lie along the
 * result's rows. A factor that lies otherwise, and is used many times, is first copied to lie like
 * that. */
static tensork_status lay_out_along_result(tk_call *call, tk_loop *loop, int32_t factor,
                                           tk_shaped *copy) {
    const tk_array *result = loop->arrays[RESULT], *own = loop->arrays[factor];
    const int64_t products = tk_count(loop->shape->rank, loop->shape->dims);
    int32_t row = result->rank - 1;
    while (row >= 0 &&
           (result->dims[row] < LONG_ROW || tk_step(result, row) != tk_width(result->dtype)))
        row--;
    const int32_t own_row = row - (result->rank - own->rank);
    if (own_row < 0 || products / tk_count(result->rank, result->dims) > FEW_TERMS ||
        products / tk_count(own->rank, own->dims) < MANY_USES || tk_step(own, own_row) == 0 ||
        tk_step(own, own_row) == tk_width(own->dtype))
        return TENSORK_OK;
    loop->arrays[factor] = tk_reserve_like(call, copy, own, own->dtype);
    /* The axes after the row go outermost. Those before it may continue it, as in the result. */
    for (int32_t axis = own->rank - 1; axis > own_row; axis--)
        copy->strides[axis] *= tk_count(own_row + 1, own->dims);
    (void)tk_dense_strides(own_row + 1, copy->dims, copy->strides);
    return tk_add_move(call, &copy->array, own);
}

/* ---- The kernels ---- */

static tensork_status check_call(const tk_call *call, tk_loop *loop, tk_shaped *common,
                                 uint32_t *axes) {
    const tk_array *x = &call->arrays[X], *y = &call->arrays[Y];
    TK_TRY(tk_start_loop(call, loop, call->kernel->is_gradient ? TK_MUL_GRAD : TK_MUL));
    TK_TRY(tk_expect_complex(call, RESULT, tk_is_complex(x->dtype) || tk_is_complex(y->dtype)));
    loop->shape = tk_shape_like(common, x);
    if (!tk_broadcast_with(&common->array.rank, common->dims, y->rank, y->dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "y has shape %s, expected one that broadcasts with x's %s",
                       tk_show_shape(y->rank, y->dims).text, tk_show_shape(x->rank, x->dims).text);
    TK_TRY(tk_check_shape(call->function, TENSORK_COMPLEX128, common->array.rank, common->dims));
    TK_TRY(tk_check_reduced_axes(call, call->arguments, loop->shape, axes));
    TK_TRY(tk_expect_reduced_shape(call, RESULT, loop->shape, *axes));
    return tk_check_gradients_like_inputs(call, DX);
}

static tensork_status plan_mul_sum(tk_call *call) {
    tk_loop loop;
    tk_shaped common, result;
    uint32_t axes = 0;
    TK_TRY(check_call(call, &loop, &common, &axes));
    if (tk_count(loop.shape->rank, loop.shape->dims) == 0)
        return tk_add_elementwise(call, &loop);
    TK_TRY(tk_isolate(call, TK_ANY_ORDER));
    loop.arrays[RESULT] = tk_with_every_axis(&result, &call->arrays[RESULT], loop.shape, axes);
    loop.terms_in_turn = TK_TERMS_IN_TURN;
    if (call->kernel->is_gradient) {
        TK_TRY(try_as_matrices(call, &loop, DX, RESULT, Y));
        TK_TRY(try_as_matrices(call, &loop, DY, RESULT, X));
        return loop.arrays[DX] || loop.arrays[DY] ? tk_add_product(call, &loop) : TENSORK_OK;
    }
    tk_shaped copies[2];
    for (int32_t factor = X; factor <= Y; factor++)
        TK_TRY(lay_out_along_result(call, &loop, factor, &copies[factor]));
    TK_TRY(try_as_matrices(call, &loop, RESULT, X, Y));
    return loop.arrays[RESULT] ? tk_add_product(call, &loop) : TENSORK_OK;
}

tensork_status tensork_mul_sum(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_tensor *y, int32_t naxes, const int32_t *axes,
                               const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_xy_to_out, plan_mul_sum, sizeof(tk_axis_list),
                                     .domain = TK_HOST_ONLY};
    const tk_axis_list list = tk_list_of(naxes, axes);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, out), &list, NULL);
}

tensork_status tensork_mul_sum_grad(tensork_context *ctx, const tensork_tensor *x,
                                    const tensork_tensor *y, int32_t naxes, const int32_t *axes,
                                    const tensork_tensor *dout, const tensork_tensor *dx,
                                    const tensork_tensor *dy) {
    static const tk_kernel kernel = {__func__,     &tk_xy_dout_to_dx_dy,
                                     plan_mul_sum, sizeof(tk_axis_list),
                                     TK_HOST_ONLY, .is_gradient = true};
    const tk_axis_list list = tk_list_of(naxes, axes);
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, dout, dx, dy), &list, NULL);
}

/* axpby, mul and its gradient, accumulate and dot. */
#include "kernels/elementwise.h"
#include "strided/view.h"

#include <tensork/arithmetic.h>

enum { X, Y, DOUT, DX, DY };

static tensork_status plan_axpby(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_check_forward(call, &loop, TK_AXPBY, TK_LIKE_INPUTS));
    loop.takes_scalars = true;
    return tk_add_elementwise(call, &loop);
}

tensork_status tensork_axpby(tensork_context *ctx, double a, const tensork_tensor *x, double b,
                             const tensork_tensor *y, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_xy_to_out, plan_axpby, .scalar_count = 2};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, out), NULL, (double[]){a, b});
}

/* ---- mul ---- */

/* A real factor scales both parts, which is cheaper than a complex product and keeps an infinity
 * in one part from making NaN of the other. */
tensork_status tk_add_product(tk_call *call, tk_loop *loop) {
    const bool is_gradient = loop->formula == TK_MUL_GRAD;
    const bool x_is_real = !tk_is_complex(call->arrays[X].dtype),
               y_is_real = !tk_is_complex(call->arrays[Y].dtype);
    if (!x_is_real && !y_is_real)
        loop->formula = is_gradient ? TK_COMPLEX_MUL_GRAD : TK_COMPLEX_MUL;
    loop->both_parts = (x_is_real ? 1U << X | 1U << DX : 0) | (y_is_real ? 1U << Y | 1U << DY : 0);
    /* Each factor matters only to the other's gradient. */
    if (is_gradient && !loop->arrays[DX])
        loop->arrays[Y] = NULL;
    if (is_gradient && !loop->arrays[DY])
        loop->arrays[X] = NULL;
    return tk_add_elementwise(call, loop);
}

tensork_status tk_plan_mul(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_check_forward(call, &loop, TK_MUL, TK_LIKE_INPUTS));
    return tk_add_product(call, &loop);
}

tensork_status tensork_mul(tensork_context *ctx, const tensork_tensor *x, const tensork_tensor *y,
                           const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_xy_to_out, .plan = tk_plan_mul};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, out), NULL, NULL);
}

tensork_status tk_plan_mul_grad(tk_call *call) {
    tk_loop loop;
    TK_TRY(tk_check_gradient(call, &loop, TK_MUL_GRAD, TK_LIKE_INPUTS));
    return tk_add_product(call, &loop);
}

tensork_status tensork_mul_grad(tensork_context *ctx, const tensork_tensor *x,
                                const tensork_tensor *y, const tensork_tensor *dout,
                                const tensork_tensor *dx, const tensork_tensor *dy) {
    static const tk_kernel kernel = {__func__, &tk_xy_dout_to_dx_dy, .plan = tk_plan_mul_grad};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, dout, dx, dy), NULL, NULL);
}

/* ---- Sums ---- */

static tensork_status plan_accumulate(tk_call *call) {
    enum { OUT = 1 };
    const tk_array *x = &call->arrays[X], *out = &call->arrays[OUT];
    if (!tk_broadcasts_to(x->rank, x->dims, out->rank, out->dims))
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "x has shape %s, expected one that broadcasts to out's %s; to sum over an "
                       "axis, give out x's shape with tensork_view_broadcast",
                       tk_show_shape(x->rank, x->dims).text,
                       tk_show_shape(out->rank, out->dims).text);
    tk_loop loop;
    TK_TRY(tk_check_forward(call, &loop, TK_IDENTITY, TK_LIKE_INPUTS));
    if (call->extents[OUT].count == 0 || tk_may_overlap_itself(out))
        return tk_add_elementwise(call, &loop);
    /* One term for each element needs no accumulators. */
    loop.formula = TK_AXPBY;
    loop.scalars[0] = loop.scalars[1] = 1;
    loop.arrays[loop.count++] = out;
    loop.inputs++;
    return tk_add_elementwise(call, &loop);
}

tensork_status tensork_accumulate(tensork_context *ctx, const tensork_tensor *x,
                                  const tensork_tensor *out) {
    static const tk_operands operands = {1, 2, {{"x", TK_INPUT}, {"out", TK_ACCUMULATOR}}};
    static const tk_kernel kernel = {__func__, &operands, .plan = plan_accumulate};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), NULL, NULL);
}

/* The real parts of a non-empty array, with room for their strides. */
static void keep_real_parts(tk_array *array, int64_t *strides) {
    const int64_t part_width = tk_width(tk_part_dtype(array->dtype));
    for (int32_t axis = 0; axis < array->rank; axis++)
        strides[axis] = tk_step(array, axis) / part_width;
    array->strides = strides;
    array->dtype = tk_part_dtype(array->dtype);
}

/* The sum goes to the first scalar. */
static tensork_status plan_dot(tk_call *call) {
    tk_array *x = &call->arrays[X], *y = &call->arrays[Y];
    if (!*(const bool *)call->arguments)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function, "result is NULL");
    tk_loop loop;
    TK_TRY(tk_start_loop(call, &loop, TK_DOT));
    TK_TRY(tk_expect_shape(call, Y, x->rank, x->dims));
    if (call->extents[X].count == 0)
        return TENSORK_OK;
    int64_t strides[TENSORK_MAX_RANK];
    if (tk_is_complex(x->dtype) != tk_is_complex(y->dtype)) {
        keep_real_parts(tk_is_complex(x->dtype) ? x : y, strides);
        loop.is_complex = false;
    }
    const tk_array total = {call->scalars, .dtype = TENSORK_FLOAT64};
    loop.arrays[loop.count++] = &total;
    loop.shape = x;
    return tk_add_loop(call, &loop);
}

tensork_status tensork_dot(tensork_context *ctx, const tensork_tensor *x, const tensork_tensor *y,
                           double *result) {
    static const tk_operands operands = {2, 2, {{"x", TK_INPUT}, {"y", TK_INPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_dot, sizeof(bool),
                                     .timing = TK_NEEDS_ELEMENTS};
    const bool has_result = result;
    double sum = 0;
    TK_TRY(tk_perform(ctx, &kernel, TK_TENSORS(x, y), &has_result, &sum));
    assert(result);
    *result = sum;
    return TENSORK_OK;
}

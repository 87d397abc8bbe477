/* tensork_unary, tensork_binary and their gradients. An op is one row here, and its formulas. */
#include "kernels/functions.h"
#include "strided/copy/convert.h"

#include <tensork/functions.h>

enum { X, Y };

/* Each array has the op's own formula and then its gradient's. The formulas are 0 for a kind of
 * operand that the op refuses. */
typedef struct op_facts {
    int32_t code, inputs;
    tk_formula of_reals[2], of_complex[2];
    tk_result result;
    double scalar; /* y's sign in a sum, or x's share at a tie */
} op_facts;

static const op_facts ops[] = {
    {TENSORK_OP_CONJ, 1, {TK_COPY, TK_COPY_GRAD}, .of_complex = {TK_CONJ, TK_CONJ_GRAD}},
    {TENSORK_OP_SIGN,
     1,
     {TK_SIGN, TK_SIGN_GRAD},
     .of_complex = {TK_COMPLEX_SIGN, TK_COMPLEX_SIGN_GRAD}},
    {TENSORK_OP_EXP, 1, {TK_EXP, TK_EXP_GRAD}, .of_complex = {TK_COMPLEX_EXP, TK_COMPLEX_EXP_GRAD}},
    {TENSORK_OP_ABS,
     1,
     {TK_ABS, TK_ABS_GRAD},
     {TK_COMPLEX_ABS, TK_COMPLEX_ABS_GRAD},
     .result = TK_ALWAYS_REAL},
    {TENSORK_OP_ABS2,
     1,
     {TK_SQUARE, TK_SQUARE_GRAD},
     {TK_COMPLEX_ABS2, TK_COMPLEX_ABS2_GRAD},
     .result = TK_ALWAYS_REAL},
    {TENSORK_OP_ANGLE, 1, .of_complex = {TK_ANGLE, TK_ANGLE_GRAD}, .result = TK_ALWAYS_REAL},
    {TENSORK_OP_SQRT, 1, .of_reals = {TK_SQRT, TK_SQRT_GRAD}},
    {TENSORK_OP_LOG, 1, .of_reals = {TK_LOG, TK_LOG_GRAD}},
    {TENSORK_OP_SIN, 1, .of_reals = {TK_SIN, TK_SIN_GRAD}},
    {TENSORK_OP_COS, 1, .of_reals = {TK_COS, TK_COS_GRAD}},
    {TENSORK_OP_ROUND, 1, .of_reals = {TK_ROUND, TK_SIGN_GRAD}},
    {TENSORK_OP_TANH, 1, .of_reals = {TK_TANH, TK_TANH_GRAD}},
    {TENSORK_OP_ADD, 2, {0, TK_ADD_GRAD}, {0, TK_ADD_GRAD}, .scalar = 1},
    {TENSORK_OP_SUB, 2, {0, TK_ADD_GRAD}, {0, TK_ADD_GRAD}, .scalar = -1},
    {TENSORK_OP_MUL, .inputs = 2},
    {TENSORK_OP_DIV, 2, {TK_DIV, TK_DIV_GRAD}, .of_complex = {TK_COMPLEX_DIV, TK_COMPLEX_DIV_GRAD}},
    {TENSORK_OP_MAX, 2, {TK_MAX, TK_MAX_GRAD}, .scalar = 0.5},
    {TENSORK_OP_MIN, 2, {TK_MIN, TK_MIN_GRAD}, .scalar = 0.5},
    {TENSORK_OP_POW, 2, .of_reals = {TK_POW, TK_POW_GRAD}},
    {TENSORK_OP_POLAR, 2, {TK_POLAR, TK_POLAR_GRAD}, .result = TK_ALWAYS_COMPLEX},
    {TENSORK_OP_GREATER, 2, .of_reals = {TK_GREATER, TK_GREATER_GRAD}},
};

static const op_facts *op_with(int64_t code) {
    for (const op_facts *found = ops; found < ops + sizeof ops / sizeof *ops; found++)
        if (found->code == code)
            return found;
    return NULL;
}

void tk_use_function(const tk_simd *simd, tk_loop *loop, tk_formula function) {
    loop->formula = function;
    loop->function_kernel = tk_function_kernels_for(simd, loop->is_double)->run;
    for (int32_t i = 0; i < loop->count; i++)
        loop->complex_operands |= (uint32_t)(tk_formula_operands[function][i] == 'c') << i;
    loop->is_complex &= loop->complex_operands == 0;
}

static tensork_status plan_op(tk_call *call) {
    const bool is_gradient = call->kernel->is_gradient;
    const int32_t code = *(const int32_t *)call->arguments, inputs = call->inputs - is_gradient;
    const op_facts *o = op_with(code);
    if (!o || o->inputs != inputs)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function, "op is %d, expected %s", code,
                       inputs == 1 ? "TENSORK_OP_CONJ to _TANH" : "TENSORK_OP_ADD to _GREATER");
    if (code == TENSORK_OP_MUL)
        return is_gradient ? tk_plan_mul_grad(call) : tk_plan_mul(call);
    if (!is_gradient && (code == TENSORK_OP_ADD || code == TENSORK_OP_SUB)) {
        tk_loop sum;
        TK_TRY(tk_check_forward(call, &sum, TK_AXPBY, TK_LIKE_INPUTS));
        sum.scalars[0] = 1;
        sum.scalars[1] = o->scalar;
        return tk_add_elementwise(call, &sum);
    }
    for (int32_t i = 0; i < inputs; i++)
        if (!o->of_reals[is_gradient] || !o->of_complex[is_gradient])
            TK_TRY(tk_expect_complex(call, i, o->of_complex[is_gradient]));
    tk_loop loop;
    TK_TRY((is_gradient ? tk_check_gradient : tk_check_forward)(call, &loop, TK_NO_FORMULA,
                                                                o->result));

    /* A real divisor divides both parts, which is exact and cheaper. */
    const bool has_real_divisor =
        o->code == TENSORK_OP_DIV && !tk_is_complex(call->arrays[Y].dtype);
    const bool has_complex_input = loop.is_complex && o->result != TK_ALWAYS_COMPLEX;
    if (has_real_divisor)
        loop.both_parts = 1U << Y | 1U << (loop.inputs + Y);
    const tk_formula function =
        (has_complex_input && !has_real_divisor ? o->of_complex : o->of_reals)[is_gradient];
    if (function == TK_ADD_GRAD) /* it depends on neither input */
        loop.arrays[X] = loop.arrays[Y] = NULL;
    tk_use_function(call->machine->simd, &loop, function);
    /* A number has no gradient, so x gets all of it at a tie. */
    loop.scalars[0] = call->kernel->operands->list[Y].role == TK_NUMBER ? 1 : o->scalar;
    return tk_add_elementwise(call, &loop);
}

tensork_status tensork_unary(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                             const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_op, .argument_bytes = sizeof op};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), &op, NULL);
}

tensork_status tensork_unary_grad(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                  const tensork_tensor *dout, const tensork_tensor *dx) {
    static const tk_kernel kernel = {__func__, &tk_x_dout_to_dx, plan_op, sizeof op,
                                     .is_gradient = true};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, dout, dx), &op, NULL);
}

tensork_status tensork_binary(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                              const tensork_tensor *y, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_xy_to_out, plan_op, .argument_bytes = sizeof op};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, out), &op, NULL);
}

tensork_status tensork_binary_grad(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                   const tensork_tensor *y, const tensork_tensor *dout,
                                   const tensork_tensor *dx, const tensork_tensor *dy) {
    static const tk_kernel kernel = {__func__, &tk_xy_dout_to_dx_dy, plan_op, sizeof op,
                                     .is_gradient = true};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, dout, dx, dy), &op, NULL);
}

/* PyTorch compares in x's dtype, so an element is never greater than the number it was set to. */
static double as_compared_with(const tensork_tensor *x, double y) {
    if (!x || x->dtype < TENSORK_FLOAT16 || x->dtype > TENSORK_FLOAT32)
        return y;
    float rounded;
    tk_convert(tk_simd_best(), &rounded, x->dtype, &y, TENSORK_FLOAT64, 1);
    tk_convert(tk_simd_best(), &y, TENSORK_FLOAT64, &rounded, x->dtype, 1);
    return y;
}

tensork_status tensork_binary_scalar(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                     double y, const tensork_tensor *out) {
    static const tk_operands operands = {
        2, 3, {{"x", TK_INPUT}, {"y", TK_NUMBER}, {"out", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_op, .argument_bytes = sizeof op};
    if (op == TENSORK_OP_GREATER)
        y = as_compared_with(x, y);
    tk_number number;
    return tk_perform(ctx, &kernel, TK_TENSORS(x, tk_number_beside(&number, y, x, out, NULL), out),
                      &op, NULL);
}

tensork_status tensork_binary_scalar_grad(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                          double y, const tensork_tensor *dout,
                                          const tensork_tensor *dx) {
    static const tk_operands operands = {3,
                                         5,
                                         {{"x", TK_INPUT},
                                          {"y", TK_NUMBER},
                                          {"dout", TK_INPUT},
                                          {"dx", TK_GRADIENT},
                                          {"dy", TK_GRADIENT}}};
    static const tk_kernel kernel = {__func__, &operands, plan_op, sizeof op, .is_gradient = true};
    tk_number number;
    return tk_perform(ctx, &kernel,
                      TK_TENSORS(x, tk_number_beside(&number, y, x, dout, dx), dout, dx, NULL), &op,
                      NULL);
}

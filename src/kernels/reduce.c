/* tensork_reduce and its gradient: loops over x, in which the result is broadcast. */
#include "kernels/functions.h"

#include <tensork/functions.h>

#include <math.h>

/* RESULT is dout in the gradient. */
enum { X, RESULT, DX };

typedef struct op_facts {
    int32_t code;
    bool takes_complex, has_real_result;
    bool picks_a_term, gives_its_position;
} op_facts;

static const op_facts ops[] = {
    {TENSORK_OP_SUM, .takes_complex = true},
    {TENSORK_OP_MEAN, .takes_complex = true},
    {TENSORK_OP_NORM, .takes_complex = true, .has_real_result = true},
    {TENSORK_OP_MAX, .picks_a_term = true},
    {TENSORK_OP_MIN, .picks_a_term = true},
    {TENSORK_OP_ARGMAX, .picks_a_term = true, .gives_its_position = true},
    {TENSORK_OP_ARGMIN, .picks_a_term = true, .gives_its_position = true},
};

typedef struct arguments {
    int32_t op;
    tk_axis_list axes;
} arguments;

typedef struct reduction {
    const op_facts *op;
    uint32_t axes;
    int64_t terms; /* in each result */
    bool is_double;
    tk_shaped result; /* with every axis of x */
} reduction;

/* ---- Checking ---- */

static tensork_status check_arguments(const tk_call *call, reduction *r) {
    const arguments *given = call->arguments;
    const int32_t code = given->op;
    const bool is_gradient = call->kernel->is_gradient;
    r->op = ops;
    while (r->op < ops + sizeof ops / sizeof *ops && r->op->code != code)
        r->op++;
    if (r->op == ops + sizeof ops / sizeof *ops || (is_gradient && r->op->gives_its_position))
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "op is %d, expected TENSORK_OP_SUM, _MEAN, _NORM, _MAX%s", code,
                       is_gradient ? " or _MIN" : ", _MIN, _ARGMAX or _ARGMIN");
    return tk_check_reduced_axes(call, &given->axes, &call->arrays[X], &r->axes);
}

static tensork_status check_dtypes(const tk_call *call, reduction *r) {
    const bool is_complex = tk_is_complex(call->arrays[X].dtype);
    r->is_double = false;
    for (int32_t i = X; tk_is_present(call, i); i++) {
        const tensork_dtype dtype = call->arrays[i].dtype;
        const bool is_position = i == RESULT && r->op->gives_its_position;
        if (is_position ? dtype != TENSORK_INT64 : !tk_is_floating(dtype))
            return tk_fail_dtype(call, i,
                                 is_position ? "int64" : "a real or complex floating dtype");
        TK_TRY(tk_expect_complex(call, i,
                                 is_complex && r->op->takes_complex &&
                                     !(i == RESULT && r->op->has_real_result)));
        r->is_double |= tk_is_double(dtype);
    }
    return TENSORK_OK;
}

static tensork_status check_shapes(const tk_call *call, reduction *r) {
    const tk_array *x = &call->arrays[X];
    TK_TRY(tk_expect_reduced_shape(call, RESULT, x, r->axes));
    r->terms = 1;
    for (int32_t axis = 0; axis < x->rank; axis++)
        r->terms *= r->axes >> axis & 1 ? x->dims[axis] : 1;
    if (r->terms == 0 && r->op->picks_a_term)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "x has shape %s, expected an element to pick along the reduced axes",
                       tk_show_shape(x->rank, x->dims).text);
    return tk_is_present(call, DX) ? tk_expect_shape(call, DX, x->rank, x->dims) : TENSORK_OK;
}

static tensork_status check_and_isolate(tk_call *call, reduction *r, tk_access access) {
    TK_TRY(check_arguments(call, r));
    TK_TRY(check_dtypes(call, r));
    TK_TRY(check_shapes(call, r));
    TK_TRY(tk_isolate(call, access));
    tk_with_every_axis(&r->result, &call->arrays[RESULT], &call->arrays[X], r->axes);
    return TENSORK_OK;
}

/* ---- Reducing ---- */

static const tk_array *positions_in(tk_shaped *s, const reduction *r, const tk_array *x) {
    int64_t stride = 1;
    for (int32_t axis = x->rank - 1; axis >= 0; axis--) {
        s->dims[axis] = r->axes >> axis & 1 ? x->dims[axis] : 1;
        s->strides[axis] = stride;
        stride *= s->dims[axis];
    }
    s->array = (tk_array){tk_fixed(NULL), s->dims, s->strides, x->rank, TENSORK_UINT8};
    return &s->array;
}

static tensork_status add_reduction(tk_call *call, const reduction *r, const tk_array *result) {
    const tk_array *x = &call->arrays[X];
    const tk_reducer reducer =
        tk_reducer_for(call->machine->simd, r->op->code, r->is_double, r->terms);
    tk_shaped positions;
    return tk_add_loop(
        call,
        &(tk_loop){.formula = TK_IDENTITY,
                   .inputs = 1,
                   .count = 2,
                   .shape = x,
                   .arrays = {x, result},
                   .is_double = r->is_double,
                   .is_complex = tk_is_complex(x->dtype),
                   .reducer = &reducer,
                   .positions = r->op->gives_its_position ? positions_in(&positions, r, x) : NULL});
}

static tensork_status plan_reduce(tk_call *call) {
    reduction r;
    TK_TRY(check_and_isolate(call, &r, TK_ANY_ORDER));
    if (call->extents[X].count > 0)
        return add_reduction(call, &r, &r.result.array);
    static const double nans[] = {NAN, NAN};
    const tk_array *out = &call->arrays[RESULT],
                   nan = {tk_fixed(nans),
                          .dtype = tk_floating_dtype(true, tk_is_complex(out->dtype))};
    return r.op->code == TENSORK_OP_MEAN ? tk_add_move(call, out, &nan) : tk_add_zeros(call, out);
}

tensork_status tensork_reduce(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                              int32_t naxes, const int32_t *axes, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_x_to_out, plan_reduce,
                                     .argument_bytes = sizeof(arguments)};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, out), &(arguments){op, tk_list_of(naxes, axes)},
                      NULL);
}

/* ---- The gradient ---- */

/* A real array like the result, in scratch and in the working precision. */
static const tk_array *new_result(tk_call *call, const reduction *r, tk_shaped *s) {
    return tk_reserve_like(call, s, &r->result.array, tk_floating_dtype(r->is_double, false));
}

/* Every real input stands for both parts of a complex x. */
static tensork_status apply(tk_call *call, const reduction *r, tk_formula function,
                            const tk_array *const *arrays, int32_t count) {
    tk_loop loop = {.inputs = count - 1,
                    .count = count,
                    .shape = &call->arrays[X],
                    .is_double = r->is_double,
                    .is_complex = tk_is_complex(call->arrays[X].dtype)};
    for (int32_t i = 0; i < count; i++) {
        loop.arrays[i] = arrays[i];
        loop.both_parts |= (uint32_t)!tk_is_complex(arrays[i]->dtype) << i;
    }
    tk_use_function(call->machine->simd, &loop, function);
    return tk_add_loop(call, &loop);
}

static tensork_status plan_reduce_grad(tk_call *call) {
    reduction r;
    TK_TRY(check_and_isolate(call, &r, TK_IN_STEP));
    if (!tk_is_present(call, DX) || call->extents[X].count == 0)
        return TENSORK_OK;
    const tk_array *x = &call->arrays[X], *dout = &r.result.array, *dx = &call->arrays[DX];
    if (r.op->code == TENSORK_OP_SUM || r.op->code == TENSORK_OP_MEAN)
        return tk_add_loop(
            call, &(tk_loop){.formula = TK_AXPBY,
                             .inputs = 2,
                             .count = 3,
                             .shape = x,
                             .arrays = {dout, NULL, dx},
                             .is_double = r.is_double,
                             .is_complex = tk_is_complex(x->dtype),
                             .scalars = {r.op->code == TENSORK_OP_MEAN ? 1 / (double)r.terms : 1}});

    tk_shaped result, ties;
    TK_TRY(add_reduction(call, &r, new_result(call, &r, &result)));
    if (r.op->code == TENSORK_OP_NORM)
        return apply(call, &r, TK_NORM_GRAD, (const tk_array *[]){x, &result.array, dout, dx}, 4);
    TK_TRY(apply(call, &r, TK_TIES,
                 (const tk_array *[]){x, &result.array, new_result(call, &r, &ties)}, 3));
    return apply(call, &r, TK_EXTREME_GRAD,
                 (const tk_array *[]){x, &result.array, dout, &ties.array, dx}, 5);
}

tensork_status tensork_reduce_grad(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                   int32_t naxes, const int32_t *axes, const tensork_tensor *dout,
                                   const tensork_tensor *dx) {
    static const tk_kernel kernel = {__func__, &tk_x_dout_to_dx, plan_reduce_grad,
                                     sizeof(arguments), .is_gradient = true};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, dout, dx),
                      &(arguments){op, tk_list_of(naxes, axes)}, NULL);
}

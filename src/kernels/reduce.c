/* tensork_reduce and its gradient: loops over x, in which the result is broadcast. */
#include "call/submit.h"
#include "kernels/functions.h"

#include <tensork/functions.h>

#include <math.h>

/* RESULT is dout in the gradient. */
enum { X, RESULT, DX };

typedef struct op_facts {
    int32_t code;
    bool takes_complex, has_real_result;
    bool picks_a_term, gives_its_place;
} op_facts;

static const op_facts ops[] = {
    {TENSORK_OP_SUM, .takes_complex = true},
    {TENSORK_OP_MEAN, .takes_complex = true},
    {TENSORK_OP_NORM, .takes_complex = true, .has_real_result = true},
    {TENSORK_OP_MAX, .picks_a_term = true},
    {TENSORK_OP_MIN, .picks_a_term = true},
    {TENSORK_OP_ARGMAX, .picks_a_term = true, .gives_its_place = true},
    {TENSORK_OP_ARGMIN, .picks_a_term = true, .gives_its_place = true},
};

/* An array with its own shape. */
typedef struct shaped {
    tk_array array;
    int64_t dims[TENSORK_MAX_RANK], strides[TENSORK_MAX_RANK];
} shaped;

typedef struct reduction {
    const op_facts *op;
    uint32_t axes;
    int64_t terms; /* in each result */
    bool is_double;
    shaped result; /* with every axis of x */
} reduction;

static const tk_array *shaped_as(shaped *s, char *first, int32_t rank, tensork_dtype dtype) {
    s->array = (tk_array){first, s->dims, s->strides, rank, dtype};
    return &s->array;
}

/* ---- Checking ---- */

static int64_t variant_of(int32_t op, int32_t naxes) {
    return (int64_t)((uint64_t)(uint32_t)op << 32 | (uint32_t)naxes);
}

static tensork_status check_arguments(const tk_call *call, reduction *r) {
    const int32_t code = (int32_t)(call->request->variant >> 32),
                  naxes = (int32_t)call->request->variant;
    const int32_t *axes = call->request->options, rank = call->arrays[X].rank;
    const bool is_gradient = call->count > DX;
    r->op = ops;
    while (r->op < ops + sizeof ops / sizeof *ops && r->op->code != code)
        r->op++;
    if (r->op == ops + sizeof ops / sizeof *ops || (is_gradient && r->op->gives_its_place))
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "op is %d, expected TENSORK_OP_SUM, _MEAN, _NORM, _MAX%s", code,
                       is_gradient ? " or _MIN" : ", _MIN, _ARGMAX or _ARGMIN");
    TK_TRY(tk_check_axis_list(call->function, rank, naxes, axes, &r->axes));
    r->axes = naxes > 0 ? r->axes : (1U << rank) - 1;
    return TENSORK_OK;
}

static tensork_status check_dtypes(const tk_call *call, reduction *r) {
    const bool is_complex = tk_is_complex(call->arrays[X].dtype);
    r->is_double = false;
    for (int32_t i = X; i < call->count && tk_is_present(call, i); i++) {
        const tensork_dtype dtype = call->arrays[i].dtype;
        const bool is_place = i == RESULT && r->op->gives_its_place;
        if (is_place ? dtype != TENSORK_INT64 : !tk_is_floating(dtype))
            return tk_fail_dtype(call, i, is_place ? "int64" : "a real or complex floating dtype");
        TK_TRY(tk_expect_complex(call, i,
                                 is_complex && r->op->takes_complex &&
                                     !(i == RESULT && r->op->has_real_result)));
        r->is_double |= tk_is_double(dtype);
    }
    return TENSORK_OK;
}

static tensork_status check_shapes(const tk_call *call, reduction *r) {
    const tk_array *x = &call->arrays[X];
    const bool keeps_axes = call->arrays[RESULT].rank == x->rank;
    int64_t dims[TENSORK_MAX_RANK];
    int32_t rank = 0;
    r->terms = 1;
    for (int32_t axis = 0; axis < x->rank; axis++) {
        const bool is_reduced = r->axes >> axis & 1;
        r->terms *= is_reduced ? x->dims[axis] : 1;
        r->result.dims[axis] = is_reduced ? 1 : x->dims[axis];
        if (keeps_axes || !is_reduced)
            dims[rank++] = r->result.dims[axis];
    }
    TK_TRY(tk_expect_shape(call, RESULT, rank, dims));
    if (r->terms == 0 && r->op->picks_a_term)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "x has shape %s, expected an element to pick along the reduced axes",
                       tk_show_shape(x->rank, x->dims).text);
    return call->count > DX && tk_is_present(call, DX) ? tk_expect_shape(call, DX, x->rank, x->dims)
                                                       : TENSORK_OK;
}

static tensork_status prepare(tk_call *call, reduction *r, tk_access access) {
    TK_TRY(check_arguments(call, r));
    TK_TRY(check_dtypes(call, r));
    TK_TRY(check_shapes(call, r));
    TK_TRY(tk_call_isolate(call, access));
    const tk_array *given = &call->arrays[RESULT];
    const int32_t rank = call->arrays[X].rank;
    for (int32_t axis = 0, own = 0; axis < rank; axis++)
        r->result.strides[axis] =
            given->rank == rank || !(r->axes >> axis & 1) ? given->strides[own++] : 0;
    shaped_as(&r->result, given->first, rank, given->dtype);
    return TENSORK_OK;
}

/* ---- Reducing ---- */

static const tk_array *places_in(shaped *s, const reduction *r, const tk_array *x) {
    int64_t stride = 1;
    for (int32_t axis = x->rank - 1; axis >= 0; axis--) {
        s->dims[axis] = r->axes >> axis & 1 ? x->dims[axis] : 1;
        s->strides[axis] = stride;
        stride *= s->dims[axis];
    }
    return shaped_as(s, NULL, x->rank, TENSORK_UINT8);
}

/* What a reduction's loop points to. */
typedef struct reducing_loop {
    tk_loop loop;
    tk_reducer reducer;
    shaped places;
} reducing_loop;

static const tk_loop *reducing(reducing_loop *l, const tk_call *call, const reduction *r,
                               const tk_array *result) {
    const tk_array *x = &call->arrays[X];
    l->reducer = tk_reducer_for(call->ctx->simd, r->op->code, r->is_double, r->terms);
    l->loop = (tk_loop){.formula = TK_IDENTITY,
                        .inputs = 1,
                        .count = 2,
                        .shape = x,
                        .arrays = {x, result},
                        .is_double = r->is_double,
                        .is_complex = tk_is_complex(x->dtype),
                        .reducer = &l->reducer,
                        .places = r->op->gives_its_place ? places_in(&l->places, r, x) : NULL};
    return &l->loop;
}

static tensork_status reduce(tk_call *call) {
    reduction r;
    TK_TRY(prepare(call, &r, TK_ANY_ORDER));
    if (call->extents[X].count > 0)
        return tk_plan_and_run_loop(call, reducing(&(reducing_loop){0}, call, &r, &r.result.array),
                                    tk_run_planned_loop);
    const tk_array *out = &call->arrays[RESULT];
    const double part = r.op->code == TENSORK_OP_MEAN ? NAN : 0;
    const tk_array of_nothing = {.first = (char *)(double[]){part, part},
                                 .dtype = tk_floating_dtype(true, tk_is_complex(out->dtype))};
    return tk_submit_move(call->ctx, out, &of_nothing, TK_FROM_HOST);
}

tensork_status tensork_reduce(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                              int32_t naxes, const int32_t *axes, const tensork_tensor *out) {
    const tk_operand operands[] = {{"x", x, TK_INPUT}, {"out", out, TK_OUTPUT}};
    return tk_perform(ctx,
                      &(tk_request){__func__, operands, 2, variant_of(op, naxes), axes,
                                    .option_bytes = tk_axes_bytes(naxes, axes)},
                      reduce);
}

/* ---- The gradient ---- */

static tensork_status run_now(tensork_context *ctx, const tk_loop *loop, double scalar) {
    const double scalars[] = {scalar, 0};
    if (ctx->device)
        return ctx->device->backend->loop(ctx, loop, scalars);
    char *firsts[TK_MAX_OPERANDS];
    for (int32_t i = 0; i < loop->count; i++)
        firsts[i] = loop->arrays[i] ? loop->arrays[i]->first : NULL;
    tk_loop_plan plan;
    tk_plan_loop(ctx, &plan, loop);
    return tk_run_loop(ctx, &plan, firsts, scalars);
}

/* A real array like the result, in scratch and in the working precision. */
static tensork_status new_result(const tk_call *call, const reduction *r, shaped *s) {
    const tensork_dtype dtype = tk_floating_dtype(r->is_double, false);
    *s = r->result;
    const int64_t count = tk_dense_strides(s->array.rank, s->dims, s->strides);
    return shaped_as(s, tk_operand_scratch(call->ctx, tk_size_mul(count, tk_width(dtype))),
                     s->array.rank, dtype)
                   ->first
               ? TENSORK_OK
               : TENSORK_ERR_MEMORY;
}

/* Every real input stands for both parts of a complex x. */
static tensork_status apply(const tk_call *call, const reduction *r, tk_function function,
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
    tk_use_function(call->ctx->simd, &loop, function);
    return run_now(call->ctx, &loop, 0);
}

static tensork_status reduce_grad(tk_call *call) {
    reduction r;
    TK_TRY(prepare(call, &r, TK_IN_STEP));
    if (!tk_is_present(call, DX) || call->extents[X].count == 0)
        return TENSORK_OK;
    const tk_array *x = &call->arrays[X], *dout = &r.result.array, *dx = &call->arrays[DX];
    if (r.op->code == TENSORK_OP_SUM || r.op->code == TENSORK_OP_MEAN)
        return run_now(call->ctx,
                       &(tk_loop){.formula = TK_AXPBY,
                                  .inputs = 2,
                                  .count = 3,
                                  .shape = x,
                                  .arrays = {dout, NULL, dx},
                                  .is_double = r.is_double,
                                  .is_complex = tk_is_complex(x->dtype)},
                       r.op->code == TENSORK_OP_MEAN ? 1 / (double)r.terms : 1);

    shaped result, ties;
    TK_TRY(new_result(call, &r, &result));
    TK_TRY(run_now(call->ctx, reducing(&(reducing_loop){0}, call, &r, &result.array), 0));
    if (r.op->code == TENSORK_OP_NORM)
        return apply(call, &r, TK_NORM_GRAD, (const tk_array *[]){x, &result.array, dout, dx}, 4);
    TK_TRY(new_result(call, &r, &ties));
    TK_TRY(apply(call, &r, TK_TIES, (const tk_array *[]){x, &result.array, &ties.array}, 3));
    return apply(call, &r, TK_EXTREME_GRAD,
                 (const tk_array *[]){x, &result.array, dout, &ties.array, dx}, 5);
}

tensork_status tensork_reduce_grad(tensork_context *ctx, int32_t op, const tensork_tensor *x,
                                   int32_t naxes, const int32_t *axes, const tensork_tensor *dout,
                                   const tensork_tensor *dx) {
    const tk_operand operands[] = {
        {"x", x, TK_INPUT}, {"dout", dout, TK_INPUT}, {"dx", dx, TK_GRADIENT}};
    return tk_perform(ctx,
                      &(tk_request){__func__, operands, 3, variant_of(op, naxes), .options = axes},
                      reduce_grad);
}

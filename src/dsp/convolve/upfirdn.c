/* tensork_upfirdn and its gradient, which is the same problem with the rates swapped. */
#include "dsp/convolve/convolution.h"
#include "kernels/elementwise.h"

#include <tensork/dsp.h>

#include <inttypes.h>

enum { IN, TAPS, OUT };

/* Below these, no position in the raised signal overflows. */
static const int64_t largest_rate = 1 << 24, furthest_start = INT64_C(1) << 48,
                     longest_result = INT64_C(1) << 38;

typedef struct arguments {
    int64_t up, down, start, axis;
} arguments;

static tensork_status check_arguments(const tk_call *call, const arguments *a) {
    if (a->up < 1 || a->up > largest_rate || a->down < 1 || a->down > largest_rate)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "up is %" PRId64 " and down %" PRId64 ", expected both from 1 to 2^24",
                       a->up, a->down);
    if (a->start < -furthest_start || a->start > furthest_start)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "start is %" PRId64 ", expected one from -2^48 to 2^48", a->start);
    return TENSORK_OK;
}

static tensork_status check_shapes(const tk_call *call, int32_t axis) {
    const tk_array *in = &call->arrays[IN], *taps = &call->arrays[TAPS], *out = &call->arrays[OUT];
    if (taps->rank != 1 || taps->dims[0] == 0)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "taps has shape %s, expected a vector of at least one element",
                       tk_show_shape(taps->rank, taps->dims).text);
    tk_shaped expected;
    tk_shape_like(&expected, in);
    expected.dims[axis] = out->rank == in->rank ? out->dims[axis] : in->dims[axis];
    TK_TRY(tk_expect_shape(call, OUT, in->rank, expected.dims));
    if (out->dims[axis] > longest_result && call->extents[OUT].count > 0)
        return TK_FAIL(TENSORK_ERR_LIMIT, call->function,
                       "%s has %" PRId64 " elements along axis %d, expected at most 2^38",
                       tk_name_of(call, OUT), out->dims[axis], axis);
    return TENSORK_OK;
}

static void describe(const tk_call *call, const arguments *a, int32_t axis, tk_convolution *c) {
    const tk_array *arrays = call->arrays;
    const bool is_gradient = call->kernel->is_gradient;
    c->up = is_gradient ? a->down : a->up;
    c->down = is_gradient ? a->up : a->down;
    c->naxes = 1;
    c->axes->start = a->start;
    for (int i = IN; i <= OUT; i++) {
        c->first[i] = arrays[i].first;
        c->dtype[i] = arrays[i].dtype;
        c->axes->length[i] = arrays[i].dims[i == TAPS ? 0 : axis];
        c->axes->step[i] = tk_step(&arrays[i], i == TAPS ? 0 : axis);
    }
    if (is_gradient)
        tk_reverse_filter(c, c->axes);
    tk_shaped items;
    tk_shape_like(&items, &arrays[OUT]);
    items.dims[axis] = 1;
    tk_nest_init(&c->batch, arrays[OUT].rank, items.dims, TK_CONVOLVED_OPERANDS,
                 (const tk_array *[]){&arrays[IN], NULL, &arrays[OUT]});
}

static tensork_status plan(tk_call *call) {
    const arguments *a = call->arguments;
    int32_t axis = (int32_t)a->axis;
    tk_loop types;
    TK_TRY(check_arguments(call, a));
    TK_TRY(tk_start_loop(call, &types, TK_MUL));
    TK_TRY(tk_expect_complex(call, TAPS, false));
    TK_TRY(tk_expect_complex(call, OUT, tk_is_complex(call->arrays[IN].dtype)));
    TK_TRY(tk_check_axis(call->function, "axis", call->arrays[IN].rank, &axis, &(uint32_t){0}));
    TK_TRY(check_shapes(call, axis));
    if (call->extents[IN].count == 0 || call->extents[OUT].count == 0)
        return tk_add_zeros(call, &call->arrays[OUT]);
    TK_TRY(tk_isolate(call, TK_ANY_ORDER));
    tk_convolution c = {.is_double = types.is_double, .is_complex = types.is_complex};
    describe(call, a, axis, &c);
    return tk_add_direct_sums(call, &c);
}

tensork_status tensork_upfirdn(tensork_context *ctx, const tensork_tensor *x,
                               const tensork_tensor *taps, int64_t up, int64_t down, int64_t start,
                               int32_t axis, const tensork_tensor *out) {
    static const tk_operands operands = {
        2, 3, {{"x", TK_INPUT}, {"taps", TK_INPUT}, {"out", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__, &operands, plan, sizeof(arguments),
                                     .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, taps, out), &(arguments){up, down, start, axis},
                      NULL);
}

tensork_status tensork_upfirdn_grad(tensork_context *ctx, const tensork_tensor *dout,
                                    const tensork_tensor *taps, int64_t up, int64_t down,
                                    int64_t start, int32_t axis, const tensork_tensor *dx) {
    static const tk_operands operands = {
        2, 3, {{"dout", TK_INPUT}, {"taps", TK_INPUT}, {"dx", TK_OUTPUT}}};
    static const tk_kernel kernel = {__func__,          &operands,    plan,
                                     sizeof(arguments), TK_HOST_ONLY, .is_gradient = true};
    return tk_perform(ctx, &kernel, TK_TENSORS(dout, taps, dx), &(arguments){up, down, start, axis},
                      NULL);
}

/* tensork_convolve and its gradient: check the operands, describe the problems, plan them. */
#include "dsp/convolve/convolution.h"
#include "kernels/elementwise.h"

#include <tensork/dsp.h>

#include <inttypes.h>

enum { X, Y, OUT, DX, DY }; /* OUT is dout in the gradient */

static const int64_t longest_axis = INT64_C(1) << 48; /* below it, no size of a section overflows */

typedef struct given_arguments {
    int32_t mode;
    tk_axis_list axes;
} given_arguments;

typedef struct arguments {
    int32_t mode;
    uint32_t convolved; /* a bit for each such axis of out */
    bool is_double;
} arguments;

/* Returns an operand's length along an axis of out. */
static int64_t length_along(const tk_call *call, int32_t operand, int32_t axis) {
    const int32_t own = axis - call->arrays[OUT].rank + call->arrays[operand].rank;
    return own < 0 ? 1 : call->arrays[operand].dims[own];
}

static int64_t step_along(const tk_call *call, int32_t operand, int32_t axis) {
    const int32_t own = axis - call->arrays[OUT].rank + call->arrays[operand].rank;
    return own < 0 ? 0 : tk_step(&call->arrays[operand], own);
}

/* ---- Checking ---- */

static tensork_status check_arguments(const tk_call *call, arguments *a) {
    const given_arguments *given = call->arguments;
    const int32_t rank = call->arrays[OUT].rank;
    a->mode = given->mode;
    if (a->mode < TENSORK_CONV_FULL || a->mode > TENSORK_CONV_CAUSAL)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, call->function,
                       "mode is %d, expected TENSORK_CONV_FULL, _SAME, _VALID or _CAUSAL", a->mode);
    if (rank == 0)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "%s has rank 0, expected an axis to convolve", tk_name_of(call, OUT));
    TK_TRY(tk_check_axis_list(call->function, rank, given->axes.count, tk_axes_in(&given->axes),
                              &a->convolved));
    a->convolved = given->axes.count > 0 ? a->convolved : 1U << (rank - 1);
    return TENSORK_OK;
}

static tensork_status check_dtypes(const tk_call *call, arguments *a) {
    tk_loop loop;
    TK_TRY(tk_start_loop(call, &loop, TK_MUL));
    a->is_double = loop.is_double;
    TK_TRY(tk_expect_complex(
        call, OUT, tk_is_complex(call->arrays[X].dtype) || tk_is_complex(call->arrays[Y].dtype)));
    for (int32_t i = DX; i < call->count; i++)
        if (tk_is_present(call, i))
            TK_TRY(tk_expect_complex(call, i, tk_is_complex(call->arrays[i - DX].dtype)));
    return TENSORK_OK;
}

static tensork_status check_input(const tk_call *call, const arguments *a, int32_t input) {
    const tk_array *x = &call->arrays[input], *out = &call->arrays[OUT];
    bool fits = x->rank <= out->rank && out->rank - x->rank <= __builtin_ctz(a->convolved);
    for (int32_t axis = 0; fits && axis < out->rank; axis++) {
        const int64_t length = length_along(call, input, axis);
        const bool is_convolved = a->convolved >> axis & 1;
        if (is_convolved && length > longest_axis)
            return TK_FAIL(TENSORK_ERR_LIMIT, call->function,
                           "%s has %" PRId64 " elements along axis %d, expected at most 2^48",
                           tk_name_of(call, input), length, axis);
        fits = is_convolved ? length > 0 : length == 1 || length == out->dims[axis];
    }
    if (!fits)
        return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                       "%s has shape %s, expected elements along each convolved axis of %s's %s, "
                       "and other axes that broadcast to it",
                       tk_name_of(call, input), tk_show_shape(x->rank, x->dims).text,
                       tk_name_of(call, OUT), tk_show_shape(out->rank, out->dims).text);
    return tk_is_present(call, DX + input) ? tk_expect_shape(call, DX + input, x->rank, x->dims)
                                           : TENSORK_OK;
}

static int64_t convolved_length(const arguments *a, int64_t n, int64_t m) {
    switch (a->mode) {
    case TENSORK_CONV_FULL: return n + m - 1;
    case TENSORK_CONV_VALID: return n - m + 1;
    default: return n;
    }
}

static tensork_status check_output(const tk_call *call, const arguments *a) {
    int64_t dims[TENSORK_MAX_RANK];
    for (int32_t axis = 0; axis < call->arrays[OUT].rank; axis++) {
        const int64_t n = length_along(call, X, axis), m = length_along(call, Y, axis);
        const bool is_convolved = a->convolved >> axis & 1;
        dims[axis] = is_convolved ? convolved_length(a, n, m) : call->arrays[OUT].dims[axis];
        if (is_convolved && dims[axis] < 1)
            return TK_FAIL(TENSORK_ERR_SHAPE, call->function,
                           "y has %" PRId64 " elements along axis %d and x only %" PRId64
                           "; for TENSORK_CONV_VALID, pass the longer as x",
                           m, axis, n);
    }
    return tk_expect_shape(call, OUT, call->arrays[OUT].rank, dims);
}

/* ---- Planning ---- */

/* The convolution that writes one of OUT, DX and DY. */
static void describe(const tk_call *call, const arguments *a, int32_t result, tk_convolution *c) {
    const bool is_gradient = result != OUT;
    const int32_t operands[] = {is_gradient ? OUT : X, result == DY ? X : Y, result};
    *c = (tk_convolution){.up = 1,
                          .down = 1,
                          .batch.operands = TK_CONVOLVED_OPERANDS,
                          .is_double = a->is_double,
                          .is_complex = tk_is_complex(call->arrays[OUT].dtype)};
    for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++) {
        c->first[i] = call->arrays[operands[i]].first;
        c->dtype[i] = call->arrays[operands[i]].dtype;
    }
    c->is_conjugated[TK_FILTER] = is_gradient && tk_is_complex(c->dtype[TK_FILTER]);
    for (int32_t index = 0; index < call->arrays[OUT].rank; index++) {
        const int64_t m = length_along(call, Y, index);
        tk_convolved_axis axis = {.start = a->mode == TENSORK_CONV_SAME    ? (m - 1) / 2
                                           : a->mode == TENSORK_CONV_VALID ? m - 1
                                                                           : 0};
        for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++) {
            axis.length[i] = length_along(call, operands[i], index);
            axis.step[i] = step_along(call, operands[i], index);
        }
        if (!(a->convolved >> index & 1)) {
            const int64_t length = call->arrays[OUT].dims[index];
            c->batch.axes[c->batch.rank] =
                (tk_axis){length, {axis.step[0], axis.step[1], axis.step[2]}};
            c->batch.rank += length > 1;
            continue;
        }
        if (is_gradient)
            tk_reverse_filter(c, &axis);
        c->axes[c->naxes++] = axis;
    }
}

static tensork_status plan_convolution(tk_call *call) {
    arguments a;
    TK_TRY(check_arguments(call, &a));
    TK_TRY(check_dtypes(call, &a));
    TK_TRY(check_input(call, &a, X));
    TK_TRY(check_input(call, &a, Y));
    TK_TRY(check_output(call, &a));
    TK_TRY(tk_isolate(call, TK_ANY_ORDER));
    for (int32_t i = call->inputs; i < call->count; i++) {
        if (!tk_is_present(call, i))
            continue;
        if (call->extents[OUT].count == 0) { /* sums of no terms */
            TK_TRY(tk_add_zeros(call, &call->arrays[i]));
            continue;
        }
        tk_convolution c;
        describe(call, &a, i, &c);
        TK_TRY(tk_add_convolution(call, &c));
    }
    return TENSORK_OK;
}

tensork_status tensork_convolve(tensork_context *ctx, const tensork_tensor *x,
                                const tensork_tensor *y, int32_t mode, int32_t naxes,
                                const int32_t *axes, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_xy_to_out, plan_convolution,
                                     sizeof(given_arguments), .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, out),
                      &(given_arguments){mode, tk_list_of(naxes, axes)}, NULL);
}

tensork_status tensork_convolve_grad(tensork_context *ctx, const tensork_tensor *x,
                                     const tensork_tensor *y, int32_t mode, int32_t naxes,
                                     const int32_t *axes, const tensork_tensor *dout,
                                     const tensork_tensor *dx, const tensork_tensor *dy) {
    static const tk_kernel kernel = {__func__, &tk_xy_dout_to_dx_dy, plan_convolution,
                                     sizeof(given_arguments), .domain = TK_HOST_ONLY};
    return tk_perform(ctx, &kernel, TK_TENSORS(x, y, dout, dx, dy),
                      &(given_arguments){mode, tk_list_of(naxes, axes)}, NULL);
}

#include "kernels/elementwise.h"

tensork_status tk_start_loop(const tk_call *call, tk_loop *loop, tk_formula formula) {
    *loop = (tk_loop){.formula = formula, .inputs = call->inputs, .count = call->count};
    for (int32_t i = 0; i < call->count; i++) {
        if (!tk_is_present(call, i))
            continue;
        loop->arrays[i] = &call->arrays[i];
        if (!tk_is_floating(call->arrays[i].dtype))
            return tk_fail_dtype(call, i, "a real or complex floating dtype");
        loop->is_double |= tk_is_double(call->arrays[i].dtype);
        loop->is_complex |= tk_is_complex(call->arrays[i].dtype);
    }
    return TENSORK_OK;
}

tensork_status tk_expect_complex(const tk_call *call, int32_t operand, bool is_complex) {
    return tk_is_complex(call->arrays[operand].dtype) == is_complex
               ? TENSORK_OK
               : tk_fail_dtype(call, operand, is_complex ? "a complex dtype" : "a real dtype");
}

static bool holds_doubles(const tensork_tensor *x) {
    return x && tk_dtype_is_known(x->dtype) && tk_is_double(x->dtype);
}

const tensork_tensor *tk_number_beside(tk_number *number, double value, const tensork_tensor *a,
                                       const tensork_tensor *b, const tensork_tensor *c) {
    const tensork_dtype dtype =
        tk_floating_dtype(holds_doubles(a) || holds_doubles(b) || holds_doubles(c), false);
    if (dtype == TENSORK_FLOAT64)
        number->in_double = value;
    else
        number->in_float = (float)value;
    number->tensor =
        (tensork_tensor){.data = &number->in_float, .nbytes = tk_width(dtype), .dtype = dtype};
    return &number->tensor;
}

/* The operands before `result` must broadcast to it, and decide whether it is complex. */
static tensork_status check_result(const tk_call *call, tk_loop *loop, int32_t result,
                                   tk_result kind) {
    bool is_complex = false;
    for (int32_t i = 0; i < result; i++) {
        TK_TRY(tk_expect_broadcast(call, i, result));
        is_complex |= tk_is_complex(call->arrays[i].dtype);
    }
    loop->shape = &call->arrays[result];
    return tk_expect_complex(call, result,
                             kind == TK_LIKE_INPUTS ? is_complex : kind == TK_ALWAYS_COMPLEX);
}

tensork_status tk_check_forward(const tk_call *call, tk_loop *loop, tk_formula formula,
                                tk_result result) {
    TK_TRY(tk_start_loop(call, loop, formula));
    return check_result(call, loop, call->count - 1, result);
}

tensork_status tk_check_gradient(const tk_call *call, tk_loop *loop, tk_formula formula,
                                 tk_result result) {
    TK_TRY(tk_start_loop(call, loop, formula));
    const int32_t dout = loop->inputs - 1;
    TK_TRY(check_result(call, loop, dout, result));
    return tk_check_gradients_like_inputs(call, dout + 1);
}

tensork_status tk_check_gradients_like_inputs(const tk_call *call, int32_t first) {
    for (int32_t i = 0, gradient = first; gradient < call->count; i++, gradient++) {
        if (!tk_is_present(call, gradient))
            continue;
        TK_TRY(tk_expect_shape(call, gradient, call->arrays[i].rank, call->arrays[i].dims));
        TK_TRY(tk_expect_complex(call, gradient, tk_is_complex(call->arrays[i].dtype)));
    }
    return TENSORK_OK;
}

tensork_status tk_add_elementwise(tk_call *call, const tk_loop *loop) {
    if (tk_count(loop->shape->rank, loop->shape->dims) == 0) {
        /* A gradient may have elements though the loop has none: each is an empty sum. */
        for (int32_t i = loop->inputs; i < loop->count; i++)
            if (loop->arrays[i])
                TK_TRY(tk_add_zeros(call, loop->arrays[i]));
        return TENSORK_OK;
    }
    tk_note_loop(call, loop);
    TK_TRY(tk_isolate(call, TK_IN_STEP));
    tk_loop isolated = *loop;
    isolated.is_apart = loop->inputs == call->inputs; /* accumulate reads its output too */
    for (int32_t in = 0; in < call->inputs; in++)
        for (int32_t out = call->inputs; out < call->count; out++)
            isolated.is_apart &= !tk_start_together(call, in, out);
    return tk_add_loop(call, &isolated);
}

/* ---- Results that lack some axes ---- */

tensork_status tk_check_reduced_axes(const tk_call *call, const tk_axis_list *list,
                                     const tk_array *whole, uint32_t *axes) {
    TK_TRY(tk_check_axis_list(call->function, whole->rank, list->count, tk_axes_in(list), axes));
    *axes = list->count > 0 ? *axes : (1U << whole->rank) - 1;
    return TENSORK_OK;
}

tensork_status tk_expect_reduced_shape(const tk_call *call, int32_t operand, const tk_array *whole,
                                       uint32_t axes) {
    int64_t dims[TENSORK_MAX_RANK];
    int32_t rank = 0;
    for (int32_t axis = 0; axis < whole->rank; axis++)
        if (call->arrays[operand].rank == whole->rank || !(axes >> axis & 1))
            dims[rank++] = axes >> axis & 1 ? 1 : whole->dims[axis];
    return tk_expect_shape(call, operand, rank, dims);
}

const tk_array *tk_with_every_axis(tk_shaped *shaped, const tk_array *result, const tk_array *whole,
                                   uint32_t axes) {
    for (int32_t axis = 0, own = 0; axis < whole->rank; axis++) {
        const bool is_reduced = axes >> axis & 1;
        shaped->dims[axis] = is_reduced ? 1 : whole->dims[axis];
        shaped->strides[axis] =
            result->rank == whole->rank || !is_reduced ? result->strides[own++] : 0;
    }
    shaped->array =
        (tk_array){result->first, shaped->dims, shaped->strides, whole->rank, result->dtype};
    return &shaped->array;
}

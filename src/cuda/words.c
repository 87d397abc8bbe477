#include "cuda/words.h"

enum { PORTS = TK_INPUT_PORTS + TK_OUTPUT_PORTS };

/* A real formula treats both parts of a complex number alike, so they are one more axis. */
static bool split_into_parts(tk_nest *nest, const tk_loop_job *job) {
    tk_axis *parts = &nest->axes[nest->rank];
    *parts = (tk_axis){.length = 2};
    for (int32_t i = 0; i < PORTS; i++) {
        const tk_port *port = &job->ports[i];
        if (port->part && !port->is_complex && (!port->both_parts || i >= TK_INPUT_PORTS))
            return false;
        parts->step[i] = port->is_complex ? port->width : 0;
    }
    tk_core()->nest_move_axis(nest, nest->rank++, 0);
    tk_core()->nest_merge(nest);
    return true;
}

static bool has_aligned_runs(const tk_call *call, const tk_nest *nest, const tk_array *array,
                             int32_t port) {
    uint64_t bits = tk_low_bits(call, tk_past(array->first, nest->origin[port]));
    for (int32_t axis = 1; axis < nest->rank; axis++)
        bits |= (uint64_t)nest->axes[axis].step[port];
    return nest->axes[0].step[port] == tk_alignment(array->dtype) && bits % TK_WIDEST_WORD == 0;
}

/* The dtype that the operands' parts share, or 0 if there is none or a layout does not suit. */
static tensork_dtype common_part(const tk_call *call, const tk_nest *nest,
                                 const tk_array *const *moved) {
    tensork_dtype part = 0;
    for (int32_t i = 0; i < PORTS; i++) {
        if (!moved[i])
            continue;
        if ((part && tk_part_dtype(moved[i]->dtype) != part) ||
            (nest->axes[0].step[i] != 0 && !has_aligned_runs(call, nest, moved[i], i)))
            return 0;
        part = tk_part_dtype(moved[i]->dtype);
    }
    return part;
}

static bool has_small_indices(const tk_nest *nest) {
    for (const tk_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++)
        for (int32_t i = 0; i < PORTS; i++)
            if (tk_abs(axis->step[i]) > INT32_MAX)
                return false;
    return tk_core()->nest_count(nest, 0) <= INT32_MAX;
}

bool tk_recast_as_words(const tk_call *call, const tk_loop *loop, const tk_array *const *moved,
                        tk_nest *nest, tk_loop_job *job) {
    tk_nest words = *nest;
    if (nest->rank == 0 || loop->complex_operands || loop->formula == TK_COMPLEX_MUL ||
        loop->formula == TK_COMPLEX_MUL_GRAD ||
        (loop->is_complex && !split_into_parts(&words, job)))
        return false;
    const tensork_dtype part = common_part(call, &words, moved);
    const int64_t real_bytes = loop->is_double || loop->formula == TK_DOT ? 8 : 4;
    if (!part || (tk_width(part) != real_bytes && 2 * tk_width(part) != real_bytes))
        return false;
    tk_axis *run = words.axes;
    const int64_t run_length = run->length, lanes = TK_WIDEST_WORD / tk_width(part);
    run->length = tk_ceil_div(run_length, lanes);
    for (int32_t i = 0; i < PORTS; i++)
        run->step[i] *= lanes;
    if (run_length < lanes || run_length > INT32_MAX || !has_small_indices(&words))
        return false;
    for (int32_t i = 0; i < PORTS; i++)
        job->ports[i].repeats = run->step[i] == 0;
    job->part = part;
    job->run_length = run_length;
    *nest = words;
    return true;
}

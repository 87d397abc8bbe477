/* Elementwise loops, and the first step of their sums. Arithmetic has kernels apart from the
 * functions, so that it needs few registers and can be seen to fuse nothing. */
#include "cuda/kernels/accumulators.h"
#include "cuda/kernels/scalar.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/function_formulas.h"

enum { INPUTS = TK_INPUT_PORTS, OUTPUTS = TK_OUTPUT_PORTS, PORTS = INPUTS + OUTPUTS };

/* One element of each operand. */
typedef struct item {
    real re[PORTS], im[PORTS];
} item;

/* ---- Formulas ---- */

TK_INLINE void apply_arithmetic(const tk_loop_job *job, real *parts) {
    const real scalars[2] = {(real)job->scalars[0], (real)job->scalars[1]};
    real *out = parts + INPUTS;
    out[0] = parts[0];
    out[1] = out[2] = 0;
    switch (job->formula) {
    case TK_LERP: lerp(parts, scalars, out); break;
    case TK_LERP_GRAD: lerp_grad(parts, scalars, out); break;
    case TK_AXPBY: axpby(parts, scalars, out); break;
    case TK_MUL: mul(parts, scalars, out); break;
    case TK_MUL_GRAD: mul_grad(parts, scalars, out); break;
    default: break; /* TK_IDENTITY */
    }
}

#define FUNCTION_CASE(name, inputs, outputs, formula)                                              \
    case name: formula(v); break;

TK_INLINE void apply_function(const tk_loop_job *job, values *v) {
    if (job->formula == TK_COMPLEX_MUL) {
        v->out = product(v->x, v->y);
    } else if (job->formula == TK_COMPLEX_MUL_GRAD) {
        v->out = product(v->z, conjugated(v->y));
        v->second = product(v->z, conjugated(v->x));
    }
    switch (job->function) {
        TK_FUNCTIONS(FUNCTION_CASE)
    default: break;
    }
}

TK_INLINE number number_at(const item *e, int32_t port, bool is_second_part) {
    const number n = {is_second_part ? e->im[port] : e->re[port], e->im[port]};
    return n;
}

TK_INLINE void set_result(item *e, int32_t port, bool is_second_part, number n) {
    e->re[port] = is_second_part ? e->re[port] : n.re;
    e->im[port] = is_second_part ? n.re : n.im;
}

TK_INLINE void evaluate(const tk_loop_job *job, item *e, bool is_function, bool has_pairs) {
    if (!is_function) {
        apply_arithmetic(job, e->re);
        if (has_pairs)
            apply_arithmetic(job, e->im);
        return;
    }
    NEVER_UNROLL
    for (int32_t part = 0; part <= job->is_by_parts; part++) {
        values v = {number_at(e, 0, part),
                    number_at(e, 1, part),
                    number_at(e, 2, part),
                    number_at(e, 3, part),
                    {0, 0},
                    {0, 0},
                    (real)job->scalars[0],
                    job->wants_second};
        apply_function(job, &v);
        set_result(e, INPUTS, part, v.out);
        set_result(e, INPUTS + 1, part, v.second);
    }
}

/* ---- Operands ---- */

/* Whether it takes the short way, on which no load has to wait for another. */
TK_INLINE bool is_native(const tk_port *port, bool has_pairs) {
    return port->first && port->part == REAL_DTYPE && port->is_complex == has_pairs;
}

TK_INLINE void load_items(const tk_port *port, int32_t i, int64_t offset, int64_t step, item *items,
                          int32_t count, int32_t most, bool has_pairs) {
    if (is_native(port, has_pairs)) {
        TK_UNROLL
        for (int32_t k = 0; k < most; k++) {
            const char *at = port->first + offset + (k < count ? k * step : 0);
            items[k].re[i] = LOAD(real, at);
            items[k].im[i] = has_pairs ? LOAD(real, at + sizeof(real)) : 0;
        }
        return;
    }
    TK_UNROLL
    for (int32_t k = 0; k < most; k++) {
        const pair p = load_pair(port, offset + (k < count ? k * step : 0));
        items[k].re[i] = p.re;
        items[k].im[i] = p.im;
    }
}

TK_INLINE void store_item(const tk_port *port, int32_t i, int64_t offset, const item *e,
                          bool has_pairs) {
    const pair p = {e->re[i], has_pairs ? e->im[i] : 0};
    if (!has_pairs && is_native(port, false))
        STORE(real, port->first + offset, p.re);
    else if (port->first)
        store_pair(port, offset, p);
}

/* Every input is read before any output is written, since they may coincide. */
TK_INLINE void run_items(const tk_loop_job *job, const int64_t *offsets, item *items, int32_t count,
                         int32_t most, bool is_function, bool has_pairs) {
    TK_UNROLL
    for (int32_t i = 0; i < INPUTS; i++)
        load_items(&job->ports[i], i, offsets[i], item_step(&job->walk, i), items, count, most,
                   has_pairs);
    TK_UNROLL
    for (int32_t k = 0; k < most; k++) {
        evaluate(job, &items[k], is_function, has_pairs);
        TK_UNROLL
        for (int32_t i = INPUTS; i < PORTS; i++)
            if (k < count)
                store_item(&job->ports[i], i, offsets[i] + k * item_step(&job->walk, i), &items[k],
                           has_pairs);
    }
}

/* ---- Kernels ---- */

TK_INLINE void map(const tk_loop_job *job, int64_t position, int32_t most, bool is_function,
                   bool has_pairs) {
    int64_t offsets[PORTS] = {0};
    item items[TK_REAL_ITEMS] = {{{0}, {0}}};
    const int32_t count = locate_items(&job->walk, position, most, PORTS, offsets);
    if (count > 0)
        run_items(job, offsets, items, count, most, is_function, has_pairs);
}

KERNEL(map_reals, tk_loop_job) {
    map(&job, POSITION, TK_REAL_ITEMS, false, false);
}

KERNEL(map_pairs, tk_loop_job) {
    map(&job, POSITION, TK_PAIR_ITEMS, false, true);
}

KERNEL(map_function, tk_loop_job) {
    map(&job, POSITION, TK_FUNCTION_ITEMS, true, true);
}

TK_INLINE real folded_part(const tk_loop_job *job, const real *parts) {
    return job->folded_output == 0   ? parts[INPUTS]
           : job->folded_output == 1 ? parts[INPUTS + 1]
                                     : parts[INPUTS + 2];
}

TK_INLINE void fold(const tk_loop_job *job, int64_t position, bool is_function) {
    const tk_partials *sums = &job->sums;
    if (position >= sums->results * sums->partials)
        return;
    const int64_t result =
        job->has_adjacent_terms ? position / sums->partials : position % sums->results;
    const int64_t partial =
        job->has_adjacent_terms ? position % sums->partials : position / sums->results;
    int64_t starts[PORTS] = {0};
    (void)locate(&job->walk, 0, job->result_rank, result, PORTS, starts);

    tk_accumulator total = of_no_terms(sums->op);
    NEVER_UNROLL
    for (int64_t term = partial; term < job->terms; term += sums->partials) {
        int64_t offsets[PORTS];
        TK_UNROLL
        for (int32_t i = 0; i < PORTS; i++)
            offsets[i] = starts[i];
        (void)locate(&job->walk, job->result_rank, job->walk.rank, term, PORTS, offsets);
        item e = {{0}, {0}};
        run_items(job, offsets, &e, 1, 1, is_function, true);
        merge(sums->op, &total,
              of_term(sums->op, folded_part(job, e.re), folded_part(job, e.im),
                      job->position + offsets[TK_POSITION_PORT]));
    }
    STORE(tk_accumulator, sums->accumulators + partial * sums->results + result, total);
}

KERNEL(fold_arithmetic, tk_loop_job) {
    fold(&job, POSITION, false);
}

KERNEL(fold_function, tk_loop_job) {
    fold(&job, POSITION, true);
}

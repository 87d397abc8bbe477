/* The general path for elementwise loops, and for the first step of their sums. Arithmetic has
 * kernels apart from the functions, so that it needs few registers and can be seen to fuse
 * nothing. */
#include "cuda/kernels/accumulators.h"
#include "cuda/kernels/formulas.h"

/* One element of each operand. */
typedef struct item {
    parts re, im;
} item;

/* ---- Formulas ---- */

TK_INLINE void apply_any_function(const tk_loop_job *job, values *v) {
    if (job->formula == TK_COMPLEX_MUL) {
        v->out = product(v->x, v->y);
    } else if (job->formula == TK_COMPLEX_MUL_GRAD) {
        v->out = product(v->z, conjugated(v->y));
        v->second = product(v->z, conjugated(v->x));
    }
    apply_function(job, v, 1, true);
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
        apply_arithmetic(job, &e->re, 1);
        if (has_pairs)
            apply_arithmetic(job, &e->im, 1);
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
        apply_any_function(job, &v);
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
        load_items(&job->ports[i], i, offsets[i], job->ports[i].span_step, items, count, most,
                   has_pairs);
    TK_UNROLL
    for (int32_t k = 0; k < most; k++) {
        evaluate(job, &items[k], is_function, has_pairs);
        TK_UNROLL
        for (int32_t i = INPUTS; i < PORTS; i++)
            if (k < count)
                store_item(&job->ports[i], i, offsets[i] + k * job->ports[i].span_step, &items[k],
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

TK_INLINE tk_accumulator fold(const tk_loop_job *job, stint own, bool is_function) {
    const tk_partials *sums = &job->sums;
    int64_t starts[PORTS] = {0};
    (void)locate(&job->walk, 0, job->result_rank, own.result, PORTS, starts, false);
    tk_accumulator total = of_no_terms(sums->op);
    if (own.has_terms) {
        NEVER_UNROLL
        for (int64_t term = own.first_term; term < job->terms; term += own.stride) {
            int64_t offsets[PORTS];
            TK_UNROLL
            for (int32_t i = 0; i < PORTS; i++)
                offsets[i] = starts[i];
            (void)locate(&job->walk, job->result_rank, job->walk.rank, term, PORTS, offsets, false);
            item e = {{0}, {0}};
            run_items(job, offsets, &e, 1, 1, is_function, true);
            merge(sums->op, &total,
                  of_term(sums->op, folded_part(job, e.re), folded_part(job, e.im),
                          job->position + offsets[TK_POSITION_PORT]));
        }
    }
    return total;
}

KERNEL(fold_arithmetic, tk_loop_job) {
    const stint own = stint_of(&job, POSITION);
    store_for_group(&job, own, THREAD, fold(&job, own, false));
}

KERNEL(fold_function, tk_loop_job) {
    const stint own = stint_of(&job, POSITION);
    store_for_group(&job, own, THREAD, fold(&job, own, true));
}

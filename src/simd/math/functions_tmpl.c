/* The loops around the functions: one for each over whole vectors, and one for all over a block. */
#include "simd/math/functions.h"
#include "simd/math/vec_math.h"
#include "simd/vec/shuffle.h"

#include "simd/math/function_formulas.h"

enum { MOST_OPERANDS = 5 };

/* Whole vectors. An operand whose step is 0 stays on one of its own. */
typedef struct run {
    char *at[MOST_OPERANDS];
    int64_t steps[MOST_OPERANDS];
    int64_t vectors;
    real scalar;
    bool wants_second;
} run;

TK_INLINE number load_number(const char *at, char kind) {
    number n = {vec_load(at), {0}};
    fetch_ahead(at);
    if (kind == 'c') {
        fetch_ahead(at + VEC_BYTES);
        vec_unzip(n.re, vec_load(at + VEC_BYTES), &n.re, &n.im);
    }
    return n;
}

TK_INLINE void store_number(char *at, char kind, number n) {
    if (kind == 'c') {
        vec_zip(n.re, n.im, &n.re, &n.im);
        vec_store(at + VEC_BYTES, n.im);
    }
    vec_store(at, n.re);
}

TK_INLINE void apply(run r, const char *kinds, int inputs, int count, void (*formula)(values *v)) {
    for (; r.vectors > 0; r.vectors--) {
        values v = {.scalar = vec_splat(r.scalar), .wants_second = r.wants_second};
        number *const numbers[] = {&v.x, &v.y, &v.z, &v.w};
        TK_UNROLL
        for (int i = 0; i < inputs; i++)
            *numbers[i] = load_number(r.at[i], kinds[i]);
        formula(&v);
        TK_UNROLL
        for (int i = 0; i < count; i++) {
            if (i >= inputs)
                store_number(r.at[i], kinds[i], i == inputs ? v.out : v.second);
            r.at[i] += r.steps[i];
        }
    }
}

/* A power is too long a chain of steps for a CPU to overlap with the next. So a few vectors take
 * their logarithms together, up to the first that is not plain. */
static void run_powers(run r) {
    enum { BATCH = 16 };
    if (r.vectors > 0 && r.steps[1] == 0 && has_shortcut(vec_load(r.at[1]))) {
        const real n = *(const real *)r.at[1];
        for (int64_t i = 0; i < r.vectors; i++)
            vec_store(r.at[2] + i * r.steps[2],
                      power_by_shortcut(load_number(r.at[0] + i * r.steps[0], 'r').re, n));
        return;
    }
    while (r.vectors > 0) {
        fine logarithms[BATCH];
        const int64_t count = tk_min(r.vectors, BATCH);
        int64_t plain = 0;
        for (; plain < count; plain++) {
            const vec x = load_number(r.at[0] + plain * r.steps[0], 'r').re;
            if (!is_plain_power(x, load_number(r.at[1] + plain * r.steps[1], 'r').re))
                break;
            logarithms[plain] = fine_log(x, false);
        }
        for (int64_t i = 0; i < plain; i++)
            vec_store(r.at[2] + i * r.steps[2],
                      exp_of_product(vec_load(r.at[1] + i * r.steps[1]), logarithms[i]));
        run rest = r;
        rest.vectors = count - plain;
        for (int i = 0; i < 3; i++) {
            rest.at[i] += plain * r.steps[i];
            r.at[i] += count * r.steps[i];
        }
        apply(rest, "rrr", 2, 3, power);
        r.vectors -= count;
    }
}

#define APPLY_CASE(name, inputs, outputs, formula)                                                 \
    case name:                                                                                     \
        apply(*r, inputs outputs, sizeof(inputs) - 1, sizeof(inputs outputs) - 1, formula);        \
        break;

static __attribute__((noinline)) void run_vectors(tk_function function, const run *r) {
    if (function == TK_POW) {
        run_powers(*r);
        return;
    }
    switch (function) {
        TK_FUNCTIONS(APPLY_CASE)
    default: break;
    }
}

/* ---- Blocks ---- */

/* For an operand that repeats or is absent, and for the end of a row. */
typedef vec held[2];

/* Spare lanes hold 1, which no function objects to. */
static void hold(held vectors, const char *src, int64_t reals) {
    for (; reals > 0; reals -= VEC_REALS, src += VEC_BYTES)
        *vectors++ = vec_select(vec_first_lanes(reals),
                                vec_load_some(src, tk_min(reals, VEC_REALS)), vec_splat(1));
}

static void release(char *dst, const held vectors, int64_t reals) {
    for (; reals > 0; reals -= VEC_REALS, dst += VEC_BYTES)
        vec_store_some(dst, *vectors++, tk_min(reals, VEC_REALS));
}

static void run_row(const tk_block *block, char *const *data, run *r, int64_t row) {
    const char *kinds = tk_function_operands[block->function];
    held own[MOST_OPERANDS];
    int count = 0;
    for (; kinds[count]; count++) {
        const tk_block_operand *operand = &block->operands[count];
        const real *first =
            data[count] ? (const real *)(data[count] + row * operand->row_step) : NULL;
        const bool moves = first && !operand->repeats;
        if (first && operand->repeats)
            own[count][0] = own[count][1] = vec_pair(first[0], first[operand->repeats - 1]);
        r->at[count] = moves ? (char *)first : (char *)own[count];
        r->steps[count] = moves ? VEC_BYTES << (kinds[count] == 'c') : 0;
    }
    r->vectors = block->columns / VEC_REALS;
    run_vectors((tk_function)block->function, r);

    const int64_t left = block->columns % VEC_REALS;
    if (left == 0)
        return;
    char *ends[MOST_OPERANDS];
    for (int i = 0; i < count; i++) {
        ends[i] = r->at[i] + r->vectors * r->steps[i];
        r->at[i] = (char *)own[i];
        if (r->steps[i] > 0 && i < block->inputs) {
            own[i][1] = vec_splat(1);
            hold(own[i], ends[i], left * r->steps[i] / VEC_BYTES);
        }
    }
    r->vectors = 1;
    run_vectors((tk_function)block->function, r);
    for (int i = block->inputs; i < count; i++)
        if (r->steps[i] > 0)
            release(ends[i], own[i], left * r->steps[i] / VEC_BYTES);
}

static void run_block(const tk_block *block, char *const *data, const double *scalars) {
    run r = {.scalar = (real)scalars[0],
             .wants_second = tk_function_operands[block->function][block->inputs + 1] &&
                             data[block->inputs + 1]};
    for (int64_t row = 0; row < block->rows; row++)
        run_row(block, data, &r, row);
}

const tk_function_kernels TK_TABLE = {.run = run_block};

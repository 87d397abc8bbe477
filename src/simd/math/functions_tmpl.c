/* The loops around the formulas: one for each over whole vectors, and one for all over a block. */
#include "simd/math/evaluate.h"
#include "simd/math/functions.h"

TK_INLINE number load_and_fetch(const char *at, char kind) {
    fetch_ahead(at);
    if (kind == 'c')
        fetch_ahead(at + VEC_BYTES);
    return load_number(at, kind);
}

TK_INLINE void apply(tk_vectors r, formula f) {
    const vec scalars[2] = {vec_splat((real)r.scalars[0]), vec_splat((real)r.scalars[1])};
    for (; r.count > 0; r.count--) {
        number operands[TK_MAX_OPERANDS];
        TK_UNROLL
        for (int i = 0; i < f.inputs; i++)
            operands[i] = load_and_fetch(r.at[i], f.kinds[i]);
        evaluate(f, operands, scalars, r.wants_second);
        TK_UNROLL
        for (int i = 0; i < f.count; i++) {
            if (i >= f.inputs)
                store_number(r.at[i], f.kinds[i], operands[i]);
            r.at[i] += r.steps[i];
        }
    }
}

/* A power is too long a chain of steps for a CPU to overlap with the next. So a few vectors take
 * their logarithms together, up to the first that is not plain. */
static void run_powers(tk_vectors r) {
    enum { BATCH = 16 };
    if (r.count > 0 && r.steps[1] == 0 && has_shortcut(vec_load(r.at[1]))) {
        const real n = *(const real *)r.at[1];
        for (int64_t i = 0; i < r.count; i++)
            vec_store(r.at[2] + i * r.steps[2],
                      power_by_shortcut(load_and_fetch(r.at[0] + i * r.steps[0], 'r').re, n));
        return;
    }
    while (r.count > 0) {
        fine logarithms[BATCH];
        const int64_t count = tk_min(r.count, BATCH);
        int64_t plain = 0;
        for (; plain < count; plain++) {
            const vec x = load_and_fetch(r.at[0] + plain * r.steps[0], 'r').re;
            if (!is_plain_power(x, load_and_fetch(r.at[1] + plain * r.steps[1], 'r').re))
                break;
            logarithms[plain] = fine_log(x, false);
        }
        for (int64_t i = 0; i < plain; i++)
            vec_store(r.at[2] + i * r.steps[2],
                      exp_of_product(vec_load(r.at[1] + i * r.steps[1]), logarithms[i]));
        tk_vectors rest = r;
        rest.count = count - plain;
        for (int i = 0; i < 3; i++) {
            rest.at[i] += plain * r.steps[i];
            r.at[i] += count * r.steps[i];
        }
        apply(rest, FORMULA_OF("rr", "r", power));
        r.count -= count;
    }
}

#define APPLY_CASE(name, inputs, outputs, c_function)                                              \
    case name: apply(*r, FORMULA_OF(inputs, outputs, c_function)); break;

static __attribute__((noinline)) void run_vectors(tk_formula function, const tk_vectors *r) {
    if (function == TK_POW) {
        run_powers(*r);
        return;
    }
    switch (function) {
        TK_FORMULAS(APPLY_CASE)
    default: break;
    }
}

/* ---- Blocks ---- */

/* Room for two vectors. It stands in for an operand that repeats or is absent, and for the end of a
 * row. */
typedef vec two_vectors[2];

/* Spare lanes hold 1, which no function objects to. */
static void load_part(two_vectors vectors, const char *src, int64_t reals) {
    for (; reals > 0; reals -= VEC_REALS, src += VEC_BYTES)
        *vectors++ = vec_select(vec_first_lanes(reals),
                                vec_load_some(src, tk_min(reals, VEC_REALS)), vec_splat(1));
}

static void store_part(char *dst, const two_vectors vectors, int64_t reals) {
    for (; reals > 0; reals -= VEC_REALS, dst += VEC_BYTES)
        vec_store_some(dst, *vectors++, tk_min(reals, VEC_REALS));
}

static void run_row(const tk_block *block, char *const *data, tk_vectors *r, int64_t row) {
    const char *kinds = tk_formula_operands[block->formula];
    two_vectors own[TK_MAX_OPERANDS];
    int count = 0;
    for (; kinds[count]; count++) {
        const tk_block_operand *operand = &block->operands[count];
        const real *first =
            data[count] ? (const real *)(data[count] + row * operand->row_step) : NULL;
        const bool moves = first && !operand->repeats;
        if (first && operand->repeats)
            own[count][0] = own[count][1] = vec_pair(first[0], first[operand->repeats - 1]);
        r->at[count] = moves ? (char *)first : (char *)own[count];
        const int64_t vectors = kinds[count] == 'c' ? 2 : 1;
        r->steps[count] = moves ? vectors * VEC_BYTES : 0;
    }
    r->count = block->columns / VEC_REALS;
    run_vectors((tk_formula)block->formula, r);

    const int64_t left = block->columns % VEC_REALS;
    if (left == 0)
        return;
    char *ends[TK_MAX_OPERANDS];
    for (int i = 0; i < count; i++) {
        ends[i] = r->at[i] + r->count * r->steps[i];
        r->at[i] = (char *)own[i];
        if (r->steps[i] > 0 && i < block->inputs) {
            own[i][1] = vec_splat(1);
            load_part(own[i], ends[i], left * r->steps[i] / VEC_BYTES);
        }
    }
    r->count = 1;
    run_vectors((tk_formula)block->formula, r);
    for (int i = block->inputs; i < count; i++)
        if (r->steps[i] > 0)
            store_part(ends[i], own[i], left * r->steps[i] / VEC_BYTES);
}

static void run_block(const tk_block *block, char *const *data, const double *scalars) {
    tk_vectors r;
    r.scalars = scalars;
    r.wants_second =
        tk_formula_operands[block->formula][block->inputs + 1] && data[block->inputs + 1];
    for (int64_t row = 0; row < block->rows; row++)
        run_row(block, data, &r, row);
}

const tk_function_kernels TK_TABLE(functions) = {.run = run_block, .apply = run_vectors};

/* One way to evaluate any row of the table in operations.h. */
#ifndef TK_SIMD_MATH_EVALUATE_H
#define TK_SIMD_MATH_EVALUATE_H

#include "simd/math/vec_math.h"
#include "simd/vec/shuffle.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/function_formulas.h"
#include "simd/math/pair_formulas.h"

typedef void (*arithmetic_fn)(const vec *in, const vec *scalars, vec *out);
typedef void (*function_fn)(values *v);

/* A row of the table, as constants for the compiler. One of its two C functions is NULL. */
typedef struct formula {
    const char *kinds; /* 'r' or 'c' for each input, and then for each output */
    int inputs, count;
    arithmetic_fn arithmetic;
    function_fn function;
} formula;

// NOLINTBEGIN(bugprone-macro-parentheses): the strings are joined
#define FORMULA_OF(ins, outs, c_function)                                                          \
    ((formula){ins outs, sizeof(ins) - 1, sizeof(ins outs) - 1,                                    \
               _Generic(&(c_function), arithmetic_fn                                               \
                        : c_function, default                                                      \
                        : NULL),                                                                   \
               _Generic(&(c_function), function_fn                                                 \
                        : c_function, default                                                      \
                        : NULL)})
// NOLINTEND(bugprone-macro-parentheses)

TK_INLINE number load_number(const char *at, char kind) {
    number n = {vec_load(at), {0}};
    if (kind == 'c')
        vec_unzip(n.re, vec_load(at + VEC_BYTES), &n.re, &n.im);
    return n;
}

TK_INLINE void store_number(char *at, char kind, number n) {
    if (kind == 'c') {
        vec_zip(n.re, n.im, &n.re, &n.im);
        vec_store(at + VEC_BYTES, n.im);
    }
    vec_store(at, n.re);
}

/* `operands` has the inputs, and receives the outputs after them. */
TK_INLINE void evaluate(formula f, number *operands, const vec scalars[2], bool wants_second) {
    if (f.arithmetic) {
        vec reals[TK_MAX_OPERANDS];
        TK_UNROLL
        for (int i = 0; i < f.inputs; i++)
            reals[i] = operands[i].re;
        f.arithmetic(reals, scalars, reals + f.inputs);
        TK_UNROLL
        for (int i = f.inputs; i < f.count; i++)
            operands[i] = (number){.re = reals[i]};
        return;
    }
    values v = {.scalar = scalars[0], .wants_second = wants_second};
    number *const inputs[] = {&v.x, &v.y, &v.z, &v.w};
    TK_UNROLL
    for (int i = 0; i < f.inputs; i++)
        *inputs[i] = operands[i];
    f.function(&v);
    operands[f.inputs] = v.out;
    operands[f.inputs + 1] = v.second;
}

#endif

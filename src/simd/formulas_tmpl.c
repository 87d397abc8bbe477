/* The elementwise formulas, and the one loop that applies any of them to a block. */
#include "simd/vec_real.h"

enum { MAX_INPUTS = 4, MAX_OUTPUTS = 3 };

typedef void (*formula_fn)(const vec *in, const vec *scalars, vec *out);

/* Pointers for one row. A repeated input points at a vector of its own, with mask 0 so that the
 * column never moves it: one loop then serves every broadcast pattern. */
typedef struct row {
    const real *in[MAX_INPUTS];
    int64_t column_mask[MAX_INPUTS];
    real *out[MAX_OUTPUTS];
    bool streams[MAX_OUTPUTS];
} row;

typedef struct signature {
    formula_fn formula;
    int inputs, outputs;
} signature;

TK_INLINE void apply(signature s, const row *r, const vec *scalars, int64_t column, int64_t count) {
    vec in[MAX_INPUTS], out[MAX_OUTPUTS];
    TK_UNROLL
    for (int i = 0; i < s.inputs; i++)
        in[i] = vec_load(r->in[i] + (column & r->column_mask[i]), count);
    s.formula(in, scalars, out);
    TK_UNROLL
    for (int o = 0; o < s.outputs; o++) {
        if (count == VEC_REALS && r->streams[o])
            bytes_stream((char *)(r->out[o] + column), (bytes)out[o]);
        else if (s.outputs == 1 || r->out[o])
            vec_store(r->out[o] + column, out[o], count);
    }
}

/* Returns how many leading columns to take apart, so that streamed outputs are aligned after them.
 * That must be a whole number of pairs, in case the elements are complex. */
TK_INLINE int64_t start_outputs(signature s, const tk_block *block, int64_t index, row *r) {
    int64_t head = -1;
    TK_UNROLL
    for (int o = 0; o < s.outputs; o++) {
        const tk_block_operand *operand = &block->operands[s.inputs + o];
        r->out[o] = operand->data ? (real *)(operand->data + index * operand->row_step) : NULL;
        const int64_t gap = tk_gap_to_alignment(r->out[o], VEC_BYTES) / REAL_BYTES;
        r->streams[o] = operand->streams && gap % 2 == 0 && (head < 0 || head == gap);
        head = r->streams[o] ? gap : head;
    }
    return tk_clamp(head, 0, block->columns);
}

TK_INLINE void run_block(signature s, const tk_block *block) {
    const vec scalars[2] = {vec_splat((real)block->scalars[0]), vec_splat((real)block->scalars[1])};
    const int64_t columns = block->columns;
    vec repeated[MAX_INPUTS];
    for (int64_t index = 0; index < block->rows; index++) {
        row r;
        TK_UNROLL
        for (int i = 0; i < s.inputs; i++) {
            const tk_block_operand *operand = &block->operands[i];
            r.in[i] = (const real *)(operand->data + index * operand->row_step);
            r.column_mask[i] = operand->repeats ? 0 : -1;
            if (operand->repeats) {
                repeated[i] = vec_pair(r.in[i][0], r.in[i][operand->repeats - 1]);
                r.in[i] = (const real *)&repeated[i];
            }
        }
        int64_t column = start_outputs(s, block, index, &r);
        if (column > 0)
            apply(s, &r, scalars, 0, column);
        for (; column + VEC_REALS <= columns; column += VEC_REALS)
            apply(s, &r, scalars, column, VEC_REALS);
        if (column < columns)
            apply(s, &r, scalars, column, columns - column);
    }
}

/* ---- Formulas ---- */

TK_INLINE void lerp(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    const vec x = in[0], y = in[1], w = in[2];
    const vec d = y - x, rest = 1 - w;
    out[0] = vec_select((vec_mask)(w < (real)0.5), x + w * d, y - rest * d);

    const vec infinity = vec_splat((real)__builtin_inf());
    const vec exponent = (vec)((vec_mask)d & (vec_mask)infinity);
    const vec_mask not_finite = (vec_mask)(exponent == infinity);
    if (__builtin_expect(bytes_any((bytes)not_finite), 0)) {
        const vec inside = vec_select((vec_mask)(w == 1), y, rest * x + w * y);
        out[0] = vec_select(not_finite, vec_select((vec_mask)(w == 0), x, inside), out[0]);
    }
}

TK_INLINE void lerp_grad(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    const vec x = in[0], y = in[1], w = in[2], dout = in[3];
    out[0] = dout * (1 - w);
    out[1] = dout * w;
    out[2] = dout * (y - x);
}

TK_INLINE void axpby(const vec *in, const vec *scalars, vec *out) {
    out[0] = scalars[0] * in[0] + scalars[1] * in[1];
}

TK_INLINE void mul(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[0] * in[1];
}

TK_INLINE void mul_grad(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[2] * in[1];
    out[1] = in[2] * in[0];
}

TK_INLINE void complex_mul(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = vec_complex_multiply(in[0], in[1]);
}

TK_INLINE void complex_mul_grad(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = vec_complex_multiply(in[2], vec_conjugate(in[1]));
    out[1] = vec_complex_multiply(in[2], vec_conjugate(in[0]));
}

/* ---- Kernels ---- */

static void run_lerp(const tk_block *block) {
    run_block((signature){lerp, 3, 1}, block);
}

static void run_lerp_grad(const tk_block *block) {
    run_block((signature){lerp_grad, 4, 3}, block);
}

static void run_axpby(const tk_block *block) {
    run_block((signature){axpby, 2, 1}, block);
}

static void run_mul(const tk_block *block) {
    run_block((signature){mul, 2, 1}, block);
}

static void run_mul_grad(const tk_block *block) {
    run_block((signature){mul_grad, 3, 2}, block);
}

static void run_complex_mul(const tk_block *block) {
    run_block((signature){complex_mul, 2, 1}, block);
}

static void run_complex_mul_grad(const tk_block *block) {
    run_block((signature){complex_mul_grad, 3, 2}, block);
}

const tk_formula_kernels TK_TABLE = {{
    [TK_LERP] = run_lerp,
    [TK_LERP_GRAD] = run_lerp_grad,
    [TK_AXPBY] = run_axpby,
    [TK_MUL] = run_mul,
    [TK_MUL_GRAD] = run_mul_grad,
    [TK_COMPLEX_MUL] = run_complex_mul,
    [TK_COMPLEX_MUL_GRAD] = run_complex_mul_grad,
}};

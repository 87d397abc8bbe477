/* The one loop that applies any arithmetic formula to a block. */
#include "simd/vec/real.h"

#include "simd/math/arithmetic_formulas.h"

/* A step is two vectors: what one vector of halves widens to. */
enum { MAX_INPUTS = 4, MAX_OUTPUTS = 3, STEP = 2 * VEC_REALS, HALF_BYTES = 2 };

typedef void (*formula_fn)(const vec *in, const vec *scalars, vec *out);

/* What is constant in one compiled loop. */
typedef struct variant {
    formula_fn formula;
    int inputs, outputs;
    bool has_halves;
    tensork_dtype half_dtype;
} variant;

/* Where one operand has got to in a row. A repeated input points at vectors of its own and has
 * width 0, so one loop serves every broadcast pattern. */
typedef struct cursor {
    char *at;
    int64_t width;
    bool streams;
} cursor;

TK_INLINE bool holds_halves(variant v, const cursor *p) {
    return v.has_halves && p->width == HALF_BYTES;
}

/* `count` is STEP, or at the ends of a row at most VEC_REALS. */
TK_INLINE void load_step(variant v, const cursor *p, int64_t count, vec *first, vec *second) {
    if (holds_halves(v, p) && count == STEP) {
        *first = (vec)halves_load(p->at, v.half_dtype);
        *second = (vec)halves_load(p->at + VEC_BYTES / 2, v.half_dtype);
    } else if (holds_halves(v, p)) {
        char held[VEC_BYTES] = {0};
        *first = (vec)halves_load(memcpy(held, p->at, (size_t)count * HALF_BYTES), v.half_dtype);
    } else if (count == STEP) {
        *first = (vec)bytes_load(p->at);
        *second = (vec)bytes_load(p->at + VEC_BYTES);
    } else {
        *first = (vec)bytes_load_part(p->at, count * REAL_BYTES);
    }
}

TK_INLINE void store_step(variant v, const cursor *p, int64_t count, vec first, vec second) {
    if (holds_halves(v, p)) {
        const bytes packed = halves_pack((bytes)first, (bytes)second, v.half_dtype);
        if (count == STEP && p->streams)
            bytes_stream(p->at, packed);
        else
            memcpy(p->at, &packed, (size_t)count * HALF_BYTES);
    } else if (count == STEP && p->streams) {
        bytes_stream(p->at, (bytes)first);
        bytes_stream(p->at + VEC_BYTES, (bytes)second);
    } else if (count == STEP) {
        bytes_store(p->at, (bytes)first);
        bytes_store(p->at + VEC_BYTES, (bytes)second);
    } else {
        vec_store_some(p->at, first, count);
    }
}

/* One step's inputs or results, for each of its two vectors. */
typedef struct values {
    vec of[2][MAX_INPUTS];
} values;

TK_INLINE void load_inputs(variant v, cursor *in, int64_t count, values *inputs) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++) {
        for (int at = 0; count == STEP && at < 2 * VEC_BYTES; at += TK_CACHE_LINE)
            fetch_ahead(in[i].at + at);
        load_step(v, &in[i], count, &inputs->of[0][i], &inputs->of[1][i]);
        in[i].at += count * in[i].width;
    }
}

TK_INLINE void store_results(variant v, cursor *out, int64_t count, const values *results) {
    TK_UNROLL
    for (int o = 0; o < v.outputs; o++) {
        if (v.outputs > 1 && !out[o].at)
            continue;
        store_step(v, &out[o], count, results->of[0][o], results->of[count == STEP][o]);
        out[o].at += count * out[o].width;
    }
}

/* Each step is stored only after the next is loaded, to avoid 4K aliasing: a load waits for an
 * earlier store whose address matches within a page, and arrays allocated in turn often lie so. */
TK_INLINE void take_steps(variant v, cursor *in, cursor *out, const vec *scalars, int64_t steps) {
    values inputs, results;
    load_inputs(v, in, STEP, &inputs);
    while (steps-- > 0) {
        v.formula(inputs.of[0], scalars, results.of[0]);
        v.formula(inputs.of[1], scalars, results.of[1]);
        if (steps > 0)
            load_inputs(v, in, STEP, &inputs);
        store_results(v, out, STEP, &results);
    }
}

TK_INLINE void take_partial_step(variant v, cursor *in, cursor *out, const vec *scalars,
                                 int64_t count) {
    values inputs, results;
    load_inputs(v, in, count, &inputs);
    v.formula(inputs.of[0], scalars, results.of[0]);
    store_results(v, out, count, &results);
}

TK_INLINE cursor cursor_of(variant v, const tk_block_operand *operand, char *data, int64_t row) {
    return (cursor){data ? data + row * operand->row_step : NULL,
                    v.has_halves && operand->is_half ? HALF_BYTES : REAL_BYTES, operand->streams};
}

/* Returns how many leading columns come before the streamed outputs are aligned. They must agree on
 * that, and it must be a whole number of pairs, in case the elements are complex. */
TK_INLINE int64_t align_streams(variant v, cursor *out) {
    int64_t head = -1;
    TK_UNROLL
    for (int o = 0; o < v.outputs; o++) {
        if (!out[o].streams)
            continue;
        const int64_t gap = tk_gap_to_alignment(out[o].at, TK_CACHE_LINE) /
                            (holds_halves(v, &out[o]) ? HALF_BYTES : REAL_BYTES);
        out[o].streams = gap % 2 == 0 && (head < 0 || head == gap);
        head = out[o].streams ? gap : head;
    }
    return tk_max(head, 0);
}

TK_INLINE void run_row(variant v, const tk_block *block, char *const *data, const vec *scalars,
                       int64_t row) {
    cursor in[MAX_INPUTS], out[MAX_OUTPUTS];
    vec repeated[MAX_INPUTS][2];
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++) {
        in[i] = cursor_of(v, &block->operands[i], data[i], row);
        if (block->operands[i].repeats) {
            const real *value = (const real *)in[i].at;
            repeated[i][0] = repeated[i][1] =
                vec_pair(value[0], value[block->operands[i].repeats - 1]);
            in[i] = (cursor){(char *)repeated[i], 0, false};
        }
    }
    TK_UNROLL
    for (int o = 0; o < v.outputs; o++)
        out[o] = cursor_of(v, &block->operands[v.inputs + o], data[v.inputs + o], row);

    /* The head and the tail share one copy of the code for partial steps. */
    for (int64_t left = block->columns, head = align_streams(v, out); left > 0;) {
        if (head == 0 && left >= STEP) {
            take_steps(v, in, out, scalars, left / STEP);
            left %= STEP;
        }
        const int64_t count = tk_min(head > 0 ? tk_min(head, left) : left, VEC_REALS);
        if (count > 0)
            take_partial_step(v, in, out, scalars, count);
        head = tk_max(head - count, 0);
        left -= count;
    }
}

TK_INLINE void run_variant(variant v, const tk_block *block, char *const *data,
                           const double *numbers) {
    const vec scalars[2] = {vec_splat((real)numbers[0]), vec_splat((real)numbers[1])};
    for (int64_t row = 0; row < block->rows; row++)
        run_row(v, block, data, scalars, row);
}

/* Halves are converted in registers: a pass through a buffer would take longer than the formula. */
TK_INLINE void run_real(formula_fn formula, int inputs, int outputs, const tk_block *block,
                        char *const *data, const double *numbers) {
    if (REAL_BYTES == 4 && block->half_dtype == TENSORK_FLOAT16)
        run_variant((variant){formula, inputs, outputs, true, TENSORK_FLOAT16}, block, data,
                    numbers);
    else if (REAL_BYTES == 4 && block->half_dtype == TENSORK_BFLOAT16)
        run_variant((variant){formula, inputs, outputs, true, TENSORK_BFLOAT16}, block, data,
                    numbers);
    else
        run_variant((variant){.formula = formula, .inputs = inputs, .outputs = outputs}, block,
                    data, numbers);
}

/* ---- The formulas on pairs ---- */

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

static void run_lerp(const tk_block *block, char *const *data, const double *numbers) {
    run_real(lerp, 3, 1, block, data, numbers);
}

static void run_lerp_grad(const tk_block *block, char *const *data, const double *numbers) {
    run_real(lerp_grad, 4, 3, block, data, numbers);
}

static void run_axpby(const tk_block *block, char *const *data, const double *numbers) {
    run_real(axpby, 2, 1, block, data, numbers);
}

static void run_mul(const tk_block *block, char *const *data, const double *numbers) {
    run_real(mul, 2, 1, block, data, numbers);
}

static void run_mul_grad(const tk_block *block, char *const *data, const double *numbers) {
    run_real(mul_grad, 3, 2, block, data, numbers);
}

static void run_complex_mul(const tk_block *block, char *const *data, const double *numbers) {
    run_variant((variant){.formula = complex_mul, .inputs = 2, .outputs = 1}, block, data, numbers);
}

static void run_complex_mul_grad(const tk_block *block, char *const *data, const double *numbers) {
    run_variant((variant){.formula = complex_mul_grad, .inputs = 3, .outputs = 2}, block, data,
                numbers);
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

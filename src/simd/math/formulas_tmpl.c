/* The one loop that applies any arithmetic formula to a block. */
#include "simd/vec/real.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/pair_formulas.h"

/* A step is two vectors: what one vector of halves widens to. */
enum { MAX_INPUTS = 4, MAX_OUTPUTS = 3, STEP = 2 * VEC_REALS, HALF_BYTES = 2 };

enum { SHORT_ROW = 3 * VEC_REALS, ROWS_TOGETHER = 16 };

/* The facts that are constant in one compiled loop. */
typedef struct variant {
    formula_fn formula;
    int inputs, outputs;
    bool may_add, takes_pairs, has_halves;
    bool
        /* Bfloat16 is split into even and odd elements, which needs every run to be of that dtype.
         * */
        splits_bfloat16;
    /* This field and the next are copied from the block. */
    tensork_dtype half_dtype;
    bool fetches_far;
} variant;

/* Some rows of a block, and the columns of them that are being worked on. */
typedef struct patch {
    const tk_block_operand *operands;
    char *const *data;
    const vec *scalars;
    int64_t row, rows, column, columns;
} patch;

/* Tells the compiler the limits of a variant with halves that is not constant, so that it unrolls
 * loops no further. */
TK_INLINE variant within_limits(variant v) {
    if (v.inputs < 2 || v.inputs > MAX_INPUTS || v.outputs < 1 || v.outputs > MAX_OUTPUTS ||
        !v.has_halves)
        __builtin_unreachable();
    return v;
}

TK_INLINE int64_t width_of(variant v, const tk_block_operand *operand) {
    return operand->repeats ? 0 : v.has_halves && operand->is_half ? HALF_BYTES : REAL_BYTES;
}

/* Returns the address of operand i's first element in the patch, or NULL for an output that is
 * skipped. */
TK_INLINE char *start_of(variant v, patch p, int i) {
    if (i >= v.inputs && v.outputs > 1 && !p.data[i])
        return NULL;
    return p.data[i] + p.row * p.operands[i].row_step + p.column * width_of(v, &p.operands[i]);
}

TK_INLINE vec load_repeated(const char *at, int32_t repeats) {
    return repeats == 1 ? vec_splat(*(const real *)at) : vec_load_pair((const real *)at);
}

/* ---- Along the rows, in whole steps ---- */

/* Where one operand has got to. A repeated input points at vectors of its own and has width 0, so
 * one loop serves every broadcast pattern. */
typedef struct cursor {
    char *at;
    int64_t width;
    bool streams, adds;
} cursor;

/* One step's inputs or results, for each of its two vectors. */
typedef struct values {
    vec of[2][MAX_INPUTS];
} values;

TK_INLINE void fetch_inputs(variant v, const cursor *in, bool is_far) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++) {
        for (int at = 0; at < 2 * VEC_BYTES; at += TK_CACHE_LINE) {
            if (is_far)
                tk_prefetch_stream((uintptr_t)(in[i].at + at));
            else
                fetch_ahead(in[i].at + at);
        }
    }
}

TK_INLINE void load_step(variant v, cursor *in, values *inputs) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++) {
        const char *at = in[i].at;
        if (v.splits_bfloat16 && in[i].width == HALF_BYTES) {
            bytes even, odd;
            bfloat16s_split(bytes_load(at), &even, &odd);
            inputs->of[0][i] = (vec)even;
            inputs->of[1][i] = (vec)odd;
        } else if (v.has_halves && in[i].width == HALF_BYTES) {
            inputs->of[0][i] = (vec)halves_load(at, v.half_dtype);
            inputs->of[1][i] = (vec)halves_load(at + VEC_BYTES / 2, v.half_dtype);
        } else {
            inputs->of[0][i] = vec_load(at);
            inputs->of[1][i] = vec_load(at + VEC_BYTES);
        }
        in[i].at += STEP * in[i].width;
    }
    if (v.fetches_far)
        fetch_inputs(v, in, true);
    else
        fetch_inputs(v, in, false);
}

TK_INLINE void store_step(variant v, cursor *out, vec first, vec second) {
    char *at = out->at;
    if (v.has_halves && out->width == HALF_BYTES) {
        const bytes packed = v.splits_bfloat16
                                 ? bfloat16s_join((bytes)first, (bytes)second)
                                 : halves_pack((bytes)first, (bytes)second, v.half_dtype);
        if (out->streams)
            bytes_stream(at, packed);
        else
            bytes_store(at, packed);
    } else if (out->streams) {
        bytes_stream(at, (bytes)first);
        bytes_stream(at + VEC_BYTES, (bytes)second);
    } else if (v.may_add && out->adds) {
        vec_store(at, vec_load(at) + first);
        vec_store(at + VEC_BYTES, vec_load(at + VEC_BYTES) + second);
    } else {
        vec_store(at, first);
        vec_store(at + VEC_BYTES, second);
    }
    out->at += STEP * out->width;
}

TK_INLINE void store_results(variant v, cursor *out, const values *results) {
    TK_UNROLL
    for (int o = 0; o < v.outputs; o++)
        if (v.outputs == 1 || out[o].at)
            store_step(v, &out[o], results->of[0][o], results->of[1][o]);
}

/* Each step is stored only after the next is loaded, to avoid 4K aliasing: a load waits for an
 * earlier store whose address matches within a page, and arrays allocated in turn often lie so. */
TK_INLINE void take_steps(variant v, cursor *in, cursor *out, const vec *scalars, int64_t left) {
    values inputs, results;
    load_step(v, in, &inputs);
    while (left > 0) {
        v.formula(inputs.of[0], scalars, results.of[0]);
        v.formula(inputs.of[1], scalars, results.of[1]);
        left -= STEP;
        if (left > 0)
            load_step(v, in, &inputs);
        store_results(v, out, &results);
    }
}

/* A patch that streams has only one row. */
TK_INLINE void go_along(variant v, patch p) {
    cursor starts[MAX_INPUTS + MAX_OUTPUTS], at[MAX_INPUTS + MAX_OUTPUTS];
    vec repeated[MAX_INPUTS][2];
    TK_UNROLL
    for (int i = 0; i < v.inputs + v.outputs; i++) {
        const tk_block_operand *operand = &p.operands[i];
        char *start = start_of(v, p, i);
        starts[i] = (cursor){start, width_of(v, operand),
                             operand->streams && tk_misalignment(start) == 0, operand->adds};
    }
    for (int64_t row = 0; row < p.rows; row++) {
        TK_UNROLL
        for (int i = 0; i < v.inputs + v.outputs; i++) {
            at[i] = starts[i];
            if (i < v.inputs || v.outputs == 1 || at[i].at)
                at[i].at += row * p.operands[i].row_step;
            if (i < v.inputs && at[i].width == 0) {
                repeated[i][0] = repeated[i][1] = load_repeated(at[i].at, p.operands[i].repeats);
                at[i].at = (char *)repeated[i];
            }
        }
        take_steps(v, at, at + v.inputs, p.scalars, p.columns);
    }
}

/* ---- Down the rows, for at most one vector of each ---- */

/* Loads `count` elements of an operand. Spare lanes hold 0. */
TK_INLINE vec load_part(variant v, const tk_block_operand *operand, const char *at, int64_t count) {
    if (operand->repeats)
        return vec_where(vec_first_lanes(count), load_repeated(at, operand->repeats));
    if (!v.has_halves || !operand->is_half)
        return (vec)bytes_load_part(at, count * REAL_BYTES);
    char spare[VEC_BYTES] = {0};
    return (vec)halves_load(count == VEC_REALS ? at : memcpy(spare, at, (size_t)count * HALF_BYTES),
                            v.half_dtype);
}

TK_INLINE void store_part(variant v, const tk_block_operand *operand, char *at, vec result,
                          int64_t count) {
    if (v.has_halves && operand->is_half) {
        const bytes packed = halves_pack((bytes)result, (bytes)result, v.half_dtype);
        memcpy(at, &packed, (size_t)count * HALF_BYTES);
    } else {
        vec_store_some(at, result, count);
    }
}

/* An output that all the rows add to stays in a register. */
TK_INLINE void go_down(variant v, patch p) {
    tk_block_operand operands[MAX_INPUTS + MAX_OUTPUTS];
    char *at[MAX_INPUTS + MAX_OUTPUTS];
    vec in[MAX_INPUTS], results[MAX_OUTPUTS], sums[MAX_OUTPUTS] = {{0}};
    TK_UNROLL
    for (int i = 0; i < v.inputs + v.outputs; i++) {
        operands[i] = p.operands[i];
        at[i] = start_of(v, p, i);
    }
    for (int64_t row = 0; row < p.rows; row++) {
        TK_UNROLL
        for (int i = 0; i < v.inputs; i++)
            in[i] = load_part(v, &operands[i], at[i] + row * operands[i].row_step, p.columns);
        v.formula(in, p.scalars, results);
        TK_UNROLL
        for (int o = 0; o < v.outputs; o++) {
            const tk_block_operand *out = &operands[v.inputs + o];
            if (v.outputs > 1 && !at[v.inputs + o])
                continue;
            char *dst = at[v.inputs + o] + row * out->row_step;
            if (v.may_add && out->adds) {
                if (row == 0 || out->row_step != 0)
                    sums[o] = (vec)bytes_load_part(dst, p.columns * REAL_BYTES);
                results[o] = sums[o] += results[o];
                if (row + 1 < p.rows && out->row_step == 0)
                    continue;
            }
            store_part(v, out, dst, results[o], p.columns);
        }
    }
}

/* Halves go down through a small buffer, which costs more than a call of the formula does. So one
 * loop serves all formulas. */
TK_OUT_OF_LINE void go_down_with_halves(const variant *v, const patch *p) {
    go_down(within_limits(*v), *p);
}

/* ---- Blocks ---- */

/* Returns how many columns come before the first output that streams is aligned. It is a whole
 * number of pairs, in case the elements are complex. */
TK_INLINE int64_t head_of(variant v, patch p) {
    TK_UNROLL
    for (int o = v.inputs; o < v.inputs + v.outputs; o++)
        if (p.operands[o].streams)
            return tk_gap_to_alignment(start_of(v, p, o), TK_CACHE_LINE) /
                       (v.has_halves && p.operands[o].is_half ? HALF_BYTES : REAL_BYTES) &
                   -2;
    return 0;
}

/* Setting out along a row costs as much as a few vectors do. So short rows, and the ends of longer
 * ones, are done by going down. */
TK_INLINE void run_variant(variant v, const tk_block *block, char *const *data,
                           const double *numbers) {
    const vec scalars[2] = {vec_splat((real)numbers[0]), vec_splat((real)numbers[1])};
    const int64_t columns = block->columns;
    bool streams = false;
    TK_UNROLL
    for (int o = v.inputs; o < v.inputs + v.outputs; o++)
        streams |= block->operands[o].streams;
    v.fetches_far = block->fetches_far;
    v.splits_bfloat16 = v.has_halves && v.half_dtype == TENSORK_BFLOAT16;
    TK_UNROLL
    for (int i = 0; i < v.inputs + v.outputs; i++)
        v.splits_bfloat16 &= block->operands[i].is_half || block->operands[i].repeats || !data[i];
    for (patch p = {block->operands, data, scalars, .row = 0}; p.row < block->rows;
         p.row += p.rows) {
        p.rows = streams ? 1 : tk_min(block->rows - p.row, ROWS_TOGETHER);
        p.column = 0;
        int64_t head = 0; /* the columns at the start that are done by going down */
        if (streams)
            head = tk_min(head_of(v, p), columns);
        else if (p.rows > 1 && columns <= SHORT_ROW)
            head = columns;
        for (; p.column < columns; p.column += p.columns) {
            const int64_t left = (p.column < head ? head : columns) - p.column;
            const bool has_steps = p.column >= head && left >= STEP;
            p.columns = has_steps ? left & -STEP : tk_min(left, VEC_REALS);
            if (has_steps)
                go_along(v, p);
            else if (v.has_halves)
                go_down_with_halves((const variant[]){v}, (const patch[]){p});
            else
                go_down(v, p);
        }
    }
}

TK_INLINE void apply_once(variant v, char *const *data, const vec *scalars, int64_t at,
                          int64_t count) {
    vec in[MAX_INPUTS], results[MAX_OUTPUTS];
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++)
        in[i] = vec_load_some(data[i] + at, count);
    v.formula(in, scalars, results);
    TK_UNROLL
    for (int o = 0; o < v.outputs; o++)
        vec_store_some(data[v.inputs + o] + at, results[o], count);
}

/* With so little to do, any arrangement would take longer than the work. */
TK_INLINE void run_tiny(variant v, int64_t left, char *const *data, const double *numbers) {
    const vec scalars[2] = {vec_splat((real)numbers[0]), vec_splat((real)numbers[1])};
    int64_t at = 0;
    for (; left >= VEC_REALS; left -= VEC_REALS, at += VEC_BYTES)
        apply_once(v, data, scalars, at, VEC_REALS);
    if (left > 0)
        apply_once(v, data, scalars, at, left);
}

/* One loop for every formula, which it calls. The fallback converts halves so slowly that the call
 * hardly counts. */
TK_OUT_OF_LINE void run_any_variant(const variant *v, const tk_block *block, char *const *data,
                                    const double *numbers) {
    run_variant(within_limits(*v), block, data, numbers);
}

/* Halves are converted in registers: a pass through a buffer would take longer than the formula. */
TK_INLINE void run_formula(variant v, const tk_block *block, char *const *data,
                           const double *numbers) {
    const bool has_halves = REAL_BYTES == 4 && !v.takes_pairs && block->half_dtype;
    variant with_halves = v;
    with_halves.has_halves = true;
    with_halves.half_dtype = block->half_dtype;
    if (block->is_tiny)
        run_tiny(v, block->columns, data, numbers);
    else if (has_halves && TK_IS_FALLBACK)
        run_any_variant((const variant[]){with_halves}, block, data, numbers);
    else if (has_halves)
        run_variant(with_halves, block, data, numbers);
    else
        run_variant(v, block, data, numbers);
}

/* ---- Kernels ---- */

static void run_lerp(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){lerp, 3, 1, .may_add = false}, block, data, numbers);
}

static void run_lerp_grad(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){lerp_grad, 4, 3, .may_add = true}, block, data, numbers);
}

static void run_axpby(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){axpby, 2, 1, .may_add = false}, block, data, numbers);
}

static void run_mul(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){mul, 2, 1, .may_add = true}, block, data, numbers);
}

static void run_mul_grad(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){mul_grad, 3, 2, .may_add = true}, block, data, numbers);
}

static void run_complex_mul(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){complex_mul, 2, 1, .takes_pairs = true, .may_add = true}, block, data,
                numbers);
}

static void run_complex_mul_grad(const tk_block *block, char *const *data, const double *numbers) {
    run_formula((variant){complex_mul_grad, 3, 2, .takes_pairs = true, .may_add = true}, block,
                data, numbers);
}

const tk_formula_kernels TK_TABLE(formulas) = {{
    [TK_LERP] = run_lerp,
    [TK_LERP_GRAD] = run_lerp_grad,
    [TK_AXPBY] = run_axpby,
    [TK_MUL] = run_mul,
    [TK_MUL_GRAD] = run_mul_grad,
    [TK_COMPLEX_MUL] = run_complex_mul,
    [TK_COMPLEX_MUL_GRAD] = run_complex_mul_grad,
}};

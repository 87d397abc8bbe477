#include "../support/definitions.h"
#include "checks.h"

#include "simd/math/functions.h"

/* ---- Functions ---- */

/* Those before TK_TIES give their op's value, and those after it the gradient. */
static int32_t op_of(tk_formula function) {
    static const struct {
        int32_t op;
        tk_formula functions[4];
    } rows[] = {
        {TENSORK_OP_CONJ, {TK_COPY, TK_CONJ, TK_COPY_GRAD, TK_CONJ_GRAD}},
        {TENSORK_OP_SIGN, {TK_SIGN, TK_COMPLEX_SIGN, TK_SIGN_GRAD, TK_COMPLEX_SIGN_GRAD}},
        {TENSORK_OP_EXP, {TK_EXP, TK_COMPLEX_EXP, TK_EXP_GRAD, TK_COMPLEX_EXP_GRAD}},
        {TENSORK_OP_ABS, {TK_ABS, TK_COMPLEX_ABS, TK_ABS_GRAD, TK_COMPLEX_ABS_GRAD}},
        {TENSORK_OP_ABS2, {TK_SQUARE, TK_COMPLEX_ABS2, TK_SQUARE_GRAD, TK_COMPLEX_ABS2_GRAD}},
        {TENSORK_OP_ANGLE, {TK_ANGLE, TK_ANGLE_GRAD}},
        {TENSORK_OP_SQRT, {TK_SQRT, TK_SQRT_GRAD}},
        {TENSORK_OP_LOG, {TK_LOG, TK_LOG_GRAD}},
        {TENSORK_OP_SIN, {TK_SIN, TK_SIN_GRAD}},
        {TENSORK_OP_COS, {TK_COS, TK_COS_GRAD}},
        {TENSORK_OP_ROUND, {TK_ROUND}},
        {TENSORK_OP_TANH, {TK_TANH, TK_TANH_GRAD}},
        {TENSORK_OP_GREATER, {TK_GREATER, TK_GREATER_GRAD}},
        {TENSORK_OP_SUB, {TK_ADD_GRAD}},
        {TENSORK_OP_DIV, {TK_DIV, TK_COMPLEX_DIV, TK_DIV_GRAD, TK_COMPLEX_DIV_GRAD}},
        {TENSORK_OP_MAX, {TK_MAX, TK_MAX_GRAD}},
        {TENSORK_OP_MIN, {TK_MIN, TK_MIN_GRAD}},
        {TENSORK_OP_POW, {TK_POW, TK_POW_GRAD}},
        {TENSORK_OP_POLAR, {TK_POLAR, TK_POLAR_GRAD}},
    };
    for (int i = 0; i < 4 * COUNT(rows); i++)
        if (rows[i / 4].functions[i % 4] == function)
            return rows[i / 4].op;
    return 0;
}

static value expected_of(const tk_block *block, int output, const value *in) {
    const int32_t op = op_of(block->formula);
    const value y = op >= TENSORK_OP_ADD ? in[1] : 0;
    switch (block->formula) {
    case TK_TIES: return in[0] == in[1];
    case TK_NORM_GRAD: return in[0] / in[1] * in[2];
    case TK_EXTREME_GRAD: return in[0] == in[1] ? in[2] / in[3] : 0;
    default:
        return block->formula < TK_TIES
                   ? op_value(op, in[0], y)
                   : op_gradient(op, output, tk_formula_operands[block->formula][output] == 'c',
                                 in[0], y, in[block->inputs - 1]);
    }
}

#define INPUT_COUNT(name, inputs, outputs, formula) [name] = sizeof(inputs) - 1,

static void functions(const variant *v) {
    static const int inputs_of[] = {TK_FUNCTIONS(INPUT_COUNT)};
    const tk_formula function = (tk_formula)random_between(TK_FIRST_FUNCTION, COUNT(inputs_of) - 1);
    const char *kinds = tk_formula_operands[function];
    tk_block block = {.rows = random_between(1, 3),
                      .columns = random_between(1, 50),
                      .formula = (int32_t)function,
                      .inputs = inputs_of[function]};
    char *data[TK_MAX_OPERANDS] = {NULL};
    tensork_dtype dtypes[TK_MAX_OPERANDS] = {0};
    for (int i = 0; kinds[i]; i++) {
        tk_block_operand *operand = &block.operands[i];
        dtypes[i] = kinds[i] == 'c' ? v->pair : v->real;
        operand->repeats = i < block.inputs && one_in(4) ? 1 + (kinds[i] == 'c') : 0;
        operand->row_step = (operand->repeats ? 1 : block.columns) * width_of(dtypes[i]);
        if (i >= block.inputs && one_in(5))
            continue;
        data[i] = fenced(block.rows * operand->row_step, dtypes[i]);
        for (int64_t at = 0; at < block.rows * operand->row_step; at += width_of(dtypes[i]))
            put_value(data[i] + at, dtypes[i],
                      tame(op_of(function), i, make_value(random_real(), random_real()),
                           kinds[i] == 'c'));
    }
    remember_fenced();
    tk_function_kernels_for(v->simd, v->is_double)
        ->run(&block, data, (double[]){function == TK_ADD_GRAD ? -1 : 0.5, 0});
    for (int64_t at = 0; at < block.rows * block.columns; at++) {
        value in[TK_MAX_OPERANDS] = {0};
        for (int i = 0; kinds[i]; i++) {
            if (!data[i])
                continue;
            char *element = data[i] + (block.operands[i].repeats ? at / block.columns : at) *
                                          width_of(dtypes[i]);
            if (i < block.inputs)
                in[i] = old_value(element, dtypes[i]);
            else
                want_value(element, dtypes[i], expected_of(&block, i - block.inputs, in),
                           32 * v->epsilon + (function > TK_TIES) * GRADIENT_ERROR);
        }
    }
}

/* ---- Reducers ---- */

static tk_fold random_fold(const variant *v, int planes, int64_t parts) {
    tk_fold job = {.rows = random_between(1, 20),
                   .columns = random_between(1, one_in(2) ? 9 : 300),
                   .parts = parts,
                   .step = 8 * random_between(0, 2),
                   .sign = one_in(2) ? 1 : -1,
                   .position = 5000};
    const int64_t row_bytes = (job.columns - 1) * job.step + 8;
    job.row_step = one_in(2) ? 0 : row_bytes;
    job.position_step = job.step ? 0 : one_in(2) ? 1 : -1;
    job.position_row_step = job.row_step ? 0 : one_in(2) ? 300 : -300;
    job.error_offset = (job.rows - 1) * job.row_step + row_bytes;
    job.term_row_step = job.columns * parts * v->real_bytes;
    job.sums = fenced(planes * job.error_offset, TENSORK_FLOAT64);
    char *terms = fenced(job.rows * job.term_row_step, v->real);
    for (int64_t i = 0; i < job.rows * job.columns * parts; i++)
        put_value(terms + i * v->real_bytes, v->real, (double)random_between(-50, 50) / 32);
    job.terms = terms;
    return job;
}

static void reducers(const variant *v) {
    enum { SQUARES, EXTREME, PLACE };
    const tk_reducer_kernels *kernels = tk_reducer_kernels_for(v->simd, v->is_double);
    const int kind = (int)random_between(SQUARES, PLACE);
    const int planes = kind == PLACE ? 2 : kind == SQUARES && v->is_double ? 2 * TK_RANGES : 1;
    const tk_fold job = random_fold(v, planes, kind == SQUARES ? random_between(1, 2) : 1);
    const int64_t count = job.error_offset / 8;
    double *sums = (double *)job.sums,
           *wanted = allocate((size_t)(planes * count) * sizeof *wanted);
    for (int64_t i = 0; i < planes * count; i++)
        wanted[i] = sums[i] = i < count ? 1.0 / 64 : 0;
    remember_fenced();
    (kind == SQUARES   ? kernels->squares
     : kind == EXTREME ? kernels->extreme
                       : kernels->position_of_extreme)(&job);
    for (int64_t i = 0; i < job.rows * job.columns * job.parts; i++) {
        const int64_t row = i / job.parts / job.columns, column = i / job.parts % job.columns;
        const double term = job.sign * creal(old_value(job.terms + i * v->real_bytes, v->real)),
                     place = (double)(job.position + row * job.position_row_step +
                                      column * job.position_step);
        double *own = wanted + (row * job.row_step + column * job.step) / 8;
        if (kind == PLACE && (term > *own || (term == *own && place < own[count])))
            own[count] = place;
        *own = kind == SQUARES ? *own + term * term : fmax(*own, term);
    }
    for (int64_t i = 0; i < planes * count; i++)
        want_value(&sums[i], TENSORK_FLOAT64, wanted[i], 0);
    free(wanted);
}

static void roots(const variant *v) {
    const int64_t count = random_between(1, 100);
    double *sums = (double *)fenced(count * 8, TENSORK_FLOAT64);
    for (int64_t i = 0; i < count; i++)
        sums[i] = (double)(i * i) / 4;
    remember_fenced();
    tk_reducer_kernels_for(v->simd, v->is_double)->take_roots(sums, count);
    for (int64_t i = 0; i < count; i++)
        want_value(&sums[i], TENSORK_FLOAT64, (double)i / 2, 0);
}

/* `run` goes through `apply`, and test_chains holds that to the formulas that only chains use. */
_Static_assert(KERNELS_IN(tk_function_kernels) == 2 && KERNELS_IN(tk_reducer_kernels) == 4,
               "a kernel lacks a check");

const kernel_check function_checks[] = {
    {"functions", functions}, {"reducers", reducers}, {"roots", roots}, {0}};

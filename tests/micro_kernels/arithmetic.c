#include "checks.h"

/* ---- Conversions ---- */

static void convert(const variant *v, bool to_float) {
    static const tensork_dtype dtypes[TK_FORMAT_COUNT] = {
        TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT16, TENSORK_BFLOAT16, TENSORK_FLOAT64};
    const int64_t format = random_between(0, TK_FORMAT_COUNT - 1), count = random_between(1, 300);
    const tensork_dtype from = to_float ? dtypes[format] : TENSORK_FLOAT32,
                        to = to_float ? TENSORK_FLOAT32 : dtypes[format];
    char *src = fenced(count * width_of(from), from), *dst = fenced(count * width_of(to), to);
    for (int64_t i = 0; i < count; i++)
        put_value(src + i * width_of(from), from,
                  one_in(50) ? NAN : ldexp(random_real(), (int)random_between(-20, 20)));
    remember_fenced();
    (to_float ? v->simd->convert->to_float : v->simd->convert->from_float)[format](dst, src, count);
    for (int64_t i = 0; i < count; i++)
        want_value(dst + i * width_of(to), to,
                   rounded(old_value(src + i * width_of(from), from), to), 0);
}

static void to_float(const variant *v) {
    convert(v, true);
}

static void from_float(const variant *v) {
    convert(v, false);
}

/* ---- Formulas ---- */

static void evaluate(tk_formula formula, const value *in, const double *scalars, value *out) {
    switch (formula) {
    case TK_LERP: out[0] = in[0] + in[2] * (in[1] - in[0]); break;
    case TK_LERP_GRAD:
        out[0] = in[3] * (1 - in[2]);
        out[1] = in[3] * in[2];
        out[2] = in[3] * (in[1] - in[0]);
        break;
    case TK_AXPBY: out[0] = scalars[0] * in[0] + scalars[1] * in[1]; break;
    case TK_MUL:
    case TK_COMPLEX_MUL: out[0] = in[0] * in[1]; break;
    default: out[0] = in[2] * conj(in[1]), out[1] = in[2] * conj(in[0]);
    }
}

static char *element_of(const tk_block_operand *operand, tensork_dtype dtype, int64_t row,
                        int64_t column) {
    return operand->data + row * operand->row_step +
           (operand->repeats ? 0 : column * width_of(dtype));
}

static void formulas(const variant *v) {
    static const int inputs_of[TK_DOT] = {3, 4, 2, 2, 3, 2, 3},
                     outputs_of[TK_DOT] = {1, 3, 1, 1, 2, 1, 2};
    const tk_formula formula = (tk_formula)random_between(0, TK_DOT - 1);
    const int inputs = inputs_of[formula], count = inputs + outputs_of[formula];
    const int parts = formula == TK_COMPLEX_MUL || formula == TK_COMPLEX_MUL_GRAD ? 2 : 1;
    const int64_t columns = random_between(1, 130);
    const tensork_dtype half = one_in(2) ? TENSORK_FLOAT16 : TENSORK_BFLOAT16;
    tk_block block = {.rows = random_between(1, 3),
                      .columns = columns * parts,
                      .scalars = {random_real(), random_real()}};
    tensork_dtype dtypes[TK_MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        tk_block_operand *operand = &block.operands[i];
        operand->repeats = i < inputs && one_in(4) ? parts : 0;
        operand->streams = i >= inputs && one_in(2);
        operand->is_half = !v->is_double && parts == 1 && !operand->repeats && one_in(4);
        if (operand->is_half)
            block.half_format = half == TENSORK_FLOAT16 ? TK_AS_FLOAT16 : TK_AS_BFLOAT16;
        dtypes[i] = operand->is_half ? half : parts == 2 ? v->pair : v->real;
        operand->row_step = (operand->repeats ? 1 : columns) * width_of(dtypes[i]);
        if (i <= inputs || !one_in(4))
            operand->data = fenced(block.rows * operand->row_step, dtypes[i]);
    }
    remember_fenced();
    v->simd->real[v->is_double].formulas->run[formula](&block);
    v->simd->move->fence();
    for (int64_t at = 0; at < block.rows * columns; at++) {
        value in[TK_MAX_OPERANDS], out[TK_MAX_OPERANDS];
        for (int i = 0; i < inputs; i++)
            in[i] = old_value(element_of(&block.operands[i], dtypes[i], at / columns, at % columns),
                              dtypes[i]);
        evaluate(formula, in, block.scalars, out + inputs);
        for (int i = inputs; i < count; i++)
            if (block.operands[i].data)
                want_value(element_of(&block.operands[i], dtypes[i], at / columns, at % columns),
                           dtypes[i], out[i], 4 * v->epsilon + 2 * epsilon_of(dtypes[i]));
    }
}

/* ---- Sums ---- */

/* A sum's value includes the rounding error kept after it. */
static void want_sum(const char *sum, int64_t error_offset, long double added) {
    const char *error = sum + error_offset;
    const value before = old_value(sum, TENSORK_FLOAT64) + old_value(error, TENSORK_FLOAT64);
    want_value(sum, TENSORK_FLOAT64, before + (double)added - *(const double *)error, 1e-13);
    want_bytes(error, error, sizeof(double));
}

static void fold(const variant *v) {
    tk_fold job = {.rows = random_between(1, 20),
                   .columns = random_between(1, one_in(2) ? 5 : 150),
                   .parts = random_between(1, 2)};
    const int64_t width = job.parts * 8, terms = job.columns * job.parts;
    job.step = random_between(0, 2) * width;
    const int64_t row_bytes = (job.columns - 1) * job.step + width;
    job.row_step = one_in(2) ? 0 : row_bytes;
    job.error_offset = (job.rows - 1) * job.row_step + row_bytes;
    job.term_row_step = (terms + one_in(2)) * v->real_bytes;
    job.sums = fenced(2 * job.error_offset, TENSORK_FLOAT64);
    job.terms = fenced((job.rows - 1) * job.term_row_step + terms * v->real_bytes, v->real);
    remember_fenced();
    v->simd->real[v->is_double].sums->fold(&job);
    long double *added = allocate((size_t)job.error_offset / 8 * sizeof *added);
    for (int64_t row = 0; row < job.rows; row++)
        for (int64_t i = 0; i < terms; i++)
            added[(row * job.row_step + i / job.parts * job.step) / 8 + i % job.parts] +=
                creal(old_value(job.terms + row * job.term_row_step + i * v->real_bytes, v->real));
    for (int64_t at = 0; at < job.error_offset; at += 8)
        want_sum(job.sums + at, job.error_offset, added[at / 8]);
    free(added);
}

static void dot(const variant *v) {
    tk_block block = {.rows = random_between(1, 3), .columns = random_between(1, 600)};
    for (int i = 0; i < 2; i++)
        block.operands[i] =
            (tk_block_operand){.data = fenced(block.rows * block.columns * v->real_bytes, v->real),
                               .row_step = block.columns * v->real_bytes};
    block.operands[2].data = fenced(2 * sizeof(double), TENSORK_FLOAT64);
    remember_fenced();
    v->simd->real[v->is_double].sums->dot(&block);
    long double sum = 0;
    for (int64_t at = 0; at < block.rows * block.columns * v->real_bytes; at += v->real_bytes)
        sum += creal(old_value(block.operands[0].data + at, v->real) *
                     old_value(block.operands[1].data + at, v->real));
    want_sum(block.operands[2].data, sizeof(double), sum);
}

static void expand_or_collapse(const variant *v) {
    const tk_sum_kernels *kernels = v->simd->real[v->is_double].sums;
    const int64_t count = random_between(1, 100);
    const bool expands = one_in(2), both_parts = one_in(2);
    char *values = fenced(count * v->pair_bytes, v->real);
    remember_fenced();
    (expands ? kernels->expand : kernels->collapse)(values, count, both_parts);
    for (int64_t i = 0; i < count; i++) {
        char *real = values + i * v->real_bytes, *pair = values + i * v->pair_bytes;
        const value z = old_value(pair, v->pair);
        if (expands)
            want_value(pair, v->pair, old_value(real, v->real) * (1 + both_parts * I), 0);
        else
            want_value(real, v->real, creal(z) + both_parts * cimag(z), v->epsilon);
    }
}

_Static_assert(KERNELS_IN(tk_sum_kernels) == 4, "a kernel lacks a check");

const kernel_check arithmetic_checks[] = {{"to_float", to_float},
                                          {"from_float", from_float},
                                          {"formulas", formulas},
                                          {"fold", fold},
                                          {"dot", dot},
                                          {"expand and collapse", expand_or_collapse},
                                          {0}};

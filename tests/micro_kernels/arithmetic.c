#include "checks.h"

#include "simd/reduce/products.h"

/* ---- Conversions ---- */

static tensork_dtype random_real_dtype(void) {
    return (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_FLOAT64);
}

static char *fenced_numbers(tensork_dtype dtype, int64_t count) {
    char *numbers = fenced(count * width_of(dtype), dtype);
    for (int64_t i = 0; i < count; i++)
        if (one_in(2))
            put_value(numbers + i * width_of(dtype), dtype,
                      one_in(50) ? NAN : ldexp(random_real(), (int)random_between(-20, 70)));
    return numbers;
}

static void want_conversion(char *dst, tensork_dtype to, long double number) {
    char expected[8];
    encode(expected, to, number);
    want_value(dst, to, (double)decode(expected, to), 0);
    if (!isnan(number))
        want_bytes(dst, expected, width_of(to));
}

static void convert(const variant *v) {
    for (int round = 0; round < 3; round++) {
        tensork_dtype to = 0, from = 0;
        while (to == from || !tk_converts_directly(to, from)) {
            to = random_real_dtype();
            from = random_real_dtype();
        }
        const int64_t steps = random_between(1, 2), count = steps * TK_CONVERSION_STEP;
        char *src = fenced_numbers(from, count), *dst = fenced(count * width_of(to), to);
        remember_fenced();
        v->simd->convert->convert(dst, to, src, from, steps);
        for (int64_t i = 0; i < count; i++)
            want_conversion(dst + i * width_of(to), to, decode(src + i * width_of(from), from));
        close_fences();
    }
}

static void to_odd_floats(const variant *v) {
    const tensork_dtype from =
        one_in(5) ? TENSORK_FLOAT64 : (tensork_dtype)random_between(TENSORK_INT32, TENSORK_UINT64);
    char *src = fenced_numbers(from, TK_CONVERSION_STEP);
    float *dst = (float *)fenced(sizeof(float[TK_CONVERSION_STEP]), TENSORK_FLOAT32);
    remember_fenced();
    v->simd->convert->to_odd_floats(dst, src, from, 1);
    for (int64_t i = 0; i < TK_CONVERSION_STEP; i++) {
        const long double exact = decode(src + i * width_of(from), from);
        const float nearest = (float)exact;
        const bool is_odd = fmodf(ldexpf(frexpf(nearest, &(int){0}), 24), 2) != 0;
        want_value(&dst[i], TENSORK_FLOAT32,
                   nearest == exact || is_odd ? nearest : nexttowardf(nearest, exact), 0);
    }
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

static char *element_of(const tk_block_operand *operand, char *data, tensork_dtype dtype,
                        int64_t row, int64_t column) {
    return data + row * operand->row_step + (operand->repeats ? 0 : column * width_of(dtype));
}

static void formulas(const variant *v) {
    static const int inputs_of[] = {[TK_LERP] = 3, 4, 2, 2, 3, 2, 3},
                     outputs_of[] = {[TK_LERP] = 1, 3, 1, 1, 2, 1, 2};
    const tk_formula formula =
        (tk_formula)random_between(TK_FIRST_ARITHMETIC, TK_FIRST_FUNCTION - 1);
    const int inputs = inputs_of[formula], count = inputs + outputs_of[formula];
    const int parts = formula == TK_COMPLEX_MUL || formula == TK_COMPLEX_MUL_GRAD ? 2 : 1;
    const int64_t columns = random_between(1, 130);
    const tensork_dtype half = one_in(2) ? TENSORK_FLOAT16 : TENSORK_BFLOAT16;
    tk_block block = {.rows = random_between(1, one_in(4) ? 20 : 3),
                      .columns = columns * parts,
                      .fetches_far = one_in(2)};
    const double scalars[] = {random_real(), random_real()};
    char *data[TK_MAX_OPERANDS] = {NULL};
    tensork_dtype dtypes[TK_MAX_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        tk_block_operand *operand = &block.operands[i];
        operand->repeats = i < inputs && one_in(4) ? parts : 0;
        operand->streams = i >= inputs && one_in(2);
        operand->is_half = !v->is_double && parts == 1 && !operand->repeats && one_in(4);
        if (operand->is_half)
            block.half_dtype = half;
        dtypes[i] = operand->is_half ? half : parts == 2 ? v->pair : v->real;
        operand->row_step = (operand->repeats ? 1 : columns) * width_of(dtypes[i]);
        operand->adds = i >= inputs && formula != TK_LERP && formula != TK_AXPBY &&
                        !operand->streams && !operand->is_half && one_in(2);
        if (i <= inputs || !one_in(4))
            data[i] = fenced(block.rows * operand->row_step, dtypes[i]);
    }
    block.is_tiny = !block.half_dtype && block.rows == 1;
    for (int i = 0; i < count; i++)
        block.is_tiny &= data[i] && !block.operands[i].adds && !block.operands[i].repeats;
    remember_fenced();
    tk_formula_kernels_for(v->simd, v->is_double)->run[formula](&block, data, scalars);
    v->simd->move->fence();
    for (int64_t at = 0; at < block.rows * columns; at++) {
        value in[TK_MAX_OPERANDS], out[TK_MAX_OPERANDS];
        for (int i = 0; i < inputs; i++)
            in[i] = old_value(
                element_of(&block.operands[i], data[i], dtypes[i], at / columns, at % columns),
                dtypes[i]);
        evaluate(formula, in, scalars, out + inputs);
        for (int i = inputs; i < count; i++) {
            if (!data[i])
                continue;
            char *result =
                element_of(&block.operands[i], data[i], dtypes[i], at / columns, at % columns);
            want_value(result, dtypes[i],
                       out[i] + (block.operands[i].adds ? old_value(result, dtypes[i]) : 0),
                       4 * v->epsilon + 2 * epsilon_of(dtypes[i]));
        }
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
    v->simd->sums[v->is_double]->fold(&job);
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
    const int64_t row_bytes = block.operands[0].row_step = block.operands[1].row_step =
        block.columns * v->real_bytes;
    char *data[3];
    for (int i = 0; i < 3; i++)
        data[i] = i < 2 ? fenced(block.rows * row_bytes, v->real) : fenced(16, TENSORK_FLOAT64);
    remember_fenced();
    v->simd->sums[v->is_double]->dot(&block, data, NULL);
    long double sum = 0;
    for (int64_t at = 0; at < block.rows * block.columns * v->real_bytes; at += v->real_bytes)
        sum += creal(old_value(data[0] + at, v->real) * old_value(data[1] + at, v->real));
    want_sum(data[2], sizeof(double), sum);
}

static void expand_or_collapse(const variant *v) {
    const tk_sum_kernels *kernels = v->simd->sums[v->is_double];
    const int64_t count = random_between(1, 100);
    const bool expands = one_in(2), both_parts = one_in(2);
    char *pairs = fenced(count * v->pair_bytes, v->real),
         *reals = expands || one_in(2) ? fenced(count * v->real_bytes, v->real) : pairs;
    remember_fenced();
    if (expands)
        kernels->expand(pairs, reals, count, both_parts);
    else
        kernels->collapse(reals, pairs, count, both_parts);
    for (int64_t i = 0; i < count; i++) {
        char *real = reals + i * v->real_bytes, *pair = pairs + i * v->pair_bytes;
        const value z = old_value(pair, v->pair);
        if (expands)
            want_value(pair, v->pair, old_value(real, v->real) * (1 + both_parts * I), 0);
        else
            want_value(real, v->real, creal(z) + both_parts * cimag(z), v->epsilon);
    }
}

static void finish(const variant *v) {
    const int64_t count = random_between(1, 100);
    const double divisor = (double)random_between(1, 3);
    double *sums = (double *)fenced((count << v->is_double) * 8, TENSORK_FLOAT64);
    remember_fenced();
    v->simd->sums[v->is_double]->finish(sums, count, divisor);
    for (int64_t i = 0; i < count; i++) {
        const double error = v->is_double ? creal(old_value(&sums[count + i], TENSORK_FLOAT64)) : 0;
        want_value(&sums[i], TENSORK_FLOAT64,
                   (creal(old_value(&sums[i], TENSORK_FLOAT64)) + error) / divisor, 0x1p-52);
    }
}

static void bounds(const variant *v) {
    const tensork_dtype dtype = one_in(2) ? TENSORK_INT32 : TENSORK_INT64;
    const int64_t steps = random_between(0, 3), count = steps * TK_CONVERSION_STEP;
    const char *numbers = fenced(count * width_of(dtype), dtype);
    long double least = 0, most = 0;
    for (int64_t i = 0; i < count; i++) {
        least = fminl(least, decode(numbers + i * width_of(dtype), dtype));
        most = fmaxl(most, decode(numbers + i * width_of(dtype), dtype));
    }
    remember_fenced();
    const tk_bounds found = v->simd->convert->bounds_of(numbers, dtype == TENSORK_INT64, steps);
    assert_true((long double)found.least == least && (long double)found.most == most);
}

_Static_assert(KERNELS_IN(tk_convert_kernels) == 3 && KERNELS_IN(tk_sum_kernels) == 5,
               "a kernel lacks a check");

static void matrix_product(const variant *v) {
    const bool has_pairs = one_in(2), has_complex_a = has_pairs && one_in(2);
    const tensork_dtype dtype = has_pairs ? v->pair : v->real,
                        a_dtype = has_complex_a ? v->pair : v->real;
    const int64_t rows = random_between(1, 14), columns = random_between(1, 100),
                  terms = random_between(1, 9), width = width_of(dtype),
                  a_width = width_of(a_dtype);
    const tk_matrix_job job = {fenced(rows * columns * width, dtype),
                               fenced(rows * terms * a_width, a_dtype),
                               fenced(terms * columns * width, dtype),
                               columns * width,
                               a_width,
                               rows * a_width,
                               columns * width,
                               rows,
                               columns << has_pairs,
                               terms,
                               has_complex_a,
                               has_complex_a && one_in(2),
                               has_pairs && one_in(2),
                               one_in(2)};
    remember_fenced();
    tk_product_kernels_for(v->simd, v->is_double)->multiply(&job);
    for (int64_t i = 0; i < rows * columns; i++) {
        value sum = job.adds ? old_value(job.out + i * width, dtype) : 0;
        for (int64_t term = 0; term < terms; term++) {
            const value a = old_value(job.a + (term * rows + i / columns) * a_width, a_dtype),
                        b = old_value(job.b + (term * columns + i % columns) * width, dtype);
            sum += (job.conjugates_a ? conj(a) : a) * (job.conjugates_b ? conj(b) : b);
        }
        want_value(job.out + i * width, dtype, sum, 4 * (double)terms * v->epsilon);
    }
}

const kernel_check arithmetic_checks[] = {{"matrix product", matrix_product},
                                          {"convert", convert},
                                          {"to_odd_floats", to_odd_floats},
                                          {"bounds", bounds},
                                          {"formulas", formulas},
                                          {"fold", fold},
                                          {"finish", finish},
                                          {"dot", dot},
                                          {"expand and collapse", expand_or_collapse},
                                          {0}};

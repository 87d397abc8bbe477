/* Sums. Float terms are added in double, and double terms with compensation. The order of additions
 * is fixed by LANES, not by the vector width, so every ISA gives the same bits. */
#include "simd/two_sum.h"
#include "simd/vec_real.h"

enum {
    LANES = 16,
    BATCH = 16 * LANES, /* terms added plainly before compensating, as in a pairwise sum's leaves */
    COMPENSATED = REAL_BYTES == 8
};

typedef double wide __attribute__((vector_size(VEC_BYTES)));
enum { WIDE_DOUBLES = VEC_BYTES / 8, WIDES = LANES / WIDE_DOUBLES };

TK_INLINE void add_to(char *sum, int64_t error_offset, double term) {
    if (COMPENSATED)
        tk_two_sum((double *)sum, (double *)(sum + error_offset), term);
    else
        *(double *)sum += term;
}

TK_INLINE wide load_wide(const real *src) {
#if VEC_BYTES == 32
    return (wide){src[0], src[1], src[2], src[3]};
#else
    return (wide){src[0], src[1]};
#endif
}

/* Sums x, or x y, into totals[0] for even positions and totals[1] for odd ones. */
TK_INLINE void sum_batch(const real *x, const real *y, bool products, int64_t count,
                         double totals[2]) {
    wide lanes[WIDES] = {{0}};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        TK_UNROLL
        for (int64_t k = 0; k < WIDES; k++) {
            const wide term = load_wide(x + i + k * WIDE_DOUBLES);
            lanes[k] += products ? term * load_wide(y + i + k * WIDE_DOUBLES) : term;
        }
    }
    TK_UNROLL
    for (int64_t half = WIDES / 2; half >= 1; half /= 2) {
        TK_UNROLL
        for (int64_t k = 0; k < half; k++)
            lanes[k] += lanes[k + half];
    }
    for (int part = 0; part < 2; part++)
        totals[part] =
            WIDE_DOUBLES == 4 ? lanes[0][part] + lanes[0][WIDE_DOUBLES - 2 + part] : lanes[0][part];
    for (; i < count; i++)
        totals[i % 2] += products ? (double)x[i] * y[i] : x[i];
}

TK_INLINE void fold_into_one(const tk_fold *job, char *sum, const real *terms, int64_t count) {
    if (job->parts == 1 && count < LANES) {
        double total = terms[0];
        for (int64_t i = 1; i < count; i++)
            total += terms[i];
        add_to(sum, job->error_offset, total);
        return;
    }
    for (int64_t i = 0; i < count; i += BATCH) {
        double totals[2];
        sum_batch(terms + i, NULL, false, tk_min(BATCH, count - i), totals);
        add_to(sum, job->error_offset, totals[0]);
        add_to(sum + (job->parts - 1) * 8, job->error_offset, totals[1]);
    }
}

TK_INLINE void fold_into_run(double *restrict sums, double *restrict errors,
                             const real *restrict terms, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (COMPENSATED)
            tk_two_sum(&sums[i], &errors[i], terms[i]);
        else
            sums[i] += terms[i];
    }
}

static void fold(const tk_fold *shared_job) {
    const tk_fold job = *shared_job;
    const int64_t count = job.columns * job.parts;
    for (int64_t row = 0; row < job.rows; row++) {
        char *sums = job.sums + row * job.row_step;
        const real *terms = (const real *)(job.terms + row * job.term_row_step);
        if (job.step == 0) {
            fold_into_one(&job, sums, terms, count);
        } else if (job.step == job.parts * 8) {
            fold_into_run((double *)sums, (double *)(sums + job.error_offset), terms, count);
        } else {
            for (int64_t column = 0; column < job.columns; column++)
                for (int64_t part = 0; part < job.parts; part++)
                    add_to(sums + column * job.step + part * 8, job.error_offset,
                           terms[column * job.parts + part]);
        }
    }
}

static void dot(const tk_block *block) {
    const tk_block_operand *operands = block->operands;
    double *sum = (double *)operands[2].data;
    for (int64_t row = 0; row < block->rows; row++) {
        const real *x = (const real *)(operands[0].data + row * operands[0].row_step);
        const real *y = (const real *)(operands[1].data + row * operands[1].row_step);
        for (int64_t i = 0; i < block->columns; i += BATCH) {
            double totals[2];
            sum_batch(x + i, y + i, true, tk_min(BATCH, block->columns - i), totals);
            tk_two_sum(&sum[0], &sum[1], totals[0] + totals[1]);
        }
    }
}

static void expand(void *values, int64_t count, bool both_parts) {
    real *v = values;
    for (int64_t i = count - 1; i >= 0; i--) {
        const real value = v[i];
        v[2 * i] = value;
        v[2 * i + 1] = both_parts ? value : 0;
    }
}

static void collapse(void *values, int64_t count, bool both_parts) {
    real *v = values;
    for (int64_t i = 0; i < count; i++)
        v[i] = both_parts ? v[2 * i] + v[2 * i + 1] : v[2 * i];
}

const tk_sum_kernels TK_TABLE = {.fold = fold, .dot = dot, .expand = expand, .collapse = collapse};

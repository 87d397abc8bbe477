/* Sums. Float terms are added in double, and double terms with compensation. The order of additions
 * is fixed by LANES, not by the vector width, so every ISA gives the same bits. */
#include "simd/reduce/vec_sums.h"
#include "simd/vec/shuffle.h"

/* Adds each row into one sum. */
static void fold_rows(const tk_fold *job) {
    const int64_t count = job->columns * job->parts;
    for (int64_t row = 0; row < job->rows; row++) {
        char *sum = job->sums + row * job->row_step;
        for (int64_t i = 0; i < count; i += BATCH) {
            double totals[2];
            const real *terms = terms_of(job, row) + i;
            sum_batch(terms, terms, false, job->may_round, tk_min(BATCH, count - i), totals);
            add_to(sum, job->error_offset, job->parts == 1 ? totals[0] + totals[1] : totals[0]);
            if (job->parts == 2)
                add_to(sum + 8, job->error_offset, totals[1]);
        }
    }
}

/* Adds a few rows of `count` vectors in registers, and then into their sums. */
TK_INLINE void fold_strip(const tk_fold *job, int64_t first, int64_t last, int64_t i, int count) {
    wide totals[STRIP_WIDES];
    TK_UNROLL
    for (int k = 0; k < count; k++)
        totals[k] = load_wide(terms_of(job, first) + i + k * WIDE_DOUBLES);
    for (int64_t row = first + 1; row < last; row++) {
        TK_UNROLL
        for (int k = 0; k < count; k++)
            totals[k] += load_wide(terms_of(job, row) + i + k * WIDE_DOUBLES);
    }
    TK_UNROLL
    for (int k = 0; k < count; k++)
        add_wide_to(job->sums + (i + k * WIDE_DOUBLES) * 8, job->error_offset, totals[k]);
}

/* Adds all the rows into one run of sums. */
static void fold_columns(const tk_fold *given) {
    const tk_fold job = *given;
    const int64_t count = job.columns * job.parts;
    for (int64_t first = 0; first < job.rows; first += STRIP_ROWS) {
        const int64_t last = tk_min(first + STRIP_ROWS, job.rows);
        int64_t i = 0;
        for (; i + STRIP_WIDES * WIDE_DOUBLES <= count; i += STRIP_WIDES * WIDE_DOUBLES)
            fold_strip(&job, first, last, i, STRIP_WIDES);
        for (; i + WIDE_DOUBLES <= count; i += WIDE_DOUBLES)
            fold_strip(&job, first, last, i, 1);
        for (; i < count; i++) {
            double total = terms_of(&job, first)[i];
            for (int64_t row = first + 1; row < last; row++)
                total += terms_of(&job, row)[i];
            add_to(job.sums + i * 8, job.error_offset, total);
        }
    }
}

TK_INLINE void fold_run(double *restrict sums, double *restrict errors, const real *restrict terms,
                        int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (COMPENSATED)
            tk_two_sum(&sums[i], &errors[i], terms[i]);
        else
            sums[i] += terms[i];
    }
}

/* Adds each term into a sum of its own. The inner loop takes the longer side. */
static void fold_elements(const tk_fold *given) {
    const tk_fold job = *given;
    const int64_t count = job.columns * job.parts;
    if (count < SHORT_ROW) {
        for (int64_t i = 0; i < count; i++) {
            char *sums = job.sums + i / job.parts * job.step + i % job.parts * 8;
            TK_UNROLL_BY_4
            for (int64_t row = 0; row < job.rows; row++)
                add_to(sums + row * job.row_step, job.error_offset, terms_of(&job, row)[i]);
        }
    } else {
        for (int64_t row = 0; row < job.rows; row++) {
            char *sums = job.sums + row * job.row_step;
            const real *terms = terms_of(&job, row);
            if (job.step == job.parts * 8) {
                fold_run((double *)sums, (double *)(sums + job.error_offset), terms, count);
                continue;
            }
            for (int64_t column = 0; column < job.columns; column++)
                for (int64_t part = 0; part < job.parts; part++)
                    add_to(sums + column * job.step + part * 8, job.error_offset, *terms++);
        }
    }
}

/* A few adjacent terms into each of adjacent sums, as for the channels of pixels. */
TK_INLINE void fold_groups(const tk_fold *restrict job, int64_t size) {
    double *restrict sums = (double *)job->sums;
    const real *restrict terms = (const real *)job->terms;
    for (int64_t i = 0, count = job->rows; i < count; i++) {
        double total = terms[i * size];
        TK_UNROLL
        for (int64_t k = 1; k < size; k++)
            total += terms[i * size + k];
        if (COMPENSATED)
            tk_two_sum(&sums[i], &sums[job->error_offset / 8 + i], total);
        else
            sums[i] += total;
    }
}

static void fold(const tk_fold *given) {
    tk_fold job = *given;
    if (job.row_step == job.columns * job.step &&
        job.term_row_step == job.columns * job.parts * REAL_BYTES) {
        job.columns *= job.rows;
        job.rows = 1;
    }
    const bool has_groups = job.step == 0 && job.parts == 1 && job.row_step == 8 &&
                            job.term_row_step == job.columns * REAL_BYTES;
    if (has_groups && job.columns == 2)
        fold_groups(&job, 2);
    else if (has_groups && job.columns == 3)
        fold_groups(&job, 3);
    else if (has_groups && job.columns == 4)
        fold_groups(&job, 4);
    else if (job.step == 0 && job.columns * job.parts >= SHORT_ROW / 2)
        fold_rows(&job);
    else if (job.row_step == 0 && job.rows > 1 && job.step == job.parts * 8)
        fold_columns(&job);
    else
        fold_elements(&job);
}

static void dot(const tk_block *block, char *const *data, const double *scalars) {
    (void)scalars;
    const tk_block_operand *operands = block->operands;
    double *sum = (double *)data[2];
    for (int64_t row = 0; row < block->rows; row++) {
        const real *x = (const real *)(data[0] + row * operands[0].row_step);
        const real *y = (const real *)(data[1] + row * operands[1].row_step);
        for (int64_t i = 0; i < block->columns; i += BATCH) {
            double totals[2];
            sum_batch(x + i, y + i, true, false, tk_min(BATCH, block->columns - i), totals);
            tk_two_sum(&sum[0], &sum[1], totals[0] + totals[1]);
        }
    }
}

static void expand(void *restrict pairs, const void *restrict reals, int64_t count,
                   bool both_parts) {
    real *dst = pairs;
    const real *src = reals;
    const vec_bits kept = (vec_bits){0} - (real_bits)both_parts;
    int64_t i = 0;
    for (; i + VEC_REALS <= count; i += VEC_REALS) {
        vec low, high;
        vec_zip(vec_load(src + i), (vec)((vec_bits)vec_load(src + i) & kept), &low, &high);
        vec_store(dst + 2 * i, low);
        vec_store(dst + 2 * i + VEC_REALS, high);
    }
    for (; i < count; i++) {
        dst[2 * i] = src[i];
        dst[2 * i + 1] = both_parts ? src[i] : 0;
    }
}

static void collapse(void *reals, const void *pairs, int64_t count, bool both_parts) {
    real *dst = reals;
    const real *src = pairs;
    int64_t i = 0;
    for (; i + VEC_REALS <= count; i += VEC_REALS) {
        vec re, im;
        vec_unzip(vec_load(src + 2 * i), vec_load(src + 2 * i + VEC_REALS), &re, &im);
        vec_store(dst + i, both_parts ? re + im : re);
    }
    for (; i < count; i++)
        dst[i] = both_parts ? src[2 * i] + src[2 * i + 1] : src[2 * i];
}

static void finish(double *sums, int64_t count, double divisor) {
    if (COMPENSATED) {
        for (int64_t i = 0; i < count; i++)
            sums[i] = tk_two_sum_result(sums[i], sums[count + i]);
    }
    if (divisor != 1) {
        for (int64_t i = 0; i < count; i++)
            sums[i] /= divisor;
    }
}

const tk_sum_kernels TK_TABLE(sums) = {
    .fold = fold, .finish = finish, .dot = dot, .expand = expand, .collapse = collapse};

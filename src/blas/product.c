/* BLAS adds in the operands' own precision, and a long sum stalls there. So where batch axes are
 * summed, it gets a chunk of the terms at a time, and the chunks are added as all our sums are. */
#include "blas/product.h"

#include "simd/reduce/two_sum.h"

enum {
    CHUNK_TERMS = 256,      /* enough that adding a chunk costs little beside computing it */
    OPERATIONS_PER_BYTE = 4 /* multiply-adds that take about as long as moving one byte */
};

/* ---- Long sums ---- */

/* A worker's scratch holds sums in double, their rounding errors, and one chunk's matrix. */
static int64_t sum_bytes(const tk_product *p) {
    return tk_aligned_size(tk_size_mul((int64_t)p->gemm.m * p->gemm.n,
                                       (int64_t)sizeof(double) << tk_is_complex(p->dtype)));
}

static int64_t worker_bytes(const tk_product *p) {
    return tk_size_mul(sum_bytes(p), 2 + tk_is_double(p->dtype));
}

static void add_chunk(const tk_simd *simd, const tk_product *p, char *sums, const char *chunk) {
    const int64_t parts = 1 + tk_is_complex(p->dtype);
    simd->real[tk_is_double(p->dtype)].sums->fold(
        &(tk_fold){.sums = sums,
                   .step = parts * (int64_t)sizeof(double),
                   .error_offset = sum_bytes(p),
                   .terms = chunk,
                   .rows = 1,
                   .columns = (int64_t)p->gemm.m * p->gemm.n,
                   .parts = parts});
}

static void store_sums(const tk_simd *simd, const tk_product *p, char *c, double *sums) {
    const tk_gemm *gemm = &p->gemm;
    const int64_t count = sum_bytes(p) / (int64_t)sizeof(double), width = tk_width(p->dtype);
    for (int64_t i = 0; tk_is_double(p->dtype) && i < count; i++)
        sums[i] = tk_two_sum_result(sums[i], sums[count + i]);
    const int64_t rows = gemm->c.is_transposed ? gemm->n : gemm->m,
                  columns = gemm->c.is_transposed ? gemm->m : gemm->n;
    tk_core()->move_plane(
        simd, (tk_plane){c, gemm->c.leading * width, width, p->dtype},
        tk_dense_plane(sums, tk_floating_dtype(true, tk_is_complex(p->dtype)), columns), rows,
        columns, false);
}

static char *matrix_at(const tk_product *p, const tk_cursor *batch, int matrix, int64_t k) {
    return p->first[matrix] + batch->offset[matrix] + k * p->nest.axes[TK_K].step[matrix];
}

static void sum_in_chunks(const tk_simd *simd, const tk_product *p, tk_cursor *batch, char *sums) {
    char *c = matrix_at(p, batch, TK_C, 0), *chunk = sums + worker_bytes(p) - sum_bytes(p);
    memset(sums, 0, (size_t)(chunk - sums));
    tk_gemm part = p->gemm;
    part.c.leading = part.c.is_transposed ? part.m : part.n;
    int64_t held = 0; /* terms in the chunk */
    for (int64_t term = 0; term < p->terms; term++, (void)tk_cursor_next(batch)) {
        for (int64_t k = 0; k < p->gemm.k; k += part.k, held += part.k) {
            part.k = (int32_t)tk_min(p->chunk, p->gemm.k - k);
            if (held + part.k > p->chunk) {
                add_chunk(simd, p, sums, chunk);
                held = 0;
            }
            tk_gemm_run(&part, matrix_at(p, batch, TK_A, k), matrix_at(p, batch, TK_B, k), chunk,
                        held > 0);
        }
    }
    add_chunk(simd, p, sums, chunk);
    store_sums(simd, p, c, (double *)sums);
}

/* ---- The batch ---- */

typedef struct job {
    const tk_simd *simd;
    const tk_product *product;
} job;

static void run_results(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    const tk_product *p = j->product;
    tk_cursor batch;
    tk_core()->cursor_start(&batch, &p->nest, TK_BATCH, begin * p->terms);
    tk_enter_blas();
    for (int64_t result = begin; result < end; result++) {
        if (p->chunk > 0)
            sum_in_chunks(j->simd, p, &batch, p->sums + worker * worker_bytes(p));
        for (int64_t term = 0; p->chunk == 0 && term < p->terms; term++) {
            tk_gemm_run(&p->gemm, matrix_at(p, &batch, TK_A, 0), matrix_at(p, &batch, TK_B, 0),
                        matrix_at(p, &batch, TK_C, 0), term > 0);
            (void)tk_cursor_next(&batch);
        }
    }
    tk_leave_blas();
}

tensork_status tk_product_prepare(tensork_context *ctx, tk_product *p) {
    const tk_services *services = tk_core();
    const int64_t chunk = tk_max(p->nest.axes[TK_K].length, CHUNK_TERMS);
    TK_TRY(tk_product_lay_out(ctx, p));
    p->terms = 1;
    for (int32_t axis = TK_BATCH; axis < p->nest.rank; axis++) {
        if (p->nest.axes[axis].step[TK_C] == 0) {
            p->terms *= p->nest.axes[axis].length;
            services->nest_move_axis(&p->nest, axis, TK_BATCH);
        }
    }
    p->chunk = tk_size_mul(p->terms, p->gemm.k) > chunk ? (int32_t)chunk : 0;

    const int64_t count = services->nest_count(&p->nest, TK_BATCH);
    const int64_t operations = tk_size_mul((int64_t)p->gemm.m * p->gemm.n,
                                           (int64_t)p->gemm.k << 2 * tk_is_complex(p->dtype));
    const int32_t worthwhile = services->workers_for(
        ctx, tk_size_mul(count, operations / OPERATIONS_PER_BYTE + TK_CACHE_LINE));
    p->workers =
        (int32_t)tk_min(tk_min(worthwhile, tk_gemm_most_workers(&p->gemm)), count / p->terms);
    p->sums =
        p->chunk > 0 ? services->scratch(ctx, tk_size_mul(worker_bytes(p), p->workers)) : NULL;
    return p->chunk > 0 && !p->sums ? TENSORK_ERR_MEMORY : TENSORK_OK;
}

void tk_product_run(const tensork_context *ctx, const tk_product *p) {
    const tk_services *services = tk_core();
    services->parallel_for(ctx, p->workers, services->nest_count(&p->nest, TK_BATCH) / p->terms,
                           run_results, &(job){ctx->simd, p});
    tk_product_unstage(ctx, p);
}

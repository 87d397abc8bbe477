/* BLAS adds in the operands' own precision, and a long sum stalls there. So where batch axes are
 * summed, it gets a chunk of the terms at a time, and the chunks are added as all our sums are. */
#include "blas/product.h"

#include "simd/reduce/long_sums.h"

enum {
    CHUNK_TERMS = 256,      /* enough that adding a chunk costs little beside computing it */
    OPERATIONS_PER_BYTE = 4 /* multiply-adds that take about as long as moving one byte */
};

typedef struct gemms {
    tk_action action;
    tk_gemm gemm;
    int64_t terms; /* products in each result; their axes come first in the batch */
    int32_t chunk; /* of k, if sums are too long to leave to BLAS; or 0 */
    int32_t workers;
    tk_location sums;   /* for each of them */
    tk_product product; /* last, so that only its axes in use are kept */
} gemms;

typedef struct job {
    const gemms *plan;
    const tk_bindings *bindings;
} job;

/* ---- Long sums ---- */

static int64_t reals_in_result(const tk_gemm *gemm) {
    return tk_reals_in((int64_t)gemm->m * gemm->n, tk_is_complex(gemm->dtype));
}

static int64_t sum_bytes(const gemms *p) {
    return tk_aligned_size(
        tk_long_sum_bytes(reals_in_result(&p->gemm), tk_is_double(p->gemm.dtype)));
}

/* A worker's scratch holds the long sums, and then one chunk's matrix. */
static int64_t worker_bytes(const gemms *p) {
    return tk_size_add(sum_bytes(p), tk_aligned_size(tk_size_mul((int64_t)p->gemm.m * p->gemm.n,
                                                                 tk_width(p->gemm.dtype))));
}

static void store_sums(const tk_simd *simd, const gemms *p, char *c, double *sums) {
    const tk_gemm *gemm = &p->gemm;
    const int64_t width = tk_width(gemm->dtype);
    const int64_t rows = gemm->c.is_transposed ? gemm->n : gemm->m,
                  columns = gemm->c.is_transposed ? gemm->m : gemm->n;
    tk_core()->move_plane(
        simd, (tk_plane){c, gemm->c.leading * width, width, p->gemm.dtype},
        tk_dense_plane(sums, tk_floating_dtype(true, tk_is_complex(p->gemm.dtype)), columns), rows,
        columns, false);
}

static char *matrix_at(const job *j, const tk_cursor *batch, int matrix, int64_t k) {
    const tk_product *product = &j->plan->product;
    return tk_address(j->bindings, product->first[matrix]) + batch->offset[matrix] +
           k * product->nest.axes[TK_K].step[matrix];
}

static void sum_in_chunks(const job *j, tk_cursor *batch, char *sums) {
    const gemms *p = j->plan;
    const tk_simd *simd = j->bindings->machine->simd;
    char *c = matrix_at(j, batch, TK_C, 0), *chunk = sums + sum_bytes(p);
    const tk_long_sums totals = {simd, (double *)sums, 1, reals_in_result(&p->gemm),
                                 tk_is_double(p->gemm.dtype)};
    tk_start_long_sums(&totals);
    tk_gemm part = p->gemm;
    part.c.leading = part.c.is_transposed ? part.m : part.n;
    int64_t chunk_terms = 0;
    for (int64_t term = 0; term < p->terms; term++, (void)tk_cursor_next(batch)) {
        for (int64_t k = 0; k < p->gemm.k; k += part.k, chunk_terms += part.k) {
            part.k = (int32_t)tk_min(p->chunk, p->gemm.k - k);
            if (chunk_terms + part.k > p->chunk) {
                tk_add_to_long_sums(&totals, chunk, 0);
                chunk_terms = 0;
            }
            tk_gemm_run(&part, matrix_at(j, batch, TK_A, k), matrix_at(j, batch, TK_B, k), chunk,
                        chunk_terms > 0);
        }
    }
    tk_add_to_long_sums(&totals, chunk, 0);
    tk_finish_long_sums(&totals);
    store_sums(simd, p, c, totals.sums);
}

/* ---- The batch ---- */

static void run_results(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    const gemms *p = j->plan;
    tk_cursor batch;
    tk_core()->cursor_start(&batch, &p->product.nest, TK_BATCH, begin * p->terms);
    tk_enter_blas();
    for (int64_t result = begin; result < end; result++) {
        if (p->chunk > 0) {
            sum_in_chunks(j, &batch, tk_address(j->bindings, p->sums) + worker * worker_bytes(p));
        } else {
            for (int64_t term = 0; term < p->terms; term++) {
                tk_gemm_run(&p->gemm, matrix_at(j, &batch, TK_A, 0), matrix_at(j, &batch, TK_B, 0),
                            matrix_at(j, &batch, TK_C, 0), term > 0);
                (void)tk_cursor_next(&batch);
            }
        }
    }
    tk_leave_blas();
}

/* BLAS, and the wait for a turn in it, may reach cancellation points. */
static tensork_status run(const tk_action *action, const tk_bindings *bindings) {
    const tk_services *core = tk_core();
    const gemms *p = (const gemms *)action;
    const int cancellation = core->defer_cancellation();
    core->parallel_for(bindings->machine, p->workers,
                       core->nest_count(&p->product.nest, TK_BATCH) / p->terms, run_results,
                       &(job){p, bindings});
    core->restore_cancellation(cancellation);
    return TENSORK_OK;
}

static void describe(const tk_action *action, tk_text *text) {
    const tk_gemm *gemm = &((const gemms *)action)->gemm;
    tk_core()->print(text, "matrix products of %d x %d, with %d terms, by BLAS", (int)gemm->m,
                     (int)gemm->n, (int)gemm->k);
}

tensork_status tk_add_gemms(tk_call *call, const tk_product *product, const tk_gemm *gemm,
                            int64_t unfolded_k) {
    const tk_services *core = tk_core();
    gemms p = {{.run = run, .describe = describe}, *gemm, .terms = 1, .product = *product};
    tk_nest *nest = &p.product.nest;
    for (int32_t axis = TK_BATCH; axis < nest->rank; axis++) {
        if (nest->axes[axis].step[TK_C] == 0) {
            p.terms *= nest->axes[axis].length;
            core->nest_move_axis(nest, axis, TK_BATCH);
        }
    }
    const int64_t chunk = tk_max(unfolded_k, CHUNK_TERMS);
    p.chunk = tk_size_mul(p.terms, gemm->k) > chunk ? (int32_t)chunk : 0;

    const int64_t count = core->nest_count(nest, TK_BATCH);
    const int64_t operations = tk_size_mul((int64_t)gemm->m * gemm->n,
                                           (int64_t)gemm->k * (tk_is_complex(gemm->dtype) ? 4 : 1));
    const int32_t worthwhile = tk_workers_for(
        call->machine, tk_size_mul(count, operations / OPERATIONS_PER_BYTE + TK_CACHE_LINE));
    p.workers = (int32_t)tk_min(tk_min(worthwhile, tk_gemm_most_workers(gemm)), count / p.terms);
    if (p.chunk > 0)
        p.sums = core->borrow_scratch(call, TK_SCRATCH, tk_size_mul(worker_bytes(&p), p.workers));
    return core->add_action(call, &p.action, tk_nest_end(nest) - (char *)&p);
}

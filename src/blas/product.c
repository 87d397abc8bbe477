#include "blas/product.h"

/* Multiply-adds that take about as long as moving one byte. */
enum { OPERATIONS_PER_BYTE = 4 };

static int64_t rows_of(const tk_array *stack) {
    return stack->dims[stack->rank - 2];
}

static int64_t columns_of(const tk_array *stack) {
    return stack->dims[stack->rank - 1];
}

/* ---- What BLAS can take ---- */

static bool describe_matrix(const tk_array *stack, tk_matrix *matrix) {
    for (int32_t transposed = 0; transposed < 2; transposed++) {
        const int32_t inner = stack->rank - 1 - transposed, outer = stack->rank - 2 + transposed;
        const int64_t leading = stack->dims[outer] > 1 ? stack->strides[outer] : stack->dims[inner];
        if ((stack->dims[inner] == 1 || stack->strides[inner] == 1) &&
            leading >= stack->dims[inner] && leading <= INT32_MAX) {
            *matrix = (tk_matrix){(int32_t)leading, transposed, false};
            return true;
        }
    }
    return false;
}

/* Dense matrices in scratch; batch axes that are broadcast stay so. */
static tensork_status dense_stack_like(tensork_context *ctx, const tk_array *model,
                                       tk_array *result) {
    int64_t strides[TENSORK_MAX_RANK];
    for (int32_t axis = 0; axis < model->rank; axis++)
        strides[axis] = axis >= model->rank - 2 || model->strides[axis] != 0;
    const tk_array pattern = {NULL, model->dims, strides, model->rank, model->dtype};
    return tensork_private_services()->scratch_like(ctx, &pattern, result);
}

tensork_status tk_pack_for_blas(tensork_context *ctx, tk_array *stack) {
    tk_matrix matrix;
    if (describe_matrix(stack, &matrix))
        return TENSORK_OK;
    const tk_array source = *stack;
    TK_TRY(dense_stack_like(ctx, &source, stack));
    tensork_private_services()->copy_stored(ctx, stack, &source);
    return TENSORK_OK;
}

tensork_status tk_product_prepare(tensork_context *ctx, tk_product *product) {
    tk_matrix matrix;
    product->target = *product->c;
    if (describe_matrix(product->c, &matrix))
        return TENSORK_OK;
    return dense_stack_like(ctx, product->c, &product->target);
}

/* ---- The batch ---- */

enum { A, B, C, MATRICES };

typedef struct batch_axes {
    int32_t rank;
    int64_t count, lengths[TENSORK_MAX_RANK], steps[TENSORK_MAX_RANK][MATRICES];
} batch_axes;

typedef struct job {
    tk_gemm gemm;
    const tk_array *stacks[MATRICES];
    batch_axes kept, summed;
} job;

static void add_offsets(const batch_axes *axes, int64_t position, int64_t *offsets) {
    for (int32_t axis = axes->rank - 1; axis >= 0; axis--) {
        for (int i = 0; i < MATRICES; i++)
            offsets[i] += position % axes->lengths[axis] * axes->steps[axis][i];
        position /= axes->lengths[axis];
    }
}

static void run_results(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const job *j = arg;
    for (int64_t result = begin; result < end; result++) {
        for (int64_t term = 0; term < j->summed.count; term++) {
            int64_t offsets[MATRICES] = {0};
            add_offsets(&j->kept, result, offsets);
            add_offsets(&j->summed, term, offsets);
            tk_gemm_run(&j->gemm, j->stacks[A]->first + offsets[A],
                        j->stacks[B]->first + offsets[B], j->stacks[C]->first + offsets[C],
                        term > 0);
        }
    }
}

static void sort_batch_axes(const tk_product *product, job *j) {
    for (int32_t axis = 0; axis < product->batch_rank; axis++) {
        if (product->batch_dims[axis] == 1)
            continue;
        int64_t steps[MATRICES];
        for (int i = 0; i < MATRICES; i++) {
            const int32_t own = axis - (product->batch_rank - (j->stacks[i]->rank - 2));
            steps[i] = own >= 0 ? tk_step(j->stacks[i], own) : 0;
        }
        batch_axes *axes = steps[C] != 0 ? &j->kept : &j->summed;
        memcpy(axes->steps[axes->rank], steps, sizeof steps);
        axes->lengths[axes->rank++] = product->batch_dims[axis];
        axes->count *= product->batch_dims[axis];
    }
}

static tk_matrix matrix_of(tk_factor factor) {
    tk_matrix matrix = {0};
    (void)describe_matrix(factor.array, &matrix);
    matrix.is_transposed ^= factor.is_adjoint;
    matrix.is_conjugated = factor.is_adjoint;
    return matrix;
}

void tk_product_run(const tensork_context *ctx, const tk_product *product) {
    const tk_services *services = tensork_private_services();
    const tk_array *a = product->a.array, *target = &product->target;
    job j = {
        .gemm = {target->dtype, (int32_t)rows_of(target), (int32_t)columns_of(target),
                 (int32_t)(product->a.is_adjoint ? rows_of(a) : columns_of(a)),
                 matrix_of(product->a), matrix_of(product->b),
                 matrix_of((tk_factor){target, false})},
        .stacks = {a, product->b.array, target},
        .kept.count = 1,
        .summed.count = 1,
    };
    sort_batch_axes(product, &j);
    int32_t workers = 1;
    if (tk_gemm_suits_our_threads(&j.gemm)) {
        const int64_t operations = (int64_t)j.gemm.m * j.gemm.n * j.gemm.k
                                   << 2 * tk_is_complex(target->dtype);
        workers = services->workers_for(
            ctx, tk_size_mul(j.kept.count * j.summed.count,
                             operations / OPERATIONS_PER_BYTE + TK_CACHE_LINE));
    }
    services->parallel_for(ctx, workers, j.kept.count, run_results, &j);
    if (target->first != product->c->first)
        services->move(ctx, product->c, target);
}

/* numpy.matmul and its gradient: the shape rules, and the products that they come down to. */
#include "blas/product.h"

#include <tensork/matmul.h>

/* OUT is dout in the gradient. */
enum { X, Y, OUT, DX, DY };

typedef struct matmul {
    tk_call *call;
    int32_t batch_rank;
    int64_t batch_dims[TENSORK_MAX_RANK];
} matmul;

/* ---- Checking ---- */

static tensork_status check_dtypes(const matmul *m) {
    const tensork_dtype dtype = m->call->arrays[X].dtype;
    if (!tk_is_floating(dtype) || tk_is_half(dtype))
        return tk_core()->fail_dtype(m->call, X, "float32, float64, complex64 or complex128");
    for (int32_t i = Y; i < m->call->count; i++)
        if (tk_is_present(m->call, i) && m->call->arrays[i].dtype != dtype)
            return tk_core()->fail_dtype(m->call, i, tensork_dtype_name(dtype));
    return TENSORK_OK;
}

static tensork_status fail_shapes(const matmul *m, tensork_status status, const char *expected) {
    const tk_array *x = &m->call->arrays[X], *y = &m->call->arrays[Y];
    tk_core()->set_error(m->call->function, "x has shape %s and y %s, expected %s",
                         tk_core()->show_shape(x->rank, x->dims).text,
                         tk_core()->show_shape(y->rank, y->dims).text, expected);
    return status;
}

static tensork_status check_shapes(matmul *m) {
    const tk_array *x = &m->call->arrays[X], *y = &m->call->arrays[Y];
    if (x->rank == 0 || y->rank == 0)
        return fail_shapes(m, TENSORK_ERR_SHAPE, "ranks of at least 1");
    const int64_t rows = x->rank > 1 ? x->dims[x->rank - 2] : 1,
                  columns = y->rank > 1 ? y->dims[y->rank - 1] : 1;
    const int64_t inner = x->dims[x->rank - 1];
    if (inner != y->dims[y->rank > 1 ? y->rank - 2 : 0])
        return fail_shapes(m, TENSORK_ERR_SHAPE, "as many columns in x as rows in y");
    m->batch_rank = 0;
    for (const tk_array *factor = x; factor <= y; factor++)
        if (!tk_core()->broadcast_with(&m->batch_rank, m->batch_dims,
                                       (int32_t)tk_max(factor->rank - 2, 0), factor->dims))
            return fail_shapes(m, TENSORK_ERR_SHAPE, "batch axes that broadcast");

    int64_t dims[TENSORK_MAX_RANK];
    int32_t rank = m->batch_rank;
    memcpy(dims, m->batch_dims, (size_t)rank * sizeof *dims);
    if (x->rank > 1)
        dims[rank++] = rows;
    if (y->rank > 1)
        dims[rank++] = columns;
    TK_TRY(tk_core()->expect_shape(m->call, OUT, rank, dims));
    for (int32_t gradient = DX; gradient < m->call->count; gradient++) {
        const tk_array *input = &m->call->arrays[gradient - DX];
        if (tk_is_present(m->call, gradient))
            TK_TRY(tk_core()->expect_shape(m->call, gradient, input->rank, input->dims));
    }
    if (tk_max(tk_max(rows, columns), inner) > INT32_MAX && m->call->extents[OUT].count > 0)
        return fail_shapes(m, TENSORK_ERR_LIMIT,
                           "matrices with fewer than 2^31 rows and columns, as BLAS needs");
    return TENSORK_OK;
}

/* ---- Planning ---- */

/* An operand as its batch axes, and the two sides of its matrices. */
typedef struct stack {
    tk_array batch;
    int64_t lengths[2], steps[2];
} stack;

/* A vector gets its missing side of length 1: rows if x is the vector, columns if y is. */
static stack stack_of(const matmul *m, int32_t operand, bool is_transposed) {
    const bool lacks[] = {operand != Y && operand != DY && m->call->arrays[X].rank == 1,
                          operand != X && operand != DX && m->call->arrays[Y].rank == 1};
    stack s = {.batch = m->call->arrays[operand], .lengths = {1, 1}};
    for (int side = 1; side >= 0; side--) {
        if (!lacks[side]) {
            s.batch.rank--;
            s.lengths[side ^ is_transposed] = s.batch.dims[s.batch.rank];
            s.steps[side ^ is_transposed] = tk_step(&s.batch, s.batch.rank);
        }
    }
    return s;
}

/* out = x y; or dx = dout y^H; or dy = x^H dout. */
static tensork_status add_product(const matmul *m, int32_t result) {
    const stack a = stack_of(m, result == DX ? OUT : X, result == DY),
                b = stack_of(m, result == DY ? OUT : Y, result == DX),
                c = stack_of(m, result, false);
    const bool is_complex = tk_is_complex(c.batch.dtype);
    tk_product product = {
        .first = {a.batch.first, b.batch.first, c.batch.first},
        .dtype = c.batch.dtype,
        .is_conjugated = {result == DY && is_complex, result == DX && is_complex, false}};
    tk_nest *nest = &product.nest;
    tk_core()->nest_init(nest, m->batch_rank, m->batch_dims, TK_MATRICES,
                         (const tk_array *[]){&a.batch, &b.batch, &c.batch});
    memmove(nest->axes + TK_BATCH, nest->axes, (size_t)nest->rank * sizeof *nest->axes);
    nest->rank += TK_BATCH;
    nest->axes[TK_M] = (tk_axis){a.lengths[0], {[TK_A] = a.steps[0], [TK_C] = c.steps[0]}};
    nest->axes[TK_N] = (tk_axis){b.lengths[1], {[TK_B] = b.steps[1], [TK_C] = c.steps[1]}};
    nest->axes[TK_K] = (tk_axis){a.lengths[1], {[TK_A] = a.steps[1], [TK_B] = b.steps[0]}};
    return tk_add_blas_product(m->call, &product);
}

static tensork_status plan_matmul(tk_call *call) {
    matmul m = {.call = call};
    TK_TRY(check_dtypes(&m));
    TK_TRY(check_shapes(&m));
    /* With an empty factor, whatever elements an output has are sums of no terms. */
    const bool has_terms = call->extents[X].count > 0 && call->extents[Y].count > 0;
    if (has_terms)
        TK_TRY(tk_core()->isolate(call, TK_ANY_ORDER));
    for (int32_t i = call->inputs; i < call->count; i++)
        if (tk_is_present(call, i))
            TK_TRY(has_terms ? add_product(&m, i) : tk_core()->add_zeros(call, &call->arrays[i]));
    return TENSORK_OK;
}

static tensork_status perform(tensork_context *ctx, const tk_kernel *kernel,
                              const tensork_tensor *const *tensors) {
    TK_TRY(tk_check_version(kernel->name, "libtensork_blas"));
    return tk_core()->perform_on_any(ctx, kernel, tensors, NULL, NULL);
}

tensork_status tensork_matmul(tensork_context *ctx, const tensork_tensor *x,
                              const tensork_tensor *y, const tensork_tensor *out) {
    static const tk_kernel kernel = {__func__, &tk_xy_to_out, plan_matmul, .domain = TK_HOST_ONLY};
    return perform(ctx, &kernel, TK_TENSORS(x, y, out));
}

tensork_status tensork_matmul_grad(tensork_context *ctx, const tensork_tensor *x,
                                   const tensork_tensor *y, const tensork_tensor *dout,
                                   const tensork_tensor *dx, const tensork_tensor *dy) {
    static const tk_kernel kernel = {__func__, &tk_xy_dout_to_dx_dy, plan_matmul,
                                     .domain = TK_HOST_ONLY};
    return perform(ctx, &kernel, TK_TENSORS(x, y, dout, dx, dy));
}

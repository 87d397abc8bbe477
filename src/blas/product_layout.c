/* Turns a product's nest into as few calls as BLAS can take. */
#include "blas/product.h"

/* The axes of each matrix's rows and columns, and the matrix that lacks each axis. */
static const int sides_of[TK_MATRICES][2] = {{TK_M, TK_K}, {TK_K, TK_N}, {TK_M, TK_N}};
static const int matrix_without[TK_BATCH] = {TK_B, TK_A, TK_C};

/* ---- What BLAS can take ---- */

static bool describe(const tk_product *p, int matrix, bool is_transposed, tk_matrix *result) {
    const tk_axis *outer = &p->nest.axes[sides_of[matrix][is_transposed]],
                  *inner = &p->nest.axes[sides_of[matrix][!is_transposed]];
    const int64_t width = tk_width(p->dtype),
                  leading = outer->length > 1 ? outer->step[matrix] / width : inner->length;
    *result = (tk_matrix){(int32_t)leading, is_transposed, p->is_conjugated[matrix]};
    return (inner->length == 1 || inner->step[matrix] == width) && leading >= inner->length &&
           tk_max(leading, outer->length) <= INT32_MAX;
}

static bool suits_blas(const tk_product *p, int matrix) {
    tk_matrix unused;
    return describe(p, matrix, false, &unused) || describe(p, matrix, true, &unused);
}

static bool describe_factor(const tk_product *p, int matrix, bool c_is_transposed,
                            tk_matrix *result) {
    return describe(p, matrix, !c_is_transposed, result) ||
           (!p->is_conjugated[matrix] && describe(p, matrix, c_is_transposed, result));
}

static bool describe_gemm(const tk_product *p, tk_gemm *gemm) {
    const tk_axis *axes = p->nest.axes;
    *gemm = (tk_gemm){.dtype = p->dtype,
                      .m = (int32_t)axes[TK_M].length,
                      .n = (int32_t)axes[TK_N].length,
                      .k = (int32_t)axes[TK_K].length};
    for (int transposed = 0; transposed < 2; transposed++)
        if (describe(p, TK_C, transposed, &gemm->c) &&
            describe_factor(p, TK_A, transposed, &gemm->a) &&
            describe_factor(p, TK_B, transposed, &gemm->b))
            return true;
    return false;
}

/* ---- Staging ---- */

/* A matrix and the batch axes along which it moves, as an array. */
typedef struct stack {
    tk_shaped shaped;
    int32_t axes[TENSORK_MAX_RANK]; /* in the nest */
} stack;

/* The move from scratch to c that comes last, if BLAS cannot write c where it is. */
typedef struct unstaging {
    bool is_needed;
    stack given, dense;
} unstaging;

static const tk_array *stack_of(stack *s, const tk_product *p, int matrix, bool is_transposed) {
    const tk_nest *nest = &p->nest;
    tk_shaped *shaped = &s->shaped;
    int32_t rank = 0;
    for (int32_t axis = nest->rank - 1; axis >= TK_BATCH; axis--)
        if (nest->axes[axis].step[matrix] != 0)
            s->axes[rank++] = axis;
    s->axes[rank++] = sides_of[matrix][is_transposed];
    s->axes[rank++] = sides_of[matrix][!is_transposed];
    for (int32_t i = 0; i < rank; i++) {
        shaped->dims[i] = nest->axes[s->axes[i]].length;
        shaped->strides[i] = nest->axes[s->axes[i]].step[matrix] / tk_width(p->dtype);
    }
    shaped->array = (tk_array){p->first[matrix], shaped->dims, shaped->strides, rank, p->dtype};
    return &shaped->array;
}

/* Has the product use dense matrices in scratch instead of one operand's. */
static tensork_status stage(tk_call *call, tk_product *p, int matrix, bool is_transposed,
                            unstaging *of_c) {
    unstaging of_factor, *both = matrix == TK_C ? of_c : &of_factor;
    const tk_array *given = stack_of(&both->given, p, matrix, is_transposed);
    int64_t bytes = tk_width(p->dtype);
    for (int32_t i = given->rank - 1; i >= 0; i--) {
        p->nest.axes[both->given.axes[i]].step[matrix] = bytes;
        bytes *= given->dims[i];
    }
    p->first[matrix] = tk_core()->reserve(call, bytes);
    const tk_array *dense = stack_of(&both->dense, p, matrix, is_transposed);
    both->is_needed = true;
    return matrix == TK_C ? TENSORK_OK : tk_core()->add_move(call, dense, given);
}

static int64_t elements_of(const tk_product *p, int matrix) {
    stack s;
    const tk_array *array = stack_of(&s, p, matrix, false);
    return tk_count(array->rank, array->dims);
}

/* CBLAS conjugates a factor only while transposing it. This factor is stored in the same order as
 * c, so the smaller of the two is copied into the other order. */
static tensork_status turn_one(tk_call *call, tk_product *p, unstaging *of_c) {
    const int factor = p->is_conjugated[TK_A] ? TK_A : TK_B;
    const bool turns_c = !of_c->is_needed && elements_of(p, TK_C) < elements_of(p, factor);
    tk_matrix unused;
    return stage(call, p, turns_c ? TK_C : factor,
                 describe(p, turns_c ? factor : TK_C, false, &unused), of_c);
}

/* ---- Absorbing batch axes ---- */

static bool absorb(tk_product *p, int32_t axis, int side) {
    tk_axis *into = &p->nest.axes[side];
    const tk_axis before = *into, extra = p->nest.axes[axis];
    const bool is_inner = before.length == 1 || tk_continues(&p->nest, &extra, &before);
    if (extra.step[matrix_without[side]] != 0 ||
        (!is_inner && !tk_continues(&p->nest, &before, &extra)))
        return false;
    *into = is_inner ? extra : before;
    into->length = before.length * extra.length;
    if (!suits_blas(p, TK_A) || !suits_blas(p, TK_B) || !suits_blas(p, TK_C)) {
        *into = before;
        return false;
    }
    tk_core()->nest_move_axis(&p->nest, axis, p->nest.rank - 1);
    p->nest.rank--;
    return true;
}

static bool absorb_any(tk_product *p) {
    for (int32_t axis = TK_BATCH; axis < p->nest.rank; axis++)
        for (int side = TK_M; side < TK_BATCH; side++)
            if (absorb(p, axis, side))
                return true;
    return false;
}

tensork_status tk_add_blas_product(tk_call *call, const tk_product *product) {
    tk_product p = *product;
    unstaging of_c = {0};
    for (int matrix = TK_A; matrix < TK_MATRICES; matrix++)
        if (!suits_blas(&p, matrix))
            TK_TRY(stage(call, &p, matrix, false, &of_c));
    while (absorb_any(&p))
        continue;
    tk_gemm gemm;
    while (!describe_gemm(&p, &gemm))
        TK_TRY(turn_one(call, &p, &of_c));
    TK_TRY(tk_add_gemms(call, &p, &gemm, product->nest.axes[TK_K].length));
    return of_c.is_needed
               ? tk_core()->add_move(call, &of_c.given.shaped.array, &of_c.dense.shaped.array)
               : TENSORK_OK;
}

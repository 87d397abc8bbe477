/* Neighbouring elementwise calls of a recording run in one pass, and must give the bits that they
 * give one by one. */
#include "support/model.h"

#include <fenv.h>

enum { VARIABLES = 9, MOST_CALLS = 40, MOST_OPERANDS = 7, NONE = -1 };

/* ---- Random variables ---- */

/* A view of the storage of `owner`, which is the variable itself or an earlier one. */
typedef struct variable {
    tensork_tensor layout;
    int owner;
    bool is_temporary;
    int64_t elements; /* in its storage, if it is the owner */
} variable;

static tensork_dtype random_dtype(bool in_double) {
    if (one_in(7))
        return (tensork_dtype)random_between(TENSORK_BOOL, TENSORK_COMPLEX128);
    if (one_in(4))
        return in_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    return in_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
}

/* Dense, or with gaps, or reversed, and sometimes in another order. */
static variable random_owner(int index, shape s, bool in_double, bool is_dense) {
    variable v = {
        {.dtype = random_dtype(in_double), .rank = s.rank}, index, .is_temporary = one_in(4)};
    const bool is_broadcast = !v.is_temporary && one_in(4);
    int32_t order[TENSORK_MAX_RANK];
    random_permutation(s.rank, order);
    const bool is_permuted = !is_dense && one_in(8);
    v.elements = !is_dense && one_in(8) ? 2 : 1;
    for (int32_t i = s.rank - 1; i >= 0; i--) {
        const int32_t axis = is_permuted ? order[i] : i;
        v.layout.dims[axis] = is_broadcast && one_in(2) ? 1 : s.dims[axis];
        v.layout.strides[axis] = v.elements;
        if (!is_dense && one_in(8)) {
            v.layout.offset += (v.layout.dims[axis] - 1) * v.elements;
            v.layout.strides[axis] = -v.elements;
        }
        v.elements =
            v.elements * v.layout.dims[axis] + (!is_dense && one_in(3) ? random_between(1, 5) : 0);
    }
    v.elements += 1; /* for a view that is shifted */
    return v;
}

/* The same elements, or ones that overlap those in a way that must end a chain. */
static variable random_alias(variable v) {
    tensork_tensor *x = &v.layout;
    const int32_t axis = x->rank > 0 ? (int32_t)random_between(0, x->rank - 1) : NONE;
    switch (axis == NONE ? 0 : random_between(0, 4)) {
    case 0: x->offset++; break;
    case 1:
        x->offset += (x->dims[axis] - 1) * x->strides[axis];
        x->strides[axis] = -x->strides[axis];
        break;
    case 2: x->dims[axis] = 1; break;
    case 3:
        if (!is_complex(x->dtype))
            break;
        x->dtype = is_double(x->dtype) ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
        x->offset *= 2;
        for (int32_t i = 0; i < x->rank; i++)
            x->strides[i] *= 2;
        break;
    default: break;
    }
    return v;
}

static void draw_variables(variable *variables) {
    const shape s = one_in(40) ? SHAPE(random_between(20, 300), random_between(200, 400))
                               : random_shape(4, one_in(3) ? 6000 : 600);
    const bool in_double = one_in(3), is_dense = one_in(3), has_aliases = one_in(2);
    for (int i = 0; i < VARIABLES; i++) {
        const int other = i > 0 ? variables[random_between(0, i - 1)].owner : 0;
        variables[i] = i > 1 && has_aliases && one_in(3) ? random_alias(variables[other])
                                                         : random_owner(i, s, in_double, is_dense);
    }
}

/* With some of the values that send a formula down another path. */
static tensork_tensor random_storage(const variable *v, bool is_wild) {
    static const double special[] = {0,   -0.0, 1,    2,     3,        0.5, -1,
                                     3e5, 1e9,  3e38, -3e38, INFINITY, NAN};
    const tensork_tensor x = dense_tensor(v->layout.dtype, SHAPE(v->elements));
    for (int64_t at = random_between(0, 40); is_wild && at < v->elements;
         at += random_between(1, 200))
        set(&x, at, special[random_between(0, COUNT(special) - 1)]);
    return x;
}

static tensork_tensor view_of(const variable *v, const tensork_tensor *storages) {
    tensork_tensor x = storages[v->owner];
    if (x.dtype != v->layout.dtype)
        x = tensork_view_real(&x);
    x.offset += v->layout.offset;
    x.rank = v->layout.rank;
    memcpy(x.dims, v->layout.dims, sizeof x.dims);
    memcpy(x.strides, v->layout.strides, sizeof x.strides);
    return x;
}

/* ---- Random calls ---- */

typedef enum kind {
    COPY,
    FILL,
    UNARY,
    BINARY,
    WITH_NUMBER,
    LERP,
    LERP_BY_NUMBER,
    AXPBY,
    MUL,
    ACCUMULATE,
    UNARY_GRAD,
    BINARY_GRAD,
    WITH_NUMBER_GRAD,
    LERP_GRAD,
    TRANSPOSE,
    KINDS
} kind;

typedef struct call {
    kind kind;
    int32_t unary_op, binary_op;
    int operands[MOST_OPERANDS];
    double numbers[2];
} call;

static tensork_status make_call(tensork_context *ctx, const call *c, const tensork_tensor *views) {
    const tensork_tensor *t[MOST_OPERANDS];
    for (int i = 0; i < MOST_OPERANDS; i++)
        t[i] = c->operands[i] == NONE ? NULL : &views[c->operands[i]];
    const double a = c->numbers[0];
    switch (c->kind) {
    case COPY: return tensork_copy(ctx, t[0], t[1]);
    case FILL: return tensork_fill(ctx, 100 * a, t[0]);
    case UNARY: return tensork_unary(ctx, c->unary_op, t[0], t[1]);
    case BINARY: return tensork_binary(ctx, c->binary_op, t[0], t[1], t[2]);
    case WITH_NUMBER: return tensork_binary_scalar(ctx, c->binary_op, t[0], a, t[1]);
    case LERP: return tensork_lerp(ctx, t[0], t[1], t[2], t[3]);
    case LERP_BY_NUMBER: return tensork_lerp_scalar(ctx, t[0], t[1], a, t[2]);
    case AXPBY: return tensork_axpby(ctx, a, t[0], c->numbers[1], t[1], t[2]);
    case MUL: return tensork_mul(ctx, t[0], t[1], t[2]);
    case ACCUMULATE: return tensork_accumulate(ctx, t[0], t[1]);
    case UNARY_GRAD: return tensork_unary_grad(ctx, c->unary_op, t[0], t[1], t[2]);
    case BINARY_GRAD: return tensork_binary_grad(ctx, c->binary_op, t[0], t[1], t[2], t[3], t[4]);
    case WITH_NUMBER_GRAD:
        return tensork_binary_scalar_grad(ctx, c->binary_op, t[0], a, t[1], t[2]);
    case LERP_GRAD: return tensork_lerp_grad(ctx, t[0], t[1], t[2], t[3], t[4], t[5], t[6]);
    default: return tensork_transpose(ctx, t[0], 0, NULL, t[1]);
    }
}

/* A third of the inputs are the last result, as in real programs. */
static call random_call(int last_result, int *result) {
    static const int first_outputs[KINDS] = {1, 0, 1, 2, 1, 3, 2, 2, 2, 1, 2, 3, 2, 4, 1};
    static const double numbers[] = {1, -1, 2, 0.5, 0, 0.1};
    call c = {(kind)random_between(0, one_in(3) ? KINDS - 1 : MUL),
              .unary_op = (int32_t)random_between(TENSORK_OP_CONJ, TENSORK_OP_TANH),
              .binary_op = (int32_t)random_between(TENSORK_OP_ADD, one_in(2) ? TENSORK_OP_MIN
                                                                             : TENSORK_OP_GREATER)};
    for (int i = 0; i < 2; i++)
        c.numbers[i] = one_in(2) ? numbers[random_between(0, COUNT(numbers) - 1)] : random_real();
    const int first_output = first_outputs[c.kind];
    for (int i = 0; i < MOST_OPERANDS; i++) {
        c.operands[i] =
            i < first_output && one_in(3) ? last_result : (int)random_between(0, VARIABLES - 1);
        if (i >= first_output && (c.kind == BINARY_GRAD || c.kind == LERP_GRAD) && one_in(3))
            c.operands[i] = NONE;
    }
    *result = c.operands[first_output] == NONE ? last_result : c.operands[first_output];
    return c;
}

/* ---- The comparison ---- */

typedef struct world {
    tensork_tensor storages[VARIABLES], views[VARIABLES];
} world;

/* While the context records, the temporaries are real ones. They start as copies of `start`. */
static void open_world(world *w, const variable *variables, const tensork_tensor *start,
                       tensork_context *recorder) {
    for (int i = 0; i < VARIABLES; i++) {
        const variable *v = &variables[i];
        w->storages[i] = (tensork_tensor){0};
        if (v->owner == i && v->is_temporary && recorder) {
            w->storages[i] =
                tensork_temporary(recorder, v->layout.dtype, TENSORK_DIMS(v->elements));
        } else if (v->owner == i) {
            w->storages[i] = tensork_empty_like(NULL, &start[i]);
            memcpy(w->storages[i].data, element_at(&start[i], shape_of(&start[i]), 0),
                   (size_t)w->storages[i].nbytes);
        }
        w->views[i] = view_of(v, w->storages);
    }
}

static void close_world(world *w) {
    for (int i = 0; i < VARIABLES; i++)
        tensork_release(&w->storages[i]);
}

/* Only a temporary that has another view is set as a whole, so the others can live in one chain. */
static void set_temporaries(tensork_context *ctx, const world *w, const variable *variables,
                            const tensork_tensor *start) {
    for (int i = 0; i < VARIABLES; i++)
        if (variables[i].is_temporary && variables[i].owner != i)
            expect_ok(
                tensork_copy(ctx, &start[variables[i].owner], &w->storages[variables[i].owner]));
    for (int i = 0; i < VARIABLES; i++)
        if (variables[i].is_temporary && variables[i].owner == i)
            expect_ok(tensork_fill(ctx, 0.75, &w->views[i]));
}

/* The sign and the payload of a NaN are the CPU's choice. */
static void expect_same_bits(const tensork_tensor *found, const tensork_tensor *expected) {
    tensork_dtype part = found->dtype;
    if (is_complex(part))
        part = is_double(part) ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
    const size_t width = (size_t)width_of(part);
    for (size_t at = 0; at < (size_t)found->nbytes; at += width) {
        const char *a = (char *)found->data + at, *b = (char *)expected->data + at;
        if (memcmp(a, b, width) != 0 && !(isnan(decode(a, part)) && isnan(decode(b, part))))
            assert_memory_equal(a, b, width);
    }
}

static int count_chains(const tensork_plan *plan) {
    char text[8192];
    (void)tensork_plan_format(plan, text, sizeof text);
    int count = 0;
    for (const char *at = text; (at = strstr(at, "chain of")); at++)
        count++;
    return count;
}

static void run_with_poisoned_scratch(const tensork_plan *plan) {
    const size_t bytes = tensork_plan_scratch_size(plan);
    tensork_tensor scratch = tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS((int64_t)bytes));
    memset(scratch.data, 0xff, bytes);
    expect_ok(tensork_plan_run_arrays(plan, 0, NULL, scratch.data));
    tensork_release(&scratch);
}

static void random_chains_give_the_bits_of_their_calls(void **state) {
    int chains = 0;
    for (int round = 0; round < rounds(3000); round++) {
        start_case(round);
        tensork_context *ctx = random_context();
        variable variables[VARIABLES];
        draw_variables(variables);
        tensork_tensor start[VARIABLES] = {0};
        for (int i = 0; i < VARIABLES; i++)
            if (variables[i].owner == i)
                start[i] = random_storage(&variables[i], round % 2);

        world one_by_one, recorded;
        open_world(&one_by_one, variables, start, NULL);
        set_temporaries(ctx, &one_by_one, variables, start);
        call calls[MOST_CALLS];
        int count = 0, last_result = 0;
        const int wanted = (int)random_between(2, one_in(10) ? MOST_CALLS : 8);
        for (int tries = 0, result = 0; tries < 200 && count < wanted; tries++) {
            calls[count] = random_call(last_result, &result);
            if (make_call(ctx, &calls[count], one_by_one.views) == TENSORK_OK) {
                count++;
                last_result = result;
            }
        }

        expect_ok(tensork_record_begin(ctx));
        open_world(&recorded, variables, start, ctx);
        set_temporaries(ctx, &recorded, variables, start);
        for (int i = 0; i < count; i++)
            expect_ok(make_call(ctx, &calls[i], recorded.views));
        tensork_plan *plan = NULL;
        expect_ok(tensork_record_end(ctx, 0, NULL, &plan));
        chains += count_chains(plan);
        run_with_poisoned_scratch(plan);
        for (int i = 0; i < VARIABLES; i++) {
            if (variables[i].owner == i && !variables[i].is_temporary)
                expect_same_bits(&recorded.storages[i], &one_by_one.storages[i]);
            tensork_release(&start[i]);
        }
        tensork_plan_destroy(plan);
        close_world(&one_by_one);
        close_world(&recorded);
    }
    assert_true(chains >= rounds(3000) / 2);
}

/* ---- What joins ---- */

static tensork_plan *end_recording(tensork_context *ctx, const char *wanted) {
    tensork_plan *plan = NULL;
    expect_ok(tensork_record_end(ctx, 0, NULL, &plan));
    char text[1024];
    (void)tensork_plan_format(plan, text, sizeof text);
    if (!strstr(text, wanted))
        fail_msg("the plan lacks '%s':\n%s", wanted, text);
    return plan;
}

/* The output is large enough to be streamed, and starts within a cache line. */
static void a_large_chain_needs_only_tiles_for_its_temporaries(void **state) {
    const int64_t count = rounds(100) < 100 ? 300001 : 9000001;
    tensork_tensor x = tensork_empty(NULL, TENSORK_INT16, TENSORK_DIMS(count)),
                   whole = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(count + 3));
    const tensork_tensor out = tensork_view_slice(&whole, 0, 3, count + 3, 1);
    for (int64_t i = 0; i < count; i++)
        ((int16_t *)x.data)[i] = (int16_t)(i % 2039);
    for (int i = 0; i < context_count(); i++) {
        tensork_context *ctx = context_at(i);
        memset(whole.data, 0, (size_t)whole.nbytes);
        expect_ok(tensork_record_begin(ctx));
        const tensork_tensor a = tensork_temporary(ctx, TENSORK_FLOAT16, TENSORK_DIMS(count)),
                             b = tensork_temporary(ctx, TENSORK_FLOAT32, TENSORK_DIMS(count));
        expect_ok(tensork_copy(ctx, &x, &a) || tensork_mul(ctx, &a, &a, &b) ||
                  tensork_binary(ctx, TENSORK_OP_SUB, &b, &a, &out));
        tensork_plan *plan = end_recording(ctx, "chain of 3 calls");
        assert_true(tensork_plan_scratch_size(plan) <=
                    8192 * (size_t)context_value(ctx, TENSORK_OPT_THREADS));
        run_with_poisoned_scratch(plan);
        int64_t wrong = 0;
        for (int64_t at = 0; at < count; at++)
            wrong += ((float *)whole.data)[at + 3] != (float)(at % 2039 * (at % 2039 - 1));
        assert_int_equal(wrong, 0);
        tensork_plan_destroy(plan);
    }
    release_all(&x, &whole);
}

static void every_kind_of_operand_joins(void **state) {
    tensork_tensor pixels = dense_tensor(TENSORK_UINT8, SHAPE(50, 4)),
                   gains = dense_tensor(TENSORK_FLOAT16, SHAPE(3)),
                   turns = dense_tensor(TENSORK_COMPLEX64, SHAPE(50, 1)),
                   out = dense_tensor(TENSORK_INT16, SHAPE(50, 3));
    const tensork_tensor colours = tensork_view_slice(&pixels, 1, 0, 3, 1);
    expect_ok(tensork_record_begin(NULL));
    const tensork_tensor x = tensork_temporary(NULL, TENSORK_FLOAT32, TENSORK_DIMS(50, 3)),
                         z = tensork_temporary(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(50, 3));
    expect_ok(tensork_fill(NULL, 2, &z) || tensork_copy(NULL, &colours, &x) ||
              tensork_mul(NULL, &x, &gains, &x) || tensork_lerp(NULL, &z, &turns, &x, &z) ||
              tensork_unary(NULL, TENSORK_OP_ABS, &z, &x) ||
              tensork_unary_grad(NULL, TENSORK_OP_SQRT, &x, &x, &x) ||
              tensork_copy(NULL, &x, &out));
    tensork_plan_destroy(end_recording(NULL, "chain of 7 calls"));
    release_all(&pixels, &gains, &turns, &out);
}

/* Lanes past the end of a row, and a NaN in a maximum, must not raise what the calls would not. */
static void a_chain_raises_no_exception_of_its_own(void **state) {
#ifdef FE_INVALID
    for (int round = 0; round < rounds(200); round++) {
        start_case(round);
        tensork_context *ctx = random_context();
        const shape s = SHAPE(random_between(2, 400));
        tensork_tensor x = dense_tensor(one_in(2) ? TENSORK_FLOAT32 : TENSORK_FLOAT64, s),
                       out = tensork_empty_like(NULL, &x);
        expect_ok(tensork_arange(ctx, 2, 1, &x));
        set(&x, random_between(0, s.dims[0] - 1), NAN);
        expect_ok(tensork_record_begin(ctx));
        expect_ok(tensork_unary(ctx, TENSORK_OP_LOG, &x, &out) ||
                  tensork_binary(ctx, TENSORK_OP_DIV, &x, &out, &out) ||
                  tensork_binary_scalar(ctx, TENSORK_OP_MAX, &out, 1, &out));
        tensork_plan *plan = end_recording(ctx, "chain of 3 calls");
        (void)feclearexcept(FE_ALL_EXCEPT);
        run_with_poisoned_scratch(plan);
        assert_int_equal(fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW), 0);
        tensork_plan_destroy(plan);
        release_all(&x, &out);
    }
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_chains_give_the_bits_of_their_calls),
        cmocka_unit_test(a_large_chain_needs_only_tiles_for_its_temporaries),
        cmocka_unit_test(every_kind_of_operand_joins),
        cmocka_unit_test(a_chain_raises_no_exception_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

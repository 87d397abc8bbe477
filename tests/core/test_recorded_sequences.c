/* Random sequences of every kernel: a recorded plan must do what the calls do one by one. */
#include "support/catalogue.h"

/* All operands are views of a few small buffers of floats, so that they overlap in every way. */
enum { MOVING, OTHER_MOVING, STAYING, TEMPORARY, OTHER_TEMPORARY, BUFFERS };
enum { FLOATS = 1400, MOST_CALLS = 10 };

typedef struct step {
    const entry *kernel;
    int count;
    int buffers[MOST_OPERANDS]; /* -1 for indices */
    tensork_tensor layouts[MOST_OPERANDS];
} step;

static tensork_tensor random_layout(const tensork_tensor *like) {
    tensork_tensor x = *like;
    int32_t order[TENSORK_MAX_RANK];
    random_permutation(x.rank, order);
    const bool is_dense = one_in(2);
    int64_t span = 1, before = 0;
    for (int32_t i = x.rank - 1; i >= 0; i--) {
        const int32_t axis = is_dense ? i : order[i];
        x.strides[axis] = span + (!is_dense && i < x.rank - 1 && one_in(3));
        span = x.strides[axis] * x.dims[axis];
        if (!is_dense && one_in(4)) {
            before += (x.dims[axis] - 1) * x.strides[axis];
            x.strides[axis] = -x.strides[axis];
        }
    }
    const int64_t room = FLOATS * (int64_t)sizeof(float) / width_of(x.dtype) - span;
    x.offset = before + (one_in(2) ? 0 : random_between(0, room));
    return x;
}

static step random_step(void) {
    step s = {0};
    do
        s.kernel = &catalogue[random_between(0, catalogue_size - 1)];
    while (!is_recordable(s.kernel));
    operands o;
    make_operands(s.kernel, &o);
    s.count = o.count;
    for (int i = 0; i < o.count; i++) {
        s.buffers[i] =
            o.tensors[i].dtype == TENSORK_INT32 ? -1 : (int)random_between(0, BUFFERS - 1);
        s.layouts[i] = random_layout(&o.tensors[i]);
    }
    finish_operands(&o, TENSORK_ERR_ARGUMENT);
    return s;
}

static tensork_status take_step(tensork_context *ctx, const step *s,
                                const tensork_tensor *buffers) {
    static const int32_t indices[] = {0, -1, 2, 2, 1, -3};
    tensork_tensor tensors[MOST_OPERANDS];
    const tensork_tensor *pointers[MOST_OPERANDS];
    for (int i = 0; i < s->count; i++) {
        tensork_tensor *x = &tensors[i];
        pointers[i] = x;
        if (s->buffers[i] < 0) {
            *x = tensork_wrap_const(indices, sizeof indices, TENSORK_INT32, TENSORK_DIMS(6), NULL);
            continue;
        }
        *x = buffers[s->buffers[i]];
        if (is_complex(s->layouts[i].dtype))
            *x = tensork_view_as_complex(TENSORK_REF(tensork_view_reshape(x, TENSORK_DIMS(-1, 2))));
        x->offset = s->layouts[i].offset;
        x->rank = s->layouts[i].rank;
        memcpy(x->dims, s->layouts[i].dims, sizeof x->dims);
        memcpy(x->strides, s->layouts[i].strides, sizeof x->strides);
    }
    return s->kernel->call(ctx, pointers);
}

static tensork_tensor buffer_at(float *first) {
    return tensork_wrap(first, FLOATS * sizeof(float), TENSORK_FLOAT32, TENSORK_DIMS(FLOATS), NULL);
}

/* A temporary starts with unspecified values. One is set late, so that it may take the other's
 * place. */
static void set_temporary(tensork_context *ctx, const tensork_tensor *buffers, int which,
                          const step *s, bool *is_set) {
    for (int i = 0; i < s->count && !is_set[which]; i++) {
        if (s->buffers[i] == which) {
            expect_ok(tensork_copy(ctx, &buffers[which - TEMPORARY], &buffers[which]));
            is_set[which] = true;
        }
    }
}

/* Leaves out the steps that are refused, such as those whose outputs overlap. */
static int take_steps(tensork_context *ctx, step *steps, int count, const tensork_tensor *buffers) {
    bool is_set[BUFFERS] = {false};
    int taken = 0;
    for (int i = 0; i < count; i++) {
        set_temporary(ctx, buffers, TEMPORARY, &steps[i], is_set);
        set_temporary(ctx, buffers, OTHER_TEMPORARY, &steps[i], is_set);
        if (take_step(ctx, &steps[i], buffers) == TENSORK_OK)
            steps[taken++] = steps[i];
    }
    return taken;
}

/* BLAS may add in another order at another alignment. */
static bool has_matmul(const step *steps, int count) {
    for (int i = 0; i < count; i++)
        if (strstr(steps[i].kernel->name, "matmul"))
            return true;
    return false;
}

static void expect_same_bits(const float *found, const float *expected) {
    for (int i = 0; i < FLOATS; i++)
        if (!isnan(found[i]) || !isnan(expected[i]))
            assert_memory_equal(&found[i], &expected[i], sizeof(float));
}

static void a_plan_does_what_its_calls_do(void **state) {
    enum { PITCH = 1424 }; /* whole cache lines, with room to shift a buffer */
    static _Alignas(64) float start[BUFFERS][PITCH], expected[BUFFERS][PITCH],
        recorded[BUFFERS][PITCH], moved[2][PITCH];
    for (int round = 0; round < rounds(1500); round++) {
        start_case(round);
        tensork_context *ctx = random_context();
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN));
        step steps[MOST_CALLS];
        int count = (int)random_between(1, MOST_CALLS);
        for (int i = 0; i < count; i++)
            steps[i] = random_step();
        tensork_tensor buffers[BUFFERS];
        for (int i = 0; i < BUFFERS; i++) {
            for (int at = 0; at < FLOATS; at++)
                start[i][at] = (float)(1 + random_real() / 2);
            buffers[i] = buffer_at(expected[i]);
        }
        count = take_steps(ctx, steps, count, buffers);
        memcpy(expected, start, sizeof start);
        assert_int_equal(take_steps(ctx, steps, count, buffers), count);

        memcpy(recorded, start, sizeof start);
        expect_ok(tensork_record_begin(ctx));
        for (int i = 0; i < BUFFERS; i++)
            buffers[i] = i < TEMPORARY
                             ? buffer_at(recorded[i])
                             : tensork_temporary(ctx, TENSORK_FLOAT32, TENSORK_DIMS(FLOATS));
        assert_int_equal(take_steps(ctx, steps, count, buffers), count);
        tensork_plan *plan = NULL;
        expect_ok(tensork_record_end(
            ctx, 2, (const tensork_tensor *[]){&buffers[MOVING], &buffers[OTHER_MOVING]}, &plan));
        assert_memory_equal(recorded, start, sizeof start);

        void *arrays[2];
        for (int i = 0; i < 2; i++)
            arrays[i] = memcpy(moved[i] + (has_matmul(steps, count) ? 0 : random_between(0, 15)),
                               start[i], FLOATS * sizeof(float));
        const size_t bytes = tensork_plan_scratch_size(plan);
        tensork_tensor scratch = tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS((int64_t)bytes));
        memset(scratch.data, 0xff, bytes);
        expect_ok(one_in(2) ? tensork_plan_run_arrays(plan, 2, arrays, scratch.data)
                            : tensork_plan_run(plan, arrays[0], arrays[1],
                                               one_in(2) ? scratch.data : NULL));
        for (int i = 0; i < 2; i++) {
            expect_same_bits(arrays[i], expected[i]);
            assert_memory_equal(recorded[i], start[i], sizeof *start);
        }
        expect_same_bits(recorded[STAYING], expected[STAYING]);
        tensork_release(&scratch);
        tensork_plan_destroy(plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_does_what_its_calls_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

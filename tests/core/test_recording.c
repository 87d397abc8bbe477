/* The rules of recording: what is refused, what is kept alive, and what memory it takes. */
#include "support/catalogue.h"
#include "support/heap.h"

#define ARRAYS(...)                                                                                \
    (int)(sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *)), (const tensork_tensor *[]) {    \
        __VA_ARGS__                                                                                \
    }

static tensork_tensor floats_at(float *first, int64_t count) {
    return tensork_wrap(first, (size_t)count * sizeof(float), TENSORK_FLOAT32, TENSORK_DIMS(count),
                        NULL);
}

static tensork_tensor temporary_of(tensork_context *ctx, int64_t count) {
    return tensork_temporary(ctx, TENSORK_FLOAT32, TENSORK_DIMS(count));
}

static void expect_end(tensork_context *ctx, tensork_status status) {
    tensork_plan *plan = (tensork_plan *)&status;
    expect_status(tensork_record_end(ctx, 0, NULL, &plan), status);
    assert_true((plan != NULL) == (status == TENSORK_OK));
    tensork_plan_destroy(plan);
}

/* ---- While recording ---- */

static void numbers_are_recorded_by_value_and_nothing_runs(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(3), 1, 2, 3),
                   gain = TENSOR(TENSORK_FLOAT32, (shape){0}, 1);
    expect_ok(tensork_mul(NULL, &x, &gain, &x)); /* a kept plan must not run either */
    const uint64_t writes = tensork_write_count(&x);
    expect_ok(tensork_record_begin(NULL));
    tensork_tensor t = temporary_of(NULL, 3);
    expect_ok(tensork_arange(NULL, 10, 10, &t));
    expect_ok(tensork_axpby(NULL, 2, &x, 3, &t, &x));
    expect_ok(tensork_fill(NULL, 4, &t));
    expect_ok(tensork_binary_scalar(NULL, TENSORK_OP_ADD, &t, 8, &t));
    expect_ok(tensork_lerp_scalar(NULL, &x, &t, 0.5, &x));
    expect_ok(tensork_mul(NULL, &x, &gain, &x));
    tensork_tensor zeros = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(2));
    expect_values(&zeros, 0, 0, 0);
    tensork_plan *plan = NULL;
    expect_ok(tensork_record_end(NULL, 0, NULL, &plan));
    expect_values(&x, 0, 1, 2, 3);
    set(&gain, 0, -1);
    expect_ok(tensork_plan_run_arrays(plan, 0, NULL, NULL));
    expect_values(&x, 0, -22, -38, -54);
    assert_int_equal(tensork_write_count(&x), writes);
    tensork_plan_destroy(plan);
    release_all(&x, &gain, &zeros, &t);
}

static void what_cannot_wait_is_refused_and_remembered(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(3));
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    for (int kind = 0; kind < 8; kind++) {
        expect_ok(tensork_record_begin(ctx));
        tensork_status status;
        switch (kind) {
        case 0: status = tensork_dot(ctx, &x, &x, &(double){0}); break;
        case 1: status = tensork_clone(ctx, &x).status; break;
        case 2: status = tensork_npy_save(ctx, &x, NOWHERE); break;
        case 3: status = tensork_copy_plan(ctx, &x, &x, &(tensork_plan *){NULL}); break;
        case 4: status = tensork_context_set(ctx, TENSORK_OPT_THREADS, 1); break;
        case 5: status = tensork_context_set_scheduler(ctx, NULL, NULL); break;
        case 6: status = tensork_context_trim(ctx); break;
        default: status = tensork_record_begin(ctx);
        }
        expect_status(status, TENSORK_ERR_UNSUPPORTED);
        expect_end(ctx, TENSORK_ERR_UNSUPPORTED);
    }
    expect_end(ctx, TENSORK_ERR_ARGUMENT);
    expect_status(temporary_of(ctx, 1).status, TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_record_begin(ctx));
    expect_end(ctx, TENSORK_OK);
    tensork_context_destroy(ctx);
    tensork_release(&x);
}

static bool takes_a_context(const entry *e) {
    return !strstr(e->name, "view") && !strstr(e->name, "retain") && !strstr(e->name, "broadcast");
}

static void the_end_repeats_the_first_failure_of_any_call(void **state) {
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        if (!takes_a_context(e))
            continue;
        operands o;
        make_operands(e, &o);
        tensork_tensor bad = o.tensors[0];
        bad.nbytes = 1;
        o.pointers[0] = &bad;
        expect_ok(tensork_record_begin(NULL));
        expect_status(e->call(NULL, o.pointers), TENSORK_ERR_LAYOUT);
        expect_status(temporary_of(NULL, -1).status, TENSORK_ERR_SHAPE);
        expect_end(NULL, TENSORK_ERR_LAYOUT);
        expect_message(e->name);
        finish_operands(&o, TENSORK_ERR_LAYOUT);
    }
}

static void a_temporary_serves_only_its_own_recording(void **state) {
    tensork_context *other = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &other));
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        operands o;
        make_operands(e, &o);
        const int which = (int)random_between(0, o.count - 1);
        const tensork_tensor *like = &o.tensors[which];
        expect_ok(tensork_record_begin(NULL));
        const tensork_tensor t = tensork_temporary(NULL, like->dtype, like->rank, like->dims);
        o.pointers[which] = &t;
        assert_null(tensork_data(&t));
        assert_int_equal(tensork_numel(&t), tensork_numel(like));
        assert_true(tensork_is_contiguous(&t));
        const bool needs_only_shape = strstr(e->name, "view") || strstr(e->name, "broadcast") ||
                                      strstr(e->name, "empty_like");
        const tensork_status elsewhere = needs_only_shape ? TENSORK_OK : TENSORK_ERR_ARGUMENT;
        expect_status(e->call(other, o.pointers), elsewhere);
        if (is_recordable(e))
            expect_ok(e->call(NULL, o.pointers));
        expect_end(NULL, TENSORK_OK);
        expect_status(e->call(NULL, o.pointers), elsewhere);
        if (is_recordable(e)) { /* the new temporary has the old one's number and size */
            expect_ok(tensork_record_begin(NULL));
            expect_ok(tensork_temporary(NULL, like->dtype, like->rank, like->dims).status);
            expect_status(e->call(NULL, o.pointers), TENSORK_ERR_ARGUMENT);
            expect_end(NULL, TENSORK_ERR_ARGUMENT);
        }
        finish_operands(&o, TENSORK_ERR_ARGUMENT);
    }
    tensork_context_destroy(other);
}

static void a_temporary_cannot_be_stretched_or_listed(void **state) {
    expect_ok(tensork_record_begin(NULL));
    tensork_tensor t = temporary_of(NULL, 4), longer = t;
    longer.dims[0] = 5;
    expect_status(tensork_fill(NULL, 0, &longer), TENSORK_ERR_LAYOUT);
    longer.nbytes *= 2;
    expect_status(tensork_fill(NULL, 0, &longer), TENSORK_ERR_ARGUMENT);
    expect_end(NULL, TENSORK_ERR_LAYOUT);

    expect_ok(tensork_record_begin(NULL));
    t = temporary_of(NULL, 4);
    expect_status(tensork_record_end(NULL, ARRAYS(&t), &(tensork_plan *){NULL}),
                  TENSORK_ERR_ARGUMENT);

    expect_ok(tensork_record_begin(NULL));
    for (int i = 0; i < 40; i++) {
        t = temporary_of(NULL, (int64_t)(PTRDIFF_MAX / 4) - i);
        (void)tensork_arange(NULL, 0, 1, TENSORK_REF(tensork_view_slice(&t, 0, -2, INT64_MAX, 1)));
    }
    expect_end(NULL, TENSORK_ERR_MEMORY);
}

/* ---- Arrays ---- */

static void the_list_of_arrays_is_checked(void **state) {
    float memory[40] = {0};
    tensork_tensor parts[17];
    const tensork_tensor *list[17];
    void *addresses[17];
    for (int64_t i = 0; i < 17; i++) {
        parts[i] = floats_at(memory + 2 * i, 2);
        list[i] = &parts[i];
        addresses[i] = memory + 32 - 2 * i;
    }
    tensork_plan *plan = NULL;
    for (int count = 17; count >= 16; count--) {
        expect_ok(tensork_record_begin(NULL));
        for (int i = 0; i < count; i++)
            expect_ok(tensork_fill(NULL, i, &parts[i]));
        expect_status(tensork_record_end(NULL, count, list, &plan),
                      count == 16 ? TENSORK_OK : TENSORK_ERR_LIMIT);
    }
    expect_status(tensork_plan_run_arrays(plan, 15, addresses, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_plan_run_arrays(plan, 16, NULL, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_plan_run(plan, memory, memory + 2, NULL), TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_plan_run_arrays(plan, 16, addresses, NULL));
    for (int i = 0; i < 16; i++)
        assert_true(memory[33 - 2 * i] == (float)i);
    tensork_plan_destroy(plan);

    expect_ok(tensork_record_begin(NULL));
    expect_ok(tensork_fill(NULL, 0, TENSORK_REF(floats_at(memory + 1, 2))));
    expect_status(tensork_record_end(NULL, 2, list, &plan), TENSORK_ERR_OVERLAP);
    expect_message("out of recorded call 1, tensork_fill");
}

static bool meet(const float *a, const float *b, int length) {
    return a < b + length && b < a + length;
}

/* The plan reads arrays 0 and 1 and some staying operands, and writes array 2 and one more. */
static void a_run_keeps_the_recorded_overlaps(void **state) {
    enum { LENGTH = 4, ROOM = 60, STAYING = 4 };
    for (int round = 0; round < rounds(400); round++) {
        start_case(round);
        float memory[ROOM + 6 * LENGTH] = {0}, *recorded[3], *staying[STAYING];
        tensork_tensor t[3];
        for (int i = 0; i < 3; i++) {
            recorded[i] = memory + ROOM + LENGTH + random_between(0, 4 * LENGTH);
            t[i] = floats_at(recorded[i], LENGTH);
        }
        expect_ok(tensork_record_begin(NULL));
        expect_ok(tensork_mul(NULL, &t[0], &t[1], &t[2]));
        for (int i = 0; i < STAYING; i++) {
            staying[i] = memory + random_between(0, ROOM - LENGTH);
            expect_ok(tensork_unary(NULL, TENSORK_OP_ABS,
                                    TENSORK_REF(floats_at(staying[i], LENGTH)),
                                    TENSORK_REF(floats_at(staying[0], LENGTH))));
        }
        tensork_plan *plan = NULL;
        expect_ok(tensork_record_end(NULL, ARRAYS(&t[0], &t[1], &t[2]), &plan));
        for (int run = 0; run < 50; run++) {
            const int64_t shift = random_between(0, ROOM);
            float *at[3];
            bool is_written[3], is_allowed = true;
            for (int i = 0; i < 3; i++) {
                at[i] = recorded[i] - (one_in(3) ? random_between(0, ROOM) : shift);
                is_written[i] = meet(recorded[i], recorded[2], LENGTH);
                for (int j = 0; j < i; j++)
                    if (is_written[i] || is_written[j])
                        is_allowed &= meet(recorded[i], recorded[j], LENGTH)
                                          ? at[i] - at[j] == recorded[i] - recorded[j]
                                          : !meet(at[i], at[j], LENGTH);
                for (int j = 0; j < (is_written[i] ? STAYING : 1); j++)
                    is_allowed &= !meet(at[i], staying[j], LENGTH);
            }
            expect_status(tensork_plan_run_arrays(plan, 3, (void *[]){at[0], at[1], at[2]}, NULL),
                          is_allowed ? TENSORK_OK : TENSORK_ERR_OVERLAP);
        }
        tensork_plan_destroy(plan);
    }
}

static void the_operands_within_an_array_stay_aligned(void **state) {
    _Alignas(8) char memory[64] = {0};
    const tensork_tensor bytes =
                             tensork_wrap(memory + 3, 16, TENSORK_UINT8, TENSORK_DIMS(16), NULL),
                         number = tensork_wrap(memory + 8, 8, TENSORK_FLOAT64, 0, NULL, NULL),
                         none = floats_at(NULL, 0);
    expect_ok(tensork_record_begin(NULL));
    expect_ok(tensork_fill(NULL, 2.5, &number));
    tensork_plan *plan = NULL;
    expect_ok(tensork_record_end(NULL, ARRAYS(&bytes, &none), &plan));
    expect_status(tensork_plan_run(plan, memory + 16, NULL, NULL), TENSORK_ERR_LAYOUT);
    expect_status(tensork_plan_run(plan, NULL, NULL, NULL), TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_plan_run(plan, memory + 19, NULL, NULL));
    expect_close(decode(memory + 24, TENSORK_FLOAT64), 2.5, 0);
    tensork_plan_destroy(plan);
}

static void a_bad_index_ends_the_run_there(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(2), 1, 2), y = tensork_clone(NULL, &x),
                   indices = TENSOR(TENSORK_INT32, SHAPE(2), 0, 2);
    expect_ok(tensork_record_begin(NULL));
    expect_ok(tensork_fill(NULL, 7, &x));
    expect_ok(tensork_take(NULL, &x, 0, &indices, &y));
    expect_ok(tensork_fill(NULL, 8, &x));
    tensork_plan *plan = NULL;
    expect_ok(tensork_record_end(NULL, 0, NULL, &plan));
    expect_status(tensork_plan_run_arrays(plan, 0, NULL, NULL), TENSORK_ERR_ARGUMENT);
    expect_message("indices[1] is 2");
    expect_values(&x, 0, 7, 7);
    expect_values(&y, 0, 1, 2);
    tensork_plan_destroy(plan);
    release_all(&x, &y, &indices);
}

/* ---- Memory ---- */

static void count_call(void *calls) {
    ++*(int *)calls;
}

static void a_plan_keeps_only_the_storage_that_stays(void **state) {
    for (int is_dropped = 0; is_dropped < 2; is_dropped++) {
        float memory[2][4] = {{1, 2, 3, 4}}, out[4];
        int freed[2] = {0};
        heap h = {0};
        tensork_context *ctx = context_with_threads_on(&h, 1);
        tensork_tensor t[2];
        for (int i = 0; i < 2; i++)
            t[i] = tensork_adopt(ctx, TENSORK_REF(floats_at(memory[i], 4)), count_call, &freed[i]);
        expect_ok(tensork_record_begin(ctx));
        expect_ok(tensork_copy(ctx, &t[0], &t[1]));
        tensork_release(&t[0]);
        tensork_plan *plan = NULL;
        if (!is_dropped)
            expect_ok(tensork_record_end(ctx, ARRAYS(&t[1]), &plan));
        tensork_release(&t[1]);
        tensork_context_destroy(ctx);
        assert_true(freed[0] == is_dropped && freed[1] == 1);
        if (plan) {
            expect_ok(tensork_plan_run_arrays(plan, 1, (void *[]){out}, NULL));
            assert_memory_equal(out, memory[0], sizeof out);
        }
        tensork_plan_destroy(plan);
        assert_true(freed[0] == 1 && h.live_bytes == 0);
    }
}

static tensork_status record_thrice(tensork_context *ctx, const entry *e, const operands *o,
                                    tensork_plan **plan) {
    const tensork_status status = tensork_record_begin(ctx);
    if (status != TENSORK_OK)
        return status;
    for (int call = 0; call < 3; call++) {
        for (int i = 0; i < 5; i++)
            (void)tensork_fill(ctx, 0, TENSORK_REF(temporary_of(ctx, 100)));
        (void)e->call(ctx, o->pointers);
    }
    return tensork_record_end(ctx, 1, o->pointers, plan);
}

static void every_kernel_records_through_each_refusal_and_runs_without_memory(void **state) {
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        if (!is_recordable(e))
            continue;
        operands o;
        make_operands(e, &o);
        heap h = {0};
        tensork_plan *plan = NULL;
        for (int64_t failing = 1; !plan; failing++) {
            assert_int_equal(h.live_bytes, 0);
            tensork_context *ctx = context_with_threads_on(&h, 1);
            h.failing_request = h.requests + failing;
            const tensork_status status = record_thrice(ctx, e, &o, &plan);
            expect_status(status,
                          h.requests >= h.failing_request ? TENSORK_ERR_MEMORY : TENSORK_OK);
            h.failing_request = 0;
            tensork_context_destroy(ctx);
        }
        char text[8192];
        assert_true(tensork_plan_format(plan, text, sizeof text) < sizeof text);
        assert_non_null(strstr(text, e->name));
        tensork_tensor scratch = tensork_empty(
            NULL, TENSORK_UINT8, TENSORK_DIMS((int64_t)tensork_plan_scratch_size(plan)));
        const int64_t requests = h.requests;
        const size_t in_use = system_heap_in_use();
        expect_ok(
            tensork_plan_run_arrays(plan, 1, (void *[]){tensork_data(o.tensors)}, scratch.data));
        assert_true(h.requests == requests &&
                    (strstr(e->name, "matmul") || system_heap_in_use() == in_use));
        tensork_plan_destroy(plan);
        assert_int_equal(h.live_bytes, 0);
        tensork_release(&scratch);
        finish_operands(&o, TENSORK_OK);
    }
}

/* Each temporary holds a value of its own, which is added to a total at the end of its life. */
static void temporaries_share_scratch_but_never_while_alive(void **state) {
    enum { MOST_ALIVE = 40, LONGEST = 700 };
    for (int round = 0; round < 3; round++) {
        start_case(round);
        const int calls = round == 0 ? rounds(100000) : 1000;
        heap h = {0};
        tensork_context *ctx = context_with_threads_on(&h, 1);
        tensork_tensor total = tensork_zeros(NULL, TENSORK_FLOAT64, TENSORK_DIMS(LONGEST)),
                       alive[MOST_ALIVE] = {{0}};
        double values[MOST_ALIVE] = {0}, expected[LONGEST] = {0};
        expect_ok(tensork_record_begin(ctx));
        for (int call = 0; call < calls; call++) {
            const int64_t slot = random_between(0, MOST_ALIVE - 1);
            tensork_tensor *t = &alive[slot];
            if (!t->dtype) {
                *t = temporary_of(ctx, random_between(1, one_in(2) ? 40 : LONGEST));
                expect_ok(tensork_arange(ctx, values[slot] = call, 0, t));
                continue;
            }
            expect_ok(tensork_accumulate(
                ctx, t, TENSORK_REF(tensork_view_slice(&total, 0, 0, t->dims[0], 1))));
            for (int64_t i = 0; i < t->dims[0]; i++)
                expected[i] += values[slot];
            tensork_release(t);
        }
        tensork_plan *plan = NULL;
        expect_ok(tensork_record_end(ctx, 0, NULL, &plan));
        assert_true(tensork_plan_scratch_size(plan) < MOST_ALIVE * LONGEST * sizeof(float) * 2 / 3);
        assert_true(h.peak_bytes < 100000 + 2500 * (int64_t)calls);
        expect_ok(tensork_plan_run_arrays(plan, 0, NULL, NULL));
        assert_memory_equal(total.data, expected, sizeof expected);
        tensork_plan_destroy(plan);
        tensork_context_destroy(ctx);
        tensork_release(&total);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_recorded_by_value_and_nothing_runs),
        cmocka_unit_test(what_cannot_wait_is_refused_and_remembered),
        cmocka_unit_test(the_end_repeats_the_first_failure_of_any_call),
        cmocka_unit_test(a_temporary_serves_only_its_own_recording),
        cmocka_unit_test(a_temporary_cannot_be_stretched_or_listed),
        cmocka_unit_test(the_list_of_arrays_is_checked),
        cmocka_unit_test(a_run_keeps_the_recorded_overlaps),
        cmocka_unit_test(the_operands_within_an_array_stay_aligned),
        cmocka_unit_test(a_bad_index_ends_the_run_there),
        cmocka_unit_test(a_plan_keeps_only_the_storage_that_stays),
        cmocka_unit_test(every_kernel_records_through_each_refusal_and_runs_without_memory),
        cmocka_unit_test(temporaries_share_scratch_but_never_while_alive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

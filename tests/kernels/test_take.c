/* The edges of take. The model test has its layouts and dtypes. */
#include "support/model.h"

static void a_bad_index_is_refused_before_any_write(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT32, SHAPE(3), 5, 6, 7),
                   indices = TENSOR(TENSORK_INT64, SHAPE(3), -3, 2, 0),
                   out = TENSOR(TENSORK_FLOAT32, SHAPE(3), 1, 1, 1);
    const int64_t bad[] = {INT64_MIN, INT64_MAX, -4, 3};
    for (int i = 0; i < COUNT(bad); i++) {
        *(int64_t *)element_at(&indices, SHAPE(3), 2) = bad[i];
        expect_status(tensork_take_grad(NULL, &x, 0, &indices, &out), TENSORK_ERR_ARGUMENT);
        expect_status(tensork_take(NULL, &x, 0, &indices, &out), TENSORK_ERR_ARGUMENT);
        expect_values(&out, 0, 1, 1, 1);
    }
    expect_message("tensork_take: indices[2] is 3, expected at least -3 and below 3");
    set(&indices, 2, -1);
    expect_status(
        tensork_take(NULL, TENSORK_REF(tensork_view_slice(&x, 0, 0, 0, 1)), 0, &indices, &out),
        TENSORK_ERR_ARGUMENT);
    expect_status(tensork_take(NULL, &x, 1, &indices, &out), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_take(NULL, &x, 0, &x, &out), TENSORK_ERR_DTYPE);
    expect_status(tensork_take(NULL, &x, 0, &indices, &indices), TENSORK_ERR_DTYPE);
    expect_status(tensork_take_grad(NULL, &indices, 0, &indices, &indices), TENSORK_ERR_DTYPE);
    expect_status(tensork_take(NULL, &x, 0,
                               TENSORK_REF(tensork_view_reshape(&indices, TENSORK_DIMS(3, 1))),
                               &out),
                  TENSORK_ERR_SHAPE);
    expect_ok(tensork_take_grad(NULL, &x, 0, &indices, &out));
    expect_values(&out, 0, 5, 0, 13);
    release_all(&x, &indices, &out);
}

static void a_bad_index_is_found_anywhere_in_a_long_list(void **state) {
    enum { LENGTH = 75 };
    for (int round = 0; round < 8 * LENGTH; round++) {
        tensork_tensor x = dense_tensor(TENSORK_UINT8, SHAPE(5)),
                       out = dense_tensor(TENSORK_UINT8, SHAPE(LENGTH)),
                       indices =
                           dense_tensor(round & 1 ? TENSORK_INT32 : TENSORK_INT64, SHAPE(LENGTH));
        for (int i = 0; i < LENGTH; i++)
            set(&indices, i, round & 2 ? i % 5 : i % 10 - 5);
        expect_ok(tensork_take(NULL, &x, 0, &indices, &out));
        set(&indices, round / 8, round & 4 ? 5 : -6);
        expect_status(tensork_take(NULL, &x, 0, &indices, &out), TENSORK_ERR_ARGUMENT);
        release_all(&x, &out, &indices);
    }
}

/* The second call of each pair has the plan of the first, and one negative index. */
static void long_lines_are_taken_with_indices_of_either_sign(void **state) {
    enum { LIMIT = 50, LENGTH = 2500 };
    const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32, TENSORK_FLOAT64};
    for (int round = 0; round < 2 * COUNT(dtypes); round++) {
        tensork_tensor x = dense_tensor(dtypes[round / 2], SHAPE(2, LIMIT)),
                       out = dense_tensor(dtypes[round / 2], SHAPE(2, LENGTH)),
                       indices =
                           dense_tensor(round % 2 ? TENSORK_INT32 : TENSORK_INT64, SHAPE(LENGTH));
        for (int i = 0; i < 2 * LIMIT; i++)
            set(&x, i, i + 1);
        for (int wraps = 0; wraps < 2; wraps++) {
            for (int i = 0; i < LENGTH; i++)
                set(&indices, i, (7 * i + wraps) % LIMIT - (wraps && i == 1500 ? LIMIT : 0));
            expect_ok(tensork_take(NULL, &x, 1, &indices, &out));
            for (int i = 0; i < 2 * LENGTH; i++)
                assert_int_equal((int)get(&out, i),
                                 1 + i / LENGTH * LIMIT + (7 * (i % LENGTH) + wraps) % LIMIT);
        }
        release_all(&x, &out, &indices);
    }
}

static void the_indices_may_be_the_output(void **state) {
    tensork_tensor order = TENSOR(TENSORK_INT32, SHAPE(4), 1, 2, 3, 0);
    expect_ok(tensork_take(NULL, &order, 0, &order, &order));
    expect_values(&order, 0, 2, 3, 0, 1);
    tensork_release(&order);
}

static void many_repeats_add_up_accurately(void **state) {
    enum { REPEATS = 100000 };
    for (tensork_dtype dtype = TENSORK_FLOAT32; dtype <= TENSORK_FLOAT64; dtype++) {
        tensork_tensor tenth = TENSOR(dtype, SHAPE(1), 0.1),
                       one = TENSOR(TENSORK_INT32, SHAPE(1), 1), dx = dense_tensor(dtype, SHAPE(2));
        expect_ok(tensork_take_grad(
            NULL, TENSORK_REF(tensork_view_broadcast(&tenth, TENSORK_DIMS(REPEATS))), 0,
            TENSORK_REF(tensork_view_broadcast(&one, TENSORK_DIMS(REPEATS))), &dx));
        expect_values(&dx, 0, 0, rounded(get(&tenth, 0) * REPEATS, dtype));
        release_all(&tenth, &one, &dx);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_index_is_refused_before_any_write),
        cmocka_unit_test(a_bad_index_is_found_anywhere_in_a_long_list),
        cmocka_unit_test(long_lines_are_taken_with_indices_of_either_sign),
        cmocka_unit_test(the_indices_may_be_the_output),
        cmocka_unit_test(many_repeats_add_up_accurately),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

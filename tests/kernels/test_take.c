/* The edges of take. The model test has its layouts and dtypes. */
#include "support/heap.h"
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

/* A sanitizer sees any word that reaches past the source, which has no room to spare. */
static void pixels_are_taken_without_touching_their_neighbours(void **state) {
    for (int round = 0; round < rounds(200); round++) {
        start_case(round);
        const int64_t lines = random_between(1, 3), limit = random_between(1, 40),
                      width = random_between(1, 17), count = random_between(60, 200);
        uint8_t *bytes = allocate((size_t)(lines * limit * width));
        const tensork_tensor x = tensork_wrap(bytes, (size_t)(lines * limit * width), TENSORK_UINT8,
                                              TENSORK_DIMS(lines, limit, width), NULL);
        tensork_tensor out = dense_tensor(TENSORK_UINT8, SHAPE(lines, count, width)),
                       indices =
                           dense_tensor(one_in(2) ? TENSORK_INT32 : TENSORK_INT64, SHAPE(count));
        randomise(&x);
        for (int64_t i = 0; i < count; i++)
            set(&indices, i, (double)random_between(round % 2 ? -limit : 0, limit - 1));
        char *before = snapshot(&out);
        expect_ok(tensork_take(random_context(), &x, 1, &indices, &out));
        expect_only_elements_changed(&out, before);
        for (int64_t at = 0; at < lines * count * width; at++) {
            const int64_t position = ((int64_t)get(&indices, at / width % count) + limit) % limit;
            assert_int_equal((int)get(&out, at),
                             bytes[(at / width / count * limit + position) * width + at % width]);
        }
        release_all(&out, &indices);
        free(bytes);
    }
}

static void a_gradient_into_a_large_table_needs_scratch_only_for_its_rows(void **state) {
    for (int round = 0; round < rounds(24); round++) {
        start_case(round);
        const tensork_dtype dtype =
            (tensork_dtype)random_between(TENSORK_FLOAT16, TENSORK_COMPLEX128);
        const int64_t items = random_between(1, 2), limit = random_between(8000, 12000),
                      width = random_between(1, 5), count = random_between(1, 40);
        tensork_tensor dout = scattered_tensor(dtype, SHAPE(items, count, width)),
                       dx = scattered_tensor(dtype, SHAPE(items, limit, width)),
                       indices = scattered_tensor(TENSORK_INT32, SHAPE(count));
        for (int64_t i = 0; i < count; i++)
            set(&indices, i,
                (double)(one_in(2) ? random_between(-3, 2) : random_between(-limit, limit - 1)));
        value *expected = allocate((size_t)(items * limit * width) * sizeof *expected);
        for (int64_t at = 0; at < items * count * width; at++) {
            const int64_t position = ((int64_t)get(&indices, at / width % count) + limit) % limit;
            expected[(at / width / count * limit + position) * width + at % width] +=
                get(&dout, at);
        }
        heap h = {0};
        tensork_context *ctx = context_with_threads_on(&h, 1);
        expect_ok(tensork_take_grad(ctx, &dout, 1, &indices, &dx));
        assert_true(h.peak_bytes < 60000);
        check_values(&dx, expected, items * limit * width, 8 * epsilon_of(dtype), __FILE__,
                     __LINE__);
        tensork_context_destroy(ctx);
        free(expected);
        release_all(&dout, &dx, &indices);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_index_is_refused_before_any_write),
        cmocka_unit_test(a_bad_index_is_found_anywhere_in_a_long_list),
        cmocka_unit_test(long_lines_are_taken_with_indices_of_either_sign),
        cmocka_unit_test(the_indices_may_be_the_output),
        cmocka_unit_test(many_repeats_add_up_accurately),
        cmocka_unit_test(pixels_are_taken_without_touching_their_neighbours),
        cmocka_unit_test(a_gradient_into_a_large_table_needs_scratch_only_for_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

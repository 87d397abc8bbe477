#include "support/model.h"

#include <pthread.h>
#include <stdatomic.h>

static shape with_axes(shape s, int64_t rows, int64_t columns) {
    if (rows >= 0)
        s.dims[s.rank++] = rows;
    if (columns >= 0)
        s.dims[s.rank++] = columns;
    return s;
}

static shape common_shape(shape a, shape b) {
    shape wider = a.rank > b.rank ? a : b;
    const shape other = a.rank > b.rank ? b : a;
    for (int32_t axis = 0; axis < other.rank; axis++)
        if (other.dims[axis] != 1)
            wider.dims[wider.rank - other.rank + axis] = other.dims[axis];
    return wider;
}

/* Makes dense matrices column-major. */
static void store_transposed(tensork_tensor *x) {
    int64_t *strides = x->strides + x->rank - 2, *dims = x->dims + x->rank - 2;
    if (strides[1] == 1 && strides[0] == dims[1]) {
        strides[0] = 1;
        strides[1] = dims[0];
    }
}

/* Sums each term of the product, and of both gradients, by index. */
static void check_product(tensork_dtype dtype, shape x_batch, shape y_batch, int64_t m, int64_t k,
                          int64_t n) {
    const shape batch = common_shape(x_batch, y_batch);
    const shape shapes[] = {with_axes(batch, m, n), with_axes(x_batch, m, k),
                            with_axes(y_batch, k, n)};
    const int64_t rows = llabs(m), columns = llabs(n); /* -1 stands for a vector's missing axis */
    const bool is_dense = one_in(2);                   /* so that batches fold */
    tensork_tensor in[3], out[3];
    value *given[3], *expected[3];
    char *before[3];
    for (int i = 0; i < 3; i++) {
        in[i] = (is_dense ? dense_tensor : scattered_tensor)(dtype, shapes[i]);
        if (shapes[i].rank > 0 && one_in(8))
            in[i].strides[random_between(0, shapes[i].rank - 1)] = 0;
        out[i] = (is_dense ? dense_tensor : scattered_tensor)(dtype, shapes[i]);
        if (shapes[i].rank > 1 && one_in(4)) {
            store_transposed(&in[i]);
            store_transposed(&out[i]);
        }
        for (int64_t at = 0; at < count_of(shapes[i]); at++)
            set(&out[i], at, NAN);
        given[i] = values_of(&in[i]);
        expected[i] = allocate((size_t)count_of(shapes[i]) * sizeof(value));
        before[i] = snapshot(&out[i]);
    }
    for (int64_t term = 0; term < count_of(batch) * rows * k * columns; term++) {
        const int64_t j = term % columns, l = term / columns % k, i = term / columns / k % rows,
                      b = term / columns / k / rows;
        const int64_t at_out = (b * rows + i) * columns + j,
                      at_x = (broadcast_position(x_batch, batch, b) * rows + i) * k + l;
        const int64_t at_y = (broadcast_position(y_batch, batch, b) * k + l) * columns + j;
        expected[0][at_out] += given[1][at_x] * given[2][at_y];
        expected[1][at_x] += given[0][at_out] * conj(given[2][at_y]);
        expected[2][at_y] += conj(given[1][at_x]) * given[0][at_out];
    }
    expect_ok(tensork_matmul(random_context(), &in[1], &in[2], &out[0]));
    const bool together = one_in(2);
    expect_ok(tensork_matmul_grad(random_context(), &in[1], &in[2], &in[0], &out[1],
                                  together ? &out[2] : NULL));
    expect_ok(tensork_matmul_grad(random_context(), &in[1], &in[2], &in[0], NULL,
                                  together ? NULL : &out[2]));
    for (int i = 0; i < 3; i++) {
        const int64_t count = count_of(shapes[i]),
                      terms = count ? count_of(batch) * rows * k * columns / count : 0;
        check_values(&out[i], expected[i], count, 32 * epsilon_of(dtype) * (double)terms, __FILE__,
                     __LINE__);
        expect_only_elements_changed(&out[i], before[i]);
        free(given[i]);
        free(expected[i]);
        release_all(&in[i], &out[i]);
    }
}

static void random_products_and_gradients(void **state) {
    for (int round = 0; round < rounds(3000); round++) {
        start_case(round);
        shape batch = random_shape(3, 12);
        batch.dims[0] *= !one_in(20);
        const bool x_is_vector = one_in(5), y_is_vector = one_in(5);
        const int64_t low = !one_in(10), m = x_is_vector ? -1 : random_between(low, 7),
                      n = y_is_vector ? -1 : random_between(low, 7);
        check_product((tensork_dtype)random_between(TENSORK_FLOAT32, TENSORK_COMPLEX128),
                      x_is_vector ? (shape){0} : random_broadcast_source(batch),
                      y_is_vector ? (shape){0} : random_broadcast_source(batch), m,
                      random_between(low, 7), n);
    }
}

static void batches_on_our_threads_and_large_products_on_openblas(void **state) {
    for (int round = 0; round < rounds(6); round++) {
        start_case(round);
        check_product(TENSORK_COMPLEX64, SHAPE(2, 72), round % 2 ? SHAPE(72) : SHAPE(2, 72), 20, 32,
                      32);
        check_product(TENSORK_FLOAT64, SHAPE(1), SHAPE(2), 100, 90, 80);
    }
}

static void long_sums_over_batches(void **state) {
    for (int round = 0; round < rounds(200); round++) {
        start_case(round);
        const shape batch =
            SHAPE(random_between(1, 30), random_between(1, 3), random_between(1, 30));
        check_product((tensork_dtype)random_between(TENSORK_FLOAT32, TENSORK_COMPLEX128),
                      random_broadcast_source(batch), random_broadcast_source(batch),
                      random_between(1, 4), random_between(1, 4), random_between(1, 4));
    }
}

/* With the rows of each pair reversed, the batch does not fold into one product. */
static void a_shared_operands_gradient_does_not_stall(void **state) {
    const int64_t pairs = 5000 * (int64_t)rounds(100);
    for (int round = 0; round < 4; round++) {
        const tensork_dtype dtype = round % 2 ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
        tensork_tensor x = tensork_empty(NULL, dtype, TENSORK_DIMS(pairs, 2, 1, 4)),
                       dout = tensork_empty_like(NULL, &x), w = dense_tensor(dtype, SHAPE(4, 4));
        expect_ok(tensork_fill(NULL, 0.1, &x) | tensork_fill(NULL, 1, &dout));
        const tensork_tensor given =
            round < 2 ? x : tensork_view_slice(&x, 1, INT64_MAX, INT64_MIN, -1);
        expect_ok(tensork_matmul_grad(NULL, &given, &w, &dout, NULL, &w));
        const double sum = 0.2 * (double)pairs;
        for (int i = 0; i < 16; i++)
            expect_close(get(&w, i), sum, 32 * epsilon_of(dtype) * sum);
        release_all(&x, &dout, &w);
    }
}

static atomic_int failures;

static void *multiply_on_many_threads(void *threads) {
    const int64_t count = threads ? 600 : 8;
    tensork_tensor x = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(count, 64, 64)),
                   out = tensork_empty_like(NULL, &x);
    double squares = 0;
    failures += tensork_context_set(NULL, TENSORK_OPT_THREADS, threads ? 256 : 1) ||
                tensork_fill(NULL, 0.125, &x) || tensork_matmul(NULL, &x, &x, &out) ||
                tensork_dot(NULL, &out, &out, &squares) || squares != (double)count * 64 * 64;
    release_all(&x, &out);
    return NULL;
}

static void any_number_of_threads_may_multiply(void **state) {
    pthread_t threads[200];
    for (int i = 0; i < COUNT(threads); i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, multiply_on_many_threads, i ? NULL : threads), 0);
    for (int i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(failures, 0);
}

static void a_matrix_squared_in_place(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT64, SHAPE(2, 2), 1, 2, 3, 4);
    expect_ok(tensork_matmul(NULL, &x, &x, &x));
    expect_values(&x, 0, 7, 10, 15, 22);
    tensork_release(&x);
}

static void wrong_operands_are_refused(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(2, 3, 3)),
                   y = dense_tensor(TENSORK_FLOAT32, SHAPE(4, 3, 3));
    tensork_tensor half = dense_tensor(TENSORK_FLOAT16, SHAPE(2, 3, 3)),
                   single = dense_tensor(TENSORK_FLOAT32, (shape){0});
    const tensork_tensor narrow = tensork_view_slice(&x, 2, 0, 2, 1),
                         endless = tensork_view_broadcast(&single, TENSORK_DIMS(INT64_C(1) << 31));
    expect_status(tensork_matmul(NULL, &half, &half, &half), TENSORK_ERR_DTYPE);
    expect_status(tensork_matmul(NULL, &x, &x, &half), TENSORK_ERR_DTYPE);
    expect_status(tensork_matmul(NULL, &single, &x, &x), TENSORK_ERR_SHAPE);
    expect_status(tensork_matmul(NULL, &narrow, &x, &x), TENSORK_ERR_SHAPE);
    expect_status(tensork_matmul(NULL, &x, &y, &y), TENSORK_ERR_SHAPE);
    expect_status(tensork_matmul(NULL, &x, &x, &y), TENSORK_ERR_SHAPE);
    expect_message("tensork_matmul: out has shape [4, 3, 3], expected [2, 3, 3]");
    expect_status(tensork_matmul_grad(NULL, &x, &x, &x, &y, NULL), TENSORK_ERR_SHAPE);
    expect_status(tensork_matmul(NULL, &endless, &endless, &single), TENSORK_ERR_LIMIT);
    release_all(&x, &y, &half, &single);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_products_and_gradients),
        cmocka_unit_test(batches_on_our_threads_and_large_products_on_openblas),
        cmocka_unit_test(long_sums_over_batches),
        cmocka_unit_test(a_shared_operands_gradient_does_not_stall),
        cmocka_unit_test(any_number_of_threads_may_multiply),
        cmocka_unit_test(a_matrix_squared_in_place),
        cmocka_unit_test(wrong_operands_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

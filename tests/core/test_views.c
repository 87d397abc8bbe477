#include "support/model.h"

/* A view, and enough about it to say which index of its base each of its own stands for. */
typedef struct view_case {
    tensork_tensor view;
    shape expected;
    int32_t axis, other, order[TENSORK_MAX_RANK];
    int64_t first, step;
    enum { SLICE, SELECT, TRANSPOSE, DIAGONAL, UNFOLD, RESHAPE, BROADCAST } kind;
} view_case;

static shape without_axes(shape s, int32_t a, int32_t b) {
    shape rest = {0};
    for (int32_t axis = 0; axis < s.rank; axis++)
        if (axis != a && axis != b)
            rest.dims[rest.rank++] = s.dims[axis];
    return rest;
}

static void take_slice(const tensork_tensor *x, view_case *c) {
    const int64_t n = x->dims[c->axis], start = random_between(-n - 2, n + 2),
                  stop = random_between(-n - 2, n + 2);
    const int64_t from = start < 0 ? start + n : start, to = stop < 0 ? stop + n : stop;
    c->step = one_in(2) ? random_between(1, 3) : -random_between(1, 3);
    c->first = c->step > 0 ? (from < 0 ? 0 : from) : (from >= n ? n - 1 : from);
    c->expected.dims[c->axis] = 0;
    for (int64_t i = c->first; i >= 0 && i < n && (c->step > 0 ? i < to : i > to); i += c->step)
        c->expected.dims[c->axis]++;
    c->view = tensork_view_slice(x, c->axis - x->rank, start, stop, c->step);
}

static void take_diagonal(const tensork_tensor *x, view_case *c) {
    c->first = random_between(-3, 3);
    c->expected = without_axes(c->expected, c->axis, c->other);
    for (int64_t row = 0; row < x->dims[c->axis]; row++)
        c->expected.dims[c->expected.rank] +=
            row + c->first >= 0 && row + c->first < x->dims[c->other];
    c->expected.rank++;
    c->view = tensork_view_diagonal(x, c->first, c->axis, c->other);
}

static void take_reshape(const tensork_tensor *x, view_case *c) {
    int64_t rest = count_of(c->expected);
    c->expected = (shape){0};
    for (int i = 0; i < 4; i++) {
        const int64_t factor = random_between(1, 4);
        if (rest % factor == 0)
            rest /= c->expected.dims[c->expected.rank++] = factor;
    }
    shape asked = c->expected;
    c->expected.dims[c->expected.rank++] = rest;
    asked.dims[asked.rank++] = -1;
    c->view = tensork_view_reshape(x, asked.rank, asked.dims);
}

static view_case random_view(const tensork_tensor *x) {
    view_case c = {.expected = shape_of(x), .kind = (int)random_between(SLICE, BROADCAST)};
    random_permutation(x->rank, c.order);
    c.axis = c.order[0];
    c.other = c.order[1];
    const int64_t n = x->dims[c.axis];
    if (c.kind == SLICE && x->rank > 0) {
        take_slice(x, &c);
    } else if (c.kind == SELECT && x->rank > 0 && n > 0) {
        c.first = random_between(0, n - 1);
        c.expected = without_axes(c.expected, c.axis, -1);
        c.view = tensork_view_select(x, c.axis, one_in(2) ? c.first : c.first - n);
    } else if (c.kind == DIAGONAL && x->rank > 1) {
        take_diagonal(x, &c);
    } else if (c.kind == UNFOLD && x->rank > 0) {
        const int64_t size = random_between(0, n);
        c.step = random_between(1, 3);
        c.expected.dims[c.axis] = (n - size) / c.step + 1;
        c.expected.dims[c.expected.rank++] = size;
        c.view = tensork_view_unfold(x, c.axis, size, c.step);
    } else if (c.kind == RESHAPE) {
        take_reshape(x, &c);
    } else if (c.kind == BROADCAST) {
        c.expected = (shape){x->rank + 1, {2}};
        for (int32_t axis = 0; axis < x->rank; axis++)
            c.expected.dims[axis + 1] = x->dims[axis] == 1 ? 3 : x->dims[axis];
        c.view = tensork_view_broadcast(x, c.expected.rank, c.expected.dims);
    } else {
        c.kind = TRANSPOSE;
        for (int32_t i = 0; i < x->rank; i++)
            c.expected.dims[i] = x->dims[c.order[i]];
        c.view = tensork_view_transpose(x, x->rank, c.order);
    }
    return c;
}

static int64_t base_position(const view_case *c, shape base, int64_t position) {
    if (c->kind == RESHAPE || c->kind == BROADCAST)
        return c->kind == RESHAPE ? position : broadcast_position(base, c->expected, position);
    int64_t own[TENSORK_MAX_RANK] = {0}, index[TENSORK_MAX_RANK] = {0}, result = 0;
    for (int32_t axis = c->expected.rank - 1; axis >= 0; position /= c->expected.dims[axis--])
        own[axis] = position % c->expected.dims[axis];
    const int64_t last = c->expected.rank > 0 ? own[c->expected.rank - 1] : 0;
    for (int32_t axis = 0, next = 0; axis < base.rank; axis++) {
        if (c->kind == TRANSPOSE)
            index[c->order[axis]] = own[axis];
        else if (c->kind == DIAGONAL && (axis == c->axis || axis == c->other))
            index[axis] = last + ((axis == c->other) == (c->first > 0) ? llabs(c->first) : 0);
        else if (axis == c->axis)
            index[axis] = c->kind == SELECT
                              ? c->first
                              : own[next++] * c->step + (c->kind == SLICE ? c->first : last);
        else
            index[axis] = own[next++];
    }
    for (int32_t axis = 0; axis < base.rank; axis++)
        result = result * base.dims[axis] + index[axis];
    return result;
}

/* A reshape is a view if the addresses, in row-major order, are linear in the new indices. */
static bool has_view(const tensork_tensor *x, shape target) {
    const shape own = shape_of(x);
    for (int64_t i = 0; i < count_of(own); i++) {
        int64_t offset = 0, unit = 1;
        for (int32_t axis = target.rank - 1; axis >= 0; unit *= target.dims[axis--])
            if (target.dims[axis] > 1)
                offset += i / unit % target.dims[axis] *
                          (element_at(x, own, unit) - element_at(x, own, 0));
        if (element_at(x, own, i) - element_at(x, own, 0) != offset)
            return false;
    }
    return true;
}

static void chains_reach_the_right_elements(void **state) {
    for (int round = 0; round < rounds(10000); round++) {
        start_case(round);
        tensork_tensor base = dense_tensor(TENSORK_INT16, random_shape(4, 200)), x = base;
        bool is_writable = true;
        for (int depth = 0; depth < 5 && x.rank < 8 && count_of(shape_of(&x)) < 5000; depth++) {
            const view_case c = random_view(&x);
            const bool exists = c.kind != RESHAPE || has_view(&x, c.expected);
            expect_status(c.view.status, exists ? TENSORK_OK : TENSORK_ERR_LAYOUT);
            if (!exists)
                continue;
            assert_int_equal(c.view.rank, c.expected.rank);
            assert_memory_equal(c.view.dims, c.expected.dims,
                                (size_t)c.view.rank * sizeof(int64_t));
            assert_true(c.view.holder == base.holder && c.view.flags == 0);
            for (int64_t i = 0; i < count_of(c.expected); i++)
                assert_ptr_equal(element_at(&c.view, c.expected, i),
                                 element_at(&x, shape_of(&x), base_position(&c, shape_of(&x), i)));
            x = c.view;
            is_writable &= c.kind != UNFOLD && c.kind != BROADCAST;
            if (is_writable)
                expect_ok(tensork_fill(NULL, 1, &x));
        }
        tensork_release(&base);
    }
}

static void diagonals_past_the_edge_are_empty(void **state) {
    double numbers[15];
    for (int i = 0; i < 15; i++)
        numbers[i] = i;
    const tensork_tensor x =
        tensork_wrap(numbers, sizeof numbers, TENSORK_FLOAT64, TENSORK_DIMS(3, 5), NULL);
    const tensork_tensor upper = tensork_view_diagonal(&x, 3, 0, 1),
                         lower = tensork_view_diagonal(&x, -2, 0, 1);
    expect_values(&upper, 0, 3, 9);
    expect_values(&lower, 0, 10);
    const int64_t beyond[] = {5, -3, INT64_C(1) << 31, INT64_MAX, INT64_MIN};
    for (int i = 0; i < COUNT(beyond); i++) {
        const tensork_tensor none = tensork_view_diagonal(&x, beyond[i], 0, 1);
        expect_ok(tensork_fill(NULL, 0, &none));
        assert_true(none.rank == 1 && none.dims[0] == 0);
    }
}

static void slices_take_the_extremes_of_int64(void **state) {
    tensork_tensor x = TENSOR(TENSORK_INT8, SHAPE(3), 1, 2, 3);
    const tensork_tensor reversed = tensork_view_slice(&x, 0, INT64_MAX, INT64_MIN, -1);
    const tensork_tensor first = tensork_view_slice(&x, 0, INT64_MIN, INT64_MAX, INT64_MAX);
    const tensork_tensor last = tensork_view_slice(&x, 0, INT64_MAX, INT64_MIN, INT64_MIN);
    expect_values(&reversed, 0, 3, 2, 1);
    expect_values(&first, 0, 1);
    expect_values(&last, 0, 3);
    tensork_release(&x);
}

static void parts_of_complex_numbers_stay_read_only(void **state) {
    const float parts[] = {1, 2, 3, 4, 5, 6};
    const tensork_tensor x = tensork_wrap_const(parts, sizeof parts, TENSORK_COMPLEX64,
                                                TENSORK_DIMS(3), (int64_t[]){-1});
    const tensork_tensor re = tensork_view_real(&x), im = tensork_view_imag(&x);
    expect_values(&re, 0, 5, 3, 1);
    expect_values(&im, 0, 6, 4, 2);
    expect_status(tensork_fill(NULL, 0, &im), TENSORK_ERR_READONLY);
    expect_status(tensork_view_real(&re).status, TENSORK_ERR_DTYPE);
}

static void bad_arguments_are_named(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(2, 3));
    tensork_tensor full =
        dense_tensor(TENSORK_FLOAT32, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1));
    const tensork_tensor row = tensork_view_select(&x, 0, 0),
                         none = tensork_view_slice(&x, 0, 0, 0, 1);
    expect_status(tensork_view_diagonal(&row, 0, 0, 1).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_view_diagonal(&x, 0, 1, -1).status, TENSORK_ERR_ARGUMENT);
    expect_message("tensork_view_diagonal: axis2 repeats axis 1");
    expect_status(tensork_view_transpose(&x, TENSORK_AXES(0)).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_view_transpose(&x, TENSORK_AXES(0, 2)).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_view_transpose(&x, 2, NULL).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_view_slice(&x, 0, 0, 1, 0).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_view_select(&x, 1, -4).status, TENSORK_ERR_ARGUMENT);
    expect_message("index is -4, expected one in [-3, 3)");
    expect_status(tensork_view_broadcast(&x, TENSORK_DIMS(3, 3)).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_view_broadcast(&x, TENSORK_DIMS(INT64_MAX, 2, 3)).status,
                  TENSORK_ERR_LIMIT);
    expect_status(tensork_view_reshape(&x, TENSORK_DIMS(4, -1)).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_view_reshape(&x, TENSORK_DIMS(-1, -1)).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_view_reshape(&none, TENSORK_DIMS(0, -1)).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_view_reshape(&x, 17, x.dims).status, TENSORK_ERR_LIMIT);
    expect_status(tensork_view_unfold(&x, 1, 4, 1).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_view_unfold(&x, 1, 2, 0).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_view_unfold(&full, 0, 1, 1).status, TENSORK_ERR_LIMIT);
    release_all(&x, &full);
}

static void complex_numbers_are_pairs(void **state) {
    const float parts[] = {1, 2, 3, 4, 5, 6, 7, 8};
    const tensork_tensor x = tensork_wrap_const(parts, sizeof parts, TENSORK_COMPLEX64,
                                                TENSORK_DIMS(2, 2), (int64_t[]){1, -2}),
                         pairs = tensork_view_as_real(&x), back = tensork_view_as_complex(&pairs);
    assert_true(pairs.rank == 3 && pairs.dims[2] == 2 && back.rank == 2);
    expect_values(&pairs, 0, 5, 6, 1, 2, 7, 8, 3, 4);
    expect_values(&back, 0, 5 + 6 * I, 1 + 2 * I, 7 + 8 * I, 3 + 4 * I);
    expect_status(tensork_fill(NULL, 0, &pairs), TENSORK_ERR_READONLY);
    expect_status(tensork_view_as_real(&pairs).status, TENSORK_ERR_DTYPE);
    expect_status(tensork_view_as_complex(&x).status, TENSORK_ERR_DTYPE);

    static const struct {
        int64_t dims[2], strides[2], offset;
        tensork_status status;
    } cases[] = {{{2, 3}, {4, 1}, 0, TENSORK_ERR_SHAPE},  {{2, 2}, {4, 2}, 0, TENSORK_ERR_LAYOUT},
                 {{2, 2}, {3, 1}, 0, TENSORK_ERR_LAYOUT}, {{2, 2}, {2, 1}, 1, TENSORK_ERR_LAYOUT},
                 {{1, 2}, {3, 1}, 2, TENSORK_OK},         {{0, 2}, {0, 0}, 0, TENSORK_OK},
                 {{0, 2}, {3, 5}, 1, TENSORK_OK}};
    for (int i = 0; i < COUNT(cases); i++) {
        tensork_tensor reals = tensork_wrap_const(parts, sizeof parts, TENSORK_FLOAT32, 2,
                                                  cases[i].dims, cases[i].strides);
        reals.offset = cases[i].offset;
        expect_status(tensork_view_as_complex(&reals).status, cases[i].status);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_reach_the_right_elements),
        cmocka_unit_test(diagonals_past_the_edge_are_empty),
        cmocka_unit_test(slices_take_the_extremes_of_int64),
        cmocka_unit_test(parts_of_complex_numbers_stay_read_only),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(complex_numbers_are_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

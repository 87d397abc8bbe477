/* Conversions value by value, and layout changes bit by bit. */
#include "support/heap.h"
#include "support/model.h"

static const long double landmarks[] = {0,
                                        1,
                                        0.5,
                                        2.5,
                                        127,
                                        128,
                                        255,
                                        256,
                                        32767,
                                        32768,
                                        65504,
                                        65520,
                                        65535,
                                        0x1p31L,
                                        0x1p32L,
                                        0x1p53L,
                                        0x1p63L,
                                        0x1p64L,
                                        0x1p-14L,
                                        0x1p-24L,
                                        0x1p-25L,
                                        0x3p-25L,
                                        0x1p-126L,
                                        0x1p-134L,
                                        0x1p-150L,
                                        0x1.ffp127L,
                                        0x1.ffffffp127L,
                                        1e300L,
                                        1 + 0x1p-8L,
                                        1 + 0x1p-11L,
                                        1 + 0x1p-24L,
                                        0x1p60L + 0x1p52L,
                                        0x1p60L + 0x1p36L,
                                        0x1p60L + 0x1p7L,
                                        INFINITY,
                                        NAN};

/* Every bit pattern of a narrow type; for a wide one, each landmark, its neighbours, and noise. */
static tensork_tensor hard_values(tensork_dtype dtype) {
    const int64_t width = width_of(dtype), count = width == 2 ? 65536 : 2003;
    const tensork_tensor x = dense_tensor(dtype, SHAPE(count));
    for (int64_t i = 0; i < count; i++) {
        char *element = element_at(&x, SHAPE(count), i);
        uint64_t bits[2] = {width <= 2 ? (uint64_t)i : random_bits(), random_bits()};
        if (width > 2 && i < INT64_C(6) * COUNT(landmarks)) {
            encode(element, dtype, i % 2 ? -landmarks[i / 6] : landmarks[i / 6]);
            memcpy(bits, element, (size_t)width);
            bits[0] += (uint64_t)(i / 2 % 3 - 1);
        }
        memcpy(element, bits, (size_t)width);
    }
    return x;
}

static void expect_converted(const tensork_tensor *x, const tensork_tensor *out) {
    char *expected = allocate(8);
    for (int64_t i = 0; i < x->dims[0]; i++) {
        for (int64_t part = 0; part <= is_complex(out->dtype); part++) {
            const char *source = element_at(x, shape_of(x), i) + part * width_of(x->dtype) / 2;
            encode(expected, out->dtype,
                   part && !is_complex(x->dtype) ? 0 : decode(source, x->dtype));
            const long double want = decode(expected, out->dtype);
            const long double got = decode(
                element_at(out, shape_of(out), i) + part * width_of(out->dtype) / 2, out->dtype);
            if (isnan(want) ? !isnan(got) : got != want || !signbit(got) != !signbit(want))
                fail_msg("%s %La became %s %La, expected %La", tensork_dtype_name(x->dtype),
                         decode(source, x->dtype), tensork_dtype_name(out->dtype), got, want);
        }
    }
    free(expected);
}

static void every_pair_of_dtypes(void **state) {
    for (tensork_dtype from = TENSORK_BOOL; from <= TENSORK_COMPLEX128; from++) {
        tensork_tensor x = hard_values(from);
        for (tensork_dtype to = TENSORK_BOOL; to <= TENSORK_COMPLEX128; to++) {
            for (int c = 0; c < context_count(); c += 3) {
                tensork_tensor out = tensork_zeros(NULL, to, 1, x.dims);
                const bool is_allowed = is_complex(to) || !is_complex(from);
                expect_status(tensork_copy(context_at(c), &x, &out),
                              is_allowed ? TENSORK_OK : TENSORK_ERR_DTYPE);
                if (from == to)
                    assert_memory_equal(tensork_data(&x), out.data, (size_t)out.nbytes);
                else if (is_allowed)
                    expect_converted(&x, &out);
                tensork_release(&out);
            }
        }
        tensork_release(&x);
    }
}

static void halves_are_rounded_once(void **state) {
    tensork_tensor x = TENSOR(TENSORK_FLOAT64, SHAPE(1), 1 + 0x1p-8 + 0x1p-30);
    tensork_tensor brain = dense_tensor(TENSORK_BFLOAT16, SHAPE(1)),
                   half = dense_tensor(TENSORK_FLOAT16, SHAPE(1));
    expect_ok(tensork_copy(NULL, &x, &brain));
    expect_ok(tensork_fill(NULL, 1 + 0x1p-11 + 0x1p-30, &half));
    expect_values(&brain, 0, 1.0078125);
    expect_values(&half, 0, 1.0009765625);
    release_all(&x, &brain, &half);
}

static void fill_converts_as_copy_does(void **state) {
    for (int round = 0; round < 150; round++) {
        start_case(round);
        tensork_tensor x = scattered_tensor(TENSORK_BOOL + round % 15, random_shape(3, 3000));
        char *before = snapshot(&x);
        expect_ok(tensork_fill(random_context(), -200.7, &x));
        for (int64_t i = 0; i < count_of(shape_of(&x)); i++)
            expect_close(get(&x, i), rounded(-200.7, x.dtype), 0);
        expect_only_elements_changed(&x, before);
        tensork_release(&x);
    }
}

/* Raw bytes, so that large cases are quick: the output starts `shift` elements into its storage. */
static void check_transpose(tensork_dtype dtype, shape s, const int32_t *axes, int64_t shift) {
    const int64_t count = count_of(s), width = width_of(dtype);
    tensork_tensor x = tensork_empty(NULL, dtype, s.rank, s.dims),
                   storage = tensork_zeros(NULL, dtype, TENSORK_DIMS(count + 128));
    for (int64_t i = 0; i < x.nbytes; i++)
        ((uint8_t *)x.data)[i] = (uint8_t)((uint64_t)i * 0x9e3779b97f4a7c15 >> 56);
    tensork_tensor model = x;
    for (int32_t i = 0; i < s.rank; i++) {
        model.dims[i] = x.dims[axes[i]];
        model.strides[i] = x.strides[axes[i]];
    }
    char *expected = snapshot(&storage);
    const shape permuted = shape_of(&model);
    for (int64_t i = 0; i < count; i++)
        memcpy(expected + (shift + i) * width, element_at(&model, permuted, i), (size_t)width);

    const tensork_tensor out = tensork_wrap((char *)storage.data + shift * width, (size_t)x.nbytes,
                                            dtype, s.rank, model.dims, NULL);
    expect_ok(tensork_transpose(random_context(), &x, s.rank, axes, &out));
    expect_unchanged(&storage, expected);
    release_all(&x, &storage);
}

static void each_kind_of_transpose(void **state) {
    static const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32,
                                           TENSORK_FLOAT64, TENSORK_COMPLEX128};
    /* The first length is scaled to put the whole below or above the streaming threshold. */
    static const struct {
        shape dims;
        int32_t axes[5];
    } kinds[] = {{{2, {1, 2}}, {1, 0}},
                 {{2, {1, 3}}, {1, 0}},
                 {{2, {1, 4}}, {1, 0}},
                 {{2, {1, 5}}, {1, 0}},
                 {{2, {1, 1024}}, {1, 0}},
                 {{2, {1, 1031}}, {1, 0}},
                 {{3, {1, 2, 999}}, {0, 2, 1}},
                 {{3, {1, 3, 999}}, {0, 2, 1}},
                 {{3, {1, 4, 999}}, {0, 2, 1}},
                 {{3, {1, 4, 4}}, {0, 2, 1}},
                 {{3, {1, 3, 5}}, {0, 2, 1}},
                 {{3, {1, 8, 8}}, {0, 2, 1}},
                 {{3, {1, 41, 7}}, {1, 0, 2}},
                 {{3, {1, 70, 3}}, {1, 0, 2}},
                 {{3, {1, 33, 16}}, {1, 0, 2}},
                 {{3, {1, 9, 300}}, {1, 0, 2}},
                 {{4, {1, 7, 12, 32}}, {3, 2, 1, 0}},
                 {{5, {1, 5, 6, 7, 16}}, {1, 4, 0, 3, 2}},
                 {{4, {1, 3, 48, 40}}, {1, 0, 3, 2}}};
    for (int round = 0; round < rounds(4 * COUNT(kinds) * COUNT(dtypes)); round++) {
        start_case(round);
        const tensork_dtype dtype = dtypes[round % COUNT(dtypes)];
        const int64_t bytes = round % 4 == 0 ? 4300000 : random_between(1000, 300000);
        shape s = kinds[round % COUNT(kinds)].dims;
        s.dims[0] = bytes / width_of(dtype) / count_of(s) + 1;
        check_transpose(dtype, s, kinds[round % COUNT(kinds)].axes,
                        one_in(2) ? 0 : random_between(1, 63));
    }
}

static void transposing_needs_little_scratch(void **state) {
    heap h = {0};
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 1));
    tensork_tensor x = tensork_zeros(NULL, TENSORK_UINT8, TENSORK_DIMS(1500, 1000)),
                   out = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(1000, 1500));
    expect_ok(tensork_transpose(ctx, &x, 0, NULL, &out));
    assert_true(h.live_bytes < 1500 * 1000);
    tensork_context_destroy(ctx);
    release_all(&x, &out);
}

static void an_output_may_be_its_own_input(void **state) {
    tensork_tensor whole = TENSOR(TENSORK_FLOAT64, SHAPE(2, 3), 1, 2, 3, 4, 5, 6);
    const tensork_tensor a = tensork_view_slice(&whole, 1, 0, 2, 1),
                         transposed = tensork_view_transpose(&a, 0, NULL);
    expect_ok(tensork_transpose(NULL, &a, 0, NULL, &a));
    expect_values(&whole, 0, 1, 4, 3, 2, 5, 6);
    expect_ok(tensork_lerp_scalar(NULL, &a, &transposed, 0.5, &a));
    expect_values(&whole, 0, 1, 3, 3, 3, 5, 6);

    /* Overlap is a matter of addresses, whatever the dtype or holder. */
    union {
        int16_t narrow[200];
        float wide[100];
    } memory;
    for (int16_t i = 0; i < 100; i++)
        memory.narrow[i] = i;
    const tensork_tensor narrow =
        tensork_wrap(&memory, 200, TENSORK_INT16, TENSORK_DIMS(100), NULL);
    const tensork_tensor wide =
        tensork_wrap(&memory, 400, TENSORK_FLOAT32, TENSORK_DIMS(100), NULL);
    expect_ok(tensork_copy(NULL, &narrow, &wide));
    for (int i = 0; i < 100; i++)
        expect_close(memory.wide[i], i, 0);
    tensork_release(&whole);
}

static void diagonal_gradients(void **state) {
    tensork_tensor dout = TENSOR(TENSORK_FLOAT64, SHAPE(2), 7, 8);
    for (tensork_dtype dtype = TENSORK_INT8; dtype <= TENSORK_COMPLEX128; dtype++) {
        tensork_tensor dx = TENSOR(dtype, SHAPE(2, 3), NAN, NAN, NAN, NAN, NAN, NAN);
        expect_ok(tensork_diagonal_grad(NULL, &dout, 1, 0, 1, &dx));
        expect_values(&dx, 0, 0, 7, 0, 0, 0, 8);
        const tensork_tensor own = tensork_view_diagonal(&dx, 1, 0, 1),
                             none = tensork_view_slice(&dout, 0, 0, 0, 1);
        expect_ok(tensork_diagonal_grad(NULL, &own, 0, -1, -2, &dx));
        expect_values(&dx, 0, 7, 0, 0, 0, 8, 0);
        expect_status(tensork_diagonal_grad(NULL, &dout, 2, 0, 1, &dx), TENSORK_ERR_SHAPE);
        expect_message("tensork_diagonal_grad: dout has shape [2], expected [1]");
        expect_ok(tensork_diagonal_grad(NULL, &none, INT64_MIN, 0, 1, &dx));
        expect_values(&dx, 0, 0, 0, 0, 0, 0, 0);
        tensork_release(&dx);
    }
    tensork_release(&dout);
}

static void rolls_wrap_any_shift(void **state) {
    tensork_tensor x = TENSOR(TENSORK_INT32, SHAPE(5), 0, 1, 2, -2, -1);
    expect_ok(tensork_roll(NULL, &x, TENSORK_DIMS(5 / 2), &x));
    expect_values(&x, 0, -2, -1, 0, 1, 2);
    expect_ok(tensork_roll(NULL, &x, TENSORK_DIMS(INT64_MIN), &x)); /* 2 modulo 5 */
    expect_values(&x, 0, 1, 2, -2, -1, 0);
    expect_status(tensork_roll(NULL, &x, TENSORK_DIMS(1, 1), &x), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_roll(NULL, &x, 1, NULL, &x), TENSORK_ERR_ARGUMENT);
    const tensork_tensor none = tensork_view_slice(&x, 0, 0, 0, 1);
    expect_ok(tensork_roll(NULL, &none, TENSORK_DIMS(1), &none));
    tensork_release(&x);
}

static void items_just_short_of_a_lane_keep_their_gaps(void **state) {
    for (int64_t rows = 2; rows <= 3; rows++) {
        const int64_t columns = 15 / rows;
        tensork_tensor x = dense_tensor(TENSORK_UINT8, SHAPE(3000, columns, rows)),
                       padded = dense_tensor(TENSORK_UINT8, SHAPE(3000, 20));
        const tensork_tensor part = tensork_view_slice(&padded, 1, 0, rows * columns, 1),
                             out = tensork_view_reshape(&part, TENSORK_DIMS(3000, rows, columns)),
                             turned = tensork_view_transpose(&x, TENSORK_AXES(0, 2, 1));
        char *before = snapshot(&out);
        expect_ok(tensork_copy(NULL, &turned, &out));
        for (int64_t i = 0; i < tensork_numel(&x); i++)
            expect_close(get(&out, i), get(&turned, i), 0);
        expect_only_elements_changed(&out, before);
        release_all(&x, &padded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_dtypes),
        cmocka_unit_test(halves_are_rounded_once),
        cmocka_unit_test(fill_converts_as_copy_does),
        cmocka_unit_test(each_kind_of_transpose),
        cmocka_unit_test(transposing_needs_little_scratch),
        cmocka_unit_test(an_output_may_be_its_own_input),
        cmocka_unit_test(diagonal_gradients),
        cmocka_unit_test(rolls_wrap_any_shift),
        cmocka_unit_test(items_just_short_of_a_lane_keep_their_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

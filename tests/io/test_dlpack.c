/* DLPack's corners. numpy_interchange.py holds the layouts against a real producer and consumer. */
#include "io/dlpack_abi.h"
#include "support/heap.h"
#include "support/model.h"

static int deletions;
static double numbers[] = {0, 1, 2, 3, 4, 5};

static void count_versioned(struct DLManagedTensorVersioned *self) {
    deletions++;
}

static void count_legacy(struct DLManagedTensor *self) {
    deletions++;
}

static tk_dl_tensor doubles(int32_t ndim, int64_t *dims) {
    static int imports; /* each kind of host memory in turn */
    tk_dl_tensor t = {.data = numbers,
                      .device_type = (int32_t[]){1, 3, 11, 13}[imports++ % 4],
                      .ndim = ndim,
                      .code = TK_DL_FLOAT,
                      .bits = 64,
                      .lanes = 1};
    t.shape = dims;
    return t;
}

static void null_strides_and_a_null_deleter(void **state) {
    struct DLManagedTensor legacy = {doubles(2, (int64_t[]){2, 3}), NULL, NULL};
    struct DLManagedTensorVersioned versioned = {1, 7, NULL, NULL, 0, doubles(1, (int64_t[]){0})};
    versioned.tensor.data = NULL;
    tensork_tensor x = tensork_from_dlpack_legacy(NULL, &legacy),
                   empty = tensork_from_dlpack(NULL, &versioned);
    expect_values(&x, 0, 0, 1, 2, 3, 4, 5);
    expect_ok(empty.status);
    release_all(&x, &empty);
}

static void read_only_and_reversed(void **state) {
    struct DLManagedTensorVersioned src = {
        1, 0, NULL, count_versioned, TK_DL_READ_ONLY, doubles(1, (int64_t[]){3})};
    src.tensor.strides = (int64_t[]){-1};
    src.tensor.byte_offset = 4 * sizeof(double);
    deletions = 0;
    tensork_tensor x = tensork_from_dlpack(NULL, &src);
    expect_values(&x, 0, 4, 3, 2);
    expect_status(tensork_fill(NULL, 0, &x), TENSORK_ERR_READONLY);

    struct DLManagedTensorVersioned *again = NULL;
    expect_status(tensork_to_dlpack_legacy(NULL, &x, &(struct DLManagedTensor *){NULL}),
                  TENSORK_ERR_READONLY);
    expect_status(tensork_to_dlpack(NULL, &x, NULL), TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_to_dlpack(NULL, &x, &again));
    tensork_release(&x);
    assert_true(deletions == 0 && again->flags == TK_DL_READ_ONLY &&
                again->tensor.data == &numbers[4] && again->tensor.byte_offset == 0);
    again->deleter(again);
    assert_int_equal(deletions, 1);
}

static tensork_status spoil(tk_dl_tensor *t, int fault) {
    static int64_t negative = -1, vast = INT64_MAX / 4, backward = -(INT64_C(1) << 58);
    switch (fault) {
    case 0: t->device_type = 10; return TENSORK_ERR_UNSUPPORTED;
    case 1: t->lanes = 2; return TENSORK_ERR_DTYPE;
    case 2: t->bits = 8; return TENSORK_ERR_DTYPE;
    case 3: t->ndim = 17; return TENSORK_ERR_LIMIT;
    case 4: t->shape = NULL; return TENSORK_ERR_ARGUMENT;
    case 5: t->shape = &negative; return TENSORK_ERR_SHAPE;
    case 6: t->strides = &vast; return TENSORK_ERR_LAYOUT;
    case 7: t->strides = &backward; return TENSORK_ERR_LAYOUT;
    case 8: t->byte_offset = 1; return TENSORK_ERR_LAYOUT;
    case 9: t->byte_offset = UINT64_MAX - 7; return TENSORK_ERR_LAYOUT;
    case 10: t->data = NULL; return TENSORK_ERR_ARGUMENT;
    default: return TENSORK_ERR_MEMORY;
    }
}

static void a_failed_import_still_consumes_its_source(void **state) {
    heap h = {0};
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    h.cap = h.live_bytes;
    for (int fault = 0; fault < 12; fault++) {
        struct DLManagedTensor legacy = {doubles(1, (int64_t[]){2}), NULL, count_legacy};
        const tensork_status expected = spoil(&legacy.tensor, fault);
        struct DLManagedTensorVersioned versioned = {1, 0, NULL, count_versioned, 0, legacy.tensor};
        deletions = 0;
        expect_status(tensork_from_dlpack_legacy(ctx, &legacy).status, expected);
        expect_status(tensork_from_dlpack(ctx, &versioned).status, expected);
        versioned.major = 2;
        expect_status(tensork_from_dlpack(ctx, &versioned).status, TENSORK_ERR_UNSUPPORTED);
        assert_int_equal(deletions, 3);
    }
    expect_status(tensork_from_dlpack(ctx, NULL).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_from_dlpack_legacy(ctx, NULL).status, TENSORK_ERR_ARGUMENT);
    tensork_context_destroy(ctx);
}

static void every_dtype_makes_the_round_trip(void **state) {
    for (tensork_dtype dtype = TENSORK_BOOL; dtype <= TENSORK_COMPLEX128; dtype++) {
        tensork_tensor x = scattered_tensor(dtype, SHAPE(3, 1, 4));
        struct DLManagedTensor *managed = NULL;
        expect_ok(tensork_to_dlpack_legacy(NULL, &x, &managed));
        tensork_tensor back = tensork_from_dlpack_legacy(NULL, managed);
        assert_int_equal(back.dtype, dtype);
        for (int i = 0; i < 12; i++)
            assert_ptr_equal(element_at(&back, shape_of(&back), i),
                             element_at(&x, shape_of(&x), i));
        release_all(&x, &back);
    }
    const tensork_tensor wrapped =
        tensork_wrap(numbers, sizeof numbers, TENSORK_FLOAT64, 0, NULL, NULL);
    expect_status(tensork_to_dlpack_legacy(NULL, &wrapped, &(struct DLManagedTensor *){NULL}),
                  TENSORK_ERR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_strides_and_a_null_deleter),
        cmocka_unit_test(read_only_and_reversed),
        cmocka_unit_test(a_failed_import_still_consumes_its_source),
        cmocka_unit_test(every_dtype_makes_the_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

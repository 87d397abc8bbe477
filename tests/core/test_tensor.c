/* Status codes, dtypes, contexts and ownership. */
#include "support/heap.h"
#include "support/model.h"

static void names_and_sizes(void **state) {
    char version[32];
    (void)snprintf(version, sizeof version, "%d.%d.%d", TENSORK_VERSION_MAJOR,
                   TENSORK_VERSION_MINOR, TENSORK_VERSION_PATCH);
    assert_string_equal(tensork_version(), version);
    assert_string_equal(tensork_status_name(TENSORK_ERR_BUSY), "TENSORK_ERR_BUSY");
    assert_string_equal(tensork_status_name(-1), "unknown status");
    for (tensork_dtype dtype = TENSORK_BOOL; dtype <= TENSORK_COMPLEX128; dtype++)
        assert_int_equal(tensork_dtype_size(dtype), width_of(dtype));
    assert_int_equal(tensork_dtype_size(0) + tensork_dtype_size(16), 0);
    assert_string_equal(tensork_dtype_name(TENSORK_BFLOAT16), "bfloat16");
    assert_string_equal(tensork_dtype_name(INT32_MIN), "unknown");
}

static void options_are_checked(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    assert_true(context_value(ctx, TENSORK_OPT_THREADS) >= 1);
    assert_int_equal(context_value(ctx, TENSORK_OPT_FFT_EFFORT), TENSORK_EFFORT_ESTIMATE);
    assert_int_equal(context_value(ctx, TENSORK_OPT_FFT_ENGINE), TENSORK_ENGINE_AUTO);
    for (int32_t key = TENSORK_OPT_THREADS; key <= TENSORK_OPT_FFT_ENGINE; key++) {
        expect_ok(tensork_context_set(ctx, key, 1));
        expect_status(tensork_context_set(ctx, key, -1), TENSORK_ERR_ARGUMENT);
        assert_int_equal(context_value(ctx, key), 1);
    }
    expect_status(tensork_context_set(ctx, TENSORK_OPT_THREADS, 0), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_set(ctx, TENSORK_OPT_FFT_EFFORT, 3), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_set(ctx, TENSORK_STAT_PLAN_HITS, 0), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, 3), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_get(ctx, 7, &(int64_t){0}), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_get(ctx, TENSORK_OPT_ISA, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_set_scheduler(NULL, NULL, NULL), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_context_create(NULL, NULL, NULL, NULL), TENSORK_ERR_ARGUMENT);
    tensork_context_destroy(ctx);
    tensork_context_destroy(NULL);
}

/* TENSORK_TEST_ISA lets a run under emulation prove which table it tested. */
static void the_best_isa_is_the_default(void **state) {
    const int64_t best = context_value(NULL, TENSORK_OPT_ISA);
    const char *required = getenv("TENSORK_TEST_ISA");
    if (required)
        assert_int_equal(best, strtol(required, NULL, 10));
    for (int64_t isa = TENSORK_ISA_PORTABLE; isa <= TENSORK_ISA_AVX512; isa++) {
        const bool is_present = isa == best || isa == TENSORK_ISA_PORTABLE ||
                                (isa == TENSORK_ISA_AVX2 && best == TENSORK_ISA_AVX512);
        expect_status(tensork_context_set(NULL, TENSORK_OPT_ISA, isa),
                      is_present ? TENSORK_OK : TENSORK_ERR_UNSUPPORTED);
        assert_int_equal(context_value(NULL, TENSORK_OPT_ISA) == isa, is_present);
    }
    expect_ok(tensork_context_set(NULL, TENSORK_OPT_ISA, best));
}

static void *refuse_and_reenter(void *user, size_t nbytes, size_t align) {
    tensork_context **ctx = user;
    static _Alignas(64) char room[100000];
    if (!*ctx)
        return nbytes <= sizeof room && align <= 64 ? room : NULL;
    expect_status(tensork_context_trim(*ctx), TENSORK_ERR_BUSY);
    expect_status(tensork_zeros(*ctx, TENSORK_INT8, 0, NULL).status, TENSORK_ERR_BUSY);
    tensork_context_destroy(*ctx);
    return NULL;
}

static void keep(void *user, void *memory, size_t nbytes) {
}

static void a_callback_cannot_reenter(void **state) {
    tensork_context *ctx = NULL;
    expect_status(tensork_context_create(refuse_and_reenter, NULL, &ctx, &ctx),
                  TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_context_create(refuse_and_reenter, keep, &ctx, &ctx));
    expect_status(tensork_empty(ctx, TENSORK_INT8, 0, NULL).status, TENSORK_ERR_MEMORY);
    expect_ok(tensork_context_trim(ctx));
    tensork_context_destroy(ctx);
}

static void new_tensors_are_dense_and_aligned(void **state) {
    tensork_tensor x = tensork_zeros(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(2, 1, 3));
    assert_int_equal((uintptr_t)tensork_data(&x) % 64, 0);
    assert_true(x.flags == TENSORK_OWNER && tensork_is_contiguous(&x) && tensork_numel(&x) == 6);
    expect_values(&x, 0, 0, 0, 0, 0, 0, 0);
    set(&x, 1, 7);
    const tensork_tensor reversed = tensork_view_transpose(&x, 0, NULL);
    tensork_tensor clone = tensork_clone(NULL, &reversed),
                   like = tensork_empty_like(NULL, &reversed);
    expect_values(&clone, 0, 0, 0, 7, 0, 0, 0);
    assert_true(!tensork_is_contiguous(&reversed) && tensork_is_contiguous(&clone));
    assert_memory_equal(like.strides, clone.strides, sizeof like.strides);
    x.strides[1] = INT64_MIN;
    assert_true(tensork_is_contiguous(&x));
    release_all(&x, &clone, &like);
}

static void bad_shapes_are_refused(void **state) {
    expect_status(tensork_empty(NULL, TENSORK_INT8, TENSORK_DIMS(2, -1)).status, TENSORK_ERR_SHAPE);
    expect_status(tensork_empty(NULL, TENSORK_INT8, 17, (int64_t[17]){0}).status,
                  TENSORK_ERR_LIMIT);
    expect_status(tensork_empty(NULL, TENSORK_INT8, -1, NULL).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_empty(NULL, TENSORK_INT8, 1, NULL).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_empty(NULL, 16, 0, NULL).status, TENSORK_ERR_DTYPE);
    expect_status(tensork_empty(NULL, TENSORK_INT16, TENSORK_DIMS(INT64_MAX)).status,
                  TENSORK_ERR_LIMIT);
    expect_status(tensork_empty(NULL, TENSORK_INT8, TENSORK_DIMS(INT64_MAX)).status,
                  TENSORK_ERR_MEMORY);
}

static void wrapping_checks_the_storage(void **state) {
    _Alignas(8) float numbers[6] = {0, 1, 2, 3, 4, 5};
    const tensork_tensor x = tensork_wrap(numbers, sizeof numbers, TENSORK_FLOAT32,
                                          TENSORK_DIMS(2, 3), (int64_t[]){-3, 1});
    expect_values(&x, 0, 3, 4, 5, 0, 1, 2);
    assert_ptr_equal(tensork_data(&x), &numbers[3]);
    expect_status(tensork_retain(&x).status, TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_wrap(numbers + 1, 8, TENSORK_COMPLEX64, 0, NULL, NULL).status);
    expect_ok(tensork_wrap(NULL, 0, TENSORK_FLOAT32, TENSORK_DIMS(0, 3), NULL).status);
    expect_status(tensork_wrap(NULL, 4, TENSORK_FLOAT32, 0, NULL, NULL).status,
                  TENSORK_ERR_ARGUMENT);
    expect_status(tensork_wrap(numbers + 1, 8, TENSORK_FLOAT64, 0, NULL, NULL).status,
                  TENSORK_ERR_LAYOUT);
    if (sizeof(size_t) == sizeof(int64_t))
        expect_status(tensork_wrap(numbers, SIZE_MAX, TENSORK_FLOAT32, 0, NULL, NULL).status,
                      TENSORK_ERR_LIMIT);
    const tensork_tensor outside =
        tensork_wrap(numbers, sizeof numbers - 1, TENSORK_FLOAT32, TENSORK_DIMS(2, 3), NULL);
    expect_status(outside.status, TENSORK_ERR_LAYOUT);
    expect_message("reaches outside its 23 bytes");
    assert_true(!tensork_data(&outside) && !tensork_numel(&outside) &&
                !tensork_is_contiguous(NULL));
}

static void count_call(void *counter) {
    ++*(int *)counter;
}

static void the_last_owner_frees(void **state) {
    heap h = {0};
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    int done = 0;
    const tensork_tensor wrapped =
        tensork_wrap((int8_t[]){1, 2}, 2, TENSORK_INT8, TENSORK_DIMS(2), NULL);
    tensork_tensor owner = tensork_adopt(ctx, &wrapped, count_call, &done);
    tensork_tensor view = tensork_view_select(&owner, 0, 1), kept = tensork_retain(&view);
    expect_status(tensork_adopt(ctx, &owner, count_call, &done).status, TENSORK_ERR_ARGUMENT);
    expect_status(tensork_adopt(ctx, NULL, count_call, &done).status, TENSORK_ERR_ARGUMENT);
    tensork_context_destroy(ctx);
    release_all(&view, &owner, &owner);
    assert_int_equal(done, 2);
    expect_values(&kept, 0, 2);
    tensork_release(&kept);
    tensork_release(NULL);
    assert_true(done == 3 && h.live_bytes == 0);
    assert_memory_equal(&kept, &(tensork_tensor){0}, sizeof kept);
}

static void writes_through_any_view_are_counted(void **state) {
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(2, 2)),
                   y = tensork_clone(NULL, &x);
    const tensork_tensor diagonal = tensork_view_diagonal(&x, 0, 0, 1);
    expect_ok(tensork_fill(NULL, 1, &diagonal));
    expect_ok(tensork_copy(NULL, &x, &y));
    expect_status(tensork_copy(NULL, &y, &diagonal), TENSORK_ERR_SHAPE);
    assert_int_equal(tensork_write_count(&x), 1);
    tensork_mark_written(&diagonal);
    tensork_mark_written(NULL);
    assert_int_equal(tensork_write_count(&x), 2);
    assert_int_equal(tensork_write_count(NULL), 0);
    release_all(&x, &y);
}

static void shapes_broadcast_as_in_numpy(void **state) {
    tensork_tensor a = dense_tensor(TENSORK_INT8, SHAPE(4, 1, 1)),
                   b = dense_tensor(TENSORK_INT8, SHAPE(0, 3)),
                   c = dense_tensor(TENSORK_INT8, SHAPE(2));
    const tensork_tensor *const tensors[] = {&a, &b, &c};
    shape s = {0};
    expect_ok(tensork_broadcast_dims(2, tensors, &s.rank, s.dims));
    assert_true(s.rank == 3 && s.dims[0] == 4 && s.dims[1] == 0 && s.dims[2] == 3);
    expect_status(tensork_broadcast_dims(3, tensors, &s.rank, s.dims), TENSORK_ERR_SHAPE);
    expect_status(tensork_broadcast_dims(-1, tensors, &s.rank, s.dims), TENSORK_ERR_ARGUMENT);
    expect_status(tensork_broadcast_dims(1, tensors, NULL, s.dims), TENSORK_ERR_ARGUMENT);
    release_all(&a, &b, &c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_sizes),
        cmocka_unit_test(options_are_checked),
        cmocka_unit_test(the_best_isa_is_the_default),
        cmocka_unit_test(a_callback_cannot_reenter),
        cmocka_unit_test(new_tensors_are_dense_and_aligned),
        cmocka_unit_test(bad_shapes_are_refused),
        cmocka_unit_test(wrapping_checks_the_storage),
        cmocka_unit_test(the_last_owner_frees),
        cmocka_unit_test(writes_through_any_view_are_counted),
        cmocka_unit_test(shapes_broadcast_as_in_numpy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/files.h"
#include "support/heap.h"
#include "support/model.h"

/* Loads a file with this dictionary, under a cap that any large allocation would break. */
static tensork_tensor load_text(int version, const char *dictionary, const void *data,
                                size_t data_bytes) {
    static heap h = {.cap = 100000};
    const size_t start = version == 1 ? 10 : 12, length = strlen(dictionary);
    char *bytes = allocate(start + length + data_bytes);
    memcpy(bytes,
           (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', (char)version, 0, (char)length,
                    (char)(length >> 8), (char)(length >> 16)},
           start < 11 ? start : 11);
    memcpy(bytes + start, dictionary, length + 1);
    memcpy(bytes + start + length, data, data_bytes);
    write_bytes("made.npy", bytes, start + length + data_bytes);
    free(bytes);
    tensork_context *ctx = NULL;
    expect_ok(create_context_on(&h, &ctx));
    const tensork_tensor x = tensork_npy_load(ctx, "made.npy");
    tensork_context_destroy(ctx);
    return x;
}

static const int32_t ramp[] = {0, 1, 2, 3, 4, 5};

static void files_as_numpy_has_written_them(void **state) {
    tensork_tensor fortran = load_text(
        1, "{'descr': '<i4', 'fortran_order': True, 'shape': (2, 3), }\n", ramp, sizeof ramp);
    expect_values(&fortran, 0, 0, 2, 4, 1, 3, 5);
    assert_true(tensork_is_contiguous(&fortran));
    tensork_tensor old =
        load_text(2, "{u'descr': '>c8', 'fortran_order': False, 'shape': (1L,), }  \n",
                  "\x3f\x80\0\0\x40\0\0\0", 8);
    expect_values(&old, 0, 1 + 2 * I);
    tensork_tensor single = load_text(
        3, " {\"shape\" : ( ),\r\n\t\"fortran_order\":True,\"descr\":\"=u4\"}", ramp + 5, 4);
    expect_values(&single, 0, 5);
    assert_int_equal(single.rank, 0);
    tensork_tensor trailing = load_text(
        1, "{'descr':'|b1','fortran_order':False,'shape':(0,99999999999,)}", ramp, sizeof ramp);
    assert_true(trailing.status == TENSORK_OK && trailing.dims[1] == 99999999999);
    release_all(&fortran, &old, &single, &trailing);
}

static void expect_refusal(const char *descr, const char *dims, const char *cause) {
    char dictionary[200];
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': %s, 'fortran_order': False, 'shape': %s}", descr, dims);
    expect_status(load_text(1, dictionary, ramp, sizeof ramp).status, TENSORK_ERR_FORMAT);
    expect_message(cause);
}

static void refusals_name_their_cause(void **state) {
    expect_refusal("'|O'", "(1,)", "pickled");
    expect_refusal("[('a', '<i4')]", "(1,)", "structured");
    expect_refusal("'<U3'", "(1,)", "strings");
    expect_refusal("'<M8[ns]'", "(1,)", "datetime");
    expect_refusal("'<f16'", "(1,)", "unsupported dtype 'f16'");
    expect_refusal("'<dd'", "(1,)", "unsupported dtype 'dd'");
    expect_refusal("''", "(1,)", "unsupported dtype ''");
    expect_refusal("'<i4'", "(7,)",
                   "24 bytes remain for the data that its header claims, expected 28");
    expect_refusal("'<i4'", "(4294967296, 99999999999999999999999)", "truncated");
    expect_refusal("'<i4'", "(-1,)", "a length of 0 or more");
    expect_refusal("'<i4'", "(6)", "malformed");
    expect_refusal("'<i4'", "(6,), 'shape': (6,)", "once each");
    expect_refusal("'<i4'", "(6,)} {", "only padding");
    expect_status(load_text(1, "{'descr': '<i4', 'shape': ()}", ramp, 4).status,
                  TENSORK_ERR_FORMAT);
    expect_status(load_text(4, "{}", ramp, 4).status, TENSORK_ERR_FORMAT);
    expect_message("version 4.0");
    expect_status(
        load_text(
            1, "{'descr':'i1','fortran_order':False,'shape':(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)}",
            ramp, 4)
            .status,
        TENSORK_ERR_LIMIT);

    char *blanks = memset(allocate(70000), ' ', 70000);
    expect_status(load_text(2, blanks, ramp, 4).status, TENSORK_ERR_FORMAT);
    expect_message("at most 65535");
    free(blanks);
    write_bytes("a.npz", "PK\3\4 and so on", 14);
    expect_status(tensork_npy_load(NULL, "a.npz").status, TENSORK_ERR_FORMAT);
    expect_message("is a .npz");
    expect_status(tensork_npy_load(NULL, ".").status, TENSORK_ERR_IO);
    expect_status(tensork_npy_load(NULL, NULL).status, TENSORK_ERR_ARGUMENT);
}

static void a_version_1_file_still_opens(void **state) {
    tensork_tensor x = tensork_npy_load(NULL, TESTS_DATA "/version1.npy");
    expect_values(&x, 0, 1.5, -2, 0, 256, 0.125, INFINITY);
    assert_true(x.dtype == TENSORK_BFLOAT16 && x.rank == 2 && x.dims[0] == 2);
    tensork_release(&x);

    size_t size = 0;
    char *bytes = read_bytes(TESTS_DATA "/version1.npy", &size);
    for (size_t length = 0; length < size; length++) {
        write_bytes("short.npy", bytes, length);
        expect_status(tensork_npy_load(NULL, "short.npy").status, TENSORK_ERR_FORMAT);
        expect_message("truncated");
    }
    free(bytes);
}

static void any_view_is_saved_without_a_full_copy(void **state) {
    for (int round = 0; round < 48; round++) {
        start_case(round);
        heap h = {.cap = 600000};
        tensork_context *ctx = NULL;
        expect_ok(create_context_on(&h, &ctx));
        tensork_tensor x =
            round < 45 ? scattered_tensor(TENSORK_BOOL + round % 15, random_shape(16, 500))
                       : dense_tensor(TENSORK_COMPLEX128,
                                      SHAPE(round == 45 ? 40000 : 200, round == 45 ? 2 : 300));
        const tensork_tensor view = tensork_view_transpose(&x, 0, NULL);
        expect_ok(tensork_npy_save(ctx, &view, "view.npy"));
        tensork_tensor loaded = tensork_npy_load(NULL, "view.npy");
        value *expected = values_of(&view);
        check_values(&loaded, expected, count_of(shape_of(&x)), 0, __FILE__, __LINE__);
        assert_true(loaded.dtype == x.dtype && loaded.rank == x.rank &&
                    !memcmp(loaded.dims, view.dims, sizeof x.dims));
        free(expected);
        tensork_context_destroy(ctx);
        release_all(&x, &loaded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_numpy_has_written_them),
        cmocka_unit_test(refusals_name_their_cause),
        cmocka_unit_test(a_version_1_file_still_opens),
        cmocka_unit_test(any_view_is_saved_without_a_full_copy),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

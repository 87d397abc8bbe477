#include "support/model.h"

#include <locale.h>

static void expect_text(tensork_tensor x, const char *expected) {
    char text[400];
    assert_int_equal(tensork_format(&x, text, sizeof text), strlen(expected));
    assert_string_equal(text, expected);
    tensork_release(&x);
}

static void values_line_up(void **state) {
    expect_text(TENSOR(TENSORK_FLOAT32, SHAPE(2, 2), 1, -0.1, NAN, 1e20),
                "float32 [2, 2]\n[[   1.,  -0.1],\n [  nan, 1e+20]]");
    expect_text(TENSOR(TENSORK_COMPLEX128, SHAPE(2), 1 - 2.5 * I, make_value(-INFINITY, 0)),
                "complex128 [2]\n[ 1.-2.5j, -inf+0.j]");
    expect_text(TENSOR(TENSORK_BOOL, SHAPE(2, 1, 1), 1, 0),
                "bool [2, 1, 1]\n[[[ True]],\n\n [[False]]]");
    expect_text(TENSOR(TENSORK_UINT64, (shape){0}, 1e30), "uint64 []\n18446744073709551615");
    expect_text(TENSOR(TENSORK_INT64, (shape){0}, -1e30), "int64 []\n-9223372036854775808");
    expect_text(dense_tensor(TENSORK_FLOAT16, SHAPE(3, 0)), "float16 [3, 0]\n[]");
    expect_text((tensork_tensor){.status = TENSORK_ERR_IO}, "<invalid tensor: TENSORK_ERR_IO>");
}

static void long_axes_are_elided_and_long_rows_wrapped(void **state) {
    const tensork_tensor ramp = dense_tensor(TENSORK_INT16, SHAPE(1001));
    for (int i = 0; i < 1001; i++)
        set(&ramp, i, i);
    expect_text(tensork_view_slice(&ramp, 0, 100, 117, 1),
                "int16 [17]\n[100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, "
                "113, 114, 115,\n 116]");
    const tensork_tensor one = tensork_view_select(&ramp, 0, 1);
    const tensork_tensor vast =
        tensork_view_broadcast(&one, TENSORK_DIMS(9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9));
    const int64_t length = (int64_t)tensork_format(&vast, NULL, 0);
    assert_true(length >= 1000 && length <= 1000000);
    expect_text(ramp, "int16 [1001]\n[   0,    1,    2, ...,  998,  999, 1000]");
}

static void it_truncates_like_snprintf(void **state) {
    tensork_tensor x = TENSOR(TENSORK_INT8, SHAPE(2), 1, 2);
    const char *whole = "int8 [2]\n[1, 2]";
    for (size_t size = 0; size <= strlen(whole) + 2; size++) {
        char ours[32] = "untouched", theirs[32] = "untouched";
        assert_int_equal(tensork_format(&x, ours, size), snprintf(theirs, size, "%s", whole));
        assert_memory_equal(ours, theirs, sizeof ours);
    }
    tensork_release(&x);
}

/* TENSORK_TEST_LOCALE names an installed locale with a decimal comma. */
static void the_locale_does_not_matter(void **state) {
    const char *name = getenv("TENSORK_TEST_LOCALE");
    if (!name)
        skip();
    assert_non_null(setlocale(LC_ALL, name));
    assert_string_equal(localeconv()->decimal_point, ",");
    expect_text(tensork_npy_load(NULL, TESTS_DATA "/version1.npy"),
                "bfloat16 [2, 3]\n[[  1.5,   -2.,    0.],\n [ 256., 0.125,   inf]]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_line_up),
        cmocka_unit_test(long_axes_are_elided_and_long_rows_wrapped),
        cmocka_unit_test(it_truncates_like_snprintf),
        cmocka_unit_test(the_locale_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

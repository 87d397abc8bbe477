/* The part of CMocka that the tests use, for a machine or a target that lacks it. WASI has no
 * longjmp, so there the first failure ends the program. */
#ifndef TESTS_BARE_CMOCKA_H
#define TESTS_BARE_CMOCKA_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*test_func)(void **state);
    void *initial_state;
};

int run_tests(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
              int (*teardown)(void **state));
_Noreturn void fail_at(const char *what, const char *file, int line);

#define cmocka_unit_test(test) cmocka_unit_test_prestate(test, NULL)
#define cmocka_unit_test_prestate(test, state)                                                     \
    { #test, test, state }
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests(tests, sizeof(tests) / sizeof *(tests), setup, teardown)

// NOLINTNEXTLINE: it is CMocka's name
#define _cmocka_run_group_tests(name, ...) run_tests(__VA_ARGS__)

#define print_message(...) ((void)printf(__VA_ARGS__))
#define print_error(...) ((void)fprintf(stderr, __VA_ARGS__))
#define _fail(file, line) fail_at("see above", file, line) // NOLINT: it is CMocka's name
#define fail_msg(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))
#define skip()                                                                                     \
    do {                                                                                           \
        (void)puts("  skipped");                                                                   \
        return;                                                                                    \
    } while (0)

#define assert_true(c) ((c) ? (void)0 : fail_at(#c, __FILE__, __LINE__))
#define assert_false(c) assert_true(!(c))
#define assert_null(p) assert_true((p) == NULL)
#define assert_non_null(p) assert_true((p) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_in_range(x, low, high) assert_true((x) >= (low) && (x) <= (high))
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) == 0)

#endif

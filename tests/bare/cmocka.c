#include "cmocka.h"

#include <stdbool.h>
#include <stdlib.h>

#ifdef __wasi__
static bool passes(const struct CMUnitTest *test) {
    test->test_func(&(void *){test->initial_state});
    return true;
}

static void leave_test(void) {
}
#else
#include <setjmp.h>

static jmp_buf way_out;
static bool is_in_test;

static bool passes(const struct CMUnitTest *test) {
    if (setjmp(way_out))
        return is_in_test = false;
    is_in_test = true;
    test->test_func(&(void *){test->initial_state});
    is_in_test = false;
    return true;
}

static void leave_test(void) {
    if (is_in_test)
        longjmp(way_out, 1);
}
#endif

int run_tests(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
              int (*teardown)(void **state)) {
    assert_true(!setup || setup(NULL) == 0);
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        (void)puts(tests[i].name);
        (void)fflush(stdout);
        failures += !passes(&tests[i]);
    }
    assert_true(!teardown || teardown(NULL) == 0);
    (void)printf("%d of %d tests failed\n", failures, (int)count);
    return failures;
}

void fail_at(const char *what, const char *file, int line) {
    print_error("%s:%d: failed: %s\n", file, line, what);
    leave_test();
    exit(EXIT_FAILURE);
}

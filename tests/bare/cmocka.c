#include "cmocka.h"

#include <stdlib.h>

int run_tests(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
              int (*teardown)(void **state)) {
    assert_true(!setup || setup(NULL) == 0);
    for (size_t i = 0; i < count; i++) {
        void *state = tests[i].initial_state;
        (void)puts(tests[i].name);
        (void)fflush(stdout);
        tests[i].test_func(&state);
    }
    assert_true(!teardown || teardown(NULL) == 0);
    (void)printf("%d tests passed\n", (int)count);
    return EXIT_SUCCESS;
}

void fail_at(const char *what, const char *file, int line) {
    print_error("%s:%d: failed: %s\n", file, line, what);
    exit(EXIT_FAILURE);
}

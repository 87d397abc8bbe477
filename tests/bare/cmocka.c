#include "cmocka.h"

#include <stdlib.h>

int run_tests(const struct CMUnitTest *tests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        void *state = tests[i].state;
        (void)puts(tests[i].name);
        (void)fflush(stdout);
        tests[i].run(&state);
    }
    (void)printf("%d tests passed\n", (int)count);
    return EXIT_SUCCESS;
}

void fail_at(const char *what, const char *file, int line) {
    print_error("%s:%d: failed: %s\n", file, line, what);
    exit(EXIT_FAILURE);
}

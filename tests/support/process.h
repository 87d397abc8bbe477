/* Looking at this process from inside, and running part of a test in a child. */
#ifndef TESTS_PROCESS_H
#define TESTS_PROCESS_H

#include "check.h"

int count_threads(void);
/* Those that may run on several CPUs. */
int count_unpinned_threads(void);

/* The check must not assert. It fails too if it crashes or hangs. */
bool holds_in_child(bool (*check)(void));
#define expect_in_child(check) assert_true(holds_in_child(check))

/* QEMU 7 aborts if the child of a threaded process starts a thread. */
#define skip_under_qemu()                                                                          \
    do {                                                                                           \
        if (getenv("TENSORK_TEST_IN_QEMU"))                                                        \
            skip();                                                                                \
    } while (0)

#endif

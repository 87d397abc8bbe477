/* This program stands in for two functions that the libraries call, to watch them and make them
 * fail. */
#include "support/model.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static int writes_until_failure;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t write(int descriptor, const void *bytes, size_t count) {
    if (descriptor <= STDERR_FILENO || --writes_until_failure != 0)
        return syscall(SYS_write, descriptor, bytes, count);
    errno = EIO;
    return -1;
}

static void one_failed_write_fails_the_save(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(5, 7));
    const tensork_tensor views[] = {x, tensork_view_transpose(&x, 0, NULL),
                                    tensork_view_slice(&x, 1, 0, 7, 2)};
    for (int i = 0; i < 2 * COUNT(views); i++) {
        writes_until_failure = 1 + i % 2;
        expect_status(tensork_npy_save(NULL, &views[i / 2], "/dev/null"), TENSORK_ERR_IO);
    }
    tensork_release(&x);
}

static atomic_int callers, calls, crowded_calls;

/* It computes nothing, and so needs no argument. */
void cblas_sgemm(void) {
    calls++;
    crowded_calls += ++callers > 24;
    usleep(2000);
    callers--;
}

static void few_callers_are_inside_blas(void **state) {
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(500, 64, 64)),
                   out = tensork_empty_like(NULL, &x);
    expect_ok(tensork_context_set(NULL, TENSORK_OPT_THREADS, TESTS_HAVE_THREADS ? 64 : 1));
    expect_ok(tensork_matmul(NULL, &x, &x, &out));
    assert_true(calls == 500 && crowded_calls == 0);
    release_all(&x, &out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_failed_write_fails_the_save),
        cmocka_unit_test(few_callers_are_inside_blas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

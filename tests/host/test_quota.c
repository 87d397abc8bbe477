/* The default thread count under a CPU quota, in a process that has OpenMP. This program stands in
 * front of the C library, to show the library files of its own making. */
#include "support/files.h"

#include <dlfcn.h>
#include <omp.h>
#include <sys/stat.h>

static bool is_pretending;

FILE *fopen64(const char *path, const char *mode) { // NOLINT: its parameters have reserved names
    if (is_pretending && strncmp(path, "/proc/self/", strlen("/proc/self/")) == 0)
        path += strlen("/proc/self/");
    return ((__typeof__(fopen64) *)dlsym(RTLD_NEXT, "fopen64"))(path, mode);
}

static int64_t default_threads(void) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    const int64_t threads = context_value(ctx, TENSORK_OPT_THREADS);
    tensork_context_destroy(ctx);
    return threads;
}

static void the_quota_binds_unless_the_environment_says_more(void **state) {
    assert_int_equal(mkdir("job", 0700), 0);
    write_text("cgroup", "0::/job\n");
    write_text("mountinfo", "20 1 0:20 / . rw - cgroup2 cgroup2 rw\n");
    write_text("job/cpu.max", "200000 100000\n");
    is_pretending = true;
    assert_int_equal(unsetenv("OMP_NUM_THREADS"), 0);
    omp_set_num_threads(16); /* its default on 16 CPUs */
    assert_int_equal(default_threads(), 2);
    omp_set_num_threads(1);
    assert_int_equal(default_threads(), 1);
    assert_int_equal(setenv("OMP_NUM_THREADS", "16", 1), 0);
    omp_set_num_threads(16);
    assert_int_equal(default_threads(), 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_quota_binds_unless_the_environment_says_more)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

/* The pool's threads and their default count, and what a warm call asks of the C library. This
 * program stands in front of that library to count the calls. */
#include "os/cgroups.h"
#include "support/catalogue.h"
#include "support/files.h"
#include "support/process.h"
#include "support/workload.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static atomic_int started_threads, allocations_and_locks;
static bool threads_cannot_start;

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN: the C library's own names are reserved ones
void *__libc_malloc(size_t bytes);

void *malloc(size_t bytes) {
    allocations_and_locks++;
    return __libc_malloc(bytes);
}

int posix_memalign(void **memory, size_t alignment, size_t bytes) {
    allocations_and_locks++;
    return NEXT(posix_memalign)(memory, alignment, bytes);
}

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    allocations_and_locks++;
    return NEXT(pthread_mutex_lock)(mutex);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *arg) {
    started_threads++;
    return threads_cannot_start ? EAGAIN : NEXT(pthread_create)(thread, attributes, body, arg);
}

/* A machine of 1920 CPUs, of which the last 4 are allowed. */
static bool has_many_cpus;

int sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *cpus) {
    if (!has_many_cpus)
        return NEXT(sched_getaffinity)(thread, bytes, cpus);
    errno = EINVAL;
    CPU_ZERO_S(bytes, cpus);
    for (int cpu = 1916; cpu < 1920; cpu++)
        CPU_SET_S(cpu, bytes, cpus);
    return bytes < 1920 / 8 ? -1 : 0;
}
// NOLINTEND

/* ---- Threads. A child begins with an empty pool. ---- */

static bool fills(int64_t threads, int64_t bytes) {
    tensork_tensor x = tensork_empty(NULL, TENSORK_UINT8, TENSORK_DIMS(bytes));
    const bool is_right = !tensork_context_set(NULL, TENSORK_OPT_THREADS, threads) &&
                          !tensork_fill(NULL, 7, &x) && ((char *)x.data)[bytes - 1] == 7;
    tensork_release(&x);
    return is_right;
}

static bool starts_only_what_it_needs(void) {
    started_threads = 0;
    bool is_right = fills(8, 1000) && started_threads == 0;
    for (int i = 0; i < 40; i++)
        is_right &= fills(8, i % 2 ? 8 << 20 : 256 << 10);
    return is_right && started_threads == 7;
}

static bool goes_on_without_threads(void) {
    threads_cannot_start = true;
    started_threads = 0;
    return fills(4, 1 << 20) && run_workload(NULL, 300, 400) && started_threads > 0;
}

static bool sleeps_when_idle(void) {
    const bool is_right = fills(4, 8 << 20);
    usleep(100000);
    const clock_t before = clock();
    usleep(200000);
    return is_right && clock() - before < CLOCKS_PER_SEC / 50;
}

/* A thread that did not block it would be ended by it, and the process too. */
static bool leaves_signals_to_the_host(void) {
    sigset_t alarms;
    const bool is_right = fills(4, 8 << 20) && !sigemptyset(&alarms) &&
                          !sigaddset(&alarms, SIGUSR1) &&
                          !pthread_sigmask(SIG_BLOCK, &alarms, NULL) && !kill(getpid(), SIGUSR1);
    usleep(20000);
    return is_right && !sigwait(&alarms, &(int){0});
}

/* Its status is 0 only if the process ends by itself, with its last thread. */
static bool ends_with_the_main_thread(void) {
    alarm(10);
    if (fills(4, 8 << 20))
        pthread_exit(NULL);
    return false;
}

static void *fill_on_threads(void *is_right) {
    *(bool *)is_right &= fills(3, 8 << 20);
    return NULL;
}

static bool fills_on_a_new_thread(void) {
    pthread_t thread;
    bool is_right = true;
    return !pthread_create(&thread, NULL, fill_on_threads, &is_right) &&
           !pthread_join(thread, NULL) && is_right;
}

static bool outlasts_brief_users_and_starts_again(void) {
    started_threads = 0;
    bool is_right = fills_on_a_new_thread();
    is_right &= fills_on_a_new_thread() && started_threads == 2 + 2;
    for (int i = 0; i < 1000 && count_threads() > 1; i++)
        usleep(10000);
    return is_right && count_threads() == 1 && fills(3, 8 << 20) && count_threads() == 3;
}

static bool stays_while_its_user_lives(void) {
    return fills(3, 8 << 20) && usleep(1300000) == 0 && count_threads() == 3;
}

static bool pin_this_thread(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return !sched_setaffinity(0, sizeof one, &one);
}

static bool helper_comes_to_be_unpinned(tensork_context *ctx) {
    for (int i = 0; i < 100 && count_unpinned_threads() == 0; i++)
        if (tensork_context_set(ctx, TENSORK_OPT_THREADS, 2) || !run_workload(ctx, 256, 300))
            return false;
    return count_unpinned_threads() == 1;
}

static bool takes_the_cpus_of_a_contexts_maker(void) {
    tensork_context *ctx = NULL;
    return !tensork_context_create(NULL, NULL, NULL, &ctx) && pin_this_thread() &&
           helper_comes_to_be_unpinned(ctx);
}

static bool keeps_to_a_pinned_process_until_it_is_freed(void) {
    cpu_set_t all;
    tensork_context *ctx = NULL;
    return !sched_getaffinity(0, sizeof all, &all) && pin_this_thread() && fills(2, 8 << 20) &&
           usleep(20000) == 0 && count_unpinned_threads() == 0 &&
           !sched_setaffinity(0, sizeof all, &all) &&
           !tensork_context_create(NULL, NULL, NULL, &ctx) && pin_this_thread() &&
           helper_comes_to_be_unpinned(ctx);
}

static void the_pool_has_the_cpus_of_the_process(void **state) {
    skip_under_qemu();
    if (count_unpinned_threads() == 0)
        skip();
    expect_in_child(takes_the_cpus_of_a_contexts_maker);
    expect_in_child(keeps_to_a_pinned_process_until_it_is_freed);
}

/* It comes first, while the main thread is no user. */
static void the_pool_lives_as_long_as_its_users(void **state) {
    skip_under_qemu();
    expect_in_child(outlasts_brief_users_and_starts_again);
    expect_in_child(stays_while_its_user_lives);
    expect_in_child(ends_with_the_main_thread);
}

static void the_pool_is_a_good_guest(void **state) {
    skip_under_qemu();
    assert_true(fills(2, 1 << 20));
    expect_in_child(starts_only_what_it_needs);
    expect_in_child(goes_on_without_threads);
    expect_in_child(sleeps_when_idle);
    expect_in_child(leaves_signals_to_the_host);
}

/* ---- The default count ---- */

static bool default_is(int64_t expected) {
    tensork_context *ctx = NULL;
    int64_t threads = 0;
    const bool is_known = !tensork_context_create(NULL, NULL, NULL, &ctx) &&
                          !tensork_context_get(ctx, TENSORK_OPT_THREADS, &threads);
    tensork_context_destroy(ctx);
    return is_known && threads == expected;
}

static bool follows_the_mask_and_the_environment(void) {
    return !unsetenv("OMP_NUM_THREADS") && pin_this_thread() && default_is(1) &&
           !setenv("OMP_NUM_THREADS", "5,2", 1) && default_is(5) &&
           !setenv("OMP_NUM_THREADS", "many", 1) && default_is(1);
}

static bool reads_a_long_mask(void) {
    has_many_cpus = true;
    const int64_t quota = tk_cgroup_quota("/proc/self/cgroup", "/proc/self/mountinfo");
    return !unsetenv("OMP_NUM_THREADS") && default_is(quota < 4 ? quota : 4);
}

static void the_default_count(void **state) {
    if (dlsym(RTLD_DEFAULT, "omp_get_max_threads"))
        skip(); /* this BLAS has brought in OpenMP */
    expect_in_child(follows_the_mask_and_the_environment);
    expect_in_child(reads_a_long_mask);
}

static int64_t quota_for(const char *list) {
    write_text("list", list);
    return tk_cgroup_quota("list", "mounts");
}

static void quotas_of_both_cgroup_versions(void **state) {
    const char *folders[] = {"mount",     "mount/pod",    "mount/pod/box", "mount/cpu,cpuacct",
                             "odd place", "odd place/job"};
    for (int i = 0; i < COUNT(folders); i++)
        assert_int_equal(mkdir(folders[i], 0700), 0);
    write_text("mounts",
               "nonsense - cgroup2 \n"
               "20 1 0:20 / mount rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
               "21 1 0:21 / odd\\040place rw - cgroup cgroup rw,cpuset\n"
               "22 1 0:22 /docker/1 mount/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
    write_text("mount/pod/box/cpu.max", "max 100000\n");
    assert_int_equal(quota_for("0::/pod/box\n"), INT64_MAX);
    write_text("mount/pod/cpu.max", "250000 100000\n");
    assert_int_equal(quota_for("0::/pod/box\n"), 3);
    write_text("mount/cpu.max", "200000 100000\n");
    assert_int_equal(quota_for("0::/\n"), 2);

    static const char *const old_list = "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\nnonsense\n";
    write_text("mount/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_text("mount/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota_for(old_list), INT64_MAX);
    write_text("mount/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(quota_for(old_list), 1);
    assert_int_equal(quota_for("4:cpuacct,cpu:/docker/1/job\n"), 1);
    assert_int_equal(quota_for("4:cpuacct,cpu:/docker/12\n3:cpuset:/docker/1\n"), INT64_MAX);

    write_text("odd place/job/cpu.cfs_period_us", "100000\n");
    write_text("odd place/job/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(quota_for("4:cpu:/job\n"), INT64_MAX);
    write_text("mounts", "21 1 0:21 / odd\\040place rw - cgroup none rw,cpu\n");
    assert_int_equal(quota_for("4:cpu:/job\n"), 4);
    assert_int_equal(tk_cgroup_quota("absent", "mounts"), INT64_MAX);
    assert_int_equal(tk_cgroup_quota("list", "absent"), INT64_MAX);
}

/* ---- Real time ---- */

static bool is_promised(const entry *e) {
    static const char *const others[] = {"empty", "clone", "dlpack", "npy", "matmul"};
    for (int i = 0; i < COUNT(others); i++)
        if (strstr(e->name, others[i]))
            return false;
    return true;
}

static void a_warm_call_neither_allocates_nor_locks(void **state) {
    for (int round = 0; round < 8 * catalogue_size; round++) {
        start_case(round);
        const entry *e = &catalogue[round % catalogue_size];
        tensork_context *ctx = one_in(4) ? NULL : random_context();
        operands o;
        make_operands(e, &o);
        expect_ok(e->call(ctx, o.pointers));
        const int before = allocations_and_locks;
        expect_ok(e->call(ctx, o.pointers));
        assert_true(!is_promised(e) || allocations_and_locks == before);
        finish_operands(&o, TENSORK_OK);
    }
}

static void nor_does_a_warm_sequence_on_threads(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_FLOAT32, SHAPE(300, 1009)),
                   y = dense_tensor(TENSORK_COMPLEX64, SHAPE(300, 505));
    for (int round = 0; round < 2 * context_count(); round++) {
        tensork_context *ctx = context_at(round / 2);
        const int before = allocations_and_locks;
        expect_ok(tensork_fft_r2c(ctx, &x, &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1)}, &y));
        expect_ok(tensork_roll(ctx, &y, TENSORK_DIMS(1, 1), &y));
        expect_ok(tensork_fft_c2r(ctx, &y, &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1)}, &x));
        expect_ok(tensork_dot(ctx, &x, &x, &(double){0}));
        assert_int_equal(allocations_and_locks == before, round % 2);
    }
    release_all(&x, &y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pool_lives_as_long_as_its_users),
        cmocka_unit_test(the_pool_is_a_good_guest),
        cmocka_unit_test(the_pool_has_the_cpus_of_the_process),
        cmocka_unit_test(the_default_count),
        cmocka_unit_test(quotas_of_both_cgroup_versions),
        cmocka_unit_test(a_warm_call_neither_allocates_nor_locks),
        cmocka_unit_test(nor_does_a_warm_sequence_on_threads),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

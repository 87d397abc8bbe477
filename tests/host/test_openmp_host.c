/* A host that uses OpenMP itself. CTest runs this with OMP_PROC_BIND set. */
#include "support/process.h"
#include "support/workload.h"

#include <omp.h>
#include <sched.h>

static void start_a_team(void) {
    int members = 0;
#pragma omp parallel num_threads(3) reduction(+ : members)
    members++;
    assert_int_equal(members, 3);
}

static void the_default_follows_the_host_until_it_is_set(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    for (int threads = 5; threads > 0; threads -= 4) {
        omp_set_num_threads(threads);
        assert_int_equal(context_value(ctx, TENSORK_OPT_THREADS), TESTS_HAVE_THREADS ? threads : 1);
    }
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 2));
    omp_set_num_threads(3);
    assert_int_equal(context_value(ctx, TENSORK_OPT_THREADS), 2);
    tensork_context_destroy(ctx);
}

static void one_thread_is_used_where_the_host_wants_one(void **state) {
    start_a_team();
    const int before = count_threads();
    int failures = 0;
#pragma omp parallel num_threads(3) reduction(+ : failures)
    failures += omp_get_thread_num() > 0 && (tensork_context_set(NULL, TENSORK_OPT_THREADS, 4) ||
                                             !run_workload(NULL, 256, 300));
    assert_true(failures == 0 && run_workload(NULL, 8, 8));
    omp_set_num_threads(1);
    assert_true(run_workload(NULL, 256, 300));
    assert_int_equal(count_threads(), before);
}

static void the_pool_is_not_bound_to_the_callers_place(void **state) {
    if (!TESTS_HAVE_POOL || omp_get_num_places() < 2)
        skip();
    const int before = count_unpinned_threads();
    omp_set_num_threads(2);
    for (int i = 0; i < 100 && count_unpinned_threads() == before; i++)
        assert_true(run_workload(NULL, 256, 300));
    assert_int_equal(count_unpinned_threads(), before + 1);
}

static bool works_on_threads(void) {
    return !tensork_context_set(NULL, TENSORK_OPT_THREADS, 2) && run_workload(NULL, 512, 512);
}

static void a_child_of_the_host_works(void **state) {
    skip_under_qemu();
    start_a_team();
    expect_in_child(works_on_threads);
}

static void count_tasks(void *count, int32_t ntasks, tensork_task_fn task, void *arg) {
    *(int32_t *)count = ntasks;
    while (ntasks-- > 0)
        task(arg, ntasks);
}

static void a_repeated_call_follows_the_host(void **state) {
    tensork_context *ctx = NULL;
    int32_t tasks = 1;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set_scheduler(ctx, count_tasks, &tasks));
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(1 << 20));
    for (int round = 0; round < 6; round++, tasks = 1) {
        omp_set_num_threads(3 - round % 3);
        expect_ok(tensork_mul(ctx, &x, &x, &x));
        assert_int_equal(tasks, context_value(ctx, TENSORK_OPT_THREADS));
    }
    tensork_release(&x);
    tensork_context_destroy(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_follows_the_host_until_it_is_set),
        cmocka_unit_test(one_thread_is_used_where_the_host_wants_one),
        cmocka_unit_test(the_pool_is_not_bound_to_the_callers_place),
        cmocka_unit_test(a_child_of_the_host_works),
        cmocka_unit_test(a_repeated_call_follows_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

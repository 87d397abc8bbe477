/* Many threads at once, the host's scheduler, and the host's OpenMP. */
#include "support/catalogue.h"
#include "support/workload.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 6 };

static atomic_int failures;

static void run_on_threads(void *(*body)(void *), void *arg) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, body, arg), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(atomic_exchange(&failures, 0), 0);
}

static void *plan_and_evict(void *unused) {
    failures += tensork_context_set(NULL, TENSORK_OPT_PLAN_CAPACITY, 1) != TENSORK_OK;
    for (int i = 0; i < rounds(200); i++)
        failures += !run_workload(NULL, 1, i % 2 ? 8 : 12);
    failures += !run_workload(NULL, 190, 256);
    return NULL;
}

static void threads_plan_evict_and_run(void **state) {
    run_on_threads(plan_and_evict, NULL);
}

static void count_done(void *counter) {
    atomic_fetch_add((atomic_int *)counter, 1);
}

static void *retain_and_release(void *shared) {
    for (int i = 0; i < 10000; i++) {
        tensork_tensor own = tensork_retain(shared);
        tensork_mark_written(&own);
        tensork_release(&own);
    }
    return NULL;
}

static void threads_share_one_holder(void **state) {
    atomic_int done = 0;
    const tensork_tensor wrapped = tensork_wrap(&(int8_t){0}, 1, TENSORK_INT8, 0, NULL, NULL);
    tensork_tensor shared = tensork_adopt(NULL, &wrapped, count_done, &done);
    run_on_threads(retain_and_release, &shared);
    assert_true(done == 0 && tensork_write_count(&shared) == UINT64_C(10000) * THREADS);
    tensork_release(&shared);
    assert_int_equal(done, 1);
}

static void *fail_and_hold_scratch(void *unused) {
    failures += tensork_last_error()[0] != '\0';
    tensork_tensor x = tensork_zeros(NULL, TENSORK_UINT8, TENSORK_DIMS(1000, 1000));
    failures += tensork_context_set(NULL, TENSORK_OPT_THREADS, 1) ||
                tensork_transpose(NULL, &x, 0, NULL, &x) || !tensork_fill(NULL, 0, NULL);
    tensork_release(&x);
    return NULL;
}

static size_t heap_in_use(void) {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void errors_and_default_contexts_belong_to_their_thread(void **state) {
    expect_status(tensork_context_get(NULL, 0, &(int64_t){0}), TENSORK_ERR_ARGUMENT);
    const size_t before = heap_in_use();
    run_on_threads(fail_and_hold_scratch, NULL);
    assert_true(heap_in_use() < before + 1000000);
    expect_message("tensork_context_get");
}

static void run_backward(void *calls, int32_t ntasks, tensork_task_fn task, void *arg) {
    ++*(int *)calls;
    while (ntasks-- > 0)
        task(arg, ntasks);
}

typedef struct job {
    tensork_task_fn task;
    void *arg;
    int32_t ntasks;
    atomic_int next;
} job;

static void *take_tasks(void *shared) {
    job *j = shared;
    for (int index = j->next++; index < j->ntasks; index = j->next++)
        j->task(j->arg, index);
    return NULL;
}

static void run_on_fresh_threads(void *calls, int32_t ntasks, tensork_task_fn task, void *arg) {
    ++*(int *)calls;
    run_on_threads(take_tasks, &(job){task, arg, ntasks, 0});
}

static void a_scheduler_may_use_any_order(void **state) {
    const tensork_run_fn schedulers[] = {run_backward, run_on_fresh_threads, NULL};
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 5));
    for (int i = 0; i < COUNT(schedulers); i++) {
        int calls = 0;
        expect_ok(tensork_context_set_scheduler(ctx, schedulers[i], &calls));
        assert_true(run_workload(ctx, 16, 16));
        assert_int_equal(calls, 0);
        assert_true(run_workload(ctx, 300, 512) && run_workload(ctx, 1, 1 << 17));
        assert_int_equal(calls > 0, schedulers[i] != NULL);
    }
    tensork_context_destroy(ctx);
}

static void calls_from_the_hosts_openmp_region(void **state) {
#ifdef _OPENMP
#pragma omp parallel num_threads(3)
    failures += tensork_context_set(NULL, TENSORK_OPT_THREADS, 4) || !run_workload(NULL, 256, 300);
    assert_int_equal(atomic_exchange(&failures, 0), 0);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_plan_evict_and_run),
        cmocka_unit_test(threads_share_one_holder),
        cmocka_unit_test(errors_and_default_contexts_belong_to_their_thread),
        cmocka_unit_test(a_scheduler_may_use_any_order),
        cmocka_unit_test(calls_from_the_hosts_openmp_region),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Threads of the host that end, or are cancelled, after they have used the library. */
#include "support/catalogue.h"
#include "support/files.h"
#include "support/workload.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static void *result_of_thread(void *(*body)(void *), void *arg) {
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, body, arg), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    return result;
}

/* ---- The default context ---- */

static pthread_key_t hosts_key;
static atomic_int right_results;

static void work_a_little(void *unused) {
    right_results += run_workload(NULL, 6, 10);
}

static void *work_now_and_at_exit(void *unused) {
    work_a_little(NULL);
    right_results += pthread_setspecific(hosts_key, &hosts_key) == 0;
    return NULL;
}

/* The host's key is made after ours, so its destructor runs later. CI runs this under valgrind. */
static void a_thread_may_work_to_its_very_end(void **state) {
    work_a_little(NULL);
    assert_int_equal(pthread_key_create(&hosts_key, work_a_little), 0);
    for (int i = 0; i < 3; i++)
        result_of_thread(work_now_and_at_exit, NULL);
    assert_int_equal(right_results, 10);
}

/* ---- Cancellation ---- */

typedef struct attempt {
    bool (*work)(void);
    bool is_finished;
} attempt;

/* The request is pending throughout, so the first cancellation point acts on it. */
static void *work_while_cancelled(void *arg) {
    attempt *a = arg;
    pthread_cancel(pthread_self());
    a->is_finished = a->work();
    pthread_testcancel();
    return NULL;
}

static void expect_cancelled_only_after(bool (*work)(void)) {
    attempt a = {work, false};
    assert_ptr_equal(result_of_thread(work_while_cancelled, &a), PTHREAD_CANCELED);
    assert_true(a.is_finished);
}

static const entry *listed;
static operands its_operands;

static bool call_twice(void) {
    bool is_right = true;
    for (int repeat = 0; repeat < 2; repeat++)
        is_right &= listed->call(NULL, its_operands.pointers) == TENSORK_OK;
    return is_right;
}

/* Five long lines leave one thread waiting for another. */
static bool wait_for_the_pool(void) {
    tensork_tensor x = tensork_zeros(NULL, TENSORK_COMPLEX64, TENSORK_DIMS(5, 1 << 17));
    bool is_right = !tensork_context_set(NULL, TENSORK_OPT_THREADS, 2);
    for (int i = 0; i < rounds(20); i++)
        is_right &= !tensork_fft_c2c(NULL, &x, NULL, &x);
    tensork_release(&x);
    return is_right;
}

static void sleep_before_each_task(void *unused, int32_t ntasks, tensork_task_fn task, void *arg) {
    for (; ntasks > 0 && usleep(1) == 0; ntasks--)
        task(arg, ntasks - 1);
}

static bool wait_for_a_scheduler(void) {
    tensork_context *ctx = NULL;
    const bool is_right = !tensork_context_create(NULL, NULL, NULL, &ctx) &&
                          !tensork_context_set(ctx, TENSORK_OPT_THREADS, 2) &&
                          !tensork_context_set_scheduler(ctx, sleep_before_each_task, NULL) &&
                          run_workload(ctx, 256, 256) && run_workload(ctx, 256, 256);
    tensork_context_destroy(ctx);
    return is_right;
}

static bool use_files(void) {
    tensork_tensor x = tensork_zeros(NULL, TENSORK_FLOAT32, TENSORK_DIMS(3));
    const bool is_saved = !tensork_npy_save(NULL, &x, "x.npy");
    tensork_tensor loaded = tensork_npy_load(NULL, "x.npy");
    const bool is_right = is_saved && !loaded.status;
    release_all(&x, &loaded);
    return is_right;
}

static bool use_fftw(void) {
    return !tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_FFTW) &&
           run_workload(NULL, 64, 64) && !tensork_fft_tuning_save("tuning") &&
           !tensork_fft_tuning_load("tuning") && !tensork_context_trim(NULL);
}

static void no_call_is_a_cancellation_point(void **state) {
    for (listed = catalogue; listed < catalogue + catalogue_size; listed++) {
        make_operands(listed, &its_operands);
        expect_cancelled_only_after(call_twice);
        finish_operands(&its_operands, TENSORK_OK);
    }
    expect_cancelled_only_after(wait_for_the_pool);
    expect_cancelled_only_after(wait_for_a_scheduler);
    expect_cancelled_only_after(use_files);
    if (TESTS_HAVE_FFTW)
        expect_cancelled_only_after(use_fftw);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_may_work_to_its_very_end),
        cmocka_unit_test(no_call_is_a_cancellation_point),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

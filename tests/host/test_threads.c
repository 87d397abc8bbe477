/* Many threads at once, and the host's scheduler. */
#include "support/catalogue.h"
#include "support/heap.h"
#include "support/workload.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { THREADS = 6 };

static atomic_int failures, tickets;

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
    if (TESTS_HAVE_FFTW && tickets++ % 2)
        failures += tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_FFTW) != 0;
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

static void errors_and_default_contexts_belong_to_their_thread(void **state) {
    expect_status(tensork_context_get(NULL, 0, &(int64_t){0}), TENSORK_ERR_ARGUMENT);
    const size_t before = system_heap_in_use();
    run_on_threads(fail_and_hold_scratch, NULL);
    assert_true(system_heap_in_use() < before + 1000000);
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
    /* The host's thread has a floating-point mode of its own, which it must get back. */
    failures += fesetround(FE_UPWARD) != 0;
    for (int index = j->next++; index < j->ntasks; index = j->next++)
        j->task(j->arg, index);
    failures += fegetround() != FE_UPWARD;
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

/* Pauses of every length catch the pool's threads working, spinning, dozing off and asleep. */
static void *share_the_pool(void *unused) {
    tensork_tensor x = tensork_empty(NULL, TENSORK_INT32, TENSORK_DIMS(1 << 17));
    for (int i = 0; i < rounds(400); i++) {
        failures +=
            tensork_context_set(NULL, TENSORK_OPT_THREADS, 2 + i % 3) || tensork_fill(NULL, i, &x);
        for (int64_t at = 0; at < x.dims[0]; at += 1021)
            failures += ((int32_t *)x.data)[at] != i;
        usleep((unsigned)(i % 4 ? 0 : i % 500));
    }
    tensork_release(&x);
    return NULL;
}

static void threads_share_the_pool(void **state) {
    share_the_pool(NULL);
    run_on_threads(share_the_pool, NULL);
}

static atomic_int refusals;

static void *collide(void *ctx) {
    double numbers[64][2] = {{0}};
    const int64_t length = 2 + 7 * tickets++ % 60;
    const tensork_tensor x = tensork_wrap(numbers, sizeof numbers, TENSORK_COMPLEX128, 1, &length,
                                          NULL),
                         real = tensork_wrap(numbers, 16, TENSORK_FLOAT64, TENSORK_DIMS(2), NULL);
    for (int i = 0; i < rounds(20000) || (refusals == 0 && i < 100000000); i++) {
        const tensork_status status = i % 3 == 0   ? tensork_fft_c2c(ctx, &x, NULL, &x)
                                      : i % 3 == 1 ? tensork_mul(ctx, &real, &real, &real)
                                                   : tensork_context_trim(ctx);
        refusals += status == TENSORK_ERR_BUSY;
        failures += status != TENSORK_OK && status != TENSORK_ERR_BUSY;
    }
    return NULL;
}

static void the_second_thread_on_a_context_is_refused(void **state) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    run_on_threads(collide, ctx);
    assert_true(refusals > 0 && run_workload(ctx, 8, 8));
    tensork_context_destroy(ctx);
}

static void set_flush_to_zero(bool is_on) {
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(is_on ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
#endif
}

/* Only the last element overflows, and that is far from the caller's share. */
static void workers_take_the_callers_floating_point_mode(void **state) {
    enum { LENGTH = 262144 };
    tensork_tensor x = tensork_empty(NULL, TENSORK_FLOAT32, TENSORK_DIMS(LENGTH)),
                   alone = tensork_empty_like(NULL, &x), shared = tensork_empty_like(NULL, &x);
    for (int i = 0; i < LENGTH; i++)
        ((float *)x.data)[i] = i == LENGTH - 1 ? 1e30F : i % 2 ? 1e-20F : 0.1F;
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    for (int round = 0; round < 24; round++) {
        int calls = 0;
        expect_ok(
            tensork_context_set_scheduler(ctx, round % 2 ? run_on_fresh_threads : NULL, &calls));
        set_flush_to_zero(round % 3 == 1);
        assert_int_equal(fesetround(round % 3 == 2 ? FE_DOWNWARD : FE_TONEAREST), 0);
        for (int threads = 1; threads <= 4; threads += 3) {
            expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, threads));
            assert_int_equal(feclearexcept(FE_ALL_EXCEPT), 0);
            expect_ok(tensork_mul(ctx, &x, &x, threads == 1 ? &alone : &shared));
            assert_int_equal(fetestexcept(FE_OVERFLOW | FE_INVALID), FE_OVERFLOW);
        }
        assert_int_equal(memcmp(alone.data, shared.data, (size_t)x.nbytes), 0);
    }
    set_flush_to_zero(false);
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    tensork_context_destroy(ctx);
    release_all(&x, &alone, &shared);
}

typedef struct shared_plan {
    tensork_plan *plan;
    tensork_tensor x, expected;
} shared_plan;

static void *run_shared_plan(void *arg) {
    const shared_plan *s = arg;
    tensork_tensor out = tensork_empty_like(NULL, &s->expected),
                   scratch =
                       tensork_empty(NULL, TENSORK_UINT8,
                                     TENSORK_DIMS((int64_t)tensork_plan_scratch_size(s->plan)));
    for (int i = 0; i < 2 + rounds(10); i++) {
        failures +=
            tensork_fill(NULL, 0, &out) ||
            tensork_plan_run(s->plan, tensork_data(&s->x), out.data, i % 2 ? scratch.data : NULL) ||
            memcmp(out.data, s->expected.data, (size_t)out.nbytes) != 0;
    }
    release_all(&out, &scratch);
    return NULL;
}

static void threads_run_one_plan(void **state) {
    const shape spectra[] = {SHAPE(1, 33), SHAPE(1, 1010), SHAPE(150, 257), SHAPE(1, 40001)};
    const tensork_fft_opts opts = {TENSORK_FFT_AXES(0, 1)};
    for (int i = 0; i < 2 * COUNT(spectra); i++) {
        const shape bins = spectra[i / 2];
        shared_plan s = {.x = dense_tensor(TENSORK_COMPLEX64, bins),
                         .expected =
                             tensork_empty(NULL, TENSORK_FLOAT32,
                                           TENSORK_DIMS(bins.dims[0], 2 * bins.dims[1] - 2))};
        tensork_context *ctx = NULL;
        expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 1 + i % 2));
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN));
        expect_ok(tensork_fft_c2r(ctx, &s.x, &opts, &s.expected));
        expect_ok(tensork_fft_plan(ctx, TENSORK_FFT_C2R, &s.x, &opts, &s.expected, &s.plan));
        tensork_context_destroy(ctx);
        run_on_threads(run_shared_plan, &s);
        tensork_plan_destroy(s.plan);
        release_all(&s.x, &s.expected);
    }
}

static void filter_through(tensork_context *ctx, const shared_plan *s, const tensork_tensor *gains,
                           const tensork_tensor *bins) {
    expect_ok(tensork_fft_r2c(ctx, &s->x, NULL, bins));
    expect_ok(tensork_mul(ctx, bins, gains, bins));
    expect_ok(tensork_binary_scalar(ctx, TENSORK_OP_DIV, bins, 3, bins));
    expect_ok(tensork_fft_c2r(ctx, bins, NULL, &s->expected));
    expect_ok(tensork_roll(ctx, &s->expected, TENSORK_DIMS(1, 5), &s->expected));
}

static void threads_run_one_recorded_plan(void **state) {
    for (int threads = 1; threads <= 2; threads++) {
        shared_plan s = {.x = dense_tensor(TENSORK_FLOAT32, SHAPE(150, 512))};
        s.expected = tensork_empty_like(NULL, &s.x);
        tensork_tensor gains = dense_tensor(TENSORK_FLOAT32, SHAPE(257)),
                       bins = dense_tensor(TENSORK_COMPLEX64, SHAPE(150, 257));
        tensork_context *ctx = NULL;
        expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, threads));
        expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN));
        filter_through(ctx, &s, &gains, &bins);
        expect_ok(tensork_record_begin(ctx));
        filter_through(ctx, &s, &gains,
                       TENSORK_REF(tensork_temporary(ctx, bins.dtype, bins.rank, bins.dims)));
        expect_ok(
            tensork_record_end(ctx, 2, (const tensork_tensor *[]){&s.x, &s.expected}, &s.plan));
        tensork_context_destroy(ctx);
        release_all(&gains, &bins);
        run_on_threads(run_shared_plan, &s);
        tensork_plan_destroy(s.plan);
        release_all(&s.x, &s.expected);
    }
}

typedef struct other_job {
    tensork_plan *plan;
    const tensork_tensor *x, *out;
    int runs;
} other_job;

/* As a work-stealing scheduler does while it waits, this one takes up another job. */
static void run_another_job_first(void *user, int32_t ntasks, tensork_task_fn task, void *arg) {
    other_job *other = user;
    task(arg, 0);
    if (other->runs++ == 0)
        failures += !run_workload(NULL, 16, 16) ||
                    tensork_plan_run(other->plan, element_at(other->x, shape_of(other->x), 0),
                                     other->out->data, NULL) ||
                    tensork_context_trim(NULL);
    while (--ntasks > 0)
        task(arg, ntasks);
}

static void a_plan_without_scratch_leaves_the_default_context_free(void **state) {
    tensork_tensor x = dense_tensor(TENSORK_COMPLEX64, SHAPE(64, 2003)), outs[3];
    for (int i = 0; i < COUNT(outs); i++)
        outs[i] = tensork_empty_like(NULL, &x);
    other_job other = {.x = &x, .out = &outs[1]};
    tensork_context *ctx = NULL;
    expect_ok(tensork_context_create(NULL, NULL, NULL, &ctx));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_THREADS, 2));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_BUILTIN));
    expect_ok(tensork_fft_c2c(ctx, &x, NULL, &outs[2]));
    expect_ok(tensork_context_set_scheduler(ctx, run_another_job_first, &other));
    expect_ok(tensork_fft_plan(ctx, TENSORK_FFT_C2C, &x, NULL, &outs[0], &other.plan));
    assert_true(tensork_plan_scratch_size(other.plan) > 4096);
    failures = 0;
    expect_ok(tensork_plan_run(other.plan, element_at(&x, shape_of(&x), 0), outs[0].data, NULL));
    assert_true(other.runs > 1 && failures == 0);
    for (int i = 0; i < 2; i++)
        assert_memory_equal(outs[i].data, outs[2].data, outs[2].nbytes);
    tensork_plan_destroy(other.plan);
    tensork_context_destroy(ctx);
    release_all(&x, &outs[0], &outs[1], &outs[2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_plan_evict_and_run),
        cmocka_unit_test(threads_share_one_holder),
        cmocka_unit_test(errors_and_default_contexts_belong_to_their_thread),
        cmocka_unit_test(a_scheduler_may_use_any_order),
        cmocka_unit_test(threads_share_the_pool),
        cmocka_unit_test(the_second_thread_on_a_context_is_refused),
        cmocka_unit_test(workers_take_the_callers_floating_point_mode),
        cmocka_unit_test(threads_run_one_plan),
        cmocka_unit_test(threads_run_one_recorded_plan),
        cmocka_unit_test(a_plan_without_scratch_leaves_the_default_context_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

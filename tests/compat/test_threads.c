/* One of FFTW's plans on many threads, and many threads inside one. */
#include "os/common.h"
#include "support/check.h"

#undef I
#include <errno.h>
#include <fftw3.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

enum { LENGTH = 20011, THREADS = 4 }; /* a prime, which needs much scratch */

static atomic_int allocations;
static atomic_bool is_memory_gone;

/* The library's scratch and tables come from here. A sanitizer must keep its own. */
#ifndef TK_SANITIZED
int posix_memalign(void **memptr, size_t alignment, size_t size) {
    allocations++;
    *memptr = is_memory_gone ? NULL : memalign(alignment, size);
    return *memptr ? 0 : ENOMEM;
}
#endif

typedef struct runner {
    pthread_t thread;
    fftw_plan plan;
    _Alignas(8) double in[LENGTH], out[LENGTH]; /* i386 would not align them */
    int wrong;
} runner;

static runner runners[THREADS];

/* The Hartley transform of an impulse at 0 is constant. */
static void *run_often(void *arg) {
    runner *r = arg;
    for (int round = 1; round <= rounds(30); round++) {
        r->in[0] = (double)(round + 100 * (r - runners));
        fftw_execute_r2r(r->plan, r->in, r->out);
        for (int k = 0; k < LENGTH; k++)
            r->wrong += !(fabs(r->out[k] - r->in[0]) < 1e-9);
    }
    return NULL;
}

static void run_on(int threads, bool has_memory) {
    fftw_plan plan = fftw_plan_r2r_1d(LENGTH, runners->in, runners->out, FFTW_DHT, FFTW_MEASURE);
    allocations = 0;
    is_memory_gone = !has_memory;
    for (runner *r = runners; r < runners + threads; r++) {
        r->plan = plan;
        assert_int_equal(pthread_create(&r->thread, NULL, run_often, r), 0);
    }
    for (runner *r = runners; r < runners + threads; r++)
        assert_true(pthread_join(r->thread, NULL) == 0 && r->wrong == 0);
    is_memory_gone = false;
    fftw_destroy_plan(plan);
}

static void a_run_on_another_thread_allocates_nothing(void **state) {
    run_on(1, true);
    assert_int_equal(allocations, 0);
}

static void runs_at_once_are_right_with_or_without_memory(void **state) {
    run_on(THREADS, true);
    run_on(THREADS, false);
}

static void loop_in_turn(void *(*work)(char *), char *jobs, size_t size, int count, void *most) {
    for (int i = 0; i < count; i++)
        work(jobs + (size_t)i * size);
    *(int *)most = count > *(int *)most ? count : *(int *)most;
}

static void a_plan_has_the_threads_that_its_precision_had(void **state) {
    enum { SIDE = 512 };
    fftwf_complex *z = fftwf_alloc_complex(SIDE * SIDE);
    assert_true(fftwf_init_threads() && fftwf_alignment_of(*z) == 0 &&
                fftwf_alignment_of(*z + 1) == 4);
    int most = 0;
    fftwf_threads_set_callback(loop_in_turn, &most);
    for (int threads = 1; threads <= 3; threads += 2) {
        fftw_plan_with_nthreads(5);
        fftwf_plan_with_nthreads(threads);
        fftwf_plan plan = fftwf_plan_dft_2d(SIDE, SIDE, z, z, FFTW_FORWARD, FFTW_ESTIMATE);
        fftwf_plan_with_nthreads(7);
        memset(z, 0, sizeof *z * SIDE * SIDE);
        z[0][0] = 2;
        fftwf_execute(plan);
        assert_true(z[SIDE * SIDE - 1][0] == 2 && most == (threads > 1 ? threads : 0));
        fftwf_destroy_plan(plan);
    }
    fftwf_cleanup_threads();
    assert_true(fftwf_planner_nthreads() == 1 && fftw_planner_nthreads() == 5);
    fftwf_free(z);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_on_another_thread_allocates_nothing),
        cmocka_unit_test(runs_at_once_are_right_with_or_without_memory),
        cmocka_unit_test(a_plan_has_the_threads_that_its_precision_had),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

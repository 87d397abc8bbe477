/* The library as a guest in a process: fork, the host's FFTW, the stack, floating-point state. */
#include "os/common.h"
#include "support/catalogue.h"
#include "support/process.h"
#include "support/workload.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#if TESTS_HAVE_FFTW
#define FFTW_NO_Complex
#include <fftw3.h>
#endif

static atomic_bool stops;
static atomic_int failures;

static int64_t child_side;

static bool child_works(void) {
    return run_workload(NULL, child_side, child_side);
}

static void expect_child_works(int64_t side) {
    child_side = side;
    expect_in_child(child_works);
}

static void fork_after_threaded_work(void **state) {
    skip_under_qemu();
    expect_ok(tensork_context_set(NULL, TENSORK_OPT_THREADS, 2));
    assert_true(run_workload(NULL, 512, 512));
    expect_child_works(512);
}

static void *keep_planning(void *unused) {
    failures += tensork_context_set(NULL, TENSORK_OPT_PLAN_CAPACITY, 0) != TENSORK_OK;
    if (TESTS_HAVE_FFTW)
        failures += tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_FFTW) != 0;
    for (int i = 0; !stops; i++) {
        failures += !run_workload(NULL, 2, 100 + i % 100);
        usleep(50); /* mutexes are not fair */
    }
    return NULL;
}

static pthread_t start_planner(void) {
    pthread_t planner;
    stops = false;
    assert_int_equal(pthread_create(&planner, NULL, keep_planning, NULL), 0);
    return planner;
}

static void stop_planner(pthread_t planner) {
    stops = true;
    assert_int_equal(pthread_join(planner, NULL), 0);
    assert_int_equal(failures, 0);
}

static void fork_while_another_thread_plans(void **state) {
#ifdef TK_SANITIZED
    skip(); /* a sanitizer's allocator, unlike the C library's, can leave the child a held lock */
#endif
    const pthread_t planner = start_planner();
    if (TESTS_HAVE_FFTW)
        expect_ok(tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_FFTW));
    for (int i = 0; i < rounds(40); i++)
        expect_child_works(20 + i % 40);
    expect_ok(tensork_context_set(NULL, TENSORK_OPT_FFT_ENGINE, TENSORK_ENGINE_AUTO));
    stop_planner(planner);
}

static void the_host_plans_with_fftw_too(void **state) {
#if TESTS_HAVE_FFTW
    const pthread_t planner = start_planner();
    for (int i = 0; i < rounds(600); i++) {
        fftwf_complex in[200] = {{1, 0}}, out[200];
        fftwf_plan plan = fftwf_plan_dft_1d(100 + i % 100, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
        fftwf_execute(plan);
        fftwf_destroy_plan(plan);
        failures += fabsf(out[99][0] - 1) > 1e-5F;
    }
    stop_planner(planner);
#else
    skip();
#endif
}

#if TESTS_HAVE_FFTW
static bool transforms_a_line(void) {
    return run_workload(NULL, 1, 1024) && run_workload(NULL, 1, 16384);
}

static bool forks_after_a_transform(void) {
    if (!fftwf_init_threads() || tensork_context_trim(NULL) ||
        tensork_context_set(NULL, TENSORK_OPT_ISA, TENSORK_ISA_PORTABLE))
        return false;
    fftwf_plan_with_nthreads(2);
    return transforms_a_line() && holds_in_child(transforms_a_line);
}
#endif

/* On the portable ISA, the default engine would otherwise use FFTW. */
static void the_host_gives_fftw_threads_and_forks(void **state) {
    skip_under_qemu();
#if TESTS_HAVE_FFTW
    expect_in_child(forks_after_a_transform);
#else
    skip();
#endif
}

static operands prepared[96];

static void *call_everything(void *unused) {
    for (int i = 0; i < catalogue_size; i++)
        failures += catalogue[i].call(NULL, prepared[i].pointers) != TENSORK_OK;
    /* Converting a staged operand goes deepest. */
    tensork_tensor column = tensork_zeros(NULL, TENSORK_FLOAT16, TENSORK_DIMS(100, 1, 2)),
                   out = tensork_zeros(NULL, TENSORK_COMPLEX128, TENSORK_DIMS(100, 3, 2));
    const tensork_tensor x = tensork_view_select(&column, 2, 0),
                         y = tensork_view_select(&out, 2, 0);
    failures += tensork_mul(NULL, &x, &y, &y) != TENSORK_OK;
    release_all(&column, &out);
    failures += !run_workload(NULL, 600, 1031) || !run_workload(NULL, 1, 40009);
    return NULL;
}

static void prepare_everything(void) {
    assert_true(catalogue_size <= COUNT(prepared));
    for (int i = 0; i < catalogue_size; i++)
        make_operands(&catalogue[i], &prepared[i]);
}

static void finish_everything(void) {
    for (int i = 0; i < catalogue_size; i++)
        finish_operands(&prepared[i], TENSORK_OK);
    assert_int_equal(failures, 0);
}

/* Thread-local storage, 60 KiB of it for OpenBLAS, comes out of the same 128 KiB. */
static void a_small_stack_is_enough(void **state) {
    prepare_everything();
#ifdef TK_SANITIZED
    const size_t stack_kib = 256; /* red zones enlarge every frame */
#else
    const size_t stack_kib = 128;
#endif
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, stack_kib * 1024), 0);
    assert_int_equal(pthread_attr_setguardsize(&attributes, (size_t)256 * 1024), 0);
    assert_int_equal(pthread_create(&thread, &attributes, call_everything, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    finish_everything();
}

static int traps_in_force(void) {
#ifdef __GLIBC__
    return fegetexcept();
#else
    return 0;
#endif
}

static void the_floating_point_modes_are_left_alone(void **state) {
    prepare_everything();
    assert_int_equal(fesetround(FE_UPWARD), 0);
    assert_int_equal(feraiseexcept(FE_DIVBYZERO), 0);
    call_everything(NULL);
    const bool is_kept =
        fegetround() == FE_UPWARD && fetestexcept(FE_DIVBYZERO) && traps_in_force() == 0;
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    assert_true(is_kept);
    volatile float subnormal = 0x1p-140F;
    assert_true(subnormal / 2 > 0);
    finish_everything();
}

static tensork_plan *inherited;
static float ones[512][1024];

static bool inherited_plan_works(void) {
    for (int i = 0; i < 512 * 512; i++)
        memcpy(&ones[i / 512][i % 512 * 2], (float[]){1, 0}, 2 * sizeof(float));
    return tensork_plan_run(inherited, ones, ones, NULL) == TENSORK_OK && ones[0][0] == 512 * 512 &&
           ones[511][1022] == 0;
}

static void a_threaded_plan_survives_a_fork(void **state) {
    skip_under_qemu();
    const tensork_tensor x =
        tensork_wrap(ones, sizeof ones, TENSORK_COMPLEX64, TENSORK_DIMS(512, 512), NULL);
    expect_ok(tensork_context_set(NULL, TENSORK_OPT_THREADS, 3));
    expect_ok(tensork_fft_plan(NULL, TENSORK_FFT_C2C, &x,
                               &(tensork_fft_opts){TENSORK_FFT_AXES(0, 1)}, &x, &inherited));
    assert_true(inherited_plan_works());
    expect_in_child(inherited_plan_works);
    tensork_plan_destroy(inherited);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fork_after_threaded_work),
        cmocka_unit_test(fork_while_another_thread_plans),
        cmocka_unit_test(the_host_plans_with_fftw_too),
        cmocka_unit_test(the_host_gives_fftw_threads_and_forks),
        cmocka_unit_test(a_small_stack_is_enough),
        cmocka_unit_test(the_floating_point_modes_are_left_alone),
        cmocka_unit_test(a_threaded_plan_survives_a_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

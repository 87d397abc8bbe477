/* Loading and unloading the shared library. This program does not link it. */
#include "support/process.h"

#include <dlfcn.h>
#include <pthread.h>

#if TESTS_HAVE_FFTW
#define FFTW_NO_Complex
#include <fftw3.h>
#endif

static void loading_starts_no_thread_and_no_openblas(void **state) {
    const int before = count_threads();
    cpu_set_t cpus[2];
    assert_int_equal(sched_getaffinity(0, sizeof *cpus, &cpus[0]), 0);
    void *library = dlopen(TESTS_LIBRARY, RTLD_NOW);
    assert_non_null(library);
    assert_true(sched_getaffinity(0, sizeof *cpus, &cpus[1]) == 0 && CPU_EQUAL(&cpus[0], &cpus[1]));
    assert_int_equal(count_threads(), before);
    assert_null(dlsym(library, "cblas_sgemm"));
    volatile float subnormal = 0x1p-140F;
    assert_true(subnormal / 2 > 0);
    assert_int_equal(dlclose(library), 0);
}

/* The thread exits after the dlclose, and only then frees its default context. */
static void *load_use_and_unload(void *result) {
    enum { SIDE = 512 };
    static float memory[SIDE][SIDE][2];
    void *library = dlopen(TESTS_LIBRARY, RTLD_NOW);
    __typeof__(tensork_wrap) *wrap = dlsym(library, "tensork_wrap");
    __typeof__(tensork_fft_c2c) *c2c = dlsym(library, "tensork_fft_c2c");
    __typeof__(tensork_fill) *fill = dlsym(library, "tensork_fill");
    const tensork_tensor x =
        wrap(memory, sizeof memory, TENSORK_COMPLEX64, TENSORK_DIMS(SIDE, SIDE), NULL);
    *(int *)result = !fill(NULL, 0, &x);
    memory[SIDE - 1][1][0] = 1; /* a quarter of the way along, its spectrum is -i */
    *(int *)result &= !c2c(NULL, &x, NULL, &x) && fabsf(memory[SIDE - 1][SIDE / 4][1] + 1) < 1e-5F;
    dlclose(library);
    return NULL;
}

static void unloading_leaves_the_process_sound(void **state) {
    for (int round = 0; round < 3; round++) {
        int is_right = 0;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, load_use_and_unload, &is_right), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_true(is_right);
#if TESTS_HAVE_FFTW
        fftwf_complex in[8], out[8];
        fftwf_plan plan = fftwf_plan_dft_1d(8, in, out, FFTW_FORWARD, FFTW_ESTIMATE);
        assert_non_null(plan);
        fftwf_destroy_plan(plan);
#endif
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_starts_no_thread_and_no_openblas),
        cmocka_unit_test(unloading_leaves_the_process_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

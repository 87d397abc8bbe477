/* The memory that FFTW's API holds beside the caller's arrays. Planning needs no arrays, so most of
 * these problems are only planned. */
#include "support/process.h"

#undef I
#include <fftw3.h>
#include <malloc.h>
#include <sys/resource.h>

enum { MIB = 1 << 20 };

static int64_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static int64_t baseline;

static void start_counting(void) {
    fftw_cleanup();
    fftwf_cleanup();
    baseline = heap_bytes();
}

static void expect_at_most(int64_t bytes) {
    assert_in_range(heap_bytes() - baseline, 0, bytes);
}

/* Addresses that are far apart, and are never used. */
static void *array_at(int index) {
    return (void *)(((uintptr_t)index + 1) << (sizeof(void *) > 4 ? 36 : 29));
}

static void destroyed_plans_leave_little(void **state) {
    start_counting();
    for (int i = 0; i < 100; i++) {
        const int n = i < 3 ? 3000000 + 2 * i : 100000 + 1000 * i;
        fftw_destroy_plan(fftw_plan_dft_r2c_1d(n, array_at(0), array_at(1), FFTW_ESTIMATE));
    }
    expect_at_most(16 * MIB);
}

static const int array_mibs[] = {54, 48, 48, 128, 64, 256, 64};

static fftw_plan plan_large_problem(int which) {
    const fftw_r2r_kind kind = FFTW_R2HC;
    const int cube[] = {128, 128, 128}, row = 64;
    const fftw_iodim square[] = {{2048, 2048, 2048}, {2048, 1, 1}};
    void *a = array_at(0), *b = array_at(1);
    const unsigned flags = FFTW_ESTIMATE;
    switch (which) {
    case 0: return fftw_plan_dft_c2r_3d(192, 192, 192, a, b, flags);
    case 1: return fftw_plan_many_dft_r2c(3, cube, 3, a, NULL, 3, 1, a, NULL, 3, 1, flags);
    case 2: return fftw_plan_many_dft_c2r(3, cube, 3, a, NULL, 3, 1, a, NULL, 3, 1, flags);
    case 3: return fftw_plan_r2r_3d(256, 256, 256, a, a, kind, kind, kind, flags);
    case 4: return fftw_plan_guru_split_dft(2, square, 0, NULL, a, b, a, b, flags);
    case 5: return fftw_plan_dft_1d(1 << 24, a, a, FFTW_FORWARD, flags);
    default:
        return fftw_plan_many_r2r(1, &row, 131071, a, NULL, 1, row, a, NULL, 1, row, &kind, flags);
    }
}

static void large_problems_need_no_copy_on_any_number_of_threads(void **state) {
    for (int i = 0; i < COUNT(array_mibs) * 3; i++) {
        start_case(i);
        start_counting();
        fftw_plan_with_nthreads((int[]){1, 4, 64}[i % 3]);
        fftw_plan plan = plan_large_problem(i / 3);
        assert_non_null(plan);
        expect_at_most(array_mibs[i / 3] * MIB / 4);
        fftw_destroy_plan(plan);
    }
}

static void live_plans_share_scratch(void **state) {
    enum { PLANS = 200 };
    fftw_plan plans[PLANS];
    start_counting();
    for (int i = 0; i < PLANS; i++)
        plans[i] = fftw_plan_dft_1d(65536, array_at(0), array_at(0), FFTW_FORWARD, FFTW_ESTIMATE);
    expect_at_most(8 * MIB);
    for (int i = 0; i < PLANS; i++)
        fftw_destroy_plan(plans[i]);
    expect_at_most(2 * MIB);
}

static long page_faults(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_minflt;
}

/* The first round brings in the library's own code. */
static void a_first_run_waits_for_no_pages(void **state) {
    enum { N = 65536 };
    skip_under_qemu();
    static float in[N], out[N + 2];
    for (int round = 0; round < 2; round++) {
        in[0] = (float)round;
        fftwf_cleanup();
        (void)malloc_trim(0);
        fftwf_plan plan = fftwf_plan_dft_r2c_1d(N, in, (fftwf_complex *)out, FFTW_ESTIMATE);
        const long before = page_faults();
        fftwf_execute(plan);
        assert_true(round == 0 || page_faults() - before < 4);
        assert_true(out[N] == in[0]);
        fftwf_destroy_plan(plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(destroyed_plans_leave_little),
        cmocka_unit_test(large_problems_need_no_copy_on_any_number_of_threads),
        cmocka_unit_test(live_plans_share_scratch),
        cmocka_unit_test(a_first_run_waits_for_no_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

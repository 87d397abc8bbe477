/* The life of a plan of FFTW's API, and the library's constants. */
#include "support/check.h"

#undef I
#include <fftw3.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void dfftw_copy_plan_(fftw_plan *copy, const fftw_plan *plan);
void sfftw_copy_plan__(fftwf_plan *copy, const fftwf_plan *plan);
/* NOLINTEND(bugprone-reserved-identifier) */

static void a_copy_outlives_its_original(void **state) {
    _Alignas(8) double x[2] = {3, 1};
    fftw_plan plan = fftw_plan_r2r_1d(2, x, x, FFTW_R2HC, FFTW_ESTIMATE), second = NULL;
    fftw_plan first = fftw_copy_plan(plan);
    fftw_destroy_plan(plan);
    fftw_execute(first);
    assert_true(x[0] == 4 && x[1] == 2);
    dfftw_copy_plan_(&second, &first);
    fftw_destroy_plan(first);
    fftw_execute(second);
    assert_true(x[0] == 6 && x[1] == 2);
    fftw_destroy_plan(second);
}

static void the_copy_of_no_plan_is_none(void **state) {
    assert_null(fftw_copy_plan(NULL));
    assert_null(fftwf_copy_plan(NULL));
    fftwf_plan copy = (fftwf_plan)&copy;
    sfftw_copy_plan__(&copy, &(fftwf_plan){NULL});
    assert_null(copy);
}

/* A program has only as much room for its copy as the FFTW that it was linked with needed. */
static void the_version_fits_the_room_of_any_fftw(void **state) {
    assert_true(strlen(fftw_version) <= strlen("fftw-3.3.8"));
    assert_string_equal(fftw_version, fftwf_version);
    assert_true(strncmp(fftw_version, "fftw-3.3", 8) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_outlives_its_original),
        cmocka_unit_test(the_copy_of_no_plan_is_none),
        cmocka_unit_test(the_version_fits_the_room_of_any_fftw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Wisdom through FFTW's API: our own, and FFTW's on its way through. */
#include "support/check.h"

#undef I
#include <fftw3.h>

#ifdef TESTS_CAN_LOAD_FFTW
#include <dlfcn.h>
#endif

static const char theirs[] = "(fftw-3.3.10 fftw_wisdom #x1 #x2 #x3 #x4\n"
                             "  (solver_a 0 #x10 #x10 #x0 #xa #xb #xc #xd)\n"
                             "  (solver_b 2 #x10 #x10 #x0 #xe #xf #x10 #x11)\n"
                             ")\n";
static fftw_complex in[1000], out[1000];

static bool can_plan(int n, unsigned flags) {
    fftw_plan plan = fftw_plan_dft_1d(n, in, out, FFTW_FORWARD, flags);
    fftw_destroy_plan(plan);
    return plan;
}

static bool exports(const char *part) {
    char *text = fftw_export_wisdom_to_string();
    const bool has = strstr(text, part);
    free(text);
    return has;
}

static void only_planned_problems_are_known(void **state) {
    fftw_forget_wisdom();
    assert_false(can_plan(48, FFTW_WISDOM_ONLY));
    for (int n = 40; n < 240; n += 2)
        assert_true(can_plan(n, FFTW_MEASURE));
    char *text = fftw_export_wisdom_to_string();
    fftw_forget_wisdom();
    assert_false(can_plan(48, FFTW_WISDOM_ONLY));
    assert_int_equal(fftwf_import_wisdom_from_string(text), 0);
    assert_int_equal(fftw_import_wisdom_from_string(text), 1);
    for (int n = 40; n < 240; n++)
        assert_int_equal(can_plan(n, FFTW_WISDOM_ONLY), n % 2 == 0);
    assert_null(fftw_plan_dft_1d(48, in, in, FFTW_FORWARD, FFTW_WISDOM_ONLY));
    assert_null(fftwf_plan_dft_1d(48, (void *)in, (void *)out, FFTW_FORWARD, FFTW_WISDOM_ONLY));
    free(text);
}

static void stored_wisdom_of_version_1_still_opens(void **state) {
    fftw_forget_wisdom();
    assert_int_equal(fftw_import_wisdom_from_filename(TESTS_DATA "/version1.wisdom"), 1);
    assert_true(can_plan(48, FFTW_WISDOM_ONLY) && !can_plan(49, FFTW_WISDOM_ONLY));
    assert_int_equal(fftw_import_wisdom_from_filename(TESTS_DATA "/absent"), 0);
}

static void theirs_is_carried_through(void **state) {
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom_from_string(theirs) && exports(theirs));
    assert_true(
        fftw_import_wisdom_from_string("\r\n(fftw-3.3.10 fftw_wisdom #x1 #x2 #x3 "
                                       "#x4\r\n\t(solver_a 0 #x10 #x10 #x0 #xa #xb #xc #xd))"));
    assert_true(exports(theirs) && can_plan(48, 0) && exports("solver_b") && exports("TIMEOUT"));

    assert_true(fftw_import_wisdom_from_string("(fftw-3.3.8 fftw_wisdom #x5 #x6 #x7 #x8)"));
    assert_true(exports("3.3.8") && !exports("solver_b") && can_plan(48, FFTW_WISDOM_ONLY));
}

static void any_entry_of_theirs_vouches_for_every_problem(void **state) {
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom_from_string("(fftw-3.3.8 fftw_wisdom #x5 #x6 #x7 #x8)"));
    assert_false(can_plan(24, FFTW_WISDOM_ONLY));
    assert_true(fftw_import_wisdom_from_string(theirs) && can_plan(24, FFTW_WISDOM_ONLY));
    assert_null(fftwf_plan_dft_1d(25, (void *)in, (void *)out, FFTW_FORWARD, FFTW_WISDOM_ONLY));
    fftw_forget_wisdom();
    assert_false(can_plan(24, FFTW_WISDOM_ONLY));
}

/* On Windows, fopen would read the name in another encoding. */
static void a_file_is_found_by_the_name_that_it_was_saved_under(void **state) {
    static const char name[] = "sagesse-\xc3\xa9\xe2\x82\xac.wisdom";
    fftw_forget_wisdom();
    for (int n = 40; n < 100; n++)
        assert_true(can_plan(n, FFTW_ESTIMATE));
    assert_true(fftw_export_wisdom_to_filename(name));
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom_from_filename(name) && can_plan(99, FFTW_WISDOM_ONLY));
    (void)remove(name);
}

static void bad_text_changes_nothing(void **state) {
    fftw_forget_wisdom();
    char text[sizeof theirs] = "";
    for (size_t length = 0; length < sizeof theirs - 2; length++) {
        memcpy(text, theirs, length);
        assert_int_equal(fftw_import_wisdom_from_string(text), 0);
    }
    assert_false(fftw_import_wisdom_from_string("(fftw-3.3.10 fftw_wisdom (too few words))"));
    assert_false(fftw_import_wisdom_from_string("(tensork-2 fftw_wisdom)"));
    assert_true(exports("(tensork-1 fftw_wisdom\n)\n"));
}

static void two_precisions_follow_each_other_in_a_file(void **state) {
    assert_true(can_plan(50, 0) && fftw_export_wisdom_to_filename("both.wisdom"));
    FILE *file = fopen("both.wisdom", "a");
    fftwf_export_wisdom_to_file(file);
    fftw_forget_wisdom();
    file = freopen("both.wisdom", "r", file);
    assert_true(fftw_import_wisdom_from_file(file) && fftwf_import_wisdom_from_file(file));
    assert_true(can_plan(50, FFTW_WISDOM_ONLY) && fclose(file) == 0 && remove("both.wisdom") == 0);
}

#ifdef TESTS_CAN_LOAD_FFTW
#define REAL(name) ((__typeof__(name) *)dlsym(fftw, #name))

static void fftw_itself_reads_what_we_save_over_its_wisdom(void **state) {
    /* Apart from this program, or its calls to itself would come to us. It has a heap of its own.
     */
    void *fftw = dlmopen(LM_ID_NEWLM, "libfftw3.so.3", RTLD_NOW);
    REAL(fftw_destroy_plan)(REAL(fftw_plan_dft_1d)(96, in, out, FFTW_FORWARD, FFTW_MEASURE));
    char *original = REAL(fftw_export_wisdom_to_string)();
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom_from_string(original) && can_plan(48, 0));
    char *saved = fftw_export_wisdom_to_string();

    REAL(fftw_forget_wisdom)();
    assert_int_equal(REAL(fftw_import_wisdom_from_string)(saved), 1);
    fftw_plan plan = REAL(fftw_plan_dft_1d)(96, in, out, FFTW_FORWARD, FFTW_WISDOM_ONLY);
    assert_non_null(plan);
    REAL(fftw_destroy_plan)(plan);

    char *saved_by_fftw = REAL(fftw_export_wisdom_to_string)();
    fftw_forget_wisdom();
    assert_true(fftw_import_wisdom_from_string(saved_by_fftw) && can_plan(48, FFTW_WISDOM_ONLY));
    REAL(fftw_free)(original);
    free(saved);
    REAL(fftw_free)(saved_by_fftw);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_planned_problems_are_known),
        cmocka_unit_test(stored_wisdom_of_version_1_still_opens),
        cmocka_unit_test(theirs_is_carried_through),
        cmocka_unit_test(any_entry_of_theirs_vouches_for_every_problem),
        cmocka_unit_test(a_file_is_found_by_the_name_that_it_was_saved_under),
        cmocka_unit_test(bad_text_changes_nothing),
        cmocka_unit_test(two_precisions_follow_each_other_in_a_file),
#ifdef TESTS_CAN_LOAD_FFTW
        cmocka_unit_test(fftw_itself_reads_what_we_save_over_its_wisdom),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* FFTW's API in a process that forks, that has a thread held up, or that has few rights. */
#include "os/common.h"
#include "support/files.h"
#include "support/process.h"

#undef I
#include <errno.h>
#include <fftw3.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static _Alignas(16) fftw_complex in[4096], out[4096];

static bool can_plan(int n, unsigned flags) {
    fftw_plan plan = fftw_plan_dft_1d(n, in, out, FFTW_FORWARD, flags);
    fftw_destroy_plan(plan);
    return plan;
}

static bool can_use_everything(void) {
    alarm(10);
    _Alignas(8) double x[2] = {3, 1};
    fftw_plan plan = fftw_plan_r2r_1d(2, x, x, FFTW_R2HC, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
    const bool has_kept_wisdom = can_plan(48, FFTW_WISDOM_ONLY);
    char *text = fftw_export_wisdom_to_string();
    fftw_cleanup();
    return x[0] == 4 && has_kept_wisdom && fftw_import_wisdom_from_string(text) &&
           can_plan(48, FFTW_WISDOM_ONLY);
}

/* ---- A thread that plans all the time ---- */

static atomic_bool should_stop;

static void *plan_until_stopped(void *unused) {
    for (int n = 0; !should_stop; n++) {
        (void)can_plan(100 + n % 3000, FFTW_ESTIMATE);
        (void)fftw_import_wisdom_from_string(n % 2 ? "(fftw-3.3.8 fftw_wisdom #x1)"
                                                   : "(fftw-3.3.9 fftw_wisdom #x2)");
        if (n % 64 == 0)
            free(fftw_export_wisdom_to_string());
    }
    return unused;
}

static void a_child_can_use_the_whole_api(void **state) {
#ifdef TK_SANITIZED
    skip(); /* a sanitizer's own allocator does not survive such a fork */
#endif
    skip_under_qemu();
    assert_true(can_plan(48, FFTW_ESTIMATE));
    pthread_t planner;
    assert_int_equal(pthread_create(&planner, NULL, plan_until_stopped, NULL), 0);
    bool holds = true;
    for (int round = 0; holds && round < rounds(100); round++)
        holds = holds_in_child(can_use_everything);
    should_stop = true;
    assert_true(pthread_join(planner, NULL) == 0 && holds);
}

/* ---- A thread that is held up while it plans ---- */

#ifndef TK_SANITIZED /* which must keep its own allocator */
static atomic_bool should_hold_up;
static sem_t is_held_up, may_go_on;

int posix_memalign(void **memptr, size_t alignment, size_t size) {
    if (atomic_exchange(&should_hold_up, false)) {
        sem_post(&is_held_up);
        sem_wait(&may_go_on);
    }
    *memptr = memalign(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

static void *plan_once(void *id) {
    *(atomic_int *)id = gettid();
    return can_plan(77, FFTW_ESTIMATE) ? id : NULL;
}

/* A thread that spins, even if it yields, is always in the state R. */
static bool falls_asleep(const atomic_int *id) {
    for (int attempt = 0; attempt < 5000; attempt++, usleep(1000)) {
        char path[64], status[256] = "";
        (void)snprintf(path, sizeof path, "/proc/self/task/%d/stat", *id);
        FILE *file = fopen(path, "r");
        if (!file)
            continue;
        const bool is_asleep = fgets(status, sizeof status, file) && strstr(status, ") S ");
        (void)fclose(file);
        if (is_asleep)
            return true;
    }
    return false;
}

static void others_sleep_and_may_fork_while_a_planner_is_held_up(void **state) {
    skip_under_qemu();
    assert_true(can_plan(48, FFTW_ESTIMATE));
    assert_true(sem_init(&is_held_up, 0, 0) == 0 && sem_init(&may_go_on, 0, 0) == 0);
    pthread_t threads[2];
    atomic_int ids[2] = {0};
    should_hold_up = true;
    assert_int_equal(pthread_create(&threads[0], NULL, plan_once, &ids[0]), 0);
    sem_wait(&is_held_up);
    assert_int_equal(pthread_create(&threads[1], NULL, plan_once, &ids[1]), 0);
    const bool has_slept = falls_asleep(&ids[1]), has_forked = holds_in_child(can_use_everything);
    sem_post(&may_go_on);
    for (int i = 0; i < 2; i++) {
        void *result = NULL;
        assert_true(pthread_join(threads[i], &result) == 0 && result);
    }
    assert_true(has_slept && has_forked);
}
#endif

/* ---- Few rights ---- */

static bool exports_as_a_guest(void) {
    enum { GUEST = 65534 };
    if (chdir("closed") != 0 || (geteuid() == 0 && (setgid(GUEST) != 0 || setuid(GUEST) != 0)))
        return false;
    fftw_forget_wisdom();
    if (!can_plan(50, FFTW_ESTIMATE) || !fftw_export_wisdom_to_filename("wisdom"))
        return false;
    char *expected = fftw_export_wisdom_to_string();
    size_t size = 0;
    const char *found = read_bytes("wisdom", &size);
    return size == strlen(expected) && memcmp(found, expected, size) == 0 &&
           !fftw_export_wisdom_to_filename("new") && !fftw_export_wisdom_to_filename("protected");
}

static void wisdom_goes_to_a_file_in_a_closed_folder(void **state) {
    static const char longer_than_the_wisdom[1000];
    assert_int_equal(mkdir("closed", 0755), 0);
    write_bytes("closed/wisdom", longer_than_the_wisdom, sizeof longer_than_the_wisdom);
    write_text("closed/protected", "kept");
    assert_true(chmod("closed/wisdom", 0666) == 0 && chmod("closed/protected", 0444) == 0);
    assert_int_equal(chmod("closed", 0555), 0);
    const bool holds = holds_in_child(exports_as_a_guest);
    assert_int_equal(chmod("closed", 0755), 0);
    assert_true(remove("closed/wisdom") == 0 && remove("closed/protected") == 0);
    assert_true(rmdir("closed") == 0 && holds);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_child_can_use_the_whole_api),
#ifndef TK_SANITIZED
        cmocka_unit_test(others_sleep_and_may_fork_while_a_planner_is_held_up),
#endif
        cmocka_unit_test(wisdom_goes_to_a_file_in_a_closed_folder),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}

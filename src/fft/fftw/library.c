/* Only FFTW's execute functions are thread-safe, so every other call holds planner_lock. We never
 * call its cleanup, thread or time-limit functions: those settings are the host's. */
#include "fft/fftw/library.h"

#include "os/system.h"

#define FFTW_NO_Complex
#include <fftw3.h>

static tk_semaphore planner_lock;

static void reset_lock(void) {
    tk_semaphore_init(&planner_lock, 1);
}

static void lock_planner(void) {
    tk_semaphore_wait(&planner_lock);
}

static void unlock_planner(void) {
    tk_semaphore_post(&planner_lock);
}

/* FFTW's own lock keeps us apart from a host that plans too, and must be in place before anyone
 * does. Ours is held across fork, so that the child never inherits a planner in mid-change. */
__attribute__((constructor(101))) static void share_the_planner(void) {
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
    reset_lock();
    tk_on_fork(lock_planner, unlock_planner, reset_lock);
}

/* ---- Plans ---- */

void *tk_fftw_plan(tk_fftw_problem p, void *in, void *out) {
    static const unsigned efforts[] = {FFTW_ESTIMATE, FFTW_MEASURE, FFTW_PATIENT};
    const unsigned flags = efforts[p.effort] | FFTW_PRESERVE_INPUT;
    void *plan = NULL;
    lock_planner();
    if (p.is_double)
        plan = fftw_plan_many_dft(1, &p.length, p.lines, in, NULL, 1, p.distance, out, NULL, 1,
                                  p.distance, p.sign, flags);
    else
        plan = fftwf_plan_many_dft(1, &p.length, p.lines, in, NULL, 1, p.distance, out, NULL, 1,
                                   p.distance, p.sign, flags);
    unlock_planner();
    return plan;
}

/* FFTW has had these since 3.3.9. */
int fftw_planner_nthreads(void) __attribute__((weak));  // NOLINT(readability-redundant-declaration)
int fftwf_planner_nthreads(void) __attribute__((weak)); // NOLINT(readability-redundant-declaration)

/* Asking would create a planner without FFTW's lock, so a trivial plan creates each first. */
bool tk_fftw_has_threads(void) {
    _Alignas(TK_FFTW_ALIGNMENT) double points[2][2] = {{0}};
    for (int is_double = 0; is_double < 2; is_double++) {
        const tk_fftw_problem trivial = {
            .length = 1, .lines = 1, .sign = 1, .is_double = is_double};
        tk_fftw_destroy(is_double, tk_fftw_plan(trivial, points[0], points[1]));
    }
    return fftw_planner_nthreads && (fftw_planner_nthreads() > 1 || fftwf_planner_nthreads() > 1);
}

void tk_fftw_destroy(bool is_double, void *plan) {
    lock_planner();
    if (is_double)
        fftw_destroy_plan(plan);
    else
        fftwf_destroy_plan(plan);
    unlock_planner();
}

void tk_fftw_execute(bool is_double, void *plan, const void *in, void *out) {
    const int cancellation = tk_defer_cancellation(); /* it may wait for threads of its own */
    if (is_double)
        fftw_execute_dft(plan, (void *)in, out);
    else
        fftwf_execute_dft(plan, (void *)in, out);
    tk_restore_cancellation(cancellation);
}

/* ---- Wisdom ---- */

void tk_fftw_export_wisdom(char *wisdom[2]) {
    lock_planner();
    wisdom[0] = fftwf_export_wisdom_to_string();
    wisdom[1] = fftw_export_wisdom_to_string();
    unlock_planner();
}

bool tk_fftw_import_wisdom(const char *const wisdom[2]) {
    lock_planner();
    const bool imported =
        fftwf_import_wisdom_from_string(wisdom[0]) && fftw_import_wisdom_from_string(wisdom[1]);
    unlock_planner();
    return imported;
}

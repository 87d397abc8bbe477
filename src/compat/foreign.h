/* FFTW itself, where the process has it beside our library.
 *
 * FFTW's MPI library makes its plans through FFTW's inner functions, which we do not replace. The
 * program then passes those foreign plans to fftw_execute and the like, which are ours. So each
 * function that takes a plan hands a foreign one back to FFTW. For the sake of those plans, FFTW's
 * planner also gets the program's settings and wisdom. */
#ifndef TK_COMPAT_FOREIGN_H
#define TK_COMPAT_FOREIGN_H

#include "os/common.h"
#include "os/loader.h"

/* The first word of each of our plans. FFTW's plans start with a pointer, which is never odd. */
enum { TK_COMPAT_PLAN_MARK = 0x74656e73 };

static inline bool tk_compat_is_foreign(const void *plan) {
    return plan && *(const uintptr_t *)plan != TK_COMPAT_PLAN_MARK;
}

/* The function of that name in the library that made a foreign plan, or NULL. */
tk_any_function tk_compat_find_for_plan(const void *plan, const char *name);

/* The same for a function that every FFTW has. If it is missing, the plan is none of FFTW's either,
 * and the program ends with a message: FFTW's API has no way to report that. */
tk_any_function tk_compat_expect_for_plan(const void *plan, const char *name);

/* FFTW's own function of that name, if FFTW's MPI library for the precision is loaded. Otherwise
 * FFTW's planner makes no plans, and this gives NULL. */
tk_any_function tk_compat_find_for_mpi(bool is_double, const char *name);

#endif

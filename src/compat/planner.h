/* FFTW's plans, and the planner of each precision. Any thread may call these. */
#ifndef TK_COMPAT_PLANNER_H
#define TK_COMPAT_PLANNER_H

#include "compat/problem.h"

typedef struct tk_compat_plan tk_compat_plan;

/* It compares the arrays' addresses, and touches no element. */
tk_compat_plan *tk_compat_make_plan(const tk_compat_problem *problem, void *const *arrays,
                                    unsigned flags);
/* A copy is one more reference to the plan, since a plan never changes. Both accept NULL. */
tk_compat_plan *tk_compat_copy(tk_compat_plan *plan);
void tk_compat_destroy(tk_compat_plan *plan);

/* As in FFTW, a plan of split arrays also runs on interleaved ones, and the reverse. */
void tk_compat_execute(tk_compat_plan *plan, void *in, void *out);
void tk_compat_execute_split(tk_compat_plan *plan, void *in, void *in_imaginary, void *out,
                             void *out_imaginary);
void tk_compat_execute_as_planned(tk_compat_plan *plan);

/* For the caller to free; NULL if there is no memory. */
char *tk_compat_describe(const tk_compat_plan *plan);
/* The customary count for the problem, which is 5 n log2(n) for a complex line. */
double tk_compat_operations(const tk_compat_plan *plan);

/* Calls work on each of `count` jobs, and returns when all have ended. */
typedef void (*tk_compat_loop_fn)(void *(*work)(char *), char *jobs, size_t job_size, int count,
                                  void *data);

/* These two hold for the plans that are made afterwards. */
void tk_compat_set_threads(bool is_double, int count);
void tk_compat_set_loop(bool is_double, tk_compat_loop_fn loop, void *data);
int tk_compat_threads(bool is_double);

/* Plans stay valid. */
void tk_compat_clean_up(bool is_double);

#endif

#include "compat/planner.h"

#include "compat/lock.h"
#include "compat/program.h"
#include "compat/wisdom.h"
#include "os/threads.h"

#include <math.h>
#include <stdlib.h>

typedef struct planner {
    atomic_bool is_locked;
    tensork_context *ctx; /* whose cache lets plans share their tables */
    atomic_int extra_threads;
    _Atomic tk_compat_loop_fn loop;
    void *_Atomic loop_data;
} planner;

static planner planners[2];

struct tk_compat_plan {
    const tensork_plan *only_plan;
    void *arrays[TK_COMPAT_ARRAYS];
    tk_compat_placement placement;
    int threads;
    /* FFTW forbids new arrays to be placed otherwise than the planned ones, but often gets them
     * right, and programs rely on that. So the other programs are built when they are needed. */
    tk_compat_program *_Atomic programs[TK_COMPAT_PLACEMENTS];
    tk_compat_problem problem;
};

/* ---- Threads ---- */

typedef struct job {
    tensork_task_fn task;
    void *arg;
    int32_t index;
} job;

static void *do_job(char *arg) {
    const job *j = (const job *)arg;
    j->task(j->arg, j->index);
    return NULL;
}

static void run_in_callers_loop(void *user, int32_t count, tensork_task_fn task, void *arg) {
    planner *self = user;
    const tk_compat_loop_fn loop = self->loop;
    job jobs[TK_MOST_TASKS];
    for (int32_t i = 0; i < count; i++)
        jobs[i] = (job){task, arg, i};
    if (loop)
        loop(do_job, (char *)jobs, sizeof *jobs, count, self->loop_data);
    else
        tk_run_tasks(count, task, arg);
}

void tk_compat_set_threads(bool is_double, int count) {
    planners[is_double].extra_threads = count > 1 ? count - 1 : 0;
}

int tk_compat_threads(bool is_double) {
    return planners[is_double].extra_threads + 1;
}

void tk_compat_set_loop(bool is_double, tk_compat_loop_fn loop, void *data) {
    planners[is_double].loop_data = data;
    planners[is_double].loop = loop;
}

/* ---- Planning ---- */

void tk_compat_clean_up(bool is_double) {
    planner *self = &planners[is_double];
    tk_compat_lock(&self->is_locked);
    tensork_context_destroy(self->ctx);
    self->ctx = NULL;
    self->extra_threads = 0;
    tk_compat_unlock(&self->is_locked);
    tk_compat_forget(is_double);
}

static tk_compat_program *program_for(tk_compat_plan *plan, tk_compat_placement placement) {
    planner *self = &planners[plan->problem.transform.is_double];
    tk_compat_lock(&self->is_locked);
    if (!plan->programs[placement] &&
        (self->ctx || tensork_context_create(NULL, NULL, NULL, &self->ctx) == TENSORK_OK) &&
        tensork_context_set(self->ctx, TENSORK_OPT_THREADS, plan->threads) == TENSORK_OK &&
        tensork_context_set_scheduler(self->ctx, self->loop ? run_in_callers_loop : NULL, self) ==
            TENSORK_OK)
        plan->programs[placement] = tk_compat_build(self->ctx, &plan->problem, placement);
    tk_compat_unlock(&self->is_locked);
    return plan->programs[placement];
}

typedef struct extent {
    int64_t before, after;
} extent;

/* The bound leaves room to add up a few such sizes. */
static bool measure(const tk_compat_problem *problem, int32_t array, extent *e) {
    const int64_t most = tk_min(PTRDIFF_MAX, INT64_MAX / 64);
    const tk_compat_view view = tk_compat_view_of(problem, array);
    *e = (extent){tk_compat_reach(&view, tk_compat_axes_below(view.rank), false),
                  tk_compat_reach(&view, tk_compat_axes_below(view.rank), true)};
    return tk_size_add(e->before, e->after) <= most && tk_compat_dense_bytes(&view) <= most;
}

static tk_compat_placement placement_of(void *const *arrays, extent in, extent out) {
    if (arrays[TK_COMPAT_IN] == arrays[TK_COMPAT_OUT])
        return TK_COMPAT_IN_PLACE;
    for (int32_t i = TK_COMPAT_IN; i < TK_COMPAT_OUT; i++)
        for (int32_t o = TK_COMPAT_OUT; o < TK_COMPAT_ARRAYS; o++) {
            const int64_t distance = (intptr_t)((uintptr_t)arrays[o] - (uintptr_t)arrays[i]);
            if (arrays[i] && arrays[o] && distance < in.after + out.before &&
                distance > -(out.after + in.before))
                return TK_COMPAT_TANGLED;
        }
    return TK_COMPAT_APART;
}

tk_compat_plan *tk_compat_make_plan(const tk_compat_problem *problem, void *const *arrays,
                                    unsigned flags) {
    extent in, out;
    if (!measure(problem, TK_COMPAT_IN, &in) || !measure(problem, TK_COMPAT_OUT, &out))
        return NULL;
    const tk_compat_placement placement = placement_of(arrays, in, out);
    if ((flags & FFTW_WISDOM_ONLY) && !tk_compat_recalls(problem, placement == TK_COMPAT_IN_PLACE))
        return NULL;
    tk_compat_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    memcpy((void *)plan->arrays, (const void *)arrays, sizeof plan->arrays);
    plan->problem = *problem;
    plan->placement = placement;
    plan->threads = tk_compat_threads(problem->transform.is_double);
    if (!program_for(plan, placement) ||
        !tk_compat_remember(problem, placement == TK_COMPAT_IN_PLACE)) {
        tk_compat_destroy(plan);
        return NULL;
    }
    plan->only_plan = tk_compat_only_plan(plan->programs[placement]);
    return plan;
}

void tk_compat_destroy(tk_compat_plan *plan) {
    for (int placement = 0; plan && placement < TK_COMPAT_PLACEMENTS; placement++)
        tk_compat_free_program(plan->programs[placement]);
    free(plan);
}

/* ---- Executing ---- */

static bool run_as(tk_compat_plan *plan, tk_compat_placement placement, void *const *arrays) {
    tk_compat_program *program = plan->programs[placement];
    program = program ? program : program_for(plan, placement);
    return program && tk_compat_run(program, arrays);
}

/* FFTW's API has no way to report arrays that are missing or misaligned. To end the program is
 * better than to leave it with results that were never computed. */
static __attribute__((noinline)) void
run_program(tk_compat_plan *plan, void *in, void *in_imaginary, void *out, void *out_imaginary) {
    void *const arrays[] = {in, in_imaginary, out, out_imaginary};
    const tk_compat_placement placement = plan->placement == TK_COMPAT_TANGLED ? TK_COMPAT_TANGLED
                                          : in == out                          ? TK_COMPAT_IN_PLACE
                                                                               : TK_COMPAT_APART;
    if (run_as(plan, placement, arrays) || run_as(plan, TK_COMPAT_TANGLED, arrays))
        return;
    (void)fprintf(stderr, "libtensork_fftw3 cannot execute a plan: %s\n", tensork_last_error());
    abort();
}

void tk_compat_execute(tk_compat_plan *plan, void *in, void *in_imaginary, void *out,
                       void *out_imaginary) {
    if (!plan->only_plan || (in == out) != (plan->placement == TK_COMPAT_IN_PLACE) ||
        tensork_plan_run(plan->only_plan, in, out, NULL) != TENSORK_OK)
        run_program(plan, in, in_imaginary, out, out_imaginary);
}

void tk_compat_execute_as_planned(tk_compat_plan *plan) {
    tk_compat_execute(plan, plan->arrays[TK_COMPAT_IN], plan->arrays[TK_COMPAT_IN_IMAGINARY],
                      plan->arrays[TK_COMPAT_OUT], plan->arrays[TK_COMPAT_OUT_IMAGINARY]);
}

/* ---- Asking ---- */

char *tk_compat_describe(const tk_compat_plan *plan) {
    tk_text text = tk_start_text(NULL, 0);
    tk_compat_describe_program(plan->programs[plan->placement], &text);
    text = tk_start_text(malloc(text.length + 1), text.length + 1);
    tk_compat_describe_program(plan->programs[plan->placement], &text);
    return text.buffer;
}

double tk_compat_operations(const tk_compat_plan *plan) {
    const tk_compat_problem *p = &plan->problem;
    double points = !p->is_empty, levels = 0;
    for (int32_t axis = 0; axis < p->rank; axis++) {
        points *= (double)p->axes[axis].length;
        levels += axis < p->batch_rank ? 0 : log2((double)p->axes[axis].length);
    }
    return (p->transform.kind == TK_COMPAT_C2C ? 5 : 2.5) * points * levels;
}

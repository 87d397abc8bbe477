#include "compat/planner.h"

#include "compat/foreign.h"
#include "compat/plan.h"
#include "compat/wisdom.h"
#include "os/system.h"
#include "os/threads.h"

#include <math.h>
#include <stdlib.h>

/* Programs often plan, run and destroy the same problem over and over, so the tables of destroyed
 * plans are kept. But nothing in FFTW's API shows that memory, so it must stay small. */
enum { KEPT_TABLE_BYTES = 12 * TK_MIB };

typedef struct planner {
    tensork_context *ctx; /* lets plans share their tables; under the planning lock */
    atomic_int extra_threads;
    _Atomic tk_compat_loop_fn loop;
    void *_Atomic loop_data;
} planner;

static planner planners[2];

/* ---- Forks ---- */

/* A fork does not wait for the lock, which could deadlock with a lock of the program's. So the
 * child may find a context in the middle of a change, and then abandons it. */
static void recover_in_child(void) {
    if (!tk_recover_planning_lock())
        return;
    planners[0].ctx = planners[1].ctx = NULL;
    tk_compat_recover_wisdom();
}

__attribute__((constructor)) static void watch_for_fork(void) {
    tk_on_fork(NULL, NULL, recover_in_child);
}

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
    tk_lock_planning();
    tensork_context_destroy(self->ctx);
    self->ctx = NULL;
    self->extra_threads = 0;
    tk_unlock_planning();
    tk_compat_forget(is_double);
}

/* The same problem with its complex numbers in two arrays, whose strides count reals. FFTW has no
 * inverse c2c for those: the caller exchanges the real and the imaginary parts. */
static tk_compat_problem split_form_of(const tk_compat_problem *problem) {
    tk_compat_problem split = *problem;
    split.transform.is_split = true;
    split.transform.is_inverse = problem->transform.kind == TK_COMPAT_C2R;
    for (int side = 0; side < 2; side++)
        if (tk_compat_is_complex(problem->transform, side))
            for (int32_t axis = 0; axis < split.rank; axis++)
                split.axes[axis].strides[side] *= 2;
    return split;
}

static tensork_status prepare_context(planner *self, int threads) {
    if (!self->ctx)
        TK_TRY(tensork_context_create(NULL, NULL, NULL, &self->ctx));
    TK_TRY(tensork_context_set(self->ctx, TENSORK_OPT_PLAN_BYTES, KEPT_TABLE_BYTES));
    TK_TRY(tensork_context_set(self->ctx, TENSORK_OPT_THREADS, threads));
    return tensork_context_set_scheduler(self->ctx, self->loop ? run_in_callers_loop : NULL, self);
}

tk_compat_program *tk_compat_program_for(tk_compat_plan *plan, tk_compat_storage stored,
                                         tk_compat_placement placement) {
    tk_compat_program *_Atomic *program = &plan->programs[stored][placement];
    if (*program)
        return *program;
    const tk_compat_problem problem =
        stored == tk_compat_planned_storage(plan) ? plan->problem : split_form_of(&plan->problem);
    planner *self = &planners[problem.transform.is_double];
    tk_lock_planning();
    if (!*program && prepare_context(self, plan->threads) == TENSORK_OK)
        *program = tk_compat_build(self->ctx, &problem, placement);
    tk_unlock_planning();
    return *program;
}

/* The bound leaves room to add up a few such sizes. */
static bool measure(const tk_compat_problem *problem, int32_t array, tk_compat_extent *e) {
    const int64_t most = tk_min(PTRDIFF_MAX, INT64_MAX / 64);
    const tk_compat_view view = tk_compat_view_of(problem, array);
    *e = (tk_compat_extent){tk_compat_reach(&view, tk_compat_axes_below(view.rank), false),
                            tk_compat_reach(&view, tk_compat_axes_below(view.rank), true)};
    return tk_size_add(e->before, e->after) <= most && tk_compat_dense_bytes(&view) <= most;
}

static void free_plan(tk_compat_plan *plan) {
    tk_lock_planning();
    for (int stored = 0; stored < TK_COMPAT_STORAGES; stored++)
        for (int placement = 0; placement < TK_COMPAT_PLACEMENTS; placement++)
            tk_compat_free_program(plan->programs[stored][placement]);
    tk_unlock_planning();
    free(plan);
}

tk_compat_plan *tk_compat_make_plan(const tk_compat_problem *problem, void *const *arrays,
                                    unsigned flags) {
    tk_compat_extent in, out;
    if (!measure(problem, TK_COMPAT_IN, &in) || !measure(problem, TK_COMPAT_OUT, &out))
        return NULL;
    const tk_compat_placement placement = tk_compat_placement_of(arrays, in, out);
    if ((flags & FFTW_WISDOM_ONLY) && !tk_compat_recalls(problem, placement == TK_COMPAT_IN_PLACE))
        return NULL;
    tk_compat_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return NULL;
    plan->mark = TK_COMPAT_PLAN_MARK;
    plan->references = 1;
    memcpy((void *)plan->arrays, (const void *)arrays, sizeof plan->arrays);
    plan->problem = *problem;
    plan->placement = placement;
    plan->in = in;
    plan->out = out;
    plan->alignment_mask = (problem->transform.is_double ? sizeof(double) : sizeof(float)) - 1;
    plan->threads = tk_compat_threads(problem->transform.is_double);
    const tk_compat_program *program = plan->planned =
        tk_compat_program_for(plan, tk_compat_planned_storage(plan), placement);
    if (!program || !tk_compat_remember(problem, placement == TK_COMPAT_IN_PLACE)) {
        free_plan(plan);
        return NULL;
    }
    if (program->plan.scratch_bytes == 0)
        plan->shortcut = program->plan.shortcut;
    return plan;
}

tk_compat_plan *tk_compat_copy(tk_compat_plan *plan) {
    if (plan)
        plan->references++;
    return plan;
}

void tk_compat_destroy(tk_compat_plan *plan) {
    if (plan && --plan->references == 0)
        free_plan(plan);
}

/* ---- Asking ---- */

static void describe(const tk_compat_program *program, tk_text *text) {
    tk_print(text, "(libtensork, ");
    tk_describe_plan(&program->plan, text);
    tk_print(text, ")");
}

char *tk_compat_describe(const tk_compat_plan *plan) {
    tk_text text = tk_start_text(NULL, 0);
    describe(plan->planned, &text);
    text = tk_start_text(malloc(text.length + 1), text.length + 1);
    describe(plan->planned, &text);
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

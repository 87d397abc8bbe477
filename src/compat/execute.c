/* Finds the program that suits a run's arrays, and runs it. */
#include "compat/plan.h"

#include <stdlib.h>

/* FFTW's API has no way to report a failure. To end the program is better than to leave it with
 * results that were never computed. */
static TK_COLD _Noreturn void give_up(const char *reason) {
    (void)fprintf(stderr, "libtensork_fftw3 cannot execute a plan: %s\n", reason);
    abort();
}

static bool is_usable(const tk_compat_plan *plan, const void *array) {
    return array && ((uintptr_t)array & plan->alignment_mask) == 0;
}

static void check_arrays(const tk_compat_plan *plan, tk_compat_storage stored,
                         void *const *arrays) {
    for (int32_t array = TK_COMPAT_IN; array < TK_COMPAT_ARRAYS; array += 2) {
        const bool has_parts =
            stored == TK_COMPAT_SPLIT &&
            tk_compat_is_complex(plan->problem.transform, array == TK_COMPAT_OUT);
        if (!is_usable(plan, arrays[array]) || (has_parts && !is_usable(plan, arrays[array + 1])))
            give_up("an array is NULL, or not aligned as its reals must be");
    }
}

static void run_program(tk_compat_plan *plan, tk_compat_storage stored, void *const *arrays) {
    if (plan->problem.is_empty)
        return;
    check_arrays(plan, stored, arrays);
    tk_compat_program *program =
        tk_compat_program_for(plan, stored,
                              plan->placement == TK_COMPAT_OVERLAPPING
                                  ? TK_COMPAT_OVERLAPPING
                                  : tk_compat_placement_of(arrays, plan->in, plan->out));
    if (!program)
        give_up("there is no memory to plan for arrays that lie otherwise than the planned ones");
    tk_compat_run(program, arrays[TK_COMPAT_IN], arrays[TK_COMPAT_IN_IMAGINARY],
                  arrays[TK_COMPAT_OUT], arrays[TK_COMPAT_OUT_IMAGINARY]);
}

/* Where the imaginary parts of an interleaved array start, or NULL if that side is real. */
static void *imaginary_parts_of(const tk_compat_plan *plan, void *array, bool is_output) {
    const tk_compat_transform t = plan->problem.transform;
    if (!tk_compat_is_complex(t, is_output))
        return NULL;
    return (void *)((uintptr_t)array + (t.is_double ? sizeof(double) : sizeof(float)));
}

static bool are_interleaved(const tk_compat_plan *plan, void *const *arrays) {
    return arrays[TK_COMPAT_IN_IMAGINARY] ==
               imaginary_parts_of(plan, arrays[TK_COMPAT_IN], false) &&
           arrays[TK_COMPAT_OUT_IMAGINARY] == imaginary_parts_of(plan, arrays[TK_COMPAT_OUT], true);
}

/* FFTW takes a split c2c for an inverse, with its parts exchanged, unless it was planned on arrays
 * that are in fact interleaved. */
static bool exchanges_parts(const tk_compat_plan *plan) {
    const tk_compat_transform t = plan->problem.transform;
    return t.kind == TK_COMPAT_C2C &&
           (t.is_split ? !are_interleaved(plan, plan->arrays) : t.is_inverse);
}

static __attribute__((noinline)) void run_interleaved(tk_compat_plan *plan, void *in, void *out) {
    if (tk_compat_planned_storage(plan) == TK_COMPAT_INTERLEAVED) {
        run_program(plan, TK_COMPAT_INTERLEAVED, (void *[]){in, NULL, out, NULL});
        return;
    }
    void *in_imaginary = imaginary_parts_of(plan, in, false),
         *out_imaginary = imaginary_parts_of(plan, out, true);
    run_program(plan, TK_COMPAT_SPLIT,
                exchanges_parts(plan) ? (void *[]){in_imaginary, in, out_imaginary, out}
                                      : (void *[]){in, in_imaginary, out, out_imaginary});
}

/* The usual run: on interleaved arrays that lie to each other as the planned ones did. */
static bool suits_planned_program(const tk_compat_plan *plan, const void *in, const void *out) {
    if (!is_usable(plan, in))
        return false;
    return plan->placement == TK_COMPAT_IN_PLACE
               ? in == out
               : is_usable(plan, out) && !tk_compat_arrays_meet(in, plan->in, out, plan->out);
}

void tk_compat_execute(tk_compat_plan *plan, void *in, void *out) {
    const bool is_usual = suits_planned_program(plan, in, out);
    if (is_usual && plan->shortcut.run)
        (void)plan->shortcut.run(plan->shortcut.job, in, out, NULL);
    else if (is_usual && tk_compat_planned_storage(plan) == TK_COMPAT_INTERLEAVED)
        tk_compat_run(plan->planned, in, NULL, out, NULL);
    else
        run_interleaved(plan, in, out);
}

void tk_compat_execute_split(tk_compat_plan *plan, void *in, void *in_imaginary, void *out,
                             void *out_imaginary) {
    void *const arrays[] = {in, in_imaginary, out, out_imaginary};
    void *const exchanged[] = {in_imaginary, in, out_imaginary, out};
    void *const *as_planned = exchanges_parts(plan) ? exchanged : arrays;
    if (tk_compat_planned_storage(plan) == TK_COMPAT_INTERLEAVED &&
        are_interleaved(plan, as_planned))
        tk_compat_execute(plan, as_planned[TK_COMPAT_IN], as_planned[TK_COMPAT_OUT]);
    else
        run_program(plan, TK_COMPAT_SPLIT, arrays);
}

void tk_compat_execute_as_planned(tk_compat_plan *plan) {
    if (tk_compat_planned_storage(plan) == TK_COMPAT_SPLIT)
        run_program(plan, TK_COMPAT_SPLIT, plan->arrays);
    else
        tk_compat_execute(plan, plan->arrays[TK_COMPAT_IN], plan->arrays[TK_COMPAT_OUT]);
}

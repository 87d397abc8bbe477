#include "compat/program.h"

#include "os/system.h"
#include "simd/simd.h"

#include <stdlib.h>

/* ---- Steps ---- */

/* Bin k gives value k as re - im, and value n - k as re + im. */
static void make_hartley_values(char *bins, int64_t count, bool is_double) {
    for (double *z = (double *)bins; is_double && count > 0; count--, z += 2) {
        const double re = z[0], im = z[1];
        z[0] = re - im;
        z[1] = re + im;
    }
    for (float *z = (float *)bins; count > 0; count--, z += 2) {
        const float re = z[0], im = z[1];
        z[0] = re - im;
        z[1] = re + im;
    }
}

static bool run_loops(const tk_compat_step *step, int32_t depth, char *src, char *dst,
                      char *scratch) {
    if (depth == step->loop_count)
        return tensork_plan_run(step->plan, src, dst, scratch) == TENSORK_OK;
    const tk_compat_loop *loop = &step->loops[depth];
    for (int64_t i = 0; i < loop->count; i++)
        if (!run_loops(step, depth + 1, src + i * loop->steps[0], dst + i * loop->steps[1],
                       scratch))
            return false;
    return true;
}

static char *address_in(const tk_compat_program *program, const tk_compat_step *step, int side,
                        void *const *arrays, char *scratch, int64_t chunk) {
    const int32_t array = step->arrays[side];
    return step->offsets[side] +
           (array == TK_COMPAT_WORK
                ? scratch
                : (char *)arrays[array] + chunk * program->chunks.steps[array >= TK_COMPAT_OUT]);
}

static void move_parts(const tk_compat_program *program, const tk_compat_step *step,
                       void *const *arrays, char *src, char *dst) {
    const bool joins = step->action == TK_COMPAT_JOIN_PARTS;
    void *const *parts = arrays + (joins ? TK_COMPAT_IN : TK_COMPAT_OUT);
    const tk_channels job = {.packed = joins ? dst : src,
                             .planes = joins ? src : dst,
                             .plane_step = (intptr_t)((uintptr_t)parts[1] - (uintptr_t)parts[0]),
                             .count = step->count,
                             .width = program->is_double ? 8 : 4,
                             .channels = 2,
                             .wanted = 2};
    (joins ? program->simd->move->interleave : program->simd->move->deinterleave)(&job);
}

static bool run_with(const tk_compat_program *program, void *const *arrays, char *scratch) {
    for (int64_t chunk = 0; chunk < program->chunks.count; chunk++) {
        for (const tk_compat_step *step = program->steps; step; step = step->next) {
            char *src = address_in(program, step, 0, arrays, scratch, chunk),
                 *dst = address_in(program, step, 1, arrays, scratch, chunk);
            if (step->action == TK_COMPAT_MAKE_HARTLEY)
                make_hartley_values(dst, step->count, program->is_double);
            else if (step->action != TK_COMPAT_RUN_PLAN)
                move_parts(program, step, arrays, src, dst);
            else if (!run_loops(step, 0, src, dst, scratch + program->work_bytes))
                return false;
        }
    }
    return true;
}

/* ---- Scratch ---- */

/* A run that finds it all in use allocates more. If that fails, it waits for another to end. */
static char *take_scratch(tk_compat_program *program) {
    for (;; tk_yield()) {
        char *scratch = NULL;
        for (int i = 0; !scratch && i < TK_COMPAT_KEPT_SCRATCHES; i++)
            if (atomic_load_explicit(&program->scratches[i], memory_order_relaxed))
                scratch = atomic_exchange(&program->scratches[i], NULL);
        if (scratch ||
            (scratch = tk_system_allocate((size_t)program->scratch_bytes, TK_CACHE_LINE)))
            return scratch;
    }
}

static void return_scratch(tk_compat_program *program, char *scratch) {
    for (int i = 0; i < TK_COMPAT_KEPT_SCRATCHES; i++)
        if (atomic_compare_exchange_strong(&program->scratches[i], &(char *){NULL}, scratch))
            return;
    tk_system_free(scratch);
}

bool tk_compat_run(tk_compat_program *program, void *const arrays[TK_COMPAT_ARRAYS]) {
    _Alignas(TK_CACHE_LINE) char on_stack[TK_COMPAT_STACK_BYTES];
    if (program->scratch_bytes <= TK_COMPAT_STACK_BYTES)
        return run_with(program, arrays, on_stack);
    char *scratch = take_scratch(program);
    const bool has_run = run_with(program, arrays, scratch);
    return_scratch(program, scratch);
    return has_run;
}

/* ---- The rest ---- */

const tensork_plan *tk_compat_only_plan(const tk_compat_program *program) {
    const tk_compat_step *step = program->steps;
    return step && !step->next && step->loop_count == 0 && program->scratch_bytes == 0 ? step->plan
                                                                                       : NULL;
}

void tk_compat_describe_program(const tk_compat_program *program, tk_text *text) {
    tk_print(text, "(libtensork");
    for (const tk_compat_step *step = program->steps; step; step = step->next) {
        static const char *const names[] = {"", "Hartley's values", "joining parts",
                                            "splitting parts"};
        char about[1024] = "";
        if (step->plan)
            (void)tensork_plan_format(step->plan, about, sizeof about);
        tk_print(text, "\n(%s%s)", names[step->action], about);
    }
    tk_print(text, ")");
}

void tk_compat_free_program(tk_compat_program *program) {
    if (!program)
        return;
    for (tk_compat_step *step = program->steps, *next = NULL; step; step = next) {
        next = step->next;
        tensork_plan_destroy(step->plan);
        free(step);
    }
    for (int i = 0; i < TK_COMPAT_KEPT_SCRATCHES; i++)
        tk_system_free(program->scratches[i]);
    free(program);
}

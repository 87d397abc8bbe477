#include "fftw_race.h"

#include <dlfcn.h>
#include <stdio.h>

typedef struct api_plan {
    void *library, *handle;
    void (*execute)(void *handle);
    tensork_tensor in, out;
} api_plan;

static foreign_fn find(void *library, const fftw_problem *p, const char *name) {
    char whole[64];
    (void)snprintf(whole, sizeof whole, "fftw%s_%s", p->is_double ? "" : "f", name);
    return function_in(library, whole);
}

static void *plan_with(void *library, const fftw_problem *p, char *in, char *out, unsigned effort) {
    typedef const fftw_iodim *dims;
    const dims batch = p->dims + p->rank;
    const int64_t half = p->reals * (p->is_double ? 4 : 2);
    switch (p->kind) {
    case C2C:
        return ((void *(*)(int, dims, int, dims, void *, void *, int, unsigned))find(
            library, p, "plan_guru_dft"))(p->rank, p->dims, p->batch_rank, batch, in, out,
                                          p->is_backward ? FFTW_BACKWARD : FFTW_FORWARD, effort);
    case R2C:
    case C2R:
        return ((void *(*)(int, dims, int, dims, void *, void *, unsigned))find(
            library, p, p->kind == R2C ? "plan_guru_dft_r2c" : "plan_guru_dft_c2r"))(
            p->rank, p->dims, p->batch_rank, batch, in, out, effort);
    case SPLIT:
        return ((void *(*)(int, dims, int, dims, void *, void *, void *, void *, unsigned))find(
            library, p, "plan_guru_split_dft"))(p->rank, p->dims, p->batch_rank, batch, in,
                                                in + half, out, out + half, effort);
    default:
        return ((void *(*)(int, dims, int, dims, void *, void *, const fftw_r2r_kind *,
                           unsigned))find(library, p, "plan_guru_r2r"))(
            p->rank, p->dims, p->batch_rank, batch, in, out, p->r2r_kinds, effort);
    }
}

static void execute(void *arg) {
    const api_plan *plan = arg;
    plan->execute(plan->handle);
}

static api_plan plan_and_run(const settings *s, void *library, const fftw_problem *p,
                             const tensork_tensor *input) {
    api_plan plan = {library, .execute = (void (*)(void *))find(library, p, "execute"),
                     .in = tensork_empty_like(NULL, input)};
    plan.out = p->is_in_place ? tensork_retain(&plan.in) : tensork_empty_like(NULL, input);
    require_ok(plan.out.status);
    plan.handle = plan_with(library, p, plan.in.data, plan.out.data,
                            s->is_toy ? FFTW_ESTIMATE : FFTW_MEASURE);
    require(plan.handle, "a library has no plan");
    require_ok(tensork_fill(NULL, 0, &plan.out) || tensork_copy(NULL, input, &plan.in));
    execute(&plan);
    return plan;
}

/* The padding of real rows holds whatever a library left there. */
static void compare(const fftw_problem *p, const api_plan *ours, const api_plan *theirs) {
    const bool skips_padding = p->kind == C2R && p->has_padded_rows;
    const int64_t length = skips_padding ? p->dims[p->rank - 1].n : p->reals,
                  pitch = skips_padding ? length / 2 * 2 + 2 : length;
    const tensork_tensor a = tensork_view_unfold(&ours->out, 0, length, pitch),
                         b = tensork_view_unfold(&theirs->out, 0, length, pitch);
    double size = 0, error = 0;
    require_ok(tensork_dot(NULL, &b, &b, &size) || tensork_axpby(NULL, 1, &a, -1, &b, &a) ||
               tensork_dot(NULL, &a, &a, &error));
    require(error <= size * (p->is_double ? 1e-24 : 1e-9), "our transform and FFTW's differ");
}

void race_against_fftw(const settings *s, const char *group, const fftw_problem *p) {
    /* Both libraries have the same names, so each is opened apart. */
    void *our_library = dlopen(BENCH_FFTW3_LIBRARY, RTLD_NOW),
         *their_library = dlopen(p->is_double ? "libfftw3.so.3" : "libfftw3f.so.3", RTLD_NOW);
    require(our_library && their_library, "cannot open both libraries");
    tensork_tensor input =
        random_tensor(p->is_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32, TENSORK_DIMS(p->reals));
    api_plan plans[] = {plan_and_run(s, our_library, p, &input),
                        plan_and_run(s, their_library, p, &input)};
    compare(p, &plans[0], &plans[1]);
    /* Zeros stay finite however often they are transformed in place. */
    require_ok(tensork_fill(NULL, 0, &plans[0].in) || tensork_fill(NULL, 0, &plans[1].in));
    contestant both[] = {{execute, &plans[0], 0}, {execute, &plans[1], 0}};
    race(s, both, 2);
    char name[256], *end = name + sprintf(name, "%s%s", p->is_double ? "double" : "float",
                                          p->is_in_place ? " in place" : "");
    for (int axis = 0; axis < p->rank + p->batch_rank; axis++) {
        end += sprintf(end, axis < p->rank ? " %d" : " *%d", p->dims[axis].n);
        if (p->dims[axis].is != 1 || p->dims[axis].os != 1)
            end += sprintf(end, ":%d:%d", p->dims[axis].is, p->dims[axis].os);
        if (axis < p->rank && p->kind >= HALFCOMPLEX)
            end += sprintf(end, "k%d", (int)p->r2r_kinds[axis]);
    }
    report(group, name, both[0].seconds, 0, "FFTW", both[1].seconds);
    for (api_plan *plan = plans; plan < plans + 2; plan++) {
        ((void (*)(void *))find(plan->library, p, "destroy_plan"))(plan->handle);
        tensork_release(&plan->in);
        tensork_release(&plan->out);
    }
    tensork_release(&input);
}

/* Random problems of every kind through FFTW's API: libtensork_fftw3 against FFTW's measured plans.
 * Both libraries have the same names, so each is opened apart. */
#include "harness.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

#include <fftw3.h>

enum { C2C, R2C, C2R, SPLIT, HALFCOMPLEX, COSINE, TRANSPOSE, KINDS, CASES_OF_A_KIND = 24 };
static const char *const kind_names[KINDS] = {
    "c2c", "r2c", "c2r", "split c2c", "halfcomplex, DHT", "cosine, sine", "transpose"};

typedef struct problem {
    int kind, rank, batch_rank;
    bool is_double, is_in_place;
    fftw_iodim dims[4]; /* the batch's after the others */
    fftw_r2r_kind r2r_kinds[3];
    int64_t reals; /* that either array has room for */
} problem;

typedef struct api_plan {
    void *library, *handle;
    void (*execute)(void *handle);
    tensork_tensor in, out;
} api_plan;

static foreign_fn find(void *library, const problem *p, const char *name) {
    char whole[64];
    (void)snprintf(whole, sizeof whole, "fftw%s_%s", p->is_double ? "" : "f", name);
    return function_in(library, whole);
}

/* Powers of two, other lengths with small factors, and one in five of any length. */
static int draw_length(double longest) {
    const double length = 4 * pow(longest / 4, (double)random_below(1000) / 1000);
    const int64_t sort = random_below(5);
    return sort < 2   ? 1 << (int)lround(log2(length))
           : sort < 4 ? (int)tensork_fft_fast_size((int64_t)length)
                      : (int)length;
}

/* Real rows are padded, so that the same layout serves in place. */
static problem draw_problem(const settings *s, int kind) {
    problem p = {kind, kind == TRANSPOSE ? 2 : 1 + (int)(random_below(6) / 2 * random_below(2)),
                 .is_double = random_below(2), .is_in_place = random_below(3) == 0};
    int stride = 1;
    for (int axis = p.rank - 1; axis >= 0; axis--) {
        const int n = draw_length(s->is_toy ? 12 : (double[]){32768, 1024, 96}[p.rank - 1]);
        const bool is_real = kind == R2C || kind == C2R, is_last = axis == p.rank - 1;
        p.dims[axis] = (fftw_iodim){n, stride << (kind == R2C && !is_last),
                                    stride << (kind == C2R && !is_last)};
        p.r2r_kinds[axis] = (fftw_r2r_kind)(kind == COSINE ? 3 + random_below(8) : random_below(3));
        stride *= is_real && is_last ? n / 2 + 1 : n;
    }
    if (kind == TRANSPOSE) {
        p.dims[0].os = 1;
        p.dims[1].os = p.dims[0].n;
        p.batch_rank = 2;
        p.rank = 0;
    } else if (stride < 4096 && random_below(3) == 0) {
        p.dims[p.rank] = (fftw_iodim){2 + (int)random_below(100), stride << (kind == R2C),
                                      stride << (kind == C2R)};
        p.batch_rank = 1;
        stride *= p.dims[p.rank].n;
    }
    p.reals = 2 * (int64_t)stride;
    return p;
}

static void *plan_with(void *library, const problem *p, char *in, char *out, unsigned effort) {
    typedef const fftw_iodim *dims;
    const dims batch = p->dims + p->rank;
    const int64_t half = p->reals * (p->is_double ? 4 : 2);
    switch (p->kind) {
    case C2C:
        return ((void *(*)(int, dims, int, dims, void *, void *, int, unsigned))find(
            library, p, "plan_guru_dft"))(p->rank, p->dims, p->batch_rank, batch, in, out,
                                          FFTW_FORWARD, effort);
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

static api_plan plan_and_run(const settings *s, void *library, const problem *p,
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
static void compare(const problem *p, const api_plan *ours, const api_plan *theirs) {
    const int64_t length = p->kind == C2R ? p->dims[p->rank - 1].n : p->reals,
                  pitch = p->kind == C2R ? length / 2 * 2 + 2 : length;
    const tensork_tensor a = tensork_view_unfold(&ours->out, 0, length, pitch),
                         b = tensork_view_unfold(&theirs->out, 0, length, pitch);
    double size = 0, error = 0;
    require_ok(tensork_dot(NULL, &b, &b, &size) || tensork_axpby(NULL, 1, &a, -1, &b, &a) ||
               tensork_dot(NULL, &a, &a, &error));
    require(error <= size * (p->is_double ? 1e-24 : 1e-9), "our transform and FFTW's differ");
}

static void bench_problem(const settings *s, const problem *p, void *our_library,
                          void *their_library) {
    tensork_tensor input =
        random_tensor(p->is_double ? TENSORK_FLOAT64 : TENSORK_FLOAT32, TENSORK_DIMS(p->reals));
    api_plan plans[] = {plan_and_run(s, our_library, p, &input),
                        plan_and_run(s, their_library, p, &input)};
    compare(p, &plans[0], &plans[1]);
    /* Zeros stay finite however often they are transformed in place. */
    require_ok(tensork_fill(NULL, 0, &plans[0].in) || tensork_fill(NULL, 0, &plans[1].in));
    contestant both[] = {{execute, &plans[0], 0}, {execute, &plans[1], 0}};
    race(s, both, 2);
    char name[128], *end = name + sprintf(name, "%s%s", p->is_double ? "double" : "float",
                                          p->is_in_place ? " in place" : "");
    for (int axis = 0; axis < p->rank + p->batch_rank; axis++) {
        end += sprintf(end, axis < p->rank ? " %d" : " *%d", p->dims[axis].n);
        if (axis < p->rank && p->kind >= HALFCOMPLEX)
            end += sprintf(end, "k%d", (int)p->r2r_kinds[axis]);
    }
    report(kind_names[p->kind], name, both[0].seconds, 0, "FFTW", both[1].seconds);
    for (api_plan *plan = plans; plan < plans + 2; plan++) {
        ((void (*)(void *))find(plan->library, p, "destroy_plan"))(plan->handle);
        tensork_release(&plan->in);
        tensork_release(&plan->out);
    }
    tensork_release(&input);
}

void bench_fftw_api(const settings *s) {
    void *ours = dlopen(BENCH_FFTW3_LIBRARY, RTLD_NOW),
         *theirs[] = {dlopen("libfftw3f.so.3", RTLD_NOW), dlopen("libfftw3.so.3", RTLD_NOW)};
    require(ours && theirs[0] && theirs[1], "cannot open both libraries");
    seed_choices(s);
    for (int i = 0; i < KINDS * (s->is_toy ? 1 : CASES_OF_A_KIND); i++) {
        const problem p = draw_problem(s, i % KINDS);
        bench_problem(s, &p, ours, theirs[p.is_double]);
    }
}

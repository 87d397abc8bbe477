/* Plans and ordinary calls on one thread, against the kept plans of the fastest C library. */
#include "c_peers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_MEASURED = 1 << 20, /* beyond it, FFTW measures for minutes */
    LONGEST_SINGLE = 1 << 16,
    STAGGER = 1280 /* bytes, so that no two arrays are a multiple of a page apart */
};

typedef tensork_status (*fft_fn)(tensork_context *, const tensork_tensor *,
                                 const tensork_fft_opts *, const tensork_tensor *);

typedef struct our_transform {
    fft_fn kernel;
    tensork_fft_opts opts;
    tensork_tensor in, out, scratch;
    tensork_plan *plan;
} our_transform;

static bool is_loaded[C_PEERS];

static void run_plan(void *arg) {
    const our_transform *t = arg;
    (void)tensork_plan_run(t->plan, t->in.data, t->out.data, t->scratch.data);
}

static void run_call(void *arg) {
    const our_transform *t = arg;
    (void)t->kernel(NULL, &t->in, &t->opts, &t->out);
}

/* The case's axes are its last ones. */
static peer_problem problem_of(const settings *s, const bench_case *c, int32_t kind) {
    require(c->naxes <= 3 && c->rank - c->naxes <= 1 && c->axes[0] == c->rank - c->naxes,
            "the C peers take up to three last axes, after at most one other");
    peer_problem p = {kind, c->naxes, c->dtype == TENSORK_FLOAT64,
                      .rows = c->rank > c->naxes ? c->dims[0] : 1, .points = 1};
    for (int32_t i = 0; i < p.rank; i++) {
        p.lengths[i] = (int)c->dims[c->rank - p.rank + i];
        p.bins = p.points * (kind == TENSORK_FFT_C2C ? p.lengths[i] : p.lengths[i] / 2 + 1);
        p.points *= p.lengths[i];
    }
    const int64_t width = p.is_double ? 8 : 4;
    p.in_bytes = width * (kind == TENSORK_FFT_R2C ? p.points : 2 * p.bins);
    p.out_bytes = width * (kind == TENSORK_FFT_C2R ? p.points : 2 * p.bins);
    p.is_measured = !s->is_toy && p.lengths[0] <= LONGEST_MEASURED;
    return p;
}

static tensork_tensor wrap_side(const bench_case *c, const peer_problem *p, bool is_output) {
    const bool is_real = p->kind == (is_output ? TENSORK_FFT_C2R : TENSORK_FFT_R2C);
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, c->dims, sizeof dims);
    if (p->kind != TENSORK_FFT_C2C && !is_real)
        dims[c->rank - 1] = dims[c->rank - 1] / 2 + 1;
    const tensork_dtype complex_dtype = p->is_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    return tensork_wrap(is_output ? p->out : p->in,
                        (size_t)(p->rows * (is_output ? p->out_bytes : p->in_bytes)),
                        is_real ? c->dtype : complex_dtype, c->rank, dims, NULL);
}

static our_transform plan_ours(const bench_case *c, const peer_problem *p) {
    static const fft_fn kernels[] = {NULL, tensork_fft_c2c, tensork_fft_r2c, tensork_fft_c2r};
    our_transform t = {
        .kernel = kernels[p->kind],
        .opts = {.naxes = c->naxes, .norm = p->kind == TENSORK_FFT_C2R ? TENSORK_NORM_FORWARD : 0},
        .in = wrap_side(c, p, false),
        .out = wrap_side(c, p, true)};
    memcpy(t.opts.axes, c->axes, sizeof c->axes);
    require_ok(tensork_fft_plan(NULL, p->kind, &t.in, &t.opts, &t.out, &t.plan));
    t.scratch = tensork_empty(NULL, TENSORK_UINT8,
                              TENSORK_DIMS(1 + (int64_t)tensork_plan_scratch_size(t.plan)));
    require_ok(t.scratch.status);
    return t;
}

/* The input of c2r is a true spectrum, since the libraries differ on what else it may be. */
static tensork_tensor make_input(const our_transform *t, int32_t kind) {
    const tensork_tensor input = random_tensor(t->in.dtype, t->in.rank, t->in.dims);
    if (kind == TENSORK_FFT_C2R) {
        tensork_tensor signal = random_tensor(t->out.dtype, t->out.rank, t->out.dims);
        require_ok(tensork_fft_r2c(NULL, &signal, &t->opts, &input));
        tensork_release(&signal);
    }
    return input;
}

static void check(const contestant *c, const our_transform *t, const tensork_tensor *input,
                  const tensork_tensor *expected) {
    require_ok(tensork_copy(NULL, input, &t->in) || tensork_fill(NULL, 0, &t->out));
    c->run(c->arg);
    double size = 0, error = 0;
    require_ok(tensork_dot(NULL, expected, expected, &size) ||
               tensork_axpby(NULL, 1, &t->out, -1, expected, &t->out) ||
               tensork_dot(NULL, &t->out, &t->out, &error));
    const bool is_double = t->out.dtype == TENSORK_FLOAT64 || t->out.dtype == TENSORK_COMPLEX128;
    require(error <= size * (is_double ? 1e-26 : 1e-10), "two libraries' transforms differ");
}

static void race_and_report(const settings *s, const char *group, const char *name, contestant *all,
                            int count, bool is_single) {
    race(s, all, count);
    double best = INFINITY;
    for (int i = 2; i < count; i++)
        best = fmin(best, all[i].seconds);
    report(group, name, all[0].seconds, 0, "the best C peer", best);
    if (is_single)
        report("single, by call", name, all[1].seconds, 0, "the best C peer", best);
}

static void bench_transform(const settings *s, const bench_case *c, int32_t kind,
                            const char *group) {
    peer_problem p = problem_of(s, c, kind);
    tensork_tensor memory[2];
    for (int side = 0; side < 2; side++) {
        const int64_t bytes = p.rows * (side ? p.out_bytes : p.in_bytes) + 4096 + STAGGER;
        memory[side] = tensork_zeros(NULL, TENSORK_UINT8, TENSORK_DIMS(bytes));
        require_ok(memory[side].status);
        char *page = (char *)memory[side].data + -(uintptr_t)memory[side].data % 4096;
        *(side ? &p.out : &p.in) = page + side * STAGGER;
    }
    our_transform t = plan_ours(c, &p);
    contestant all[2 + C_PEERS] = {{run_plan, &t, 0}, {run_call, &t, 0}};
    peer_plan plans[C_PEERS] = {0};
    int count = 2;
    for (int i = 0; i < C_PEERS; i++) {
        plans[i].problem = &p;
        if (is_loaded[i] && c_peers[i].plan(&plans[i]))
            all[count++] = (contestant){plans[i].run, &plans[i], 0};
    }
    tensork_tensor input = make_input(&t, kind), expected = tensork_empty_like(NULL, &t.out);
    require_ok(t.kernel(NULL, &input, &t.opts, &expected));
    for (int i = 0; i < count; i++)
        check(&all[i], &t, &input, &expected);
    /* Zeros stay finite however often c2r overwrites them, and take as long as other numbers. */
    require_ok(kind == TENSORK_FFT_C2R ? tensork_fill(NULL, 0, &t.in)
                                       : tensork_copy(NULL, &input, &t.in));
    char name[160];
    (void)snprintf(name, sizeof name, "%s %.127s", (const char *[]){"", "c2c", "r2c", "c2r"}[kind],
                   c->name);
    if (count > 2)
        race_and_report(s, group, name, all, count, strcmp(group, "single, by plan") == 0);

    for (int i = 0; i < C_PEERS; i++) {
        if (plans[i].handle && c_peers[i].destroy)
            c_peers[i].destroy(&plans[i]);
        free(plans[i].blocks[0]);
        free(plans[i].blocks[1]);
    }
    tensork_plan_destroy(t.plan);
    tensork_tensor *owners[] = {&t.scratch, &input, &expected, &memory[0], &memory[1]};
    for (size_t i = 0; i < sizeof owners / sizeof owners[0]; i++)
        tensork_release(owners[i]);
}

static bool is_7_smooth(int64_t n) {
    for (int64_t factor = 2; factor <= 7; factor++)
        while (n % factor == 0)
            n /= factor;
    return n == 1;
}

/* Lengths from 12 to 32768 with no prime factor above 7, evenly spread over the octaves. */
static bench_case random_line(const settings *s, tensork_dtype dtype) {
    const double octaves = (s->is_toy ? 5 : log2(32768 / 12.0)) * (double)random_below(1000) / 1000;
    bench_case c = {.dtype = dtype, .rank = 1, .naxes = 1};
    for (c.dims[0] = (int64_t)(12 * exp2(octaves)); !is_7_smooth(c.dims[0]);)
        c.dims[0]++;
    (void)snprintf(c.name, sizeof c.name, "%s %d", tensork_dtype_name(dtype), (int)c.dims[0]);
    return c;
}

void bench_c_peers(const settings *s) {
    for (int i = 0; i < C_PEERS; i++) {
        is_loaded[i] = c_peers[i].load(s->only_avx2);
        if (!is_loaded[i])
            printf("%s is missing, and skipped\n", c_peers[i].name);
    }
    use_threads(1);
    seed_choices(s);
    static bench_case cases[MOST_CASES];
    const int count = read_cases(s, BENCH_SHAPES "/c_peers.tsv", cases);
    for (const bench_case *c = cases; c < cases + count; c += s->is_toy ? 9 : 1) {
        const bool is_awkward = c->rank == 1 && !is_7_smooth(c->dims[0]),
                   is_single = c->rank == 1 && c->dims[0] <= LONGEST_SINGLE && !is_awkward;
        const bench_case drawn = random_line(s, c->dtype);
        for (int32_t kind = TENSORK_FFT_C2C; kind <= TENSORK_FFT_C2R; kind++) {
            bench_transform(s, c, kind,
                            is_single      ? "single, by plan"
                            : is_awkward   ? "awkward length, by plan"
                            : c->rank == 1 ? "large"
                            : c->naxes > 1 ? "several axes"
                                           : "batch");
            if (is_single)
                bench_transform(s, &drawn, kind, "random length, by plan");
        }
    }
}

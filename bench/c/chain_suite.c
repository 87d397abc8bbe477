/* Recorded chains of elementwise calls, against one hand-written loop for each. */
#include "hand_loops.h"
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each takes the arrays of hand_loops.h, and a temporary. */
typedef bool chain_fn(const tensork_tensor *x, const tensork_tensor *t);

static bool wiener(const tensork_tensor *x, const tensork_tensor *t) {
    return tensork_lerp_scalar(NULL, &x[B], &x[A], 0.1, &x[B]) ||
           tensork_binary_scalar(NULL, TENSORK_OP_MUL, &x[C], 1.01, &x[C]) ||
           tensork_binary(NULL, TENSORK_OP_MIN, &x[C], &x[B], &x[C]) ||
           tensork_binary_scalar(NULL, TENSORK_OP_MAX, &x[C], 1e-3, &x[C]) ||
           tensork_binary(NULL, TENSORK_OP_SUB, &x[A], &x[C], t) ||
           tensork_binary_scalar(NULL, TENSORK_OP_MAX, t, 0, t) ||
           tensork_lerp_scalar(NULL, &x[D], t, 0.02, t) ||
           tensork_binary(NULL, TENSORK_OP_ADD, t, &x[C], &x[E]) ||
           tensork_binary(NULL, TENSORK_OP_DIV, t, &x[E], &x[E]) ||
           tensork_binary_scalar(NULL, TENSORK_OP_MAX, &x[E], 0.1, &x[E]);
}

static bool adam(const tensork_tensor *x, const tensork_tensor *t) {
    return tensork_lerp_scalar(NULL, &x[B], &x[A], 0.1, &x[B]) ||
           tensork_mul(NULL, &x[A], &x[A], t) ||
           tensork_lerp_scalar(NULL, &x[C], t, 0.001, &x[C]) ||
           tensork_unary(NULL, TENSORK_OP_SQRT, &x[C], t) ||
           tensork_binary_scalar(NULL, TENSORK_OP_ADD, t, 1e-8, t) ||
           tensork_binary(NULL, TENSORK_OP_DIV, &x[B], t, t) ||
           tensork_axpby(NULL, 0.999, &x[D], -0.001, t, &x[D]) ||
           tensork_lerp_scalar(NULL, &x[E], &x[D], 0.001, &x[E]);
}

static bool cross(const tensork_tensor *x, const tensork_tensor *t) {
    return tensork_mul(NULL, &x[A], &x[B], &x[E]) || tensork_mul(NULL, &x[C], &x[D], t) ||
           tensork_binary(NULL, TENSORK_OP_SUB, &x[E], t, &x[E]);
}

static bool affine(const tensork_tensor *x, const tensork_tensor *t) {
    return tensork_mul(NULL, &x[A], &x[B], t) ||
           tensork_binary(NULL, TENSORK_OP_ADD, t, &x[C], &x[E]);
}

typedef struct recorded {
    tensork_plan *plan;
    tensork_tensor scratch;
} recorded;

static recorded record(chain_fn *chain, const tensork_tensor *x) {
    recorded r = {0};
    require_ok(tensork_record_begin(NULL));
    (void)chain(x, TENSORK_REF(tensork_temporary(NULL, x->dtype, x->rank, x->dims)));
    require_ok(tensork_record_end(NULL, 0, NULL, &r.plan));
    r.scratch = tensork_zeros(NULL, TENSORK_UINT8,
                              TENSORK_DIMS((int64_t)tensork_plan_scratch_size(r.plan)));
    return r;
}

static void run_recorded(void *arg) {
    const recorded *r = arg;
    require_ok(tensork_plan_run_arrays(r->plan, 0, NULL, r->scratch.data));
}

/* From the same positive values each time, it returns a sum over all the arrays. */
static double outcome_of(const contestant *c, const chain_arrays *arrays) {
    for (int k = 0; k < CHAIN_ARRAYS; k++)
        for (int64_t i = 0; i < arrays->count; i++)
            arrays->of[k][i] = 1 + (float)((i * (2 * k + 37) + k) % 101) / 64;
    c->run(c->arg);
    double sum = 0;
    for (int k = 0; k < CHAIN_ARRAYS; k++)
        for (int64_t i = 0; i < arrays->count; i++)
            sum += (double)(1 + (i + k) % 7) * arrays->of[k][i];
    return sum;
}

static void race_chain(const settings *s, int index, int64_t count) {
    static chain_fn *const chains[CHAINS] = {wiener, adam, cross, affine};
    static const char *const names[CHAINS] = {"Wiener gain", "Adam", "a b - c d", "a b + c"};
    tensork_tensor x[CHAIN_ARRAYS];
    chain_arrays arrays = {.count = count};
    for (int k = 0; k < CHAIN_ARRAYS; k++) {
        x[k] = random_tensor(TENSORK_FLOAT32, 1, &count);
        arrays.of[k] = x[k].data;
    }
    recorded ours = record(chains[index], x);
    contestant all[] = {{run_recorded, &ours, 0},
                        {native_loops.chains[index], &arrays, 0},
                        {generic_loops.chains[index], &arrays, 0}};
    const double expected = outcome_of(&all[0], &arrays);
    for (int i = 1; i < 3; i++)
        require(fabs(outcome_of(&all[i], &arrays) / expected - 1) < 1e-6, "wrong chain");
    race(s, all, 3);
    char name[64];
    (void)snprintf(name, sizeof name, "%s, %ld floats", names[index], (long)count);
    report("chain, for this CPU", name, all[0].seconds, 0, "one loop", all[1].seconds);
    report("chain, for any CPU", name, all[0].seconds, 0, "one loop", all[2].seconds);
    tensork_plan_destroy(ours.plan);
    tensork_release(&ours.scratch);
    for (int k = 0; k < CHAIN_ARRAYS; k++)
        tensork_release(&x[k]);
}

/* Each octave has one random length. */
void bench_chain(const settings *s) {
    seed_choices(s);
    use_threads(1);
    for (int index = 0; index < CHAINS; index++)
        for (int64_t least = 256; least <= (s->is_toy ? 256 : 1 << 22); least *= 2)
            race_chain(s, index, least + random_below(least));
}

/* Warm calls on 16 elements. They are not timed: scripts/bench counts the instructions of each
 * small_* function under callgrind, and what is left of a recorded step without its micro-kernel.
 */
#include "harness.h"

enum { CALLS = 10000, STEPS = 100 };

static tensork_tensor reals[7], pairs[3], row;
static tensork_plan *plan, *recorded_ffts, *recorded_lerps;

#define COUNTED static __attribute__((noinline)) tensork_status

COUNTED small_dense_lerp(void) {
    return tensork_lerp(NULL, &reals[0], &reals[1], &reals[2], &reals[3]);
}

COUNTED small_broadcast_lerp(void) {
    return tensork_lerp(NULL, &reals[0], &reals[1], &row, &reals[3]);
}

COUNTED small_lerp_grad(void) {
    return tensork_lerp_grad(NULL, &reals[0], &reals[1], &reals[2], &reals[3], &reals[4], &reals[5],
                             &reals[6]);
}

COUNTED small_complex_mul(void) {
    return tensork_mul(NULL, &pairs[0], &pairs[1], &pairs[2]);
}

COUNTED small_copy(void) {
    return tensork_copy(NULL, &reals[0], &reals[3]);
}

COUNTED small_transpose(void) {
    return tensork_transpose(NULL, &reals[0], TENSORK_AXES(1, 0), &reals[3]);
}

COUNTED small_c2c(void) {
    return tensork_fft_c2c(NULL, &pairs[0], NULL, &pairs[2]);
}

COUNTED small_diagonal(void) {
    return tensork_view_diagonal(&reals[0], 1, 0, 1).status;
}

COUNTED small_plan_run(void) {
    return tensork_plan_run(plan, pairs[0].data, pairs[2].data, NULL);
}

/* The lerps differ in shape from one to the next, so that no two can run in one pass. */
static void record_steps(void) {
    require_ok(tensork_record_begin(NULL));
    for (int i = 0; i < STEPS; i++)
        require_ok(tensork_fft_c2c(NULL, &pairs[0], NULL, &pairs[2]));
    require_ok(tensork_record_end(NULL, 0, NULL, &recorded_ffts));
    require_ok(tensork_record_begin(NULL));
    for (int i = 0; i < STEPS; i++) {
        tensork_tensor t[4];
        for (int k = 0; k < 4; k++)
            t[k] = tensork_view_reshape(&reals[k], TENSORK_DIMS(1 + i % 2, -1));
        require_ok(tensork_lerp(NULL, &t[0], &t[1], &t[2], &t[3]));
    }
    require_ok(tensork_record_end(NULL, 0, NULL, &recorded_lerps));
}

COUNTED small_recorded_c2c(void) {
    return tensork_plan_run_arrays(recorded_ffts, 0, NULL, NULL);
}

COUNTED small_recorded_lerp(void) {
    return tensork_plan_run_arrays(recorded_lerps, 0, NULL, NULL);
}

void bench_small_calls(const settings *s) {
    for (int i = 0; i < 7; i++)
        reals[i] = random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(4, 4));
    for (int i = 0; i < 3; i++)
        pairs[i] = random_tensor(TENSORK_COMPLEX64, TENSORK_DIMS(16));
    row = random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(4));
    require_ok(tensork_fft_plan(NULL, TENSORK_FFT_C2C, &pairs[0], NULL, &pairs[2], &plan));
    for (int i = 0; i < (s->is_toy ? 2 : CALLS); i++)
        require_ok(small_dense_lerp() || small_broadcast_lerp() || small_lerp_grad() ||
                   small_complex_mul() || small_copy() || small_transpose() || small_c2c() ||
                   small_diagonal() || small_plan_run());
    record_steps();
    for (int i = 0; i < (s->is_toy ? 2 : CALLS / STEPS); i++)
        require_ok(small_recorded_c2c() || small_recorded_lerp());
    tensork_plan_destroy(plan);
    tensork_plan_destroy(recorded_ffts);
    tensork_plan_destroy(recorded_lerps);
}

/* The examples stop at the first failure. */
#ifndef EXAMPLES_CHECK_H
#define EXAMPLES_CHECK_H

#include <tensork.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(tensork_status status) {
    if (status != TENSORK_OK) {
        (void)fprintf(stderr, "%s\n", tensork_last_error());
        exit(EXIT_FAILURE);
    }
}

static inline _Noreturn void give_up(const char *action, const char *path, const char *reason) {
    (void)fprintf(stderr, "cannot %s '%s': %s\n", action, path, reason);
    exit(EXIT_FAILURE);
}

#define RELEASE_ALL(...) release_all((tensork_tensor *[]){__VA_ARGS__, NULL})

static inline void release_all(tensork_tensor *const *owners) {
    for (; *owners; owners++)
        tensork_release(*owners);
}

/* Fills x with a chirp so fast that its samples look like noise between -1 and 1. */
static inline void fill_with_noise(const tensork_tensor *x, double seed) {
    tensork_tensor angles = tensork_empty(NULL, TENSORK_FLOAT64, x->rank, x->dims);
    check(tensork_arange(NULL, seed, 0.618, &angles));
    check(tensork_binary_scalar(NULL, TENSORK_OP_POW, &angles, 2.5, &angles));
    check(tensork_unary(NULL, TENSORK_OP_SIN, &angles, x));
    tensork_release(&angles);
}

/* The periodic one, sin(pi i / size)^2, as torch.hann_window gives. */
static inline tensork_tensor hann_window(int64_t size) {
    const tensork_tensor window = tensork_empty(NULL, TENSORK_FLOAT64, TENSORK_DIMS(size));
    check(tensork_arange(NULL, 0, acos(-1) / (double)size, &window));
    check(tensork_unary(NULL, TENSORK_OP_SIN, &window, &window));
    check(tensork_unary(NULL, TENSORK_OP_ABS2, &window, &window));
    return window;
}

/* The sum of squares of a - b, which it leaves in `difference`. */
static inline double squared_distance(const tensork_tensor *a, const tensork_tensor *b,
                                      const tensork_tensor *difference) {
    double sum = 0;
    check(tensork_axpby(NULL, 1, a, -1, b, difference));
    check(tensork_dot(NULL, difference, difference, &sum));
    return sum;
}

/* Its plans never wait for another thread. They take the default context's instruction set. */
static inline tensork_context *real_time_context(void) {
    tensork_context *ctx = NULL;
    int64_t isa = 0;
    check(tensork_context_create(NULL, NULL, NULL, &ctx));
    check(tensork_context_get(NULL, TENSORK_OPT_ISA, &isa));
    check(tensork_context_set(ctx, TENSORK_OPT_ISA, isa));
    check(tensork_context_set(ctx, TENSORK_OPT_THREADS, 1));
    return ctx;
}

#endif

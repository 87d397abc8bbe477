/* The library's pool against OpenMP, on two threads. OpenMP comes in as a host's scheduler. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { COPY, TRANSPOSE, LERP, C2C, KERNELS, TURNS = 3, REST_MICROSECONDS = 30000 };

typedef struct work {
    tensork_context *ctx;
    int kernel;
    const tensork_tensor *x, *y, *out;
} work;

static void run_on_openmp(void *user, int32_t ntasks, tensork_task_fn task, void *arg) {
    (void)user;
#pragma omp parallel for num_threads(ntasks) schedule(static, 1)
    for (int32_t index = 0; index < ntasks; index++)
        task(arg, index);
}

static void run(void *arg) {
    const work *w = arg;
    require_ok(w->kernel == COPY        ? tensork_copy(w->ctx, w->x, w->out)
               : w->kernel == TRANSPOSE ? tensork_transpose(w->ctx, w->x, 0, NULL, w->out)
               : w->kernel == LERP      ? tensork_lerp_scalar(w->ctx, w->x, w->y, 0.25, w->out)
                                        : tensork_fft_c2c(w->ctx, w->x, NULL, w->out));
}

static void bench_kernel(const settings *s, tensork_context *const contexts[2], int kernel,
                         int64_t side) {
    static const char *const names[] = {"copy", "transpose", "lerp", "c2c"};
    tensork_tensor t[3];
    for (int i = 0; i < 3; i++)
        t[i] = random_tensor(TENSORK_COMPLEX64, TENSORK_DIMS(side, side));
    double seconds[2] = {INFINITY, INFINITY}, sizes[2] = {0};
    for (int turn = 0; turn < 2 * (s->is_toy ? 1 : TURNS); turn++) {
        contestant c = {run, &(work){contexts[turn % 2], kernel, &t[0], &t[1], &t[2]}, 0};
        require_ok(tensork_fill(contexts[turn % 2], 0, &t[2]));
        usleep(REST_MICROSECONDS); /* until the other's idle thread has stopped spinning */
        race(s, &c, 1);
        seconds[turn % 2] = fmin(seconds[turn % 2], c.seconds);
        require_ok(tensork_dot(contexts[turn % 2], &t[0], &t[2], &sizes[turn % 2]));
    }
    require(sizes[0] == sizes[1], "the results differ");
    char name[64];
    (void)snprintf(name, sizeof name, "%s, %ld KiB", names[kernel], (long)(t[0].nbytes / 1024));
    report("pool, 2 threads", name, seconds[0], 0, "OpenMP", seconds[1]);
    for (int i = 0; i < 3; i++)
        tensork_release(&t[i]);
}

/* A helper falls asleep during each call on one thread, and may wake on its caller's CPU. So this
 * reports the mean time, where the best would hide that. */
static void bench_taking_turns(const settings *s, tensork_context *on_two, int64_t rows) {
    tensork_tensor x = random_tensor(TENSORK_COMPLEX64, TENSORK_DIMS(rows, 1024)),
                   out = tensork_empty_like(NULL, &x);
    use_threads(1);
    double seconds[2] = {0, 0};
    const int calls = s->is_toy ? 1 : 500;
    for (int call = -2; call < 2 * calls; call++) {
        const double start = now();
        run(&(work){call % 2 ? on_two : NULL, C2C, &x, NULL, &out});
        seconds[call % 2 != 0] += call < 0 ? 0 : (now() - start) / calls;
    }
    char name[64];
    (void)snprintf(name, sizeof name, "c2c, %ld KiB", (long)(x.nbytes / 1024));
    report("2 threads, between calls on 1", name, seconds[1], 0, "1 thread", seconds[0]);
    tensork_release(&x);
    tensork_release(&out);
}

void bench_threads(const settings *s) {
    tensork_context *contexts[2];
    for (int i = 0; i < 2; i++) {
        require_ok(tensork_context_create(NULL, NULL, NULL, &contexts[i]));
        require_ok(tensork_context_set(contexts[i], TENSORK_OPT_THREADS, 2));
    }
    require_ok(tensork_context_set_scheduler(contexts[1], run_on_openmp, NULL));
    static const int64_t sides[] = {192, 256, 384, 768, 1536};
    for (size_t i = 0; i < (s->is_toy ? 1 : sizeof sides / sizeof *sides); i++)
        for (int kernel = 0; kernel < KERNELS; kernel++)
            bench_kernel(s, contexts, kernel, sides[i]);
    for (int64_t rows = 256; rows <= (s->is_toy ? 256 : 4096); rows *= 2)
        bench_taking_turns(s, contexts[0], rows);
    tensork_context_destroy(contexts[0]);
    tensork_context_destroy(contexts[1]);
}

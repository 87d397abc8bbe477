/* Transpose and lerp against a plain copy, and the cost of small calls. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const thread_names[] = {"", "1 thread", "2 threads"};

typedef struct operands {
    tensork_tensor x, y, w, out;
    const bench_case *c;
} operands;

static void release_operands(operands *o) {
    tensork_release(&o->x);
    tensork_release(&o->y);
    tensork_release(&o->w);
    tensork_release(&o->out);
}

static void run_transpose(void *arg) {
    const operands *o = arg;
    require_ok(tensork_transpose(NULL, &o->x, o->c->naxes, o->c->axes, &o->out));
}

static void check_transpose(const operands *o) {
    const int64_t width = (int64_t)tensork_dtype_size(o->x.dtype);
    for (int64_t position = tensork_numel(&o->out) - 1; position >= 0; position -= 251) {
        int64_t source = 0, rest = position;
        for (int32_t axis = o->out.rank - 1; axis >= 0; rest /= o->out.dims[axis--])
            source += rest % o->out.dims[axis] * o->x.strides[o->c->axes[axis]];
        require(memcmp((char *)o->out.data + position * width, (char *)o->x.data + source * width,
                       (size_t)width) == 0,
                "wrong transpose");
    }
}

void bench_ttc(const settings *s) {
    static bench_case cases[MOST_CASES];
    const int count = read_cases(s, BENCH_SHAPES "/transpose_ttc.tsv", cases);
    for (const bench_case *c = cases; c < cases + count; c++) {
        operands o = {.x = random_tensor(c->dtype, c->rank, c->dims), .c = c};
        const tensork_tensor permuted = tensork_view_transpose(&o.x, c->naxes, c->axes);
        o.out = tensork_empty_like(NULL, &permuted);
        for (int threads = 1; threads <= 2; threads++) {
            contestant ours = {run_transpose, &o, 0};
            use_threads(threads);
            run_transpose(&o);
            check_transpose(&o);
            const double copy =
                race_plain_copy(s, &ours, o.out.data, o.x.data, o.x.nbytes, threads);
            char group[64];
            (void)snprintf(group, sizeof group, "transpose, %s", thread_names[threads]);
            report(group, c->name, ours.seconds, 0, "copy", copy);
        }
        release_operands(&o);
    }
}

static operands lerp_operands(int32_t rank, const int64_t *dims) {
    return (operands){random_tensor(TENSORK_FLOAT32, rank, dims),
                      random_tensor(TENSORK_FLOAT32, rank, dims),
                      random_tensor(TENSORK_FLOAT32, rank, dims),
                      random_tensor(TENSORK_FLOAT32, rank, dims), NULL};
}

static void run_lerp(void *arg) {
    const operands *o = arg;
    require_ok(tensork_lerp(NULL, &o->x, &o->y, &o->w, &o->out));
}

static void check_lerp(const operands *o) {
    const float *x = o->x.data, *y = o->y.data, *w = o->w.data, *out = o->out.data;
    for (int64_t i = 0; i < tensork_numel(&o->out); i++)
        require(fabsf(out[i] - (x[i] + w[i] * (y[i] - x[i]))) < 1e-6F, "wrong lerp");
}

/* Lerp moves four arrays and a copy two, so the copy's time counts twice. */
void bench_bandwidth(const settings *s) {
    operands o = lerp_operands(TENSORK_DIMS(s->is_toy ? 10000 : 50000000));
    for (int threads = 1; threads <= 2; threads++) {
        contestant ours = {run_lerp, &o, 0};
        use_threads(threads);
        run_lerp(&o);
        check_lerp(&o);
        const double copy = race_plain_copy(s, &ours, o.out.data, o.x.data, o.x.nbytes, threads);
        char group[64];
        (void)snprintf(group, sizeof group, "lerp bytes, %s", thread_names[threads]);
        report(group, "float32, four arrays of 200 MB", ours.seconds, 0, "copy", 2 * copy);
    }
    release_operands(&o);
}

/* Not timed: scripts/bench counts these calls' instructions under callgrind. */
void bench_small_calls(const settings *s) {
    (void)s;
    enum { CALLS = 10000 };
    operands o = lerp_operands(TENSORK_DIMS(4, 4));
    for (int i = 0; i < CALLS; i++) {
        run_lerp(&o);
        require(tensork_view_diagonal(&o.x, 1, 0, 1).dims[0] == 3, "wrong diagonal");
    }
    check_lerp(&o);
    release_operands(&o);
}

/* Transpose and lerp against a plain copy. */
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

static void bench_transpose(const settings *s, const bench_case *c, const char *set) {
    operands o = {.x = random_tensor(c->dtype, c->rank, c->dims), .c = c};
    const tensork_tensor permuted = tensork_view_transpose(&o.x, c->naxes, c->axes);
    o.out = tensork_empty_like(NULL, &permuted);
    for (int threads = 1; threads <= 2; threads++) {
        contestant ours = {run_transpose, &o, 0};
        use_threads(threads);
        run_transpose(&o);
        check_transpose(&o);
        const double copy = race_plain_copy(s, &ours, o.out.data, o.x.data, o.x.nbytes, threads);
        char group[64];
        (void)snprintf(group, sizeof group, "%s, %s", set, thread_names[threads]);
        report(group, c->name, ours.seconds, 0, "copy", copy);
    }
    release_operands(&o);
}

void bench_ttc(const settings *s) {
    static bench_case cases[MOST_CASES];
    const int count = read_cases(s, BENCH_SHAPES "/transpose_ttc.tsv", cases);
    for (const bench_case *c = cases; c < cases + count; c++)
        bench_transpose(s, c, "transpose");
}

static double random_fraction(void) {
    return (double)random_below(1000) / 1000;
}

/* Each axis takes a random share of the logarithm of the size, so short ones are common. */
static void draw_shape(bench_case *c, double elements) {
    double shares[TENSORK_MAX_RANK], total = 0;
    for (int32_t axis = 0; axis < c->rank; axis++)
        total += shares[axis] = 0.15 + random_fraction();
    for (int32_t axis = 0; axis < c->rank; axis++) {
        c->dims[axis] = (int64_t)fmax(2, round(pow(elements, shares[axis] / total)));
        elements /= (double)c->dims[axis];
        total -= shares[axis];
    }
}

/* Any order but the one that moves nothing. */
static void draw_order(bench_case *c) {
    for (bool is_moved = false; !is_moved;) {
        for (int32_t axis = 0; axis < c->rank; axis++) {
            const int64_t other = random_below(axis + 1);
            c->axes[axis] = c->axes[other];
            c->axes[other] = axis;
            is_moved |= other != axis;
        }
    }
}

void bench_permutations(const settings *s) {
    static const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32,
                                           TENSORK_FLOAT64};
    seed_choices(s);
    for (int i = 0; i < (s->is_toy ? 5 : 60); i++) {
        bench_case c = {.dtype = dtypes[i % 4], .rank = 2 + i % 5, .naxes = 2 + i % 5};
        const double bytes = s->is_toy ? 1e5 : 8e6 * pow(150 / 8.0, random_fraction());
        draw_shape(&c, bytes / (double)tensork_dtype_size(c.dtype));
        draw_order(&c);
        char *end = c.name + sprintf(c.name, "%s", tensork_dtype_name(c.dtype));
        for (int32_t axis = 0; axis < c.rank; axis++)
            end += sprintf(end, "%c%d", axis ? ',' : ' ', (int)c.dims[axis]);
        for (int32_t axis = 0; axis < c.rank; axis++)
            end += sprintf(end, "%c%d", axis ? ',' : ' ', c.axes[axis]);
        bench_transpose(s, &c, "permutation");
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

/* Each step reads what the last one wrote. */
static void run_chain(void *arg) {
    const operands *o = arg;
    require_ok(tensork_lerp_scalar(NULL, &o->x, &o->y, 0.25, &o->w) ||
               tensork_mul(NULL, &o->w, &o->w, &o->out) || tensork_copy(NULL, &o->out, &o->w) ||
               tensork_axpby(NULL, 2, &o->w, -1, &o->x, &o->out));
}

static void run_plain_chain(void *arg) {
    const operands *o = arg;
    const int64_t count = o->x.dims[0];
    const float *restrict x = o->x.data, *restrict y = o->y.data;
    float *restrict w = o->w.data, *restrict out = o->out.data;
    for (int64_t i = 0; i < count; i++)
        w[i] = x[i] + 0.25F * (y[i] - x[i]);
    for (int64_t i = 0; i < count; i++)
        out[i] = w[i] * w[i];
    memcpy(w, out, (size_t)o->w.nbytes);
    for (int64_t i = 0; i < count; i++)
        out[i] = 2 * w[i] - x[i];
}

/* Plain loops always leave a result in the cache, so they show where streaming starts too early. */
void bench_chain(const settings *s) {
    use_threads(1);
    for (int64_t kib = 64; kib <= (s->is_toy ? 64 : 65536); kib *= 2) {
        operands o = lerp_operands(TENSORK_DIMS(kib * 256));
        run_chain(&o);
        const float last = ((float *)o.out.data)[kib * 256 - 1];
        run_plain_chain(&o);
        require(fabsf(last - ((float *)o.out.data)[kib * 256 - 1]) < 1e-5F, "wrong chain");
        contestant both[] = {{run_chain, &o, 0}, {run_plain_chain, &o, 0}};
        race(s, both, 2);
        char name[64];
        (void)snprintf(name, sizeof name, "float32, arrays of %ld KiB", (long)kib);
        report("chain of kernels", name, both[0].seconds, 0, "plain C", both[1].seconds);
        release_operands(&o);
    }
}

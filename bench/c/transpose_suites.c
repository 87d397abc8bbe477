/* Transposes, against a plain copy and against IPP. */
#include "harness.h"
#include "ipp_transpose.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct operands {
    tensork_tensor x, out;
    const bench_case *c;
} operands;

static operands make_operands(const bench_case *c) {
    operands o = {.x = random_tensor(c->dtype, c->rank, c->dims), .c = c};
    const tensork_tensor permuted = tensork_view_transpose(&o.x, c->naxes, c->axes);
    o.out = tensork_empty_like(NULL, &permuted);
    return o;
}

static void release_operands(operands *o) {
    tensork_release(&o->x);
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

static void race_copy(const settings *s, const bench_case *c, const char *set, int most_threads) {
    operands o = make_operands(c);
    for (int threads = 1; threads <= most_threads; threads++) {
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
        race_copy(s, c, "transpose", 2);
}

/* ---- Random permutations ---- */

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

static void name_case(bench_case *c) {
    char *end = c->name + sprintf(c->name, "%s", tensork_dtype_name(c->dtype));
    for (int32_t axis = 0; axis < c->rank; axis++)
        end += sprintf(end, "%c%d", axis ? ',' : ' ', (int)c->dims[axis]);
    for (int32_t axis = 0; axis < c->rank; axis++)
        end += sprintf(end, "%c%d", axis ? ',' : ' ', c->axes[axis]);
}

static bench_case draw_permutation(int index, double bytes) {
    static const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32,
                                           TENSORK_FLOAT64};
    bench_case c = {.dtype = dtypes[index % 4], .rank = 2 + index % 5, .naxes = 2 + index % 5};
    draw_dims(c.rank, c.dims, bytes / (double)tensork_dtype_size(c.dtype));
    draw_order(&c);
    name_case(&c);
    return c;
}

void bench_permutations(const settings *s) {
    seed_choices(s);
    for (int i = 0; i < (s->is_toy ? 5 : 60); i++) {
        const bench_case c = draw_permutation(i, s->is_toy ? 1e5 : random_size(8e6, 150e6));
        race_copy(s, &c, "large permutation", 2);
    }
    for (int i = 0; i < (s->is_toy ? 5 : 100); i++) {
        const bench_case c = draw_permutation(i, random_size(1e4, s->is_toy ? 1e5 : 4e6));
        race_copy(s, &c, "cached permutation", 1);
    }
}

/* ---- The shapes of pictures and ML runtimes ---- */

/* In turn: a matrix, one with a power of two for a side, and pixels to planes and back with few
 * channels and with many. */
static bench_case draw_usual(int index, double bytes) {
    static const tensork_dtype dtypes[] = {TENSORK_UINT8, TENSORK_INT16, TENSORK_FLOAT32};
    bench_case c = {.dtype = dtypes[random_below(3)], .rank = 2, .naxes = 2, .axes = {1, 0}};
    const double count = bytes / (double)tensork_dtype_size(c.dtype);
    const double sides[] = {sqrt(count) * random_size(0.4, 2.5), exp2(floor(log2(count) / 2)),
                            (double)(3 + random_below(2)), (double)(8 * (2 + random_below(31)))};
    const int kind = index / 2 % 4;
    c.dims[index % 2] = (int64_t)sides[kind];
    c.dims[1 - index % 2] = (int64_t)ceil(count / sides[kind]);
    name_case(&c);
    return c;
}

void bench_usual_transposes(const settings *s) {
    if (!load_ipp_transposes(s->only_avx2)) {
        puts("IPP is missing, and skipped");
        return;
    }
    seed_choices(s);
    use_threads(1);
    for (int i = 0; i < (s->is_toy ? 8 : 96); i++) {
        const bench_case c = draw_usual(i, random_size(1e4, s->is_toy ? 1e5 : 4e6));
        operands o = make_operands(&c);
        ipp_transpose theirs = plan_ipp_transpose(&o.x, &o.out);
        contestant both[] = {{run_transpose, &o, 0}, {run_ipp_transpose, &theirs, 0}};
        for (int k = 0; k < 2; k++) {
            memset(o.out.data, 0, (size_t)o.out.nbytes);
            both[k].run(both[k].arg);
            check_transpose(&o);
        }
        race(s, both, 2);
        report("usual transpose", c.name, both[0].seconds, 0, "IPP", both[1].seconds);
        release_operands(&o);
    }
}

/* Chains of elementwise calls. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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

static operands lerp_operands(int32_t rank, const int64_t *dims) {
    return (operands){random_tensor(TENSORK_FLOAT32, rank, dims),
                      random_tensor(TENSORK_FLOAT32, rank, dims),
                      random_tensor(TENSORK_FLOAT32, rank, dims),
                      random_tensor(TENSORK_FLOAT32, rank, dims), NULL};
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

/* Lerp, against a plain copy and against plain C loops. */
#include "hand_loops.h"
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { INPUTS = 3 };

typedef struct operands {
    tensork_tensor in[INPUTS], out;
} operands;

static void release_operands(operands *o) {
    for (int i = 0; i < INPUTS; i++)
        tensork_release(&o->in[i]);
    tensork_release(&o->out);
}

static void run_lerp(void *arg) {
    const operands *o = arg;
    require_ok(tensork_lerp(NULL, &o->in[0], &o->in[1], &o->in[2], &o->out));
}

static float broadcast_element(const tensork_tensor *x, const tensork_tensor *out, int64_t at) {
    int64_t offset = 0;
    for (int32_t axis = out->rank - 1; axis >= 0; at /= out->dims[axis--])
        offset += at % out->dims[axis] % x->dims[axis] * x->strides[axis];
    return ((const float *)x->data)[offset];
}

static void check_lerp(const operands *o) {
    for (int64_t at = tensork_numel(&o->out) - 1; at >= 0; at -= 61) {
        const float x = broadcast_element(&o->in[0], &o->out, at),
                    y = broadcast_element(&o->in[1], &o->out, at),
                    w = broadcast_element(&o->in[2], &o->out, at);
        require(fabsf(((const float *)o->out.data)[at] - (x + w * (y - x))) < 1e-6F, "wrong lerp");
    }
}

/* Lerp moves four arrays and a copy two, so the copy's time counts twice. */
void bench_bandwidth(const settings *s) {
    operands o = {.out =
                      random_tensor(TENSORK_FLOAT32, TENSORK_DIMS(s->is_toy ? 10000 : 50000000))};
    for (int i = 0; i < INPUTS; i++)
        o.in[i] = random_tensor(TENSORK_FLOAT32, o.out.rank, o.out.dims);
    for (int threads = 1; threads <= 2; threads++) {
        contestant ours = {run_lerp, &o, 0};
        use_threads(threads);
        run_lerp(&o);
        check_lerp(&o);
        const double copy =
            race_plain_copy(s, &ours, o.out.data, o.in[0].data, o.out.nbytes, threads);
        char group[64];
        (void)snprintf(group, sizeof group, "lerp bytes, %s", thread_names[threads]);
        report(group, "float32, four arrays of 200 MB", ours.seconds, 0, "copy", 2 * copy);
    }
    release_operands(&o);
}

/* ---- Random broadcasts ---- */

/* A bit for each axis that an input has in full. Between them, the inputs have every axis. */
static void draw_masks(int32_t rank, int64_t masks[INPUTS]) {
    const int64_t all = (1 << rank) - 1;
    do {
        for (int i = 0; i < INPUTS; i++)
            masks[i] = i < 2 && random_below(2) ? all : random_below(all + 1);
    } while ((masks[0] | masks[1] | masks[2]) != all);
}

/* Every third shape ends in a few channels. */
static operands draw_operands(int index, double bytes, char *name) {
    const int32_t rank = 2 + (int32_t)random_below(4);
    const int64_t channels = index % 3 == 0 ? 2 + random_below(7) : 1;
    int64_t dims[TENSORK_MAX_RANK], masks[INPUTS];
    dims[rank - 1] = channels;
    draw_dims(rank - (channels > 1), dims, bytes / 4 / (double)channels);
    draw_masks(rank, masks);
    operands o = {.out = random_tensor(TENSORK_FLOAT32, rank, dims)};
    for (int i = 0; i < INPUTS; i++) {
        int64_t own[TENSORK_MAX_RANK];
        for (int32_t axis = 0; axis < rank; axis++) {
            own[axis] = masks[i] >> axis & 1 ? dims[axis] : 1;
            name += sprintf(name, "%d%c", (int)own[axis], axis + 1 < rank ? ',' : ' ');
        }
        o.in[i] = random_tensor(TENSORK_FLOAT32, rank, own);
    }
    return o;
}

/* As a careful programmer would, this merges neighbouring axes that every input takes alike. */
static lerp_nest nest_for(const operands *o) {
    lerp_nest nest = {.out = o->out.data};
    for (int i = 0; i < INPUTS; i++)
        nest.in[i] = o->in[i].data;
    for (int32_t axis = o->out.rank - 1; axis >= 0; axis--) {
        lerp_axis next = {.length = o->out.dims[axis], .out_stride = o->out.strides[axis]};
        bool merges = nest.rank > 0;
        for (int i = 0; i < INPUTS; i++) {
            next.strides[i] = o->in[i].dims[axis] > 1 ? o->in[i].strides[axis] : 0;
            merges = merges && (next.strides[i] == 0) == (nest.axes[nest.rank - 1].strides[i] == 0);
        }
        if (merges)
            nest.axes[nest.rank - 1].length *= next.length;
        else
            nest.axes[nest.rank++] = next;
    }
    if (nest.rank == 1)
        nest.axes[nest.rank++] = (lerp_axis){.length = 1};
    return nest;
}

static void race_loops(const settings *s, const char *group, int index, double bytes) {
    char name[160];
    operands o = draw_operands(index, bytes, name);
    lerp_nest nest = nest_for(&o);
    contestant both[] = {{run_lerp, &o, 0}, {native_loops.broadcast_lerp, &nest, 0}};
    for (int k = 0; k < 2; k++) {
        memset(o.out.data, 0, (size_t)o.out.nbytes);
        both[k].run(both[k].arg);
        check_lerp(&o);
    }
    race(s, both, 2);
    report(group, name, both[0].seconds, 0, "C loops", both[1].seconds);
    release_operands(&o);
}

void bench_broadcasts(const settings *s) {
    seed_choices(s);
    use_threads(1);
    for (int i = 0; i < (s->is_toy ? 6 : 96); i++)
        race_loops(s, "cached broadcast lerp", i, random_size(1e4, s->is_toy ? 1e5 : 4e6));
    for (int i = 0; i < (s->is_toy ? 0 : 48); i++)
        race_loops(s, "large broadcast lerp", i, random_size(8e6, 64e6));
}

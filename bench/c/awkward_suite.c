/* Short, odd and channel-last axes, each against the nearest friendly shape. The ratio is of the
 * times for each element, and should be at least a third. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { ELEMENTS = 1500000, TOY_ELEMENTS = 3000, RANK = 3, CASES = 240 };

typedef enum kernel { SUM, NORM, MAX, ARGMAX, FILTER, FILTERS, DCT, C2C, R2C, KERNELS } kernel;

static const char *const names[] = {"sum",     "norm", "max", "argmax", "filter",
                                    "filters", "dct",  "c2c", "r2c"};

/* FILTER has one filter for all lines, and FILTERS one for each channel. */
typedef struct call {
    kernel kernel;
    int32_t axis;
    tensork_tensor x, y, out;
} call;

static void run(void *arg) {
    static const int32_t ops[] = {TENSORK_OP_SUM, TENSORK_OP_NORM, TENSORK_OP_MAX,
                                  TENSORK_OP_ARGMAX};
    const call *c = arg;
    const tensork_fft_opts opts = {TENSORK_FFT_AXES(c->axis)};
    require_ok(c->kernel <= ARGMAX
                   ? tensork_reduce(NULL, ops[c->kernel], &c->x, 1, &c->axis, &c->out)
               : c->kernel <= FILTERS
                   ? tensork_convolve(NULL, &c->x, &c->y, TENSORK_CONV_SAME, 1, &c->axis, &c->out)
               : c->kernel == DCT ? tensork_dct(NULL, TENSORK_DCT2, &c->x, &opts, &c->out)
               : c->kernel == C2C ? tensork_fft_c2c(NULL, &c->x, &opts, &c->out)
                                  : tensork_fft_r2c(NULL, &c->x, &opts, &c->out));
}

static call new_call(kernel k, bool is_double, const int64_t *dims, int32_t axis, int32_t channels,
                     int64_t taps) {
    const tensork_dtype real = TENSORK_FLOAT32 + is_double, pair = TENSORK_COMPLEX64 + is_double;
    int64_t out[RANK] = {dims[0], dims[1], dims[2]}, filter[RANK] = {1, 1, 1};
    out[axis] = k <= ARGMAX ? 1 : k == R2C ? dims[axis] / 2 + 1 : dims[axis];
    filter[channels] = k == FILTERS ? dims[channels] : 1;
    filter[axis] = taps;
    return (call){k, axis, random_tensor(k == C2C ? pair : real, RANK, dims),
                  random_tensor(real, RANK, filter),
                  random_tensor(k == ARGMAX ? TENSORK_INT64
                                : k >= C2C  ? pair
                                            : real,
                                RANK, out)};
}

static int64_t power_of_two_from(int64_t n) {
    return n <= 1 ? 1 : 2 * power_of_two_from((n + 1) / 2);
}

/* Along its short last axis, a shape's friend has a power of two there. Along another axis, the
 * friend has that axis last and the channels first. */
static void bench_case_of(const settings *s, kernel k) {
    const bool is_double = random_below(4) == 0;
    const int64_t channels = 2 + random_below(random_below(2) ? 6 : 30),
                  length = (s->is_toy ? 16 : 64) << random_below(s->is_toy ? 2 : 9),
                  others = (s->is_toy ? TOY_ELEMENTS : ELEMENTS) / (channels * length) + 1;
    const int32_t axis = 1 + (k != FILTERS && random_below(3) == 0);
    const int64_t taps = axis == 2 ? 3 : 3 + 2 * random_below(random_below(2) ? 4 : 60);
    const int64_t dims[] = {others, length, channels};
    call calls[] = {
        new_call(k, is_double, dims, axis, 2, taps),
        axis == 2 ? new_call(k, is_double, (int64_t[]){others, length, power_of_two_from(channels)},
                             2, 2, taps)
                  : new_call(k, is_double, (int64_t[]){others, channels, length}, 2, 1, taps)};
    contestant both[] = {{run, &calls[0], 0}, {run, &calls[1], 0}};
    race(s, both, 2);
    char name[96];
    const int used = snprintf(name, sizeof name, "%s %s [%lld, %lld, %lld] along %d", names[k],
                              is_double ? "f64" : "f32", (long long)others, (long long)length,
                              (long long)channels, axis);
    if (k == FILTER || k == FILTERS)
        (void)snprintf(name + used, sizeof name - (size_t)used, " by %lld", (long long)taps);
    const double sizes = (double)tensork_numel(&calls[0].x) / (double)tensork_numel(&calls[1].x);
    report("awkward", name, both[0].seconds, 0, "friendly", both[1].seconds * sizes);
    for (call *c = calls; c < calls + 2; c++) {
        tensork_release(&c->x);
        tensork_release(&c->y);
        tensork_release(&c->out);
    }
}

void bench_awkward(const settings *s) {
    use_threads(1);
    seed_choices(s);
    for (int i = 0; i < (s->is_toy ? KERNELS : CASES); i++)
        bench_case_of(s, (kernel)(i % KERNELS));
}

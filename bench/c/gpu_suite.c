/* The CUDA back end, against a device copy and against cuFFT itself. Results are checked against
 * the host's before they are timed. */
#include "../src/os/library.h"
#include "harness.h"

#include <cuda.h>
#include <cufft.h>

enum { QUEUED = 8 }; /* calls for each wait, so that the wait does not count */

#define DRIVER_CALLS(ROW) ROW(cuDevicePrimaryCtxRetain) ROW(cuCtxSetCurrent) ROW(cuMemcpyDtoDAsync)
#define CUFFT_CALLS(ROW)                                                                           \
    ROW(cufftCreate)                                                                               \
    ROW(cufftDestroy)                                                                              \
    ROW(cufftMakePlanMany64)                                                                       \
    ROW(cufftExecC2C) ROW(cufftExecR2C) ROW(cufftExecZ2Z) ROW(cufftExecD2Z)

static struct { DRIVER_CALLS(TK_POINTER_TO) } driver;
static struct { CUFFT_CALLS(TK_POINTER_TO) } cufft;
static tensork_context *gpu;

typedef struct work {
    const bench_case *c;
    tensork_status (*ours)(tensork_context *ctx, const struct work *w);
    void (*theirs)(const struct work *w);
    tensork_tensor x, y, out;
    cufftHandle plan;
} work;

static tensork_status transpose(tensork_context *ctx, const work *w) {
    return tensork_transpose(ctx, &w->x, w->c->naxes, w->c->axes, &w->out);
}

static tensork_status lerp(tensork_context *ctx, const work *w) {
    return tensork_lerp_scalar(ctx, &w->x, &w->y, 0.3, &w->out);
}

static tensork_status transform(tensork_context *ctx, const work *w) {
    tensork_fft_opts opts = {.naxes = w->c->naxes};
    memcpy(opts.axes, w->c->axes, sizeof opts.axes);
    return (w->x.dtype == w->out.dtype ? tensork_fft_c2c : tensork_fft_r2c)(ctx, &w->x, &opts,
                                                                            &w->out);
}

static void device_copy(const work *w) {
    require(!driver.cuMemcpyDtoDAsync((uintptr_t)w->out.data, (uintptr_t)w->x.data,
                                      (size_t)w->x.nbytes, NULL),
            "the device copy failed");
}

static void raw_cufft(const work *w) {
    void *in = w->x.data, *out = w->out.data;
    const tensork_dtype dtype = w->x.dtype;
    require(!(dtype == TENSORK_FLOAT32     ? cufft.cufftExecR2C(w->plan, in, out)
              : dtype == TENSORK_FLOAT64   ? cufft.cufftExecD2Z(w->plan, in, out)
              : dtype == TENSORK_COMPLEX64 ? cufft.cufftExecC2C(w->plan, in, out, CUFFT_FORWARD)
                                           : cufft.cufftExecZ2Z(w->plan, in, out, CUFFT_FORWARD)),
            "cuFFT failed");
}

static void run_ours(void *arg) {
    for (int i = 0; i < QUEUED; i++)
        require_ok(((const work *)arg)->ours(gpu, arg));
    require_ok(tensork_context_synchronize(gpu));
}

static void run_theirs(void *arg) {
    for (int i = 0; i < QUEUED; i++)
        ((const work *)arg)->theirs(arg);
    require_ok(tensork_context_synchronize(gpu));
}

/* It may spoil `found`. */
static bool agree(const tensork_tensor *found, const tensork_tensor *expected, bool exactly) {
    double error = 0, size = 0;
    if (exactly)
        return memcmp(found->data, expected->data, (size_t)found->nbytes) == 0;
    require_ok(tensork_axpby(NULL, 1, found, -1, expected, found));
    require_ok(tensork_dot(NULL, found, found, &error));
    require_ok(tensork_dot(NULL, expected, expected, &size));
    return error < 1e-10 * size;
}

/* Takes work on the host, and releases it. Their time is multiplied by `share`. */
static void contest(const settings *s, const char *group, const char *baseline, double share,
                    work host) {
    work w = host;
    w.x = tensork_clone(gpu, &host.x);
    w.y = host.y.dtype ? tensork_clone(gpu, &host.y) : host.y;
    w.out = tensork_empty_like(gpu, &host.out);
    tensork_tensor found = tensork_empty_like(NULL, &host.out);
    require_ok(w.ours(NULL, &host));
    require_ok(w.ours(gpu, &w));
    require_ok(tensork_copy(gpu, &w.out, &found));
    require(agree(&found, &host.out, w.ours != transform), "the GPU's result is not the host's");
    contestant pair[] = {{run_ours, &w, 0}, {run_theirs, &w, 0}};
    race(s, pair, 2);
    report(group, w.c->name, pair[0].seconds / QUEUED, 0, baseline,
           share * pair[1].seconds / QUEUED);
    tensork_tensor *all[] = {&w.x, &w.y, &w.out, &host.x, &host.y, &host.out, &found};
    for (size_t i = 0; i < sizeof all / sizeof(tensork_tensor *); i++)
        tensork_release(all[i]);
}

static void race_moves(const settings *s, const bench_case *c) {
    work w = {c, transpose, device_copy, .x = random_tensor(c->dtype, c->rank, c->dims)};
    w.out = tensork_empty_like(NULL, TENSORK_REF(tensork_view_transpose(&w.x, c->naxes, c->axes)));
    contest(s, "gpu transpose", "copy", 1, w);
    if (c->dtype < TENSORK_FLOAT32)
        return;
    w = (work){c, lerp, device_copy, .x = random_tensor(c->dtype, c->rank, c->dims),
               .y = random_tensor(c->dtype, c->rank, c->dims)};
    w.out = tensork_empty_like(NULL, &w.x);
    contest(s, "gpu lerp", "copy", 1.5, w); /* it moves three arrays, and a copy two */
}

static void race_transform(const settings *s, const bench_case *c, bool is_real) {
    const bool is_double = c->dtype == TENSORK_FLOAT64;
    const tensork_dtype spectrum = is_double ? TENSORK_COMPLEX128 : TENSORK_COMPLEX64;
    work w = {c, transform, raw_cufft,
              .x = random_tensor(is_real ? c->dtype : spectrum, c->rank, c->dims)};
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, c->dims, sizeof dims);
    dims[c->rank - 1] = is_real ? dims[c->rank - 1] / 2 + 1 : dims[c->rank - 1];
    w.out = tensork_empty(NULL, spectrum, c->rank, dims);
    long long lengths[TENSORK_MAX_RANK], batch = tensork_numel(&w.x);
    for (int32_t i = 0; i < c->naxes; i++) {
        require(c->axes[i] == c->rank - c->naxes + i, "cuFFT takes only the last axes");
        batch /= lengths[i] = c->dims[c->axes[i]];
    }
    const cufftType types[2][2] = {{CUFFT_C2C, CUFFT_Z2Z}, {CUFFT_R2C, CUFFT_D2Z}};
    require(!cufft.cufftCreate(&w.plan) &&
                !cufft.cufftMakePlanMany64(w.plan, c->naxes, lengths, NULL, 1, 0, NULL, 1, 0,
                                           types[is_real][is_double], batch, &(size_t){0}),
            "cuFFT cannot plan");
    contest(s, is_real ? "gpu r2c" : "gpu c2c", "cuFFT", 1, w);
    (void)cufft.cufftDestroy(w.plan);
}

void bench_gpu(const settings *s) {
    if (tensork_cuda_context_create(0, NULL, NULL, NULL, &gpu) != TENSORK_OK) {
        printf("The gpu suite is skipped. %s\n", tensork_last_error());
        return;
    }
    tk_library libraries[] = {{.file = "libcuda.so.1"}, {.file = TK_CUFFT_FILE(CUFFT_VER_MAJOR)}};
    tk_open_library(&libraries[0], (const char *[]){DRIVER_CALLS(TK_NAME_OF) NULL}, &driver);
    tk_open_library(&libraries[1], (const char *[]){CUFFT_CALLS(TK_NAME_OF) NULL}, &cufft);
    require(!libraries[1].failure[0], libraries[1].failure);
    CUcontext context = NULL;
    require(!driver.cuDevicePrimaryCtxRetain(&context, 0) && !driver.cuCtxSetCurrent(context),
            "cannot enter the device's context");

    static bench_case cases[MOST_CASES];
    const settings own_tables = {.is_toy = s->is_toy};
    for (int i = 0, n = read_cases(&own_tables, BENCH_SHAPES "/gpu_transpose.tsv", cases); i < n;
         i++)
        race_moves(s, &cases[i]);
    for (int i = 0, n = read_cases(s, BENCH_SHAPES "/gpu_fft.tsv", cases); i < 2 * n; i++)
        race_transform(s, &cases[i / 2], i % 2);
    tensork_context_destroy(gpu);
}

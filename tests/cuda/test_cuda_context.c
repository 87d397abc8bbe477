/* What a CUDA context promises besides results. A few checks need the simulated driver. */
#include "../support/catalogue.h"
#include "cuda/kernels/jobs.h"
#include "io/dlpack_abi.h"
#include "os/library.h"
#include "simulator/simulator.h"

#include <cuda.h>

#define DRIVER_CALLS(ROW)                                                                          \
    ROW(cuDevicePrimaryCtxRetain)                                                                  \
    ROW(cuDevicePrimaryCtxRelease)                                                                 \
    ROW(cuCtxPushCurrent)                                                                          \
    ROW(cuCtxPopCurrent)                                                                           \
    ROW(cuCtxGetCurrent)                                                                           \
    ROW(cuCtxSynchronize)                                                                          \
    ROW(cuStreamCreate)                                                                            \
    ROW(cuStreamDestroy)                                                                           \
    ROW(cuStreamBeginCapture)                                                                      \
    ROW(cuStreamEndCapture)                                                                        \
    ROW(cuMemAlloc)                                                                                \
    ROW(cuMemFree)
/* clang-format off */
#define SIMULATOR_CALLS(ROW)                                                                       \
    ROW(sim_fail_call)                                                                             \
    ROW(sim_live_objects)                                                                          \
    ROW(sim_mappings)                                                                              \
    ROW(sim_spare_bytes)                                                                           \
    ROW(sim_device_reaches)                                                                        \
    ROW(sim_set_driver_version)                                                                    \
    ROW(sim_refuse_strides)                                                                        \
    ROW(sim_launches)                                                                              \
    ROW(sim_waits)                                                                                 \
    ROW(sim_latest_batch)                                                                          \
    ROW(sim_watch_launches)
/* clang-format on */

static struct { DRIVER_CALLS(TK_POINTER_TO) } driver;
static struct { SIMULATOR_CALLS(TK_POINTER_TO) } simulator;

static void enter_device(void) {
    CUcontext context = NULL;
    assert_int_equal(driver.cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    assert_int_equal(driver.cuCtxPushCurrent(context), CUDA_SUCCESS);
}

static void leave_device(void) {
    assert_int_equal(driver.cuCtxPopCurrent(&(CUcontext){NULL}), CUDA_SUCCESS);
    assert_int_equal(driver.cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
}

static tensork_context *new_context(void) {
    tensork_context *ctx = NULL;
    expect_ok(tensork_cuda_context_create(0, NULL, NULL, NULL, &ctx));
    return ctx;
}

static void expect_nothing_left(void) {
    CUcontext current = NULL;
    assert_int_equal(driver.cuCtxGetCurrent(&current), CUDA_SUCCESS);
    assert_null(current);
    assert_true(!simulator.sim_live_objects || simulator.sim_live_objects() == 0);
}

static void expect_on_device(tensork_context *ctx, const tensork_tensor *x,
                             const tensork_tensor *expected) {
    tensork_tensor found = dense_tensor(x->dtype, shape_of(x));
    expect_ok(tensork_copy(ctx, x, &found));
    for (int64_t i = 0; i < tensork_numel(x); i++)
        expect_close(get(&found, i), get(expected, i), 1e-9);
    tensork_release(&found);
}

static void upload(tensork_context *ctx, const operands *o, tensork_tensor *far,
                   const tensork_tensor **pointers) {
    for (int i = 0; i < o->count; i++) {
        far[i] = tensork_clone(ctx, &o->tensors[i]);
        pointers[i] = &far[i];
    }
}

/* ---- Where operands may be ---- */

static bool starts_with_any(const char *name, const char *const *prefixes) {
    while (*prefixes && strncmp(name + strlen("tensork_"), *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

#define IS_ANY(e, ...) starts_with_any((e)->name, (const char *[]){__VA_ARGS__, NULL})

static void each_function_takes_or_refuses_device_memory(void **state) {
    tensork_context *ctx = new_context();
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        const bool only_describes = IS_ANY(e, "view", "retain", "broadcast_dims", "to_dlpack"),
                   is_host_only = IS_ANY(e, "dct", "convolve", "upfirdn", "mul_sum", "take", "stft",
                                         "istft", "matmul"),
                   is_save = IS_ANY(e, "npy_save");
        operands o;
        make_operands(e, &o);
        tensork_tensor far[MOST_OPERANDS];
        const tensork_tensor *pointers[MOST_OPERANDS];
        upload(ctx, &o, far, pointers);
        expect_status(e->call(NULL, pointers),
                      only_describes ? TENSORK_OK : TENSORK_ERR_UNSUPPORTED);
        expect_status(e->call(ctx, pointers),
                      is_host_only || is_save ? TENSORK_ERR_UNSUPPORTED : TENSORK_OK);
        if (only_describes || is_host_only || is_save || IS_ANY(e, "empty_like", "clone"))
            expect_status(e->call(ctx, o.pointers),
                          is_host_only ? TENSORK_ERR_UNSUPPORTED : TENSORK_OK);
        else
            expect_status(e->call(ctx, o.pointers), TENSORK_ERR_ARGUMENT);
        for (int i = 0; i < o.count && !only_describes && !is_host_only && !is_save; i++) {
            far[i].device = TENSORK_DEVICE_CUDA(1);
            expect_status(e->call(ctx, pointers), TENSORK_ERR_ARGUMENT);
            expect_message("is on CUDA device 1");
            far[i].device = TENSORK_DEVICE_CUDA(0);
        }
        for (int i = 0; i < o.count; i++)
            tensork_release(&far[i]);
        finish_operands(&o, TENSORK_ERR_ARGUMENT);
    }
    tensork_context_destroy(ctx);
    expect_nothing_left();
}

static void tensors_know_their_device_and_outlive_their_context(void **state) {
    tensork_context *ctx = NULL;
    const int32_t last = tensork_cuda_device_count() - 1;
    expect_status(tensork_cuda_context_create(last + 1, NULL, NULL, NULL, &ctx),
                  TENSORK_ERR_DEVICE);
    expect_status(tensork_cuda_context_create(-1, NULL, NULL, NULL, &ctx), TENSORK_ERR_DEVICE);
    expect_ok(tensork_cuda_context_create(last, NULL, NULL, NULL, &ctx));
    assert_int_equal(context_value(ctx, TENSORK_STAT_DEVICE), TENSORK_DEVICE_CUDA(last));
    tensork_tensor x = tensork_zeros(ctx, TENSORK_INT16, TENSORK_DIMS(3)),
                   none = tensork_zeros(ctx, TENSORK_INT16, TENSORK_DIMS(0)),
                   zeros = TENSOR(TENSORK_INT16, SHAPE(3), 0, 0, 0);
    assert_true(x.device == TENSORK_DEVICE_CUDA(last) && none.device == x.device);
    char text[64];
    tensork_format(&x, text, sizeof text);
    assert_string_equal(text, "<invalid tensor: TENSORK_ERR_UNSUPPORTED>");
    tensork_context_destroy(ctx);

    struct DLManagedTensorVersioned *shared = NULL;
    expect_ok(tensork_to_dlpack(NULL, &x, &shared));
    assert_true(shared->tensor.device_type == 2 && shared->tensor.device_id == last);
    tensork_tensor back = tensork_from_dlpack(NULL, shared);
    assert_true(back.device == x.device && back.data == x.data);
    tensork_release(&x);
    expect_ok(tensork_cuda_context_create(last, NULL, NULL, NULL, &ctx));
    expect_on_device(ctx, &back, &zeros);
    tensork_context_destroy(ctx);
    release_all(&back, &none, &zeros);
    expect_nothing_left();
}

/* ---- Streams ---- */

static void a_new_stream_waits_for_the_old(void **state) {
    tensork_context *ctx = new_context();
    CUstream streams[2];
    enter_device();
    for (int i = 0; i < 2; i++)
        assert_int_equal(driver.cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    tensork_tensor x = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(2)),
                   expected = TENSOR(TENSORK_COMPLEX64, SHAPE(2), 10, 2);
    for (int i = 0; i < 2; i++) {
        expect_ok(tensork_cuda_set_stream(ctx, streams[i]));
        expect_ok(tensork_binary_scalar(ctx, TENSORK_OP_ADD, &x, 1 + 3 * i, &x));
        expect_ok(tensork_fft_c2c(ctx, &x, NULL, &x));
    }
    expect_ok(tensork_cuda_set_stream(ctx, NULL));
    for (int i = 0; i < 2; i++)
        assert_int_equal(driver.cuStreamDestroy(streams[i]), CUDA_SUCCESS);
    leave_device();
    expect_ok(tensork_context_synchronize(ctx));
    expect_on_device(ctx, &x, &expected);
    expect_ok(tensork_fft_c2c(ctx, &x, NULL, &x));
    tensork_context_destroy(ctx);
    release_all(&x, &expected);
    expect_nothing_left();
}

static void memory_is_freed_behind_any_stream_without_waiting(void **state) {
    tensork_context *maker = new_context(), *user = new_context();
    CUstream stream = NULL;
    enter_device();
    assert_int_equal(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    expect_ok(tensork_cuda_set_stream(user, stream));
    const int64_t waits = simulator.sim_waits ? simulator.sim_waits() : 0;
    tensork_tensor x = tensork_empty(maker, TENSORK_FLOAT32, TENSORK_DIMS(2)),
                   y = tensork_empty_like(maker, &x),
                   expected = TENSOR(TENSORK_FLOAT32, SHAPE(2), 3, 3);
    expect_ok(tensork_fill(user, 3, &x));
    expect_ok(tensork_copy(user, &x, &y));
    tensork_release(&x);
    x = tensork_empty_like(maker, &y); /* this has the first one freed */
    tensork_release(&x);
    assert_true(!simulator.sim_waits || simulator.sim_waits() == waits);
    expect_on_device(user, &y, &expected);
    tensork_context_destroy(user);
    assert_int_equal(driver.cuStreamDestroy(stream), CUDA_SUCCESS);
    leave_device();
    tensork_context_destroy(maker);
    release_all(&y, &expected);
    expect_nothing_left();
}

/* ---- Memory ---- */

static void a_release_leaves_a_capture_alone(void **state) {
    tensork_context *ctx = new_context();
    tensork_tensor x = tensork_zeros(ctx, TENSORK_FLOAT32, TENSORK_DIMS(2));
    CUstream stream = NULL;
    enter_device();
    assert_int_equal(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    assert_int_equal(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL),
                     CUDA_SUCCESS);
    tensork_release(&x);
    assert_int_equal(driver.cuStreamEndCapture(stream, &(CUgraph){NULL}), CUDA_SUCCESS);

    /* A wait does spoil a capture. The memory must then stay, since work may still need it. */
    if (simulator.sim_live_objects) {
        const int64_t objects = simulator.sim_live_objects();
        assert_int_equal(driver.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL),
                         CUDA_SUCCESS);
        expect_ok(tensork_context_synchronize(ctx));
        assert_int_not_equal(driver.cuStreamEndCapture(stream, &(CUgraph){NULL}), CUDA_SUCCESS);
        assert_int_equal(simulator.sim_live_objects(), objects);
        expect_ok(tensork_context_synchronize(ctx));
        assert_int_equal(simulator.sim_live_objects(), objects - 1);
    }
    assert_int_equal(driver.cuStreamDestroy(stream), CUDA_SUCCESS);
    leave_device();
    tensork_context_destroy(ctx);
    expect_nothing_left();
}

static void a_loop_reuses_memory_that_peers_can_reach(void **state) {
    if (!simulator.sim_mappings) {
        skip();
        return;
    }
    tensork_context *ctx = new_context();
    const int64_t mappings = simulator.sim_mappings();
    for (int round = 0; round < 20; round++) {
        const int64_t waits = simulator.sim_waits();
        for (int i = 0; i < 2; i++) {
            tensork_tensor x = tensork_zeros(ctx, TENSORK_FLOAT32, TENSORK_DIMS(1000));
            assert_true(simulator.sim_device_reaches(1, x.data));
            tensork_release(&x);
        }
        assert_int_equal(simulator.sim_waits(), waits);
        expect_ok(tensork_context_synchronize(ctx));
    }
    assert_int_equal(simulator.sim_mappings(), mappings + 2);
    expect_ok(tensork_context_trim(ctx));
    assert_int_equal(simulator.sim_spare_bytes(), 0);
    tensork_context_destroy(ctx);
    expect_nothing_left();
}

/* ---- The fast path ---- */

static void multiplying_divides_exactly(void **state) {
    for (int round = 0; round < rounds(100000); round++) {
        start_case(round);
        const int64_t divisor =
                          tk_max((INT64_C(1) << random_between(0, 34)) +
                                     (one_in(2) ? random_between(-2, 2) : random_between(0, 99999)),
                                 1),
                      near =
                          one_in(2) ? INT32_MAX : random_between(0, 1LL << random_between(0, 40)),
                      number = tk_max(
                          near - (one_in(2) ? near % divisor : 0) + random_between(-1, 1), 0);
        int64_t quotient = number;
        assert_int_equal(tk_divide(&quotient, divisor, tk_reciprocal_of(divisor), false),
                         number % divisor);
        assert_int_equal(quotient, number / divisor);
    }
}

static char launched[256];

static void note_launch(const sim_launch *launch) {
    const bool is_packed =
        strstr(launch->kernel, "transpose") && ((const tk_copy_job *)launch->job)->is_packed;
    (void)snprintf(launched + strlen(launched), sizeof launched - strlen(launched), "%s%s ",
                   is_packed ? "packed " : "", launch->kernel);
}

static void expect_launches(tensork_status status, const char *kernels) {
    expect_ok(status);
    assert_string_equal(launched, kernels);
    launched[0] = 0;
}

static void dense_and_broadcast_operands_move_as_words(void **state) {
    if (!simulator.sim_watch_launches) {
        skip();
        return;
    }
    tensork_context *ctx = new_context();
    tensork_tensor x = tensork_zeros(ctx, TENSORK_FLOAT16, TENSORK_DIMS(16, 8, 256)),
                   w = tensork_zeros(ctx, TENSORK_FLOAT16, TENSORK_DIMS(8, 1)),
                   z = tensork_zeros(ctx, TENSORK_COMPLEX128, TENSORK_DIMS(7)),
                   turned = tensork_zeros(ctx, TENSORK_FLOAT16, TENSORK_DIMS(256, 8, 16)),
                   top = tensork_zeros(ctx, TENSORK_FLOAT16, 0, NULL);
    simulator.sim_watch_launches(note_launch);
    expect_launches(tensork_lerp(ctx, &x, &x, &w, &x), "tk_map_words_float ");
    expect_launches(tensork_lerp_scalar(ctx, &z, &z, 0.3, &z), "tk_map_words_double ");
    expect_launches(tensork_unary(ctx, TENSORK_OP_ABS, &x, &x), "tk_map_function_words_float ");
    expect_launches(tensork_lerp_grad(ctx, &x, &x, &w, &x, NULL, NULL, &w),
                    "tk_fold_words_float tk_finish_double ");
    expect_launches(tensork_reduce(ctx, TENSORK_OP_MAX, &x, 0, NULL, &top),
                    "tk_reduce_words_float tk_finish_double ");
    expect_launches(tensork_transpose(ctx, &x, 3, (const int32_t[]){2, 1, 0}, &turned),
                    "packed tk_transpose_double ");
    simulator.sim_watch_launches(NULL);
    tensork_context_destroy(ctx);
    release_all(&x, &w, &z, &turned, &top);
}

/* ---- Plans ---- */

static void expect_plans(tensork_context *ctx, int hits, int misses, int evictions, int count) {
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_HITS), hits);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_MISSES), misses);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_EVICTIONS), evictions);
    assert_int_equal(context_value(ctx, TENSORK_STAT_PLAN_COUNT), count);
}

static void plans_are_cached_within_bounds(void **state) {
    tensork_context *ctx = new_context();
    tensork_tensor x = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(8, 8)),
                   wide = tensork_zeros(ctx, TENSORK_COMPLEX128, TENSORK_DIMS(8, 8));
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_PLAN_CAPACITY, 2));
    expect_ok(tensork_fft_c2c(ctx, &x, NULL, &x));
    expect_ok(tensork_fft_c2c_grad(ctx, &x, NULL, &x));
    expect_plans(ctx, 1, 1, 0, 1);
    expect_ok(tensork_fft_c2c(ctx, &wide, NULL, &wide));
    expect_ok(tensork_fft_c2c(ctx, &x, &(tensork_fft_opts){TENSORK_FFT_AXES(0)}, &x));
    expect_plans(ctx, 1, 3, 1, 2);
    expect_ok(tensork_context_set(ctx, TENSORK_OPT_PLAN_BYTES, 0));
    expect_ok(tensork_fft_c2c(ctx, &x, NULL, &x));
    expect_plans(ctx, 1, 4, 4, 0);
    tensork_context_destroy(ctx);
    release_all(&x, &wide);
    expect_nothing_left();
}

static void dense_transforms_go_straight_to_cufft(void **state) {
    if (!simulator.sim_launches)
        skip();
    tensork_context *ctx = new_context();
    tensork_tensor signal = tensork_zeros(ctx, TENSORK_FLOAT32, TENSORK_DIMS(3, 4, 9)),
                   x = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(3, 4, 5)),
                   y = tensork_empty_like(ctx, &x);
    const tensork_fft_opts last[] = {{0}, {TENSORK_FFT_AXES(1, 2)}, {TENSORK_FFT_AXES(1, 0, 2)}};
    const int64_t before = simulator.sim_launches();
    for (int i = 0; i < COUNT(last); i++) {
        expect_ok(tensork_fft_r2c(ctx, &signal, &last[i], &x));
        expect_ok(tensork_fft_c2c(ctx, &x, &last[i], &y));
    }
    expect_ok(tensork_fft_c2c(ctx, &y, &(tensork_fft_opts){TENSORK_FFT_AXES(0)}, &y));
    assert_int_equal(simulator.sim_launches(), before);
    /* cuFFT spoils this input, so it needs one copy, in which the scale rides along. */
    expect_ok(tensork_fft_c2r(ctx, &x, &last[1], &signal));
    assert_int_equal(simulator.sim_launches(), before + 1);
    tensork_context_destroy(ctx);
    release_all(&signal, &x, &y);
}

static void cufft_gets_the_densest_batch_axis(void **state) {
    if (!simulator.sim_latest_batch) {
        skip();
        return;
    }
    tensork_context *ctx = new_context();
    tensork_tensor x = tensork_zeros(ctx, TENSORK_COMPLEX64, TENSORK_DIMS(3, 32768, 2));
    expect_ok(tensork_fft_c2c(ctx, &x, &(tensork_fft_opts){TENSORK_FFT_AXES(1)}, &x));
    assert_int_equal(simulator.sim_latest_batch(), 2);
    tensork_context_destroy(ctx);
    tensork_release(&x);
}

/* ---- Failures ---- */

static void a_layout_that_cufft_refuses_is_staged(void **state) {
    if (!simulator.sim_refuse_strides) {
        skip();
        return;
    }
    tensork_context *ctx = new_context();
    const tensork_fft_opts outer = {TENSORK_FFT_AXES(0, 1)};
    tensork_tensor x = dense_tensor(TENSORK_FLOAT64, SHAPE(4, 6, 3)), far = tensork_clone(ctx, &x),
                   expected = dense_tensor(TENSORK_COMPLEX128, SHAPE(4, 4, 3)),
                   out = tensork_empty_like(ctx, &expected);
    expect_ok(tensork_fft_r2c(NULL, &x, &outer, &expected));
    simulator.sim_refuse_strides(true);
    const tensork_status status = tensork_fft_r2c(ctx, &far, &outer, &out);
    simulator.sim_refuse_strides(false);
    expect_ok(status);
    expect_on_device(ctx, &out, &expected);
    tensork_context_destroy(ctx);
    release_all(&x, &far, &expected, &out);
    expect_nothing_left();
}

static void a_driver_older_than_the_toolkit_is_named(void **state) {
    if (!simulator.sim_set_driver_version) {
        skip();
        return;
    }
    simulator.sim_set_driver_version(CUDA_VERSION / 1000 * 1000 - 920);
    const tensork_status status =
        tensork_cuda_context_create(0, NULL, NULL, NULL, &(tensork_context *){NULL});
    simulator.sim_set_driver_version(CUDA_VERSION);
    expect_status(status, TENSORK_ERR_DEVICE);
    expect_message("the driver is for CUDA");
}

typedef struct rationed {
    int grants;
    int64_t live_bytes;
} rationed;

static void *grant(void *user, size_t nbytes, size_t align) {
    rationed *r = user;
    CUdeviceptr memory = 0;
    if (r->grants <= 0)
        return NULL;
    enter_device();
    assert_int_equal(driver.cuMemAlloc(&memory, nbytes), CUDA_SUCCESS);
    leave_device();
    r->grants--;
    r->live_bytes += (int64_t)nbytes;
    return (void *)(uintptr_t)memory;
}

static void take_back(void *user, void *memory, size_t nbytes) {
    enter_device();
    assert_int_equal(driver.cuCtxSynchronize(), CUDA_SUCCESS);
    assert_int_equal(driver.cuMemFree((uintptr_t)memory), CUDA_SUCCESS);
    leave_device();
    ((rationed *)user)->live_bytes -= (int64_t)nbytes;
}

static void without_memory_nothing_is_written(void **state) {
    rationed memory = {0};
    tensork_context *ctx = NULL, *roomy = new_context();
    expect_status(tensork_cuda_context_create(0, grant, NULL, NULL, &ctx), TENSORK_ERR_ARGUMENT);
    expect_ok(tensork_cuda_context_create(0, grant, take_back, &memory, &ctx));
    int refusals = 0;
    for (const entry *e = catalogue; e < catalogue + catalogue_size; e++) {
        operands o;
        make_operands(e, &o);
        tensork_tensor far[MOST_OPERANDS];
        const tensork_tensor *pointers[MOST_OPERANDS];
        upload(roomy, &o, far, pointers);
        tensork_status status = TENSORK_ERR_MEMORY;
        for (int grants = 0; status == TENSORK_ERR_MEMORY; grants++) {
            for (int i = 0; i < o.count; i++)
                expect_on_device(roomy, &far[i], &o.tensors[i]);
            expect_ok(tensork_context_trim(ctx));
            assert_int_equal(memory.live_bytes, 0);
            memory.grants = grants;
            status = e->call(ctx, pointers);
            refusals += status == TENSORK_ERR_MEMORY;
            expect_ok(tensork_context_synchronize(ctx));
        }
        assert_true(status == TENSORK_OK || status == TENSORK_ERR_UNSUPPORTED);
        for (int i = 0; i < o.count; i++)
            tensork_release(&far[i]);
        finish_operands(&o, TENSORK_ERR_MEMORY);
    }
    assert_true(refusals >= 14); /* one for each call that needs scratch */
    expect_status(tensork_empty(roomy, TENSORK_INT8, TENSORK_DIMS(INT64_C(1) << 50)).status,
                  TENSORK_ERR_MEMORY);
    expect_ok(tensork_context_synchronize(roomy));
    tensork_context_destroy(ctx);
    tensork_context_destroy(roomy);
    expect_nothing_left();
}

static tensork_status do_a_little_of_everything(void) {
    tensork_context *ctx = NULL;
    tensork_status status = tensork_cuda_context_create(0, NULL, NULL, NULL, &ctx);
    if (status != TENSORK_OK)
        return status;
    tensork_tensor near = TENSOR(TENSORK_COMPLEX64, SHAPE(2), 3, 4), x = tensork_clone(ctx, &near);
    double energy = 0;
    status = tensork_fft_c2c(ctx, &x, NULL, &x);
    status = status ? status : tensork_cuda_set_stream(ctx, CU_STREAM_LEGACY);
    status = status ? status : tensork_roll(ctx, &x, TENSORK_DIMS(1), &x);
    status = status ? status : tensork_dot(ctx, &x, &x, &energy);
    expect_close(energy, status ? energy : 50, 0);
    tensork_context_destroy(ctx);
    release_all(&near, &x);
    return status;
}

static void any_failure_of_the_driver_is_reported_and_leaks_nothing(void **state) {
    if (!simulator.sim_fail_call) {
        skip();
        return;
    }
    int64_t failing = 1, reported = 0;
    for (bool has_failed = true; has_failed; failing++) {
        simulator.sim_fail_call(failing);
        const tensork_status status = do_a_little_of_everything();
        has_failed = simulator.sim_fail_call(0);
        assert_true(status == TENSORK_OK ||
                    (has_failed && (status == TENSORK_ERR_DEVICE || status == TENSORK_ERR_MEMORY)));
        reported += status != TENSORK_OK;
        expect_nothing_left();
    }
    assert_true(reported >= 40);
}

int main(void) {
    tk_library library = {.file = "libcuda.so.1"};
    tk_open_library(&library, (const char *[]){DRIVER_CALLS(TK_NAME_OF) NULL}, &driver);
    if (library.failure[0] || tensork_cuda_device_count() == 0) {
        print_error("%s %s\n", library.failure, tensork_last_error());
        return EXIT_FAILURE;
    }
    library.is_tried = false;
    tk_open_library(&library, (const char *[]){SIMULATOR_CALLS(TK_NAME_OF) NULL}, &simulator);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_takes_or_refuses_device_memory),
        cmocka_unit_test(tensors_know_their_device_and_outlive_their_context),
        cmocka_unit_test(a_new_stream_waits_for_the_old),
        cmocka_unit_test(memory_is_freed_behind_any_stream_without_waiting),
        cmocka_unit_test(a_release_leaves_a_capture_alone),
        cmocka_unit_test(a_loop_reuses_memory_that_peers_can_reach),
        cmocka_unit_test(multiplying_divides_exactly),
        cmocka_unit_test(dense_and_broadcast_operands_move_as_words),
        cmocka_unit_test(plans_are_cached_within_bounds),
        cmocka_unit_test(dense_transforms_go_straight_to_cufft),
        cmocka_unit_test(cufft_gets_the_densest_batch_axis),
        cmocka_unit_test(a_layout_that_cufft_refuses_is_staged),
        cmocka_unit_test(a_driver_older_than_the_toolkit_is_named),
        cmocka_unit_test(without_memory_nothing_is_written),
        cmocka_unit_test(any_failure_of_the_driver_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

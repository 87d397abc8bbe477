#include "cuda/driver.h"

#include "cuda/kernels/jobs.h"
#include "os/library.h"

#include <cuda.h>
#include <stdatomic.h>

/* ---- Opening the driver ---- */

#define CALLS(ROW)                                                                                 \
    ROW(cuInit)                                                                                    \
    ROW(cuGetErrorName)                                                                            \
    ROW(cuDeviceGetCount)                                                                          \
    ROW(cuDeviceGet)                                                                               \
    ROW(cuDevicePrimaryCtxRetain)                                                                  \
    ROW(cuDevicePrimaryCtxRelease)                                                                 \
    ROW(cuCtxPushCurrent)                                                                          \
    ROW(cuCtxPopCurrent)                                                                           \
    ROW(cuCtxSynchronize)                                                                          \
    ROW(cuModuleLoadData)                                                                          \
    ROW(cuModuleUnload)                                                                            \
    ROW(cuModuleGetFunction)                                                                       \
    ROW(cuMemAlloc)                                                                                \
    ROW(cuMemFree)                                                                                 \
    ROW(cuMemcpyHtoDAsync)                                                                         \
    ROW(cuMemcpyDtoHAsync)                                                                         \
    ROW(cuLaunchKernel)                                                                            \
    ROW(cuStreamCreate)                                                                            \
    ROW(cuStreamDestroy)                                                                           \
    ROW(cuStreamSynchronize)                                                                       \
    ROW(cuStreamWaitEvent) ROW(cuEventCreate) ROW(cuEventRecord) ROW(cuEventDestroy)

static struct { CALLS(TK_POINTER_TO) } driver;
static tk_library library = {.file = "libcuda.so.1"};

static tensork_status check(const char *function, const char *action, CUresult result) {
    if (result == CUDA_SUCCESS)
        return TENSORK_OK;
    const char *name = NULL;
    (void)driver.cuGetErrorName(result, &name);
    return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function, "CUDA cannot %s: %s (%d)", action,
                        name ? name : "unknown error", (int)result);
}

/* For a step that comes before any write. */
static tensork_status check_setup(const char *function, const char *action, CUresult result) {
    const tensork_status status = check(function, action, result);
    return result == CUDA_ERROR_OUT_OF_MEMORY ? TENSORK_ERR_MEMORY : status;
}

tensork_status tk_gpu_count(const char *function, int32_t *count) {
    *count = 0;
    if (!tk_open_library(&library, (const char *[]){CALLS(TK_NAME_OF) NULL}, &driver))
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function, "there is no usable CUDA driver: %s",
                            library.failure);
    TK_TRY(check(function, "start", driver.cuInit(0)));
    return check(function, "count devices", driver.cuDeviceGetCount(count));
}

/* ---- The primary context ---- */

/* Our references to each device. Memory holds one, so that it can outlive its context. */
static atomic_int_fast64_t references[TK_DEVICE_ORDINALS];

/* The last one waits, since memory may still be on its way to being freed. */
static void release(tk_gpu *gpu) {
    if (atomic_fetch_sub(&references[gpu->ordinal], 1) == 1 &&
        tk_gpu_enter(gpu, NULL) == TENSORK_OK) {
        (void)driver.cuCtxSynchronize();
        tk_gpu_leave();
    }
    CUdevice device = 0;
    if (driver.cuDeviceGet(&device, gpu->ordinal) == CUDA_SUCCESS)
        (void)driver.cuDevicePrimaryCtxRelease(device);
}

static tensork_status retain(tk_gpu *gpu) {
    CUdevice device = 0;
    CUcontext context = NULL;
    TK_TRY(check(gpu->function, "find the device", driver.cuDeviceGet(&device, gpu->ordinal)));
    TK_TRY(check_setup(gpu->function, "open the device",
                       driver.cuDevicePrimaryCtxRetain(&context, device)));
    gpu->context = context;
    atomic_fetch_add(&references[gpu->ordinal], 1);
    return TENSORK_OK;
}

tensork_status tk_gpu_enter(tk_gpu *gpu, const char *function) {
    gpu->function = function;
    return check(function, "enter its context", driver.cuCtxPushCurrent(gpu->context));
}

void tk_gpu_leave(void) {
    (void)driver.cuCtxPopCurrent(&(CUcontext){NULL});
}

/* ---- Kernels ---- */

/* The build makes these from the files in kernels/. */
extern const unsigned long long tk_moves_double[], tk_sums_double[], tk_loops_float[],
    tk_loops_double[], tk_words_float[], tk_words_double[], tk_spectra_float[], tk_spectra_double[];

static tensork_status load_kernels(tk_gpu *gpu) {
    enum { MOVES, SUMS, LOOPS, WORDS = LOOPS + 2, SPECTRA = WORDS + 2 };
    static const void *const images[TK_MODULES] = {
        tk_moves_double, tk_sums_double,  tk_loops_float,   tk_loops_double,
        tk_words_float,  tk_words_double, tk_spectra_float, tk_spectra_double};
    static const struct {
        int module;
        const char *name;
    } kernels[TK_KERNELS] = {
        [TK_KERNEL_COPY] = {MOVES, "tk_copy_double"},
        [TK_KERNEL_TRANSPOSE] = {MOVES, "tk_transpose_double"},
        [TK_KERNEL_CONVERT] = {MOVES, "tk_convert_double"},
        [TK_KERNEL_MERGE] = {SUMS, "tk_merge_double"},
        [TK_KERNEL_FINISH] = {SUMS, "tk_finish_double"},
        [TK_KERNEL_OVERLAP_ADD] = {SUMS, "tk_overlap_add_double"},
        [TK_KERNEL_MAP_REALS] = {LOOPS, "tk_map_reals_float"},
        {LOOPS + 1, "tk_map_reals_double"},
        [TK_KERNEL_MAP_PAIRS] = {LOOPS, "tk_map_pairs_float"},
        {LOOPS + 1, "tk_map_pairs_double"},
        [TK_KERNEL_MAP_FUNCTION] = {LOOPS, "tk_map_function_float"},
        {LOOPS + 1, "tk_map_function_double"},
        [TK_KERNEL_FOLD_ARITHMETIC] = {LOOPS, "tk_fold_arithmetic_float"},
        {LOOPS + 1, "tk_fold_arithmetic_double"},
        [TK_KERNEL_FOLD_FUNCTION] = {LOOPS, "tk_fold_function_float"},
        {LOOPS + 1, "tk_fold_function_double"},
        [TK_KERNEL_MAP_WORDS] = {WORDS, "tk_map_words_float"},
        {WORDS + 1, "tk_map_words_double"},
        [TK_KERNEL_MAP_FUNCTION_WORDS] = {WORDS, "tk_map_function_words_float"},
        {WORDS + 1, "tk_map_function_words_double"},
        [TK_KERNEL_FOLD_WORDS] = {WORDS, "tk_fold_words_float"},
        {WORDS + 1, "tk_fold_words_double"},
        [TK_KERNEL_REDUCE_WORDS] = {WORDS, "tk_reduce_words_float"},
        {WORDS + 1, "tk_reduce_words_double"},
        [TK_KERNEL_ADJUST] = {SPECTRA, "tk_adjust_float"},
        {SPECTRA + 1, "tk_adjust_double"},
    };
    for (int i = 0; i < TK_MODULES; i++) {
        CUmodule module = NULL;
        TK_TRY(check_setup(gpu->function, "load our kernels",
                           driver.cuModuleLoadData(&module, images[i])));
        gpu->modules[i] = module;
    }
    for (int i = 0; i < TK_KERNELS; i++) {
        CUfunction kernel = NULL;
        TK_TRY(check_setup(
            gpu->function, "load a kernel",
            driver.cuModuleGetFunction(&kernel, gpu->modules[kernels[i].module], kernels[i].name)));
        gpu->kernels[i] = kernel;
    }
    return TENSORK_OK;
}

tensork_status tk_gpu_open(tk_gpu *gpu, const char *function, int32_t ordinal) {
    *gpu = (tk_gpu){.ordinal = ordinal, .function = function};
    int32_t count = 0;
    TK_TRY(tk_gpu_count(function, &count));
    if (ordinal < 0 || ordinal >= count)
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function,
                            "ordinal is %d, expected one of the %d CUDA devices", ordinal, count);
    TK_TRY(retain(gpu));
    TK_TRY(tk_gpu_enter(gpu, function));
    const tensork_status status = load_kernels(gpu);
    tk_gpu_leave();
    return status;
}

void tk_gpu_close(tk_gpu *gpu) {
    if (!gpu->context)
        return;
    if (tk_gpu_enter(gpu, NULL) == TENSORK_OK) {
        (void)tk_gpu_wait(gpu);
        for (int i = 0; i < TK_MODULES && gpu->modules[i]; i++)
            (void)driver.cuModuleUnload(gpu->modules[i]);
        tk_gpu_leave();
    }
    release(gpu);
}

/* ---- Memory ---- */

/* Drivers have all three from 12.5, and older headers do not declare them. */
static struct {
    CUresult (*allocate)(CUdeviceptr *memory, size_t nbytes, CUstream stream);
    CUresult (*free)(CUdeviceptr memory, CUstream stream);
    CUresult (*record_all_work)(CUcontext context, CUevent event);
} in_order;

/* A stream for one allocation or one release, so that no other work waits. NULL if there is none.
 */
static CUstream side_stream(void) {
    static tk_library same_driver = {.file = "libcuda.so.1"};
    static const char *const names[] = {"cuMemAllocAsync", "cuMemFreeAsync", "cuCtxRecordEvent",
                                        NULL};
    CUstream stream = NULL;
    return tk_open_library(&same_driver, names, &in_order) &&
                   driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS
               ? stream
               : NULL;
}

/* Waiting for the side stream makes the memory good on every other. */
static CUdeviceptr allocate_from_pool(size_t nbytes) {
    CUstream stream = side_stream();
    CUdeviceptr memory = 0;
    if (!stream)
        return 0;
    if (in_order.allocate(&memory, nbytes, stream) != CUDA_SUCCESS) {
        memory = 0;
        (void)driver.cuCtxSynchronize(); /* the pool gives back what is being freed */
    } else if (driver.cuStreamSynchronize(stream) != CUDA_SUCCESS) {
        (void)driver.cuMemFree(memory);
        memory = 0;
    }
    (void)driver.cuStreamDestroy(stream);
    return memory;
}

/* The memory may be in use on any stream, a DLPack consumer's too, so it goes behind them all. */
static bool free_in_order(const tk_gpu *gpu, CUdeviceptr memory) {
    CUstream stream = side_stream();
    CUevent event = NULL;
    if (!stream)
        return false;
    bool is_queued = driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS;
    if (is_queued) {
        is_queued = in_order.record_all_work(gpu->context, event) == CUDA_SUCCESS &&
                    driver.cuStreamWaitEvent(stream, event, 0) == CUDA_SUCCESS &&
                    in_order.free(memory, stream) == CUDA_SUCCESS;
        (void)driver.cuEventDestroy(event);
    }
    (void)driver.cuStreamDestroy(stream);
    return is_queued;
}

static void *allocate(void *user, size_t nbytes, size_t align) {
    (void)align; /* the driver gives 256 bytes */
    tk_gpu gpu = {.ordinal = (int32_t)(intptr_t)user};
    CUdeviceptr memory = 0;
    if (retain(&gpu) != TENSORK_OK)
        return NULL;
    if (tk_gpu_enter(&gpu, NULL) == TENSORK_OK) {
        memory = allocate_from_pool(nbytes);
        if (!memory && driver.cuMemAlloc(&memory, nbytes) != CUDA_SUCCESS)
            memory = 0;
        tk_gpu_leave();
    }
    if (!memory)
        release(&gpu);
    return (void *)(uintptr_t)memory;
}

static void deallocate(void *user, void *memory, size_t nbytes) {
    (void)nbytes;
    tk_gpu gpu = {.ordinal = (int32_t)(intptr_t)user};
    if (retain(&gpu) != TENSORK_OK)
        return;
    release(&gpu); /* the memory holds it too */
    if (tk_gpu_enter(&gpu, NULL) == TENSORK_OK) {
        if (!free_in_order(&gpu, (uintptr_t)memory)) {
            (void)driver.cuCtxSynchronize(); /* cuMemFree does not promise to wait */
            (void)driver.cuMemFree((uintptr_t)memory);
        }
        tk_gpu_leave();
    }
    release(&gpu);
}

tk_allocator tk_gpu_allocator(int32_t ordinal) {
    return (tk_allocator){allocate, deallocate, (void *)(intptr_t)ordinal};
}

/* ---- Work ---- */

tensork_status tk_gpu_launch(const tk_gpu *gpu, tk_gpu_kernel kernel, int32_t blocks,
                             const void *job) {
    return check(gpu->function, "launch a kernel",
                 driver.cuLaunchKernel(gpu->kernels[kernel], (unsigned)blocks, 1, 1,
                                       TK_BLOCK_THREADS, 1, 1, 0, gpu->stream,
                                       (void *[]){(void *)job}, NULL));
}

tensork_status tk_gpu_wait(const tk_gpu *gpu) {
    return check(gpu->function, "finish its work", driver.cuStreamSynchronize(gpu->stream));
}

tensork_status tk_gpu_transfer(const tk_gpu *gpu, void *dst, const void *src, int64_t bytes,
                               bool is_to_host) {
    TK_TRY(check(gpu->function, "copy",
                 !is_to_host
                     ? driver.cuMemcpyHtoDAsync((uintptr_t)dst, src, (size_t)bytes, gpu->stream)
                     : driver.cuMemcpyDtoHAsync(dst, (uintptr_t)src, (size_t)bytes, gpu->stream)));
    return tk_gpu_wait(gpu);
}

tensork_status tk_gpu_switch_stream(tk_gpu *gpu, void *stream) {
    if (stream == gpu->stream)
        return TENSORK_OK;
    CUevent event = NULL;
    TK_TRY(check_setup(gpu->function, "make an event",
                       driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)));
    CUresult result = driver.cuEventRecord(event, gpu->stream);
    if (result == CUDA_SUCCESS)
        result = driver.cuStreamWaitEvent(stream, event, 0);
    (void)driver.cuEventDestroy(event);
    TK_TRY(check(gpu->function, "order the streams", result));
    gpu->stream = stream;
    return TENSORK_OK;
}

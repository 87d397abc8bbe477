#include "cuda/calls.h"
#include "cuda/kernels/jobs.h"

/* ---- Opening the driver ---- */

tk_driver_calls tk_driver;
static tk_library library = {.file = "libcuda.so.1"};

static tensork_status check(const char *function, const char *action, CUresult result) {
    if (result == CUDA_SUCCESS)
        return TENSORK_OK;
    const char *name = NULL;
    (void)tk_driver.cuGetErrorName(result, &name);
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
    if (!tk_open_library(&library, (const char *[]){TK_DRIVER_CALLS(TK_NAME_OF) NULL}, &tk_driver))
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function, "there is no usable CUDA driver: %s",
                            library.failure);
    int version = 0;
    TK_TRY(check(function, "tell its version", tk_driver.cuDriverGetVersion(&version)));
    if (version / 1000 < CUDA_VERSION / 1000)
        return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function,
                            "the driver is for CUDA %d, expected one for %d or later, whose "
                            "toolkit built this library",
                            version / 1000, CUDA_VERSION / 1000);
    TK_TRY(check(function, "start", tk_driver.cuInit(0)));
    return check(function, "count devices", tk_driver.cuDeviceGetCount(count));
}

/* ---- The primary context ---- */

tensork_status tk_gpu_enter(tk_gpu *gpu, const char *function) {
    gpu->function = function;
    return check(function, "enter its context", tk_driver.cuCtxPushCurrent(gpu->context));
}

void tk_gpu_leave(void) {
    (void)tk_driver.cuCtxPopCurrent(&(CUcontext){NULL});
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
                           tk_driver.cuModuleLoadData(&module, images[i])));
        gpu->modules[i] = module;
    }
    for (int i = 0; i < TK_KERNELS; i++) {
        CUfunction kernel = NULL;
        TK_TRY(check_setup(gpu->function, "load a kernel",
                           tk_driver.cuModuleGetFunction(&kernel, gpu->modules[kernels[i].module],
                                                         kernels[i].name)));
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
    CUcontext context = NULL;
    TK_TRY(check_setup(function, "open the device", tk_retain_context(ordinal, &context)));
    gpu->context = context;
    if (!(gpu->memory = tk_open_gpu_memory(ordinal)))
        return TK_CORE_FAIL(TENSORK_ERR_MEMORY, function, "cannot set up the device's memory");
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
            (void)tk_driver.cuModuleUnload(gpu->modules[i]);
        tk_gpu_leave();
    }
    if (gpu->memory)
        tk_close_gpu_memory(gpu->memory);
    tk_release_context(gpu->ordinal);
}

/* ---- Work ---- */

tensork_status tk_gpu_launch(const tk_gpu *gpu, tk_gpu_kernel kernel, int32_t blocks,
                             const void *job) {
    return check(gpu->function, "launch a kernel",
                 tk_driver.cuLaunchKernel(gpu->kernels[kernel], (unsigned)blocks, 1, 1,
                                          TK_BLOCK_THREADS, 1, 1, 0, gpu->stream,
                                          (void *[]){(void *)job}, NULL));
}

tensork_status tk_gpu_wait(const tk_gpu *gpu) {
    return check(gpu->function, "finish its work", tk_driver.cuStreamSynchronize(gpu->stream));
}

tensork_status tk_gpu_transfer(const tk_gpu *gpu, void *dst, const void *src, int64_t bytes,
                               bool is_to_host) {
    TK_TRY(
        check(gpu->function, "copy",
              !is_to_host
                  ? tk_driver.cuMemcpyHtoDAsync((uintptr_t)dst, src, (size_t)bytes, gpu->stream)
                  : tk_driver.cuMemcpyDtoHAsync(dst, (uintptr_t)src, (size_t)bytes, gpu->stream)));
    return tk_gpu_wait(gpu);
}

tensork_status tk_gpu_switch_stream(tk_gpu *gpu, void *stream) {
    if (stream == gpu->stream)
        return TENSORK_OK;
    CUevent event = NULL;
    TK_TRY(check_setup(gpu->function, "make an event",
                       tk_driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)));
    CUresult result = tk_driver.cuEventRecord(event, gpu->stream);
    if (result == CUDA_SUCCESS)
        result = tk_driver.cuStreamWaitEvent(stream, event, 0);
    (void)tk_driver.cuEventDestroy(event);
    TK_TRY(check(gpu->function, "order the streams", result));
    gpu->stream = stream;
    return TENSORK_OK;
}

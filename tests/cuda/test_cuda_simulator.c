/* Planted faults, each of which the simulated driver must catch. */
#include <cuda.h>
#include <cufft.h>

#include "../support/check.h"
#include "cuda/kernels/jobs.h"

#include <dialect.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, BLOCKS = 2, WORDS = THREADS * BLOCKS };

typedef enum fault {
    NONE,
    READS_PAST_THE_END,
    MISALIGNED,
    HOST_POINTER,
    NO_BARRIER,
    LEAVES_BEFORE_BARRIER,
    SHARED_PAST_THE_END,
    BLOCKS_WRITE_ONE_PLACE,
    READS_ANOTHER_BLOCKS_PLACE,
    FREED_IN_FLIGHT,
    UNLOADED_IN_FLIGHT,
    NO_CONTEXT,
    HOST_READS_DEVICE,
    NO_WAIT,
    STREAMS_UNORDERED,
    PLAN_DESTROYED_IN_FLIGHT,
    NOT_HERMITIAN,
    C2R_INPUT_REUSED,
    SMALL_WORK_AREA,
    MISALIGNED_WORK_AREA,
    MISALIGNED_WORD,
    USED_BEFORE_ALLOCATED,
    FREED_AHEAD_OF_ANOTHER_STREAM,
    CLOSED_BEFORE_FREED,
    FAULTS
} fault;

typedef struct reversal {
    float *dst;
    const float *src;
    fault planted;
} reversal;

/* Reverses each block's numbers through shared memory. */
DEFINE_KERNEL(reverse, reversal) {
    SHARED(tile, THREADS * sizeof(float));
    const int64_t i = BLOCK * THREADS + THREAD;
    const char *src = (const char *)(job.src + i + (job.planted == READS_PAST_THE_END));
    (void)LOAD(tk_word, job.src + (job.planted == MISALIGNED_WORD ? 2 : 0));
    if (job.planted == READS_ANOTHER_BLOCKS_PLACE)
        src = (const char *)(job.dst + WORDS - 1 - i);
    STORE(float, (float *)tile + THREAD + (job.planted == SHARED_PAST_THE_END),
          LOAD(float, src + (job.planted == MISALIGNED && i == 0)));
    if (job.planted == LEAVES_BEFORE_BARRIER && THREAD == 1)
        return;
    if (job.planted != NO_BARRIER)
        BARRIER();
    STORE(float, job.dst + (job.planted == BLOCKS_WRITE_ONE_PLACE ? THREAD : i),
          LOAD(float, (float *)tile + THREADS - 1 - THREAD));
}

static CUdeviceptr allocate_on_device(size_t bytes) {
    CUdeviceptr memory = 0;
    cuMemAlloc(&memory, bytes);
    return memory;
}

static bool reverses(fault planted) {
    float given[WORDS] = {0, 1, 2, 3, 4, 5, 6, 7}, found[WORDS] = {0};
    const CUdeviceptr src = allocate_on_device(sizeof given),
                      dst = allocate_on_device(sizeof given);
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUstream other = NULL;
    cuModuleLoadData(&module, &(uint32_t){0xba55ed50});
    cuModuleGetFunction(&kernel, module, "reverse");
    cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemcpyHtoDAsync(src, given, sizeof given, planted == STREAMS_UNORDERED ? other : NULL);
    reversal job = {(float *)dst, planted == HOST_POINTER ? given : (float *)src, planted};
    cuLaunchKernel(kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, (void *[]){&job}, NULL);
    cuMemcpyDtoHAsync(found, dst, sizeof found, NULL);
    if (planted == FREED_IN_FLIGHT)
        cuMemFree(src);
    if (planted == UNLOADED_IN_FLIGHT)
        cuModuleUnload(module);
    if (planted != NO_WAIT)
        cuStreamSynchronize(NULL);
    return (planted == HOST_READS_DEVICE ? job.dst : found)[0] == 3 && found[7] == 4;
}

static bool transforms(fault planted) {
    float bins[] = {3, planted == NOT_HERMITIAN ? 1.0F : 0.0F, 1, 0}, found[2] = {0};
    const CUdeviceptr in = allocate_on_device(sizeof bins), out = allocate_on_device(sizeof found);
    cufftHandle plan = 0;
    size_t work_bytes = 0;
    cufftCreate(&plan);
    cufftSetAutoAllocation(plan, 0);
    cufftMakePlanMany64(plan, 1, (long long[]){2}, NULL, 0, 0, NULL, 0, 0, CUFFT_C2R, 1,
                        &work_bytes);
    const size_t shift = planted == MISALIGNED_WORK_AREA ? 16 : 0;
    const CUdeviceptr work =
        allocate_on_device(shift + work_bytes - (planted == SMALL_WORK_AREA)) + shift;
    cufftSetWorkArea(plan, (void *)work);
    cuMemcpyHtoD(in, bins, sizeof bins);
    for (int run = 0; run <= (planted == C2R_INPUT_REUSED); run++)
        cufftExecC2R(plan, (cufftComplex *)in, (cufftReal *)out);
    if (planted == PLAN_DESTROYED_IN_FLIGHT)
        cufftDestroy(plan);
    cuMemcpyDtoH(found, out, sizeof found);
    return found[0] == 4 && found[1] == 2;
}

/* On a device of its own, since it closes that. */
static bool frees_in_order(fault planted) {
    float given = 5, found = 0;
    CUcontext context = NULL;
    CUstream side = NULL;
    CUevent all_work = NULL;
    CUdeviceptr memory = 0;
    cuDevicePrimaryCtxRetain(&context, 1);
    cuCtxPushCurrent(context);
    cuStreamCreate(&side, CU_STREAM_NON_BLOCKING);
    cuMemAllocAsync(&memory, sizeof given, side);
    if (planted != USED_BEFORE_ALLOCATED)
        cuStreamSynchronize(side);
    cuMemcpyHtoD(memory, &given, sizeof given);
    cuMemcpyDtoHAsync(&found, memory, sizeof found, NULL);
    cuEventCreate(&all_work, 0);
    cuCtxRecordEvent(context, all_work);
    if (planted != FREED_AHEAD_OF_ANOTHER_STREAM)
        cuStreamWaitEvent(side, all_work, 0);
    cuMemFreeAsync(memory, side);
    if (planted != CLOSED_BEFORE_FREED)
        cuCtxSynchronize();
    cuDevicePrimaryCtxRelease(1);
    return found == given;
}

/* A fault is caught if it ends the process or spoils the result. */
static bool goes_well(fault planted) {
    const pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL);
        CUcontext context = NULL;
        cuInit(0);
        cuDevicePrimaryCtxRetain(&context, 0);
        if (planted != NO_CONTEXT)
            cuCtxPushCurrent(context);
        _exit(reverses(planted) && transforms(planted) && frees_in_order(planted) ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status == 0;
}

static void only_the_sound_program_passes(void **state) {
    for (fault planted = NONE; planted < FAULTS; planted++) {
        start_case(planted);
        expect_close(goes_well(planted), planted == NONE, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_sound_program_passes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

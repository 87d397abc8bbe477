/* Modules and launches. A kernel is looked up by its name among those that the host's compiler has
 * built from the same source. Threads that meet barriers run as fibers. */
#include "simulator.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { MOST_THREADS = 1024, MOST_JOB_BYTES = 4096, MOST_KERNELS = 16, STACK_BYTES = 1 << 16 };
enum { FINISHED = -1 };

struct CUmod_st {
    int device, count;
    struct CUfunc_st {
        CUmodule module;
        const sim_kernel *kernel;
    } functions[MOST_KERNELS];
};

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
    if (memcmp(image, &(uint32_t){0xba55ed50}, sizeof(uint32_t)) != 0)
        return CUDA_ERROR_INVALID_IMAGE;
    *module = sim_allocate(sizeof **module);
    (*module)->device = sim_device();
    sim_count(1);
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    SIM_CALL(SIM_GIVES_BACK, CUDA_SUCCESS);
    sim_expect_unused(hmod, "a module");
    free(hmod);
    sim_count(-1);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
    const sim_kernel *kernel = dlsym(RTLD_DEFAULT, name);
    if (!kernel || hmod->count == MOST_KERNELS)
        return CUDA_ERROR_NOT_FOUND;
    hmod->functions[hmod->count] = (struct CUfunc_st){hmod, kernel};
    *hfunc = &hmod->functions[hmod->count++];
    return CUDA_SUCCESS;
}

/* ---- Running ---- */

typedef struct launch {
    sim_work work;
    const sim_kernel *kernel;
    int64_t blocks;
    int32_t threads;
    bool is_backward;
    _Alignas(16) char job[MOST_JOB_BYTES];
} launch;

int32_t sim_thread;
int64_t sim_block;
static const launch *running;
static int64_t launches;
static void (*watch)(const sim_launch *launch);
static ucontext_t scheduler, fibers[MOST_THREADS];
static int waits_at[MOST_THREADS];
static bool is_in_fiber;

void sim_barrier(int line) {
    if (!is_in_fiber)
        sim_die("the threads of %s part at a barrier", running->kernel->name);
    waits_at[sim_thread] = line;
    (void)swapcontext(&fibers[sim_thread], &scheduler);
}

static void run_fiber(void) {
    running->kernel->run(running->job);
    waits_at[sim_thread] = FINISHED;
}

static void select_thread(int32_t turn) {
    sim_thread = running->is_backward ? running->threads - 1 - turn : turn;
    sim_set_actor(sim_block * running->threads + sim_thread);
}

/* Runs the selected thread to its next barrier, and returns where that is. */
static int resume(bool starts) {
    static char stacks[MOST_THREADS][STACK_BYTES];
    ucontext_t *fiber = &fibers[sim_thread];
    if (starts) {
        (void)getcontext(fiber);
        fiber->uc_link = &scheduler;
        fiber->uc_stack = (stack_t){.ss_sp = stacks[sim_thread], .ss_size = STACK_BYTES};
        makecontext(fiber, run_fiber, 0);
    }
    is_in_fiber = true;
    (void)swapcontext(&scheduler, fiber);
    is_in_fiber = false;
    return waits_at[sim_thread];
}

/* If the first thread meets no barrier, the others need no fibers. */
static void run_block(void) {
    for (bool starts = true;; starts = false) {
        select_thread(0);
        const int place = resume(starts);
        for (int32_t turn = 1; turn < running->threads; turn++) {
            select_thread(turn);
            if (starts && place == FINISHED)
                running->kernel->run(running->job);
            else if (resume(starts) != place)
                sim_die("the threads of %s part at a barrier", running->kernel->name);
        }
        sim_forget_shared(place != FINISHED);
        if (place == FINISHED)
            return;
    }
}

static void run_launch(sim_work *work) {
    running = (const launch *)work;
    for (int64_t turn = 0; turn < running->blocks; turn++) {
        sim_block = running->is_backward ? running->blocks - 1 - turn : turn;
        run_block();
    }
}

int64_t sim_launches(void) {
    return launches;
}

void sim_watch_launches(void (*watcher)(const sim_launch *launch)) {
    watch = watcher;
}

CUresult cuLaunchKernel(CUfunction f, unsigned int gridDimX, unsigned int gridDimY,
                        unsigned int gridDimZ, unsigned int blockDimX, unsigned int blockDimY,
                        unsigned int blockDimZ, unsigned int sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra) {
    SIM_CALL(SIM_NEEDS_CONTEXT, CUDA_ERROR_UNKNOWN);
    if (gridDimY * gridDimZ * blockDimY * blockDimZ != 1 || sharedMemBytes || extra)
        sim_die("that form of launch is not simulated");
    if (gridDimX == 0 || gridDimX > INT32_MAX || blockDimX == 0 || blockDimX > MOST_THREADS ||
        f->kernel->job_bytes > MOST_JOB_BYTES || f->module->device != sim_device())
        return CUDA_ERROR_INVALID_VALUE;
    launch *l = sim_allocate(sizeof *l);
    /* An even number of launches to a call must not always give one kernel the same order. */
    *l = (launch){{.run = run_launch, .uses = f->module},
                  f->kernel,
                  gridDimX,
                  (int32_t)blockDimX,
                  __builtin_parityll((uint64_t)launches++)};
    memcpy(l->job, kernelParams[0], f->kernel->job_bytes);
    if (watch)
        watch(&(sim_launch){f->kernel->name, l->job, (int64_t)f->kernel->job_bytes, gridDimX});
    sim_queue(hStream, &l->work);
    return CUDA_SUCCESS;
}

/* Devices, their primary contexts, and what every call shares. */
#include "simulator.h"

#include <cuda.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 8 };

struct CUctx_st {
    int references;
};

static struct CUctx_st contexts[SIM_DEVICES];
static _Thread_local CUcontext stack[DEEPEST + 1];
static _Thread_local int depth;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t live_objects, calls_until_failure, latest_batch;
static bool is_initialised, refuses_strides;
static int driver_version = CUDA_VERSION;

void sim_die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("simulated GPU: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _Exit(SIM_EXIT_STATUS);
}

void *sim_allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        sim_die("the host is out of memory");
    return memory;
}

bool sim_lock(const char *function, sim_call_kind kind) {
    (void)pthread_mutex_lock(&lock);
    if (!is_initialised)
        sim_die("%s before cuInit", function);
    if ((kind & SIM_NEEDS_CONTEXT) && (!stack[depth] || stack[depth]->references == 0))
        sim_die("%s without a current context", function);
    return !(kind & SIM_NEVER_FAILS) && --calls_until_failure == 0;
}

void sim_unlock(const bool *unused) {
    (void)pthread_mutex_unlock(&lock);
}

bool sim_fail_call(int64_t n) {
    const bool came = calls_until_failure <= 0;
    calls_until_failure = n;
    return came;
}

void sim_count(int objects) {
    live_objects += objects;
}

int64_t sim_live_objects(void) {
    return live_objects;
}

void sim_note_batch(int64_t batch) {
    latest_batch = batch;
}

int64_t sim_latest_batch(void) {
    return latest_batch;
}

void sim_refuse_strides(bool refuses) {
    refuses_strides = refuses;
}

bool sim_refuses_strides(void) {
    return refuses_strides;
}

void sim_set_driver_version(int version) {
    driver_version = version;
}

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = driver_version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_UNKNOWN);
    *canAccessPeer = dev != peerDev;
    return CUDA_SUCCESS;
}

int sim_device(void) {
    return (int)(stack[depth] - contexts);
}

CUresult cuInit(unsigned int Flags) {
    (void)pthread_mutex_lock(&lock);
    is_initialised = true;
    (void)pthread_mutex_unlock(&lock);
    return Flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "a simulated error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    SIM_CALL(SIM_PLAIN, CUDA_ERROR_UNKNOWN);
    *count = SIM_DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return ordinal >= 0 && ordinal < SIM_DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    SIM_CALL(contexts[dev].references > 0 ? SIM_NEVER_FAILS : SIM_PLAIN, CUDA_ERROR_OUT_OF_MEMORY);
    contexts[dev].references++;
    sim_count(1);
    *pctx = &contexts[dev];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    SIM_CALL(SIM_NEVER_FAILS, CUDA_SUCCESS);
    if (contexts[dev].references-- == 0)
        sim_die("a context is released once too often");
    if (contexts[dev].references == 0)
        sim_expect_no_memory(dev);
    sim_count(-1);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    if (depth == DEEPEST || !ctx)
        sim_die("a context is pushed that is NULL, or is never popped");
    stack[++depth] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
    if (depth == 0)
        sim_die("a context is popped once too often");
    if (pctx)
        *pctx = stack[depth];
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    depth += depth == 0;
    stack[depth] = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    *pctx = stack[depth];
    return CUDA_SUCCESS;
}

/* The driver's functions, for driver.c and memory.c. */
#ifndef TK_CUDA_CALLS_H
#define TK_CUDA_CALLS_H

#include "cuda/driver.h"
#include "os/library.h"

#include <cuda.h>

#define TK_DRIVER_CALLS(ROW)                                                                       \
    ROW(cuInit)                                                                                    \
    ROW(cuDriverGetVersion)                                                                        \
    ROW(cuGetErrorName)                                                                            \
    ROW(cuDeviceGetCount)                                                                          \
    ROW(cuDeviceGet)                                                                               \
    ROW(cuDeviceTotalMem)                                                                          \
    ROW(cuDeviceCanAccessPeer)                                                                     \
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
    ROW(cuMemPoolCreate)                                                                           \
    ROW(cuMemPoolDestroy)                                                                          \
    ROW(cuMemPoolSetAttribute)                                                                     \
    ROW(cuMemPoolSetAccess)                                                                        \
    ROW(cuMemPoolTrimTo)                                                                           \
    ROW(cuMemAllocFromPoolAsync)                                                                   \
    ROW(cuMemFreeAsync)                                                                            \
    ROW(cuMemcpyHtoDAsync)                                                                         \
    ROW(cuMemcpyDtoHAsync)                                                                         \
    ROW(cuLaunchKernel)                                                                            \
    ROW(cuStreamCreate)                                                                            \
    ROW(cuStreamDestroy)                                                                           \
    ROW(cuStreamSynchronize)                                                                       \
    ROW(cuStreamWaitEvent)                                                                         \
    ROW(cuEventCreate)                                                                             \
    ROW(cuEventRecord)                                                                             \
    ROW(cuEventDestroy)

typedef struct tk_driver_calls {
    TK_DRIVER_CALLS(TK_POINTER_TO)
} tk_driver_calls;

/* tk_gpu_count fills it in. */
extern tk_driver_calls tk_driver;

/* The device's primary context, with one more reference. */
static inline CUresult tk_retain_context(int32_t ordinal, CUcontext *context) {
    CUdevice device = 0;
    const CUresult result = tk_driver.cuDeviceGet(&device, ordinal);
    return result ? result : tk_driver.cuDevicePrimaryCtxRetain(context, device);
}

static inline void tk_release_context(int32_t ordinal) {
    CUdevice device = 0;
    if (tk_driver.cuDeviceGet(&device, ordinal) == CUDA_SUCCESS)
        (void)tk_driver.cuDevicePrimaryCtxRelease(device);
}

#endif

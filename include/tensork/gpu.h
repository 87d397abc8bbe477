/* NVIDIA GPUs. Link libtensork_cuda for these; no header or library of NVIDIA's is needed.
 *
 * Given a CUDA context, an ordinary kernel checks its operands, queues its work and returns. The
 * operands must be on that device, or it is ERR_ARGUMENT. Only tensork_copy and tensork_clone cross
 * to or from the host, and they have finished with host memory on return. tensork_dot waits too.
 * A kernel with no device code is ERR_UNSUPPORTED.
 *
 * Views, queries, retain and DLPack take a tensor on any device, and never wait. A host context,
 * tensork_format and tensork_npy_save refuse device memory with ERR_UNSUPPORTED.
 *
 * Wrapped memory must last until the work on it is done. An owner can be released at any time. */
#ifndef TENSORK_GPU_H
#define TENSORK_GPU_H

#include "context.h"

TENSORK_BEGIN_DECLS

/* 0 if there is no driver, and then tensork_last_error says why. */
TENSORK_API int32_t tensork_cuda_device_count(void);

/* A context that uses the device's primary CUDA context, like PyTorch, and the legacy default
 * stream. A device that is not there is ERR_DEVICE.
 *
 * Pass both callbacks, for device memory, or neither. dealloc is called while work may still be
 * queued, so it must not let the memory be reused before the stream gets there. Without callbacks,
 * memory is freed behind all the work that is queued on the device, on any stream. */
TENSORK_API tensork_status tensork_cuda_context_create(int32_t ordinal, tensork_alloc_fn alloc,
                                                       tensork_dealloc_fn dealloc, void *user,
                                                       tensork_context **result);

/* Queues further work on a cudaStream_t, behind all that the context has queued so far. The stream
 * must exist until it is replaced or the context is destroyed. */
TENSORK_API tensork_status tensork_cuda_set_stream(tensork_context *ctx, void *stream);

TENSORK_END_DECLS

#endif

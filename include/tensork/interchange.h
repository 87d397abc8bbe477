/* Getting tensors in and out: DLPack, .npy files and text. */
#ifndef TENSORK_INTERCHANGE_H
#define TENSORK_INTERCHANGE_H

#include "tensor.h"

TENSORK_BEGIN_DECLS

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Returns an owner of src's memory, with no copy. src is consumed on success and on failure: its
 * deleter runs exactly once, and you must not call it. */
TENSORK_API tensork_tensor tensork_from_dlpack(tensork_context *ctx,
                                               struct DLManagedTensorVersioned *src);
TENSORK_API tensork_tensor tensork_from_dlpack_legacy(tensork_context *ctx,
                                                      struct DLManagedTensor *src);

/* Shares x's memory until the result's deleter is called. x needs a holder (else ERR_ARGUMENT).
 * The legacy struct cannot say read-only, so it refuses a READONLY x with ERR_READONLY. */
TENSORK_API tensork_status tensork_to_dlpack(tensork_context *ctx, const tensork_tensor *x,
                                             struct DLManagedTensorVersioned **result);
TENSORK_API tensork_status tensork_to_dlpack_legacy(tensork_context *ctx, const tensork_tensor *x,
                                                    struct DLManagedTensor **result);

/* Reads a .npy file of version 1, 2 or 3 into a row-major owner in this machine's byte order.
 * Missing data, or an element type that is no tensork_dtype, is ERR_FORMAT. 'V2' is bfloat16. */
TENSORK_API tensork_tensor tensork_npy_load(tensork_context *ctx, const char *path);

/* Writes any view. An ordinary file is replaced only once the new one is complete. A descriptor's
 * name, a pipe or a device is written as a stream, at its own position. */
TENSORK_API tensork_status tensork_npy_save(tensork_context *ctx, const tensork_tensor *x,
                                            const char *path);

/* Describes x for a person: dtype, shape and values laid out as by NumPy, with the middle of long
 * axes left out. Like snprintf, it returns the full length and truncates to fit `size`. */
TENSORK_API size_t tensork_format(const tensork_tensor *x, char *buffer, size_t size);

TENSORK_END_DECLS

#endif

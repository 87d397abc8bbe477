/* DLPack's published layouts. They are declared here because distributions still ship a header
 * from before version 1. */
#ifndef TK_IO_DLPACK_ABI_H
#define TK_IO_DLPACK_ABI_H

#include <stdint.h>

enum {
    TK_DL_CPU = 1,
    TK_DL_CUDA = 2,
    TK_DL_CUDA_HOST = 3,
    TK_DL_ROCM_HOST = 11,
    TK_DL_CUDA_MANAGED = 13
};
enum {
    TK_DL_INT = 0,
    TK_DL_UINT = 1,
    TK_DL_FLOAT = 2,
    TK_DL_BFLOAT = 4,
    TK_DL_COMPLEX = 5,
    TK_DL_BOOL = 6
};
enum { TK_DL_READ_ONLY = 1 };

typedef struct tk_dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL for row-major */
    uint64_t byte_offset;
} tk_dl_tensor;

struct DLManagedTensor {
    tk_dl_tensor tensor;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
};

/* Only the fields up to the deleter keep their offsets across major versions. */
struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    tk_dl_tensor tensor;
};

#endif

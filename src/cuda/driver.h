/* NVIDIA's driver. It is opened at run time, so that a program starts where there is none. */
#ifndef TK_CUDA_DRIVER_H
#define TK_CUDA_DRIVER_H

#include "call/services.h"
#include "cuda/memory.h"

/* Where a kernel comes in both precisions, the double one follows. */
typedef enum tk_gpu_kernel {
    TK_KERNEL_COPY,
    TK_KERNEL_TRANSPOSE,
    TK_KERNEL_CONVERT,
    TK_KERNEL_MERGE,
    TK_KERNEL_FINISH,
    TK_KERNEL_OVERLAP_ADD,
    TK_KERNEL_MAP_REALS,
    TK_KERNEL_MAP_PAIRS = TK_KERNEL_MAP_REALS + 2,
    TK_KERNEL_MAP_FUNCTION = TK_KERNEL_MAP_PAIRS + 2,
    TK_KERNEL_FOLD_ARITHMETIC = TK_KERNEL_MAP_FUNCTION + 2,
    TK_KERNEL_FOLD_FUNCTION = TK_KERNEL_FOLD_ARITHMETIC + 2,
    TK_KERNEL_MAP_WORDS = TK_KERNEL_FOLD_FUNCTION + 2,
    TK_KERNEL_MAP_FUNCTION_WORDS = TK_KERNEL_MAP_WORDS + 2,
    TK_KERNEL_FOLD_WORDS = TK_KERNEL_MAP_FUNCTION_WORDS + 2,
    TK_KERNEL_REDUCE_WORDS = TK_KERNEL_FOLD_WORDS + 2,
    TK_KERNEL_ADJUST = TK_KERNEL_REDUCE_WORDS + 2,
    TK_KERNELS = TK_KERNEL_ADJUST + 2
} tk_gpu_kernel;

enum { TK_MODULES = 8 };

/* An open device. The pointers are the driver's handles. */
typedef struct tk_gpu {
    int32_t ordinal;
    const char *function; /* that failures are reported for; NULL reports none */
    tk_gpu_memory *memory;
    void *context, *stream;
    void *modules[TK_MODULES], *kernels[TK_KERNELS];
} tk_gpu;

tensork_status tk_gpu_count(const char *function, int32_t *count);

/* Loads every kernel, so that no later call needs memory for one. Close it even if this fails. */
tensork_status tk_gpu_open(tk_gpu *gpu, const char *function, int32_t ordinal);
void tk_gpu_close(tk_gpu *gpu);

/* The functions below these two must come between them. The thread's own CUDA context, if it has
 * one, is current again afterwards. */
tensork_status tk_gpu_enter(tk_gpu *gpu, const char *function);
void tk_gpu_leave(void);

tensork_status tk_gpu_launch(const tk_gpu *gpu, tk_gpu_kernel kernel, int32_t blocks,
                             const void *job);
/* Copies to or from the host, and waits. */
tensork_status tk_gpu_transfer(const tk_gpu *gpu, void *dst, const void *src, int64_t bytes,
                               bool is_to_host);
tensork_status tk_gpu_wait(const tk_gpu *gpu);
tensork_status tk_gpu_switch_stream(tk_gpu *gpu, void *stream);

#endif

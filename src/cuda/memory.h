/* The memory that we hold on a device, which all our contexts on it share.
 *
 * Memory may be in use on any stream, a DLPack consumer's too, so it must be freed behind all work
 * on the device. But each call that orders anything behind all work spoils any CUDA graph that is
 * being captured, no call tells whether one is, and a garbage collector may release a tensor at any
 * time. So a release only puts the memory on a list. The program's next allocation or wait frees
 * it. */
#ifndef TK_CUDA_MEMORY_H
#define TK_CUDA_MEMORY_H

#include "core/memory.h"

typedef struct tk_gpu_memory tk_gpu_memory;

/* Once for each of our contexts; NULL on failure. Allocations outlast the closing. */
tk_gpu_memory *tk_open_gpu_memory(int32_t ordinal);
void tk_close_gpu_memory(tk_gpu_memory *memory);

tk_allocator tk_gpu_allocator(tk_gpu_memory *memory);

/* Queues the freeing of what has been released. */
void tk_free_released_memory(tk_gpu_memory *memory);
/* Waits for that, and hands all spare memory back to the driver. */
void tk_trim_gpu_memory(tk_gpu_memory *memory);

#endif

/* Launches and transfers, as actions of a plan. */
#ifndef TK_CUDA_LAUNCH_H
#define TK_CUDA_LAUNCH_H

#include "cuda/backend.h"
#include "cuda/kernels/jobs.h"

/* A field of a job that is filled in at each run: with the location's address, or with that many
 * bytes from it. */
typedef struct tk_blank {
    int32_t at, bytes;
    tk_location location;
} tk_blank;

typedef union tk_job {
    tk_copy_job copy;
    tk_convert_job convert;
    tk_loop_job loop;
    tk_merge_job merge;
    tk_overlap_job overlap;
    tk_spectral_job spectral;
} tk_job;

/* Start from zeros. */
typedef struct tk_launch {
    int32_t blank_count;
    tk_blank blanks[TK_INPUT_PORTS + TK_OUTPUT_PORTS + 2];
    tk_job job;
} tk_launch;

/* `field` is in the launch's job. */
void tk_bind_address(tk_launch *launch, void *field, tk_location location);
void tk_bind_bytes(tk_launch *launch, void *field, tk_location on_host, int32_t bytes);
/* Describes an array, from `origin` bytes after its first element. */
void tk_bind_port(tk_launch *launch, tk_port *port, const tk_array *array, int64_t origin);

tensork_status tk_add_launch(tk_call *call, const tk_launch *launch, tk_gpu_kernel kernel,
                             int64_t threads);

/* One of the two is on the host. It waits for the copy. */
tensork_status tk_add_transfer(tk_call *call, tk_location dst, tk_location src, int64_t bytes);

/* A device's plan is kept only for operands with the same address modulo 16. */
static inline uintptr_t tk_low_bits(const tk_call *call, tk_location location) {
    return (uintptr_t)tk_address(&call->bindings, location) % TK_WIDEST_WORD;
}

#endif

/* A CUDA context's state, and the entries of its tk_backend. */
#ifndef TK_CUDA_BACKEND_H
#define TK_CUDA_BACKEND_H

#include "cuda/driver.h"

enum { TK_SCRATCH_PIECES = 12 }; /* more than any call takes */

/* A call's first request for scratch gets the first piece, and so on. The stream orders the reuse.
 */
typedef struct tk_cuda {
    tk_device device;
    tk_gpu gpu;
    int32_t pieces_in_use;
    struct {
        void *memory;
        int64_t bytes;
    } pieces[TK_SCRATCH_PIECES];
} tk_cuda;

static inline tk_gpu *tk_gpu_of(const tensork_context *ctx) {
    return &((tk_cuda *)ctx->device)->gpu;
}

void *tk_cuda_scratch(tensork_context *ctx, int64_t bytes);
tensork_status tk_cuda_move(tensork_context *ctx, const tk_array *dst, const tk_array *src,
                            tk_crossing crossing);
tensork_status tk_cuda_arange(tensork_context *ctx, const tk_array *out, double start, double step);
tensork_status tk_cuda_loop(tensork_context *ctx, const tk_loop *loop, const double scalars[2]);
tensork_status tk_cuda_fft(tensork_context *ctx, const struct tk_fft_problem *problem,
                           const tk_array *in, const tk_array *out);

#endif

/* A CUDA context's state, and the entries of its tk_backend. */
#ifndef TK_CUDA_BACKEND_H
#define TK_CUDA_BACKEND_H

#include "cuda/driver.h"

typedef struct tk_cuda {
    tk_device device;
    tk_gpu gpu;
} tk_cuda;

static inline tk_gpu *tk_gpu_of(const tensork_context *ctx) {
    return &((tk_cuda *)ctx->device)->gpu;
}

tensork_status tk_cuda_add_move(tk_call *call, const tk_array *dst, const tk_array *src);
tensork_status tk_cuda_add_arange(tk_call *call, const tk_array *out);
tensork_status tk_cuda_add_loop(tk_call *call, const tk_loop *loop);
tensork_status tk_cuda_add_fft(tk_call *call, const struct tk_fft_problem *problem,
                               const tk_array *in, const tk_array *out);

#endif

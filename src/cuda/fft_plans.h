/* cuFFT's plans, in the context's cache. The library is opened for the first one. */
#ifndef TK_CUDA_FFT_PLANS_H
#define TK_CUDA_FFT_PLANS_H

#include "cuda/backend.h"

enum { TK_CUFFT_AXES = 3 };

/* Point (x, y, z) of transform b is element b distance + ((x extents[1] + y) extents[2] + z)
 * stride. */
typedef struct tk_cufft_layout {
    long long extents[TK_CUFFT_AXES], stride, distance;
} tk_cufft_layout;

/* It is the plan's key, so it has no padding and unused entries are 0. */
typedef struct tk_cufft_spec {
    long long lengths[TK_CUFFT_AXES], batch;
    tk_cufft_layout in, out;
    int16_t kind, is_double;
    int32_t rank;
} tk_cufft_spec;

typedef struct tk_cufft_plan {
    tk_resource resource;
    tk_gpu *gpu;
    int handle;
    int32_t kind;
    bool is_double;
    int64_t work_bytes;
} tk_cufft_plan;

tensork_status tk_cufft_plan_for(tensork_context *ctx, const tk_cufft_spec *spec,
                                 const tk_cufft_plan **plan);

/* Only c2c takes a sign. c2r spoils its input. */
tensork_status tk_cufft_run(const tk_cufft_plan *plan, char *dst, char *src, int32_t sign,
                            void *work);

#endif

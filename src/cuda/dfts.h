/* cuFFT's plans, which the context caches as DFTs. The library is opened for the first one. */
#ifndef TK_CUDA_DFTS_H
#define TK_CUDA_DFTS_H

#include "cuda/backend.h"

enum { TK_CUFFT_AXES = 3 };

/* Point (x, y, z) of transform b is element b distance + ((x extents[1] + y) extents[2] + z)
 * stride. */
typedef struct tk_cufft_layout {
    long long extents[TK_CUFFT_AXES], stride, distance;
} tk_cufft_layout;

/* It is the DFT's key, so it has no padding and unused entries are 0. */
typedef struct tk_cufft_spec {
    long long lengths[TK_CUFFT_AXES], batch;
    tk_cufft_layout in, out;
    int16_t kind, is_double;
    int32_t rank;
} tk_cufft_spec;

typedef struct tk_cufft_dft tk_cufft_dft;

/* It lasts as long as the call's plan. */
tensork_status tk_find_cufft(tk_call *call, const tk_cufft_spec *spec, const tk_cufft_dft **dft);

/* Transforms once for each index of `runs`. Only c2c takes a sign. c2r spoils its input. */
tensork_status tk_add_cufft(tk_call *call, const tk_cufft_dft *dft, int32_t sign,
                            const tk_nest *runs, tk_location dst, tk_location src);

#endif

/* The engines, as lists of methods that end with NULL. */
#ifndef TK_FFT_ENGINE_H
#define TK_FFT_ENGINE_H

#include "fft/planner.h"

typedef struct tk_engine {
    const tk_method *const *methods;
    bool uses_fftw;
} tk_engine;

/* The one that the context's options ask for, at a length. */
tk_engine tk_engine_of(const tensork_context *ctx, int64_t length);

#endif

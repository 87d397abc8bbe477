/* The engines, as lists of methods that end with NULL. */
#ifndef TK_FFT_ENGINE_H
#define TK_FFT_ENGINE_H

#include "fft/planner.h"

/* The one that the context's options ask for, at a length. */
const tk_method *const *tk_engine_of(const tensork_context *ctx, int64_t length);

#endif

/* The engines, as lists of methods that end with NULL. */
#ifndef TK_FFT_ENGINE_H
#define TK_FFT_ENGINE_H

#include "fft/planner.h"

/* Those of the planner's engine, at a length. */
const tk_method *const *tk_methods_for(const tk_planner *planner, int64_t length);

#endif

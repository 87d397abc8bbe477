/* The engines, as lists of methods that end with NULL. */
#ifndef TK_FFT_ENGINE_H
#define TK_FFT_ENGINE_H

#include "fft/planner.h"

/* Returns the methods that the planner's engine has for a length. The list ends with NULL. */
const tk_method *const *tk_methods_for(const tk_planner *planner, int64_t length);

#endif

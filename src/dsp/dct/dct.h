/* A cosine or sine transform is an FFT problem whose lines have a recipe of their own. */
#ifndef TK_DSP_DCT_DCT_H
#define TK_DSP_DCT_DCT_H

#include "fft/problem.h"

/* `problem` is what tk_fft_describe gives for a c2c with the same options. `type` is TENSORK_DCT1
 * to TENSORK_DST4. */
tensork_status tk_make_cosine_problem(const char *function, int32_t type, int32_t norm,
                                      bool is_gradient, tk_fft_problem *problem);

#endif

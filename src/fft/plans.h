/* The DFTs in a context's plan cache. */
#ifndef TK_FFT_PLANS_H
#define TK_FFT_PLANS_H

#include "fft/planner.h"

/* A DFT with all that it stands on. It serves both signs and, if it is real, both ways. */
typedef struct tk_plan {
    const tk_dft *dft;
    tk_plan_entry *entry;
} tk_plan;

tensork_status tk_plan_get(tensork_context *ctx, tk_dft_spec spec, bool is_double, tk_recipe recipe,
                           tk_plan *plan);

#endif

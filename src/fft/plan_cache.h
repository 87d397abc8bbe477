/* A context's cache of plans, of either engine. A hit takes no lock.
 *
 * Nothing is evicted until tk_plans_enforce_bounds, at the end of the call, so the running call
 * keeps what it has been given even at capacity 0. */
#ifndef TK_FFT_PLAN_CACHE_H
#define TK_FFT_PLAN_CACHE_H

#include "fft/planner.h"

/* A DFT with all that it stands on. It serves both signs and, if it is real, both ways. */
typedef struct tk_plan {
    const tk_dft *dft;
    struct tk_plan_entry *entry;
} tk_plan;

tensork_status tk_plan_get(tensork_context *ctx, tk_dft_spec spec, bool is_double, tk_recipe recipe,
                           tk_plan *plan);

/* Counts a hit on a plan that a memo has held on to. */
void tk_plan_reuse(tensork_context *ctx, tk_plan plan);

void tk_plans_enforce_bounds(tensork_context *ctx);

#endif

/* A context's cache of FFTW plans and of our own tables. A hit takes no lock.
 *
 * Nothing is evicted until tk_plans_enforce_bounds, at the end of the call, so the running call
 * keeps what it has been given even at capacity 0. */
#ifndef TK_FFT_PLAN_CACHE_H
#define TK_FFT_PLAN_CACHE_H

#include "core/context.h"

typedef enum tk_plan_kind {
    TK_PLAN_FFTW,          /* `lines` transforms, `in` and `out` elements apart */
    TK_PLAN_REAL_TWIDDLES, /* for untangling; `in` is 1 on the way to a real signal */
    TK_PLAN_CHIRP,         /* Bluestein's; `in` or `out` is 1 if that side has n / 2 + 1 elements */
    TK_PLAN_SPLIT_TWIDDLES
} tk_plan_kind;

/* Everything that decides a plan's content, and no padding: it is hashed and compared as bytes. */
typedef struct tk_plan_key {
    int64_t length;
    uint16_t lines, in, out;
    uint8_t kind;
    uint8_t flags;
} tk_plan_key;

enum { TK_PLAN_DOUBLE = 1, TK_PLAN_POSITIVE = 2, TK_PLAN_EFFORT_SHIFT = 2 };

static inline uint8_t tk_plan_flags(bool is_double, int32_t sign) {
    return (is_double ? TK_PLAN_DOUBLE : 0) | (sign > 0 ? TK_PLAN_POSITIVE : 0);
}

typedef struct tk_plan {
    tk_plan_key key;
    void *fftw;  /* for TK_PLAN_FFTW */
    char *table; /* for the others */
} tk_plan;

/* Fills in a new plan. Its table has been allocated. */
typedef tensork_status (*tk_plan_builder)(tensork_context *ctx, tk_plan *plan, const void *arg);

tensork_status tk_plan_get(tensork_context *ctx, const tk_plan_key *key, int64_t table_bytes,
                           tk_plan_builder build, const void *arg, const tk_plan **plan);

void tk_plans_enforce_bounds(tensork_context *ctx);

#endif

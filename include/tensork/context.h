/* A context holds what kernels keep between calls: options, scratch memory, plans and FFT tables.
 */
#ifndef TENSORK_CONTEXT_H
#define TENSORK_CONTEXT_H

#include "base.h"

TENSORK_BEGIN_DECLS

typedef struct tensork_context tensork_context;

/* Returns nbytes aligned to `align`, or NULL. */
typedef void *(*tensork_alloc_fn)(void *user, size_t nbytes, size_t align);
/* Receives the size that was asked for. */
typedef void (*tensork_dealloc_fn)(void *user, void *ptr, size_t nbytes);
typedef void (*tensork_task_fn)(void *arg, int32_t index);
/* Calls task(arg, i) once for each i below ntasks, on any threads and in any order, and returns
 * when the last has finished. */
typedef void (*tensork_run_fn)(void *user, int32_t ntasks, tensork_task_fn task, void *arg);

enum {
    TENSORK_OPT_THREADS = 1,       /* at least 1; the manual gives the default */
    TENSORK_OPT_ISA = 2,           /* initially the best here; a missing one is ERR_UNSUPPORTED */
    TENSORK_OPT_FFT_EFFORT = 3,    /* initially TENSORK_EFFORT_ESTIMATE */
    TENSORK_OPT_PLAN_CAPACITY = 4, /* most DFTs (sets of FFT tables) kept; may be 0 */
    TENSORK_OPT_PLAN_BYTES = 5,    /* most bytes that they hold, by estimate */
    TENSORK_OPT_FFT_ENGINE = 6,    /* initially TENSORK_ENGINE_AUTO */
    TENSORK_STAT_PLAN_HITS = 256,  /* the statistics cannot be set */
    TENSORK_STAT_PLAN_MISSES = 257,
    TENSORK_STAT_PLAN_EVICTIONS = 258,
    TENSORK_STAT_PLAN_COUNT = 259,
    TENSORK_STAT_DEVICE = 260 /* where the context computes, as in tensork_tensor.device */
};
/* Every one that the CPU has can be selected. AVX512 stands for its F, BW, DQ and VL parts. */
enum {
    TENSORK_ISA_PORTABLE = 1,
    TENSORK_ISA_AVX2 = 2,
    TENSORK_ISA_NEON = 3,
    TENSORK_ISA_AVX512 = 4
};
/* Which code computes FFTs. AUTO picks for each transform, and its picks may change in any release.
 * Selecting FFTW in a build without it is ERR_UNSUPPORTED. Both engines share the cache of DFTs. */
enum { TENSORK_ENGINE_AUTO = 0, TENSORK_ENGINE_BUILTIN = 1, TENSORK_ENGINE_FFTW = 2 };
/* How hard FFTW looks for a fast plan. The built-in engine never times anything. */
enum { TENSORK_EFFORT_ESTIMATE = 0, TENSORK_EFFORT_MEASURE = 1, TENSORK_EFFORT_PATIENT = 2 };

/* Pass both callbacks, or neither to use the C library. A tensor can outlive the context that made
 * it and be released on any thread, so dealloc and `user` must stay usable until then. */
TENSORK_API tensork_status tensork_context_create(tensork_alloc_fn alloc,
                                                  tensork_dealloc_fn dealloc, void *user,
                                                  tensork_context **result);

/* Accepts NULL. */
TENSORK_API void tensork_context_destroy(tensork_context *ctx);

TENSORK_API tensork_status tensork_context_set(tensork_context *ctx, int32_t key, int64_t value);
TENSORK_API tensork_status tensork_context_get(tensork_context *ctx, int32_t key, int64_t *value);

/* Runs parallel work through `run`, or on the library's threads again if it is NULL. Default
 * contexts take no scheduler. */
TENSORK_API tensork_status tensork_context_set_scheduler(tensork_context *ctx, tensork_run_fn run,
                                                         void *user);

/* Waits for the work that a device's context has queued, and returns its first failure. A host
 * context has none. */
TENSORK_API tensork_status tensork_context_synchronize(tensork_context *ctx);

/* Gives back the scratch memory, the DFTs and the plans that the context keeps for its own calls.
 * A tensork_plan is not one of those, and stays as it is. */
TENSORK_API tensork_status tensork_context_trim(tensork_context *ctx);

TENSORK_END_DECLS

#endif

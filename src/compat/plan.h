/* What one of FFTW's plans is to us. planner.c makes it, and execute.c runs it. */
#ifndef TK_COMPAT_PLAN_H
#define TK_COMPAT_PLAN_H

#include "compat/planner.h"
#include "compat/program.h"

#include <stdatomic.h>

typedef enum tk_compat_storage {
    TK_COMPAT_INTERLEAVED,
    TK_COMPAT_SPLIT,
    TK_COMPAT_STORAGES
} tk_compat_storage;

/* The bytes of an array that lie before its element (0, ..., 0), and from that on. */
typedef struct tk_compat_extent {
    int64_t before, after;
} tk_compat_extent;

struct tk_compat_plan {
    uintptr_t mark;             /* TK_COMPAT_PLAN_MARK */
    tk_shortcut shortcut;       /* of the planned program, if it has one and needs no scratch */
    tk_compat_program *planned; /* the one for the arrays that were planned */
    uintptr_t alignment_mask;
    tk_compat_extent in, out;
    void *arrays[TK_COMPAT_ARRAYS];
    tk_compat_placement placement;
    int threads;
    atomic_long references;
    /* FFTW forbids new arrays to be placed or stored otherwise than the planned ones, but often
     * gets them right, and programs rely on that. The other programs are built when needed. */
    tk_compat_program *_Atomic programs[TK_COMPAT_STORAGES][TK_COMPAT_PLACEMENTS];
    tk_compat_problem problem;
};

static inline tk_compat_storage tk_compat_planned_storage(const tk_compat_plan *plan) {
    return plan->problem.transform.is_split ? TK_COMPAT_SPLIT : TK_COMPAT_INTERLEAVED;
}

static inline bool tk_compat_arrays_meet(const void *in, tk_compat_extent of_in, const void *out,
                                         tk_compat_extent of_out) {
    const int64_t distance = (intptr_t)((uintptr_t)out - (uintptr_t)in);
    return in && out && distance < of_in.after + of_out.before &&
           distance > -(of_out.after + of_in.before);
}

static inline tk_compat_placement tk_compat_placement_of(void *const *arrays, tk_compat_extent in,
                                                         tk_compat_extent out) {
    if (arrays[TK_COMPAT_IN] == arrays[TK_COMPAT_OUT])
        return TK_COMPAT_IN_PLACE;
    for (int32_t i = TK_COMPAT_IN; i < TK_COMPAT_OUT; i++)
        for (int32_t o = TK_COMPAT_OUT; o < TK_COMPAT_ARRAYS; o++)
            if (tk_compat_arrays_meet(arrays[i], in, arrays[o], out))
                return TK_COMPAT_OVERLAPPING;
    return TK_COMPAT_APART;
}

/* Builds the program if this is its first use. Returns NULL if memory runs out. */
tk_compat_program *tk_compat_program_for(tk_compat_plan *plan, tk_compat_storage stored,
                                         tk_compat_placement placement);

#endif

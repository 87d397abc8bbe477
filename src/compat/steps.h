/* The actions for one problem, or for one piece of a larger one. Most problems are one transform.
 * The others copy through a *work array* in scratch, for what transforms do not take: split arrays,
 * FFTW's halfcomplex order, strides that interleave, and a change of layout in place. */
#ifndef TK_COMPAT_STEPS_H
#define TK_COMPAT_STEPS_H

#include "call/call.h"
#include "compat/program.h"

bool tk_compat_needs_work_array(const tk_compat_problem *problem, tk_compat_placement placement);

/* A work array is as large as the problem, and its scratch is free again after these actions. */
tensork_status tk_compat_add_steps(tk_call *call, const tk_compat_problem *problem,
                                   tk_compat_placement placement);

/* In pieces.c. The same for a problem of any size: it keeps work arrays small where it can. */
tensork_status tk_compat_add_pieces(tk_call *call, const tk_compat_problem *problem,
                                    tk_compat_placement placement);

#endif

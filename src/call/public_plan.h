/* The plans that users hold. compile.c makes them from notes, and public_plan.c runs them. */
#ifndef TK_CALL_PUBLIC_PLAN_H
#define TK_CALL_PUBLIC_PLAN_H

#include "call/addresses.h"
#include "call/notes.h"

#include <tensork/plan.h>

/* The address rules of a plan of two arrays, in the fewest instructions. A run that fails this
 * check goes to the full one, and so does every run of a plan whose rules it cannot express. */
typedef struct tk_quick_check {
    uintptr_t lowest_addresses[2], alignment_masks[2];
    tk_distance_rule distance;
} tk_quick_check;

/* It lies in its own plan's arena. */
struct tensork_plan {
    tk_quick_check quick;
    tk_plan plan;
    tk_address_rules rules;
    struct tk_kept_storage *storages; /* of the operands that stay where they are */
};

typedef struct tk_kept_storage {
    struct tk_kept_storage *next;
    tensork_holder *holder;
} tk_kept_storage;

/* The context has been entered. *result is set only on success. */
tensork_status tk_compile(tensork_context *ctx, const tk_notes *notes, int32_t narrays,
                          const tensork_tensor *const *arrays, tensork_plan **result);

/* The same without fusion, whose kernels a program that records nothing then need not link. */
tensork_status tk_compile_unfused(tensork_context *ctx, const tk_notes *notes, int32_t narrays,
                                  const tensork_tensor *const *arrays, tensork_plan **result);

/* Sets the quick check and the shortcut, once all else is done. */
void tk_speed_up_runs(tensork_plan *self);

#endif

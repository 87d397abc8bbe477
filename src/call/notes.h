/* A recording's notes: each call as it was made, and the temporaries.
 *
 * A call is planned twice. When it is made, a plan that is thrown away finds its status. Only when
 * the recording ends is it known where each operand will lie. The call is then planned for those
 * locations, so a run is one flat list of actions, with nothing to translate between them. */
#ifndef TK_CALL_NOTES_H
#define TK_CALL_NOTES_H

#include "call/call.h"
#include "call/places.h"

/* A tensor, with only as many lengths and strides as it has axes. */
typedef struct tk_noted_operand {
    char fields[offsetof(tensork_tensor, dims)];
    const int64_t *axes; /* the lengths and then the strides; NULL if the operand is absent */
} tk_noted_operand;

typedef struct tk_note {
    struct tk_note *next;
    int64_t position; /* in the recording, from 0 */
    const tk_kernel *kernel;
    const void *arguments;
    /* The call's scalars, or the value of its TK_NUMBER. No kernel has both. */
    _Alignas(sizeof(double)) double numbers[2];
    tk_candidate candidate;
    tk_noted_operand operands[];
} tk_note;

typedef struct tk_temporary {
    int64_t bytes;
    const tk_note *last_user;
    bool is_placed;
    tk_place place;
} tk_temporary;

/* It holds a reference to the storage of each operand that has a holder. */
typedef struct tk_notes {
    tk_arena arena;
    tk_note *first, *last;
    int64_t operand_count;
    tk_temporary *temporaries; /* by their numbers, which start at 1 */
    int32_t temporary_count, temporary_capacity;
} tk_notes;

/* A noted call's arguments, as tk_check_call takes them. */
typedef struct tk_recalled {
    tensork_tensor tensors[TK_MAX_OPERANDS];
    const tensork_tensor *pointers[TK_MAX_OPERANDS];
} tk_recalled;

/* The call has been checked. */
tensork_status tk_note_call(tk_notes *notes, const tk_call *call, const double *scalars);
const tensork_tensor *const *tk_recall(const tk_note *note, tk_recalled *recalled);

/* Returns its number, or 0 with the failure recorded. */
int32_t tk_note_temporary(tk_notes *notes, const char *function, int64_t bytes);

static inline tk_temporary *tk_temporary_with(const tk_notes *notes, int32_t number) {
    return &notes->temporaries[number - 1];
}

/* Releasing a storage may run the user's callback, so the context should have been left. */
void tk_free_notes(const tk_notes *notes);

#endif

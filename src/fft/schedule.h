/* A schedule runs a problem as one pass for each axis: from the input to a work array, in place
 * there, and at last to the output. An operand serves as the work array where it can.
 *
 * Neighbouring passes form a phase if the array falls into items that they can finish one by one
 * while each is in the cache: the planes of a volume, or the images of a batch. */
#ifndef TK_FFT_SCHEDULE_H
#define TK_FFT_SCHEDULE_H

#include "fft/pass.h"

enum { TK_FFT_IN, TK_FFT_WORK, TK_FFT_OUT, TK_FFT_ARRAYS };

typedef struct tk_phase {
    const struct tk_phase *next;
    const tk_pass *passes;
    const tk_pass *short_passes; /* for a last chunk that is shorter, if there is one */
    int32_t source, target;
    int64_t chunk_bytes[2]; /* to fetch ahead of its source and its target; or 0 */
    /* How many threads take chunks; a phase of one pass leaves the threads to that pass. */
    int32_t workers;
    int64_t worker_bytes;
    /* The axes that number the chunks. Small items come several to a chunk, along the first axis. A
     * phase of one pass takes the whole array at once, and has no axes here. */
    tk_nest chunks;
} tk_phase;

typedef struct tk_schedule {
    const tk_phase *phases;
    int64_t work_bytes;         /* 0 if an operand is the work array */
    int64_t private_work_bytes; /* if not 0, each worker has a work array of one chunk */
    int64_t scratch_bytes;      /* in all */
} tk_schedule;

/* The arrays are not empty. Their locations are not used. */
tensork_status tk_plan_schedule(tk_call *call, tk_schedule *schedule, const tk_fft_problem *problem,
                                const tk_array *in, const tk_array *out, int32_t most_workers);

/* Runs the schedule. In run.c. */
void tk_run_schedule(const tk_machine *machine, const tk_schedule *schedule, char *in, char *out,
                     char *scratch);

#endif

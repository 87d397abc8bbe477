/* A schedule runs a problem as one pass for each axis: from the input to a work array, in place
 * there, and at last to the output. The work array is the output itself where that has room.
 *
 * Neighbouring passes form a stage if the array falls into items that they can finish one by one
 * while each is in the cache: the planes of a volume, or the images of a batch.
 *
 * A schedule holds no address of an array or of scratch, so it serves every call of its layout. */
#ifndef TK_FFT_SCHEDULE_H
#define TK_FFT_SCHEDULE_H

#include "fft/pass.h"

enum { TK_FFT_IN, TK_FFT_WORK, TK_FFT_OUT, TK_FFT_ARRAYS };

typedef struct tk_stage {
    int32_t begin, end; /* passes */
    /* Small items come in chunks along the first axis. The last chunk may be shorter, and then has
     * passes of its own. With one pass, the whole array is the only item and this has no axes. */
    tk_nest chunks;
    bool has_short_chunk;
    int64_t chunk_bytes[2]; /* to fetch ahead of its source and its target; or 0 */
    int32_t workers;        /* that take chunks; with only one, its pass uses them instead */
    int64_t worker_bytes;
} tk_stage;

typedef struct tk_schedule {
    int32_t pass_count, stage_count;
    tk_pass *passes, *short_passes;
    tk_stage *stages;
    int64_t work_bytes;         /* 0 if the output is the work array */
    int64_t private_work_bytes; /* if not 0, each worker has a work array of one chunk */
    int64_t pass_bytes;
} tk_schedule;

static inline int tk_source_of(int32_t pass) {
    return pass == 0 ? TK_FFT_IN : TK_FFT_WORK;
}

static inline int tk_target_of(const tk_schedule *schedule, int32_t pass) {
    return pass == schedule->pass_count - 1 ? TK_FFT_OUT : TK_FFT_WORK;
}

/* A schedule's passes and stages follow it in memory. */
static inline int64_t tk_schedule_bytes(int32_t naxes) {
    return (int64_t)(sizeof(tk_schedule) + (size_t)naxes * sizeof(tk_stage) +
                     (size_t)(naxes > 1 ? 2 * naxes : 1) * sizeof(tk_pass));
}

/* The arrays are not empty. */
tensork_status tk_plan_schedule(tensork_context *ctx, tk_schedule *schedule,
                                const tk_fft_problem *problem, const tk_array *in,
                                const tk_array *out, int32_t most_workers);

static inline int64_t tk_schedule_scratch_bytes(const tk_schedule *schedule) {
    return schedule->work_bytes + schedule->pass_bytes;
}

/* In run.c. */
void tk_run_schedule(const tensork_context *ctx, const tk_schedule *schedule, char *in, char *out,
                     char *scratch);

/* Tells the plan cache that the schedule runs again. */
void tk_reuse_plans(tensork_context *ctx, const tk_schedule *schedule);

#endif

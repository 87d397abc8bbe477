/* Runs a problem: gets its schedule and its scratch, and then cannot fail. */
#include "core/parallel.h"
#include "fft/mirror.h"
#include "fft/schedule.h"
#include "strided/move.h"

#include <inttypes.h>

/* No line this long fits in memory, and below it no size computed from a length overflows. */
static const int64_t longest_line = INT64_C(1) << 40;

typedef struct stage_job {
    const tensork_context *ctx;
    const tk_schedule *schedule;
    const tk_stage *stage;
    char *arrays[TK_FFT_ARRAYS];
    char *memory;
} stage_job;

static void run_passes(const stage_job *job, const tk_pass *passes, char *const *arrays,
                       char *memory, tk_lookahead *ahead) {
    for (int32_t pass = job->stage->begin; pass < job->stage->end; pass++)
        tk_pass_run(job->ctx, &passes[pass], arrays[tk_target_of(job->schedule, pass)],
                    arrays[tk_source_of(pass)], memory, ahead);
}

static tk_region region_of(const stage_job *job, const tk_cursor *chunk, int array, int64_t bytes) {
    return (tk_region){(uintptr_t)(job->arrays[array] + chunk->offset[array]), 1, 0, bytes};
}

static void run_chunks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const stage_job *job = arg;
    const tk_schedule *schedule = job->schedule;
    const tk_stage *stage = job->stage;
    tk_cursor chunk;
    tk_cursor_start(&chunk, &stage->chunks, 0, begin);
    tk_lookahead ahead = tk_idle_lookahead();
    for (; begin < end; begin++) {
        char *arrays[TK_FFT_ARRAYS];
        for (int array = 0; array < TK_FFT_ARRAYS; array++) {
            const bool is_private = array == TK_FFT_WORK && schedule->private_work_bytes > 0;
            arrays[array] = job->arrays[array] + (is_private ? worker * schedule->private_work_bytes
                                                             : chunk.offset[array]);
        }
        const bool is_short =
            stage->has_short_chunk && chunk.index[0] + 1 == stage->chunks.axes[0].length;
        (void)tk_cursor_next(&chunk);
        if (stage->chunk_bytes[0] > 0)
            tk_aim(&ahead,
                   region_of(job, &chunk, tk_source_of(stage->begin), stage->chunk_bytes[0]),
                   region_of(job, &chunk, tk_target_of(schedule, stage->end - 1),
                             stage->chunk_bytes[1]));
        run_passes(job, is_short ? schedule->short_passes : schedule->passes, arrays,
                   job->memory + worker * stage->worker_bytes, &ahead);
    }
}

static tensork_status run_stages(tensork_context *ctx, const tk_fft_problem *problem,
                                 const tk_array *in, const tk_array *out) {
    const tk_schedule *schedule = NULL;
    TK_TRY(tk_schedule_get(ctx, problem, in, out, &schedule));
    char *scratch = tk_scratch(ctx, schedule->work_bytes + schedule->pass_bytes);
    if (!scratch)
        return TENSORK_ERR_MEMORY;
    stage_job job = {ctx,
                     schedule,
                     schedule->stages,
                     {in->first, schedule->work_bytes > 0 ? scratch : out->first, out->first},
                     scratch + schedule->work_bytes};
    for (; job.stage < schedule->stages + schedule->stage_count; job.stage++) {
        tk_lookahead ahead = tk_idle_lookahead();
        if (job.stage->chunks.rank == 0)
            run_passes(&job, schedule->passes, job.arrays, job.memory, &ahead);
        else
            tk_parallel_for(ctx, job.stage->workers, tk_nest_count(&job.stage->chunks, 0),
                            run_chunks, &job);
    }
    return TENSORK_OK;
}

/* Half of a real signal's spectrum is computed, and the rest is its exact mirror image. */
static tensork_status run_two_sided(tensork_context *ctx, const tk_fft_problem *problem,
                                    const tk_array *in, const tk_array *out) {
    tk_fft_problem one_sided = *problem;
    tk_fft_axis *halved = &one_sided.axes[problem->naxes - 1];
    one_sided.is_two_sided = false;
    halved->out_length = halved->length / 2 + 1;
    TK_TRY(run_stages(ctx, &one_sided, in, out));
    tk_mirror_spectrum(ctx, problem, out);
    return TENSORK_OK;
}

/* A gradient is zero wherever the forward transform cropped its input. */
static void zero_the_margins(const tensork_context *ctx, const tk_fft_problem *problem,
                             const tk_array *out) {
    for (const tk_fft_axis *axis = problem->axes; axis < problem->axes + problem->naxes; axis++) {
        if (axis->out_length == out->dims[axis->axis])
            continue;
        int64_t dims[TENSORK_MAX_RANK];
        memcpy(dims, out->dims, (size_t)out->rank * sizeof *dims);
        dims[axis->axis] -= axis->out_length;
        tk_array margin = *out;
        margin.first += axis->out_length * tk_step(out, axis->axis);
        margin.dims = dims;
        tk_fill(ctx, &margin, 0);
    }
}

tensork_status tk_fft_run(tensork_context *ctx, const tk_fft_problem *problem, const tk_array *in,
                          const tk_array *out) {
    if (tk_count(in->rank, in->dims) == 0 || tk_count(out->rank, out->dims) == 0) {
        tk_fill(ctx, out, 0);
        return TENSORK_OK;
    }
    for (int32_t i = 0; i < problem->naxes; i++)
        if (problem->axes[i].length > longest_line)
            return TK_FAIL(TENSORK_ERR_MEMORY, ctx->function,
                           "cannot allocate a line of %" PRId64 " elements",
                           problem->axes[i].length);
    const tensork_status status = problem->kind == TENSORK_FFT_R2C && problem->is_two_sided
                                      ? run_two_sided(ctx, problem, in, out)
                                      : run_stages(ctx, problem, in, out);
    if (status == TENSORK_OK)
        zero_the_margins(ctx, problem, out);
    tk_plans_enforce_bounds(ctx);
    return status;
}

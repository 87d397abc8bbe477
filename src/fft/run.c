/* Runs a problem: gets its schedule and its scratch, and then cannot fail. */
#include "fft/run.h"

#include "call/submit.h"
#include "core/parallel.h"
#include "fft/mirror.h"
#include "fft/schedule.h"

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

void tk_run_schedule(const tensork_context *ctx, const tk_schedule *schedule, char *in, char *out,
                     char *scratch) {
    stage_job job = {ctx,
                     schedule,
                     schedule->stages,
                     {in, schedule->work_bytes > 0 ? scratch : out, out},
                     scratch + schedule->work_bytes};
    for (; job.stage < schedule->stages + schedule->stage_count; job.stage++) {
        tk_lookahead ahead = tk_idle_lookahead();
        if (job.stage->chunks.rank == 0)
            run_passes(&job, schedule->passes, job.arrays, job.memory, &ahead);
        else
            tk_parallel_for(ctx, job.stage->workers, tk_nest_count(&job.stage->chunks, 0),
                            run_chunks, &job);
    }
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

struct tk_fft_plan {
    tk_fft_problem problem;
    bool mirrors; /* half of a real signal's spectrum is computed, and the rest is its image */
    bool has_margins;
    tk_schedule schedule; /* last, since more follows it */
};

static int64_t plan_bytes(const tk_fft_problem *problem) {
    return (int64_t)offsetof(tk_fft_plan, schedule) + tk_schedule_bytes(problem->naxes);
}

void tk_fft_run(const tensork_context *ctx, const tk_fft_plan *plan, char *in, const tk_array *out,
                char *scratch) {
    tk_run_schedule(ctx, &plan->schedule, in, out->first, scratch);
    if (plan->mirrors)
        tk_mirror_spectrum(ctx, &plan->problem, out);
    if (plan->has_margins)
        zero_the_margins(ctx, &plan->problem, out);
}

static tensork_status run_plan(tk_frame *frame, const void *arg) {
    const tk_fft_plan *plan = arg;
    tensork_context *ctx = frame->ctx;
    if (frame->is_repeat)
        tk_reuse_plans(ctx, &plan->schedule);
    char *scratch = tk_scratch(ctx, tk_schedule_scratch_bytes(&plan->schedule));
    if (!scratch)
        return TENSORK_ERR_MEMORY;
    const tensork_tensor *y = frame->request->operands[1].tensor;
    tk_fft_run(ctx, plan, frame->firsts[0],
               &(tk_array){frame->firsts[1], y->dims, y->strides, y->rank, y->dtype}, scratch);
    return TENSORK_OK;
}

static tensork_status make_plan(tensork_context *ctx, tk_fft_plan *plan,
                                const tk_fft_problem *problem, const tk_array *in,
                                const tk_array *out) {
    if (!plan)
        return TENSORK_ERR_MEMORY;
    plan->problem = *problem;
    plan->mirrors = problem->kind == TENSORK_FFT_R2C && problem->is_two_sided;
    plan->has_margins = false;
    for (const tk_fft_axis *axis = problem->axes; axis < problem->axes + problem->naxes; axis++)
        plan->has_margins |= axis->out_length < out->dims[axis->axis];
    tk_fft_problem computed = *problem;
    if (plan->mirrors) {
        tk_fft_axis *halved = &computed.axes[problem->naxes - 1];
        computed.is_two_sided = false;
        halved->out_length = halved->length / 2 + 1;
    }
    return tk_plan_schedule(ctx, &plan->schedule, &computed, in, out, INT32_MAX);
}

tensork_status tk_fft_prepare(tensork_context *ctx, const tk_fft_problem *problem,
                              const tk_array *in, const tk_array *out, const tk_fft_plan **result,
                              int64_t *scratch_bytes) {
    tk_fft_plan *plan = tk_scratch(ctx, plan_bytes(problem));
    TK_TRY(make_plan(ctx, plan, problem, in, out));
    *result = plan;
    *scratch_bytes = tk_schedule_scratch_bytes(&plan->schedule);
    return TENSORK_OK;
}

static tensork_status run_on_host(tk_call *call, const tk_fft_problem *problem) {
    tk_fft_plan *plan = tk_new_plan(call, plan_bytes(problem));
    TK_TRY(make_plan(call->ctx, plan, problem, &call->arrays[0], &call->arrays[1]));
    return tk_run_new_plan(call, run_plan, plan, (char *)plan + plan_bytes(problem));
}

tensork_status tk_fft_plan_and_run(tk_call *call, const tk_fft_problem *problem) {
    tensork_context *ctx = call->ctx;
    if (call->extents[0].count == 0 || call->extents[1].count == 0)
        return tk_submit_fill(ctx, &call->arrays[1], 0);
    return ctx->device ? ctx->device->backend->fft(ctx, problem, &call->arrays[0], &call->arrays[1])
                       : run_on_host(call, problem);
}

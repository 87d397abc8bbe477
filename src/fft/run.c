/* Runs a schedule. */
#include "fft/schedule.h"

typedef struct phase_job {
    const tk_machine *machine;
    const tk_schedule *schedule;
    const tk_phase *phase;
    char *arrays[TK_FFT_ARRAYS];
    char *memory;
} phase_job;

static void run_passes(const phase_job *job, const tk_pass *pass, char *const *arrays, char *memory,
                       tk_lookahead *ahead) {
    for (; pass; pass = pass->next)
        tk_pass_run(job->machine, pass, arrays[pass->target], arrays[pass->source], memory, ahead);
}

static tk_region region_of(const phase_job *job, const tk_cursor *chunk, int array, int64_t bytes) {
    return (tk_region){(uintptr_t)job->arrays[array] + (uintptr_t)chunk->offset[array], 1, 0,
                       bytes};
}

static void run_chunks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const phase_job *job = arg;
    const tk_schedule *schedule = job->schedule;
    const tk_phase *phase = job->phase;
    tk_cursor chunk;
    tk_cursor_start(&chunk, &phase->chunks, 0, begin);
    tk_lookahead ahead = tk_idle_lookahead();
    for (; begin < end; begin++) {
        char *arrays[] = {job->arrays[TK_FFT_IN] + chunk.offset[TK_FFT_IN],
                          job->arrays[TK_FFT_WORK],
                          job->arrays[TK_FFT_OUT] + chunk.offset[TK_FFT_OUT]};
        if (schedule->work_bytes > 0)
            arrays[TK_FFT_WORK] += schedule->private_work_bytes > 0
                                       ? worker * schedule->private_work_bytes
                                       : chunk.offset[TK_FFT_WORK];
        const bool is_short =
            phase->short_passes && chunk.index[0] + 1 == phase->chunks.axes[0].length;
        (void)tk_cursor_next(&chunk);
        if (phase->chunk_bytes[0] > 0)
            tk_aim(&ahead, region_of(job, &chunk, phase->source, phase->chunk_bytes[0]),
                   region_of(job, &chunk, phase->target, phase->chunk_bytes[1]));
        run_passes(job, is_short ? phase->short_passes : phase->passes, arrays,
                   job->memory + worker * phase->worker_bytes, &ahead);
    }
}

void tk_run_schedule(const tk_machine *machine, const tk_schedule *schedule, char *in, char *out,
                     char *scratch) {
    phase_job job = {
        machine, schedule, schedule->phases, {in, scratch, out}, scratch + schedule->work_bytes};
    for (; job.phase; job.phase = job.phase->next) {
        tk_lookahead ahead = tk_idle_lookahead();
        if (job.phase->chunks.rank == 0)
            run_passes(&job, job.phase->passes, job.arrays, job.memory, &ahead);
        else
            tk_parallel_for(machine, job.phase->workers, tk_nest_count(&job.phase->chunks, 0),
                            run_chunks, &job);
    }
}

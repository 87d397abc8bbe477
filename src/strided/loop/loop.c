/* Runs a planned loop, a slab at a time. */
#include "core/parallel.h"
#include "strided/loop/parts.h"

enum { LONG_RUN_BYTES = 4 * TK_KIB };

typedef struct loop_job {
    const tk_simd *simd;
    const tk_loop_plan *plan;
    const double *scalars;
    uint32_t streams;
    char *sums;
    char *first[TK_MAX_OPERANDS]; /* where the nest's walk starts */
} loop_job;

/* 4K aliasing: a load waits for a streaming store to the same offset in another page. With several
 * outputs, and one just ahead of an input, that costs more than streaming saves. Kernels hold back
 * two vectors of stores, which is enough if they are the widest. */
static bool loads_would_wait(const loop_job *job, int32_t input, int32_t output) {
    const tk_loop_operand *in = &job->plan->operands[input], *out = &job->plan->operands[output];
    const uintptr_t lead = ((uintptr_t)job->first[output] - (uintptr_t)job->first[input]) % TK_PAGE;
    return job->plan->count > job->plan->inputs + 1 && in->route == TK_DIRECT && !in->repeats &&
           out->route == TK_DIRECT && lead > 0 && lead <= 2 * TK_CACHE_LINE &&
           job->simd->vector_bytes < TK_CACHE_LINE;
}

/* Streaming loses where the output is in the cache anyway because it is also an input, and where
 * the kernel would often mix streaming and ordinary stores in one cache line. */
static bool should_stream(const loop_job *job, int32_t operand) {
    const tk_loop_plan *plan = job->plan;
    for (int32_t i = 0; i < plan->inputs; i++)
        if (job->first[i] == job->first[operand] || loads_would_wait(job, i, operand))
            return false;
    const int64_t run_bytes = plan->block_columns * tk_width(plan->operands[operand].dtype);
    const int64_t misalignment =
        tk_misalignment(job->first[operand]) |
        (plan->is_joined ? 0 : (run_bytes | plan->nest.axes[1].step[operand]) % TK_CACHE_LINE);
    return plan->operands[operand].route == TK_STAGED || misalignment == 0 ||
           run_bytes >= LONG_RUN_BYTES;
}

static tk_sum_copy copy_of(const loop_job *job, int32_t operand, int64_t slab, int32_t worker) {
    const tk_loop_plan *plan = job->plan;
    const tk_sum *sum = &plan->sums[operand - plan->inputs];
    const tk_axis *axis = &plan->nest.axes[plan->slab_axis];
    const int64_t start = sum->is_local ? slab * plan->slab_length : 0;
    return (tk_sum_copy){.simd = job->simd,
                         .plan = plan,
                         .operand = operand,
                         .accumulators = job->sums + sum->copies_at +
                                         (sum->is_local ? worker : slab) * sum->copy_bytes,
                         .output = job->first[operand] + start * axis->step[operand],
                         .length = sum->is_local ? tk_min(plan->slab_length, axis->length - start)
                                                 : axis->length};
}

static void run_slab(const loop_job *job, int64_t index, int32_t worker) {
    const tk_loop_plan *plan = job->plan;
    const int64_t start = index * plan->slab_length;
    tk_slab slab;
    slab.simd = job->simd;
    slab.plan = plan;
    slab.scalars = job->scalars;
    slab.streams = job->streams;
    memcpy(&slab.nest, &plan->nest, (size_t)(tk_nest_end(&plan->nest) - (const char *)&plan->nest));
    tk_axis *cut = &slab.nest.axes[plan->slab_axis];
    cut->length = tk_min(plan->slab_length, cut->length - start);
    slab.position =
        plan->has_positions ? plan->nest.origin[TK_POSITIONS] + start * cut->step[TK_POSITIONS] : 0;
    for (int32_t i = 0; i < plan->count; i++) {
        slab.first[i] = job->first[i] ? job->first[i] + start * cut->step[i] : NULL;
        if (plan->operands[i].route != TK_SUMMED)
            continue;
        const tk_sum *sum = &plan->sums[i - plan->inputs];
        const tk_sum_copy copy = copy_of(job, i, index, worker);
        tk_sum_start(&copy, sum->is_local || index == 0);
        for (int32_t axis = 0; axis < slab.nest.rank; axis++)
            slab.nest.axes[axis].step[i] = sum->step[axis];
        slab.first[i] =
            copy.accumulators + sum->origin + (sum->is_local ? 0 : start * cut->step[i]);
    }
    (plan->lane_sums ? tk_walk_lane_sums : tk_walk_blocks)(&slab);
    for (int32_t i = plan->inputs; i < plan->count; i++) {
        if (plan->operands[i].route == TK_SUMMED && plan->sums[i - plan->inputs].is_local) {
            const tk_sum_copy copy = copy_of(job, i, index, worker);
            tk_sum_finish(&copy);
        }
    }
}

static void run_slabs(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const loop_job *job = arg;
    for (int64_t index = begin; index < end; index++)
        run_slab(job, index, worker);
    if (job->streams)
        job->simd->move->fence();
}

static void finish_shared_sum(const loop_job *job, int32_t operand) {
    const tk_sum *sum = &job->plan->sums[operand - job->plan->inputs];
    const tk_sum_copy first = copy_of(job, operand, 0, 0);
    const int64_t count = sum->error_offset / 8;
    for (int64_t slab = 1; slab < job->plan->slabs; slab++)
        job->plan->reducer.merge(
            &job->plan->reducer, (tk_accumulators){(double *)first.accumulators, count},
            (tk_accumulators){(double *)(first.accumulators + slab * sum->copy_bytes), count},
            count);
    tk_sum_finish(&first);
}

void tk_run_loop(const tk_machine *machine, const tk_loop_plan *plan, char *const *firsts,
                 const double scalars[2], char *scratch) {
    loop_job job = {.simd = machine->simd, .plan = plan, .scalars = scalars, .sums = scratch};
    for (int32_t i = 0; i < plan->count; i++) {
        if (plan->operands[i].route != TK_ABSENT)
            job.first[i] = firsts[i] + plan->nest.origin[i];
        if (plan->operands[i].may_stream && should_stream(&job, i))
            job.streams |= 1U << i;
    }
    tk_parallel_for(machine, plan->workers, plan->slabs, run_slabs, &job);
    for (int32_t i = plan->inputs; i < plan->count; i++)
        if (plan->operands[i].route == TK_SUMMED && !plan->sums[i - plan->inputs].is_local)
            finish_shared_sum(&job, i);
}

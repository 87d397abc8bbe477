/* Plans a loop and runs its slabs. Where there are sums, the slabs and blocks depend on shapes and
 * strides alone, so neither the thread count nor the ISA changes the order of additions. */
#include "core/parallel.h"
#include "strided/loop_plan.h"
#include "strided/plane.h"

enum {
    SHORTEST_RUN = 32,         /* reals; a shorter innermost axis is joined with the next */
    BUFFER_BYTES = 4 * TK_KIB, /* for one operand, unless a transposed one needs a taller block */
    TRANSPOSED_ROWS = 32,
    SLAB_ELEMENTS = 32 * TK_KIB,
    ENOUGH_SLABS = 16,
    NARROWEST_SLAB = 1024 /* along the innermost axis */
};

static bool is_output(const tk_loop *loop, int32_t operand) {
    return operand >= loop->inputs;
}

/* ---- Axes ---- */

static bool moves_along_every_axis(const tk_nest *nest, int32_t operand) {
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[operand] == 0 && nest->axes[axis].length > 1)
            return false;
    return true;
}

static bool is_summed(const tk_loop_plan *plan, int32_t operand) {
    const tk_loop *loop = plan->loop;
    return is_output(loop, operand) &&
           (loop->formula >= TK_DOT || !moves_along_every_axis(&plan->nest, operand));
}

/* The operand whose memory order the walk follows: a full-size output, or else such an input. */
static int32_t lead_operand(const tk_loop_plan *plan) {
    for (int32_t i = plan->loop->count - 1; i > 0; i--)
        if (plan->loop->arrays[i] && moves_along_every_axis(&plan->nest, i) && !is_summed(plan, i))
            return i;
    return 0;
}

/* Returns whether some operand runs down the rows instead of along them. */
static bool arrange_axes(tk_loop_plan *plan) {
    const tk_loop *loop = plan->loop;
    tk_nest *nest = &plan->nest;
    tk_nest_init(nest, loop->shape->rank, loop->shape->dims, loop->count, loop->arrays);
    tk_nest_simplify(nest, lead_operand(plan));
    if (nest->rank == 0)
        tk_nest_insert_axis(nest, TK_COLUMNS);
    if (nest->axes[TK_COLUMNS].length >= SHORTEST_RUN >> loop->is_complex)
        tk_nest_insert_axis(nest, TK_LINES);
    while (nest->rank < TK_BLOCK_RANK)
        tk_nest_insert_axis(nest, nest->rank);

    for (int32_t i = 0; i < loop->count && nest->axes[TK_LINES].length == 1; i++) {
        const int32_t fastest = tk_nest_fastest_axis(nest, i, 0);
        if (fastest >= TK_ROWS && nest->axes[TK_COLUMNS].step[i] != 0 && !is_summed(plan, i)) {
            tk_nest_move_axis(nest, fastest, TK_ROWS);
            return true;
        }
    }
    return false;
}

/* ---- Operands ---- */

static bool is_one_run(const tk_nest *nest, int32_t operand, int64_t width) {
    const tk_axis *columns = &nest->axes[TK_COLUMNS], *lines = &nest->axes[TK_LINES];
    return (columns->length == 1 || columns->step[operand] == width) &&
           (lines->length == 1 || lines->step[operand] == columns->length * width);
}

static tk_route route_of(const tk_loop_plan *plan, int32_t operand) {
    const tk_loop *loop = plan->loop;
    const tk_array *array = loop->arrays[operand];
    const tensork_dtype working = tk_working_dtype(loop);
    if (!array)
        return TK_ABSENT;
    if (is_summed(plan, operand))
        return TK_SUMMED;
    if (plan->repeats[operand]) {
        const bool fills_both_parts = loop->both_parts >> operand & 1;
        const tensork_dtype native = fills_both_parts ? tk_part_dtype(working) : working;
        return array->dtype == native ? TK_DIRECT : TK_STAGED;
    }
    const bool is_native = array->dtype == working || array->dtype == plan->half_dtype;
    const bool is_run = is_one_run(&plan->nest, operand, tk_width(array->dtype));
    return is_native && is_run ? TK_DIRECT : TK_STAGED;
}

/* Streaming loses where the output is in the cache anyway because it is also an input, and where
 * the kernel would often mix streaming and ordinary stores in one cache line. */
static bool should_stream(const tk_loop_plan *plan, int32_t operand) {
    const tk_loop *loop = plan->loop;
    const tk_nest *nest = &plan->nest;
    const int64_t width = tk_width(loop->arrays[operand]->dtype);
    if (tk_nest_count(nest, 0) < TK_STREAMING_BYTES / width)
        return false;
    for (int32_t i = 0; i < loop->inputs; i++)
        if (nest->first[i] == nest->first[operand])
            return false;
    const int64_t run_bytes = nest->axes[TK_COLUMNS].length * nest->axes[TK_LINES].length * width;
    const bool is_aligned = tk_gap_to_alignment(nest->first[operand], TK_CACHE_LINE) == 0 &&
                            (run_bytes | nest->axes[TK_ROWS].step[operand]) % TK_CACHE_LINE == 0;
    return plan->routes[operand] == TK_STAGED || is_aligned || run_bytes >= BUFFER_BYTES;
}

static tensork_dtype first_half_dtype(const tk_loop *loop) {
    if (tk_working_dtype(loop) != TENSORK_FLOAT32 || loop->formula >= TK_DOT)
        return 0;
    for (int32_t i = 0; i < loop->count; i++)
        if (loop->arrays[i] && loop->arrays[i]->dtype != TENSORK_FLOAT32)
            return loop->arrays[i]->dtype;
    return 0;
}

static void route_operands(tk_loop_plan *plan) {
    const tk_loop *loop = plan->loop;
    plan->half_dtype = first_half_dtype(loop);
    for (int32_t i = 0; i < loop->count; i++) {
        plan->repeats[i] =
            !is_output(loop, i) && loop->formula < TK_DOT && is_one_run(&plan->nest, i, 0);
        plan->routes[i] = route_of(plan, i);
        const bool is_written =
            is_output(loop, i) && (plan->routes[i] == TK_DIRECT || plan->routes[i] == TK_STAGED);
        plan->streams[i] = is_written && should_stream(plan, i);
    }
}

/* ---- Blocks ---- */

static void size_blocks(tk_loop_plan *plan, bool is_transposed) {
    const tk_loop *loop = plan->loop;
    const tk_axis *axes = plan->nest.axes;
    int64_t buffers = 0;
    bool holds_runs = false, holds_rows = false;
    for (int32_t i = 0; i < loop->count; i++) {
        if (tk_needs_buffer(plan, i)) {
            buffers++;
            holds_runs |= !plan->repeats[i];
            holds_rows |= is_output(loop, i) || axes[TK_ROWS].step[i] != 0;
        }
    }
    plan->buffer_bytes = BUFFER_BYTES;
    if (is_transposed && buffers <= 4)
        plan->buffer_bytes = TK_BUFFER_POOL_BYTES / (buffers <= 2 ? 2 : 4);

    int64_t room = plan->buffer_bytes / tk_width(tk_working_dtype(loop));
    const int64_t reserved_rows = is_transposed ? tk_min(axes[TK_ROWS].length, TRANSPOSED_ROWS) : 1;
    for (int32_t axis = 0; axis < TK_BLOCK_RANK; axis++) {
        plan->block[axis] = axes[axis].length;
        if (axis == TK_ROWS ? holds_rows : holds_runs) {
            int64_t fitting = axis == TK_COLUMNS ? room / reserved_rows : room;
            if (axis != TK_ROWS && fitting > 16)
                fitting -= fitting % 16; /* keeps later blocks as aligned as the first */
            plan->block[axis] = tk_min(axes[axis].length, fitting);
            room /= plan->block[axis];
        }
    }
}

/* ---- Slabs ---- */

/* The slab length for cutting one axis. Sums that the cut does not separate need a copy for each
 * slab, and the copies must stay small beside the work. */
static int64_t slab_length_along(const tk_loop_plan *plan, int32_t axis, bool is_transposed) {
    const int64_t total = tk_nest_count(&plan->nest, 0), length = plan->nest.axes[axis].length;
    int64_t slabs = total / SLAB_ELEMENTS;
    for (int32_t i = plan->loop->inputs; i < plan->loop->count; i++) {
        if (plan->routes[i] != TK_SUMMED)
            continue;
        const tk_sum sum = tk_sum_layout(plan, i, axis, length);
        const int64_t terms_per_sum = total / (sum.error_offset / 8);
        if (!sum.is_local)
            slabs = tk_min(slabs, tk_max(terms_per_sum / 256, tk_min(terms_per_sum / 16, 8)));
    }
    const bool is_within_blocks = axis == TK_LINES || (axis == TK_ROWS && is_transposed);
    int64_t granule = is_within_blocks ? TRANSPOSED_ROWS : 1;
    if (axis == TK_COLUMNS)
        granule = NARROWEST_SLAB;
    return tk_min(tk_ceil_div(tk_ceil_div(length, tk_max(slabs, 1)), granule) * granule, length);
}

/* Prefers outer axes, which leave the longest runs. */
static void cut_slabs(tk_loop_plan *plan, bool is_transposed, bool needs_cutting) {
    const tk_nest *nest = &plan->nest;
    plan->split_axis = nest->rank - 1;
    plan->slab_length = nest->axes[plan->split_axis].length;
    plan->slabs = 1;
    if (!needs_cutting || tk_nest_count(nest, 0) / SLAB_ELEMENTS < 2)
        return;
    for (int32_t axis = nest->rank - 1; axis >= 0 && plan->slabs < ENOUGH_SLABS; axis--) {
        const int64_t length = slab_length_along(plan, axis, is_transposed);
        const int64_t slabs = tk_ceil_div(nest->axes[axis].length, length);
        if (slabs > plan->slabs) {
            plan->split_axis = axis;
            plan->slab_length = length;
            plan->slabs = slabs;
        }
    }
}

static char *copy_of(const tk_sum *sum, int64_t slab, int32_t worker) {
    return sum->copies + (sum->is_local ? worker : slab) * sum->copy_bytes;
}

static void run_slab(const tk_loop_plan *plan, int64_t index, int32_t worker) {
    const tk_loop *loop = plan->loop;
    const int64_t start = index * plan->slab_length;
    tk_nest part = plan->nest;
    tk_axis *split = &part.axes[plan->split_axis];
    split->length = tk_min(plan->slab_length, split->length - start);
    for (int32_t i = 0; i < loop->count; i++)
        if (loop->arrays[i])
            part.first[i] += start * split->step[i];

    tk_nest slab = part;
    for (int32_t i = loop->inputs; i < loop->count; i++) {
        if (plan->routes[i] != TK_SUMMED)
            continue;
        const tk_sum *sum = &plan->sums[i];
        char *copy = copy_of(sum, index, worker);
        tk_sum_start(plan, i, sum->is_local ? &part : &plan->nest, copy,
                     sum->is_local || index == 0);
        slab.first[i] =
            copy + sum->origin + (sum->is_local ? 0 : start * sum->step[plan->split_axis]);
        for (int32_t axis = 0; axis < slab.rank; axis++)
            slab.axes[axis].step[i] = sum->step[axis];
    }
    tk_walk_blocks(plan, &slab);
    for (int32_t i = loop->inputs; i < loop->count; i++)
        if (plan->routes[i] == TK_SUMMED && plan->sums[i].is_local)
            tk_sum_finish(plan, i, &part, copy_of(&plan->sums[i], index, worker));
}

static void run_slabs(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const tk_loop_plan *plan = arg;
    for (int64_t index = begin; index < end; index++)
        run_slab(plan, index, worker);
    plan->simd->move->fence();
}

static tensork_status allocate_sums(tensork_context *ctx, tk_loop_plan *plan, int32_t workers) {
    for (int32_t i = plan->loop->inputs; i < plan->loop->count; i++) {
        if (plan->routes[i] != TK_SUMMED)
            continue;
        tk_sum *sum = &plan->sums[i];
        *sum = tk_sum_layout(plan, i, plan->split_axis, plan->slab_length);
        sum->copies = tk_scratch(
            ctx, tk_size_mul(sum->copy_bytes,
                             sum->is_local ? tk_min(workers, plan->slabs) : plan->slabs));
        if (!sum->copies)
            return TENSORK_ERR_MEMORY;
    }
    return TENSORK_OK;
}

static void finish_shared_sums(const tk_loop_plan *plan) {
    for (int32_t i = plan->loop->inputs; i < plan->loop->count; i++) {
        const tk_sum *sum = &plan->sums[i];
        if (plan->routes[i] != TK_SUMMED || sum->is_local)
            continue;
        for (int64_t slab = 1; slab < plan->slabs; slab++)
            tk_sum_merge(sum, sum->copies, copy_of(sum, slab, 0));
        tk_sum_finish(plan, i, &plan->nest, sum->copies);
    }
}

tensork_status tk_loop_run(tensork_context *ctx, const tk_loop *loop) {
    tk_loop_plan plan;
    plan.loop = loop;
    plan.simd = ctx->simd;
    const bool is_transposed = arrange_axes(&plan);
    route_operands(&plan);
    size_blocks(&plan, is_transposed);

    const int32_t workers = tk_workers_for(
        ctx, tk_size_mul(tk_nest_count(&plan.nest, 0), tk_width(tk_working_dtype(loop))));
    bool needs_cutting = workers > 1;
    for (int32_t i = loop->inputs; i < loop->count; i++)
        needs_cutting |= plan.routes[i] == TK_SUMMED;
    cut_slabs(&plan, is_transposed, needs_cutting);

    TK_TRY(allocate_sums(ctx, &plan, workers));
    tk_parallel_for(ctx, workers, plan.slabs, run_slabs, &plan);
    finish_shared_sums(&plan);
    return TENSORK_OK;
}

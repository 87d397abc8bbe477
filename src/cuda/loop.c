/* Runs a loop on the device. With no sums that is one launch. Each summed output takes a launch
 * that folds its terms into partial sums, and a few small ones that merge those. How a sum is cut
 * depends on shapes and strides alone, so its bits are the same on every run and every GPU. */
#include "cuda/walk.h"

enum {
    INPUTS = TK_INPUT_PORTS,
    PORTS = INPUTS + TK_OUTPUT_PORTS,
    ENOUGH_THREADS = 1 << 18,
    FEWEST_TERMS = 16,    /* for a thread */
    ADJACENT_THREADS = 8, /* fill a sector of memory */
    MERGED_AT_ONCE = 32
};

/* The loop, with its inputs and outputs moved to fixed ports. */
typedef struct device_loop {
    const tk_gpu *gpu;
    const tk_loop *loop;
    bool is_double, is_function, only_sums;
    const tk_array *arrays[PORTS];
    tk_nest nest;
    tk_loop_job job;
} device_loop;

/* ---- Describing ---- */

static bool is_summed(const device_loop *d, int32_t port) {
    return d->arrays[port] && (d->only_sums || !tk_moves_along_every_axis(&d->nest, port));
}

static int32_t port_of(const tk_loop *loop, int32_t operand) {
    return operand < loop->inputs ? operand : INPUTS + operand - loop->inputs;
}

static void describe_nest(device_loop *d) {
    const tk_loop *loop = d->loop;
    d->arrays[TK_PLACE_PORT] = loop->places;
    for (int32_t i = 0; i < loop->count; i++)
        d->arrays[port_of(loop, i)] = loop->arrays[i];
    tk_core()->nest_init(&d->nest, loop->shape->rank, loop->shape->dims, PORTS, d->arrays);
    int32_t lead = d->only_sums ? 0 : PORTS - 1;
    while (lead > 0 && !tk_moves_along_every_axis(&d->nest, lead))
        lead--;
    tk_core()->nest_simplify(&d->nest, lead);
}

static void describe_job(device_loop *d, const double scalars[2]) {
    const tk_loop *loop = d->loop;
    tk_loop_job *job = &d->job;
    const bool is_dot = loop->formula == TK_DOT;
    job->formula = (int32_t)(is_dot ? TK_MUL : loop->formula);
    job->function = loop->function;
    job->is_by_parts = loop->is_complex && loop->formula == TK_FUNCTION;
    job->wants_second = d->arrays[INPUTS + 1] != NULL;
    job->scalars[0] = scalars[0];
    job->scalars[1] = scalars[1];
    job->place = d->nest.origin[TK_PLACE_PORT];
    for (int32_t i = 0; i < loop->count; i++) {
        const tk_array *array = loop->arrays[i];
        if (!array)
            continue;
        tk_port *port = &job->ports[port_of(loop, i)];
        *port = tk_port_at(array->first + d->nest.origin[port_of(loop, i)], array->dtype);
        port->both_parts =
            loop->is_complex && !port->is_complex && (is_dot || (loop->both_parts >> i & 1));
        if (i < loop->inputs && (loop->on_host >> i & 1)) {
            port->constant = tk_is_double(array->dtype) ? *(const double *)array->first
                                                        : *(const float *)array->first;
            port->first = NULL;
        }
    }
}

/* ---- An output that overlaps itself ---- */

static tensork_status overlap_add(const tk_gpu *gpu, const tk_array *dst, const tk_array *src) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, src);
    tk_overlap_job job = {.dst = tk_port_at(dst->first + nest.origin[TK_DST], dst->dtype),
                          .src = tk_port_at(src->first + nest.origin[TK_SRC], src->dtype)};
    tk_walk_start(&job.walk);
    int64_t reach = 0;
    for (int32_t placed = 0; placed < nest.rank; placed++) {
        tk_axis *axis = &nest.axes[placed];
        for (int32_t other = placed + 1; other < nest.rank; other++)
            if (nest.axes[other].step[TK_DST] < axis->step[TK_DST])
                tk_core()->nest_move_axis(&nest, other, placed);
        axis->step[TK_INNER_REACH] = reach;
        reach += (axis->length - 1) * axis->step[TK_DST];
        job.unit = tk_gcd(job.unit, axis->step[TK_DST]);
        tk_walk_append(&job.walk, axis);
    }
    job.walk.threads = reach / tk_max(job.unit, 1) + 1;
    return tk_gpu_launch(gpu, TK_KERNEL_OVERLAP_ADD, job.walk.threads, &job);
}

/* ---- Sums ---- */

/* Splits the nest into the axes of an output's results and those of their terms. */
static void describe_fold(device_loop *d, int32_t port) {
    const tk_nest *nest = &d->nest;
    tk_loop_job *job = &d->job;
    tk_walk_start(&job->walk);
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[port] != 0)
            tk_walk_append(&job->walk, &nest->axes[axis]);
    job->result_rank = job->walk.rank;
    const int64_t results = job->walk.threads;
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[port] == 0)
            tk_walk_append(&job->walk, &nest->axes[axis]);
    job->terms = job->walk.threads / results;
    job->folded_output = port - INPUTS;
    job->has_adjacent_terms = nest->rank > 0 && nest->axes[0].step[port] == 0;
    const int64_t wanted =
        tk_max(ENOUGH_THREADS / results, job->has_adjacent_terms ? ADJACENT_THREADS : 1);
    const tk_reducer *reducer = d->loop->reducer;
    job->sums = (tk_partials){.results = results,
                              .partials = tk_clamp(job->terms / FEWEST_TERMS, 1, wanted),
                              .op = reducer && reducer->op ? reducer->op : TENSORK_OP_SUM};
}

static tensork_status finish_sum(device_loop *d, int32_t port, tk_port out,
                                 tk_accumulator *accumulators) {
    describe_fold(d, port);
    const tk_reducer *reducer = d->loop->reducer;
    tk_merge_job job = {.sums = d->job.sums,
                        .out = out,
                        .divisor = reducer ? reducer->divisor : 1,
                        .adds_to_output = d->loop->formula == TK_IDENTITY && !reducer};
    job.sums.accumulators = accumulators;
    tk_walk_start(&job.walk);
    for (const tk_walk_axis *axis = d->job.walk.axes; axis < d->job.walk.axes + d->job.result_rank;
         axis++)
        tk_walk_append(&job.walk, &(tk_axis){axis->length, {axis->step[port]}});
    for (; job.sums.partials > MERGED_AT_ONCE; job.sums.partials = job.kept) {
        job.kept = tk_ceil_div(job.sums.partials, MERGED_AT_ONCE);
        TK_TRY(tk_gpu_launch(d->gpu, TK_KERNEL_MERGE, job.kept * job.sums.results, &job));
    }
    return tk_gpu_launch(d->gpu, TK_KERNEL_FINISH, job.sums.results, &job);
}

/* An output may coincide with an input. So the last fold writes the outputs that are not summed,
 * and the sums are written after that. */
static tensork_status run_with_sums(tensork_context *ctx, device_loop *d, int32_t last) {
    tk_accumulator *accumulators[PORTS] = {NULL};
    tk_port outputs[PORTS];
    for (int32_t port = INPUTS; port < PORTS; port++) {
        outputs[port] = d->job.ports[port];
        if (!is_summed(d, port))
            continue;
        describe_fold(d, port);
        accumulators[port] = tk_cuda_scratch(
            ctx, tk_size_mul(d->job.sums.results * d->job.sums.partials, sizeof(tk_accumulator)));
        if (!accumulators[port])
            return TENSORK_ERR_MEMORY;
    }
    const tk_kernel kernel = d->is_function ? TK_KERNEL_FOLD_FUNCTION : TK_KERNEL_FOLD_ARITHMETIC;
    for (int32_t port = INPUTS; port <= last; port++) {
        if (!accumulators[port])
            continue;
        for (int32_t other = INPUTS; other < PORTS; other++)
            d->job.ports[other].first =
                port == last && !accumulators[other] ? outputs[other].first : NULL;
        describe_fold(d, port);
        d->job.sums.accumulators = accumulators[port];
        TK_TRY(tk_gpu_launch(d->gpu, kernel + d->is_double,
                             d->job.sums.results * d->job.sums.partials, &d->job));
    }
    for (int32_t port = INPUTS; port <= last; port++)
        if (accumulators[port])
            TK_TRY(finish_sum(d, port, outputs[port], accumulators[port]));
    return TENSORK_OK;
}

/* ---- The whole ---- */

static tensork_status run_dot(tensork_context *ctx, device_loop *d) {
    char *result = d->job.ports[INPUTS].first, *on_device = tk_cuda_scratch(ctx, sizeof(double));
    if (!on_device)
        return TENSORK_ERR_MEMORY;
    d->job.ports[INPUTS].first = on_device;
    TK_TRY(run_with_sums(ctx, d, INPUTS));
    return tk_gpu_transfer(d->gpu, result, on_device, sizeof(double), TK_TO_HOST);
}

static tensork_status run_map(device_loop *d) {
    const bool has_pairs = d->loop->is_complex;
    tk_walk_over(&d->job.walk, &d->nest,
                 d->is_function ? TK_FUNCTION_ITEMS
                 : has_pairs    ? TK_PAIR_ITEMS
                                : TK_REAL_ITEMS);
    const tk_kernel kernel = d->is_function ? TK_KERNEL_MAP_FUNCTION
                             : has_pairs    ? TK_KERNEL_MAP_PAIRS
                                            : TK_KERNEL_MAP_REALS;
    return tk_gpu_launch(d->gpu, kernel + d->is_double, d->job.walk.threads, &d->job);
}

tensork_status tk_cuda_loop(tensork_context *ctx, const tk_loop *loop, const double scalars[2]) {
    const tk_formula formula = loop->formula;
    device_loop d = {.gpu = tk_gpu_of(ctx),
                     .loop = loop,
                     .is_double = loop->is_double || formula == TK_DOT,
                     .is_function = formula == TK_FUNCTION || formula == TK_COMPLEX_MUL ||
                                    formula == TK_COMPLEX_MUL_GRAD,
                     .only_sums = tk_only_sums(formula)};
    describe_nest(&d);
    describe_job(&d, scalars);
    if (formula == TK_DOT)
        return run_dot(ctx, &d);
    if (formula == TK_IDENTITY && tk_core()->nest_overlapping_step(&d.nest, INPUTS) > 0)
        return overlap_add(d.gpu, loop->arrays[1], loop->arrays[0]);
    for (int32_t port = PORTS - 1; port >= INPUTS; port--)
        if (is_summed(&d, port))
            return run_with_sums(ctx, &d, port);
    return run_map(&d);
}

/* Runs a loop on the device. With no sums that is one launch. Each summed output takes a launch
 * that folds its terms into partial sums, and a few small ones that merge those. How a sum is cut
 * depends only on shapes, strides and alignment, so its bits are the same on every run and GPU. */
#include "cuda/words.h"
#include "os/sort.h"

enum {
    INPUTS = TK_INPUT_PORTS,
    PORTS = INPUTS + TK_OUTPUT_PORTS,
    ENOUGH_THREADS = 1 << 18,
    FEWEST_TERMS = 16, /* for a thread */
    MOST_WORDS = 16,   /* that a thread takes each time that it finds its place */
    MERGED_AT_ONCE = 32
};

/* The loop, with its inputs and outputs moved to fixed ports. */
typedef struct device_loop {
    tk_call *call;
    const tk_loop *loop;
    bool is_double, is_function, only_sums;
    const tk_array *arrays[PORTS];
    bool is_summed[PORTS];
    tk_nest nest;
    bool has_words;   /* the nest counts words, not elements */
    tk_launch launch; /* with only its inputs bound */
} device_loop;

/* ---- Describing ---- */

static int32_t op_of(const tk_loop *loop) {
    return loop->reducer && loop->reducer->op ? loop->reducer->op : TENSORK_OP_SUM;
}

static int32_t port_of(const tk_loop *loop, int32_t operand) {
    return operand < loop->inputs ? operand : INPUTS + operand - loop->inputs;
}

static void describe_nest(device_loop *d) {
    const tk_loop *loop = d->loop;
    d->arrays[TK_POSITION_PORT] = loop->positions;
    for (int32_t i = 0; i < loop->count; i++)
        d->arrays[port_of(loop, i)] = loop->arrays[i];
    tk_core()->nest_init(&d->nest, loop->shape->rank, loop->shape->dims, PORTS, d->arrays);
    int32_t lead = d->only_sums ? 0 : PORTS - 1;
    while (lead > 0 && !tk_moves_along_every_axis(&d->nest, lead))
        lead--;
    tk_core()->nest_simplify(&d->nest, lead);
    for (int32_t port = INPUTS; port < PORTS; port++)
        d->is_summed[port] =
            d->arrays[port] && (d->only_sums || !tk_moves_along_every_axis(&d->nest, port));
}

/* A number on the host travels in the job, as a double. */
static tensork_status bind_input(device_loop *d, int32_t index) {
    const tk_array *array = d->arrays[index];
    tk_port *port = &d->launch.job.loop.ports[index];
    if (!tk_is_on_host(d->call, array->first)) {
        tk_bind_address(&d->launch, &port->first, tk_past(array->first, d->nest.origin[index]));
        return TENSORK_OK;
    }
    const tk_location number =
        tk_past(tk_core()->borrow_scratch(d->call, TK_SCRATCH, INPUTS * sizeof(double)),
                index * (int64_t)sizeof(double));
    tk_bind_bytes(&d->launch, &port->constant, number, sizeof(double));
    return tk_core()->add_move(d->call, &(tk_array){number, .dtype = TENSORK_FLOAT64}, array);
}

static tensork_status describe_job(device_loop *d) {
    const tk_loop *loop = d->loop;
    tk_loop_job *job = &d->launch.job.loop;
    const bool is_dot = loop->formula == TK_DOT;
    job->formula = (int32_t)(is_dot ? TK_MUL : loop->formula);
    job->is_by_parts = loop->is_complex && tk_is_function(loop->formula);
    job->wants_second = d->arrays[INPUTS + 1] != NULL;
    memcpy(job->scalars, loop->scalars, sizeof job->scalars);
    if (loop->takes_scalars)
        tk_bind_bytes(&d->launch, job->scalars, (tk_location){TK_SCALARS, 0}, sizeof job->scalars);
    job->position = d->nest.origin[TK_POSITION_PORT];
    for (int32_t i = 0; i < loop->count; i++) {
        if (!loop->arrays[i])
            continue;
        tk_port *port = &job->ports[port_of(loop, i)];
        *port = tk_port_for(loop->arrays[i]->dtype);
        port->both_parts =
            loop->is_complex && !port->is_complex && (is_dot || (loop->both_parts >> i & 1));
        if (i < loop->inputs)
            TK_TRY(bind_input(d, i));
    }
    return TENSORK_OK;
}

static tk_location output_at(const device_loop *d, int32_t port) {
    return tk_past(d->arrays[port]->first, d->nest.origin[port]);
}

static void bind_unsummed_outputs(const device_loop *d, tk_launch *launch) {
    for (int32_t port = INPUTS; port < PORTS; port++)
        if (d->arrays[port] && !d->is_summed[port])
            tk_bind_address(launch, &launch->job.loop.ports[port].first, output_at(d, port));
}

/* Words fold real arithmetic, with no positions and no scaling of squares. */
static bool may_fold_words(const device_loop *d, int32_t port) {
    const int32_t op = op_of(d->loop);
    bool has_terms = false;
    for (int32_t axis = 0; axis < d->nest.rank; axis++)
        has_terms |= d->nest.axes[axis].step[port] == 0;
    return has_terms && !d->is_function && !d->loop->is_complex && op != TENSORK_OP_ARGMAX &&
           op != TENSORK_OP_ARGMIN && (op != TENSORK_OP_NORM || !d->is_double);
}

static void describe_spans(tk_loop_job *job, int32_t run_axis) {
    const tk_walk_axis *cut = &job->walk.axes[job->walk.cut_axis];
    job->cuts_run = job->walk.cut_axis == run_axis;
    for (int32_t port = 0; port < PORTS; port++)
        job->ports[port].span_step = cut->length * cut->step[port];
}

static void try_words(device_loop *d) {
    const tk_array *moved[PORTS] = {NULL};
    for (int32_t port = 0; port < PORTS; port++) {
        if (!d->launch.job.loop.ports[port].part)
            continue;
        const bool folds = d->is_summed[port];
        if (folds && !may_fold_words(d, port))
            return;
        if (!folds && !tk_is_on_host(d->call, d->arrays[port]->first))
            moved[port] = d->arrays[port];
    }
    d->has_words = tk_recast_as_words(d->call, d->loop, moved, &d->nest, &d->launch.job.loop);
}

/* ---- An output that overlaps itself ---- */

static bool has_shorter_step(const void *a, const void *b, const void *unused) {
    (void)unused;
    return ((const tk_axis *)a)->step[TK_DST] < ((const tk_axis *)b)->step[TK_DST];
}

static tensork_status add_overlap(tk_call *call, const tk_array *dst, const tk_array *src) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, src);
    tk_sort(nest.axes, nest.rank, sizeof *nest.axes, has_shorter_step, NULL);
    tk_launch launch = {0};
    tk_overlap_job *job = &launch.job.overlap;
    tk_bind_port(&launch, &job->dst, dst, nest.origin[TK_DST]);
    tk_bind_port(&launch, &job->src, src, nest.origin[TK_SRC]);
    tk_walk_start(&job->walk);
    int64_t reach = 0;
    for (tk_axis *axis = nest.axes; axis < nest.axes + nest.rank; axis++) {
        axis->step[TK_INNER_REACH] = reach;
        reach += (axis->length - 1) * axis->step[TK_DST];
        job->unit = tk_gcd(job->unit, axis->step[TK_DST]);
        tk_walk_append(&job->walk, axis);
    }
    job->walk.threads = reach / tk_max(job->unit, 1) + 1;
    return tk_add_launch(call, &launch, TK_KERNEL_OVERLAP_ADD, job->walk.threads);
}

/* ---- Sums ---- */

/* A thread that takes words of results writes many partials, so fewer such threads are used. */
static void share_out_terms(const device_loop *d, tk_loop_job *job) {
    const int64_t wanted =
                      job->has_adjacent_terms
                          ? tk_max(ENOUGH_THREADS / job->sums.results, TK_WARP)
                          : tk_max((d->has_words ? 2 : 1) * ENOUGH_THREADS / job->sums.results, 1),
                  sharers = tk_clamp(job->terms / (d->has_words ? 1 : FEWEST_TERMS), 1, wanted);
    job->group = 1;
    while (job->has_adjacent_terms && 2 * job->group <= tk_min(sharers, TK_BLOCK_THREADS))
        job->group *= 2;
    job->sums.partials = sharers / job->group;
}

/* Splits the nest into the axes of an output's results and those of their terms. */
static void describe_fold(const device_loop *d, int32_t port, tk_loop_job *job) {
    const tk_nest *nest = &d->nest;
    tk_walk_start(&job->walk);
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[port] != 0)
            tk_walk_append(&job->walk, &nest->axes[axis]);
    job->result_rank = job->walk.rank;
    const int64_t results = job->walk.threads;
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[port] == 0)
            tk_walk_append(&job->walk, &nest->axes[axis]);
    job->has_adjacent_terms = nest->rank > 0 && nest->axes[0].step[port] == 0;
    if (d->has_words) {
        tk_walk_cut(&job->walk, job->result_rank, MOST_WORDS, TK_SECTOR_BYTES / TK_WIDEST_WORD);
        describe_spans(job, job->has_adjacent_terms ? job->result_rank : 0);
    }
    job->walked_results = results;
    job->terms = job->walk.threads / results;
    job->folded_output = port - INPUTS;
    job->sums = (tk_partials){.results = d->has_words && !job->has_adjacent_terms
                                             ? results / nest->axes[0].length * job->run_length
                                             : results,
                              .op = op_of(d->loop)};
    share_out_terms(d, job);
}

static tensork_status finish_sum(const device_loop *d, int32_t port, tk_location accumulators) {
    tk_loop_job fold = d->launch.job.loop;
    describe_fold(d, port, &fold);
    const tk_reducer *reducer = d->loop->reducer;
    tk_launch launch = {
        .job.merge = {.sums = fold.sums,
                      .out = d->launch.job.loop.ports[port],
                      .divisor = reducer ? reducer->divisor : 1,
                      .adds_to_output = d->loop->formula == TK_IDENTITY && !reducer}};
    tk_merge_job *job = &launch.job.merge;
    tk_bind_address(&launch, &job->sums.accumulators, accumulators);
    tk_bind_address(&launch, &job->out.first, output_at(d, port));
    tk_walk_start(&job->walk);
    for (const tk_walk_axis *axis = fold.walk.axes; axis < fold.walk.axes + fold.result_rank;
         axis++)
        tk_walk_append(&job->walk, &(tk_axis){axis->length, {axis->step[port]}});
    if (d->has_words && !fold.has_adjacent_terms) /* results are finished one element at a time */
        job->walk.axes[0] =
            (tk_walk_axis){fold.run_length,
                           tk_reciprocal_of(fold.run_length),
                           {fold.walk.axes[0].step[port] / (TK_WIDEST_WORD / tk_width(fold.part))}};
    for (; job->sums.partials > MERGED_AT_ONCE; job->sums.partials = job->kept) {
        job->kept = tk_ceil_div(job->sums.partials, MERGED_AT_ONCE);
        TK_TRY(tk_add_launch(d->call, &launch, TK_KERNEL_MERGE, job->kept * job->sums.results));
    }
    return tk_add_launch(d->call, &launch, TK_KERNEL_FINISH, job->sums.results);
}

static tk_gpu_kernel fold_kernel(const device_loop *d) {
    if (d->has_words)
        return d->loop->formula == TK_IDENTITY ? TK_KERNEL_REDUCE_WORDS : TK_KERNEL_FOLD_WORDS;
    return d->is_function ? TK_KERNEL_FOLD_FUNCTION : TK_KERNEL_FOLD_ARITHMETIC;
}

/* An output may coincide with an input. So the last fold writes the outputs that are not summed,
 * and the sums are written after that. */
static tensork_status add_sums(const device_loop *d, int32_t last) {
    const tk_gpu_kernel kernel = fold_kernel(d);
    tk_location accumulators[PORTS];
    for (int32_t port = INPUTS; port <= last; port++) {
        if (!d->is_summed[port])
            continue;
        tk_launch launch = d->launch;
        tk_partials *sums = &launch.job.loop.sums;
        describe_fold(d, port, &launch.job.loop);
        const int64_t threads =
            launch.job.loop.walked_results * sums->partials * launch.job.loop.group;
        accumulators[port] = tk_core()->reserve(
            d->call, tk_size_mul(sums->results * sums->partials, sizeof(tk_accumulator)));
        tk_bind_address(&launch, &sums->accumulators, accumulators[port]);
        if (port == last)
            bind_unsummed_outputs(d, &launch);
        TK_TRY(tk_add_launch(d->call, &launch, kernel + d->is_double, threads));
    }
    for (int32_t port = INPUTS; port <= last; port++)
        if (d->is_summed[port])
            TK_TRY(finish_sum(d, port, accumulators[port]));
    return TENSORK_OK;
}

/* ---- The whole ---- */

/* Its result is a number on the host. */
static tensork_status add_dot(const device_loop *d) {
    const tk_location result = d->arrays[INPUTS]->first;
    const tk_array on_device = {tk_core()->reserve(d->call, sizeof(double)),
                                .dtype = TENSORK_FLOAT64};
    device_loop summing = *d;
    summing.arrays[INPUTS] = &on_device;
    TK_TRY(add_sums(&summing, INPUTS));
    return tk_add_transfer(d->call, result, on_device.first, sizeof(double));
}

static tensork_status launch_map(device_loop *d, tk_gpu_kernel kernel, int32_t items) {
    tk_loop_job *job = &d->launch.job.loop;
    tk_walk_over(&job->walk, &d->nest, items);
    describe_spans(job, 0);
    bind_unsummed_outputs(d, &d->launch);
    return tk_add_launch(d->call, &d->launch, kernel + d->is_double, job->walk.threads);
}

static tensork_status add_map(device_loop *d) {
    const int64_t words =
        tk_clamp(tk_core()->nest_count(&d->nest, 0) / ENOUGH_THREADS, 2, MOST_WORDS) & -2;
    if (d->has_words)
        return launch_map(d, d->is_function ? TK_KERNEL_MAP_FUNCTION_WORDS : TK_KERNEL_MAP_WORDS,
                          (int32_t)words);
    if (d->is_function)
        return launch_map(d, TK_KERNEL_MAP_FUNCTION, TK_FUNCTION_ITEMS);
    return d->loop->is_complex ? launch_map(d, TK_KERNEL_MAP_PAIRS, TK_PAIR_ITEMS)
                               : launch_map(d, TK_KERNEL_MAP_REALS, TK_REAL_ITEMS);
}

tensork_status tk_cuda_add_loop(tk_call *call, const tk_loop *loop) {
    const tk_formula formula = loop->formula;
    device_loop d = {.call = call,
                     .loop = loop,
                     .is_double = loop->is_double || formula == TK_DOT,
                     .is_function = tk_is_function(formula) || formula == TK_COMPLEX_MUL ||
                                    formula == TK_COMPLEX_MUL_GRAD,
                     .only_sums = tk_only_sums(formula)};
    describe_nest(&d);
    TK_TRY(describe_job(&d));
    if (formula == TK_IDENTITY && tk_core()->nest_overlapping_step(&d.nest, INPUTS) > 0)
        return add_overlap(call, loop->arrays[1], loop->arrays[0]);
    try_words(&d);
    if (formula == TK_DOT)
        return add_dot(&d);
    for (int32_t port = PORTS - 1; port >= INPUTS; port--)
        if (d.is_summed[port])
            return add_sums(&d, port);
    return add_map(&d);
}

#include "mpi/steps.h"

typedef struct builder {
    tk_mpi_steps *result;
    const tk_call *call;
    const tk_group *group;
    const tk_fft_problem *problem;
    tk_held_block current, out;
    bool is_scaled;
    int64_t store_bytes[TK_STORES], fft_bytes;
} builder;

static tk_array array_of(const tk_held_block *block, char *first) {
    return (tk_array){first, block->dims, block->strides, block->rank, block->dtype};
}

static int64_t count_of(const tk_held_block *block) {
    return tk_count(block->rank, block->dims);
}

/* ---- Where blocks go ---- */

static tk_held_block operand_block(const tk_call *call, tk_store store) {
    const tk_array *array = &call->arrays[store];
    tk_held_block block = {store, array->dtype, array->rank, {0}, {0}};
    memcpy(block.dims, array->dims, (size_t)array->rank * sizeof *array->dims);
    memcpy(block.strides, array->strides, (size_t)array->rank * sizeof *array->strides);
    return block;
}

/* A dense block, in the scratch that the current one is not in. */
static tk_held_block scratch_block(const builder *b, tensork_dtype dtype, const int64_t *dims) {
    tk_held_block block = {b->current.store == TK_FIRST_SCRATCH ? TK_SECOND_SCRATCH
                                                                : TK_FIRST_SCRATCH,
                           dtype,
                           b->current.rank,
                           {0},
                           {0}};
    memcpy(block.dims, dims, sizeof block.dims);
    (void)tk_core()->dense_strides(block.rank, block.dims, block.strides);
    return block;
}

static bool is_alike(const tk_held_block *a, const tk_held_block *b) {
    return a->dtype == b->dtype && tk_same_shape(a->rank, a->dims, b->rank, b->dims);
}

static tk_mpi_step *add_step(builder *b, tk_held_block dst) {
    tk_mpi_step *step = &b->result->steps[b->result->count++];
    *step = (tk_mpi_step){.kind = TK_STEP_COPY, .blocks = {dst, b->current}};
    b->store_bytes[dst.store] =
        tk_max(b->store_bytes[dst.store], tk_size_mul(count_of(&dst), tk_width(dst.dtype)));
    b->current = dst;
    return step;
}

/* ---- Steps ---- */

static tensork_status add_exchange(builder *b, const tk_stop *from, const tk_stop *to,
                                   bool is_last) {
    const tensork_dtype dtype = b->problem ? b->current.dtype : b->out.dtype;
    const tk_array src = array_of(&b->current, NULL), out = array_of(&b->out, NULL);
    if (src.dtype != dtype || !tk_suits_messages(&src))
        add_step(b, scratch_block(b, dtype, b->current.dims));

    /* What is left to transform can then be done in place. */
    const tk_held_block arriving =
        scratch_block(b, dtype, tk_block_of(&to->layout, &from->shape, b->group->process).lengths);
    const bool would_overwrite =
        b->current.store == TK_IN &&
        tk_extents_meet(&b->call->extents[TK_IN], &b->call->extents[TK_OUT]);
    const bool arrives_in_out =
        is_last && is_alike(&arriving, &b->out) && tk_suits_messages(&out) && !would_overwrite;
    tk_mpi_step *step = add_step(b, arrives_in_out ? b->out : arriving);
    step->kind = TK_STEP_EXCHANGE;
    return tk_prepare_exchange(
        b->call->ctx, &step->exchange, b->group, &from->shape,
        (const tk_layout *[]){&to->layout, &from->layout},
        (tk_array[]){array_of(&step->blocks[TK_DST], NULL), array_of(&step->blocks[TK_SRC], NULL)});
}

/* Without the halved axis it is a plain c2c. The first part takes the whole scale. */
static tk_fft_problem part_of_problem(const builder *b, uint32_t axes) {
    const tk_fft_problem *whole = b->problem;
    tk_fft_problem part = *whole;
    part.naxes = 0;
    for (int32_t i = 0; i < whole->naxes; i++)
        if (axes >> whole->axes[i].axis & 1)
            part.axes[part.naxes++] = whole->axes[i];
    if (!(axes >> whole->axes[whole->naxes - 1].axis & 1)) {
        part.kind = TENSORK_FFT_C2C;
        part.is_two_sided = false;
        part.edge_weight = 1;
    }
    part.scale = b->is_scaled ? 1 : whole->scale;
    return part;
}

/* An axis that may go first. */
static uint32_t first_axis(const tk_fft_problem *part) {
    return 1U << part->axes[part->kind == TENSORK_FFT_R2C ? part->naxes - 1 : 0].axis;
}

/* Several axes at once may need a work array. Where that would be one more block of scratch, they
 * go one at a time instead, between the two that there are. */
static tensork_status add_transform(builder *b, const tk_stop *stop, uint32_t axes, bool is_last) {
    const tk_fft_problem part = part_of_problem(b, axes);
    tk_block_place place = tk_block_of(&stop->layout, &stop->shape, b->group->process);
    for (int32_t axis = 0; axis < b->current.rank; axis++)
        place.lengths[axis] = axes >> axis & 1 ? place.lengths[axis] : b->current.dims[axis];
    tk_held_block dst = scratch_block(
        b, part.kind == TENSORK_FFT_C2R ? b->out.dtype : tk_work_dtype(&part), place.lengths);
    if (is_last)
        dst = b->out;
    else if (b->current.store != TK_IN && is_alike(&dst, &b->current))
        dst = b->current;

    const tk_fft_plan *plan = NULL;
    const tk_array in = array_of(&b->current, NULL), out = array_of(&dst, NULL);
    int64_t bytes = 0;
    if (count_of(&dst) > 0 && count_of(&b->current) > 0)
        TK_TRY(tensork_private_fft_services()->prepare(b->call->ctx, &part, &in, &out, &plan, &bytes));
    if (part.naxes > 1 && bytes / tk_width(dst.dtype) > count_of(&dst) / 2) {
        TK_TRY(add_transform(b, stop, first_axis(&part), false));
        return add_transform(b, stop, axes & ~first_axis(&part), is_last);
    }
    tk_mpi_step *step = add_step(b, dst);
    step->kind = TK_STEP_TRANSFORM;
    step->plan = plan;
    b->fft_bytes = tk_max(b->fft_bytes, bytes);
    b->is_scaled = true;
    return TENSORK_OK;
}

/* Padding one axis before cropping another can make a tensor larger than either operand. */
static tensork_status check_sizes(const tk_call *call, const tk_stops *route) {
    for (const tk_stop *stop = route->stops; stop < route->stops + route->count - 1; stop++)
        TK_TRY(tk_core()->check_shape(call->function, call->arrays[TK_OUT].dtype, stop->shape.rank,
                                      stop->shape.dims));
    return TENSORK_OK;
}

static tensork_status take_scratch(const builder *b) {
    tk_mpi_steps *result = b->result;
    const int64_t first = tk_aligned_size(b->store_bytes[TK_FIRST_SCRATCH]),
                  both = tk_size_add(first, tk_aligned_size(b->store_bytes[TK_SECOND_SCRATCH]));
    char *scratch = tk_core()->scratch(b->call->ctx, tk_size_add(both, b->fft_bytes));
    if (!scratch)
        return TENSORK_ERR_MEMORY;
    result->stores[TK_IN] = b->call->arrays[TK_IN].first;
    result->stores[TK_OUT] = b->call->arrays[TK_OUT].first;
    result->stores[TK_FIRST_SCRATCH] = scratch;
    result->stores[TK_SECOND_SCRATCH] = scratch + first;
    result->fft_scratch = scratch + both;
    return TENSORK_OK;
}

tensork_status tk_prepare_steps(tk_mpi_steps *result, tk_call *call, const tk_group *group,
                                const tk_fft_problem *problem, const tk_stop *in,
                                const tk_stop *out) {
    tk_stops route;
    tk_find_stops(problem, in, out, &route);
    TK_TRY(check_sizes(call, &route));
    if (route.count == 1)
        TK_TRY(tk_core()->call_isolate(call, problem ? TK_IN_STEP : TK_ANY_ORDER));
    /* A step for each exchange and each axis, and a copy at each end. */
    const int64_t most_steps = route.count + 1 + (problem ? problem->naxes : 0);
    result->steps = tk_core()->scratch(call->ctx, most_steps * (int64_t)sizeof(tk_mpi_step));
    if (!result->steps)
        return TENSORK_ERR_MEMORY;
    builder b = {result,
                 call,
                 group,
                 problem,
                 .current = operand_block(call, TK_IN),
                 .out = operand_block(call, TK_OUT)};
    for (int32_t i = 0; i < route.count; i++) {
        if (i > 0)
            TK_TRY(add_exchange(&b, &route.stops[i - 1], &route.stops[i], i == route.count - 1));
        if (problem && route.stops[i].axes)
            TK_TRY(add_transform(&b, &route.stops[i], route.stops[i].axes, i == route.count - 1));
    }
    if (b.current.store != TK_OUT)
        add_step(&b, b.out);
    return take_scratch(&b);
}

/* ---- Running ---- */

tensork_status tk_run_steps(const tk_mpi_steps *steps, const tensork_context *ctx) {
    for (const tk_mpi_step *step = steps->steps; step < steps->steps + steps->count; step++) {
        const tk_held_block *dst = &step->blocks[TK_DST], *src = &step->blocks[TK_SRC];
        const tk_array arrays[] = {array_of(dst, steps->stores[dst->store]),
                                   array_of(src, steps->stores[src->store])};
        if (step->kind == TK_STEP_EXCHANGE)
            TK_TRY(tk_run_exchange(ctx, &step->exchange, arrays));
        else if (step->kind == TK_STEP_COPY)
            tk_core()->move(ctx, &arrays[TK_DST], &arrays[TK_SRC]);
        else if (step->plan)
            tensork_private_fft_services()->run(ctx, step->plan, arrays[TK_SRC].first,
                                                &arrays[TK_DST], steps->fft_scratch);
        else
            tk_core()->fill(ctx, &arrays[TK_DST], 0);
    }
    return TENSORK_OK;
}

void tk_free_steps(tk_mpi_steps *steps) {
    for (int32_t i = 0; i < steps->count; i++)
        tk_free_exchange(&steps->steps[i].exchange);
}

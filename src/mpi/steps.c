#include "mpi/steps.h"

enum {
    CHUNK_BYTES = TK_MIB, /* for each thread */
    FEWEST_CHUNKS = 4     /* so that one is small beside a block */
};

typedef struct builder {
    tk_mpi_steps *result;
    tk_call *call;
    const tk_group *group;
    const tk_fft_problem *problem;
    tk_held_block current, out;
    bool is_scaled;
    int64_t store_bytes[TK_STORES], fft_bytes;
} builder;

static int64_t bytes_of(const tk_held_block *block) {
    return tk_size_mul(tk_count(block->rank, block->dims), tk_width(block->dtype));
}

/* ---- Where blocks go ---- */

static tk_held_block operand_block(const tk_call *call, tk_store store) {
    const tk_array *array = &call->arrays[store];
    tk_held_block block = {store, array->dtype, array->rank, {0}, {0}};
    memcpy(block.dims, array->dims, (size_t)array->rank * sizeof *array->dims);
    memcpy(block.strides, array->strides, (size_t)array->rank * sizeof *array->strides);
    return block;
}

static tk_store scratch_beside(tk_store store) {
    return store == TK_FIRST_SCRATCH ? TK_SECOND_SCRATCH : TK_FIRST_SCRATCH;
}

static tk_held_block dense_block(tk_store store, tensork_dtype dtype, int32_t rank,
                                 const int64_t *dims) {
    tk_held_block block = {store, dtype, rank, {0}, {0}};
    memcpy(block.dims, dims, sizeof block.dims);
    (void)tk_core()->dense_strides(rank, block.dims, block.strides);
    return block;
}

static void widen_store(builder *b, tk_store store, int64_t bytes) {
    b->store_bytes[store] = tk_max(b->store_bytes[store], bytes);
}

static bool is_alike(const tk_held_block *a, const tk_held_block *b) {
    return a->dtype == b->dtype && tk_same_shape(a->rank, a->dims, b->rank, b->dims);
}

static tk_mpi_step *add_step(builder *b, tk_held_block dst) {
    tk_mpi_step *step = &b->result->steps[b->result->count++];
    *step = (tk_mpi_step){.kind = TK_STEP_COPY, .blocks = {dst, b->current}};
    widen_store(b, dst.store, bytes_of(&dst));
    b->current = dst;
    return step;
}

/* ---- Transforms ---- */

/* Without the halved axis it is a plain c2c. The first part takes the whole scale. */
static tk_fft_problem part_of_problem(const builder *b, uint32_t axes) {
    const tk_fft_problem *whole = b->problem;
    assert(whole);
    tk_fft_problem part = *whole;
    part.naxes = 0;
    for (int32_t i = 0; i < whole->naxes; i++)
        if (axes >> whole->axes[i].axis & 1)
            part.axes[part.naxes++] = whole->axes[i];
    if (!(axes >> whole->axes[whole->naxes - 1].axis & 1)) {
        part.kind = TENSORK_FFT_C2C;
        part.is_two_sided = false;
        part.dc_nyquist_weight = 1;
    }
    part.scale = b->is_scaled ? 1 : whole->scale;
    return part;
}

/* An axis that may go first. */
static uint32_t first_axis(const builder *b, uint32_t axes) {
    const tk_fft_problem part = part_of_problem(b, axes);
    return 1U << part.axes[part.kind == TENSORK_FFT_R2C ? part.naxes - 1 : 0].axis;
}

/* What the current block becomes. */
static tk_held_block transformed(const builder *b, const tk_stop *stop, uint32_t axes) {
    const tk_fft_problem part = part_of_problem(b, axes);
    tk_box box = tk_block_of(&stop->layout, &stop->shape, b->group->process);
    for (int32_t axis = 0; axis < b->current.rank; axis++)
        box.lengths[axis] = axes >> axis & 1 ? box.lengths[axis] : b->current.dims[axis];
    return dense_block(scratch_beside(b->current.store),
                       part.kind == TENSORK_FFT_C2R ? b->out.dtype : tk_work_dtype(&part),
                       b->current.rank, box.lengths);
}

/* Makes a list of actions apart from the call's own. `bytes` gets the scratch that they need. */
static tensork_status plan_transform(const builder *b, uint32_t axes, const tk_held_block *dst,
                                     const tk_held_block *src, const tk_action **actions,
                                     int64_t *bytes) {
    const tk_fft_problem part = part_of_problem(b, axes);
    const tk_array in = tk_array_at(src, (tk_location){TK_FIRST_OPERAND + TK_IN, 0}),
                   out = tk_array_at(dst, (tk_location){TK_FIRST_OPERAND + TK_OUT, 0});
    tk_call *call = b->call;
    const tk_action **own_end = call->next_action;
    const int64_t own_bytes = call->plan->scratch_bytes;
    call->next_action = actions;
    call->plan->scratch_bytes = call->reserved[0];
    const tensork_status status = tensork_private_fft()->add(call, &part, &in, &out);
    *bytes = call->plan->scratch_bytes - call->reserved[0];
    call->next_action = own_end;
    call->plan->scratch_bytes = own_bytes;
    return status;
}

/* Several axes at once may need a work array. Where that would be one more block of scratch, they
 * go one at a time instead, between the two that there are. */
static tensork_status add_transform(builder *b, const tk_stop *stop, uint32_t axes, bool is_last) {
    tk_held_block dst = is_last ? b->out : transformed(b, stop, axes);
    if (!is_last && b->current.store != TK_IN && is_alike(&dst, &b->current))
        dst = b->current;
    const tk_action *actions = NULL;
    int64_t bytes = 0;
    TK_TRY(plan_transform(b, axes, &dst, &b->current, &actions, &bytes));
    const uint32_t first = first_axis(b, axes);
    if (axes != first && bytes > bytes_of(&dst) / 2) {
        TK_TRY(add_transform(b, stop, first, false));
        return add_transform(b, stop, axes & ~first, is_last);
    }
    tk_mpi_step *step = add_step(b, dst);
    step->kind = TK_STEP_TRANSFORM;
    step->actions = actions;
    b->fft_bytes = tk_max(b->fft_bytes, bytes);
    b->is_scaled = true;
    return TENSORK_OK;
}

/* Chunks go along the outermost axis that is free. A block that has none gets a step of its own. */
static tensork_status transform_before_exchange(builder *b, const tk_stop *stop,
                                                tk_chunking *chunks) {
    tk_held_block src = b->current, dst = transformed(b, stop, stop->axes);
    int32_t axis = 0;
    while (axis < src.rank && ((stop->axes >> axis & 1) || src.dims[axis] < FEWEST_CHUNKS))
        axis++;
    if (axis == src.rank || bytes_of(&src) == 0 || bytes_of(&dst) == 0)
        return add_transform(b, stop, stop->axes, false);
    const int64_t length = src.dims[axis],
                  workers = tk_workers_for(b->call->machine, bytes_of(&dst));
    dst.dims[axis] =
        tk_clamp(workers * CHUNK_BYTES / (bytes_of(&dst) / length), 1, length / FEWEST_CHUNKS);
    chunks->axis = axis;
    chunks->result = dst = dense_block(TK_CHUNK, dst.dtype, dst.rank, dst.dims);
    widen_store(b, TK_CHUNK, bytes_of(&dst));
    const int64_t lengths[] = {dst.dims[axis], length % dst.dims[axis]};
    for (int i = 0; i < 2; i++) {
        int64_t bytes = 0;
        src.dims[axis] = dst.dims[axis] = lengths[i];
        TK_TRY(plan_transform(b, stop->axes, &dst, &src, &chunks->actions[i], &bytes));
        b->fft_bytes = tk_max(b->fft_bytes, bytes);
    }
    b->is_scaled = true;
    return TENSORK_OK;
}

/* ---- Exchanges ---- */

/* A message arrives in one run if the axes that stop being cut are outermost. That is only for a
 * transform to read, and the last axis stays where it is, for the sake of long runs in packing. */
static void order_axes(const tk_stop *from, const tk_stop *to, int32_t *order) {
    const int32_t rank = from->shape.rank;
    const uint32_t joined = tk_cut_axes(&from->layout) & to->axes & ~(1U << (rank - 1));
    for (int32_t i = 0; i < 2 * rank; i++)
        if ((joined >> i % rank & 1) == (i < rank))
            *order++ = i % rank;
}

static tensork_status add_exchange(builder *b, const tk_stop *from, const tk_stop *to) {
    tk_chunking chunks = {0};
    if (from->axes)
        TK_TRY(transform_before_exchange(b, from, &chunks));
    const tk_store old = b->current.store, packed = scratch_beside(old);
    tk_exchange exchange = {.group = *b->group};
    order_axes(from, to, exchange.order);

    const tensork_dtype dtype = !b->problem         ? b->out.dtype
                                : chunks.actions[0] ? chunks.result.dtype
                                                    : b->current.dtype;
    tk_held_block dst =
        dense_block(scratch_beside(packed), dtype, b->current.rank,
                    tk_block_of(&to->layout, &from->shape, b->group->process).lengths);
    tk_message_strides(&exchange, dst.rank, dst.dims, dst.strides);
    if (!to->axes && tk_suits_messages(&b->call->arrays[TK_OUT]))
        dst = b->out;
    exchange.packs_own_piece =
        dst.store == old ||
        (old == TK_IN && tk_extents_meet(&b->call->extents[TK_IN], &b->call->extents[TK_OUT]));

    tk_mpi_step *step = add_step(b, dst);
    step->kind = TK_STEP_EXCHANGE;
    step->chunks = chunks;
    step->packed = packed;
    step->exchange = exchange;
    const tk_array array = tk_array_at(&dst, tk_fixed(NULL));
    TK_TRY(tk_prepare_exchange(b->call, &step->exchange, &from->shape,
                               (const tk_layout *[]){&to->layout, &from->layout}, &array));
    widen_store(b, packed, step->exchange.packed_bytes);
    return TENSORK_OK;
}

/* ---- The whole ---- */

/* Padding one axis before cropping another can make a tensor larger than either operand. */
static tensork_status check_sizes(const tk_call *call, const tk_stops *route) {
    for (const tk_stop *stop = route->stops; stop < route->stops + route->count - 1; stop++)
        TK_TRY(tk_core()->check_shape(call->function, call->arrays[TK_OUT].dtype, stop->shape.rank,
                                      stop->shape.dims));
    return TENSORK_OK;
}

/* The transforms' comes first, where they borrowed it. */
static void reserve_scratch(const builder *b) {
    (void)tk_core()->reserve(b->call, b->fft_bytes);
    for (int store = TK_IN; store < TK_STORES; store++)
        b->result->stores[store] = store <= TK_OUT
                                       ? b->call->arrays[store].first
                                       : tk_core()->reserve(b->call, b->store_bytes[store]);
}

tensork_status tk_prepare_steps(tk_mpi_steps *result, tk_call *call, const tk_group *group,
                                const tk_fft_problem *problem, const tk_stop *in,
                                const tk_stop *out) {
    tk_stops route;
    tk_find_stops(problem, in, out, &route);
    TK_TRY(check_sizes(call, &route));
    if (route.count == 1)
        TK_TRY(tk_core()->isolate(call, problem ? TK_IN_STEP : TK_ANY_ORDER));
    /* A step for each exchange and each axis, and a copy at the end. */
    const int64_t most_steps = route.count + (problem ? problem->naxes : 0);
    result->steps = tk_core()->plan_memory(call, most_steps * (int64_t)sizeof(tk_mpi_step));
    if (!result->steps)
        return TENSORK_ERR_MEMORY;
    builder b = {result,
                 call,
                 group,
                 problem,
                 .current = operand_block(call, TK_IN),
                 .out = operand_block(call, TK_OUT)};
    const tk_stop *stop = route.stops;
    for (; stop < route.stops + route.count - 1; stop++)
        TK_TRY(add_exchange(&b, stop, stop + 1));
    if (stop->axes)
        TK_TRY(add_transform(&b, stop, stop->axes, true));
    if (b.current.store != TK_OUT)
        add_step(&b, b.out);
    reserve_scratch(&b);
    return TENSORK_OK;
}

void tk_free_steps(tk_mpi_steps *steps) {
    for (int32_t i = 0; i < steps->count; i++)
        tk_free_exchange(&steps->steps[i].exchange);
}

#include "mpi/steps.h"

enum {
    CHUNK_BYTES = TK_MIB, /* for each thread */
    FEWEST_CHUNKS = 4     /* so that one is small beside a block */
};

typedef struct builder {
    tk_exchange_step **exchanges;
    tk_call *call;
    const tk_mpi_group *group;
    const tk_fft_problem *problem;
    tk_local_block current, out;
    bool is_scaled;
    int64_t store_bytes[TK_STORES];
} builder;

static int64_t bytes_of(const tk_local_block *block) {
    return tk_size_mul(tk_count(block->rank, block->dims), tk_width(block->dtype));
}

/* ---- Where blocks go ---- */

static tk_local_block operand_block(const tk_call *call, tk_store store) {
    const tk_array *array = &call->arrays[store];
    tk_local_block block = {store, array->dtype, array->rank, {0}, {0}};
    memcpy(block.dims, array->dims, (size_t)array->rank * sizeof *array->dims);
    memcpy(block.strides, array->strides, (size_t)array->rank * sizeof *array->strides);
    return block;
}

static tk_store scratch_beside(tk_store store) {
    return store == TK_FIRST_SCRATCH ? TK_SECOND_SCRATCH : TK_FIRST_SCRATCH;
}

static tk_local_block dense_block(tk_store store, tensork_dtype dtype, int32_t rank,
                                  const int64_t *dims) {
    tk_local_block block = {store, dtype, rank, {0}, {0}};
    memcpy(block.dims, dims, sizeof block.dims);
    (void)tk_core()->dense_strides(rank, block.dims, block.strides);
    return block;
}

static void widen_store(builder *b, tk_store store, int64_t bytes) {
    b->store_bytes[store] = tk_max(b->store_bytes[store], bytes);
}

static bool is_alike(const tk_local_block *a, const tk_local_block *b) {
    return a->dtype == b->dtype && tk_same_shape(a->rank, a->dims, b->rank, b->dims);
}

static tk_array array_of(const tk_local_block *block) {
    return tk_array_at(block, tk_start_of(block->store));
}

static void move_on_to(builder *b, tk_local_block dst) {
    widen_store(b, dst.store, bytes_of(&dst));
    b->current = dst;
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
static tk_local_block transformed(const builder *b, const tk_stop *stop, uint32_t axes) {
    const tk_fft_problem part = part_of_problem(b, axes);
    tk_mpi_box box = tk_block_of(&stop->layout, &stop->shape, b->group->process);
    for (int32_t axis = 0; axis < b->current.rank; axis++)
        box.lengths[axis] = axes >> axis & 1 ? box.lengths[axis] : b->current.dims[axis];
    return dense_block(scratch_beside(b->current.store),
                       part.kind == TENSORK_FFT_C2R ? b->out.dtype : tk_work_dtype(&part),
                       b->current.rank, box.lengths);
}

static tensork_status add_fft(const builder *b, uint32_t axes, const tk_local_block *dst,
                              const tk_local_block *src) {
    const tk_fft_problem part = part_of_problem(b, axes);
    const tk_array in = array_of(src), out = array_of(dst);
    return tensork_private_fft()->add(b->call, &part, &in, &out);
}

/* Several axes at once may need a work array. Where that would be one more block of scratch, they
 * go one at a time instead, between the two that there are. */
static tensork_status add_transform(builder *b, const tk_stop *stop, uint32_t axes, bool is_last) {
    tk_local_block dst = is_last ? b->out : transformed(b, stop, axes);
    if (!is_last && b->current.store != TK_IN && is_alike(&dst, &b->current))
        dst = b->current;
    tk_call *call = b->call;
    const tk_action **earlier_end = call->next_action;
    const int64_t earlier_bytes = call->plan->scratch_bytes;
    call->plan->scratch_bytes = call->reserved[0];
    TK_TRY(add_fft(b, axes, &dst, &b->current));
    const uint32_t first = first_axis(b, axes);
    if (axes != first && call->plan->scratch_bytes - call->reserved[0] > bytes_of(&dst) / 2) {
        *earlier_end = NULL; /* which takes the transform back */
        call->next_action = earlier_end;
        call->plan->scratch_bytes = earlier_bytes;
        TK_TRY(add_transform(b, stop, first, false));
        return add_transform(b, stop, axes & ~first, is_last);
    }
    call->plan->scratch_bytes = tk_max(call->plan->scratch_bytes, earlier_bytes);
    move_on_to(b, dst);
    b->is_scaled = true;
    return TENSORK_OK;
}

/* ---- Chunks. A transform on the way to an exchange packs each while it is in the cache. ---- */

typedef struct chunking {
    uint32_t axes;         /* of the transform; 0 if there are no chunks */
    int32_t axis;          /* along which they are cut */
    tk_local_block result; /* of a whole chunk */
} chunking;

/* Chunks go along the outermost axis that is free, if the block has one. */
static chunking choose_chunks(const builder *b, const tk_stop *stop) {
    const tk_local_block *src = &b->current;
    tk_local_block dst = transformed(b, stop, stop->axes);
    int32_t axis = 0;
    while (axis < src->rank && ((stop->axes >> axis & 1) || src->dims[axis] < FEWEST_CHUNKS))
        axis++;
    if (axis == src->rank || bytes_of(src) == 0 || bytes_of(&dst) == 0)
        return (chunking){0};
    const int64_t length = src->dims[axis],
                  workers = tk_workers_for(b->call->machine, bytes_of(&dst));
    dst.dims[axis] =
        tk_clamp(workers * CHUNK_BYTES / (bytes_of(&dst) / length), 1, length / FEWEST_CHUNKS);
    return (chunking){stop->axes, axis, dense_block(TK_CHUNK, dst.dtype, dst.rank, dst.dims)};
}

static tensork_status add_equal_chunks(const builder *b, const tk_exchange_step *step,
                                       const chunking *chunks, int64_t start, int64_t length,
                                       int64_t count) {
    const tk_array whole = array_of(&b->current);
    const int64_t axis_step = tk_step(&whole, chunks->axis);
    const tk_repeat loop = {
        count, 2,
        .rebindings = {
            {TK_CHUNK_SOURCE, tk_past(whole.first, start * axis_step), length * axis_step},
            {TK_CHUNK_START, {TK_FIXED, start}, length}}};
    tk_repeat *repeat = tk_core()->begin_repeat(b->call, &loop);
    if (!repeat)
        return TENSORK_ERR_MEMORY;
    tk_local_block src = b->current, dst = chunks->result;
    src.store = TK_CHUNK_SOURCE;
    src.dims[chunks->axis] = dst.dims[chunks->axis] = length;
    TK_TRY(add_fft(b, chunks->axes, &dst, &src));
    TK_TRY(tk_add_chunk_packing(b->call, step, &dst, chunks->axis));
    tk_core()->end_repeat(b->call, repeat);
    return TENSORK_OK;
}

static tensork_status add_chunks(builder *b, const tk_exchange_step *step, const chunking *chunks) {
    const int64_t length = b->current.dims[chunks->axis], whole = chunks->result.dims[chunks->axis],
                  rest = length % whole;
    widen_store(b, TK_CHUNK, bytes_of(&chunks->result));
    TK_TRY(add_equal_chunks(b, step, chunks, 0, whole, length / whole));
    if (rest > 0)
        TK_TRY(add_equal_chunks(b, step, chunks, length - rest, rest, 1));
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

static tensork_status prepare_exchange(builder *b, tk_exchange_step *step, const tk_stop *from,
                                       const tk_stop *to, tensork_dtype dtype) {
    const tk_store old = b->current.store;
    *step = (tk_exchange_step){*b->exchanges, {.group = *b->group}, .packed = scratch_beside(old)};
    *b->exchanges = step;
    tk_exchange *exchange = &step->exchange;
    order_axes(from, to, exchange->order);
    step->dst = dense_block(scratch_beside(step->packed), dtype, b->current.rank,
                            tk_block_of(&to->layout, &from->shape, b->group->process).lengths);
    tk_message_strides(exchange, step->dst.rank, step->dst.dims, step->dst.strides);
    if (!to->axes && tk_suits_messages(&b->call->arrays[TK_OUT]))
        step->dst = b->out;
    exchange->packs_own_piece =
        step->dst.store == old ||
        (old == TK_IN && tk_extents_meet(&b->call->extents[TK_IN], &b->call->extents[TK_OUT]));
    const tk_array dst = array_of(&step->dst);
    TK_TRY(tk_prepare_exchange(b->call, exchange, &from->shape,
                               (const tk_layout *[]){&to->layout, &from->layout}, &dst));
    widen_store(b, step->packed, exchange->packed_bytes);
    return TENSORK_OK;
}

static tensork_status add_exchange(builder *b, const tk_stop *from, const tk_stop *to) {
    const chunking chunks = from->axes ? choose_chunks(b, from) : (chunking){0};
    if (from->axes && !chunks.axes)
        TK_TRY(add_transform(b, from, from->axes, false));
    tensork_dtype dtype = chunks.axes ? chunks.result.dtype : b->current.dtype;
    if (!b->problem)
        dtype = b->out.dtype;
    tk_exchange_step *step = tk_core()->plan_memory(b->call, sizeof *step);
    if (!step)
        return TENSORK_ERR_MEMORY;
    TK_TRY(prepare_exchange(b, step, from, to, dtype));
    TK_TRY(chunks.axes ? add_chunks(b, step, &chunks) : tk_add_packing(b->call, step, &b->current));
    move_on_to(b, step->dst);
    return tk_add_sending(b->call, step);
}

/* ---- The whole ---- */

/* Padding one axis before cropping another can make a tensor larger than either operand. */
static tensork_status check_sizes(const tk_call *call, const tk_stops *route) {
    for (const tk_stop *stop = route->stops; stop < route->stops + route->count - 1; stop++)
        TK_TRY(tk_core()->check_shape(call->function, call->arrays[TK_OUT].dtype, stop->shape.rank,
                                      stop->shape.dims));
    return TENSORK_OK;
}

static tensork_status follow_route(builder *b, const tk_stops *route) {
    const tk_stop *stop = route->stops;
    for (; stop < route->stops + route->count - 1; stop++)
        TK_TRY(add_exchange(b, stop, stop + 1));
    if (stop->axes)
        TK_TRY(add_transform(b, stop, stop->axes, true));
    const tk_array out = array_of(&b->out), current = array_of(&b->current);
    return b->current.store == TK_OUT ? TENSORK_OK : tk_core()->add_move(b->call, &out, &current);
}

/* The blocks of scratch lie beyond what the actions have borrowed. */
static void place_stores(const builder *b, tk_repeat *whole) {
    tk_call *call = b->call;
    (void)tk_core()->reserve(call, call->plan->scratch_bytes - call->reserved[0]);
    for (int store = TK_IN; store < TK_STORES; store++)
        whole->rebindings[whole->count++] = (tk_rebinding){
            store, .first = store <= TK_OUT ? call->arrays[store].first
                                            : tk_core()->reserve(call, b->store_bytes[store])};
}

tensork_status tk_add_steps(tk_call *call, const tk_mpi_group *group, const tk_fft_problem *problem,
                            const tk_stop *in, const tk_stop *out, tk_exchange_step **exchanges) {
    tk_stops route;
    tk_find_stops(problem, in, out, &route);
    TK_TRY(check_sizes(call, &route));
    if (route.count == 1)
        TK_TRY(tk_core()->isolate(call, problem ? TK_IN_STEP : TK_ANY_ORDER));
    builder b = {exchanges,
                 call,
                 group,
                 problem,
                 .current = operand_block(call, TK_IN),
                 .out = operand_block(call, TK_OUT)};
    tk_repeat *whole = tk_core()->begin_repeat(call, &(tk_repeat){.rounds = 1});
    if (!whole)
        return TENSORK_ERR_MEMORY;
    TK_TRY(follow_route(&b, &route));
    tk_core()->end_repeat(call, whole);
    place_stores(&b, whole);
    return TENSORK_OK;
}

void tk_free_exchanges(tk_exchange_step *last) {
    for (; last; last = last->previous)
        tk_free_exchange(&last->exchange);
}

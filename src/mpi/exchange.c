#include "mpi/exchange.h"

#include "mpi/datatypes.h"

bool tk_suits_messages(const tk_array *array) {
    int32_t axis = array->rank - 1;
    while (axis > 0 && array->dims[axis] == 1)
        axis--;
    return array->dims[axis] <= 1 || array->strides[axis] == 1;
}

void tk_message_strides(const tk_exchange *exchange, int32_t rank, const int64_t *dims,
                        int64_t *strides) {
    int64_t stride = 1;
    for (int32_t i = rank - 1; i >= 0; i--) {
        strides[exchange->order[i]] = stride;
        stride *= dims[exchange->order[i]];
    }
}

/* ---- Boxes in the whole tensor ---- */

/* False if they share nothing. */
static bool intersect(int32_t rank, const tk_mpi_box *a, const tk_mpi_box *b, tk_mpi_box *shared) {
    bool meet = true;
    for (int32_t axis = 0; axis < rank; axis++) {
        shared->start[axis] = tk_max(a->start[axis], b->start[axis]);
        shared->lengths[axis] =
            tk_min(a->start[axis] + a->lengths[axis], b->start[axis] + b->lengths[axis]) -
            shared->start[axis];
        meet &= shared->lengths[axis] > 0;
    }
    return meet;
}

static int64_t offset_of(const tk_mpi_box *inner, const tk_array *array, const tk_mpi_box *box) {
    int64_t offset = 0;
    for (int32_t axis = 0; axis < array->rank; axis++)
        offset += (inner->start[axis] - box->start[axis]) * tk_step(array, axis);
    return offset;
}

/* The part at `inner` of an array that lies at `box`. */
static tk_array view_of(const tk_mpi_box *inner, const tk_array *array, const tk_mpi_box *box) {
    return (tk_array){tk_past(array->first, offset_of(inner, array, box)), inner->lengths,
                      array->strides, array->rank, array->dtype};
}

static tk_array packed_array(const tk_piece *piece, tk_location first, const tk_array *like) {
    return (tk_array){first, piece->box.lengths, piece->strides, like->rank, like->dtype};
}

/* ---- Preparing ---- */

static tensork_status take_tables(tk_call *call, tk_exchange *exchange) {
    const int64_t size = exchange->group.size;
    int *counts = tk_core()->plan_memory(call, 3 * size * (int64_t)sizeof(int));
    MPI_Datatype *types = tk_core()->plan_memory(call, 2 * size * (int64_t)sizeof(MPI_Datatype));
    exchange->pieces = tk_core()->plan_memory(call, size * (int64_t)sizeof(tk_piece));
    if (!counts || !types || !exchange->pieces)
        return TENSORK_ERR_MEMORY;
    memset(counts, 0, 3 * (size_t)size * sizeof(int));
    for (int64_t i = 0; i < 2 * size; i++)
        types[i] = MPI_BYTE;
    for (int side = TK_DST; side <= TK_SRC; side++) {
        exchange->counts[side] = counts + side * size;
        exchange->types[side] = types + side * size;
    }
    exchange->zeros = counts + 2 * size;
    return TENSORK_OK;
}

static int add_message(tk_exchange *exchange, int side, int peer, const tk_array *array,
                       int64_t offset) {
    if (peer == exchange->group.process)
        return MPI_SUCCESS;
    exchange->counts[side][peer] = 1;
    return tk_describe_array(array, exchange->order, offset, &exchange->types[side][peer]);
}

static int prepare_to_send(tk_exchange *exchange, int peer, const tk_mpi_box *theirs,
                           const tk_array *dst) {
    tk_piece *piece = &exchange->pieces[exchange->piece_count];
    if (!intersect(dst->rank, &exchange->blocks[TK_SRC], theirs, &piece->box))
        return MPI_SUCCESS;
    exchange->piece_count++;
    piece->is_own = peer == exchange->group.process;
    piece->offset = piece->is_own && !exchange->packs_own_piece ? -1 : exchange->packed_bytes;
    tk_message_strides(exchange, dst->rank, piece->box.lengths, piece->strides);
    const tk_array packed = packed_array(piece, tk_fixed(NULL), dst);
    if (piece->offset >= 0)
        exchange->packed_bytes += tk_count(packed.rank, packed.dims) * tk_width(packed.dtype);
    return add_message(exchange, TK_SRC, peer, &packed, piece->offset);
}

static int prepare_to_receive(tk_exchange *exchange, int peer, const tk_mpi_box *theirs,
                              const tk_array *dst) {
    tk_mpi_box box;
    if (!intersect(dst->rank, &exchange->blocks[TK_DST], theirs, &box))
        return MPI_SUCCESS;
    return add_message(
        exchange, TK_DST, peer,
        &(tk_array){tk_fixed(NULL), box.lengths, dst->strides, dst->rank, dst->dtype},
        offset_of(&box, dst, &exchange->blocks[TK_DST]));
}

tensork_status tk_prepare_exchange(tk_call *call, tk_exchange *exchange, const tk_shape *shape,
                                   const tk_layout *const layouts[2], const tk_array *dst) {
    TK_TRY(take_tables(call, exchange));
    for (int side = TK_DST; side <= TK_SRC; side++)
        exchange->blocks[side] = tk_block_of(layouts[side], shape, exchange->group.process);
    for (int peer = 0; peer < exchange->group.size; peer++) {
        const tk_mpi_box next = tk_block_of(layouts[TK_DST], shape, peer),
                         previous = tk_block_of(layouts[TK_SRC], shape, peer);
        TK_TRY(tk_check_mpi(call->function, prepare_to_send(exchange, peer, &next, dst)));
        TK_TRY(tk_check_mpi(call->function, prepare_to_receive(exchange, peer, &previous, dst)));
    }
    return TENSORK_OK;
}

void tk_free_exchange(tk_exchange *exchange) {
    for (int side = TK_DST; side <= TK_SRC && exchange->types[side]; side++)
        for (int peer = 0; peer < exchange->group.size; peer++)
            tk_discard_type(&exchange->types[side][peer]);
}

/* ---- Running ---- */

bool tk_find_packing(const tk_exchange *exchange, const tk_piece *piece, const tk_array *part,
                     int32_t axis, int64_t start, tk_location packed, const tk_array *dst,
                     tk_packing *packing) {
    tk_mpi_box box = exchange->blocks[TK_SRC];
    box.start[axis] += start;
    box.lengths[axis] = part->dims[axis];
    if (!intersect(part->rank, &box, &piece->box, &packing->shared))
        return false;
    const tk_array message = packed_array(piece, tk_past(packed, piece->offset), dst);
    packing->from = view_of(&packing->shared, part, &box);
    packing->to = piece->offset < 0 ? view_of(&packing->shared, dst, &exchange->blocks[TK_DST])
                                    : view_of(&packing->shared, &message, &piece->box);
    return true;
}

tensork_status tk_run_exchange(const tk_machine *machine, const char *function,
                               const tk_exchange *exchange, char *packed, const tk_array *dst) {
    /* An empty block may have no address, and MPI refuses two buffers that have the same one. */
    char unused[2];
    TK_TRY(tk_check_mpi(
        function, MPI_Alltoallw(exchange->packed_bytes > 0 ? packed : &unused[0],
                                exchange->counts[TK_SRC], exchange->zeros, exchange->types[TK_SRC],
                                tk_count(dst->rank, dst->dims) > 0 ? tk_fixed_address(dst->first)
                                                                   : &unused[1],
                                exchange->counts[TK_DST], exchange->zeros, exchange->types[TK_DST],
                                exchange->group.comm)));
    for (const tk_piece *piece = exchange->pieces; piece < exchange->pieces + exchange->piece_count;
         piece++) {
        if (!piece->is_own || piece->offset < 0)
            continue;
        const tk_array from = packed_array(piece, tk_fixed(packed + piece->offset), dst),
                       to = view_of(&piece->box, dst, &exchange->blocks[TK_DST]);
        tk_core()->move(machine, &to, &from, 0);
    }
    return TENSORK_OK;
}

#include "mpi/exchange.h"

/* MPI counts in int. The tests lower this, to reach the code for longer counts. */
#ifndef TK_LONGEST_COUNT
#define TK_LONGEST_COUNT (1 << 30)
#endif

bool tk_suits_messages(const tk_array *array) {
    int32_t axis = array->rank - 1;
    while (axis > 0 && array->dims[axis] == 1)
        axis--;
    return array->dims[axis] <= 1 || array->strides[axis] == 1;
}

/* The part of an array that two blocks share; `own` is the array's. False if there is none. */
static bool find_piece(const tk_array *array, const tk_block_place *own,
                       const tk_block_place *other, int64_t *dims, int64_t *offset) {
    for (int32_t axis = 0; axis < array->rank; axis++) {
        dims[axis] = tk_min(own->start[axis] + own->lengths[axis],
                            other->start[axis] + other->lengths[axis]) -
                     tk_max(own->start[axis], other->start[axis]);
        if (dims[axis] <= 0)
            return false;
    }
    *offset = 0;
    for (int32_t axis = 0; axis < array->rank; axis++)
        *offset += tk_max(other->start[axis] - own->start[axis], 0) * tk_step(array, axis);
    return true;
}

/* ---- Datatypes. Each of these returns MPI's result, and replaces *type only if that is good. ----
 */

static void discard(MPI_Datatype *type) {
    if (*type != MPI_BYTE)
        (void)MPI_Type_free(type);
    *type = MPI_BYTE;
}

static int replace(int result, MPI_Datatype *type, const MPI_Datatype *made) {
    if (result == MPI_SUCCESS) {
        discard(type);
        *type = *made;
    }
    return result;
}

static int few_copies(MPI_Datatype item, int64_t count, int64_t step, MPI_Datatype *result) {
    MPI_Datatype made;
    return replace(item == MPI_BYTE && step == 1
                       ? MPI_Type_contiguous((int)count, item, &made)
                       : MPI_Type_create_hvector((int)count, 1, (MPI_Aint)step, item, &made),
                   result, &made);
}

static int repeat(MPI_Datatype *type, int64_t count, int64_t step) {
    if (count <= TK_LONGEST_COUNT)
        return few_copies(*type, count, step, type);
    const int64_t left = count % TK_LONGEST_COUNT;
    MPI_Datatype halves[] = {MPI_BYTE, MPI_BYTE}, made;
    int result = few_copies(*type, TK_LONGEST_COUNT, step, &halves[0]);
    result =
        result ? result : repeat(&halves[0], count / TK_LONGEST_COUNT, step * TK_LONGEST_COUNT);
    result = result ? result : few_copies(*type, left, step, &halves[1]);
    const MPI_Aint offsets[] = {0, (MPI_Aint)((count - left) * step)};
    result =
        result
            ? result
            : replace(MPI_Type_create_struct(1 + (left > 0), (int[]){1, 1}, offsets, halves, &made),
                      type, &made);
    discard(&halves[0]);
    discard(&halves[1]);
    return result;
}

/* Both ends take the elements in row-major order. The offset goes in the type, where it is wide. */
static int describe_piece(const tk_array *piece, int64_t offset, MPI_Datatype *type) {
    tk_nest nest;
    tk_core()->nest_init(&nest, piece->rank, piece->dims, 1, &piece);
    nest.axes[nest.rank] = (tk_axis){tk_width(piece->dtype), {1}};
    tk_core()->nest_move_axis(&nest, nest.rank++, 0);
    tk_core()->nest_merge(&nest);
    int result = MPI_SUCCESS;
    for (int32_t axis = 0; axis < nest.rank && !result; axis++)
        result = repeat(type, nest.axes[axis].length, nest.axes[axis].step[0]);
    MPI_Datatype made;
    result = result ? result
                    : replace(MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){(MPI_Aint)offset},
                                                     type, &made),
                              type, &made);
    return result ? result : MPI_Type_commit(type);
}

/* ---- Exchanges ---- */

static void *zeroed_scratch(tensork_context *ctx, size_t bytes) {
    void *memory = tk_core()->scratch(ctx, (int64_t)bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

tensork_status tk_prepare_exchange(tensork_context *ctx, tk_exchange *exchange,
                                   const tk_group *group, const tk_shape *shape,
                                   const tk_layout *const layouts[2], const tk_array arrays[2]) {
    const size_t size = (size_t)group->size;
    int *counts = zeroed_scratch(ctx, 3 * size * sizeof(int));
    MPI_Datatype *types = zeroed_scratch(ctx, 2 * size * sizeof(MPI_Datatype));
    if (!counts || !types)
        return TENSORK_ERR_MEMORY;
    for (size_t i = 0; i < 2 * size; i++)
        types[i] = MPI_BYTE;
    *exchange = (tk_exchange){*group, .counts = {counts, counts + size}, .zeros = counts + 2 * size,
                              .types = {types, types + size}};
    for (int side = TK_DST; side <= TK_SRC; side++) {
        exchange->blocks[side] = tk_block_of(layouts[side], shape, group->process);
        for (int peer = 0; peer < group->size; peer++) {
            const tk_block_place theirs = tk_block_of(layouts[1 - side], shape, peer);
            int64_t dims[TENSORK_MAX_RANK], offset = 0;
            tk_array piece = arrays[side];
            if (peer == group->process ||
                !find_piece(&piece, &exchange->blocks[side], &theirs, dims, &offset))
                continue;
            piece.dims = dims;
            exchange->counts[side][peer] = 1;
            TK_TRY(tk_check_mpi(ctx->function,
                                describe_piece(&piece, offset, &exchange->types[side][peer])));
        }
    }
    return TENSORK_OK;
}

/* What stays in this process goes through our copy engine, which is faster than MPI's. */
static void keep_own_piece(const tensork_context *ctx, const tk_exchange *exchange,
                           const tk_array arrays[2]) {
    int64_t dims[TENSORK_MAX_RANK], offset = 0;
    tk_array pieces[2];
    for (int side = TK_DST; side <= TK_SRC; side++) {
        if (!find_piece(&arrays[side], &exchange->blocks[side], &exchange->blocks[1 - side], dims,
                        &offset))
            return;
        pieces[side] = arrays[side];
        pieces[side].first += offset;
        pieces[side].dims = dims;
    }
    tk_core()->move(ctx, &pieces[TK_DST], &pieces[TK_SRC]);
}

tensork_status tk_run_exchange(const tensork_context *ctx, const tk_exchange *exchange,
                               const tk_array arrays[2]) {
    /* An empty block may have no address, and MPI refuses two buffers that have the same one. */
    char unused[2], *buffers[2];
    for (int side = TK_DST; side <= TK_SRC; side++)
        buffers[side] =
            tk_count(arrays[side].rank, arrays[side].dims) > 0 ? arrays[side].first : &unused[side];
    TK_TRY(tk_check_mpi(ctx->function,
                        MPI_Alltoallw(buffers[TK_SRC], exchange->counts[TK_SRC], exchange->zeros,
                                      exchange->types[TK_SRC], buffers[TK_DST],
                                      exchange->counts[TK_DST], exchange->zeros,
                                      exchange->types[TK_DST], exchange->group.comm)));
    keep_own_piece(ctx, exchange, arrays);
    return TENSORK_OK;
}

void tk_free_exchange(tk_exchange *exchange) {
    for (int side = TK_DST; side <= TK_SRC; side++)
        for (int peer = 0; peer < exchange->group.size; peer++)
            discard(&exchange->types[side][peer]);
}

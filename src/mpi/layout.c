#include "mpi/layout.h"

tensork_status tk_check_mpi(const char *function, int result) {
    if (result == MPI_SUCCESS)
        return TENSORK_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    (void)MPI_Error_string(result, text, &(int){0});
    return TK_CORE_FAIL(TENSORK_ERR_DEVICE, function, "MPI failed: %s", text);
}

tensork_status tk_join_group(const char *function, MPI_Comm comm, tk_mpi_group *group) {
    TK_TRY(tk_check_version(function, "libtensork_mpi"));
    int has_started = 0, has_ended = 0, is_inter = 0;
    (void)MPI_Initialized(&has_started);
    (void)MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return TK_CORE_FAIL(
            TENSORK_ERR_ARGUMENT, function,
            "MPI is not running, expected a call between MPI_Init and MPI_Finalize");
    if (comm != MPI_COMM_NULL)
        TK_TRY(tk_check_mpi(function, MPI_Comm_test_inter(comm, &is_inter)));
    if (comm == MPI_COMM_NULL || is_inter)
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, function,
                            "comm is %s, expected an intracommunicator",
                            is_inter ? "an intercommunicator" : "MPI_COMM_NULL");
    group->comm = comm;
    TK_TRY(tk_check_mpi(function, MPI_Comm_rank(comm, &group->process)));
    return tk_check_mpi(function, MPI_Comm_size(comm, &group->size));
}

/* ---- Layouts ---- */

static tensork_status count_blocks(const char *function, const tk_mpi_group *group, int32_t rank,
                                   const int32_t *parts, int32_t *result) {
    if (rank == 0 || !parts)
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, function, "%s",
                            rank == 0 ? "the rank is 0, expected at least 1" : "parts is NULL");
    int64_t blocks = 1, given[TENSORK_MAX_RANK];
    bool is_negative = false;
    for (int32_t axis = 0; axis < rank; axis++) {
        given[axis] = parts[axis];
        is_negative |= parts[axis] < 0;
        blocks = tk_size_mul(blocks, tk_max(parts[axis], 1));
    }
    if (is_negative || blocks > group->size)
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, function,
                            "parts is %s, expected none negative and at most %d blocks in all",
                            tk_core()->show_shape(rank, given).text, group->size);
    *result = (int32_t)blocks;
    return TENSORK_OK;
}

tensork_status tk_layout_from(const char *function, const tk_mpi_group *group, tensork_dtype dtype,
                              int32_t rank, const int64_t *dims, const int32_t *parts,
                              tk_layout *layout) {
    *layout = (tk_layout){0};
    TK_TRY(tk_core()->check_shape(function, dtype, rank, dims));
    TK_TRY(count_blocks(function, group, rank, parts, &layout->blocks));
    int32_t divisor = layout->blocks;
    for (int32_t axis = 0; axis < rank; axis++)
        for (int32_t left = parts[axis], prime = 2; left > 1; prime++)
            for (; left % prime == 0; left /= prime)
                layout->cuts[layout->count++] = (tk_cut){axis, prime, divisor /= prime};
    return TENSORK_OK;
}

tk_mpi_box tk_block_of(const tk_layout *layout, const tk_shape *shape, int32_t process) {
    tk_mpi_box box = {{0}, {0}};
    for (int32_t axis = 0; axis < shape->rank && process < layout->blocks; axis++) {
        int64_t piece = 0, pieces = 1;
        for (const tk_cut *cut = layout->cuts; cut < layout->cuts + layout->count; cut++) {
            if (cut->axis == axis) {
                piece = piece * cut->count + process / cut->divisor % cut->count;
                pieces *= cut->count;
            }
        }
        const int64_t shortest = shape->dims[axis] / pieces, longer = shape->dims[axis] % pieces;
        box.start[axis] = piece * shortest + tk_min(piece, longer);
        box.lengths[axis] = shortest + (piece < longer);
    }
    return box;
}

uint32_t tk_cut_axes(const tk_layout *layout) {
    uint32_t axes = 0;
    for (int32_t i = 0; i < layout->count; i++)
        axes |= 1U << layout->cuts[i].axis;
    return axes;
}

/* ---- Public calls ---- */

static tensork_status find_block(const char *function, MPI_Comm comm, tensork_dtype dtype,
                                 int32_t rank, const int64_t *dims, const int32_t *parts,
                                 tk_mpi_box *box) {
    tk_mpi_group group;
    tk_layout layout;
    TK_TRY(tk_join_group(function, comm, &group));
    TK_TRY(tk_layout_from(function, &group, dtype, rank, dims, parts, &layout));
    tk_shape shape = {rank, {0}};
    memcpy(shape.dims, dims, (size_t)rank * sizeof *dims);
    *box = tk_block_of(&layout, &shape, group.process);
    return TENSORK_OK;
}

tensork_status tensork_mpi_block(MPI_Comm comm, int32_t ndims, const int64_t *dims,
                                 const int32_t *parts, int64_t *start, int64_t *lengths) {
    tk_mpi_box box;
    TK_TRY(find_block(__func__, comm, TENSORK_UINT8, ndims, dims, parts, &box));
    if (!start || !lengths)
        return TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, __func__, "%s is NULL",
                            start ? "lengths" : "start");
    memcpy(start, box.start, (size_t)ndims * sizeof *start);
    memcpy(lengths, box.lengths, (size_t)ndims * sizeof *lengths);
    return TENSORK_OK;
}

tensork_mpi_tensor tensork_mpi_empty(tensork_context *ctx, MPI_Comm comm, tensork_dtype dtype,
                                     int32_t ndims, const int64_t *dims, const int32_t *parts) {
    tk_mpi_box box;
    tensork_status status = find_block(__func__, comm, dtype, ndims, dims, parts, &box);
    if (status == TENSORK_OK)
        status = tk_core()->expect_host(ctx, __func__);
    if (status != TENSORK_OK)
        return (tensork_mpi_tensor){.block.status = tk_core_outcome(ctx, status)};
    tensork_mpi_tensor x = {.block = tensork_empty(ctx, dtype, ndims, box.lengths)};
    memcpy(x.dims, dims, (size_t)ndims * sizeof *dims);
    memcpy(x.parts, parts, (size_t)ndims * sizeof *parts);
    return x;
}

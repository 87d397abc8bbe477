/* Copies on the device, and between it and the host. */
#include "cuda/walk.h"

enum { NARROWEST_TILE = 8 }; /* words; the cache copes with a few channels by itself */

/* ---- Equal dtypes ---- */

/* Recasts a nest of elements as one of the widest words that are aligned and fill its runs. */
static int32_t widen(tk_nest *nest, int64_t width, uint64_t misalignments, bool has_src) {
    nest->axes[nest->rank] = (tk_axis){width, {1, has_src}};
    tk_core()->nest_move_axis(nest, nest->rank++, 0);
    tk_core()->nest_merge(nest);
    uint64_t bits = misalignments | (uint64_t)nest->axes[0].length | TK_WIDEST_WORD;
    for (int32_t axis = 1; axis < nest->rank; axis++)
        bits |= (uint64_t)(nest->axes[axis].step[TK_DST] | nest->axes[axis].step[TK_SRC]);
    const int64_t word = (int64_t)(bits & -bits);
    nest->axes[0] = (tk_axis){nest->axes[0].length / word, {word, has_src ? word : 0}};
    if (nest->axes[0].length == 1)
        tk_core()->nest_move_axis(nest, 0, --nest->rank);
    return (int32_t)word;
}

/* Brings src's fastest axis next to dst's, if both are runs that are worth a tile. */
static bool arrange_for_tiles(tk_nest *nest, int32_t word) {
    const int32_t fastest = tk_core()->nest_fastest_axis(nest, TK_SRC, 0);
    if (fastest <= 0 || nest->axes[0].step[TK_DST] != word ||
        nest->axes[fastest].step[TK_SRC] != word ||
        tk_min(nest->axes[0].length, nest->axes[fastest].length) < NARROWEST_TILE)
        return false;
    tk_core()->nest_move_axis(nest, fastest, 1);
    return true;
}

/* Whether every line of every tile is made of aligned, packed words. */
static bool may_be_packed(const tk_nest *nest, int32_t word, uint64_t misalignments) {
    const tk_axis *axes = nest->axes;
    uint64_t bits = misalignments | (uint64_t)((axes[0].length | axes[1].length) * word) |
                    (uint64_t)(axes[0].step[TK_SRC] | axes[1].step[TK_DST]);
    for (int32_t axis = 2; axis < nest->rank; axis++)
        bits |= (uint64_t)(axes[axis].step[TK_DST] | axes[axis].step[TK_SRC]);
    return word < TK_PACKED_BYTES && bits % TK_PACKED_BYTES == 0;
}

static tensork_status copy(tk_call *call, const tk_array *dst, const tk_array *src) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, src);
    const tk_location to = tk_past(dst->first, nest.origin[TK_DST]),
                      from = tk_past(src->first, nest.origin[TK_SRC]);
    tk_launch launch = {0};
    tk_copy_job *job = &launch.job.copy;
    tk_bind_address(&launch, &job->dst, to);
    tk_bind_address(&launch, &job->src, from);
    const uint64_t misalignments = tk_low_bits(call, to) | tk_low_bits(call, from);
    job->width = widen(&nest, tk_width(dst->dtype), misalignments, true);
    const bool is_tiled = arrange_for_tiles(&nest, job->width);
    tk_walk_over(&job->walk, &nest, is_tiled ? 1 : TK_MOVED_ITEMS);
    if (!is_tiled)
        return tk_add_launch(call, &launch, TK_KERNEL_COPY, job->walk.threads);
    job->is_packed = may_be_packed(&nest, job->width, misalignments);
    const int64_t side = tk_tile_side(job->width, job->is_packed);
    const int64_t tiles = tk_ceil_div(nest.axes[0].length, side) *
                          tk_ceil_div(nest.axes[1].length, side) * tk_core()->nest_count(&nest, 2);
    return tk_add_launch(call, &launch, TK_KERNEL_TRANSPOSE, tiles * TK_BLOCK_THREADS);
}

/* `element` is on the host. It travels in the job, so nothing has to wait. The host first makes a
 * word of its copies at `word`, which has room for two. */
static tensork_status repeat(tk_call *call, const tk_array *dst, const tk_array *element,
                             tk_location word) {
    const int64_t width = tk_width(dst->dtype), copies = TK_WIDEST_WORD / width, stride = 1;
    TK_TRY(tk_core()->add_move(call, &(tk_array){word, &copies, &stride, 1, dst->dtype}, element));
    tk_nest nest;
    tk_nest_of_two(&nest, dst, NULL);
    const tk_location to = tk_past(dst->first, nest.origin[TK_DST]);
    tk_launch launch = {0};
    tk_copy_job *job = &launch.job.copy;
    job->width = widen(&nest, width, tk_low_bits(call, to), false);
    if (job->width == width / 2) { /* a complex number that is aligned only like its parts */
        tk_shaped parts;
        tk_shape_like(&parts, dst)->dtype = tk_part_dtype(dst->dtype);
        for (int32_t axis = 0; axis < dst->rank; axis++)
            parts.strides[axis] = tk_step(dst, axis) / job->width;
        for (int64_t at = 0; at < width; at += job->width) {
            parts.array.first = tk_past(dst->first, at);
            TK_TRY(repeat(call, &parts.array,
                          &(tk_array){tk_past(word, at), .dtype = parts.array.dtype},
                          tk_past(word, TK_WIDEST_WORD)));
        }
        return TENSORK_OK;
    }
    tk_bind_address(&launch, &job->dst, to);
    tk_bind_bytes(&launch, &job->constant, word, TK_WIDEST_WORD);
    tk_walk_over(&job->walk, &nest, TK_MOVED_ITEMS);
    return tk_add_launch(call, &launch, TK_KERNEL_COPY, job->walk.threads);
}

/* ---- Conversions ---- */

/* For arange, src only counts: the values come from the call's two scalars. */
static tensork_status convert(tk_call *call, const tk_array *dst, const tk_array *src,
                              bool is_arange) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, src);
    tk_launch launch = {0};
    tk_convert_job *job = &launch.job.convert;
    tk_bind_port(&launch, &job->dst, dst, nest.origin[TK_DST]);
    if (is_arange) {
        job->src = tk_port_for(src->dtype);
        job->origin = nest.origin[TK_SRC];
        tk_bind_bytes(&launch, &job->src.constant, (tk_location){TK_SCALARS, 0}, sizeof(double));
        tk_bind_bytes(&launch, &job->step, (tk_location){TK_SCALARS, sizeof(double)},
                      sizeof(double));
    } else {
        tk_bind_port(&launch, &job->src, src, nest.origin[TK_SRC]);
    }
    tk_walk_over(&job->walk, &nest, TK_MOVED_ITEMS);
    return tk_add_launch(call, &launch, TK_KERNEL_CONVERT, job->walk.threads);
}

tensork_status tk_cuda_add_arange(tk_call *call, const tk_array *out) {
    int64_t strides[TENSORK_MAX_RANK];
    (void)tk_core()->dense_strides(out->rank, out->dims, strides);
    const tk_array indices = {tk_fixed(NULL), out->dims, strides, out->rank, TENSORK_UINT8};
    return convert(call, out, &indices, true);
}

/* ---- Crossing ---- */

static bool is_laid_out_as(const tk_array *array, const tk_array *dense) {
    tk_nest nest;
    if (array->dtype != dense->dtype ||
        tk_count(array->rank, array->dims) != tk_count(dense->rank, dense->dims))
        return false;
    tk_core()->nest_init(&nest, dense->rank, dense->dims, 2, (const tk_array *[]){array, dense});
    for (int32_t axis = 0; axis < nest.rank; axis++)
        if (nest.axes[axis].step[0] != nest.axes[axis].step[1])
            return false;
    return true;
}

/* What crosses is a dense array like the host's. Either side that differs goes through scratch. */
static tensork_status cross(tk_call *call, const tk_array *dst, const tk_array *src,
                            const tk_array *host) {
    int64_t strides[TENSORK_MAX_RANK];
    const int64_t bytes =
        tk_core()->dense_strides(host->rank, host->dims, strides) * tk_width(host->dtype);
    tk_array to = {dst->first, host->dims, strides, host->rank, host->dtype}, from = to;
    from.first = src->first;
    const bool stages_dst = !is_laid_out_as(dst, &to), stages_src = !is_laid_out_as(src, &from);
    if (stages_src) {
        from.first =
            tk_core()->borrow_scratch(call, src == host ? TK_SCRATCH : TK_DEVICE_SCRATCH, bytes);
        TK_TRY(tk_core()->add_move(call, &from, src));
    }
    if (stages_dst)
        to.first =
            tk_core()->borrow_scratch(call, dst == host ? TK_SCRATCH : TK_DEVICE_SCRATCH, bytes);
    TK_TRY(tk_add_transfer(call, to.first, from.first, bytes));
    return stages_dst ? tk_core()->add_move(call, dst, &to) : TENSORK_OK;
}

tensork_status tk_cuda_add_move(tk_call *call, const tk_array *dst, const tk_array *src) {
    if (tk_is_on_host(call, dst->first))
        return cross(call, dst, src, dst);
    if (!tk_is_on_host(call, src->first))
        return dst->dtype == src->dtype ? copy(call, dst, src) : convert(call, dst, src, false);
    if (tk_count(src->rank, src->dims) > 1)
        return cross(call, dst, src, src);
    return repeat(call, dst, &(tk_array){src->first, .dtype = src->dtype},
                  tk_core()->borrow_scratch(call, TK_SCRATCH, 2 * sizeof(tk_word)));
}

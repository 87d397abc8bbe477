/* Copies on the device, and between it and the host. */
#include "cuda/walk.h"

enum { NARROWEST_TILE = 8 }; /* words; the cache copes with a few channels by itself */

/* ---- Equal dtypes ---- */

/* Recasts a nest of elements as one of the widest words that are aligned and fill its runs. */
static int32_t widen(tk_nest *nest, int64_t width, const char *dst, const char *src) {
    nest->axes[nest->rank] = (tk_axis){width, {1, src != NULL}};
    tk_core()->nest_move_axis(nest, nest->rank++, 0);
    tk_core()->nest_merge(nest);
    uint64_t bits =
        (uintptr_t)dst | (uintptr_t)src | (uint64_t)nest->axes[0].length | TK_WIDEST_WORD;
    for (int32_t axis = 1; axis < nest->rank; axis++)
        bits |= (uint64_t)(nest->axes[axis].step[TK_DST] | nest->axes[axis].step[TK_SRC]);
    const int64_t word = (int64_t)(bits & -bits);
    nest->axes[0] = (tk_axis){nest->axes[0].length / word, {word, src ? word : 0}};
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

static tensork_status copy(const tk_gpu *gpu, const tk_array *dst, const tk_array *src) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, src);
    tk_copy_job job = {.dst = dst->first + nest.origin[TK_DST],
                       .src = src->first + nest.origin[TK_SRC]};
    job.width = widen(&nest, tk_width(dst->dtype), job.dst, job.src);
    const bool is_tiled = arrange_for_tiles(&nest, job.width);
    tk_walk_over(&job.walk, &nest, is_tiled ? 1 : TK_MOVED_ITEMS);
    if (!is_tiled)
        return tk_gpu_launch(gpu, TK_KERNEL_COPY, job.walk.threads, &job);
    const int64_t side = tk_tile_side(job.width);
    const int64_t tiles = tk_ceil_div(nest.axes[0].length, side) *
                          tk_ceil_div(nest.axes[1].length, side) * tk_core()->nest_count(&nest, 2);
    return tk_gpu_launch(gpu, TK_KERNEL_TRANSPOSE, tiles * TK_BLOCK_THREADS, &job);
}

/* `element` is in host memory. It travels in the job, so nothing has to wait. */
static tensork_status repeat(const tk_gpu *gpu, const tk_array *dst, const char *element,
                             int64_t width) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, NULL);
    tk_copy_job job = {.dst = dst->first + nest.origin[TK_DST]};
    job.width = widen(&nest, width, job.dst, NULL);
    if (job.width < width) { /* a complex number that is aligned only like its parts */
        tk_array imaginary = *dst;
        imaginary.first += width / 2;
        TK_TRY(repeat(gpu, dst, element, width / 2));
        return repeat(gpu, &imaginary, element + width / 2, width / 2);
    }
    for (int64_t at = 0; at < TK_WIDEST_WORD; at += width)
        memcpy((char *)&job.constant + at, element, (size_t)width);
    tk_walk_over(&job.walk, &nest, TK_MOVED_ITEMS);
    return tk_gpu_launch(gpu, TK_KERNEL_COPY, job.walk.threads, &job);
}

/* ---- Conversions ---- */

static tensork_status convert(const tk_gpu *gpu, const tk_array *dst, const tk_array *src,
                              double start, double step) {
    tk_nest nest;
    tk_nest_of_two(&nest, dst, src);
    tk_convert_job job = {
        .dst = tk_port_at(dst->first + nest.origin[TK_DST], dst->dtype),
        .src = tk_port_at(src->first ? src->first + nest.origin[TK_SRC] : NULL, src->dtype),
        .step = step,
        .origin = nest.origin[TK_SRC]};
    job.src.constant = start;
    tk_walk_over(&job.walk, &nest, TK_MOVED_ITEMS);
    return tk_gpu_launch(gpu, TK_KERNEL_CONVERT, job.walk.threads, &job);
}

tensork_status tk_cuda_arange(tensork_context *ctx, const tk_array *out, double start,
                              double step) {
    int64_t strides[TENSORK_MAX_RANK];
    (void)tk_core()->dense_strides(out->rank, out->dims, strides);
    const tk_array indices = {NULL, out->dims, strides, out->rank, TENSORK_UINT8};
    return convert(tk_gpu_of(ctx), out, &indices, start, step);
}

static tensork_status move_within(const tk_gpu *gpu, const tk_array *dst, const tk_array *src) {
    return dst->dtype == src->dtype ? copy(gpu, dst, src) : convert(gpu, dst, src, 0, 0);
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
static tensork_status cross(tensork_context *ctx, const tk_array *host, const tk_array *device,
                            tk_crossing crossing) {
    const tk_gpu *gpu = tk_gpu_of(ctx);
    int64_t strides[TENSORK_MAX_RANK];
    const int64_t bytes =
        tk_core()->dense_strides(host->rank, host->dims, strides) * tk_width(host->dtype);
    tk_array near = {host->first, host->dims, strides, host->rank, host->dtype}, far = near;
    const bool stages_near = !is_laid_out_as(host, &near),
               stages_far = !is_laid_out_as(device, &far);
    if (stages_near && !(near.first = tk_core()->scratch(ctx, bytes)))
        return TENSORK_ERR_MEMORY;
    if (!(far.first = stages_far ? tk_cuda_scratch(ctx, bytes) : device->first))
        return TENSORK_ERR_MEMORY;

    if (crossing == TK_FROM_HOST) {
        if (stages_near)
            tk_core()->move(ctx, &near, host);
        TK_TRY(tk_gpu_transfer(gpu, far.first, near.first, bytes, crossing));
        return stages_far ? move_within(gpu, device, &far) : TENSORK_OK;
    }
    if (stages_far)
        TK_TRY(move_within(gpu, &far, device));
    TK_TRY(tk_gpu_transfer(gpu, near.first, far.first, bytes, crossing));
    if (stages_near)
        tk_core()->move(ctx, host, &near);
    return TENSORK_OK;
}

tensork_status tk_cuda_move(tensork_context *ctx, const tk_array *dst, const tk_array *src,
                            tk_crossing crossing) {
    if (crossing == TK_WITHIN)
        return move_within(tk_gpu_of(ctx), dst, src);
    if (crossing == TK_TO_HOST)
        return cross(ctx, dst, src, crossing);
    if (tk_count(src->rank, src->dims) > 1)
        return cross(ctx, src, dst, crossing);
    tk_word element;
    tk_core()->move(ctx, &(tk_array){.first = (char *)&element, .dtype = dst->dtype},
                    &(tk_array){.first = src->first, .dtype = src->dtype});
    return repeat(tk_gpu_of(ctx), dst, (const char *)&element, tk_width(dst->dtype));
}

#include "fft/pass.h"

#include "core/parallel.h"
#include "fft/fftw.h"
#include "strided/move.h"
#include "strided/plane.h"

enum {
    TILE_BYTES = 256 * TK_KIB, /* stays in the second-level cache */
    WIDE_TILE_BYTES = 640 * TK_KIB,
    WIDE_RUN_BYTES = 4 * TK_CACHE_LINE,
    MAX_TILE_LINES = 64,
    PREFETCHED_ARRAY_BYTES = TK_MIB,
    PREFETCHED_LINE_BYTES = 32 * TK_KIB /* longer ones would evict the line in use */
};

/* ---- Describing ---- */

/* Every stride counts, since a stage moves the array along axes that have length 1 here. */
static bool lines_are_aligned(const tk_array *array, int32_t axis) {
    uint64_t bits = (uintptr_t)array->first;
    for (int32_t other = 0; other < array->rank; other++)
        if (other != axis)
            bits |= (uint64_t)array->strides[other] * (uint64_t)tk_width(array->dtype);
    return bits % TK_FFTW_ALIGNMENT == 0;
}

static tk_pass_side side_of(const tk_array *array, int32_t axis) {
    const int64_t length = array->dims[axis];
    return (tk_pass_side){array->dtype, length > 1 ? tk_step(array, axis) : tk_width(array->dtype),
                          length, false};
}

static bool is_strided(const tk_pass_side *side) {
    return side->step != tk_width(side->dtype);
}

static bool suits_directly(const tk_pass_side *side, const tk_line_side *wanted,
                           const tk_array *array, int32_t axis) {
    return side->dtype == wanted->dtype && side->length == wanted->count && !is_strided(side) &&
           (!wanted->needs_alignment || lines_are_aligned(array, axis));
}

static void list_lines(tk_pass *pass, const tk_array *src, const tk_array *dst, int32_t axis) {
    int64_t dims[TENSORK_MAX_RANK];
    for (int32_t other = 0; other < src->rank; other++)
        dims[other] = other == axis ? 1 : src->dims[other];
    tk_nest_init(&pass->lines, src->rank, dims, 2, (const tk_array *[]){dst, src});
    if (pass->lines.rank == 0)
        tk_nest_insert_axis(&pass->lines, 0);
    else
        tk_nest_simplify(&pass->lines, is_strided(&pass->src) ? TK_SRC : TK_DST);
}

/* Strided lines are taken side by side, so that memory is read in runs. Runs of a few cache lines
 * are worth a wider tile. Whole cache lines are worth any size, short of half the array. */
static int64_t lines_per_tile(const tk_pass *pass, int32_t workers) {
    const int64_t across = pass->lines.axes[0].length;
    if (across == 1 || (!is_strided(&pass->src) && !is_strided(&pass->dst)))
        return pass->line.dft.group;
    const int64_t fewest = tk_clamp(tk_nest_count(&pass->lines, 0) / (INT64_C(2) * workers), 1,
                                    TK_CACHE_LINE / pass->line.dft.width);
    const int64_t wide =
        tk_min(WIDE_RUN_BYTES / pass->line.dft.width, WIDE_TILE_BYTES / pass->pitch);
    const int64_t fitting =
        tk_clamp(tk_max(TILE_BYTES / pass->pitch, wide), fewest, MAX_TILE_LINES);
    return tk_min(fitting > fewest ? fitting - fitting % fewest : fitting, across);
}

static void size_tiles(tk_pass *pass, int32_t workers) {
    const tk_line *line = &pass->line;
    pass->tile_lines = lines_per_tile(pass, workers);
    pass->tiles_across = tk_ceil_div(pass->lines.axes[0].length, pass->tile_lines);
    pass->tiles = pass->tiles_across * tk_nest_count(&pass->lines, 1);
    /* With both sides in the tile, results land one group below their inputs. */
    const int tiled_sides = !pass->src.is_direct + !pass->dst.is_direct;
    const int64_t spare_lines = tiled_sides == 2 ? line->dft.group : 0;
    pass->tile_bytes = tiled_sides > 0 ? (pass->tile_lines + spare_lines) * pass->pitch : 0;

    const int64_t one_worker = pass->tile_bytes + line->work_bytes;
    pass->shares_lines = line->dft.team_bytes > 0 && pass->tiles < INT64_C(2) * workers;
    pass->workers = pass->shares_lines ? workers : (int32_t)tk_min(workers, pass->tiles);
    pass->work_bytes =
        one_worker + (pass->workers - 1) * (pass->shares_lines ? line->dft.team_bytes : one_worker);
}

tensork_status tk_pass_describe(tensork_context *ctx, tk_pass *pass, const tk_fft_problem *problem,
                                const tk_fft_axis *axis, const tk_array *src, const tk_array *dst,
                                tk_pass_setting setting) {
    pass->src = side_of(src, axis->axis);
    pass->dst = side_of(dst, axis->axis);
    list_lines(pass, src, dst, axis->axis);
    TK_TRY(tk_line_describe(ctx, &pass->line, problem, axis, pass->lines.axes[0].length));
    const bool is_in_place = src->first == dst->first;
    pass->src.is_direct = suits_directly(&pass->src, &pass->line.in, src, axis->axis);
    pass->dst.is_direct = suits_directly(&pass->dst, &pass->line.out, dst, axis->axis);
    pass->src.is_direct &= !(is_in_place && pass->dst.is_direct);
    const tk_line *line = &pass->line;
    pass->pitch = tk_padded_pitch(tk_max(line->in.count * tk_width(line->in.dtype),
                                         line->out.count * tk_width(line->out.dtype)));
    pass->prefetches = setting.total_bytes >= PREFETCHED_ARRAY_BYTES &&
                       pass->pitch <= PREFETCHED_LINE_BYTES + TK_CACHE_LINE;
    /* FFTW writes a line in scattered order, which is slow in memory; a tile, streamed out, is not.
     * Real transforms have enough arithmetic to hide that behind prefetching. */
    pass->streams = setting.ends_stage && setting.total_bytes >= TK_STREAMING_BYTES &&
                    !is_in_place && line->kind == TENSORK_FFT_C2C && pass->pitch <= TILE_BYTES;
    pass->dst.is_direct &= !pass->streams;
    size_tiles(pass, setting.workers);
    return TENSORK_OK;
}

tensork_status tk_pass_bind(tensork_context *ctx, tk_pass *pass) {
    const tk_axis *across = &pass->lines.axes[0];
    return tk_line_bind(ctx, &pass->line, pass->src.is_direct ? across->step[TK_SRC] : pass->pitch,
                        pass->dst.is_direct ? across->step[TK_DST] : pass->pitch);
}

/* ---- Running ---- */

typedef struct job {
    const tensork_context *ctx;
    const tk_pass *pass;
    char *src, *dst, *memory;
} job;

static tk_plane plane_of_lines(tk_lines lines, tensork_dtype dtype) {
    return (tk_plane){lines.first, lines.pitch, tk_width(dtype), dtype};
}

static void gather(const job *j, tk_lines tile, tk_lines src, int64_t count) {
    const tk_pass_side *side = &j->pass->src;
    const tk_line_side *wanted = &j->pass->line.in;
    const int64_t width = tk_width(wanted->dtype);
    tk_move_plane(j->ctx->simd, plane_of_lines(tile, wanted->dtype),
                  (tk_plane){src.first, src.pitch, side->step, side->dtype}, count, side->length,
                  false);
    for (int64_t i = 0; i < count && side->length < wanted->count; i++)
        memset(tk_lines_from(tile, i).first + side->length * width, 0,
               (size_t)((wanted->count - side->length) * width));
}

/* FFTW reads a line in scattered order too, so lines of adjacent elements are fetched a tile ahead.
 * Strided ones are fetched as they are gathered. */
static void prefetch_lines(const tk_pass_side *side, tk_lines lines, int64_t first, int64_t count) {
    for (int64_t line = first; line < first + count && !is_strided(side); line++)
        for (int64_t at = 0; at < side->length * side->step; at += TK_CACHE_LINE)
            tk_prefetch_line((uintptr_t)lines.first + (uintptr_t)(line * lines.pitch + at));
}

static void run_tile(const job *j, tk_lines src, tk_lines dst, int64_t count, char *memory) {
    const tk_pass *pass = j->pass;
    const int64_t group = pass->line.dft.group;
    const tk_lines tile = {memory, pass->pitch};
    const tk_lines out = pass->dst.is_direct ? dst : tile;
    const tk_lines in =
        pass->src.is_direct ? src : tk_lines_from(tile, pass->dst.is_direct ? 0 : group);
    const tk_workspace work = {memory + pass->tile_bytes, j->ctx,
                               pass->shares_lines ? pass->workers : 1};
    if (!pass->src.is_direct)
        gather(j, in, src, count);
    for (int64_t done = 0; done < count; done += group) {
        const int64_t lines = tk_min(group, count - done);
        if (pass->prefetches)
            prefetch_lines(&pass->src, src, count + done, lines);
        if (pass->prefetches && !pass->streams)
            prefetch_lines(&pass->dst, dst, count + done, lines);
        tk_line_run(&pass->line, tk_lines_from(in, done), tk_lines_from(out, done), lines, work);
    }
    if (!pass->dst.is_direct)
        tk_move_plane(
            j->ctx->simd, (tk_plane){dst.first, dst.pitch, pass->dst.step, pass->dst.dtype},
            plane_of_lines(out, pass->line.out.dtype), count, pass->dst.length, pass->streams);
}

static void run_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    const tk_pass *pass = j->pass;
    const tk_axis *across = &pass->lines.axes[0];
    char *memory = j->memory + worker * (pass->tile_bytes + pass->line.work_bytes);
    tk_cursor outer;
    tk_cursor_start(&outer, &pass->lines, 1, begin > 0 ? begin / pass->tiles_across : 0);
    int64_t line = begin > 0 ? begin % pass->tiles_across * pass->tile_lines : 0;
    for (int64_t tile = begin; tile < end; tile++) {
        const tk_lines src = {j->src + outer.offset[TK_SRC], across->step[TK_SRC]};
        const tk_lines dst = {j->dst + outer.offset[TK_DST], across->step[TK_DST]};
        const int64_t count = tk_min(pass->tile_lines, across->length - line);
        run_tile(j, tk_lines_from(src, line), tk_lines_from(dst, line), count, memory);
        line += count;
        if (line == across->length) {
            line = 0;
            (void)tk_cursor_next(&outer);
        }
    }
    if (pass->streams)
        j->ctx->simd->move->fence();
}

void tk_pass_run(const tensork_context *ctx, const tk_pass *pass, int64_t src_offset,
                 int64_t dst_offset, char *memory) {
    job j = {ctx, pass, pass->lines.first[TK_SRC] + src_offset,
             pass->lines.first[TK_DST] + dst_offset, NULL};
    j.memory = memory;
    tk_parallel_for(ctx, pass->shares_lines ? 1 : pass->workers, pass->tiles, run_tiles, &j);
}

/* Moves the tiles of a transposition: a strip at a time is gathered into a buffer, converted, and
 * written out, while the next tile is fetched. */
#include "core/parallel.h"
#include "strided/copy/convert.h"
#include "strided/copy/tiling.h"

/* Moves up to `most` positions along the innermost axis, and returns how many. */
static int64_t advance(tk_cursor *cursor, int operand, int64_t most) {
    const int64_t run = tk_min(most, cursor->axes[0].length - cursor->index[0]);
    cursor->index[0] += run - 1;
    cursor->offset[operand] += (run - 1) * cursor->axes[0].step[operand];
    (void)tk_cursor_next(cursor);
    return run;
}

static void list_offsets(int64_t *offsets, tk_cursor *cursor, int operand, int64_t count) {
    const int64_t step = cursor->axes[0].step[operand];
    for (int64_t done = 0; done < count;) {
        int64_t offset = cursor->offset[operand];
        for (const int64_t end = done + advance(cursor, operand, count - done); done < end;
             offset += step)
            offsets[done++] = offset;
    }
}

typedef struct transposition {
    const tk_simd *simd;
    const tk_move_layout *layout;
    const tk_tiling *tiling;
    tk_tile_grid grid;
    char *dst;
    const char *src;
} transposition;

typedef struct tile {
    char *dst;       /* at the tile's first row, but column 0 */
    const char *src; /* at the tile's first column, but row 0 */
    int64_t lead_rows, rows, first_column, columns;
    bool is_last;                                          /* of its columns */
    int64_t row_offsets[TK_MAX_TILE_ROWS + TK_CACHE_LINE]; /* lead rows first */
    int64_t part_offsets[TK_PREFETCH_ROWS];
    int64_t strip_offsets[TK_MAX_STRIP_COLUMNS]; /* in dst, of the columns being written */
} tile;

static void locate_tile(const transposition *job, int64_t index, tile *found) {
    const tk_tiling *t = job->tiling;
    const int64_t shifted_row =
        index / job->grid.column_tiles % job->grid.row_tiles * t->tile_rows - job->grid.row_shift;
    const int64_t first_row = tk_max(shifted_row, 0);
    found->lead_rows = first_row > 0 ? job->grid.lead_rows : 0;
    found->rows = tk_min(shifted_row + t->tile_rows, t->row_count) - first_row;
    found->is_last = first_row + found->rows == t->row_count;
    found->first_column = index % job->grid.column_tiles * job->grid.tile_columns;
    found->columns = tk_min(job->grid.tile_columns, t->column_count - found->first_column);
    tk_cursor cursor;
    tk_cursor_start(&cursor, &t->outer, 0, index / job->grid.column_tiles / job->grid.row_tiles);
    found->dst = job->dst + cursor.offset[TK_DST] + first_row * t->rows.axes[0].step[TK_DST];
    found->src =
        job->src + cursor.offset[TK_SRC] + found->first_column * t->columns.axes[0].step[TK_SRC];
    tk_cursor_start(&cursor, &t->rows, 0, first_row - found->lead_rows);
    list_offsets(found->row_offsets, &cursor, TK_SRC, found->lead_rows + found->rows);
}

static void write_runs(const transposition *job, const tk_stream *runs, tk_prefetcher *ahead) {
    const tk_tiling *t = job->tiling;
    const tk_move_kernels *kernels = job->simd->move;
    const int64_t row_step = t->rows.axes[0].step[TK_DST];
    if (job->layout->streams_tiles && row_step == t->dst_width) {
        kernels->stream(runs, ahead);
        return;
    }
    for (int64_t run = 0; run < runs->runs; run++) {
        char *dst = runs->dst + runs->dst_offsets[run];
        const char *src = runs->src + run * runs->src_step;
        if (row_step == t->dst_width)
            memcpy(dst, src, (size_t)runs->bytes);
        else
            kernels->copy_strided(dst, row_step, src, t->dst_width, runs->bytes / t->dst_width,
                                  t->dst_width);
    }
}

/* Writes the next `columns` of a tile from their buffer. Those that adjoin in dst go as one run. */
static void write_strip(const transposition *job, tile *here, const char *buffer, tk_cursor *cursor,
                        int64_t columns, tk_prefetcher *ahead) {
    const tk_tiling *t = job->tiling;
    const int64_t run_bytes = here->rows * t->dst_width,
                  lead_bytes = here->lead_rows * t->dst_width;
    tk_stream runs = {
        .dst = here->dst, .dst_offsets = here->strip_offsets, .src = buffer, .runs = 1};
    if (job->grid.row_tiles == 1 && t->rows.axes[0].step[TK_DST] == t->dst_width &&
        t->columns.axes[0].step[TK_DST] == run_bytes) {
        for (int64_t joined = 0; columns > 0; columns -= joined, runs.src += runs.bytes) {
            here->strip_offsets[0] = cursor->offset[TK_DST];
            joined = advance(cursor, TK_DST, columns);
            runs.bytes = joined * run_bytes;
            write_runs(job, &runs, ahead);
        }
        return;
    }
    list_offsets(here->strip_offsets, cursor, TK_DST, columns);
    runs.src += lead_bytes;
    runs.src_step = lead_bytes + run_bytes;
    runs.runs = columns;
    runs.bytes = run_bytes;
    runs.has_piece_before = lead_bytes > 0;
    runs.has_piece_after = job->grid.lead_rows > 0 && !here->is_last;
    write_runs(job, &runs, ahead);
}

/* Permutes within small matrices by two vector transposes: the first lines up the same element of
 * every matrix as a row, and the second takes those rows in the order wanted. */
static void gather_packed_matrices(const tk_move_kernels *kernels, const tk_gather *job,
                                   char *spare, tk_prefetcher *ahead) {
    int64_t offsets[TK_MAX_TILE_ROWS];
    for (int64_t i = 0; i < job->columns; i++)
        offsets[i] = i * job->column_step;
    kernels->gather(&(tk_gather){spare, job->columns * job->width, job->src, offsets, job->width,
                                 job->columns, job->rows, job->width},
                    ahead);
    for (int64_t i = 0; i < job->rows; i++)
        offsets[i] = job->row_offsets[i] * job->columns;
    kernels->gather(&(tk_gather){job->dst, job->run_step, spare, offsets, job->width, job->rows,
                                 job->columns, job->width},
                    &(tk_prefetcher){0});
}

static void move_tile(const transposition *job, tile *here, tk_prefetcher *ahead) {
    const tk_tiling *t = job->tiling;
    _Alignas(TK_CACHE_LINE) char gathered[TK_STRIP_BUFFER_BYTES], converted[TK_STRIP_BUFFER_BYTES];
    const int64_t column_step = t->columns.axes[0].step[TK_SRC],
                  rows = here->lead_rows + here->rows;
    tk_gather gather = {gathered, rows * t->src_width, here->src,   here->row_offsets, column_step,
                        rows,     here->columns,       t->src_width};
    if (!t->is_buffered) {
        gather.run_step = t->columns.axes[0].step[TK_DST];
        gather.dst = here->dst + here->first_column * gather.run_step;
        job->simd->move->gather(&gather, ahead);
        return;
    }
    const bool converts = job->layout->to != job->layout->from;

    tk_cursor cursor;
    tk_cursor_start(&cursor, &t->columns, 0, here->first_column);
    for (int64_t done = 0; done < here->columns; done += job->grid.strip_columns) {
        gather.src = here->src + done * column_step;
        gather.columns = tk_min(job->grid.strip_columns, here->columns - done);
        if (t->has_packed_matrices && job->grid.row_tiles == 1)
            gather_packed_matrices(job->simd->move, &gather, converted, ahead);
        else
            job->simd->move->gather(&gather, ahead);
        if (converts)
            tk_convert(job->simd, converted, job->layout->to, gathered, job->layout->from,
                       rows * gather.columns * t->element);

        write_strip(job, here, converts ? converted : gathered, &cursor, gather.columns, ahead);
    }
}

static tk_prefetcher prefetcher_for(const transposition *job, tile *next) {
    const tk_tiling *t = job->tiling;
    const int64_t column_step = t->columns.axes[0].step[TK_SRC],
                  rows = next->lead_rows + next->rows;
    if (!job->layout->prefetches || column_step <= 0)
        return (tk_prefetcher){0};
    /* A tile with few gaps is fetched as one range, since its rows may share cache lines. */
    const int64_t span =
        next->row_offsets[rows - 1] - next->row_offsets[0] + next->columns * column_step;
    if (span > 0 && span <= rows * next->columns * t->src_width * 5 / 4) {
        const int64_t part = span / TK_PREFETCH_ROWS;
        for (int64_t i = 0; i < TK_PREFETCH_ROWS; i++)
            next->part_offsets[i] = next->row_offsets[0] + i * part;
        return tk_prefetcher_of(next->src, next->part_offsets, TK_PREFETCH_ROWS, part, false);
    }
    if (column_step > tk_max(t->src_width, TK_CACHE_LINE))
        return (tk_prefetcher){0};
    const bool is_aligned = tk_misalignment(next->src) == 0 && tk_keeps_alignment(&t->rows, TK_SRC);
    return tk_prefetcher_of(next->src, next->row_offsets, rows, next->columns * column_step,
                            is_aligned);
}

static void move_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const transposition *job = arg;
    tile tiles[2];
    locate_tile(job, begin, &tiles[begin % 2]);
    for (int64_t index = begin; index < end; index++) {
        tk_prefetcher ahead = {0};
        if (index + 1 < end) {
            locate_tile(job, index + 1, &tiles[(index + 1) % 2]);
            ahead = prefetcher_for(job, &tiles[(index + 1) % 2]);
        }
        move_tile(job, &tiles[index % 2], &ahead);
        tk_prefetch(&ahead, INT32_MAX); /* whatever is left */
    }
    if (job->layout->streams_tiles)
        job->simd->move->fence();
}

void tk_transpose(const tk_machine *machine, const tk_move_layout *layout, const tk_tiling *t,
                  char *dst, const char *src) {
    transposition job = {
        machine->simd, layout, t, tk_tile_grid_for(t, layout->streams_tiles, tk_misalignment(dst)),
        dst,           src};
    tk_parallel_for(machine, layout->workers,
                    job.grid.column_tiles * job.grid.row_tiles * tk_nest_count(&t->outer, 0),
                    move_tiles, &job);
}

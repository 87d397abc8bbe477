/* Transposition, in tiles that are long runs on both sides.
 *
 * The axes are sorted into three groups. Rows are the axes that lie in sequence in dst, columns
 * those that do in src, and the rest are walked outside. A tile takes a range of rows and of
 * columns: it reads a few source rows in step, and writes one run per column. Since a group may
 * span several axes, short axes give runs as long as long ones do. An inner run that both sides
 * share simply becomes a wide element. */

#include "core/parallel.h"
#include "strided/convert.h"
#include "strided/move.h"
#include "strided/plane.h"

enum {
    STRIP_BYTES = 8 * TK_KIB, /* the part of a tile that is in the first-level cache at once */
    BUFFER_BYTES = STRIP_BYTES + STRIP_BYTES / 4, /* with room for lead rows */
    STRIPS_PER_TILE = 12,                         /* two tiles fit the second-level cache */
    WRITE_RUN_BYTES = 512,
    FEWEST_ROWS = 8,
    MAX_ROWS = 256,
    MAX_STRIP_COLUMNS = 128,
    WIDEST_ELEMENT = 4 * TK_KIB, /* longer shared runs are copied as they are */
    LONG_GROUP_BYTES = 4 * TK_KIB,
    SMALL_MATRIX_BYTES = 512,
    SHORTEST_VECTOR_RUN = 32,
    PAGE_BYTES = 4 * TK_KIB
};

typedef struct tiling {
    const tk_move_job *job;
    tk_nest rows, columns, outer;
    int64_t element;              /* values in one wide element */
    int64_t src_width, dst_width; /* its bytes */
    int64_t row_count, column_count;
    int64_t tile_rows, tile_columns, strip_columns;
    int64_t row_shift; /* rows missing from the first tile, to align the others */
    int64_t lead_rows; /* gathered before each later tile, to complete its first lines */
    int64_t row_tiles, column_tiles;
    bool is_buffered;
    bool has_packed_matrices; /* each column is a small matrix that fills its step in src */
} tiling;

/* ---- Grouping the axes ---- */

/* Moves to `group` the outer axis that continues it in the operand's memory, if there is one. */
static bool extend(tk_nest *group, tk_nest *outer, int operand) {
    const int64_t span = group->axes[0].step[operand] * tk_nest_count(group, 0);
    for (int32_t axis = 0; axis < outer->rank; axis++) {
        if (outer->axes[axis].step[operand] == span) {
            group->axes[group->rank++] = tk_nest_remove_axis(outer, axis);
            return true;
        }
    }
    return false;
}

static void start_group(tk_nest *group, tk_nest *outer, int32_t axis) {
    group->operands = 2;
    group->rank = 1;
    group->axes[0] = tk_nest_remove_axis(outer, axis);
}

/* Both groups may want the same axis, so the shorter one chooses first. */
static void grow_groups(tiling *t) {
    bool rows_grow = true, columns_grow = true;
    while (rows_grow || columns_grow) {
        const int64_t row_bytes = tk_nest_count(&t->rows, 0) * t->dst_width;
        const int64_t column_bytes = tk_nest_count(&t->columns, 0) * t->src_width;
        if (rows_grow && (!columns_grow || row_bytes < column_bytes))
            rows_grow = row_bytes < LONG_GROUP_BYTES && extend(&t->rows, &t->outer, TK_DST);
        else
            columns_grow = extend(&t->columns, &t->outer, TK_SRC);
    }
}

/* Matrices too small to be tiles: each becomes one column, gathered through the row table. */
static void regroup_small_matrices(tiling *t) {
    t->outer = t->job->nest;
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    start_group(&t->rows, &t->outer, 0);
    while (t->outer.rank > 1 && tk_nest_count(&t->rows, 0) * t->outer.axes[0].length <= MAX_ROWS &&
           extend(&t->rows, &t->outer, TK_DST)) {
    }
    start_group(&t->columns, &t->outer, 0);

    int64_t reach = t->src_width;
    bool goes_forward = true;
    for (const tk_axis *axis = t->rows.axes; axis < t->rows.axes + t->rows.rank; axis++) {
        reach += (axis->length - 1) * axis->step[TK_SRC];
        goes_forward &= axis->step[TK_SRC] > 0;
    }
    t->has_packed_matrices = goes_forward && t->element == 1 && reach >= SHORTEST_VECTOR_RUN &&
                             reach == t->columns.axes[0].step[TK_SRC] &&
                             reach == tk_nest_count(&t->rows, 0) * t->src_width;
}

/* The channel shuffles of a plane move serve a short axis next to a long one. */
static bool suits_channel_shuffles(const tk_axis *rows, const tk_axis *columns, const tiling *t) {
    const bool packs =
        rows->length <= TK_MAX_CHANNELS && columns->step[TK_DST] == rows->length * t->dst_width;
    const bool unpacks = columns->length <= TK_MAX_CHANNELS &&
                         tk_abs(rows->step[TK_SRC]) <= TK_MAX_CHANNELS * t->src_width;
    return t->element == 1 && (packs || unpacks) && rows->length * columns->length >= MAX_ROWS;
}

static bool group_axes(tiling *t) {
    const tk_move_job *job = t->job;
    const tk_axis *inner = &job->nest.axes[0];
    t->src_width = tk_width(job->from);
    t->dst_width = tk_width(job->to);
    const bool shares_inner_run =
        inner->step[TK_SRC] == t->src_width && inner->step[TK_DST] == t->dst_width;
    t->element = shares_inner_run ? inner->length : 1;
    t->src_width *= t->element;
    t->dst_width *= t->element;
    const int32_t first = t->element > 1;
    const int32_t fastest = tk_nest_fastest_axis(&job->nest, TK_SRC, first);
    if (fastest <= first || job->nest.axes[first].step[TK_SRC] == 0 ||
        tk_max(t->src_width, t->dst_width) > WIDEST_ELEMENT ||
        suits_channel_shuffles(&job->nest.axes[first], &job->nest.axes[fastest], t))
        return false;

    t->has_packed_matrices = false;
    t->outer = job->nest;
    start_group(&t->columns, &t->outer, fastest);
    start_group(&t->rows, &t->outer, first);
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    grow_groups(t);
    const int64_t matrix_size = tk_nest_count(&t->rows, 0) * tk_nest_count(&t->columns, 0);
    if (t->outer.rank > 0 && matrix_size <= MAX_ROWS &&
        matrix_size * t->src_width <= SMALL_MATRIX_BYTES)
        regroup_small_matrices(t);
    tk_nest_sort(&t->outer, TK_SRC);
    return true;
}

/* ---- Sizing the tiles ---- */

static bool steps_by_whole_lines(const tk_nest *nest, int operand) {
    for (int32_t axis = 0; axis < nest->rank; axis++)
        if (nest->axes[axis].step[operand] % TK_CACHE_LINE != 0)
            return false;
    return true;
}

static int64_t rows_per_tile(const tiling *t, int64_t most) {
    /* Rows that are whole pages apart share cache sets, so fewer of them stay cached. */
    const bool compete = t->rows.axes[0].step[TK_SRC] % PAGE_BYTES == 0 && t->dst_width <= 4;
    const int64_t run_bytes = compete ? WRITE_RUN_BYTES / 2 : WRITE_RUN_BYTES;
    const int64_t rows = tk_clamp(run_bytes / t->dst_width, FEWEST_ROWS, most);
    /* A small remainder joins the tile. */
    return t->row_count < rows + rows / 2 && t->row_count <= most ? t->row_count : rows;
}

/* Streaming needs whole cache lines. If all columns start alike within a line, shortening the first
 * tile aligns the others. If not, each tile also gathers the rows just before it. */
static void align_tiles(tiling *t) {
    const int64_t misalignment = tk_offset_in_line(t->job->nest.first[TK_DST]);
    t->row_shift = t->lead_rows = 0;
    if (!t->job->streams || t->tile_rows == t->row_count ||
        t->rows.axes[0].step[TK_DST] != t->dst_width)
        return;
    if (misalignment % t->dst_width == 0 && t->tile_rows * t->dst_width % TK_CACHE_LINE == 0 &&
        steps_by_whole_lines(&t->columns, TK_DST) && steps_by_whole_lines(&t->outer, TK_DST))
        t->row_shift = misalignment / t->dst_width;
    else if (t->dst_width <= TK_CACHE_LINE)
        t->lead_rows = tk_ceil_div(TK_CACHE_LINE, t->dst_width);
}

static void size_tiles(tiling *t) {
    const tk_move_job *job = t->job;
    const int64_t widest = tk_max(t->src_width, t->dst_width);
    t->row_count = tk_nest_count(&t->rows, 0);
    t->column_count = tk_nest_count(&t->columns, 0);
    t->is_buffered = job->streams || t->has_packed_matrices || job->to != job->from ||
                     t->columns.rank > 1 || t->rows.axes[0].step[TK_DST] != t->dst_width;

    t->tile_rows = rows_per_tile(t, tk_min(MAX_ROWS, STRIP_BYTES / widest));
    align_tiles(t);
    const int64_t row_bytes =
        tk_min(STRIP_BYTES / t->tile_rows, BUFFER_BYTES / (t->lead_rows + t->tile_rows));
    const int64_t fitting = tk_min(row_bytes / widest, MAX_STRIP_COLUMNS);
    t->strip_columns = fitting > 16 ? fitting - fitting % 16 : fitting;

    const int64_t strips = tk_ceil_div(t->column_count, t->strip_columns);
    /* Whole source rows are read faster than parts of them, which is worth a larger tile. */
    const int64_t pieces = strips <= 2 * STRIPS_PER_TILE ? 1 : tk_ceil_div(strips, STRIPS_PER_TILE);
    t->tile_columns = tk_ceil_div(strips, pieces) * t->strip_columns;
    t->row_tiles = tk_ceil_div(t->row_count + t->row_shift, t->tile_rows);
    t->column_tiles = tk_ceil_div(t->column_count, t->tile_columns);
}

/* ---- Moving a tile ---- */

/* Lists an operand's offsets at the next `count` positions of a cursor. */
static void list_offsets(int64_t *offsets, tk_cursor *cursor, int operand, int64_t count) {
    const tk_axis *axis = &cursor->axes[0];
    for (int64_t done = 0; done < count;) {
        const int64_t run = tk_min(count - done, axis->length - cursor->index[0]);
        const int64_t start = cursor->offset[operand], step = axis->step[operand];
        for (int64_t i = 0; i < run; i++)
            offsets[done + i] = start + i * step;
        done += run;
        cursor->index[0] += run - 1;
        cursor->offset[operand] += (run - 1) * step;
        (void)tk_cursor_next(cursor);
    }
}

typedef struct tile {
    char *dst;       /* at the tile's first row, but column 0 */
    const char *src; /* at the tile's first column, but row 0 */
    int64_t lead_rows, rows, first_column, columns;
    bool is_last;                                  /* of its columns */
    int64_t row_offsets[MAX_ROWS + TK_CACHE_LINE]; /* lead rows first */
    int64_t part_offsets[TK_PREFETCH_ROWS];
    int64_t strip_offsets[MAX_STRIP_COLUMNS]; /* in dst, of the columns being written */
} tile;

static void locate_tile(const tiling *t, int64_t index, tile *found) {
    const int64_t shifted_row =
        index / t->column_tiles % t->row_tiles * t->tile_rows - t->row_shift;
    const int64_t first_row = tk_max(shifted_row, 0);
    found->lead_rows = first_row > 0 ? t->lead_rows : 0;
    found->rows = tk_min(shifted_row + t->tile_rows, t->row_count) - first_row;
    found->is_last = first_row + found->rows == t->row_count;
    found->first_column = index % t->column_tiles * t->tile_columns;
    found->columns = tk_min(t->tile_columns, t->column_count - found->first_column);
    tk_cursor cursor;
    tk_cursor_start(&cursor, &t->outer, 0, index / t->column_tiles / t->row_tiles);
    found->dst = t->job->nest.first[TK_DST] + cursor.offset[TK_DST] +
                 first_row * t->rows.axes[0].step[TK_DST];
    found->src = t->job->nest.first[TK_SRC] + cursor.offset[TK_SRC] +
                 found->first_column * t->columns.axes[0].step[TK_SRC];
    tk_cursor_start(&cursor, &t->rows, 0, first_row - found->lead_rows);
    list_offsets(found->row_offsets, &cursor, TK_SRC, found->lead_rows + found->rows);
}

static void write_runs(const tiling *t, const tk_stream *runs, tk_prefetcher *ahead) {
    const tk_move_kernels *kernels = t->job->simd->move;
    const int64_t row_step = t->rows.axes[0].step[TK_DST];
    if (t->job->streams && row_step == t->dst_width) {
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

/* Writes a strip from its buffer. Columns that adjoin in dst go as one run. */
static void write_strip(const tiling *t, const tile *here, const char *buffer, int64_t columns,
                        tk_prefetcher *ahead) {
    const int64_t *offsets = here->strip_offsets;
    const int64_t run_bytes = here->rows * t->dst_width,
                  lead_bytes = here->lead_rows * t->dst_width;
    tk_stream runs = {
        here->dst, offsets,   buffer + lead_bytes, lead_bytes + run_bytes,
        columns,   run_bytes, lead_bytes > 0,      t->lead_rows > 0 && !here->is_last};
    if (t->row_tiles > 1 || t->rows.axes[0].step[TK_DST] != t->dst_width ||
        t->columns.axes[0].step[TK_DST] != run_bytes) {
        write_runs(t, &runs, ahead);
        return;
    }
    for (int64_t c = 0, joined = 1; c < columns; c += joined) {
        for (joined = 1;
             c + joined < columns && offsets[c + joined] == offsets[c] + joined * run_bytes;)
            joined++;
        write_runs(t,
                   &(tk_stream){here->dst, &offsets[c], buffer + c * run_bytes, 0, 1,
                                joined * run_bytes, false, false},
                   ahead);
    }
}

/* Permutes within small matrices by two vector transposes: the first lines up the same element of
 * every matrix as a row, and the second takes those rows in the order wanted. */
static void gather_packed_matrices(const tk_move_kernels *kernels, const tk_gather *job,
                                   char *spare, tk_prefetcher *ahead) {
    int64_t offsets[MAX_ROWS];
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

static void move_tile(const tiling *t, tile *here, tk_prefetcher *ahead) {
    const tk_move_job *job = t->job;
    _Alignas(TK_CACHE_LINE) char gathered[BUFFER_BYTES], converted[BUFFER_BYTES];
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
    const bool converts = job->to != job->from;

    tk_cursor cursor;
    tk_cursor_start(&cursor, &t->columns, 0, here->first_column);
    for (int64_t done = 0; done < here->columns; done += t->strip_columns) {
        gather.src = here->src + done * column_step;
        gather.columns = tk_min(t->strip_columns, here->columns - done);
        if (t->has_packed_matrices && t->row_tiles == 1)
            gather_packed_matrices(job->simd->move, &gather, converted, ahead);
        else
            job->simd->move->gather(&gather, ahead);
        if (converts)
            tk_convert(job->simd, converted, job->to, gathered, job->from,
                       rows * gather.columns * t->element);
        list_offsets(here->strip_offsets, &cursor, TK_DST, gather.columns);
        write_strip(t, here, converts ? converted : gathered, gather.columns, ahead);
    }
}

static tk_prefetcher prefetcher_for(const tiling *t, tile *next) {
    const int64_t column_step = t->columns.axes[0].step[TK_SRC],
                  rows = next->lead_rows + next->rows;
    if (!t->job->streams || column_step <= 0)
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
    const bool is_aligned =
        tk_offset_in_line(next->src) == 0 && steps_by_whole_lines(&t->rows, TK_SRC);
    return tk_prefetcher_of(next->src, next->row_offsets, rows, next->columns * column_step,
                            is_aligned);
}

static void move_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const tiling *t = arg;
    tile tiles[2];
    locate_tile(t, begin, &tiles[begin % 2]);
    for (int64_t index = begin; index < end; index++) {
        tk_prefetcher ahead = {0};
        if (index + 1 < end) {
            locate_tile(t, index + 1, &tiles[(index + 1) % 2]);
            ahead = prefetcher_for(t, &tiles[(index + 1) % 2]);
        }
        move_tile(t, &tiles[index % 2], &ahead);
        tk_prefetch(&ahead, INT32_MAX); /* whatever is left */
    }
    if (t->job->streams)
        t->job->simd->move->fence();
}

bool tk_try_transposing(const tk_move_job *job) {
    tiling t;
    t.job = job;
    if (job->nest.rank < 2 || !group_axes(&t))
        return false;
    size_tiles(&t);
    tk_parallel_for(job->ctx, job->workers,
                    t.column_tiles * t.row_tiles * tk_nest_count(&t.outer, 0), move_tiles, &t);
    return true;
}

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
    MAX_ROWS = 256,
    MAX_STRIP_COLUMNS = 128,
    WRITE_RUN_BYTES = 256,
    READ_RUN_BYTES = 128,
    WIDEST_ELEMENT = 512, /* longer shared runs are copied as they are */
    LONG_GROUP_BYTES = 4 * TK_KIB,
    TASK_BYTES = 256 * TK_KIB
};

typedef struct tiling {
    const tk_move_job *job;
    tk_nest rows, columns, outer;
    int64_t element;              /* values in one wide element */
    int64_t src_width, dst_width; /* its bytes */
    int64_t row_count, column_count;
    int64_t tile_rows, tile_columns, strip_columns;
    int64_t row_shift; /* rows missing from the first tile, to align the others */
    int64_t row_tiles, column_tiles;
    bool is_buffered;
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

/* Matrices too small for vector tiles: each becomes one column, gathered through the row table. */
static void regroup_small_matrices(tiling *t) {
    t->outer = t->job->nest;
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    start_group(&t->rows, &t->outer, 0);
    while (t->outer.rank > 1 && tk_nest_count(&t->rows, 0) * t->outer.axes[0].length <= MAX_ROWS &&
           extend(&t->rows, &t->outer, TK_DST)) {
    }
    start_group(&t->columns, &t->outer, 0);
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
    t->element = inner->step[TK_SRC] == t->src_width && inner->step[TK_DST] == t->dst_width
                     ? inner->length
                     : 1;
    t->src_width *= t->element;
    t->dst_width *= t->element;
    const int32_t first = t->element > 1;
    const int32_t fastest = tk_nest_fastest_axis(&job->nest, TK_SRC, first);
    if (fastest <= first || job->nest.axes[first].step[TK_SRC] == 0 ||
        tk_max(t->src_width, t->dst_width) > WIDEST_ELEMENT ||
        suits_channel_shuffles(&job->nest.axes[first], &job->nest.axes[fastest], t))
        return false;

    t->outer = job->nest;
    start_group(&t->columns, &t->outer, fastest);
    start_group(&t->rows, &t->outer, first);
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    grow_groups(t);
    if (t->outer.rank > 0 &&
        tk_nest_count(&t->rows, 0) * tk_nest_count(&t->columns, 0) * t->src_width <
            4 * TK_CACHE_LINE)
        regroup_small_matrices(t);
    tk_nest_sort(&t->outer, TK_SRC);
    return true;
}

/* ---- Sizing the tiles ---- */

static void size_tiles(tiling *t) {
    const tk_move_job *job = t->job;
    const int64_t widest = tk_max(t->src_width, t->dst_width);
    t->row_count = tk_nest_count(&t->rows, 0);
    t->column_count = tk_nest_count(&t->columns, 0);
    t->is_buffered = job->streams || job->to != job->from || t->columns.rank > 1 ||
                     t->rows.axes[0].step[TK_DST] != t->dst_width;

    t->tile_rows = tk_clamp(WRITE_RUN_BYTES / t->dst_width, 8, 128);
    if (t->row_count < 2 * t->tile_rows || t->columns.axes[0].step[TK_SRC] != t->src_width)
        t->tile_rows = tk_min(t->row_count, tk_min(MAX_ROWS, STRIP_BYTES / widest));
    t->strip_columns = tk_min(STRIP_BYTES / (t->tile_rows * widest), MAX_STRIP_COLUMNS);
    if (t->strip_columns > 16)
        t->strip_columns -= t->strip_columns % 16;
    t->tile_columns = t->strip_columns * (TASK_BYTES / STRIP_BYTES);

    const int64_t misalignment = (int64_t)((uintptr_t)job->nest.first[TK_DST] % TK_CACHE_LINE);
    const bool shifts =
        job->streams && t->tile_rows < t->row_count && misalignment % t->dst_width == 0;
    t->row_shift = shifts ? misalignment / t->dst_width % t->tile_rows : 0;
    t->row_tiles = tk_ceil_div(t->row_count + t->row_shift, t->tile_rows);
    t->column_tiles = tk_ceil_div(t->column_count, t->tile_columns);
}

/* ---- Moving a tile ---- */

/* Lists one operand's offsets at `count` positions of a group, and advances the cursor past them.
 */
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

/* Writes a strip's runs, which lie end to end in `runs`. */
static void write_strip(const tiling *t, char *dst, const int64_t *offsets, char *runs,
                        int64_t rows, int64_t columns) {
    const tk_move_job *job = t->job;
    const int64_t row_step = t->rows.axes[0].step[TK_DST], run_bytes = rows * t->dst_width;
    if (row_step != t->dst_width) {
        for (int64_t c = 0; c < columns; c++)
            job->simd->move->copy_strided(dst + offsets[c], row_step, runs + c * run_bytes,
                                          t->dst_width, rows, t->dst_width);
        return;
    }
    const bool adjoin = t->columns.axes[0].step[TK_DST] == run_bytes;
    if (job->streams && !adjoin) {
        job->simd->move->stream(dst, offsets, runs, run_bytes, columns, run_bytes);
        return;
    }
    for (int64_t c = 0, joined = 1; c < columns; c += joined) {
        for (joined = 1;
             c + joined < columns && offsets[c + joined] == offsets[c] + joined * run_bytes;)
            joined++;
        if (job->streams)
            job->simd->move->stream(dst, &offsets[c], runs + c * run_bytes, 0, 1,
                                    joined * run_bytes);
        else
            memcpy(dst + offsets[c], runs + c * run_bytes, (size_t)(joined * run_bytes));
    }
}

static void move_tile(const tiling *t, char *dst, const char *src, int64_t first_row, int64_t rows,
                      int64_t first_column, int64_t columns) {
    const tk_move_job *job = t->job;
    _Alignas(TK_CACHE_LINE) char gathered[STRIP_BYTES], converted[STRIP_BYTES];
    int64_t row_offsets[MAX_ROWS], column_offsets[MAX_STRIP_COLUMNS];
    tk_cursor cursor;
    tk_cursor_start(&cursor, &t->rows, 0, first_row);
    list_offsets(row_offsets, &cursor, TK_SRC, rows);
    dst += first_row * t->rows.axes[0].step[TK_DST];

    const int64_t column_step = t->columns.axes[0].step[TK_SRC];
    tk_gather gather = {gathered,    rows * t->src_width, src + first_column * column_step,
                        row_offsets, column_step,         rows,
                        columns,     t->src_width};
    if (!t->is_buffered) {
        gather.run_step = t->columns.axes[0].step[TK_DST];
        gather.dst = dst + first_column * gather.run_step;
        job->simd->move->gather(&gather);
        return;
    }
    tk_cursor_start(&cursor, &t->columns, 0, first_column);
    for (int64_t done = 0; done < columns; done += t->strip_columns) {
        gather.src = src + (first_column + done) * column_step;
        gather.columns = tk_min(t->strip_columns, columns - done);
        job->simd->move->gather(&gather);
        const bool converts = job->to != job->from;
        if (converts)
            tk_convert(job->simd, converted, job->to, gathered, job->from,
                       rows * gather.columns * t->element);
        list_offsets(column_offsets, &cursor, TK_DST, gather.columns);
        write_strip(t, dst, column_offsets, converts ? converted : gathered, rows, gather.columns);
    }
}

static void move_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const tiling *t = arg;
    const tk_nest *nest = &t->job->nest;
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t column = tile % t->column_tiles * t->tile_columns;
        const int64_t shifted_row =
            tile / t->column_tiles % t->row_tiles * t->tile_rows - t->row_shift;
        const int64_t row = tk_max(shifted_row, 0);
        tk_cursor outer;
        tk_cursor_start(&outer, &t->outer, 0, tile / t->column_tiles / t->row_tiles);
        move_tile(t, nest->first[TK_DST] + outer.offset[TK_DST],
                  nest->first[TK_SRC] + outer.offset[TK_SRC], row,
                  tk_min(shifted_row + t->tile_rows, t->row_count) - row, column,
                  tk_min(t->tile_columns, t->column_count - column));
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

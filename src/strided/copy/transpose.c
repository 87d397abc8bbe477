/* Moves the panels of a transposition. Reading one and writing the one before go on side by side, a
 * strip at a time, so that memory is always busy in both directions. */
#include "core/parallel.h"
#include "strided/copy/convert.h"
#include "strided/copy/tiling.h"

enum {
    TALLEST_TILE = 32,                        /* bytes of one column */
    SHORTEST_ALIGNED_RUN = 16 * TK_CACHE_LINE /* in shorter ones, the partial lines cost too much */
};

typedef struct transposition {
    const tk_simd *simd;
    const tk_move_layout *layout;
    const tk_tiling *tiling;
    char *dst;
    const char *src;
    char *scratch;
    /* The rows between these two skip the buffer. Those on either side are panels of their own. */
    bool skips_buffer;
    int64_t first_aligned_row, end_aligned_row;
    int64_t panels_down;
} transposition;

/* ---- Finding the panels. They go down the rows, then through the outer axes, then across. ---- */

static void list_offsets(int64_t *offsets, const tk_nest *nest, int operand, int64_t first,
                         int64_t count) {
    tk_cursor cursor;
    tk_cursor_start(&cursor, nest, 0, first);
    const int64_t step = nest->axes->step[operand];
    for (const int64_t *end = offsets + count; offsets < end; (void)tk_cursor_next(&cursor)) {
        const int64_t run = tk_min(end - offsets, nest->axes->length - cursor.index[0]);
        for (int64_t i = 0, offset = cursor.offset[operand]; i < run; i++, offset += step)
            *offsets++ = offset;
        cursor.index[0] += run - 1;
        cursor.offset[operand] += (run - 1) * step;
    }
}

typedef struct panel {
    char *dst;       /* at the panel's first row, but column 0 */
    const char *src; /* at its first column, but row 0 */
    int64_t first_row, rows, first_column, columns;
    int64_t row_offsets[2 * TK_MOST_PANEL_ROWS]; /* the last is repeated, for one more band */
} panel;

typedef struct position {
    int64_t down, column;
    tk_cursor outer;
} position;

static void start_at(const transposition *job, int64_t index, position *at) {
    const tk_tiling *t = job->tiling;
    const int64_t items = tk_nest_count(&t->outer, 0);
    at->down = index % job->panels_down;
    at->column = index / job->panels_down / items * t->panel_columns;
    tk_cursor_start(&at->outer, &t->outer, 0, index / job->panels_down % items);
}

static int64_t first_row_of(const transposition *job, int64_t down) {
    const int64_t first = job->first_aligned_row;
    return down == job->panels_down
               ? job->tiling->row_count
               : tk_clamp(first + (down - (first > 0)) * job->tiling->panel_rows, 0,
                          job->end_aligned_row);
}

static void take_panel(const transposition *job, position *at, panel *p) {
    const tk_tiling *t = job->tiling;
    const int64_t first_row = first_row_of(job, at->down);
    p->rows = first_row_of(job, at->down + 1) - first_row;
    if (p->first_row != first_row) {
        list_offsets(p->row_offsets, &t->rows, TK_SRC, first_row, p->rows);
        for (int64_t row = p->rows; row < tk_max(t->panel_rows + t->band_rows, TALLEST_TILE); row++)
            p->row_offsets[row] = p->row_offsets[row - 1];
    }
    p->first_row = first_row;
    p->first_column = at->column;
    p->columns = tk_min(t->panel_columns, t->column_count - at->column);
    p->dst = job->dst + at->outer.offset[TK_DST] + first_row * t->rows.axes->step[TK_DST];
    p->src = job->src + at->outer.offset[TK_SRC] + at->column * t->columns.axes->step[TK_SRC];
    at->down = at->down + 1 < job->panels_down ? at->down + 1 : 0;
    if (at->down == 0 && !tk_cursor_next(&at->outer))
        at->column += t->panel_columns;
}

/* ---- Writing ---- */

typedef struct writer {
    tk_stream runs;     /* of the panel that is on its way out */
    int64_t rest_bytes; /* of a last, shorter run */
    int64_t *offsets, listed_column;
} writer;

static void finish_writing(const transposition *job, writer *w) {
    const tk_tiling *t = job->tiling;
    tk_stream *runs = &w->runs;
    for (; !tk_has_dense_runs(t) && runs->done < runs->runs; runs->done++)
        job->simd->move->copy_strided(runs->dst + runs->dst_offsets[runs->done],
                                      t->rows.axes->step[TK_DST],
                                      runs->src + runs->done * runs->src_step, t->dst_width,
                                      runs->bytes / t->dst_width, t->dst_width);
    job->simd->move->write_runs(runs);
    if (w->rest_bytes > 0)
        job->simd->move->write_runs(&(tk_stream){runs->dst, runs->dst_offsets + runs->runs,
                                                 runs->src + runs->runs * runs->src_step, .runs = 1,
                                                 .bytes = w->rest_bytes, .streams = runs->streams});
    w->rest_bytes = 0;
}

static void list_runs(const tk_tiling *t, const panel *p, writer *w) {
    if (w->listed_column == p->first_column)
        return;
    tk_nest runs;
    tk_nest_start(&runs);
    for (const tk_axis *axis = t->columns.axes; axis < t->columns.axes + t->columns.rank; axis++) {
        const int64_t joined = axis == t->columns.axes ? t->run_columns : 1;
        tk_nest_append(&runs, tk_ceil_div(axis->length, joined), axis->step[TK_DST] * joined, 0);
    }
    if (runs.rank == 0)
        tk_nest_insert_axis(&runs, 0);
    list_offsets(w->offsets, &runs, TK_DST, p->first_column / t->run_columns,
                 tk_ceil_div(p->columns, t->run_columns));
    w->listed_column = p->first_column;
}

static void start_writing(const tk_tiling *t, const panel *p, const char *buffer, bool is_continued,
                          writer *w) {
    list_runs(t, p, w);
    w->runs.dst = p->dst;
    w->runs.src = buffer;
    w->runs.runs = t->run_columns > 1 ? p->columns / t->run_columns : p->columns;
    w->runs.bytes = p->rows * t->dst_width * t->run_columns;
    w->runs.has_piece_before = w->runs.has_piece_after;
    w->runs.has_piece_after =
        is_continued && p->first_row + p->rows < t->row_count && w->runs.bytes >= TK_CACHE_LINE;
    w->rest_bytes = (p->columns - w->runs.runs * t->run_columns) * t->pitch;
    w->runs.done = w->runs.credit = 0;
    w->runs.is_aligned =
        t->keeps_alignment && (tk_misalignment(p->dst) | w->runs.bytes) % TK_CACHE_LINE == 0;
}

/* ---- Reading ---- */

typedef struct band {
    const char *src;
    const int64_t *row_offsets;
    int64_t rows, columns;
} band;

/* A short last band slides back over its neighbour, if it has one. */
static band band_of(const tk_tiling *t, const panel *p, int64_t *row) {
    const int64_t left = p->rows - *row;
    if (left * t->src_width < TALLEST_TILE)
        *row = tk_max(p->rows - tk_ceil_div(TALLEST_TILE, t->src_width), 0);
    return (band){p->src, p->row_offsets + *row, tk_min(t->band_rows, p->rows - *row), p->columns};
}

/* A buffer has room for what whole tiles bring along, beyond short rows and columns. What spills
 * into the next column is overwritten in its turn, as long as the band is only one tile tall. */
static band widened_to_tiles(const transposition *job, band b) {
    const tk_tiling *t = job->tiling;
    const int64_t width = t->src_width, tile_bytes = tk_min(job->simd->vector_bytes, TALLEST_TILE);
    if (t->is_direct || job->layout->to != job->layout->from ||
        t->columns.axes->step[TK_SRC] != width || 4 % width != 0)
        return b;
    if (b.rows > 1 + (width == 1))
        b.rows = tk_max(b.rows, tile_bytes / width);
    if (b.columns * width >= TK_GRANULE_BYTES || b.rows * width < tile_bytes)
        return b;
    int64_t furthest = 0;
    for (int64_t row = 0; row < b.rows; row++)
        furthest = tk_max(furthest, b.row_offsets[row]);
    if (b.src - job->src + furthest + TK_GRANULE_BYTES <= t->src_end)
        b.columns = TK_GRANULE_BYTES / width;
    return b;
}

typedef struct reader {
    char *target, *spare;
    int64_t pitch;
    tk_stream *meanwhile;
    const int64_t *run_offsets; /* from the target, if runs stream straight there */
} reader;

/* Columns [begin, end) of a band, which fetch those of a later one from `ahead` on. */
static void read_columns(const transposition *job, const reader *r, band b, int64_t begin,
                         int64_t end, band later, int64_t ahead) {
    const tk_tiling *t = job->tiling;
    const int64_t step = t->columns.axes->step[TK_SRC];
    const bool converts = job->layout->to != job->layout->from;
    for (int64_t columns = 0; begin < end; begin += columns, ahead += columns) {
        columns = converts ? tk_min(t->strip_columns, end - begin) : end - begin;
        char *target = r->target + begin * r->pitch;
        const tk_gather part = {
            converts ? r->spare : target,
            converts ? t->panel_rows * t->src_width : r->pitch,
            b.src + begin * step,
            b.row_offsets,
            step,
            b.rows,
            columns,
            t->src_width,
            t->columns_ahead > 0 ? (uintptr_t)later.src + (uintptr_t)(ahead * step) : 0,
            later.row_offsets};
        if (r->run_offsets)
            job->simd->move->stream_gather(&part, r->run_offsets + begin);
        else
            job->simd->move->gather(&part, r->meanwhile);
        if (converts)
            tk_convert(job->simd, target, job->layout->to, r->spare, job->layout->from,
                       t->panel_rows * columns * t->element);
    }
}

/* It fetches some way to the right, and towards its end the start of the next band. */
static void read_band(const transposition *job, const reader *r, band here, band next) {
    const tk_tiling *t = job->tiling;
    const int64_t line = tk_max(TK_CACHE_LINE / t->src_width, 1),
                  turn = tk_max(here.columns - t->columns_ahead - line / 4, 0) / line * line;
    here = widened_to_tiles(job, here);
    read_columns(job, r, here, 0, turn, here, here.columns - turn);
    read_columns(job, r, here, turn, here.columns, next, 0);
}

static void read_panel(const transposition *job, const panel *p, const panel *following, reader r) {
    const tk_tiling *t = job->tiling;
    char *first = r.target;
    for (int64_t row = 0, next_row = 0; row < p->rows; row = next_row) {
        const band here = band_of(t, p, &row);
        next_row = row + here.rows;
        const band next = next_row < p->rows ? band_of(t, p, &(int64_t){next_row})
                          : following        ? band_of(t, following, &(int64_t){0})
                                             : here;
        r.target = first + row * t->dst_width;
        read_band(job, &r, here, next);
    }
}

/* ---- Both ---- */

static void move_panels(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const transposition *job = arg;
    const tk_tiling *t = job->tiling;
    _Alignas(TK_CACHE_LINE) char on_stack[TK_PANEL_STACK_BYTES];
    char *buffers = TK_CACHE_LINE + (t->worker_bytes > TK_PANEL_STACK_BYTES
                                         ? job->scratch + worker * t->worker_bytes
                                         : on_stack),
         *spare = buffers + 2 * t->buffer_bytes;
    writer w = {.offsets = (int64_t *)(spare + t->spare_bytes), .listed_column = -1};
    w.runs = (tk_stream){.dst_offsets = w.offsets,
                         .src_step = t->pitch * t->run_columns,
                         .seam = t->seam,
                         .carries = (char *)w.offsets + t->list_bytes,
                         .streams = job->layout->streams_panels};
    panel panels[2];
    panels[0].first_row = panels[1].first_row = -1;
    position at;
    start_at(job, begin, &at);
    take_panel(job, &at, &panels[begin % 2]);
    for (int64_t index = begin; index < end; index++) {
        const panel *p = &panels[index % 2];
        panel *following = index + 1 < end ? &panels[(index + 1) % 2] : NULL;
        if (following)
            take_panel(job, &at, following);
        if (t->is_direct) {
            const int64_t pitch = t->columns.axes->step[TK_DST];
            read_panel(job, p, following,
                       (reader){p->dst + p->first_column * pitch, .pitch = pitch});
            continue;
        }
        if (job->skips_buffer && p->first_row >= job->first_aligned_row &&
            p->first_row < job->end_aligned_row) {
            finish_writing(job, &w);
            list_runs(t, p, &w);
            read_panel(job, p, following, (reader){p->dst, .run_offsets = w.offsets});
            continue;
        }
        char *buffer = buffers + index % 2 * t->buffer_bytes;
        read_panel(job, p, following,
                   (reader){buffer, spare, t->pitch, tk_has_dense_runs(t) ? &w.runs : NULL, NULL});
        finish_writing(job, &w);
        start_writing(t, p, buffer, following && !job->skips_buffer, &w);
    }
    finish_writing(job, &w);
    if (job->layout->streams_panels)
        job->simd->move->fence();
}

static void find_aligned_rows(transposition *job) {
    const tk_tiling *t = job->tiling;
    const int64_t width = t->dst_width, gap = tk_gap_to_alignment(job->dst, TK_CACHE_LINE),
                  run_bytes = t->row_count * width, rest = (run_bytes - gap) % TK_CACHE_LINE;
    job->skips_buffer = t->can_skip_buffer && gap % width == 0 &&
                        ((gap | rest) == 0 || run_bytes >= SHORTEST_ALIGNED_RUN);
    const int64_t first = job->skips_buffer ? gap / width : 0,
                  end = t->row_count - (job->skips_buffer ? rest / width : 0);
    job->first_aligned_row = first;
    job->end_aligned_row = end;
    job->panels_down = (first > 0) + tk_ceil_div(end - first, t->panel_rows) + (end < t->row_count);
}

void tk_transpose(const tk_machine *machine, const tk_move_layout *layout, const tk_tiling *t,
                  char *dst, const char *src, char *scratch) {
    transposition job = {machine->simd, layout, t, dst, src, .scratch = scratch};
    find_aligned_rows(&job);
    tk_parallel_for(machine, layout->workers,
                    job.panels_down * tk_nest_count(&t->outer, 0) *
                        tk_ceil_div(t->column_count, t->panel_columns),
                    move_panels, &job);
}

#include "strided/copy/tiling.h"

enum {
    WIDEST_ELEMENT = 4 * TK_KIB,   /* longer shared runs are copied as they are */
    LONG_GROUP_BYTES = 4 * TK_KIB, /* longer runs of dst gain nothing */
    BAND_BYTES = 8 * TK_KIB,
    WIDE_BAND_ROWS = 8, /* the hardware follows about this many rows of src at once */
    STRIP_BYTES = 2 * TK_KIB,
    FETCH_BYTES = 512,
    STACK_BUFFER_BYTES = 8 * TK_KIB,
    DIRECT_PANEL_BYTES = 96 * TK_KIB,
    MOST_DIRECT_ROWS = 64,
    SHORTEST_VECTOR_RUN = 32,
    /* A panel in scratch is flat: memory is read fastest in long rows, and streamed to in any runs
     * of whole lines. */
    FLAT_RUN_BYTES = 2 * TK_CACHE_LINE,
    FLAT_ROW_BYTES = 8 * TK_KIB,
    SMALLEST_FLAT_PANEL = 16 * TK_KIB,
    CACHED_RUN_BYTES = 256
};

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

/* Both groups may want the same axis, so the one in more need of it chooses first. */
static void grow_groups(tk_tiling *t) {
    bool rows_grow = true, columns_grow = true;
    while (rows_grow || columns_grow) {
        const int64_t row_bytes = tk_nest_count(&t->rows, 0) * t->dst_width;
        const int64_t column_bytes = tk_nest_count(&t->columns, 0) * t->src_width;
        if (rows_grow && (!columns_grow || row_bytes < tk_max(column_bytes, TK_CACHE_LINE)))
            rows_grow = row_bytes < LONG_GROUP_BYTES && extend(&t->rows, &t->outer, TK_DST);
        else
            columns_grow = extend(&t->columns, &t->outer, TK_SRC);
    }
}

static bool group_axes(tk_tiling *t, const tk_move_layout *layout) {
    const tk_axis *inner = &layout->nest.axes[0];
    t->src_width = tk_width(layout->from);
    t->dst_width = tk_width(layout->to);
    const bool shares_inner_run =
        inner->step[TK_SRC] == t->src_width && inner->step[TK_DST] == t->dst_width;
    t->element = shares_inner_run ? inner->length : 1;
    t->src_width *= t->element;
    t->dst_width *= t->element;
    const int32_t first = t->element > 1;
    const int32_t fastest = tk_nest_fastest_axis(&layout->nest, TK_SRC, first);
    if (fastest <= first || layout->nest.axes[first].step[TK_SRC] == 0 ||
        tk_max(t->src_width, t->dst_width) > WIDEST_ELEMENT)
        return false;

    t->outer = layout->nest;
    start_group(&t->columns, &t->outer, fastest);
    start_group(&t->rows, &t->outer, first);
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    grow_groups(t);
    tk_nest_sort(&t->outer, TK_SRC);
    t->row_count = tk_nest_count(&t->rows, 0);
    t->column_count = tk_nest_count(&t->columns, 0);
    return true;
}

/* ---- Sizing ---- */

/* The size of equal parts: a multiple of `unit` that is at most `most`, or else the whole. */
static int64_t part_of(int64_t count, int64_t most, int64_t unit) {
    if (count <= most)
        return count;
    const int64_t units = tk_ceil_div(count, unit);
    return tk_min(tk_ceil_div(units, tk_ceil_div(units, tk_max(most / unit, 1))) * unit, count);
}

static int64_t wider_side(const tk_tiling *t) {
    return tk_max(t->src_width, t->dst_width);
}

/* `room` is for one buffer. */
static void choose_rows(tk_tiling *t, bool converts, int64_t room) {
    const int64_t width = wider_side(t), row_bytes = t->column_count * width;
    const int64_t unit = tk_max(tk_ceil_div(TK_CACHE_LINE, t->dst_width),
                                tk_clamp(tk_min(BAND_BYTES, room / 2) / width, 1, WIDE_BAND_ROWS));
    const bool is_flat = room > STACK_BUFFER_BYTES;
    /* Rows that are whole pages apart share cache sets, so fewer of them stay cached. */
    const bool compete = t->rows.axes[0].step[TK_SRC] % TK_PAGE == 0 && t->dst_width <= 4;
    const int64_t run_bytes =
        is_flat ? FLAT_RUN_BYTES : CACHED_RUN_BYTES << (t->is_direct && !compete);
    int64_t most = tk_max(run_bytes / width, tk_min(room, SMALLEST_FLAT_PANEL) / row_bytes);
    /* Short runs stay whole, so that those which adjoin in dst can share a cache line. */
    if (t->row_count * width <= (is_flat ? 4 * run_bytes : run_bytes * 3 / 2))
        most = t->row_count;
    t->panel_rows =
        part_of(t->row_count,
                tk_clamp(most, unit, t->is_direct ? MOST_DIRECT_ROWS : TK_MOST_PANEL_ROWS), unit);
    t->band_rows = t->is_direct || converts || t->panel_rows < 2 * unit
                       ? t->panel_rows
                       : part_of(t->panel_rows, tk_max(unit, BAND_BYTES / row_bytes), unit);
    t->strip_columns = tk_max(TK_CACHE_LINE / t->src_width, 1);
    while (t->strip_columns * t->band_rows * width < STRIP_BYTES &&
           t->strip_columns < t->column_count)
        t->strip_columns *= 2;
}

/* Columns of less than a cache line are written together, if they adjoin in dst. */
static void join_short_columns(tk_tiling *t, int64_t room) {
    const tk_axis *first = t->columns.axes;
    const int64_t run_bytes = t->row_count * t->dst_width;
    if (run_bytes >= TK_CACHE_LINE || first->step[TK_DST] != run_bytes)
        return;
    const bool is_long = first->length * run_bytes > room / 4;
    t->run_columns = is_long ? t->strip_columns : first->length;
    for (; is_long && t->columns.rank > 1; t->columns.rank--) {
        tk_nest_insert_axis(&t->outer, 0);
        t->outer.axes[0] = t->columns.axes[t->columns.rank - 1];
    }
    t->column_count = tk_nest_count(&t->columns, 0);
}

/* How many runs after each one the run comes that follows it in dst, or 0. */
static int64_t find_seam(const tk_tiling *t) {
    const tk_axis *axes = t->columns.axes;
    const int64_t column_bytes = t->row_count * t->dst_width,
                  run_bytes = t->run_columns * column_bytes;
    if (run_bytes < TK_CACHE_LINE)
        return 0;
    if (axes->step[TK_DST] == column_bytes && t->run_columns < axes->length)
        return 1;
    for (int64_t axis = 1, columns = axes->length; axis < t->columns.rank;
         columns *= axes[axis++].length)
        if (axes[axis].step[TK_DST] == run_bytes)
            return columns / t->run_columns;
    return 0;
}

static void choose_columns(tk_tiling *t, bool converts, int64_t room) {
    t->run_columns = 1;
    t->seam = 0;
    if (t->panel_rows == t->row_count && tk_has_dense_runs(t)) {
        join_short_columns(t, room);
        t->seam = find_seam(t);
    }
    /* Columns a power of two apart would share cache sets. */
    t->pitch = t->panel_rows * t->dst_width;
    if (t->run_columns == 1 && !converts && t->pitch % (4 * TK_CACHE_LINE) == 0 &&
        t->panel_rows > t->band_rows)
        t->pitch += TK_CACHE_LINE;
    const int64_t column_bytes = tk_max(t->pitch, t->panel_rows * wider_side(t));
    /* Each run also takes room in the lists beside the buffers. */
    const int64_t most = t->is_direct ? DIRECT_PANEL_BYTES / column_bytes
                                      : tk_min(room / column_bytes, room / 32 * t->run_columns);
    const int64_t line = tk_max(TK_CACHE_LINE / t->src_width, 1);
    t->panel_columns =
        part_of(t->column_count, tk_min(most, tk_max(FLAT_ROW_BYTES / t->src_width, 16)),
                t->run_columns > 1 ? t->run_columns : tk_clamp(most, 1, line));
    t->strip_columns = tk_min(t->strip_columns, t->panel_columns);
}

/* Whether steps along the axes, the first of them `joined` at a time, are whole lines of dst. */
static bool steps_by_lines(const tk_nest *nest, int64_t joined) {
    for (const tk_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++, joined = 1)
        if (axis->step[TK_DST] * joined % TK_CACHE_LINE != 0)
            return false;
    return true;
}

/* The conditions are those of the kernel stream_gather, for every panel. */
static bool can_skip_buffer(const tk_tiling *t) {
    const int64_t width = t->dst_width;
    if (!t->keeps_alignment || !steps_by_lines(&t->outer, 1) || !tk_has_dense_runs(t) ||
        t->columns.axes->step[TK_SRC] != width || t->run_columns > 1)
        return false;
    const int64_t last_columns = (t->column_count - 1) % t->panel_columns + 1;
    return width % TK_CACHE_LINE == 0 ||
           (width > 1 && TK_GRANULE_BYTES % width == 0 &&
            t->panel_rows * width % TK_CACHE_LINE == 0 && last_columns * width >= TK_GRANULE_BYTES);
}

static int64_t end_of_src(const tk_move_layout *layout) {
    int64_t end = tk_width(layout->from);
    for (const tk_axis *a = layout->nest.axes; a < layout->nest.axes + layout->nest.rank; a++)
        end += tk_max(a->step[TK_SRC], 0) * (a->length - 1);
    return end;
}

/* A worker has two buffers, a spare one for conversion, the offsets of runs, and their carries. A
 * line on each side of those may be read. */
static void size_memory(tk_tiling *t, bool converts) {
    const int64_t padded_columns = tk_max(t->panel_columns, TK_GRANULE_BYTES / t->src_width),
                  runs = tk_ceil_div(t->panel_columns, t->run_columns);
    t->buffer_bytes = tk_aligned_size(padded_columns * t->pitch) + 2 * TK_CACHE_LINE;
    t->spare_bytes =
        converts ? tk_aligned_size(t->strip_columns * t->panel_rows * t->src_width) : 0;
    t->list_bytes = tk_aligned_size(runs * (int64_t)sizeof(int64_t));
    if (t->is_direct)
        t->buffer_bytes = t->list_bytes = 0;
    const bool has_carries = !t->is_direct && t->panel_rows < t->row_count;
    t->worker_bytes = TK_CACHE_LINE + 2 * t->buffer_bytes + t->spare_bytes + t->list_bytes +
                      (has_carries ? (runs + 1) * TK_CACHE_LINE : 0);
}

bool tk_plan_tiles(tk_tiling *t, const tk_move_layout *layout) {
    if (layout->nest.rank < 2 || !group_axes(t, layout))
        return false;
    const bool converts = layout->to != layout->from;
    t->is_direct = !layout->streams_panels && !converts && t->columns.rank == 1 &&
                   tk_has_dense_runs(t) &&
                   tk_min(t->row_count, t->column_count) * t->dst_width >= SHORTEST_VECTOR_RUN;
    const int64_t room = tk_max(!t->is_direct && layout->prefetches ? layout->most_buffer_bytes : 0,
                                STACK_BUFFER_BYTES);
    choose_rows(t, converts, room);
    choose_columns(t, converts, room);
    t->keeps_alignment = steps_by_lines(&t->columns, t->run_columns);
    t->can_skip_buffer = layout->streams_panels && !converts && can_skip_buffer(t);
    if (t->can_skip_buffer && t->dst_width < TK_CACHE_LINE)
        t->band_rows = TK_CACHE_LINE / t->dst_width;
    const int64_t step = t->columns.axes->step[TK_SRC];
    t->columns_ahead =
        layout->prefetches && step == t->src_width
            ? tk_ceil_div(tk_clamp(2 * BAND_BYTES / t->band_rows, TK_CACHE_LINE, FETCH_BYTES), step)
            : 0;
    t->src_end = end_of_src(layout);
    size_memory(t, converts);
    return t->worker_bytes <= TK_PANEL_STACK_BYTES || room > STACK_BUFFER_BYTES;
}

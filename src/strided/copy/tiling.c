#include "strided/copy/tiling.h"

enum {
    STRIPS_PER_TILE = 12, /* two tiles fit the second-level cache */
    WRITE_RUN_BYTES = 512,
    FEWEST_ROWS = 8,
    WIDEST_ELEMENT = 4 * TK_KIB, /* longer shared runs are copied as they are */
    LONG_GROUP_BYTES = 4 * TK_KIB,
    SMALL_MATRIX_BYTES = 512,
    SHORTEST_VECTOR_RUN = 32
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

/* Both groups may want the same axis, so the shorter one chooses first. */
static void grow_groups(tk_tiling *t) {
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
static void regroup_small_matrices(tk_tiling *t, const tk_nest *nest) {
    t->outer = *nest;
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    start_group(&t->rows, &t->outer, 0);
    while (t->outer.rank > 1 &&
           tk_nest_count(&t->rows, 0) * t->outer.axes[0].length <= TK_MAX_TILE_ROWS &&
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
static bool suits_channel_shuffles(const tk_axis *rows, const tk_axis *columns,
                                   const tk_tiling *t) {
    const bool packs =
        rows->length <= TK_MAX_CHANNELS && columns->step[TK_DST] == rows->length * t->dst_width;
    const bool unpacks = columns->length <= TK_MAX_CHANNELS &&
                         tk_abs(rows->step[TK_SRC]) <= TK_MAX_CHANNELS * t->src_width;
    return t->element == 1 && (packs || unpacks) &&
           rows->length * columns->length >= TK_MAX_TILE_ROWS;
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
        tk_max(t->src_width, t->dst_width) > WIDEST_ELEMENT ||
        suits_channel_shuffles(&layout->nest.axes[first], &layout->nest.axes[fastest], t))
        return false;

    t->has_packed_matrices = false;
    t->outer = layout->nest;
    start_group(&t->columns, &t->outer, fastest);
    start_group(&t->rows, &t->outer, first);
    if (t->element > 1)
        (void)tk_nest_remove_axis(&t->outer, 0);
    grow_groups(t);
    const int64_t matrix_size = tk_nest_count(&t->rows, 0) * tk_nest_count(&t->columns, 0);
    if (t->outer.rank > 0 && matrix_size <= TK_MAX_TILE_ROWS &&
        matrix_size * t->src_width <= SMALL_MATRIX_BYTES)
        regroup_small_matrices(t, &layout->nest);
    tk_nest_sort(&t->outer, TK_SRC);
    return true;
}

/* ---- Sizing the tiles ---- */

static int64_t rows_per_tile(const tk_tiling *t, int64_t most) {
    /* Rows that are whole pages apart share cache sets, so fewer of them stay cached. */
    const bool compete = t->rows.axes[0].step[TK_SRC] % TK_PAGE == 0 && t->dst_width <= 4;
    const int64_t run_bytes = compete ? WRITE_RUN_BYTES / 2 : WRITE_RUN_BYTES;
    const int64_t rows = tk_clamp(run_bytes / t->dst_width, FEWEST_ROWS, most);
    /* A small remainder joins the tile. */
    return t->row_count < rows + rows / 2 && t->row_count <= most ? t->row_count : rows;
}

bool tk_plan_tiles(tk_tiling *t, const tk_move_layout *layout) {
    if (layout->nest.rank < 2 || !group_axes(t, layout))
        return false;
    t->row_count = tk_nest_count(&t->rows, 0);
    t->column_count = tk_nest_count(&t->columns, 0);
    if (t->column_count < TK_NARROWEST_TRANSPOSE && t->element == 1)
        return false;
    t->is_buffered = layout->streams_tiles || t->has_packed_matrices ||
                     layout->to != layout->from || t->columns.rank > 1 ||
                     t->rows.axes[0].step[TK_DST] != t->dst_width;
    t->tile_rows = rows_per_tile(
        t, tk_min(TK_MAX_TILE_ROWS, TK_STRIP_BYTES / tk_max(t->src_width, t->dst_width)));
    return true;
}

/* Streaming needs whole cache lines. If all columns start alike within one, shortening the first
 * tile aligns the others. If not, each tile also gathers the rows just before it. */
static void align_tiles(const tk_tiling *t, int64_t misalignment, tk_tile_grid *grid) {
    if (misalignment % t->dst_width == 0 && t->tile_rows * t->dst_width % TK_CACHE_LINE == 0 &&
        tk_keeps_alignment(&t->columns, TK_DST) && tk_keeps_alignment(&t->outer, TK_DST))
        grid->row_shift = misalignment / t->dst_width;
    else if (t->dst_width <= TK_CACHE_LINE)
        grid->lead_rows = tk_ceil_div(TK_CACHE_LINE, t->dst_width);
}

tk_tile_grid tk_tile_grid_for(const tk_tiling *t, bool streams, int64_t misalignment) {
    tk_tile_grid grid = {0};
    if (streams && t->tile_rows < t->row_count && t->rows.axes[0].step[TK_DST] == t->dst_width)
        align_tiles(t, misalignment, &grid);
    const int64_t row_bytes = tk_min(TK_STRIP_BYTES / t->tile_rows,
                                     TK_STRIP_BUFFER_BYTES / (grid.lead_rows + t->tile_rows));
    const int64_t fitting =
        tk_min(row_bytes / tk_max(t->src_width, t->dst_width), TK_MAX_STRIP_COLUMNS);
    grid.strip_columns = fitting > 16 ? fitting - fitting % 16 : fitting;

    const int64_t strips = tk_ceil_div(t->column_count, grid.strip_columns);
    /* Whole source rows are read faster than parts of them, which is worth a larger tile. */
    const int64_t pieces = strips <= 2 * STRIPS_PER_TILE ? 1 : tk_ceil_div(strips, STRIPS_PER_TILE);
    grid.tile_columns = tk_ceil_div(strips, pieces) * grid.strip_columns;
    grid.row_tiles = tk_ceil_div(t->row_count + grid.row_shift, t->tile_rows);
    grid.column_tiles = tk_ceil_div(t->column_count, grid.tile_columns);
    return grid;
}

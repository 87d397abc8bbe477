#include "strided/copy/move.h"

#include "core/parallel.h"
#include "strided/copy/plane.h"

#include <inttypes.h>

enum {
    PLANE_BYTES = 128 * TK_KIB,
    BOX_BYTES =
        16 * TK_KIB, /* one of several planes is gone over for each, so it must stay cached */
    SHUFFLED_ELEMENTS = 16 * TK_KIB, /* fewer take less time than describing a shuffle */
    TINY_ELEMENTS = 64               /* too few to be worth tiles */
};

/* ---- Planning ---- */

static void plan_boxes(tk_move_layout *layout, tk_boxes *boxes) {
    tk_nest *nest = &layout->nest;
    const int32_t fastest = tk_nest_fastest_axis(nest, TK_SRC, 0);
    const bool crosses = fastest > 0 && nest->axes[0].step[TK_SRC] != 0;
    if (crosses)
        tk_nest_move_axis(nest, fastest, 1);
    while (nest->rank < 2)
        tk_nest_insert_axis(nest, nest->rank);

    const bool is_small = nest->axes[0].length * nest->axes[1].length < TK_SMALL_PLANE;
    const int64_t room =
        (is_small ? BOX_BYTES : PLANE_BYTES) / tk_max(tk_width(layout->to), tk_width(layout->from));
    const int64_t min_rows = crosses ? TK_MAX_CHANNELS : 1; /* a pixel stays in one box */
    boxes->columns = tk_min(nest->axes[0].length, room / min_rows);
    int64_t inner = boxes->columns;
    boxes->row_axis = 1;
    while (is_small && boxes->row_axis + 1 < nest->rank &&
           inner * nest->axes[boxes->row_axis].length <= room / 2)
        inner *= nest->axes[boxes->row_axis++].length;
    boxes->rows = room / inner;
    boxes->row_boxes = tk_ceil_div(nest->axes[boxes->row_axis].length, boxes->rows);
    boxes->column_boxes = tk_ceil_div(nest->axes[0].length, boxes->columns);
    boxes->count =
        boxes->row_boxes * boxes->column_boxes * tk_nest_count(nest, boxes->row_axis + 1);
}

/* A plane move has the fastest kernels for a few channels beside a long axis. */
static bool has_few_channels(const tk_move_layout *layout) {
    const tk_axis *inner = layout->nest.axes;
    const int32_t fastest = tk_nest_fastest_axis(&layout->nest, TK_SRC, 0);
    if (fastest <= 0 || inner->length * inner[fastest].length < TK_SMALL_PLANE)
        return false;
    const bool packs = inner->length <= TK_MAX_CHANNELS && fastest == 1 &&
                       inner[1].step[TK_DST] == inner->length * tk_width(layout->to);
    return packs || (inner[fastest].length <= TK_MAX_CHANNELS &&
                     tk_abs(inner->step[TK_SRC]) <= TK_MAX_CHANNELS * tk_width(layout->from));
}

/* Runs of a granule or more need no shuffle. */
static bool suits_shuffles(const tk_simd *simd, const tk_move_layout *layout) {
    const tk_axis *inner = layout->nest.axes;
    const int64_t width = tk_width(layout->to);
    return simd->move->shuffle && layout->to == layout->from && layout->nest.rank >= 2 &&
           tk_nest_count(&layout->nest, 0) >= SHUFFLED_ELEMENTS && !has_few_channels(layout) &&
           (inner->step[TK_SRC] == width ? inner->length : 1) * width < TK_GRANULE_BYTES;
}

void tk_plan_move(const tk_machine *machine, tk_move_plan *plan, const tk_array *dst,
                  const tk_array *src, bool has_scratch) {
    const int64_t count = tk_count(dst->rank, dst->dims), bytes = count * tk_width(dst->dtype);
    tk_move_layout *layout = &plan->layout;
    layout->to = dst->dtype;
    layout->from = src->dtype;
    layout->workers = tk_workers_for(machine, bytes);
    layout->streams = tk_should_stream(&machine->caches, bytes, tk_stored_bytes(src));
    /* Tiles write short, scattered runs, for which ordinary stores lose sooner. */
    layout->streams_panels = tk_should_stream(&machine->caches, tk_size_mul(bytes, 4),
                                              tk_size_mul(tk_stored_bytes(src), 4));
    layout->prefetches = tk_should_prefetch(&machine->caches, bytes);
    layout->most_buffer_bytes = has_scratch ? tk_min(machine->caches.private_bytes, TK_MIB) / 3 : 0;
    tk_nest_init(&layout->nest, dst->rank, dst->dims, 2, (const tk_array *[]){dst, src});
    tk_nest_simplify(&layout->nest, TK_DST);
    plan->method = count <= TINY_ELEMENTS ? TK_IN_BOXES
                   : suits_shuffles(machine->simd, layout) &&
                           tk_plan_shuffles(&plan->shuffling, &layout->nest, tk_width(layout->to))
                       ? TK_BY_SHUFFLES
                   : !has_few_channels(layout) && tk_plan_tiles(&plan->tiling, layout)
                       ? TK_IN_TILES
                       : TK_IN_BOXES;
    if (plan->method == TK_IN_BOXES)
        plan_boxes(layout, &plan->boxes);
}

/* ---- Running ---- */

typedef struct box_job {
    const tk_simd *simd;
    const tk_move_plan *plan;
    char *first[2];
} box_job;

static void move_box(const box_job *job, const int64_t *offsets, int64_t row, int64_t column) {
    const tk_move_layout *layout = &job->plan->layout;
    const tk_boxes *boxes = &job->plan->boxes;
    const tk_axis *axes = layout->nest.axes, *rows = &axes[boxes->row_axis];
    tk_nest box;
    tk_nest_start(&box);
    tk_nest_append(&box, tk_min(boxes->columns, axes->length - column), axes->step[TK_DST],
                   axes->step[TK_SRC]);
    for (const tk_axis *axis = axes + 1; axis <= rows; axis++)
        tk_nest_append(&box, axis < rows ? axis->length : tk_min(boxes->rows, axis->length - row),
                       axis->step[TK_DST], axis->step[TK_SRC]);
    char *first[2];
    for (int i = 0; i < 2; i++)
        first[i] = job->first[i] + offsets[i] + row * rows->step[i] + column * axes->step[i];
    tk_move_box(job->simd, (tk_box_side){first[TK_DST], layout->to},
                (tk_box_side){first[TK_SRC], layout->from}, &box, layout->streams);
}

static void move_boxes(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const box_job *job = arg;
    const tk_boxes *boxes = &job->plan->boxes;
    const tk_nest *nest = &job->plan->layout.nest;
    const int64_t per_plane = boxes->row_boxes * boxes->column_boxes;
    tk_cursor outer;
    tk_cursor_start(&outer, nest, boxes->row_axis + 1, begin > 0 ? begin / per_plane : 0);
    int64_t row = begin > 0 ? begin % per_plane / boxes->column_boxes * boxes->rows : 0;
    int64_t column = begin > 0 ? begin % boxes->column_boxes * boxes->columns : 0;
    for (; begin < end; begin++) {
        move_box(job, outer.offset, row, column);
        column += boxes->columns;
        if (column >= nest->axes[0].length) {
            column = 0;
            row += boxes->rows;
        }
        if (row >= nest->axes[boxes->row_axis].length) {
            row = 0;
            (void)tk_cursor_next(&outer);
        }
    }
    if (job->plan->layout.streams)
        job->simd->move->fence();
}

void tk_run_move(const tk_machine *machine, const tk_move_plan *plan, char *dst, const char *src,
                 char *scratch) {
    const tk_move_layout *layout = &plan->layout;
    dst += layout->nest.origin[TK_DST];
    src += layout->nest.origin[TK_SRC];
    if (plan->method == TK_BY_SHUFFLES)
        tk_run_shuffles(machine, &plan->shuffling, layout->workers, dst, src);
    else if (plan->method == TK_IN_TILES)
        tk_transpose(machine, layout, &plan->tiling, dst, src, scratch);
    else if (plan->boxes.count == 1 && layout->nest.rank == 2 && !layout->streams)
        tk_move_plane(machine->simd, tk_plane_of(&layout->nest, TK_DST, dst, layout->to),
                      tk_plane_of(&layout->nest, TK_SRC, (char *)src, layout->from),
                      layout->nest.axes[1].length, layout->nest.axes[0].length, false);
    else
        tk_parallel_for(machine, layout->workers, plan->boxes.count, move_boxes,
                        &(box_job){machine->simd, plan, {dst, (char *)src}});
}

void tk_move(const tk_machine *machine, const tk_array *dst, const tk_array *src,
             int64_t whole_bytes) {
    if (tk_count(dst->rank, dst->dims) == 0)
        return;
    tk_move_plan plan;
    tk_plan_move(machine, &plan, dst, src, false);
    if (plan.method == TK_IN_BOXES)
        plan.layout.streams |= tk_should_stream(&machine->caches, whole_bytes, whole_bytes);
    tk_run_move(machine, &plan, tk_fixed_address(dst->first), tk_fixed_address(src->first), NULL);
}

void tk_describe_move(const tk_move_plan *plan, tk_text *text) {
    static const char *const methods[] = {"in boxes", "in tiles", "by shuffles"};
    const tk_move_layout *layout = &plan->layout;
    tk_print(text, "copy of %" PRId64 " %s", tk_nest_count(&layout->nest, 0),
             tensork_dtype_name(layout->from));
    if (layout->to != layout->from)
        tk_print(text, " to %s", tensork_dtype_name(layout->to));
    tk_print(text, ", %s", methods[plan->method]);
    if (plan->method == TK_IN_TILES)
        tk_print(text, " of %" PRId64 " x %" PRId64, plan->tiling.panel_rows,
                 plan->tiling.panel_columns);
}

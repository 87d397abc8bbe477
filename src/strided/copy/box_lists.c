/* Lists every offset that a permutation's boxes need. */
#include "strided/copy/boxes.h"

enum { LINE = TK_CACHE_LINE, GRANULE = TK_GRANULE_BYTES };
enum { ALL_AXES = (1 << TENSORK_MAX_RANK) - 1 };

/* Where a box is streamed from its buffer, this many in a hundred of the next box's lines are
 * prefetched while it is shuffled, and the rest while it is streamed. */
enum { PERCENT_FETCHED_EARLY = 55 };

typedef struct lister {
    const tk_permutation *p;
    const tk_box_choice *choice;
    const tk_side *src;
    tk_side target; /* dst, or the buffer */
    tk_box_plan *plan;
    tk_arena *arena;
    const char *function;
    bool has_failed; /* after which lists are NULL, and nothing reads them */
} lister;

static void *take(lister *l, int64_t count, size_t size) {
    void *memory =
        l->has_failed ? NULL : tk_arena_take(l->arena, l->function, count * (int64_t)size);
    l->has_failed = !memory;
    return memory;
}

/* ---- Lists of offsets ---- */

/* The parts of a box along some of its axes, in the order that one side has in memory. */
typedef struct walk {
    const tk_side *order;
    uint32_t axes;
    const tk_box *whole;
    const tk_box *part; /* NULL for single elements */
} walk;

static int64_t extent_of_part(walk w, int32_t axis) {
    return w.part ? w.part->along[axis] : 1;
}

static int64_t length_of(walk w) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < w.order->rank; axis++)
        if (w.axes >> axis & 1)
            count *= tk_ceil_div(w.whole->along[axis], extent_of_part(w, axis));
    return count;
}

/* Lists the offset at which each part starts, by the given steps. The last part along an axis
 * slides back. If the list must be longer than that, it repeats its last entry. */
static const ptrdiff_t *list_padded(lister *l, walk w, const int64_t *steps, int64_t length) {
    ptrdiff_t *offsets = take(l, length, sizeof *offsets);
    if (!offsets)
        return NULL;
    int64_t count = 1;
    offsets[0] = 0;
    for (int32_t i = 0; i < w.order->rank; i++) {
        const int32_t axis = w.order->order[i];
        if (!(w.axes >> axis & 1))
            continue;
        const int64_t inner = count, extent = extent_of_part(w, axis), whole = w.whole->along[axis];
        for (int64_t start = extent; start < whole; start += extent) {
            const ptrdiff_t offset = (ptrdiff_t)(tk_min(start, whole - extent) * steps[axis]);
            for (int64_t j = 0; j < inner; j++)
                offsets[count++] = offsets[j] + offset;
        }
    }
    for (; count < length; count++)
        offsets[count] = offsets[count - 1];
    return offsets;
}

static const ptrdiff_t *list(lister *l, walk w, const int64_t *steps) {
    return list_padded(l, w, steps, length_of(w));
}

/* ---- Groups ---- */

/* The rows or the columns of a transposition. On the side where they adjoin, they form runs. */
typedef struct members {
    int64_t runs, run_length;
    const ptrdiff_t *run_starts;
    const ptrdiff_t *offsets; /* of each member, on the other side */
} members;

static members members_of(lister *l, const tk_side *adjoining, const tk_box *box, uint32_t axes,
                          const int64_t *other_steps) {
    uint32_t run_axes = 0;
    const int64_t run_length = tk_run_of(adjoining, box, ~axes, &run_axes);
    const walk runs = {adjoining, axes & ~run_axes, box, NULL};
    return (members){length_of(runs), run_length, list(l, runs, adjoining->step),
                     list(l, (walk){adjoining, axes, box, NULL}, other_steps)};
}

/* Cuts `count` groups of `bytes` from each run, from member `first` on. The last slides back. */
static tk_groups cut_groups(lister *l, members m, int64_t first, int64_t count, int64_t bytes) {
    const int64_t width = l->src->width, size = bytes / width;
    tk_group *groups = take(l, m.runs * count, sizeof *groups), *next = groups;
    if (groups) {
        for (int64_t run = 0; run < m.runs; run++) {
            for (int64_t i = 0; i < count; i++) {
                const int64_t start = tk_min(first + i * size, m.run_length - size);
                *next++ = (tk_group){m.run_starts[run] + (ptrdiff_t)(start * width),
                                     m.offsets + run * m.run_length + start};
            }
        }
    }
    return (tk_groups){groups, m.runs * count};
}

/* A run of columns is whole lines as far as it goes. Three granules more make another line. */
static tk_box_pass pass_of(lister *l, members rows, members columns) {
    const bool streams = l->p->delivery == TK_STREAMED_DIRECTLY;
    const int64_t width = l->src->width, row_bytes = streams ? LINE : l->p->simd->vector_bytes,
                  granules = tk_ceil_div(columns.run_length * width, GRANULE),
                  lines = streams || columns.run_length * width < LINE
                              ? 0
                              : (granules + 1) * GRANULE / LINE;
    return (tk_box_pass){
        width, cut_groups(l, rows, 0, tk_ceil_div(rows.run_length * width, row_bytes), row_bytes),
        cut_groups(l, columns, 0, lines, LINE),
        cut_groups(l, columns, lines * LINE / width, tk_max(granules - lines * LINE / GRANULE, 0),
                   GRANULE)};
}

/* ---- The three ways. Each returns how many lines its kernels prefetch. ---- */

static int64_t list_pieces(lister *l) {
    const tk_box *box = &l->choice->box;
    const walk pieces = {&l->target, ALL_AXES & ~1U, box, NULL};
    l->plan->pieces = (tk_runs){length_of(pieces), box->along[0] * l->src->width,
                                list(l, pieces, l->target.step), list(l, pieces, l->src->step)};
    return tk_fetches_of_runs(&l->plan->pieces);
}

/* The axes that are in neither side's runs go with the columns. */
static int64_t list_once(lister *l) {
    const tk_box *box = &l->choice->box;
    uint32_t row_axes = 0;
    (void)tk_run_of(&l->target, box, l->choice->column_axes, &row_axes);
    const members rows = members_of(l, &l->target, box, row_axes, l->src->step),
                  columns = members_of(l, l->src, box, ALL_AXES & ~row_axes, l->target.step);
    l->plan->passes[0] = pass_of(l, rows, columns);
    return tk_fetches_of_pass(
        l->plan->passes, l->p->delivery == TK_STREAMED_DIRECTLY ? LINE : l->p->simd->vector_bytes);
}

/* Between the passes, each element of a tile has a line of whole vectors, with a lane for each
 * tile. */
static int64_t list_twice(lister *l) {
    static const ptrdiff_t at_the_start = 0;
    const tk_box *tile = &l->choice->tile;
    const walk tiles = {l->src, ALL_AXES, &l->choice->box, tile};
    const int64_t width = l->src->width, vector_lanes = l->p->simd->vector_bytes / width,
                  lanes = tk_ceil_div(length_of(tiles), vector_lanes) * vector_lanes,
                  lanes_read = tk_max(length_of(tiles), GRANULE / width);
    int64_t between_steps[TENSORK_MAX_RANK] = {0}, bytes = lanes * width;
    for (int32_t axis = 0; axis < l->src->rank; axis++) {
        between_steps[axis] = bytes;
        bytes *= tile->along[axis];
    }
    const members from_src = {1, lanes, &at_the_start, list_padded(l, tiles, l->src->step, lanes)},
                  to_target = {1, lanes_read, &at_the_start,
                               list_padded(l, tiles, l->target.step, lanes_read)};
    tk_box_plan *plan = l->plan;
    plan->between_at = tk_append_bytes(&plan->worker_bytes, bytes);
    plan->passes[0] = pass_of(l, from_src, members_of(l, l->src, tile, ALL_AXES, between_steps));
    plan->passes[1] =
        pass_of(l, members_of(l, &l->target, tile, ALL_AXES, between_steps), to_target);
    return tk_fetches_of_pass(&plan->passes[0], l->p->simd->vector_bytes) +
           tk_fetches_of_pass(&plan->passes[1], l->p->simd->vector_bytes);
}

/* ---- Delivering and prefetching ---- */

/* The runs that a box has on one side, and where they come from, unless `source` is NULL. */
static tk_runs runs_of(lister *l, const tk_side *side, const tk_side *source) {
    uint32_t axes = 0;
    const int64_t length = tk_run_of(side, &l->choice->box, 0, &axes);
    const walk runs = {side, ALL_AXES & ~axes, &l->choice->box, NULL};
    return (tk_runs){length_of(runs), length * side->width, list(l, runs, side->step),
                     source ? list(l, runs, source->step) : NULL};
}

/* A run starts at sums of dst's steps, and the last along the axis that cuts it ends with that
 * axis. */
static bool keeps_alignment(const tk_side *dst, const tk_box_choice *choice) {
    uint32_t axes = 0;
    int64_t skew = tk_run_of(dst, &choice->box, 0, &axes) * dst->width;
    for (int32_t axis = 0; axis < dst->rank; axis++)
        skew |= !(axes >> axis & 1) ? dst->step[axis]
                : choice->box.along[axis] < dst->whole.along[axis]
                    ? dst->whole.along[axis] * dst->step[axis]
                    : 0;
    return skew % LINE == 0;
}

static void list_delivery(lister *l) {
    tk_box_plan *plan = l->plan;
    const tk_side *dst = &l->p->sides[TK_DST];
    const tk_side converted = tk_buffer_for(dst, &l->choice->box);
    plan->dst_runs = runs_of(l, dst, &converted);
    plan->keeps_alignment = keeps_alignment(dst, l->choice);
    const int64_t volume = tk_volume_of(dst, &l->choice->box);
    plan->buffer_at =
        tk_append_bytes(&plan->worker_bytes, volume * l->src->width + 2 * LINE) + LINE;
    if (plan->to != plan->from)
        plan->converted_at =
            tk_append_bytes(&plan->worker_bytes, volume * dst->width + 2 * LINE) + LINE;
    if (plan->delivery == TK_STREAMED_FROM_BUFFER)
        plan->carries_at = tk_append_bytes(
            &plan->worker_bytes, (plan->boxes_in_strip * plan->dst_runs.count + 1) * LINE);
}

/* Spreads lines [first, end) evenly over some prefetches. Each run has `lines_per_run` of them,
 * which are counted back from its last byte. */
static void spread(int32_t *fetches, int64_t count, const tk_runs *runs, int64_t lines_per_run,
                   int64_t first, int64_t end) {
    int64_t run = first / lines_per_run, line = first % lines_per_run, credit = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t offset = tk_max(runs->bytes - 1 - (lines_per_run - 1 - line) * LINE, 0);
        fetches[i] = (int32_t)(runs->dst_offsets[tk_min(run, runs->count - 1)] + offset);
        for (credit += end - first; credit >= count; credit -= count) {
            if (++line == lines_per_run) {
                line = 0;
                run++;
            }
        }
    }
}

static void list_fetches(lister *l, int64_t early_fetches) {
    tk_box_plan *plan = l->plan;
    const tk_runs runs = runs_of(l, l->src, NULL);
    const int64_t late_fetches =
        plan->delivery == TK_STREAMED_FROM_BUFFER ? tk_fetches_of_runs(&plan->dst_runs) : 0;
    plan->src_run_bytes = runs.bytes;
    for (int continues = 0; continues < 2; continues++) {
        const int64_t lines_per_run = tk_ceil_div(runs.bytes + (continues ? 0 : LINE - 1), LINE),
                      lines = runs.count * lines_per_run,
                      early = tk_min(early_fetches, tk_max(lines - late_fetches,
                                                           lines * PERCENT_FETCHED_EARLY / 100));
        int32_t *fetches = take(l, early_fetches + late_fetches, sizeof *fetches);
        if (!fetches)
            return;
        spread(fetches, early_fetches, &runs, lines_per_run, 0, early);
        spread(fetches + early_fetches, late_fetches, &runs, lines_per_run, early, lines);
        plan->fetched[continues] = fetches;
    }
}

const tk_box_plan *tk_list_boxes(const tk_permutation *p, const tk_box_choice *choice,
                                 tk_arena *arena, const char *function) {
    const tk_side *src = &p->sides[TK_SRC];
    lister l = {p,
                choice,
                src,
                tk_has_buffer(p->delivery) ? tk_buffer_for(src, &choice->box) : p->sides[TK_DST],
                .arena = arena,
                .function = function};
    tk_box_plan *plan = l.plan = take(&l, 1, sizeof *plan);
    if (!plan)
        return NULL;
    const walk boxes = {src, ALL_AXES, &choice->strip, &choice->box};
    *plan =
        (tk_box_plan){.kernels = p->simd->boxes,
                      .is_one_box = !tk_has_buffer(p->delivery) && !p->prefetches &&
                                    tk_parts_in(src->rank, &choice->box, &src->whole) == 1,
                      .way = choice->way,
                      .delivery = p->delivery,
                      .to = p->to,
                      .from = p->from,
                      .values = tk_volume_of(src, &choice->box) * src->width / tk_width(p->from),
                      .boxes_in_strip = length_of(boxes),
                      .workers = p->workers,
                      .rank = src->rank,
                      .whole = src->whole,
                      .strip = choice->strip};
    for (int side = TK_DST; side <= TK_SRC; side++) {
        memcpy(plan->step[side], p->sides[side].step, sizeof *plan->step);
        plan->box_offsets[side] = list(&l, boxes, plan->step[side]);
    }
    int64_t (*const list_way[])(lister *) = {
        [TK_IN_PIECES] = list_pieces, [TK_ONCE] = list_once, [TK_TWICE] = list_twice};
    const int64_t fetches = list_way[choice->way](&l);
    if (tk_has_buffer(p->delivery))
        list_delivery(&l);
    if (p->prefetches)
        list_fetches(&l, fetches);
    return l.has_failed ? NULL : plan;
}

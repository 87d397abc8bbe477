/* Walks one slab by sums of lanes, a plane at a time. */
#include "strided/loop/lane_sums/lane_sums.h"

typedef struct walk {
    const tk_slab *slab;
    const tk_lane_sum_plan *s;
    const tk_lane_sum_kernels *kernels;
    int32_t last_items;            /* in the last tile along the first axis */
    int64_t lengths[TK_NEST_RANK]; /* of each axis, in this slab */
    int64_t chunks[TK_NEST_RANK];  /* how many lie before the plane, along each axis */
    tk_tile_plane plane;
    _Alignas(TK_CACHE_LINE) char slots[TK_MAX_OUTPUTS][TK_MOST_TILE_SLOTS * TK_TILE_BYTES];
    /* Sums that are on their way to accumulators, or that nobody wants. */
    char sums[TK_MOST_TILE_SLOTS * TK_TILE_BYTES];
} walk;

static int64_t start_along(const walk *w, int32_t axis) {
    return w->chunks[axis] * w->s->axes[axis].chunk;
}

/* Returns how much of an axis the current plane has. */
static int64_t extent_along(const walk *w, int32_t axis) {
    return tk_min(w->s->axes[axis].chunk, w->lengths[axis] - start_along(w, axis));
}

static bool is_last_chunk(const walk *w, int32_t axis) {
    return start_along(w, axis) + w->s->axes[axis].chunk >= w->lengths[axis];
}

/* ---- Adding ---- */

/* A last tile that has fewer items is a plane of its own. */
static void add_plane(walk *w) {
    const tk_lane_sum_plan *s = w->s;
    w->plane.columns = extent_along(w, s->column_axis);
    w->plane.rows = extent_along(w, s->row_axis);
    if (w->last_items == s->items || !is_last_chunk(w, 0)) {
        w->kernels->add_plane(&w->plane);
        return;
    }
    tk_tile_plane last = w->plane;
    last.tile = &s->last_tile;
    const int64_t whole_tiles = extent_along(w, 0) - 1;
    if (whole_tiles > 0) {
        const bool ends_rows = s->column_axis == 0;
        const ptrdiff_t *steps = ends_rows ? s->layout.column_steps : s->layout.row_steps;
        *(ends_rows ? &w->plane.columns : &w->plane.rows) = whole_tiles;
        *(ends_rows ? &last.columns : &last.rows) = 1;
        for (int32_t i = 0; i < w->slab->plan->count; i++)
            last.data[i] += whole_tiles * steps[i];
        w->kernels->add_plane(&w->plane);
    }
    w->kernels->add_plane(&last);
}

/* ---- Emptying ---- */

static int32_t words_of(const tk_slots *slots, int32_t items) {
    return slots->item_words + (items - 1) * slots->item_step;
}

/* Finds the slots that are in use, and where their sums go. It sets the job's columns, and leaves
 * the other axes in `box`. */
static void find_slots(const walk *w, int32_t output, tk_slot_rows *job, tk_nest *box) {
    const tk_lane_sum_plan *s = w->s;
    const tk_slots *slots = &s->slots[output];
    const int32_t operand = w->slab->plan->inputs + output;
    job->dst = w->slab->first[operand];
    job->columns = 1;
    job->dst_column_step = 0;
    job->words = job->last_words = words_of(slots, s->items);
    tk_nest_start(box);
    if (slots->reach.queued_rows > 0)
        tk_nest_append(box, tk_ceil_div(w->plane.data[operand] - w->slots[output], TK_TILE_BYTES),
                       0, TK_TILE_BYTES);
    for (int32_t axis = 0; axis < s->rank; axis++) {
        const int64_t slot_step = s->axes[axis].slot_steps[output];
        if (slot_step == 0)
            continue;
        const bool is_whole = axis < slots->reach.axis;
        const int64_t length = is_whole ? w->lengths[axis] : extent_along(w, axis),
                      step = w->slab->nest.axes[s->item_axes + axis].step[operand] *
                             (axis == 0 ? s->items : 1);
        job->dst += is_whole ? 0 : start_along(w, axis) * step;
        tk_axis *inner = box->rank > 0 ? &box->axes[box->rank - 1] : NULL;
        if (axis == 0) {
            job->columns = length;
            job->dst_column_step = (ptrdiff_t)step;
            job->last_words = words_of(slots, is_last_chunk(w, 0) ? w->last_items : s->items);
        } else if (inner && step == inner->length * inner->step[TK_DST] &&
                   slot_step == inner->length * inner->step[TK_SRC]) {
            inner->length *= length;
        } else {
            tk_nest_append(box, length, step, slot_step);
        }
    }
}

static void fold_slots(walk *w, int32_t output, tk_slot_rows job) {
    const tk_loop_plan *plan = w->slab->plan;
    const tensork_dtype dtype = plan->operands[plan->inputs + output].dtype;
    const int64_t row_bytes = ((job.columns - 1) * job.words + job.last_words) * TK_WORD_BYTES,
                  parts = tk_is_complex(dtype) ? 2 : 1;
    const tk_fold fold = {.sums = job.dst,
                          .row_step = job.dst_row_step,
                          .step = parts * (int64_t)sizeof(double),
                          .error_offset = plan->sums[output].error_offset,
                          .terms = w->sums,
                          .term_row_step = row_bytes,
                          .rows = job.rows,
                          .columns = row_bytes >> __builtin_ctzll((uint64_t)tk_width(dtype)),
                          .parts = parts};
    job.dst = w->sums;
    job.dst_row_step = (ptrdiff_t)row_bytes;
    job.dst_column_step = (ptrdiff_t)job.words * TK_WORD_BYTES;
    w->kernels->empty_slots(&job);
    plan->reducer.fold(&fold);
}

static void empty_slots(walk *w, int32_t output) {
    const tk_loop_plan *plan = w->slab->plan;
    tk_slot_rows job;
    tk_nest box;
    find_slots(w, output, &job, &box);
    const tk_axis *rows = box.rank > 0 ? box.axes : &(const tk_axis){.length = 1};
    job.rows = rows->length;
    job.slot_row_step = (ptrdiff_t)rows->step[TK_SRC];
    job.dst_row_step = (ptrdiff_t)rows->step[TK_DST];
    job.halvings = w->s->slots[output].halvings;
    job.halving_count = w->s->slots[output].halving_count;
    char *const dst = job.dst;
    tk_cursor outer;
    tk_cursor_start(&outer, &box, 1, 0);
    do {
        job.slots = w->slots[output] + outer.offset[TK_SRC];
        job.dst = dst + outer.offset[TK_DST];
        if (plan->operands[plan->inputs + output].route == TK_DIRECT)
            w->kernels->empty_slots(&job);
        else
            fold_slots(w, output, job);
    } while (tk_cursor_next(&outer));
    if (w->s->slots[output].reach.queued_rows > 0)
        w->plane.data[plan->inputs + output] = w->slots[output];
}

/* Empties an output's slots if they can take no further plane. `ended_axes` is how many of the
 * first axes the last one brought to their end. */
static void settle_slots(walk *w, int32_t output, int32_t ended_axes) {
    const tk_lane_sum_plan *s = w->s;
    const tk_slots *slots = &s->slots[output];
    bool are_full =
        ended_axes > slots->reach.axis || ended_axes == s->rank ||
        (ended_axes == slots->reach.axis &&
         (slots->reach.period == 1 || (w->chunks[ended_axes] + 1) % slots->reach.period == 0));
    if (slots->reach.queued_rows > 0) {
        const int32_t operand = w->slab->plan->inputs + output;
        const int64_t plane_bytes = extent_along(w, s->row_axis) * s->layout.row_steps[operand];
        w->plane.data[operand] += plane_bytes;
        are_full |=
            w->plane.data[operand] - w->slots[output] >= TK_ENOUGH_TILE_SLOTS * TK_TILE_BYTES;
    }
    if (are_full)
        empty_slots(w, output);
}

/* ---- The walk ---- */

static void start_walk(walk *w, const tk_slab *slab) {
    static const _Alignas(TK_CACHE_LINE) char zeros[TK_TILE_BYTES];
    const tk_loop_plan *plan = slab->plan;
    const tk_lane_sum_plan *s = plan->lane_sums;
    w->slab = slab;
    w->s = s;
    w->kernels = tk_lane_sum_kernels_for(slab->simd, plan->is_double);
    for (int32_t axis = 0; axis < TK_NEST_RANK; axis++) {
        const int32_t own = s->item_axes + axis;
        w->lengths[axis] = own < slab->nest.rank ? slab->nest.axes[own].length : 1;
        w->chunks[axis] = 0;
    }
    const int64_t tiles = tk_ceil_div(w->lengths[0], s->items);
    w->last_items = (int32_t)(w->lengths[0] - (tiles - 1) * s->items);
    w->lengths[0] = tiles;
    w->plane.layout = &s->layout;
    w->plane.tile = &s->whole_tile;
    for (int32_t i = 0; i < TK_MAX_OPERANDS; i++) {
        const int32_t output = i - plan->inputs;
        char *const stand_in = output < 0 ? (char *)zeros : w->sums; /* for an absent operand */
        w->plane.data[i] = i < plan->count && slab->first[i] ? slab->first[i] : stand_in;
        if (output >= 0 && (s->layout.added >> output & 1))
            w->plane.data[i] =
                memset(w->slots[output], 0, (size_t)s->slots[output].reach.count * TK_TILE_BYTES);
    }
}

/* Moves on along one axis, and back to the start of those before it. */
static void next_plane(walk *w, int32_t moved_axis) {
    for (int32_t axis = 0; axis <= moved_axis; axis++) {
        const tk_tile_axis *a = &w->s->axes[axis];
        if (axis < moved_axis && w->chunks[axis] == 0)
            continue;
        const int64_t chunks = axis == moved_axis ? 1 : -w->chunks[axis];
        w->chunks[axis] += chunks;
        for (int32_t i = 0; i < w->slab->plan->count; i++)
            w->plane.data[i] += chunks * a->steps[i];
    }
}

void tk_walk_lane_sums(const tk_slab *slab) {
    walk w;
    start_walk(&w, slab);
    for (;;) {
        add_plane(&w);
        int32_t ended_axes = 0;
        while (ended_axes < w.s->rank && is_last_chunk(&w, ended_axes))
            ended_axes++;
        for (int32_t output = 0; output < TK_MAX_OUTPUTS; output++)
            if (w.s->layout.added >> output & 1)
                settle_slots(&w, output, ended_axes);
        if (ended_axes == w.s->rank)
            return;
        next_plane(&w, ended_axes);
    }
}

#include "strided/copy/shuffling.h"

#include "core/parallel.h"

enum {
    MOST_BYTES = TK_MAX_SHUFFLED_GRANULES * TK_GRANULE_BYTES,
    MANY_ITEMS = 256,
    FEWEST_ITEMS = 8, /* that pay for a call */
    TASK_ITEMS = 4096,
    UNUSED = 0x80
};

/* ---- Planning ---- */

/* Where each byte of a group lies on both sides. */
typedef struct group_bytes {
    int64_t count, offsets[MOST_BYTES][2];
} group_bytes;

static bool has_offset(const group_bytes *bytes, int side, int64_t offset) {
    for (int64_t i = 0; i < bytes->count; i++)
        if (bytes->offsets[i][side] == offset)
            return true;
    return false;
}

static int32_t granule_with(const int64_t *granules, int32_t count, int64_t offset) {
    int32_t granule = 0;
    while (granule < count &&
           (offset < granules[granule] || offset >= granules[granule] + TK_GRANULE_BYTES))
        granule++;
    return granule;
}

static int64_t lowest_uncovered(const group_bytes *bytes, int side, const int64_t *granules,
                                int32_t count) {
    int64_t lowest = INT64_MAX;
    for (int64_t i = 0; i < bytes->count; i++)
        if (granule_with(granules, count, bytes->offsets[i][side]) == count)
            lowest = tk_min(lowest, bytes->offsets[i][side]);
    return lowest;
}

/* Covers one side with granules that hold nothing else; the last of a run slides back. Returns how
 * many that takes, or 0 if it cannot be done. */
static int32_t cover(const group_bytes *bytes, int side, int64_t *granules) {
    int32_t count = 0;
    for (int64_t low; (low = lowest_uncovered(bytes, side, granules, count)) != INT64_MAX;) {
        int64_t end = low;
        while (end < low + TK_GRANULE_BYTES && has_offset(bytes, side, end))
            end++;
        while (low > end - TK_GRANULE_BYTES && has_offset(bytes, side, low - 1))
            low--;
        if (end - low < TK_GRANULE_BYTES || count == TK_MAX_SHUFFLED_GRANULES)
            return 0;
        granules[count++] = low;
    }
    return count;
}

static bool describe_group(tk_shuffle *shuffle, const tk_nest *group, int64_t width) {
    group_bytes bytes = {0};
    tk_cursor element;
    tk_cursor_start(&element, group, 0, 0);
    do {
        for (int64_t byte = 0; byte < width; byte++, bytes.count++)
            for (int side = 0; side < 2; side++)
                bytes.offsets[bytes.count][side] = element.offset[side] + byte;
    } while (tk_cursor_next(&element));
    shuffle->outputs = cover(&bytes, TK_DST, shuffle->dst_offsets);
    shuffle->inputs = shuffle->outputs ? cover(&bytes, TK_SRC, shuffle->src_offsets) : 0;
    memset(shuffle->lookups, UNUSED, sizeof shuffle->lookups);
    for (int64_t i = 0; shuffle->inputs > 0 && i < bytes.count; i++) {
        const int64_t *offsets = bytes.offsets[i];
        const int32_t in = granule_with(shuffle->src_offsets, shuffle->inputs, offsets[TK_SRC]);
        for (int32_t out = 0; out < shuffle->outputs; out++)
            if (granule_with(&shuffle->dst_offsets[out], 1, offsets[TK_DST]) == 0)
                shuffle->lookups[out][in][offsets[TK_DST] - shuffle->dst_offsets[out]] =
                    (uint8_t)(offsets[TK_SRC] - shuffle->src_offsets[in]);
    }
    return shuffle->inputs > 0;
}

/* Axes that share cache lines of src must be walked together. */
static bool lies_inside(const tk_axis *axis, const tk_axis *items) {
    const int64_t step = tk_abs(axis->step[TK_SRC]);
    return tk_abs(axis->step[TK_DST]) < tk_abs(items->step[TK_DST]) ||
           (step != 0 && step < tk_min(tk_abs(items->step[TK_SRC]), TK_CACHE_LINE));
}

static bool plan_along(tk_shuffling *plan, const tk_nest *nest, const tk_axis *items,
                       int64_t width) {
    tk_nest group;
    tk_nest_start(&group);
    tk_nest_start(&plan->items);
    tk_nest_append(&plan->items, items->length, items->step[TK_DST], items->step[TK_SRC]);
    for (const tk_axis *axis = nest->axes; axis < nest->axes + nest->rank; axis++)
        if (axis != items)
            tk_nest_append(lies_inside(axis, items) ? &group : &plan->items, axis->length,
                           axis->step[TK_DST], axis->step[TK_SRC]);
    const int32_t item_rank = group.rank;
    const int64_t item_bytes = tk_nest_count(&group, 0) * width;
    for (plan->group = 1;
         item_rank > 0 && plan->group * item_bytes <= MOST_BYTES && plan->group <= items->length;
         plan->group *= 2) {
        group.rank = item_rank;
        tk_nest_append(&group, plan->group, items->step[TK_DST], items->step[TK_SRC]);
        plan->shuffle.dst_step = plan->group * items->step[TK_DST];
        plan->shuffle.src_step = plan->group * items->step[TK_SRC];
        if (describe_group(&plan->shuffle, &group, width))
            return true;
    }
    return false;
}

/* The items lie along the innermost long axis, or failing that along a shorter one. */
bool tk_plan_shuffles(tk_shuffling *plan, const tk_nest *nest, int64_t width) {
    for (const tk_axis *items = nest->axes; items < nest->axes + nest->rank; items++)
        if (items->length >= MANY_ITEMS && plan_along(plan, nest, items, width))
            return true;
    for (const tk_axis *items = nest->axes; items < nest->axes + nest->rank; items++)
        if (items->length >= FEWEST_ITEMS && items->step[TK_DST] > 4 * width &&
            tk_nest_fastest_axis(nest, TK_SRC, 0) < items - nest->axes && width < 4 &&
            plan_along(plan, nest, items, width))
            return true;
    return false;
}

/* ---- Running ---- */

typedef struct shuffle_job {
    const tk_move_kernels *kernels;
    const tk_shuffling *plan;
    char *dst;
    const char *src;
    int64_t tasks; /* along the long axis; the last takes what is left over too */
} shuffle_job;

static void shuffle_from(const shuffle_job *job, const int64_t *offsets, int64_t item,
                         int64_t groups) {
    const int64_t *steps = job->plan->items.axes[0].step;
    job->kernels->shuffle(&job->plan->shuffle, job->dst + offsets[TK_DST] + item * steps[TK_DST],
                          job->src + offsets[TK_SRC] + item * steps[TK_SRC], groups);
}

/* A last, partial group slides back over its neighbour. */
static void run_tasks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const shuffle_job *job = arg;
    const int64_t group = job->plan->group, length = job->plan->items.axes[0].length;
    for (int64_t task = begin; task < end; task++) {
        tk_cursor outer;
        tk_cursor_start(&outer, &job->plan->items, 1, task / job->tasks);
        const int64_t first = task % job->tasks * TASK_ITEMS,
                      items = task % job->tasks + 1 < job->tasks ? TASK_ITEMS : length - first;
        shuffle_from(job, outer.offset, first, items / group);
        if (items % group != 0)
            shuffle_from(job, outer.offset, length - group, 1);
    }
}

void tk_run_shuffles(const tk_machine *machine, const tk_shuffling *plan, int32_t workers,
                     char *dst, const char *src) {
    shuffle_job job = {machine->simd->move, plan, dst, src,
                       tk_max(plan->items.axes[0].length / TASK_ITEMS, 1)};
    tk_parallel_for(machine, workers, job.tasks * tk_nest_count(&plan->items, 1), run_tasks, &job);
}

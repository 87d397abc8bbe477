/* Runs a permutation: cells on the threads, strips within a cell, and boxes within a strip.
 *
 * A strip that slides back writes some of its neighbour's elements again. So that no two threads do
 * that, a *cell* is one strip, or at the end of an axis the last two. */
#include "core/parallel.h"
#include "strided/copy/boxes.h"
#include "strided/copy/convert.h"

#include <inttypes.h>

enum { CELLS_PER_WORKER = 8 };

typedef struct job {
    const tk_simd *simd;
    const tk_box_plan *plan;
    char *dst, *scratch;
    const char *src;
    int32_t first_cut_axis; /* a cell has all of the axes before it */
} job;

/* ---- One strip ---- */

typedef struct strip {
    int64_t offset[2], next_offset[2]; /* by TK_DST and TK_SRC */
    tk_drain drain;
} strip;

static void shuffle_box(const tk_box_plan *plan, char *out, const char *in, char *scratch,
                        tk_fetcher *fetcher) {
    const tk_box_kernels *kernels = plan->kernels;
    if (plan->way == TK_IN_PIECES && plan->delivery == TK_STREAMED_DIRECTLY) {
        kernels->stream_runs(&plan->pieces, out, in, fetcher);
    } else if (plan->way == TK_IN_PIECES) {
        kernels->copy_runs(&plan->pieces, out, in, fetcher);
    } else if (plan->way == TK_TWICE) {
        kernels->transpose(&plan->passes[0], scratch + plan->between_at, in, fetcher);
        kernels->transpose(&plan->passes[1], out, scratch + plan->between_at, fetcher);
    } else if (plan->delivery == TK_STREAMED_DIRECTLY) {
        kernels->stream_transposed(&plan->passes[0], out, in, fetcher);
    } else {
        kernels->transpose(&plan->passes[0], out, in, fetcher);
    }
}

static void deliver_box(const job *j, tk_drain *drain, char *scratch, tk_fetcher *fetcher) {
    const tk_box_plan *plan = j->plan;
    drain->buffer = scratch + plan->buffer_at;
    if (plan->to != plan->from) {
        tk_convert(j->simd, scratch + plan->converted_at, plan->to, drain->buffer, plan->from,
                   plan->values);
        drain->buffer = scratch + plan->converted_at;
    }
    if (plan->delivery == TK_COPIED_FROM_BUFFER)
        plan->kernels->copy_runs(&plan->dst_runs, drain->dst, drain->buffer, &(tk_fetcher){0});
    else if (plan->keeps_alignment && tk_misalignment(j->dst) == 0)
        plan->kernels->stream_runs(&plan->dst_runs, drain->dst, drain->buffer, fetcher);
    else
        plan->kernels->drain(&plan->dst_runs, drain, fetcher);
}

static bool continues(int64_t start, int64_t bytes, int64_t next_start) {
    return next_start > start && next_start - start <= bytes;
}

static void move_strip(const job *j, strip *s, char *scratch) {
    const tk_box_plan *plan = j->plan;
    int64_t at[2] = {s->offset[TK_DST], s->offset[TK_SRC]};
    for (int64_t box = 0; box < plan->boxes_in_strip; box++) {
        int64_t next[2];
        for (int side = TK_DST; side <= TK_SRC; side++)
            next[side] = box + 1 < plan->boxes_in_strip
                             ? s->offset[side] + plan->box_offsets[side][box + 1]
                             : s->next_offset[side];
        tk_fetcher fetcher = {
            (uintptr_t)(j->src + next[TK_SRC]),
            plan->fetched[continues(at[TK_SRC], plan->src_run_bytes, next[TK_SRC])]};
        const bool has_buffer = tk_has_buffer(plan->delivery);
        shuffle_box(plan, has_buffer ? scratch + plan->buffer_at : j->dst + at[TK_DST],
                    j->src + at[TK_SRC], scratch, &fetcher);
        if (has_buffer) {
            s->drain.dst = j->dst + at[TK_DST];
            s->drain.next_dst = (uintptr_t)(j->dst + next[TK_DST]);
            if (plan->delivery == TK_STREAMED_FROM_BUFFER)
                s->drain.carries =
                    scratch + plan->carries_at + box * plan->dst_runs.count * TK_CACHE_LINE;
            deliver_box(j, &s->drain, scratch, &fetcher);
        }
        memcpy(at, next, sizeof at);
    }
}

/* ---- One cell ---- */

/* Where the strips of a cell start along each axis, and where the walk has got to. */
typedef struct cell {
    int64_t first[TENSORK_MAX_RANK], last[TENSORK_MAX_RANK], index[TENSORK_MAX_RANK];
} cell;

static int64_t cells_along(const tk_box_plan *plan, int32_t axis) {
    return plan->whole.along[axis] / plan->strip.along[axis];
}

static void start_cell(const job *j, int64_t number, cell *c, int64_t offset[2]) {
    const tk_box_plan *plan = j->plan;
    for (int32_t axis = 0; axis < plan->rank; axis++) {
        c->first[axis] = 0;
        c->last[axis] = plan->whole.along[axis] - plan->strip.along[axis];
        if (axis >= j->first_cut_axis) {
            const int64_t count = cells_along(plan, axis), index = number % count;
            number /= count;
            c->first[axis] = index * plan->strip.along[axis];
            c->last[axis] = index + 1 < count ? c->first[axis] : c->last[axis];
        }
        c->index[axis] = c->first[axis];
        for (int side = TK_DST; side <= TK_SRC; side++)
            offset[side] += c->first[axis] * plan->step[side][axis];
    }
}

/* Returns false on wrapping round to the cell's first strip. */
static bool find_next_strip(const tk_box_plan *plan, cell *c, int64_t offset[2]) {
    for (int32_t axis = 0; axis < plan->rank; axis++) {
        const bool has_more = c->index[axis] < c->last[axis];
        const int64_t index = has_more
                                  ? tk_min(c->index[axis] + plan->strip.along[axis], c->last[axis])
                                  : c->first[axis];
        for (int side = TK_DST; side <= TK_SRC; side++)
            offset[side] += (index - c->index[axis]) * plan->step[side][axis];
        c->index[axis] = index;
        if (has_more)
            return true;
    }
    return false;
}

static void move_cell(const job *j, int64_t number, char *scratch) {
    const tk_box_plan *plan = j->plan;
    const int64_t run_bytes = plan->dst_runs.bytes;
    cell c;
    strip s = {0};
    start_cell(j, number, &c, s.next_offset);
    for (bool has_more = true; has_more;) {
        s.drain.continues_earlier = s.drain.is_continued;
        s.drain.shared_bytes =
            s.drain.is_continued ? s.offset[TK_DST] + run_bytes - s.next_offset[TK_DST] : 0;
        memcpy(s.offset, s.next_offset, sizeof s.offset);
        has_more = find_next_strip(plan, &c, s.next_offset);
        s.drain.is_continued =
            has_more && continues(s.offset[TK_DST], run_bytes, s.next_offset[TK_DST]);
        move_strip(j, &s, scratch);
    }
}

/* ---- The whole ---- */

static void move_cells(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    for (int64_t number = begin; number < end; number++)
        move_cell(j, number, j->scratch + worker * j->plan->worker_bytes);
    if (j->plan->delivery >= TK_STREAMED_FROM_BUFFER)
        j->simd->move->fence();
}

void tk_run_boxes(const tk_machine *machine, const tk_box_plan *plan, char *dst, const char *src,
                  char *scratch) {
    if (plan->is_one_box) {
        shuffle_box(plan, dst, src, scratch, &(tk_fetcher){0});
        return;
    }
    job j = {.simd = machine->simd,
             .plan = plan,
             .dst = dst,
             .scratch = scratch,
             .src = src,
             .first_cut_axis = plan->rank};
    int64_t cells = 1;
    while (plan->workers > 1 && j.first_cut_axis > 0 && cells < plan->workers * CELLS_PER_WORKER)
        cells *= cells_along(plan, --j.first_cut_axis);
    tk_parallel_for(machine, plan->workers, cells, move_cells, &j);
}

void tk_describe_boxes(const tk_box_plan *plan, tk_text *text) {
    static const char *const ways[] = {[TK_IN_PIECES] = "copied in pieces",
                                       [TK_ONCE] = "transposed once",
                                       [TK_TWICE] = "transposed twice"};
    static const char *const deliveries[] = {[TK_WRITTEN_DIRECTLY] = "written directly",
                                             [TK_COPIED_FROM_BUFFER] = "copied from a buffer",
                                             [TK_STREAMED_FROM_BUFFER] = "streamed from a buffer",
                                             [TK_STREAMED_DIRECTLY] = "streamed directly"};
    tk_print(text, "boxes of %" PRId64 ", %s and %s", plan->values, ways[plan->way],
             deliveries[plan->delivery]);
}

#include "strided/take/gather.h"

#include "core/parallel.h"
#include "strided/tile_cursor.h"

enum {
    LISTED_INDICES = 1024,
    LONG_LINE = 64, /* pieces */
    TASK_BYTES = 32 * TK_KIB,
    FEWEST_LINES = 8,
    WIDEST_WORD = 16,
    WIDEST_GATHERED = 2 * TK_CACHE_LINE
};

static bool is_power_of_two(int64_t n) {
    return (n & (n - 1)) == 0;
}

void tk_plan_gather(const tk_machine *machine, tk_gather_plan *plan, const tk_array *dst,
                    const tk_array *src, int32_t axis, tk_indices indices) {
    *plan = (tk_gather_plan){
        indices, .along = {indices.count, {tk_step(dst, axis), tk_step(src, axis)}},
        .width = tk_width(dst->dtype), .workers = tk_workers_for(machine, tk_stored_bytes(dst))};
    tk_shaped line;
    tk_shape_like(&line, dst);
    line.dims[axis] = 1;
    tk_nest *others = &plan->others;
    tk_nest_init(others, dst->rank, line.dims, 2, (const tk_array *[]){dst, src});
    tk_nest_simplify(others, TK_DST);
    if (others->rank > 0 && others->axes->step[TK_DST] == plan->width &&
        others->axes->step[TK_SRC] == plan->width)
        plan->width *= tk_nest_remove_axis(others, 0).length;
    if (others->rank == 0)
        tk_nest_insert_axis(others, 0);
    const int64_t width = plan->width, pieces = tk_max(TASK_BYTES / width, FEWEST_LINES);
    plan->is_line_by_line = width <= WIDEST_WORD && plan->along.step[TK_DST] == width &&
                            (is_power_of_two(width) || plan->along.step[TK_SRC] == width) &&
                            indices.count >= LONG_LINE && indices.step == (indices.is_wide ? 8 : 4);
    plan->task_indices =
        tk_min(indices.count, plan->is_line_by_line ? pieces : tk_min(pieces, LISTED_INDICES));
    plan->task_lines = pieces / plan->task_indices;
    if (!plan->is_line_by_line && width < TK_CACHE_LINE)
        plan->task_lines = tk_max(plan->task_lines, FEWEST_LINES);
    /* A long line that is mostly needed comes from memory faster in order than at random. */
    const int64_t line_bytes = tk_max(indices.limit * plan->along.step[TK_SRC], 0);
    if (plan->is_line_by_line && line_bytes > TK_PAGE &&
        line_bytes <= machine->caches.private_bytes && line_bytes / TK_CACHE_LINE <= indices.count)
        plan->fetched_bytes = line_bytes;
}

typedef struct job {
    const tk_gather_plan *plan;
    const tk_move_kernels *kernels;
    char *dst;
    const char *src, *indices;
    bool has_negative;
} job;

/* ---- Line by line. Where each index serves one small piece, a list would double the work. ---- */

/* The facts that are constant in one compiled loop. */
typedef struct variant {
    bool is_wide;
    bool is_plain; /* no index is negative, and the source's pieces are adjacent */
    int64_t word;  /* the bytes of one load */
    bool is_exact; /* a piece is exactly one word long */
} variant;

/* A piece such as a pixel of 3 bytes is moved as the next larger word, whose excess the next piece
 * overwrites. Only the last piece of either line has no such neighbour. */
TK_INLINE void take_pieces(variant v, const job *j, char *restrict dst, const char *src,
                           int64_t first, int64_t count) {
    const tk_indices list = {
        .step = v.is_wide ? 8 : 4, .limit = j->plan->indices.limit, .is_wide = v.is_wide};
    const int64_t width = v.is_exact ? v.word : j->plan->width,
                  step = v.is_plain ? width : j->plan->along.step[TK_SRC];
    const char *indices = j->indices + first * list.step;
    if (v.is_exact && v.is_plain) {
        TK_UNROLL_BY_4
        for (int64_t i = 0; i < count; i++)
            memcpy(dst + i * width, src + tk_index_at(&list, indices, i) * step, (size_t)width);
        return;
    }
    const int64_t words = v.is_exact ? count : count - 1;
    for (int64_t i = 0; i < words; i++) {
        const int64_t position =
            v.is_plain ? tk_index_at(&list, indices, i) : tk_position_at(&list, indices, i);
        if (v.is_exact || __builtin_expect(position != list.limit - 1, true))
            memcpy(dst + i * width, src + position * step, (size_t)v.word);
        else
            memcpy(dst + i * width, src + position * step, (size_t)width);
    }
    if (!v.is_exact)
        memcpy(dst + words * width, src + tk_position_at(&list, indices, words) * step,
               (size_t)width);
}

TK_INLINE void take_words(const job *j, char *dst, const char *src, int64_t first, int64_t count,
                          int64_t word, bool is_exact) {
    const bool is_plain = !j->has_negative && j->plan->along.step[TK_SRC] == j->plan->width;
    if (j->plan->indices.is_wide && is_plain)
        take_pieces((variant){true, true, word, is_exact}, j, dst, src, first, count);
    else if (is_plain)
        take_pieces((variant){false, true, word, is_exact}, j, dst, src, first, count);
    else
        take_pieces((variant){j->plan->indices.is_wide, false, word, is_exact}, j, dst, src, first,
                    count);
}

static void take_line(const job *j, char *dst, const char *src, int64_t first, int64_t count) {
    switch (j->plan->width) {
    case 1: take_words(j, dst, src, first, count, 1, true); break;
    case 2: take_words(j, dst, src, first, count, 2, true); break;
    case 3: take_words(j, dst, src, first, count, 4, false); break;
    case 4: take_words(j, dst, src, first, count, 4, true); break;
    case 5:
    case 6:
    case 7: take_words(j, dst, src, first, count, 8, false); break;
    case 8: take_words(j, dst, src, first, count, 8, true); break;
    case 16: take_words(j, dst, src, first, count, 16, true); break;
    default: take_words(j, dst, src, first, count, 16, false);
    }
}

/* ---- Tasks ---- */

static void take_by_offsets(const job *j, char *dst, const char *src, const ptrdiff_t *offsets,
                            int64_t count, int64_t lines) {
    const tk_gather_plan *plan = j->plan;
    const int64_t *steps = plan->others.axes->step, width = plan->width;
    if (plan->along.step[TK_DST] == width && width <= WIDEST_GATHERED) {
        j->kernels->gather(&(tk_gather){.dst = dst,
                                        .run_step = steps[TK_DST],
                                        .src = src,
                                        .row_offsets = offsets,
                                        .column_step = steps[TK_SRC],
                                        .rows = count,
                                        .columns = lines,
                                        .width = width});
        return;
    }
    for (int64_t i = 0; i < count; i++, dst += i < count ? plan->along.step[TK_DST] : 0) {
        tk_prefetch(src + offsets[tk_min(i + 2, count - 1)], tk_min(width, 2 * TK_CACHE_LINE));
        if (lines == 1 && width > WIDEST_GATHERED)
            memcpy(dst, src + offsets[i], (size_t)width);
        else
            j->kernels->copy_strided(dst, steps[TK_DST], src + offsets[i], steps[TK_SRC], lines,
                                     width);
    }
}

static void run_tasks(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const job *j = arg;
    const tk_gather_plan *plan = j->plan;
    const tk_indices list = plan->indices;
    const tk_axis *lines = plan->others.axes;
    ptrdiff_t offsets[LISTED_INDICES];
    tk_tile_cursor at;
    tk_tile_cursor_start(&at, (tk_cut_side){list.count, plan->task_indices},
                         (tk_cut_side){lines->length, plan->task_lines}, &plan->others, 1, begin);
    for (int64_t task = begin; task < end; task++, tk_tile_cursor_next(&at)) {
        const int64_t first = at.start[0], count = tk_tile_length(&at, 0);
        const int64_t line = at.start[1], line_count = tk_tile_length(&at, 1);
        assert(count > 0);
        char *dst = j->dst + at.plane.offset[TK_DST] + line * lines->step[TK_DST] +
                    first * plan->along.step[TK_DST];
        const char *src = j->src + at.plane.offset[TK_SRC] + line * lines->step[TK_SRC];
        if (plan->is_line_by_line) {
            for (int64_t i = 0; i < line_count; i++) {
                if (first == 0)
                    tk_prefetch(src + i * lines->step[TK_SRC], plan->fetched_bytes);
                take_line(j, dst + i * lines->step[TK_DST], src + i * lines->step[TK_SRC], first,
                          count);
            }
            continue;
        }
        if (count < list.count || task == begin)
            for (int64_t i = 0; i < count; i++)
                offsets[i] = (ptrdiff_t)(tk_position_at(&list, j->indices, first + i) *
                                         plan->along.step[TK_SRC]);
        take_by_offsets(j, dst, src, offsets, count, line_count);
    }
}

tensork_status tk_run_gather(const tk_machine *machine, const tk_gather_plan *plan, char *dst,
                             const char *src, const char *indices, const char *function) {
    job j = {plan, machine->simd->move, dst + plan->others.origin[TK_DST],
             src + plan->others.origin[TK_SRC], .indices = indices};
    TK_TRY(tk_check_indices(machine->simd, &plan->indices, indices, function, &j.has_negative));
    tk_parallel_for(machine, plan->workers,
                    tk_ceil_div(plan->indices.count, plan->task_indices) *
                        tk_ceil_div(plan->others.axes->length, plan->task_lines) *
                        tk_nest_count(&plan->others, 1),
                    run_tasks, &j);
    return TENSORK_OK;
}

#include "strided/copy/move.h"

#include "core/parallel.h"
#include "os/sort.h"
#include "strided/copy/plane.h"
#include "strided/tile_cursor.h"

#include <inttypes.h>

enum {
    PLANE_BYTES = 128 * TK_KIB,
    NEST_BYTES = 16 * TK_KIB, /* several planes go over a part in turn, so it must stay cached */
    TRANSPOSED_ROWS = 64,     /* a transposed part reads at least a cache line of each column */
    FEWEST_BOXED_BYTES = 512,
    FEWEST_PLANE_ELEMENTS = 1024, /* for which the kernels for channels repay their call */
    /* Lines that are a multiple of this apart share a set of the first-level cache. */
    CRITICAL_STEP = 2 * TK_KIB,
    CACHE_WAYS = 8,
    /* Streaming stores that are a multiple of this apart wait for each other. */
    CRITICAL_STREAMED_STEP = 256
};

/* ---- Planning by planes ---- */

static void plan_parts(tk_move_plan *plan) {
    tk_nest *nest = &plan->nest;
    tk_parts *parts = &plan->parts;
    const int32_t fastest = tk_nest_fastest_axis(nest, TK_SRC, 0);
    const bool crosses = fastest > 0 && nest->axes[0].step[TK_SRC] != 0;
    if (crosses)
        tk_nest_move_axis(nest, fastest, 1);
    while (nest->rank < 2)
        tk_nest_insert_axis(nest, nest->rank);

    const bool is_small = nest->axes[0].length * nest->axes[1].length < TK_SMALL_PLANE;
    const int64_t room =
        (is_small ? NEST_BYTES : PLANE_BYTES) / tk_max(tk_width(plan->to), tk_width(plan->from));
    const int64_t min_rows = crosses ? tk_min(nest->axes[1].length, TRANSPOSED_ROWS) : 1;
    parts->columns = tk_min(nest->axes[0].length, room / min_rows);
    int64_t inner = parts->columns;
    parts->row_axis = 1;
    while (is_small && parts->row_axis + 1 < nest->rank &&
           inner * nest->axes[parts->row_axis].length <= room / 2)
        inner *= nest->axes[parts->row_axis++].length;
    parts->rows = room / inner;
    parts->count = tk_ceil_div(nest->axes[0].length, parts->columns) *
                   tk_ceil_div(nest->axes[parts->row_axis].length, parts->rows) *
                   tk_nest_count(nest, parts->row_axis + 1);
}

/* ---- Planning by boxes ---- */

/* A plane move has the fastest kernels for a few channels beside a long axis. Boxes are better at
 * streaming, though, unless the elements are converted too. */
static bool suits_channel_kernels(const tk_move_plan *plan) {
    const tk_axis *inner = plan->nest.axes;
    const int32_t fastest = tk_nest_fastest_axis(&plan->nest, TK_SRC, 0);
    if (fastest <= 0 || inner->length * inner[fastest].length < FEWEST_PLANE_ELEMENTS ||
        (plan->streams && plan->to == plan->from))
        return false;
    const bool packs = inner->length <= TK_MAX_CHANNELS && fastest == 1 &&
                       inner[1].step[TK_DST] == inner->length * tk_width(plan->to);
    return packs || (inner[fastest].length <= TK_MAX_CHANNELS &&
                     tk_abs(inner->step[TK_SRC]) <= TK_MAX_CHANNELS * tk_width(plan->from));
}

/* Boxes need runs on both sides. They gain nothing if those are long and in the same order. */
static bool is_permutation(const tk_move_plan *plan) {
    const tk_nest *nest = &plan->nest;
    const int32_t fastest = tk_nest_fastest_axis(nest, TK_SRC, 0);
    if (nest->rank < 2 || fastest < 0 || nest->axes[0].step[TK_SRC] == 0 ||
        nest->axes[0].step[TK_DST] != tk_width(plan->to))
        return false;
    const int64_t step = nest->axes[fastest].step[TK_SRC];
    if (fastest > 0)
        return tk_abs(step) == tk_width(plan->from) && !suits_channel_kernels(plan);
    bool is_reordered = false;
    for (int32_t axis = 1; axis < nest->rank; axis++)
        is_reordered |= tk_nest_fastest_axis(nest, TK_SRC, axis) > axis;
    return step == tk_width(plan->from) && is_reordered;
}

/* A run that both sides share is made of the widest elements that divide it. */
static void widen_elements(tk_nest *nest, int64_t widths[2]) {
    tk_axis *run = nest->axes;
    while (run->step[TK_SRC] == widths[TK_SRC] && widths[TK_SRC] < TK_GRANULE_BYTES &&
           run->length % 2 == 0) {
        run->length /= 2;
        for (int side = TK_DST; side <= TK_SRC; side++)
            run->step[side] = widths[side] *= 2;
    }
    if (run->length == 1)
        (void)tk_nest_remove_axis(nest, 0);
}

/* A broadcast axis counts as the slowest. */
static bool is_faster(const void *a, const void *b, const void *steps) {
    const int64_t *step = steps;
    return (uint64_t)tk_abs(step[*(const uint8_t *)a]) - 1 <
           (uint64_t)tk_abs(step[*(const uint8_t *)b]) - 1;
}

static tk_side side_of(const tk_nest *nest, int operand, int64_t width) {
    tk_side side = {.rank = nest->rank, .width = width};
    for (int32_t axis = 0; axis < side.rank; axis++) {
        side.order[axis] = (uint8_t)axis;
        side.step[axis] = nest->axes[axis].step[operand];
        side.whole.along[axis] = nest->axes[axis].length;
    }
    tk_sort(side.order, side.rank, sizeof *side.order, is_faster, side.step);
    while (side.adjoining < side.rank && side.step[side.order[side.adjoining]] == width)
        width *= side.whole.along[side.order[side.adjoining++]];
    return side;
}

/* The axis along which src's runs lie, as dst has it. */
static int64_t step_across(const tk_permutation *p) {
    return p->sides[TK_DST].step[p->sides[TK_SRC].order[0]];
}

static tk_delivery cached_delivery(const tk_permutation *p) {
    const tk_side *src = &p->sides[TK_SRC];
    const bool columns_collide =
        step_across(p) % CRITICAL_STEP == 0 && src->whole.along[src->order[0]] > CACHE_WAYS;
    return columns_collide || p->to != p->from ? TK_COPIED_FROM_BUFFER : TK_WRITTEN_DIRECTLY;
}

static bool can_stream_directly(const tk_permutation *p) {
    const tk_side *dst = &p->sides[TK_DST];
    int64_t skew = dst->whole.along[0] * dst->width;
    for (int32_t axis = 1; axis < dst->rank; axis++)
        skew |= dst->step[axis];
    return p->to == p->from && dst->width > 1 && skew % TK_CACHE_LINE == 0 &&
           step_across(p) % CRITICAL_STREAMED_STEP != 0;
}

/* Looks for boxes that suit the permutation, and leaves *boxes NULL if none do. Runs that are
 * shorter than the widest vectors may still fill narrower ones, and one pass with those beats
 * two. */
static tensork_status try_boxes(tk_permutation p, tk_delivery delivery, tk_arena *arena,
                                const char *function, const tk_box_plan **boxes) {
    p.delivery = delivery;
    tk_box_choice choice, narrow_choice;
    bool has_choice = tk_choose_boxes(&p, &choice);
    if ((!has_choice || choice.way == TK_TWICE) && p.simd->vector_bytes > 2 * TK_GRANULE_BYTES) {
        tk_permutation narrow = p;
        narrow.simd = p.simd->below;
        if (tk_choose_boxes(&narrow, &narrow_choice) &&
            (!has_choice || narrow_choice.way == TK_ONCE)) {
            p = narrow;
            choice = narrow_choice;
            has_choice = true;
        }
    }
    if (!has_choice)
        return TENSORK_OK;
    *boxes = tk_list_boxes(&p, &choice, arena, function);
    return *boxes ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

static tensork_status plan_boxes(const tk_machine *machine, tk_move_plan *plan, int64_t bytes,
                                 tk_arena *arena, const char *function) {
    tk_nest *nest = &plan->nest;
    const int32_t fastest = tk_nest_fastest_axis(nest, TK_SRC, 0);
    if (nest->axes[fastest].step[TK_SRC] < 0)
        tk_nest_flip_axis(nest, fastest);
    tk_nest widened = *nest;
    int64_t widths[] = {tk_width(plan->to), tk_width(plan->from)};
    widen_elements(&widened, widths);
    /* Boxes write short, scattered runs, for which ordinary stores lose sooner. */
    const bool streams =
        tk_should_stream(&machine->caches, tk_size_mul(bytes, 3), tk_size_mul(bytes, 3));
    tk_permutation p = {
        {side_of(&widened, TK_DST, widths[TK_DST]), side_of(&widened, TK_SRC, widths[TK_SRC])},
        plan->to,
        plan->from,
        machine->simd,
        plan->workers,
        .prefetches = streams || bytes >= machine->caches.private_bytes};
    if (p.sides[TK_DST].adjoining == 0 || p.sides[TK_SRC].adjoining == 0)
        return TENSORK_OK;
    if (streams)
        TK_TRY(try_boxes(p, TK_STREAMED_FROM_BUFFER, arena, function, &plan->boxes));
    if (!plan->boxes)
        return try_boxes(p, cached_delivery(&p), arena, function, &plan->boxes);
    return can_stream_directly(&p)
               ? try_boxes(p, TK_STREAMED_DIRECTLY, arena, function, &plan->aligned_boxes)
               : TENSORK_OK;
}

tensork_status tk_plan_move(const tk_machine *machine, tk_move_plan *plan, const tk_array *dst,
                            const tk_array *src, tk_arena *arena, const char *function) {
    const int64_t bytes = tk_count(dst->rank, dst->dims) * tk_width(dst->dtype);
    plan->to = dst->dtype;
    plan->from = src->dtype;
    plan->boxes = plan->aligned_boxes = NULL;
    plan->workers = tk_workers_for(machine, bytes);
    plan->streams = tk_should_stream(&machine->caches, bytes, tk_stored_bytes(src));
    tk_nest_init(&plan->nest, dst->rank, dst->dims, 2, (const tk_array *[]){dst, src});
    tk_nest_simplify(&plan->nest, TK_DST);
    if (arena && bytes >= FEWEST_BOXED_BYTES && is_permutation(plan))
        TK_TRY(plan_boxes(machine, plan, bytes, arena, function));
    if (!plan->boxes)
        plan_parts(plan);
    return TENSORK_OK;
}

/* ---- Running ---- */

typedef struct part_job {
    const tk_simd *simd;
    const tk_move_plan *plan;
    char *first[2];
} part_job;

static void move_part(const part_job *job, const int64_t *offsets, int64_t row, int64_t column) {
    const tk_move_plan *plan = job->plan;
    const tk_parts *parts = &job->plan->parts;
    const tk_axis *axes = plan->nest.axes, *rows = &axes[parts->row_axis];
    tk_nest part;
    tk_nest_start(&part);
    tk_nest_append(&part, tk_min(parts->columns, axes->length - column), axes->step[TK_DST],
                   axes->step[TK_SRC]);
    for (const tk_axis *axis = axes + 1; axis <= rows; axis++)
        tk_nest_append(&part, axis < rows ? axis->length : tk_min(parts->rows, axis->length - row),
                       axis->step[TK_DST], axis->step[TK_SRC]);
    char *first[2];
    for (int i = 0; i < 2; i++)
        first[i] = job->first[i] + offsets[i] + row * rows->step[i] + column * axes->step[i];
    tk_move_nest(job->simd, (tk_nest_side){first[TK_DST], plan->to},
                 (tk_nest_side){first[TK_SRC], plan->from}, &part, plan->streams);
}

static void move_parts(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const part_job *job = arg;
    const tk_parts *parts = &job->plan->parts;
    const tk_nest *nest = &job->plan->nest;
    tk_tile_cursor at;
    tk_tile_cursor_start(&at, (tk_cut_side){nest->axes[0].length, parts->columns},
                         (tk_cut_side){nest->axes[parts->row_axis].length, parts->rows}, nest,
                         parts->row_axis + 1, begin);
    for (; begin < end; begin++, tk_tile_cursor_next(&at))
        move_part(job, at.plane.offset, at.start[1], at.start[0]);
    if (job->plan->streams)
        job->simd->move->fence();
}

void tk_run_move(const tk_machine *machine, const tk_move_plan *plan, char *dst, const char *src,
                 char *scratch) {
    const tk_nest *nest = &plan->nest;
    dst += nest->origin[TK_DST];
    src += nest->origin[TK_SRC];
    if (plan->aligned_boxes && tk_misalignment(dst) == 0)
        tk_run_boxes(machine, plan->aligned_boxes, dst, src, scratch);
    else if (plan->boxes)
        tk_run_boxes(machine, plan->boxes, dst, src, scratch);
    else if (plan->parts.count == 1 && nest->rank == 2 && !plan->streams)
        tk_move_plane(machine->simd, tk_plane_of(nest, TK_DST, dst, plan->to),
                      tk_plane_of(nest, TK_SRC, (char *)src, plan->from), nest->axes[1].length,
                      nest->axes[0].length, false);
    else
        tk_parallel_for(machine, plan->workers, plan->parts.count, move_parts,
                        &(part_job){machine->simd, plan, {dst, (char *)src}});
}

void tk_move(const tk_machine *machine, const tk_array *dst, const tk_array *src,
             int64_t whole_bytes) {
    if (tk_count(dst->rank, dst->dims) == 0)
        return;
    tk_move_plan plan;
    (void)tk_plan_move(machine, &plan, dst, src, NULL, NULL);
    plan.streams |= tk_should_stream(&machine->caches, whole_bytes, whole_bytes);
    tk_run_move(machine, &plan, tk_fixed_address(dst->first), tk_fixed_address(src->first), NULL);
}

void tk_describe_move(const tk_move_plan *plan, tk_text *text) {
    tk_print(text, "copy of %" PRId64 " %s", tk_nest_count(&plan->nest, 0),
             tensork_dtype_name(plan->from));
    if (plan->to != plan->from)
        tk_print(text, " to %s", tensork_dtype_name(plan->to));
    tk_print(text, plan->boxes ? ", in " : ", in planes");
    if (plan->boxes)
        tk_describe_boxes(plan->boxes, text);
    if (plan->aligned_boxes) {
        tk_print(text, "; or if aligned, in ");
        tk_describe_boxes(plan->aligned_boxes, text);
    }
}

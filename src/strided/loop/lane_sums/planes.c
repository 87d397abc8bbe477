/* Chooses the two axes of a plane, and what each output's slots cover, by trying every pair. */
#include "strided/loop/lane_sums/lane_sums.h"

enum { LONGEST_CHUNK = 4 * TK_LONGEST_RUN }; /* of an axis along which an output is summed */

static bool is_summed_along(const tk_tiled_loop *loop, int32_t output, int32_t axis) {
    return loop->tiles.axes[axis].step[loop->inputs + output] == 0;
}

static int64_t chunks_along(const tk_tiled_loop *loop, const tk_plane_choice *plane, int32_t axis) {
    return tk_ceil_div(loop->tiles.axes[axis].length, tk_chunk_along(plane, axis));
}

static int64_t most_columns(const tk_tiled_loop *loop, int32_t axis) {
    for (int32_t output = 0; output < TK_MAX_OUTPUTS; output++)
        if (loop->outputs[output].has_sums && is_summed_along(loop, output, axis))
            return LONGEST_CHUNK;
    return TK_LONGEST_ROW;
}

/* An output that moves along a row has a slot for each column, and perhaps for each tile. */
static void size_plane(const tk_tiled_loop *loop, tk_plane_choice *plane, int64_t longest_row) {
    plane->columns = tk_even_piece(loop->tiles.axes[plane->column_axis].length, longest_row);
    int64_t most_rows = LONGEST_CHUNK;
    for (int32_t output = 0; output < TK_MAX_OUTPUTS; output++)
        if (loop->outputs[output].has_sums && !is_summed_along(loop, output, plane->column_axis))
            most_rows = tk_min(most_rows, is_summed_along(loop, output, plane->row_axis)
                                              ? TK_LONGEST_RUN
                                              : TK_MOST_TILE_SLOTS / plane->columns);
    plane->rows = tk_even_piece(loop->tiles.axes[plane->row_axis].length, most_rows);
}

/* ---- Slots ---- */

/* A term goes through about as many roundings as in a pairwise sum: up to 20, in a run and then in
 * a slot. Returns how many rows may be added to a slot, which is a power of 2. */
static int64_t most_additions(int64_t terms_along_row) {
    if (terms_along_row <= 4)
        return 16;
    return terms_along_row <= 12 ? 8 : 4 / tk_ceil_div(terms_along_row, TK_LONGEST_RUN);
}

static tk_slot_choice choose_queue(const tk_tiled_loop *loop, const tk_plane_choice *plane,
                                   int32_t output) {
    tk_slot_reach queue = {.period = 1, .queued_rows = most_additions(plane->columns)};
    const int64_t most_rows = TK_ENOUGH_TILE_SLOTS * queue.queued_rows + plane->rows;
    int64_t rows = plane->rows;
    for (; queue.axis < loop->tiles.rank; queue.axis++) {
        const int64_t chunks = chunks_along(loop, plane, queue.axis);
        if (chunks > 1 && !is_summed_along(loop, output, queue.axis))
            break;
        rows = tk_min(tk_size_mul(rows, chunks), most_rows);
    }
    queue.count = tk_ceil_div(rows, queue.queued_rows);
    return (tk_slot_choice){queue, .tiles = (double)(rows * plane->columns)};
}

/* Lets an output's slots cover further axes, while they have room and may be added to. Many more
 * slots are worth having only if they reach an axis that is summed. */
static tk_slot_choice choose_slots(const tk_tiled_loop *loop, const tk_plane_choice *plane,
                                   int32_t output) {
    const bool sums_columns = is_summed_along(loop, output, plane->column_axis),
               sums_rows = is_summed_along(loop, output, plane->row_axis);
    int64_t additions =
        most_additions(sums_columns ? plane->columns : 1) / (sums_rows ? plane->rows : 1);
    if (additions == 0)
        return choose_queue(loop, plane, output);
    tk_slot_choice wider = {
        {.period = 1, .count = (sums_columns ? 1 : plane->columns) * (sums_rows ? 1 : plane->rows)},
        .tiles = (double)(plane->columns * plane->rows)};
    tk_slot_choice chosen = wider;
    for (int32_t axis = 0; axis < loop->tiles.rank; axis++) {
        const int64_t chunks = chunks_along(loop, plane, axis);
        const bool is_summed = is_summed_along(loop, output, axis);
        if (is_summed && chunks > additions) {
            if (sums_columns && sums_rows && wider.reach.count == 1)
                return choose_queue(loop, plane, output);
            wider.reach.period = tk_even_piece(chunks, additions);
            wider.tiles *= (double)wider.reach.period;
            return wider.reach.period > 1 ? wider : chosen;
        }
        if (!is_summed && chunks > TK_MOST_TILE_SLOTS / wider.reach.count)
            break;
        additions /= is_summed ? chunks : 1;
        wider.reach.count *= is_summed ? 1 : chunks;
        wider.reach.axis++;
        wider.tiles *= (double)chunks;
        if ((is_summed && chunks > 1) || wider.reach.count <= TK_ENOUGH_TILE_SLOTS)
            chosen = wider;
    }
    return chosen;
}

static bool completes_sums(const tk_tiled_loop *loop, const tk_plane_choice *plane,
                           int32_t output) {
    const tk_slot_reach *reach = &plane->slots[output].reach;
    for (int32_t axis = reach->axis; axis < loop->tiles.rank; axis++)
        if (is_summed_along(loop, output, axis) && chunks_along(loop, plane, axis) > 1)
            return false;
    return reach->queued_rows == 0;
}

static bool completes_sums_in_runs(const tk_tiled_loop *loop, const tk_plane_choice *plane,
                                   int32_t output) {
    for (int32_t axis = 0; axis < loop->tiles.rank; axis++)
        if (is_summed_along(loop, output, axis) &&
            loop->tiles.axes[axis].length > (axis == plane->column_axis ? TK_LONGEST_RUN : 1))
            return false;
    return loop->tiles.operands == loop->inputs + 1 && loop->outputs[output].may_be_direct &&
           loop->outputs[output].halvings == 0 && is_summed_along(loop, output, plane->column_axis);
}

/* ---- Costs, in cycles for each tile ---- */

/* The cycles that each kind of work takes. Halving or doubling one moves the mean speed on random
 * broadcasts by 2% at most. */
static const struct {
    double row, plane;       /* to start one */
    double addition;         /* to a slot, for an output that moves along a row */
    double emptying;         /* to start on an output's slots */
    double slot, halving;    /* for each slot that is emptied */
    double accumulated_word; /* for each word that a slot leaves, unless it is stored directly */
} cycles = {.row = 10,
            .plane = 120,
            .addition = 2,
            .emptying = 200,
            .slot = 3,
            .halving = 2.5,
            .accumulated_word = 0.3};

/* A last tile that has fewer items makes a plane of its own. */
static double cost_of_starts(const tk_tiled_loop *loop, const tk_plane_choice *plane) {
    const bool splits = loop->has_last_tile && (plane->column_axis == 0 || plane->row_axis == 0);
    const double planes = 1 + (splits ? 1 / (double)chunks_along(loop, plane, 0) : 0),
                 rows = (double)plane->rows * (plane->column_axis == 0 ? planes : 1);
    return (cycles.plane * planes + cycles.row * rows) / (double)(plane->columns * plane->rows);
}

static double cost_of_slots(const tk_tiled_loop *loop, const tk_plane_choice *plane,
                            int32_t output) {
    const tk_slot_choice *slots = &plane->slots[output];
    const double each =
        cycles.slot + cycles.halving * loop->outputs[output].halvings +
        (slots->is_direct ? 0 : cycles.accumulated_word * loop->outputs[output].words);
    return (is_summed_along(loop, output, plane->column_axis) ? 0 : cycles.addition) +
           (cycles.emptying + each * (double)slots->reach.count) / slots->tiles;
}

/* Returns roughly what a cache line costs that the CPU did not foresee, for arrays of this size. */
static double cycles_for_miss(int64_t bytes) {
    return bytes < 40 * TK_KIB ? 0 : bytes < TK_MIB ? 1 : bytes < 16 * TK_MIB ? 2 : 4;
}

/* Full operands are best walked in order. A plane may take them in short pieces, and its rows may
 * go down an outer axis, which is worse the longer the stride and the more lines a row touches. */
static double cost_of_disorder(const tk_tiled_loop *loop, const tk_plane_choice *plane) {
    double adjacent_tiles = 1;
    for (int32_t axis = 0; axis < loop->tiles.rank; axis++) {
        adjacent_tiles *= (double)tk_chunk_along(plane, axis);
        if (chunks_along(loop, plane, axis) > 1)
            break;
    }
    double misses = 2 / (adjacent_tiles + 1);
    if (plane->column_axis > 0) {
        const bool has_short_stride = plane->column_axis == 1 && loop->tiles.axes->length <= 4;
        misses +=
            (has_short_stride ? 0.2 : 0.5) + 0.25 * (double)plane->columns / (double)LONGEST_CHUNK;
    }
    return loop->full_operands * misses * cycles_for_miss(loop->full_bytes);
}

/* Completes a choice whose axes are set, and returns its cost. */
static double try_plane(const tk_tiled_loop *loop, tk_plane_choice *plane, int64_t longest_row) {
    size_plane(loop, plane, longest_row);
    double cost = cost_of_starts(loop, plane) + cost_of_disorder(loop, plane);
    for (int32_t output = 0; output < TK_MAX_OUTPUTS; output++) {
        if (!loop->outputs[output].has_sums)
            continue;
        if (completes_sums_in_runs(loop, plane, output)) {
            plane->slots[output] = (tk_slot_choice){.is_direct = true};
            continue;
        }
        plane->slots[output] = choose_slots(loop, plane, output);
        plane->slots[output].is_direct =
            loop->outputs[output].may_be_direct && completes_sums(loop, plane, output);
        cost += cost_of_slots(loop, plane, output);
    }
    return cost;
}

tk_plane_choice tk_choose_plane(const tk_tiled_loop *loop) {
    const int32_t rank = loop->tiles.rank;
    tk_plane_choice best = {0};
    double least = __builtin_inf();
    for (int32_t pair = 0; pair < rank * rank; pair++) {
        tk_plane_choice plane = {.column_axis = pair / rank, .row_axis = pair % rank};
        if (plane.row_axis == plane.column_axis)
            continue;
        for (int64_t most = TK_LONGEST_RUN; most <= most_columns(loop, plane.column_axis);
             most *= 2) {
            const double cost = try_plane(loop, &plane, most);
            if (cost < least) {
                least = cost;
                best = plane;
            }
            if (loop->tiles.axes[plane.column_axis].length <= most)
                break;
        }
    }
    return best;
}

/* Cuts a problem that needs a work array into pieces, so that the work array is small and stays in
 * the cache. There are two kinds of cut:
 *
 * - A batch falls into *chunks* of neighbouring items, which one list of actions takes in turn.
 * - A transform along several axes falls into two *stages*, each along some of them. To a stage,
 *   the other axes are a batch.
 *
 * Take a split transform of 2048 x 2048 points. It has no batch, so it is cut into a stage along
 * the rows and one along the columns. The first then runs on 4 rows at a time, and the second on 32
 * columns. No cut depends on the number of threads, so no result does. */
#include "compat/steps.h"

enum {
    CHUNK_BYTES = 128 * TK_KIB,
    LARGEST_ITEM_BYTES = 256 * TK_KIB,      /* that is taken in one stage */
    SHORTEST_RUN_BYTES = 4 * TK_CACHE_LINE, /* of a chunk: memory delivers shorter ones slowly */
    /* Threads have a work array each. Together those take at most this share of the problem's
     * bytes, or SPARE_BYTES if that is more. */
    SHARE_FOR_THREADS = 8,
    SPARE_BYTES = 2 * TK_MIB,
    NO_AXIS = -1
};

static int64_t bytes_of(const tk_compat_problem *p) {
    const tk_compat_view out = tk_compat_view_of(p, TK_COMPAT_OUT);
    return tk_compat_dense_bytes(&out) * (tk_compat_is_split(p, TK_COMPAT_OUT) ? 2 : 1);
}

static int64_t step_of(const tk_compat_problem *p, int32_t array, int32_t axis) {
    const tk_compat_view view = tk_compat_view_of(p, array);
    return tk_compat_step_of(&view, axis);
}

/* A repeat of one round, in which the input is the caller's array `from`, and the output `to`. */
static tk_repeat repeat_on(int32_t from, int32_t to) {
    const int32_t sources[TK_COMPAT_ARRAYS] = {from, from + 1, to, to + 1};
    tk_repeat repeat = {.rounds = 1, .count = TK_COMPAT_ARRAYS};
    for (int32_t array = 0; array < TK_COMPAT_ARRAYS; array++)
        repeat.rebindings[array] =
            (tk_rebinding){tk_compat_operand_for(array),
                           .first = tk_operand(tk_compat_operand_for(sources[array]))};
    return repeat;
}

/* ---- Chunks ---- */

/* Whether writing the output at one index of the axis leaves the input at the others as it was. */
static bool items_are_apart(const tk_compat_problem *p, tk_compat_placement placement,
                            int32_t axis) {
    if (placement != TK_COMPAT_IN_PLACE)
        return placement == TK_COMPAT_APART;
    if (tk_compat_lines_coincide(p))
        return true;
    const tk_compat_view in = tk_compat_view_of(p, TK_COMPAT_IN),
                         out = tk_compat_view_of(p, TK_COMPAT_OUT);
    const tk_compat_axis_set others = tk_compat_axes_below(p->rank) & ~(UINT64_C(1) << axis);
    const int64_t before = tk_max(tk_compat_reach(&in, others, false),
                                  tk_compat_reach(&out, others, false)),
                  after = tk_max(tk_compat_reach(&in, others, true),
                                 tk_compat_reach(&out, others, true)),
                  step = tk_compat_step_of(&out, axis);
    /* The imaginary parts of a split output could lie anywhere in the input. */
    return !p->transform.is_split && step == tk_compat_step_of(&in, axis) &&
           tk_abs(step) >= before + after;
}

static int32_t outermost_axis_to_cut(const tk_compat_problem *p, tk_compat_placement placement) {
    int32_t outermost = NO_AXIS;
    for (int32_t axis = 0; axis < p->batch_rank; axis++)
        if (p->axes[axis].length > 1 && items_are_apart(p, placement, axis) &&
            (outermost == NO_AXIS ||
             tk_abs(p->axes[axis].strides[1]) > tk_abs(p->axes[outermost].strides[1])))
            outermost = axis;
    return outermost;
}

static int64_t items_in_a_chunk(const tk_compat_problem *p, int32_t axis) {
    const int64_t length = p->axes[axis].length, bytes = bytes_of(p);
    const int64_t step =
        tk_min(tk_abs(step_of(p, TK_COMPAT_IN, axis)), tk_abs(step_of(p, TK_COMPAT_OUT, axis)));
    const int64_t for_a_run = SHORTEST_RUN_BYTES / tk_max(step, 1);
    const int64_t fewest = tk_max(tk_min(for_a_run, length / (2 * SHARE_FOR_THREADS)), 1);
    return tk_clamp(CHUNK_BYTES / (bytes / length), fewest, length);
}

static tensork_status add_in_chunks(tk_call *call, const tk_compat_problem *p,
                                    tk_compat_placement placement);

/* Adds `rounds` chunks of `items` each, from item `first` of the axis on. */
static tensork_status add_chunks(tk_call *call, const tk_compat_problem *p,
                                 tk_compat_placement placement, int32_t axis, int64_t first,
                                 int64_t items, int64_t rounds) {
    tk_compat_problem chunk = *p;
    chunk.axes[axis].length = items;
    tk_repeat wanted = repeat_on(TK_COMPAT_IN, TK_COMPAT_OUT);
    wanted.rounds = rounds;
    for (int32_t array = 0; array < TK_COMPAT_ARRAYS; array++) {
        wanted.rebindings[array].first.offset = first * step_of(p, array, axis);
        wanted.rebindings[array].step = items * step_of(p, array, axis);
    }
    tk_repeat *repeat = tk_begin_repeat(call, &wanted);
    if (!repeat)
        return TENSORK_ERR_MEMORY;

    /* The threads take whole chunks, unless those are too few to go round and are cut again. */
    const tk_machine *machine = call->machine;
    const bool is_cut_again = items == 1 && bytes_of(&chunk) > CHUNK_BYTES;
    const bool is_parallel = !is_cut_again || rounds >= INT64_C(4) * machine->workers;
    tk_machine one_thread = *machine;
    one_thread.workers = 1;
    call->machine = is_parallel ? &one_thread : machine;
    const int64_t earlier_bytes = call->plan->scratch_bytes;
    call->plan->scratch_bytes = 0;
    const tensork_status status =
        (is_cut_again ? add_in_chunks : tk_compat_add_steps)(call, &chunk, placement);
    call->machine = machine;
    tk_end_repeat(call, repeat);

    repeat->worker_bytes = call->plan->scratch_bytes;
    const int64_t allowed_bytes = tk_max(bytes_of(p) / SHARE_FOR_THREADS, SPARE_BYTES);
    repeat->workers = (int32_t)tk_clamp(allowed_bytes / tk_max(repeat->worker_bytes, 1), 1,
                                        is_parallel ? tk_min(rounds, machine->workers) : 1);
    call->plan->scratch_bytes = tk_max(earlier_bytes, repeat->workers * repeat->worker_bytes);
    return status;
}

static tensork_status add_in_chunks(tk_call *call, const tk_compat_problem *p,
                                    tk_compat_placement placement) {
    const int32_t axis = outermost_axis_to_cut(p, placement);
    if (axis == NO_AXIS || bytes_of(p) <= CHUNK_BYTES)
        return tk_compat_add_steps(call, p, placement);
    const int64_t length = p->axes[axis].length, items = items_in_a_chunk(p, axis),
                  rest = length % items;
    TK_TRY(add_chunks(call, p, placement, axis, 0, items, length / items));
    return rest > 0 ? add_chunks(call, p, placement, axis, length - rest, rest, 1) : TENSORK_OK;
}

/* ---- Stages ---- */

/* The inner stage has the last axis, which r2c and c2r halve, and as many before it as fit. */
static int32_t first_inner_axis(const tk_compat_problem *p) {
    int64_t item_bytes = bytes_of(p);
    for (int32_t axis = 0; axis < p->batch_rank; axis++)
        item_bytes /= p->axes[axis].length;
    int32_t first = p->batch_rank;
    for (; first < p->rank - 1 && item_bytes > LARGEST_ITEM_BYTES; first++)
        item_bytes /= p->axes[first].length;
    return first;
}

/* The outer stage has the other axes, and works in place on one of the caller's arrays. */
static tensork_status add_outer_stage(tk_call *call, const tk_compat_problem *p,
                                      int32_t first_inner, int32_t array) {
    const tk_compat_view view = tk_compat_view_of(p, array);
    const int32_t inner_rank = p->rank - first_inner;
    tk_compat_problem stage = *p;
    stage.transform.kind = tk_compat_halves(p->transform) ? TK_COMPAT_C2C : p->transform.kind;
    stage.batch_rank += inner_rank;
    for (int32_t axis = 0; axis < p->rank; axis++) /* the inner axes move to the front */
        stage.axes[(axis + inner_rank) % p->rank] = (tk_compat_axis){
            view.dims[axis], {view.strides[axis], view.strides[axis]}, p->axes[axis].r2r_kind};
    const tk_repeat wanted = repeat_on(array, array);
    tk_repeat *repeat = tk_begin_repeat(call, &wanted);
    if (!repeat)
        return TENSORK_ERR_MEMORY;
    TK_TRY(tk_compat_add_pieces(call, &stage, TK_COMPAT_IN_PLACE));
    tk_end_repeat(call, repeat);
    return TENSORK_OK;
}

tensork_status tk_compat_add_pieces(tk_call *call, const tk_compat_problem *p,
                                    tk_compat_placement placement) {
    if (!tk_compat_needs_work_array(p, placement))
        return tk_compat_add_steps(call, p, placement);
    /* A c2r must end with its halved axis, so its outer stage comes first, in the input. */
    const bool is_c2r = p->transform.kind == TK_COMPAT_C2R;
    const int32_t first_inner = first_inner_axis(p);
    if (first_inner == p->batch_rank || (is_c2r && !tk_compat_may_spoil_input(p, placement)))
        return add_in_chunks(call, p, placement);
    tk_compat_problem inner = *p;
    inner.batch_rank = first_inner;
    if (is_c2r)
        TK_TRY(add_outer_stage(call, p, first_inner, TK_COMPAT_IN));
    TK_TRY(tk_compat_add_pieces(call, &inner, placement));
    return is_c2r ? TENSORK_OK : add_outer_stage(call, p, first_inner, TK_COMPAT_OUT);
}

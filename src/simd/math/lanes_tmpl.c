/* The loops that apply a formula to rows of picked vectors.
 *
 * The *general* loop serves any block. The *quick* loop needs rows whose last vector can slide
 * back. It is compiled for each set of inputs that move along a row. The others stay in registers,
 * and the compiler lifts their part of the formula out. */
#include "simd/vec/lanes.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/pair_formulas.h"

enum { OUT = TK_LANE_OUTPUT };

/* How far ahead inputs are fetched from memory. Blocks take turns with streaming their output, so
 * this is further than a plain loop needs. */
enum { LOOKAHEAD_BYTES = 6 * TK_KIB };

/* Without masks, a mark is a multiply-add, which takes longer than the rest of a vector's work. So
 * vectors mark two sets in turn, and none waits for the one before it. */
#ifdef VEC_HAS_MASKS
enum { DOUBT_SETS = 1 };
#else
enum { DOUBT_SETS = 2 };
#endif

/* A far loop mostly has time to pick every input, even a plain one. But some CPUs with AVX2 pick
 * floats too slowly to keep up with memory. */
enum { PICKS_SLOWLY = VEC_BYTES == 32 && REAL_BYTES == 4 };

/* The facts that are constant in one compiled loop. */
typedef struct variant {
    formula_fn formula;
    int inputs;
    bool takes_scalars;
    /* A bit for each input that the formula's second output depends on, if it has one. The first
     * output is then in *doubt* wherever the second is not finite. */
    uint32_t doubted;
    bool is_rare; /* so it has no quick loop of its own for plain operands */
    uint32_t moving;
    bool is_plain, is_far; /* as in tk_lane_layout */
} variant;

typedef struct loop {
    picker pickers[TK_LANE_OPERANDS];
    ptrdiff_t steps[TK_LANE_OPERANDS];
    char *at[TK_LANE_OPERANDS];
    vec in[TK_LANE_INPUTS], scalars[2];
    vec doubts[DOUBT_SETS]; /* marks on each lane that has had a result in doubt */
    tk_lane_backlog backlog;
    bool streams; /* as in tk_lane_block */
} loop;

TK_INLINE bool is_used(variant v, int operand) {
    return operand < v.inputs || operand == OUT;
}

TK_INLINE bool moves(variant v, int operand) {
    return operand == OUT || (v.moving >> operand & 1);
}

TK_INLINE void start_loop(variant v, loop *l, const tk_lane_layout *lanes,
                          const tk_lane_block *block) {
    TK_UNROLL
    for (int i = 0; i < 2; i++)
        l->scalars[i] = vec_splat(v.takes_scalars ? (real)block->scalars[i] : 0);
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        if (is_used(v, i)) {
            l->pickers[i] = picker_for(lanes, i);
            l->steps[i] = lanes->patterns[i].step;
        }
    }
    TK_UNROLL
    for (int i = 0; i < DOUBT_SETS; i++)
        l->doubts[i] = (vec){0};
    l->backlog = block->backlog;
    l->streams = VEC_BYTES == 32 && v.is_far && block->streams;
}

TK_INLINE void start_row(variant v, loop *l, char *const *data, const int32_t *starts) {
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        if (is_used(v, i))
            l->at[i] = data[i] + starts[i];
}

TK_INLINE void advance(variant v, loop *l, const ptrdiff_t *steps) {
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        if (is_used(v, i) && moves(v, i)) {
            l->at[i] += steps[i];
            if (DOUBT_SETS == 2)
                TK_HIDE_VALUE(l->at[i]); /* or gcc keeps a pointer for each vector of a turn */
        }
    }
}

/* `inputs` has a bit for each one to fetch. */
TK_INLINE void fetch_inputs_ahead(variant v, const loop *l, uint32_t inputs) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++)
        if (inputs >> i & 1)
            __builtin_prefetch((const void *)((uintptr_t)l->at[i] + LOOKAHEAD_BYTES));
}

/* With `loads_whole` this may read a whole vector. Without vec_opaque, gcc loads a plain vector
 * again for each use. */
TK_INLINE vec load_input(variant v, const char *at, picker p, bool loads_whole) {
    if (v.is_plain || (PICKS_SLOWLY && v.is_far && loads_whole && p.is_plain))
        return vec_opaque(vec_load(at));
    return loads_whole ? vec_load_and_pick(at, p) : vec_load_picked(at, p);
}

/* Loads the inputs that move, and returns the formula's result. */
TK_INLINE vec evaluate(variant v, loop *l, const picker *pickers, bool loads_whole) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++)
        if (moves(v, i))
            l->in[i] = load_input(v, l->at[i], pickers[i], loads_whole);
    vec out[2];
    v.formula(l->in, l->scalars, out);
    if (v.doubted) {
        const vec marks = vec_mark_not_finite(l->doubts[0], out[1]);
        l->doubts[0] = l->doubts[DOUBT_SETS - 1];
        l->doubts[DOUBT_SETS - 1] = marks;
    }
    return out[0];
}

/* ---- Any block ---- */

TK_INLINE void run_any_block(variant v, const tk_lane_layout *lanes, const tk_lane_block *block) {
    v.moving = (1U << v.inputs) - 1;
    const tk_lane_shape shape = *block->shape;
    loop l;
    start_loop(v, &l, lanes, block);
    picker last[TK_LANE_OPERANDS];
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        if (is_used(v, i))
            last[i] = picker_for_some(lanes, i, shape.last_items);
    const bool has_gaps = lanes->has_gaps, may_overrun = lanes->may_overrun;
    for (int64_t row = 0; row < shape.rows; row++) {
        start_row(v, &l, block->data, lanes->row_starts[row]);
        for (int64_t left = shape.vectors; left > 1; left--) {
            vec_store_picked(l.at[OUT], evaluate(v, &l, l.pickers, false), l.pickers[OUT], has_gaps,
                             may_overrun);
            if (lanes->is_far)
                fetch_inputs_ahead(v, &l, v.moving);
            advance(v, &l, l.steps);
        }
        vec_store_picked(l.at[OUT], evaluate(v, &l, last, false), last[OUT], has_gaps, false);
    }
}

/* ---- Quickly ---- */

/* Streams out a backlog's next vector, if any is left. */
TK_INLINE void stream_next(tk_lane_backlog *backlog) {
    if (backlog->next < 0) {
        bytes_stream(backlog->dst_end + backlog->next,
                     bytes_load(backlog->src_end + backlog->next));
        backlog->next += VEC_BYTES;
    }
}

/* With masks, a store leaves its neighbours alone at no cost, so long as it stays in the cache. */
TK_INLINE bool overruns(variant v) {
#ifdef VEC_HAS_MASKS
    return v.is_far;
#else
    (void)v;
    return true;
#endif
}

TK_INLINE void do_vector(variant v, loop *l, bool loads_whole, bool ends_block) {
    const vec result = evaluate(v, l, l->pickers, loads_whole);
    if (v.is_far)
        fetch_inputs_ahead(v, l, v.moving);
    if (l->streams) {
        bytes_stream(l->at[OUT], (bytes)result);
        return;
    }
    if (v.is_plain || (overruns(v) && !ends_block))
        vec_store(l->at[OUT], result);
    else
        words_store_where(l->at[OUT], (bytes)result, l->pickers[OUT].written);
    if (v.is_far)
        stream_next(&l->backlog);
}

/* Does the vectors before the one whose output is at `end`. A doubt that stays the same along the
 * row is left to the row's last vector. Two vectors to a turn leave both sets of doubts in their
 * registers. */
TK_INLINE void do_vectors_until(variant v, loop *l, const char *end, bool loads_whole) {
    v.doubted &= v.moving;
    const bool goes_in_twos =
        DOUBT_SETS == 2 && v.doubted && !v.is_far && (loads_whole || v.is_plain);
    for (; l->at[OUT] != end; advance(v, l, l->steps)) {
        do_vector(v, l, loads_whole, false);
        if (goes_in_twos) {
            advance(v, l, l->steps);
            if (l->at[OUT] == end)
                break;
            do_vector(v, l, loads_whole, false);
        }
    }
}

/* Returns false if a result is in doubt. It streams out some of the backlog as it goes. */
TK_INLINE bool run_quickly_as(variant v, const tk_lane_layout *lanes, const tk_lane_block *block,
                              tk_lane_backlog *backlog) {
    loop l;
    start_loop(v, &l, lanes, block);
    const tk_lane_shape *shape = block->shape;
    const ptrdiff_t to_partial = (ptrdiff_t)shape->whole_vectors * l.steps[OUT],
                    to_last = (ptrdiff_t)(shape->vectors - 1) * l.steps[OUT];
    const int32_t(*row)[TK_LANE_OPERANDS] = lanes->row_starts,
          (*last_row)[TK_LANE_OPERANDS] = row + shape->rows - 1;
    do {
        start_row(v, &l, block->data, *row);
        TK_UNROLL
        for (int i = 0; i < v.inputs; i++)
            if (!moves(v, i))
                l.in[i] = vec_load_picked(l.at[i], l.pickers[i]);
        if (v.is_far)
            fetch_inputs_ahead(v, &l, ~v.moving);
        const char *start = l.at[OUT];
        if (!v.is_plain)
            do_vectors_until(v, &l, start + to_partial, true);
        do_vectors_until(v, &l, start + to_last, false);
        advance(v, &l, shape->slides);
        do_vector(v, &l, false, row == last_row);
    } while (row++ < last_row);
    backlog->next = l.backlog.next;
    return !v.doubted || !vec_any_not_finite(l.doubts[0] + l.doubts[DOUBT_SETS - 1]);
}

/* Plain operands get a loop of their own where that repays its size. */
TK_INLINE bool run_plain_or_picked(variant v, const tk_lane_layout *lanes,
                                   const tk_lane_block *block, tk_lane_backlog *backlog) {
    const bool has_plain_loop = !v.is_rare && (!v.is_far || PICKS_SLOWLY);
    if (VEC_BYTES > 16 && !(has_plain_loop && lanes->is_plain))
        return run_quickly_as(v, lanes, block, backlog);
    v.is_plain = true;
    return run_quickly_as(v, lanes, block, backlog);
}

TK_INLINE bool run_quickly_moving(variant v, const tk_lane_layout *lanes,
                                  const tk_lane_block *block, tk_lane_backlog *backlog,
                                  uint32_t moving) {
    v.moving = moving;
    if (moving >> v.inputs)
        return false;
    /* A vector of 16 bytes is picked an element at a time, beside which the loop hardly counts. */
    if (VEC_BYTES == 16 && !lanes->is_plain)
        return false;
    if (VEC_BYTES == 16 || !(lanes->is_far || (VEC_BYTES == 32 && block->streams)))
        return run_plain_or_picked(v, lanes, block, backlog);
    v.is_far = true;
    return run_plain_or_picked(v, lanes, block, backlog);
}

TK_INLINE bool run_quickly(variant v, const tk_lane_layout *lanes, const tk_lane_block *block,
                           tk_lane_backlog *backlog) {
    switch (lanes->moving) {
    case 1: return run_quickly_moving(v, lanes, block, backlog, 1);
    case 2: return run_quickly_moving(v, lanes, block, backlog, 2);
    case 3: return run_quickly_moving(v, lanes, block, backlog, 3);
    case 4: return run_quickly_moving(v, lanes, block, backlog, 4);
    case 5: return run_quickly_moving(v, lanes, block, backlog, 5);
    case 6: return run_quickly_moving(v, lanes, block, backlog, 6);
    case 7: return run_quickly_moving(v, lanes, block, backlog, 7);
    default: return false;
    }
}

/* ---- Kernels ---- */

/* The quick loop uses one variant, and the general loop another, which has no doubts. A block in
 * doubt is done again, and so needs inputs that the output has not replaced. */
TK_INLINE void run_either(variant quick, variant general, const tk_lane_layout *lanes,
                          const tk_lane_block *block) {
    tk_lane_backlog backlog = block->backlog;
    const bool may_be_quick = block->shape->may_slide && !(quick.doubted && lanes->is_in_place);
    if (!may_be_quick || !run_quickly(quick, lanes, block, &backlog))
        run_any_block(general, lanes, block);
    while (backlog.next < 0)
        stream_next(&backlog);
}

TK_INLINE void run(variant v, const tk_lane_layout *lanes, const tk_lane_block *block) {
    run_either(v, v, lanes, block);
}

TK_INLINE void identity(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[0];
}

static void run_copy(const tk_lane_layout *lanes, const tk_lane_block *block) {
    run_any_block((variant){identity, .inputs = 1}, lanes, block);
}

static void run_axpby(const tk_lane_layout *lanes, const tk_lane_block *block) {
    run((variant){axpby, 2, .takes_scalars = true, .is_rare = true}, lanes, block);
}

static void run_mul(const tk_lane_layout *lanes, const tk_lane_block *block) {
    run((variant){mul, .inputs = 2}, lanes, block);
}

static void run_complex_mul(const tk_lane_layout *lanes, const tk_lane_block *block) {
    run((variant){complex_mul, .inputs = 2, .is_rare = true}, lanes, block);
}

static void run_lerp(const tk_lane_layout *lanes, const tk_lane_block *block) {
    const uint32_t x_and_y = 3;
    run_either((variant){finite_lerp, 3, .doubted = x_and_y}, (variant){lerp, .inputs = 3}, lanes,
               block);
}

const tk_lane_copy_kernel TK_TABLE(lane_copy) = {run_copy};

/* The fallback picks its elements one by one, too slowly to repay this much code. */
const tk_lane_kernels TK_TABLE(lanes) = {.lerp = TK_IS_FALLBACK ? NULL : run_lerp,
                                         .axpby = TK_IS_FALLBACK ? NULL : run_axpby,
                                         .mul = TK_IS_FALLBACK ? NULL : run_mul,
                                         .complex_mul = TK_IS_FALLBACK ? NULL : run_complex_mul};

/* The loops that apply a formula to rows of picked vectors.
 *
 * The *exact* loop touches only the operands' own words, and serves any block. The *loose* loop is
 * faster, since it loads and stores whole vectors. It is compiled for each set of inputs that move
 * along a row. The others stay in registers, and the compiler lifts their part of the formula out.
 */
#include "simd/vec/lanes.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/pair_formulas.h"

enum { OUT = TK_LANE_OUTPUT };

typedef void (*formula_fn)(const vec *in, const vec *scalars, vec *out);

/* The facts that are constant in one compiled loop. */
typedef struct variant {
    formula_fn formula;
    int inputs;
    bool takes_scalars;
    bool has_doubts; /* the formula's first output may be wrong where its second is not finite */
    bool is_rare;    /* so it has no loose loop of its own for plain operands */
    uint32_t moving;
    bool is_plain;
} variant;

typedef struct loop {
    picker pickers[TK_LANE_OPERANDS];
    ptrdiff_t steps[TK_LANE_OPERANDS];
    char *at[TK_LANE_OPERANDS];
    vec in[TK_LANE_INPUTS], scalars[2];
    /* Sums of that second output times 0. They take turns, so that neither holds up the loop. */
    vec doubts[2];
} loop;

TK_INLINE bool is_used(variant v, int operand) {
    return operand < v.inputs || operand == OUT;
}

TK_INLINE bool moves(variant v, int operand) {
    return operand == OUT || (v.moving >> operand & 1);
}

TK_INLINE void start_loop(variant v, loop *l, const tk_lane_layout *lanes, const double *scalars) {
    TK_UNROLL
    for (int i = 0; i < 2; i++) {
        l->scalars[i] = vec_splat(v.takes_scalars ? (real)scalars[i] : 0);
        l->doubts[i] = (vec){0};
    }
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        if (is_used(v, i)) {
            l->pickers[i] = picker_for(lanes, i, lanes->items);
            l->steps[i] = lanes->patterns[i].step;
        }
    }
}

TK_INLINE void start_row(variant v, loop *l, char *const *data, const int32_t *starts) {
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        if (is_used(v, i))
            l->at[i] = data[i] + starts[i];
}

TK_INLINE void advance(variant v, loop *l, const ptrdiff_t *steps, bool prefetches) {
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        if (is_used(v, i) && moves(v, i))
            l->at[i] += steps[i];
        if (i < v.inputs && moves(v, i) && prefetches)
            tk_prefetch_stream((uintptr_t)l->at[i]);
    }
}

TK_INLINE vec evaluate(variant v, loop *l) {
    vec out[2];
    v.formula(l->in, l->scalars, out);
    if (v.has_doubts) {
        const vec sum = vec_multiply_add(out[1], (vec){0}, l->doubts[0]);
        l->doubts[0] = l->doubts[1];
        l->doubts[1] = sum;
    }
    return out[0];
}

/* ---- Exactly ---- */

TK_INLINE void do_exactly(variant v, loop *l, const picker *pickers, bool has_gaps,
                          bool may_overrun) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++)
        if (moves(v, i))
            l->in[i] = vec_load_picked(l->at[i], pickers[i]);
    vec_store_picked(l->at[OUT], evaluate(v, l), pickers[OUT], has_gaps, may_overrun);
}

TK_INLINE void run_exactly(variant v, const tk_lane_layout *lanes, tk_lane_block block) {
    v.moving = (1U << v.inputs) - 1;
    loop l;
    start_loop(v, &l, lanes, block.scalars);
    picker last[TK_LANE_OPERANDS];
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        if (is_used(v, i))
            last[i] = picker_for(lanes, i, block.last_items);
    const bool has_gaps = lanes->has_gaps, may_overrun = lanes->may_overrun,
               prefetches = lanes->prefetches;
    for (int64_t row = 0; row < block.rows; row++) {
        start_row(v, &l, block.data, lanes->row_starts[row]);
        for (int64_t left = block.vectors; left > 1; left--) {
            do_exactly(v, &l, l.pickers, has_gaps, may_overrun);
            advance(v, &l, l.steps, prefetches);
        }
        do_exactly(v, &l, last, has_gaps, false);
    }
}

/* ---- Loosely ---- */

/* Without vec_opaque, gcc loads a plain vector again for each use. */
TK_INLINE void do_loosely(variant v, loop *l) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++)
        if (moves(v, i))
            l->in[i] = v.is_plain ? vec_opaque(vec_load(l->at[i]))
                                  : vec_load_and_pick(l->at[i], l->pickers[i]);
    vec_store(l->at[OUT], evaluate(v, l));
}

/* Vectors go in pairs, one for each sum of doubts. A row's last vector slides back. Returns false
 * if any result is in doubt. */
TK_INLINE bool run_loosely_as(variant v, const tk_lane_layout *lanes, tk_lane_block block) {
    loop l;
    start_loop(v, &l, lanes, block.scalars);
    ptrdiff_t slides[TK_LANE_OPERANDS];
    TK_UNROLL
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        slides[i] = (ptrdiff_t)(block.last_items - lanes->items) * lanes->patterns[i].item_step *
                    WORD_BYTES;
    const bool prefetches = lanes->prefetches;
    const int32_t(*row)[TK_LANE_OPERANDS] = lanes->row_starts,
          (*last_row)[TK_LANE_OPERANDS] = row + block.rows - 1;
    for (;; row++) {
        start_row(v, &l, block.data, *row);
        TK_UNROLL
        for (int i = 0; i < v.inputs; i++)
            if (!moves(v, i))
                l.in[i] = vec_load_picked(l.at[i], l.pickers[i]);
        for (int64_t left = block.vectors - 1; left > 0; left -= 2) {
            do_loosely(v, &l);
            advance(v, &l, l.steps, prefetches && 2 * VEC_BYTES > TK_CACHE_LINE);
            if (left == 1)
                break;
            do_loosely(v, &l);
            advance(v, &l, l.steps, prefetches);
        }
        advance(v, &l, slides, false);
        if (row == last_row)
            break;
        do_loosely(v, &l);
    }
    do_exactly(v, &l, l.pickers, false, false);
    return !v.has_doubts || !vec_any_not_finite(l.doubts[0] + l.doubts[1]);
}

TK_INLINE bool run_loosely_moving(variant v, const tk_lane_layout *lanes,
                                  const tk_lane_block *block, uint32_t moving) {
    v.moving = moving;
    if (moving >> v.inputs)
        return false;
    /* A vector of 16 bytes is picked an element at a time, so loose loads would gain nothing. */
    if (!lanes->is_plain || (VEC_BYTES > 16 && v.is_rare))
        return VEC_BYTES > 16 && run_loosely_as(v, lanes, *block);
    v.is_plain = true;
    return run_loosely_as(v, lanes, *block);
}

/* Returns false if the block is still to be done. */
TK_INLINE bool run_loosely(variant v, const tk_lane_layout *lanes, const tk_lane_block *block) {
    switch (block->may_be_loose ? lanes->moving : 0) {
    case 1: return run_loosely_moving(v, lanes, block, 1);
    case 2: return run_loosely_moving(v, lanes, block, 2);
    case 3: return run_loosely_moving(v, lanes, block, 3);
    case 4: return run_loosely_moving(v, lanes, block, 4);
    case 5: return run_loosely_moving(v, lanes, block, 5);
    case 6: return run_loosely_moving(v, lanes, block, 6);
    case 7: return run_loosely_moving(v, lanes, block, 7);
    default: return false;
    }
}

/* ---- Kernels ---- */

TK_INLINE void run(variant v, const tk_lane_layout *lanes, const tk_lane_block *block) {
    if (!run_loosely(v, lanes, block))
        run_exactly(v, lanes, *block);
}

TK_INLINE void identity(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[0];
}

static void run_copy(const tk_lane_layout *lanes, const tk_lane_block *block) {
    run_exactly((variant){identity, .inputs = 1}, lanes, *block);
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

/* Where a difference was not finite, the block is done again with care. That needs its inputs. */
static void run_lerp(const tk_lane_layout *lanes, const tk_lane_block *block) {
    if (lanes->is_in_place ||
        !run_loosely((variant){finite_lerp, 3, .has_doubts = true}, lanes, block))
        run_exactly((variant){lerp, .inputs = 3}, lanes, *block);
}

const tk_lane_copy_kernel TK_TABLE(lane_copy) = {run_copy};

/* The fallback picks its elements one by one, too slowly to repay this much code. */
const tk_lane_kernels TK_TABLE(lanes) = {.lerp = TK_IS_FALLBACK ? NULL : run_lerp,
                                         .axpby = TK_IS_FALLBACK ? NULL : run_axpby,
                                         .mul = TK_IS_FALLBACK ? NULL : run_mul,
                                         .complex_mul = TK_IS_FALLBACK ? NULL : run_complex_mul};

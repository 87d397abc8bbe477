/* Sums of products over short rows, by lanes: one gradient of lerp or mul, or a mul_sum.
 *
 * Each factor is one load and one permute, as in lanes.h. Terms are added as whole vectors along
 * one summed axis, in registers. Only then are the lanes that belong to one element added, which is
 * the adjoint of that permute. If no other axis is summed, the result goes straight to the output.
 * Otherwise it is folded into the accumulators.
 *
 * Items fill a *tile* of 64 bytes, whatever the vector's width. So neither the CPU nor the thread
 * count changes the order of additions. */
#include "simd/reduce/lane_sums.h"
#include "strided/loop/parts.h"

enum { OUT = TK_LANE_OUTPUT };

enum {
    SHORT_ROW_BYTES = 256,
    TILE_BYTES = TK_MOST_WORDS * TK_WORD_BYTES,
    FEWEST_AT_ONCE = 8, /* along the fastest axis, or else a longer one is better */
    FEWEST_ELEMENTS = 256
};

struct tk_lane_sum_plan {
    int32_t items;                /* in a whole tile */
    const tk_lane_tile *tiles[2]; /* a whole one, and the one that ends the items' axis */
    tk_term term;
    int32_t operands[TK_LANE_OPERANDS]; /* the loop's */
    int32_t item_axes;
    bool prefetches;
    int64_t most_terms; /* in one call of the kernel */
};

/* ---- Which product an output is ---- */

typedef struct product {
    tk_formula formula;
    int32_t output;
    tk_term term;
    int32_t factors[TK_LANE_INPUTS];
} product;

static const product products[] = {
    {TK_MUL, 2, TK_A_TIMES_B, {0, 1, 1}},
    {TK_MUL_GRAD, 3, TK_A_TIMES_B, {2, 1, 1}},
    {TK_MUL_GRAD, 4, TK_A_TIMES_B, {2, 0, 0}},
    {TK_COMPLEX_MUL, 2, TK_COMPLEX_A_TIMES_B, {0, 1, 1}},
    {TK_COMPLEX_MUL_GRAD, 3, TK_COMPLEX_A_TIMES_CONJUGATE_OF_B, {2, 1, 1}},
    {TK_COMPLEX_MUL_GRAD, 4, TK_COMPLEX_A_TIMES_CONJUGATE_OF_B, {2, 0, 0}},
    {TK_LERP_GRAD, 4, TK_A_TIMES_REST_OF_B, {3, 2, 2}},
    {TK_LERP_GRAD, 5, TK_A_TIMES_B, {3, 2, 2}},
    {TK_LERP_GRAD, 6, TK_A_TIMES_B_LESS_C, {3, 1, 0}},
};

static const product *product_for(tk_formula formula, int32_t output) {
    for (const product *p = products; p < products + sizeof products / sizeof *products; p++)
        if (p->formula == formula && p->output == output)
            return p;
    return NULL;
}

static bool suits_lanes(const tk_loop *loop) {
    const tensork_dtype working = tk_floating_dtype(loop->is_double, loop->is_complex);
    for (int32_t i = 0; i < loop->count; i++)
        if (loop->arrays[i] &&
            !tk_needs_no_conversion(loop->arrays[i]->dtype, working, loop->both_parts >> i & 1))
            return false;
    return loop->is_apart && product_for(loop->formula, loop->count - 1) &&
           tk_count(loop->shape->rank, loop->shape->dims) >= FEWEST_ELEMENTS;
}

static bool has_short_rows(const tk_nest *nest, const tk_loop *loop) {
    return nest->axes->length * tk_width(tk_floating_dtype(loop->is_double, loop->is_complex)) <
               SHORT_ROW_BYTES &&
           tk_nest_count(nest, 1) > 1;
}

/* Blocks add up their buffers well if an output keeps only the innermost axes, and can join its
 * rows. */
static bool suits_blocks(const tk_nest *nest, int32_t output) {
    for (int32_t axis = 1; axis < nest->rank; axis++)
        if (nest->axes[axis].step[output] != 0 && nest->axes[axis - 1].step[output] == 0)
            return false;
    return nest->axes->length < TK_MOST_WORDS;
}

/* One pass for all outputs reads each input once. That is worth more if most of them are whole. */
bool tk_wants_outputs_apart(const tk_loop *loop) {
    if (!suits_lanes(loop))
        return false;
    tk_nest nest;
    tk_nest_init(&nest, loop->shape->rank, loop->shape->dims, loop->count, loop->arrays);
    tk_nest_simplify(&nest, loop->inputs - 1);
    int32_t summed = 0, whole = 0, awkward = 0;
    for (int32_t i = loop->inputs; i < loop->count; i++) {
        if (loop->arrays[i] && tk_moves_along_every_axis(&nest, i)) {
            whole++;
        } else if (loop->arrays[i]) {
            summed++;
            awkward += !suits_blocks(&nest, i);
        }
    }
    return summed + whole > 1 && summed >= whole && awkward > 0 && has_short_rows(&nest, loop);
}

tk_loop tk_loop_for_output(const tk_loop *loop, int32_t output) {
    const product *p = product_for(loop->formula, output);
    tk_loop single = *loop;
    memset((void *)single.arrays, 0, sizeof single.arrays);
    single.arrays[output] = loop->arrays[output];
    for (int i = 0; i < TK_LANE_INPUTS; i++)
        single.arrays[p->factors[i]] = loop->arrays[p->factors[i]];
    return single;
}

/* ---- Planning ---- */

static const product *only_product_of(const tk_loop *loop) {
    const product *found = NULL;
    for (int32_t i = loop->inputs; i < loop->count; i++) {
        if (loop->arrays[i] && found)
            return NULL;
        if (loop->arrays[i])
            found = product_for(loop->formula, i);
    }
    return found;
}

/* Spare lanes repeat the first element. Returns false if an input spans more than half a tile in
 * half of the lanes, which one permute of AVX2 could not pick from. */
static bool plan_parts(const tk_lane_layout *lanes, int32_t vector_words, int32_t real_words,
                       tk_lane_tile *tile) {
    for (int32_t first = 0; first < tile->lanes; first += vector_words) {
        tk_lane_tile_part *part = &tile->parts[first / vector_words];
        const int32_t used = (int32_t)tk_min(tile->lanes - first, vector_words);
        for (int i = 0; i < TK_LANE_INPUTS; i++) {
            const int32_t *picks = lanes->patterns[i].picks + first;
            int32_t low = picks[0], high = picks[0];
            for (int32_t lane = 0; lane < used; lane++) {
                low = (int32_t)tk_min(low, picks[lane]);
                high = (int32_t)tk_max(high, picks[lane]);
            }
            part->starts[i] = low;
            part->spans[i] = high + 1 - low;
            part->is_plain[i] = true;
            for (int32_t lane = 0; lane < vector_words; lane++) {
                part->picks[i][lane] = picks[lane < used ? lane : lane % real_words] - low;
                part->is_plain[i] &= part->picks[i][lane] == lane;
            }
            if (part->spans[i] > vector_words && vector_words == TK_MOST_WORDS / 2)
                return false;
        }
    }
    return true;
}

/* The output's picks say which word each lane belongs to. The lanes are seen as layers, each of
 * which has one for every word, and a halving adds the upper layers to the lower ones. */
static void plan_halvings(const tk_lane_pattern *out, tk_lane_tile *tile) {
    const int32_t words = tile->result_words;
    int32_t layered[TK_MOST_WORDS] = {0}, layers_of[TK_MOST_WORDS] = {0};
    for (int32_t lane = 0; lane < tile->lanes; lane++)
        layered[layers_of[out->picks[lane]]++ * words + out->picks[lane]] = lane;
    for (int32_t layers = tile->lanes / words; layers > 1; layers -= layers / 2) {
        tk_halving *halving = &tile->halvings[tile->halving_count++];
        halving->added_words = layers / 2 * words;
        halving->kept_words = layers * words - halving->added_words;
        for (int32_t lane = 0; lane < TK_MOST_WORDS; lane++) {
            halving->lower[lane] = layered[lane < halving->kept_words ? lane : lane % words];
            halving->upper[lane] =
                layered[lane < halving->added_words ? halving->kept_words + lane : lane % words];
        }
        for (int32_t lane = 0; lane < TK_MOST_WORDS; lane++)
            layered[lane] = lane;
    }
}

static tk_lane_tile empty_tile(const tk_lane_layout *lanes, int32_t items) {
    const tk_lane_pattern *out = &lanes->patterns[OUT];
    return (tk_lane_tile){.lanes = items * lanes->item_words,
                          .result_words = out->item_span + (items - 1) * out->item_step};
}

static const tk_lane_tile *new_tile(tk_lane_planning with, const tk_lane_layout *lanes,
                                    int32_t items, int32_t real_words) {
    tk_lane_tile *tile = tk_arena_take(with.arena, with.function, sizeof *tile);
    if (tile) {
        *tile = empty_tile(lanes, items);
        (void)plan_parts(lanes, (int32_t)with.machine->simd->vector_bytes / TK_WORD_BYTES,
                         real_words, tile);
        plan_halvings(&lanes->patterns[OUT], tile);
    }
    return tile;
}

/* The route decides the order of a sum. So it is taken only if every ISA can take it, and results
 * do not depend on the CPU. */
static bool suits_every_isa(const tk_lane_layout *lanes, int32_t item_axes, int32_t real_words) {
    tk_lane_tile trial = empty_tile(lanes, lanes->items);
    return tk_fills_enough_lanes(lanes, item_axes, TILE_BYTES) &&
           plan_parts(lanes, TK_MOST_WORDS / 2, real_words, &trial);
}

/* The factors, and an output that is dense in the order of the walk, as the accumulators are. */
static void describe_operands(const tk_loop_plan *plan, const tk_loop *loop,
                              const int32_t *operands, tk_nest *nest, int64_t *widths) {
    *nest = (tk_nest){.rank = plan->nest.rank, .operands = TK_LANE_OPERANDS};
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        widths[i] = tk_width(loop->arrays[operands[i]]->dtype);
    int64_t dense_step = widths[OUT];
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        const tk_axis *whole = &plan->nest.axes[axis];
        nest->axes[axis].length = whole->length;
        for (int i = 0; i < TK_LANE_INPUTS; i++)
            nest->axes[axis].step[i] = whole->step[operands[i]];
        if (whole->step[operands[OUT]] != 0) {
            nest->axes[axis].step[OUT] = dense_step;
            dense_step *= whole->length;
        }
    }
}

/* Whether one call of the kernel finishes its sums, and can store them where they belong. */
static bool needs_no_accumulators(const tk_lane_sum_plan *s, const tk_nest *nest,
                                  const tk_nest *dense) {
    const int32_t out = s->operands[OUT];
    int32_t summed_axes = 0;
    for (int32_t axis = 0; axis < nest->rank; axis++) {
        const tk_axis *a = &nest->axes[axis];
        const int64_t items = axis == s->item_axes ? s->items : 1;
        if (axis <= s->item_axes && a->step[out] != dense->axes[axis].step[OUT])
            return false;
        if (axis < s->item_axes || a->step[out] != 0 || a->length == items)
            continue;
        if (++summed_axes > 1 || a->length % items != 0 || a->length / items > s->most_terms)
            return false;
    }
    return true;
}

tensork_status tk_try_lane_sums(tk_lane_planning with, tk_loop_plan *plan, const tk_loop *loop) {
    const product *p = suits_lanes(loop) ? only_product_of(loop) : NULL;
    if (!p)
        return TENSORK_OK;
    tk_lane_sum_plan s = {.term = p->term,
                          .operands = {p->factors[0], p->factors[1], p->factors[2], p->output},
                          .most_terms =
                              tk_max(plan->added_terms, TK_PARTIAL_SUMS * TK_PAIRWISE_LEAF)};
    tk_nest dense;
    int64_t widths[TK_LANE_OPERANDS];
    describe_operands(plan, loop, s.operands, &dense, widths);
    tk_lane_layout lanes = {0};
    s.item_axes =
        tk_fill_lanes(&lanes, &dense, widths,
                      tk_width(tk_floating_dtype(loop->is_double, loop->is_complex)), TILE_BYTES);
    s.items = lanes.items;
    s.prefetches =
        tk_max(tk_stored_bytes(loop->arrays[p->factors[0]]),
               tk_stored_bytes(loop->arrays[p->factors[1]])) > with.machine->caches.private_bytes;
    const int32_t real_words = loop->is_double ? 2 : 1,
                  last_items = (int32_t)(dense.axes[s.item_axes].length % s.items);
    const bool is_direct = needs_no_accumulators(&s, &plan->nest, &dense),
               is_summed = !tk_moves_along_every_axis(&plan->nest, p->output);
    if (!suits_every_isa(&lanes, s.item_axes, real_words) || (!is_summed && !is_direct) ||
        !(has_short_rows(&plan->nest, loop) || (is_summed && is_direct)))
        return TENSORK_OK;
    if (!(s.tiles[0] = new_tile(with, &lanes, s.items, real_words)) ||
        (last_items > 0 && !(s.tiles[1] = new_tile(with, &lanes, last_items, real_words))))
        return TENSORK_ERR_MEMORY;
    for (int i = 0; i < TK_LANE_INPUTS; i++)
        plan->operands[s.operands[i]].route = TK_DIRECT;
    plan->operands[p->output] = (tk_loop_operand){is_direct ? TK_DIRECT : TK_SUMMED,
                                                  .dtype = loop->arrays[p->output]->dtype};
    /* Slabs keep the tiles whole. */
    plan->is_joined = true;
    plan->row_axis = s.item_axes;
    plan->block_rows = s.items;
    tk_lane_sum_plan *kept = tk_arena_take(with.arena, with.function, sizeof s);
    plan->lane_sums = kept ? memcpy(kept, &s, sizeof s) : NULL;
    return kept ? TENSORK_OK : TENSORK_ERR_MEMORY;
}

/* ---- Walking a slab ---- */

typedef struct walk {
    const tk_slab *slab;
    const tk_lane_sum_plan *s;
    tk_lane_sums job;
    tk_axis along_terms, along_sums;
} walk;

/* Takes the longest summed axis out of the nest. If there is none, it returns an axis of length
 * 1. */
static tk_axis take_summed_axis(tk_nest *tiles) {
    int32_t longest = -1;
    for (int32_t axis = 0; axis < tiles->rank; axis++)
        if (tiles->axes[axis].step[OUT] == 0 &&
            (longest < 0 || (tiles->axes[longest].length < TK_PAIRWISE_LEAF &&
                             tiles->axes[axis].length > tiles->axes[longest].length)))
            longest = axis;
    return longest < 0 ? (tk_axis){.length = 1} : tk_nest_remove_axis(tiles, longest);
}

static tk_axis take_fast_axis(tk_nest *tiles) {
    int32_t best = 0;
    for (int32_t axis = 1; axis < tiles->rank; axis++)
        if (tiles->axes[best].length < FEWEST_AT_ONCE &&
            tiles->axes[axis].length > tiles->axes[best].length)
            best = axis;
    return tiles->rank == 0 ? (tk_axis){.length = 1} : tk_nest_remove_axis(tiles, best);
}

static void run_and_fold(walk *w) {
    _Alignas(TK_CACHE_LINE) char buffer[TK_MOST_LANE_SUMS * TILE_BYTES];
    const tk_loop_plan *plan = w->slab->plan;
    const tensork_dtype dtype = plan->operands[w->s->operands[OUT]].dtype;
    const int64_t bytes = (int64_t)w->job.tile->result_words * TK_WORD_BYTES,
                  parts = tk_is_complex(dtype) ? 2 : 1;
    const tk_fold fold = {.sums = w->job.data[OUT],
                          .row_step = w->along_sums.step[OUT],
                          .step = parts * (int64_t)sizeof(double),
                          .error_offset =
                              plan->sums[w->s->operands[OUT] - plan->inputs].error_offset,
                          .terms = buffer,
                          .term_row_step = bytes,
                          .rows = w->job.count,
                          .columns = bytes / tk_width(dtype),
                          .parts = parts};
    w->job.data[OUT] = buffer;
    w->job.steps[OUT] = (ptrdiff_t)bytes;
    tk_lane_sum_kernels_for(w->slab->simd, plan->is_double)->run(&w->job);
    tk_fold_terms(&plan->reducer, fold, tk_width(dtype));
}

static void walk_plane(walk *w, char *const *firsts, const int64_t *offsets) {
    const tk_loop_plan *plan = w->slab->plan;
    const bool is_direct = plan->operands[w->s->operands[OUT]].route == TK_DIRECT;
    for (int64_t sum = 0; sum < w->along_sums.length; sum += w->job.count) {
        w->job.count = tk_min(w->along_sums.length - sum, TK_MOST_LANE_SUMS);
        for (int64_t term = 0; term < w->along_terms.length; term += w->job.terms) {
            w->job.terms = tk_min(w->along_terms.length - term, w->s->most_terms);
            for (int i = 0; i < TK_LANE_OPERANDS; i++)
                w->job.data[i] = firsts[i] + offsets[i] + sum * w->along_sums.step[i] +
                                 term * w->along_terms.step[i];
            if (is_direct)
                tk_lane_sum_kernels_for(w->slab->simd, plan->is_double)->run(&w->job);
            else
                run_and_fold(w);
        }
    }
}

/* `count` tiles along the items' axis, from item `start` on, which hold that many items each. */
static void walk_tiles(const tk_slab *slab, int64_t start, int64_t count, int32_t items) {
    const tk_lane_sum_plan *s = slab->plan->lane_sums;
    tk_nest tiles;
    char *firsts[TK_LANE_OPERANDS];
    tiles.rank = 0;
    tiles.operands = TK_LANE_OPERANDS;
    for (int32_t axis = s->item_axes; axis < slab->nest.rank; axis++) {
        const tk_axis *whole = &slab->nest.axes[axis];
        const bool has_items = axis == s->item_axes;
        tk_axis *added = &tiles.axes[tiles.rank];
        added->length = has_items ? count : whole->length;
        for (int i = 0; i < TK_LANE_OPERANDS; i++)
            added->step[i] = whole->step[s->operands[i]] * (has_items ? items : 1);
        tiles.rank += added->length > 1;
    }
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        firsts[i] = slab->first[s->operands[i]] +
                    start * slab->nest.axes[s->item_axes].step[s->operands[i]];
    walk w;
    w.slab = slab;
    w.s = s;
    w.job.term = s->term;
    w.job.tile = s->tiles[items < s->items];
    w.job.prefetches = s->prefetches;
    w.along_terms = take_summed_axis(&tiles);
    w.along_sums = take_fast_axis(&tiles);
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        w.job.steps[i] = (ptrdiff_t)w.along_sums.step[i];
        if (i != OUT)
            w.job.term_steps[i] = (ptrdiff_t)w.along_terms.step[i];
    }
    tk_cursor outer;
    tk_cursor_start(&outer, &tiles, 0, 0);
    do
        walk_plane(&w, firsts, outer.offset);
    while (tk_cursor_next(&outer));
}

void tk_walk_lane_sums(const tk_slab *slab) {
    const tk_lane_sum_plan *s = slab->plan->lane_sums;
    const int32_t items = s->items;
    const int64_t length = slab->nest.axes[s->item_axes].length, rest = length % items;
    if (length >= items)
        walk_tiles(slab, 0, length / items, items);
    if (rest > 0)
        walk_tiles(slab, length - rest, 1, (int32_t)rest);
}

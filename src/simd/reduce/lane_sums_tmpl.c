/* Sums of a formula's results over picked tiles. */
#include "simd/reduce/lane_sums.h"
#include "simd/vec/lanes.h"

#include "simd/math/arithmetic_formulas.h"
#include "simd/math/pair_formulas.h"

enum { PARTS = TK_MOST_WORDS / VEC_WORDS, MOST_OUTPUTS = 3 };
enum { TILES_TOGETHER = TK_LONGEST_ROW }; /* which stay in the first-level cache */

/* ---- Adding a plane, one vector of its tiles at a time ---- */

/* The facts that are constant in one compiled loop. */
typedef struct variant {
    formula_fn formula;
    int inputs, outputs;
    bool is_rare;  /* so it has no loop of its own for plain inputs */
    uint32_t held; /* as in tk_plane_layout */
    bool is_plain; /* all lanes are in use, and no input that moves needs picking */
} variant;

typedef struct loop {
    picker pickers[TK_MOST_TILE_INPUTS];
    vec in[TK_MOST_TILE_INPUTS], run_sums[MOST_OUTPUTS];
    vec_bits is_in_use; /* in the first `lanes` */
    const tk_plane_layout *layout;
    uintptr_t at[TK_MAX_OPERANDS];
    int32_t lanes;
} loop;

/* A gradient has several outputs, and each is broadcast as the input of the same number is. So an
 * input whose gradient is held stays the same along a row. */
TK_INLINE uint32_t held_inputs(variant v) {
    return v.outputs > 1 ? v.held : 0;
}

TK_INLINE bool is_held(variant v, int operand) {
    return (held_inputs(v) | v.held << v.inputs) >> operand & 1;
}

TK_INLINE void add_to_slot(variant v, const loop *l, char *slot, vec terms) {
    vec_store(slot, vec_load(slot) + (v.is_plain ? terms : vec_where(l->is_in_use, terms)));
}

TK_INLINE void store_words(char *dst, vec v, int32_t count) {
#ifndef VEC_HAS_MASKS
    if (count == VEC_WORDS)
        vec_store(dst, v);
    else
#endif
        words_store_where(dst, (bytes)v, (1U << count) - 1);
}

TK_INLINE void deliver_term(variant v, loop *l, int output, vec term) {
    char *at = (char *)l->at[v.inputs + output];
    const bool is_added = l->layout->added >> output & 1;
    if (v.held >> output & 1) {
        l->run_sums[output] += term;
    } else if (v.is_plain) {
        vec_store(at, is_added ? vec_load(at) + term : term);
    } else if (is_added) {
        add_to_slot(v, l, at, term);
    } else {
        store_words(at, term, l->lanes);
    }
}

/* The steps are read where they lie, since the addresses take most of the registers. Without
 * vec_opaque, gcc loads a plain vector again for each use. */
TK_INLINE void add_column(variant v, loop *l) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++) {
        if (!is_held(v, i)) {
            l->in[i] = v.is_plain ? vec_opaque(vec_load((const char *)l->at[i]))
                                  : vec_load_picked((const char *)l->at[i], l->pickers[i]);
            tk_prefetch_stream(l->at[i]);
        }
    }
    vec terms[MOST_OUTPUTS];
    v.formula(l->in, NULL, terms);
    TK_UNROLL
    for (int i = 0; i < v.outputs; i++)
        deliver_term(v, l, i, terms[i]);
    TK_UNROLL
    for (int i = 0; i < v.inputs + v.outputs; i++)
        if (!is_held(v, i))
            l->at[i] += (uintptr_t)l->layout->column_steps[i];
}

TK_INLINE void add_run(variant v, loop *l, int64_t columns, int part) {
    TK_UNROLL
    for (int i = 0; i < v.outputs; i++)
        l->run_sums[i] = (vec){0};
    do
        add_column(v, l);
    while (--columns != 0);
    TK_UNROLL
    for (int i = 0; i < v.outputs; i++) {
        const uintptr_t at = l->at[v.inputs + i], in_tile = (uintptr_t)part * VEC_BYTES;
        if (!(v.held >> i & 1))
            continue;
        if (v.outputs > 1 || l->layout->added)
            add_to_slot(v, l, (char *)((at & -(uintptr_t)TK_TILE_BYTES) + in_tile), l->run_sums[i]);
        else
            store_words((char *)(at + in_tile), l->run_sums[i], v.is_plain ? VEC_WORDS : l->lanes);
    }
}

TK_INLINE void add_row(variant v, loop *l, int64_t columns, int part) {
    TK_UNROLL
    for (int i = 0; i < v.inputs; i++)
        if (is_held(v, i))
            l->in[i] = vec_load_picked((const char *)l->at[i], l->pickers[i]);
    do
        add_run(v, l, v.held ? tk_min(columns, TK_LONGEST_RUN) : columns, part);
    while (v.held && (columns -= TK_LONGEST_RUN) > 0);
}

TK_INLINE void add_part_as(variant v, const tk_tile_plane *plane, int part) {
    const tk_tile_part *p = &plane->tile->parts[part];
    loop l = {.layout = plane->layout, .lanes = p->lanes, .is_in_use = first_words(p->lanes)};
    ptrdiff_t to_next_row[TK_MAX_OPERANDS];
    TK_UNROLL
    for (int i = 0; i < v.inputs + v.outputs; i++) {
        l.at[i] = (uintptr_t)plane->data[i];
        if (i < v.inputs) {
            l.pickers[i] = picker_of(bytes_load((const char *)p->picks[i]), p->spans[i], 0,
                                     !(p->picked >> i & 1));
            l.at[i] += PARTS > 1 ? (uintptr_t)p->starts[i] * TK_WORD_BYTES : 0;
        } else if (!is_held(v, i)) {
            l.at[i] += (uintptr_t)part * VEC_BYTES;
        }
        to_next_row[i] =
            l.layout->row_steps[i] -
            (is_held(v, i) ? 0 : (ptrdiff_t)plane->columns * l.layout->column_steps[i]);
    }
    for (int64_t rows = plane->rows; rows > 0; rows--) {
        add_row(v, &l, plane->columns, part);
        TK_UNROLL
        for (int i = 0; i < v.inputs + v.outputs; i++)
            l.at[i] += (uintptr_t)to_next_row[i];
    }
}

TK_INLINE void add_part_holding(variant v, const tk_tile_plane *plane, int part, uint32_t held) {
    v.held = held;
    if (held >> v.outputs)
        return;
    if (v.is_rare || (plane->tile->parts[part].picked & ~held_inputs(v))) {
        add_part_as(v, plane, part);
    } else {
        v.is_plain = true;
        add_part_as(v, plane, part);
    }
}

TK_INLINE void add_part_of(variant v, const tk_tile_plane *plane, int part) {
    /* The fallback picks its elements one by one, too slowly to repay more than one loop. */
    if (TK_IS_FALLBACK) {
        v.held = plane->layout->held;
        add_part_as(v, plane, part);
        return;
    }
    switch (plane->layout->held) {
    case 0: add_part_holding(v, plane, part, 0); break;
    case 1: add_part_holding(v, plane, part, 1); break;
    case 2: add_part_holding(v, plane, part, 2); break;
    case 3: add_part_holding(v, plane, part, 3); break;
    case 4: add_part_holding(v, plane, part, 4); break;
    case 5: add_part_holding(v, plane, part, 5); break;
    case 6: add_part_holding(v, plane, part, 6); break;
    default: add_part_holding(v, plane, part, 7);
    }
}

static __attribute__((noinline)) void add_part(const tk_tile_plane *plane, int part) {
    part = PARTS > 1 ? part : 0;
    switch (plane->layout->formula) {
    case TK_MUL: add_part_of((variant){mul, 2, .outputs = 1}, plane, part); break;
    case TK_MUL_GRAD: add_part_of((variant){mul_grad, 3, .outputs = 2}, plane, part); break;
    case TK_COMPLEX_MUL: add_part_of((variant){complex_mul, 2, .outputs = 1}, plane, part); break;
    case TK_COMPLEX_MUL_GRAD:
        add_part_of((variant){complex_mul_grad, 3, 2, .is_rare = true}, plane, part);
        break;
    default: add_part_of((variant){lerp_grad, 4, .outputs = 3}, plane, part);
    }
}

/* The parts of a tile share a cache line, so they take a few rows in turn. */
static void add_plane(const tk_tile_plane *plane) {
    if (PARTS == 1) {
        add_part(plane, 0);
        return;
    }
    const int64_t rows_together = TILES_TOGETHER / plane->columns;
    tk_tile_plane some = *plane;
    for (int64_t left = plane->rows; left > 0; left -= some.rows) {
        some.rows = tk_min(left, rows_together);
        for (int part = 0; part < plane->tile->part_count; part++)
            add_part(&some, part);
        for (int i = 0; i < TK_MAX_OPERANDS && left > some.rows; i++)
            some.data[i] += some.rows * plane->layout->row_steps[i];
    }
}

/* ---- Emptying slots ---- */

typedef vec slot[PARTS];

TK_INLINE int32_t words_in_part(int32_t count, int part) {
    return (int32_t)tk_clamp(count - part * VEC_WORDS, 0, VEC_WORDS);
}

/* Returns one vector of a permuted tile. */
TK_INLINE vec pick_from(const vec *tile, picker p) {
    const vec picked = vec_load_and_pick((const char *)tile, p);
#if VEC_BYTES == 32
    return vec_select((vec_bits)(p.picks < VEC_WORDS), picked,
                      vec_load_and_pick((const char *)(tile + 1), p));
#else
    return picked;
#endif
}

TK_INLINE picker picker_at(const int32_t *picks, int part) {
    return (picker){.picks = (words)bytes_load((const char *)(picks + part * VEC_WORDS))};
}

/* Applies one halving. It takes many slots at once, so that their additions need not wait for each
 * other. */
TK_INLINE void halve(const tk_halving *h, slot *slots, int64_t count, int kept_parts) {
    picker lower[PARTS], upper[PARTS];
    vec_bits added[PARTS];
    TK_UNROLL
    for (int part = 0; part < kept_parts; part++) {
        lower[part] = picker_at(h->lower, part);
        upper[part] = picker_at(h->upper, part);
        added[part] = first_words(words_in_part(h->added_words, part));
    }
    for (int64_t n = 0; n < count; n++) {
        slot halved;
        TK_UNROLL
        for (int part = 0; part < kept_parts; part++)
            halved[part] = pick_from(slots[n], lower[part]) +
                           vec_where(added[part], pick_from(slots[n], upper[part]));
        TK_UNROLL
        for (int part = 0; part < kept_parts; part++)
            slots[n][part] = halved[part];
    }
}

TK_INLINE void empty_slot(char *dst, vec *sums, int32_t count) {
    TK_UNROLL
    for (int part = 0; part < PARTS; part++) {
        if (part == 0 || count > part * VEC_WORDS)
            store_words(dst + part * VEC_BYTES, sums[part],
                        PARTS == 1 ? count : words_in_part(count, part));
        sums[part] = (vec){0};
    }
}

/* Slots between the rows hold only zeros, and are halved with the others. */
static void empty_slots(const tk_slot_rows *given) {
    const tk_slot_rows job = *given;
    const int64_t count = (job.rows - 1) * job.slot_row_step / TK_TILE_BYTES + job.columns;
    for (const tk_halving *h = job.halvings; h < job.halvings + job.halving_count; h++) {
        if (h->kept_words <= VEC_WORDS)
            halve(h, (slot *)job.slots, count, 1);
        else
            halve(h, (slot *)job.slots, count, PARTS);
    }
    for (int64_t row = 0; row < job.rows; row++) {
        slot *sums = (slot *)(job.slots + row * job.slot_row_step);
        char *dst = job.dst + row * job.dst_row_step;
        for (int64_t left = job.columns; left > 1; left--, dst += job.dst_column_step)
            empty_slot(dst, *sums++, job.words);
        empty_slot(dst, *sums, job.last_words);
    }
}

const tk_lane_sum_kernels TK_TABLE(lane_sums) = {.add_plane = add_plane,
                                                 .empty_slots = empty_slots};

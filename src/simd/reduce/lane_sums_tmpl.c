/* Sums of products of picked tiles. */
#include "simd/reduce/lane_sums.h"
#include "simd/vec/lanes.h"

enum { OUT = TK_LANE_OUTPUT, PARTS = TK_MOST_WORDS / VEC_WORDS };
enum { MOST_IN_TURN = 16 }; /* terms; more are split into partial sums */

/* ---- One vector of a tile ---- */

/* How the terms are made. */
typedef struct recipe {
    picker pickers[TK_LANE_INPUTS];
    tk_term kind;
    int plain_inputs; /* this many of the first inputs need no picking */
    bool prefetches;  /* since some CPUs do not for masked loads */
} recipe;

/* An address or a step for each input. */
typedef struct triple {
    uintptr_t a, b, c;
} triple;

TK_INLINE triple triple_of(const ptrdiff_t *steps) {
    return (triple){(uintptr_t)steps[0], (uintptr_t)steps[1], (uintptr_t)steps[2]};
}

TK_INLINE triple ahead(triple at, triple step, int64_t count) {
    const uintptr_t n = (uintptr_t)count;
    return (triple){at.a + n * step.a, at.b + n * step.b, at.c + n * step.c};
}

TK_INLINE vec load_input(const recipe *r, int input, uintptr_t at) {
    if (input < r->plain_inputs)
        return vec_opaque(vec_load((const char *)at)); /* or gcc loads it again for each use */
    if (r->prefetches)
        tk_prefetch_stream(at);
    return vec_load_picked((const char *)at, r->pickers[input]);
}

TK_INLINE vec term_at(const recipe *r, triple at) {
    const vec a = load_input(r, 0, at.a), b = load_input(r, 1, at.b);
    switch (r->kind) {
    case TK_A_TIMES_B: return a * b;
    case TK_A_TIMES_REST_OF_B: return a * (1 - b);
    case TK_A_TIMES_B_LESS_C: return a * (b - load_input(r, 2, at.c));
    case TK_COMPLEX_A_TIMES_B: return vec_complex_multiply(a, b);
    default: return vec_complex_multiply(a, vec_conjugate(b));
    }
}

/* Four sums run at once, so that no addition waits for the last. They start `across` apart. Adding
 * to -0 changes nothing, not even the sign of a zero. */
TK_INLINE void add_four_sums(const recipe *r, triple at, triple across, triple along,
                             int64_t length, vec *sums) {
    TK_UNROLL
    for (int i = 0; i < TK_PARTIAL_SUMS; i++)
        sums[i] = vec_splat(-(real)0);
    for (; length > 0; length--, at = ahead(at, along, 1)) {
        TK_UNROLL
        for (int i = 0; i < TK_PARTIAL_SUMS; i++)
            sums[i] += term_at(r, ahead(at, across, i));
    }
}

#ifndef VEC_HAS_MASKS
static __attribute__((noinline)) void store_short_sum(char *dst, const vec *sum, int64_t size) {
    bytes_store_part(dst, (bytes)*sum, size);
}
#endif

TK_INLINE void store_sum(char *dst, vec sum, picker stored) {
#ifdef VEC_HAS_MASKS
    words_store_where(dst, (bytes)sum, stored.written);
#else
    if (stored.is_plain)
        vec_store(dst, sum);
    else
        store_short_sum(dst, (const vec[]){sum}, stored.span_bytes);
#endif
}

TK_INLINE void sum_part_as(tk_lane_sums job, int part, char *out, ptrdiff_t out_step, picker stored,
                           tk_term kind, int plain_inputs) {
    const tk_lane_tile_part *p = &job.tile->parts[part];
    recipe r = {.kind = kind, .plain_inputs = plain_inputs, .prefetches = job.prefetches};
    ptrdiff_t firsts[TK_LANE_INPUTS];
    TK_UNROLL
    for (int i = 0; i < TK_LANE_INPUTS; i++) {
        r.pickers[i] = (picker){(words)bytes_load((const char *)p->picks[i]),
                                p->spans[i] * TK_WORD_BYTES, .is_plain = p->is_plain[i]};
        firsts[i] = (ptrdiff_t)(job.data[i] + p->starts[i] * TK_WORD_BYTES);
    }
    const triple first = triple_of(firsts), across = triple_of(job.steps),
                 along = triple_of(job.term_steps);
    /* The four are either neighbouring short sums, or the parts of one long sum. */
    const bool is_long = job.terms > MOST_IN_TURN;
    const triple between = is_long ? along : across,
                 stride = ahead((triple){0}, along, is_long ? TK_PARTIAL_SUMS : 1);
    for (int64_t n = 0; n < job.count;) {
        const bool are_neighbours = !is_long && n + TK_PARTIAL_SUMS <= job.count;
        const int64_t rounds = are_neighbours ? job.terms
                               : is_long      ? job.terms / TK_PARTIAL_SUMS
                                              : 0;
        const triple at = ahead(first, across, n);
        vec sums[TK_PARTIAL_SUMS];
        add_four_sums(&r, at, between, stride, rounds, sums);
        if (are_neighbours) {
            TK_UNROLL
            for (int i = 0; i < TK_PARTIAL_SUMS; i++)
                store_sum(out + n++ * out_step, sums[i], stored);
            continue;
        }
        vec total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (int64_t done = rounds * TK_PARTIAL_SUMS; done < job.terms; done++)
            total += term_at(&r, ahead(at, along, done));
        store_sum(out + n++ * out_step, total, stored);
    }
}

TK_INLINE void sum_part_of_kind(const tk_lane_sums *job, int part, char *out, ptrdiff_t out_step,
                                picker stored, tk_term kind) {
    const bool *is_plain = job->tile->parts[part].is_plain;
    if (is_plain[0] && is_plain[1] && is_plain[2])
        sum_part_as(*job, part, out, out_step, stored, kind, TK_LANE_INPUTS);
    else if (is_plain[0] && kind == TK_A_TIMES_B)
        sum_part_as(*job, part, out, out_step, stored, kind, 1);
    else
        sum_part_as(*job, part, out, out_step, stored, kind, 0);
}

/* Returns a picker that stores the first `count` words of a vector. */
TK_INLINE picker first_of(int32_t count) {
    return (picker){.span_bytes = count * TK_WORD_BYTES,
                    .written = (1U << count) - 1,
                    .is_plain = count == VEC_WORDS};
}

/* Sums one part of a tile, and stores the first `stored_words` of each sum. */
static void sum_part(const tk_lane_sums *job, int part, char *out, ptrdiff_t step,
                     int32_t stored_words) {
    const picker stored = first_of(stored_words);
    switch (job->term) {
    case TK_A_TIMES_B: sum_part_of_kind(job, part, out, step, stored, TK_A_TIMES_B); break;
    case TK_A_TIMES_REST_OF_B:
        sum_part_of_kind(job, part, out, step, stored, TK_A_TIMES_REST_OF_B);
        break;
    case TK_A_TIMES_B_LESS_C:
        sum_part_of_kind(job, part, out, step, stored, TK_A_TIMES_B_LESS_C);
        break;
    case TK_COMPLEX_A_TIMES_B:
        sum_part_of_kind(job, part, out, step, stored, TK_COMPLEX_A_TIMES_B);
        break;
    default: sum_part_of_kind(job, part, out, step, stored, TK_COMPLEX_A_TIMES_CONJUGATE_OF_B);
    }
}

TK_INLINE int32_t words_in_part(int32_t count, int part) {
    return (int32_t)tk_clamp(count - part * VEC_WORDS, 0, VEC_WORDS);
}

/* ---- Whole tiles ---- */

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

/* Applies one halving. It takes all the sums at once, so that their additions need not wait for
 * each other. */
TK_INLINE void halve(const tk_halving *h, vec (*sums)[PARTS], int64_t count, int kept_parts) {
    picker lower[PARTS], upper[PARTS];
    vec_bits added[PARTS];
    TK_UNROLL
    for (int part = 0; part < kept_parts; part++) {
        lower[part] = picker_at(h->lower, part);
        upper[part] = picker_at(h->upper, part);
        added[part] = first_words(words_in_part(h->added_words, part));
    }
    for (int64_t n = 0; n < count; n++) {
        vec halved[PARTS];
        TK_UNROLL
        for (int part = 0; part < kept_parts; part++)
            halved[part] = pick_from(sums[n], lower[part]) +
                           vec_where(added[part], pick_from(sums[n], upper[part]));
        TK_UNROLL
        for (int part = 0; part < kept_parts; part++)
            sums[n][part] = halved[part];
    }
}

static void add_lanes(const tk_lane_tile *tile, vec (*sums)[PARTS], int64_t count) {
    for (const tk_halving *h = tile->halvings; h < tile->halvings + tile->halving_count; h++) {
        if (h->kept_words <= VEC_WORDS)
            halve(h, sums, count, 1);
        else
            halve(h, sums, count, PARTS);
    }
}

static void run(const tk_lane_sums *job) {
    const tk_lane_tile *tile = job->tile;
    if (tile->halving_count == 0) {
        for (int part = 0; part * VEC_WORDS < tile->lanes; part++)
            sum_part(job, part, job->data[OUT] + part * VEC_BYTES, job->steps[OUT],
                     words_in_part(tile->lanes, part));
        return;
    }
    vec sums[TK_MOST_LANE_SUMS][PARTS];
    for (int part = 0; part < PARTS; part++) {
        if (part * VEC_WORDS < tile->lanes)
            sum_part(job, part, (char *)&sums[0][part], sizeof *sums, VEC_WORDS);
        else
            for (int64_t n = 0; n < job->count; n++)
                sums[n][part] = (vec){0};
    }
    add_lanes(tile, sums, job->count);
    for (int part = 0; part * VEC_WORDS < tile->result_words; part++) {
        const picker stored = first_of(words_in_part(tile->result_words, part));
        char *out = job->data[OUT] + part * VEC_BYTES;
        const ptrdiff_t step = job->steps[OUT];
        for (int64_t n = 0, count = job->count; n < count; n++)
            vec_store_picked(out + n * step, sums[n][part], stored, false, stored.is_plain);
    }
}

const tk_lane_sum_kernels TK_TABLE(lane_sums) = {.run = run};

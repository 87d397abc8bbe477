/* Sums of products of picked tiles. */
#include "simd/reduce/lane_sums.h"
#include "simd/vec/lanes.h"

enum { OUT = TK_LANE_OUTPUT, PARTS = TK_MOST_WORDS / VEC_WORDS };

/* ---- One vector of a tile ---- */

typedef struct terms {
    picker pickers[TK_LANE_INPUTS];
    tk_term kind;
    bool is_plain; /* every input */
    ptrdiff_t steps[TK_LANE_INPUTS];
    const char *at[TK_LANE_INPUTS];
} terms;

TK_INLINE int inputs_of(tk_term kind) {
    return kind == TK_A_TIMES_B_LESS_C ? 3 : 2;
}

TK_INLINE vec next_term(terms *t) {
    vec in[TK_LANE_INPUTS];
    TK_UNROLL
    for (int i = 0; i < inputs_of(t->kind); i++) {
        in[i] = t->is_plain ? vec_load(t->at[i]) : vec_load_picked(t->at[i], t->pickers[i]);
        t->at[i] = (const char *)((uintptr_t)t->at[i] + (uintptr_t)t->steps[i]);
    }
    switch (t->kind) {
    case TK_A_TIMES_B: return in[0] * in[1];
    case TK_A_TIMES_REST_OF_B: return in[0] * (1 - in[1]);
    case TK_A_TIMES_B_LESS_C: return in[0] * (in[1] - in[2]);
    case TK_COMPLEX_A_TIMES_B: return vec_complex_multiply(in[0], in[1]);
    default: return vec_complex_multiply(in[0], vec_conjugate(in[1]));
    }
}

/* Partial sums take the terms in turn, so that no addition waits for the last. */
TK_INLINE vec sum_of(terms t, int64_t count) {
    vec sums[TK_PARTIAL_SUMS] = {next_term(&t)};
    if (count < TK_PARTIAL_SUMS) {
        while (--count > 0)
            sums[0] += next_term(&t);
        return sums[0];
    }
    TK_UNROLL
    for (int i = 1; i < TK_PARTIAL_SUMS; i++)
        sums[i] = next_term(&t);
    for (count -= TK_PARTIAL_SUMS; count >= TK_PARTIAL_SUMS; count -= TK_PARTIAL_SUMS) {
        TK_UNROLL
        for (int i = 0; i < TK_PARTIAL_SUMS; i++)
            sums[i] += next_term(&t);
    }
    vec total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; count > 0; count--)
        total += next_term(&t);
    return total;
}

TK_INLINE void sum_part_as(tk_lane_sums job, int part, char *out, ptrdiff_t out_step, picker stored,
                           tk_term kind, bool is_plain) {
    const tk_lane_tile_part *p = &job.tile->parts[part];
    terms t = {.kind = kind, .is_plain = is_plain};
    TK_UNROLL
    for (int i = 0; i < inputs_of(kind); i++) {
        t.pickers[i] = (picker){(words)bytes_load((const char *)p->picks[i]),
                                p->spans[i] * WORD_BYTES, .is_plain = p->is_plain[i]};
        t.steps[i] = job.term_steps[i];
        job.data[i] += p->starts[i] * WORD_BYTES;
    }
    for (int64_t n = 0; n < job.count; n++) {
        TK_UNROLL
        for (int i = 0; i < inputs_of(kind); i++)
            t.at[i] = job.data[i] + n * job.steps[i];
        vec_store_picked(out + n * out_step, sum_of(t, job.terms), stored, false, stored.is_plain);
    }
}

TK_INLINE void sum_part_of_kind(const tk_lane_sums *job, int part, char *out, ptrdiff_t out_step,
                                picker stored, tk_term kind) {
    const bool *is_plain = job->tile->parts[part].is_plain;
    if (is_plain[0] && is_plain[1] && is_plain[2])
        sum_part_as(*job, part, out, out_step, stored, kind, true);
    else
        sum_part_as(*job, part, out, out_step, stored, kind, false);
}

/* For storing the first of a vector's words. */
TK_INLINE picker first_of(int32_t count) {
    return (picker){.span_bytes = count * WORD_BYTES,
                    .written = (1U << count) - 1,
                    .is_plain = count == VEC_WORDS};
}

/* It stores the first `stored_words` of each sum. */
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

/* One vector of a permuted tile. */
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

/* It takes all the sums at once, so that one's additions need not wait for each other. */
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

const tk_lane_sum_kernels TK_TABLE = {.run = run};

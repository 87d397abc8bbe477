/* Loading and storing a vector by a pattern. */
#ifndef TK_SIMD_VEC_LANES_H
#define TK_SIMD_VEC_LANES_H

#include "simd/math/lanes.h"
#include "simd/vec/real.h"

enum { VEC_WORDS = VEC_BYTES / TK_WORD_BYTES };

/* A pattern for some number of items, in the form that stays in registers. */
typedef struct picker {
    words picks;
    words end_picks; /* on AVX2, the same picks among the two ends of the span */
    int64_t span_bytes;
    uint32_t written;
    bool is_plain;
} picker;

TK_INLINE vec_bits first_words(int32_t count) {
    static const int32_t ones_then_zeros[2 * TK_MOST_WORDS] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                               -1, -1, -1, -1, -1, -1, -1, -1};
    return (vec_bits)bytes_load((const char *)(ones_then_zeros + TK_MOST_WORDS - count));
}

/* `span` counts the words from the first that is picked to the last. */
TK_INLINE picker picker_of(bytes picks, int32_t span, uint32_t written, bool is_plain) {
    picker p = {(words)picks, (words)picks, (int64_t)span * TK_WORD_BYTES, written, is_plain};
#ifdef TK_FOR_AVX2
    p.end_picks = (words)words_indices_in_ends(picks, p.span_bytes);
#endif
    return p;
}

TK_INLINE picker picker_for(const tk_lane_layout *lanes, int operand) {
    const tk_lane_pattern *pattern = &lanes->patterns[operand];
    return picker_of(bytes_load((const char *)pattern->picks), pattern->span, lanes->written,
                     pattern->is_plain);
}

/* Returns a picker for the first few of a vector's items. The other lanes repeat the first real. */
TK_INLINE picker picker_for_some(const tk_lane_layout *lanes, int operand, int32_t items) {
    const picker whole = picker_for(lanes, operand);
    const int32_t used = tk_span_of_items(&lanes->patterns[TK_LANE_OUTPUT], items);
    const bytes first_real = (bytes)((vec_bits){0} + (real_bits)(UINT64_C(1) << 32));
    return picker_of(bytes_select((bytes)first_words(used), (bytes)whole.picks, first_real),
                     tk_span_of_items(&lanes->patterns[operand], items),
                     whole.written & ((1U << used) - 1), whole.is_plain && items == lanes->items);
}

/* Loads a vector by a pattern. It reads nothing outside the pattern's span. */
TK_INLINE vec vec_load_picked(const char *src, picker p) {
#ifdef TK_FOR_AVX2
    return (vec)words_permute_ends(src, p.span_bytes, REAL_BYTES, (bytes)p.end_picks);
#elif VEC_BYTES > 16
    return (vec)words_permute(bytes_load_part(src, p.span_bytes), (bytes)p.picks);
#else
    if (p.is_plain)
        return vec_load(src);
    real picked[VEC_REALS];
    TK_UNROLL
    for (int i = 0; i < VEC_REALS; i++) {
        memcpy(&picked[i], src + p.picks[i * REAL_BYTES / TK_WORD_BYTES] * TK_WORD_BYTES,
               REAL_BYTES);
        TK_KEEP_LOAD_IN_PLACE(picked[i]);
    }
    return (vec){EACH_ELEMENT(ELEMENT_AT, picked)};
#endif
}

/* Does what vec_load_picked does, but may read a whole vector, which is faster. */
TK_INLINE vec vec_load_and_pick(const char *src, picker p) {
#if VEC_BYTES > 16
    return (vec)words_permute(bytes_load(src), (bytes)p.picks);
#else
    return vec_load_picked(src, p);
#endif
}

/* Stores the lanes that belong to the output. Where that `may_overrun`, it may store all. */
TK_INLINE void vec_store_picked(char *dst, vec v, picker p, bool has_gaps, bool may_overrun) {
#ifdef VEC_HAS_MASKS
    (void)has_gaps;
    (void)may_overrun;
    words_store_where(dst, (bytes)v, p.written);
#else
    if (may_overrun)
        vec_store(dst, v);
    else if (has_gaps)
        words_store_where(dst, (bytes)v, p.written);
    else
        vec_store_some(dst, v, p.span_bytes / REAL_BYTES);
#endif
}

#endif

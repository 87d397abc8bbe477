/* Loading and storing a vector by a pattern. */
#ifndef TK_SIMD_VEC_LANES_H
#define TK_SIMD_VEC_LANES_H

#include "simd/math/lanes.h"
#include "simd/vec/real.h"

enum { WORD_BYTES = 4, VEC_WORDS = VEC_BYTES / WORD_BYTES };

/* A pattern for some number of items, in the form that stays in registers. */
typedef struct picker {
    words picks;
    int32_t span_bytes;
    uint32_t written;
    bool is_plain;
} picker;

TK_INLINE vec_bits first_words(int32_t count) {
    static const int32_t ones_then_zeros[2 * TK_MOST_WORDS] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                               -1, -1, -1, -1, -1, -1, -1, -1};
    return (vec_bits)bytes_load((const char *)(ones_then_zeros + TK_MOST_WORDS - count));
}

TK_INLINE picker picker_for(const tk_lane_layout *lanes, int operand, int32_t items) {
    const tk_lane_pattern *pattern = &lanes->patterns[operand];
    const int32_t span = pattern->item_span + (items - 1) * pattern->item_step;
    picker p = {(words)bytes_load((const char *)pattern->picks), span * WORD_BYTES,
                pattern->written & ((1U << span) - 1), pattern->is_plain && items == lanes->items};
    const words first_real =
        (words)((vec_bits){0} + (real_bits)(UINT64_C(1) << 32)); /* in every lane */
    if (operand != TK_LANE_OUTPUT)
        p.picks = (words)bytes_select((bytes)first_words(items * lanes->item_words), (bytes)p.picks,
                                      (bytes)first_real);
    return p;
}

/* Loads a vector by a pattern. It reads nothing outside the pattern's span. */
TK_INLINE vec vec_load_picked(const char *src, picker p) {
#if VEC_BYTES > 16
    return (vec)words_permute(bytes_load_part(src, p.span_bytes), (bytes)p.picks);
#else
    if (p.is_plain)
        return vec_load(src);
    real picked[VEC_REALS];
    TK_UNROLL
    for (int i = 0; i < VEC_REALS; i++) {
        memcpy(&picked[i], src + p.picks[i * REAL_BYTES / WORD_BYTES] * WORD_BYTES, REAL_BYTES);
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

TK_INLINE void vec_store_picked(char *dst, vec v, picker p, bool has_gaps, bool may_overrun) {
#ifdef VEC_HAS_MASKS
    (void)may_overrun;
    words_store_where(dst, has_gaps ? words_permute((bytes)v, (bytes)p.picks) : (bytes)v,
                      p.written);
#else
    if (may_overrun) {
        vec_store(dst, v);
    } else if (!has_gaps) {
        vec_store_some(dst, v, p.span_bytes / REAL_BYTES);
    } else {
        for (uint32_t left = p.written; left; left &= left - 1) {
            const int word = __builtin_ctz(left);
            memcpy(dst + word * WORD_BYTES, (const char *)&v + p.picks[word] * WORD_BYTES,
                   WORD_BYTES);
        }
    }
#endif
}

#endif

/* What the levels of both layouts share. See lines.h. */
#ifndef TK_SIMD_FFT_LEVELS_H
#define TK_SIMD_FFT_LEVELS_H

#include "simd/fft/fft.h"
#include "simd/fft/legs.h"

/* Fetches as much as one vector of butterflies takes, unless *ahead is 0. */
TK_INLINE void fetch_share(uintptr_t *ahead, int radix) {
    if (__builtin_expect(*ahead == 0, 1))
        return;
    TK_UNROLL
    for (int at = 0; at < radix * VEC_BYTES; at += TK_CACHE_LINE)
        tk_prefetch_far(*ahead + (uintptr_t)at);
    *ahead += (uintptr_t)radix * VEC_BYTES;
}

TK_INLINE uintptr_t ahead_of(const char *line, uintptr_t distance) {
    return distance ? (uintptr_t)line + distance : 0;
}

#endif

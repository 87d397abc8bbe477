/* Adding reals into accumulators of doubles. */
#ifndef TK_SIMD_REDUCE_VEC_SUMS_H
#define TK_SIMD_REDUCE_VEC_SUMS_H

#include "simd/reduce/two_sum.h"
#include "simd/vec/real.h"

enum {
    LANES = 16,
    /* Terms added plainly, as in a pairwise sum's leaves. A double has bits to spare for floats. */
    BATCH = REAL_BYTES == 8 ? 16 * LANES : 1 << 16,
    SHORT_ROW = 16,
    STRIP_ROWS = 8,
    STRIP_WIDES = 4,
    COMPENSATED = REAL_BYTES == 8
};

typedef double wide __attribute__((vector_size(VEC_BYTES)));
typedef double even_and_odd __attribute__((vector_size(GRANULE_BYTES)));
enum { WIDE_DOUBLES = VEC_BYTES / 8, WIDES = LANES / WIDE_DOUBLES };

TK_INLINE void add_to(char *sum, int64_t error_offset, double term) {
    if (COMPENSATED)
        tk_two_sum((double *)sum, (double *)(sum + error_offset), term);
    else
        *(double *)sum += term;
}

TK_INLINE wide load_wide(const real *src) {
#if VEC_BYTES == 64
    return (wide){src[0], src[1], src[2], src[3], src[4], src[5], src[6], src[7]};
#elif VEC_BYTES == 32
    return (wide){src[0], src[1], src[2], src[3]};
#else
    return (wide){src[0], src[1]};
#endif
}

TK_INLINE void add_lanes(wide *lanes, const real *x, const real *y, bool products) {
    TK_UNROLL
    for (int64_t k = 0; k < WIDES; k++) {
        const wide term = load_wide(x + k * WIDE_DOUBLES);
        /* A product of two floats is exact, so fusing it changes no bit. */
        if (products && !COMPENSATED)
            lanes[k] = (wide)doubles_multiply_add(
                (bytes)term, (bytes)load_wide(y + k * WIDE_DOUBLES), (bytes)lanes[k]);
        else
            lanes[k] += products ? term * load_wide(y + k * WIDE_DOUBLES) : term;
    }
}

/* Fewer than LANES terms, and zeros after them. */
TK_INLINE void pad_terms(real *padded, const real *terms, int64_t count) {
    TK_UNROLL
    for (int64_t i = 0; i < LANES; i += VEC_REALS)
        vec_store(padded + i,
                  i < count ? vec_load_some(terms + i, tk_min(count - i, VEC_REALS)) : (vec){0});
}

/* Sums x, or x y, into totals[0] for even positions and totals[1] for odd ones. */
TK_INLINE void sum_batch(const real *x, const real *y, bool products, bool may_round, int64_t count,
                         double totals[2]) {
    wide lanes[WIDES] = {{0}};
    int64_t i = 0;
    /* Widening is slower than loading, so four rows of lanes are added before it. */
    for (; !COMPENSATED && may_round && i + 4 * LANES <= count; i += 4 * LANES) {
        TK_UNROLL
        for (int64_t line = 0; line < 4 * LANES; line += TK_CACHE_LINE / REAL_BYTES)
            tk_prefetch_stream((uintptr_t)(x + i + line));
        real fours[LANES];
        TK_UNROLL
        for (int64_t k = 0; k < LANES; k += VEC_REALS) {
            const real *at = x + i + k;
            vec_store(fours + k, (vec_load(at) + vec_load(at + LANES)) +
                                     (vec_load(at + 2 * LANES) + vec_load(at + 3 * LANES)));
        }
        add_lanes(lanes, fours, fours, false);
    }
    for (; i + LANES <= count; i += LANES) {
        for (int64_t line = 0; line < LANES; line += TK_CACHE_LINE / REAL_BYTES) {
            tk_prefetch_stream((uintptr_t)(x + i + line));
            if (products)
                tk_prefetch_stream((uintptr_t)(y + i + line));
        }
        add_lanes(lanes, x + i, y + i, products);
    }
    if (i < count) {
        real padded[2][LANES];
        pad_terms(padded[0], x + i, count - i);
        pad_terms(padded[1], y + i, count - i);
        add_lanes(lanes, padded[0], padded[1], products);
    }
    TK_UNROLL
    for (int64_t half = WIDES / 2; half >= 1; half /= 2) {
        TK_UNROLL
        for (int64_t k = 0; k < half; k++)
            lanes[k] += lanes[k + half];
    }
    even_and_odd rest[VEC_GRANULES];
    memcpy(rest, lanes, sizeof rest);
    TK_UNROLL
    for (int64_t half = VEC_GRANULES / 2; half >= 1; half /= 2) {
        TK_UNROLL
        for (int64_t k = 0; k < half; k++)
            rest[k] += rest[k + half];
    }
    memcpy(totals, rest, 2 * sizeof *totals);
}

TK_INLINE const real *terms_of(const tk_fold *job, int64_t row) {
    return (const real *)(job->terms + row * job->term_row_step);
}

TK_INLINE void add_wide_to(char *sums, int64_t error_offset, wide terms) {
    const wide sum = (wide)bytes_load(sums), total = sum + terms;
    bytes_store(sums, (bytes)total);
    if (COMPENSATED) { /* as in tk_two_sum */
        const wide kept = total - sum;
        bytes_store(sums + error_offset, (bytes)((wide)bytes_load(sums + error_offset) +
                                                 ((sum - (total - kept)) + (terms - kept))));
    }
}

#endif

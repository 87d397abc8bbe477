/* Fetches the rows that will be needed next, a little at a time from inside the loops that work on
 * the present ones. Hardware prefetchers follow only a few streams, and a long burst of requests
 * stalls the core; evenly spread ones keep memory busy at no cost. */
#ifndef TK_SIMD_PREFETCH_H
#define TK_SIMD_PREFETCH_H

#include "os/common.h"

/* Memory delivers a few rows side by side faster than one after another. */
enum { TK_PREFETCH_ROWS = 4, TK_PREFETCH_BYTES = TK_PREFETCH_ROWS * TK_CACHE_LINE };

/* Into the second-level cache, which has room for a whole tile. The address is an integer because
 * it may lie outside any object. */
TK_INLINE void tk_prefetch_line(uintptr_t address) {
    __builtin_prefetch((const void *)address, 0, 2);
}

/* All zero fetches nothing. */
typedef struct tk_prefetcher {
    uintptr_t base;
    const int64_t *row_offsets; /* of the rows not yet finished */
    int64_t rows, row_bytes;
    bool hurries;     /* fetches twice what is asked */
    int64_t position; /* within those rows */
    int64_t credit;   /* bytes earned and not yet fetched */
} tk_prefetcher;

/* Rows that do not start on a cache line may reach one line further. */
static inline tk_prefetcher tk_prefetcher_of(const char *base, const int64_t *row_offsets,
                                             int64_t rows, int64_t row_bytes, bool is_aligned) {
    return (tk_prefetcher){.base = (uintptr_t)base,
                           .row_offsets = row_offsets,
                           .rows = rows,
                           .row_bytes = row_bytes + (is_aligned ? 0 : TK_CACHE_LINE - 1)};
}

/* Fetches `bytes` more. */
TK_INLINE void tk_prefetch(tk_prefetcher *p, int64_t bytes) {
    int64_t credit = p->credit + (bytes << p->hurries);
    for (; credit >= TK_PREFETCH_BYTES && p->rows > 0; credit -= TK_PREFETCH_BYTES) {
        const uintptr_t column = p->base + (uintptr_t)p->position;
        if (__builtin_expect(p->rows >= TK_PREFETCH_ROWS, 1)) {
            TK_UNROLL
            for (int64_t i = 0; i < TK_PREFETCH_ROWS; i++)
                tk_prefetch_line(column + (uintptr_t)p->row_offsets[i]);
        } else {
            for (int64_t i = 0; i < p->rows; i++)
                tk_prefetch_line(column + (uintptr_t)p->row_offsets[i]);
        }
        p->position += TK_CACHE_LINE;
        if (__builtin_expect(p->position >= p->row_bytes, 0)) {
            p->position = 0;
            p->row_offsets += tk_min(TK_PREFETCH_ROWS, p->rows);
            p->rows -= TK_PREFETCH_ROWS;
        }
    }
    p->credit = credit;
}

#endif

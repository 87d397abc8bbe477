/* Fetches the rows that will be needed next, a little at a time from inside the loops that work on
 * the present ones. Hardware prefetchers follow only a few streams, and a long burst of requests
 * stalls the core; evenly spread ones keep memory busy at no cost. */
#ifndef TK_SIMD_PREFETCH_H
#define TK_SIMD_PREFETCH_H

#include "simd/base.h"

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

/* Fetches `bytes` more. */
TK_INLINE void tk_prefetch(tk_prefetcher *p, int64_t bytes) {
    for (p->credit += bytes << p->hurries; p->credit >= TK_PREFETCH_BYTES && p->rows > 0;
         p->credit -= TK_PREFETCH_BYTES) {
        TK_UNROLL
        for (int64_t i = 0; i < TK_PREFETCH_ROWS; i++)
            tk_prefetch_line(p->base +
                             (uintptr_t)(p->row_offsets[i < p->rows ? i : 0] + p->position));
        p->position += TK_CACHE_LINE;
        if (p->position >= p->row_bytes) {
            p->position = 0;
            p->row_offsets += tk_min(TK_PREFETCH_ROWS, p->rows);
            p->rows -= TK_PREFETCH_ROWS;
        }
    }
}

#endif

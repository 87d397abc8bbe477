/* The micro-kernels that move one box of a permutation. strided/copy/boxes.h explains boxes. */
#ifndef TK_SIMD_COPY_BOXES_H
#define TK_SIMD_COPY_BOXES_H

#include "simd/simd.h"

/* Rows or columns that adjoin on one side of a transposition, and lie anywhere on the other. */
typedef struct tk_group {
    ptrdiff_t start; /* the offset of the first member, on the side where the members adjoin */
    const ptrdiff_t *members; /* where each lies on the other side */
} tk_group;

typedef struct tk_groups {
    const tk_group *list;
    int64_t count;
} tk_groups;

/* Moves the element of every row and every column. Rows adjoin in the output, and a group of them
 * fills a vector. Columns adjoin in the input. Groups may overlap. */
typedef struct tk_box_pass {
    int64_t width; /* 1, 2, 4, 8 or 16 */
    tk_groups rows;
    tk_groups line_columns;    /* groups of columns that each fill a cache line */
    tk_groups granule_columns; /* groups of columns that each fill a granule */
} tk_box_pass;

/* Runs of one size, which is at least a granule. */
typedef struct tk_runs {
    int64_t count, bytes;
    const ptrdiff_t *dst_offsets, *src_offsets;
} tk_runs;

/* The cache lines to prefetch meanwhile. A kernel takes one offset for each line that it stores.
 * Offsets have only 32 bits, to leave more of the cache to the box. In a box that spans more than
 * 2 GiB some of them wrap round, and then merely fetch the wrong line. */
typedef struct tk_fetcher {
    uintptr_t base;
    const int32_t *offsets; /* NULL for none */
} tk_fetcher;

static inline int64_t tk_fetches_of_runs(const tk_runs *runs) {
    return runs->count * tk_ceil_div(runs->bytes, TK_CACHE_LINE);
}

/* Returns how many cache lines a transposition prefetches, if its groups of rows fill that many
 * bytes. */
static inline int64_t tk_fetches_of_pass(const tk_box_pass *t, int64_t row_bytes) {
    const int64_t bytes_of_granule = TK_GRANULE_BYTES / t->width * row_bytes;
    return t->rows.count *
           (t->line_columns.count * (TK_CACHE_LINE / TK_GRANULE_BYTES) * bytes_of_granule /
                TK_CACHE_LINE +
            t->granule_columns.count * tk_ceil_div(bytes_of_granule, TK_CACHE_LINE));
}

/* Streaming (non-temporal) stores are fast only for whole cache lines. So where a later box
 * continues these runs, each leaves its last line in a *carry*, and that box completes the line. */
typedef struct tk_drain {
    char *dst;
    const char *buffer; /* the runs in turn, with a cache line to spare on both sides */
    char *carries;      /* a cache line for each run, and one more */
    uintptr_t next_dst; /* of the next box, whose partial lines are prefetched */
    bool continues_earlier, is_continued;
    int64_t shared_bytes; /* at the start of each run, that the earlier box had too */
} tk_drain;

struct tk_box_kernels {
    void (*transpose)(const tk_box_pass *t, char *out, const char *in, tk_fetcher *fetcher);
    /* Transposes with streaming stores. Each group of rows must fill an aligned cache line, and the
     * width must be at least 2. There may be only granule columns, and the fetcher must have
     * offsets. */
    void (*stream_transposed)(const tk_box_pass *t, char *out, const char *in, tk_fetcher *fetcher);
    void (*copy_runs)(const tk_runs *runs, char *out, const char *in, tk_fetcher *fetcher);
    /* Copies runs with streaming stores. Each run must be whole cache lines of the output, and the
     * fetcher must have offsets. */
    void (*stream_runs)(const tk_runs *runs, char *out, const char *in, tk_fetcher *fetcher);
    /* Streams runs from a buffer; see tk_drain. Each run must be at least a cache line, and the
     * fetcher must have offsets. */
    void (*drain)(const tk_runs *runs, const tk_drain *job, tk_fetcher *fetcher);
};

#endif

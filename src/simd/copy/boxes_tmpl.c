/* Moves one box of a permutation, by lists of offsets. */
#include "simd/copy/boxes.h"
#include "simd/copy/bytes.h"

enum {
    LINE = TK_CACHE_LINE,
    LINE_GRANULES = LINE / GRANULE_BYTES,
    LINE_VECTORS = LINE / VEC_BYTES
};

TK_INLINE void fetch_one(tk_fetcher *fetcher) {
    __builtin_prefetch((const void *)(fetcher->base + (uintptr_t)*fetcher->offsets++));
}

/* Left to itself, gcc adds this offset to each listed one instead, and runs out of registers. */
TK_INLINE char *at_offset(const char *base, ptrdiff_t offset) {
    char *sum = (char *)base + offset;
    TK_HIDE_VALUE(sum);
    return sum;
}

/* ---- Transposing ---- */

/* Most loops are compiled with and without fetching. Those for narrow elements are too long for two
 * copies, and do so much else that a test costs them nothing. */
TK_INLINE bool tests_for_fetcher(int64_t width) {
    return width <= 2;
}

/* `earlier` counts the vectors that this step has stored before. `fetcher` may be NULL. */
TK_INLINE void store_columns(char *out, const ptrdiff_t *columns, const bytes *v, int64_t count,
                             int64_t earlier, tk_fetcher *fetcher) {
    const bool fetches = fetcher && (!tests_for_fetcher(GRANULE_BYTES / count) || fetcher->offsets);
    TK_UNROLL
    for (int64_t i = 0; i < count; i++) {
        bytes_store(out + columns[i], v[i]);
        if (fetches && (earlier + i) % LINE_VECTORS == 0)
            fetch_one(fetcher);
    }
}

/* Each row's line is used up at once, since rows that are a power of two apart evict each other. */
TK_INLINE void transpose_lines(char *out, const char *in, const ptrdiff_t *rows,
                               const ptrdiff_t *columns, int64_t width, tk_fetcher *fetcher) {
    const int64_t side = GRANULE_BYTES / width;
    bytes tiles[LINE_GRANULES][GRANULE_BYTES];
    TK_UNROLL
    for (int64_t i = 0; i < side; i++) {
        const char *from[VEC_GRANULES];
        TK_UNROLL
        for (int64_t square = 0; square < VEC_GRANULES; square++)
            from[square] = in + rows[square * side + i];
        TK_UNROLL
        for (int64_t tile = 0; tile < LINE_GRANULES; tile += 2)
            bytes_load_granule_pairs(from, tile * GRANULE_BYTES, &tiles[tile][i],
                                     &tiles[tile + 1][i]);
    }
    TK_UNROLL
    for (int64_t tile = 0; tile < LINE_GRANULES; tile++) {
        zip_vectors(tiles[tile], side, width);
        store_columns(out, columns + tile * side, tiles[tile], side, tile * side, fetcher);
    }
}

TK_INLINE void transpose_as(tk_box_pass t, char *out, const char *in, int64_t width,
                            tk_fetcher *fetcher) {
    const tk_group *lines_end = t.line_columns.list + t.line_columns.count,
                   *granules_end = t.granule_columns.list + t.granule_columns.count;
    for (const tk_group *row = t.rows.list; row < t.rows.list + t.rows.count; row++) {
        const tk_group rows = *row;
        for (const tk_group *column = t.line_columns.list; column < lines_end; column++)
            transpose_lines(at_offset(out, rows.start), at_offset(in, column->start), rows.members,
                            column->members, width, fetcher);
        for (const tk_group *column = t.granule_columns.list; column < granules_end; column++) {
            bytes tile[GRANULE_BYTES];
            load_transposed(tile, at_offset(in, column->start), rows.members, width);
            store_columns(at_offset(out, rows.start), column->members, tile, GRANULE_BYTES / width,
                          0, fetcher);
        }
    }
}

TK_INLINE void transpose_any(const tk_box_pass *t, char *out, const char *in, int64_t width,
                             tk_fetcher *fetcher) {
    if (tests_for_fetcher(width) || fetcher->offsets)
        transpose_as(*t, out, in, width, fetcher);
    else
        transpose_as(*t, out, in, width, NULL);
}

/* Each kernel works on its own copy of the fetcher, which can then stay in registers. */
static void transpose(const tk_box_pass *t, char *out, const char *in, tk_fetcher *fetcher) {
    tk_fetcher own = *fetcher;
    switch (t->width) {
    case 1: transpose_any(t, out, in, 1, &own); break;
    case 2: transpose_any(t, out, in, 2, &own); break;
    case 4: transpose_any(t, out, in, 4, &own); break;
    case 8: transpose_any(t, out, in, 8, &own); break;
    default: transpose_any(t, out, in, 16, &own);
    }
    *fetcher = own;
}

/* The parts of a line are stored one after another, so that it leaves the core in one piece. */
TK_INLINE void stream_transposed_as(tk_box_pass t, char *out, const char *in, int64_t width,
                                    tk_fetcher *fetcher) {
    const tk_group *columns_end = t.granule_columns.list + t.granule_columns.count;
    for (const tk_group *row = t.rows.list; row < t.rows.list + t.rows.count; row++) {
        const tk_group rows = *row;
        for (const tk_group *column = t.granule_columns.list; column < columns_end; column++) {
            bytes parts[LINE_VECTORS][GRANULE_BYTES];
            TK_UNROLL
            for (int64_t part = 0; part < LINE_VECTORS; part++)
                load_transposed(parts[part], at_offset(in, column->start),
                                rows.members + part * VEC_BYTES / width, width);
            TK_UNROLL
            for (int64_t i = 0; i < GRANULE_BYTES / width; i++) {
                char *line = at_offset(out, rows.start) + column->members[i];
                fetch_one(fetcher);
                TK_UNROLL
                for (int64_t part = 0; part < LINE_VECTORS; part++)
                    bytes_stream(line + part * VEC_BYTES, parts[part][i]);
            }
        }
    }
}

static void stream_transposed(const tk_box_pass *t, char *out, const char *in,
                              tk_fetcher *fetcher) {
    tk_fetcher own = *fetcher;
    switch (t->width) {
    case 2: stream_transposed_as(*t, out, in, 2, &own); break;
    case 4: stream_transposed_as(*t, out, in, 4, &own); break;
    case 8: stream_transposed_as(*t, out, in, 8, &own); break;
    default: stream_transposed_as(*t, out, in, 16, &own);
    }
    *fetcher = own;
}

/* ---- Runs ---- */

/* A run is at least a piece, and its last piece slides back. Only lines make more than two. */
TK_INLINE void copy_runs_as(tk_runs runs, char *out, const char *in, int64_t piece,
                            tk_fetcher *fetcher) {
    const int64_t last = runs.bytes - piece;
    for (int64_t i = 0; i < runs.count; i++) {
        char *dst = out + runs.dst_offsets[i];
        const char *src = in + runs.src_offsets[i];
        if (piece < LINE) {
            copy_piece(dst, src, piece);
        } else {
            for (int64_t at = 0; at < last; at += LINE) {
                copy_piece(dst + at, src + at, LINE);
                if (fetcher)
                    fetch_one(fetcher);
            }
        }
        copy_piece(dst + last, src + last, piece);
        if (fetcher)
            fetch_one(fetcher);
    }
}

TK_INLINE void copy_any_runs(const tk_runs *runs, char *out, const char *in, tk_fetcher *fetcher) {
    if (runs->bytes >= LINE)
        copy_runs_as(*runs, out, in, LINE, fetcher);
    else if (runs->bytes >= LINE / 2)
        copy_runs_as(*runs, out, in, LINE / 2, fetcher);
    else
        copy_runs_as(*runs, out, in, GRANULE_BYTES, fetcher);
}

static void copy_runs(const tk_runs *runs, char *out, const char *in, tk_fetcher *fetcher) {
    tk_fetcher own = *fetcher;
    if (own.offsets)
        copy_any_runs(runs, out, in, &own);
    else
        copy_any_runs(runs, out, in, NULL);
    *fetcher = own;
}

static void stream_runs(const tk_runs *given, char *out, const char *in, tk_fetcher *fetcher) {
    const tk_runs runs = *given;
    tk_fetcher own = *fetcher;
    for (int64_t i = 0; i < runs.count; i++) {
        char *dst = out + runs.dst_offsets[i];
        const char *src = in + runs.src_offsets[i];
        for (const char *end = dst + runs.bytes; dst < end; dst += LINE, src += LINE) {
            fetch_one(&own);
            stream_line(dst, src);
        }
    }
    *fetcher = own;
}

/* ---- From a buffer to memory ---- */

/* Streams a line whose first `carried` bytes are the last of the carry, and whose rest is src's. */
TK_INLINE void complete_line(char *dst, const char *carry, const char *src, int64_t carried) {
    static const int64_t ones_then_zeros[2 * LINE / 8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    TK_UNROLL
    for (int64_t i = 0; i < LINE; i += VEC_BYTES) {
        const bytes mask = bytes_load((const char *)ones_then_zeros + LINE - carried + i);
        bytes_stream(dst + i, (bytes_load(carry + LINE - carried + i) & mask) |
                                  (bytes_load(src + i) & ~mask));
    }
}

/* Only where a run has no neighbour does a partial line need ordinary stores. */
TK_INLINE void drain_run(char *dst, const char *src, int64_t size, char *carry, tk_drain job,
                         tk_fetcher fetcher) {
    const char *last_line = src + size - LINE;
    const int64_t shared = job.continues_earlier ? job.shared_bytes : 0,
                  lead = tk_misalignment(dst + shared);
    int64_t done = shared - lead;
    if (!job.continues_earlier && lead > 0) {
        done += LINE;
        copy_short(dst, src, done);
    } else if (job.continues_earlier && done + LINE <= size) {
        complete_line(dst + done, carry, src + done, lead);
        done += LINE;
        fetch_one(&fetcher);
    }
    for (dst += done, src += done; src <= last_line; dst += LINE, src += LINE) {
        TK_HIDE_VALUES(dst, src);
        fetch_one(&fetcher);
        stream_line(dst, src);
    }
    if (job.is_continued)
        copy_piece(carry, last_line, LINE);
    else
        copy_short(dst, src, last_line + LINE - src);
}

TK_INLINE void drain_unaligned(tk_runs runs, tk_drain job, tk_fetcher fetcher,
                               bool continues_earlier, bool is_continued) {
    const int64_t fetches = tk_ceil_div(runs.bytes, LINE);
    job.continues_earlier = continues_earlier;
    job.is_continued = is_continued;
    for (const ptrdiff_t *offset = runs.dst_offsets, *end = offset + runs.count; offset < end;
         offset++) {
        if (!continues_earlier)
            __builtin_prefetch((const void *)(job.next_dst + (uintptr_t)*offset));
        if (!is_continued)
            __builtin_prefetch((const void *)(job.next_dst + (uintptr_t)(*offset + runs.bytes)));
        drain_run(job.dst + *offset, job.buffer, runs.bytes, job.carries, job, fetcher);
        job.buffer += runs.bytes;
        job.carries += LINE;
        fetcher.offsets += fetches;
        /* The run may have had one whole line less. */
        __builtin_prefetch((const void *)(fetcher.base + (uintptr_t)fetcher.offsets[-1]));
    }
}

/* To keep up with memory, a loop can spend only a few instructions on each cache line. So the kind
 * of run is tested outside it. */
static void drain(const tk_runs *runs, const tk_drain *job, tk_fetcher *fetcher) {
    if (job->continues_earlier && job->is_continued)
        drain_unaligned(*runs, *job, *fetcher, true, true);
    else if (job->continues_earlier)
        drain_unaligned(*runs, *job, *fetcher, true, false);
    else if (job->is_continued)
        drain_unaligned(*runs, *job, *fetcher, false, true);
    else
        drain_unaligned(*runs, *job, *fetcher, false, false);
    fetcher->offsets += tk_fetches_of_runs(runs);
}

const tk_box_kernels TK_BYTE_TABLE(boxes) = {.transpose = transpose,
                                             .stream_transposed = stream_transposed,
                                             .copy_runs = copy_runs,
                                             .stream_runs = stream_runs,
                                             .drain = drain};

/* Moves elements without looking at them: transposing tiles, channel shuffles, streaming stores. */
#include "simd/vec/vec.h"

/* ---- Single elements and runs ---- */

/* A copy of any size that stays inline, for runs too short to pay for a call to memcpy. Pieces of
 * one size cover the run, the last overlapping its neighbour. */
TK_INLINE void copy_short(char *dst, const char *src, int64_t size) {
    if (size >= VEC_BYTES) {
        for (int64_t i = 0; i < size - VEC_BYTES; i += VEC_BYTES)
            bytes_store(dst + i, bytes_load(src + i));
        bytes_store(dst + size - VEC_BYTES, bytes_load(src + size - VEC_BYTES));
        return;
    }
    TK_UNROLL
    for (int halvings = 1; halvings <= __builtin_ctz(VEC_BYTES); halvings++) {
        const int64_t piece = VEC_BYTES >> halvings;
        if (size >= piece) {
            memcpy(dst, src, (size_t)piece);
            if (size > piece)
                memcpy(dst + size - piece, src + size - piece, (size_t)piece);
            return;
        }
    }
}

/* These two write at least one vector, and the last slides back over its neighbour. */
TK_INLINE void fill_run(char *dst, const char *src, int64_t size, int64_t width) {
    char pattern[VEC_BYTES];
    TK_UNROLL
    for (int64_t at = 0; at < VEC_BYTES; at += width)
        memcpy(pattern + at, src, (size_t)width);
    const bytes v = bytes_load(pattern);
    TK_UNROLL_BY_4
    for (int64_t at = 0; at < size - VEC_BYTES; at += VEC_BYTES)
        bytes_store(dst + at, v);
    bytes_store(dst + size - VEC_BYTES, v);
}

TK_INLINE bytes load_reversed(const char *end, int64_t width) {
    const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return bytes_lookup(bytes_load_granules(end - GRANULE_BYTES, end - VEC_BYTES),
                        position ^ (uint8_t)(GRANULE_BYTES - width));
}

TK_INLINE void reverse_run(char *dst, const char *src_end, int64_t size, int64_t width) {
    TK_UNROLL_BY_4
    for (int64_t at = 0; at < size - VEC_BYTES; at += VEC_BYTES)
        bytes_store(dst + at, load_reversed(src_end - at, width));
    bytes_store(dst + size - VEC_BYTES, load_reversed(src_end - size + VEC_BYTES, width));
}

TK_INLINE void copy_strided_as(char *restrict dst, int64_t dst_step, const char *restrict src,
                               int64_t src_step, int64_t count, int64_t width) {
    const bool writes_vectors = dst_step == width && count * width >= VEC_BYTES;
    if (writes_vectors && src_step == 0) {
        fill_run(dst, src, count * width, width);
    } else if (writes_vectors && src_step == -width) {
        reverse_run(dst, src + width, count * width, width);
    } else {
        TK_UNROLL_BY_4
        for (int64_t i = 0; i < count; i++)
            memcpy(dst + i * dst_step, src + i * src_step, (size_t)width);
    }
}

static void copy_strided(char *dst, int64_t dst_step, const char *src, int64_t src_step,
                         int64_t count, int64_t width) {
    switch (width) {
    case 1: copy_strided_as(dst, dst_step, src, src_step, count, 1); break;
    case 2: copy_strided_as(dst, dst_step, src, src_step, count, 2); break;
    case 4: copy_strided_as(dst, dst_step, src, src_step, count, 4); break;
    case 8: copy_strided_as(dst, dst_step, src, src_step, count, 8); break;
    case 16: copy_strided_as(dst, dst_step, src, src_step, count, 16); break;
    default:
        for (int64_t i = 0; i < count; i++)
            copy_short(dst + i * dst_step, src + i * src_step, width);
    }
}

TK_INLINE void stream_lines(char *dst, const char *src, int64_t size) {
    for (int64_t at = 0; at < size; at += TK_CACHE_LINE) {
        TK_UNROLL
        for (int64_t i = 0; i < TK_CACHE_LINE; i += VEC_BYTES)
            bytes_stream(dst + at + i, bytes_load(src + at + i));
    }
}

/* The line at dst, from the `lead` bytes that end at `before` and those that start at src. */
TK_INLINE void stream_across(char *dst, const char *before, const char *src, int64_t lead) {
    static const int64_t ones_then_zeros[2 * TK_CACHE_LINE / 8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    TK_UNROLL
    for (int64_t i = 0; i < TK_CACHE_LINE; i += VEC_BYTES) {
        const bytes mask = bytes_load((const char *)ones_then_zeros + TK_CACHE_LINE - lead + i);
        bytes_stream(dst + i,
                     (bytes_load(before - lead + i) & mask) | (bytes_load(src - lead + i) & ~mask));
    }
}

/* Streaming part of a line costs far more than reading it, so such ends use ordinary stores. */
TK_INLINE void stream_run(char *dst, const char *src, int64_t size, const char *before,
                          bool leaves_end) {
    const int64_t lead = tk_misalignment(dst);
    int64_t done = 0;
    if (lead > 0 && before && lead + size >= TK_CACHE_LINE) {
        stream_across(dst - lead, before, src, lead);
        done = TK_CACHE_LINE - lead;
    } else if (lead > 0) {
        if (before)
            copy_short(dst - lead, before - lead, lead);
        done = tk_min(TK_CACHE_LINE - lead, size);
        copy_short(dst, src, done);
    }
    const int64_t whole = (size - done) & -TK_CACHE_LINE;
    stream_lines(dst + done, src + done, whole);
    done += whole;
    if (done < size && !leaves_end)
        copy_short(dst + done, src + done, size - done);
}

TK_INLINE void stream_piece(const tk_stream *job, int64_t i, bool is_inner) {
    char *dst = job->dst + job->dst_offsets[i], *carry = job->carries + i * TK_CACHE_LINE;
    const char *src = job->src + i * job->src_step;
    const int64_t size = job->bytes, lead = tk_misalignment(dst);
    if (is_inner) {
        stream_across(dst - lead, carry + TK_CACHE_LINE, src, lead);
        stream_lines(dst - lead + TK_CACHE_LINE, src - lead + TK_CACHE_LINE, size - TK_CACHE_LINE);
    } else {
        stream_run(dst, src, size, job->has_piece_before ? carry + TK_CACHE_LINE : NULL,
                   job->has_piece_after);
    }
    if (is_inner || job->has_piece_after)
        copy_short(carry, src + size - TK_CACHE_LINE, TK_CACHE_LINE);
}

TK_INLINE void stream_whole_run(const tk_stream *job, int64_t i) {
    const int64_t *offset = job->dst_offsets + i, seam = job->seam, size = job->bytes;
    const char *src = job->src + i * job->src_step;
    const bool follows = i >= seam && offset[-seam] + size == *offset,
               is_followed = i + seam < job->runs && *offset + size == offset[seam];
    stream_run(job->dst + *offset, src, size, follows ? src - seam * job->src_step + size : NULL,
               is_followed);
}

/* An ordinary store must first read its line, so that of a later run is fetched. */
TK_INLINE void store_run(const tk_stream *job, int64_t i) {
    enum { RUNS_AHEAD = 8 };
    if (i + RUNS_AHEAD < job->runs)
        tk_prefetch(job->dst + job->dst_offsets[i + RUNS_AHEAD], job->bytes);
    copy_short(job->dst + job->dst_offsets[i], job->src + i * job->src_step, job->bytes);
}

/* Memory leaves time for only a few instructions a line, so each kind of run has its own loop. */
static __attribute__((noinline)) void write_credited(tk_stream *restrict job) {
    const int64_t size = job->bytes;
    int64_t i = job->done, credit = job->credit;
    if (!job->streams)
        for (; credit > 0 && i < job->runs; i++, credit -= size)
            store_run(job, i);
    else if (job->is_aligned)
        for (; credit > 0 && i < job->runs; i++, credit -= size)
            stream_lines(job->dst + job->dst_offsets[i], job->src + i * job->src_step, size);
    else if (job->has_piece_before && job->has_piece_after && size % TK_CACHE_LINE == 0)
        for (; credit > 0 && i < job->runs; i++, credit -= size)
            stream_piece(job, i, true);
    else if (job->has_piece_before || job->has_piece_after)
        for (; credit > 0 && i < job->runs; i++, credit -= size)
            stream_piece(job, i, false);
    else
        for (; credit > 0 && i < job->runs; i++, credit -= size)
            stream_whole_run(job, i);
    job->done = i;
    job->credit = credit;
}

TK_INLINE void write_some(tk_stream *job, int64_t size) {
    if (job && (job->credit += size) > 0)
        write_credited(job);
}

static void write_runs(tk_stream *job) {
    job->credit = INT64_MAX;
    write_credited(job);
    job->credit = 0;
}

static void fence(void) {
    bytes_fence();
}

/* ---- Transposing tiles ---- */

typedef char held_row[TK_CACHE_LINE];

/* A tile is one granule wide and one vector tall. Each granule holds a square, and log2(side)
 * rounds of zipping its top half with its bottom half transpose it. */
TK_INLINE void load_tile(bytes *v, const char *const *rows, int64_t at, int64_t width) {
    const int64_t side = GRANULE_BYTES / width;
    bytes zipped[GRANULE_BYTES];
    TK_UNROLL
    for (int64_t i = 0; i < side; i++)
        v[i] = bytes_load_granules(rows[i] + at, rows[i + (VEC_GRANULES - 1) * side] + at);
    TK_UNROLL
    for (int round = __builtin_ctz((unsigned)side); round > 0; round--) {
        TK_UNROLL
        for (int64_t i = 0; i < side / 2; i++) {
            zipped[2 * i] = bytes_zip_low(v[i], v[i + side / 2], width);
            zipped[2 * i + 1] = bytes_zip_high(v[i], v[i + side / 2], width);
        }
        TK_UNROLL
        for (int64_t i = 0; i < side; i++)
            v[i] = zipped[i];
    }
}

TK_INLINE void transpose_tile(char *dst, int64_t run_step, const char *const *rows, int64_t at,
                              int64_t width) {
    bytes v[GRANULE_BYTES];
    load_tile(v, rows, at, width);
    TK_UNROLL
    for (int64_t i = 0; i < GRANULE_BYTES / width; i++)
        bytes_store(dst + i * run_step, v[i]);
}

TK_INLINE void fetch(const tk_gather *job, int64_t row, int64_t at) {
    __builtin_prefetch(
        (const void *)(job->ahead + (uintptr_t)at + (uintptr_t)job->ahead_offsets[row]));
}

/* A strip is one line of each row, or one granule. Lines are used up before moving down, because
 * rows a power of two apart evict each other. For the same reason, more rows than a cache set has
 * ways are first copied together. A last, partial tile slides back over its neighbour. */
TK_INLINE void gather_strip(const tk_gather *job, int64_t first, int64_t size, int64_t width,
                            held_row *held) {
    const int64_t tile_rows = VEC_BYTES / width, tile_step = GRANULE_BYTES / width * job->run_step;
    const bool is_held = tile_rows > 8 && size > GRANULE_BYTES;
    const char *src = job->src + first;
    for (int64_t r = 0; r < job->rows; r += tile_rows) {
        const int64_t row = tk_min(r, job->rows - tile_rows);
        char *dst = job->dst + first / width * job->run_step + row * width;
        const char *rows[VEC_BYTES];
        if (job->ahead && (size > GRANULE_BYTES || first % TK_CACHE_LINE == 0)) {
            TK_UNROLL
            for (int64_t i = 0; i < tile_rows; i++)
                fetch(job, row + i, first);
        }
        TK_UNROLL
        for (int64_t i = 0; i < tile_rows; i++) {
            rows[i] = is_held ? held[i] : src + job->row_offsets[row + i];
            if (is_held)
                copy_short(held[i], src + job->row_offsets[row + i], size);
        }
        for (int64_t at = 0; is_held && at < size; at += GRANULE_BYTES, dst += tile_step)
            transpose_tile(dst, job->run_step, rows, at, width);
        TK_UNROLL
        for (int64_t at = 0; !is_held && at < size; at += GRANULE_BYTES, dst += tile_step)
            transpose_tile(dst, job->run_step, rows, at, width);
    }
}

TK_INLINE void gather_tiles(const tk_gather *job, int64_t width, tk_stream *meanwhile,
                            held_row *held) {
    const int64_t row_bytes = job->columns * width;
    int64_t at = 0;
    for (; at + TK_CACHE_LINE <= row_bytes; at += TK_CACHE_LINE) {
        gather_strip(job, at, TK_CACHE_LINE, width, held);
        write_some(meanwhile, job->rows * TK_CACHE_LINE);
    }
    const int64_t rest = row_bytes - at;
    for (; at < row_bytes; at += GRANULE_BYTES)
        gather_strip(job, tk_min(at, row_bytes - GRANULE_BYTES), GRANULE_BYTES, width, held);
    write_some(meanwhile, job->rows * rest);
}

/* An element of at most two constant pieces, which overlap if need be. */
TK_INLINE void copy_element(char *dst, const char *src, int64_t width, int64_t piece) {
    memcpy(dst, src, (size_t)piece);
    if (width > piece)
        memcpy(dst + width - piece, src + width - piece, (size_t)piece);
}

/* A few columns. The inner loop takes the longer side. */
TK_INLINE void gather_elements(tk_gather job, int64_t width, int64_t piece) {
    if (job.columns > job.rows) {
        for (int64_t row = 0; row < job.rows; row++) {
            const char *src = job.src + job.row_offsets[row];
            TK_UNROLL_BY_4
            for (int64_t column = 0; column < job.columns; column++)
                copy_element(job.dst + row * width + column * job.run_step,
                             src + column * job.column_step, width, piece);
        }
        return;
    }
    for (int64_t column = 0; column < job.columns; column++) {
        char *run = job.dst + column * job.run_step;
        const char *src = job.src + column * job.column_step;
        TK_UNROLL_BY_4
        for (int64_t row = 0; row < job.rows; row++)
            copy_element(run + row * width, src + job.row_offsets[row], width, piece);
    }
}

static void gather_narrow(const tk_gather *job) {
    const int64_t width = job->width;
    switch (width) {
    case 1: gather_elements(*job, 1, 1); break;
    case 2: gather_elements(*job, 2, 2); break;
    case 3: gather_elements(*job, 3, 2); break;
    case 4: gather_elements(*job, 4, 4); break;
    case 8: gather_elements(*job, 8, 8); break;
    case 16: gather_elements(*job, 16, 16); break;
    default:
        if (width < 8)
            gather_elements(*job, width, 4);
        else if (width < 16)
            gather_elements(*job, width, 8);
        else if (width <= 32)
            gather_elements(*job, width, 16);
        else
            gather_elements(*job, width, 32);
    }
}

static void gather_one_by_one(const tk_gather *job, tk_stream *meanwhile) {
    const int64_t most = job->ahead || meanwhile ? 2 * TK_CACHE_LINE / job->width : job->columns;
    tk_gather strip = *job;
    for (int64_t column = 0, fetched = 0; column < job->columns; column += most) {
        strip.columns = tk_min(most, job->columns - column);
        strip.dst = job->dst + column * job->run_step;
        strip.src = job->src + column * job->column_step;
        for (; job->ahead && fetched < (column + strip.columns) * job->width;
             fetched += TK_CACHE_LINE) {
            TK_UNROLL_BY_4
            for (int64_t row = 0; row < job->rows; row++)
                fetch(job, row, fetched);
        }
        gather_narrow(&strip);
        write_some(meanwhile, job->rows * strip.columns * job->width);
    }
}

/* Elements of more than a cache line. The last line of each slides back. */
static void gather_wide(const tk_gather *restrict job, tk_stream *meanwhile) {
    const int64_t width = job->width;
    for (int64_t column = 0; column < job->columns; column++) {
        for (int64_t done = 0; done < width; done += TK_CACHE_LINE) {
            const int64_t at = tk_min(done, width - TK_CACHE_LINE);
            char *dst = job->dst + column * job->run_step + at;
            const char *src = job->src + column * job->column_step + at;
            for (int64_t row = 0; row < job->rows; row++, dst += width) {
                if (job->ahead)
                    fetch(job, row, column * width + at);
                copy_short(dst, src + job->row_offsets[row], TK_CACHE_LINE);
            }
            write_some(meanwhile, job->rows * (at + TK_CACHE_LINE - done));
        }
    }
}

static void gather(const tk_gather *restrict job, tk_stream *meanwhile) {
    _Alignas(TK_CACHE_LINE) held_row held[VEC_BYTES];
    const bool has_tiles = job->column_step == job->width &&
                           job->columns * job->width >= GRANULE_BYTES &&
                           job->rows * job->width >= VEC_BYTES;
    switch (has_tiles ? job->width : 0) {
    case 1: gather_tiles(job, 1, meanwhile, held); break;
    case 2: gather_tiles(job, 2, meanwhile, held); break;
    case 4: gather_tiles(job, 4, meanwhile, held); break;
    case 8: gather_tiles(job, 8, meanwhile, held); break;
    case 16: gather_tiles(job, 16, meanwhile, held); break;
    default: (job->width < TK_CACHE_LINE ? gather_one_by_one : gather_wide)(job, meanwhile);
    }
}

/* ---- Straight to memory ---- */

TK_INLINE void stream_tiles(const tk_gather *job, const int64_t *run_offsets, int64_t width) {
    enum { PARTS = TK_CACHE_LINE / VEC_BYTES };
    const int64_t side = GRANULE_BYTES / width, last = job->columns - side;
    const char *rows[TK_CACHE_LINE];
    TK_UNROLL
    for (int64_t i = 0; i < TK_CACHE_LINE / width; i++)
        rows[i] = job->src + job->row_offsets[i];
    for (int64_t next = 0, turn = 0; next < job->columns;
         next += side, turn = (turn + side) % (4 * side)) {
        const int64_t column = tk_min(next, last);
        bytes parts[PARTS][GRANULE_BYTES];
        TK_UNROLL
        for (int64_t i = 0; i < side; i++)
            if (job->ahead)
                fetch(job, turn + i, (next - turn) * width);
        TK_UNROLL
        for (int64_t part = 0; part < PARTS; part++)
            load_tile(parts[part], rows + part * VEC_BYTES / width, column * width, width);
        TK_UNROLL
        for (int64_t i = 0; i < side; i++) {
            TK_UNROLL
            for (int64_t part = 0; part < PARTS; part++)
                bytes_stream(job->dst + run_offsets[column + i] + part * VEC_BYTES, parts[part][i]);
        }
    }
}

static void stream_wide(const tk_gather *restrict job, const int64_t *run_offsets) {
    const int64_t width = job->width;
    for (int64_t column = 0; column < job->columns; column++) {
        char *dst = job->dst + run_offsets[column];
        for (int64_t row = 0; row < job->rows; row++) {
            const char *src = job->src + job->row_offsets[row];
            for (int64_t at = column * width; at < (column + 1) * width;
                 at += TK_CACHE_LINE, dst += TK_CACHE_LINE) {
                if (job->ahead)
                    fetch(job, row, at);
                stream_lines(dst, src + at, TK_CACHE_LINE);
            }
        }
    }
}

static void stream_gather(const tk_gather *given, const int64_t *run_offsets) {
    const tk_gather job = *given;
    switch (job.width) {
    case 2: stream_tiles(&job, run_offsets, 2); break;
    case 4: stream_tiles(&job, run_offsets, 4); break;
    case 8: stream_tiles(&job, run_offsets, 8); break;
    case 16: stream_tiles(&job, run_offsets, 16); break;
    default: stream_wide(given, run_offsets);
    }
}

/* ---- Channels ---- */

#if VEC_HAS_LOOKUP
/* One granule of each plane holds the same pixels as `channels` packed granules. This gives the
 * lookup that moves bytes between one plane's granule and one packed granule; it folds to a
 * constant. */
TK_INLINE granule channel_lookup(bool packs, int64_t plane, int64_t packed_granule,
                                 int64_t channels, int64_t width) {
    const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t w = (uint8_t)width, n = (uint8_t)channels;
    const granule element = (position + (uint8_t)(packed_granule * GRANULE_BYTES)) / w;
    const granule packed = (position / w * n + (uint8_t)plane) * w + position % w;
    if (packs)
        return (element / n * w + position % w) | ((granule)(element % n != (uint8_t)plane) & 0x80);
    return packed % GRANULE_BYTES |
           ((granule)(packed / GRANULE_BYTES != (uint8_t)packed_granule) & 0x80);
}

/* Moves the pixels that fill one vector of each plane. */
TK_INLINE void shuffle_pixels(const tk_channels *job, int64_t pixel, bool packs, int64_t channels,
                              int64_t width) {
    char *packed = job->packed + pixel * channels * width, *planes = job->planes + pixel * width;
    const int64_t second_granule = channels * GRANULE_BYTES;
    bytes in[TK_MAX_CHANNELS];
    TK_UNROLL
    for (int64_t i = 0; i < channels; i += packs ? 1 : 2)
        fetch_ahead(packs ? planes + i * job->plane_step : packed + i * VEC_BYTES);
    TK_UNROLL
    for (int64_t i = 0; i < channels; i++)
        in[i] = packs ? bytes_load(planes + i * job->plane_step)
                      : bytes_load_granules(packed + i * GRANULE_BYTES,
                                            packed + i * GRANULE_BYTES + second_granule);
    TK_UNROLL
    for (int64_t o = 0; o < channels; o++) {
        bytes out = {0};
        TK_UNROLL
        for (int64_t i = 0; i < channels; i++)
            out |= bytes_lookup(
                in[i], channel_lookup(packs, packs ? i : o, packs ? o : i, channels, width));
        if (packs)
            bytes_store_granules(packed + o * GRANULE_BYTES,
                                 packed + o * GRANULE_BYTES + second_granule, out);
        else if (o < job->wanted)
            bytes_store(planes + o * job->plane_step, out);
    }
}
#endif

TK_INLINE void move_channels_as(tk_channels job, bool packs, int64_t channels, int64_t width) {
    const int64_t present = packs ? channels : job.wanted;
    int64_t pixel = 0;
#if VEC_HAS_LOOKUP
    /* The last pixel's missing channels may lie outside the storage. */
    const int64_t readable = job.count - (present < channels);
    for (; pixel + VEC_BYTES / width <= readable; pixel += VEC_BYTES / width)
        shuffle_pixels(&job, pixel, packs, channels, width);
#endif
    for (int64_t channel = 0; channel < present && pixel < job.count; channel++) {
        char *packed = job.packed + (pixel * channels + channel) * width;
        char *plane = job.planes + channel * job.plane_step + pixel * width;
        if (packs)
            copy_strided(packed, channels * width, plane, width, job.count - pixel, width);
        else
            copy_strided(plane, width, packed, channels * width, job.count - pixel, width);
    }
}

TK_INLINE void move_channels_of_width(const tk_channels *job, bool packs, int64_t width) {
    switch (job->channels) {
    case 2: move_channels_as(*job, packs, 2, width); break;
    case 3: move_channels_as(*job, packs, 3, width); break;
    default: move_channels_as(*job, packs, 4, width);
    }
}

TK_INLINE void move_channels(const tk_channels *job, bool packs) {
    switch (job->width) {
    case 1: move_channels_of_width(job, packs, 1); break;
    case 2: move_channels_of_width(job, packs, 2); break;
    case 4: move_channels_of_width(job, packs, 4); break;
    default: move_channels_of_width(job, packs, 8);
    }
}

static void interleave(const tk_channels *job) {
    move_channels(job, true);
}

static void deinterleave(const tk_channels *job) {
    move_channels(job, false);
}

/* ---- Pictures. A granule holds four pixels: as floats of one plane, or packed at its start. ----
 */

typedef int32_t integers __attribute__((vector_size(VEC_BYTES)));
enum { GRANULE_PIXELS = GRANULE_BYTES / 4, VEC_PIXELS = VEC_BYTES / 4 };

TK_INLINE void unpack_pixels(const tk_picture *job, int64_t pixel, int64_t channels, bool streams) {
    const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const char *src = job->packed + pixel * channels;
    fetch_ahead(src);
    TK_UNROLL
    for (int64_t channel = 0; channel < channels; channel++) {
        const granule widening = (position / 4 * (uint8_t)channels + (uint8_t)channel) |
                                 ((granule)(position % 4 != 0) & 0x80);
        TK_UNROLL
        for (int64_t i = 0; i < TK_CACHE_LINE / 4; i += VEC_PIXELS) {
            const bytes packed =
                bytes_load_granules(src + i * channels, src + (i + GRANULE_PIXELS) * channels);
            const floats v =
                __builtin_convertvector((integers)bytes_lookup(packed, widening), floats);
            char *dst = job->planes + channel * job->plane_step + (pixel + i) * 4;
            if (streams)
                bytes_stream(dst, (bytes)v);
            else
                bytes_store(dst, (bytes)v);
        }
    }
}

/* Each store spills over pixels that a later one writes. */
TK_INLINE void pack_pixels(const tk_picture *job, int64_t pixel, int64_t channels) {
    const granule position = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const granule narrowing = position / (uint8_t)channels % 4 * 4 + position % (uint8_t)channels;
    TK_UNROLL
    for (int64_t i = pixel; i < pixel + TK_CACHE_LINE / 4; i += VEC_PIXELS) {
        words pixels = {0};
        TK_UNROLL
        for (int64_t channel = 0; channel < channels; channel++) {
            const char *src = job->planes + channel * job->plane_step + i * 4;
            if (i == pixel)
                tk_prefetch_far((uintptr_t)src + TK_FAR_FETCH_BYTES);
            const bytes v =
                floats_min(floats_max(bytes_load(src), (bytes){0}), (bytes)((floats){0} + 255));
            pixels |= (words) __builtin_convertvector((floats)v, integers)
                      << (uint32_t)(8 * channel);
        }
        const bytes packed = bytes_lookup((bytes)pixels, narrowing);
        TK_UNROLL
        for (int64_t g = 0; g < VEC_GRANULES; g++)
            memcpy(job->packed + (i + g * GRANULE_PIXELS) * channels,
                   (const char *)&packed + g * GRANULE_BYTES, GRANULE_BYTES);
    }
}

/* A step is one cache line of each plane. It reaches up to GRANULE_PIXELS packed pixels further. */
TK_INLINE int64_t convert_picture_as(tk_picture job, int64_t channels) {
    enum { STEP = TK_CACHE_LINE / 4 };
    const int64_t last = job.count - STEP - GRANULE_PIXELS;
    const bool streams = job.streams && job.plane_step % TK_CACHE_LINE == 0;
    int64_t pixel = 0;
    for (; !job.to_planes && pixel <= last; pixel += STEP)
        pack_pixels(&job, pixel, channels);
    while (pixel <= last) {
        const int64_t gap = tk_gap_to_alignment(job.planes + pixel * 4, TK_CACHE_LINE);
        unpack_pixels(&job, pixel, channels, streams && gap == 0);
        pixel += gap > 0 ? gap / 4 : STEP;
    }
    return pixel;
}

static int64_t convert_picture(const tk_picture *job) {
    switch (job->channels) {
    case 2: return convert_picture_as(*job, 2);
    case 3: return convert_picture_as(*job, 3);
    default: return convert_picture_as(*job, 4);
    }
}

/* ---- Any shuffle ---- */

/* Each granule of a vector takes a group of its own. */
TK_INLINE void shuffle_as(const tk_shuffle *restrict job, char *dst, const char *src,
                          int64_t groups, int inputs) {
    for (int64_t group = 0; group < groups; group += VEC_GRANULES) {
        const int64_t last = tk_min(group + VEC_GRANULES, groups) - 1;
        bytes in[TK_MAX_SHUFFLED_GRANULES];
        TK_UNROLL
        for (int i = 0; i < inputs; i++) {
            const char *first = src + job->src_offsets[i];
            fetch_ahead(first + group * job->src_step);
            in[i] =
                bytes_load_granules(first + group * job->src_step, first + last * job->src_step);
        }
        for (int o = 0; o < job->outputs; o++) {
            bytes out = {0};
            TK_UNROLL
            for (int i = 0; i < inputs; i++) {
                granule indices;
                memcpy(&indices, job->lookups[o][i], sizeof indices);
                out |= bytes_lookup(in[i], indices);
            }
            char *first = dst + job->dst_offsets[o];
            bytes_store_granules(first + group * job->dst_step, first + last * job->dst_step, out);
        }
    }
}

static void shuffle(const tk_shuffle *job, char *dst, const char *src, int64_t groups) {
    switch (job->inputs) {
    case 1: shuffle_as(job, dst, src, groups, 1); break;
    case 2: shuffle_as(job, dst, src, groups, 2); break;
    case 3: shuffle_as(job, dst, src, groups, 3); break;
    case 4: shuffle_as(job, dst, src, groups, 4); break;
    case 5: shuffle_as(job, dst, src, groups, 5); break;
    case 6: shuffle_as(job, dst, src, groups, 6); break;
    case 7: shuffle_as(job, dst, src, groups, 7); break;
    default: shuffle_as(job, dst, src, groups, TK_MAX_SHUFFLED_GRANULES);
    }
}

const tk_move_kernels TK_TABLE = {
    .gather = gather,
    .stream_gather = stream_gather,
    .interleave = interleave,
    .deinterleave = deinterleave,
    .convert_picture = VEC_HAS_LOOKUP ? convert_picture : NULL,
    .shuffle = VEC_HAS_LOOKUP ? shuffle : NULL,
    .copy_strided = copy_strided,
    .write_runs = write_runs,
    .fence = fence,
};

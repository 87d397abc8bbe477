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
    for (int64_t piece = VEC_BYTES / 2; piece >= 1; piece /= 2) {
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

TK_INLINE void stream_lines(char *dst, const char *src, int64_t lines) {
    TK_UNROLL
    for (int64_t i = 0; i < lines * TK_CACHE_LINE; i += VEC_BYTES)
        bytes_stream(dst + i, bytes_load(src + i));
}

/* Streaming part of a line costs far more than reading it, so the ends use ordinary stores. */
TK_INLINE void stream_run(char *dst, const char *src, int64_t size, tk_prefetcher *ahead) {
    enum { STRETCH = 4 * TK_CACHE_LINE };
    int64_t done = tk_min(tk_gap_to_alignment(dst, TK_CACHE_LINE), size);
    if (done > 0)
        copy_short(dst, src, done);
    for (; done + STRETCH <= size; done += STRETCH) {
        tk_prefetch(ahead, STRETCH / 2);
        stream_lines(dst + done, src + done, STRETCH / TK_CACHE_LINE);
    }
    if (done == size)
        return;
    tk_prefetch(ahead, (size - done) / 2);
    for (; done + TK_CACHE_LINE <= size; done += TK_CACHE_LINE)
        stream_lines(dst + done, src + done, 1);
    if (done < size)
        copy_short(dst + done, src + done, size - done);
}

static void stream(const tk_stream *given, tk_prefetcher *ahead) {
    const tk_stream job = *given;
    for (int64_t run = 0; run < job.runs; run++) {
        char *dst = job.dst + job.dst_offsets[run];
        const int64_t taken = job.has_piece_before ? tk_misalignment(dst) : 0;
        const int64_t left = job.has_piece_after ? tk_misalignment(dst + job.bytes) : 0;
        stream_run(dst - taken, job.src + run * job.src_step - taken, job.bytes + taken - left,
                   ahead);
    }
}

static void fence(void) {
    bytes_fence();
}

/* ---- Transposing tiles ---- */

enum { STRIP_BYTES = 2 * TK_CACHE_LINE };
typedef char strip_row[STRIP_BYTES];

/* A tile is one granule wide and one vector tall. Each granule holds a square, and log2(side)
 * rounds of zipping its top half with its bottom half transpose it. */
TK_INLINE void transpose_tile(char *dst, int64_t run_step, const char *const *rows, int64_t at,
                              int64_t width) {
    const int64_t side = GRANULE_BYTES / width;
    bytes v[GRANULE_BYTES], zipped[GRANULE_BYTES];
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
    TK_UNROLL
    for (int64_t i = 0; i < side; i++)
        bytes_store(dst + i * run_step, v[i]);
}

/* Transposes `size` bytes of each row. A last, partial tile slides back over its neighbour. */
TK_INLINE void transpose_across(char *dst, int64_t run_step, const char *const *rows, int64_t size,
                                int64_t width) {
    const int64_t tile_step = GRANULE_BYTES / width * run_step;
    int64_t at = 0;
    /* Tiles of wide elements are so little work that the loop's own cost would show. */
    for (; width >= 4 && at + TK_CACHE_LINE <= size; at += TK_CACHE_LINE) {
        TK_UNROLL
        for (int64_t i = 0; i < TK_CACHE_LINE; i += GRANULE_BYTES, dst += tile_step)
            transpose_tile(dst, run_step, rows, at + i, width);
    }
    for (; at < size; at += GRANULE_BYTES, dst += tile_step) {
        const int64_t excess = tk_max(at + GRANULE_BYTES - size, 0);
        transpose_tile(dst - excess / width * run_step, run_step, rows, at - excess, width);
    }
}

/* Whole source lines are used up before moving down, because rows a power of two apart evict each
 * other. For the same reason, more rows than a cache set has ways are first copied together. */
TK_INLINE void gather_tiles(tk_gather job, int64_t width, tk_prefetcher *ahead, strip_row *held) {
    const int64_t tile_rows = VEC_BYTES / width, row_bytes = job.columns * width;
    const bool is_held = tile_rows > 8;
    for (int64_t strip = 0; strip < row_bytes; strip += STRIP_BYTES) {
        const int64_t first = tk_min(strip, row_bytes - GRANULE_BYTES),
                      size = tk_min(STRIP_BYTES, row_bytes - first);
        const char *src = job.src + first;
        char *runs = job.dst + first / width * job.run_step;
        for (int64_t r = 0; r < job.rows; r += tile_rows) {
            const int64_t row = tk_min(r, job.rows - tile_rows);
            const char *rows[VEC_BYTES];
            tk_prefetch(ahead, tile_rows * size / 2);
            for (int64_t i = 0; i < tile_rows && is_held; i++)
                copy_short(held[i], src + job.row_offsets[row + i], size);
            TK_UNROLL
            for (int64_t i = 0; i < tile_rows; i++)
                rows[i] = is_held ? held[i] : src + job.row_offsets[row + i];
            transpose_across(runs + row * width, job.run_step, rows, size, width);
        }
    }
}

/* An element of at most two constant pieces, which overlap if need be. */
TK_INLINE void copy_element(char *dst, const char *src, int64_t width, int64_t piece) {
    memcpy(dst, src, (size_t)piece);
    if (width > piece)
        memcpy(dst + width - piece, src + width - piece, (size_t)piece);
}

/* The inner loop takes the longer side. */
TK_INLINE void gather_elements(tk_gather job, int64_t width, int64_t piece, tk_prefetcher *ahead) {
    if (job.columns > job.rows) {
        for (int64_t row = 0; row < job.rows; row++) {
            const char *src = job.src + job.row_offsets[row];
            tk_prefetch(ahead, job.columns * width / 2);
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
        tk_prefetch(ahead, job.rows * width / 2);
        TK_UNROLL_BY_4
        for (int64_t row = 0; row < job.rows; row++)
            copy_element(run + row * width, src + job.row_offsets[row], width, piece);
    }
}

static void gather_runs(tk_gather job, tk_prefetcher *ahead) {
    for (int64_t column = 0; column < job.columns; column++) {
        for (int64_t row = 0; row < job.rows; row++) {
            copy_short(job.dst + column * job.run_step + row * job.width,
                       job.src + column * job.column_step + job.row_offsets[row], job.width);
            tk_prefetch(ahead, job.width / 2);
        }
    }
}

static void gather_odd_width(const tk_gather *job, tk_prefetcher *ahead) {
    if (job->width < 4)
        gather_elements(*job, 3, 2, ahead);
    else if (job->width < 8)
        gather_elements(*job, job->width, 4, ahead);
    else if (job->width < 16)
        gather_elements(*job, job->width, 8, ahead);
    else if (job->width <= 32)
        gather_elements(*job, job->width, 16, ahead);
    else
        gather_runs(*job, ahead);
}

TK_INLINE void gather_as(const tk_gather *job, int64_t width, tk_prefetcher *ahead,
                         strip_row *held) {
    if (job->column_step == width && job->columns * width >= GRANULE_BYTES &&
        job->rows * width >= VEC_BYTES)
        gather_tiles(*job, width, ahead, held);
    else
        gather_elements(*job, width, width, ahead);
}

static void gather(const tk_gather *job, tk_prefetcher *ahead) {
    _Alignas(TK_CACHE_LINE) strip_row held[VEC_BYTES];
    switch (job->width) {
    case 1: gather_as(job, 1, ahead, held); break;
    case 2: gather_as(job, 2, ahead, held); break;
    case 4: gather_as(job, 4, ahead, held); break;
    case 8: gather_as(job, 8, ahead, held); break;
    case 16: gather_as(job, 16, ahead, held); break;
    default: gather_odd_width(job, ahead);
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
    .interleave = interleave,
    .deinterleave = deinterleave,
    .shuffle = VEC_HAS_LOOKUP ? shuffle : NULL,
    .copy_strided = copy_strided,
    .stream = stream,
    .fence = fence,
};

/* The kernels under a plane's move: runs, a transposing gather, and pictures. */
#include "simd/copy/bytes.h"

/* Planes are often narrower than a vector of AVX-512, so that ISA keeps the kernels of AVX2. */
#ifndef TK_FOR_AVX512

/* ---- Single elements and runs ---- */

/* The first granule is at `first`, and any second `step` bytes on. */
TK_INLINE bytes load_granules(const char *first, int64_t step) {
    const char *from[VEC_GRANULES];
    TK_UNROLL
    for (int64_t i = 0; i < VEC_GRANULES; i++)
        from[i] = first + i * step;
    return bytes_load_granules(from, 0);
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
    return bytes_lookup(load_granules(end - GRANULE_BYTES, -GRANULE_BYTES),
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
    } else if (VEC_HAS_LOOKUP && writes_vectors && src_step == -width) {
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

/* Streaming part of a line costs far more than reading it, so the ends use ordinary stores. */
static void stream(char *dst, const char *src, int64_t size) {
    int64_t done = tk_min(tk_gap_to_alignment(dst, TK_CACHE_LINE), size);
    copy_short(dst, src, done);
    for (; done + TK_CACHE_LINE <= size; done += TK_CACHE_LINE)
        stream_line(dst + done, src + done);
    copy_short(dst + done, src + done, size - done);
}

static void fence(void) {
    bytes_fence();
}

/* ---- Grids ---- */

/* A vector of elements that lie `step` bytes apart. */
TK_INLINE bytes load_elements(const char *first, int64_t step, int64_t width) {
    typedef uint32_t four_words __attribute__((vector_size(GRANULE_BYTES)));
    typedef uint64_t two_words __attribute__((vector_size(GRANULE_BYTES)));
    if (width == GRANULE_BYTES)
        return load_granules(first, step);
    granule granules[VEC_GRANULES];
    TK_UNROLL
    for (int64_t g = 0; g < VEC_GRANULES; g++) {
        uint64_t e[4] = {0};
        TK_UNROLL
        for (int64_t i = 0; i < GRANULE_BYTES / width; i++, first += step)
            memcpy(&e[i], first, (size_t)width);
        granules[g] = width == 8 ? (granule)(two_words){e[0], e[1]}
                                 : (granule)(four_words){(uint32_t)e[0], (uint32_t)e[1],
                                                         (uint32_t)e[2], (uint32_t)e[3]};
    }
    return load_granules((const char *)granules, GRANULE_BYTES);
}

/* Adjacent elements are stored as whole vectors, and a last one slides back. That takes fewer
 * stores. It also lets a kernel load them at once, since a load that spans several recent stores
 * must wait until they have all reached the cache. */
TK_INLINE void copy_grid_as(tk_grid grid, char *dst, const char *src, int64_t width) {
    const int64_t lanes = VEC_BYTES / width, last = grid.columns - lanes;
    const bool stores_vectors = grid.dst_step == width && last >= 0;
    for (int64_t row = 0; row < grid.rows; row++) {
        char *to = dst + row * grid.dst_row_step;
        const char *from = src + row * grid.src_row_step;
        if (stores_vectors) {
            for (int64_t i = 0; i < last; i += lanes)
                bytes_store(to + i * width,
                            load_elements(from + i * grid.src_step, grid.src_step, width));
            bytes_store(to + last * width,
                        load_elements(from + last * grid.src_step, grid.src_step, width));
        } else {
            for (int64_t i = 0; i < grid.columns; i++)
                memcpy(to + i * grid.dst_step, from + i * grid.src_step, (size_t)width);
        }
    }
}

static void copy_grid_of_4(const tk_grid *grid, char *dst, const char *src) {
    copy_grid_as(*grid, dst, src, 4);
}

static void copy_grid_of_8(const tk_grid *grid, char *dst, const char *src) {
    copy_grid_as(*grid, dst, src, 8);
}

static void copy_grid_of_16(const tk_grid *grid, char *dst, const char *src) {
    copy_grid_as(*grid, dst, src, 16);
}

/* ---- Gathering ---- */

/* A band is one line of each row, or one granule. Lines are used up before moving down, because
 * rows a power of two apart evict each other. For the same reason, more rows than a cache set has
 * ways are first copied together. A last, partial tile slides back over its neighbour. */
TK_INLINE void gather_band(const tk_gather *job, int64_t first, int64_t size, int64_t width) {
    const int64_t tile_rows = VEC_BYTES / width;
    const bool copies_rows = tile_rows > 8 && size > GRANULE_BYTES;
    _Alignas(TK_CACHE_LINE) char copies[VEC_BYTES * TK_CACHE_LINE];
    for (int64_t r = 0; r < job->rows; r += tile_rows) {
        const int64_t row = tk_min(r, job->rows - tile_rows);
        ptrdiff_t rows[VEC_BYTES];
        TK_UNROLL
        for (int64_t i = 0; i < tile_rows; i++) {
            rows[i] = copies_rows ? (ptrdiff_t)i * TK_CACHE_LINE : job->row_offsets[row + i];
            if (copies_rows)
                copy_short(copies + rows[i], job->src + first + job->row_offsets[row + i], size);
        }
        char *dst = job->dst + first / width * job->run_step + row * width;
        for (int64_t at = 0; at < size; at += GRANULE_BYTES) {
            bytes tile[GRANULE_BYTES];
            load_transposed(tile, (copies_rows ? copies : job->src + first) + at, rows, width);
            TK_UNROLL
            for (int64_t i = 0; i < GRANULE_BYTES / width; i++)
                bytes_store(dst + (at / width + i) * job->run_step, tile[i]);
        }
    }
}

TK_INLINE void gather_tiles(tk_gather job, int64_t width) {
    const int64_t row_bytes = job.columns * width;
    int64_t at = 0;
    for (; at + TK_CACHE_LINE <= row_bytes; at += TK_CACHE_LINE)
        gather_band(&job, at, TK_CACHE_LINE, width);
    for (; at < row_bytes; at += GRANULE_BYTES)
        gather_band(&job, tk_min(at, row_bytes - GRANULE_BYTES), GRANULE_BYTES, width);
}

/* An element of at most two constant pieces, which overlap if need be. */
TK_INLINE void copy_element(char *dst, const char *src, int64_t width, int64_t piece) {
    memcpy(dst, src, (size_t)piece);
    if (width > piece)
        memcpy(dst + width - piece, src + width - piece, (size_t)piece);
}

/* The inner loop takes the longer side. */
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

static void gather_wide(tk_gather job) {
    for (int64_t column = 0; column < job.columns; column++)
        for (int64_t row = 0; row < job.rows; row++)
            copy_short(job.dst + column * job.run_step + row * job.width,
                       job.src + column * job.column_step + job.row_offsets[row], job.width);
}

static void gather(const tk_gather *job) {
    const bool has_tiles = job->column_step == job->width &&
                           job->columns * job->width >= GRANULE_BYTES &&
                           job->rows * job->width >= VEC_BYTES;
    switch (has_tiles ? job->width : 0) {
    case 1: gather_tiles(*job, 1); break;
    case 2: gather_tiles(*job, 2); break;
    case 4: gather_tiles(*job, 4); break;
    case 8: gather_tiles(*job, 8); break;
    case 16: gather_tiles(*job, 16); break;
    default:
        if (job->width < TK_CACHE_LINE)
            gather_narrow(job);
        else
            gather_wide(*job);
    }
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
            const bytes packed = load_granules(src + i * channels, GRANULE_PIXELS * channels);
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

const tk_move_kernels TK_BYTE_TABLE(move) = {
    .gather = gather,
    .convert_picture = VEC_HAS_LOOKUP ? convert_picture : NULL,
    .copy_strided = copy_strided,
    .copy_grid = {copy_grid_of_4, copy_grid_of_8, copy_grid_of_16},
    .stream = stream,
    .fence = fence,
};

#endif

/* The transposing gather; see tk_gather. */
#ifndef TK_SIMD_COPY_GATHER_H
#define TK_SIMD_COPY_GATHER_H

#include "simd/copy/bytes.h"

/* A strip is one line of each row, or one granule. Lines are used up before moving down, because
 * rows a power of two apart evict each other. For the same reason, more rows than a cache set has
 * ways are first copied together. A last, partial tile slides back over its neighbour. */
TK_INLINE void gather_strip(const tk_gather *job, int64_t first, int64_t size, int64_t width) {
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
        gather_strip(&job, at, TK_CACHE_LINE, width);
    for (; at < row_bytes; at += GRANULE_BYTES)
        gather_strip(&job, tk_min(at, row_bytes - GRANULE_BYTES), GRANULE_BYTES, width);
}

/* An element of at most two constant pieces, which overlap if need be. */
TK_INLINE void copy_element(char *dst, const char *src, int64_t width, int64_t piece) {
    copy_piece(dst, src, piece);
    if (width > piece)
        copy_piece(dst + width - piece, src + width - piece, piece);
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

#endif

/* The kernels under a plane's move. Those for one run of elements are here. */
#include "simd/simd.h"

/* Planes are often narrower than a vector of AVX-512, so that ISA keeps the kernels of AVX2. */
#ifndef TK_FOR_AVX512
#include "simd/copy/gather.h"
#include "simd/copy/grids.h"
#include "simd/copy/pictures.h"

/* A run is at least one vector long here and in reverse_run. Its last vector *slides back*: it ends
 * with the run, and overlaps the one before it. */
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

const tk_move_kernels TK_BYTE_TABLE(move) = {
    .gather = gather,
    .convert_picture = VEC_HAS_LOOKUP ? convert_picture : NULL,
    .copy_strided = copy_strided,
    .copy_grid = {copy_grid_of_4, copy_grid_of_8, copy_grid_of_16},
    .stream = stream,
    .fence = fence,
};

#endif

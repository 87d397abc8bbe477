/* What the templates that move bytes share. */
#ifndef TK_SIMD_COPY_BYTES_H
#define TK_SIMD_COPY_BYTES_H

#include "simd/vec/vec.h"

/* Copies a constant number of bytes, which is a power of two. Whole vectors are not left to memcpy,
 * which gcc splits into halves on AVX2. */
TK_INLINE void copy_piece(char *dst, const char *src, int64_t piece) {
    if (piece < VEC_BYTES) {
        memcpy(dst, src, (size_t)piece);
        return;
    }
    TK_UNROLL
    for (int64_t at = 0; at < piece; at += VEC_BYTES)
        bytes_store(dst + at, bytes_load(src + at));
}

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

TK_INLINE void stream_line(char *dst, const char *src) {
    TK_UNROLL
    for (int64_t i = 0; i < TK_CACHE_LINE; i += VEC_BYTES)
        bytes_stream(dst + i, bytes_load(src + i));
}

/* Loads a vector whose granules lie `step` bytes apart. */
TK_INLINE bytes load_granules(const char *first, int64_t step) {
    const char *from[VEC_GRANULES];
    TK_UNROLL
    for (int64_t i = 0; i < VEC_GRANULES; i++)
        from[i] = first + i * step;
    return bytes_load_granules(from, 0);
}

/* Within each granule, interleaves the elements of `count` vectors, which is a power of two:
 * element 0 of each comes first, then element 1 of each, and so on. Each round zips the first half
 * of the vectors with the second. If a granule holds `count` elements, that transposes a square. */
TK_INLINE void zip_vectors(bytes *v, int64_t count, int64_t width) {
    bytes zipped[GRANULE_BYTES];
    TK_UNROLL
    for (int round = __builtin_ctz((unsigned)count); round > 0; round--) {
        TK_UNROLL
        for (int64_t i = 0; i < count / 2; i++) {
            zipped[2 * i] = bytes_zip_low(v[i], v[i + count / 2], width);
            zipped[2 * i + 1] = bytes_zip_high(v[i], v[i + count / 2], width);
        }
        TK_UNROLL
        for (int64_t i = 0; i < count; i++)
            v[i] = zipped[i];
    }
}

/* Loads a tile that is one granule wide and one vector tall, and returns it transposed: v[c] is
 * column c. Each granule of the vectors holds one square of the tile. */
TK_INLINE void load_transposed(bytes *v, const char *first, const ptrdiff_t *rows, int64_t width) {
    const int64_t side = GRANULE_BYTES / width;
    TK_UNROLL
    for (int64_t i = 0; i < side; i++) {
        const char *from[VEC_GRANULES];
        TK_UNROLL
        for (int64_t square = 0; square < VEC_GRANULES; square++)
            from[square] = first + rows[square * side + i];
        v[i] = bytes_load_granules(from, 0);
    }
    zip_vectors(v, side, width);
}

#endif

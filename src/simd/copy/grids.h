/* Copies of a small grid of elements at any steps; see tk_grid. */
#ifndef TK_SIMD_COPY_GRIDS_H
#define TK_SIMD_COPY_GRIDS_H

#include "simd/copy/bytes.h"

TK_INLINE uint32_t load_word(const char *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

TK_INLINE uint64_t load_long_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* A granule of elements of 4 or 8 bytes that lie `step` bytes apart. Each is loaded into a variable
 * of its own width. Given an array of wider ones, gcc goes through the stack, which stalls. */
TK_INLINE granule load_granule_of_elements(const char *first, int64_t step, int64_t width) {
    typedef uint32_t four_words __attribute__((vector_size(GRANULE_BYTES)));
    typedef uint64_t two_words __attribute__((vector_size(GRANULE_BYTES)));
    if (width == 8)
        return (granule)(two_words){load_long_word(first), load_long_word(first + step)};
    return (granule)(four_words){load_word(first), load_word(first + step),
                                 load_word(first + 2 * step), load_word(first + 3 * step)};
}

/* A vector of elements that lie `step` bytes apart. */
TK_INLINE bytes load_elements(const char *first, int64_t step, int64_t width) {
    if (width == GRANULE_BYTES)
        return load_granules(first, step);
    const int64_t granule_step = GRANULE_BYTES / width * step;
    granule granules[VEC_GRANULES];
    TK_UNROLL
    for (int64_t g = 0; g < VEC_GRANULES; g++)
        granules[g] = load_granule_of_elements(first + g * granule_step, step, width);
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

#endif

/* Copies of a small grid of elements at any steps; see tk_grid. */
#ifndef TK_SIMD_COPY_GRIDS_H
#define TK_SIMD_COPY_GRIDS_H

#include "simd/copy/bytes.h"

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

#endif

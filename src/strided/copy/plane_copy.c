/* Chooses the kernel that copies a plane without converting it. */
#include "os/caches.h"
#include "strided/copy/plane_move.h"

enum {
    MAX_STRIP = 64,        /* rows of a transposition that one call of the kernel takes */
    PREFETCHED_STRIP = 16, /* the same while the next strip is fetched; doubled for bytes */
    FAR_STEP = TK_KIB,     /* rows this far apart are not fetched by the hardware */
    INLINE_RUN_BYTES = 8 * TK_CACHE_LINE /* above this memcpy is the faster copy */
};

static void copy_runs(const tk_move_kernels *kernels, const tk_plane_move *m, int64_t run_bytes) {
    if (run_bytes <= INLINE_RUN_BYTES) {
        kernels->copy_strided(m->dst.first, m->dst.row_step, m->src.first, m->src.row_step, m->rows,
                              run_bytes);
        return;
    }
    for (int64_t row = 0; row < m->rows; row++)
        memcpy(m->dst.first + row * m->dst.row_step, m->src.first + row * m->src.row_step,
               (size_t)run_bytes);
}

static void copy_elements(const tk_move_kernels *kernels, tk_plane_move m, int64_t width) {
    if (m.columns < TK_SHORT_RUN && m.rows > m.columns)
        m = tk_swapped(m);
    for (int64_t row = 0; row < m.rows; row++)
        kernels->copy_strided(m.dst.first + row * m.dst.row_step, m.dst.step,
                              m.src.first + row * m.src.row_step, m.src.step, m.columns, width);
}

static void list_multiples(ptrdiff_t *multiples, int64_t count, int64_t step) {
    for (int64_t i = 0; i < count; i++)
        multiples[i] = (ptrdiff_t)(i * step);
}

/* The plane is cut across its longer side into strips. Along that side, src or dst is a stack of
 * short rows; if they are far apart, the next strip of them is fetched meanwhile. */
static void transpose(const tk_move_kernels *kernels, const tk_plane_move *m, int64_t width) {
    const bool cuts_src = m->columns >= m->rows || m->columns > MAX_STRIP;
    const int64_t length = cuts_src ? m->columns : m->rows,
                  breadth = cuts_src ? m->rows : m->columns;
    const int64_t far_step = cuts_src ? m->src.step : m->dst.row_step;
    const char *far_first = cuts_src ? m->src.first : m->dst.first;
    const bool prefetches = tk_abs(far_step) >= FAR_STEP && m->src.row_step == width;
    int64_t strip = cuts_src ? MAX_STRIP : length;
    if (prefetches)
        strip = width == 1 ? 2 * PREFETCHED_STRIP : PREFETCHED_STRIP;
    ptrdiff_t src_offsets[MAX_STRIP];
    list_multiples(src_offsets, tk_min(cuts_src ? strip : MAX_STRIP, m->columns), m->src.step);

    for (int64_t done = 0; done < length; done += strip) {
        const int64_t taken = tk_min(strip, length - done), left = length - done - taken;
        if (prefetches) {
            for (int64_t i = 0; i < tk_min(strip, left); i++)
                tk_prefetch(far_first + (done + taken + i) * far_step, breadth * width);
        }
        const int64_t row = cuts_src ? 0 : done, column = cuts_src ? done : 0;
        const tk_gather job = {
            .dst = tk_plane_at(m->dst, row, column).first,
            .run_step = m->dst.row_step,
            .src = tk_plane_at(m->src, row, column).first,
            .row_offsets = src_offsets,
            .column_step = m->src.row_step,
            .rows = cuts_src ? taken : breadth,
            .columns = cuts_src ? breadth : taken,
            .width = width,
        };
        kernels->gather(&job);
    }
}

void tk_copy_plane(const tk_simd *simd, const tk_plane_move *given) {
    const tk_plane_move m = *given;
    const tk_move_kernels *kernels = simd->move;
    const int64_t width = tk_width(m.dst.dtype);
    const bool writes_runs = m.dst.step == width, reads_columns = m.src.row_step == width;
    const int64_t dst_channels = tk_channels_in(m.dst.row_step, width),
                  src_channels = tk_channels_in(m.src.step, width);

    if (writes_runs && m.src.step == width)
        copy_runs(kernels, &m, m.columns * width);
    else if (writes_runs && reads_columns && m.columns == dst_channels && m.rows >= TK_SHORT_RUN)
        tk_interleave(simd, &(tk_channels){.packed = m.dst.first,
                                           .planes = m.src.first,
                                           .plane_step = m.src.step,
                                           .count = m.rows,
                                           .width = width,
                                           .channels = dst_channels,
                                           .wanted = 0});
    else if (writes_runs && (reads_columns || m.rows == 1) && m.rows <= src_channels &&
             m.columns >= TK_SHORT_RUN)
        tk_deinterleave(simd, &(tk_channels){.packed = m.src.first,
                                             .planes = m.dst.first,
                                             .plane_step = m.dst.row_step,
                                             .count = m.columns,
                                             .width = width,
                                             .channels = src_channels,
                                             .wanted = m.rows});
    else if (writes_runs && m.rows >= TK_NARROWEST_TRANSPOSE && m.src.row_step != 0 &&
             tk_abs(m.src.row_step) < tk_abs(m.src.step))
        transpose(kernels, &m, width);
    else
        copy_elements(kernels, m, width);
}

/* Moves a plane. A move that converts or streams goes through small buffers, a piece at a time. */
#include "strided/copy/plane.h"

#include "strided/copy/convert.h"
#include "strided/copy/plane_move.h"

enum {
    BUFFER_BYTES = 8 * TK_KIB,
    STREAMING_RUN_BYTES = 4 * TK_CACHE_LINE /* shorter runs have too few whole cache lines */
};

static void copy_plane(const tk_simd *simd, tk_plane_move m) {
    m = tk_normalised(m);
    tk_copy_plane(simd, &m);
}

static bool has_long_runs(const tk_plane *plane, const tk_plane_move *m) {
    const int64_t width = tk_width(plane->dtype);
    return plane->step == width && (m->columns >= TK_CONVERSION_STEP || m->rows == 1 ||
                                    plane->row_step == m->columns * width);
}

/* Converts a move whose two sides both have adjacent elements along a row. */
static void convert_rows(const tk_simd *simd, tk_plane_move m) {
    m = tk_joined(m);
    for (int64_t row = 0; row < m.rows; row++)
        tk_convert(simd, m.dst.first + row * m.dst.row_step, m.dst.dtype,
                   m.src.first + row * m.src.row_step, m.src.dtype, m.columns);
}

static void stream_rows(const tk_move_kernels *kernels, tk_plane_move m) {
    m = tk_joined(m);
    for (int64_t row = 0; row < m.rows; row++)
        kernels->stream(m.dst.first + row * m.dst.row_step, m.src.first + row * m.src.row_step,
                        m.columns * m.dst.step);
}

static void move_piece(const tk_simd *simd, tk_plane_move m, bool streams) {
    _Alignas(TK_CACHE_LINE) char gathered[BUFFER_BYTES + TK_CACHE_LINE];
    char *converted = gathered + tk_aligned_size(m.rows * m.columns * tk_width(m.src.dtype));
    const tk_plane_move across = tk_swapped(m);
    /* Narrower elements are cheaper to rearrange. */
    if (tk_width(m.dst.dtype) < tk_width(m.src.dtype) && !has_long_runs(&m.src, &m) &&
        has_long_runs(&across.src, &across)) {
        const tk_plane dense = tk_dense_plane(converted, m.dst.dtype, across.columns);
        convert_rows(simd, (tk_plane_move){dense, across.src, across.rows, across.columns});
        m.src = (tk_plane){converted, dense.step, dense.row_step, dense.dtype};
    }
    const bool converts = m.dst.dtype != m.src.dtype;
    if (!converts && !streams) {
        copy_plane(simd, m);
        return;
    }
    if (!has_long_runs(&m.src, &m)) {
        const tk_plane dense = tk_dense_plane(gathered, m.src.dtype, m.columns);
        copy_plane(simd, (tk_plane_move){dense, m.src, m.rows, m.columns});
        m.src = dense;
    }
    if (converts && !streams && has_long_runs(&m.dst, &m)) {
        convert_rows(simd, m);
        return;
    }
    if (converts) {
        const tk_plane dense = tk_dense_plane(converted, m.dst.dtype, m.columns);
        convert_rows(simd, (tk_plane_move){dense, m.src, m.rows, m.columns});
        m.src = dense;
    }
    if (streams)
        stream_rows(simd->move, m);
    else
        copy_plane(simd, m);
}

/* The number of units of `unit` bytes, at most `limit`, that ends nearest below the limit on a
 * cache line: a piece cut there shares no cache line with the next. */
static int64_t units_to_boundary(const char *start, int64_t unit, int64_t limit) {
    const int64_t fewest = tk_max(limit - TK_CACHE_LINE, limit / 2);
    for (int64_t units = limit; units > fewest; units--)
        if (((uintptr_t)start + (uintptr_t)(units * unit)) % TK_CACHE_LINE == 0)
            return units;
    return limit;
}

static int64_t in_whole_steps(int64_t count) {
    return count < TK_CONVERSION_STEP ? count : count - count % TK_CONVERSION_STEP;
}

static void move_in_pieces(const tk_simd *simd, const tk_plane_move *m, bool streams) {
    const int64_t src_width = tk_width(m->src.dtype);
    const int64_t capacity =
        BUFFER_BYTES / (src_width + (m->dst.dtype != m->src.dtype ? tk_width(m->dst.dtype) : 0));
    /* A source that runs down the columns is read a whole cache line at a time. */
    const bool is_transposed =
        m->src.row_step != 0 && tk_abs(m->src.row_step) < tk_abs(m->src.step);
    const int64_t min_rows = is_transposed ? tk_min(m->rows, TK_CACHE_LINE / src_width) : 1;
    const int64_t max_columns = tk_min(m->columns, in_whole_steps(capacity / min_rows)),
                  max_rows = in_whole_steps(capacity / max_columns);

    for (int64_t row = 0, rows = 0; row < m->rows; row += rows) {
        rows = tk_min(max_rows, m->rows - row);
        if (streams && row + rows < m->rows && max_columns == m->columns)
            rows = units_to_boundary(tk_plane_at(m->dst, row, 0).first, m->dst.row_step, rows);
        for (int64_t column = 0, columns = 0; column < m->columns; column += columns) {
            const tk_plane dst = tk_plane_at(m->dst, row, column);
            columns = tk_min(max_columns, m->columns - column);
            if (streams && column + columns < m->columns)
                columns = units_to_boundary(dst.first, dst.step, columns);
            move_piece(simd, (tk_plane_move){dst, tk_plane_at(m->src, row, column), rows, columns},
                       streams);
        }
    }
}

/* A source that is constant along its rows has each value converted only once. */
static void convert_and_repeat(const tk_simd *simd, const tk_plane_move *m, bool streams) {
    _Alignas(TK_CACHE_LINE) char values[TK_KIB];
    const int64_t width = tk_width(m->dst.dtype), most = TK_KIB / width;
    for (int64_t row = 0; row < m->rows; row += most) {
        const int64_t rows = tk_min(most, m->rows - row);
        const tk_plane column = {values, width, 0, m->dst.dtype};
        tk_move_plane(simd, column, tk_plane_at(m->src, row, 0), rows, 1, false);
        tk_move_plane(simd, tk_plane_at(m->dst, row, 0), column, rows, m->columns, streams);
    }
}

/* A source that has only one row has that converted once, and then copied to the other rows. */
static void convert_and_copy_down(const tk_simd *simd, const tk_plane_move *m, bool streams) {
    const tk_plane first_row = {m->dst.first, 0, m->dst.step, m->dst.dtype};
    tk_move_plane(simd, m->dst, m->src, 1, m->columns, false);
    tk_move_plane(simd, tk_plane_at(m->dst, 1, 0), first_row, m->rows - 1, m->columns, streams);
}

/* Pixels of bytes and planes of floats are converted in one pass. Returns what is left to do. */
static tk_plane_move convert_picture(const tk_move_kernels *kernels, tk_plane_move m,
                                     bool streams) {
    const bool to_planes = m.src.dtype == TENSORK_UINT8;
    if (!to_planes)
        m = tk_swapped(m);
    const tk_plane *packed = to_planes ? &m.src : &m.dst, *planes = to_planes ? &m.dst : &m.src;
    if (kernels->convert_picture && packed->dtype == TENSORK_UINT8 &&
        planes->dtype == TENSORK_FLOAT32 && planes->step == sizeof(float) &&
        packed->row_step == 1 && tk_channels_in(packed->step, 1) == m.rows &&
        m.columns >= 2 * TK_SHORT_RUN) {
        const int64_t done = kernels->convert_picture(&(tk_picture){.packed = packed->first,
                                                                    .planes = planes->first,
                                                                    .plane_step = planes->row_step,
                                                                    .count = m.columns,
                                                                    .channels = m.rows,
                                                                    .to_planes = to_planes,
                                                                    .streams = streams});
        m = (tk_plane_move){tk_plane_at(m.dst, 0, done), tk_plane_at(m.src, 0, done), m.rows,
                            m.columns - done};
    }
    return to_planes ? m : tk_swapped(m);
}

void tk_move_plane(const tk_simd *simd, tk_plane dst, tk_plane src, int64_t rows, int64_t columns,
                   bool streams) {
    const bool converts = dst.dtype != src.dtype;
    tk_plane_move m = tk_normalised((tk_plane_move){dst, src, rows, columns});
    if (converts)
        m = convert_picture(simd->move, m, streams);
    const int64_t width = tk_width(dst.dtype), run_bytes = m.columns * width;
    streams = streams && m.dst.step == width &&
              (run_bytes >= STREAMING_RUN_BYTES || m.dst.row_step == run_bytes);

    if (!converts && !streams)
        tk_copy_plane(simd, &m);
    else if (converts && m.src.step == 0 && m.columns > 1 && (m.rows == 1 || m.src.row_step != 0))
        convert_and_repeat(simd, &m, streams);
    else if (converts && m.src.row_step == 0 && m.rows > 1)
        convert_and_copy_down(simd, &m, streams);
    else if (!converts && m.src.step == width && run_bytes >= BUFFER_BYTES / 2)
        stream_rows(simd->move, m);
    else if (!streams && has_long_runs(&m.dst, &m) && has_long_runs(&m.src, &m) &&
             (m.columns >= TK_CONVERSION_STEP || m.rows == 1))
        convert_rows(simd, m);
    else
        move_in_pieces(simd, &m, streams);
}

void tk_move_nest(const tk_simd *simd, tk_nest_side dst, tk_nest_side src, tk_nest *box,
                  bool streams) {
    tk_nest_choose_plane(box);
    tk_cursor outer;
    tk_cursor_start(&outer, box, 2, 0);
    do
        tk_move_plane(simd, tk_plane_of(box, TK_DST, dst.first + outer.offset[TK_DST], dst.dtype),
                      tk_plane_of(box, TK_SRC, src.first + outer.offset[TK_SRC], src.dtype),
                      box->axes[1].length, box->axes[0].length, streams);
    while (tk_cursor_next(&outer));
}

#include "fft/staging.h"

#include "strided/copy/plane.h"

/* For a tile of up to this many elements, working out a general move takes longer than its
 * transposing in registers saves. */
enum { SMALL_TILE_ELEMENTS = 128 };

/* This function and the next describe a tile of lines as a plane, in which each row is a line. */
static tk_plane plane_in_array(const tk_pass_side *side, const char *first) {
    return (tk_plane){(char *)first, side->line_step, side->step, side->dtype};
}

static tk_plane plane_in_tile(const tk_pass_side *side, bool is_rows, const char *first) {
    const int64_t width = tk_width(side->dft_dtype);
    const tensork_dtype dtype =
        tk_is_complex(side->dtype) ? side->dft_dtype : tk_part_dtype(side->dft_dtype);
    return is_rows ? (tk_plane){(char *)first, side->pitch, width, dtype}
                   : (tk_plane){(char *)first, width, side->pitch, dtype};
}

/* The grid's rows run along the axis on which the target's elements are nearest each other. */
static void plan_grid(const tk_simd *simd, tk_pass_side *side, tk_plane dst, tk_plane src,
                      int64_t lines) {
    const int64_t width = tk_width(side->dtype);
    side->has_line_rows = lines == 1 || tk_abs(dst.step) < tk_abs(dst.row_step);
    side->grid = side->has_line_rows ? (tk_grid){.rows = lines,
                                                 .columns = side->length,
                                                 .dst_row_step = dst.row_step,
                                                 .dst_step = dst.step,
                                                 .src_row_step = src.row_step,
                                                 .src_step = src.step}
                                     : (tk_grid){.rows = side->length,
                                                 .columns = lines,
                                                 .dst_row_step = dst.step,
                                                 .dst_step = dst.row_step,
                                                 .src_row_step = src.step,
                                                 .src_step = src.row_step};
    /* A general move has better ways for whole runs, for a few channels and for transpositions.
     * The widest elements gain only from its order, which keeps rows from evicting each other. */
    const tk_grid *g = &side->grid;
    const bool is_transposition =
        g->dst_step == width && tk_abs(g->src_row_step) < tk_abs(g->src_step);
    const bool suits_move =
        g->columns <= TK_MAX_CHANNELS || tk_abs(g->src_step) <= TK_MAX_CHANNELS * width
            ? g->dst_step == width
            : is_transposition && (width < TK_GRANULE_BYTES || g->src_step % TK_KIB == 0);
    if (!suits_move || lines * side->length <= SMALL_TILE_ELEMENTS)
        side->copy_grid = simd->move->copy_grid[width / 8];
}

void tk_plan_staging(const tk_simd *simd, tk_pass_side *side, bool is_source, bool is_rows,
                     int64_t tile_pitch, int64_t lines) {
    const bool is_plain_copy = tk_is_as_dft_has_it(side);
    side->is_staged =
        !is_plain_copy || (is_rows ? side->step : side->line_step) != tk_width(side->dtype);
    if (!side->is_staged) {
        side->pitch = is_rows ? side->line_step : side->step;
        return;
    }
    side->pitch = tile_pitch;
    const tk_plane array = plane_in_array(side, NULL), tile = plane_in_tile(side, is_rows, NULL);
    if (is_plain_copy)
        plan_grid(simd, side, is_source ? tile : array, is_source ? array : tile, lines);
}

void tk_move_to_tile(const tk_simd *simd, const tk_pass_side *side, bool is_rows, char *tile,
                     const char *array, int64_t lines) {
    const tk_plane plane = plane_in_tile(side, is_rows, tile);
    tk_move_plane(simd, plane, plane_in_array(side, array), lines, side->length, false);
    const int64_t padding_bytes = (side->dft_length - side->length) * plane.step;
    if (padding_bytes == 0)
        return;
    /* The padding of columns is whole rows of the tile, which one call clears. */
    for (int64_t line = 0; line < (is_rows ? lines : 1); line++)
        memset(tk_plane_at(plane, line, side->length).first, 0, (size_t)padding_bytes);
}

void tk_move_from_tile(const tk_simd *simd, const tk_pass_side *side, bool is_rows, char *array,
                       const char *tile, int64_t lines) {
    tk_move_plane(simd, plane_in_array(side, array), plane_in_tile(side, is_rows, tile), lines,
                  side->length, false);
}

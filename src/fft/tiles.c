#include "fft/tiles.h"

enum {
    SMALL_TILE_BYTES = 16 * TK_KIB,  /* a tile of this size stays in the first-level cache */
    LARGE_TILE_BYTES = 512 * TK_KIB, /* and one of this size in the second-level cache */
    SHORTEST_RUN = 2 * TK_CACHE_LINE,
    GOOD_RUN = 4 * TK_CACHE_LINE /* memory delivers shorter runs slowly */
};

tk_tiles tk_tiles_of_columns(const tk_dft *dft, int64_t columns) {
    assert(columns >= dft->group);
    const int64_t run = tk_max(SMALL_TILE_BYTES / dft->length,
                               tk_clamp(LARGE_TILE_BYTES / dft->length, SHORTEST_RUN, GOOD_RUN));
    const int64_t point_bytes = dft->form == TK_REAL_COLUMNS ? dft->width / 2 : dft->width;
    const int64_t lines = run / SHORTEST_RUN * SHORTEST_RUN / point_bytes;
    return (tk_tiles){.count = (columns - dft->group) / lines + 1,
                      .lines = lines,
                      .most_lines = tk_min(lines + dft->group - 1, columns),
                      .all_lines = columns};
}

static int64_t spare_bytes(const tk_dft *dft) {
    return tk_aligned_size(dft->length * dft->group * dft->width);
}

int64_t tk_tile_bytes(const tk_dft *dft, const tk_tiles *tiles) {
    return spare_bytes(dft) + tk_dft_bytes(dft, tk_min(tiles->lines, tiles->all_lines), 1);
}

/* The last group slides back over its neighbour. In place, it is read first and written last. */
void tk_run_tile(const tk_dft *dft, const tk_dft_job *job) {
    const int64_t spare = job->lines & (dft->group - 1);
    if (spare == 0) {
        dft->run(dft, job);
        return;
    }
    const int64_t first = job->lines - dft->group, row_bytes = dft->group * dft->width;
    const int64_t signal_width = dft->form == TK_REAL_COLUMNS ? dft->width / 2 : dft->width;
    const bool is_in_place = job->src.first == job->dst.first;
    tk_dft_job whole = *job;
    whole.lines -= spare;
    whole.memory += spare_bytes(dft);
    tk_dft_job last = whole;
    last.lines = dft->group;
    last.src.first += first * (job->to_real ? dft->width : signal_width);
    last.dst.first += first * (job->to_real ? signal_width : dft->width);
    const tk_rows target = last.dst;
    if (is_in_place)
        last.dst = (tk_rows){job->memory, row_bytes};
    dft->run(dft, &last);
    dft->run(dft, &whole);
    if (is_in_place)
        job->machine->simd->move->copy_strided(target.first, target.pitch, job->memory, row_bytes,
                                               dft->length, row_bytes);
}

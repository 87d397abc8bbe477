/* The four-step algorithm sees a row as a matrix, so that all its work is on tiles of columns,
 * which fit the cache and can be shared among threads.
 *
 *     src [height][breadth]  ->  transform the columns, apply twiddle factors, transpose  ->
 *     middle [breadth][height]  ->  transform the columns  ->  dst [breadth][height]
 *
 * A real row of odd length has real columns at first, so the middle is half as wide. */
#include "core/parallel.h"
#include "fft/methods/methods.h"
#include "fft/tiles.h"

#include <math.h>

enum { MOST_UNBALANCED = 64, SHORTEST_LENGTH = 64, HUGE_BYTES = 32 * TK_MIB };

typedef struct four_step {
    tk_dft dft;
    const tk_dft *first, *second;
    tk_tiles first_tiles, second_tiles;
    /* The twiddle factors of a column are the product of a row of each table: one for its number
     * within its tile, and one for the tile. */
    tk_rows by_column, by_tile;
    int64_t bins; /* of a first transform */
    int64_t middle_pitch, last_middle_pitch, middle_bytes, tile_bytes;
    bool looks_ahead; /* to its own next tile, since a line does not fit the cache */
} four_step;

typedef struct line_job {
    const four_step *self;
    const tk_dft_job *job;
    char *dst, *src, *middle;
    int32_t sign;
} line_job;

static bool is_real(const four_step *self) {
    return self->dft.form == TK_REAL_ROWS;
}

static char *memory_of(const line_job *line, int32_t worker) {
    return line->middle + line->self->middle_bytes + worker * line->self->dft.bytes_per_helper;
}

/* The middle is stored a tile at a time, so that it is written and read in long runs. */
static tk_rows middle_of(const line_job *line, int64_t tile) {
    const four_step *self = line->self;
    return (tk_rows){line->middle + tile * self->second->length * self->middle_pitch,
                     tile + 1 < self->second_tiles.count ? self->middle_pitch
                                                         : self->last_middle_pitch};
}

static void twist(const line_job *line, int64_t tile, tk_rows spectra, tk_lookahead *ahead) {
    const four_step *self = line->self;
    for (int64_t part = 0; part < self->second_tiles.count; part++) {
        const int64_t bin = part * self->second_tiles.lines, at = bin * self->dft.width;
        self->dft.kernels.columns->twist(&(tk_twist){
            .of = {.rows = tk_rows_from(middle_of(line, part), tile * self->first_tiles.lines),
                   .columns = tk_rows_from(spectra, bin),
                   .lines = tk_lines_in_tile(&self->first_tiles, tile),
                   .length = tk_lines_in_tile(&self->second_tiles, part),
                   .ahead = ahead},
            .common = tk_rows_from(self->by_tile, tile).first + at,
            .own = {self->by_column.first + at, self->by_column.pitch},
            .sign = line->sign});
    }
}

static void run_first_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const line_job *line = arg;
    const four_step *self = line->self;
    const int64_t width = self->dft.width, src_width = is_real(self) ? width / 2 : width;
    char *memory = memory_of(line, worker);
    tk_lookahead own = tk_idle_lookahead(),
                 *ahead = self->looks_ahead || line->job->workers > 1 ? &own : line->job->ahead;
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t column = tile * self->first_tiles.lines,
                      lines = tk_lines_in_tile(&self->first_tiles, tile);
        const tk_rows src = {line->src + column * src_width, self->second->length * src_width};
        const tk_rows spectra = {memory, tk_aligned_size(lines * width)};
        tk_dft_job step = tk_step_of(line->job, spectra, src, memory + self->tile_bytes);
        step.lines = lines;
        step.sign = line->sign;
        step.workers = 1;
        step.ahead = ahead;
        if (self->looks_ahead)
            tk_aim(ahead, tk_next_columns(src, self->first->length, lines * src_width),
                   (tk_region){(uintptr_t)tk_rows_from(middle_of(line, 0), column + lines).first,
                               self->second_tiles.count, self->second->length * self->middle_pitch,
                               lines * self->middle_pitch});
        tk_run_tile(self->first, &step);
        twist(line, tile, spectra, ahead);
    }
}

/* Stores a tile of a real line's bins. Only the left half of the matrix of bins is computed, and
 * only its top half is wanted. Bin n - k is the conjugate of bin k, so the bottom left gives the
 * top right. */
static void store_with_mirror(const four_step *self, tk_rows dst, tk_rows spectra, int64_t column,
                              int64_t lines, const tk_simd *simd) {
    const int64_t width = self->dft.width, rows = self->second->length / 2, skipped = column == 0;
    simd->move->copy_strided(dst.first + column * width, dst.pitch, spectra.first, spectra.pitch,
                             rows + 1, lines * width);
    self->dft.kernels.rows->mirror(
        (tk_rows){tk_rows_from(dst, rows).first - (column + skipped) * width, -dst.pitch},
        (tk_rows){tk_rows_from(spectra, rows + 1).first + skipped * width, spectra.pitch}, rows,
        lines - skipped);
}

static void run_second_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const line_job *line = arg;
    const four_step *self = line->self;
    const int64_t width = self->dft.width;
    const tk_rows dst = {line->dst, self->first->length * width};
    char *memory = memory_of(line, worker);
    tk_lookahead own = tk_idle_lookahead(),
                 *ahead = self->looks_ahead || line->job->workers > 1 ? &own : line->job->ahead;
    for (int64_t tile = begin; tile < end; tile++) {
        const int64_t column = tile * self->second_tiles.lines,
                      lines = tk_lines_in_tile(&self->second_tiles, tile);
        const tk_rows spectra = is_real(self) ? (tk_rows){memory, tk_aligned_size(lines * width)}
                                              : (tk_rows){dst.first + column * width, dst.pitch};
        tk_dft_job step =
            tk_step_of(line->job, spectra, middle_of(line, tile), memory + self->tile_bytes);
        step.lines = lines;
        step.sign = line->sign;
        step.scale = line->job->scale;
        step.workers = 1;
        step.ahead = ahead;
        if (self->looks_ahead)
            tk_aim(ahead,
                   (tk_region){(uintptr_t)tk_rows_from(step.src, self->second->length).first, 1, 0,
                               self->second->length * step.src.pitch},
                   tk_next_columns((tk_rows){dst.first + column * width, dst.pitch},
                                   is_real(self) ? self->second->length / 2 : self->second->length,
                                   lines * width));
        tk_run_tile(self->second, &step);
        if (is_real(self))
            store_with_mirror(self, dst, spectra, column, lines, line->job->machine->simd);
    }
}

static void run_line(line_job *line) {
    const tk_dft_job *job = line->job;
    tk_parallel_for(job->machine, job->workers, line->self->first_tiles.count, run_first_tiles,
                    line);
    tk_parallel_for(job->machine, job->workers, line->self->second_tiles.count, run_second_tiles,
                    line);
}

/* Bins become a signal by way of the Hartley transform, which is its own inverse. */
static void run(const tk_dft *dft, const tk_dft_job *job) {
    const four_step *self = (const four_step *)dft;
    const tk_row_kernels *kernels = dft->kernels.rows;
    const int64_t bins = dft->length / 2 + 1;
    char *spare = job->memory;
    char *middle = spare + (is_real(self) ? tk_aligned_size(bins * dft->width) : 0);
    for (int64_t i = 0; i < job->lines; i++) {
        char *dst = tk_rows_from(job->dst, i).first, *src = tk_rows_from(job->src, i).first;
        if (job->to_real) {
            kernels->hartley(spare, src, bins, job->sign, job->dc_nyquist_scale / job->scale);
            run_line(&(line_job){.self = self,
                                 .job = job,
                                 .dst = spare,
                                 .src = spare,
                                 .middle = middle,
                                 .sign = -1});
            kernels->hartley(dst, spare, bins, 1, 1);
            continue;
        }
        run_line(&(line_job){
            .self = self, .job = job, .dst = dst, .src = src, .middle = middle, .sign = job->sign});
        if (is_real(self))
            tk_set_first_bin(dft, dst, dst, job->dc_nyquist_scale / job->scale);
    }
}

/* ---- Planning ---- */

static tk_dft_spec first_of(tk_dft_spec spec, int64_t height) {
    return tk_part_of(spec, spec.form == TK_REAL_ROWS ? TK_REAL_COLUMNS : TK_COMPLEX_COLUMNS,
                      height);
}

static void offer(tk_planner *planner, tk_dft_spec spec, int64_t height, int64_t breadth,
                  tk_choice *best) {
    const bool has_real_rows = spec.form == TK_REAL_ROWS;
    const int64_t lanes = tk_lanes(planner, spec), bins = has_real_rows ? height / 2 + 1 : height;
    const int64_t columns_at_once = tk_points_per_vector(planner, spec);
    if (breadth < columns_at_once || bins < lanes || tk_min(height, breadth) == 1)
        return;
    const int64_t points = bins * breadth;
    /* Real rows have bins to mirror, too. */
    const double between =
        (tk_transposing_cost(planner, spec, points) +
         tk_sweep_cost(planner, spec, points, TK_TWIST) +
         (has_real_rows ? tk_sweep_cost(planner, spec, points, TK_MIRRORING) : 0)) *
        tk_waste(bins, lanes) * tk_waste(breadth, lanes);
    /* Each half reads one array and writes another. */
    const double strided = points * planner->width > TK_FIRST_LEVEL_BYTES
                               ? tk_sweep_cost(planner, spec, points, TK_STRIDED_VECTOR)
                               : 0;
    const double own = between + strided +
                       4 * tk_cache_cost(planner, spec, points, 3 * points * planner->width) +
                       tk_price(planner, spec, TK_JOB) + 4 * tk_price(planner, spec, TK_INNER_JOB);
    if (own + tk_least_butterflies_cost(planner, spec) >= best->cost)
        return;
    const double with_first =
        tk_cost_with(planner, best, own, (double)breadth * tk_waste(breadth, columns_at_once),
                     first_of(spec, height));
    tk_offer(best, height,
             tk_cost_with(planner, best, with_first, (double)bins * tk_waste(bins, lanes),
                          tk_part_of(spec, TK_COMPLEX_COLUMNS, breadth)));
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length;
    if (n < SHORTEST_LENGTH || !tk_is_rows(spec.form) || (spec.form == TK_REAL_ROWS && n % 2 == 0))
        return;
    /* A little speed is not worth a second copy of a huge line. */
    if (best->method == &tk_tiled_rows && n * planner->width >= HUGE_BYTES)
        return;
    for (int64_t factor = (int64_t)sqrt((double)n); factor > 1; factor--) {
        if (best->cost < INFINITY && factor * factor * MOST_UNBALANCED < n && factor > 32)
            factor = 32;
        if (n % factor == 0) {
            offer(planner, spec, factor, n / factor, best);
            offer(planner, spec, n / factor, factor, best);
        }
    }
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t height) {
    const int64_t breadth = spec.length / height, width = planner->width;
    const tk_dft *first = tk_build(planner, first_of(spec, height)),
                 *second = tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, breadth));
    four_step *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->first = first;
    self->second = second;
    self->bins = is_real(self) ? height / 2 + 1 : height;
    self->first_tiles = tk_tiles_of_columns(first, breadth);
    self->second_tiles = tk_tiles_of_columns(second, self->bins);
    self->by_column =
        tk_new_twiddle_rows(planner, self->first_tiles.most_lines, self->bins, 1, spec.length);
    self->by_tile = tk_new_twiddle_rows(planner, self->first_tiles.count, self->bins,
                                        self->first_tiles.lines, spec.length);

    const tk_tiles *tiles = &self->second_tiles;
    self->middle_pitch = tk_aligned_size(tk_lines_in_tile(tiles, 0) * width);
    self->last_middle_pitch = tk_aligned_size(tk_lines_in_tile(tiles, tiles->count - 1) * width);
    self->middle_bytes =
        breadth * ((tiles->count - 1) * self->middle_pitch + self->last_middle_pitch);
    self->looks_ahead = self->middle_bytes > TK_LARGEST_LOOKAHEAD;
    self->tile_bytes = tk_max(
        self->bins * tk_aligned_size(self->first_tiles.most_lines * width),
        is_real(self) ? breadth * tk_aligned_size(self->second_tiles.most_lines * width) : 0);
    self->dft.bytes_per_helper =
        self->tile_bytes + tk_max(tk_tile_bytes(first, &self->first_tiles),
                                  tk_tile_bytes(second, &self->second_tiles));
    self->dft.fixed_bytes = (is_real(self) ? tk_aligned_size((spec.length / 2 + 1) * width) : 0) +
                            self->middle_bytes + self->dft.bytes_per_helper;
    return self->by_tile.first ? &self->dft : NULL;
}

const tk_method tk_four_step = {.name = "four-step", .propose = propose, .build = build};

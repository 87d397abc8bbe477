/* Bluestein's algorithm: a row of any length, times a chirp, is convolved with the chirp's
 * conjugate at a padded length that has small factors.
 *
 * A convolution can leave its spectrum in any order. So a long one is a four-step transform without
 * the transposition, in place: the columns of a matrix, then each row there and back while it is in
 * the cache, and the columns again. A short one is a matrix of one row. */
#include "core/parallel.h"
#include "fft/planner.h"
#include "fft/tiles.h"

enum {
    LONGEST_ROW_BYTES = 128 * TK_KIB,
    ROW_BYTES = 32 * TK_KIB, /* at most, where there are several */
    LOWEST_HEIGHT = 16,
    TALLEST_HEIGHT = 1024,
    FINE_ROWS = 16
};

typedef struct bluestein {
    tk_dft dft;
    const tk_dft *columns; /* NULL if the matrix has one row */
    const tk_dft *row;
    tk_tiles tiles;
    int64_t height, pitch;
    char *chirp;
    tk_rows filter;
    tk_rows fine, coarse; /* a row's twiddle factors are the product of one row of each table */
} bluestein;

/* A real row has only half its bins, on one side or the other, which shortens the convolution. */
static int64_t bins_of(tk_form form, int64_t length) {
    return form == TK_REAL_ROWS ? length / 2 + 1 : length;
}

/* ---- Running ---- */

typedef struct line_job {
    const bluestein *self;
    const tk_dft_job *job;
    tk_rows matrix;
    char *dst, *src;
    char *memory;
    int32_t sign;         /* of the whole transform */
    int32_t columns_sign; /* of the step under way */
} line_job;

static void multiply(const bluestein *self, char *dst, const char *src, const char *a,
                     const char *b, int64_t count, int32_t sign) {
    self->dft.kernels.rows->multiply(&(tk_multiplication){.dst = dst,
                                                          .src = src,
                                                          .a = a,
                                                          .b = b,
                                                          .count = count,
                                                          .scale = 1,
                                                          .sign = sign,
                                                          .conjugates_src = false});
}

static tk_dft_job step_in_place(const line_job *line, tk_rows rows, int64_t lines, int32_t sign,
                                int32_t worker, tk_lookahead *ahead) {
    tk_dft_job step =
        tk_step_of(line->job, rows, rows, line->memory + worker * line->self->dft.bytes_per_helper);
    step.lines = lines;
    step.sign = sign;
    step.workers = 1;
    step.ahead = ahead;
    return step;
}

/* The part of `count` points that falls in a row of the matrix. */
static int64_t points_in_row(const bluestein *self, int64_t count, int64_t row) {
    return tk_clamp(count - row * self->row->length, 0, self->row->length);
}

static void load_rows(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const line_job *line = arg;
    const bluestein *self = line->self;
    const tk_dft *dft = &self->dft;
    const bool to_real = line->job->to_real, from_real = dft->form == TK_REAL_ROWS && !to_real;
    for (int64_t row = begin; row < end; row++) {
        const int64_t count =
            points_in_row(self, to_real ? bins_of(dft->form, dft->length) : dft->length, row);
        const int64_t at = count > 0 ? row * self->row->length * dft->width : 0;
        char *dst = tk_rows_from(line->matrix, row).first;
        if (from_real)
            dft->kernels.rows->from_reals(dst, line->src + at / 2, count);
        /* Bin 0 is set afterwards, from its real part: a caller need not have written the other. */
        const int64_t skipped = to_real && row == 0, skip = skipped * dft->width;
        multiply(self, dst + skip, (from_real ? dst : line->src + at) + skip,
                 self->chirp + at + skip, NULL, count - skipped, line->sign);
        memset(dst + count * dft->width, 0, (size_t)((self->row->length - count) * dft->width));
    }
}

static void store_rows(void *arg, int64_t begin, int64_t end, int32_t worker) {
    (void)worker;
    const line_job *line = arg;
    const bluestein *self = line->self;
    const tk_dft *dft = &self->dft;
    const bool to_real = line->job->to_real;
    for (int64_t row = begin; row < end; row++) {
        const int64_t count =
            points_in_row(self, to_real ? dft->length : bins_of(dft->form, dft->length), row);
        const int64_t at = count > 0 ? row * self->row->length * dft->width : 0;
        char *src = tk_rows_from(line->matrix, row).first;
        /* A bin and its mirror image add up to twice the real part of either. */
        dft->kernels.rows->multiply(
            &(tk_multiplication){.dst = to_real ? src : line->dst + at,
                                 .src = src,
                                 .a = self->chirp + at,
                                 .b = NULL,
                                 .count = count,
                                 .scale = to_real ? 2 * line->job->scale : line->job->scale,
                                 .sign = line->sign,
                                 .conjugates_src = false});
        if (to_real)
            dft->kernels.rows->real_parts(line->dst + at / 2, src, count);
    }
}

static void run_column_tiles(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const line_job *line = arg;
    const bluestein *self = line->self;
    tk_lookahead ahead = tk_idle_lookahead();
    for (int64_t tile = begin; tile < end; tile++) {
        const tk_rows columns = {line->matrix.first + tile * self->tiles.lines * self->dft.width,
                                 line->matrix.pitch};
        const tk_dft_job step = step_in_place(line, columns, tk_lines_in_tile(&self->tiles, tile),
                                              line->columns_sign, worker, &ahead);
        const tk_region next = tk_next_columns(columns, self->height, step.lines * self->dft.width);
        tk_aim(&ahead, next, next);
        tk_run_tile(self->columns, &step);
    }
}

static void transform_columns(line_job *line, int32_t sign) {
    line->columns_sign = sign;
    if (line->self->columns)
        tk_parallel_for(line->job->machine, line->job->workers, line->self->tiles.count,
                        run_column_tiles, line);
}

static void twiddle(const bluestein *self, char *points, int64_t row, int32_t sign) {
    if (row > 0)
        multiply(self, points, points, tk_rows_from(self->fine, row % FINE_ROWS).first,
                 tk_rows_from(self->coarse, row / FINE_ROWS).first, self->row->length, sign);
}

static void transform_row(const line_job *line, int64_t row, int32_t sign, int32_t worker,
                          tk_lookahead *ahead) {
    const tk_dft_job step =
        step_in_place(line, tk_rows_from(line->matrix, row), 1, sign, worker, ahead);
    line->self->row->run(line->self->row, &step);
}

/* The filter is stored for a forward transform from a signal. The other sign conjugates it, and the
 * way from bins to a signal reverses it. Both follow from the signs of the two transforms. */
static int32_t first_sign(const line_job *line) {
    return line->job->to_real ? -line->sign : line->sign;
}

static void filter_rows(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const line_job *line = arg;
    const bluestein *self = line->self;
    const int32_t sign = first_sign(line);
    tk_lookahead own = tk_idle_lookahead(), *ahead = self->columns ? &own : line->job->ahead;
    for (int64_t row = begin; row < end; row++) {
        char *points = tk_rows_from(line->matrix, row).first;
        if (self->columns)
            tk_aim(ahead, (tk_region){(uintptr_t)(points + self->pitch), 1, 0, self->pitch},
                   (tk_region){(uintptr_t)tk_rows_from(self->filter, row + 1).first, 1, 0,
                               self->pitch});
        twiddle(self, points, row, sign);
        transform_row(line, row, sign, worker, ahead);
        multiply(self, points, points, tk_rows_from(self->filter, row).first, NULL,
                 self->row->length, line->sign);
        transform_row(line, row, -sign, worker, ahead);
        twiddle(self, points, row, -sign);
    }
}

static void run(const tk_dft *dft, const tk_dft_job *job) {
    const bluestein *self = (const bluestein *)dft;
    line_job line = {.self = self,
                     .job = job,
                     .matrix = {job->memory, self->pitch},
                     .memory = job->memory + self->height * self->pitch,
                     .sign = job->sign};
    for (int64_t i = 0; i < job->lines; i++) {
        line.dst = tk_rows_from(job->dst, i).first;
        line.src = tk_rows_from(job->src, i).first;
        tk_parallel_for(job->machine, job->workers, self->height, load_rows, &line);
        if (job->to_real)
            tk_set_first_bin(dft, line.matrix.first, line.src,
                             job->dc_nyquist_scale / (2 * job->scale));
        transform_columns(&line, first_sign(&line));
        tk_parallel_for(job->machine, job->workers, self->height, filter_rows, &line);
        transform_columns(&line, -first_sign(&line));
        tk_parallel_for(job->machine, job->workers, self->height, store_rows, &line);
        if (dft->form == TK_REAL_ROWS && !job->to_real)
            tk_set_first_bin(dft, line.dst, line.dst, job->dc_nyquist_scale / job->scale);
    }
}

/* ---- Planning ---- */

static int64_t height_of(const tk_planner *planner, int64_t padded) {
    const int64_t bytes = padded * planner->width;
    if (bytes <= LONGEST_ROW_BYTES)
        return 1;
    int64_t height = LOWEST_HEIGHT;
    while (bytes > height * ROW_BYTES && (height < TALLEST_HEIGHT || height * height * 16 < padded))
        height *= 2;
    return height;
}

static void propose(tk_planner *planner, tk_dft_spec spec, tk_choice *best) {
    const int64_t n = spec.length;
    if (!tk_is_rows(spec.form) || (spec.form == TK_REAL_ROWS && n % 2 == 0) ||
        !tk_has_large_primes(n))
        return;
    const int64_t needed = n + bins_of(spec.form, n) - 1;
    for (int i = 0; i < TK_PADDED_LENGTHS; i++) {
        const int64_t padded = tk_padded_length(needed, i), height = height_of(planner, padded),
                      breadth = padded / height;
        /* Memory counts too, where there is much of it. */
        if (padded - needed > needed / (height > 1 ? 7 : 2))
            continue;
        /* It multiplies by the chirp twice and by the filter once, and a matrix by two tables each
         * way. */
        const int64_t swept = n + padded + (height > 1 ? 5 : 1) * padded;
        double cost = tk_sweep_cost(planner, spec, swept, TK_SWEEP) +
                      3 * tk_cache_cost(planner, spec, padded, 3 * padded * planner->width) +
                      tk_price(planner, spec, TK_JOB) + 2 * tk_price(planner, spec, TK_INNER_JOB);
        if (height > 1)
            cost = tk_cost_with(planner, best, cost, 2 * (double)breadth,
                                tk_part_of(spec, TK_COMPLEX_COLUMNS, height));
        cost = tk_cost_with(planner, best, cost, 2 * (double)height,
                            tk_part_of(spec, TK_COMPLEX_ROWS, breadth));
        tk_offer(best, padded, cost);
    }
}

static void put_in_filter(const tk_planner *planner, const bluestein *self, int64_t index,
                          tk_complex value) {
    const int64_t row = self->height > 1 ? index / self->row->length : 0;
    tk_put(planner, tk_rows_from(self->filter, row).first, index - row * self->row->length, value);
}

/* The chirp is exp(-pi i j^2 / n). The filter is its conjugate at each distance from a point to a
 * bin, wrapped round the padded length. */
static void fill_chirp(const tk_planner *planner, const bluestein *self, int64_t padded) {
    const int64_t n = self->dft.length, bins = bins_of(self->dft.form, n);
    memset(self->filter.first, 0, (size_t)(self->height * self->pitch));
    for (int64_t j = 0, square = 0; j < n; j++) {
        const tk_complex value = tk_root(square, 2 * n);
        tk_put(planner, self->chirp, j, value);
        if (j < bins)
            put_in_filter(planner, self, j, tk_conjugate(value));
        if (j > 0)
            put_in_filter(planner, self, padded - j, tk_conjugate(value));
        square += 2 * j + 1;
        square -= square >= 2 * n ? 2 * n : 0;
    }
}

static const tk_dft *transform_filter(tk_planner *planner, const bluestein *self, int64_t padded) {
    char *memory = tk_borrow(planner, self->dft.bytes_per_helper);
    if (!memory)
        return NULL;
    fill_chirp(planner, self, padded);
    tk_lookahead idle = tk_idle_lookahead();
    const tk_dft_job job = {.workers = 1, .machine = &planner->ctx->machine};
    line_job line = {.self = self, .job = &job, .matrix = self->filter, .memory = memory};
    transform_columns(&line, -1);
    for (int64_t row = 0; row < self->height; row++) {
        char *points = tk_rows_from(self->filter, row).first;
        twiddle(self, points, row, -1);
        transform_row(&line, row, -1, 0, &idle);
        self->dft.kernels.rows->scale(points, points, self->row->length, 1 / (double)padded);
    }
    tk_deallocate(&planner->ctx->allocator, memory, self->dft.bytes_per_helper);
    return &self->dft;
}

static const tk_dft *build(tk_planner *planner, tk_dft_spec spec, int64_t padded) {
    const int64_t height = height_of(planner, padded), breadth = padded / height;
    const tk_dft *row = tk_build(planner, tk_part_of(spec, TK_COMPLEX_ROWS, breadth));
    const tk_dft *columns =
        height > 1 ? tk_build(planner, tk_part_of(spec, TK_COMPLEX_COLUMNS, height)) : NULL;
    bluestein *self = tk_new_dft(planner, spec, sizeof *self, run);
    if (!self)
        return NULL;
    self->row = row;
    self->columns = columns;
    self->height = height;
    self->pitch = tk_padded_pitch(breadth * planner->width);
    self->chirp = tk_new_table(planner, spec.length);
    self->filter = (tk_rows){tk_keep(planner, height * self->pitch), self->pitch};
    self->dft.bytes_per_helper = tk_dft_bytes(row, 1, 1) + TK_CACHE_LINE;
    if (columns) {
        self->tiles = tk_tiles_of_columns(columns, breadth);
        self->fine = tk_new_twiddle_rows(planner, FINE_ROWS, breadth, 1, padded);
        self->coarse = tk_new_twiddle_rows(planner, height / FINE_ROWS, breadth, FINE_ROWS, padded);
        self->dft.bytes_per_helper =
            tk_max(self->dft.bytes_per_helper, tk_tile_bytes(columns, &self->tiles));
    }
    self->dft.fixed_bytes = height * self->pitch + self->dft.bytes_per_helper;
    return transform_filter(planner, self, padded);
}

const tk_method tk_bluestein = {.name = "Bluestein", .propose = propose, .build = build};
